"""The report: one page that needs no other file."""

import base64
from collections.abc import Iterable
from html import escape

from fishtail.bench.comparison import compare, conditions
from fishtail.bench.figures import FIGURES
from fishtail.bench.plots import PLOTS, plot_curves, style_of
from fishtail.bench.runner import Result, by_name
from fishtail.common.errors import InputError
from fishtail.common.extras import require_extra
from fishtail.common.files import PathLike, write_text

_STYLE = """
body { font: 15px/1.45 system-ui, sans-serif; color: #1c2024; background: #fff; margin: 2rem auto;
  max-width: 68rem; padding: 0 1rem; }
h1 { font-size: 1.6rem; margin-bottom: 0; }
.sheet { overflow-x: auto; }
table { border-collapse: collapse; width: 100%; font-variant-numeric: tabular-nums; }
th, td { padding: .25rem .7rem; text-align: right; white-space: nowrap; }
thead th { vertical-align: bottom; white-space: normal; overflow-wrap: anywhere; min-width: 6.5rem;
  border-bottom: 1px solid #1c2024; }
th:first-child, td.unit { text-align: left; }
tbody th { font-weight: normal; }
tbody tr:nth-child(even) { background: #f4f6f8; }
small, code, .unit, .notes, figcaption span { color: #5a636c; font-weight: normal; }
code { font-size: .75rem; margin-left: .4rem; }
.key { position: sticky; top: 0; background: #fff; padding: .6rem 0; display: flex; flex-wrap: wrap;
  gap: .2rem 1.4rem; overflow-wrap: anywhere; }
.key svg { margin-right: .4rem; }
.plots { display: grid; grid-template-columns: repeat(auto-fit, minmax(min(26rem, 100%), 1fr)); gap: 1.5rem; }
figure { margin: 0; }
figcaption b { display: block; }
img { width: 100%; }
"""
_DASH_PATTERNS = {"solid": "none", "dashed": "7 3", "dotted": "2 3", "dashdot": "8 2 2 2"}


def write_report(results: Result | Iterable[Result], path: PathLike) -> None:
    """Write one self-contained HTML page: the figures side by side, and a plot of each manoeuvre.

    It needs the `bench` extra. Raises `InputError` if there are no results, and `FileError` if `path` cannot
    be written.
    """
    write_text(path, _page([results] if isinstance(results, Result) else list(results)))


def _page(results: list[Result]) -> str:
    require_extra("bench", "matplotlib")
    if not results:
        raise InputError("a report needs at least one result")
    names = [escape(name) for name in by_name(results)]
    return "\n".join(
        [
            '<!doctype html>\n<html lang="en">\n<head>\n<meta charset="utf-8">',
            '<meta name="viewport" content="width=device-width, initial-scale=1">',
            '<link rel="icon" href="data:,">',
            f"<title>Fishtail bench: {', '.join(names)}</title>\n<style>{_STYLE}</style>\n</head>\n<body>",
            f"<h1>Fishtail bench</h1>\n<p>{escape(conditions(results))}</p>",
            *_table(names, results),
            f'<section>\n<div class="key">{"".join(map(_swatch, range(len(names)), names))}</div>',
            '<div class="plots">',
            *(_plot(name, results) for name in PLOTS),
            "</div>\n</section>\n</body>\n</html>\n",
        ]
    )


def _table(names: list[str], results: list[Result]) -> list[str]:
    cells, notes = compare(results)
    heads = "".join(
        f'<th scope="col">{name}<br><small>{result.spec.model}, {result.spec.mass:,.0f} kg</small></th>'
        for name, result in zip(names, results, strict=True)
    )
    rows = [
        f'<tr><th scope="row">{FIGURES[key].label}<code>{key}</code></th><td class="unit">{FIGURES[key].unit}'
        f"</td>{''.join(f'<td>{text}</td>' for text in texts)}</tr>"
        for key, texts in cells.items()
    ]
    reasons = "<br>".join(f"[{number}] {escape(note)}" for number, note in enumerate(notes, 1))
    return [
        f'<div class="sheet"><table>\n<thead><tr><th>Figure</th><th></th>{heads}</tr></thead>\n<tbody>',
        *rows,
        f'</tbody></table></div>\n<p class="notes">{reasons}</p>',
    ]


def _swatch(number: int, name: str) -> str:
    colour, dash = style_of(number)
    line = f'<path d="M0 5H30" stroke="{colour}" stroke-width="3" stroke-dasharray="{_DASH_PATTERNS[dash]}"/>'
    return f'<span><svg width="30" height="10" aria-hidden="true">{line}</svg>{name}</span>'


def _plot(name: str, results: list[Result]) -> str:
    plot, picture = PLOTS[name], plot_curves(name, results)
    if picture is None:
        return ""
    source = f"data:image/svg+xml;base64,{base64.b64encode(picture).decode()}"
    return (
        f"<figure><figcaption><b>{plot.title}</b> <span>{escape(plot.caption)}</span></figcaption>"
        f'<img alt="{plot.title}: {plot.y} against {plot.x}" src="{source}"></figure>'
    )
