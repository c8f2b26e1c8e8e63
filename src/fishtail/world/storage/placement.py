"""Writes the state of a body that has just been set down, or has changed its spec."""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from fishtail.collision.terrain import NO_SURFACE
from fishtail.compute.elementary import atan2
from fishtail.compute.kernels import bound_on_first_call, entry_kernel, kernel, outlined_kernel
from fishtail.compute.records import Rows, Table
from fishtail.compute.spans import window
from fishtail.compute.vectors import (
    ZERO,
    Quat,
    Vec3,
    axes_of,
    compose,
    cross,
    put,
    put_quat,
    quat,
    rotation_by,
    to_world,
    vec,
)
from fishtail.level.level import STANDARD_GRAVITY
from fishtail.vehicle.contact_load import forget_contact_load
from fishtail.vehicle.dynamic_ground import spin_from
from fishtail.vehicle.hitch import hitch_point
from fishtail.vehicle.sim.gearbox import start_engine
from fishtail.vehicle.sim.tables import SimParams
from fishtail.vehicle.tables import (
    BodyParams,
    BodyState,
    VehicleParams,
    VehicleState,
    WheelParams,
    WheelState,
)
from fishtail.world.storage.body_store import BodyStore
from fishtail.world.storage.entries import Entry
from fishtail.world.storage.spawn_pose import (
    Ground,
    GroundTables,
    SpawnPose,
    floor_below,
    height_at_rest,
    sag_of,
)

_TRAILER_LEEWAY = 2.0  # m above and below, in which a trailer's axles find their ground


class PlacementTables(NamedTuple):
    """The tables of a body store, by the same names, that setting a vehicle down needs."""

    bodies: Table[BodyState]
    body_params: Table[BodyParams]
    wheels: Table[WheelState]
    wheel_params: Table[WheelParams]
    vehicles: Table[VehicleState]
    vehicle_params: Table[VehicleParams]
    sim_params: Table[SimParams]


def placeable(body_store: BodyStore) -> PlacementTables:
    return PlacementTables(*(getattr(body_store, name).rows for name in PlacementTables._fields))


def centre_of(body_store: BodyStore, row: int) -> Vec3:
    body = body_store.bodies.rows[row]
    return vec(body["position"]) + to_world(
        axes_of(quat(body["orientation"])), vec(body_store.body_params.rows["centre"][row])
    )


def set_body(
    body_store: BodyStore, row: int, centre: Vec3, orientation: Quat, velocity: Vec3, spin: Vec3
) -> None:
    body, params = _records(body_store.bodies.rows)[row], _records(body_store.body_params.rows)[row]
    _set_body(body, params, centre, orientation, velocity, spin)
    body_store.mark_written(slice(row, row + 1))


def velocities_after(body: np.void, params: np.void, impulse: Vec3, arm: Vec3) -> tuple[Vec3, Vec3]:
    """A body's velocity and spin once it is given `impulse`, at `arm` from its centre of mass."""
    state, fixed = (_records(np.array([row]))[0] for row in (body, params))
    velocity = vec(state.velocity) + impulse * float(fixed.inverse_mass)
    return velocity, vec(state.angular_velocity) + spin_from(state, fixed, cross(arm, impulse))


def change_velocity(bodies: Rows, velocity: ArrayLike, spin: ArrayLike) -> None:
    """Between ticks. The last tick's acceleration stays as it was."""
    bodies["previous_velocity"] += velocity - bodies["velocity"]
    bodies["velocity"], bodies["angular_velocity"], bodies["still_time"] = velocity, spin, 0.0


def set_vehicle_down(
    body_store: BodyStore, ground: Ground, entry: Entry, spawn_pose: SpawnPose, speed: float, gravity: float
) -> None:
    _set_one_down(placeable(body_store), ground.site, entry.index, spawn_pose, float(speed), float(gravity))
    body_store.mark_written(body_store.rows_of(entry))


def rest_wheels(wheels: Rows, wheel_params: Rows, surface: int, speed: float, gravity: float) -> None:
    for wheel, mount in zip(_records(wheels), _records(wheel_params), strict=True):
        _rest_wheel(wheel, mount, surface, speed, gravity)


def hitch_trailer(body_store: BodyStore, ground: Ground, entry: Entry, grounded: bool) -> None:
    _hitch_one(placeable(body_store), ground.site, int(body_store.row_of(entry.id)), bool(grounded))
    body_store.mark_written(body_store.rows_of(entry))


def _records(rows: Rows) -> Any:
    """With fields as attributes, for a kernel that is run uncompiled."""
    return rows.view(np.recarray)


@bound_on_first_call
@entry_kernel
def _set_one_down(
    tables: PlacementTables,
    site: GroundTables,
    index: int,
    spawn_pose: SpawnPose,
    speed: float,
    gravity: float,
) -> None:
    set_down(tables, site, index, spawn_pose, speed, gravity)


@bound_on_first_call
@entry_kernel
def _hitch_one(tables: PlacementTables, site: GroundTables, row: int, grounded: bool) -> None:
    _hitch(tables, site, row, grounded)


