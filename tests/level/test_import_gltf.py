"""What glTF's specification says of a scene at rest, and its packed forms."""

import random

import numpy as np
import pytest
from gltf_builder import Gltf, cart
from level_probes import FIXTURES
from scipy.spatial.transform import Rotation

import fishtail as ft

TRIANGLE = np.array([(0, 0, 0), (1, 0, 0), (0, 0, -1)])
PACKINGS = ["draco", "meshopt", "meshopt-khr", "quantised"]


@pytest.fixture
def gltf():
    return Gltf()


def corners(path):
    """Of each triangle, in the file's own axes."""
    mesh = ft.load_level(path, up="z").parts[0]
    return mesh.vertices[mesh.triangles]


def triangle(gltf, **more):
    return {"attributes": {"POSITION": gltf.accessor(TRIANGLE)}, **more}


def area_vectors(triangles):
    return np.cross(triangles[:, 1] - triangles[:, 0], triangles[:, 2] - triangles[:, 0]) / 2


@pytest.mark.parametrize("packing", PACKINGS)
def test_a_packed_file_has_the_shape_and_the_names_of_the_plain_one(packing):
    found = corners(FIXTURES / f"cart-{packing}.glb")
    volume = 1.6 * 0.6 * 4 + 1.4 * 0.6 * 1.6 + 4 * 0.2 * 0.6 * 0.6
    assert (area_vectors(found) * found[:, 0]).sum() / 3 == pytest.approx(volume, rel=2e-3)
    assert (*found.min((0, 1)), *found.max((0, 1))) == pytest.approx((-1, 0, -2, 1, 1.5, 2), abs=2e-3)
    assert len(ft.load_level(FIXTURES / f"cart-{packing}.glb", exclude="wheel*").parts[0].triangles) == 24


@pytest.mark.parametrize("packing", [None, *PACKINGS])
def test_any_damage_is_refused_or_read(tmp_path, packing):
    source = FIXTURES / f"cart-{packing}.glb" if packing else cart().save(tmp_path / "cart.glb")
    clean, rng, refusals = source.read_bytes(), random.Random(3), 0
    digits = [i for i, byte in enumerate(clean[: clean.index(b"BIN\0")]) if chr(byte).isdigit()]
    for _ in range(80):
        content = bytearray(clean)
        content[rng.choice(digits)] = rng.choice(b"0123456789-")
        content[rng.randrange(clean.index(b"BIN\0"), len(clean))] = rng.randrange(256)
        (tmp_path / "bad.glb").write_bytes(content)
        try:
            assert np.isfinite(corners(tmp_path / "bad.glb")).all()
        except ft.FishtailError as error:
            assert "bad.glb" in str(error)
            refusals += 1
    assert 0 < refusals < 80


def test_nodes_scale_then_turn_then_move(gltf, tmp_path):
    rng, expected = np.random.default_rng(1), TRIANGLE
    for depth in range(4):
        turn, scale, move = Rotation.from_quat(rng.normal(size=4)), *rng.uniform(0.5, 2, (2, 3))
        own = {"rotation": turn.as_quat().tolist(), "scale": scale.tolist(), "translation": move.tolist()}
        gltf.node(
            *[triangle(gltf)] * (not depth), is_root=depth == 3, children=[depth - 1] * bool(depth), **own
        )
        expected = turn.apply(expected * scale) + move
    assert corners(gltf.save(tmp_path / "a.glb"))[0] == pytest.approx(expected)


def test_a_skinned_mesh_follows_its_joints_and_not_its_node(gltf, tmp_path):
    primitive = triangle(gltf)
    primitive["attributes"] |= {
        "JOINTS_0": gltf.accessor([(0, 1, 0, 0)] * 3, "uint8"),
        "WEIGHTS_0": gltf.accessor(
            [(255, 0, 0, 0), (0, 255, 0, 0), (51, 204, 0, 0)], "uint8", normalized=True
        ),
    }
    gltf.node(primitive, skin=0, translation=(500, 0, 0))
    gltf.node(name="hip", translation=(0, 2, 0), children=[2])
    gltf.node(name="knee", translation=(0, 6, 0), is_root=False)
    bound_a_metre_up = [*np.eye(4)[:3].ravel(), 0, -1, 0, 1]
    gltf.add("skins", joints=[1, 2], inverseBindMatrices=gltf.accessor([np.eye(4).ravel(), bound_a_metre_up]))
    rises = np.outer((2, 7, 0.2 * 2 + 0.8 * 7), (0, 1, 0))
    assert corners(gltf.save(tmp_path / "a.glb"))[0] == pytest.approx(TRIANGLE + rises)
    assert not ft.load_level(tmp_path / "a.glb").markers


@pytest.mark.parametrize(("own", "rise"), [({}, 0.5 * 4 + 10), ({"weights": [0.25, 0]}, 1)])
def test_default_morph_weights_apply_and_a_node_overrules_its_mesh(gltf, tmp_path, own, rise):
    targets = [{"POSITION": gltf.accessor([(0, height, 0)] * 3)} for height in (4, 10)]
    gltf.node(triangle(gltf, targets=targets), scale=(2, 2, 2), **own)
    gltf.header["meshes"][0]["weights"] = [0.5, 1]
    assert corners(gltf.save(tmp_path / "a.glb"))[0] == pytest.approx(2 * np.add(TRIANGLE, (0, rise, 0)))


