"""`Race`, the system that times cars round a route."""

import math
from collections.abc import Iterable
from typing import Any, NamedTuple, cast

import msgspec
import numpy as np

from fishtail.common import checks
from fishtail.common.errors import FileError, InputError, brief
from fishtail.compute.kernels import bound_on_first_call
from fishtail.level.route_choice import restored_route, route_or_name, stored_route
from fishtail.level.routes import Route
from fishtail.race.cones import CONE_PENALTY, NOBODY, new_prop_records, prop_homes
from fishtail.race.course import course_of
from fishtail.race.laps import (
    CROSSED,
    CUT,
    MARKS,
    TURNED_ROUND,
    Racer,
    RacerParams,
    update_racers,
)
from fishtail.race.line_up import free_place, grid_for
from fishtail.race.scores import RaceState, Scores
from fishtail.spec.scale import scale_of
from fishtail.world import race_events
from fishtail.world.events import AnyEvent, VehicleReset
from fishtail.world.files.validation import LARGEST_NUMBER
from fishtail.world.vehicle import Vehicle
from fishtail.world.world import World

MAX_LAPS, MAX_SECTORS = 10_000, 64

_LAPS = 3
_SHORT_OF_END = 1.0  # m from the end of an open route, where it counts as reached
_CUT_PENALTY = 2.0  # times the time that the metres gained would have taken
_SLOWEST_CUT = 5.0  # m/s

_update_racers: Any = bound_on_first_call(update_racers)


class RaceStatus(NamedTuple):
    """How one car stands in a race. Times are in seconds, and `position`, `lap` and `sector` count from 1."""

    position: int
    lap: int
    sector: int
    progress: float  # m from the start line, through every lap
    gap: float  # behind the leader
    lap_time: float  # so far
    penalty: float  # in all
    cuts: int
    cones: int
    wrong_way: bool
    off_course: bool
    stalled_for: float  # since it last got further
    finish_time: float | None


class _StoredRace(msgspec.Struct):
    cars: list[int]
    route: str | dict[str, Any]
    laps: int
    sectors: int


