import math

import pytest
from pytest import approx
from retro.rig import FRAMES, TWO_GEARS, G, car, drive, drive_until, types

from fishtail.retro import DriveInput, PlanarEnv, RoadEnv

both_frames = pytest.mark.parametrize("frame", FRAMES)


def on(frame, surface):
    return RoadEnv(surface=surface) if frame == "road" else PlanarEnv(surface=surface)


@both_frames
@pytest.mark.parametrize("hz", [30, 60, 240])
def test_force_throttle_scales_the_drive(frame, hz):
    vehicle = car(frame, dt=1 / hz)
    drive(vehicle, 2, throttle=0.5)
    assert vehicle.state.speed == approx(10)
    assert vehicle.state.s + vehicle.state.x == approx(10)
    drive(vehicle, 10, throttle=0.5)
    assert vehicle.state.speed == 50
    assert vehicle.display() == approx(180)


def test_target_throttle_picks_a_speed():
    vehicle = car(throttle={"mode": "target"})
    drive(vehicle, 1, throttle=0.6)
    assert vehicle.state.speed == approx(10)
    drive(vehicle, 5, throttle=0.6)
    assert vehicle.state.speed == approx(30)
    drive(vehicle, 2, throttle=0.2)
    assert vehicle.state.speed == approx(30 - 2 * 5)


def test_pedals_follow_their_curves_and_are_held_to_range():
    curve = [(0, 0), (0.5, 0.1), (1, 1)]
    vehicle = car(speed=30, throttle={"curve": curve}, brake={"curve": curve})
    drive(vehicle, 1, throttle=0.5)
    assert (vehicle.state.throttle, vehicle.state.speed) == approx((0.1, 31))
    drive(vehicle, 1, on("road", "tarmac"), brake=0.5, steer=-7)
    assert (vehicle.state.brake, vehicle.state.speed, vehicle.state.steer) == approx((0.1, 29, -1))


def test_resistances():
    rolling = car(speed=30, resist={"rolling": 1, "coast": 2})
    drive(rolling, 1)
    assert rolling.state.speed == approx(27)
    drive(rolling, 1, throttle=0.1)
    assert rolling.state.speed == approx(27)
    draggy = car(resist={"aero": 0.01})
    drive(draggy, 40, throttle=1)
    assert draggy.state.speed == approx(math.sqrt(10 / 0.01))


@pytest.mark.parametrize("hill", [0, 0.5, 1])
def test_hills(hill):
    vehicle = car(speed=30, hill=hill)
    drive(vehicle, 2, RoadEnv(grade=0.1))
    assert vehicle.state.speed == approx(30 - 2 * hill * G * 0.1)
    assert vehicle.state.pitch == approx(math.atan(0.1))


def test_only_a_car_with_reverse_rolls_back_down_a_road():
    stays, rolls = car(hill=1), car(hill=1, reverse={"accel": 4, "top": 8})
    for vehicle in (stays, rolls):
        drive(vehicle, 1, RoadEnv(grade=0.1))
    assert (stays.state.speed, rolls.state.speed) == approx((0, -0.1 * G))


@both_frames
def test_the_brake_stops_and_then_reverses(frame):
    held, backing = car(frame, 10), car(frame, 10, reverse={"accel": 4, "top": 8})
    drive(held, 5, brake=1)
    assert (held.state.speed, held.state.s + held.state.x) == approx((0, 2.5))
    drive(backing, 1.5, brake=1)
    assert backing.state.speed == approx(-4, abs=0.07)
    drive(backing, 5, brake=1)
    assert backing.state.speed == approx(-8)
    drive(backing, 1, throttle=1)
    assert backing.state.speed > 0


def test_the_brake_holds_against_a_weaker_drive():
    vehicle = car(reverse={"accel": 4, "top": 8})
    drive(vehicle, 2, throttle=1, brake=1)
    assert vehicle.state.s == 0


def test_an_automatic_shifts_at_its_default_points_and_ignores_the_lever():
    vehicle = car(gearbox={"gears": TWO_GEARS})
    assert vehicle.state.gear_name == "LOW"
    event, _ = drive_until(vehicle, "gear", throttle=1, gear=0)
    assert (event.from_, event.to, vehicle.state.gear_name) == (0, 1, "2")
    assert vehicle.state.speed == approx(0.95 * 20, abs=0.3)
    drive_until(vehicle, "gear", brake=0.1)
    assert vehicle.state.speed == approx(0.7 * 20, abs=0.1)


