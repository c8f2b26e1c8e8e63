"""A ragdoll's limbs and joints, and the poses that follow from the limbs' orientations."""

import functools
from typing import Any, NamedTuple

import numpy as np

from fishtail.compute.elementary import cos, sin, square
from fishtail.compute.records import Floats, Rows
from fishtail.compute.vectors import Quat, Vec3, axes_of, compose, from_angles, put, to_world, unit
from fishtail.engine.ragdoll.tables import (
    FACE_SLOTS,
    LIMB_COUNT,
    MOST_NEAR,
    MOST_TRIANGLES,
    TORSO,
    LevelFace,
    LimbBody,
    LimbParams,
    NearFace,
    RagdollScratch,
)

HEIGHT = 1.8  # m, of the figures below

_EXTRA_INERTIA = 1.5  # so that one pass of the solver can hold a light limb


class LimbShape(NamedTuple):
    """Upright, with the soles at z = 0."""

    name: str
    parent: int
    y: float
    joint: float  # the heights of its joint, and of its capsule's two centres
    top: float
    bottom: float
    radius: float
    mass: float
    swing_axis: tuple[float, float, float] = (0.0, 0.0, 1.0)
    swing: float = 0.0
    side: float = 0.0
    start: tuple[float, float] = (0.0, 0.0)  # its pitch and roll as a fall begins


def _hinge(bend: float) -> tuple[tuple[float, float, float], float]:
    """The cone of a joint that bends from straight to `bend` about y."""
    return (sin(bend / 2), 0.0, cos(bend / 2)), abs(bend) / 2


def _side(name: str, y: float, first: int) -> tuple[LimbShape, ...]:
    """A cone holds a limb's z, which points back up toward its joint."""
    arm, leg, out = 0.235 * y, 0.095 * y, 0.1 * y
    shoulder = ((-0.5, -0.75 * y, 0.4), 1.45, 2.0, (out, out))
    hip = ((-0.6, -0.2 * y, 0.78), 1.0, 0.8, (-0.15 - out, 0.6 * out))
    elbow, knee = (*_hinge(-2.4), 0.0, (-0.3, out)), (*_hinge(2.3), 0.0, (0.15, 0.6 * out))
    return (
        LimbShape(f"{name} upper arm", TORSO, arm, 1.41, 1.41, 1.12, 0.06, 0.035, *shoulder),
        LimbShape(f"{name} forearm", first, arm, 1.12, 1.12, 0.82, 0.05, 0.025, *elbow),
        LimbShape(f"{name} thigh", TORSO, leg, 0.92, 0.92, 0.49, 0.085, 0.105, *hip),
        LimbShape(f"{name} shin", first + 2, leg, 0.49, 0.49, 0.07, 0.07, 0.06, *knee),
    )


LIMBS = (
    LimbShape("torso", TORSO, 0.0, HEIGHT / 2, 1.36, 0.98, 0.135, 0.48),
    LimbShape("head", TORSO, 0.0, 1.48, 1.67, 1.63, 0.12, 0.07, (0.15, 0.0, 1.0), 0.6, 1.0),
    *_side("left", 1.0, 2),
    *_side("right", -1.0, 6),
)
CENTRES = np.array([(0.0, limb.y, (limb.top + limb.bottom) / 2) for limb in LIMBS])
# The pairs that would otherwise be seen to cross: the legs, and each forearm with the torso and the head.
SELF_CONTACTS = ((4, 8), (5, 9), (4, 9), (5, 8), (3, 0), (7, 0), (3, 1), (7, 1))

_START = np.array([from_angles(0.0, *limb.start) for limb in LIMBS])


@functools.lru_cache(maxsize=16)
def limb_params(height: float) -> Rows:
    table, scale = LimbParams.table(LIMB_COUNT), height / HEIGHT
    for limb, centre, row in zip(LIMBS, CENTRES, table, strict=True):
        half, radius = scale * (limb.top - limb.bottom) / 2, scale * limb.radius
        anchor = scale * (limb.joint - centre[2])
        row["parent"], row["mass"], row["inverse_mass"] = limb.parent, limb.mass, 1 / limb.mass
        row["inverse_inertia"] = 1 / (
            _EXTRA_INERTIA * limb.mass * (square(half + radius) / 3 + square(anchor) / 8)
        )
        row["radius"], row["half_length"], row["anchor"] = radius, half, anchor
        row["parent_anchor"] = scale * (np.array((0.0, limb.y, limb.joint)) - CENTRES[limb.parent])
        put(row["swing_axis"], unit(Vec3(*limb.swing_axis)))
        row["swing_cos"], row["swing_sin"] = cos(limb.swing), sin(limb.swing)
        row["side_cos"], row["side_sin"] = cos(limb.side), sin(limb.side)
    return table


def new_ragdoll_scratch(height: float) -> RagdollScratch:
    tables = (LimbBody.table(LIMB_COUNT), LevelFace.table(MOST_TRIANGLES), NearFace.table(MOST_NEAR))
    return RagdollScratch._make((limb_params(height), *tables, np.zeros(FACE_SLOTS, np.int64)))


def limb_positions(origins: Floats, orientations: Floats, height: float) -> Floats:
    """With every joint closed. For n ragdolls the shapes are (n, 3), (n, limbs, 4) and (n, limbs, 3)."""
    params: Any = limb_params(height)
    turns, parents = orientations.transpose(2, 0, 1), params["parent"]
    to_joints = np.stack(to_world(axes_of(Quat(*turns[:, :, parents])), Vec3(*params["parent_anchor"].T)), -1)
    positions: Floats = np.stack(axes_of(Quat(*turns)).up, -1) * -params["anchor"][:, None]
    positions[:, TORSO] += origins
    for number in range(1, LIMB_COUNT):
        positions[:, number] += positions[:, parents[number]] + to_joints[:, number]
    return positions


def start_limbs(limbs: Rows, person: Any, height: float) -> None:
    """Pose one ragdoll's rows as the person is, but a little bent, so that it crumples."""
    turns = np.stack(compose(Quat(*person["orientation"].tolist()), Quat(*_START.T)), -1)
    limbs["id"], limbs["velocity"], limbs["spin"], limbs["still_time"] = (
        person["id"],
        person["velocity"],
        0,
        0,
    )
    limbs["orientation"] = limbs["previous_orientation"] = turns
    limbs["position"] = limb_positions(person["position"][None], turns[None], height)[0]
    limbs["previous_position"] = limbs["position"] + (person["previous_position"] - person["position"])
