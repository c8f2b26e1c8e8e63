"""One tick of a loose trailer: its springs, tyres, brakes and legs. Its hitch is a joint, in the solver.

Its tyres' side force follows their slip angle, as real ones' does. A `street` car's follows the speed of
slip, which would damp out at any speed the sway that a badly loaded trailer has.
"""

from fishtail.collision.discs import Disc, Rest
from fishtail.collision.terrain import NO_SURFACE, Terrain
from fishtail.compute.kernels import kernel
from fishtail.compute.records import Ints
from fishtail.compute.vectors import UP, Vec3, clamp, cross, to_world, vec
from fishtail.level.level import STANDARD_GRAVITY
from fishtail.vehicle.balance import balance
from fishtail.vehicle.chassis import (
    Chassis,
    axes_in,
    begin_motion,
    chassis_at,
    end_motion,
    fall_and_damp,
    push,
)
from fishtail.vehicle.contact_load import add_contact_load, remove_contact_load
from fishtail.vehicle.ground import find_ground, lower_disc, push_back
from fishtail.vehicle.parameters import LEG_TRAVEL
from fishtail.vehicle.pedals import PARKING_SPEED, TURNAROUND_SPEED
from fishtail.vehicle.street.tyres import AxleDemand, Demand, solve_tyres
from fishtail.vehicle.street.wheels import Treads, update_wheel_spin
from fishtail.vehicle.suspension import suspend
from fishtail.vehicle.tables import NO_BODY, VEHICLE, Model, Scratch, State

_CORNERING_STIFFNESS = 6.0  # side force over load, for each radian of slip
_LOWEST_SPEED = 2.0  # m/s, under which a tyre is no stiffer
_FRICTION = 0.9  # of one that nothing tows; the others have their tractor's
_PARKING_BRAKE = 0.7  # g
_MOST_BRAKING = 0.75  # of its friction, so that its wheels never lock
_FLAT_TYRE_BRAKING = 0.1  # of a wheel's share of the weight
_FOOT = 0.1  # m: the radius of a leg's foot
_LEG_FREQUENCY = 20.0  # rad/s


@kernel
def roll_trailer(
    model: Model, state: State, scratch: Scratch, terrain: Terrain, decks: Ints, row: int, head: int
) -> None:
    """`head` is the row at the front of its train, or `NO_BODY` if it is not hitched."""
    chassis, options = chassis_at(model, state, scratch, row, 0, False), model.options[0]
    body, params, motion, dt = chassis.body, chassis.params, chassis.motion, options.dt
    begin_motion(body, params, motion)
    find_ground(chassis, model, state, scratch, terrain, decks, 0.0, dt)
    speed, friction, brake = motion.velocity[0] - motion.ground_velocity[0], _FRICTION, _PARKING_BRAKE
    if head == NO_BODY:
        _stand_on_legs(chassis, model, state, terrain, decks, dt)
    elif model.bodies[head].kind == VEHICLE:
        friction, brake = (
            model.vehicles[model.bodies[head].vehicle].friction,
            _braking(model, state, head, speed),
        )
        state.vehicles[model.bodies[head].vehicle].is_towing = True
    fall_and_damp(params, motion, options.gravity, dt)
    add_contact_load(body, motion, 1.0)
    balance(params, motion, False, dt)
    push(params, motion, vec(body.tyre_force), vec(body.tyre_torque), dt)
    rolling, weight = AxleDemand(0.0, 0.0, 1.0, 0.0), params.mass * STANDARD_GRAVITY
    stiffness = _CORNERING_STIFFNESS * STANDARD_GRAVITY / max(abs(speed), _LOWEST_SPEED)
    brake, flat_drag = min(brake, _MOST_BRAKING * friction), _FLAT_TYRE_BRAKING * weight / params.wheel_count
    demand = Demand(rolling, rolling, brake, flat_drag, friction, stiffness, 0.0)
    suspend(chassis, False, False, dt)
    solve_tyres(chassis, demand, dt)
    update_wheel_spin(chassis, demand, Treads(0.0, 0.0, 0.0, brake > 0.0), dt)
    if motion.ground_mobility:
        push_back(chassis, model, state, dt)
    end_motion(body, motion)
    remove_contact_load(body)


@kernel
def _braking(model: Model, state: State, row: int, speed: float) -> float:
    """As hard, in g, as the vehicle at `row`."""
    index = model.bodies[row].vehicle
    throttle, pedal = (
        clamp(state.controls[index].throttle, -1.0, 1.0),
        clamp(state.controls[index].brake, 0.0, 1.0),
    )
    if throttle * speed < 0.0 and abs(speed) > TURNAROUND_SPEED:
        pedal = max(pedal, abs(throttle))
    elif throttle == 0.0 and state.vehicles[index].parked and abs(speed) < PARKING_SPEED:
        pedal = 1.0
    return pedal * model.vehicles[index].brake_force * model.bodies[row].inverse_mass / STANDARD_GRAVITY


@kernel
def _stand_on_legs(
    chassis: Chassis, model: Model, state: State, terrain: Terrain, decks: Ints, dt: float
) -> None:
    """A critically damped spring, with its load at rest already on it, so that the trailer stands level."""
    params, motion, axes, foot = (
        chassis.params,
        chassis.motion,
        axes_in(chassis.motion),
        vec(chassis.params.legs),
    )
    top = vec(chassis.body.position) + to_world(axes, foot + UP * (_FOOT + LEG_TRAVEL))
    rest, above = Rest(2.0 * LEG_TRAVEL, UP, NO_SURFACE), top.z - _FOOT - terrain.extent[0].plane_height
    if axes.up.z > 0.5 and above < rest.drop * axes.up.z:
        rest = Rest(max(above / axes.up.z, 0.0), UP, terrain.extent[0].plane_surface)
    rest, _ = lower_disc(
        model, state, terrain, terrain.extent[0].cells > 0, decks, Disc(top, axes, _FOOT), rest
    )
    if rest.surface == NO_SURFACE:
        return
    mass = 1.0 / (params.inverse_mass + foot.x**2 * params.inverse_inertia[1])
    closing = motion.spin[1] * foot.x - motion.velocity[2] + motion.ground_velocity[2]
    damping = 2.0 * _LEG_FREQUENCY + _LEG_FREQUENCY**2 * dt
    load = params.leg_load * model.options[0].gravity
    load += mass * (_LEG_FREQUENCY**2 * (LEG_TRAVEL - rest.drop) + damping * closing) / (1.0 + damping * dt)
    force = Vec3(0.0, 0.0, max(load, 0.0))
    push(params, motion, force, cross(foot, force), dt)
