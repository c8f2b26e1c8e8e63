"""Turns points as they were surveyed, traced or logged into an evenly spaced, smooth line."""

import math
from dataclasses import dataclass

import numpy as np

from fishtail.common.errors import LevelError
from fishtail.compute import array_math
from fishtail.compute.complex_plane import angle_between, direction, modulus, product
from fishtail.compute.elementary import square
from fishtail.compute.records import Floats, Ints
from fishtail.level.routes import MAX_BANKING

MAX_ROAD_LENGTH = 100_000.0  # m
MAX_STATIONS = 100_000
MODEL_WIDTH = 3.0  # m: a narrower track was made for model cars

_MODELLED_WIDTH = 22.0  # m, that F1TENTH's tracks would be at full size
_STEP = 1.5  # m between stations, on a road of full size
_SMOOTHING = 1.7  # steps
_HEIGHT_SMOOTHING = 10  # steps: loggers are much less sure of height than of place
_TIGHTEST = 4.0  # steps: a bend of a smaller radius is a kink, and is eased
_EASING_ROUNDS = 150
_HAIRPIN_LEG = 20  # steps
_WIDEST_BOW = 0.4  # rad between a chord of the usual length and the curve at its end
_REVERSAL = math.radians(135)
_LONGEST_JITTER = 12  # steps


@dataclass(frozen=True)
class CentreLine:
    points: Floats  # (n, 3)
    left: Floats
    right: Floats
    closed: bool
    banking: Floats | float = 0.0

    @property
    def width(self) -> float:
        return float(np.median(self.left + self.right))

    @property
    def scale(self) -> float:
        """Under 1 for a model of a track, which is narrow and has its points closer than its edges."""
        is_model = self.width < MODEL_WIDTH and np.median(_lengths(self.points, False)) < self.width / 2
        return self.width / _MODELLED_WIDTH if is_model else 1.0

    @property
    def normals(self) -> Floats:
        """Level unit vectors to the left."""
        ahead = _neighbours(self.points[:, :2], self.closed, 1) - _neighbours(
            self.points[:, :2], self.closed, -1
        )
        heading = array_math.arctan2(ahead[:, 1], ahead[:, 0])
        return np.column_stack([-array_math.sin(heading), array_math.cos(heading)])


def smoothed(line: CentreLine) -> CentreLine:
    """The same road with stations a step apart, no kinks, and long chords kept straight."""
    step, closed = min(_STEP * line.scale, line.width / 5), line.closed
    table = np.column_stack([line.points, line.left, line.right, line.banking + 0 * line.left])
    _check_length(table, closed, step)
    table = table[_without_jitter(table[:, :2], closed, step)]
    if len(table) < 2 + closed:
        raise LevelError(
            f"a road {line.width:g} m wide needs at least {2 + closed} points that are {step:g} m apart"
        )
    table = _resampled(_curve_through(table, closed, step / 2), closed, step)
    table[:, :2] = _denoised(table[:, :2], closed, _SMOOTHING)
    table[:, 2:3] = _denoised(table[:, 2:3], closed, _HEIGHT_SMOOTHING)
    table[:, 3:5] = np.maximum(_blurred(table[:, 3:5], closed, _SMOOTHING), 0)
    table[:, 5:] = _denoised(table[:, 5:], closed, _HEIGHT_SMOOTHING).clip(-MAX_BANKING, MAX_BANKING)
    table = _eased(table, closed, step)
    return CentreLine(table[:, :3], table[:, 3], table[:, 4], closed, table[:, 5])


def _check_length(table: Floats, closed: bool, step: float) -> None:
    length = _lengths(table, closed).sum()
    if length > (longest := min(MAX_ROAD_LENGTH, MAX_STATIONS * step)):
        raise LevelError(
            f"the line is {length / 1000:,.1f} km long, past the limit of {longest / 1000:g} km for a road "
            "of its width; look for a stray point, or set scale if it is not in metres"
        )


def _without_jitter(places: Floats, closed: bool, step: float) -> Ints:
    """The rows to keep: not repeats, nor the short doublings back of a logger that stands still."""
    points = places.tolist()
    kept, tip = [0], None
    for row in [*range(1, len(points)), *[0] * closed]:
        point, is_stray = points[row], False
        while len(kept) > 1 and _doubles_back(points[kept[-2]], points[kept[-1]], point, step):
            tip = points[kept[-1]] if tip is None else tip
            # The shorter stride is the false one, unless the line keeps going back: then it has turned round.
            is_stray = math.dist(points[kept[-1]], points[kept[-2]]) > math.dist(point, points[kept[-1]])
            if is_stray or math.dist(points[kept[-2]], tip) > _LONGEST_JITTER * step:
                break
            kept.pop()
        if not is_stray and math.dist(point, points[kept[-1]]) >= step / 2:
            kept.append(row)
            if tip is not None and math.dist(point, tip) > _LONGEST_JITTER * step:
                tip = None
    while closed and len(kept) > 1 and math.dist(points[kept[-1]], points[0]) < step / 2:
        kept.pop()
    if not closed and len(kept) > 1 and math.dist(points[-1], points[kept[-1]]) < step / 2:
        kept[-1] = len(points) - 1
    return np.array(kept)