class Race:
    """A system that times `cars` round a route, and ranks them. Give it to `world.add_system`.

    `route` is a `Route` or the name of one of the level's, and defaults to the level's first. A closed route
    is driven for 3 `laps` unless they are given, and an open one once. Each lap has `sectors` of equal
    length. Cars start where they stand, or with `grid` on the starting grid, in order. They are held for
    `countdown` seconds.

    Raises `LevelError` if the level has no such route, and `InputError` for another bad argument.
    """

    __slots__ = (
        *("__weakref__", "_arguments", "_course", "_held", "_ids", "_laps", "_revision", "_route"),
        *("_sectors", "_state", "_world", "name"),
    )

    _recipe_type = _StoredRace
    _runs_last = True  # so that its hold on the cars outlasts whatever drives them

    def __init__(
        self,
        cars: Iterable[Vehicle],
        route: Route | str | None = None,
        laps: int | None = None,
        *,
        countdown: float = 0.0,
        sectors: int = 3,
        grid: bool = False,
    ) -> None:
        field = list(cars) if isinstance(cars, Iterable) else []
        if not field or not all(isinstance(car, Vehicle) for car in field):
            raise InputError(f"a race needs a list of vehicles from world.spawn, got {brief(cars)}")
        world, wait = cast(World, field[0]._world), checks.number("countdown", countdown, 0, 3600)
        for car in field:
            world._check_own(car)
        self._set_up(world, [car.id for car in field], route, laps, sectors)
        places = grid_for(world.level, self._route, [car.spec for car in field]) if grid else ()
        for car, place in zip(field, places, strict=False):
            car.place(place.at, place.heading)
        self._state.start_tick = world.tick + round(wait * world.hz)
        distances = self._route.locate(
            [car.position[: 2 + self._route.points[:, 2].any()] for car in field]
        ).distance
        if self._route.closed:  # Each is on the lap that is nearest the first car, which is nearest the line.
            first, half = math.remainder(distances[0], self._route.length), self._route.length / 2
            distances = (distances - first + half) % self._route.length - half + first
        for number, (car, distance) in enumerate(zip(field, distances.tolist(), strict=True)):
            self._set_down(number, car, distance)

    def _set_up(self, world: World, ids: list[int], route: Any, laps: Any, sectors: Any) -> None:
        if len(set(ids)) < len(ids):
            raise InputError("a race's cars must all differ")
        self._world, self._ids, self._route = world, ids, route_or_name(world.level, route, "a race")
        self._laps = checks.whole_number(
            "laps", (_LAPS if self._route.closed else 1) if laps is None else laps, 1, MAX_LAPS
        )
        if self._laps > 1 and not self._route.closed:
            raise InputError(f"the route is open, so it cannot be driven for {laps} laps")
        self._sectors, self._course = (
            checks.whole_number("sectors", sectors, 1, MAX_SECTORS),
            course_of(self._route),
        )
        racers, cones = Racer.table(len(ids)), any(prop.shape == "cone" for prop in world.level.props)
        racers["id"], racers["next_line"] = ids, self._line(1)
        props = new_prop_records(len(world.level.props) * cones)
        self._state = RaceState(0, racers, [Scores() for _ in ids], np.zeros(MARKS + 1), props)
        self._revision, self.name = -1, "race"
        self._arguments: Any = ()
        self._held: Any = None

    @property
    def route(self) -> Route:
        """The route that is raced."""
        return self._route

    @property
    def laps(self) -> int:
        """How many laps each car drives."""
        return self._laps

    @property
    def time(self) -> float:
        """Seconds since the start, so below 0 during the countdown."""
        return (self._world.tick - self._state.start_tick) / self._world.hz

    @property
    def standings(self) -> list[Vehicle]:
        """The cars, the leader first: those that have finished by their times, and the rest by progress."""
        return [self._world.get(self._ids[number]) for number in self._order()]

    @property
    def finished(self) -> bool:
        """Whether every car has driven all its laps. One that was removed does not count."""
        return all(self._finish_time(number) is not None for number in self._present())

    def lap_times(self, car: Vehicle) -> list[float]:
        """The seconds of each lap that it has completed, with penalties. The first is from the start."""
        return self._state.scores[self._number_of(car)].lap_times(self._sectors)

    def sector_times(self, car: Vehicle) -> list[list[float]]:
        """The seconds of each sector that it has completed, by lap and without penalties."""
        times = np.diff([0.0, *self._state.scores[self._number_of(car)].splits]).tolist()
        return [times[first : first + self._sectors] for first in range(0, len(times), self._sectors)]

    def status(self, car: Vehicle) -> RaceStatus:
        """Its position, lap, sector, gap, penalties and more."""
        number, order = self._number_of(car), self._order()
        racer, scores, finish = (
            self._state.racers[number],
            self._state.scores[number],
            self._finish_time(number),
        )
        lap, sector = divmod(min(len(scores.splits), self._laps * self._sectors - 1), self._sectors)
        began = scores.splits[lap * self._sectors - 1] if lap else 0.0
        return RaceStatus(
            *(order.index(number) + 1, lap + 1, sector + 1, float(racer["progress"])),
            0.0 if number == order[0] else self._gap(number, order[0]),
            max((self.time if finish is None else scores.splits[-1]) - began, 0.0) + scores.penalties[lap],
            *(math.fsum(scores.penalties), scores.cuts, scores.cones),
            *(bool(racer["wrong_way"]) and finish is None, bool(racer["off_course"])),
            max(self.time - float(racer["advanced_at"]), 0.0),
            finish,
        )

    def recover(self, car: Vehicle) -> None:
        """Stand a car where it left the road, or at the first free place behind. `car.reset()` does too."""
        number = self._number_of(car)
        others = [other for other in self._world.vehicles if other.id != car.id and other.group == car.group]
        place, distance = free_place(self._route, float(self._state.racers["progress"][number]), car, others)
        car.place(place.at, place.heading)
        self._set_down(number, car, distance)

    # The system protocol

    @property
    def state(self) -> RaceState:
        """What snapshots and saves keep for this race. The world reads and sets it."""
        return self._state

    @state.setter
    def state(self, state: RaceState) -> None:
        self._state = state.conformed(self.name)

    def _check_state(self, state: RaceState, source: str, physics: Any) -> None:
        lap = self._route.length
        if physics is not None and not state.conformed(source).can_replace(self._state, lap, self._sectors):
            raise FileError(f"{source}: the state of {self.name} is not valid")

    def before(self, world: World) -> None:
        """During the countdown, hold the cars on their brakes."""
        if world is not self._world:
            raise InputError(f"{self.name} is between vehicles of another world")
        if world.tick < self._state.start_tick:
            rows, controls = [self._entry(number).index for number in self._present()], world.controls
            self._held = rows, controls.throttle[rows], controls.brake[rows]
            controls.throttle[rows], controls.brake[rows] = 0.0, 1.0
            for system in world.systems.values():
                if getattr(system, "_vehicle_id", None) in self._ids:
                    system._wait()

    def after(self, world: World, events: list[AnyEvent]) -> None:
        """Follow the cars, and add what they did to `events`."""
        if self._held:
            (rows, throttle, brake), self._held = self._held, None
            world.controls.throttle[rows], world.controls.brake[rows] = throttle, brake
        for event in events:
            if (
                isinstance(event, VehicleReset)
                and event.id in self._ids
                and event.id in world._simulation.body_store.entries
            ):
                self.recover(world.get(event.id))
        if world.tick == self._state.start_tick + 1:
            events.append(race_events.RaceStarted(world.tick))
        state, time = self._state, max(self.time, 0.0)
        if _update_racers(*self._tables(), time, state.racers, state.marks, state.props):
            self._score_cones(events)
            for number in state.racers["news"].nonzero()[0].tolist():
                self._score(number, events)

    def _recipe(self) -> _StoredRace:
        return _StoredRace(self._ids, stored_route(self._world.level, self._route), self._laps, self._sectors)

    @classmethod
    def _from_recipe(cls, world: World, recipe: _StoredRace) -> "Race":
        race = cls.__new__(cls)
        route = restored_route(world.level, recipe.route)
        race._set_up(world, recipe.cars, route, recipe.laps, recipe.sectors)
        return race

    def _tables(self) -> Any:
        simulation = self._world._simulation
        if self._revision != simulation.body_store.revision:
            params = RacerParams.table(len(self._ids))
            params["vehicle"] = -1
            for number in self._present():
                params[number] = self._entry(number).index, scale_of(self._entry(number).spec)
            model, _, state, _, _ = simulation.tables()
            self._arguments = (
                model,
                state,
                self._course,
                params,
                prop_homes(self._world.level, counts_cones=True),
            )
            self._revision = simulation.body_store.revision
        return self._arguments

    def _score(self, number: int, events: list[AnyEvent]) -> None:
        racer, scores, tick, car = (
            self._state.racers[number],
            self._state.scores[number],
            self._world.tick,
            self._ids[number],
        )
        if self._finish_time(number) is not None:
            return
        if racer["news"] & TURNED_ROUND:
            events.append(race_events.WrongWay(tick, car))
        if racer["news"] & CUT:
            slowest = _SLOWEST_CUT * math.sqrt(scale_of(self._entry(number).spec))
            penalty = float(_CUT_PENALTY * racer["cut"] / max(racer["road_speed"], slowest))
            scores.cuts, scores.penalties[-1] = scores.cuts + 1, scores.penalties[-1] + penalty
            events.append(race_events.CornerCut(tick, car, float(racer["cut"]), penalty))
        while racer["news"] & CROSSED and racer["progress"] >= racer["next_line"]:
            (lap, sector), began = (
                divmod(len(scores.splits), self._sectors),
                scores.splits[-1] if scores.splits else 0.0,
            )
            scores.splits.append(float(racer["crossed_at"]))
            racer["next_line"] = self._line(len(scores.splits) + 1)
            events.append(
                race_events.SectorCompleted(tick, car, lap + 1, sector + 1, scores.splits[-1] - began)
            )
            if sector + 1 == self._sectors:
                scores.penalties.append(0.0)
                events.append(
                    race_events.LapCompleted(tick, car, lap + 1, scores.lap_times(self._sectors)[-1])
                )
        if (time := self._finish_time(number)) is not None:
            events.append(race_events.RaceFinished(tick, car, time))

    def _score_cones(self, events: list[AnyEvent]) -> None:
        props, numbers = self._state.props, {self._entry(number).index: number for number in self._present()}
        for cone in np.flatnonzero(props["is_settled"] & (props["mover"] != NOBODY)).tolist():
            number, props["mover"][cone] = numbers.get(int(props["mover"][cone])), NOBODY
            if number is not None and self._finish_time(number) is None:
                scores = self._state.scores[number]
                scores.cones, scores.penalties[-1] = scores.cones + 1, scores.penalties[-1] + CONE_PENALTY
                events.append(
                    race_events.ConeDown(self._world.tick, self._ids[number], cone + 1, CONE_PENALTY)
                )

    def _set_down(self, number: int, car: Vehicle, distance: float) -> None:
        racer = self._state.racers[number]
        racer["progress"] = racer["turned_at"] = racer["furthest"] = distance
        racer["x"], racer["y"], racer["advanced_at"] = *car.position[:2], max(self.time, 0.0)
        racer["gained"], racer["wrong_way"], racer["off_course"] = 0.0, False, False

    def _line(self, sectors: int) -> float:
        """The progress at the end of so many sectors. Past the finish, it is out of reach."""
        lap = (
            self._route.length
            if self._route.closed
            else max(self._route.length - _SHORT_OF_END, 0.9 * self._route.length)
        )
        return lap * sectors / self._sectors if sectors <= self._laps * self._sectors else LARGEST_NUMBER / 2

    def _entry(self, number: int) -> Any:
        return self._world._simulation.body_store.entries[self._ids[number]]

    def _present(self) -> list[int]:
        entries = self._world._simulation.body_store.entries
        return [
            number for number, each in enumerate(self._ids) if each in entries and entries[each].index >= 0
        ]

    def _number_of(self, car: Vehicle) -> int:
        if (
            not isinstance(car, Vehicle)
            or car._world is not self._world
            or car.id not in self._ids
            or not car.exists
        ):
            raise InputError(f"{brief(car)} is not in this race")
        return self._ids.index(car.id)

    def _finish_time(self, number: int) -> float | None:
        scores = self._state.scores[number]
        return (
            scores.splits[-1] + math.fsum(scores.penalties)
            if len(scores.splits) >= self._laps * self._sectors
            else None
        )

    def _order(self) -> list[int]:
        progress = self._state.racers["progress"].tolist()
        return sorted(
            self._present(), key=lambda number: (self._finish_time(number) or math.inf, -progress[number])
        )

    def _gap(self, number: int, leader: int) -> float:
        """How long ago the first car was where this one is. At the finish, it is between their times."""
        if (finish := self._finish_time(number)) is not None:
            return finish - (self._finish_time(leader) or 0.0)
        progress = self._state.racers["progress"]
        return self._state.gap(
            progress[number], progress[self._present()].max(), self._route.length, self.time
        )
