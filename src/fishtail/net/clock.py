"""Real time, and a client's estimate of where the server's ticks are in it."""

import math
import select
import socket
import time
from collections import deque

_WINDOW = 40  # readings
_SLEW = 0.1  # of real time: how much faster or slower the estimate may run
_JUMP = 0.15  # s of error, past which it does not ease


def now() -> float:
    return time.monotonic()


def wait(udp: socket.socket, seconds: float, wake: bool = True) -> None:
    """With `wake`, only until a packet comes."""
    if wake:
        select.select([udp], [], [], max(seconds, 0.0))
    else:
        time.sleep(max(seconds, 0.0))


class TickClock:
    """Follows a quantile of readings that each say which tick went with a time. It never runs backward."""

    def __init__(self, hz: float, quantile: float) -> None:
        self._hz, self._quantile = hz, quantile
        self._readings: deque[float] = deque(maxlen=_WINDOW)
        self._goal = self._offset = self._tick = -math.inf
        self._read_at = 0.0

    @property
    def is_set(self) -> bool:
        return bool(self._readings)

    def note(self, moment: float, tick: float) -> None:
        self._readings.append(tick - moment * self._hz)
        self._goal = sorted(self._readings)[round(self._quantile * (len(self._readings) - 1))]

    def read(self, moment: float, ahead: float, latest: float) -> float:
        """`ahead` is in seconds, and `latest` is a tick that it must not pass."""
        error, most = (
            self._goal + ahead * self._hz - self._offset,
            _SLEW * (moment - self._read_at) * self._hz,
        )
        if abs(error) > _JUMP * self._hz:
            self._offset = self._goal + ahead * self._hz
        else:
            self._offset += min(max(error, -most), most)
        self._read_at, self._tick = moment, max(self._tick, min(moment * self._hz + self._offset, latest))
        return self._tick


class TokenBucket:
    """Refills at `rate` a second, up to `burst`."""

    def __init__(self, rate: float, burst: float) -> None:
        self._rate, self._burst, self._left, self._filled_at = rate, burst, burst, now()

    def take(self) -> bool:
        moment = now()
        self._left = min(self._left + (moment - self._filled_at) * self._rate, self._burst)
        self._filled_at, is_allowed = moment, self._left >= 1.0
        self._left -= is_allowed
        return is_allowed

    def give(self, count: float) -> None:
        self._left += count
