"""The report's plots, as SVG. They hold no user's text: the page names the colours."""

import io
from typing import Any, NamedTuple

from fishtail.bench.manoeuvres import lane_change_course
from fishtail.bench.runner import Result

# Okabe and Ito's, which the colour-blind can tell apart.
COLOURS = ("#0072b2", "#d55e00", "#009e73", "#cc79a7", "#e69f00", "#56b4e9", "#000000")
DASHES = ("solid", "dashed", "dotted", "dashdot")


class Plot(NamedTuple):
    title: str
    caption: str
    x: str
    y: str


PLOTS = {
    "acceleration": Plot("Acceleration", "Full throttle from rest.", "time (s)", "speed (km/h)"),
    "brake_100_0_m": Plot("Braking", "Full brakes from 100 km/h.", "distance (m)", "speed (km/h)"),
    "skidpad": Plot(
        "Skidpad", "More and more lock at 80 km/h.", "steering angle (deg)", "lateral acceleration (g)"
    ),
    "understeer": Plot(
        "Understeer",
        "Lock beyond what the circle needs. A rising line is understeer.",
        "lateral acceleration (g)",
        "extra steering (deg)",
    ),
    "step": Plot("Step steer", "To 4 m/s² at 120 km/h.", "time (s)", "yaw rate (% of steady)"),
    "handbrake": Plot("Handbrake turn", "Full lock and handbrake at 50 km/h.", "time (s)", "heading (deg)"),
    "lane_change": Plot(
        "Lane change",
        "The fastest clean run. The cones are the first vehicle's.",
        "along (m)",
        "to the left (m)",
    ),
    "sine": Plot(
        "Sine with dwell", "The largest amplitude. Steering ends at 1.93 s.", "time (s)", "yaw rate (deg/s)"
    ),
}


def style_of(number: int) -> tuple[str, str]:
    return COLOURS[number % len(COLOURS)], DASHES[number // len(COLOURS) % len(DASHES)]


def plot_curves(name: str, results: list[Result]) -> bytes | None:
    """None if no vehicle did the manoeuvre."""
    import matplotlib as mpl
    from matplotlib.figure import Figure

    drawn = [(number, result) for number, result in enumerate(results) if name in result._curves]
    if not drawn:
        return None
    figure = Figure(figsize=(5.2, 3.3))
    axes = figure.add_axes((0.13, 0.15, 0.84, 0.82))
    for number, result in drawn:
        colour, dash = style_of(number)
        axes.plot(*result._curves[name], color=colour, linestyle=dash, linewidth=1.7)
    if name == "lane_change":
        _draw_cones(axes, drawn[0][1].spec.width)
    axes.set(xlabel=PLOTS[name].x, ylabel=PLOTS[name].y)
    axes.grid(color="0.92")
    axes.spines[["top", "right"]].set_visible(False)
    picture = io.BytesIO()
    with mpl.rc_context({"svg.hashsalt": name}):  # With no date either, equal results give equal pages.
        figure.savefig(picture, format="svg", metadata={"Date": None})
    return picture.getvalue()


def _draw_cones(axes: Any, width: float) -> None:
    for number in range(3):
        start, end, *edges = lane_change_course.lane(number, width)
        places = [start - lane_change_course.ENTRY + (end - start) * cone / 4 for cone in range(5)]
        for edge in edges:
            axes.plot(places, [edge] * len(places), "^", color="0.55", markersize=4)
