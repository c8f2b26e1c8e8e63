"""GJK, the separating axis test and manifolds, against the hull of all differences of two shapes' points."""

import functools
import itertools
import math
from typing import NamedTuple

import numpy as np
import pytest
from pytest import approx
from scipy.optimize import nnls
from scipy.spatial import ConvexHull
from scipy.spatial.transform import Rotation

import fishtail as ft
from fishtail.collision.gjk import Capsule, offset_between, offset_to_hull, sweep_at_hull
from fishtail.collision.manifolds import add_points, new_clipping, reduce_points
from fishtail.collision.sat import RelativeMotion, first_touch
from fishtail.collision.shapes import BALL, BARREL, CONE, ConvexShape, shape_tables
from fishtail.collision.support import Transform, convex_at
from fishtail.compute.kernels import bound_on_first_call, entry_kernel
from fishtail.compute.vectors import ZERO, Axes, Vec3
from fishtail.spec.shapes import barrel_hull, box_hull, cone_hull, hull_of

TOLERANCE = 0.01  # m
MARGIN, LIMIT = 2 * TOLERANCE, 4 * TOLERANCE
BIAS = 0.02 * TOLERANCE  # by which a face is preferred to a better axis
RIM_POINTS = 128
FACETING = 2 * (1 - math.cos(math.pi / RIM_POINTS))  # m, for two rims of radius up to 1 m
POLYHEDRA, ROUND = ("box", "hull", "car"), ("ball", "barrel", "cone")
PAIRS = list(itertools.product(POLYHEDRA + ROUND, repeat=2))
CLIPPING = new_clipping()


class Solid(NamedTuple):
    """A shape, and for the reference, the points whose hull it is once grown by `radius`."""

    shape: ConvexShape
    points: np.ndarray
    radius: float = 0.0


class Contact(NamedTuple):
    offset: np.ndarray
    normal: np.ndarray
    separation: float
    time: float
    points: np.ndarray


def box(*size):
    return Solid(ConvexShape(box_hull(size)), np.array(box_hull(size)))


def random_solid(kind, random):
    x, y, z = random.uniform(0.4, 2, 3).tolist()
    if kind == "box":
        return box(x, y, z)
    if kind == "ball":
        return Solid(ConvexShape(((0.0, 0.0, 0.0),), x / 2, BALL), np.zeros((1, 3)), x / 2)
    if kind in POLYHEDRA:
        points = random.normal(size=(random.integers(6, 20), 3))
        points *= np.array([x, y, z]) / np.linalg.norm(points, axis=1, keepdims=True)
        if kind == "car":
            points = np.array(hull_of(ft.load_vehicle(str(random.choice(["sedan", "van", "gt", "scooter"])))))
        points -= points.mean(axis=0)
        return Solid(ConvexShape(tuple(map(tuple, points.tolist()))), points)
    angles = np.linspace(0, math.tau, RIM_POINTS, endpoint=False)
    rim = np.column_stack([x / 2 * np.cos(angles), x / 2 * np.sin(angles), np.full(RIM_POINTS, -z / 2)])
    if kind == "barrel":
        return Solid(ConvexShape(barrel_hull((x, x, z)), 0.0, BARREL), np.vstack([rim, rim * (1, 1, -1)]))
    return Solid(ConvexShape(cone_hull((x, x, z)), 0.0, CONE), np.vstack([rim, (0, 0, z / 2)]))


def nearest_in_hull(points):
    """Its point that is nearest the origin, by least squares with weights that are not negative."""
    weights, _ = nnls(np.vstack([points.T, np.ones(len(points))]), np.array([0.0, 0.0, 0.0, 1.0]))
    return weights @ points / weights.sum()


def differences(a, b):
    return (b[None] - a[:, None]).reshape(-1, 3)


def signed_distance(points):
    """From the origin to their hull, and negative inside it."""
    distance = np.linalg.norm(nearest_in_hull(points))
    return distance if distance > 1e-9 else ConvexHull(points, qhull_options="QJ").equations[:, 3].max()


def unit(vector):
    return vector / np.linalg.norm(vector)


def vec3(values):
    return Vec3(*map(float, values))


@bound_on_first_call
@entry_kernel
def _collide(shapes, frame, sweep, clipping):
    a, b = convex_at(shapes, 0), convex_at(shapes, 1)
    axis, time = first_touch(a, b, frame, sweep)
    count = add_points(a, b, frame, axis, LIMIT, -0.05 * TOLERANCE, clipping, 0)
    count = reduce_points(clipping.points, count, axis.normal, sweep)
    return offset_between(a, b, frame, frame.origin)[0], axis.normal, axis.separation, time, count


