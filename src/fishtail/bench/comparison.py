"""Vehicles side by side, as the terminal, the report and the manual all show them."""

from typing import NamedTuple

from fishtail.bench.figures import FIGURES
from fishtail.bench.runner import Result


class Comparison(NamedTuple):
    cells: dict[str, list[str]]  # for each figure, a text for each vehicle
    notes: list[str]  # the reasons that cells refer to, numbered from 1


def compare(results: list[Result]) -> Comparison:
    """Figures at full assist are left out where they would only repeat the others."""
    has_assist = any(result.spec.model == "sim" and result.assist < 1 for result in results)
    keys = [key for key in FIGURES if any(key in result for result in results)]
    cells: dict[str, list[str]] = {key: [] for key in keys if has_assist or "_assisted_" not in key}
    notes: dict[str, int] = {}
    for key, row in cells.items():
        for result in results:
            reason = result.reasons.get(key)
            mark = f" [{notes.setdefault(reason, len(notes) + 1)}]" if reason else ""
            row.append(FIGURES[key].show(result.get(key)) + mark)
    return Comparison(cells, list(notes))


def conditions(results: list[Result]) -> str:
    settings = dict.fromkeys(f"on {result.surface}, with assist {result.assist:g}" for result in results)
    return f"Measured {'; '.join(settings)}."
