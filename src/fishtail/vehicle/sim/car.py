"""One tick of a `sim` vehicle, in steps of at most 1/120 s: from controls to new velocities."""

import math

from fishtail.collision.terrain import Terrain
from fishtail.compute.kernels import entry_kernel, kernel
from fishtail.compute.records import Ints, Table
from fishtail.compute.simd import LANES
from fishtail.compute.simd_records import gathered, packed
from fishtail.compute.spans import local_table, window
from fishtail.compute.vectors import ZERO, Vec3, dot, put, put_quat, quat, to_world, vec
from fishtail.vehicle.balance import balance, control_in_air
from fishtail.vehicle.chassis import (
    Chassis,
    axes_in,
    begin_motion,
    car_scratch,
    chassis_at,
    end_motion,
    fall_and_damp,
    push,
)
from fishtail.vehicle.contact_load import add_contact_load, remove_contact_load
from fishtail.vehicle.ground import find_ground, push_back
from fishtail.vehicle.integration import integrate_position
from fishtail.vehicle.landing import track_landing
from fishtail.vehicle.pedals import is_down, top_speed_of
from fishtail.vehicle.sim.aerodynamics import apply_aerodynamics
from fishtail.vehicle.sim.aids import stabilising_yaw
from fishtail.vehicle.sim.arcade import assist, ground_grip, update_drift
from fishtail.vehicle.sim.brakes import set_brakes
from fishtail.vehicle.sim.contact import load_tyres, measure_speeds, push_body, write_readings
from fishtail.vehicle.sim.driveline import offer_drive, turn_wheels
from fishtail.vehicle.sim.driver import DriverInput, update_steering, work_pedals
from fishtail.vehicle.sim.tables import SimParams, WheelScratch
from fishtail.vehicle.suspension import suspend
from fishtail.vehicle.tables import Controls, Model, Scratch, State, VehicleParams, VehicleState

_PRESSING_SPEED = 2.0  # m/s: a slower body near another may be pressed against it, and not moving at all
_SHIFTING_SLIP = 0.6
_CORNER = WheelScratch.dtype


@entry_kernel
def drive_sim_vehicle(
    model: Model, state: State, scratch: Scratch, terrain: Terrain, decks: Ints, index: int
) -> None:
    _drive(model, state, scratch, terrain, decks, index, False)


@entry_kernel
def drive_sim_car(
    model: Model, state: State, scratch: Scratch, terrain: Terrain, decks: Ints, index: int
) -> None:
    """For four wheels on built-in tyres. See `car_scratch`."""
    hints, motions, patches, _ = car_scratch(scratch)
    _drive(
        model,
        state,
        Scratch(hints, motions, patches, local_table(_CORNER, LANES)),
        terrain,
        decks,
        index,
        True,
    )


@kernel
def _drive(
    model: Model, state: State, scratch: Scratch, terrain: Terrain, decks: Ints, index: int, is_car: bool
) -> None:
    """The body moves between the steps. It is left where one tick at its last velocity ends that path."""
    vehicle, tuning, tick = state.vehicles[index], model.vehicles[index], model.options[0].dt
    chassis = chassis_at(model, state, scratch, tuning.body, 0, is_car)
    body, corners = chassis.body, window(scratch.corners, 0, len(chassis.wheels))
    near_contact, setup = body.contact_time > 0.0, model.sims[tuning.setup]
    may_be_measured = (
        not is_car and setup.front_measured.nominal_load + setup.rear_measured.nominal_load > 0.0
    )
    steps = max(math.ceil(setup.step_rate * tick - 1e-9), 1)
    dt, position, orientation, carried = tick / steps, vec(body.position), quat(body.orientation), ZERO

    vehicle.previous_curvature = vehicle.curvature
    vehicle.abs_active = vehicle.traction_control_active = vehicle.stability_control_active = False
    vehicle.siren = tuning.has_siren and is_down(state.controls[index].siren)
    for first in range(0, len(corners), LANES):
        packed(corners, first).first_length = gathered(chassis.wheels, first).suspension_length
    for step in range(steps):
        _step(
            model, state, scratch, terrain, chassis, corners, decks, index, near_contact, may_be_measured, dt
        )
        if step + 1 < steps:
            # A deck stays where it is until the tick ends, so meanwhile its rider is not carried either.
            ride = to_world(axes_in(chassis.motion), vec(chassis.motion.ground_velocity)) * dt
            integrate_position(body, dt)
            put(body.position, vec(body.position) - ride)
            carried += ride
    write_readings(chassis, corners, vehicle, setup, may_be_measured)
    for first in range(0, len(corners), LANES):
        gathered(chassis.wheels, first).previous_length = packed(corners, first).first_length

    is_slow = dot(vec(body.velocity), vec(body.velocity)) < _PRESSING_SPEED**2
    if near_contact and (is_slow or not chassis.motion.contacts):
        put(body.position, position)
        put_quat(body.orientation, orientation)
    elif steps > 1:
        put(body.position, vec(body.position) + carried)
        integrate_position(body, dt - tick)
    remove_contact_load(body)


