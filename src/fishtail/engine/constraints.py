"""Turns manifolds and hitches into the solver's blocks, and its impulses back into manifolds.

A manifold is a normal block, with a row for each point, and a friction block. Friction acts at the
middle of the points that touch: two rows along the surface, and one of twist, which share one limit.
"""

import math

from fishtail.compute.kernels import kernel
from fishtail.compute.simd import lane, lane_numbers, least, load, store, total, where
from fishtail.compute.vectors import UP, ZERO, Vec3, cross, dot, length, put, to_world, unit, vec
from fishtail.engine.narrow_phase import normal_of
from fishtail.engine.solver import set_rows, speeds_of
from fishtail.engine.solver_bodies import axes_in
from fishtail.engine.tables import Islands
from fishtail.vehicle.tables import Model

FAR = 1e6  # m: the separation of a spare lane

_TOUCHING = 0.1  # tolerances: a point this much further away than the nearest has half the say in the middle
# A vehicle that lies on another dents it and lodges there. A heap of smooth hulls slumps for minutes.
_LODGED_FRICTION, _LODGING_SPEED = (
    0.65,
    0.5,
)  # beside the hulls' own, and the slip in m/s at which half is left
_BEARING = 0.2  # the upward share of the normal
_X, _Y = Vec3(1.0, 0.0, 0.0), Vec3(0.0, 1.0, 0.0)


@kernel
def add_contact(islands: Islands, number: int, pair_row: int, manifold_row: int, is_warm: bool) -> None:
    constraint, pair, manifold = (
        islands.constraints[number],
        islands.pairs[pair_row],
        islands.manifolds[manifold_row],
    )
    a, b, lanes = islands.bodies[pair.a], islands.bodies[pair.b], lane_numbers()
    pressing, rubbing, normal = (
        islands.blocks.normals[number],
        islands.blocks.frictions[number],
        normal_of(manifold, a, b),
    )
    arm_a, arm_b = to_world(axes_in(a), vec(manifold.anchor_a)), to_world(axes_in(b), vec(manifold.anchor_b))
    separation = where(
        lanes < manifold.count, dot(vec(b.position) - vec(a.position) + arm_b - arm_a, normal), FAR
    )
    set_rows(
        pressing,
        pair.a,
        pair.b,
        where(lanes < 4, normal, normal),
        cross(arm_a, normal),
        cross(arm_b, normal),
    )
    constraint.pair, constraint.manifold = pair_row, manifold_row
    constraint.tolerance, constraint.restitution = (
        min(a.tolerance, b.tolerance),
        max(a.restitution, b.restitution),
    )
    store(constraint.separation, separation)
    store(constraint.speed, speeds_of(pressing, a, b))

    behind = (separation - least(separation)) * (1.0 / (_TOUCHING * constraint.tolerance))
    weights = 1.0 / (1.0 + behind * behind)
    weights *= 1.0 / total(weights)
    middle_a, middle_b = total(arm_a * weights), total(arm_b * weights)
    lever = total(length(cross(arm_a - middle_a, normal)) * weights)
    first = unit(cross(normal, UP if abs(normal.z) < 0.7 else _X))
    along = where(lanes < 1, first, where(lanes < 2, cross(normal, first), ZERO))
    twist = where(lanes == 2, normal * lever, ZERO)
    set_rows(
        rubbing,
        pair.a,
        pair.b,
        along,
        cross(middle_a, along) + twist,
        cross(middle_b, along) + twist,
    )
    rubbing.friction = min(a.friction, b.friction)
    if a.is_vehicle and b.is_vehicle and abs(normal.z) > _BEARING:
        slip = speeds_of(rubbing, a, b) * (1.0 / _LODGING_SPEED)
        rubbing.friction += _LODGED_FRICTION / (1.0 + total(slip * slip))
    if is_warm:
        store(pressing.impulse, load(manifold.impulse))
        store(rubbing.impulse, dot(along, vec(manifold.friction)) + where(lanes == 2, manifold.twist, 0.0))
        store(manifold.impulse, 0.0)
        put(manifold.friction, ZERO)
        manifold.twist = 0.0


@kernel
def add_hitch(model: Model, islands: Islands, slot: int, trailer: int, is_pushed: bool) -> None:
    """Until the rig is pushed, it is left just as its own step made it move."""
    block, a, b, lanes = (
        islands.blocks.joints[slot],
        islands.bodies[trailer - 1],
        islands.bodies[trailer],
        lane_numbers(),
    )
    axes = where(lanes < 1, _X, where(lanes < 2, _Y, where(lanes < 3, UP, ZERO)))
    arm_a = to_world(axes_in(a), vec(model.bodies[trailer - 1].hitch))
    arm_b = to_world(axes_in(b), vec(model.bodies[trailer].hitch))
    set_rows(block, trailer - 1, trailer, axes, cross(arm_a, axes), cross(arm_b, axes))
    store(block.target, 0.0 if is_pushed else speeds_of(block, a, b))
    block.friction, block.pressure = math.inf, 1.0  # so it never slips


@kernel
def store_impulses(islands: Islands, number: int, substep: float) -> bool:
    """Add a substep's to its manifold and its pair. Return whether it pushed."""
    constraint, pressing, rubbing = (
        islands.constraints[number],
        islands.blocks.normals[number],
        islands.blocks.frictions[number],
    )
    impulses, pair, manifold = (
        load(pressing.impulse),
        islands.pairs[constraint.pair],
        islands.manifolds[constraint.manifold],
    )
    impulse = total(impulses)
    if not impulse > 0.0:
        return False
    store(manifold.impulse, load(manifold.impulse) + impulses)
    put(manifold.friction, vec(manifold.friction) + total(vec(rubbing.linear) * load(rubbing.impulse)))
    manifold.twist += rubbing.impulse[2]
    pair.impulse += impulse
    if impulse > pair.strongest:
        b, pair.strongest = islands.bodies[pair.b], impulse
        anchor = total(vec(manifold.anchor_b) * (impulses * (1.0 / impulse)))
        way = vec(b.path_velocity) * substep
        put(pair.point, vec(b.position) + to_world(axes_in(b), anchor) + way)
        put(pair.normal, lane(vec(pressing.linear), 0))
    return True
