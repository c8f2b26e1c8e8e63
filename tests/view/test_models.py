"""What is drawn matches what is simulated."""

import math
import os
import random
import struct
from pathlib import Path

import numpy as np
import pytest
from panda3d import core as p3d

import fishtail as ft
from fishtail.spec.vehicle import LIVERY_NAMES
from fishtail.view import WorldView
from fishtail.view.models.paints import LIVERIES
from fishtail.view.models.people import occupant
from fishtail.view.models.vehicle_model import built_model


@pytest.mark.parametrize("name", ft.vehicle_names())
def test_a_model_fills_its_hull_and_its_wheels_are_the_measured_ones(viewed_world, name):
    viewed = viewed_world(name)
    spec, node = viewed.car.spec, viewed.view.node_of(viewed.car)
    low, high = np.array(viewed.find("near").get_tight_bounds())
    assert low[2] == pytest.approx(0, abs=0.03)
    assert high[0] - low[0] == pytest.approx(spec.length, rel=0.12)
    assert high[2] > spec.roof_height - 0.1

    viewed.run(1.0, throttle=1, steer=0.6)
    viewed.frame(0.007)
    for body in filter(None, (viewed.car, viewed.car.trailer)):
        node = viewed.view.node_of(body)
        node.find("base").set_p(0)  # The lean is drawn, not simulated.
        assert tuple(node.get_pos()) == pytest.approx(body.render_pose.position, abs=1e-4)
        for i, wheel in enumerate(body.wheels):
            drawn, (hub, (x, y, z, w)) = node.find(f"**/wheel {i}"), wheel.render_pose
            assert tuple(drawn.get_pos(viewed.root)) == pytest.approx(hub, abs=1e-3)
            assert abs(drawn.get_quat(viewed.root).dot(p3d.Quat(w, x, y, z))) == pytest.approx(1, abs=1e-4)


@pytest.mark.parametrize("name", [name for name in ft.vehicle_names() if ft.load_vehicle(name).doors])
def test_doors_swing_out_in_a_fifth_of_a_second_and_heads_stay_under_the_roof(viewed_world, name):
    viewed = viewed_world(name)
    spec = viewed.car.spec
    for door in spec.doors:
        viewed.view.set_door(viewed.car, door.name)
        viewed.run(0.1)
        assert 10 < abs(viewed.find(f"door {door.name}").get_h()) < 60
        viewed.run(0.12)
        leaves = viewed.view.node_of(viewed.car).find_all_matches(f"**/door {door.name}")
        assert [abs(leaf.get_h()) for leaf in leaves] == pytest.approx([65] * (1 + door.double))
        for low, high in (leaf.get_tight_bounds() for leaf in leaves):
            outside = {
                "left": high.y - spec.width / 2,
                "right": -low.y - spec.width / 2,
                "rear": -low.x - spec.length / 2,
            }
            assert outside[door.side] > 0.3
        viewed.view.set_door(viewed.car, door.name, False)
    viewed.run(0.25)
    assert bool(viewed.find("shut")) != ("hatch" in spec.features)  # A hatch opens while the van stands.
    ceiling = built_model(spec, LIVERIES["taxi"], 0).parts.headroom
    assert all(
        occupant(spec, seat, ceiling).packed().points[:, 2].max() < spec.roof_height
        for seat in range(len(spec.seats))
    )


def test_a_bike_leans_into_a_turn_as_far_as_balance_needs(viewed_world):
    viewed = viewed_world("scooter", speed=8)
    viewed.run(3, throttle=0.4, steer=0.15)
    up = viewed.view.node_of(viewed.car).get_relative_vector(viewed.find("base"), (0, 0, 1))
    assert (
        0.1
        < math.asin(up.y)
        == pytest.approx(math.atan(viewed.car.speed * viewed.car.yaw_rate / 9.81), abs=0.02)
    )


def flashes(viewed_world, name):
    viewed, states = viewed_world(name), []
    for _ in range(120):
        viewed.frame()
        state = "".join(side[0] for side in ("left", "right") if not viewed.find(f"{side} light").is_hidden())
        states += [state or "-"] * (states[-1:] != [state or "-"])
    return " ".join(states)


def test_each_light_bar_has_its_pattern(viewed_world):
    assert set(flashes(viewed_world, "police-car").split()) == {"l", "r"}
    assert "l r l r - lr - lr - l" in flashes(viewed_world, "ambulance")
    assert "l - l - r - r - l" in flashes(viewed_world, "fire-truck")


def test_brake_lamps_light_for_braking_and_not_for_reversing(viewed_world):
    viewed = viewed_world(speed=20)
    viewed.run(0.1, throttle=-1)
    assert not viewed.find("brake light").is_hidden()
    viewed.run(2, throttle=-1)
    assert viewed.find("brake light").is_hidden()


def test_any_valid_spec_gets_a_finite_model():
    rng = random.Random(4)
    for _ in range(80):
        spec = ft.load_vehicle(rng.choice(ft.vehicle_names()))
        changes = {
            key: getattr(spec, key) * rng.uniform(0.15, 2.5)
            for key in ("length", "width", "height", "clearance", "wheel_radius")
        }
        changes["features"] = rng.sample(
            ["light-bar", "roof-sign", "ladder", "cone", "hatch", "top-box", "load-bed", "pedals"], 3
        )
        changes["cabin"] = rng.choice(
            [
                None,
                {
                    "front": rng.uniform(0, 4),
                    "rear": rng.uniform(-4, 0),
                    "height": rng.uniform(0.02, 2),
                },
            ]
        )
        changes["livery"] = rng.choice([None, *LIVERIES])
        model = built_model(spec.replace(**changes), LIVERIES["taxi"], 99)
        for node in (model.shut, model.opened()[0], model.distant()):
            assert np.abs(np.array(node.get_tight_bounds())).max() < 40


