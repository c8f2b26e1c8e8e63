"""A user's model of a car: which way it faces, and how it is painted."""

import numpy as np
import pytest
from gltf_builder import cart
from level_probes import FIXTURES
from scipy.spatial.transform import Rotation

import fishtail as ft
from fishtail.view import WorldView
from fishtail.view.models.imported import imported_model
from fishtail.view.stage import Stage

SEDAN = ft.load_vehicle("sedan")
UNNAMED_WHEELS = ("wheel.001", "wheel.002", "wheel.003", "wheel.004")
TURNS = {"z": (0, 0), "x": (90, 0), "-z": (180, 0), "-x": (270, 0), "-y": (0, 90), "y": (180, 90)}


def turned(gltf, forward, path):
    roots, gltf.header["scenes"][0]["nodes"] = gltf.header["scenes"][0]["nodes"], []
    gltf.node(
        children=roots, rotation=Rotation.from_euler("yx", TURNS[forward], degrees=True).as_quat().tolist()
    )
    return str(gltf.save(path))


def assert_upright_and_facing_forward(spec):
    model, scale = imported_model(spec), spec.length / 4
    low, high = np.array(model.shut.find("**/cabin").get_tight_bounds(model.shut)) / scale
    assert (*low, *high) == pytest.approx((-1.8, -0.7, 0.9, -0.2, 0.7, 1.5), abs=2e-3)
    assert len(model.wheels) == 4


@pytest.mark.parametrize("forward", TURNS)
def test_the_wheels_names_or_the_key_say_where_the_nose_is(tmp_path, forward):
    assert_upright_and_facing_forward(SEDAN.replace(gltf=turned(cart(), forward, tmp_path / "a.glb")))
    misleading = cart(("RearWheelL", "RearWheelR", "FrontWheelL", "FrontWheelR"))
    path = turned(misleading, forward, tmp_path / "b.glb")
    assert_upright_and_facing_forward(SEDAN.replace(gltf=path, gltf_forward=forward))


@pytest.mark.parametrize("forward", ["z", "x", "-y"])
def test_with_nothing_to_tell_a_model_lies_along_the_car(tmp_path, forward):
    assert_upright_and_facing_forward(
        SEDAN.replace(gltf=turned(cart(UNNAMED_WHEELS), forward, tmp_path / "a.glb"))
    )


def colours_from_the_side(path):
    """Of the body, the cabin and a wheel."""
    world, seen = ft.World(), []
    world.spawn(SEDAN.replace(gltf=str(path)))
    with Stage.offscreen((64, 64)) as stage:
        view = WorldView(world, stage.scene, stage.camera)
        for x, z in np.multiply([(0, 0.6), (-1, 1.2), (1.3, 0.3)], SEDAN.length / 4):
            stage.camera.set_pos(x, -4, z)
            stage.camera.look_at(x, 0, z)
            view.update(0)
            seen.append(stage.picture()[32, 32, 2::-1].astype(int))
    return np.array(seen)


@pytest.mark.parametrize("no_gl", ["", "1"])
@pytest.mark.parametrize("packing", ["draco", "meshopt", "meshopt-khr", "quantised", "webp"])
def test_a_packed_model_keeps_its_shape_and_its_texture(tmp_path, monkeypatch, packing, no_gl):
    monkeypatch.setenv("FISHTAIL_NO_GL", no_gl)
    path = FIXTURES / f"cart-{packing}.glb"
    if packing == "webp":
        gltf = cart(image_format="WEBP")
        gltf.header["textures"] = [{"extensions": {"EXT_texture_webp": {"source": 0}}}]
        path = gltf.save(tmp_path / "a.glb")
    assert_upright_and_facing_forward(SEDAN.replace(gltf=str(path)))
    assert ((colours_from_the_side(path) > 50) == np.eye(3)).all()


def test_a_colour_factor_and_vertex_colours_multiply_and_a_hidden_node_is_not_drawn(tmp_path):
    gltf = cart()
    gltf.header["materials"] = [{"pbrMetallicRoughness": {"baseColorFactor": (1, 1, 0, 1)}}]
    cyan = gltf.accessor([(0, 255, 255, 255)] * 8, "uint8", normalized=True)
    gltf.header["meshes"][1]["primitives"][0]["attributes"]["COLOR_0"] = cyan
    shell = gltf.block("collider", (0, 1, 0), (3, 2, 4))
    gltf.header["nodes"][shell]["extensions"] = {"KHR_node_visibility": {"visible": False}}
    assert (colours_from_the_side(gltf.save(tmp_path / "a.glb")) > 50).tolist() == [
        [1, 1, 0],
        [0, 1, 0],
        [1, 1, 0],
    ]


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"textures": [{"extensions": {"KHR_texture_basisu": {"source": 0}}}]}, "without KTX2"),
        ({"images": [{"uri": "lost.png"}]}, "lost.png: cannot read it"),
        ({"images": [{"uri": "data:,junk"}]}, "not PNG, JPEG"),
        ({"images": [{"uri": "data:,%89PNG cut short"}]}, "not valid glTF"),
        ({"extensionsRequired": ["ACME_voxels"]}, "unknown extension"),
    ],
)
def test_a_model_that_cannot_be_drawn_says_why(tmp_path, change, message):
    gltf = cart()
    gltf.header |= change
    with pytest.raises(ft.FileError, match=message):
        imported_model(SEDAN.replace(gltf=str(gltf.save(tmp_path / "a.glb"))))
