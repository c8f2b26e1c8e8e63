"""Compounds, capsules, orientations, forces, bounces and air control, against mechanics."""

import math

import numpy as np
import pytest
from proving_ground import G, collisions, hashes, rotate, run, start, watch

import fishtail as ft

RATES = [30, 60, 240]
LYING = (0, math.sqrt(0.5), 0, math.sqrt(0.5))
TABLE = [
    ft.Shape("box", (2, 1.4, 0.1), at=(0, 0, 0.95)),
    *(ft.Shape("box", (0.1, 0.1, 0.9), at=(x, y, 0.45)) for x in (-0.9, 0.9) for y in (-0.6, 0.6)),
]
DUMBBELL = [
    ft.Shape("capsule", (0.1, 0.1, 2), orientation=LYING),
    *(ft.Shape("ball", 0.6, at=(x, 0, 0)) for x in (-1, 1)),
]
TILES = ft.Level([ft.Box((x, y, -1), (1, 1, 1)) for x in range(-4, 14) for y in range(-4, 5)])


@pytest.mark.parametrize("hz", RATES)
@pytest.mark.parametrize("height", [1, 2, 3.3, 5])
@pytest.mark.parametrize("restitution", [0.5, 0.8])
def test_a_ball_comes_back_to_the_square_of_its_restitution(restitution, height, hz):
    world = ft.World(hz=hz)
    ball = world.add_prop((0, 0, height + 0.25), (0.5,) * 3, shape="ball", restitution=restitution)
    heights = watch(world, 2.2, lambda: ball.position[2] - 0.25)
    bounced = np.flatnonzero(np.diff(heights) > 0)[0]
    assert heights[bounced:].max() == pytest.approx(restitution**2 * height, rel=0.05)


def test_two_bodies_bounce_with_the_greater_restitution():
    world = ft.World(gravity=0)
    a, b = (
        world.add_prop((0, 0, 5), restitution=0.7),
        world.add_prop((1.5, 0, 5), shape="ball", restitution=0),
    )
    a.set_velocity((4, 0, 0))
    run(world, 0.3)
    assert b.velocity[0] - a.velocity[0] == pytest.approx(2.8, rel=0.01)


@pytest.mark.parametrize("hz", RATES)
@pytest.mark.parametrize("level", ["flat", TILES], ids=["plane", "tiles"])
def test_compounds_and_capsules_come_to_rest_on_what_they_stand_on(level, hz):
    world = ft.World(level, hz)
    table = world.add_prop((0, 0), mass=30, shapes=TABLE, heading=0.3)
    assert table.position[2] == pytest.approx(0, abs=1e-9)
    on_top, under = world.add_prop((0.3, 0, 1.5), (0.5,) * 3), world.add_prop((0, 0), (0.6,) * 3)
    dumbbell = world.add_prop((5, 0, 2), shapes=DUMBBELL, orientation=(0, 0.2, 0, 1))
    log = world.add_prop((9, 0, 2), (0.4, 0.4, 2), shape="capsule", orientation=(0, 0.4, 0, 1))
    rails = [
        world.add_prop((x, 3), (0.3, 0.3, 2), shape="capsule", orientation=LYING, heading=math.pi / 2)
        for x in (8.4, 9.6)
    ]
    across = world.add_prop((9, 3, 0.6), (0.2, 0.2, 2), shape="capsule", orientation=LYING)
    run(world, 12)
    heights = [body.position[2] for body in (table, on_top, under, dumbbell, log, *rails, across)]
    assert heights == pytest.approx([0, 1.25, 0.3, 0.3, 0.2, 0.15, 0.15, 0.4], abs=6e-3)
    assert not any(body.velocity.any() for body in world.props)


@pytest.mark.parametrize("hz", [30, 120])
@pytest.mark.parametrize(
    "shapes", [TABLE, [ft.Shape("capsule", (0.4, 0.4, 2), orientation=LYING)]], ids=["table", "capsule"]
)
def test_a_compound_slides_over_seams_as_friction_says(shapes, hz):
    world = ft.World(TILES, hz)
    body = world.add_prop((-2, 0.2), shapes=shapes, friction=0.2)
    body.set_velocity((6, 0, 0))
    run(world, 4)
    assert body.position[0] + 2 == pytest.approx(36 / (2 * 0.2 * G), rel=0.03)


