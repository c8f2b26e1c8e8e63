"""The `list`, `new` and `run` commands, through the program's real entry point."""

import csv
import json
import sys
import tomllib

import pytest

import fishtail as ft

CONTROLS = "time,throttle,steer,handbrake\n0,1,0,0\n1.5,0.5,-0.25,0\n2.5,0,1,1\n"


def drive_by(fishtail, tmp_path, text, encoding="utf-8"):
    (tmp_path / "in.csv").write_bytes(text.encode(encoding))
    return fishtail("run sedan --seconds 3 --inputs in.csv --json")


def test_the_release_is_the_projects(fishtail, pytestconfig):
    release = tomllib.loads((pytestconfig.rootpath / "pyproject.toml").read_text())["project"]["version"]
    assert fishtail("--version") == (0, f"fishtail {release}\n", "")
    assert ft.__version__ == release


def test_list_names_every_class_and_level(fishtail):
    assert all(name in fishtail("list")[1] for name in [*ft.vehicle_names(), "flat", "town"])
    assert [
        vehicle["name"] for vehicle in json.loads(fishtail("list --json")[1])["vehicles"]
    ] == ft.vehicle_names()


def test_new_writes_a_file_that_drives_like_its_base_and_never_overwrites(fishtail, tmp_path):
    assert fishtail("new my-car.toml --base sedan")[0] == 0
    own, base = (json.loads(fishtail(f"run {name} --json")[1]) for name in ("my-car.toml", "sedan"))
    assert own["distance_m"] == base["distance_m"] > 50
    before = (tmp_path / "my-car.toml").read_text()
    code, _, errors = fishtail("new my-car.toml --base bus")
    assert (code, "--force" in errors, (tmp_path / "my-car.toml").read_text()) == (2, True, before)


@pytest.mark.parametrize("level", ["flat", "town"])
@pytest.mark.parametrize("name", ft.vehicle_names())
def test_the_demonstration_drives_every_class(fishtail, name, level):
    report = json.loads(fishtail(f"run {name} --level {level} --json")[1])
    assert (report["time_s"], report["collisions"]) == (10, 0)
    assert 5 < report["distance_m"] < report["max_speed_kmh"] / 3.6 * 10


def test_run_does_what_the_same_program_does(fishtail, tmp_path):
    report = json.loads(drive_by(fishtail, tmp_path, CONTROLS)[1])
    world = ft.World()
    car = world.spawn("sedan")
    for ticks, controls in ((90, (1, 0, 0, 0)), (60, (0.5, -0.25, 0, 0)), (30, (0, 1, 0, 1))):
        car.drive(*controls)
        world.step(ticks)
    assert report["state_hash"] == world.state_hash()


def test_telemetry_and_recording(fishtail, tmp_path):
    (tmp_path / "in.csv").write_text("time,throttle\n0,1\n")
    report = json.loads(
        fishtail("run compact --seconds 4 --inputs in.csv --out out.csv --record run.rec --json")[1]
    )
    rows = list(csv.DictReader((tmp_path / "out.csv").read_text().splitlines()))
    assert (len(rows), float(rows[-1]["time"])) == (240, 4)
    assert float(rows[-1]["x"]) == pytest.approx(report["distance_m"], abs=0.02)
    assert float(rows[-1]["speed"]) * 3.6 == pytest.approx(report["max_speed_kmh"], abs=0.1)
    assert ft.Recording(tmp_path / "run.rec").verify() == 240


@pytest.mark.parametrize("suffix", ["csv", "mcap"])
def test_run_writes_the_telemetry_that_the_same_program_does(fishtail, tmp_path, suffix):
    (tmp_path / "in.csv").write_text("time,throttle,steer\n0,1,0.3\n")
    assert fishtail(f"run semi --seconds 1.5 --inputs in.csv --out run.{suffix}")[0] == 0
    world = ft.World()
    car = world.spawn("semi")
    log = world.add_system(ft.Telemetry(car))
    car.drive(1, 0.3)
    world.step(90)
    log.save(tmp_path / f"own.{suffix}")
    assert (tmp_path / f"run.{suffix}").read_bytes() == (tmp_path / f"own.{suffix}").read_bytes()


def test_mcap_without_its_extra_is_refused_before_any_file_is_made(fishtail, tmp_path, monkeypatch):
    monkeypatch.setitem(sys.modules, "mcap", None)
    code, _, errors = fishtail("run --out run.mcap --record run.rec")
    assert (code, ".[telemetry]" in errors, list(tmp_path.iterdir())) == (2, True, [])


