import math

import pytest
from pytest import approx
from retro.rig import FRAMES, SPIN, G, bike, car, drive, drive_until, types

from fishtail.retro import PlanarEnv, RoadEnv, SurfaceSpec, with_assist

LOOSE = {"understeer": 0, "align": 100}


def wide(**env):
    return RoadEnv(half_width=1e4, **env)


def test_steering_follows_the_input_at_its_response():
    vehicle = car(steer={"response": 4})
    drive(vehicle, 0.25, steer=1)
    assert vehicle.state.steer == approx(1 - 1 / math.e)


def test_road_steering_gives_its_lateral_speed():
    vehicle = car(speed=20, steer={"lateral": [(0, 0), (40, 10)]})
    drive(vehicle, 4, wide(), steer=1)
    assert (vehicle.state.vx, vehicle.state.yaw, vehicle.state.turn) == approx((5, math.atan(5 / 20), 1))


@pytest.mark.parametrize(("exponent", "push"), [(2, 0.004 * 25 * 25), (1, 0.004 * 25 * 50)])
def test_a_right_bend_pushes_left(exponent, push):
    vehicle = car(speed=25, road={"exponent": exponent, "centrifugal": 2})
    drive(vehicle, 4, wide(curvature=0.004))
    assert vehicle.state.vx == approx(-2 * push / 5)


@pytest.mark.parametrize("slide", [1, 3])
def test_past_the_grip_limit_no_steering_holds_the_line(slide):
    vehicle = car(speed=50, road={"slide": slide})
    drive(vehicle, 4, wide(curvature=0.01), steer=1)
    assert vehicle.state.sliding
    assert vehicle.state.vx == approx(-slide * (25 - 20) / 5)


def test_a_road_slide_lasts_until_the_bend_is_within_the_sliding_grip():
    vehicle = car(speed=50, grip={"slide_grip": 0.5})
    for demand, sliding in ((15, False), (25, True), (15, True), (9, False)):
        drive(vehicle, 0.1, wide(curvature=demand / 2500))
        assert vehicle.state.sliding == sliding


def test_a_skid_grows_from_its_floor_and_scrubs_speed():
    vehicle = car(speed=50, grip={"skid_floor": 0.2, "skid_ramp": 0.5})
    assert drive(vehicle, 0.1, wide(curvature=9 / 2500)) == []
    assert types(drive(vehicle, 0.1, wide(curvature=12.5 / 2500))) == ["skid_start"]
    assert vehicle.state.skid == approx(0.2 + 0.8 * 0.5)
    assert types(drive(vehicle, 0.1, wide())) == ["skid_end"]
    scrubbed = car(speed=50, grip={"skid_drag": 3})
    drive(scrubbed, 1, wide(curvature=0.02))
    assert scrubbed.state.speed == approx(47, abs=0.06)


def test_a_bank_pulls_downhill_and_helps_round_a_bend():
    vehicle, parked = car(speed=30, road={"bank_scale": 2}), car()
    drive(vehicle, 4, wide(bank=0.2))
    assert (vehicle.state.vx, vehicle.state.roll) == approx((-2 * G * math.sin(0.2) / 5, 0.2))
    drive(parked, 4, wide(bank=0.2))
    assert parked.state.x == 0
    for bank, sliding in ((0.0, True), (-0.3, False)):
        vehicle = car(speed=50)
        drive(vehicle, 0.1, wide(curvature=22 / 2500, bank=bank))
        assert vehicle.state.sliding == sliding


def test_within_its_grip_a_planar_car_draws_a_circle_and_loses_no_speed():
    vehicle = car("planar", 10)
    drive(vehicle, 3, steer=0.5)
    assert (vehicle.state.heading, vehicle.state.speed, vehicle.state.slip) == approx((3, 10, 0))
    assert math.dist((vehicle.state.x, vehicle.state.y), (0, 10)) == approx(10, rel=1e-3)


@pytest.mark.parametrize(
    ("understeer", "oversteer", "rate"), [(1, 0, 0.5), (1, 0.4, 0.7), (0.5, 0, 1.25), (0, 0, 2)]
)
def test_understeer_holds_the_yaw_rate_to_the_grip(understeer, oversteer, rate):
    vehicle = car("planar", 40, grip={"understeer": understeer, "oversteer": oversteer})
    drive(vehicle, 1 / 60, steer=1)
    assert vehicle.state.ang_vel == approx(rate)
    assert vehicle.state.sliding == (rate > 0.5)


def test_a_drift_settles_short_of_the_align_angle_and_never_beats_top_speed():
    vehicle = car("planar", 50, grip={"understeer": 0, "align": 0.6, "skid_slip": 0.2})
    for _ in range(60):
        drive(vehicle, 0.1, throttle=1, steer=1)
        assert math.hypot(vehicle.state.vx, vehicle.state.vy) <= 50 + 1e-9
    assert -0.6 < vehicle.state.slip < -0.3
    assert vehicle.state.skid > 0
    assert "skid_end" in types(drive(vehicle, 2, throttle=1))
    assert not vehicle.state.sliding