def test_a_ring_drops_over_a_pole_and_a_ball_rolls_under_a_table():
    world = ft.World(ft.Level([ft.Plane(), ft.Box((0, 9), (0.2, 0.2, 2))]))
    sides = [ft.Shape("box", (0.2, 1.6, 0.2), at=(x, 0, 0)) for x in (-0.7, 0.7)]
    sides += [ft.Shape("box", (1.2, 0.2, 0.2), at=(0, y, 0)) for y in (-0.7, 0.7)]
    ring = world.add_prop((0, 9, 4), shapes=sides)
    table, ball = world.add_prop((0, 0), shapes=TABLE), world.add_prop((-3, 0), (0.8,) * 3, shape="ball")
    ball.set_velocity((5, 0, 0))
    assert (table.id, ball.id) not in [event.ids for event in collisions(run(world, 3))]
    assert (ring.position[2], ball.position[0] > 2) == (pytest.approx(0.1, abs=5e-3), True)


@pytest.mark.parametrize("seed", range(5))
def test_a_compound_has_the_centre_of_mass_and_the_inertia_of_its_volume(seed):
    """The reference counts random points that the world's own overlap test finds inside."""
    random, world = np.random.default_rng(seed), ft.World(gravity=0)
    kinds = {
        "box": (0.9, 0.5, 0.7),
        "capsule": (0.5, 0.5, 1.2),
        "ball": 0.8,
        "hull": random.uniform(-0.45, 0.45, (20, 3)),
    }
    places = np.array([(0, 0, 0), (1.5, 0, 0), (0, 1.5, 0.3), (0.2, 0, 1.5)])
    shapes = [
        ft.Shape(kind, size, at, random.normal(size=4))
        for (kind, size), at in zip(kinds.items(), places, strict=True)
    ]
    body = world.add_prop((0, 0, 50), mass=100, shapes=shapes)
    # Rays from above and below give the chord through each part's own cell.
    points, weights = [], []
    for place in np.add(places, (0, 0, 50)):
        starts = place + np.column_stack([random.uniform(-0.7, 0.7, (3000, 2)), np.zeros(3000)])
        top, bottom = (
            world.raycast(np.add(starts, (0, 0, 0.7 * side)), (0, 0, -side), 1.4) for side in (1, -1)
        )
        chords = (top.point - bottom.point)[top.hit]
        points += [bottom.point[top.hit] + chords * share for share in (0.2113, 0.7887)]
        weights += [chords[:, 2]] * 2
    points, weights = np.concatenate(points), np.concatenate(weights) / np.concatenate(weights).sum() * 100
    centre = weights @ points / 100
    spread = (points - centre).T * weights @ (points - centre)
    inertia = np.trace(spread) * np.eye(3) - spread
    impulse, at = random.normal(size=3) * 50, np.array([2.0, 1, 51])
    body.apply_impulse(impulse, at)
    expected = np.linalg.solve(inertia, np.cross(at - centre, impulse))
    np.testing.assert_allclose(body.angular_velocity, expected, atol=0.07 * np.linalg.norm(expected))
    body.set_velocity((0, 0, 0))
    body.apply_torque(inertia @ (60, 0, 0))
    world.step()
    np.testing.assert_allclose(body.angular_velocity, (1, 0, 0), atol=0.07)


@pytest.mark.parametrize("hz", RATES)
@pytest.mark.parametrize("kind", ["prop", "compact", "gt"])
def test_forces_add_up_and_last_one_tick(kind, hz):
    world = ft.World(hz=hz, gravity=0)
    still = {"linear_damping": 0, "angular_damping": 0}
    body = (
        world.add_prop((0, 0, 9))
        if kind == "prop"
        else world.spawn(ft.load_vehicle(kind).replace(**still), (0, 0, 9))
    )
    run(world, 1)
    for _ in range(2):
        body.apply_force((0, 0, 3 * body.spec.mass))
    assert not body.velocity.any()
    world.step()
    assert body.velocity == pytest.approx((0, 0, 6 / hz), rel=1e-3, abs=1e-6)
    world.step(3)
    assert body.velocity[2] == pytest.approx(6 / hz, rel=1e-3)
    body.apply_force((0, 10, 0), body.position + np.array([2, 0, 0]))
    world.step()
    assert body.yaw_rate > 0
    with pytest.raises(ft.InputError, match="past the limit"):
        body.apply_force((1e11, 0, 0))


@pytest.mark.parametrize("seed", range(6))
def test_a_body_is_placed_at_any_orientation_just_clear_of_the_ground(seed):
    world, turn = ft.World(), np.random.default_rng(seed).normal(size=4)
    turn /= np.linalg.norm(turn)
    crate, car = world.add_prop((0, 0), (1, 2, 3), orientation=turn), world.spawn("van")
    car.place((20, 0), orientation=turn)
    corners = rotate(turn, np.array(list(np.ndindex(2, 2, 2))) * (1, 2, 3) - (0.5, 1, 1.5)) + crate.position
    assert corners[:, 2].min() == pytest.approx(0, abs=1e-9)
    assert (*crate.orientation, *car.orientation) == pytest.approx((*turn, *turn))
    assert watch(world, 0.5, lambda: car.velocity[2]).max() < 0.5
    crate.place((0, 0, 9), math.pi, orientation=LYING)
    assert (crate.position[2], *rotate(crate.orientation, np.array([0, 0, 1.0]))) == pytest.approx(
        (9, -1, 0, 0)
    )