def test_each_livery_has_its_paint():
    assert sorted(LIVERIES) == sorted(LIVERY_NAMES)


def test_the_view_follows_spawns_removals_and_rewinds_and_changes_nothing(viewed_world):
    viewed, twin = viewed_world(), ft.World()
    twin.spawn("muscle").drive(throttle=1, steer=1)
    viewed.run(1, throttle=1, steer=1)
    twin.step(60)
    assert viewed.world.state_hash() == twin.state_hash()

    before = viewed.world.snapshot()
    extras = [viewed.world.spawn("semi", (40, 0)), viewed.world.add_platform((0, 40), (4, 4, 1))]
    extras += [
        viewed.world.add_prop((20, 3 * i), shape=shape)
        for i, shape in enumerate(("box", "barrel", "cone", "ball"))
    ]
    viewed.world.remove(viewed.car)
    viewed.frame()
    assert len(viewed.root.find_all_matches("**/body *")) == 7
    viewed.world.restore(before)
    viewed.frame()
    assert [node.name for node in viewed.root.find_all_matches("**/body *")] == [f"body {viewed.car.id}"]
    with pytest.raises(ft.HandleError):
        viewed.view.node_of(extras[0])


def test_in_a_crowd_the_near_cars_keep_their_detail(viewed_world):
    viewed = viewed_world()
    others = [viewed.world.spawn("sedan", (10 * i, 5)) for i in range(1, 16)]
    viewed.view.follow(viewed.car)
    viewed.run(0.1)
    assert viewed.find("wheel 0")
    assert viewed.view.node_of(others[-1]).find("**/distant")
    viewed.car.place((160, 0), math.pi)
    viewed.run(0.1)
    assert viewed.view.node_of(others[-1]).find("**/wheel 0")


def glb(path, corners):
    points = np.array(corners, "<f4")
    text = (
        b'{"asset":{"version":"2.0"},"scene":0,"scenes":[{"nodes":[0]}],"nodes":[{"mesh":0}],'
        b'"meshes":[{"primitives":[{"attributes":{"POSITION":0}}]}],"buffers":[{"byteLength":36}],'
        b'"bufferViews":[{"buffer":0,"byteLength":36}],'
        b'"accessors":[{"bufferView":0,"componentType":5126,"count":3,"type":"VEC3"}]}'
    )
    text += b" " * (-len(text) % 4)
    chunks = (
        struct.pack("<I4s", len(text), b"JSON") + text + struct.pack("<I4s", 36, b"BIN\0") + points.tobytes()
    )
    path.write_bytes(struct.pack("<4sII", b"glTF", 2, 12 + len(chunks)) + chunks)
    return ft.load_vehicle("sedan").replace(gltf=str(path))


def test_a_gltf_model_is_turned_scaled_and_stood_on_the_ground(viewed_world, tmp_path):
    viewed = viewed_world(glb(tmp_path / "dart.glb", [(0, 7, 10), (-2, 5, 0), (2, 5, 0)]))
    geom = viewed.find("mesh")
    reader = p3d.GeomVertexReader(geom.node().get_geom(0).get_vertex_data(), "vertex")
    corners = sorted(
        tuple(viewed.find("base").get_relative_point(geom, reader.get_data3())) for _ in range(3)
    )
    assert corners[-1] == pytest.approx((2.25, 0, 0.9), abs=1e-3)
    assert corners[0][2] == pytest.approx(0, abs=1e-3)


@pytest.mark.parametrize("content", [None, b"", b"glTF\2\0\0\0junk", b"{}", b"[1"])
def test_a_bad_gltf_model_is_named(tmp_path, content):
    if content is not None:
        (tmp_path / "bad.glb").write_bytes(content)
    world = ft.World()
    world.spawn(ft.load_vehicle("sedan").replace(gltf=str(tmp_path / "bad.glb")))
    with pytest.raises(ft.FileError, match=r"bad\.glb"):
        WorldView(world, p3d.NodePath("root"), scenery=False)


@pytest.mark.skipif("FISHTAIL_SAMPLE_DATA" not in os.environ, reason="needs the sample data")
@pytest.mark.parametrize(
    ("name", "model"), [("pickup", "vehicle-truck-red"), ("motorbike", "vehicle-motorcycle")]
)
def test_a_real_gltf_models_wheels_steer_and_touch_the_ground(viewed_world, name, model):
    path = Path(os.environ["FISHTAIL_SAMPLE_DATA"], "levels", "kenney", f"{model}.glb")
    viewed = viewed_world(ft.load_vehicle(name).replace(gltf=str(path)))
    viewed.run(1, steer=1)
    front = viewed.find("wheel 0")
    assert front.find("**/wheel-front*")
    assert front.get_h() > 20
    assert front.get_tight_bounds(viewed.root)[0].z == pytest.approx(0, abs=0.03)
