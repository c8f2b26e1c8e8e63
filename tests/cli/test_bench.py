"""The `bench`, `fit` and `sweep` commands."""

import csv
import json
import math
import re
from html.parser import HTMLParser

import pytest

import fishtail as ft

NAME = '<script>alert("x")</script> [bold]&amp;'


class Page(HTMLParser):
    def __init__(self, text):
        super().__init__()
        self.tags, self.texts, self.links = [], [], []
        self.feed(text)

    def handle_starttag(self, tag, attributes):
        self.tags.append(tag)
        self.links += [value for name, value in attributes if name in ("src", "href")]

    def handle_data(self, text):
        self.texts.append(text)


def test_bench_maps_each_vehicle_to_its_figures(fishtail):
    code, output, _ = fishtail("bench gt bicycle bicycle --assist 1 --surface wet-tarmac --json")
    report = json.loads(output)
    assert (code, list(report)) == (0, ["gt", "bicycle", "bicycle (2)"])
    assert report["gt"].pop("reasons") == {}
    assert report["gt"] == pytest.approx(dict(ft.measure("gt", assist=1, surface="wet-tarmac")), rel=1e-5)
    promised = "accel_0_100_s top_speed_kmh brake_100_0_m skidpad_g step_overshoot_pct step_rise_ms"
    assert set(promised.split()) < set(report["gt"])
    assert report["bicycle"]["accel_0_100_s"] is None
    assert "100 km/h" in report["bicycle"]["reasons"]["accel_0_100_s"]


def test_vehicles_print_side_by_side_and_a_name_stays_text_in_the_report(fishtail, tmp_path):
    (tmp_path / "odd.toml").write_text(f"base = 'sedan'\nname = '{NAME}'")
    code, output, _ = fishtail("bench odd.toml bicycle --report out.html")
    mark = re.search(r"^0 to 100 km/h +s +\d\.\d\d +- (\[\d\])$", output, re.MULTILINE)[1]
    assert (code, f"{mark} it does not reach 100 km/h" in output) == (0, True)
    page = Page((tmp_path / "out.html").read_text())
    assert (NAME in page.texts, "script" in page.tags, page.tags.count("img")) == (True, False, 8)
    assert all(link.startswith("data:") for link in page.links)


def test_check_exits_with_1_and_names_each_figure_out_of_range(fishtail, tmp_path):
    (tmp_path / "good.toml").write_text("top_speed_kmh = [100, 200]")
    (tmp_path / "bad.toml").write_text(
        "top_speed_kmh = [100, 200]\nskidpad_g.max = 1\nbrake_100_0_m.min = 30"
    )
    assert fishtail("bench sedan --check good.toml")[0] == 0
    code, output, errors = fishtail("bench sedan --check bad.toml --json")
    assert (code, list(json.loads(output))) == (1, ["sedan"])
    assert re.findall(r"^sedan: (\w+)", errors, re.MULTILINE) == ["skidpad_g", "brake_100_0_m"]


def test_fit_writes_a_car_that_the_bench_confirms(fishtail):
    targets = "--target accel_0_100_s=4.2 --target top_speed_kmh=250"
    code, output, errors = fishtail(f"fit sports {targets} --keep mass,friction --out car.toml --json")
    assert (code, json.loads(output)["missed"]) == (0, {})
    assert all(line.startswith(("Fitting", "Fishtail is")) for line in errors.splitlines())
    car = json.loads(fishtail("bench car.toml --json")[1])["car"]
    assert (car["accel_0_100_s"], car["top_speed_kmh"]) == pytest.approx((4.2, 250), rel=0.02)


def test_fit_exits_with_1_and_says_by_how_much_it_missed(fishtail, tmp_path):
    code, output, errors = fishtail("fit van --target turning_circle_m=2 --out car.toml")
    assert (code, "the nearest" in output, "(missed)" in (tmp_path / "car.toml").read_text()) == (
        1,
        True,
        True,
    )
    assert re.search(r"turning_circle_m is [\d.]+, [\d.]+ % over its target of 2", errors)


