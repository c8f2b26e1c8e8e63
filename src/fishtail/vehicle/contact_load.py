"""Lets a vehicle's tyres and springs feel what leans on it.

They are solved before the contacts are. A braked tyre would hold the car still, a contact would then push it,
and so it would creep by that push on every tick. So the last tick's push is added during the vehicle's own
step, as a forecast, and taken off again after it.
"""

from fishtail.compute.kernels import kernel
from fishtail.compute.vectors import ZERO, Vec3, add_scaled, length, put, to_local, vec
from fishtail.vehicle.chassis import axes_in
from fishtail.vehicle.tables import BodyParams, BodyState, Motion

_GROWTH = 2.0  # from one tick's forecast to the next, since a blow is not followed by another
_FIRST_LOAD = 3.0  # m/s^2


@kernel
def note_contact_load(body: BodyState, params: BodyParams, velocity: Vec3, spin: Vec3, dt: float) -> None:
    """From what its contacts added to its velocities in this tick."""
    if body.is_ridden:
        put(body.contact_velocity, vec(body.contact_velocity) + velocity)
        put(body.contact_spin, vec(body.contact_spin) + spin)
        return
    earlier = length(vec(body.contact_velocity)) + length(vec(body.contact_spin)) * params.radius
    most = _GROWTH * earlier + _FIRST_LOAD * dt
    share = most / max(length(velocity) + length(spin) * params.radius, most)
    put(body.contact_velocity, velocity * share)
    put(body.contact_spin, spin * share)


@kernel
def forget_contact_load(body: BodyState) -> None:
    put(body.contact_velocity, ZERO)
    put(body.contact_spin, ZERO)


@kernel
def add_contact_load(body: BodyState, motion: Motion, share: float) -> None:
    """For a step that is this `share` of the tick."""
    if body.contact_time > 0.0:
        axes = axes_in(motion)
        put(
            motion.velocity,
            add_scaled(vec(motion.velocity), to_local(axes, vec(body.contact_velocity)), share),
        )
        put(motion.spin, add_scaled(vec(motion.spin), to_local(axes, vec(body.contact_spin)), share))


@kernel
def remove_contact_load(body: BodyState) -> None:
    if body.contact_time > 0.0:
        put(body.velocity, vec(body.velocity) - vec(body.contact_velocity))
        put(body.angular_velocity, vec(body.angular_velocity) - vec(body.contact_spin))
