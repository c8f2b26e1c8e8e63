"""Bodies that wheels stand on: platforms, which carry them, and crates and decks, which they also push."""

import math

from fishtail.collision.discs import Disc, Rest, lower_onto_triangle
from fishtail.collision.rays import OrientedBox
from fishtail.collision.terrain import NO_SURFACE
from fishtail.compute.kernels import kernel, outlined_kernel
from fishtail.compute.records import Ints, Table
from fishtail.compute.vectors import (
    Axes,
    Vec3,
    absolute,
    axes_of,
    compose,
    cross,
    dot,
    put,
    quat,
    times,
    to_local,
    to_world,
    vec,
)
from fishtail.vehicle.tables import NO_BODY, PROP, BodyParams, BodyState


@kernel
def box_of(body: BodyState, params: BodyParams) -> OrientedBox:
    axes = axes_of(quat(body.orientation))
    return OrientedBox(
        vec(body.position) + to_world(axes, vec(params.box_centre)), axes, vec(params.box_half)
    )


@kernel
def is_ground(params: BodyParams) -> bool:
    return params.has_deck or (params.kind >= PROP and params.surface != NO_SURFACE)


@kernel
def ground_box_of(body: BodyState, params: BodyParams) -> OrientedBox:
    """The box whose top a wheel stands on."""
    if not params.has_deck:
        return box_of(body, params)
    axes = axes_of(quat(body.orientation))
    return OrientedBox(vec(body.position) + to_world(axes, vec(params.deck)), axes, vec(params.deck_half))


@outlined_kernel
def lower_onto_decks(
    bodies: Table[BodyState], body_params: Table[BodyParams], rows: Ints, disc: Disc, rest: Rest
) -> tuple[Rest, int]:
    """The higher of `rest` and the tops of the boxes at `rows`, with that box's row or `NO_BODY`."""
    deck = NO_BODY
    for row in rows:
        params, offset = body_params[row], vec(bodies[row].position) - disc.top
        if dot(offset, offset) >= (params.radius + rest.drop + disc.radius) ** 2:
            continue
        box = ground_box_of(bodies[row], params)
        lean = absolute(to_local(box.axes, disc.axes.up))
        top = 0 if lean.x > max(lean.y, lean.z) else 1 if lean.y > lean.z else 2
        middle = box.centre + box.axes[top] * math.copysign(box.half[top], dot(box.axes[top], disc.axes.up))
        first = box.axes[(top + 1) % 3] * box.half[(top + 1) % 3]
        second = box.axes[(top + 2) % 3] * box.half[(top + 2) % 3]
        overhead = dot(middle - disc.top, disc.axes.up) - abs(dot(first, disc.axes.up))
        if not params.has_deck and overhead > abs(dot(second, disc.axes.up)):  # as cargo is
            continue
        for triangle in range(4 if params.has_deck and params.ramp[0] and top == 2 else 2):
            first, second = first * -1.0, second * -1.0
            if triangle == 2:
                first = to_world(box.axes, vec(params.ramp)) * 0.5
                middle += first - box.axes.forward * box.half.x
            found = lower_onto_triangle(
                disc, middle - first - second, first * 2.0, second * 2.0, params.surface, rest
            )
            if found.drop < rest.drop:
                rest, deck = found, row
    return rest, deck


@kernel
def coupling(deck: BodyParams, rider: BodyParams) -> float:
    """How much of a wheel's push a deck takes, and how much of its motion the wheel feels.

    A crate far lighter than the car is pinned under the wheel. The whole push would fire it away.
    """
    return 1.0 if deck.kind != PROP else min(2.0 * deck.mass * rider.inverse_mass, 1.0)


@kernel
def deck_velocity(deck: BodyState, is_wheeled: bool, point: Vec3, rider: BodyState, dt: float) -> Vec3:
    """Along the chord of the rider's arc and not its tangent, or it would creep off a turntable.

    A wheeled deck has had its step by now, and its hitch and riders will push much as in the last tick.
    """
    velocity, spin = vec(deck.previous_velocity), vec(deck.angular_velocity)
    if is_wheeled:
        velocity, spin = vec(deck.velocity) + vec(deck.contact_velocity), spin + vec(deck.contact_spin)
    inward = cross(spin, cross(spin, vec(rider.position) - vec(deck.position)))
    return velocity + cross(spin, point - vec(deck.position)) + inward * (dt / 2)


@outlined_kernel
def apply_impulse(body: BodyState, params: BodyParams, arm: Vec3, impulse: Vec3) -> None:
    """At `arm` from its centre of mass. It wakes a prop."""
    body.still_time = 0.0
    put(body.velocity, vec(body.velocity) + impulse * params.inverse_mass)
    put(body.angular_velocity, vec(body.angular_velocity) + spin_from(body, params, cross(arm, impulse)))


@kernel
def load_deck(deck: BodyState, arm: Vec3, force: Vec3) -> None:
    """It is applied once all riders have had their steps, so that their order does not count."""
    put(deck.force, vec(deck.force) + force)
    put(deck.torque, vec(deck.torque) + cross(arm, force))
    deck.is_pushed = True


@kernel
def inertia_axes(body: BodyState, params: BodyParams) -> Axes:
    turn = quat(body.orientation)
    return axes_of(compose(turn, quat(params.principal_axes)) if params.is_skewed else turn)


@kernel
def spin_from(body: BodyState, params: BodyParams, angular_impulse: Vec3) -> Vec3:
    axes = inertia_axes(body, params)
    return to_world(axes, times(to_local(axes, angular_impulse), vec(params.inverse_inertia)))
