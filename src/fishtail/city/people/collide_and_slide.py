"""A person's capsule, and how it slides along the level."""

import math
from typing import NamedTuple

from fishtail.city.lookup import flat, toward
from fishtail.city.rules import Rules
from fishtail.city.state.tables import DOWN, PersonState
from fishtail.collision.box_overlap import next_leaf_near
from fishtail.collision.gjk import Capsule, offset_to_hull
from fishtail.collision.rays import OrientedBox
from fishtail.collision.terrain import Terrain, subtree_round
from fishtail.compute.elementary import cos, sin
from fishtail.compute.kernels import kernel, outlined_kernel
from fishtail.compute.records import Floats
from fishtail.compute.vectors import UP, WORLD_AXES, Vec3, absolute, dot, length, put, unit, vec
from fishtail.world.query_kernels import copy_corners

FLOOR = 0.7  # the least upright part of a normal that a body rests on

FALLEN_GIRTH = 0.6  # of its radius: a body on the ground is flatter than it is wide
_STRIDE = 0.6  # of its radius: the furthest it moves between two looks at the level
_PASSES = 4
_SLACK = 1e-4
_GRAZE = 0.01  # m/s into a wall, under which it is only walking beside it


class SlideResult(NamedTuple):
    centre: Vec3
    velocity: Vec3
    touched: bool
    on_floor: bool


@kernel
def whole_capsule(person: PersonState, rules: Rules) -> Capsule:
    if person.act != DOWN:
        radius = rules.person_radius
        return Capsule(vec(person.position), UP * (rules.person_height / 2 - radius), radius)
    radius = rules.person_radius * FALLEN_GIRTH
    spine = toward(person.topple) * sin(person.tilt) + UP * cos(person.tilt)
    return Capsule(vec(person.position), spine * (rules.person_height / 2 - radius), radius)


@kernel
def without_legs(capsule: Capsule, rules: Rules) -> Capsule:
    """What meets walls. All that is lower than a step passes under it, and the feet find that by rays."""
    half_step = UP * (rules.step_height / 2)
    return Capsule(capsule.centre + half_step, capsule.half_axis - half_step, capsule.radius)


@outlined_kernel
def slide(person: PersonState, rules: Rules, terrain: Terrain, corners: Floats, step: Vec3) -> SlideResult:
    """Move a person by `step`, or as much of it as the level allows, and take away its speed into that."""
    capsule, upright = whole_capsule(person, rules), person.act != DOWN
    if upright:
        capsule = without_legs(capsule, rules)
    contact = SlideResult(capsule.centre, vec(person.velocity), False, False)
    strides = max(math.ceil(length(step) / (_STRIDE * capsule.radius)), 1)
    for _ in range(strides):
        contact = SlideResult(
            contact.centre + step * (1.0 / strides), contact.velocity, contact.touched, contact.on_floor
        )
        for _ in range(_PASSES):
            before = contact.centre
            contact = _push_out(terrain, corners, capsule, contact, upright)
            if length(contact.centre - before) < _SLACK:
                break
    put(person.position, vec(person.position) + (contact.centre - capsule.centre))
    put(person.velocity, contact.velocity)
    return contact


@kernel
def _push_out(
    terrain: Terrain, corners: Floats, shape: Capsule, contact: SlideResult, upright: bool
) -> SlideResult:
    axis, radius = shape.half_axis, shape.radius
    depth = terrain.extent[0].plane_height - (contact.centre.z - abs(axis.z) - radius)
    if depth > 0.0:
        contact = _pushed(contact, UP, depth, upright)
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
                way = offset * (-1.0 / gap) if gap > 0.0 else unit(normal) * math.copysign(1.0, height)
                contact = _pushed(contact, way, radius - gap, upright)
        at = next_leaf_near(terrain.nodes, leaf.after, end, bounds, bounds.half)
    return contact


@outlined_kernel
def _pushed(contact: SlideResult, normal: Vec3, depth: float, upright: bool) -> SlideResult:
    """A wall or a ledge stops a walker without lifting it, and a fallen body does not creep down a slope."""
    way = normal
    if upright and -FLOOR < normal.z < 0.98:
        depth /= max(length(flat(normal)), 0.5)
        way = normal = unit(flat(normal))
    elif normal.z > FLOOR:
        way, depth = UP, depth / normal.z
    velocity = contact.velocity - normal * min(dot(contact.velocity, normal), 0.0)
    is_floor, is_stopped = normal.z > FLOOR, dot(contact.velocity, normal) < -_GRAZE
    return SlideResult(
        contact.centre + way * depth,
        velocity,
        contact.touched or (is_stopped and not is_floor),
        contact.on_floor or is_floor,
    )