def collide(a, b, turn, origin, travel=ZERO):
    frame = Transform(Axes(*map(vec3, turn.T)), vec3(origin))
    sweep = RelativeMotion(vec3(travel), vec3(travel), ZERO, ZERO, MARGIN, TOLERANCE)
    offset, normal, separation, time, count = _collide(
        shape_tables([a.shape, b.shape]), frame, sweep, CLIPPING
    )
    return Contact(np.array(offset), np.array(normal), separation, time, CLIPPING.points[:count].copy())


@functools.cache
def poses(kinds, least, most, count=12):
    """Two solids, b's turn and origin, and their true separation, which is about in the range given."""
    random, found = np.random.default_rng(PAIRS.index(kinds)), []
    for _ in range(count):
        a, b = (random_solid(kind, random) for kind in kinds)
        turn, far = Rotation.from_quat(random.normal(size=4)).as_matrix(), 8 * unit(random.normal(size=3))
        between, radii = differences(a.points, b.points @ turn.T), a.radius + b.radius
        offset = nearest_in_hull(between + far)
        origin = far - offset + unit(offset) * (radii + random.uniform(least, most))
        found.append((a, b, turn, origin, signed_distance(between + origin) - radii))
    return found


def error_of(kinds):
    """Of the reference, whose rims are polygons."""
    return FACETING if {"barrel", "cone"} & set(kinds) else 1e-6


each_pair = pytest.mark.parametrize("kinds", PAIRS, ids="-".join)
each_pair_without_rims = pytest.mark.parametrize(
    "kinds", list(itertools.product((*POLYHEDRA, "ball"), repeat=2)), ids="-".join
)


@each_pair
def test_gjk_finds_the_distance(kinds):
    for a, b, turn, origin, distance in poses(kinds, 0.005, 2.0):
        offset = collide(a, b, turn, origin).offset
        assert np.linalg.norm(offset) - a.radius - b.radius == approx(distance, abs=error_of(kinds))
        assert (differences(a.points, b.points @ turn.T + origin) @ unit(offset)).min() == approx(
            np.linalg.norm(offset), abs=2 * FACETING
        )


@each_pair
def test_gjk_gives_zero_for_cores_that_overlap(kinds):
    for a, b, turn, origin, _ in poses(kinds, 0.005, 2.0):
        inside = np.zeros(3) if kinds == ("ball", "ball") else origin * 1e-3
        assert not collide(a, b, turn, inside).offset.any()


@each_pair
def test_shapes_that_are_apart_get_an_axis_that_parts_them(kinds):
    for a, b, turn, origin, distance in poses(kinds, 0.005, 2.0):
        assert 0 < collide(a, b, turn, origin).separation < distance + 1e-6


@each_pair
def test_the_axis_of_an_overlap_is_a_way_out_of_the_length_that_it_says(kinds):
    for a, b, turn, origin, _ in poses(kinds, -0.03, -0.002):
        contact = collide(a, b, turn, origin)
        along = (differences(a.points, b.points @ turn.T + origin) @ contact.normal).min()
        assert np.linalg.norm(contact.normal) == approx(1)
        assert contact.separation == approx(along - a.radius - b.radius, abs=error_of(kinds))


@each_pair_without_rims
def test_the_axis_of_an_overlap_is_the_shortest_way_out(kinds):
    """With a rim, the search is local, and may end on a way that is some millimetres longer."""
    for a, b, turn, origin, separation in poses(kinds, -0.03, -0.002):
        assert collide(a, b, turn, origin).separation == approx(separation, abs=BIAS + 1e-6)


@pytest.mark.parametrize("kinds", list(itertools.product(POLYHEDRA, repeat=2)), ids="-".join)
def test_polyhedra_that_overlap_deeply_get_the_shortest_way_out_too(kinds):
    for a, b, turn, origin, separation in poses(kinds, -0.6, -0.05, 30):
        if separation < 0:
            assert collide(a, b, turn, origin).separation == approx(separation, abs=BIAS + 1e-6)


@each_pair
def test_shapes_that_barely_touch_do_so_where_they_are_nearest(kinds):
    seen = 0
    for a, b, turn, origin, distance in poses(kinds, 0.0002, 0.002, 30):
        contact = collide(a, b, turn, origin)
        for on_a, apart in contact.points[["at", "separation"]].tolist():
            on_b, seen = on_a + contact.normal * apart, seen + 1
            assert apart > distance - TOLERANCE / 4
            assert abs(signed_distance(a.points - on_a) - a.radius) < TOLERANCE / 4
            assert abs(signed_distance(b.points @ turn.T + origin - on_b) - b.radius) < TOLERANCE / 4
    assert seen > 10


