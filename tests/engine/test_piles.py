"""Stacks, heaps, overlaps and crushes."""

import itertools
import math

import numpy as np
import pytest
from proving_ground import CLASSES, G, collisions, hull_points, in_solver, overlap, run, start, watch

import fishtail as ft

STACKS = {
    "heavy on light": [((0, 0, 0.5), 20), ((0, 0, 1.5), 200)],
    "very heavy on light": [((0, 0, 0.5), 20), ((0.1, 0.05, 1.5), 2000)],
    "tower": [((0, 0, 0.5 + i), 20) for i in range(10)],
    "crooked tower": [
        ((0.05 * math.sin(3 * i), 0.05 * math.cos(5 * i), 0.5 + 1.01 * i), 20) for i in range(10)
    ],
    "pyramid": [((i + row / 2, 0, 0.5 + row), 20) for row in range(10) for i in range(10 - row)],
    "wall": [((i, 0, 0.5 + row), 20) for row in range(10) for i in range(20)],
}
GROUNDS = {"plane": ft.load_level("flat"), "mesh": ft.Level.from_heights(np.zeros((61, 61)), 0.7)}


@pytest.mark.parametrize("ground", GROUNDS)
@pytest.mark.parametrize("hz", [30, 60, 240])
@pytest.mark.parametrize("stack", STACKS)
def test_an_untouched_stack_stands_and_then_sleeps(stack, hz, ground):
    world = ft.World(GROUNDS[ground], hz)
    crates = [world.add_prop(at, mass=mass) for at, mass in STACKS[stack]]
    run(world, 4)
    assert in_solver(world) == 0
    assert not run(world, 56)
    for crate, ((x, y, z), _) in zip(crates, STACKS[stack], strict=True):
        assert math.dist(crate.position, (x, y, int(z) + 0.5)) < 0.02


@pytest.mark.parametrize("hz", [30, 60])
@pytest.mark.parametrize("stack", ["very heavy on light", "crooked tower", "pyramid"])
def test_a_stack_that_is_kept_awake_does_not_creep(stack, hz):
    world = ft.World(hz=hz)
    crates = [world.add_prop(at, mass=mass) for at, mass in STACKS[stack]]
    run(world, 2)
    places = np.array([crate.position for crate in crates])
    for _ in range(100):
        crates[-1].apply_impulse((0, 0, 0))
        run(world, 0.3)
    assert np.abs([crate.position for crate in crates] - places).max() < 0.02


@pytest.mark.parametrize("hz", [30, 60, 240])
@pytest.mark.parametrize("name", ["semi", "sedan", "gt", "bicycle"])
def test_vehicles_spawned_in_one_place_ease_apart(name, hz):
    world = ft.World(hz=hz)
    cars = [world.spawn(name, (0, 0)) for _ in range(5)]
    bodies = [*cars, *(car.trailer for car in cars if car.trailer)]
    paths = watch(world, 12, lambda: [[*body.position, np.linalg.norm(body.velocity)] for body in bodies])
    assert paths[..., 3].max() < 5
    assert np.linalg.norm(np.diff(paths[..., :3], axis=0), axis=2).max() * hz < 5
    for a, b in itertools.combinations(bodies, 2):
        assert getattr(a, "trailer", None) is b or overlap(hull_points(a), hull_points(b)) < 0.05


@pytest.mark.parametrize("hz", [30, 60, 240])
@pytest.mark.parametrize("way", [1, -1])
@pytest.mark.parametrize("name", ["sedan", "van", "limo", "buggy", "offroader", "scooter"])
def test_a_braked_vehicle_that_is_propped_steeply_on_a_rail_does_not_buzz(name, way, hz):
    length = ft.load_vehicle(name).length
    for height in (0.3 * length, 0.386 * length):
        rail = ft.Box((-way * 0.12 * length, 0), (0.05 * length, 20, height))
        world = ft.World(ft.Level([ft.Plane(), rail]), hz)
        car = world.spawn(name, (0, 0, height + 0.3 * length))
        car.drive(brake=1)
        run(world, 10)
        assert abs(car.pitch) > 0.2
        assert np.abs(watch(world, 1, lambda car=car: car.velocity)).max() < 0.005


