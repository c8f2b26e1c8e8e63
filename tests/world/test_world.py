"""Spawning, handles, bulk access, time, resets and class changes."""

import math
import subprocess
import sys

import numpy as np
import pytest
from proving_ground import CLASSES, hills, hitch_gap, is_upright, run, slope, start, watch

import fishtail as ft

VEHICLE_FIELDS = [
    *(
        "position",
        "orientation",
        "velocity",
        "angular_velocity",
        "speed",
        "ground_speed",
        "heading",
        "pitch",
        "roll",
    ),
    *(
        "yaw_rate",
        "steering",
        "steer_angle",
        "grip_front",
        "grip_rear",
        "rear_slip",
        "wheelspin",
        "boost_meter",
    ),
    *("stun_time", "lean", "boosting", "parked", "pursuit", "siren", "id"),
]
WHEEL_FIELDS = [
    *(
        "position",
        "radius",
        "contact",
        "load",
        "suspension_length",
        "steer",
        "spin_angle",
        "spin_rate",
        "slip",
    ),
    *("flat", "forward_force", "side_force", "force_limit"),
]


def test_importing_the_package_loads_no_compiler():
    code = "import sys, fishtail, fishtail.cli.main; print({'numba'} & set(sys.modules))"
    assert subprocess.check_output([sys.executable, "-c", code], text=True).strip() == "set()"


def test_every_public_name_exists():
    assert all(getattr(ft, name) is not None for name in ft.__all__)


@pytest.mark.parametrize("name", CLASSES)
def test_a_spawn_rests_at_ride_height(name):
    world, car = start(name, at=(3, -4), heading=1.0)
    assert car.position == pytest.approx((3, -4, car.spec.ride_height))
    assert car.orientation == pytest.approx((0, 0, math.sin(0.5), math.cos(0.5)))
    assert watch(world, 2, lambda: abs(car.position[2] - car.spec.ride_height)).max() < 0.01
    assert [wheel.position[2] for wheel in car.wheels] == pytest.approx(
        [w.radius for w in car.wheels], abs=1e-3
    )


def test_angles_follow_iso_8855():
    ten = math.radians(10)
    _, uphill = start(level=slope(10))
    _, across = start(level=slope(10), heading=-math.pi / 2)
    assert (uphill.pitch, uphill.roll) == pytest.approx((-ten, 0), abs=1e-6)
    assert (across.heading, across.pitch, across.roll) == pytest.approx((-math.pi / 2, 0, ten), abs=1e-6)


@pytest.mark.parametrize("name", ["compact", "bus", "semi", "scooter"])
def test_a_spawn_on_hills_settles_without_a_blow(name):
    world, car = start(name, level=ft.Level.from_heights(hills(), 2.0), at=(12, 7), heading=2.0)
    before = car.position
    assert not run(world, 2)
    assert math.dist(before, car.position) < 0.1


def test_bulk_state_agrees_with_the_handles():
    world = ft.World()
    cars = [world.spawn(name, (0, 30 * i)) for i, name in enumerate(["semi", "compact", "taxi", "motorbike"])]
    world.add_prop((50, 50))
    world.remove(cars.pop(2))
    world.controls.throttle[:] = 1
    world.controls.steer = [0.2, -0.5, 0, 0.1]
    run(world, 1)
    for car in cars:
        for field in VEHICLE_FIELDS:
            assert getattr(world.state, field)[car.index] == pytest.approx(getattr(car, field)), field
        for field in WHEEL_FIELDS:
            own = np.array([getattr(wheel, field) for wheel in car.wheels])
            assert getattr(world.state.wheels, field)[car.index, : len(own)] == pytest.approx(own), field
    assert not any(np.any(getattr(world.state, field)[2]) for field in VEHICLE_FIELDS)
    assert cars[1].controls[:2] == (1, -0.5)


def test_an_empty_world_steps_and_reads():
    world = ft.World()
    assert world.step(3) == []
    assert (world.tick, world.state.position.shape, world.state.wheels.load.shape) == (3, (0, 3), (0, 0))


