"""Banked tracks, cone maps, model tracks, routes on occupancy maps, and generated circuits."""

import math
import warnings

import numpy as np
import pytest
from level_probes import across, assert_drivable, ground, radii, sample
from PIL import Image

import fishtail as ft

ANGLES = np.radians(range(0, 360, 5))
RING = np.column_stack([80 * np.sin(ANGLES), 80 - 80 * np.cos(ANGLES)])


@pytest.fixture
def load(tmp_path):
    def load(text, name="track.csv", **options):
        (tmp_path / name).write_text(text)
        return ft.load_level(tmp_path / name, **options)

    return load


def ring(heading, cell):
    return f"x,y,{heading}\n" + "".join(f"{x},{y},{cell}\n" for x, y in RING)


def cross_slopes(level):
    route = level.routes[0]
    along = np.linspace(0, route.length, 30, endpoint=False)
    left, right = (ground(level, across(route, along, [side]), above=9)[0] for side in (3, -3))
    return np.degrees(np.arctan((left - right) / 6))


@pytest.mark.parametrize(
    ("heading", "cell"),
    [
        ("banking_deg", -12),
        ("banking_rad", math.radians(-12)),
        ("Bank (°)", -12),
        ("superelevation [%]", -21.256),
    ],
)
def test_a_banking_column_tilts_the_road_and_its_route(load, heading, cell):
    level = load(ring(heading, cell))
    assert cross_slopes(level) == pytest.approx(-12, abs=0.3)
    assert np.degrees(level.routes[0].banking) == pytest.approx(-12, abs=0.01)
    assert_drivable(level)


def test_the_land_meets_a_banked_road_s_edges(load):
    level = load(ring("banking_deg", -20))
    route = level.routes[0]
    for along in np.linspace(0, route.length, 12, endpoint=False):
        heights = ground(level, across(route, np.array([along]), np.arange(-25, 25, 0.25))[:, :2])[0]
        assert np.abs(np.diff(heights.ravel())).max() < 0.2


def test_flat_takes_the_banking_out(load):
    assert cross_slopes(load(ring("banking_deg", -12), flat=True)) == pytest.approx(0, abs=0.01)


def test_a_level_file_banks_a_road(load):
    level = load(
        f"[[roads]]\npoints = {RING.tolist()}\nclosed = true\nbanking = {math.radians(-9)}\n", "ring.toml"
    )
    assert cross_slopes(level) == pytest.approx(-9, abs=0.3)


def test_the_real_oval_is_banked_as_its_file_says():
    path = sample("tracks/tumrt/LVMS_2d_centerline_banking.csv")
    given, slopes = (
        np.degrees(np.genfromtxt(path, delimiter=",", names=True)["banking_rad"]),
        cross_slopes(ft.load_level(path)),
    )
    assert (slopes.min(), slopes.max()) == pytest.approx((given.min(), given.max()), abs=0.7)


def test_the_built_in_oval_is_banked_inward():
    level = ft.load_level("oval")
    assert cross_slopes(level).min() < -15
    assert_drivable(level)


def test_impossible_banking_is_refused(load):
    with pytest.raises(ft.LevelError, match="banking"):
        load(ring("banking_rad", 12))


def test_a_column_that_may_change_the_track_is_not_dropped_in_silence(load):
    with pytest.warns(UserWarning, match="without its column friction"):
        load(ring("friction", 0.4))
    with warnings.catch_warnings(action="error"):
        load(ring("speed_kmh", 100))


@pytest.mark.parametrize("name", ["Spielberg", "Monza"])
def test_a_model_track_stays_on_its_file_s_line(name):
    path = sample(f"tracks/f1tenth/{name}_centerline.csv")
    route = ft.load_level(path).routes[0]
    assert np.abs(route.locate(np.loadtxt(path, delimiter=",")[:, :2]).offset).max() < 0.05


def cone_rows(seed, closed=True):
    """Cones about 4 m apart round a bean, as (kind, x, y), and its middle line."""
    generator, angles = np.random.default_rng(seed), np.linspace(0, math.tau, 2000, endpoint=False)
    middle = (30 + 7 * np.cos(2 * angles + seed) + 4 * np.sin(3 * angles)) * np.exp(1j * angles)
    left, rows = 1j * np.exp(1j * np.angle(np.roll(middle, -1) - np.roll(middle, 1))), []
    for kind, side in (("blue", 1.75), ("yellow", -1.75)):
        edge = (middle + side * left)[: None if closed else 1200]
        along = np.cumsum(np.abs(np.diff(edge)))
        marks = np.arange(2, along[-1] - 1, 4.0)
        for cone in edge[np.searchsorted(along, marks + generator.uniform(-0.5, 0.5, len(marks)))]:
            rows.append((kind, cone.real, cone.imag))
        rows.append(("big_orange", edge[0].real, edge[0].imag))
    return rows, np.column_stack([middle.real, middle.imag])