@pytest.mark.parametrize("seed", range(2))
def test_a_heap_of_braked_vehicles_comes_to_rest(seed):
    world, random = ft.World(), np.random.default_rng(seed)
    names = [name for name in CLASSES if ft.load_vehicle(name).length < 6]
    for number in range(120):
        at = (6.5 * (number % 3) + random.uniform(-1, 1), 6.5 * (number // 3 % 3), 2 + 3 * (number // 9))
        spec = ft.load_vehicle(random.choice(names)).replace(features=())  # so that each is one hull
        world.spawn(spec, at, random.uniform(0, 6)).drive(brake=1)
    run(world, 15)
    places = world.state.position
    run(world, 2)
    assert np.linalg.norm(world.state.position - places, axis=1).max() < 0.02
    assert places[:, 2].max() > 2.5


@pytest.mark.parametrize("hz", [30, 60, 240])
@pytest.mark.parametrize("speed", [0, 5, 20])
@pytest.mark.parametrize("heading", [0, math.pi / 2, 0.7])
def test_a_semi_presses_a_bicycle_to_a_wall_and_not_through_it(heading, speed, hz):
    sheet = ft.Mesh([(20, -20, 0), (20, 20, 0), (20, 20, 9), (20, -20, 9)], [[0, 1, 2], [0, 2, 3]])
    world, semi = start("semi", speed, level=ft.Level([ft.Plane(), sheet]), hz=hz, at=(12, 0))
    bicycle = world.spawn("bicycle", (18.8, 0), heading)
    semi.drive(throttle=1)
    depths = watch(
        world,
        4,
        lambda: (hull_points(bicycle)[:, 0].max() - 20, overlap(hull_points(semi), hull_points(bicycle))),
    )
    assert depths.max() < 0.05
    assert semi.position[0] > 14


@pytest.mark.parametrize("hz", [30, 60])
@pytest.mark.parametrize("thin", ["sheet", "box"])
@pytest.mark.parametrize("shape", ["box", "barrel", "cone", "ball"])
def test_nothing_small_and_fast_passes_through_a_thin_wall(shape, thin, hz):
    sheet = ft.Mesh([(5, -90, 0), (5, 90, 0), (5, 90, 90), (5, -90, 90)], [[0, 1, 2], [0, 2, 3]])
    world = ft.World(
        ft.Level([ft.Plane(), sheet if thin == "sheet" else ft.Box((5.005, 0), (0.01, 180, 90))]), hz
    )
    random, props = np.random.default_rng(0), []
    for group in range(60):
        at = (random.uniform(0, 2), 0, random.uniform(0.1, 3))
        props.append(world.add_prop(at, (0.1, 0.1, 0.1), 0.2, shape=shape, heading=group, group=group))
        speed = random.uniform(20, 60 if group % 4 else 300)
        props[-1].set_velocity(speed * np.array([1, *random.uniform(-0.3, 0.3, 2)]), random.normal(0, 20, 3))
    places = watch(world, 0.6, lambda: [prop.position for prop in props])
    assert places[..., 0].max() < 5
    assert places[..., 2].min() > 0


@pytest.mark.parametrize("shape", ["box", "barrel", "cone", "ball"])
def test_a_small_fast_prop_does_not_pass_through_a_thin_one(shape):
    for speed in range(20, 200, 20):
        world = ft.World(gravity=0)
        plate = world.add_prop((5, 0, 5), (0.02, 3, 3), 500)
        shot = world.add_prop((0, 0.2, 5), (0.1, 0.1, 0.1), 0.2, shape=shape, heading=speed)
        shot.set_velocity((speed, 0, 0))
        run(world, 0.5)
        assert shot.position[0] < plate.position[0]


@pytest.mark.parametrize("hz", [30, 60, 240])
def test_a_ball_bounces_to_the_square_of_its_restitution(hz):
    world = ft.World(hz=hz)
    ball = world.add_prop((0, 0, 2.25), (0.5, 0.5, 0.5), shape="ball")
    heights = watch(world, 1.3, lambda: ball.position[2] - 0.25)
    assert heights[heights.argmin() :].max() == pytest.approx(
        2 * 0.6**2, abs=0.02 + 3.8 / hz
    )  # a tick's rise


@pytest.mark.parametrize("ground", GROUNDS)
def test_a_barrel_on_its_side_rolls_smoothly(ground):
    world = ft.World(GROUNDS[ground])
    barrel = world.add_prop((-10, 0, 0.5), (0.6, 0.6, 0.9), shape="barrel")
    world._simulation.body_store.bodies.rows["orientation"][0] = (math.sqrt(0.5), 0, 0, math.sqrt(0.5))
    run(world, 0.4)
    barrel.set_velocity((3, 0, 0), (0, 10, 0))
    path = watch(world, 3, lambda: (barrel.position[2], barrel.velocity[0], barrel.angular_velocity[1]))
    assert path[:, 0] == pytest.approx(0.3, abs=0.001)
    assert path[:, 1] == pytest.approx(0.3 * path[:, 2], abs=0.01)
    assert path[-1, 1] > 1


@pytest.mark.parametrize("hz", [30, 240])
@pytest.mark.parametrize(("degrees", "slides"), [(24, False), (29, True)])
@pytest.mark.parametrize("facing", [0, 0.6])
def test_a_crate_holds_on_a_slope_up_to_its_angle_of_friction(facing, degrees, slides, hz):
    angle = math.radians(degrees)
    world = ft.World(ft.Level([ft.Wedge((0, 0), (80, 40, 80 * math.tan(angle)), heading=facing)]), hz)
    crate = world.add_prop((0, 0), (1, 1, 0.3), friction=0.5)
    run(world, 2)
    speed = np.linalg.norm(crate.velocity)
    run(world, 0.5)
    pull = G * (math.sin(angle) - 0.5 * math.cos(angle)) - 1e-3 * speed**2 if slides else 0
    assert (np.linalg.norm(crate.velocity) - speed) / 0.5 == pytest.approx(pull, rel=0.05)
    assert slides or speed == 0


@pytest.mark.parametrize("hz", [30, 60, 240])
@pytest.mark.parametrize("count", [2, 4, 12, 24])
def test_a_square_blow_down_a_row_of_cars_spins_none(count, hz):
    world = ft.World(ft.Level([ft.Plane(), ft.Box((5, 0), (4, 20, 4))]), hz)
    cars = [world.spawn("sedan", (-4.7 * i, 0)) for i in range(count)]
    cars.append(world.spawn("sedan", (-4.7 * count - 5, 0), speed=30))
    cars[-1].drive(throttle=1)
    assert collisions(run(world, 3))
    assert np.abs(world.state.heading).max() < math.radians(0.5)
    assert np.abs(world.state.position[:, 1]).max() < 0.02


def test_a_body_that_starts_inside_a_box_is_eased_out_of_its_nearest_side():
    world = ft.World(ft.Level([ft.Plane(), ft.Box((0, 0), (6, 20, 8))]))
    crate = world.add_prop((0, 0, 20))
    world._simulation.body_store.bodies.rows["position"][0] = (2.8, 0, 0.5)
    assert watch(world, 2, lambda: np.linalg.norm(crate.velocity)).max() < 0.5
    assert crate.position == pytest.approx((3.5, 0, 0.5), abs=0.02)
