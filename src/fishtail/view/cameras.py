"""Chase, top-down and bonnet cameras.

They hang on the drawn pose, and smooth only their own angles and lengths. The car thus keeps its place in
the picture however uneven the frames are.
"""

import math
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from fishtail.spec.scale import scale_of
from fishtail.spec.vehicle import VehicleSpec, tail_reach
from fishtail.view.geometry.arrays import UPWARD, Array
from fishtail.view.geometry.mesh import Point
from fishtail.world.world import World

CAMERAS = ("chase", "top-down", "bonnet")
CLEARANCE = 0.45  # m round a boom camera, which holds its near plane

_JUMP = 6.0  # m in a frame, past what its speed explains: the car was moved, and the camera cuts
# On foot, each camera's angle above the ground, and its boom's length.
_ON_FOOT = {"chase": (0.3, 8.0), "top-down": (1.2, 20.0), "bonnet": (0.2, 3.6)}
_SHAKE_SECONDS, _SHAKE_ANGLE, _SHAKE_RATES = 0.9, 0.035, np.array([47.0, 59.0, 71.0])
_ENOUGH_ROOM = 0.6  # of a boom's length


class CameraPose(NamedTuple):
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


@dataclass(frozen=True)
class Walker:
    """Somebody on foot."""

    position: Array
    velocity: Array
    heading: float
    is_up: bool
    is_aiming: bool  # or in cover


def _eased(value: float, goal: float, seconds: float, lag: float) -> float:
    return goal + (value - goal) * math.exp(-seconds / lag)


def _turn_between(start: float, end: float) -> float:
    return (end - start + math.pi) % math.tau - math.pi