@pytest.mark.parametrize("hz", RATES)
@pytest.mark.parametrize("mass", [20, 300])
def test_a_crate_rides_in_a_pickup_through_bends_and_a_hard_stop(mass, hz):
    world, truck = start("pickup", hz=hz)
    bed = world.raycast((-1.8, 0, 10), (0, 0, -1))
    assert (bed.id, bed.normal[2]) == (truck.id, pytest.approx(1))
    assert bed.point[2] < truck.position[2] + truck.spec.height / 2 - 0.3
    crate = world.add_prop((-1.8, 0, bed.point[2] + 0.35), (0.6,) * 3, mass)

    def in_bed():
        return rotate(truck.orientation * (-1, -1, -1, 1), crate.position - truck.position)

    run(world, 3)
    parked = in_bed()
    truck.drive(0.12)
    run(world, 6)
    assert in_bed() == pytest.approx(parked, abs=0.02)
    for controls in ({"throttle": 0.4, "steer": 0.15}, {"throttle": 0.4, "steer": -0.15}, {"brake": 0.4}):
        truck.drive(**controls)
        run(world, 3)
    x, y, z = in_bed()
    assert truck.position[0] > 30
    assert (-2.3 < x < -1.1, abs(y) < 0.62, z) == (True, True, pytest.approx(parked[2], abs=0.02))


def test_rays_and_people_meet_a_compound_s_parts_and_not_its_gaps():
    city = ft.City("flat")
    posts = [ft.Shape("capsule", (0.4, 0.4, 3), at=(0, y, 1.5)) for y in (-2, 2)]
    goal = city.add_prop((5, 0), mass=5000, shapes=[*posts, ft.Shape("box", (2, 5, 0.2), at=(0, 0, 3))])
    hits = city.raycast([(0, 0, 1), (0, 2, 1), (0, 0, 3), (5, 2, 1)], (1, 0, 0))
    assert hits.distance == pytest.approx([math.inf, 4.8, 4, math.inf], abs=1e-4)
    assert (city.overlap((5, 0, 1), 0.5), city.overlap((5, 1.5, 1), 0.5)) == ([], [goal.id])
    people = [city.spawn_person((2, y)) for y in (0, 2)]
    for person in people:
        person.control(move=(1, 0))
    city.step(90)
    assert people[0].position[0] > 6 > 4.6 > people[1].position[0]


def test_a_prop_comes_from_a_mesh_file_whole_or_in_pieces(tmp_path):
    lines = []
    for number, middle in enumerate([(-2, 0.5, 0), (2, 0.5, 0)]):
        lines += [f"v {x} {y} {z}" for x, y, z in np.array(list(np.ndindex(2, 2, 2))) - 0.5 + middle]
        faces = [(1, 2, 4, 3), (5, 7, 8, 6), (1, 5, 6, 2), (3, 4, 8, 7), (1, 3, 7, 5), (2, 6, 8, 4)]
        lines += ["f " + " ".join(str(8 * number + i) for i in face) for face in faces]
    (tmp_path / "pair.obj").write_text("\n".join(lines))
    (tmp_path / "yard.toml").write_text('[[props]]\nat = [0, 9]\nfile = "pair.obj"\nscale = 0.5')
    world = ft.World(ft.load_level(tmp_path / "yard.toml"))
    for y, split in ((0, False), (4, True)):
        world.add_prop((0, y), shapes=ft.load_shapes(tmp_path / "pair.obj", split=split))
    run(world, 1)
    tops = world.raycast([(x, y, 5) for y in (0, 4, 9) for x in (0, 2)], (0, 0, -1)).point[:, 2]
    assert tops == pytest.approx([1, 1, 0, 1, 0.5, 0], abs=5e-3)


def test_a_hull_of_many_points_keeps_its_size():
    points = np.random.default_rng(0).normal(size=(5000, 3))
    shape = ft.Shape("hull", points / np.linalg.norm(points, axis=1, keepdims=True) * (2, 1, 0.5))
    assert len(shape.points) <= 64
    assert shape.size == pytest.approx((4, 2, 1), rel=0.01)


