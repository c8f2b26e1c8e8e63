"""Real time, a client's estimate of the server's tick, and rate limiting."""

import math
import select
import socket
import time
from collections import deque

_WINDOW = 40  # readings
_SLEW = 0.1  # of real time: how much faster or slower the estimate may run
_SNAP_ERROR = 0.15  # s of error, beyond which the estimate jumps


def now() -> float:
    return time.monotonic()


def wait(udp: socket.socket, seconds: float, wake: bool = True) -> None:
    """Sleep for `seconds`. With `wake`, return early if a packet arrives."""
    if wake:
        select.select([udp], [], [], max(seconds, 0.0))
    else:
        time.sleep(max(seconds, 0.0))


class TickClock:
    """Estimates the current tick from a quantile of (time, tick) readings. It never runs backward."""

    def __init__(self, hz: float, quantile: float) -> None:
        self._hz, self._quantile = hz, quantile
        self._readings: deque[float] = deque(maxlen=_WINDOW)
        self._goal = self._offset = self._tick = -math.inf
        self._read_at = 0.0

    @property
    def is_set(self) -> bool:
        return bool(self._readings)

    def add_reading(self, moment: float, tick: float) -> None:
        self._readings.append(tick - moment * self._hz)
        self._goal = sorted(self._readings)[round(self._quantile * (len(self._readings) - 1))]

    def read(self, moment: float, ahead: float, latest: float) -> float:
        """`ahead` is in seconds, and `latest` is a tick that it must not pass."""
        error, max_change = (
            self._goal + ahead * self._hz - self._offset,
            _SLEW * (moment - self._read_at) * self._hz,
        )
        if abs(error) > _SNAP_ERROR * self._hz:
            self._offset = self._goal + ahead * self._hz
        else:
            self._offset += min(max(error, -max_change), max_change)
        self._read_at, self._tick = moment, max(self._tick, min(moment * self._hz + self._offset, latest))
        return self._tick


class TokenBucket:
    """Refills at `rate` a second, up to `burst`."""

    def __init__(self, rate: float, burst: float) -> None:
        self._rate, self._burst, self._tokens, self._filled_at = rate, burst, burst, now()

    def take(self) -> bool:
        moment = now()
        self._tokens = min(self._tokens + (moment - self._filled_at) * self._rate, self._burst)
        self._filled_at, is_allowed = moment, self._tokens >= 1.0
        self._tokens -= is_allowed
        return is_allowed

    def give(self, count: float) -> None:
        self._tokens += count
