"""`Pilot`, the system that drives a vehicle along a route, and the group that steps pilots together."""

import math
from collections.abc import Callable, Iterable
from typing import Any, Literal, cast, get_args

import msgspec
import numpy as np

from fishtail.common import checks
from fishtail.common.errors import FileError, InputError, brief, unknown_name
from fishtail.compute.kernels import bound_on_first_call
from fishtail.compute.records import Bytes
from fishtail.level.level import Level
from fishtail.level.route_choice import restored_route, route_or_name, stored_route
from fishtail.level.routes import Route
from fishtail.pilot.controller import drive_pilots
from fishtail.pilot.plan_table import Assignment, PlanTable
from fishtail.pilot.tables import NEVER, PilotState
from fishtail.world.commands import SetVelocity
from fishtail.world.files.validation import LARGEST_NUMBER
from fishtail.world.vehicle import Vehicle
from fishtail.world.world import World

Intent = Literal["cruise", "cautious", "stop"]

_INTENTS = get_args(Intent)
_PACES = (0.01, 2.0)


_drive_pilots: Any = bound_on_first_call(drive_pilots)


class _StoredPilot(msgspec.Struct):
    """A pilot's constructor arguments, as a save holds them."""

    vehicle: int
    route: str | dict[str, Any]  # by name, if it is the level's
    pace: float
    laps: int | None
    overtake: bool
    racing: float | None = None  # for a racing pilot, its car's assist


class Pilot:
    """A system that drives `car` along a route. It starts when it is given to `world.add_system`.

    `route` is a `Route` or the name of one of the level's, and defaults to the level's first. `pace`, from
    0.01 to 2, scales every speed. The pilot stops after `laps` of a closed route (never, by default), or at
    the end of an open one. With `overtake` it passes slower traffic where there is room, and otherwise it
    follows. With `racing` it drives at its car's limit, on the quickest line, and races others.

    Raises `LevelError` if the level has no such route, and `InputError` for another bad argument.
    """

    __slots__ = (
        *("__weakref__", "_car", "_goal", "_group", "_laps", "_overtake", "_pace", "_racing", "_route"),
        *("_state_row", "_vehicle_id", "_world", "name"),
    )

    _recipe_type = _StoredPilot

    def __init__(
        self,
        car: Vehicle,
        route: Route | str | None = None,
        *,
        pace: float = 1.0,
        laps: int | None = None,
        overtake: bool = False,
        racing: bool = False,
    ) -> None:
        if not isinstance(car, Vehicle):
            raise InputError(f"a pilot needs a vehicle from world.spawn, got {brief(car)}")
        self._set_up(
            cast(World, car._world),
            car.id,
            route,
            pace,
            laps,
            overtake or racing,
            car.assist if racing else None,
        )
        self._car: Vehicle | None = car

    def _set_up(
        self,
        world: World,
        vehicle_id: int,
        route: Any,
        pace: Any,
        laps: Any,
        overtake: Any,
        racing: float | None,
    ) -> None:
        self._world, self._vehicle_id, self._car = world, vehicle_id, None
        self._route = route_or_name(world.level, route, "a pilot")
        self._racing = None if racing is None else checks.number("assist", racing, 0, 1)
        self._pace, self._overtake = checks.number("pace", pace, *_PACES), bool(overtake)
        self._group: _PilotGroup | None = None
        self._laps = None if laps is None else checks.whole_number("laps", laps, 1, 10**6)
        self._goal = self._assignment().goal
        self._state_row = PilotState.table(1)
        self._state_row["looked_at"], self._state_row["expiry"] = -math.inf, NEVER
        self.name = f"pilot-{vehicle_id}"

    @property
    def route(self) -> Route:
        """The route that it follows."""
        return self._route

    @property
    def pace(self) -> float:
        """The scale on its speeds, from 0.01 to 2. It can be assigned, and acts from the next tick."""
        return self._pace

    @pace.setter
    def pace(self, pace: float) -> None:
        before, self._pace = self._pace, checks.number("pace", pace, *_PACES)
        if self._group and self._pace != before:
            self._group._revision = -1  # so that it reads its pilots' settings again

    @property
    def progress(self) -> float:
        """Metres along the route, summed over laps. It is negative on the starting grid."""
        return float(self._state_row["progress"][0])

    @property
    def remaining(self) -> float:
        """Metres left to where it stops. It is infinite on a closed route with no `laps`."""
        return max(self._goal - self.progress, 0.0)

    @property
    def lane_error(self) -> float:
        """Metres from the route to the chassis centre, positive to the left."""
        return float(self._state_row["lane_error"][0])

    @property
    def finished(self) -> bool:
        """Whether it has driven all its laps, or reached the end of an open route. It then brakes."""
        return bool(self._state_row["finished"][0])

    @property
    def intent(self) -> Intent | None:
        """The current intent: "cruise", "cautious" or "stop". None once that has expired."""
        intent: Intent = _INTENTS[self._state_row["intent"][0]]
        return intent if self._world.tick < self._state_row["expiry"][0] else None

    def set_intent(self, intent: Intent, seconds: float | None = None) -> None:
        """Drive at full pace ("cruise"), at half of it ("cautious"), or come to a gentle "stop".

        With `seconds`, the intent expires after that much simulated time. The pilot then brakes in full until
        it is given another. Raises `InputError` for an unknown intent.
        """
        if intent not in _INTENTS:
            raise InputError(unknown_name("intent", intent, _INTENTS))
        world = self._world
        ticks = None if seconds is None else round(checks.number("seconds", seconds, 0, 1e9) * world.hz)
        self._state_row["intent"], self._state_row["expiry"] = (
            _INTENTS.index(intent),
            NEVER if ticks is None else world.tick + ticks,
        )

    # The system protocol

    @property
    def state(self) -> dict[str, Any]:
        """A copy of the values that snapshots and saves keep for this pilot. The world reads and sets it."""
        return dict(zip(_FIELDS, self._state_row[0].tolist(), strict=False)) | {"pace": self._pace}

    @state.setter
    def state(self, state: dict[str, Any]) -> None:
        for name in _FIELDS:
            self._state_row[name] = state.get(name, 0)
        self.pace = state.get("pace", self._pace)  # Older saves have it only in the recipe.

    def _check_state(self, state: dict[Any, Any], source: str, physics: Any) -> None:
        if physics is None:
            return
        for name in _FIELDS:
            value, whole = state.get(name, 0), PilotState.dtype[name].kind != "f"
            limit = _LIMITS.get(name, LARGEST_NUMBER)
            if not isinstance(value, int if whole else int | float) or not abs(value) <= limit:
                raise FileError(f"{source}: the {name} of {self.name} is not valid")
        pace = state.get("pace", self._pace)
        if type(pace) is not float or not _PACES[0] <= pace <= _PACES[1]:
            raise FileError(f"{source}: the pace of {self.name} is not valid")

    def before(self, world: World) -> None:
        """Write the car's controls for the next tick. The world does this for a system that was added."""
        self._gather([self])(world)

    @staticmethod
    def _gather(pilots: list["Pilot"]) -> Callable[[World], None]:
        """Return one function that does `before` for all of `pilots`."""
        group = _PilotGroup(pilots)
        for pilot in pilots:
            pilot._group = group
        return group.drive

    def _recipe(self) -> _StoredPilot:
        return _StoredPilot(
            self._vehicle_id,
            stored_route(self._world.level, self._route),
            self._pace,
            self._laps,
            self._overtake,
            self._racing,
        )

    @classmethod
    def _from_recipe(cls, world: World, recipe: _StoredPilot) -> "Pilot":
        pilot = cls.__new__(cls)
        route = restored_route(world.level, recipe.route)
        pilot._set_up(world, recipe.vehicle, route, recipe.pace, recipe.laps, recipe.overtake, recipe.racing)
        return pilot

    def _assignment(self) -> Assignment:
        return Assignment(self._vehicle_id, self._route, self._laps, self._overtake, self._racing)

    def _wait(self) -> None:
        """A race is holding its car, so it is not stuck."""
        self._state_row["stuck_time"] = 0.0

    # What `Worlds` asks of it

    @staticmethod
    def _plans(level: Level, gravity: float, recipes: Iterable[_StoredPilot]) -> PlanTable:
        def assignment(recipe: _StoredPilot) -> Assignment:
            route = restored_route(level, recipe.route)
            return Assignment(recipe.vehicle, route, recipe.laps, recipe.overtake, recipe.racing)

        return PlanTable(level, gravity, map(assignment, recipes))

    def _state_bytes(self) -> Bytes:
        return self._state_row.view(np.uint8)

    def _vehicle(self) -> Vehicle | None:
        """Its vehicle, or None while that is removed. A restore may bring it back."""
        if self._car is None and self._vehicle_id in self._world._simulation.body_store.entries:
            found = self._world.get(self._vehicle_id)
            self._car = found if isinstance(found, Vehicle) else None
        return self._car if self._car and self._car.exists else None


