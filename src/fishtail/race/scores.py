"""A race's stored state: each car's times and penalties, and the leader's times from which gaps follow."""

import itertools

import msgspec
import numpy as np

from fishtail.compute import array_math
from fishtail.race.cones import PropRecord
from fishtail.race.laps import MARKS, MARKS_A_LAP, Racer
from fishtail.world.files.stored_state import conform
from fishtail.world.files.validation import LARGEST_NUMBER


class Scores(msgspec.Struct):
    splits: list[float] = []  # the race time at the end of each sector
    penalties: list[float] = msgspec.field(default_factory=lambda: [0.0])  # by lap
    cuts: int = 0
    cones: int = 0

    def lap_times(self, sectors: int) -> list[float]:
        laps = itertools.pairwise([0.0, *self.splits[sectors - 1 :: sectors]])
        return [end - start + penalty for (start, end), penalty in zip(laps, self.penalties, strict=False)]


class RaceState(msgspec.Struct):
    start_tick: int
    racers: np.ndarray
    scores: list[Scores]
    marks: np.ndarray  # a ring of the times at which the first car passed each mark, and then their count
    props: np.ndarray

    def conformed(self, source: str) -> "RaceState":
        racers, props = conform(self.racers, Racer, source), conform(self.props, PropRecord, source)
        return msgspec.structs.replace(self, racers=racers, props=props)

    def can_replace(self, other: "RaceState", lap: float, sectors: int) -> bool:
        times = [value for each in self.scores for value in (*each.splits, *each.penalties)]
        return bool(
            self.racers["id"].tolist() == other.racers["id"].tolist()
            and (len(self.scores), len(self.props)) == (len(other.scores), len(other.props))
            and (self.marks.shape, self.marks.dtype) == (other.marks.shape, other.marks.dtype)
            and (np.abs([*self.marks, *times, self.start_tick]) < LARGEST_NUMBER).all()
            and 0 <= self.marks[MARKS] >= self.racers["progress"].max() / lap * MARKS_A_LAP - MARKS
            and all(len(each.penalties) == len(each.splits) // sectors + 1 for each in self.scores)
        )

    def gap(self, progress: float, furthest: float, lap: float, time: float) -> float:
        """How long ago the first car, which is now at `furthest`, was at `progress`."""
        kept = np.arange(max(self.marks[MARKS] - MARKS, 0), self.marks[MARKS], dtype=np.int64)
        distances, times = [*kept * lap / MARKS_A_LAP, furthest], [*self.marks[kept % MARKS], time]
        if progress < distances[0]:  # From so far back, by the leader's mean speed.
            return max(time, 0.0) * min(1 - progress / max(furthest, 1e-9), 1.0)
        return max(time - float(array_math.interp(progress, np.maximum.accumulate(distances), times)), 0.0)
