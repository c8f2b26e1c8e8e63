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
def test_a_model_fills_its_hull_and_its_wheels_are_the_measured_ones(watched, name):
    seen = watched(name)
    spec, node = seen.car.spec, seen.view.node_of(seen.car)
    low, high = np.array(seen.find("near").get_tight_bounds())
    assert low[2] == pytest.approx(0, abs=0.03)
    assert high[0] - low[0] == pytest.approx(spec.length, rel=0.12)
    assert high[2] > spec.roof_height - 0.1

    seen.run(1.0, throttle=1, steer=0.6)
    seen.frame(0.007)
    for body in filter(None, (seen.car, seen.car.trailer)):
        node = seen.view.node_of(body)
        node.find("base").set_p(0)  # The lean is drawn, not simulated.
        assert tuple(node.get_pos()) == pytest.approx(body.render_pose.position, abs=1e-4)
        for i, wheel in enumerate(body.wheels):
            drawn, (hub, (x, y, z, w)) = node.find(f"**/wheel {i}"), wheel.render_pose
            assert tuple(drawn.get_pos(seen.root)) == pytest.approx(hub, abs=1e-3)
            assert abs(drawn.get_quat(seen.root).dot(p3d.Quat(w, x, y, z))) == pytest.approx(1, abs=1e-4)


@pytest.mark.parametrize("name", [name for name in ft.vehicle_names() if ft.load_vehicle(name).doors])
def test_doors_swing_out_in_a_fifth_of_a_second_and_heads_stay_under_the_roof(watched, name):
    seen = watched(name)
    spec = seen.car.spec
    for door in spec.doors:
        seen.view.set_door(seen.car, door.name)
        seen.run(0.1)
        assert 10 < abs(seen.find(f"door {door.name}").get_h()) < 60
        seen.run(0.12)
        leaves = seen.view.node_of(seen.car).find_all_matches(f"**/door {door.name}")
        assert [abs(leaf.get_h()) for leaf in leaves] == pytest.approx([65] * (1 + door.double))
        for low, high in (leaf.get_tight_bounds() for leaf in leaves):
            outside = {
                "left": high.y - spec.width / 2,
                "right": -low.y - spec.width / 2,
                "rear": -low.x - spec.length / 2,
            }
            assert outside[door.side] > 0.3
        seen.view.set_door(seen.car, door.name, False)
    seen.run(0.25)
    assert bool(seen.find("shut")) != ("hatch" in spec.features)  # A hatch opens while the van stands.
    ceiling = built_model(spec, LIVERIES["taxi"], 0).kit.headroom
    assert all(
        occupant(spec, seat, ceiling).packed().points[:, 2].max() < spec.roof_height
        for seat in range(len(spec.seats))
    )


def test_a_bike_leans_into_a_turn_as_far_as_balance_needs(watched):
    seen = watched("scooter", speed=8)
    seen.run(3, throttle=0.4, steer=0.15)
    up = seen.view.node_of(seen.car).get_relative_vector(seen.find("base"), (0, 0, 1))
    assert (
        0.1 < math.asin(up.y) == pytest.approx(math.atan(seen.car.speed * seen.car.yaw_rate / 9.81), abs=0.02)
    )


def flashes(watched, name):
    seen, states = watched(name), []
    for _ in range(120):
        seen.frame()
        state = "".join(side[0] for side in ("left", "right") if not seen.find(f"{side} light").is_hidden())
        states += [state or "-"] * (states[-1:] != [state or "-"])
    return " ".join(states)


def test_each_light_bar_has_its_pattern(watched):
    assert set(flashes(watched, "police-car").split()) == {"l", "r"}
    assert "l r l r - lr - lr - l" in flashes(watched, "ambulance")
    assert "l - l - r - r - l" in flashes(watched, "fire-truck")


def test_brake_lamps_light_for_braking_and_not_for_reversing(watched):
    seen = watched(speed=20)
    seen.run(0.1, throttle=-1)
    assert not seen.find("brake light").is_hidden()
    seen.run(2, throttle=-1)
    assert seen.find("brake light").is_hidden()


