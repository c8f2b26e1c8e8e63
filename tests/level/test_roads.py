"""Roads made from centre lines, measured with rays and driven on."""

import math

import numpy as np
import pytest
from level_probes import FIXTURES, across, assert_drivable, follow, ground, radii, sample

import fishtail as ft


@pytest.fixture
def road(tmp_path):
    def load(*columns, header="x,y", **options):
        np.savetxt(tmp_path / "line.csv", np.column_stack(columns), delimiter=",", header=header)
        return ft.load_level(tmp_path / "line.csv", **options)

    return load


def eight(count=240):
    """A figure of eight that crosses itself at the origin, a quarter and three quarters of the way round."""
    angle = np.linspace(0, math.tau, count, endpoint=False)
    return 160 * np.cos(angle), 70 * np.sin(2 * angle), angle


def test_the_circuit_suits_a_semi_and_a_car_laps_it():
    level = ft.load_level("circuit")
    route = level.routes["main"]
    assert route.closed and 1000 < route.length < 1400
    assert radii(route).min() > 22 and (route.left + route.right).min() >= 11
    assert_drivable(level)
    distance, touched = follow(level, speed=16, seconds=85)
    assert distance > route.length and touched == {"tarmac"}


def test_kerb_then_grass_lie_beyond_each_edge():
    level = ft.load_level(FIXTURES / "oval.csv")
    offsets = [6.4, 7.0, 8.5, 60, -4.4, -5.0, -6.5, -300]
    heights, surfaces = ground(level, [(0, y) for y in offsets])
    assert list(surfaces) == ["tarmac", "kerb", "grass", "grass"] * 2
    assert np.abs(heights).max() < 0.11


def test_a_car_runs_wide_and_back_on_without_a_knock():
    world = ft.World(FIXTURES / "oval.csv")
    car, touched = world.spawn("sports", at=(-20, -30), heading=1.2, speed=20), set()
    car.drive(throttle=0.3)
    for _ in range(180):
        assert not [event for event in world.step() if isinstance(event, ft.Collision)]
        touched |= {wheel.surface for wheel in car.wheels}
        assert max(abs(car.roll), abs(car.pitch)) < 0.1
    assert {"grass", "kerb", "tarmac"} <= touched and car.position[1] > 10


def test_a_full_grid_stands_behind_the_line_without_touching():
    world = ft.World("circuit")
    route, spawns = world.level.routes["main"], world.level.spawns
    behind = route.length - route.locate([spawn.at for spawn in spawns]).distance
    assert len(spawns) >= 16 and behind[0] < 15 and (np.diff(behind) > 0).all()
    buses = [world.spawn("bus", at=spawn.at, heading=spawn.heading) for spawn in spawns]
    assert not world.step(30)
    assert {wheel.surface for bus in buses for wheel in bus.wheels} == {"tarmac"}
    assert all(
        math.cos(bus.heading - route.headings(-gap)) > 0.99 for bus, gap in zip(buses, behind, strict=True)
    )


@pytest.mark.parametrize("seed", range(4))
def test_a_circle_sampled_unevenly_stays_a_circle(road, seed):
    angle = np.sort(np.random.default_rng(seed).uniform(0, math.tau, 150))
    route = road(80 * np.cos(angle), 80 * np.sin(angle), closed=True).routes["main"]
    assert route.length == pytest.approx(math.tau * 80, rel=0.002)
    assert np.abs(np.hypot(*route.points[:, :2].T) - 80).max() < 0.5
    assert 1 < np.linalg.norm(np.diff(route.points, axis=0), axis=1).min() < 2


def test_a_long_chord_between_tight_bends_stays_straight(road):
    bend = 30 * np.exp(1j * np.linspace(-math.pi / 2, math.pi / 2, 12))
    line = np.concatenate([350 + bend, -350 - bend])
    route = road(line.real, line.imag).routes["main"]
    straights = route.points[np.abs(route.points[:, 0]) < 330]
    assert route.closed and np.abs(np.abs(straights[:, 1]) - 30).max() < 0.05


def test_straights_do_not_bulge_where_they_meet_a_bend():
    points = ft.load_level(FIXTURES / "oval.csv").routes["main"].points
    from_spine = np.hypot(np.maximum(np.abs(points[:, 0]) - 75, 0), points[:, 1] - 40)
    assert np.abs(from_spine - 40).max() < 0.05


def test_a_bend_tighter_than_the_road_is_wide_has_no_kerb_on_its_tarmac(road):
    x, y = np.array([(0, 0), (60, 0), (120, 0), (70, 40), (20, 80), (0, 40)]).T
    level = road(x, y, width=24, closed=True)
    assert radii(level.routes["main"]).min() < 12
    assert_drivable(level, bump=0.001)


def test_a_crossing_without_heights_is_level(road):
    level = road(*eight()[:2])
    assert_drivable(level, bump=0.001)
    heights, surfaces = ground(level, np.random.default_rng(0).uniform(-4, 4, (500, 2)))
    assert np.ptp(heights) < 1e-6 and set(surfaces) == {"tarmac"}


