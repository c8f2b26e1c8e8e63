"""The engine, the clutch, the gearbox, the differentials and the aids."""

import math

import numpy as np
import pytest
from proving_ground import (
    FULL_SIZE_SIM_CLASSES,
    GEARED_CLASSES,
    KMH,
    SIM_CLASSES,
    run,
    slope,
    start,
    time_until,
    turned,
    watch,
)
from sim_ground import GT, PLAIN_SIM, on, slip_angle, stopping_distance, tread_speeds, unlimited

import fishtail as ft

# The right wheels of a car that drives along the x axis are on ice.
SPLIT = ft.Level(
    [ft.Box((0, y, -1), (2000, 100, 1), surface=name) for y, name in ((50, "tarmac"), (-50, "ice"))]
)


def ratio_of(spec, gear):
    return spec.gearbox.ratios[gear - 1] * spec.gearbox.final_drive


def acceleration(world, car, seconds=0.2):
    before = car.speed
    run(world, seconds)
    return (car.speed - before) / seconds


@pytest.mark.parametrize(("speed", "throttle"), [(15, 1), (25, 1), (33, 1), (30, 0)])
def test_it_pulls_with_its_torque_curve_and_brakes_with_its_engine(speed, throttle):
    world, car = start(PLAIN_SIM, speed)
    car.drive(throttle=throttle, gear=3)
    run(world, 0.8)
    engine, leverage = PLAIN_SIM.engine, ratio_of(PLAIN_SIM, 3) / 0.33
    torque = 0.9 * np.interp(car.engine_speed, *np.transpose(engine.torque))
    torque = torque if throttle else -50 * (car.engine_speed - 85) / (690 - 85)
    turning = 4 * 1.2 / 0.33**2 + engine.inertia * leverage**2
    assert car.engine_speed == pytest.approx(tread_speeds(car)[2] * leverage, rel=0.001)
    assert acceleration(world, car) == pytest.approx(torque * leverage / (1200 + turning), rel=0.02)


@pytest.mark.parametrize("gear", [0, 1, 2])
def test_the_limiter_holds_the_revs(gear):
    world, car = start("gt")
    car.drive(throttle=1, gear=gear)
    revs = watch(world, 12, lambda: car.engine_speed)
    assert revs.max() < 1.005 * 790
    assert revs[-1] == pytest.approx(790, rel=0.005)
    assert car.speed == pytest.approx(790 / ratio_of(GT, gear) * 0.345 if gear else 0, rel=0.02, abs=1e-6)


def test_the_clutch_slips_to_pull_away_and_never_lets_it_stall():
    world, car = start("hatchback", level=slope(12))
    car.drive(throttle=1)
    run(world, 0.6)
    assert car.engine_speed > 1.5 * tread_speeds(car)[0] / 0.315 * ratio_of(car.spec, 1) > 0
    run(world, 4)
    assert car.speed > 5
    car.drive(brake=1, gear=4)
    run(world, 4)
    assert abs(car.speed) < 0.001
    assert 85 <= car.engine_speed < 90


@pytest.mark.parametrize("name", GEARED_CLASSES)
def test_the_automatic_goes_up_through_its_gears_and_down_again_without_hunting(name):
    world, car = start(name)
    car.drive(throttle=1)
    up = watch(world, 50, lambda: car.gear)
    car.drive(brake=0.4)
    down = watch(world, 25, lambda: car.gear)
    assert set(np.diff(up)) == {0, 1}
    assert up[-1] >= 5
    assert (np.diff(down) <= 0).all()
    assert down[-1] == 1


LORRY = ft.load_vehicle("box-truck").replace(
    model="sim",
    engine={"torque_scale": 3, "inertia": 1.2, "braking": 150},
    gearbox={"ratios": [7, 4.6, 3.1, 2.1, 1.45, 1], "final_drive": 5, "shift_time": 0.9, "shift_torque": 0},
)