def _doubles_back(a: list[float], b: list[float], c: list[float], step: float) -> bool:
    is_short = step / 2 <= min(math.dist(b, a), math.dist(c, b)) <= _LONGEST_JITTER * step
    return is_short and abs(angle_between(complex(*b) - complex(*a), complex(*c) - complex(*b))) > _REVERSAL


def _curve_through(table: Floats, closed: bool, spacing: float) -> Floats:
    """Cubic arcs through the points. The columns after x and y change evenly between them."""
    looped = _looped(table, closed)
    chords = np.diff(looped[:, 0] + 1j * looped[:, 1])
    leaving, arriving = _end_angles(chords, closed)
    counts = np.ceil(modulus(chords) / spacing).astype(np.int64)
    chord = np.repeat(np.arange(len(chords)), counts)
    t = (np.arange(len(chord)) - (np.cumsum(counts) - counts)[chord]) / counts[chord]
    bend = (1 - t) * (direction(-leaving[chord]) - 1) - t * (direction(arriving[chord]) - 1)
    bow = product(chords[chord] * t * (1 - t), bend)
    dense = looped[chord] + t[:, None] * np.diff(looped, axis=0)[chord]
    dense[:, :2] += np.column_stack([bow.real, bow.imag])
    return dense if closed else np.vstack([dense, table[-1:]])


def _end_angles(chords: np.ndarray, closed: bool) -> tuple[Floats, Floats]:
    """How the turn at each point is shared between the chords that meet there.

    A circle shares it by length. But a chord much longer than the others is a straight, and may hardly bow.
    """
    after = modulus(chords)
    before = np.roll(after, 1)
    turn = angle_between(np.roll(chords, 1), chords)
    turn[0] *= closed
    most_after = _WIDEST_BOW * np.minimum(1, square(np.median(after) / after))
    most_before, size = np.roll(most_after, 1), np.abs(turn)
    # On an arc no chord bows by more than the turn at its far end, so one that leaves a straight stays so.
    turns = np.where(closed | (np.arange(len(size)) > 0), size, np.inf)
    most_after, most_before = (
        np.minimum(most_after, np.roll(turns, -1)),
        np.minimum(most_before, np.roll(turns, 1)),
    )
    arriving = np.minimum(np.maximum(size * before / (before + after), size - most_after), most_before)
    leaving = np.minimum(size - arriving, most_after)
    return np.copysign(leaving, turn), np.roll(np.copysign(arriving, turn), -1)


def _eased(table: Floats, closed: bool, step: float) -> Floats:
    """With its kinks rounded, and the rest left where it is."""
    for _ in range(_EASING_ROUNDS):
        table = _resampled(table, closed, step)
        places = table[:, :2]
        pull = (_neighbours(places, closed, 1) + _neighbours(places, closed, -1)) / 2 - places
        tight = np.linalg.norm(pull, axis=1) > step / (2 * _TIGHTEST)
        # Easing a hairpin whose legs leave no room for the radius would only eat it away.
        span = _neighbours(places, closed, _HAIRPIN_LEG) - _neighbours(places, closed, -_HAIRPIN_LEG)
        tight &= np.linalg.norm(span, axis=1) > 2 * _TIGHTEST * step
        if not tight.any() or len(table) < 8 * _TIGHTEST:
            break
        share = np.clip(3 * _blurred(tight[:, None].astype(np.float64), closed, _TIGHTEST), 0, 1)
        places += share * (_blurred(places, closed, 1.0) - places)
    return _resampled(table, closed, step)


def _resampled(table: Floats, closed: bool, step: float) -> Floats:
    along = np.concatenate([[0.0], np.cumsum(_lengths(table, closed))])
    count = max(round(along[-1] / step), 3)
    stations = np.linspace(0, along[-1], count + (not closed), endpoint=not closed)
    return np.column_stack(
        [array_math.interp(stations, along, column) for column in _looped(table, closed).T]
    )


def _denoised(columns: Floats, closed: bool, sigma: float) -> Floats:
    """Blurring cuts corners and crests. Adding back the blurred remainder undoes that, not the smoothing."""
    once = _blurred(columns, closed, sigma)
    return once + _blurred(columns - once, closed, sigma)


def _blurred(columns: Floats, closed: bool, sigma: float) -> Floats:
    reach = math.ceil(4 * sigma)
    kernel = array_math.exp(-0.5 * square(np.arange(-reach, reach + 1) / sigma))
    blurred: Floats = array_math.weighted_runs(_padded(columns, closed, reach), kernel / kernel.sum())
    return blurred


def _neighbours(columns: Floats, closed: bool, shift: int) -> Floats:
    return _padded(columns, closed, abs(shift))[abs(shift) + shift :][: len(columns)]


def _padded(columns: Floats, closed: bool, reach: int) -> Floats:
    """An open line runs straight on past its ends, so that smoothing leaves them in place."""
    if closed:
        return np.pad(columns, ((reach, reach), (0, 0)), "wrap")
    return np.pad(columns, ((reach, reach), (0, 0)), "reflect", reflect_type="odd")


def _lengths(table: Floats, closed: bool) -> Floats:
    lengths: Floats = np.linalg.norm(np.diff(_looped(table[:, :2], closed), axis=0), axis=1)
    return lengths


def _looped(table: Floats, closed: bool) -> Floats:
    return np.vstack([table, table[:1]]) if closed else table
