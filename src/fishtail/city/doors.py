"""Entry and exit points of a vehicle's seats, and routes around the vehicle to them."""

import functools
import itertools
import math
from collections.abc import Iterator
from typing import NamedTuple

from fishtail.city.context import CityContext, VehicleRows
from fishtail.city.queries import SOLIDS, cast, floor_under, has_room, ray_between
from fishtail.city.spatial.geometry import heading_of, heading_vector
from fishtail.collision.box_overlap import reach_along
from fishtail.collision.terrain import span_in_slab
from fishtail.compute.vectors import UP, Vec3, axes_of, quat
from fishtail.spec.vehicle import VehicleSpec, tail_reach
from fishtail.vehicle.dynamic_ground import box_of
from fishtail.world.query_kernels import NOTHING

Point2 = tuple[float, float]

REAR = 0

_SAME_ROW_DISTANCE = 0.7  # m between two doors that face each other
_FLANK_STEP = 0.5
_MAX_STEP_DOWN = 1.0  # m, from the underside of the body
_CORNER_CLEARANCE = 0.1


class DoorAccess(NamedTuple):
    door: int  # an index into the spec's doors, or -1 for an open seat
    x: float
    side: int  # 1 for the left, -1 for the right, or REAR


class ExitPlace(NamedTuple):
    feet: Vec3
    heading: float  # away from the vehicle
    door: int


@functools.lru_cache(maxsize=1024)
def door_accesses(spec: VehicleSpec, seat: int) -> tuple[DoorAccess, ...]:
    """The seat's own door, and then the one across its row."""
    x, y, _ = spec.seats[seat].at
    doors = [
        DoorAccess(i, door.x, {"left": 1, "right": -1}.get(door.side, REAR))
        for i, door in enumerate(spec.doors)
    ]
    own = next((access for access in doors if spec.doors[access.door].name == spec.seats[seat].door), None)
    if own is None:
        side = -1 if y < 0 else 1
        return DoorAccess(-1, x, side), DoorAccess(-1, x, -side)
    across = [
        access
        for access in doors
        if own.side and access.side == -own.side and abs(access.x - own.x) < _SAME_ROW_DISTANCE
    ]
    return own, *across[:1]