def hunts(world, seconds=160):
    """Which vehicles change both up and down after the first minute."""
    gears = []
    for _ in range(seconds * 5):
        world.step(world.hz // 5)
        gears.append(world.state.gear)
    shifts = np.diff(gears[300:], axis=0)
    return np.flatnonzero((shifts > 0).any(axis=0) & (shifts < 0).any(axis=0)).tolist()


@pytest.mark.parametrize(
    ("degrees", "hz"), [(-4, 60), (0, 30), (3, 60), (6, 30), (10, 240), (14, 30), (18, 60), (22, 30)]
)
def test_with_a_steady_pedal_on_a_steady_hill_the_automatic_settles(degrees, hz):
    specs = [*GEARED_CLASSES, ft.load_vehicle("hatchback").replace(mass=2400), LORRY]
    pedals = np.linspace(0.1, 1, 4 if hz > 60 else 13)
    batch = ft.Batch([spec for spec in specs for _ in pedals], level=slope(degrees, 40_000), hz=hz, threads=1)
    batch.controls.throttle = np.tile(pedals, len(specs))
    assert hunts(batch) == []
    assert batch.state.gear.max() > 1
    assert not batch.stopped.any()


def test_it_settles_against_a_trailer_or_a_dragging_brake_too():
    world = ft.World(slope(6, 40_000), hz=30)
    for i, pedal in enumerate(np.linspace(0.3, 1, 8)):
        towing, braking = world.spawn("hatchback", (0, 200 * i)), world.spawn("gt", (0, 200 * i + 100))
        towing.hitch(world.spawn_trailer("caravan", (-30, 200 * i)))
        towing.drive(pedal)
        braking.drive(pedal, brake=0.12)
    assert hunts(world) == []
    assert (world.state.speed > 5).sum() > 10


def test_a_light_foot_changes_up_early_and_a_heavy_one_kicks_down():
    world, car = start("gt", 25)
    car.drive(throttle=0.15)
    run(world, 5)
    assert car.gear >= 5
    car.drive(throttle=1)
    run(world, 0.6)
    assert car.gear <= 3


@pytest.mark.parametrize(("kept", "least"), [(0.7, 0.5), (0, -0.1)])
def test_a_dual_clutch_keeps_pulling_through_a_shift(kept, least):
    world, car = start(PLAIN_SIM.replace(gearbox={"shift_torque": kept, "shift_time": 0.3}), 20)
    car.drive(throttle=1, gear=3)
    run(world, 1)
    before = acceleration(world, car)
    car.drive(throttle=1, gear=4)
    run(world, 0.1)
    assert car.shifting
    assert least < acceleration(world, car, 0.15) / before < least + 0.2


def test_a_downshift_matches_the_revs_and_does_not_jolt():
    world, car = start("gt", 25)
    car.drive(gear=6)
    run(world, 1)
    car.drive(gear=2)
    jolts = [acceleration(world, car, 1 / 60) for _ in range(30)]
    assert car.engine_speed == pytest.approx(car.speed / 0.345 * ratio_of(GT, 2), rel=0.02)
    assert min(jolts) > 1.6 * jolts[-1]


def test_the_lever_neither_over_revs_nor_finds_reverse_at_speed():
    world, car = start("gt", 50)
    car.drive(gear=1)
    assert watch(world, 1, lambda: car.engine_speed).max() <= 790
    assert car.engine_speed > 0.75 * 790
    car.drive(throttle=1, gear=-1)
    run(world, 0.2)
    assert car.gear == 0


@pytest.mark.parametrize("name", SIM_CLASSES)
def test_throttle_against_the_travel_brakes_and_then_reverses(name):
    world, car = start(name, 15)
    car.drive(throttle=-1)
    assert time_until(world, lambda: car.speed < 0, 5) < 2
    run(world, 15)
    assert (car.gear, car.speed) == (-1, pytest.approx(-car.spec.reverse_speed, rel=0.03))


@pytest.mark.parametrize(("drivetrain", "front"), [("front", 1), ("rear", 0), ("all", 0.3)])
def test_the_drive_goes_where_the_layout_sends_it(drivetrain, front):
    world, car = start(PLAIN_SIM.replace(drivetrain=drivetrain, drive_split=0.3, wheel_inertia=0.1), 20)
    car.drive(throttle=1, gear=3)
    run(world, 1)
    forces = np.array([wheel.forward_force for wheel in car.wheels])
    assert forces[:2].sum() / forces.sum() == pytest.approx(front, abs=0.01)


def test_with_one_wheel_on_ice_each_differential_pulls_as_it_can():
    def forces(kind):
        unturning = PLAIN_SIM.replace(inertia=(400, 1800, 1e8), wheel_inertia=0.2)
        world, car = start(unturning.replace(differentials={"rear": kind}), level=SPLIT)
        car.drive(throttle=1, gear=1)
        run(world, 1.5)
        return car.wheels[2].forward_force, car.wheels[3].forward_force, np.diff(tread_speeds(car))[2]

    road, ice, gap = forces("open")
    assert road == pytest.approx(ice, rel=0.05)
    assert gap > 10
    road, ice, _ = forces("limited-slip")
    assert road - ice == pytest.approx(60 / 0.33 + 0.3 * (road + ice), rel=0.05)
    road, ice, gap = forces("locked")
    assert road > 5 * ice
    assert gap == pytest.approx(0, abs=1e-6)


def test_a_locked_axle_resists_a_turn():
    def curvature(kind):
        world, car = start(PLAIN_SIM.replace(differentials={"rear": kind}), 4)
        car.drive(throttle=0.1, steer=0.5, gear=1)
        run(world, 2)
        return car.yaw_rate / car.speed

    assert curvature("locked") < 0.95 * curvature("open")


def test_a_locked_centre_turns_both_axles_together():
    def lead(kind):
        spec = PLAIN_SIM.replace(drivetrain="all", drive_split=0.2, differentials={"centre": kind})
        world, car = start(spec, level=on("snow"))
        car.drive(throttle=1, gear=1)
        run(world, 1.5)
        return tread_speeds(car)[2] - tread_speeds(car)[0]

    assert lead("open") > 5
    assert lead("locked") == pytest.approx(0, abs=0.01)


@pytest.mark.parametrize("surface", ["tarmac", "snow"])
def test_abs_keeps_the_wheels_turning_and_the_steering_working(surface):
    outcomes = {}
    for fitted in (True, False):
        world, car = start(GT.replace(aids={"abs": fitted}, brake_force=40e3), 30, level=on(surface))
        car.drive(brake=1)
        run(world, 0.3)
        car.drive(brake=1, steer=1)
        run(world, 1.2)
        outcomes[fitted] = car.abs_active, tread_speeds(car).min() > 0.7 * car.speed, car.position[1] > 0.1
    assert outcomes == {True: (True, True, True), False: (False, False, False)}


def test_abs_stops_shorter_than_locked_wheels():
    locking = GT.replace(aids={"abs": False}, brake_force=40e3)
    assert stopping_distance(GT, 30) < 0.92 * stopping_distance(locking, 30)


def test_abs_works_on_each_wheel():
    world, car = start("gt", 20, level=SPLIT)
    car.drive(brake=0.4)
    run(world, 0.3)
    assert tread_speeds(car).min() > 0.8 * car.speed
    assert car.wheels[0].forward_force < 4 * car.wheels[1].forward_force < 0


@pytest.mark.parametrize("name", FULL_SIZE_SIM_CLASSES)
def test_the_handbrake_locks_the_rear_and_swings_the_tail(name):
    world, car = start(name, 50 * KMH)
    car.drive(steer=1, handbrake=True)
    run(world, 0.4)
    assert not tread_speeds(car)[2:].any()
    assert tread_speeds(car)[:2].min() > 0.7 * car.speed
    assert turned(world, car, 2) > math.pi / 2


@pytest.mark.parametrize("surface", ["tarmac", "ice"])
def test_traction_control_stops_wheelspin_and_loses_no_pace(surface):
    outcomes = []
    for fitted in (True, False):
        world, car = start(GT.replace(aids={"traction_control": fitted}), level=on(surface))
        car.drive(throttle=1)
        run(world, 1.5)
        outcomes.append((car.traction_control_active, tread_speeds(car)[2] - car.speed, car.speed))
    (lit, spin, speed), (unlit, free_spin, free_speed) = outcomes
    assert (lit, unlit) == (True, False)
    assert spin < 1.5 < 5 < free_spin
    assert speed > free_speed


@pytest.mark.parametrize("side", [1, -1])
def test_stability_control_brakes_the_outer_front_wheel_and_saves_a_spin(side):
    def swerve(fitted):
        spec = unlimited(GT).replace(aids={"stability_control": fitted}, rear_tyre={"grip": 0.9})
        world, car = start(spec, 30)
        car.drive(steer=0.1 * side, gear=0)
        seen = watch(
            world,
            3,
            lambda: (slip_angle(car), car.stability_control_active, *(w.forward_force for w in car.wheels)),
        )
        return np.abs(seen[:, 0]).max(), seen[:, 1].any(), seen[:, 2:].min(axis=0)

    slip, lit, forces = swerve(True)
    assert slip < 0.2
    assert lit
    assert list(forces < -500) == [side < 0, side > 0, False, False]
    slip, lit, _ = swerve(False)
    assert slip > 0.6
    assert not lit


@pytest.mark.parametrize("name", FULL_SIZE_SIM_CLASSES)
def test_no_aid_steps_into_gentle_driving(name):
    world, car = start(name, 15)
    for controls in ({"throttle": 0.3, "steer": 0.3}, {"steer": -0.3}, {"brake": 0.25}):
        car.drive(**controls)
        lamps = watch(
            world, 2, lambda: (car.abs_active, car.traction_control_active, car.stability_control_active)
        )
        assert not lamps.any()
