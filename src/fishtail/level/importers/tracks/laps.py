"""One lap out of a log of several."""

import math
from typing import Any, NamedTuple

import numpy as np

from fishtail.compute import array_math
from fishtail.compute.complex_plane import as_complex, modulus, product
from fishtail.compute.records import Floats

_STRAY = 10.0  # m between two laps of a logger, by its own error and the driver's line
_STOREY = 2.5  # m: a surveyed line that comes round this much higher or lower is a ramp
_SEEDS, _PROBES = 12, 300
_MIN_SHARE = 0.6  # of a log that must lie on its lap
_SEAM = 0.1  # of the lap, over which its end is drawn to its start


class _Lap(NamedTuple):
    start: float  # along the line
    length: float
    share: float  # of the whole line that lies on it


def one_lap(table: Floats, *, is_logged: bool) -> tuple[Floats, str] | None:
    """If the rows (x, y, z and any more) go round more than once: those of one lap, and a note."""
    if not len(table):
        return None
    stray = _STRAY if is_logged else min(_STRAY, float(array_math.hypot(*np.ptp(table[:, :2], axis=0))) / 50)
    line = _ThinnedLog(table, stray, np.inf if is_logged else _STOREY)
    if len(line.along) < 8:
        return None
    starts = np.unique(line.along[np.searchsorted(line.along, np.arange(_SEEDS) / _SEEDS * line.length)])
    laps = [lap for start in starts if (lap := line.lap_from(start))]
    if not laps:
        return None
    # An out-lap covers less of the log than a flying one, and a return that was missed makes two laps of one.
    most = max(lap.share for lap in laps)
    laps = [lap for lap in laps if lap.share > most - 0.02]
    shortest = min(lap.length for lap in laps)
    lap = next(lap for lap in laps if lap.length < 1.2 * shortest)
    return line.rows_of(
        lap
    ), f"it goes round {lap.share * line.length / lap.length:.1f} times; one lap is taken"


class _ThinnedLog:
    """A log thinned to strides, so that the scatter of a logger at rest adds no length."""

    def __init__(self, table: Floats, stray: float, storey: float) -> None:
        self._table, self._stray, self._storey = table, stray, storey
        places = table[:, :2].tolist()
        self._rows = [0]
        for row, place in enumerate(places):
            if math.dist(place, places[self._rows[-1]]) > stray:
                self._rows.append(row)
        self._places, self._heights = as_complex(table[self._rows]), table[self._rows, 2]
        self._strides = np.diff(self._places)
        self.along = np.concatenate([[0.0], np.cumsum(modulus(self._strides))])
        self.length = float(self.along[-1])

    def lap_from(self, start: float) -> _Lap | None:
        first = int(np.searchsorted(self.along, start))
        gaps, reached = self._passing(start, slice(first, None))
        has_left = np.logical_or.accumulate(gaps > self._stray)
        returns = np.flatnonzero(has_left & (gaps <= self._stray) & (reached > start + 10 * self._stray))
        if not len(returns):
            return None
        nearest = returns[0] + gaps[returns[0] : returns[0] + 3].argmin()
        length, strides = reached[nearest] - start, slice(first, first + nearest + 1)
        probes = (np.arange(_PROBES) + 0.5) / _PROBES * (self.length - length)
        probes += length * (probes > start)
        again = np.mean([self._passing(probe, strides)[0].min() <= self._stray for probe in probes])
        retraced = again * (self.length - length)
        share = (length + retraced) / self.length
        # A stage may share some road with itself. It is laps if it does so at length, or does little else.
        is_lapped = retraced > length / 2 or (again > 0.9 and retraced > 5 * self._stray)
        return _Lap(start, length, share) if is_lapped and share >= _MIN_SHARE else None

    def _passing(self, along: float, strides: slice) -> tuple[Any, Any]:
        """For each stride that goes the same way as the line at `along`: how near it comes, and where."""
        own = min(int(np.searchsorted(self.along, along, "right")), len(self._strides)) - 1
        x, y, height = (
            array_math.interp(along, self.along[own : own + 2], each[own : own + 2])
            for each in (self._places.real, self._places.imag, self._heights)
        )
        steps, offsets = self._strides[strides], complex(x, y) - self._places[:-1][strides]
        shares = np.clip(product(offsets, steps.conj()).real / product(steps, steps.conj()).real, 0, 1)
        low, high = self._heights[:-1][strides], self._heights[1:][strides]
        is_alike = product(steps, self._strides[own].conjugate()).real > 0
        is_alike &= np.abs(low + shares * (high - low) - height) < self._storey
        gaps = np.where(is_alike, modulus(offsets - shares * steps), np.inf)
        return gaps, self.along[:-1][strides] + shares * modulus(steps)

    def rows_of(self, lap: _Lap) -> Floats:
        first, last = array_math.interp((lap.start, lap.start + lap.length), self.along, self._rows)
        rows = self._table[round(first) : int(np.ceil(last))].copy()
        end = [array_math.interp(last, np.arange(len(self._table)), column) for column in self._table.T[:3]]
        progress = (
            array_math.interp(np.arange(len(rows)) + first, self._rows, self.along) - lap.start
        ) / lap.length
        # A logger's height drifts all the way round, so that is taken out all the way round.
        seam = np.clip(1 - (1 - progress) / _SEAM, 0, 1)
        rows[:, :3] -= np.column_stack([seam, seam, progress]) * (end - rows[0, :3])
        return rows