def test_what_is_read_is_a_copy():
    world, car = start()
    before = world.state_hash()
    car.position[:] = car.velocity[:] = 0.5
    for state in (world.state, ft.Batch(n=2).state):
        for array in (
            state.velocity,
            state.boost_meter,
            state.parked,
            state.speed,
            state.id,
            state.wheels.load,
        ):
            with pytest.raises(ValueError, match="read-only"):
                array[:] = 5
            array.copy()[:] = 5
    assert world.state_hash() == before


def test_drive_sets_every_control_and_they_hold():
    world, car = start()
    car.drive(throttle=1, handbrake=True, gear=2)
    car.drive(steer=0.5)
    run(world, 1)
    assert car.controls == (0, 0.5, 0, False, False, False, False, None)


def test_a_control_array_from_before_a_spawn_refuses_writes():
    world, car = start()
    throttle = world.controls.throttle
    throttle[:] = 0.5
    throttle += 0.25
    assert car.controls.throttle == 0.75
    world.spawn(at=(0, 10))
    with pytest.raises(ft.HandleError, match="before a spawn"):
        throttle[:] = 1
    with pytest.raises(ValueError, match="read-only"):
        throttle += 1


def test_indices_last_ids_are_never_reused_and_a_removed_handle_raises():
    world = ft.World()
    first, second, third = (
        world.spawn(name, (0, 10 * i)) for i, name in enumerate(["semi", "bus", "scooter"])
    )
    wheel, trailer = first.wheels[0], first.trailer
    third.drive(throttle=1)
    world.remove(first)
    newcomer = world.spawn(at=(0, -10))
    run(world, 1)
    assert [car.index for car in (second, third, newcomer)] == [1, 2, 0]
    assert [car.id for car in world.vehicles] == [3, 4, 5]
    assert world.get(4) is third
    assert third.speed > 5
    assert newcomer.speed == pytest.approx(0, abs=1e-9)
    assert not first.exists
    for use in (
        lambda: first.speed,
        first.drive,
        first.reset,
        lambda: wheel.load,
        lambda: trailer.position,
        lambda: world.remove(first),
        lambda: world.get(1),
    ):
        with pytest.raises(ft.HandleError):
            use()


def test_removing_a_car_does_not_disturb_the_others():
    paths = []
    for with_visitor in (False, True):
        world = ft.World()
        visitor = world.spawn("semi", (0, 500)) if with_visitor else None
        car = world.spawn("muscle")
        car.drive(throttle=1, steer=0.5)
        run(world, 1)
        if visitor:
            world.remove(visitor)
        run(world, 1)
        paths.append(car.position.tolist())
    assert paths[0] == paths[1]


def test_many_ticks_in_one_call_equal_one_at_a_time():
    ends = []
    for calls in ([300], [1] * 300):
        world, car = start(level="town", heading=0.5)
        car.drive(throttle=1)
        ends.append(([event for ticks in calls for event in world.step(ticks)], world.state_hash()))
    assert ends[0] == ends[1]
    assert ends[0][0]


def test_advance_runs_the_ticks_that_are_due_and_draws_smoothly():
    world, car = start(ft.load_vehicle("compact").replace(linear_damping=0, coast_deceleration=0), speed=10)
    world.advance(0.05)
    drawn = []
    for _ in range(144):
        world.advance(1 / 144)
        drawn.append((car.render_pose.position[0], car.wheels[0].render_pose.position[0]))
    assert world.tick == 63
    assert np.diff(drawn, axis=0) == pytest.approx(np.full((143, 2), 10 / 144), rel=1e-3)
    world.advance(60)
    assert world.tick == 63 + 15
    world.step()
    assert car.render_pose.position == pytest.approx(car.position)
    assert car.wheels[1].render_pose.position == pytest.approx(car.wheels[1].position)


def test_place_and_impulse_act_at_once():
    world, semi = start("semi", speed=10)
    semi.drive(steer=1)
    run(world, 1)
    semi.place((100, 50), heading=math.pi / 2, speed=5)
    assert (*semi.position[:2], semi.heading, semi.speed, semi.yaw_rate) == pytest.approx(
        (100, 50, math.pi / 2, 5, 0)
    )
    assert (semi.trailer.heading, semi.trailer.speed, hitch_gap(semi)) == pytest.approx((math.pi / 2, 5, 0))
    car = world.spawn()
    car.apply_impulse((2200, 0, 0))
    assert (car.speed, car.yaw_rate) == (2, 0)


