import math

import pytest
from pytest import approx
from retro.rig import FRAMES, G, car, drive, drive_until, types

from fishtail.retro import PlanarEnv, PlanarRamp, RoadDrop, RoadEnv, RoadRamp, RoadWall, RoadWalls

AIR = {"steer": 0}
TIP = {"angle": 0.7, "time": 2, "steer": 0.5}
DECK = RoadEnv(drop=RoadDrop(right=5))


def landing(**rules):
    return {"steer": 0, "landing": {"bounce": 0, "bounce_min": 0, **rules}}


@pytest.mark.parametrize("frame", FRAMES)
@pytest.mark.parametrize(("air", "gravity"), [(None, G), (AIR, G), ({"steer": 0, "gravity": 20}, 20)])
def test_a_jump_is_a_parabola_that_keeps_its_velocity(frame, air, gravity):
    vehicle = car(frame, 30, air=air, resist={"rolling": 3, "aero": 0.01})
    vehicle.launch(8)
    assert vehicle.drain()[0].vz == 8
    drive(vehicle, 0.25, throttle=1, steer=1)
    assert vehicle.state.z == approx(8 * 0.25 - gravity * 0.25**2 / 2)
    assert vehicle.state.pitch == approx(math.atan2(8 - gravity * 0.25, 30))
    event, seconds = drive_until(vehicle, "landed", brake=1, steer=1)
    assert 0.25 + seconds == approx(16 / gravity, abs=0.02)
    assert (event.impact, event.result) == (approx(8), "clean")
    assert (vehicle.state.speed, vehicle.state.heading, vehicle.state.yaw, vehicle.state.z) == (30, 0, 0, 0)


def test_steering_in_the_air():
    road, planar = (car(frame, 30, air={"steer": 0.25}) for frame in FRAMES)
    for vehicle in (road, planar):
        vehicle.launch(20)
        drive(vehicle, 3, steer=1)
    assert (road.state.vx, planar.state.ang_vel, planar.state.vy) == approx((2.5, 0.5, 0), abs=1e-4)


def test_a_ramp_launches_once_and_only_what_crosses_it():
    env = RoadEnv(ramps=[RoadRamp(-1, 1, 0.2)])
    events = drive(car(speed=30), 4, env)
    assert types(events) == ["ramp", "airborne", "landed"]
    assert (events[0].angle, events[1].vz) == approx((0.2, 30 * math.tan(0.2)))
    assert drive(car(speed=30, at=(0, 2)), 1, env) == []


def test_a_planar_ramp_counts_the_speed_along_it():
    events = car("planar", 30).step(None, PlanarEnv(ramp=PlanarRamp(0.2, heading=math.pi / 3)))
    assert events[1].vz == approx(15 * math.tan(0.2))
    assert car("planar", 30).step(None, PlanarEnv(ramp=PlanarRamp(0.2, heading=math.pi))) == []


@pytest.mark.parametrize(
    ("share", "air", "flies"),
    [(0.99, AIR, False), (1.01, AIR, True), (1.5, None, False), (1.5, {"steer": 0, "crests": False}, False)],
)
def test_a_crest_launches_when_the_road_falls_faster_than_gravity(share, air, flies):
    vehicle = car(speed=share * math.sqrt(G / 0.01), air=air)
    drive(vehicle, 1, RoadEnv(vertical=-0.01))
    assert vehicle.state.airborne == flies
    assert vehicle.state.z == approx(flies * G * (share**2 - 1) / 2)


@pytest.mark.parametrize(("up", "result"), [(2, "clean"), (5, "bounce"), (9, "spin"), (13, "crash")])
def test_landings_by_impact(up, result):
    vehicle = car(
        speed=30, air=landing(bounce=0.5, bounce_min=3, spin_above=8, crash_above=12, speed_loss=0.1)
    )
    vehicle.launch(up)
    assert drive_until(vehicle, "landed")[0].result == result
    state = vehicle.state
    assert (state.airborne, state.spinning, state.crashed) == (up == 5, up == 9, up == 13)
    assert (state.speed, state.vz) == approx((30 * (1 - up / 100), 2.5 * (up == 5)))


def test_bouncing_comes_to_an_end():
    vehicle = car(air=landing(bounce=0.7))
    vehicle.launch(5)
    assert drive(vehicle, 6)[-1].result == "clean"


@pytest.mark.parametrize("frame", FRAMES)
def test_landings_by_attitude(frame):
    tipped, askew = (car(frame, 30, air=landing(roll_limit=0.5, yaw_limit=0.3), tip=TIP) for _ in range(2))
    tipped.tip(1)
    askew.knock(vx=15)
    for vehicle, result in ((tipped, "crash"), (askew, "spin")):
        vehicle.launch(3)
        assert drive_until(vehicle, "landed")[0].result == result