def test_a_heap_of_compounds_rewinds_saves_records_and_runs_in_worlds(tmp_path):
    world, car = start("pickup", 12, at=(-12, 0))
    with world.recording(tmp_path / "heap.rec"):
        for number in range(9):
            world.add_prop(
                (0.1 * number, 0, 2.5 * number),
                shapes=(TABLE, DUMBBELL)[number % 2],
                orientation=(number, 1, 0, 3),
            )
        car.drive(0.2)
        world.step(70)
    assert ft.Recording(tmp_path / "heap.rec").verify() == 70
    world.save(tmp_path / "heap.save")
    worlds, expected = ft.Worlds(world, 2), hashes(world, 120)
    worlds.step(120)
    assert hashes(ft.World.load(tmp_path / "heap.save"), 120) == expected
    assert worlds.world(1).state_hash() == expected[-1]
    assert min(prop.position[2] for prop in world.props) > -0.01


@pytest.mark.parametrize("hz", RATES)
@pytest.mark.parametrize("name", ["muscle", "gt"])
def test_with_air_control_a_barrel_roll_completes(name, hz):
    world = ft.World(hz=hz)
    car, rolled = world.spawn(ft.load_vehicle(name).replace(air_control=14), (0, 0, 2)), 0.0
    car.set_velocity((20, 0, 10))
    while not any(wheel.contact for wheel in car.wheels):
        rate = car.angular_velocity[0]
        car.drive(steer=np.clip(rate * 0.8 - 3 * (math.tau - rolled), -1, 1), handbrake=True)
        world.step()
        rolled += rate / hz
    car.drive()
    run(world, 1.5)
    assert rolled == pytest.approx(math.tau, abs=0.3)
    assert all(wheel.contact for wheel in car.wheels)


def test_air_control_turns_each_way_and_only_in_the_air():
    spec, spins = ft.load_vehicle("compact").replace(air_control=6, angular_damping=0), []
    for controls in (
        {"steer": 1},
        {"steer": 1, "handbrake": True},
        {"throttle": 1, "handbrake": True},
        {"throttle": 1},
    ):
        world, car = start(spec, at=(0, 0, 20))
        car.drive(**controls)
        run(world, 0.1)
        spins.append(car.angular_velocity)
    np.testing.assert_allclose(spins, [(0, 0, 0.6), (-0.6, 0, 0), (0, 0.6, 0), (0, 0, 0)], atol=1e-6)
    ends = []
    for each in (spec, spec.replace(air_control=None)):
        world, car = start(each, 10)
        car.drive(0.5, 0.4)
        run(world, 2)
        ends.append(car.position.tolist())
    assert ends[0] == ends[1]


@pytest.mark.parametrize(
    ("make", "message"),
    [
        (lambda w: ft.Shape("tube", (1, 1, 1)), "unknown kind of shape"),
        (lambda w: ft.Shape("capsule", (1, 1, 0.5)), "at least its diameter"),
        (lambda w: ft.Shape("hull", [(0, 0, 0), (1, 0, 0), (0, 1, 0), (1, 1, 0)]), "one plane"),
        (lambda w: ft.Shape("hull", (1, 1, 1)), "four points"),
        (lambda w: w.add_prop((0, 0), shapes=[]), "1 to 64"),
        (lambda w: w.add_prop((0, 0), shapes=["box"]), "of Shape"),
        (lambda w: w.add_prop((0, 0), (2, 2, 2), shapes=TABLE), "no shape or size"),
        (lambda w: w.add_prop((0, 0), shape="compound"), "unknown shape"),
        (lambda w: w.add_prop((0, 0), restitution=1.5), "restitution"),
        (lambda w: w.add_prop((0, 0), orientation=(0, 0, 0, 0)), "all zeros"),
        (lambda w: ft.load_shapes("track.csv"), "must end in"),
    ],
)
def test_bad_shapes_are_named(make, message):
    world = ft.World()
    with pytest.raises(ft.InputError, match=message):
        make(world)
    assert not world.props


def test_a_lidar_sees_compounds_and_capsules_as_rays_do():
    world = ft.World(gravity=0)
    car, lidar = world.spawn(at=(0, 0)), ft.Lidar(720, math.tau, 20)
    posts = [ft.Shape("capsule", (0.4, 0.4, 2), at=(0, 1.5, 0)), ft.Shape("ball", (1, 1, 1), at=(0, -1.5, 0))]
    world.add_prop((6, 0, 1), shapes=[*posts, ft.Shape("box", (0.5, 0.5, 2), at=(1, 0, 0))], heading=0.3)
    world.add_prop((-5, 2, 0.7), (0.8, 0.8, 3), shape="capsule", orientation=(0.6, 0, 0, 0.8))
    world.spawn("pickup", (0, -6), 0.5)
    rays = world.raycast(car.position, np.reshape(lidar.directions, (-1, 3)), 20, ignore=car)
    assert len(set(rays.id[rays.hit].tolist())) == 3
    assert lidar.scan(car) == pytest.approx(np.where(rays.hit, rays.distance, 20), abs=2e-3)
