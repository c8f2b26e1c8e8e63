"""Contacts: crashes, side hits and their events."""

import itertools
import math

import numpy as np
import pytest
from proving_ground import (
    KMH,
    collisions,
    hills,
    hitch_gap,
    hull_points,
    in_solver,
    is_upright,
    overlap,
    run,
    start,
    turn_over,
    watch,
)

import fishtail as ft

WALL = ft.Box((25, 0), (10, 40, 10))


CRASHES = {
    "head-on": ("sedan", "sedan", math.pi, 0.0),
    "offset": ("sedan", "sedan", math.pi, 1.2),
    "rear-end": ("sedan", "sedan", 0.0, 0.0),
    "t-bone": ("sedan", "sedan", math.pi / 2, 0.0),
    "oblique": ("sports", "van", 2.4, 0.3),
    "truck": ("garbage-truck", "sedan", math.pi, 0.0),
    "truck t-bone": ("garbage-truck", "compact", math.pi / 2, 0.5),
    "bike": ("semi", "motorbike", math.pi, 0.0),
}


@pytest.mark.parametrize("hz", [30, 60, 120])
@pytest.mark.parametrize("kmh", [50, 100, 150])
@pytest.mark.parametrize("crash", CRASHES)
def test_a_crash_overlaps_by_under_five_centimetres(crash, kmh, hz):
    first, second, heading, offset = CRASHES[crash]
    world, a = start(first, speed=kmh * KMH, at=(0, offset), hz=hz)
    b = world.spawn(second, (14, 0), heading, speed=kmh * KMH * (heading == math.pi))
    a.drive(throttle=0.3)
    deepest, events = 0.0, []
    for _ in range(round(1.5 * hz)):
        events += world.step()
        deepest = max(deepest, overlap(hull_points(a), hull_points(b)), -hull_points(b)[:, 2].min())
    assert (a.id, b.id) in [event.ids for event in collisions(events)]
    assert deepest < 0.05


@pytest.mark.parametrize("heading", [0, 0.5])
@pytest.mark.parametrize("kmh", [50, 100, 150])
@pytest.mark.parametrize("name", ["sedan", "semi", "motorbike"])
def test_a_wall_is_solid(name, kmh, heading):
    world, car = start(name, speed=kmh * KMH, level=ft.Level([ft.Plane(), WALL]), at=(8, -6), heading=heading)
    assert watch(world, 2, lambda: overlap(hull_points(car), WALL.geometry()[0])).max() < 0.05
    assert car.position[0] < 20 or car.position[1] > 20
    assert not car.trailer or hitch_gap(car) < 0.01


@pytest.mark.parametrize("ledge", [0.05, 0.3])
@pytest.mark.parametrize("kmh", [30, 70, 150])
def test_a_car_that_skims_a_wall_does_not_sink_into_a_ledge_on_it(kmh, ledge):
    walls = [ft.Box((0, 3), (80, 4, 5)), ft.Box((20, 3 - ledge), (10, 4, 5))]
    world, car = start("sedan", speed=kmh * KMH, level=ft.Level([ft.Plane(), *walls]), heading=0.03)
    car.drive(throttle=0.5, steer=0.05)
    shapes = [wall.geometry()[0] for wall in walls]
    depths = watch(world, 2.5, lambda: max(overlap(hull_points(car), shape) for shape in shapes))
    assert car.position[0] > 12
    assert depths.max() < 0.05


@pytest.mark.parametrize("winding", [[[0, 1, 2], [0, 2, 3]], [[2, 1, 0], [3, 2, 0]]])
def test_a_sheet_of_triangles_stops_a_car_from_either_side(winding):
    sheet = ft.Mesh([(20, -20, 0), (20, 20, 0), (20, 20, 9), (20, -20, 9)], winding)
    world, car = start("sports", speed=60, level=ft.Level([ft.Plane(), sheet]))
    assert watch(world, 2, lambda: hull_points(car)[:, 0].max()).max() < 20.05


@pytest.mark.parametrize("gap", [0.15, 0.4, 0.9])
def test_a_blow_passes_down_a_queue_and_into_a_wall(gap):
    world = ft.World(ft.Level([ft.Plane(), WALL]))
    queue = [world.spawn("sedan", (20 - 2.25 - gap - i * (4.5 + gap), 0)) for i in range(3)]
    queue.append(world.spawn("sedan", (-10, 0), speed=150 * KMH))

    def deepest():
        hulls = [WALL.geometry()[0], *map(hull_points, queue)]
        return max(itertools.starmap(overlap, itertools.pairwise(hulls)))

    assert watch(world, 1.5, deepest).max() < 0.05