def as_csv(rows, header="tag,x,y\n"):
    return header + "".join(f"{kind},{x:.4f},{y:.4f}\n" for kind, x, y in rows)


@pytest.mark.parametrize("seed", range(5))
def test_the_route_runs_between_the_cones_from_the_big_orange_ones(load, seed):
    rows, middle = cone_rows(seed)
    level = load(as_csv(rows))
    route = level.routes[0]
    assert route.closed
    assert np.abs(route.locate(middle).offset).max() < 0.35
    assert math.dist(route.sample(0)[:2], middle[0]) < 0.5
    sides = {"blue": 1, "yellow": -1}
    assert len(level.props) == len(rows)
    for prop in level.props:
        assert prop.shape == "cone"
        assert prop.colour == "orange" or route.locate(prop.at[:2]).offset * sides[prop.colour] > 1


@pytest.mark.parametrize(
    "header", ["tag,x,y\n", "Cone Type,X,Y\n,m,m\n", "Our track\n\ncolor,x [m],y [m]\n", ""]
)
def test_the_cones_order_and_header_do_not_count(load, header):
    rows, _ = cone_rows(1)
    expected = load(as_csv(rows)).routes[0].points
    np.random.default_rng(0).shuffle(rows)
    assert load(as_csv(rows, header)).routes[0].points == pytest.approx(expected)


def test_an_open_lane_of_cones_gets_an_open_route(load):
    rows, middle = cone_rows(2, closed=False)
    route = load(as_csv(rows)).routes[0]
    assert not route.closed
    assert math.dist(route.points[-1, :2], middle[1200]) < 5


def test_a_cone_of_no_known_kind_is_refused_by_its_line(load):
    with pytest.raises(ft.FileError, match=r"line 2.*'purple' is no kind of cone"):
        load(as_csv([("purple", 0, 0), *cone_rows(0)[0]]))


@pytest.fixture
def corridor(tmp_path):
    """A ring 2 m wide and 6 m in radius, which runs through the origin."""
    y, x = (np.mgrid[:320, :320] + 0.5) * 0.05
    wall = np.abs(np.abs(np.hypot(x - 8, y - 8) - 6) - 1.1) < 0.1
    Image.fromarray(np.where(wall, 0, 254).astype(np.uint8)).save(tmp_path / "ring.pgm")
    (tmp_path / "ring.yaml").write_text(
        "image: ring.pgm\nresolution: 0.05\norigin: [-8, -2, 0]\n"
        "negate: 0\noccupied_thresh: 0.65\nfree_thresh: 0.2\n"
    )
    return tmp_path / "ring.yaml"


def test_an_occupancy_map_gets_the_route_of_the_corridor_round_its_origin(corridor):
    route = ft.load_level(corridor).routes[0]
    assert np.hypot(route.points[:, 0], route.points[:, 1] - 6) == pytest.approx(6, abs=0.06)
    assert (route.closed, float(route.headings(0))) == (True, pytest.approx(0, abs=0.1))
    assert route.left + route.right == pytest.approx(2, abs=0.2)


def test_a_map_s_centre_line_is_its_route_with_the_widths_that_the_walls_leave(corridor):
    line = corridor.with_name("line.csv")
    line.write_text("x,y\n" + "".join(f"{6.4 * math.sin(a)},{6 - 6.4 * math.cos(a)}\n" for a in ANGLES))
    route = ft.load_level(corridor, centre_line=line).routes[0]
    assert np.hypot(route.points[:, 0], route.points[:, 1] - 6) == pytest.approx(6.4, abs=0.05)
    assert (np.median(route.left), np.median(route.right)) == pytest.approx((1.4, 0.6), abs=0.12)


@pytest.mark.parametrize("seed", range(8))
def test_a_random_circuit_is_drivable_and_keeps_clear_of_itself(seed):
    level = ft.random_circuit(seed)
    route = level.routes[0]
    assert_drivable(level)
    assert radii(route).min() > route.left.max()
    along = np.arange(0, route.length, 5.0)
    places = route.sample(along) @ (1, 1j, 0)
    apart = np.abs((along[:, None] - along + route.length / 2) % route.length - route.length / 2)
    assert np.abs(places[:, None] - places)[apart > 80].min() > (route.left + route.right).max()


def test_a_seed_gives_one_circuit_and_another_seed_another():
    first, again, other = (
        each.routes[0] for each in (ft.random_circuit(3), ft.load_level("random-3"), ft.random_circuit(4))
    )
    assert np.array_equal(first.points, again.points)
    assert first.points.shape != other.points.shape or not np.allclose(first.points, other.points)
