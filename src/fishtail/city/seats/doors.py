"""Where each seat is got into and out of, and the way round a vehicle to there."""

import functools
import itertools
import math
from collections.abc import Iterator
from typing import NamedTuple

from fishtail.city.context import CityContext, VehicleRows
from fishtail.city.lookup import heading_of, toward
from fishtail.city.queries import SOLIDS, cast, floor_under, has_room, ray_between
from fishtail.collision.box_overlap import reach_along
from fishtail.collision.terrain import span_in_slab
from fishtail.compute.vectors import UP, Vec3, axes_of, quat
from fishtail.spec.vehicle import VehicleSpec, tail_reach
from fishtail.vehicle.dynamic_ground import box_of
from fishtail.world.query_kernels import NOTHING

Flat = tuple[float, float]

REAR = 0

_SAME_ROW = 0.7  # m between two doors that face each other
_FLANK_STEP = 0.5
_LONGEST_STEP_DOWN = 1.0  # m, from the underside of the body
_CORNER_ROOM = 0.1


class DoorAccess(NamedTuple):
    door: int  # its place in the spec's doors, or -1 for an open seat
    x: float
    side: int  # 1 for the left, -1 for the right, or REAR


class ExitPlace(NamedTuple):
    feet: Vec3
    heading: float  # away from the vehicle
    door: int


@functools.lru_cache(maxsize=1024)
def ways_to(spec: VehicleSpec, seat: int) -> tuple[DoorAccess, ...]:
    """The seat's own door, and then the one across its row."""
    x, y, _ = spec.seats[seat].at
    doors = [
        DoorAccess(i, door.x, {"left": 1, "right": -1}.get(door.side, REAR))
        for i, door in enumerate(spec.doors)
    ]
    own = next((way for way in doors if spec.doors[way.door].name == spec.seats[seat].door), None)
    if own is None:
        side = -1 if y < 0 else 1
        return DoorAccess(-1, x, side), DoorAccess(-1, x, -side)
    across = [way for way in doors if own.side and way.side == -own.side and abs(way.x - own.x) < _SAME_ROW]
    return own, *across[:1]


class Footprint:
    """A vehicle from above, however it lies: a rectangle in the frame of its heading."""

    def __init__(self, core: CityContext, car: VehicleRows) -> None:
        self._core, self._car = core, car
        box, axes = box_of(car.body, car.params), axes_of(quat(car.body.orientation))
        self.heading = heading_of(axes.forward)
        self._forward, self._left = toward(self.heading), toward(self.heading + math.pi / 2)
        self._centre, self._underside = box.centre, box.centre.z - reach_along(box, UP)
        self.half_length, self.half_width = reach_along(box, self._forward), reach_along(box, self._left)
        self._mirror = math.copysign(1.0, axes.up.z)  # On its roof, its left is on the right.
        self._standoff = core.rules.door_gap + core.rules.person_radius
        self._shift = self.local(car.centre)[0]

    def local(self, point: Vec3) -> Flat:
        x, y, _ = point - self._centre
        return x * self._forward.x + y * self._forward.y, x * self._left.x + y * self._left.y

    def world(self, place: Flat) -> Vec3:
        return self._centre + self._forward * place[0] + self._left * place[1]

    def doorstep(self, way: DoorAccess) -> Flat:
        if way.side == REAR:
            return -self.half_length - self._standoff, 0.0
        return way.x + self._shift, way.side * self._mirror * (self.half_width + self._standoff)

    def outward(self, place: Flat) -> float:
        """The heading away from the vehicle, from a place beside it."""
        if abs(place[1]) > self.half_width:
            return self.heading + math.copysign(math.pi / 2, place[1])
        return self.heading + (math.pi if place[0] < 0 else 0.0)

    def is_beside(self, way: DoorAccess, point: Vec3) -> bool:
        """Whether a point is on that door's side, between the bumpers."""
        (x, y), step = self.local(point), self.doorstep(way)
        return x < -self.half_length if way.side == REAR else abs(x) <= self.half_length and y * step[1] > 0

    def spot(self, place: Flat, door: int) -> ExitPlace:
        """On the ground below, if there is any."""
        point = self.world(place)
        rise = max(self._centre.z, self._underside + 2 * self._core.rules.step_height)
        top = Vec3(point.x, point.y, rise)
        floor = floor_under(self._core, top, rise - self._underside + _LONGEST_STEP_DOWN)
        return ExitPlace(
            floor.point if floor else Vec3(point.x, point.y, self._underside), self.outward(place), door
        )

    def is_free(self, spot: ExitPlace, person_id: int) -> bool:
        """Whether a person fits there, with nothing between it and the vehicle."""
        core, car = self._core, self._car
        if not has_room(core, spot.feet, car.entry.group, (person_id,)):
            return False
        inside = self.world((min(max(self.local(spot.feet)[0], -self.half_length), self.half_length), 0.0))
        way = ray_between(inside, spot.feet + UP * (core.rules.person_height / 2))
        return cast(core, [way], SOLIDS, car.entry.group, car.id)[0].id == NOTHING

    def exits(self, ways: tuple[DoorAccess, ...], moving: bool) -> Iterator[ExitPlace]:
        """In order of choice: its door, along that flank, across the vehicle, then in front and behind."""
        own, ends = ways[0], self.half_length + self._standoff
        x, y = self.doorstep(own)
        yield self.spot((x, y), own.door)
        flank = y or self.half_width + self._standoff
        steps = range(int(2 * ends / _FLANK_STEP) + 1)
        along = [x + side * step * _FLANK_STEP for step in steps for side in (-1, 1) if step or side > 0]
        for side, way in ((flank, own), (-flank, ways[-1])):
            yield from (self.spot((at, side), way.door) for at in along if abs(at) <= self.half_length)
        travel = math.copysign(1.0, self.local(self._centre + Vec3(*self._car.body.velocity))[0])
        for end in (-travel,) if moving else (1.0, -1.0):
            yield self.spot((end * ends, 0.0), own.door)

    def route(self, start: Flat, goal: Flat) -> tuple[Flat, float]:
        """Where to run to next, round the nose or the tail if need be, and how far it is in all."""
        if self._is_clear(start, goal):
            return goal, math.dist(start, goal)
        reach, wide = self._standoff + _CORNER_ROOM, self.half_width + self._standoff + _CORNER_ROOM
        corners = [(x, y) for x in (self.half_length + reach, -self._tail() - reach) for y in (wide, -wide)]
        paths = [(start, a, goal) for a in corners] + [
            (start, *ab, goal) for ab in itertools.permutations(corners, 2)
        ]
        lengths = {path: sum(itertools.starmap(math.dist, itertools.pairwise(path))) for path in paths}
        for path in sorted(paths, key=lengths.__getitem__):
            if all(itertools.starmap(self._is_clear, itertools.pairwise(path))):
                return path[1 + (math.dist(start, path[1]) < _CORNER_ROOM)], lengths[path]
        return goal, math.dist(start, goal)

    def _tail(self) -> float:
        return max(self.half_length, tail_reach(self._car.spec))

    def _is_clear(self, start: Flat, end: Flat) -> bool:
        margin, tail = self._core.rules.person_radius / 2, self._tail()
        middle, half = (self.half_length - tail) / 2, (self.half_length + tail) / 2
        along = span_in_slab(start[0] - middle, end[0] - start[0], half + margin)
        across = span_in_slab(start[1], end[1] - start[1], self.half_width + margin)
        return max(along[0], across[0], 0.0) >= min(along[1], across[1], 1.0)
