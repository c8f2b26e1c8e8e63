"""The helpers, each checked against the simulation."""

import math

import pytest
from pytest import approx
from retro.rig import FRAMES, TWO_GEARS, car, drive, plain, types

from fishtail import retro
from fishtail.retro import (
    ASSISTS,
    PRESETS,
    DriveInput,
    PlanarEnv,
    RoadEnv,
    calibrate_curve_push,
    corner_speed,
    create_vehicle,
    curve_max,
    eval_curve,
    route_curvature,
    scale_curve,
    scale_spec,
    steer_toward,
    stopping_distance,
    upgrade_spec,
    with_assist,
)

every_preset = pytest.mark.parametrize("name", PRESETS)


def in_top_gear(frame, spec, speed):
    return create_vehicle(frame, spec, speed=speed, gear=len(spec.gearbox.gears) - 1)


def at_steady_speed(vehicle, speed, seconds, env, steer):
    for _ in range(round(seconds * 60)):
        vehicle.knock(speed=speed)
        vehicle.step(DriveInput(steer=steer(vehicle.state)), env)


@every_preset
@pytest.mark.parametrize("surface", ["tarmac", "grass", "ice", "water"])
@pytest.mark.parametrize(("frame", "share", "to"), [("road", 1, 0), ("planar", 0.7, 0.3), ("road", 0.15, 0)])
def test_stopping_distance_matches_a_real_stop(name, surface, frame, share, to):
    spec = PRESETS[name]()
    start, end = spec.top_speed * share, spec.top_speed * to
    vehicle = in_top_gear(frame, spec.replace(spin=None), start)
    env = RoadEnv(surface=surface) if frame == "road" else PlanarEnv(surface=surface)
    while vehicle.state.speed > end:
        before = vehicle.state.speed
        vehicle.step(DriveInput(brake=1), env)
    overshoot = end / 60 * (end - vehicle.state.speed) / (before - vehicle.state.speed)
    travelled = vehicle.state.s + vehicle.state.x - overshoot
    assert stopping_distance(spec, start, end, retro.SURFACES[surface]) == approx(travelled, rel=0.02)


def test_stopping_distance_by_hand():
    assert stopping_distance(plain(), from_=40) == approx(40)
    assert stopping_distance(plain(), 40, to=20) == approx(30)
    assert stopping_distance(plain(), 20, 40) == stopping_distance(plain(), 20, math.inf) == 0
    assert stopping_distance(plain(brake={"decel": 0}), 20) == math.inf


@every_preset
@pytest.mark.parametrize(("surface", "curvature"), [("tarmac", 1 / 60), ("snow", 1 / 200), ("ice", 1 / 900)])
def test_road_corner_speed_holds_just_under_and_fails_just_over(name, surface, curvature):
    spec = PRESETS[name]().replace(road={"bounds": None})
    speed = corner_speed(spec, curvature, "road", surface)

    def steer(state):
        # A rider keeps to the safe lean.
        return min(1, state.lean_limit / curve_max(spec.bike.max_lean)) if spec.bike else 1

    for share, holds in ((0.98, True), (1.02, False)):
        if speed:
            vehicle = in_top_gear("road", with_assist(spec, retro.Assist(fall=False)), speed * share)
            at_steady_speed(vehicle, speed * share, 6, RoadEnv(curvature=curvature, surface=surface), steer)
            assert (vehicle.state.vx > 0 and not vehicle.state.sliding) == holds
    if not speed:
        vehicle = in_top_gear("road", spec, 5)
        at_steady_speed(vehicle, 5, 6, RoadEnv(curvature=curvature, surface=surface), steer)
        assert vehicle.state.vx < 0


@every_preset
@pytest.mark.parametrize("surface", ["tarmac", "snow"])
def test_planar_corner_speed_holds_just_under_and_fails_just_over(name, surface):
    spec, curvature = PRESETS[name](), 1 / 30
    for share, holds in ((0.98, True), (1.02, False)):
        speed = share * corner_speed(spec, curvature, "planar", surface)
        lock = speed * curvature / eval_curve(spec.steer.rate, speed)
        vehicle = in_top_gear("planar", spec, speed)
        at_steady_speed(vehicle, speed, 2, PlanarEnv(surface=surface), lambda state, lock=lock: lock)
        assert (not vehicle.state.sliding and vehicle.state.ang_vel > 0.995 * speed * curvature) == holds


def test_corner_speed_by_hand():
    assert corner_speed(plain(), -0.05, "planar") == corner_speed(plain(), 0.05) == approx(20)
    assert corner_speed(plain(road={"centrifugal": 10}), 0.05) == approx(10)
    assert corner_speed(plain(), 0) == math.inf