def test_cargo_by_set_spec_does_not_jolt_the_car():
    world, car = start("van", speed=10)
    car.drive(throttle=0.2, steer=0.2)
    run(world, 1)
    before = car.position, car.velocity, car.wheels[0].spin_angle
    car.set_spec(car.spec.replace(mass=4000))
    assert (*car.position, *car.velocity, car.wheels[0].spin_angle) == pytest.approx(np.hstack(before))
    assert watch(world, 1, lambda: abs(car.velocity[2])).max() < 0.02
    assert sum(wheel.load for wheel in car.wheels) == pytest.approx(4000 * 9.81, rel=0.01)


def test_a_class_change_keeps_pose_and_velocity_and_wraps_round():
    world, car = start(speed=5, heading=0.7)
    other = world.spawn("taxi", (0, -50))
    other.drive(throttle=0.1, steer=1)
    names = []
    for _ in CLASSES:
        before = (*car.position[:2], car.heading, *car.velocity)
        car.change_class()
        assert (*car.position[:2], car.heading, *car.velocity) == pytest.approx(before, abs=0.02)
        assert car.position[2] == pytest.approx(car.spec.ride_height, abs=0.02)
        assert (car.trailer is not None) == (car.spec.name == "semi")
        car.drive(throttle=0.05)
        assert run(world, 0.5) == [ft.ClassChanged(world.tick - 30, car.id, car.spec.name)]
        names.append(car.spec.name)
    assert names == CLASSES[1:] + CLASSES[:1]
    assert len(other.wheels) == 4
    assert other.yaw_rate > 0.5


def test_a_press_during_the_cooldown_counts_once_when_it_ends():
    world, car = start()
    car.change_class("bus")
    world.step(10)
    car.change_class()
    world.step(19)
    assert car.spec.name == "bus"
    world.step()
    assert car.spec.name == "ambulance"
    run(world, 2)
    assert car.spec.name == "ambulance"


def test_reset_stands_it_up_at_the_nearest_free_spawn_on_new_tyres():
    level = ft.Level(
        [ft.Plane()], spawns=[ft.Marker((0, 0)), ft.Marker((100, 0), 1.0), ft.Marker((130, 0), 2.0)]
    )
    world, car = start(level=level, at=(90, 20, 3))
    car.set_velocity((0, 0, 0), (7, 0, 0))
    car.set_flat(1)
    run(world, 0.5)
    assert abs(car.roll) > 1
    car.reset()
    assert (*car.position, car.heading, *car.velocity) == pytest.approx(
        (100, 0, car.spec.ride_height, 1, 0, 0, 0)
    )
    assert is_upright(car)
    assert not car.wheels[1].flat
    car.place((90, 20))
    world.spawn(at=(101, 0))
    car.reset()
    assert car.position[0] == 90
    events = run(world, 2)
    assert [event.tick for event in events if isinstance(event, ft.VehicleReset)] == [30, 60]
    assert car.position[:2] == pytest.approx((130, 0))


def test_with_every_spawn_taken_a_reset_finds_room_beside_one():
    world, _ = start("bus")
    car = world.spawn(at=(200, 0))
    car.reset()
    assert len(run(world, 1)) == 1
    assert math.hypot(*car.position[:2]) < 15


def test_a_zone_is_swept_so_that_no_speed_steps_over_it():
    world, car = start(speed=100)
    world.add_zone("second", (30.3, 0), (0.1, 10))
    world.add_zone("first", (30.1, 0, 1), (10, 0.1, 2), heading=math.pi / 2)
    world.add_zone("overhead", (40, 0, 10), (5, 5, 2))
    events = run(world, 1)
    assert [(type(event), event.zone) for event in events] == [
        *(
            (ft.ZoneEntered, "first"),
            (ft.ZoneLeft, "first"),
            (ft.ZoneEntered, "second"),
            (ft.ZoneLeft, "second"),
        ),
    ]
    assert {(event.tick, event.id) for event in events} == {(19, car.id)}


def test_placing_enters_and_leaves_zones_but_sweeps_none_between():
    world, car = start()
    for name, x in (("here", 0), ("between", 50), ("there", 100)):
        world.add_zone(name, (x, 0), (10, 10))
    assert run(world, 1) == [ft.ZoneEntered(1, car.id, "here")]
    car.place((100, 0))
    assert world.step() == [ft.ZoneLeft(61, car.id, "here"), ft.ZoneEntered(61, car.id, "there")]
    world.remove_zone("there")
    assert not world.step()