@pytest.mark.parametrize("has_view", [True, False])
def test_a_sparse_accessor_replaces_elements_of_its_view_or_of_zeros(gltf, tmp_path, has_view):
    sparse = {
        "count": 2,
        "indices": {"bufferView": gltf.view(bytes([1, 2])), "componentType": 5121},
        "values": {"bufferView": gltf.view(np.array([(5, 0, 0), (0, 0, -5)], "<f4").tobytes())},
    }
    gltf.node({"attributes": {"POSITION": gltf.accessor(TRIANGLE - 1, sparse=sparse)}})
    if not has_view:
        del gltf.header["accessors"][0]["bufferView"]
    assert corners(gltf.save(tmp_path / "a.glb")).tolist() == [[[-has_view] * 3, [5, 0, 0], [0, 0, -5]]]


def test_normalised_integers_reach_one_and_minus_one(gltf, tmp_path):
    points = [(0, 0, 0), (32767, 0, 0), (0, 0, -32768)]
    gltf.node({"attributes": {"POSITION": gltf.accessor(points, "int16", normalized=True)}})
    assert corners(gltf.save(tmp_path / "a.glb"))[0].tolist() == TRIANGLE.tolist()


@pytest.mark.parametrize(("mode", "order"), [(5, [0, 1, 4, 2, 3]), (6, [0, 1, 2, 3, 4])])
def test_strips_and_fans_face_one_way(gltf, tmp_path, mode, order):
    house = np.array([(0, 0, 0), (2, 0, 0), (2, 2, 0), (1, 3, 0), (0, 2, 0)])
    gltf.node({"attributes": {"POSITION": gltf.accessor(house[order])}, "mode": mode})
    areas = area_vectors(corners(gltf.save(tmp_path / "a.glb")))[:, 2]
    assert areas.min() > 0 and areas.sum() == pytest.approx(5)


def test_lines_and_primitives_without_positions_are_skipped(gltf, tmp_path):
    gltf.node({"attributes": {"NORMAL": gltf.accessor(TRIANGLE)}}, triangle(gltf, mode=3), triangle(gltf))
    assert corners(gltf.save(tmp_path / "a.glb")).tolist() == [TRIANGLE.tolist()]


def test_gpu_instances_stand_in_their_nodes_frame_and_a_mirrored_one_still_faces_up(gltf, tmp_path):
    copies = {
        "TRANSLATION": gltf.accessor([(0, 0, 0), (0, 3, 0)]),
        "SCALE": gltf.accessor([(1, 1, 1), (-2, 1, 1)]),
    }
    gltf.node(
        triangle(gltf), scale=(10, 10, 10), extensions={"EXT_mesh_gpu_instancing": {"attributes": copies}}
    )
    found = corners(gltf.save(tmp_path / "a.glb"))
    assert area_vectors(found)[:, 1] == pytest.approx([50, 100])
    assert found[:, 0, 1] == pytest.approx([0, 30])
    gltf.header["accessors"][0]["count"] = 10**8
    with pytest.raises(ft.LevelError, match="limit of 5,000,000 triangles"):
        corners(gltf.save(tmp_path / "a.glb"))


def test_a_level_needs_no_extension_for_looks_but_refuses_any_other(gltf, tmp_path):
    gltf.node(triangle(gltf))
    gltf.header["extensionsRequired"] = ["KHR_texture_basisu", "KHR_materials_unlit", "KHR_lights_punctual"]
    assert len(corners(gltf.save(tmp_path / "a.glb"))) == 1
    gltf.header["extensionsRequired"] += ["ACME_mesh_subdivision"]
    with pytest.raises(ft.LevelError, match="unknown extension 'ACME_mesh_subdivision'"):
        corners(gltf.save(tmp_path / "a.glb"))


@pytest.mark.parametrize(
    ("section", "change", "message"),
    [
        ("nodes", {"mesh": -1}, "meshes has no entry -1"),
        ("accessors", {"count": 4}, "cut short"),
        ("accessors", {"byteOffset": -4}, "cut short"),
        ("bufferViews", {"byteLength": 400}, "past the end of buffer 0"),
        (
            "bufferViews",
            {"extensions": {"EXT_meshopt_compression": {"count": 10**9, "byteStride": 12}}},
            "limit of 2 GiB",
        ),
    ],
)
def test_nothing_is_read_from_outside_its_place(gltf, tmp_path, section, change, message):
    gltf.node(triangle(gltf))
    gltf.header[section][0] |= change
    with pytest.raises(ft.FishtailError, match=message):
        corners(gltf.save(tmp_path / "a.glb"))


def test_the_first_edition_is_named(tmp_path):
    (tmp_path / "a.gltf").write_text('{"asset": {"version": "1.0"}, "nodes": {}}')
    with pytest.raises(ft.FileError, match="export it as glTF 2"):
        ft.load_level(tmp_path / "a.gltf")
