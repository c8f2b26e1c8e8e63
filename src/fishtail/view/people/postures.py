"""The pose of each act, the stride that is laid over it, and how each kind of weapon is held."""

import functools
import math
from typing import NamedTuple

import numpy as np

from fishtail.city.state.tables import CARJACK, CLIMB, DOWN, ENTER, EXIT, STAND
from fishtail.engine.ragdoll.skeleton import CENTRES
from fishtail.spec.vehicle import VehicleSpec
from fishtail.view.geometry.arrays import Array
from fishtail.view.geometry.mesh import Point, minus
from fishtail.view.models.bikes import footrest, handlebar
from fishtail.view.models.parts import cushions
from fishtail.view.people.skeleton import (
    BARREL,
    BOX_LIMBS,
    HEAD,
    LEFT_FOOT,
    LEFT_HAND,
    NECK,
    PELVIS,
    RIGHT_FOOT,
    RIGHT_HAND,
    limbs,
)

SEATED_HEIGHT = 0.88
BLOW_SECONDS = 0.28  # of a punch, a throw or a recoil

_RUN = 9.7  # m/s
_DUCKING = 0.5  # s into a seat, or out of it


def _pose(pelvis: Point, neck: Point, hand: Point, foot: Point, **others: Point) -> Array:
    """`hand` and `foot` are the left ones, and the right mirror them unless they are among `others`."""
    head = others.get("head", (neck[0] + 0.02 + 0.2 * (neck[0] - pelvis[0]), neck[1], neck[2] + 0.16))
    hands = hand, others.get("right_hand", (hand[0], -hand[1], hand[2]))
    feet = foot, others.get("right_foot", (foot[0], -foot[1], foot[2]))
    return np.array([pelvis, neck, head, *hands, *feet, (0.55, 0.0, -0.83)])


_POSES = {
    "stand": _pose((0, 0, 0.92), (0, 0, 1.48), (0.04, 0.28, 0.85), (0, 0.11, 0.075)),
    "air": _pose(
        (0, 0, 0.95), (0.06, 0, 1.5), (0.15, 0.55, 1.45), (0.3, 0.1, 0.45), right_foot=(-0.3, -0.1, 0.3)
    ),
    "climb": _pose((0.02, 0, 0.92), (0.08, 0, 1.48), (0.37, 0.2, 1.62), (0.25, 0.12, 0.3)),
    "crouch": _pose((-0.16, 0, 0.3), (0.08, 0, 0.74), (0.3, 0.2, 0.5), (0.04, 0.18, 0.075)),
    "flat": _pose((0.18, 0, 0.9), (0.22, 0, 1.46), (0.3, 0.62, 1.2), (0.1, 0.27, 0.075)),
    "duck": _pose(
        (-0.1, 0, 0.6), (0.25, 0, 1.0), (0.5, 0.3, 0.95), (0.3, 0.12, 0.3), right_foot=(-0.2, -0.12, 0.075)
    ),
    "haul": _pose(
        (-0.1, 0, 0.82),
        (0.16, 0, 1.33),
        (0.68, 0.14, 1.15),
        (0.3, 0.15, 0.075),
        right_foot=(-0.4, -0.15, 0.075),
    ),
    "sprawl": _pose(
        (0, 0, 0.92),
        (0, 0.03, 1.48),
        (0, 0.55, 1.85),
        (0, 0.33, 0.1),
        right_hand=(0, -0.55, 0.95),
        right_foot=(0, -0.14, 0.07),
        head=(0, 0.09, 1.63),
    ),
}
_TABLE, _PLACES = np.array(list(_POSES.values())), {name: i for i, name in enumerate(_POSES)}

_UPRIGHT = _pose((0, 0, 0.92), (0, 0, 1.48), (0, 0.235, 0.83), (0, 0.095, 0.06))
# Where each box starts and ends, in the frame of its ragdoll's limb.
BOXES_ON_LIMBS = [points[0] - CENTRES[BOX_LIMBS] for points in limbs(_UPRIGHT[None])]


class Hold(NamedTuple):
    """The hands from the neck, and the barrel's way. A hand that is None goes on as it would."""

    left: Point | None
    right: Point
    barrel: Point = (1.0, 0.0, 0.0)


# Carried, and then aimed.
HOLDS = {
    "fists": (None, Hold((0.28, 0.13, -0.06), (0.2, -0.15, -0.1))),
    "hand": (None, Hold((0.44, -0.02, -0.14), (0.52, -0.07, -0.1))),
    "long": (
        Hold((0.3, 0.14, -0.28), (0.16, -0.16, -0.42), (0.39, 0.83, 0.39)),
        Hold((0.5, -0.07, -0.14), (0.22, -0.12, -0.16)),
    ),
    "shoulder": (
        Hold(None, (0.2, -0.22, -0.08), (0.92, 0.0, 0.39)),
        Hold((0.42, -0.12, -0.1), (0.2, -0.21, -0.08)),
    ),
    "thrown": (None, Hold(None, (0.25, -0.22, -0.3))),
}
WIND_UP = Hold((0.42, 0.2, -0.05), (-0.25, -0.33, 0.22))
PUNCH, THROW = Hold((0.18, 0.15, -0.08), (0.68, -0.05, -0.04)), Hold(None, (0.5, -0.18, 0.2))