class Footprint:
    """A vehicle's bounding rectangle from above, in the frame of its heading, at any roll or pitch."""

    def __init__(self, context: CityContext, car: VehicleRows) -> None:
        self._context, self._car = context, car
        box, axes = box_of(car.body, car.params), axes_of(quat(car.body.orientation))
        self.heading = heading_of(axes.forward)
        self._forward, self._left = heading_vector(self.heading), heading_vector(self.heading + math.pi / 2)
        self._centre, self._underside = box.centre, box.centre.z - reach_along(box, UP)
        self.half_length, self.half_width = reach_along(box, self._forward), reach_along(box, self._left)
        self._mirror = math.copysign(1.0, axes.up.z)  # Upside down, left and right are swapped.
        self._standoff = context.rules.door_gap + context.rules.person_radius
        self._shift = self.local(car.centre)[0]

    def local(self, point: Vec3) -> Point2:
        x, y, _ = point - self._centre
        return x * self._forward.x + y * self._forward.y, x * self._left.x + y * self._left.y

    def world(self, place: Point2) -> Vec3:
        return self._centre + self._forward * place[0] + self._left * place[1]

    def entry_point(self, access: DoorAccess) -> Point2:
        if access.side == REAR:
            return -self.half_length - self._standoff, 0.0
        return access.x + self._shift, access.side * self._mirror * (self.half_width + self._standoff)

    def outward(self, place: Point2) -> float:
        """The heading away from the vehicle, from a place beside it."""
        if abs(place[1]) > self.half_width:
            return self.heading + math.copysign(math.pi / 2, place[1])
        return self.heading + (math.pi if place[0] < 0 else 0.0)

    def is_beside(self, access: DoorAccess, point: Vec3) -> bool:
        """Whether a point is on that door's side, between the bumpers."""
        (x, y), step = self.local(point), self.entry_point(access)
        return (
            x < -self.half_length if access.side == REAR else abs(x) <= self.half_length and y * step[1] > 0
        )

    def spot(self, place: Point2, door: int) -> ExitPlace:
        """Project a local point onto the ground below it, if there is any."""
        point = self.world(place)
        rise = max(self._centre.z, self._underside + 2 * self._context.rules.step_height)
        top = Vec3(point.x, point.y, rise)
        floor = floor_under(self._context, top, rise - self._underside + _MAX_STEP_DOWN)
        return ExitPlace(
            floor.point if floor else Vec3(point.x, point.y, self._underside), self.outward(place), door
        )

    def is_free(self, spot: ExitPlace, person_id: int) -> bool:
        """Whether a person fits there, with nothing between it and the vehicle."""
        context, car = self._context, self._car
        if not has_room(context, spot.feet, car.entry.group, (person_id,)):
            return False
        inside = self.world((min(max(self.local(spot.feet)[0], -self.half_length), self.half_length), 0.0))
        access = ray_between(inside, spot.feet + UP * (context.rules.person_height / 2))
        return cast(context, [access], SOLIDS, car.entry.group, car.id)[0].id == NOTHING

    def exits(self, accesses: tuple[DoorAccess, ...], moving: bool) -> Iterator[ExitPlace]:
        """Candidate exits, best first: the door, that side, the other side, then the front and the rear."""
        own, ends = accesses[0], self.half_length + self._standoff
        x, y = self.entry_point(own)
        yield self.spot((x, y), own.door)
        flank = y or self.half_width + self._standoff
        steps = range(int(2 * ends / _FLANK_STEP) + 1)
        along = [x + side * step * _FLANK_STEP for step in steps for side in (-1, 1) if step or side > 0]
        for side, access in ((flank, own), (-flank, accesses[-1])):
            yield from (self.spot((at, side), access.door) for at in along if abs(at) <= self.half_length)
        travel = math.copysign(1.0, self.local(self._centre + Vec3(*self._car.body.velocity))[0])
        for end in (-travel,) if moving else (1.0, -1.0):
            yield self.spot((end * ends, 0.0), own.door)

    def route(self, start: Point2, goal: Point2) -> tuple[Point2, float]:
        """The next waypoint around the vehicle, and the length of the whole route."""
        if self._is_clear(start, goal):
            return goal, math.dist(start, goal)
        reach, wide = self._standoff + _CORNER_CLEARANCE, self.half_width + self._standoff + _CORNER_CLEARANCE
        corners = [(x, y) for x in (self.half_length + reach, -self._tail() - reach) for y in (wide, -wide)]
        paths = [(start, a, goal) for a in corners] + [
            (start, *ab, goal) for ab in itertools.permutations(corners, 2)
        ]
        lengths = {path: math.fsum(itertools.starmap(math.dist, itertools.pairwise(path))) for path in paths}
        for path in sorted(paths, key=lengths.__getitem__):
            if all(itertools.starmap(self._is_clear, itertools.pairwise(path))):
                return path[1 + (math.dist(start, path[1]) < _CORNER_CLEARANCE)], lengths[path]
        return goal, math.dist(start, goal)

    def _tail(self) -> float:
        return max(self.half_length, tail_reach(self._car.spec))

    def _is_clear(self, start: Point2, end: Point2) -> bool:
        margin, tail = self._context.rules.person_radius / 2, self._tail()
        middle, half = (self.half_length - tail) / 2, (self.half_length + tail) / 2
        along = span_in_slab(start[0] - middle, end[0] - start[0], half + margin)
        across = span_in_slab(start[1], end[1] - start[1], self.half_width + margin)
        return max(along[0], across[0], 0.0) >= min(along[1], across[1], 1.0)