def test_an_automatic_does_not_hunt():
    gears = [{"top": 20, "accel": 10, "up": 8}, {"top": 50, "accel": 5}]
    assert types(drive(car(gearbox={"gears": gears}), 8, throttle=1)) == ["gear"]


def test_an_automatic_finds_its_fastest_gear_on_slow_ground():
    for speed in (0, 50):
        vehicle = car(speed=speed, gearbox={"gears": TWO_GEARS})
        drive(vehicle, 30, RoadEnv(surface="mud"), throttle=1)
        assert vehicle.state.speed == approx(50 * 0.6)


def test_a_shift_cuts_the_drive_for_its_time():
    vehicle = car(speed=10, gearbox={"mode": "manual", "gears": TWO_GEARS, "shift_time": 0.5})
    vehicle.step(DriveInput(throttle=1, gear="up"))
    assert vehicle.state.shifting
    event, seconds = drive_until(vehicle, "shift_end", throttle=1)
    assert (event.gear, seconds, vehicle.state.speed) == approx((1, 0.5, 10 + 5 / 60))


def test_a_manual_box_over_revs_in_low():
    vehicle = car(speed=40, gearbox={"mode": "manual", "gears": TWO_GEARS, "start": 1})
    assert types(drive(vehicle, 0.1, gear="up")) == []
    drive(vehicle, 2, throttle=1, gear=0)
    assert (vehicle.state.speed, vehicle.state.revs) == approx((30, 1.5))
    drive(vehicle, 5, throttle=1, gear="down")
    assert vehicle.state.speed == 20


@both_frames
def test_a_gears_own_off_road_cap_replaces_the_surfaces(frame):
    vehicle = car(frame, gearbox={"gears": [{"top": 50, "accel": 10, "offroad_top": 0.2}]})
    drive(vehicle, 10, on(frame, "grass"), throttle=1)
    assert vehicle.state.speed == approx(10)
    drive(vehicle, 10, on(frame, "mud"), throttle=1)
    assert vehicle.state.speed == approx(30)


def test_a_held_boost_needs_its_least_speed_and_stiffens_the_steering():
    vehicle = car(boost={"mode": "hold", "accel": 5, "top": 10, "min_speed": 30, "steer": 0.5})
    _, seconds = drive_until(vehicle, "boost_start", throttle=1, boost=True)
    assert seconds == approx(3, abs=0.04)
    drive(vehicle, 1, throttle=1, boost=True)
    assert vehicle.state.speed == approx(45, abs=0.5)
    drive(vehicle, 4, on("road", "tarmac"), throttle=1, boost=True, steer=1)
    assert (vehicle.state.speed, vehicle.state.vx) == approx((60, 5))
    assert types(drive(vehicle, 1, on("road", "tarmac"), throttle=1), "boost_end") == ["boost_end"]
    assert vehicle.state.speed == approx(55)


def test_a_timed_boost_spends_one_charge_a_press_and_cools_down():
    vehicle = car(boost={"mode": "timed", "accel": 5, "top": 10, "time": 2, "charges": 2, "cooldown": 1})
    assert types(drive(vehicle, 2.5, boost=True)) == ["boost_start", "boost_end"]
    assert (vehicle.state.speed, vehicle.state.boost_charges) == approx((10, 1))

    def press():
        return types(drive(vehicle, 1 / 60) + drive(vehicle, 3, boost=True))

    assert press() == []
    assert press() == ["boost_start", "boost_end"]
    assert press() == []
    vehicle.refill_boost()
    assert vehicle.state.boost_charges == 2
    vehicle.refill_boost(7)
    assert press() == ["boost_start", "boost_end"]
    assert vehicle.state.boost_charges == 6


def test_changing_the_spec_keeps_the_state_and_the_charges():
    boost = {"mode": "timed", "accel": 5, "top": 10, "charges": 3}
    vehicle = car(speed=30, gear=1, gearbox={"gears": TWO_GEARS}, boost=boost)
    with_boost = vehicle.params
    drive(vehicle, 0.1, boost=True)
    speed = vehicle.state.speed
    vehicle.set_spec(car().params)
    assert (vehicle.state.gear, vehicle.state.speed, vehicle.state.boosting) == (0, speed, False)
    vehicle.set_spec(with_boost)
    assert vehicle.state.boost_charges == 2
    assert car(boost={"mode": "timed", "accel": 5, "top": 10}).state.boost_charges == -1