def test_a_crossing_whose_heights_disagree_a_little_is_level_too(road):
    x, y, angle = eight()
    level = road(x, y, np.sin(angle) + 0.03 * x, header="x,y,z")
    assert_drivable(level)
    assert ground(level, (0, 0))[0] == pytest.approx(0, abs=0.1)


def test_a_crossing_with_headroom_is_a_bridge(road):
    x, y, angle = eight()
    level = road(x, y, 4 * np.sin(angle), header="x,y,z")
    assert_drivable(level)
    assert ground(level, [(0, 0, 4), (0, 0, -4)])[0] == pytest.approx([4, -4], abs=0.1)
    distance, touched = follow(level, speed=14, seconds=72)
    assert distance > level.routes["main"].length and touched == {"tarmac"}


@pytest.mark.parametrize("seed", range(3))
def test_a_noisy_log_over_hills_is_smooth(road, seed):
    random = np.random.default_rng(seed)
    angle = np.cumsum(random.uniform(0.01, 0.12, 85))
    angle = np.repeat(angle, np.where(np.arange(85) == 40, 30, 1))  # the logger stands still
    line = (200 + 50 * np.sin(3 * angle)) * np.exp(1j * angle) + random.normal(0, 0.7, (len(angle), 2)) @ (
        1,
        1j,
    )
    level = road(
        line.real, line.imag, 12 * np.sin(2 * angle) + random.normal(0, 0.5, len(angle)), header="x,y,z"
    )
    route = level.routes["main"]
    assert_drivable(level)
    assert radii(route).min() > 5 and np.abs(np.diff(route.points[:, 2], 2)).max() < 0.02
    # The verge leads down to the land with no cliff.
    for distance in np.linspace(0, route.length, 12):
        heights, _ = ground(level, across(route, np.full(150, distance), np.linspace(-15, 15, 150))[:, :2])
        assert np.abs(np.diff(heights)).max() < 0.1


def test_an_open_road_keeps_its_ends_and_starts_at_the_first(road):
    level = road([0, 100, 200], [0, 0, 0], [0, 5, 10], header="x,y,z")
    route = level.routes["main"]
    assert not route.closed and route.points[[0, -1]] == pytest.approx(
        np.array([(0, 0, 0), (200, 0, 10)]), abs=0.1
    )
    assert len(level.spawns) >= 16 and level.spawns[0].at[0] == pytest.approx(0, abs=0.01)
    assert list(ground(level, [(-10, 0), (210, 0)])[1]) == ["tarmac"] * 2


def test_a_drive_out_and_back_keeps_its_far_end(road):
    x = np.concatenate([np.arange(0, 300, 10), np.arange(300, 99, -10)])
    level = road(x, np.where(np.arange(len(x)) > 30, 0.5, 0))
    assert level.routes["main"].points[:, 0].max() > 285
    assert level.routes["main"].length == pytest.approx(500, abs=30)


@pytest.mark.parametrize(
    ("name", "options", "length", "tolerance"),
    [
        ("tumftm/tracks/Monza.csv", {}, 5790.2, 0.001),
        ("tumftm/tracks/Shanghai.csv", {}, 5445.2, 0.001),
        ("tumftm/tracks/Norisring.csv", {}, 2295.8, 0.001),
        ("tumftm/tracks/Suzuka.csv", {}, 5802.9, 0.001),
        ("f1tenth/Monza_centerline.csv", {"scale": 10}, 4460.8, 0.003),
        ("f1tenth/Monza_raceline.csv", {"scale": 10}, 4391.7, 0.001),
        ("f1-circuits/it-1922.geojson", {}, 5793, 0.004),
        ("f1-circuits/gb-1948.geojson", {}, 5891, 0.004),
        ("f1-circuits/jp-1962.geojson", {}, 5807, 0.004),
        ("tumftm-osm/Shanghai.geojson", {}, 5451, 0.004),
        ("gpxpy/around-visnjan-with-car.gpx", {}, 2700, 0.03),
    ],
)
def test_real_tracks_have_their_length_and_a_clean_surface(name, options, length, tolerance):
    level = ft.load_level(sample(f"tracks/{name}"), **options)
    assert level.routes["main"].closed
    assert level.routes["main"].length == pytest.approx(length, rel=tolerance)
    assert_drivable(level)


def test_walls_keep_a_car_on_a_road_and_leave_its_crossing_open(tmp_path):
    angles = np.linspace(0, 2 * np.pi, 80, endpoint=False)
    eight = np.column_stack([120 * np.sin(angles), 60 * np.sin(2 * angles)])
    np.savetxt(tmp_path / "eight.csv", eight, delimiter=",")
    world = ft.World(ft.load_level(tmp_path / "eight.csv", wall_height=1.5))
    route, car = world.level.routes["main"], world.spawn("sports")
    pilot = world.add_system(ft.Pilot(car))
    assert not any(isinstance(event, ft.Collision) for event in world.step(60 * 60))
    assert pilot.progress > route.length
    for side in (1, -1):
        heading = route.headings(route.length / 4) + side * np.pi / 2
        start = route.sample(route.length / 4) + np.array([0, 0, 1.4])
        hit = world.raycast(start, (np.cos(heading), np.sin(heading), 0), against="level")
        assert hit.distance == pytest.approx(6 + 1, abs=0.05)
