"""The scenes that every engine runs, and how they are timed."""

import gc
import math
import statistics
import time
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np

DT = 1 / 60
SPACING = 25.0
CELL = 2.0
CRATE_MASS = 20.0
PILE_SPACING = 120.0
BARRIER_RADIUS = 150.0

clock = time.perf_counter


@dataclass(frozen=True)
class Scene:
    """Where the cars start, as (x, y, heading), and how they are driven."""

    starts: list[tuple[float, float, float]]
    heights: np.ndarray | None = None
    speed: float = 0.0
    steer: float = 0.6
    throttle: float | None = None  # if it is held
    crates: tuple[tuple[float, float, float], ...] = ()  # the centres of 1 m boxes
    barrier: tuple[np.ndarray, np.ndarray] | None = None  # vertices and triangles

    def height_at(self, x: float, y: float) -> float:
        return 0.0 if self.heights is None else float(rolling(x, y))

    def controls(self, tick: int) -> tuple[float, float]:
        """Throttle and steer. They vary, so that no engine can coast on the last tick's work."""
        throttle = 0.2 + 0.05 * math.sin(tick / 20) if self.throttle is None else self.throttle
        return throttle, self.steer * (1 + 0.1 * math.sin(tick / 13))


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


def pile_up(piles: int = 1) -> Scene:
    """In each pile, four rings of 16 cars head for the middle at 54 km/h."""
    places = [(18 + 7 * ring, math.tau * (i + ring / 2) / 16) for ring in range(4) for i in range(16)]
    side = math.isqrt(piles)
    middles = [(PILE_SPACING * (i // side), PILE_SPACING * (i % side)) for i in range(piles)]
    starts = [(x + r * math.cos(a), y + r * math.sin(a), a + math.pi) for x, y in middles for r, a in places]
    return Scene(starts, speed=15.0, steer=0.0, throttle=0.3)


def crate_wall() -> Scene:
    """Twenty crates wide and ten high. A car drives through its foot at 72 km/h."""
    crates = tuple((0.0, i - 9.5, j + 0.5) for j in range(10) for i in range(20))
    return Scene([(-12.0, 0.2, 0.0)], speed=20.0, steer=0.0, throttle=0.5, crates=crates)


def scraping() -> Scene:
    """Cars steer straight inside a ring of 2 m panels, so they lean on it all the way round."""
    angles = np.linspace(0, math.tau, round(math.tau * BARRIER_RADIUS / 2), endpoint=False)
    ring = BARRIER_RADIUS * np.column_stack([np.cos(angles), np.sin(angles)])
    vertices = np.concatenate([np.column_stack([ring, np.full(len(ring), z)]) for z in (0.0, 2.0)])
    low = np.arange(len(ring))
    ahead = np.roll(low, -1)
    triangles = np.column_stack([low, ahead, ahead + len(ring), low, ahead + len(ring), low + len(ring)])
    places = [(BARRIER_RADIUS - 1.2, math.tau * i / 64) for i in range(64)]
    starts = [(r * math.cos(a), r * math.sin(a), a + math.pi / 2) for r, a in places]
    return Scene(starts, speed=20.0, steer=0.0, throttle=0.3, barrier=(vertices, triangles.reshape(-1, 3)))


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


def compare_from_start(
    title: str,
    scene: Any,
    own: dict,
    peers: dict,
    outcome: Callable[[np.ndarray], str],
    ticks: int,
    rounds: int,
) -> None:
    """Print each engine's median tick over fresh starts of `scene`, with what became of its bodies."""
    for make in own.values():
        make(scene).tick()
    engines = own | peers
    samples, outcomes = {kind: [] for kind in engines}, {}
    for _ in range(rounds):
        for kind, make in engines.items():
            engine = make(scene)
            samples[kind].append(seconds_per_call(engine.tick, ticks))
            outcomes[kind] = outcome(engine.places())
    times = {kind: statistics.median(each) for kind, each in samples.items()}
    fastest = min(times[kind] for kind in peers)
    print(f"\n{title}")
    for kind, seconds in times.items():
        print(
            f"  {kind:9} {seconds * 1e6:7.0f} us a tick  {fastest / seconds:5.2f} x the fastest peer  "
            f"{outcomes[kind]}"
        )
