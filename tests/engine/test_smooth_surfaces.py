"""What a ray shows to be smooth is smooth to a sliding body, however it was pieced together."""

import math

import numpy as np
import pytest
from proving_ground import G, collisions, hull_points, run, start, turn_over, watch

import fishtail as ft

QUAD = [[0, 1, 2], [0, 2, 3]]
PLACES = [(0, 0, 0.0), (-310, 42, 0.7), (9e6, -4e6, 2.9)]  # x, y and a heading


def moved(points, place):
    x, y, heading = place
    cos, sin = math.cos(heading), math.sin(heading)
    points = np.array(points, float)
    points[..., :2] = points[..., :2] @ [[cos, sin], [-sin, cos]] + (x, y)
    return points


def box(at, size, place, heading=0.0):
    return ft.Box(tuple(moved(at, place)), size, heading=place[2] + heading)


def soup(quads, place, noise=0.0):
    """Unwelded triangles, wound either way."""
    random = np.random.default_rng(0)
    corners = np.array(quads, float)[:, QUAD].reshape(-1, 3, 3)
    corners[::3] = corners[::3, ::-1]
    points = moved(corners.reshape(-1, 3) + random.uniform(-noise, noise, (3 * len(corners), 3)), place)
    return [ft.Mesh(points, np.arange(len(points)).reshape(-1, 3))]


def panel(x, length, low, high):
    return [(x, 3, low), (x + length, 3, low), (x + length, 3, high), (x, 3, high)]


def wall(kind, place):
    """Its face is y = 3, from x = -10 to 130."""
    if kind == "one box":
        return [box((60, 3.5, 0), (140, 1, 3), place)]
    if kind == "bricks":
        return [
            box((x + z, 3.2, z * 0.4), (2, 0.4, 0.4), place) for x in range(-10, 130, 2) for z in range(4)
        ]
    if kind == "t-junctions":
        lower = [panel(x, 7, 0, 0.6) for x in range(-10, 130, 7)]
        return soup(lower + [panel(x, 1, 0.6, 2) for x in range(-10, 130)], place, 2e-4)
    if kind == "fine mesh":
        return soup([panel(x / 5, 0.2, z / 5, z / 5 + 0.2) for x in range(-50, 650) for z in range(8)], place)
    length, height = {"overlapping": (6.5, 1.5), "cracked": (4.97, 1.5), "low": (5, 0.7)}.get(kind, (5, 1.5))
    steps = np.random.default_rng(1).uniform(-0.004, 0.004, 29) * (kind == "uneven")
    boxes = [box((5 * i - 10, 3.5 + step, 0), (length, 1, height), place) for i, step in enumerate(steps)]
    return [ft.Mesh(*each.geometry()) for each in boxes] if kind == "closed tiles" else boxes


WALLS = [
    *("one box", "flush boxes", "overlapping", "cracked", "uneven", "low", "bricks"),
    *("closed tiles", "t-junctions", "fine mesh"),
]


