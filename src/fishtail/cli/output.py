"""Console output for the commands: plain text, JSON and progress bars."""

import json
import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Annotated

import msgspec
import typer
from rich.console import Console
from rich.progress import Progress

JsonFlag = Annotated[bool, typer.Option("--json", help="Print one JSON object and nothing else.")]

_REPORTS = 10  # lines of progress, where there is no terminal to draw a bar on
_LONG_WORK = 50_000  # steps


def console() -> Console:
    """Without markup, so that a name in square brackets prints as it is."""
    return Console(markup=False, highlight=False, emoji=False, width=None if sys.stdout.isatty() else 200)


def print_json(value: object) -> None:
    print(json.dumps(msgspec.to_builtins(value)), flush=True)


@contextmanager
def progress_bar(title: str, total: int, long_from: int = _LONG_WORK) -> Iterator[Callable[[], object]]:
    """Give a function to call after each of `total` steps. Progress goes to standard error.

    Without a terminal, work of `long_from` steps or more prints a line for each tenth.
    """
    if sys.stderr.isatty():
        with Progress(console=Console(stderr=True), transient=True) as bar:
            task = bar.add_task(title, total=total)
            yield lambda: bar.advance(task)
        return
    done = 0

    def report() -> None:
        nonlocal done
        done += 1
        if total >= long_from and done * _REPORTS // total > (done - 1) * _REPORTS // total:
            print(f"{title}: {done / total:.0%}", file=sys.stderr)

    yield report


@contextmanager
def fraction_bar(title: str) -> Iterator[Callable[[float], None]]:
    """As `progress_bar`, for work that reports the fraction that is done."""
    shown = 0
    with progress_bar(title, 100, long_from=0) as advance:

        def show(share: float) -> None:
            nonlocal shown
            while shown < int(100 * share):
                shown += 1
                advance()

        yield show