@outlined_kernel
def set_down(
    tables: PlacementTables,
    site: GroundTables,
    index: int,
    spawn_pose: SpawnPose,
    speed: float,
    gravity: float,
) -> None:
    """At rest on its springs, or rolling at `speed`. Its boost, its flats and its controls stay."""
    vehicle, tuning = tables.vehicles[index], tables.vehicle_params[index]
    row, grounded = tuning.body, spawn_pose.surface != NO_SURFACE
    first, last = tables.body_params[row], tables.body_params[row + tuning.towing]
    wheels, lift = range(first.first_wheel, last.first_wheel + last.wheel_count), 0.0
    for i in wheels:
        _rest_wheel(tables.wheels[i], tables.wheel_params[i], spawn_pose.surface, speed, gravity)
        # Ride height is for standard gravity.
        lift += grounded * (
            sag_of(tables.wheel_params[i], STANDARD_GRAVITY) - sag_of(tables.wheel_params[i], gravity)
        )
    axes = axes_of(spawn_pose.orientation)
    centre = spawn_pose.centre + axes.up * (lift / len(wheels))
    velocity = axes.forward * speed + spawn_pose.ground_velocity
    _set_body(tables.bodies[row], first, centre, spawn_pose.orientation, velocity, spawn_pose.ground_spin)
    if tuning.towing:
        _hitch(tables, site, row, grounded)

    vehicle.grip_front, vehicle.grip_rear = tuning.grip_front, tuning.grip_rear
    vehicle.steering = vehicle.curvature = vehicle.previous_curvature = vehicle.steering_torque = 0.0
    vehicle.wheelspin_front = vehicle.wheelspin_rear = vehicle.fall_speed = vehicle.stun_time = 0.0
    vehicle.drift, vehicle.drifting, vehicle.stalled = 0.0, False, False
    vehicle.abs_active = vehicle.traction_control_active = vehicle.stability_control_active = False
    if tuning.sim:
        start_engine(
            tables.sim_params[tuning.setup], vehicle, 0.0, tables.wheels[first.first_wheel].spin_rate
        )


@kernel
def _set_body(
    body: BodyState, params: BodyParams, centre: Vec3, orientation: Quat, velocity: Vec3, spin: Vec3
) -> None:
    position = centre - to_world(axes_of(orientation), vec(params.centre))
    put(body.position, position)
    put(body.previous_position, position)
    put_quat(body.orientation, orientation)
    put_quat(body.previous_orientation, orientation)
    put(body.velocity, velocity)
    put(body.previous_velocity, velocity)
    put(body.angular_velocity, spin)
    put(body.tyre_force, ZERO)
    put(body.tyre_torque, ZERO)
    put(body.hitch_force, ZERO)
    forget_contact_load(body)
    put(body.force, ZERO)
    put(body.torque, ZERO)
    body.still_time = body.contact_time = body.submerged = body.flood = 0.0


@kernel
def _rest_wheel(wheel: WheelState, mount: WheelParams, surface: int, speed: float, gravity: float) -> None:
    grounded = surface != NO_SURFACE
    wheel.suspension_length = wheel.previous_length = mount.length - grounded * sag_of(mount, gravity)
    wheel.load = mount.rest_load * (grounded * gravity / STANDARD_GRAVITY)
    wheel.contact, wheel.surface, wheel.spin_rate = grounded, surface, speed / mount.radius
    wheel.forward_force = wheel.side_force = wheel.force_limit = wheel.slip = 0.0
    wheel.held_forward = wheel.held_side = wheel.side_speed = 0.0
    wheel.steer_offset = wheel.camber = wheel.aligning_torque = 0.0
    wheel.roll_speed = speed


@outlined_kernel
def _hitch(tables: PlacementTables, site: GroundTables, row: int, grounded: bool) -> None:
    """Straight behind its tractor, and pitched to stand on any ground near if the tractor stands too."""
    tractor, params = tables.bodies[row], tables.body_params[row + 1]
    wheel_params = window(tables.wheel_params, params.first_wheel, params.wheel_count)
    orientation, ball = quat(tractor.orientation), hitch_point(tractor, tables.body_params[row])
    axles_x = 0.0
    for i in range(len(wheel_params)):
        axles_x += wheel_params[i].position[0] / len(wheel_params)
    ball_to_tread = Vec3(axles_x, 0.0, -height_at_rest(wheel_params[0])) - vec(params.hitch)
    tread = ball + to_world(axes_of(orientation), ball_to_tread)
    floor = floor_below(site, tread.x, tread.y, tread.z + _TRAILER_LEEWAY, 2 * _TRAILER_LEEWAY)
    if grounded and floor.surface != NO_SURFACE:
        pitch = atan2(floor.height - tread.z, -ball_to_tread.x)
        orientation = compose(orientation, rotation_by(Vec3(0.0, pitch, 0.0)))
    centre = ball + to_world(axes_of(orientation), vec(params.centre) - vec(params.hitch))
    velocity = vec(tractor.velocity) + cross(vec(tractor.angular_velocity), ball - vec(tractor.position))
    _set_body(tables.bodies[row + 1], params, centre, orientation, velocity, ZERO)