def poses_on_foot(figures: Array) -> Array:
    """What each would settle into if it stood still with empty hands."""
    acts, hidden = figures["act"], figures["covered"] & ~figures["pop_up"]
    chosen = np.full(len(figures), _PLACES["stand"])
    for name, holds in (
        ("air", ~figures["grounded"] & (acts == STAND)),
        ("flat", hidden),
        ("crouch", hidden & figures["cover_low"]),
        ("climb", acts == CLIMB),
        ("haul", acts == CARJACK),
        ("duck", (acts == ENTER) | ((acts == EXIT) & (figures["act_time"] < _DUCKING / 3))),
        ("sprawl", acts == DOWN),  # in recordings that have no ragdolls
    ):
        chosen[holds] = _PLACES[name]
    return _TABLE.take(chosen, axis=0)


def apply_hold(pose: Array, hold: Hold) -> None:
    pose[RIGHT_HAND], pose[BARREL] = pose[NECK] + hold.right, hold.barrel
    if hold.left:
        pose[LEFT_HAND] = pose[NECK] + hold.left


def stride_frequency(speeds: Array) -> Array:
    """A stride is two steps. It lengthens with the pace, from 1.1 m at a stroll to 3.8 m at a sprint."""
    rates: Array = speeds / (1.1 + 0.28 * speeds)
    return rates


def add_stride(poses: Array, travel: Array, phases: Array, free_hands: Array) -> None:
    """`travel` is each one's velocity over its ground, in its own frame, so that it can also side-step."""
    speeds = np.hypot(travel[:, 0], travel[:, 1])
    walk, run = np.minimum(speeds / 1.2, 1.0), np.minimum(speeds / _RUN, 1.0)
    way = travel * ((0.3 * walk + 0.32 * run) / np.maximum(speeds, 1e-6))[:, None] * (1, 0.6, 0)
    swing, lift = np.sin(phases), np.cos(phases)
    poses[:, :LEFT_FOOT, 2] -= ((0.04 * walk + 0.06 * run) * swing**2 + 0.04 * run)[:, None]
    poses[:, NECK:LEFT_FOOT, 0] += (0.025 * travel[:, 0])[:, None]
    poses[:, HEAD, 0] += 0.002 * travel[:, 0]
    for side, foot, hand in ((1, LEFT_FOOT, LEFT_HAND), (-1, RIGHT_FOOT, RIGHT_HAND)):
        poses[:, foot] += way * (side * swing - 0.25 * run)[:, None]
        poses[:, foot, 2] += (0.09 * walk + 0.36 * run) * np.maximum(side * lift, 0) + 0.16 * run * swing**2
        poses[:, hand, 0] -= free_hands * side * swing * way[:, 0] * 0.7
        poses[:, hand, 2] += free_hands * np.sqrt(run) * (0.27 - 0.12 * side * swing)


def add_action(pose: Array, act: int, act_time: float, height: float) -> None:
    """The motion of an act that is more than a pose."""
    if act == CLIMB:
        reach = 0.17 * math.sin(height * math.tau / 1.2)
        pose[LEFT_HAND:BARREL, 2] += (reach, -reach, -reach, reach)
    elif act == CARJACK:
        pose[NECK:LEFT_FOOT, 0] -= 0.4 * min(act_time / _DUCKING, 1.0) ** 2
    elif act == ENTER:
        pose[:BARREL, 0] += 0.85 * min(act_time / _DUCKING, 1.0) ** 2
    elif act == EXIT:
        pose[:BARREL, 0] -= 0.7 * max(1 - 1.6 * act_time / _DUCKING, 0.0) ** 2


class Seated(NamedTuple):
    cushion: Array  # in the model's frame, which a seated pose starts from
    scale: float  # less than 1 where a head would meet the ceiling
    alive: Array
    slumped: Array


@functools.lru_cache(maxsize=1024)
def seated(spec: VehicleSpec, seat: int, ceiling: float) -> Seated:
    at = cushions(spec)[seat]
    hand, foot, stoop = (0.41, 0.14, 0.4) if seat == 0 else (0.28, 0.16, 0.2), (0.66, 0.11, -0.06), -0.07
    if spec.single_track:
        rest = minus(footrest(spec, at[0]), at)
        foot, stoop = (rest[0], rest[1] + 0.04, rest[2] + 0.06), 0.1
        if seat == 0:
            hand = minus(handlebar(spec), at)
            stoop = min(max(hand[0] - 0.42, 0.0), 0.4)
    alive = _pose((0, 0, 0.08), (stoop, 0, 0.57 - 0.25 * max(stoop, 0)), hand, foot)
    slumped = _pose((0, 0, 0.08), (0.2, 0.05, 0.48), (0.22, 0.27, 0.02), foot, head=(0.35, 0.09, 0.5))
    slumped[PELVIS, 0] += 0.03
    scale = min(max((ceiling - 0.02 - at[2]) / SEATED_HEIGHT, 0.2), 1.0)
    return Seated(np.array(at), scale, alive, slumped)