def test_any_valid_spec_gets_a_finite_model():
    chance = random.Random(4)
    for _ in range(80):
        spec = ft.load_vehicle(chance.choice(ft.vehicle_names()))
        changes = {
            key: getattr(spec, key) * chance.uniform(0.15, 2.5)
            for key in ("length", "width", "height", "clearance", "wheel_radius")
        }
        changes["features"] = chance.sample(
            ["light-bar", "roof-sign", "ladder", "cone", "hatch", "top-box", "load-bed", "pedals"], 3
        )
        changes["cabin"] = chance.choice(
            [
                None,
                {
                    "front": chance.uniform(0, 4),
                    "rear": chance.uniform(-4, 0),
                    "height": chance.uniform(0.02, 2),
                },
            ]
        )
        changes["livery"] = chance.choice([None, *LIVERIES])
        model = built_model(spec.replace(**changes), LIVERIES["taxi"], 99)
        for node in (model.shut, model.opened()[0], model.distant()):
            assert np.abs(np.array(node.get_tight_bounds())).max() < 40


def test_each_livery_has_its_paint():
    assert sorted(LIVERIES) == sorted(LIVERY_NAMES)


def test_the_view_follows_spawns_removals_and_rewinds_and_changes_nothing(watched):
    seen, twin = watched(), ft.World()
    twin.spawn("muscle").drive(throttle=1, steer=1)
    seen.run(1, throttle=1, steer=1)
    twin.step(60)
    assert seen.world.state_hash() == twin.state_hash()

    before = seen.world.snapshot()
    extras = [seen.world.spawn("semi", (40, 0)), seen.world.add_platform((0, 40), (4, 4, 1))]
    extras += [
        seen.world.add_prop((20, 3 * i), shape=shape)
        for i, shape in enumerate(("box", "barrel", "cone", "ball"))
    ]
    seen.world.remove(seen.car)
    seen.frame()
    assert len(seen.root.find_all_matches("**/body *")) == 7
    seen.world.restore(before)
    seen.frame()
    assert [node.name for node in seen.root.find_all_matches("**/body *")] == [f"body {seen.car.id}"]
    with pytest.raises(ft.HandleError):
        seen.view.node_of(extras[0])


def test_in_a_crowd_the_near_cars_keep_their_detail(watched):
    seen = watched()
    others = [seen.world.spawn("sedan", (10 * i, 5)) for i in range(1, 16)]
    seen.view.follow(seen.car)
    seen.run(0.1)
    assert seen.find("wheel 0")
    assert seen.view.node_of(others[-1]).find("**/distant")
    seen.car.place((160, 0), math.pi)
    seen.run(0.1)
    assert seen.view.node_of(others[-1]).find("**/wheel 0")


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


def test_a_gltf_model_is_turned_scaled_and_stood_on_the_ground(watched, tmp_path):
    seen = watched(glb(tmp_path / "dart.glb", [(0, 7, 10), (-2, 5, 0), (2, 5, 0)]))
    geom = seen.find("+GeomNode")
    reader = p3d.GeomVertexReader(geom.node().get_geom(0).get_vertex_data(), "vertex")
    corners = sorted(tuple(seen.find("base").get_relative_point(geom, reader.get_data3())) for _ in range(3))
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
def test_a_real_gltf_models_wheels_steer_and_touch_the_ground(watched, name, model):
    path = Path(os.environ["FISHTAIL_SAMPLE_DATA"], "levels", "kenney", f"{model}.glb")
    seen = watched(ft.load_vehicle(name).replace(gltf=str(path)))
    seen.run(1, steer=1)
    front = seen.find("wheel 0")
    assert front.find("**/wheel-front*")
    assert front.get_h() > 20
    assert front.get_tight_bounds(seen.root)[0].z == pytest.approx(0, abs=0.03)
