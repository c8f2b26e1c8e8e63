"""Sweeps: their rows, their file, and picking up where one stopped."""

import csv
import itertools

import pytest
from proving_ground import KMH, PLAIN_CAR

import fishtail as ft
from fishtail.bench.sweeping import executors
from fishtail.compute import sources
from fishtail.world.files import stored_state

FIGURES = ["brake_100_0_m", "turning_circle_m"]
VARY = {"mass": [900, 1200, 1500], "brake_force": [3000, 4000, 5000, 6000]}


def sweep(out=None, vary=VARY, vehicle=PLAIN_CAR, **options):
    return ft.sweep(vehicle, vary, FIGURES, out=out, **options)


def interrupt(share):
    raise KeyboardInterrupt


def test_rows_follow_mechanics_and_effects_say_what_moves_what():
    swept = sweep()
    assert [(row["mass"], row["brake_force"]) for row in swept.rows] == list(
        itertools.product(*VARY.values())
    )
    for row in swept.rows:
        assert row["brake_100_0_m"] == pytest.approx(
            row["mass"] * (100 * KMH) ** 2 / 2 / row["brake_force"], rel=0.01
        )
    by_force = (1 / 6 - 1 / 3) / (sum(1 / n for n in (3, 4, 5, 6)) / 4)
    assert swept.effects["brake_100_0_m"] == pytest.approx({"mass": 50, "brake_force": 100 * by_force}, abs=1)
    assert swept.effects["turning_circle_m"] == pytest.approx({"mass": 0, "brake_force": 0}, abs=0.5)


def test_parts_lists_choices_and_conditions_can_all_vary():
    gt = ft.load_vehicle("gt")
    vary = {
        "Tyre.Grip": [0.9],
        "axles[1].track": [1.5],
        "aids.abs": [False],
        "surface": ["Gravel"],
        "assist": [0, 1],
    }
    axles = [gt.axles[0], {"x": gt.axles[1].x, "track": 1.5}]
    spec = gt.replace(tyre={"grip": 0.9}, axles=axles, aids={"abs": False})
    for assist, row in enumerate(sweep(None, vary, gt).rows):
        expected = ft.measure(spec, FIGURES, assist=assist, surface="gravel")
        assert {key: row[key] for key in FIGURES} == pytest.approx(dict(expected), rel=1e-5)


def test_a_point_that_makes_no_vehicle_is_a_row_with_a_reason(tmp_path):
    swept = sweep(None, {"suspension_travel": [0.2, 0.4], "suspension_length": [0.3, 0.5]})
    assert [row["brake_100_0_m"] is None for row in swept.rows] == [False, False, True, False]
    assert "suspension_travel (0.4 m) must be at most" in swept.rows[2]["reasons"]
    swept.plot(tmp_path / "plot.svg")
    assert "suspension_travel: 0.2, 0.4" in (tmp_path / "plot.svg").read_text()


def test_a_sweep_cut_off_at_any_byte_resumes_to_the_same_file(tmp_path):
    out = tmp_path / "results.csv"
    rows, whole = sweep(out).rows, out.read_bytes()
    ninth = len(b"".join(whole.splitlines(keepends=True)[:10]))
    for size, kept in [(ninth, 9), (ninth - 1, 9), (ninth - 2, 8), (ninth + 7, 9), (0, 0), (len(whole), 12)]:
        out.write_bytes(whole[:size])
        swept = sweep(out)
        assert (swept.resumed, swept.rows, out.read_bytes()) == (kept, rows, whole)


def test_an_interrupt_keeps_its_rows_and_a_finer_grid_uses_them(tmp_path):
    out = tmp_path / "results.csv"
    with pytest.raises(KeyboardInterrupt):
        sweep(out, progress=interrupt)
    kept = len(out.read_text().splitlines()) - 1
    assert sweep(out).resumed == kept > 0
    assert sweep(out, VARY | {"mass": [900, 1050, 1200, 1500]}).resumed == 12