@pytest.mark.parametrize(("slide_grip", "damping", "decel"), [(1, 1, 20), (0.5, 1, 10), (1, 0.25, 5)])
def test_how_fast_a_planar_slide_is_caught(slide_grip, damping, decel):
    vehicle = car("planar", 20, grip={"slide_grip": slide_grip})
    vehicle.knock(vx=15)
    drive(vehicle, 0.5, PlanarEnv(surface=SurfaceSpec("test", damping=damping)))
    assert vehicle.state.vy == approx(15 - decel / 2, abs=0.2)


@pytest.mark.parametrize(("flips", "heading"), [(True, -2), (False, 2)])
def test_steering_in_reverse(flips, heading):
    vehicle = car("planar", -5, steer={"reverse_steer": flips})
    drive(vehicle, 1, steer=1)
    assert (vehicle.state.heading, vehicle.state.slip) == approx((heading, 0))


def test_a_slope_rolls_a_car_along_but_not_sideways():
    vehicle = car("planar")
    drive(vehicle, 2, PlanarEnv(slope=(3, 4)))
    assert (vehicle.state.vx, vehicle.state.y) == approx((6, 0))


def test_too_much_slip_is_one_spin():
    vehicle = car("planar", 45, grip=LOOSE, spin=SPIN)
    event, _ = drive_until(vehicle, "spin_start", steer=-1)
    assert (event.dir, abs(vehicle.state.slip)) == approx((-1, 0.6), abs=0.04)
    assert types(drive(vehicle, 4), "spin_start", "spin_end") == ["spin_end"]


def test_no_slip_spin_when_slow_or_assisted():
    slow = car("planar", 45, grip=LOOSE, spin={**SPIN, "min_speed": 46})
    assisted = car("planar", 45, grip=LOOSE, spin=SPIN, assist={"spin": False})
    for vehicle in (slow, assisted):
        assert "spin_start" not in types(drive(vehicle, 0.8, steer=1))
        assert abs(vehicle.state.slip) > 0.6


@pytest.mark.parametrize("frame", FRAMES)
def test_a_forced_spin_eases_off_and_takes_the_controls(frame):
    vehicle = car(frame, spin={**SPIN, "end_rate": 0.2}, reverse={"accel": 4, "top": 8})
    vehicle.spin(dir=-1)
    assert vehicle.drain()[0].dir == -1
    drive(vehicle, 59 / 60, throttle=1, steer=1)
    assert vehicle.state.heading + vehicle.state.spin_angle == approx(-10 * (1 + 0.2) / 2, rel=0.02)
    assert (vehicle.state.speed, vehicle.state.brake, vehicle.state.sliding) == (0, 0.3, True)
    assert "spin_end" in types(drive(vehicle, 1 / 60))


def test_a_bike_leans_and_returns_at_its_rates():
    vehicle = bike(return_rate=1)
    drive(vehicle, 0.2, wide(), steer=1)
    assert vehicle.state.lean == approx(0.4)
    drive(vehicle, 4, wide(), steer=1)
    assert (vehicle.state.lean, vehicle.state.turn, vehicle.state.vx) == approx((0.8, 1, 10))
    drive(vehicle, 0.5, wide())
    assert vehicle.state.lean == approx(0.3)


@pytest.mark.parametrize("frame", FRAMES)
def test_a_bike_swings_the_other_way_first(frame):
    vehicle = bike(frame, counter_steer=0.6)
    drive(vehicle, 0.1, steer=1)
    assert (vehicle.state.x if frame == "road" else vehicle.state.heading) < 0
    drive(vehicle, 0.8, steer=1)
    assert (vehicle.state.x if frame == "road" else vehicle.state.heading) > 0


def test_a_bike_falls_by_angle_or_by_time():
    sudden = bike(max_lean=0.5, full_lean=1, fall={"lean": 0.2, "time": 9})
    warning, _ = drive_until(sudden, "over_lean", steer=1)
    assert (warning.lean, warning.limit) == approx((0.5, 0.5), abs=0.04)
    assert drive_until(sudden, "fall", steer=1)[0].lean == approx(0.7, abs=0.04)
    assert sudden.state.fallen and sudden.state.crashed
    slow = bike(max_lean=0.5, full_lean=0.6, fall={"lean": 0.2, "time": 1})
    drive_until(slow, "over_lean", steer=1)
    assert drive_until(slow, "fall", steer=1)[1] == approx(1)


def test_a_bike_that_cannot_fall_is_held_to_its_safe_lean():
    lean = {"max_lean": [(0, 1), (30, 0.5)]}
    assisted = bike(**lean, fall={"lean": 0.1, "time": 0.1})
    assisted.set_spec(with_assist(assisted.params, "easy"))
    for vehicle in (bike(**lean), assisted):
        assert drive(vehicle, 2, wide(), steer=1) == []
        assert (vehicle.state.lean, vehicle.state.lean_limit) == approx((0.5, 0.5))