def test_a_collision_reports_the_blow_and_momentum_is_kept():
    world = ft.World(gravity=0)
    still = ft.load_vehicle("sedan").replace(linear_damping=0)
    a, b = world.spawn(still, (0, 0, 5), speed=10), world.spawn(still.replace(mass=2800), (6, 0, 5))
    first, *later = collisions(run(world, 1))
    assert first.ids == (a.id, b.id)
    assert first.normal == pytest.approx((-1, 0, 0), abs=0.01)
    assert first.point[:2] == pytest.approx((6 - 2.25, 0), abs=0.15)
    assert np.array(first.velocities) == pytest.approx(np.array([(10, 0, 0), (0, 0, 0)]))
    assert first.closing_speed == pytest.approx(10, rel=0.01)
    assert first.tick == pytest.approx(1.5 / 10 * 60, abs=1)
    assert 1400 * a.velocity[0] + 2800 * b.velocity[0] == pytest.approx(14_000, rel=1e-3)
    assert sum(event.impulse for event in (first, *later)) == pytest.approx(2800 * b.velocity[0], rel=0.1)
    assert b.velocity[0] >= a.velocity[0]


@pytest.mark.parametrize("kmh", range(30, 56))
def test_a_blow_is_reported_once_wherever_in_the_tick_it_lands(kmh):
    world, rammer = start("sedan", speed=kmh * KMH, at=(-4.8, 0))
    world.spawn("sedan")
    rammer.drive(throttle=1)
    (blow,) = collisions(run(world, 0.15))
    assert 0 < blow.closing_speed - kmh * KMH < 0.5  # It gains a little over the gap.
    # Two equal masses share the closing speed. The engine and the brakes add a little within the tick.
    assert blow.impulse == pytest.approx(1400 * blow.closing_speed / 2, rel=0.05)


def test_leaning_on_a_wall_is_one_collision_with_the_level():
    world, car = start(level=ft.Level([ft.Plane(), WALL]), at=(18, 0))
    car.drive(throttle=0.5)
    (event,) = collisions(run(world, 4))
    assert event.ids == (car.id, ft.LEVEL_ID)
    assert event.normal == pytest.approx((-1, 0, 0), abs=0.02)
    assert event.point[0] == pytest.approx(20, abs=0.02)


# Each side has its own joint for the semi, and the two solve it at different moments of the tick.
@pytest.mark.parametrize(("name", "apart"), [("compact", 0.01), ("motorbike", 0.01), ("semi", 0.02)])
@pytest.mark.parametrize("away", [0, 30_000])
def test_a_car_corners_the_same_in_the_solver_as_out_of_it(away, name, apart):
    """A ceiling 2 cm over the roof keeps it with the solver, and never touches it."""
    spec = ft.load_vehicle(name)
    roof = max(spec.roof_height, spec.trailer.roof_height if spec.trailer else 0)
    paths = []
    for parts in ([], [ft.Box((away, away, roof + 0.025), (300, 300, 1))]):
        world, car = start(name, speed=8, level=ft.Level([ft.Plane(), *parts]), at=(away, away))
        car.drive(throttle=0.08, steer=0.2)
        events = run(world, 1)
        states = watch(world, 10, lambda world=world, car=car: (*car.position, in_solver(world)))
        assert not events
        assert (states[:, 3] > 0).all() if parts else not states[:, 3].any()
        paths.append(states[:, :3])
    assert np.linalg.norm(paths[0] - paths[1], axis=1).max() < apart


def test_a_near_miss_is_not_felt():
    roof = ft.load_vehicle("compact").roof_height
    runs = []
    for parts in ([], [ft.Box((30, 0, roof + 0.025), (20, 60, 1))]):
        world, car = start(speed=15, level=ft.Level([ft.Plane(), *parts]))
        car.drive(throttle=0.15, steer=0.03)
        runs.append(
            watch(
                world,
                4,
                lambda world=world, car=car: (*car.velocity, *car.angular_velocity, in_solver(world)),
            )
        )
    assert np.abs(np.diff(runs[1][:, 6])).sum() == 2
    assert np.abs(runs[0][:, :6] - runs[1][:, :6]).max() < 1e-3


def test_crashes_far_apart_each_keep_their_precision():
    world = ft.World()
    rammers = []
    for x in (0, 30_000):
        rammers.append(world.spawn("sedan", (x, 0), speed=3))
        rammers[-1].drive(throttle=0.05)
        world.spawn("sedan", (x + 5, 0))
    run(world, 2)
    assert in_solver(world) == 4
    assert rammers[1].position - (30_000, 0, 0) == pytest.approx(rammers[0].position, abs=1e-3)


def test_a_long_shove_stays_solid_far_from_where_it_began():
    world, truck = start("box-truck", speed=5)
    car = world.spawn(ft.load_vehicle("compact").replace(coast_deceleration=0.5), (6.1, 0), speed=5)
    truck.drive(throttle=0.6)
    assert watch(world, 30, lambda: car.position[0] - truck.position[0]).min() > 4 + 1.9 - 0.05
    assert truck.position[0] > 520


def test_a_car_on_its_roof_slides_over_a_mesh_without_sinking():
    heights = hills(relief=0.3)
    world, car = start("sedan", level=ft.Level.from_heights(heights, 2.0), at=(-60, 0, 2.2))
    car.set_velocity((20, 0, 0), (8, 0, 0))
    run(world, 8)
    ground = world.raycast(hull_points(car) + np.array([0, 0, 5]), (0, 0, -1), against="level")
    assert (ground.distance > 4.95).all()
    assert car.ground_speed < 0.05


