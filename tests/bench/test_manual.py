"""What the manual says of the bench is measured."""

import re
import runpy
from pathlib import Path

import pytest

import fishtail as ft
from fishtail.bench import check, measure_all
from fishtail.bench.figures import FIGURES
from fishtail.bench.spec_keys import value_at, with_values

DOCS = Path(__file__).parents[2] / "docs"
TUNING = (DOCS / "tuning.md").read_text(encoding="utf-8")
NUMBER = re.compile(r"\d+(?:\.\d+)?")
CARS = {"street": ("compact", "sedan"), "sim": ("hatchback", "rally")}


def advice():
    for way, figure, *cells in re.findall(
        r"^\|.*?\| (Less|More) `(\w+)` \|(.*)\|(.*)\|$", TUNING, re.MULTILINE
    ):
        for model, cell in zip(CARS, cells, strict=True):
            for verb, key in re.findall(r"(raise|lower) `(.+?)`", cell.lower()):
                yield model, verb, key, way, figure


def with_its_symptom(spec, figure):
    """The catalogue's cars do not spin, some sit on their limiters, and most have no geometry."""
    if FIGURES[figure].manoeuvre == "steady_corner" or figure in ("ackermann_pct", "steering_lightening_pct"):
        geometry = {"camber": -0.02, "camber_gain": -0.5, "roll_camber": 1, "roll_centre_height": 0.15}
        geometry |= {"toe": 0.002, "toe_gain": 0.05, "roll_steer": 0.05}
        return spec.replace(front_geometry=geometry, rear_geometry=geometry, caster=0.06, ackermann=0.6)
    if figure == "sine_dwell_early_pct":
        return spec.replace(rear_tyre={"grip": 0.9}, aids={"stability_control": False})
    return (
        spec.replace(top_speed=90, drag_area=2.0)
        if (figure, spec.model) == ("top_speed_kmh", "sim")
        else spec
    )


@pytest.mark.parametrize(("model", "verb", "key", "way", "figure"), list(advice()))
def test_each_piece_of_advice_moves_its_figure_the_right_way(model, verb, key, way, figure):
    for name in CARS[model]:
        spec = with_its_symptom(ft.load_vehicle(name), figure)
        value = value_at(spec, key)
        tuned = with_values(spec, {key: value + abs(value) * (0.25 if verb == "raise" else -0.2)})
        before, after = (result[figure] for result in measure_all([spec, tuned], [figure]))
        assert (after - before) / abs(before) * (1 if way == "More" else -1) > 0.015


def test_all_of_the_advice_was_read():
    table = TUNING[TUNING.index("| Symptom") : TUNING.index("Some things")]
    assert len(list(advice())) == len(re.findall(r"raise|lower", table.lower())) > 0


def test_the_corvette_is_fitted_as_shown(tmp_path):
    (tmp_path / "c7.toml").write_text(re.search(r"```toml\n(.*?)```", TUNING, re.DOTALL)[1])
    targets = {key: float(value) for key, value in re.findall(r"--target (\w+)=([\d.]+)", TUNING)}
    fitted = ft.fit(tmp_path / "c7.toml", targets, keep=re.search(r"--keep ([\w,]+)", TUNING)[1].split(","))
    fitted.save(tmp_path / "corvette.toml")
    result = ft.measure(tmp_path / "corvette.toml", targets)
    assert (len(targets), result.spec.mass) == (4, 1496)
    assert dict(result) == pytest.approx(targets, rel=0.02)


def test_the_bench_s_page_has_every_figure_and_an_envelope_that_reads(tmp_path):
    page = (DOCS / "bench.md").read_text(encoding="utf-8")
    assert [key for key in FIGURES if f"`{key}`" not in page] == []
    (tmp_path / "envelope.toml").write_text(re.search(r"```toml\n(.*?)```", page, re.DOTALL)[1])
    result = ft.measure(ft.load_vehicle("sedan").replace(name="my-car"))
    assert [fault.split()[1] for fault in check(result, tmp_path / "envelope.toml")] == [
        "accel_0_100_s",
        "top_speed_kmh",
    ]


def test_the_catalogue_is_up_to_date():
    """If it is not, run `make catalogue`."""
    pages = (
        (DOCS / "catalogue.md").read_text(encoding="utf-8"),
        runpy.run_path(str(DOCS / "catalogue.py"))["page"](),
    )
    written, measured = ([float(number) for number in NUMBER.findall(page)] for page in pages)
    assert NUMBER.sub("", pages[0]) == NUMBER.sub("", pages[1])
    assert written == pytest.approx(measured, rel=0.05)
