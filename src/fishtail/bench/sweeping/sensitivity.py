"""Which parameter moves which figure, as numbers and as a picture."""

import io
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from fishtail.bench.figures import FIGURES, VERDICTS
from fishtail.bench.plots import style_of
from fishtail.bench.sweeping.grid import Row, Value
from fishtail.compute.records import Floats

PLOT_MARK = "Fishtail sweep"

_PANELS_ACROSS, _MAX_PANELS = 3, 12
_MIN_SHOWN = 0.5  # per cent


class Sensitivity:
    """A parameter's curve is a figure's mean at each of its values, over all values of the others.

    Its effect is that curve's range, in per cent of the figure's mean. It is negative where the least of the
    curve comes after the most, and None where fewer than two of the values give the figure at all.
    """

    def __init__(self, axes: Mapping[str, Sequence[Value]], figures: list[str], rows: Sequence[Row]) -> None:
        self._axes, shape = axes, [len(values) for values in axes.values()]
        self._curves: dict[str, dict[str, Floats]] = {}
        self.sizes: dict[str, dict[str, float | None]] = {}
        for figure in figures:
            table = np.array([row[figure] for row in rows], float).reshape(shape)
            if np.isnan(table).all():
                continue
            scale = 1.0 if figure in VERDICTS else max(np.nanmean(np.abs(table)), FIGURES[figure].min_scale)
            self._curves[figure] = {key: _curve(table, axis) for axis, key in enumerate(axes)}
            self.sizes[figure] = {key: _size(curve, scale) for key, curve in self._curves[figure].items()}

    def strongest(self, key: str, count: int) -> list[tuple[str, float]]:
        moved = [
            (name, size) for name, sizes in self.sizes.items() if abs(size := sizes[key] or 0) >= _MIN_SHOWN
        ]
        return sorted(moved, key=lambda pair: -abs(pair[1]))[:count]

    def picture(self, title: str, kind: str) -> bytes:
        from matplotlib.figure import Figure

        ranked = sorted(
            self.sizes, key=lambda name: -max(abs(size or 0) for size in self.sizes[name].values())
        )
        shown = [name for name in self.sizes if name in ranked[:_MAX_PANELS]]
        across = max(min(len(shown), _PANELS_ACROSS), 1)
        down = max(-(-len(shown) // across), 1)
        widths = (2.7 + 0.6 * len(self._axes), max(3.0 * across, 5.0))
        height = max(0.28 * len(self.sizes) + 2.4, 2.0 * down + 1.8)
        page = Figure(figsize=(sum(widths), height), layout="constrained")
        page.suptitle(f"What moves the figures of {title[:60]}", parse_math=False)
        halves = page.add_gridspec(1, 2, width_ratios=widths)
        left, right = page.add_subfigure(halves[0]), page.add_subfigure(halves[1])
        if shown:
            self._draw_table(left.subplots())
            for number, name in enumerate(shown, 1):
                lines = self._draw_curves(right.add_subplot(down, across, number), name)
            legend = right.legend(
                lines, map(_span, self._axes, self._axes.values()), loc="outside lower center"
            )
            for text in legend.get_texts():
                text.set_parse_math(False)
        else:
            page.text(0.5, 0.5, "No point has any figure. The rows give the reasons.", ha="center")
        picture = io.BytesIO()
        page.savefig(picture, format=kind, dpi=100, metadata={"Creator": PLOT_MARK})
        return picture.getvalue()

    def _draw_table(self, axes: Any) -> None:
        table = np.array([list(sizes.values()) for sizes in self.sizes.values()], float)
        reach = float(np.clip(np.abs(np.nan_to_num(table)).max(), 5, 60))
        axes.imshow(table, cmap="RdBu_r", vmin=-reach, vmax=reach, aspect="auto")
        for (row, column), size in np.ndenumerate(table):
            text = "-" if np.isnan(size) else f"{size:+.0f}" if abs(size) > _MIN_SHOWN else ""
            colour = "white" if abs(size) > 0.6 * reach else "black"
            axes.text(column, row, text, ha="center", va="center", color=colour, fontsize=9)
        axes.set_yticks(range(len(table)), self.sizes, fontsize=9)
        axes.set_xticks(range(len(self._axes)), self._axes, rotation=35, ha="right", fontsize=9)
        axes.set_title("Change, in % of the mean", fontsize=10)

    def _draw_curves(self, axes: Any, figure: str) -> list[Any]:
        lines = []
        for number, (key, curve) in enumerate(self._curves[figure].items()):
            (colour, dash), values = style_of(number), self._axes[key]
            marker = "o" if len(values) < 25 else ""
            lines += axes.plot(
                _places(values), curve, color=colour, linestyle=dash, marker=marker, markersize=3
            )
        axes.set_title(figure + " (share that pass)" * (figure in VERDICTS), fontsize=10)
        if len(self._axes) > 1:
            axes.set_xticks([0, 1], ["first", "last"])
        else:
            ticks = np.unique(np.linspace(0, len(values) - 1, 4).round().astype(int))
            axes.set_xticks(_places(values)[ticks], [_text(values[i]) for i in ticks], parse_math=False)
        axes.tick_params(labelsize=8)
        axes.ticklabel_format(axis="y", useOffset=False)
        axes.grid(color="0.92")
        axes.spines[["top", "right"]].set_visible(False)
        return lines


def _curve(table: Floats, axis: int) -> Floats:
    """Lines through the grid that have gaps would tilt the mean, so only the fullest are taken."""
    lines = np.moveaxis(table, axis, -1).reshape(-1, table.shape[axis])
    known = ~np.isnan(lines)
    curve: Floats = lines[(known == known[known.sum(axis=1).argmax()]).all(axis=1)].mean(axis=0)
    return curve


def _size(curve: Floats, scale: float) -> float | None:
    if np.isfinite(curve).sum() < 2:
        return None
    least, most = np.nanargmin(curve), np.nanargmax(curve)
    return round(float(100 * (curve[max(least, most)] - curve[min(least, most)]) / (scale or 1.0)), 2) + 0.0


def _places(values: Sequence[Value]) -> Floats:
    """From 0 to 1: to scale if they are numbers in order, and otherwise evenly."""
    if len(values) > 1 and all(type(value) is float for value in values):
        numbers = np.array(values, float)
        places: Floats = (numbers - numbers[0]) / (numbers[-1] - numbers[0])
        if (np.diff(places) > 0).all():
            return places
    return np.linspace(0.0, 1.0, len(values))


def _text(value: Value) -> str:
    return f"{value:.5g}" if type(value) is float else str(value).lower()[-20:]


def _span(key: str, values: Sequence[Value]) -> str:
    texts = [_text(value) for value in values]
    return f"{key}: {', '.join(texts) if len(texts) <= 4 else f'{texts[0]} to {texts[-1]}'}"
