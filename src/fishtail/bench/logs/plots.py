"""The plot of a fit to a log."""

import io

import numpy as np
from matplotlib.figure import Figure

from fishtail.bench.logs.windows import HZ, LEAD_IN, Windows
from fishtail.bench.plots import COLOURS
from fishtail.compute.records import Floats

_MOST_WINDOWS = 16
_LABELS = {
    "yaw_rate": "yaw rate (rad/s)",
    "side_speed": "sideways speed (m/s)",
    "side_acceleration": "sideways acceleration (m/s²)",
}


def picture(
    windows: Windows, errors: dict[str, Floats], r_squared: dict[str, float], kind: str, mark: str
) -> bytes:
    """`errors` are the base's and then the fitted car's. Windows stand side by side, evenly picked."""
    shown = np.unique(np.linspace(0, len(windows.time) - 1, _MOST_WINDOWS).round().astype(int))
    page = Figure(figsize=(13, 0.8 + 2.5 * len(errors)), layout="constrained")
    panels = page.subplots(len(errors), 1, sharex=True, squeeze=False)[:, 0]
    for axes, (name, (base, fitted)) in zip(panels, errors.items(), strict=True):
        logged = windows.channels[name][:, LEAD_IN:]
        lines = (
            ("log", logged, "0.15", 1.6),
            ("base", logged + base, COLOURS[4], 0.8),
            ("fitted", logged + fitted, COLOURS[5], 1.3),
        )
        for label, values, colour, width in lines:
            apart = np.pad(values[shown], ((0, 0), (0, HZ // 3)), constant_values=np.nan)
            axes.plot(apart.ravel(), color=colour, linewidth=width, label=label)
        margin = 0.2 * np.ptp(logged[shown]) + 1e-6
        axes.set(ylabel=_LABELS[name], ylim=(logged[shown].min() - margin, logged[shown].max() + margin))
        axes.set_title(f"R² {r_squared[name]:.4f}", loc="right", fontsize=10)
        axes.set_xticks(
            np.arange(len(shown)) * apart.shape[1], [f"{time:.0f}" for time in windows.time[shown, LEAD_IN]]
        )
        axes.margins(x=0.005)
        axes.grid(color="0.92")
        axes.spines[["top", "right"]].set_visible(False)
    panels[0].set_title(
        f"{len(shown)} of the {len(windows.time)} windows that the fit did not see", loc="left"
    )
    page.legend(*panels[0].get_legend_handles_labels(), loc="outside upper center", ncols=3, frameon=False)
    panels[-1].set_xlabel("where each window starts in the log (s)")
    content = io.BytesIO()
    page.savefig(content, format=kind, dpi=100, metadata={"Creator": mark})
    return content.getvalue()