@pytest.mark.parametrize(
    ("text", "encoding"),
    [
        (CONTROLS.replace("\n", "\r\n"), "utf-8-sig"),
        (CONTROLS.replace(",", "\t"), "utf-16"),
        (CONTROLS.replace(",", ";").replace(".", ","), "cp1252"),
        (CONTROLS.replace(",", "   "), "utf-8"),
        (CONTROLS.replace(",", " , ").upper(), "utf-8"),
        ("Time trial, lap 1,,\n\n" + CONTROLS.replace("\n", "\n,,,\n"), "utf-8"),
        (CONTROLS.replace("handbrake\n", "handbrake\ns,-,-,-\n"), "utf-8"),
        ("sep=,\n# " + CONTROLS + "# the end", "utf-8"),
        (
            'Steer,"Time (ms)",Throttle [%],Handbrake,Notes\n'
            '0,0,100,FALSE,go\n-25%,1500,50,,"a, b"\n1,2500,0,TRUE,',
            "utf-8",
        ),
    ],
)
def test_inputs_as_people_save_them_read_like_clean_ones(fishtail, tmp_path, text, encoding):
    assert drive_by(fishtail, tmp_path, text, encoding)[:2] == drive_by(fishtail, tmp_path, CONTROLS)[:2]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("", "no header"),
        ("throttle,steer\n1,0", "no header row with a `time` column"),
        ("time,throttle", "no rows"),
        ("time,throtle\n0,1", "did you mean 'throttle'"),
        ("time,steer,Steer\n0,1,1", "two columns"),
        ("time,steer (deg)\n0,1", "not an angle"),
        ("time,throttle\n0,1\n1,nan", "line 3: throttle must be a finite number"),
        ("time,throttle\n0,80", "line 2: throttle must be from -1 to 1"),
        ("time,throttle\n2,1\n1,0", "line 3: time 1 is before 2"),
        ("time,throttle\n,1", "time is missing"),
        ("time,throttle\n0,0,5", "decimal commas"),
    ],
)
def test_bad_inputs_get_one_line_that_names_the_cause(fishtail, tmp_path, text, message):
    code, output, errors = drive_by(fishtail, tmp_path, text)
    assert (code, output, errors.count("\n")) == (2, "", 1)
    assert "in.csv" in errors
    assert message in errors


@pytest.mark.parametrize(
    "arguments",
    [
        "sedna",
        "--level twon",
        "--seconds -1",
        "--seconds nan",
        "--inputs gone.csv",
        "--record no/such.rec",
        "--record out.csv",
    ],
)
def test_a_refused_run_leaves_the_files_as_they_were(fishtail, tmp_path, arguments):
    (tmp_path / "out.csv").write_text("precious")
    assert fishtail(f"run {arguments} --out out.csv")[0] == 2
    assert {path.name: path.read_text() for path in tmp_path.iterdir()} == {"out.csv": "precious"}


def test_the_pilot_laps_and_plots(fishtail, tmp_path):
    report = json.loads(fishtail("run sports --level circuit --pilot --laps 2 --plot run.png --json")[1])
    standing_start, flying = report["lap_times_s"]
    assert (report["finished"], report["off_road_s"], report["collisions"]) == (True, 0, 0)
    assert flying < standing_start < report["time_s"] - flying
    assert report["distance_m"] == pytest.approx(2 * ft.load_level("circuit").routes[0].length, rel=0.04)
    assert report["final_speed_mps"] < 0.3
    assert (tmp_path / "run.png").read_bytes().startswith(b"\x89PNG")


def test_a_pilot_that_is_cut_short_or_too_wide_says_so(fishtail, tmp_path):
    assert (
        json.loads(fishtail("run offroader --level trail --pilot --seconds 3 --json")[1])["finished"] is False
    )
    (tmp_path / "path.csv").write_text("x,y\n" + "".join(f"{10 * i},0\n" for i in range(12)))
    report = json.loads(fishtail("run bus --level path.csv --width 2 --open --pilot --json")[1])
    assert report["off_road_s"] > report["time_s"] / 2


@pytest.mark.parametrize(
    ("arguments", "message"),
    [("--pilot", "no route"), ("--laps 2", "go with --pilot"), ("--level trail --pilot --laps 2", "is open")],
)
def test_a_pilot_that_cannot_drive_is_refused(fishtail, arguments, message):
    code, _, errors = fishtail(f"run {arguments}")
    assert (code, message in errors) == (2, True)
