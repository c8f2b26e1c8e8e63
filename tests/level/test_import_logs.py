"""Which road a map of loose lines, or a logger's file, is taken to mean."""

import datetime
import json
import math

import numpy as np
import pytest
from pyproj import Proj

import fishtail as ft
from fishtail.level.loading import load_with_source

RADIUS = 400
LAP = math.tau * RADIUS
ON_EARTH = Proj(proj="aeqd", lon_0=7, lat_0=45, ellps="WGS84")


def arc(start, end, step=20.0, radius=RADIUS):
    """From and to so many metres round a circle, as complex numbers."""
    return radius * np.exp(1j * np.linspace(start, end, round(abs(end - start) / step) + 2) / radius)


def straight(start, end):
    return np.linspace(start, end, round(abs(end - start) / 20) + 2)


def degrees(points):
    return np.column_stack(ON_EARTH(np.real(points), np.imag(points), inverse=True)).tolist()


def feature(points, kind="LineString", **properties):
    coordinates = degrees(points) if kind == "LineString" else [degrees(points)]
    return {
        "type": "Feature",
        "properties": properties,
        "geometry": {"type": kind, "coordinates": coordinates},
    }


@pytest.fixture
def load(tmp_path):
    def load(name, text, **options):
        (tmp_path / name).write_text(text)
        level, piece = load_with_source(tmp_path / name, options)
        load.notes, load.route = " ".join(piece.notes), level.routes["main"]
        return load.route.length, load.route.closed

    return load


@pytest.fixture
def mapped(load):
    def mapped(*lines, **options):
        listed = [line if isinstance(line, dict) else feature(line) for line in lines]
        return load("a.geojson", json.dumps({"type": "FeatureCollection", "features": listed}), **options)

    return mapped


def gpx(*segments, heights=None, seconds=None):
    def point(i, place):
        more = "" if heights is None else f"<ele>{heights[i]}</ele>"
        if seconds is not None:
            more += f"<time>{datetime.datetime.fromtimestamp(seconds[i], datetime.UTC).isoformat()}</time>"
        return f'<trkpt lon="{place[0]}" lat="{place[1]}">{more}</trkpt>'

    parts = ("".join(point(*each) for each in enumerate(degrees(segment))) for segment in segments)
    return f"<gpx><trk><name>Run</name><trkseg>{'</trkseg><trkseg>'.join(parts)}</trkseg></trk></gpx>"


def about(length, closed, rel=0.01):
    return pytest.approx(length, rel=rel), closed


@pytest.mark.parametrize("seed", range(12))
def test_a_circuit_in_pieces_with_gaps_wins_over_longer_strays(mapped, seed):
    rng, count = np.random.default_rng(seed), 4 + 5 * seed
    cuts = (np.arange(count + 1) + np.append(rng.uniform(-0.2, 0.2, count), 0)) / count * LAP
    cuts[-1] = cuts[0] + LAP
    gaps = rng.choice([0, 0, 1, 4, 12], count)
    lines = [arc(cuts[i], cuts[i + 1] - gaps[i])[:: rng.choice([1, -1])] for i in range(count)]
    lines += [straight(-450 - 440j, 450 - 440j), lines[0][[0]] * straight(400, 1300) / 400, lines[1][::-1]]
    assert mapped(*(lines[i] for i in rng.permutation(len(lines)))) == about(LAP, True)


def test_an_open_road_in_pieces_wins_too_and_is_not_joined_over_a_wide_gap(mapped):
    pieces = [straight(x, x + 94) for x in range(0, 1000, 100)]
    assert mapped(straight(500j, 500j + 600), *pieces, straight(1100, 1300)) == about(994, False)


@pytest.mark.parametrize(
    ("lane", "name"),
    [
        ([-300 - 100j, -240 - 125j, 240 - 125j, 300 - 100j], ""),
        ([-305 - 115j, 305 - 115j], ""),
        ([-300 - 100j, -280 - 100j, -260 - 140j, 260 - 140j, 280 - 100j, 300 - 100j], "Pit Lane"),
    ],
)
def test_a_pit_lane_that_could_stand_for_the_straight_is_left_out(mapped, lane, name):
    bends = [arc(-math.pi * 50, math.pi * 50, radius=100) * side + 300 * side for side in (1, -1)]
    lines = [
        feature(lane, name=name),
        *bends,
        straight(-300 - 100j, 300 - 100j),
        straight(300 + 100j, -300 + 100j),
    ]
    assert mapped(*lines) == about(1200 + math.tau * 100, True, rel=0.002)


