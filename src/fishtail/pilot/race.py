"""A race along a level's route: the countdown, laps, standings and respawns."""

import math
from typing import Any

import msgspec
import numpy as np

from fishtail.common import checks
from fishtail.common.errors import InputError
from fishtail.pilot.pilot import Pilot, route_of
from fishtail.spec.vehicle import VehicleSpec
from fishtail.world.events import AnyEvent, VehicleReset
from fishtail.world.vehicle import Vehicle
from fishtail.world.world import World

COUNTDOWN = 3.0  # s

_FASTEST_PACE, _SLOWEST_PACE = 1.1, 0.85
_WINDOW = np.arange(-20.0, 21.0)  # m of route round a racer's progress, in which it is looked for
_OFF_COURSE = 15.0  # m past the edge, where progress stops counting, so that no short cut pays
_STRANDED_SECONDS = 8.0  # s without progress, after which a rival is put back on the road
_RESPAWN_GAP = 1.5  # m


class Racer(msgspec.Struct):
    id: int
    progress: float
    lap_ends: list[float] = msgspec.field(default_factory=list)  # race times
    furthest: float = -math.inf
    advanced_at: float = 0.0
    off_course: bool = False


class Race:
    """A system. It puts `rivals` of the player's kind on the grid, quickest first, and `car` last."""

    state: list[Racer]

    def __init__(self, world: World, car: Vehicle, rivals: int, laps: int) -> None:
        self.route, self._world, self._start = route_of(world.level), world, world.time + COUNTDOWN
        self.laps = checks.whole_number("laps", laps, 1, 1000) if self.route.closed else 1
        grid = _grid_for(world, car.spec, checks.whole_number("rivals", rivals, 0) + 1)
        car.place(*grid[-1])
        field = [world.spawn(car.spec, *place) for place in grid[:-1]]
        paces = np.linspace(_FASTEST_PACE, _SLOWEST_PACE, rivals).tolist()
        self._pilots = {
            rival.id: Pilot(rival, pace=pace, overtake=True) for rival, pace in zip(field, paces, strict=True)
        }
        self.state = [Racer(each.id, self._starting_progress(each)) for each in (*field, car)]
        for pilot in self._pilots.values():
            world.add_system(pilot)
        world.add_system(self, name="race")

    @property
    def time(self) -> float:
        """Since the start, so below 0 during the countdown."""
        return self._world.time - self._start

    def standings(self) -> list[Racer]:
        def rank(racer: Racer) -> tuple[float, float]:
            return racer.lap_ends[-1] if self.has_finished(racer) else math.inf, -racer.progress

        return sorted(self.state, key=rank)

    def has_finished(self, racer: Racer) -> bool:
        return len(racer.lap_ends) >= self.laps

    def before(self, world: World) -> None:
        if self.time < 0:
            for racer in self.state:
                car = world.get(racer.id)
                car.drive(brake=1, steer=0 if racer.id in self._pilots else car.controls.steer)
                if pilot := world.systems.get(f"pilot-{racer.id}"):
                    pilot.set_intent("stop" if self.time + 1.5 / world.hz < 0 else "cruise")

    def after(self, world: World, events: list[AnyEvent]) -> None:
        resets = {event.id for event in events if isinstance(event, VehicleReset)}
        for racer in self.state:
            is_stranded = racer.id in self._pilots and self.time - racer.advanced_at > _STRANDED_SECONDS
            if racer.id in resets or (is_stranded and not self.has_finished(racer)):
                self._respawn(racer)
        self._update_progress(np.array([world.get(racer.id).position[:2] for racer in self.state]))
        finish = self.route.length - (not self.route.closed)
        for racer in self.state:
            if racer.progress > racer.furthest + 1:
                racer.furthest, racer.advanced_at = racer.progress, max(self.time, 0.0)
            if not self.has_finished(racer) and racer.progress >= (len(racer.lap_ends) + 1) * finish:
                racer.lap_ends.append(self.time)

    def _starting_progress(self, car: Vehicle) -> float:
        distance = float(self.route.locate(car.position).distance)
        return math.remainder(distance, self.route.length) if self.route.closed else distance

    def _update_progress(self, positions: Any) -> None:
        along = np.array([racer.progress for racer in self.state])[:, None] + _WINDOW
        offsets = positions[:, None] - self.route.sample(along)[..., :2]
        rows = np.arange(len(along))
        nearest = np.linalg.norm(offsets, axis=2).argmin(axis=1)
        along, (x, y) = along[rows, nearest], offsets[rows, nearest].T
        heading = self.route.headings(along)
        progress = along + np.clip(x * np.cos(heading) + y * np.sin(heading), -1, 1)
        is_off_course = np.hypot(x, y) > np.maximum(*self.route.widths(along)) + _OFF_COURSE
        for racer, distance, off_course in zip(
            self.state, progress.tolist(), is_off_course.tolist(), strict=True
        ):
            racer.progress, racer.off_course = racer.progress if off_course else distance, off_course

    def _respawn(self, racer: Racer) -> None:
        """Put a racer back on the road where it left, or at the first free place behind that."""
        car = self._world.get(racer.id)
        others = [self._world.get(other.id) for other in self.state if other is not racer]
        for step in range(len(others) * 3 + 1):
            distance = racer.progress - step * (car.spec.length + _RESPAWN_GAP)
            point = self.route.sample(distance)
            if all(
                math.dist(point[:2], other.position[:2]) > _length_of(other.spec) + _RESPAWN_GAP
                for other in others
            ):
                break
        car.place(point, float(self.route.headings(distance)))
        racer.progress, racer.advanced_at = distance, self.time


def _length_of(spec: VehicleSpec) -> float:
    return spec.length + (spec.trailer.length if spec.trailer else 0.0)


def _grid_for(world: World, spec: VehicleSpec, count: int) -> list[tuple[tuple[float, ...], float]]:
    """The level's grid, without the places that a long vehicle would reach over."""
    places: list[tuple[tuple[float, ...], float]] = []
    for spawn in world.level.spawns:
        cos, sin = math.cos(spawn.heading), math.sin(spawn.heading)
        offsets = ((at[0] - spawn.at[0], at[1] - spawn.at[1]) for at, _ in places)
        if all(
            abs(x * cos + y * sin) > _length_of(spec) + 0.5 or abs(y * cos - x * sin) > spec.width + 0.5
            for x, y in offsets
        ):
            places.append((spawn.at, spawn.heading))
    if len(places) < count:
        raise InputError(
            f"the grid has room for {len(places) - 1} rivals of the {spec.name}, not {count - 1}"
        )
    return places[:count]
