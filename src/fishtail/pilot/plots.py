"""A picture of a pilot's run."""

from typing import BinaryIO

import numpy as np

from fishtail.pilot.measured_run import PilotRun


def plot_run(pilot_run: PilotRun, title: str, file: BinaryIO) -> None:
    from matplotlib.figure import Figure

    route = pilot_run.route
    x, y, progress, speed, error, pitch, roll = np.array(pilot_run.trace).reshape(-1, 7).T
    figure = Figure(figsize=(12, 6.5), layout="constrained")
    figure.suptitle(title, parse_math=False)
    axes = figure.subplot_mosaic("ms;me;ma", width_ratios=(1.2, 1))

    along = np.linspace(0, route.length, 3000)
    middle, heading = route.sample(along), route.headings(along)
    for side, width in zip((1, -1), route.widths(along), strict=True):
        edge = middle[:, 0] - side * width * np.sin(heading), middle[:, 1] + side * width * np.cos(heading)
        axes["m"].plot(*edge, color="0.55", linewidth=0.7)
    figure.colorbar(axes["m"].scatter(x, y, c=speed * 3.6, s=2), label="km/h", shrink=0.6)
    axes["m"].set(xlabel="x (m)", ylabel="y (m)")
    axes["m"].set_aspect("equal", adjustable="datalim")

    axes["s"].plot(progress, speed * 3.6)
    axes["s"].set(ylabel="speed (km/h)")
    axes["e"].plot(progress, error)
    axes["e"].set(ylabel="left of the middle (m)")
    axes["a"].plot(progress, np.degrees(pitch), label="pitch")
    axes["a"].plot(progress, np.degrees(roll), label="roll")
    axes["a"].set(xlabel="along the route (m)", ylabel="degrees")
    axes["a"].legend()
    figure.savefig(file, format="png", dpi=100)
