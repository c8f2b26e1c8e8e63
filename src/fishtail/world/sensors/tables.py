"""What sensors' kernels see, and the labels that they give it."""

from typing import NamedTuple

from fishtail.collision.bvh import Bvh
from fishtail.collision.shapes import Shapes
from fishtail.collision.terrain import Terrain
from fishtail.collision.tree import Tree
from fishtail.compute.records import Record, Table, Vector
from fishtail.vehicle.tables import BodyParams, BodyState

LABELS = ("nothing", "vehicle", "prop", "platform", "person")
"""The level's surfaces follow these."""
NOTHING, VEHICLE_LABEL, PROP_LABEL, PLATFORM_LABEL, PERSON_LABEL, FIRST_SURFACE = range(len(LABELS) + 1)
ID_UNIT = 2**16  # a hit's code is its label, plus this times its id


class Viewpoint(Record):
    """The rows of one vehicle, and of the bodies that share its world."""

    body: int  # NO_BODY if there is no such vehicle
    params: int
    first_wheel: int
    first_body: int
    first_params: int
    bodies: int


class PersonCapsule(Record):
    centre: Vector
    axis: Vector  # of unit length
    half_length: float
    radius: float
    id: int
    group: int


class Surroundings(NamedTuple):
    viewpoints: Table[Viewpoint]
    terrain: Terrain
    bvh: Bvh
    bodies: Table[BodyState]
    body_params: Table[BodyParams]
    shapes: Shapes
    tree: Tree  # of the bodies; if it is empty, all that share a world are tried
    people: Table[PersonCapsule]
