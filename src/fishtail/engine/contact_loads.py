"""Lets a vehicle's tyres and springs feel what leans on it.

They are solved before the contacts are. A braked tyre would hold the car still, a contact would then push it,
and so it would creep by that push on every tick. So the last tick's push is added before the vehicle's own
step, as a forecast, and taken off again after it.
"""

from fishtail.compute.kernels import kernel
from fishtail.compute.spans import window
from fishtail.compute.vectors import ZERO, add_scaled, length, put, vec
from fishtail.engine.tables import Awake, SolverBody
from fishtail.vehicle.tables import BodyState, State, StepOptions

_GROWTH = 2.0  # from one tick's forecast to the next, since a blow is not followed by another
_FIRST_LOAD = 3.0  # m/s^2


@kernel
def note_contact_load(body: BodyState, solved: SolverBody, options: StepOptions) -> None:
    velocity, spin = (
        vec(body.velocity) - vec(solved.first_velocity),
        vec(body.angular_velocity) - vec(solved.first_spin),
    )
    most = _GROWTH * (length(vec(body.contact_velocity)) + length(vec(body.contact_spin)) * solved.radius)
    most += _FIRST_LOAD * options.dt
    share = most / max(length(velocity) + length(spin) * solved.radius, most)
    put(body.contact_velocity, velocity * share)
    put(body.contact_spin, spin * share)


@kernel
def add_contact_loads(state: State, awake: Awake, sign: float) -> None:
    for row in window(awake.rows, 0, awake.counts[0].awake):
        body = state.bodies[row]
        if body.contact_time > 0.0 and not body.proxy:
            put(body.velocity, add_scaled(vec(body.velocity), vec(body.contact_velocity), sign))
            put(body.angular_velocity, add_scaled(vec(body.angular_velocity), vec(body.contact_spin), sign))


@kernel
def forget_contact_load(body: BodyState) -> None:
    put(body.contact_velocity, ZERO)
    put(body.contact_spin, ZERO)
