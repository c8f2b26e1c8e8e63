"""One tick of a `sim` vehicle, in steps of at most 1/120 s: from controls to new velocities."""

import math

from fishtail.common.kernels import entry_kernel, kernel, window
from fishtail.common.lane_rows import gathered, packed
from fishtail.common.lanes import LANES
from fishtail.common.records import Table
from fishtail.common.vectors import ZERO, Vec3, dot, put, put_quat, quat, to_world, vec
from fishtail.dynamics.balance import balance
from fishtail.dynamics.chassis import (
    Chassis,
    axes_in,
    begin_motion,
    chassis_at,
    end_motion,
    fall_and_damp,
    push,
)
from fishtail.dynamics.flight import fly
from fishtail.dynamics.ground import find_ground, push_back
from fishtail.dynamics.landing import track_landing
from fishtail.dynamics.pedals import is_down, top_speed_of
from fishtail.dynamics.sim.aids import stabilising_yaw
from fishtail.dynamics.sim.air import meet_air
from fishtail.dynamics.sim.arcade import assist, ground_grip, update_drift
from fishtail.dynamics.sim.contact import load_tyres, measure_speeds, push_body
from fishtail.dynamics.sim.differentials import is_limited
from fishtail.dynamics.sim.driveline import SUBSTEPS, offer_drive, set_brakes, spin_wheels
from fishtail.dynamics.sim.driver import Wishes, turn_wheel, work_pedals
from fishtail.dynamics.sim.tables import Corner, Setup
from fishtail.dynamics.suspension import suspend
from fishtail.dynamics.tables import Controls, Fleet, Tune, Vehicle
from fishtail.level.terrain import Terrain

STEP_RATE = 120.0  # Hz

_PRESSING_SPEED = 2.0  # m/s: a slower body near another may be pressed against it, and not moving at all
_SHIFTING_SLIP = 0.6


@entry_kernel
def drive_sim_vehicle(fleet: Fleet, terrain: Terrain, index: int, near_contact: bool) -> None:
    """The body moves between the steps. It is left where one tick at its last velocity ends that path."""
    vehicle, tune, tick = fleet.vehicles[index], fleet.tunes[index], fleet.setting[0].dt
    chassis = chassis_at(fleet, tune.body, 0)
    body, corners = chassis.body, window(fleet.corners, 0, len(chassis.wheels))
    steps = max(math.ceil(STEP_RATE * tick - 1e-9), 1)
    dt, position, orientation, carried = tick / steps, vec(body.position), quat(body.orientation), ZERO

    vehicle.previous_curvature = vehicle.curvature
    vehicle.abs_active = vehicle.traction_control_active = vehicle.stability_control_active = False
    vehicle.siren = tune.has_siren and is_down(fleet.controls[index].siren)
    for first in range(0, len(corners), LANES):
        packed(corners, first).first_length = gathered(chassis.wheels, first).suspension_length
    for step in range(steps):
        if step:
            # A deck stays where it is until the tick ends, so meanwhile its rider is not carried either.
            ride = to_world(axes_in(chassis.motion), vec(chassis.motion.ground_velocity)) * dt
            fly(body, dt)
            put(body.position, vec(body.position) - ride)
            carried += ride
        _step(fleet, terrain, chassis, corners, index, near_contact, dt)
    for first in range(0, len(corners), LANES):
        gathered(chassis.wheels, first).previous_length = packed(corners, first).first_length

    is_slow = dot(vec(body.velocity), vec(body.velocity)) < _PRESSING_SPEED**2
    if near_contact and (is_slow or not chassis.motion.contacts):
        put(body.position, position)
        put_quat(body.orientation, orientation)
    elif steps > 1:
        put(body.position, vec(body.position) + carried)
        fly(body, dt - tick)


@kernel
def _step(
    fleet: Fleet,
    terrain: Terrain,
    chassis: Chassis,
    corners: Table[Corner],
    index: int,
    near_contact: bool,
    dt: float,
) -> None:
    vehicle, tune, setup = fleet.vehicles[index], fleet.tunes[index], fleet.setups[index]
    body, build, motion = chassis.body, chassis.build, chassis.motion
    begin_motion(body, build, motion)
    find_ground(chassis, fleet, terrain, vehicle.curvature, near_contact, dt)
    earlier, yaw_rate = vec(motion.velocity), motion.spin[2]
    velocity = earlier - vec(motion.ground_velocity)
    wishes = _read_driver(chassis, fleet.controls[index], vehicle, tune, setup, velocity, dt)
    measure_speeds(chassis, corners, setup, vehicle.curvature, dt)

    fall_and_damp(build, motion, fleet.setting[0].gravity, dt)
    meet_air(setup, build, motion, dt)
    if build.steadier_frequency:
        balance(build, motion, near_contact, dt)
    push(build, motion, vec(body.tyre_force), vec(body.tyre_torque), dt)
    suspend(chassis, False, True, dt)

    rear_use, most_force = load_tyres(chassis, corners, vehicle, setup, dt / SUBSTEPS)
    correction = 0.0
    if setup.stability_control and not wishes.handbrake and vehicle.drift == 0.0:
        grip = most_force * build.inverse_mass
        correction = stabilising_yaw(vehicle, tune, velocity.x, yaw_rate, rear_use, grip)
        vehicle.stability_control_active |= correction != 0.0
    set_brakes(chassis, corners, tune, setup, wishes, correction)
    drive = offer_drive(chassis, corners, vehicle, tune, setup, wishes, correction)
    centre = is_limited(setup.centre_coupling) and not wishes.handbrake
    for _ in range(SUBSTEPS):
        spin_wheels(chassis, corners, vehicle, setup, drive, centre, dt / SUBSTEPS)
    push_body(chassis, corners, vehicle, SUBSTEPS, dt)

    if vehicle.assist > 0.0:
        assist(body, build, motion, vehicle, tune, setup, wishes, ground_grip(chassis), earlier, yaw_rate, dt)
    if motion.ground_mobility:
        push_back(chassis, fleet, dt)
    end_motion(body, motion)


@kernel
def _read_driver(
    chassis: Chassis,
    controls: Controls,
    vehicle: Vehicle,
    tune: Tune,
    setup: Setup,
    velocity: Vec3,
    dt: float,
) -> Wishes:
    flats = 0
    for i in range(len(chassis.wheels)):
        flats += chassis.wheels[i].flat
    track_landing(vehicle, tune, chassis.motion.contacts > 0, chassis.body.velocity[2], dt)
    turn_wheel(controls, vehicle, tune, velocity, chassis.motion.spin[2], dt)
    update_drift(controls, vehicle, setup, velocity, dt)
    top_speed = top_speed_of(vehicle, tune, flats)
    return work_pedals(
        controls, vehicle, tune, setup, velocity.x, _wheel_rate(chassis, tune, velocity.x), top_speed, dt
    )


@kernel
def _wheel_rate(chassis: Chassis, tune: Tune, speed: float) -> float:
    """Of a driven wheel, without a lock or the wheelspin that would make the gearbox hunt."""
    i = 0 if tune.front_drive_share > 0.5 else len(chassis.wheels) - 1
    rolling = speed / chassis.mounts[i].radius
    return min(max(chassis.wheels[i].spin_rate, rolling), rolling + _SHIFTING_SLIP * abs(rolling))