@every_preset
@pytest.mark.parametrize(("curvature", "lock", "share"), [(1 / 400, 0.6, 1), (-1 / 50, 0.35, 0.6)])
def test_a_calibrated_curve_takes_the_stated_lock(name, curvature, lock, share):
    spec = PRESETS[name]().replace(surfaces={})
    speed = spec.top_speed * share
    spec = calibrate_curve_push(
        spec, curvature=curvature, lock=lock, speed=speed, grip=1 if share == 1 else 1.1
    )
    vehicle = in_top_gear("road", spec, speed)
    env = RoadEnv(curvature=curvature, surface="tarmac")
    at_steady_speed(vehicle, speed, 8, env, lambda state: steer_toward(state, 0))
    assert vehicle.state.steer == approx(math.copysign(lock, curvature), rel=0.015)
    assert not vehicle.state.sliding


@pytest.mark.parametrize("exponent", [1, 2])
@pytest.mark.parametrize("grip", [0.9, 1, 1.4])
def test_calibration_sets_where_the_tyres_squeal_and_slide(exponent, grip):
    spec = calibrate_curve_push(
        plain(road={"exponent": exponent}), curvature=0.01, lock=0.5, skid_at=0.7, grip=grip
    )
    for speed, skids, slides in ((34.5, False, False), (35.5, True, False), (50, True, grip < 1)):
        vehicle = create_vehicle("road", spec, speed=speed)
        vehicle.step(None, RoadEnv(curvature=0.01))
        assert (vehicle.state.skid > 0, vehicle.state.sliding) == (skids, slides)


@every_preset
@pytest.mark.parametrize("scale", [1, 40])
def test_steer_toward_settles_in_a_lane_and_reaches_a_point(name, scale):
    spec = scale_spec(PRESETS[name]().replace(surfaces={}), scale)
    vehicle = in_top_gear("road", spec, spec.top_speed)
    for _ in range(300):
        vehicle.step(DriveInput(throttle=1, steer=steer_toward(vehicle.state, 4 * scale)))
        assert vehicle.state.x < 5 * scale
    assert vehicle.state.x == approx(4 * scale, rel=0.03)
    vehicle, target, nearest = create_vehicle("planar", spec), (-60 * scale, 40 * scale), math.inf
    for _ in range(600):
        vehicle.step(DriveInput(vehicle.state.speed < 15 * scale, steer=steer_toward(vehicle.state, target)))
        nearest = min(nearest, math.dist((vehicle.state.x, vehicle.state.y), target))
    assert nearest < scale


def test_upgrades():
    gears = [{"top": 20, "accel": [(0, 10), (20, 4)], "up": 15}, {"top": 50, "accel": 5, "down": 10}]
    spec = upgrade_spec(plain(gearbox={"gears": gears}), {"grip": 2, "accel": 1, "top": 5})
    low, high = spec.gearbox.gears
    assert (spec.grip.lateral, low.up, high.down, high.accel) == approx((24, 19.5, 13, 5.6))
    assert low.accel[1] == approx((26, 4.48))
    vehicle = create_vehicle("planar", spec)
    drive(vehicle, 15, throttle=1)
    assert vehicle.state.speed == approx(65)
    assert upgrade_spec(plain(), {"top": 1}, per={"top": 0.5}).top_speed == 75


def test_assists():
    spec = plain(gearbox={"mode": "manual", "gears": TWO_GEARS})
    easy = with_assist(spec, "easy")
    assert with_assist(easy, "arcade") == spec
    assert types(drive(create_vehicle("road", easy), 4, throttle=1)) == ["gear"]
    speeds = [corner_speed(with_assist(spec, level), 0.02) for level in ASSISTS]
    assert speeds[0] > speeds[1] > speeds[2]
    vehicle = car(speed=50, assist={"grip": 2, "centrifugal": 0.5, "steer": 1.5})
    drive(vehicle, 4, RoadEnv(curvature=0.01, surface="tarmac"), steer=1)
    assert vehicle.state.vx == approx(15 - 12.5 / 5)


@pytest.mark.parametrize("frame", FRAMES)
def test_scaling_twice_multiplies_and_keeps_the_speedometer(frame):
    assert scale_spec(scale_spec(plain(), 2), 4) == scale_spec(plain(), 8)
    for speedo, reading in ((None, 36), (2, 20)):
        assert create_vehicle(frame, scale_spec(plain(speedo=speedo), 8), speed=80).display() == approx(
            reading
        )


def test_curves():
    table = [[0, 1], [10, 5], [20, 2]]
    assert [eval_curve(table, x) for x in (-5, 5, 10, 15, 99)] == [1, 3, 5, 3.5, 2]
    assert (eval_curve(4, 9), curve_max(table), curve_max(4), scale_curve(4, 2, 3)) == (4, 5, 4, 12)
    assert scale_curve(table, 2, 3) == ((0, 3), (20, 15), (40, 6))
    assert route_curvature(4, 200) == approx(1e-4)
    assert retro.vehicle_handling().eval_curve is eval_curve
