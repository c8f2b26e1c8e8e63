"""Standing, braking, suspension and air, against mechanics."""

import math

import numpy as np
import pytest
from proving_ground import KMH, SIM_CLASSES, G, in_solver, rotate, run, slope, start, watch
from sim_ground import GT, PLAIN_SIM, Cruise, on, slip_angle, stopping_distance, tread_speeds

import fishtail as ft
from fishtail.spec.shapes import hull_of

FACINGS = {"up": 0.0, "down": math.pi, "across": math.pi / 2, "askew": 2.2}


def moved_in(world, car, seconds):
    position = car.position
    run(world, seconds)
    return math.dist(position, car.position)


def loads(car):
    return np.array([wheel.load for wheel in car.wheels])


@pytest.mark.parametrize("hz", [30, 60, 100, 240])
@pytest.mark.parametrize("facing", FACINGS)
def test_a_braked_car_does_not_creep_on_ten_degrees(facing, hz):
    world, car = start(PLAIN_SIM, level=slope(10), heading=FACINGS[facing], hz=hz)
    car.drive(brake=1)
    run(world, 4)
    heading = car.heading
    assert moved_in(world, car, 60) < 0.001
    assert math.remainder(car.heading - heading, math.tau) == pytest.approx(0, abs=1e-4)


@pytest.mark.parametrize("name", SIM_CLASSES)
def test_the_handbrake_alone_holds_it(name):
    world, car = start(name, level=slope(10), heading=FACINGS["askew"])
    car.drive(throttle=0.01)
    world.step()
    car.drive(handbrake=True)
    run(world, 5)
    assert moved_in(world, car, 30) < 0.001


@pytest.mark.parametrize("facing", FACINGS)
def test_with_too_little_friction_it_slides_as_a_block_would(facing):
    world, car = start(PLAIN_SIM.replace(friction=0.1), level=slope(10), heading=FACINGS[facing])
    car.drive(brake=1)
    run(world, 2)
    before = np.linalg.norm(car.velocity)
    run(world, 3)
    assert (np.linalg.norm(car.velocity) - before) / 3 == pytest.approx(0.74, rel=0.02)


