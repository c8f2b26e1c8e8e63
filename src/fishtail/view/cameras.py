"""Chase, top-down and bonnet cameras.

They hang on the drawn pose, and smooth only their own angles and lengths. The car thus keeps its place in
the picture however uneven the frames are.
"""

import math
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from fishtail.spec.vehicle import VehicleSpec, tail_reach
from fishtail.view.arrays import Array
from fishtail.view.mesh import Point
from fishtail.world.world import World

CAMERAS = ("chase", "top-down", "bonnet")
CLEARANCE = 0.45  # m round a boom camera, which holds its near plane

_UP = np.array([0.0, 0.0, 1.0])
_JUMP = 6.0  # m in a frame, past what its speed explains: the car was moved, and the camera cuts
_ENOUGH_ROOM = 0.6  # of a boom's length


class Shot(NamedTuple):
    eye: Array
    target: Array
    up: Array
    fov: float  # degrees, from top to bottom
    near: float


@dataclass(frozen=True)
class Subject:
    spec: VehicleSpec
    position: Array
    axes: Array
    velocity: Array
    boosting: bool
    eye: Point  # in the model's frame
    lean: float = 0.0


def _eased(value: float, goal: float, seconds: float, lag: float) -> float:
    return goal + (value - goal) * math.exp(-seconds / lag)


def _turn_between(start: float, end: float) -> float:
    return (end - start + math.pi) % math.tau - math.pi


class Rig:
    def __init__(self, ground: World, mode: str = "chase") -> None:
        self._ground, self.mode = ground, mode
        self._last = ("", _UP)
        self._stance = 0
        self._yaw = self._height = self._pace = self._rush = self._elevation = self._length = 0.0

    def shoot(self, subject: Subject, seconds: float) -> Shot:
        speed = float(np.linalg.norm(subject.velocity))
        mode, place = self._last
        if mode != self.mode or math.dist(place, subject.position) > _JUMP + 4 * speed * seconds:
            seconds = math.inf
        self._last = (self.mode, subject.position)
        self._pace = _eased(self._pace, min(speed / 45, 1.0), seconds, 0.5)
        self._rush = _eased(self._rush, float(subject.boosting), seconds, 0.25)
        fov = 46 + 14 * self._pace + 7 * self._rush
        return self._bonnet(subject, fov + 10) if self.mode == "bonnet" else self._boom(subject, seconds, fov)

    def _bonnet(self, subject: Subject, fov: float) -> Shot:
        x, _, z = subject.eye
        lean = subject.lean / 3  # A rider's head stays more upright than the bike.
        eye = subject.position + subject.axes @ (x, 0.0, z - subject.spec.ride_height)
        # The eye may be outside the hull, so it stops where a line from inside meets the level.
        reach = float(np.linalg.norm(way := eye - subject.position))
        room = float(self._ground.sweep(subject.position, way, reach, radius=0.2, against="level").distance)
        eye = subject.position + way * min(room / reach, 1.0)
        up = subject.axes @ (0.0, math.sin(lean), math.cos(lean))
        return Shot(eye, eye + subject.axes @ (1.0, 0.0, -0.09), up, fov, 0.1)

    def _boom(self, subject: Subject, seconds: float, fov: float) -> Shot:
        spec, above = subject.spec, self.mode == "top-down"
        self._yaw += _turn_between(self._yaw, self._course(subject)) * -math.expm1(
            -seconds / (0.55 if above else 0.2)
        )
        self._height = _eased(self._height, subject.position[2], seconds, 0.12)
        self._height = min(max(self._height, subject.position[2] - 0.4), subject.position[2] + 1.0)
        tail = tail_reach(spec)
        top = spec.trailer.roof_height if spec.trailer else max(spec.roof_height, 1.45)
        pivot = self._pivot(subject, top)
        ahead = np.array([math.cos(self._yaw), math.sin(self._yaw), 0.0])
        chase = tail * 1.25 + 3.35 + 1.8 * top + 0.2 * self._pace
        angle = 0.115 + 0.078 * (top - 1.45)
        if above:
            height = 26 + tail + 26 * self._pace
            stances = [(1.3, height), (1.5, height), (0.6, chase * 1.6), (angle, chase), (0.04, chase)]
        else:
            stances = [(angle, chase), (0.04, chase), (0.55, chase), (0.95, chase), (1.45, chase)]
        eye = self._reach_out(pivot, ahead, np.array(stances), seconds)
        lead = (
            (2 + 11 * self._pace) * self._length / stances[0][1]
            if above
            else max(0.42 - 0.05 * tail, -0.1) * self._length
        )
        target = pivot + ahead * lead * (1 if above else math.cos(self._elevation))
        return Shot(eye, target, _UP + ahead * math.sin(self._elevation), 50.0 if above else fov, 0.3)

    def _course(self, subject: Subject) -> float:
        """Between the nose and the travel, so that a drift shows the car's flank and its way ahead."""
        forward, (vx, vy, _) = subject.axes[:, 0], subject.velocity
        if math.hypot(forward[0], forward[1]) < 0.3:  # It points at the sky, and has no heading.
            return self._yaw
        heading = math.atan2(forward[1], forward[0])
        slide = _turn_between(heading, math.atan2(vy, vx))
        forwards = min(max((2.4 - abs(slide)) / 1.0, 0.0), 1.0)
        return heading + slide * 0.5 * forwards * min(math.hypot(vx, vy) / 8, 1.0)

    def _pivot(self, subject: Subject, top: float) -> Array:
        """Over the car, but under any ceiling."""
        rise = max(self._height - subject.position[2] + top - subject.spec.ride_height, 0.0)
        room = float(self._ground.raycast(subject.position, _UP, rise + 1, against="level").distance)
        pivot: Array = subject.position + _UP * max(min(rise, room - CLEARANCE - 0.05), 0.0)
        return pivot

    def _reach_out(self, pivot: Array, ahead: Array, stances: Array, seconds: float) -> Array:
        """Swing toward the first stance that has room. A wall shortens the boom at once."""

        def room_at(angles: Array, lengths: Array) -> tuple[Array, Array]:
            ways = np.outer(np.sin(angles), _UP) - np.outer(np.cos(angles), ahead)
            # A thin ray too, for when the ball starts out against the wall beside a narrow vehicle.
            ball = self._ground.sweep(pivot, ways, lengths, radius=CLEARANCE, against="level").distance
            if not ball.all():
                ray = self._ground.raycast(pivot, ways, lengths + 1, against="level").distance
                ball = np.where(ball > 0, ball, np.maximum(ray - 2 * CLEARANCE, 0))
            return ways, np.minimum(ball, lengths)

        def roomiest(room: Array) -> int:
            return int(np.minimum(room / stances[:, 1], _ENOUGH_ROOM).argmax())

        if seconds == math.inf:
            self._stance = roomiest(room_at(*stances.T)[1])
        angle, length = stances[self._stance].tolist()
        self._elevation = _eased(self._elevation, angle, seconds, 0.25)
        # One query serves this frame's boom and the next frame's choice.
        ways, room = room_at(
            *np.vstack([stances, (self._elevation, _eased(self._length, length, seconds, 0.45))]).T
        )
        self._stance, self._length = roomiest(room[:-1]), max(float(room[-1]), 0.01)
        eye: Array = pivot + ways[-1] * self._length
        return eye