@kernel
def _step(
    model: Model,
    state: State,
    scratch: Scratch,
    terrain: Terrain,
    chassis: Chassis,
    corners: Table[WheelScratch],
    decks: Ints,
    index: int,
    near_contact: bool,
    may_be_measured: bool,
    dt: float,
) -> None:
    vehicle, tuning = state.vehicles[index], model.vehicles[index]
    setup = model.sims[tuning.setup]
    body, params, motion = chassis.body, chassis.params, chassis.motion
    controls = state.controls[index]
    begin_motion(body, params, motion)
    find_ground(chassis, model, state, scratch, terrain, decks, vehicle.curvature, dt)
    earlier, yaw_rate = vec(motion.velocity), motion.spin[2]
    velocity = earlier - vec(motion.ground_velocity)
    driver = _read_driver(chassis, controls, vehicle, tuning, setup, velocity, dt)
    measure_speeds(chassis, corners, setup, vehicle.curvature, dt)

    fall_and_damp(params, motion, model.options[0].gravity, dt)
    apply_aerodynamics(setup, params, motion, earlier, dt)
    add_contact_load(body, motion, dt / model.options[0].dt)
    is_flying = control_in_air(controls, tuning, motion, dt) and not near_contact
    if params.steadier_frequency and not is_flying:
        balance(params, motion, near_contact, dt)
    push(params, motion, vec(body.tyre_force), vec(body.tyre_torque), dt)
    suspend(chassis, False, True, dt)

    rear_use, most_force = load_tyres(chassis, corners, vehicle, setup, may_be_measured)
    correction = 0.0
    if setup.stability_control and not driver.handbrake and vehicle.drift == 0.0:
        grip = most_force * params.inverse_mass
        correction = stabilising_yaw(vehicle, tuning, velocity.x, yaw_rate, rear_use, grip, setup.speed_scale)
        vehicle.stability_control_active |= correction != 0.0
    set_brakes(chassis, corners, controls, tuning, setup, driver, correction)
    drive = offer_drive(chassis, corners, controls, vehicle, tuning, setup, driver, correction, dt)
    substeps = turn_wheels(chassis, corners, vehicle, setup, driver, drive, may_be_measured, dt)
    push_body(chassis, corners, setup, substeps, may_be_measured, dt)

    if vehicle.assist > 0.0:
        assist(
            body, params, motion, vehicle, tuning, setup, driver, ground_grip(chassis), earlier, yaw_rate, dt
        )
    if motion.ground_mobility:
        push_back(chassis, model, state, dt)
    end_motion(body, motion)


@kernel
def _read_driver(
    chassis: Chassis,
    controls: Controls,
    vehicle: VehicleState,
    tuning: VehicleParams,
    setup: SimParams,
    velocity: Vec3,
    dt: float,
) -> DriverInput:
    flats = 0
    for i in range(len(chassis.wheels)):
        flats += chassis.wheels[i].flat
    track_landing(vehicle, tuning, chassis.motion.contacts > 0, chassis.body.velocity[2], dt)
    update_steering(controls, vehicle, tuning, velocity, chassis.motion.spin[2], dt)
    update_drift(controls, vehicle, setup, velocity, dt)
    top_speed = top_speed_of(vehicle, tuning, flats)
    return work_pedals(
        controls, vehicle, tuning, setup, velocity.x, _wheel_rate(chassis, tuning, velocity.x), top_speed, dt
    )


@kernel
def _wheel_rate(chassis: Chassis, tuning: VehicleParams, speed: float) -> float:
    """Of a driven wheel, without a lock or the wheelspin that would make the gearbox hunt."""
    i = 0 if tuning.front_drive_share > 0.5 else len(chassis.wheels) - 1
    rolling = speed / chassis.mounts[i].radius
    return min(max(chassis.wheels[i].spin_rate, rolling), rolling + _SHIFTING_SLIP * abs(rolling))
