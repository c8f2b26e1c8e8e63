"""The scenes that every engine runs, and how they are timed."""

import gc
import math
import statistics
import time
from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

DT = 1 / 60
SPACING = 25.0
CELL = 2.0

clock = time.perf_counter


@dataclass(frozen=True)
class Scene:
    """Where the cars start, as (x, y, heading), and how they are driven."""

    starts: list[tuple[float, float, float]]
    heights: np.ndarray | None = None
    speed: float = 0.0
    steer: float = 0.6

    def height_at(self, x: float, y: float) -> float:
        return 0.0 if self.heights is None else float(rolling(x, y))

    def controls(self, tick: int) -> tuple[float, float]:
        """Throttle and steer. They vary, so that no engine can coast on the last tick's work."""
        return 0.2 + 0.05 * math.sin(tick / 20), self.steer * (1 + 0.1 * math.sin(tick / 13))


def rolling(x, y):
    return 1.5 * np.sin(x / 14) * np.cos(y / 17)


def rolling_heights(samples: int, cell: float) -> np.ndarray:
    along = (np.arange(samples) - (samples - 1) / 2) * cell
    return rolling(along[:, None], along[None, :])


def circling(count: int, ground: str) -> Scene:
    side = math.ceil(math.sqrt(count))
    middle = (side - 1) / 2
    starts = [((i // side - middle) * SPACING, (i % side - middle) * SPACING, 0.0) for i in range(count)]
    samples = 2 ** math.ceil(math.log2((side + 8) * SPACING / CELL))
    return Scene(starts, rolling_heights(samples, CELL) if ground == "rolling" else None)


def pile_up() -> Scene:
    """Four rings of 16 cars, all heading for the middle at 54 km/h."""
    places = [(18 + 7 * ring, math.tau * (i + ring / 2) / 16) for ring in range(4) for i in range(16)]
    return Scene([(r * math.cos(a), r * math.sin(a), a + math.pi) for r, a in places], speed=15.0, steer=0.0)


def seconds_per_call(function: Callable[[], object], calls: int) -> float:
    gc.collect()
    start = clock()
    for _ in range(calls):
        function()
    return (clock() - start) / calls


def interleaved(functions: dict[str, Callable[[], object]], calls: int, rounds: int) -> dict[str, float]:
    """Each one's median over rounds in which all take turns, so that a busy machine slows all alike."""
    samples = [{name: seconds_per_call(f, calls) for name, f in functions.items()} for _ in range(rounds)]
    return {name: statistics.median(sample[name] for sample in samples) for name in functions}