def test_a_polygon_wins_over_its_start_line_and_pit_lane_but_not_over_a_track_inside_it(mapped):
    outline = feature(arc(0, LAP), "Polygon", name="outline")
    assert mapped(straight(388, 412), outline, straight(-200 - 430j, 200 - 430j)) == about(LAP, True)
    assert mapped(outline, arc(0, LAP / 2, radius=200)) == about(LAP / 2, True)
    assert mapped(outline, arc(0, LAP / 2, radius=200), lines="outline") == about(LAP, True)


def test_a_street_grid_does_not_hide_the_circuit_beside_it(mapped):
    crossings = [complex(x, y) for x in range(0, 600, 60) for y in range(0, 600, 60)]
    streets = [np.array([at, at + step]) for at in crossings for step in (60, 60j)]
    circuit = [arc(at, at + 50, radius=40_000 / math.tau) + 9000 for at in range(0, 40_000, 50)]
    assert mapped(*streets, *circuit) == about(40_000, True)


def test_segments_far_apart_give_the_longer_one_but_a_lost_fix_is_bridged(load):
    assert load("a.gpx", gpx(straight(0, 700), straight(8700, 9900))) == about(1200, False)
    assert "1 of its 2 lines" in load.notes
    assert load("a.gpx", gpx(straight(0, 700), straight(8700, 9900)), lines="Run") == about(9900, False)
    assert load("a.gpx", gpx(straight(0, 700), straight(1000, 2000))) == about(2000, False)


def test_a_pause_splits_a_log_and_a_long_planned_leg_does_not(load):
    points = np.append(straight(0, 700), straight(8700, 9900))
    seconds = np.arange(len(points)) + 3600 * (points > 5000)
    assert load("a.gpx", gpx(points, seconds=seconds)) == about(1200, False)
    assert load("a.gpx", gpx(points)) == about(9900, False)


@pytest.mark.parametrize("laps", [1.1, 1.6, 2, 3, 3.4, 20])
@pytest.mark.parametrize("has_paddock", [False, True])
def test_a_log_of_laps_gives_one_lap(load, laps, has_paddock):
    rng, along = np.random.default_rng(2), np.arange(0, (laps + has_paddock) * LAP, 23.0)
    wander = 3 * np.sin(along / 333) + rng.normal(0, 0.3, len(along))
    points = (RADIUS + wander) * np.exp(1j * along / RADIUS)
    if has_paddock:
        points = np.concatenate([800 + rng.normal(0, 1, (200, 2)) @ (1, 1j), straight(800, 420), points])
    drifting = np.linspace(0, 4 * laps, len(points))
    assert load("a.gpx", gpx(points, heights=drifting)) == about(LAP, True)
    assert "one lap" in load.notes and np.ptp(load.route.points[:, 2]) < 0.5
    assert load.route.points[0] == pytest.approx((0, 0, 0), abs=1)


def test_laps_in_a_csv_keep_their_widths_and_an_open_one_is_left_whole(load):
    text = "x,y,width\n" + "".join(f"{p.real},{p.imag},{8 + p.real / 200}\n" for p in arc(0, 3 * LAP))
    assert load("a.csv", text) == about(LAP, True)
    assert np.sum(load.route.widths([0, LAP / 2]), axis=0) == pytest.approx([10, 6], abs=0.1)
    assert load("a.csv", text, closed=False) == about(3 * LAP, False)


def test_a_ramp_a_figure_of_eight_and_a_stage_with_a_loop_are_not_laps(load):
    helix = arc(0, 3 * math.tau * 30, 5, radius=30)
    text = "x,y,z\n" + "".join(f"{p.real},{p.imag},{i * 0.15}\n" for i, p in enumerate(helix))
    assert load("a.csv", text)[0] == pytest.approx(3 * math.tau * 30, rel=0.01)
    assert load("a.gpx", gpx(np.append(arc(0, LAP), 800 - arc(0, LAP).conj()))) == about(2 * LAP, True)
    stage = np.concatenate([straight(400 - 2000j, 400), arc(0, 1.25 * LAP), straight(400j, 400j - 2000)])
    assert load("a.gpx", gpx(stage)) == about(4000 + 1.25 * LAP, False)


def test_any_scribble_is_a_road_or_is_refused(load):
    rng, roads = np.random.default_rng(4), 0
    for _ in range(60):
        points = rng.integers(0, rng.integers(1, 5), (rng.integers(8, 40), 2)) @ (1, 1j)
        try:
            length, _ = load("a.gpx", gpx(*np.array_split(points * rng.choice([1, 9, 60]), 3)))
        except ft.LevelError:
            continue
        assert 0 < length < math.inf
        roads += 1
    assert 10 < roads < 60