def with_wheels(count):
    if count == 2:
        return ft.load_vehicle("motorbike").replace(model="sim")
    places = np.linspace(1.5, -1.5, count // 2)
    return PLAIN_SIM.replace(axles=[{"x": x, "track": 1.6, "steered": bool(x > 0.5)} for x in places])


@pytest.mark.parametrize("direction", [(1, 0, 0), (0, 1, 0), (0, 0, 1)])
@pytest.mark.parametrize("wheels", [2, 4, 6, 12])
@pytest.mark.parametrize("hz", [30, 240])
def test_a_nudge_dies_away(wheels, direction, hz):
    world, car = start(with_wheels(wheels), hz=hz)
    car.apply_impulse(np.multiply(direction, 0.01 * car.spec.mass))
    run(world, 3)
    assert watch(world, 1, lambda: np.linalg.norm(car.velocity)).max() < 0.001


@pytest.mark.parametrize("vehicle", [PLAIN_SIM, GT], ids=["plain", "gt"])
@pytest.mark.parametrize("assist", [0, 1])
def test_the_brake_stops_and_never_reverses(vehicle, assist):
    world, car = start(vehicle, 10, assist=assist)
    car.drive(brake=1)
    run(world, 4)
    assert moved_in(world, car, 26) < 0.001


@pytest.mark.parametrize("name", SIM_CLASSES)
def test_left_to_coast_it_comes_fully_to_rest(name):
    world, car = start(name, 3)
    car.drive(throttle=0.01)
    world.step()
    car.drive(steer=0.3)
    run(world, 40)
    assert not car.parked
    assert moved_in(world, car, 10) < 1e-6
    assert np.abs(tread_speeds(car)).max() < 1e-9


@pytest.mark.parametrize("damper", [3_000, 12_000])
@pytest.mark.parametrize("hz", [30, 60, 120, 240])
def test_a_drop_settles_at_the_sag_of_the_springs(hz, damper):
    world, car = start(PLAIN_SIM.replace(damper_rate=damper), hz=hz, at=(0, 0, PLAIN_SIM.ride_height + 0.3))
    run(world, 4)
    lengths = watch(world, 1, lambda: [wheel.suspension_length for wheel in car.wheels])
    assert np.abs(PLAIN_SIM.suspension_length - lengths - 0.098).max() < 0.002


@pytest.mark.parametrize("hz", [30, 60, 120])
def test_six_kilonewtons_stop_it_and_its_wheels_at_any_tick_rate(hz):
    world, car = start(PLAIN_SIM.replace(brake_force=6_000), 20, hz=hz)
    car.drive(brake=1, gear=0)
    run(world, 7)
    assert car.position[0] == pytest.approx(40 * (1 + 4 * 1.2 / 0.33**2 / 1200), rel=0.01)


@pytest.mark.parametrize("heading", [0, 0.001])
def test_full_brakes_are_limited_by_friction(heading):
    assert stopping_distance(PLAIN_SIM, 20, heading=heading) == pytest.approx(20.4, rel=0.02)


@pytest.mark.parametrize("drivetrain", ["front", "rear", "all"])
def test_a_touch_of_throttle_does_not_cancel_the_brake(drivetrain):
    engine = {"torque": [[0, 2_000 * 0.33 / (3.5 * 4 * 0.9)], [700, 2_000 * 0.33 / (3.5 * 4 * 0.9)]]}
    world, car = start(PLAIN_SIM.replace(brake_force=10_000, engine=engine, drivetrain=drivetrain))
    car.drive(throttle=1, brake=1)
    assert moved_in(world, car, 10) < 0.001


def test_locked_wheels_do_not_turn_and_on_ice_the_tread_outruns_the_car():
    world, car = start(PLAIN_SIM, 20)
    car.drive(brake=1)
    run(world, 0.5)
    assert car.speed > 10
    assert [(wheel.spin_rate, wheel.slip) for wheel in car.wheels] == [(0, 1)] * 4
    world, car = start(PLAIN_SIM, level=on("ice"))
    car.drive(throttle=1)
    run(world, 2)
    assert tread_speeds(car)[2] > 2 * car.speed > 0


@pytest.mark.parametrize("mass", [300, 3_000, 22_000])
@pytest.mark.parametrize("base", [PLAIN_SIM, GT], ids=["plain", "gt"])
def test_a_change_of_mass_alone_keeps_the_ride_height(base, mass):
    world, car = start(base.replace(mass=mass), at=(0, 0, base.ride_height + 0.1))
    run(world, 4)
    assert car.position[2] == pytest.approx(base.ride_height, abs=0.001)
    assert loads(car).sum() == pytest.approx(mass * G, rel=0.001)
    car.drive(throttle=1, steer=0.2)
    assert watch(world, 10, lambda: abs(car.roll)).max() < 0.1
    assert car.speed > 2


def test_speed_is_along_the_nose_alone():
    world, car = start(PLAIN_SIM, at=(0, 0, 100))
    run(world, 2)
    assert (car.speed, car.ground_speed) == (0, 0)
    world, car = start(PLAIN_SIM.replace(friction=0.3))
    car.set_velocity((0, 8, 0))
    run(world, 0.5)
    assert abs(car.speed) < 0.01
    assert car.ground_speed == pytest.approx(8 - 0.3 * G * 0.5, rel=0.02)


def limit_on_a_circle(spec, radius=30):
    """Gaining speed slowly: how fast it goes when it runs wide or lifts its inner wheels, and which."""
    world, car = start(spec, 10, at=(0, -radius))
    while world.time < 90:
        x, y, _ = car.position
        wide, outward = math.hypot(x, y) - radius, (x * car.velocity[0] + y * car.velocity[1]) / radius
        if (lifts := not loads(car)[::2].any()) or abs(wide) > 2:
            return car.ground_speed, "lifts" if lifts else "slides"
        angle = spec.wheelbase / radius + 0.06 * wide + 0.05 * outward
        throttle = min(max(10 + 0.15 * world.time - car.speed, 0.01), 1)
        car.drive(throttle=throttle, steer=angle / spec.steer_lock, gear=3)
        world.step()
    return math.inf, "holds"


def test_a_low_car_slides_and_a_tall_one_lifts_its_inner_wheels():
    tyre = {"cornering_shape": 1.3, "slip_shape": 1.5}
    spec = PLAIN_SIM.replace(tyre=tyre, drivetrain="all")
    assert limit_on_a_circle(spec) == (pytest.approx(17, rel=0.05), "slides")
    speed, outcome = limit_on_a_circle(spec.replace(centre_of_mass_height=1.0))
    assert outcome == "lifts"
    assert 13.5 < speed < 15.3


def test_pitch_at_speed_is_no_bump():
    world, car = start("gt", 250 * KMH, hz=120)
    car.drive(brake=0.6)
    run(world, 0.8)
    assert car.pitch > math.radians(0.4)
    rear, slowing = [], []
    for _ in range(120):
        before = car.speed
        world.step()
        rear.append(loads(car)[2:].sum())
        slowing.append((before - car.speed) * 120)
    assert np.ptp(rear) < 500
    assert np.mean(rear) == pytest.approx(1480 * (G * 1.32 - np.mean(slowing) * 0.45) / 2.7, rel=0.2)


@pytest.mark.parametrize(("kmh", "degrees"), [(5, math.degrees(0.6)), (50, 5.5), (160, 1.15), (250, 1.15)])
def test_the_steering_is_limited_by_speed(kmh, degrees):
    world, car = start("gt", kmh * KMH)
    car.drive(throttle=0.1, steer=1)
    run(world, 0.25)
    assert math.degrees(car.steer_angle) == pytest.approx(degrees, rel=0.06)


def test_a_held_key_at_250_kmh_does_not_crab():
    def worst_slip(spec):
        world, car = start(spec, 250 * KMH)
        car.drive(throttle=0.7, steer=1)
        return math.degrees(np.abs(watch(world, 4, lambda: slip_angle(car))).max())

    assert worst_slip(GT) < 4
    assert worst_slip(GT.replace(steer_lock_high_speed=math.radians(2))) > 1.25 * worst_slip(GT)


def test_anti_roll_bars_cut_the_roll_and_move_the_load_to_their_axle():
    def cornering(front, rear):
        cruise = Cruise(PLAIN_SIM.replace(anti_roll_front=front, anti_roll_rear=rear), 20)
        acceleration, car = cruise.cornering_at(0.03), cruise.car
        return car.roll / acceleration, np.diff(loads(car))[0] / np.diff(loads(car))[2]

    springs = 4 * 30_000 * 0.8**2
    assert cornering(0, 0) == pytest.approx((1200 * 0.53 / springs, 1), rel=0.1)
    assert cornering(1, 0) == pytest.approx((1200 * 0.53 / (1.5 * springs), 2), rel=0.1)


def test_drag_and_downforce_grow_with_the_square_of_speed():
    spec = PLAIN_SIM.replace(drag_area=0.8, downforce_area=1.5, downforce_balance=0.25, wheel_inertia=0.01)
    world, car = start(spec, 50)
    car.drive(gear=0)
    run(world, 2)
    before, pressure = car.speed, 1.225 / 2 * car.speed**2
    extra = loads(car).reshape(2, 2).sum(axis=1) - 600 * G
    run(world, 0.1)
    assert (before - car.speed) / 0.1 * 1200 == pytest.approx(0.8 * pressure, rel=0.03)
    assert extra == pytest.approx(np.multiply((0.25, 0.75), 1.5 * pressure), rel=0.05)


def test_side_force_builds_over_the_relaxation_length():
    def rolled_to_63_per_cent(length):
        spec = PLAIN_SIM.replace(tyre={"relaxation_length": length}, inertia=(1e8, 1e8, 1e8))
        world, car = start(spec, 30, hz=240)
        forces = []
        for _ in range(120):
            car.set_velocity((30, -0.3, 0))
            world.step()
            forces.append(car.wheels[0].side_force)
        assert forces[-1] == pytest.approx(18 * 0.01 * 300 * G, rel=0.05)
        return 30 / 240 * np.interp(0.632 * forces[-1], forces, np.arange(1, 121))

    assert [rolled_to_63_per_cent(length) for length in (0.6, 1.5)] == pytest.approx([0.6, 1.5], rel=0.2)


def test_a_tyre_that_bears_more_has_less_friction():
    def friction(gravity):
        world = ft.World(gravity=gravity)
        car = world.spawn(PLAIN_SIM.replace(tyre={"load_sensitivity": 0.2}))
        world.step(60)
        return car.wheels[0].force_limit / car.wheels[0].load

    assert [friction(G), friction(1.25 * G)] == pytest.approx([1, 0.95], abs=0.005)


def test_no_tyre_ever_leaves_its_friction_ellipse():
    random, (world, car) = np.random.default_rng(3), start(GT.replace(aids={"abs": False}), 30)
    used = []
    for _ in range(40):
        car.drive(*random.uniform(-1, 1, 2), handbrake=random.random() < 0.2)
        for _ in range(20):
            world.step()
            used += [
                math.hypot(wheel.forward_force / 0.96, wheel.side_force) / wheel.force_limit
                for wheel in car.wheels
                if wheel.load
            ]
    assert 0.95 < max(used) < 1 + 1e-9


def run_in_solver(world, seconds):
    """A ball that floats off a corner of the car's box keeps it in an island, and never touches it."""
    car = world.vehicles[0]
    ball = world.props[0] if world.props else world.add_prop((0, 0, 50), (0.1, 0.1, 0.1), shape="ball")
    ball.set_proxy()
    corner = np.array(hull_of(car.spec)).max(axis=0) - 0.1
    for _ in range(round(seconds * world.hz)):
        ball.place(car.position + rotate(car.orientation, corner))
        ball.set_velocity(car.velocity)
        world._simulation.body_store.bodies.rows["contact_time"][0] = 1.0  # as if it had been pushed
        world.step()
        assert in_solver(world) == 1


@pytest.mark.parametrize("assist", [0, 1])
@pytest.mark.parametrize("hz", [30, 60, 240])
def test_it_drives_alike_in_free_flight_and_in_the_contact_solver(hz, assist):
    paths = []
    for runner in (run, run_in_solver):
        world, car = start("gt", 15, hz=hz, assist=assist)
        for controls in ({"throttle": 0.6, "steer": 0.5}, {"steer": -0.7}, {"brake": 0.4}):
            car.drive(**controls, gear=2)
            runner(world, 1.5)
            paths.append([*car.position, 5 * car.speed, 20 * car.heading, 100 * car.roll])
    # The solver moves it at the tick's last velocity, which at 30 Hz is 12 ms ahead of the steps' mean.
    assert np.abs(np.subtract(paths[:3], paths[3:])).max() < 15 / hz


@pytest.mark.parametrize("hz", [30, 240])
def test_it_holds_on_a_slope_in_the_contact_solver_too(hz):
    world, car = start("gt", 3, level=slope(10), heading=FACINGS["askew"], hz=hz)
    car.drive(brake=1)
    run_in_solver(world, 4)
    position = car.position
    run_in_solver(world, 10)
    assert math.dist(position, car.position) < 0.001


@pytest.mark.parametrize("tracks", [(0, 1.6), (1.6, 0), (0, 1.6, 1.6), (1.6, 0, 1.6, 1.6)])
def test_an_odd_number_of_wheels_bears_the_weight_and_turns_alike_both_ways(tracks):
    places = np.linspace(1.3, -1.3, len(tracks))
    axles = [
        {"x": x, "track": track, "steered": bool(x > 1)} for x, track in zip(places, tracks, strict=True)
    ]
    ends = []
    for side in (1, -1):
        world, car = start(PLAIN_SIM.replace(axles=axles, differentials={"rear": "limited-slip"}), 5)
        car.drive(throttle=0.3, steer=0.1 * side)
        run(world, 3)
        assert loads(car).sum() == pytest.approx(1200 * G, rel=0.01)
        ends.append([car.position[0], side * car.position[1], side * car.roll])
    assert ends[0] == pytest.approx(ends[1], rel=1e-9)
    assert ends[0][1] > 1
