"""A pilot's run along a route, with its lap times and errors measured."""

import math
from typing import Any

import msgspec
import numpy as np

from fishtail.common.errors import InputError
from fishtail.compute import array_math
from fishtail.level.routes import Route
from fishtail.pilot.directing.director import Director
from fishtail.pilot.directing.providers import Provider
from fishtail.pilot.pilot import Pilot
from fishtail.spec.scale import scale_of
from fishtail.world.vehicle import Vehicle
from fishtail.world.world import World

_STOPPED_SPEED = 0.01  # m/s
_STALL_SECONDS = 60.0  # s without getting any further
_SEARCH_DISTANCE = 40.0  # m of route each way, in which wheels are looked for
_WINDOW_TICKS = 30


class PilotResult(msgspec.Struct):
    finished: bool
    lap_times_s: list[float]
    off_road_s: float
    max_lane_error_m: float
    max_pitch_deg: float
    max_roll_deg: float
    final_speed_mps: float


class PilotRun:
    """Call `record_tick` after each tick until `is_over`. With a `provider`, a director ends the run."""

    def __init__(
        self,
        world: World,
        car: Vehicle,
        *,
        laps: int = 1,
        provider: Provider | None = None,
        racing: bool = False,
    ) -> None:
        self._world, self._car, self._laps = world, car, laps
        self.pilot = world.add_system(Pilot(car, laps=laps, racing=racing))
        self.director = world.add_system(Director(self.pilot, provider)) if provider else None
        self.route: Route = self.pilot.route
        if laps > 1 and not self.route.closed:
            raise InputError(f"the route is open, so it cannot be driven for {laps} laps")
        self.goal = laps * self.route.length
        self.trace: list[tuple[float, ...]] = []  # x, y, progress, ground speed, lane error, pitch and roll
        self._lap_ends: list[float] = [world.time]
        self._furthest, self._furthest_time = -math.inf, world.time
        self._wheels: list[Any] = []
        self._off_road_ticks = 0

    @property
    def finished(self) -> bool:
        return self.pilot.finished or (self.director is not None and self.director.ending == "finished")

    @property
    def is_over(self) -> bool:
        if self.director:
            return self.director.ending is not None
        at_rest = self.pilot.finished and self._car.ground_speed < _STOPPED_SPEED
        return at_rest or self._world.time - self._furthest_time > _STALL_SECONDS

    def record_tick(self) -> None:
        car, pilot, time = self._car, self.pilot, self._world.time
        progress = pilot.progress
        if progress > self._furthest + 0.1:
            self._furthest, self._furthest_time = progress, time
        laps = len(self._lap_ends)
        if laps <= self._laps and (
            self.finished or (self.route.closed and progress >= laps * self.route.length)
        ):
            self._lap_ends.append(time)
        x, y, _ = car.position.tolist()
        self.trace.append((x, y, progress, car.ground_speed, pilot.lane_error, car.pitch, car.roll))
        self._wheels.append(
            [wheel.position[:2] for body in (car, car.trailer) if body for wheel in body.wheels]
        )
        if len(self._wheels) == _WINDOW_TICKS:
            self._count_off_road()

    def result(self) -> PilotResult:
        self._count_off_road()
        error, pitch, roll = (
            np.abs(np.array(self.trace).reshape(-1, 7)[:, 4:]).max(axis=0, initial=0.0).tolist()
        )
        laps, off_road = np.diff(self._lap_ends).tolist(), self._off_road_ticks / self._world.hz
        angles = math.degrees(pitch), math.degrees(roll)
        return PilotResult(self.finished, laps, off_road, error, *angles, self._car.ground_speed)

    def _count_off_road(self) -> None:
        """Test wheels against the nearby stretch only, so that a crossing road does not count as this one."""
        if not self._wheels:
            return
        route, progress = self.route, [row[2] for row in self.trace[-len(self._wheels) :]]
        reach, step = np.multiply((_SEARCH_DISTANCE, 0.5), scale_of(self._car.spec))
        along = min(progress) - reach + np.arange(0, max(progress) - min(progress) + 2 * reach, step)
        within = along if route.closed else np.clip(along, 0, route.length)
        # An open route runs straight on past its ends, where a car's length puts some of its wheels.
        heading = route.headings(within)
        points = route.sample(within)[:, :2] + (along - within)[:, None] * np.column_stack(
            [array_math.cos(heading), array_math.sin(heading)]
        )
        stretch = Route(points, *route.widths(within))
        distance, offset = stretch.locate(np.array(self._wheels))
        left, right = stretch.widths(distance)
        self._off_road_ticks += int(((offset > left) | (-offset > right)).any(axis=1).sum())
        self._wheels = []
