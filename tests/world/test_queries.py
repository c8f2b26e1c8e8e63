"""Rays, sweeps and overlaps, against geometry worked out by hand and by brute force."""

import math

import numpy as np
import pytest
from proving_ground import hills

import fishtail as ft

DOWN, AHEAD = (0, 0, -1), (1, 0, 0)


@pytest.fixture
def yard():
    world = ft.World(ft.Level([ft.Plane(surface="grass"), ft.Box((31, 0), (2, 20, 5))]))
    car, ball = world.spawn("sedan", (10, 0), group=1), world.add_prop((20, 0), (2, 2, 2), shape="ball")
    return world, car, ball, world.add_platform((26, 0), (2, 2, 2))


def test_a_ray_finds_the_first_thing_that_passes_its_filter(yard):
    world, car, ball, deck = yard
    filters = [{}, {"ignore": car}, {"group": 0}, {"against": ["platforms", "level"]}, {"against": "level"}]
    hits = [world.raycast((0, 0, 0.8), AHEAD, 100, **only) for only in filters]
    assert [hit.id for hit in hits] == [car.id, ball.id, ball.id, deck.id, ft.LEVEL_ID]
    at_ball = 20 - math.sqrt(1 - 0.2**2)
    assert [hit.distance for hit in hits] == pytest.approx([7.75, at_ball, at_ball, 25, 30], abs=1e-5)
    assert hits[0].normal == pytest.approx((-1, 0, 0), abs=1e-5)
    assert hits[1].normal == pytest.approx((at_ball - 20, 0, -0.2), abs=1e-4)


def test_rays_come_in_arrays_and_a_miss_is_marked(yard):
    world = yard[0]
    hits = world.raycast([(0, 5, 3), (31, 0, 9), (0, 5, 30)], (0, 0, -2), 10)
    assert hits.hit.tolist() == [True, True, False]
    assert hits.distance.tolist() == pytest.approx([3, 4, math.inf])
    assert hits.id.tolist() == [0, 0, -1]
    assert [world.level.surfaces[i].name for i in hits.surface[:2]] == ["grass", "concrete"]
    assert hits.point[1] == pytest.approx((31, 0, 5))


def test_a_sensor_sees_out_of_its_own_car(yard):
    world, car, ball, _ = yard
    assert world.raycast(car.position, AHEAD).id == ball.id


def test_a_ray_meets_a_hull_and_not_its_box(yard):
    world, car, *_ = yard
    over_bonnet, over_roof = world.raycast([(12.2, 0, 5), (9.6, 0, 5)], DOWN).point[:, 2]
    assert over_roof == pytest.approx(car.spec.roof_height, abs=1e-5)
    assert over_bonnet < car.spec.roof_height - 0.5


def test_sweeps_stop_a_radius_short(yard):
    world, *_ = yard
    assert world.sweep((0, 5, 2), AHEAD, radius=0.5).distance == pytest.approx(29.5, abs=1e-4)
    assert world.sweep((0, 5, 3), DOWN, radius=0.3, height=1.8).distance == pytest.approx(2.1)
    assert world.sweep((15, 0, 1), AHEAD, radius=0.5).distance == pytest.approx(3.5, abs=1e-4)
    corner = world.sweep((0, 10.3, 2), AHEAD, radius=0.5)
    assert corner.distance == pytest.approx(30 - 0.4, abs=1e-4)
    assert corner.normal == pytest.approx((-0.8, 0.6, 0), abs=1e-3)
    assert not world.sweep((0, 10.6, 2), AHEAD, radius=0.5).hit
    assert world.sweep((0, 5, 5.8), AHEAD, radius=0.3, height=1.8).hit


def test_a_level_without_triangles_can_be_swept_and_overlapped():
    world = ft.World("flat")
    assert world.sweep((50, 50, 3), DOWN, radius=1).distance == pytest.approx(2)
    assert not world.sweep((50, 50, 3), AHEAD, radius=1).hit
    assert world.overlap((50, 50, 3), 1) == []


def test_overlaps(yard):
    world, car, ball, deck = yard
    assert world.overlap((15, 0, 3), 1) == []
    assert world.overlap((10, 0, 0.8), 0.1) == [car.id]
    assert world.overlap((23, 0, 1), 2.1) == [ft.LEVEL_ID, ball.id, deck.id]
    assert world.overlap((23, 0, 1), 2.1, against="props") == [ball.id]
    assert world.overlap((31, 0, 2), 0.1) == world.overlap((29.6, 5, 2), 0.5) == [ft.LEVEL_ID]
    assert world.overlap((20, 0, 3), 0.3, height=2.2) == [ball.id]
    assert world.overlap((20, 0, 3), 0.3, height=1.8) == []


def brute_force(corners, origins, directions):
    """Solve origin + t direction = a + u (b - a) + v (c - a) for every ray and triangle."""
    a, edges = corners[:, 0], corners[:, 1:] - corners[:, :1]
    nearest = []
    for origin, direction in zip(origins, directions, strict=True):
        matrices = np.concatenate([edges, np.broadcast_to(-direction, (len(a), 1, 3))], axis=1).transpose(
            0, 2, 1
        )
        u, v, t = np.linalg.solve(matrices, (origin - a)[..., None])[..., 0].T
        nearest.append(t[(u >= 0) & (v >= 0) & (u + v <= 1) & (t >= 0)].min(initial=np.inf))
    return np.array(nearest)


@pytest.mark.parametrize("seed", range(3))
def test_the_index_agrees_with_brute_force_on_a_soup_of_all_sizes(seed):
    random = np.random.default_rng(seed)
    sizes = 10 ** random.uniform(-1, 1.7, (600, 1, 1))
    corners = (
        random.normal(0, 25, (600, 1, 3)) * (1, 1, 0.2)
        + random.normal(0, 1, (600, 3, 3)) * sizes
        + (9000, 0, 0)
    )
    world = ft.World(ft.Level.from_mesh(corners.reshape(-1, 3), np.arange(1800).reshape(-1, 3)))
    origins, directions = (
        random.normal(0, 80, (300, 3)) + np.array([9000, 0, 0]),
        random.normal(0, 1, (300, 3)),
    )
    directions[:200] = corners[:200].mean(axis=1) - origins[:200]
    directions /= np.linalg.norm(directions, axis=1, keepdims=True)
    expected = brute_force(corners, origins, directions)
    assert world.raycast(origins, directions).distance == pytest.approx(expected)
    thin = world.sweep(origins, directions, radius=1e-4).distance
    assert np.isclose(thin, expected, atol=0.05).mean() > 0.98


def test_no_ray_slips_between_the_triangles_of_a_grid():
    heights = hills(21)
    world = ft.World(ft.Level.from_heights(heights, 2.0))
    along = np.arange(-20, 20.5, 1.0)
    origins = np.stack([*np.meshgrid(along, along, indexing="ij"), np.full((41, 41), 9)], axis=-1)
    hits = world.raycast(origins, DOWN)
    assert hits.hit.all()
    assert hits.point[::2, ::2, 2] == pytest.approx(heights)
