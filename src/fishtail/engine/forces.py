"""What acts on a body between its contacts: users, riders, and for a prop, gravity and drag."""

from fishtail.compute.kernels import outlined_kernel
from fishtail.compute.spans import window
from fishtail.compute.vectors import ZERO, Vec3, length, put, vec
from fishtail.engine.tables import CONTACT_MEMORY, Awake
from fishtail.vehicle.dynamic_ground import spin_from
from fishtail.vehicle.tables import BodyParams, BodyState, Model, State, StepOptions


@outlined_kernel
def fall(body: BodyState, params: BodyParams, options: StepOptions) -> None:
    """A whole tick of gravity and damping at once, so that substeps do not change a flight."""
    velocity = vec(body.velocity) * (1.0 / (1.0 + params.air_drag * length(vec(body.velocity)) * options.dt))
    put(body.velocity, velocity - Vec3(0.0, 0.0, options.gravity * options.dt))
    put(
        body.angular_velocity,
        vec(body.angular_velocity) * (1.0 / (1.0 + params.angular_damping * options.dt)),
    )


@outlined_kernel
def apply_forces(body: BodyState, params: BodyParams, dt: float) -> None:
    if not body.proxy:
        put(body.velocity, vec(body.velocity) + vec(body.force) * (params.inverse_mass * dt))
        put(
            body.angular_velocity, vec(body.angular_velocity) + spin_from(body, params, vec(body.torque) * dt)
        )
    put(body.force, ZERO)
    put(body.torque, ZERO)
    body.is_pushed = False


@outlined_kernel
def bear_riders(model: Model, state: State, awake: Awake) -> None:
    """Wheels on a deck count as a contact, which its own springs and tyres are told of in the next tick."""
    for row in window(awake.rows, 0, awake.counts[0].awake):
        body, params = state.bodies[row], model.bodies[row]
        if params.has_deck and body.is_pushed:
            velocity, spin = vec(body.velocity), vec(body.angular_velocity)
            apply_forces(body, params, model.options[0].dt)
            put(body.contact_velocity, vec(body.velocity) - velocity)
            put(body.contact_spin, vec(body.angular_velocity) - spin)
            body.contact_time, body.is_ridden = CONTACT_MEMORY, True
