"""Bodies that wheels stand on: platforms, which carry them, and crates, which they also push."""

import math

from fishtail.collision.discs import Disc, Rest, lower_onto_triangle
from fishtail.collision.rays import OrientedBox
from fishtail.compute.kernels import kernel, outlined_kernel
from fishtail.compute.records import Ints, Table
from fishtail.compute.vectors import (
    Vec3,
    absolute,
    axes_of,
    cross,
    dot,
    put,
    quat,
    times,
    to_local,
    to_world,
    vec,
)
from fishtail.vehicle.tables import NO_BODY, PLATFORM, BodyParams, BodyState


@kernel
def box_of(body: BodyState, params: BodyParams) -> OrientedBox:
    axes = axes_of(quat(body.orientation))
    return OrientedBox(
        vec(body.position) + to_world(axes, vec(params.box_centre)), axes, vec(params.box_half)
    )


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
        box = box_of(bodies[row], params)
        lean = absolute(to_local(box.axes, disc.axes.up))
        top = 0 if lean.x > max(lean.y, lean.z) else 1 if lean.y > lean.z else 2
        middle = box.centre + box.axes[top] * math.copysign(box.half[top], dot(box.axes[top], disc.axes.up))
        for side in (-1.0, 1.0):
            first = box.axes[(top + 1) % 3] * (box.half[(top + 1) % 3] * side)
            second = box.axes[(top + 2) % 3] * (box.half[(top + 2) % 3] * side)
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
    return 1.0 if deck.kind == PLATFORM else min(2.0 * deck.mass * rider.inverse_mass, 1.0)


@kernel
def deck_velocity(deck: BodyState, point: Vec3, rider: BodyState, dt: float) -> Vec3:
    """Along the chord of the rider's arc and not its tangent, or it would creep off a turntable."""
    spin = vec(deck.angular_velocity)
    inward = cross(spin, cross(spin, vec(rider.position) - vec(deck.position)))
    return vec(deck.previous_velocity) + cross(spin, point - vec(deck.position)) + inward * (dt / 2)


@outlined_kernel
def apply_impulse(body: BodyState, params: BodyParams, arm: Vec3, impulse: Vec3) -> None:
    """At `arm` from its centre of mass. It wakes a prop."""
    axes, body.still_time = axes_of(quat(body.orientation)), 0.0
    turn = times(to_local(axes, cross(arm, impulse)), vec(params.inverse_inertia))
    put(body.velocity, vec(body.velocity) + impulse * params.inverse_mass)
    put(body.angular_velocity, vec(body.angular_velocity) + to_world(axes, turn))