NAN = math.nan
REFUSALS = {
    "did you mean 'sedan'": lambda world, car: world.spawn("sedam"),
    "did you mean 'box-truck'": lambda world, car: car.change_class("boxtruck"),
    "did you mean 'town'": lambda world, car: ft.World("twon"),
    "mass must be": lambda world, car: car.set_spec(ft.VehicleSpec(mass=-5)),
    "steer must be a finite": lambda world, car: car.drive(throttle=-1, steer=NAN),
    "throttle must be a finite": lambda world, car: car.drive(throttle="1"),
    "boost must be a finite": lambda world, car: car.drive(boost=math.inf),
    "gear must be a whole": lambda world, car: car.drive(gear=1.5),
    r"controls.steer\[1\]": lambda world, car: setattr(world.controls, "steer", [0, NAN]),
    "takes one number or 1": lambda world, car: setattr(world.controls, "steer", [0, 1]),
    "number of at": lambda world, car: world.spawn(at=(0, NAN)),
    "at must be 2 or 3": lambda world, car: car.place(5),
    "no ground at": lambda world, car: world.spawn(at=(500, 0)),
    "heading must be": lambda world, car: car.place((0, 0), heading=None),
    "speed must be": lambda world, car: world.spawn(speed=1e9),
    "group must be": lambda world, car: world.spawn(group=-1),
    "number of impulse": lambda world, car: car.apply_impulse((NAN, 0, 0)),
    "past the limit": lambda world, car: car.apply_impulse((1e9, 0, 0)),
    "wheel must be from 0 to 3": lambda world, car: car.set_flat(4),
    "ticks must be": lambda world, car: world.step(-1),
    "seconds must be": lambda world, car: world.advance(NAN),
    "hz must be": lambda world, car: ft.World(hz=0),
    "seed must be": lambda world, car: ft.World(seed=-1),
    "gravity must be": lambda world, car: ft.World(gravity=-9.81),
    "not a body of this world": lambda world, car: ft.World().remove(car),
    "number of size": lambda world, car: world.add_zone("z", (0, 0), (1, -1)),
    "unknown shape": lambda world, car: world.add_prop((0, 0), shape="cube"),
    "is round": lambda world, car: world.add_prop((0, 0), (1, 2, 1), shape="barrel"),
    "unknown surface": lambda world, car: world.add_platform((0, 0), (1, 1, 1), surface="ise"),
    "a system is an object": lambda world, car: world.add_system(len),
    "snapshot or its bytes": lambda world, car: world.restore(None),
    "content is not valid": lambda world, car: car.import_state(b"junk"),
    "must not be zero": lambda world, car: world.raycast((0, 0, 1), (0, 0, 0), 5),
    "unlike numbers": lambda world, car: world.raycast(np.ones((2, 3)), np.ones((3, 3)), 5),
    "max_distance": lambda world, car: world.raycast((0, 0, 1), (0, 0, 1), NAN),
}


@pytest.mark.parametrize("message", REFUSALS)
def test_bad_input_is_named_and_changes_nothing(message):
    world, car = start(level=ft.Level.from_heights(np.zeros((3, 3)), 50))
    car.drive(throttle=0.5)
    before = world.state_hash()
    with pytest.raises(ft.FishtailError, match=message):
        REFUSALS[message](world, car)
    assert world.state_hash() == before


def test_a_nan_written_in_bulk_is_refused_by_the_next_step_and_taken_back():
    world, _ = start()
    world.spawn(at=(0, 10)).drive(steer=0.25)
    before = world.state_hash()
    world.controls.steer[1] = NAN
    with pytest.raises(ft.InputError, match=r"controls.steer\[1\]"):
        world.step()
    assert world.state_hash() == before
    world.step()


def test_a_numerical_failure_names_the_vehicle_and_the_stage():
    world, _ = start()
    world.spawn("taxi", (0, 10))
    world._simulation.body_store.bodies.rows["velocity"][1] = NAN
    with pytest.raises(ft.SimulationError, match=r"vehicle 2 \(taxi\).*suspension and tyres"):
        world.step()