def test_it_resumes_from_the_file_as_a_spreadsheet_saves_it(tmp_path):
    out = tmp_path / "results.csv"
    rows = sweep(out).rows
    out.write_bytes(
        out.read_text().replace(",", ";").replace(".", ",").replace("\n", "\r\n").encode("utf-8-sig")
    )
    swept = sweep(out)
    assert (swept.resumed, swept.rows) == (12, rows)


@pytest.mark.parametrize(
    "other",
    [
        {"vehicle": "van"},
        {"surface": "ice"},
        {"vary": VARY | {"mass": [900]}},
        {"vary": {"mass": [900]}},
        None,
    ],
)
def test_a_file_that_holds_anything_else_is_kept_unless_forced(other, tmp_path):
    out = tmp_path / "results.csv"
    sweep(out) if other else out.write_text("name,price\nbolt,3\n")
    before = out.read_bytes()
    with pytest.raises(ft.FileError, match="--force"):
        sweep(out, **other or {})
    assert out.read_bytes() == before
    assert sweep(out, force=True, **other or {}).resumed == 0


def test_text_cannot_become_a_formula_and_numbers_stay_numbers(tmp_path):
    names = ["=1+1", "+x", "-x", "@SUM(A1)", " =2", "a;=3", '#1 "b", $\\c$']
    vary, out = {"name": names, "centre_of_mass_x": [-0.1]}, tmp_path / "results.csv"
    sweep(out, vary).plot(tmp_path / "plot.png")
    _, *rows = csv.reader(out.read_text().splitlines())
    assert [row[0] for row in rows] == [*(f"'{name}" for name in names[:5]), "a;'=3", f"'{names[6]}"]
    assert {row[1] for row in rows} == {"-0.1"}
    assert [row["name"] for row in sweep(out, vary).rows] == names


@pytest.mark.parametrize(
    ("vary", "named"),
    [
        ({"mas": [1]}, "did you mean 'mass'"),
        ({"mass": [900, -5]}, "mass must be from 0.01"),
        ({"mass": []}, "the values of mass"),
        ({"mass": 900}, "the values of mass"),
        ({"mass": [float("nan")]}, "each value of mass"),
        ({"drivetrain": ["front", "back"]}, "unknown drivetrain 'back'"),
        ({"surface": ["mud"]}, "unknown surface 'mud'"),
        ({"mass": [1], "Mass": [2]}, "mass is varied twice"),
        ({"mass": range(1, 1000), "friction": range(200)}, "199,800 points, and the limit is 100,000"),
        ({"mass": itertools.count(1)}, "the limit is 100,000"),
        ({}, "at least one key"),
    ],
)
def test_a_refusal_names_its_cause_and_writes_nothing(vary, named, tmp_path):
    with pytest.raises(ft.InputError, match=named):
        sweep(tmp_path / "results.csv", vary)
    assert list(tmp_path.iterdir()) == []


@pytest.mark.parametrize("changed", ["common", "compute", "vehicle", "bench", "numpy", "numba"])
def test_rows_and_workers_of_another_build_are_refused(tmp_path, monkeypatch, request, changed):
    sweep(tmp_path / "a.csv", {"mass": [900]})
    before, source_of = stored_state.build_id(), sources.source_of
    edits = {f"fishtail.{changed}.__init__": sources.Source("changed", ())}
    monkeypatch.setattr(sources, "source_of", lambda module: edits.get(module) or source_of(module))
    if changed in ("numpy", "numba"):
        monkeypatch.setattr(f"{changed}.__version__", "99.0")
    stored_state.build_id.cache_clear()
    request.addfinalizer(stored_state.build_id.cache_clear)
    with pytest.raises(ft.FileError, match="build"):
        sweep(tmp_path / "a.csv", {"mass": [900]})
    with pytest.raises(ft.FishtailError, match="another build"):
        executors._measure_on_worker([], FIGURES, before)
