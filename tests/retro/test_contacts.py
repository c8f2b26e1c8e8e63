import math
import random

import pytest
from pytest import approx
from retro.rig import FRAMES, SPIN, bike, car, drive, drive_until, types

from fishtail.retro import Contact, ContactBody, RoadEnv, Vehicle, resolve_vehicles


def velocity(vehicle):
    state = vehicle.state
    return complex(state.vx, state.speed if vehicle.frame == "road" else state.vy)


@pytest.mark.parametrize(
    ("speed", "angle", "kind", "expected"),
    [
        (30, 0.05, None, "scrape"),
        (30, 0.3, None, "wall_slide"),
        (30, 0.3, "object", "wall_slide"),
        (30, 0.3, "vehicle", "sideswipe"),
        (20, 1.0, None, "bump"),
        (30, 1.2, None, "crash"),
    ],
)
def test_the_five_kinds_of_contact(speed, angle, kind, expected):
    vehicle = car("planar", speed, at=(0, 0, angle))
    result = vehicle.contact(Contact(normal=(0, -2), depth=0.25, kind=kind))
    closing, along = speed * math.sin(angle), speed * math.cos(angle)
    assert result.kind == expected
    assert (result.normal_speed, result.tangent_speed, result.impact_speed) == approx((closing, along, speed))
    assert (result.angle, result.impulse.x, result.impulse.y) == approx((angle, 0, -1.5 * closing))
    assert (vehicle.state.vy, vehicle.state.y) == approx((-0.5 * closing, -0.25))
    assert [event.result for event in vehicle.drain()] == [result]
    assert not vehicle.state.crashed


def test_overrides_a_moving_body_and_the_crash_assist():
    vehicle = car("planar", 10 * math.sqrt(2), at=(0, 0, math.pi / 4))
    vehicle.contact(Contact((0, -1), restitution=0, friction=0.3))
    assert velocity(vehicle) == approx(7 + 0j)
    rammer = car(speed=30)
    rammer.contact(Contact((0, -1), depth=1, other=ContactBody(0, 10, mass=3), restitution=0))
    assert (rammer.state.speed, rammer.state.s) == approx(((30 + 3 * 10) / 4, -1))
    assert car(speed=30, assist={"crash": 1.5}).contact(Contact((0, -1))).kind == "bump"
    assert car(speed=30).contact(Contact((0, 1))).impulse == (0, 0)


@pytest.mark.parametrize("frame", FRAMES)
def test_a_pair_conserves_momentum_and_gains_no_energy(frame):
    chance = random.Random(1)
    for _ in range(100):
        pair = []
        for _ in range(2):
            impact = {"restitution": chance.random(), "friction": chance.random()}
            pair.append(car(frame, chance.uniform(0, 50), mass=chance.uniform(0.2, 9), impact=impact))
            drive(pair[-1], 0.1, steer=chance.uniform(-1, 1))
            pair[-1].knock(vx=chance.uniform(-9, 9))
        before = [velocity(vehicle) for vehicle in pair]
        angle = chance.uniform(0, math.tau)
        resolve_vehicles(*pair, (math.cos(angle), math.sin(angle)))
        (m, n), (a, b) = (vehicle.params.mass for vehicle in pair), map(velocity, pair)
        assert m * a + n * b == approx(m * before[0] + n * before[1])
        assert m * abs(a) ** 2 + n * abs(b) ** 2 <= m * abs(before[0]) ** 2 + n * abs(before[1]) ** 2 + 1e-9
        assert (a - b).real * math.cos(angle) + (a - b).imag * math.sin(angle) > -1e-9


def test_the_lighter_of_a_pair_gives_way():
    light, heavy = car(speed=30), car(speed=10, mass=3)
    results = Vehicle.resolve_pair(light, heavy, {"x": 0, "y": -1}, depth=1)
    assert [result.kind for result in results] == ["bump", "bump"]
    assert (light.state.s, heavy.state.s) == approx((-0.75, 0.25))
    assert heavy.state.speed - light.state.speed == approx(0.5 * 20)


def test_a_road_knock_holds_and_then_fades():
    vehicle, env = car(speed=40, road={"knock_damping": 2}), RoadEnv(half_width=99)
    vehicle.knock(speed=15, vx=6, skid=0.8, time=0.5)
    assert types(drive(vehicle, 0.5, env)) == ["skid_start"]
    assert (vehicle.state.speed, vehicle.state.x, vehicle.state.skid) == approx((15, 3, 0.8))
    assert types(drive(vehicle, 1, env)) == ["skid_end"]
    assert vehicle.state.vx == approx(6 * math.exp(-2))


def test_a_planar_knock_acts_across_the_heading():
    vehicle = car("planar", 40, at=(0, 0, math.pi / 2))
    vehicle.knock(speed=15, vx=6)
    assert velocity(vehicle) == approx(-6 + 15j)


@pytest.mark.parametrize("frame", FRAMES)
def test_a_crash_ignores_the_controls_and_stalls_once(frame):
    vehicle = car(frame, 30, impact={"crash_decel": 15})
    vehicle.crash()
    assert drive_until(vehicle, "stalled", throttle=1, steer=1)[1] == approx(2, abs=0.02)
    assert drive(vehicle, 1, throttle=1, steer=1) == []
    assert (vehicle.state.s + vehicle.state.x, vehicle.state.y) == approx((30, 0))


def test_place_clears_every_mishap():
    vehicle = bike()
    vehicle.set_spec(vehicle.params.replace(spin=SPIN, tip={"angle": 1, "time": 9, "steer": 1}))
    drive(vehicle, 0.2, RoadEnv(surface="oil"), steer=1)
    vehicle.knock(vx=5, skid=1, time=9)
    vehicle.tip(1)
    vehicle.launch(9)
    vehicle.crash()
    vehicle.drain()
    vehicle.place({"s": 100, "x": 1}, speed=20)
    assert types(vehicle.drain()) == ["spin_end", "tip_end"]
    new = bike(speed=20)
    new.rebase(ds=100, dx=1)
    for each in (vehicle, new):
        drive(each, 1, RoadEnv(curvature=0.01), throttle=1, steer=0.3)
    assert vehicle.snapshot()["state"] == {**new.snapshot()["state"], "tick": 72}


@pytest.mark.parametrize(
    ("frame", "shift"), [("road", {"ds": -500, "dx": 2}), ("planar", {"dx": 7, "dy": 9})]
)
def test_rebase_moves_and_changes_nothing_else(frame, shift):
    vehicle = car(frame, 30, spin=SPIN)
    vehicle.spin()
    vehicle.knock(vx=4, skid=1, time=1)
    expected = vehicle.snapshot()
    for name, distance in shift.items():
        expected["state"][name[1]] += distance
    vehicle.rebase(**shift)
    assert vehicle.snapshot() == expected


def test_drain_gives_each_event_once_and_the_queue_is_bounded():
    vehicle = car(speed=10)
    vehicle.launch(1)
    assert types(drive(vehicle, 1)) == ["landed"]
    assert types(vehicle.drain()) == ["airborne", "landed"]
    assert vehicle.drain() == []
    for step in range(10_050):
        vehicle.step(None, RoadEnv(tunnel=step % 2))
    assert len(vehicle.drain()) == 10_000
