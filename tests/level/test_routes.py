"""Routes, against plain geometry."""

import math

import numpy as np
import pytest

import fishtail as ft

SQUARE = [(0, 0), (10, 0), (10, 0), (10, 10), (0, 10), (0, 0)]


def test_a_closed_route_wraps_and_an_open_one_ends():
    closed, opened = ft.Route(SQUARE, closed=True), ft.Route(SQUARE[:-1])
    assert (closed.length, opened.length, closed.lane, opened.lane) == (40, 30, False, True)
    assert closed.sample([-5, 55]).tolist() == [[0, 5, 0], [10, 5, 0]]
    assert opened.sample([-5, 55]).tolist() == [[0, 0, 0], [0, 10, 0]]
    assert closed.headings(15) == pytest.approx(math.pi / 2)


def test_locating_undoes_sampling():
    angles = np.linspace(0, math.tau, 2000)
    ring = ft.Route(np.column_stack([50 * np.cos(angles), 50 * np.sin(angles)]), closed=True)
    random = np.random.default_rng(0)
    turn, radius = random.uniform(0.1, 6, 3000), random.uniform(45, 55, 3000)
    distance, offset = ring.locate(np.column_stack([radius * np.cos(turn), radius * np.sin(turn)]))
    assert distance == pytest.approx(50 * turn, abs=0.02)
    assert offset == pytest.approx(50 - radius, abs=0.001)


@pytest.mark.parametrize("closed", [False, True])
@pytest.mark.parametrize("seed", range(4))
def test_no_place_on_a_tangled_and_uneven_route_is_nearer_than_the_one_located(seed, closed):
    random = np.random.default_rng(seed)
    turn = np.sort(random.uniform(0, math.tau, 1500))
    route = ft.Route(40 * np.column_stack([np.sin(3 * turn), np.sin(4 * turn + seed)]), closed=closed)
    places = random.uniform(-60, 60, (200, 2))
    distance, offset = route.locate(places)
    assert np.linalg.norm(route.sample(distance)[:, :2] - places, axis=1) == pytest.approx(np.abs(offset))
    everywhere = route.sample(np.linspace(0, route.length, 10_000))[:, :2]
    assert (np.abs(offset) <= np.linalg.norm(everywhere - places[:, None], axis=2).min(axis=1) + 1e-9).all()


def test_a_height_picks_the_deck_at_a_crossing():
    flyover = ft.Route([(-10, 0, 0), (10, 0, 0), (10, 10, 3), (0, 10, 6), (0, -10, 6)])
    assert flyover.locate((0.5, 0.2, 0.6)).distance == pytest.approx(10.5)
    assert flyover.locate((0.5, 0.2, 6.6)).distance == pytest.approx(flyover.length - 10.2)


def test_a_level_finds_its_routes_by_name_or_place():
    level = ft.Level([ft.Plane()], routes={"main": ft.Route(SQUARE)})
    assert level.routes[0] is level.routes["main"]
    assert "pit" not in level.routes
    with pytest.raises(ft.LevelError, match="did you mean 'main'"):
        level.routes["mian"]


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (([(1, 1), (1, 1)],), "2 different points"),
        (([1, 2, 3],), "shape"),
        ((SQUARE, [1, 2]), "one for each"),
    ],
)
def test_a_bad_route_is_refused(arguments, message):
    with pytest.raises(ft.LevelError, match=message):
        ft.Route(*arguments)
