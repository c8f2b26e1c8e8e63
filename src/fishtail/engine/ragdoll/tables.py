"""A ragdoll's tables. Each ragdoll has `LIMB_COUNT` rows of state, and all share the other tables."""

from typing import NamedTuple

from fishtail.collision.shapes import HullRange
from fishtail.compute.records import Floats, Ints, Quaternion, Record, Table, Vector
from fishtail.vehicle.tables import BodyParams, BodyState

LIMB_COUNT = 10
TORSO, HEAD = 0, 1
FACE_SLOTS = 1024
MOST_TRIANGLES, MOST_NEAR = 512, 2048  # round one ragdoll; past these, the furthest are left out


class LimbState(Record):
    """A capsule along its own z. Upright, with the arms down, every limb has the body's axes."""

    id: int  # of the person
    position: Vector
    orientation: Quaternion
    previous_position: Vector
    previous_orientation: Quaternion
    velocity: Vector
    spin: Vector
    still_time: float


class LimbParams(Record):
    """Masses are shares of the whole, since a ragdoll pushes nothing but itself."""

    parent: int
    mass: float
    inverse_mass: float
    inverse_inertia: float  # the same about every axis
    radius: float
    half_length: float  # of the capsule's axis
    anchor: float  # where its joint is along its z; the torso's is the person's position
    parent_anchor: Vector
    swing_axis: Vector  # in the parent's frame: the middle of the cone that holds its z
    swing_cos: float
    swing_sin: float
    side_cos: float  # of the cone round the parent's y that holds its y; a hinge's has no width
    side_sin: float


class LimbBody(Record):
    """A limb during a substep."""

    position: Vector
    velocity: Vector
    spin: Vector
    forward: Vector
    left: Vector
    up: Vector
    inverse_mass: float
    inverse_inertia: float
    radius: float
    half_length: float
    travelled: float  # the most that any of its points has moved in this tick, and will in this substep
    hull_clearance: float  # it cannot meet a body until it has travelled this far


class LevelFace(Record):
    corner: Vector
    edge_1: Vector
    edge_2: Vector
    normal: Vector  # of unit length, and toward the ragdoll unless it looks out of a solid
    dual_1: Vector  # whose product with a point's offset gives its share of each edge
    dual_2: Vector
    low: Vector
    high: Vector
    row: int
    distance: float
    is_solid: bool


class NearFace(Record):
    limb: int
    face: int
    clearance: float  # as a limb's `hull_clearance`


class RagdollScratch(NamedTuple):
    params: Table[LimbParams]
    bodies: Table[LimbBody]
    faces: Table[LevelFace]
    near: Table[NearFace]
    slots: Ints  # in `faces`, by a hash of each face's row


class Obstacles(NamedTuple):
    """The bodies that a ragdoll meets, which have already moved through the tick."""

    rows: Ints
    bodies: Table[BodyState]
    params: Table[BodyParams]
    hulls: Table[HullRange]
    points: Floats