_FIELDS = [name for name in PilotState.dtype.names or () if name != "padding"]
_LIMITS: dict[str, float] = {"intent": len(_INTENTS) - 1, "expiry": NEVER}
_LIMITS |= dict.fromkeys(("looked_at", "terrain_speed", "traffic_speed"), math.inf)


class _PilotGroup:
    """A world's pilots, with their states in one array for the kernel."""

    def __init__(self, pilots: list[Pilot]) -> None:
        self._pilots = pilots
        self._states = np.concatenate([pilot._state_row for pilot in pilots])
        for row, pilot in enumerate(pilots):
            pilot._state_row = self._states[row : row + 1]
        self._revision = -1
        self._arguments: Any = ()

    def drive(self, world: World) -> None:
        simulation = world._simulation
        if self._revision != simulation.body_store.revision:
            pilots, entries = self._pilots, simulation.body_store.entries
            if stranger := next((pilot for pilot in pilots if pilot._world is not world), None):
                raise InputError(f"{stranger.name} drives a vehicle of another world")
            plans = PlanTable(world.level, world.gravity, (pilot._assignment() for pilot in pilots))
            driven = [entries[pilot._vehicle_id] for pilot in pilots if pilot._vehicle()]
            params = np.frombuffer(
                bytearray(plans.params_for(driven, [pilot._pace for pilot in pilots])), np.uint8
            )
            model, terrain, state, _, _ = simulation.tables()
            self._arguments = (
                model,
                state,
                terrain,
                params,
                self._states.view(np.uint8),
                plans.station_bytes,
            )
            self._revision = simulation.body_store.revision
        _drive_pilots(*self._arguments, simulation.body_store.tree(), simulation.tick)
        if world._recorder and self._states["is_righting"].any():
            self._record_righting(world)

    def _record_righting(self, world: World) -> None:
        """A recording runs no pilots, so it needs the velocities that they set."""
        assert world._recorder
        world._recorder.note_writes()
        for pilot in self._pilots:
            if pilot._state_row["is_righting"][0] and (car := pilot._vehicle()):
                world._recorder.note(
                    SetVelocity(car.id, tuple(car.velocity.tolist()), tuple(car.angular_velocity.tolist()))
                )