@each_pair_without_rims
def test_a_manifold_lies_on_both_shapes_and_holds_the_deepest_point(kinds):
    """The reference face is inset, so a shallower touch at its very edge is meant to have no point."""
    for a, b, turn, origin, separation in poses(kinds, -0.03, -TOLERANCE / 2, 30):
        contact = collide(a, b, turn, origin)
        assert 1 <= len(contact.points) <= 4
        assert contact.points["separation"].min() == approx(separation, abs=TOLERANCE / 4)
        for on_a, apart in contact.points[["at", "separation"]].tolist():
            on_b = on_a + contact.normal * apart
            assert abs(signed_distance(a.points - on_a) - a.radius) < TOLERANCE / 4
            assert abs(signed_distance(b.points @ turn.T + origin - on_b) - b.radius) < TOLERANCE / 4


@pytest.mark.parametrize("seed", range(20))
def test_a_box_that_lies_on_another_is_borne_by_most_of_the_area_that_they_share(seed):
    """The best four corners of a convex polygon span at least 2 / pi of it, and a greedy choice half."""
    random = np.random.default_rng(seed)
    turn = Rotation.from_euler("z", random.uniform(0, math.tau)).as_matrix()
    origin = np.array([*random.uniform(-0.4, 0.4, 2), 0.995])
    contact = collide(box(1, 1, 1), box(1, 1, 1), turn, origin)
    grid = np.array(list(itertools.product(np.linspace(-0.495, 0.495, 100), repeat=2)))
    shared = (np.abs((grid - origin[:2]) @ turn[:2, :2]) < 0.5).all(axis=1).mean()
    assert contact.normal == approx([0, 0, 1])
    assert contact.points["separation"] == approx([-0.005] * 4)
    assert shared / 2 < ConvexHull(contact.points["at"][:, :2]).volume < shared + 0.01


def test_two_edges_that_cross_touch_at_the_crossing():
    beam, ridge = box(4, 1, 1), Rotation.from_euler("x", 45, degrees=True)
    turn = ridge.inv() * Rotation.from_euler("z", 90, degrees=True) * ridge
    contact = collide(beam, beam, turn.as_matrix(), ridge.inv().apply((0.7, 0.3, math.sqrt(2) - 0.01)))
    deepest = contact.points[contact.points["separation"].argmin()]
    assert (contact.separation, ridge.apply(contact.normal)) == (approx(-0.01), approx([0, 0, 1]))
    assert ridge.apply(deepest["at"]) == approx([0.7, 0, math.sqrt(0.5)], abs=1e-3)


@each_pair
def test_a_shape_that_closes_along_the_shortest_way_touches_after_that_distance(kinds):
    for a, b, turn, origin, distance in poses(kinds, 0.005, 2.0):
        way = unit(nearest_in_hull(differences(a.points, b.points @ turn.T + origin)))
        travelled = 3 * collide(a, b, turn, origin, -3 * way).time
        assert distance - TOLERANCE < travelled < distance + 1e-6


@entry_kernel
def _cast(points, capsule, direction):
    return offset_to_hull(points, capsule), *sweep_at_hull(points, capsule, direction, 20.0)


@pytest.mark.parametrize("kind", POLYHEDRA)
@pytest.mark.parametrize(("half_length", "radius"), [(0, 0), (0, 0.3), (0.6, 0.3)])
def test_a_capsule_is_swept_to_where_it_first_touches(kind, half_length, radius):
    random, hits = np.random.default_rng(5), 0
    for _ in range(40):
        points, centre = random_solid(kind, random).points, 6 * unit(random.normal(size=3))
        axis, direction = (
            half_length * unit(random.normal(size=3)),
            unit(random.uniform(-1.5, 1.5, 3) - centre),
        )
        between = differences(np.array([centre - axis, centre + axis]), points)
        offset, distance, normal = _cast(
            points, Capsule(vec3(centre), vec3(axis), float(radius)), vec3(direction)
        )
        assert offset == approx(tuple(nearest_in_hull(between)), abs=1e-5)
        way = np.linspace(0, min(distance - 1e-3, 12), 60)
        assert (
            min(np.linalg.norm(nearest_in_hull(between - direction * gone)) for gone in way) > radius + 1e-9
        )
        if distance < math.inf:
            hits += 1
            assert signed_distance(between - direction * distance) == approx(radius, abs=1e-4)
            assert ((between - direction * distance) @ normal).max() == approx(-radius, abs=1e-3)
    assert 5 < hits < 40
