"""One tick of a `street` vehicle and its trailer: from controls to new velocities."""

from fishtail.collision.terrain import Terrain
from fishtail.compute.kernels import kernel
from fishtail.compute.records import Ints
from fishtail.compute.vectors import put, vec
from fishtail.vehicle.balance import balance, control_in_air
from fishtail.vehicle.chassis import Chassis, begin_motion, chassis_at, end_motion, fall_and_damp, push
from fishtail.vehicle.contact_load import add_contact_load, remove_contact_load
from fishtail.vehicle.ground import find_ground, push_back
from fishtail.vehicle.hitch import hitch_correction, pull_hitch, stop_jackknife
from fishtail.vehicle.landing import track_landing
from fishtail.vehicle.pedals import PURSUIT_FRICTION, Pedals, is_down, read_pedals, top_speed_of
from fishtail.vehicle.steering import steer
from fishtail.vehicle.street.drivetrain import drive_axles
from fishtail.vehicle.street.grip import is_scrubbing, update_grip
from fishtail.vehicle.street.tyres import AxleDemand, Demand, solve_tyres
from fishtail.vehicle.street.wheels import Treads, update_wheel_spin
from fishtail.vehicle.suspension import suspend
from fishtail.vehicle.tables import Controls, Model, Scratch, State, VehicleParams, VehicleState

_RIG_PASSES = 4  # over the hitch, the suspension and the tyres, for each to feel the others
# m/s^2 for each radian of slip. Any stiffer, and no trailer could wag it.
_TOWING_STIFFNESS = 270.0
_FLAT_TYRE_BRAKING = 0.1  # of one wheel's brake


@kernel
def drive_street_vehicle(
    model: Model, state: State, scratch: Scratch, terrain: Terrain, decks: Ints, index: int, is_car: bool
) -> None:
    vehicle, tuning, options = state.vehicles[index], model.vehicles[index], model.options[0]
    row, members, dt = tuning.body, 1 if is_car else 1 + tuning.towing, options.dt
    near_contact = state.bodies[row].contact_time > 0.0

    for member in range(members):
        chassis = chassis_at(model, state, scratch, row, member, is_car)
        begin_motion(chassis.body, chassis.params, chassis.motion)
        find_ground(chassis, model, state, scratch, terrain, decks, vehicle.curvature, dt)
    demand, treads, brake = _read_driver(
        chassis_at(model, state, scratch, row, 0, is_car), state.controls[index], vehicle, tuning, dt
    )
    for member in range(members):
        body, params, motion = state.bodies[row + member], model.bodies[row + member], scratch.motions[member]
        fall_and_damp(params, motion, options.gravity, dt)
        add_contact_load(body, motion, 1.0)
        if member or not control_in_air(state.controls[index], tuning, motion, dt) or near_contact:
            balance(params, motion, near_contact, dt)
        push(params, motion, vec(body.tyre_force), vec(body.tyre_torque), dt)

    for turn in range(_RIG_PASSES if members > 1 else 1):
        if members > 1:
            _hold_hitch(model, state, scratch, tuning, turn == 0, dt)
        for member in range(members):
            chassis = chassis_at(model, state, scratch, row, member, is_car)
            suspend(chassis, turn > 0, False, dt)
            solve_tyres(chassis, _demand_on(model, state, scratch, demand, brake, member), dt)

    for member in range(members):
        chassis = chassis_at(model, state, scratch, row, member, is_car)
        own_treads = treads if member == 0 else Treads(0.0, 0.0, 0.0, treads.braking)
        update_wheel_spin(chassis, _demand_on(model, state, scratch, demand, brake, member), own_treads, dt)
        if chassis.motion.ground_mobility:
            push_back(chassis, model, state, dt)
        end_motion(chassis.body, chassis.motion)
        remove_contact_load(chassis.body)


@kernel
def _read_driver(
    chassis: Chassis, controls: Controls, vehicle: VehicleState, tuning: VehicleParams, dt: float
) -> tuple[Demand, Treads, float]:
    motion = chassis.motion
    velocity = vec(motion.velocity) - vec(motion.ground_velocity)
    flats = 0
    for i in range(len(chassis.wheels)):
        flats += chassis.wheels[i].flat
    top_speed = top_speed_of(vehicle, tuning, flats)

    authority = track_landing(vehicle, tuning, motion.contacts > 0, chassis.body.velocity[2], dt)
    steer(controls, vehicle, tuning, velocity.x, authority, dt)
    engine, brake, handbrake = read_pedals(
        controls, vehicle, tuning, velocity.x, top_speed, chassis.params.mass, dt
    )
    vehicle.siren = tuning.has_siren and is_down(controls.siren)

    friction = tuning.friction * PURSUIT_FRICTION if vehicle.pursuit else tuning.friction
    plough = tuning.plough
    if is_scrubbing(velocity) and not chassis.params.single_track:
        friction, plough, motion.roll_influence = min(friction, tuning.scrub_friction), 0.0, 1.0
    front, rear = drive_axles(chassis, vehicle, tuning, Pedals(engine * authority, brake, handbrake), dt)
    update_grip(
        vehicle, tuning, handbrake, is_down(controls.drift), velocity.y + motion.spin[2] * tuning.rear_x, dt
    )

    side_stiffness = tuning.side_stiffness
    if vehicle.is_towing:
        side_stiffness = min(side_stiffness, _TOWING_STIFFNESS / max(abs(velocity.x), 1.0))
        vehicle.is_towing = False
    demand = Demand(
        AxleDemand(front, 0.0, vehicle.grip_front, plough),
        AxleDemand(rear, tuning.handbrake_force if handbrake else 0.0, vehicle.grip_rear, 0.0),
        0.0,
        _FLAT_TYRE_BRAKING * tuning.brake_force / len(chassis.wheels),
        friction,
        side_stiffness,
        vehicle.curvature,
    )
    free_speed = top_speed * controls.throttle / max(abs(controls.throttle), 1.0)
    braking = brake > tuning.coast_deceleration * chassis.params.mass
    motion.pitch_influence *= 1.0 - tuning.anti_dive * braking
    return demand, Treads(vehicle.wheelspin_front, vehicle.wheelspin_rear, free_speed, braking), brake


@kernel
def _demand_on(
    model: Model, state: State, scratch: Scratch, demand: Demand, brake: float, member: int
) -> Demand:
    """Brakes follow the loads, so no axle locks first. A trailer brakes as hard, and otherwise only rolls."""
    front, rear, _, flat_drag, friction, side_stiffness, curvature = demand
    if member:
        rear = AxleDemand(0.0, 0.0, 1.0, 0.0)
    ratio = brake / max(scratch.motions[0].front_load + scratch.motions[0].rear_load, 1.0)
    return Demand(front, rear, ratio, flat_drag, friction, side_stiffness, curvature)


@kernel
def _hold_hitch(
    model: Model, state: State, scratch: Scratch, tuning: VehicleParams, first_pass: bool, dt: float
) -> None:
    trailer = state.bodies[tuning.body + 1]
    body_params, motions = (
        (model.bodies[tuning.body], model.bodies[tuning.body + 1]),
        (scratch.motions[0], scratch.motions[1]),
    )
    # The first pass starts from the last tick's force, since nothing yet holds the bodies up.
    force = vec(trailer.hitch_force)
    if not first_pass:
        stop_jackknife(body_params, motions, tuning.max_trailer_angle, dt)
        force = hitch_correction(body_params, motions, dt)
        put(trailer.hitch_force, vec(trailer.hitch_force) + force)
    pull_hitch(body_params, motions, force, dt)
