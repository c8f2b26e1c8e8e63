"""The `--director` flags, for every command that can have one, and a director's report."""

from collections.abc import Iterable
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from fishtail.common.errors import InputError

if TYPE_CHECKING:
    from fishtail.pilot.directing.director import DirectorSummary
    from fishtail.pilot.directing.providers import Provider

_PANEL = "A model as the director"

DirectorOption = Annotated[
    str | None,
    typer.Option(
        help="Who chooses the pilot's intent: scripted, system-one, typesafe, openrouter, chat, "
        "openrouter-chat, or a function as file.py:name.",
        metavar="PROVIDER",
        rich_help_panel=_PANEL,
    ),
]
UrlOption = Annotated[
    str | None,
    typer.Option(help="The model's server, such as http://127.0.0.1:8080.", rich_help_panel=_PANEL),
]
ModelOption = Annotated[str | None, typer.Option(help="The model's name there.", rich_help_panel=_PANEL)]


def chosen_provider(director: str | None, url: str | None, model: str | None) -> "Provider | None":
    """Check the flags before any slow work. `Director` takes the result."""
    if director is None:
        if url is not None or model is not None:
            raise InputError("--director-url and --director-model go with --director")
        return None
    from fishtail.pilot.directing.providers import find_provider

    return find_provider(director, url, model)


def print_summary(summary: "DirectorSummary | None", written: Iterable[Path | None]) -> None:
    """Print a director's part of a report, and the files that were written."""
    for line in _lines(summary) if summary else ():
        print(f"  {line}")
    for path in filter(None, written):
        print(f"Wrote {path}")


def exit_if_failed(summary: "DirectorSummary | None") -> None:
    if summary and _has_failed(summary):
        raise typer.Exit(1)


def _lines(summary: "DirectorSummary") -> list[str]:
    chosen = ", ".join(f"{count} {intent}" for intent, count in summary.intents.items())
    lines = [
        f"director    {summary.provider}{', not a model' * summary.scripted}",
        f"decisions   {summary.accepted} accepted, {summary.stale} stale, {summary.failed} failed",
        *([f"intents     {chosen}"] if chosen else []),
        *(f"failed      {count} times: {reason}" for reason, count in summary.failures.items()),
    ]
    if summary.median_latency_ms is not None and not summary.scripted:
        lines.append(f"latency     {summary.median_latency_ms:.0f} ms at the median")
    if summary.ending:
        lines.append(f"ending      {'failure: ' * _has_failed(summary)}{summary.ending}")
    return lines


def _has_failed(summary: "DirectorSummary") -> bool:
    """A run that the user stopped has no ending, and has not failed."""
    return summary.ending not in (None, "finished")