def test_sweep_writes_rows_and_a_plot_and_then_has_nothing_left_to_do(fishtail, tmp_path):
    command = (
        "sweep sedan --vary mass=900:1500:4 --vary drivetrain=front,all --figure accel_0_100_s --out r.csv"
    )
    code, output, _ = fishtail(command)
    assert (code, "mass moves accel_0_100_s +" in output) == (0, True)
    rows = list(csv.DictReader((tmp_path / "r.csv").read_text().splitlines()))
    assert [row["mass"] for row in rows if row["drivetrain"] == "all"] == ["900", "1100", "1300", "1500"]
    assert (tmp_path / "r.png").read_bytes().startswith(b"\x89PNG")
    assert json.loads(fishtail(f"{command} --json")[1])["resumed"] == 8


@pytest.mark.parametrize(
    ("command", "named"),
    [
        ("bench sedna", "did you mean 'sedan'"),
        ("bench mine.toml --report root.toml", "one would overwrite the other"),
        ("bench sedan --report no/out.html", "its folder is missing"),
        ("bench sedan --check mine.toml", "unknown figure 'base'"),
        ("fit sedan --target speed=3 --out a.toml", "unknown target 'speed'"),
        ("fit sedan --target skidpad_g --out a.toml", "a name and a value"),
        ("fit sedan --target skidpad_g=1,5 --out a.toml", "skidpad_g must be a finite number, got '1,5'"),
        ("fit sedan --target skidpad_g=1 --target skidpad_g=2", "given twice"),
        ("fit mine.toml --target skidpad_g=2 --out root.toml", "one would overwrite the other"),
        ("sweep sedan --vary mass=900:1500 --out a.csv", "FIRST:LAST:COUNT"),
        ("sweep sedan --vary friction=1:2:0.1 --out a.csv", "not a step"),
        ("sweep sedan --vary mass=900,1000 --out a.csv --plot a.gif", ".png, .svg or .pdf"),
        ("sweep sedan --vary mass=900,1000 --out photo.csv", "photo.png: it exists"),
        ("sweep sedan --vary mass=900,1000 --out a.csv --scheduler=", "scheduler must be text"),
    ],
)
def test_a_refusal_is_one_line_and_changes_no_file(fishtail, tmp_path, command, named):
    files = {"root.toml": 'base = "van"', "mine.toml": 'base = "root.toml"', "photo.png": "holiday"}
    for name, text in files.items():
        (tmp_path / name).write_text(text)
    code, output, errors = fishtail(command)
    assert (code, output, errors.count("\n"), named in errors) == (2, "", 1, True), errors
    assert {path.name: path.read_text() for path in tmp_path.iterdir()} == files


def test_fit_to_a_log_writes_the_car_and_its_plot_and_keeps_the_log(fishtail, tmp_path):
    rows = "".join(f"{i / 20},{1 if i < 50 else 0.05},{0.5 * math.sin(i / 9):.3f}\n" for i in range(260))
    (tmp_path / "inputs.csv").write_text(f"time,throttle,steer\n{rows}")
    (tmp_path / "true.toml").write_text(
        'base = "electric"\nmotors.braking = 0\nfront_tyre.cornering_stiffness = 9'
    )
    assert fishtail("run true.toml --level flat --seconds 13 --inputs inputs.csv --out log.csv")[0] == 0
    code, out, _ = fishtail("fit electric --log log.csv --out car.toml --keep rear_tyre,axles,inertia")
    assert (code, "unseen windows" in out, "could not determine" in out) == (0, True, True)
    assert ft.load_vehicle("car.toml").front_tyre.cornering_stiffness == pytest.approx(9, rel=0.15)
    assert (tmp_path / "car.png").read_bytes().startswith(b"\x89PNG")
    for flags, message in (
        ("--log log.csv --out log.csv", "overwrite"),
        ("--log log.csv --target skidpad_g=1", "either"),
        ("--log inputs.csv", "a column is missing"),
        ("", "either"),
    ):
        code, _, errors = fishtail(f"fit gt {flags}")
        assert (code, message in errors) == (2, True)