def lean_on(parts, place, name, hz, speed, angle):
    """The most speed that it lost in a sixtieth of a second, how far it got, and its collisions."""
    world = ft.World(ft.Level([ft.Plane(), *parts]), hz)
    spec = ft.load_vehicle(name)
    y = 3 - spec.width / 2 - spec.length / 2 * math.sin(angle) - 0.15
    car = world.spawn(spec, (*moved((5, y), place), 0.0), place[2] + angle, speed)
    car.drive(throttle=0.4, steer=0.06)
    origin, events, speeds = car.position, [], [speed]
    while world.time < 80 / speed and world.time < 4:
        events += collisions(world.step(max(hz // 60, 1)))
        speeds.append(car.ground_speed)
    return -np.diff(speeds).min(), math.dist(origin, car.position), events


@pytest.mark.parametrize("place", PLACES)
@pytest.mark.parametrize("kind", WALLS)
def test_a_car_slides_along_a_pieced_wall_as_along_one_face(kind, place):
    parts, face = wall(kind, place), soup([panel(-10, 140, 0, 3)], place)
    inward = moved((0, -1, 0), (0, 0, place[2]))
    for name, hz, speed, angle in [
        ("sedan", 60, 25, 0.04),
        ("sports", 30, 45, 0.1),
        ("gt", 120, 12, 0.2),
        ("motorbike", 60, 25, 0.06),
        ("semi", 60, 15, 0.03),
        ("compact", 240, 3, 0.1),
    ]:
        loss, way, events = lean_on(parts, place, name, hz, speed, angle)
        smooth_loss, smooth_way, _ = lean_on(face, place, name, hz, speed, angle)
        assert loss < smooth_loss + 0.5, name
        assert way == pytest.approx(smooth_way, rel=0.05), name
        assert events
        assert min(np.dot(event.normal, inward) for event in events) > 0.95, name


@pytest.mark.parametrize("hz", [30, 60, 240])
@pytest.mark.parametrize("side", ["inside", "outside"])
@pytest.mark.parametrize("kind", ["boxes", "overlapping boxes", "tiles", "sheet"])
@pytest.mark.parametrize(("radius", "pieces"), [(40, 60), (60, 300)])
def test_a_curved_barrier_takes_no_more_speed_than_its_bends_do(radius, pieces, kind, side, hz):
    step, sign = math.tau / pieces, 1 if side == "inside" else -1
    angles, chord, apothem = (
        np.arange(pieces) * step,
        2 * radius * math.sin(step / 2),
        radius * math.cos(step / 2),
    )
    length = chord * (1.3 if kind == "overlapping boxes" and side == "inside" else 1)
    parts = [box((apothem + sign * 0.25, 0, 0), (0.5, length, 1.2), (0, 0, angle)) for angle in angles]
    if kind == "tiles":
        parts = [ft.Mesh(*each.geometry()) for each in parts]
    if kind == "sheet":
        quad = [(apothem, y * chord / 2, z) for y, z in ((-1, 0), (1, 0), (1, 1.2), (-1, 1.2))]
        parts = soup([moved(quad, (0, 0, angle)) for angle in angles], (0, 0, 0))
    speed = 16 if side == "inside" else 9
    for name in ("sedan", "gt", "motorbike"):
        at = (radius - sign * (ft.load_vehicle(name).width / 2 + 0.25), 0)
        world, car = start(
            name, speed, level=ft.Level([ft.Plane(), *parts]), hz=hz, at=at, heading=math.pi / 2
        )
        car.drive(throttle=0.4) if side == "inside" else car.drive(throttle=0.2, steer=0.5)
        events, speeds = [], [speed]
        for _ in range(120):
            events += collisions(world.step(hz // 30))
            speeds.append(car.ground_speed)
        assert events
        for event in events:
            assert abs(np.dot(event.normal[:2], event.point[:2])) > 0.9 * radius, name
        assert -np.diff(speeds).min() < 1 + 16 * step, name


def floor(kind, place):
    """Its top is z = 1, from x = -4 to 40."""
    tiles = [box((x, y, 0), (2, 2, 1), place) for x in range(-3, 40, 2) for y in range(-3, 4, 2)]
    if kind in ("boxes", "closed tiles"):
        return tiles if kind == "boxes" else [ft.Mesh(*each.geometry()) for each in tiles]
    cell = 0.1 if kind == "fine mesh" else 1.0
    outline = np.array([(0, 0, 0), (cell, 0, 0), (cell, cell, 0), (0, cell, 0)])
    corners = [(x + y / 3, y, 1) for x in np.arange(-4, 40, cell) for y in np.arange(-2, 2, cell)]
    quads = soup(outline + np.array(corners)[:, None], place, 1e-5)
    return [*quads, ft.Plane(1.0)] if kind == "on the plane" else quads


@pytest.mark.parametrize("place", PLACES)
@pytest.mark.parametrize(
    "kind", ["boxes", "closed tiles", "t-junctions", "fine mesh", "on the plane", "platforms"]
)
def test_a_body_slides_over_a_pieced_floor_as_far_as_friction_lets_it(kind, place):
    level = ft.Level([ft.Plane(-5)] if kind == "platforms" else floor(kind, place))
    along = moved((1, 0, 0), (0, 0, place[2]))
    for shape, hz, speed in [
        ("box", 60, 9),
        ("box", 30, 2),
        ("barrel", 240, 6),
        ("cone", 60, 6),
        ("roof", 60, 12),
    ]:
        world = ft.World(level, hz)
        for x in range(-3, 40, 2) if kind == "platforms" else ():
            world.add_platform(moved((x, 0, 0.5), place), (2, 8, 1), heading=place[2])
        if shape == "roof":
            spec = ft.load_vehicle("sedan").replace(linear_damping=0, cabin=None)
            body, friction, drag = world.spawn(spec, moved((0, 0, 1.9), place), place[2] + 0.3), 0.35, 0.0
            turn_over(body)
        else:
            options = {"shape": shape, "heading": place[2] + 0.4, "friction": 0.2}
            body, friction, drag = (
                world.add_prop(moved((0, 0, 1.3), place), (0.9, 0.9, 0.5), **options),
                0.2,
                1e-3,
            )
        run(world, 1.5)
        origin = body.position
        body.set_velocity(speed * along)
        heights = watch(world, 5, lambda body=body: body.position[2])
        slowing = friction * G
        way = math.log1p(drag * speed**2 / slowing) / (2 * drag) if drag else speed**2 / 2 / slowing
        assert body.position - origin == pytest.approx(way * along, abs=0.02 * way + speed / hz), shape
        assert np.ptp(heights) < 0.01, shape


@pytest.mark.parametrize("hz", [30, 60, 240])
@pytest.mark.parametrize("shape", ["box", "ball", "barrel"])
def test_a_body_slides_up_a_ramp_without_catching_on_its_lip(shape, hz):
    world = ft.World(ft.Level([ft.Plane(), ft.Wedge((25, 0), (40, 10, 4))]), hz)
    body = world.add_prop((0, 0), (0.8, 0.8, 0.8 if shape == "ball" else 0.4), shape=shape, friction=0)
    body.set_velocity((10, 0, 0))
    assert -np.diff(watch(world, 1.5, lambda: body.velocity[0])).min() < 0.25
    assert body.position[2] > 1


@pytest.mark.parametrize("hz", [30, 60, 240])
@pytest.mark.parametrize("as_mesh", [False, True])
@pytest.mark.parametrize(("standing_out", "width"), [(0.12, 0.1), (0.3, 0.3), (0.5, 6)])
def test_a_post_or_a_corner_on_a_wall_still_stops_a_car(standing_out, width, as_mesh, hz):
    post = ft.Box((30 + width / 2, 3), (width, 2 * standing_out, 2))
    parts = [*wall("flush boxes", PLACES[0]), post]
    level = ft.Level([ft.Plane(), *(ft.Mesh(*part.geometry()) if as_mesh else part for part in parts)])
    world, car = start("sedan", 20, level=level, hz=hz, at=(5, 2.05), heading=0.02)
    car.drive(throttle=0.3, steer=0.03)
    events = collisions(run(world, 1.6))
    blow = max(events, key=lambda event: event.impulse)
    assert blow.normal[0] < -0.9
    assert blow.point[0] == pytest.approx(30, abs=0.05)
    assert blow.impulse > 0.4 * car.spec.mass * 15


@pytest.mark.parametrize("hz", [30, 60])
@pytest.mark.parametrize("gap", [0.005, 0.03, 0.2])
@pytest.mark.parametrize("obstacle", ["post", "car"])
def test_a_near_miss_at_speed_is_not_felt(obstacle, gap, hz):
    width = ft.load_vehicle("sports").width
    for x in np.linspace(20, 22, 7):
        posts = [ft.Box((x, width / 2 + gap + 0.1), (0.2, 0.2, 2))] * (obstacle == "post")
        world, car = start("sports", 60, level=ft.Level([ft.Plane(), *posts]), hz=hz)
        if obstacle == "car":
            world.spawn("sports", (2 * x, width + gap), math.pi, 60)
        assert not run(world, 0.8)
        assert hull_points(car)[:, 0].min() > 25
