"""Only a hard ram tips a car.

Two flat hulls only shove each other. A real bumper under power digs in below the other car's sill and
lifts it, so a share of such a blow is added upward at that sill. The ground bears the reaction.
"""

import math

from fishtail.compute.kernels import outlined_kernel
from fishtail.compute.vectors import UP, Vec3, axes_of, clamp, dot, quat
from fishtail.vehicle.dynamic_ground import apply_impulse
from fishtail.vehicle.tables import VEHICLE, Model, State

_SQUARELY = 0.8  # the cosine within which a blow is on the side of one and from the nose of the other
_UPRIGHT = 0.9
_GENTLEST = 1.0  # m/s of the victim's speed; a softer blow only shoves
_HARDEST = 9.3  # a harder one lifts no more
_COASTING_FROM = 6.4  # m/s: a blow this hard begins to lift even with no power behind it
_COASTING_FULL = 11.8


@outlined_kernel
def lift_rammed(model: Model, state: State, row: int, rammer: int, push: Vec3, impulse: float) -> None:
    """`push` is the direction in which the body at `row` was struck."""
    body, params, other = state.bodies[row], model.bodies[row], model.bodies[rammer]
    axes, shove = axes_of(quat(body.orientation)), impulse * params.inverse_mass
    if params.kind != VEHICLE or other.kind != VEHICLE or params.single_track or body.proxy:
        return
    sideways, nose = dot(push, axes.left), axes_of(quat(state.bodies[rammer].orientation)).forward
    if shove < _GENTLEST or min(abs(sideways), dot(push, nose)) < _SQUARELY or axes.up.z < _UPRIGHT:
        return
    coasting = (shove - _COASTING_FROM) / (_COASTING_FULL - _COASTING_FROM)
    power = clamp(max(state.controls[other.vehicle].throttle, coasting), 0.0, 1.0)
    lift = model.vehicles[other.vehicle].ram_lift * power * min(shove, _HARDEST) * params.mass
    apply_impulse(body, params, axes.left * math.copysign(params.box_half[1], -sideways), UP * lift)
