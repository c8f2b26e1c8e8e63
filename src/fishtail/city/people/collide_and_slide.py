"""A person's collision capsule, and collide-and-slide against the level."""

import math
from typing import NamedTuple

from fishtail.city.rules import Rules
from fishtail.city.spatial.geometry import horizontal
from fishtail.city.state.tables import PersonState
from fishtail.collision.box_overlap import next_leaf_near
from fishtail.collision.gjk import Capsule, offset_to_hull
from fishtail.collision.rays import OrientedBox
from fishtail.collision.terrain import Terrain, subtree_round
from fishtail.compute.kernels import kernel, outlined_kernel
from fishtail.compute.records import Floats
from fishtail.compute.vectors import UP, WORLD_AXES, Vec3, absolute, dot, length, put, unit, vec
from fishtail.world.query_kernels import copy_corners

MIN_FLOOR_NORMAL_Z = 0.7  # a surface with a smaller normal z is a wall

_MAX_SUBSTEP = 0.6  # the longest move between collision tests, in capsule radii
_ITERATIONS = 4
_TOLERANCE = 1e-4
_MIN_BLOCKED_SPEED = 0.01  # m/s into a wall, below which the person is not blocked


class SlideResult(NamedTuple):
    centre: Vec3
    velocity: Vec3
    touched: bool


@kernel
def full_capsule(person: PersonState, rules: Rules) -> Capsule:
    radius = rules.person_radius
    return Capsule(vec(person.position), UP * (rules.person_height / 2 - radius), radius)


@kernel
def above_step_height(capsule: Capsule, rules: Rules) -> Capsule:
    """The part of the capsule that collides with walls. Foot rays handle anything lower than a step."""
    half_step = UP * (rules.step_height / 2)
    return Capsule(capsule.centre + half_step, capsule.half_axis - half_step, capsule.radius)


@outlined_kernel
def slide(person: PersonState, rules: Rules, terrain: Terrain, corners: Floats, step: Vec3) -> SlideResult:
    """Move a person by `step`, sliding along the level, and remove the velocity into each contact."""
    capsule = above_step_height(full_capsule(person, rules), rules)
    contact = SlideResult(capsule.centre, vec(person.velocity), False)
    substeps = max(math.ceil(length(step) / (_MAX_SUBSTEP * capsule.radius)), 1)
    for _ in range(substeps):
        contact = SlideResult(contact.centre + step * (1.0 / substeps), contact.velocity, contact.touched)
        for _ in range(_ITERATIONS):
            before = contact.centre
            contact = _push_out(terrain, corners, capsule, contact)
            if length(contact.centre - before) < _TOLERANCE:
                break
    put(person.position, vec(person.position) + (contact.centre - capsule.centre))
    put(person.velocity, contact.velocity)
    return contact


@kernel
def _push_out(terrain: Terrain, corners: Floats, shape: Capsule, contact: SlideResult) -> SlideResult:
    axis, radius = shape.half_axis, shape.radius
    depth = terrain.extent[0].plane_height - (contact.centre.z - abs(axis.z) - radius)
    if depth > 0.0:
        contact = _resolve_contact(contact, UP, depth)
    bounds = OrientedBox(contact.centre, WORLD_AXES, absolute(axis) + Vec3(radius, radius, radius))
    top, end = subtree_round(terrain.nodes, bounds.centre, bounds.half)
    at = next_leaf_near(terrain.nodes, top, end, bounds, bounds.half)
    while at != end:
        leaf = terrain.nodes[at]
        for slot in range(leaf.first, leaf.first + leaf.count):
            face = terrain.faces[terrain.leaf_faces[slot]]
            normal = vec(face.normal)
            height = dot(normal, contact.centre - vec(face.corner))
            if abs(height) - abs(dot(normal, axis)) >= radius * length(normal):
                continue
            copy_corners(face, corners)
            offset = offset_to_hull(corners, Capsule(contact.centre, axis, radius))
            gap = length(offset)
            if gap < radius:
                direction = offset * (-1.0 / gap) if gap > 0.0 else unit(normal) * math.copysign(1.0, height)
                contact = _resolve_contact(contact, direction, radius - gap)
        at = next_leaf_near(terrain.nodes, leaf.after, end, bounds, bounds.half)
    return contact


@outlined_kernel
def _resolve_contact(contact: SlideResult, normal: Vec3, depth: float) -> SlideResult:
    """A wall or a ledge stops a walker without lifting it, and it does not creep down a slope."""
    direction = normal
    if -MIN_FLOOR_NORMAL_Z < normal.z < 0.98:
        depth /= max(length(horizontal(normal)), 0.5)
        direction = normal = unit(horizontal(normal))
    elif normal.z > MIN_FLOOR_NORMAL_Z:
        direction, depth = UP, depth / normal.z
    velocity = contact.velocity - normal * min(dot(contact.velocity, normal), 0.0)
    is_floor, is_stopped = normal.z > MIN_FLOOR_NORMAL_Z, dot(contact.velocity, normal) < -_MIN_BLOCKED_SPEED
    return SlideResult(
        contact.centre + direction * depth,
        velocity,
        contact.touched or (is_stopped and not is_floor),
    )
