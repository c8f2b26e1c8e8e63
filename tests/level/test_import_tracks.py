"""Centre lines in CSV, GeoJSON and GPX, clean and as people save them."""

import json
import math
import subprocess
import sys

import numpy as np
import pytest
from level_probes import FIXTURES, ground

import fishtail as ft

OVAL_LENGTH = 300 + math.tau * 40
OVAL = (FIXTURES / "oval.csv").read_text()
ROWS = [row.split(",") for row in OVAL.splitlines()[1:]]
RING = json.loads((FIXTURES / "oval.geojson").read_text())["geometry"]["coordinates"]


def joined(header, pattern):
    return header + "".join(pattern.format(*row) + "\n" for row in ROWS)


@pytest.fixture
def load(tmp_path):
    def load(text, name="track.csv", encoding="utf-8", **options):
        (tmp_path / name).write_bytes(text.encode(encoding))
        return ft.load_level(tmp_path / name, **options)

    return load


def features(**lines):
    return json.dumps(
        {
            "type": "FeatureCollection",
            "features": [
                {
                    "type": "Feature",
                    "properties": {"name": name},
                    "geometry": {"type": "LineString", "coordinates": line},
                }
                for name, line in lines.items()
            ],
        }
    )


@pytest.mark.parametrize("suffix", ["csv", "geojson", "gpx"])
def test_each_format_gives_the_same_oval(suffix):
    route = ft.load_level(FIXTURES / f"oval.{suffix}").routes["main"]
    assert route.closed and route.length == pytest.approx(OVAL_LENGTH, rel=0.002)
    assert route.sample([0, 75 + math.pi * 20])[:, :2] == pytest.approx(
        np.array([(0, 0), (115, 40)]), abs=0.5
    )


def test_gpx_heights_count_from_the_start_unless_it_is_laid_flat():
    assert ground(ft.load_level(FIXTURES / "oval.gpx"), [(0, 0), (40, 0)])[0] == pytest.approx(
        [0, 2], abs=0.05
    )
    assert not ft.load_level(FIXTURES / "oval.gpx", flat=True).routes["main"].points[:, 2].any()


def test_scale_width_and_surfaces(load):
    route = load(OVAL, scale=2).routes["main"]
    assert (route.length, *route.widths(0)) == pytest.approx((2 * OVAL_LENGTH, 13, 9), rel=0.002)
    level = load(OVAL, width=20, surface="Wet Tarmac", verge="snow")
    assert list(ground(level, [(0, -9.5), (0, -15)])[1]) == ["wet-tarmac", "snow"]
    assert not load(OVAL, closed=False).routes["main"].closed


SAVED = {
    "decimal commas": OVAL.replace(",", ";").replace(".", ","),
    "tabs and CRLF": OVAL.replace(",", "\t").replace("\n", "\r\n"),
    "a BOM and titles": "\ufeffMy track,,,\nSurveyed in 2021,,,\n\n" + OVAL.removeprefix("# "),
    "empty rows": OVAL.replace("\n", "\n,,,\n\n"),
    "repeated points": joined("x,y,right,left\n", "{0},{1},{2},{3}\n{0},{1},{2},{3}") + ",".join(ROWS[0]),
    "other order and case": joined("Width Left (m),Note,Y [m],X [m],Width Right (m)\n", "{3},a,{1},{0},{2}"),
    "quoted, with the hash inside": joined('"y_m","# x_m","right","left"\n', '"{1}","{0}","{2}","{3}"'),
    "no header": joined("", "{}, {}, {}, {}"),
    "no header, but a title": joined("Oval\n", "{};{};{};{}").replace(".", ","),
    "spaces": joined("", "  {}   {} {} {}"),
    "quoted line breaks": joined(
        '"x\n(m)",y,right,left,"Notes,\nif any"\n', '{},{},{},{},"kerb\n\n# 1,2,3,4"'
    ),
    "stray quotation marks": joined('"Oval\nx,y,right,left,tyre\n# "new\n', '{},{},{},{},15" rim'),
    "dashes for units": joined("n,x,y,right,left\n-,m,[m],-,[-]\n", "1,{},{},{},{}"),
    "millimetres": joined("x_mm,y_mm,right_mm,left_mm\n", "{}e3,{}e3,{}e3,{}e3"),
}


@pytest.mark.parametrize("how", SAVED)
def test_a_csv_as_people_save_it_reads_like_a_clean_one(load, how):
    clean, route = load(OVAL).routes["main"], load(SAVED[how], "TRACK.CSV").routes["main"]
    assert route.points == pytest.approx(clean.points, abs=1e-6)
    assert route.widths(0) == pytest.approx((6.5, 4.5))


def test_a_csv_of_latitudes_and_longitudes(load):
    text = "Lat,Lon\n" + "".join(f"{lat},{lon}\n" for lon, lat in RING)
    assert load(text, encoding="utf-16").routes["main"].length == pytest.approx(OVAL_LENGTH, rel=0.002)


def test_latitudes_and_longitudes_in_radians(load):
    text = "lat,lon\nrad,rad\n" + "".join(f"{lat},{lon}\n" for lon, lat in np.radians(RING))
    assert load(text).routes["main"].length == pytest.approx(OVAL_LENGTH, rel=0.002)


def test_lines_are_joined_whichever_way_they_run_and_a_spur_is_left_out(load):
    spur = [RING[3], [7.0012, 44.9998]]
    text = features(back=RING[20:], spur=spur, far=RING[3:21], first=RING[3::-1])
    route = load(text, "track.geojson").routes["main"]
    assert route.closed and route.length == pytest.approx(OVAL_LENGTH, rel=0.002)
    chosen = load(text, "track.geojson", lines=["First", 2]).routes["main"]
    assert not chosen.closed and chosen.length == pytest.approx(75 + math.hypot(19.6, 22.2), rel=0.02)