class CameraRig:
    def __init__(self, ground: World, mode: str = "chase") -> None:
        self._ground, self.mode = ground, mode
        self._last = ("", UPWARD)
        self._stance, self._scale = 0, 1.0
        self.is_steered = False  # by a player, whose aim a camera that turned by itself would spoil
        self.yaw = self._height = self._pace = self._rush = self._elevation = self._length = 0.0
        self._was_walking, self._target = False, UPWARD
        self._pivot_at, self._slack = UPWARD, np.zeros((2, 3))

    def update_on_foot(self, walker: Walker, seconds: float) -> CameraPose:
        self._scale = 1.0
        seconds, speed = self._smoothing_time(walker, seconds), math.hypot(*walker.velocity[:2])
        turn = _turn_between(self.yaw, walker.heading)
        if seconds == math.inf:
            self.yaw = walker.heading
        elif walker.is_up and walker.is_aiming and not self.is_steered:
            self.yaw += turn * -math.expm1(-seconds / 0.9)
        elif (
            walker.is_up and not walker.is_aiming
        ):  # Do not swing round behind a person who walks toward the camera.
            self.yaw += math.sin(turn) * min(speed / 4, 1.5) * 0.7 * seconds
        self._pace = _eased(self._pace, 0.0, seconds, 0.5)
        self._height = _eased(self._height, walker.position[2], seconds, 0.15)
        self._height = min(max(self._height, walker.position[2] - 0.6), walker.position[2] + 1.0)
        pivot = self._under_ceiling(walker.position, self._height - walker.position[2] + 0.8)
        ahead, (angle, length) = np.array([math.cos(self.yaw), math.sin(self.yaw), 0.0]), _ON_FOOT[self.mode]
        stances = [(angle, length), *((other, min(length, 7.5)) for other in (0.12, 0.7, 1.05, 1.45))]
        pivot, target = self._blend_subject_change(True, pivot, pivot + ahead * 0.26 * length, seconds)
        eye = self._place_boom(pivot, ahead, np.array(stances), seconds)
        return CameraPose(eye, target, UPWARD + ahead * math.sin(self._elevation), 46 + 14 * self._pace, 0.3)

    def _smoothing_time(self, subject: Subject | Walker, seconds: float) -> float:
        """The frame's duration for smoothing. It is infinite on a cut, so that the camera snaps."""
        (mode, place), self._last = self._last, (self.mode, subject.position)
        reach = _JUMP * self._scale + 4 * float(np.linalg.norm(subject.velocity)) * seconds
        return math.inf if mode != self.mode or math.dist(place, subject.position) > reach else seconds

    def _blend_subject_change(
        self, walking: bool, pivot: Array, target: Array, seconds: float
    ) -> tuple[Array, Array]:
        """Between a vehicle and its driver on foot, the camera glides."""
        if walking != self._was_walking:
            self._was_walking, self._slack = (
                walking,
                np.array([self._pivot_at - pivot, self._target - target]),
            )
        self._slack = self._slack * math.exp(-seconds / 0.25)
        self._pivot_at, self._target = pivot + self._slack[0], target + self._slack[1]
        return self._pivot_at, self._target

    def update(self, subject: Subject, seconds: float) -> CameraPose:
        self._scale = scale_of(subject.spec)
        speed, seconds = float(np.linalg.norm(subject.velocity)), self._smoothing_time(subject, seconds)
        self._pace = _eased(
            self._pace, min(speed / 45 / math.sqrt(scale_of(subject.spec)), 1.0), seconds, 0.5
        )
        self._rush = _eased(self._rush, float(subject.boosting), seconds, 0.25)
        fov = 46 + 14 * self._pace + 7 * self._rush
        return self._bonnet(subject, fov + 10) if self.mode == "bonnet" else self._boom(subject, seconds, fov)

    def _bonnet(self, subject: Subject, fov: float) -> CameraPose:
        x, _, z = subject.eye
        self.yaw, self._pivot_at, self._target = self._course(subject), subject.position, subject.position
        self._was_walking = False
        lean = subject.lean / 3  # A rider's head stays more upright than the bike.
        eye = subject.position + subject.axes @ (x, 0.0, z - subject.spec.ride_height)
        # The eye may be outside the hull, so it stops where a line from inside meets the level.
        reach = float(np.linalg.norm(way := eye - subject.position))
        room = float(
            self._ground.sweep(
                subject.position, way, reach, radius=0.2 * self._scale, against="level"
            ).distance
        )
        eye = subject.position + way * min(room / reach, 1.0)
        up = subject.axes @ (0.0, math.sin(lean), math.cos(lean))
        return CameraPose(eye, eye + subject.axes @ (1.0, 0.0, -0.09), up, fov, 0.1 * self._scale)

    def _boom(self, subject: Subject, seconds: float, fov: float) -> CameraPose:
        spec, above, scale = subject.spec, self.mode == "top-down", self._scale
        self.yaw += _turn_between(self.yaw, self._course(subject)) * -math.expm1(
            -seconds / (0.55 if above else 0.2)
        )
        self._height = _eased(self._height, subject.position[2], seconds, 0.12)
        self._height = min(max(self._height, subject.position[2] - 0.4 * scale), subject.position[2] + scale)
        tail = tail_reach(spec)
        top = spec.trailer.roof_height if spec.trailer else max(spec.roof_height, 1.45 * scale)
        pivot = self._under_ceiling(
            subject.position, self._height - subject.position[2] + top - spec.ride_height
        )
        ahead = np.array([math.cos(self.yaw), math.sin(self.yaw), 0.0])
        chase = tail * 1.25 + 1.8 * top + (3.35 + 0.2 * self._pace) * scale
        angle = 0.115 + 0.078 * (top / scale - 1.45) + 0.1 * (1 - scale)
        if above:
            height = (26 + 26 * self._pace) * scale + tail
            stances = [(1.3, height), (1.5, height), (0.6, chase * 1.6), (angle, chase), (0.04, chase)]
        else:
            stances = [(angle, chase), (0.04, chase), (0.55, chase), (0.95, chase), (1.45, chase)]
        if self._was_walking:
            self._blend_subject_change(False, pivot, pivot + ahead * 0.3 * self._length, seconds)
        eye = self._place_boom(
            pivot + self._slack[0] * (seconds < math.inf), ahead, np.array(stances), seconds
        )
        lead = (
            (2 + 11 * self._pace) * scale * self._length / stances[0][1]
            if above
            else max(0.42 - 0.05 * tail / scale, -0.1) * self._length
        )
        target = pivot + ahead * lead * (1 if above else math.cos(self._elevation))
        target = self._blend_subject_change(False, pivot, target, seconds)[1]
        return CameraPose(
            eye, target, UPWARD + ahead * math.sin(self._elevation), 50.0 if above else fov, 0.3 * scale
        )

    def _course(self, subject: Subject) -> float:
        """Between the nose and the travel, so that a drift shows the car's flank and its way ahead."""
        forward, (vx, vy, _) = subject.axes[:, 0], subject.velocity
        if math.hypot(forward[0], forward[1]) < 0.3:  # It points at the sky, and has no heading.
            return self.yaw
        heading = math.atan2(forward[1], forward[0])
        slide = _turn_between(heading, math.atan2(vy, vx))
        forwards = min(max((2.4 - abs(slide)) / 1.0, 0.0), 1.0)
        return heading + slide * 0.5 * forwards * min(math.hypot(vx, vy) / 8 / math.sqrt(self._scale), 1.0)

    def _under_ceiling(self, position: Array, rise: float) -> Array:
        room = float(self._ground.raycast(position, UPWARD, max(rise, 0.0) + 1, against="level").distance)
        pivot: Array = position + UPWARD * max(min(rise, room - (CLEARANCE + 0.05) * self._scale), 0.0)
        return pivot

    def _place_boom(self, pivot: Array, ahead: Array, stances: Array, seconds: float) -> Array:
        """Swing toward the first stance that has room. A wall shortens the boom at once."""

        def room_at(angles: Array, lengths: Array) -> tuple[Array, Array]:
            ways = np.outer(np.sin(angles), UPWARD) - np.outer(np.cos(angles), ahead)
            # A thin ray too, for when the ball starts out against the wall beside a narrow vehicle.
            ball = self._ground.sweep(
                pivot, ways, lengths, radius=CLEARANCE * self._scale, against="level"
            ).distance
            if not ball.all():
                ray = self._ground.raycast(pivot, ways, lengths + 1, against="level").distance
                ball = np.where(ball > 0, ball, np.maximum(ray - 2 * CLEARANCE * self._scale, 0))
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


class CameraShake:
    """Camera shake, scaled by a blast's size and distance."""

    def __init__(self) -> None:
        self.enabled, self.strength, self._clock = True, 0.0, 0.0

    def add_impulse(self, strength: float) -> None:
        self.strength = min(max(self.strength, strength), 1.0) * self.enabled

    def applied(self, camera_pose: CameraPose, seconds: float) -> CameraPose:
        self._clock, self.strength = self._clock + seconds, max(self.strength - seconds / _SHAKE_SECONDS, 0.0)
        if not self.strength:
            return camera_pose
        swing = np.sin(_SHAKE_RATES * self._clock) * _SHAKE_ANGLE * self.strength**2
        return camera_pose._replace(
            target=camera_pose.target + swing * math.dist(camera_pose.eye, camera_pose.target)
        )
