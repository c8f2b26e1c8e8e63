"""Writes catalogue.md from the bench's figures."""

from pathlib import Path

import fishtail as ft
from fishtail.bench import measure_all
from fishtail.bench.figures import FIGURES

COLUMNS = {
    "accel_0_100_s": "0 to 100 km/h (s)",
    "quarter_mile_s": "Quarter mile (s)",
    "top_speed_kmh": "Top speed (km/h)",
    "brake_50_0_m": "50 to 0 km/h (m)",
    "turning_circle_m": "Turning circle (m)",
    "skidpad_g": "Skidpad (g)",
    "handbrake_rotation_deg": "Handbrake turn (°)",
}
OPENING = """# The catalogue

Choose a built-in vehicle by its [bench](bench.md) figures, on tarmac at assist 0. A dash means it is
too slow for the test. `make catalogue` writes this page, and `fishtail bench NAME` gives every figure.
"""
PUBLISHED = {
    "accel_0_100_s": 4.9,
    "top_speed_kmh": 317,
    "brake_100_0_m": "24.5, with its brake assist",
    "skidpad_g": 1.02,
    "step_overshoot_pct": 17.6,
    "step_rise_ms": 167,
    "key_yaw_120_deg_s": 18,
    "key_yaw_150_deg_s": 15,
    "key_yaw_200_deg_s": 11,
}
COMPARISON = """## The `gt` beside its original

It is tuned after the car of [Threejs-Punk](https://andersonmancini.dev/blog/vehicle-physics), whose published
figures are without the turn assist. Ours turns less at full steering, which [tuning](tuning.md) can change.
"""


def table(rows: list[list[str]]) -> list[str]:
    return [*(f"| {' | '.join(row)} |" for row in rows), ""]


def comparison() -> list[str]:
    results = [ft.measure("gt", PUBLISHED, assist=assist) for assist in (0, 1)]
    rows = [["Figure", "Published", "Assist 0", "Assist 1"], ["---"] + ["---:"] * 3]
    for key, published in PUBLISHED.items():
        figure = FIGURES[key]
        rows.append(
            [f"{figure.label} ({figure.unit})", str(published), *(figure.show(r[key]) for r in results)]
        )
    return [COMPARISON, *table(rows)]


def page() -> str:
    results, lines = measure_all(ft.vehicle_names(), COLUMNS), [OPENING]
    for model in ("sim", "street"):
        headings = ["Class", "Character", "Drive", "Mass (kg)", *COLUMNS.values()]
        rows = [headings, ["---"] * 3 + ["---:"] * (len(headings) - 3)]
        for result in results:
            if (spec := result.spec).model == model:
                figures = [FIGURES[key].show(value) for key, value in result.items()]
                rows.append(
                    [f"`{spec.name}`", spec.description, spec.drivetrain, f"{spec.mass:,.0f}", *figures]
                )
        lines += [f"## The `{model}` model\n", *table(rows)]
    return "\n".join(lines + comparison())


if __name__ == "__main__":
    Path(__file__).with_suffix(".md").write_text(page(), encoding="utf-8")
