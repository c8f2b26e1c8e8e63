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

Every built-in class on the [bench](bench.md), on tarmac with the assist dial at 0. A dash is a test
that it is too slow for. `make catalogue` writes this page, and `fishtail bench NAME` gives every figure.
"""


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
        lines += [f"## The `{model}` model\n", *(f"| {' | '.join(row)} |" for row in rows), ""]
    return "\n".join(lines)


if __name__ == "__main__":
    Path(__file__).with_suffix(".md").write_text(page(), encoding="utf-8")