@pytest.mark.parametrize(("frame", "env"), [("road", RoadEnv), ("planar", PlanarEnv)])
def test_a_tunnel_roof_stops_a_jump(frame, env):
    vehicle = car(frame, 30)
    vehicle.launch(10)
    events = drive(vehicle, 2, env(tunnel=True, ceiling=2))
    assert types(events) == ["tunnel_enter", "ceiling", "landed"]
    assert events[-1].impact == approx(math.sqrt(2 * G * 2))
    assert vehicle.state.tunnel
    assert types(vehicle.step()) == ["tunnel_exit"]


def test_landing_on_a_steep_wall_is_a_crash():
    vehicle = car(speed=30, at=(0, 6.5), air=landing(roll_limit=0.5))
    vehicle.launch(3)
    event, _ = drive_until(vehicle, "landed", RoadEnv(walls=RoadWalls(right=RoadWall(0.8, 3))))
    assert event.result == "crash"


def test_tipping_onto_two_wheels():
    vehicle, upright = car(speed=30, tip=TIP), car()
    vehicle.tip(-1)
    assert (vehicle.drain()[0].side, vehicle.state.tipped, vehicle.state.roll) == (-1, -1, 0.7)
    assert drive_until(vehicle, "tip_end", RoadEnv(half_width=99), steer=1)[1] == approx(2)
    assert (vehicle.state.vx, vehicle.state.roll) == approx((5, 0), abs=1e-3)
    upright.tip(1)
    assert (upright.drain(), upright.state.tipped) == ([], 0)


def test_riding_up_a_wall_and_sliding_back():
    env = RoadEnv(walls=RoadWalls(right=RoadWall(math.pi / 4, 3)))
    vehicle = car(speed=30)
    events = drive(vehicle, 3, env, steer=1)
    assert [(event.type, event.side) for event in events] == [("wall_ride", 1)]
    assert (vehicle.state.x, vehicle.state.wall_height, vehicle.state.roll) == approx((9, 3, math.pi / 4))
    drive_until(vehicle, "wall_leave", env)
    assert vehicle.state.vx == approx(-G * math.sin(math.pi / 4) / 5, rel=1e-3)
    assert (vehicle.state.wall, vehicle.state.wall_height, vehicle.state.roll) == (0, 0, 0)


@pytest.mark.parametrize(
    ("degrees", "ridable", "rides"),
    [(68, None, True), (70, None, False), (40, False, False), (80, True, True)],
)
def test_which_walls_are_solid(degrees, ridable, rides):
    vehicle = car(speed=30)
    events = drive(vehicle, 2, RoadEnv(walls={"left": RoadWall(math.radians(degrees), 3, ridable)}), steer=-1)
    assert events[0].type == ("wall_ride" if rides else "contact")
    assert (vehicle.state.x < -6) == rides


def test_lateral_limits():
    for vehicle, env, steer, x in (
        (car(road={"bounds": 2}), RoadEnv(), 1, 8),
        (car(), RoadEnv(min_x=-3), -1, -3),
        (car(), RoadEnv(max_x=1), 1, 1),
    ):
        drive(vehicle, 2, env, steer=steer)
        assert (vehicle.state.x, vehicle.state.vx) == (x, 0)


def test_falling_off_a_deck_is_for_good():
    vehicle = car(speed=30, air={"steer": 1})
    assert drive_until(vehicle, "edge", DECK, steer=1)[0].side == 1
    event, seconds = drive_until(vehicle, "fell", DECK, steer=-1)
    assert (event.drop, event.impact) == approx((5, math.sqrt(2 * G * 5)))
    assert seconds == approx(math.sqrt(2 * 5 / G), abs=0.02)
    drive_until(vehicle, "stalled", DECK, throttle=1)
    assert (vehicle.state.x, vehicle.state.z, vehicle.state.crashed) == (6, -5, True)
    vehicle.place((0, 0), speed=30)
    assert "edge" not in types(drive(vehicle, 2, DECK, steer=-1))


def test_a_jump_may_swing_out_over_the_edge_but_not_land_there():
    saved, lost = (car(speed=30, at=(0, 5), air={"steer": 1}) for _ in range(2))
    for vehicle in (saved, lost):
        vehicle.launch(8)
        assert drive(vehicle, 0.5, DECK, steer=1) == []
        assert vehicle.state.x > 6
    assert types(drive(saved, 1.3, DECK, steer=-1)) == ["landed"]
    events = drive(lost, 2, DECK)
    assert types(events) == ["edge", "fell", "surface", "offroad"]
    assert events[1].impact == approx(math.sqrt(64 + 2 * G * 5))
