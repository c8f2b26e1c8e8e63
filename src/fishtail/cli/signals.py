"""Ctrl-C, a plain `kill` and a closed terminal, as ways to stop that lose no work."""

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
def stopping_at_once() -> Iterator[None]:
    def stop(number: int) -> None:
        raise Stopped(number)

    with _handled(stop):
        yield


@contextmanager
def stopping_between_steps(stop: Callable[[], None] = lambda: None) -> Iterator[list[Stopped]]:
    """A signal calls `stop` and goes into the list, so the work ends itself. A second Ctrl-C raises."""
    heard: list[Stopped] = []

    def hear(number: int) -> None:
        if heard and number == signal.SIGINT:
            raise Stopped(number)
        heard.append(Stopped(number))
        stop()

    with _handled(hear):
        yield heard


@contextmanager
def stoppable(steps: int) -> Iterator[Iterator[int]]:
    """Steps to loop over. A signal lets the one in hand finish, and then raises."""
    with stopping_between_steps() as heard:
        yield itertools.takewhile(lambda _: not heard, range(steps))
    if heard:
        raise heard[0]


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
