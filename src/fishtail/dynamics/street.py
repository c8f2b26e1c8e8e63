"""One tick of a `street` vehicle and its trailer: from controls to new velocities."""

from fishtail.common.kernels import kernel
from fishtail.common.vectors import put, vec
from fishtail.dynamics.balance import balance
from fishtail.dynamics.chassis import Chassis, begin_motion, chassis_at, end_motion, fall_and_damp, push
from fishtail.dynamics.drivetrain import drive_axles
from fishtail.dynamics.grip import is_scrubbing, update_grip
from fishtail.dynamics.ground import find_ground, push_back
from fishtail.dynamics.hitch import hitch_correction, pull_hitch, stop_jackknife
from fishtail.dynamics.landing import track_landing
from fishtail.dynamics.pedals import PURSUIT_FRICTION, Pedals, is_down, read_pedals, top_speed_of
from fishtail.dynamics.steering import steer
from fishtail.dynamics.suspension import suspend
from fishtail.dynamics.tables import Controls, Fleet, Tune, Vehicle
from fishtail.dynamics.tyres import AxleDemand, Demand, grip_road
from fishtail.dynamics.wheels import Treads, turn_wheels
from fishtail.level.terrain import Terrain

_RIG_PASSES = 4  # over the hitch, the suspension and the tyres, for each to feel the others
_FLAT_TYRE_BRAKING = 0.1  # of one wheel's brake


@kernel
def drive_street_vehicle(fleet: Fleet, terrain: Terrain, index: int, near_contact: bool) -> None:
    vehicle, tune, setting = fleet.vehicles[index], fleet.tunes[index], fleet.setting[0]
    row, members, dt = tune.body, 1 + tune.towing, setting.dt

    for member in range(members):
        chassis = chassis_at(fleet, row, member)
        begin_motion(chassis.body, chassis.build, chassis.motion)
        find_ground(chassis, fleet, terrain, vehicle.curvature, near_contact, dt)
    demand, treads, brake = _read_driver(chassis_at(fleet, row, 0), fleet.controls[index], vehicle, tune, dt)
    for member in range(members):
        body, build, motion = fleet.bodies[row + member], fleet.builds[row + member], fleet.motions[member]
        fall_and_damp(build, motion, setting.gravity, dt)
        balance(build, motion, near_contact, dt)
        push(build, motion, vec(body.tyre_force), vec(body.tyre_torque), dt)

    for turn in range(_RIG_PASSES if tune.towing else 1):
        if tune.towing:
            _hold_hitch(fleet, tune, turn == 0, dt)
        for member in range(members):
            chassis = chassis_at(fleet, row, member)
            suspend(chassis, turn > 0, False, dt)
            grip_road(chassis, _demand_on(fleet, demand, brake, member), dt)

    for member in range(members):
        chassis = chassis_at(fleet, row, member)
        own_treads = treads if member == 0 else Treads(0.0, 0.0, 0.0, treads.braking)
        turn_wheels(chassis, _demand_on(fleet, demand, brake, member), own_treads, dt)
        if chassis.motion.ground_mobility:
            push_back(chassis, fleet, dt)
        end_motion(chassis.body, chassis.motion)


@kernel
def _read_driver(
    chassis: Chassis, controls: Controls, vehicle: Vehicle, tune: Tune, dt: float
) -> tuple[Demand, Treads, float]:
    motion = chassis.motion
    velocity = vec(motion.velocity) - vec(motion.ground_velocity)
    flats = 0
    for i in range(len(chassis.wheels)):
        flats += chassis.wheels[i].flat
    top_speed = top_speed_of(vehicle, tune, flats)

    authority = track_landing(vehicle, tune, motion.contacts > 0, chassis.body.velocity[2], dt)
    steer(controls, vehicle, tune, velocity.x, authority, dt)
    engine, brake, handbrake = read_pedals(
        controls, vehicle, tune, velocity.x, top_speed, chassis.build.mass, dt
    )
    vehicle.siren = tune.has_siren and is_down(controls.siren)

    friction = tune.friction * PURSUIT_FRICTION if vehicle.pursuit else tune.friction
    plough = tune.plough
    if is_scrubbing(velocity) and not chassis.build.single_track:
        friction, plough, motion.roll_influence = min(friction, tune.scrub_friction), 0.0, 1.0
    front, rear = drive_axles(chassis, vehicle, tune, Pedals(engine * authority, brake, handbrake), dt)
    update_grip(
        vehicle, tune, handbrake, is_down(controls.drift), velocity.y + motion.spin[2] * tune.rear_x, dt
    )

    demand = Demand(
        AxleDemand(front, 0.0, vehicle.grip_front, plough),
        AxleDemand(rear, tune.handbrake_force if handbrake else 0.0, vehicle.grip_rear, 0.0),
        0.0,
        _FLAT_TYRE_BRAKING * tune.brake_force / len(chassis.wheels),
        friction,
        tune.side_stiffness,
        vehicle.curvature,
    )
    free_speed = top_speed * controls.throttle / max(abs(controls.throttle), 1.0)
    braking = brake > tune.coast_deceleration * chassis.build.mass
    motion.pitch_influence *= 1.0 - tune.anti_dive * braking
    return demand, Treads(vehicle.wheelspin_front, vehicle.wheelspin_rear, free_speed, braking), brake


@kernel
def _demand_on(fleet: Fleet, demand: Demand, brake: float, member: int) -> Demand:
    """Brakes follow the loads, so no axle locks first. A trailer brakes as hard, and otherwise only rolls."""
    front, rear, _, flat_drag, friction, side_stiffness, curvature = demand
    if member:
        rear = AxleDemand(0.0, 0.0, 1.0, 0.0)
    ratio = brake / max(fleet.motions[0].front_load + fleet.motions[0].rear_load, 1.0)
    return Demand(front, rear, ratio, flat_drag, friction, side_stiffness, curvature)


@kernel
def _hold_hitch(fleet: Fleet, tune: Tune, first_pass: bool, dt: float) -> None:
    trailer = fleet.bodies[tune.body + 1]
    builds, motions = (
        (fleet.builds[tune.body], fleet.builds[tune.body + 1]),
        (fleet.motions[0], fleet.motions[1]),
    )
    # The first pass starts from the last tick's force, since nothing yet holds the bodies up.
    force = vec(trailer.hitch_force)
    if not first_pass:
        stop_jackknife(builds, motions, tune.max_trailer_angle, dt)
        force = hitch_correction(builds, motions, dt)
        put(trailer.hitch_force, vec(trailer.hitch_force) + force)
    pull_hitch(builds, motions, force, dt)
