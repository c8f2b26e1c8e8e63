"""Handles SIGINT, SIGTERM and SIGHUP so that a stopped command keeps its output."""

import _thread
import itertools
import signal
import sys
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager

_RETRY_DELAY = 0.05  # s


class Stopped(BaseException):
    """A signal has ended the command. It unwinds as an error does, so that each output is closed."""

    def __init__(self, number: int) -> None:
        super().__init__(f"stopped by {signal.Signals(number).name}")
        self.exit_code = 128 + number


@contextmanager
def raise_on_signal() -> Iterator[None]:
    received: list[int] = []
    retries: list[threading.Timer] = []

    def stop(number: int) -> None:
        received.append(number)
        raise Stopped(number)

    def raise_again(lost: "sys.UnraisableHookArgs") -> None:
        """A callback from C, such as the compiler's, cannot raise."""
        if isinstance(lost.exc_value, Stopped):
            retries.append(threading.Timer(_RETRY_DELAY, _thread.interrupt_main, received[-1:]))
            retries[-1].start()
        else:
            usual(lost)

    usual, sys.unraisablehook = sys.unraisablehook, raise_again
    try:
        with _handled(stop):
            yield
    except RuntimeError:
        if received:  # It came of a callback that was cut short.
            raise Stopped(received[0]) from None
        raise
    finally:
        sys.unraisablehook = usual
        for retry in retries:
            retry.cancel()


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