def test_only_equal_groups_meet():
    world, a = start(speed=20, group=1)
    b = world.spawn("bus", (15, 0), group=2)
    a.drive(throttle=0.3)
    assert not run(world, 2)
    assert a.position[0] > 30
    assert b.ground_speed < 1e-6


def test_wheels_never_stand_on_another_vehicle():
    world, bus = start("bus")
    car = world.spawn("compact", (0, 0, bus.spec.roof_height + 1))
    run(world, 3)
    assert car.position[2] == pytest.approx(bus.spec.roof_height + car.spec.height / 2, abs=0.1)
    assert not any(wheel.contact for wheel in car.wheels)


def side_hit(name, kmh, throttle):
    """The victim's greatest and last roll in degrees, and how far it was moved."""
    spec = ft.load_vehicle(name)
    world, rammer = start(name, speed=kmh * KMH, at=(-(spec.length + spec.width) / 2 - 0.3, 0))
    victim = world.spawn(name, (0, 0), math.pi / 2)
    rammer.drive(throttle=throttle)
    greatest = watch(world, 2, lambda: abs(victim.roll)).max()
    rammer.drive(brake=1)
    run(world, 4)
    return math.degrees(greatest), math.degrees(abs(victim.roll)), victim.position[0]


@pytest.mark.parametrize(("kmh", "throttle"), [(20, 0), (30, 0), (39, 0), (5, 1), (15, 1)])
@pytest.mark.parametrize("name", ["compact", "sedan"])
def test_a_coasting_t_bone_or_a_slow_ram_shoves_a_car_aside(name, kmh, throttle):
    greatest, last, moved = side_hit(name, kmh, throttle)
    assert greatest < 30
    assert last < 1
    assert moved > 0.2


@pytest.mark.parametrize("kmh", [35, 40, 50])
@pytest.mark.parametrize("name", ["compact", "sedan"])
def test_a_hard_ram_tips_a_car_onto_its_side(name, kmh):
    assert 70 < side_hit(name, kmh, 1)[1] < 115


@pytest.mark.parametrize("name", ["compact", "sedan"])
def test_the_hardest_ram_puts_it_on_its_roof(name):
    """A barrel roll ends where it ends, so this asks for the roof as the commonest outcome."""
    assert sum(side_hit(name, kmh, 1)[1] > 170 for kmh in range(70, 150, 10)) >= 4


def test_a_truck_cannot_tip_a_bike():
    world, truck = start("box-truck", speed=20, at=(-8, 0))
    bike = world.spawn("scooter", (0, 0), math.pi / 2)
    truck.drive(brake=0.1)
    assert watch(world, 8, lambda: abs(bike.roll)).max() < 0.6
    assert is_upright(bike)


def test_bodies_leave_the_solver_once_nothing_touches():
    world, a = start(speed=10)
    world.spawn(at=(6, 0))
    assert watch(world, 1, lambda: in_solver(world)).max() == 2
    a.drive(throttle=-1)
    run(world, 2)
    assert not in_solver(world)
    assert not len(world._simulation.body_store.manifolds.rows)


@pytest.mark.parametrize("hz", [30, 60])
@pytest.mark.parametrize("name", ["compact", "semi", "bicycle"])
@pytest.mark.parametrize("spin", [0, 6])
def test_a_fall_from_a_great_height_ends_on_the_ground(name, spin, hz):
    world, car = start(
        name, level=ft.Level.from_heights(np.zeros((101, 101)), 3.0), at=(0.3, 0.4, 400), hz=hz
    )
    car.set_velocity((0, 0, 0), (spin, spin / 3, 0))
    assert watch(world, 16, lambda: hull_points(car)[:, 2].min()).min() > -0.1
    assert car.position[2] < 3


@pytest.mark.parametrize("name", ["compact", "gt", "bus"])
@pytest.mark.parametrize("speed", range(8, 45, 6))
def test_a_car_that_meets_a_wall_squarely_stops_straight(name, speed):
    world, car = start(name, speed, level=ft.Level([ft.Plane(), ft.Box((30, 0), (10, 20, 10))]), at=(0, 3.3))
    car.drive(throttle=0.5)
    run(world, 4)
    assert abs(car.heading) < math.radians(1)
    assert abs(car.position[1] - 3.3) < 0.05


def test_a_hull_with_many_corners_to_a_face_lies_on_that_face():
    angles = np.arange(12) * math.tau / 12
    hull = [(2 * math.cos(angle), 0.9 * math.sin(angle), z) for angle in angles for z in (-0.3, 0.6)]
    world, car = start(ft.load_vehicle("sedan").replace(hull=hull), at=(0, 0, 3))
    turn_over(car)
    assert watch(world, 3, lambda: hull_points(car)[:, 2].min()).min() > -0.02
    assert abs(car.roll) == pytest.approx(math.pi, abs=0.02)
