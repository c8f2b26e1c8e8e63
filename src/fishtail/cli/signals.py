"""Handles SIGINT, SIGTERM and SIGHUP so that a stopped command keeps its output."""

import itertools
import signal
from collections.abc import Callable, Iterator
from contextlib import contextmanager


class Stopped(BaseException):
    """A signal has ended the command. It unwinds as an error does, so that each output is closed."""

    def __init__(self, number: int) -> None:
        super().__init__(f"stopped by {signal.Signals(number).name}")
        self.exit_code = 128 + number


@contextmanager
def raise_on_signal() -> Iterator[None]:
    def stop(number: int) -> None:
        raise Stopped(number)

    with _handled(stop):
        yield


@contextmanager
def defer_signals(stop: Callable[[], None] = lambda: None) -> Iterator[list[Stopped]]:
    """On a signal, call `stop` and add to the yielded list, without raising. A second Ctrl-C raises."""
    received: list[Stopped] = []

    def on_signal(number: int) -> None:
        if received and number == signal.SIGINT:
            raise Stopped(number)
        received.append(Stopped(number))
        stop()

    with _handled(on_signal):
        yield received


@contextmanager
def stoppable(steps: int) -> Iterator[Iterator[int]]:
    """Yield `range(steps)`. After a signal the current step finishes, and then `Stopped` is raised."""
    with defer_signals() as received:
        yield itertools.takewhile(lambda _: not received, range(steps))
    if received:
        raise received[0]


@contextmanager
def _handled(handler: Callable[[int], None]) -> Iterator[None]:
    numbers = [signal.SIGINT, signal.SIGTERM]
    # Windows has no SIGHUP, and `nohup` asks for it to be ignored.
    if hasattr(signal, "SIGHUP") and signal.getsignal(signal.SIGHUP) is not signal.SIG_IGN:
        numbers.append(signal.SIGHUP)
    before = {each: signal.signal(each, lambda number, _: handler(number)) for each in numbers}
    try:
        yield
    finally:
        for each, earlier in before.items():
            signal.signal(each, earlier)