def test_a_gpx_route_is_used_only_if_there_is_no_track(load):
    def gpx(*kinds):
        way = "".join(f'<POINT lat="{lat}" lon="{lon}"/>' for lon, lat in RING[:4])
        parts = {"track": f"<trk><trkseg>{way}</trkseg></trk>", "route": f"<rte>{way}</rte>"}
        tags = {"track": "trkpt", "route": "rtept"}
        return f'<gpx version="1.1">{"".join(parts[k].replace("POINT", tags[k]) for k in kinds)}</gpx>'

    for kinds in (["route"], ["route", "track"]):
        assert load(gpx(*kinds), "a.gpx").routes["main"].length == pytest.approx(75, abs=0.1)


def test_a_projected_polygon(load):
    # Web Mercator stretches lengths by 1 / cos(latitude).
    ring = [
        (math.radians(lon) * 6378137, math.asinh(math.tan(math.radians(lat))) * 6378137) for lon, lat in RING
    ]
    crs = {"type": "name", "properties": {"name": "urn:ogc:def:crs:EPSG::3857"}}
    level = load(json.dumps({"type": "Polygon", "crs": crs, "coordinates": [ring]}), "track.json")
    assert level.routes["main"].length == pytest.approx(OVAL_LENGTH, rel=0.002)


@pytest.mark.parametrize(
    ("name", "text", "options", "message"),
    [
        ("a.csv", "", {}, "no header row with columns x and y"),
        ("a.csv", "speed,rpm\n1,2\n3,4\n", {}, "no header row with columns x and y"),
        ("a.csv", "x,y\n", {}, "at least 2 points"),
        ("a.csv", "x,y\n1,1\n1,1\n1,1\n", {}, "at least 2 points"),
        ("a.csv", "x,y\n0,0\n5,nan\n", {}, "line 3: y must be a finite number"),
        ("a.csv", "x,y\n0,0\n#DIV/0!,5\n9,9\n", {}, "line 3: x must be a finite number"),
        ("a.csv", "x,y\n0,0\n5,5,1,5\n", {}, "line 3.*decimal commas"),
        ("a.csv", "x,y,width\n0,0,5\n9,0,-5\n", {}, "line 3.*cannot be negative"),
        ("a.csv", 'x,y,note\n0,0,"a\nb"\n5,5,"c\n9,9,d\n', {}, "line 4: a quotation mark is opened"),
        ("a.csv", "lat (gon),lon (gon)\n0,0\n0,1\n", {}, "is in 'gon'"),
        (
            "a.gpx",
            '<gpx><trk><trkseg><trkpt lat="inf" lon="1"/></trkseg></trk></gpx>',
            {},
            "not a place on Earth",
        ),
        ("a.csv", "x,y,left\n0,0,5\n9,0,5\n", {}, "one side only"),
        ("a.csv", "x (yd),y (yd)\n0,0\n9,0\n", {}, "is in 'yd'"),
        ("a.csv", "x,y\n0,0\n900000,0\n", {}, "limit of 100 km"),
        ("a.csv", OVAL, {"width": 5000}, "0.1 to 200 m wide"),
        ("a.csv", OVAL, {"up": "y"}, "up does not apply to a centre line"),
        ("a.csv", OVAL, {"widht": 5}, "did you mean 'width'"),
        ("a.csv", OVAL, {"scale": 0}, "scale must be from"),
        ("a.csv", OVAL, {"surface": "tarmak"}, "did you mean 'tarmac'"),
        ("a.geojson", "{", {}, "not valid JSON"),
        ("a.geojson", '{"type": "Point", "coordinates": [1, 2]}', {}, "no line"),
        ("a.geojson", features(a=[[0, 0], [5e5, 4e6]]), {}, "not a place on Earth"),
        ("a.geojson", features(a=[[0, 0], "b"]), {}, "a position must be"),
        ("a.geojson", features(main=RING), {"lines": "mian"}, "did you mean 'main'"),
        ("a.gpx", "<gpx><trk>", {}, "not valid GPX"),
        ("a.gpx", '<!DOCTYPE gpx [<!ENTITY a "b">]><gpx/>', {}, "entities"),
        ("a.kml", "", {}, r"those end in .*\.gpx"),
    ],
    ids=lambda value: str(value)[:20],
)
def test_bad_input_names_the_file_and_the_cause(load, name, text, options, message):
    with pytest.raises(ft.FishtailError, match=f"{name}.*{message}"):
        load(text, name, **options)


@pytest.mark.parametrize(
    "suffix", ["csv", "geojson", "gpx", "png", "npy", "glb", "obj", "stl", "toml", "yaml"]
)
def test_a_huge_or_a_missing_file_is_refused(tmp_path, suffix):
    path = tmp_path / f"level.{suffix}"
    with pytest.raises(ft.FileError, match="cannot read it"):
        ft.load_level(path)
    with path.open("wb") as file:
        file.truncate(2**29)
    with pytest.raises(ft.FileError, match="larger than the limit"):
        ft.load_level(path)


def test_the_plain_formats_need_no_extra(tmp_path):
    np.save(tmp_path / "hill.npy", np.zeros((9, 9)))
    script = f"""
import sys
sys.modules.update(dict.fromkeys(["trimesh", "PIL", "gpxpy", "pyproj", "scipy"]))
import fishtail as ft
for name in ["circuit", {str(tmp_path / "hill.npy")!r}, "oval.csv", "paddock.toml", "oval.gpx"]:
    print(ft.load_level(name).name)
"""
    run = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True, cwd=FIXTURES)
    assert run.stdout.split() == ["circuit", "hill", "oval", "Paddock"]
    assert "needs the 'formats' extra" in run.stderr
