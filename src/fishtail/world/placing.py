"""Writes the state of a body that has just been set down, or has changed its spec."""

import math
from typing import Any, NamedTuple

import numpy as np

from fishtail.common.kernels import entry_kernel, kernel, outlined_kernel, window
from fishtail.common.records import Rows, Table
from fishtail.common.vectors import (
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
    times,
    to_local,
    to_world,
    vec,
)
from fishtail.dynamics.hitch import hitch_point
from fishtail.dynamics.sim.gearbox import start_engine
from fishtail.dynamics.sim.tables import Setup
from fishtail.dynamics.tables import Body, Build, Mount, Tune, Vehicle, Wheel
from fishtail.level.level import STANDARD_GRAVITY
from fishtail.level.terrain import NO_SURFACE
from fishtail.world.entries import Entry
from fishtail.world.footing import Footing, Ground, Site, floor_below, height_at_rest, sag_of
from fishtail.world.proximity import Handover
from fishtail.world.roster import Roster

_TRAILER_LEEWAY = 2.0  # m above and below, in which a trailer's axles find their ground


class Placeable(NamedTuple):
    """The tables of a roster, by the same names, that setting a vehicle down needs."""

    bodies: Table[Body]
    builds: Table[Build]
    handovers: Table[Handover]
    wheels: Table[Wheel]
    mounts: Table[Mount]
    vehicles: Table[Vehicle]
    tunes: Table[Tune]
    setups: Table[Setup]


def placeable(roster: Roster) -> Placeable:
    return Placeable(*(getattr(roster, name).rows for name in Placeable._fields))


def centre_of(roster: Roster, row: int) -> Vec3:
    body = roster.bodies.rows[row]
    return vec(body["position"]) + to_world(
        axes_of(quat(body["orientation"])), vec(roster.builds.rows["centre"][row])
    )


def set_body(roster: Roster, row: int, centre: Vec3, orientation: Quat, velocity: Vec3, spin: Vec3) -> None:
    body, build = _records(roster.bodies.rows)[row], _records(roster.builds.rows)[row]
    _set_body(body, build, centre, orientation, velocity, spin)


def velocities_after(body: np.void, build: np.void, impulse: Vec3, arm: Vec3) -> tuple[Vec3, Vec3]:
    """A body's velocity and spin once it is given `impulse`, at `arm` from its centre of mass."""
    axes = axes_of(quat(body["orientation"]))
    turn = to_world(axes, times(to_local(axes, cross(arm, impulse)), vec(build["inverse_inertia"])))
    return vec(body["velocity"]) + impulse * float(build["inverse_mass"]), vec(
        body["angular_velocity"]
    ) + turn


def set_vehicle_down(
    roster: Roster, ground: Ground, entry: Entry, footing: Footing, speed: float, gravity: float
) -> None:
    _set_one_down(placeable(roster), ground.site, entry.index, footing, float(speed), float(gravity))


def rest_wheels(wheels: Rows, mounts: Rows, surface: int, speed: float, gravity: float) -> None:
    for wheel, mount in zip(_records(wheels), _records(mounts), strict=True):
        _rest_wheel(wheel, mount, surface, speed, gravity)


def hitch_trailer(roster: Roster, ground: Ground, entry: Entry, grounded: bool) -> None:
    _hitch_one(placeable(roster), ground.site, int(roster.row_of(entry.id)), bool(grounded))


def _records(rows: Rows) -> Any:
    """With fields as attributes, for a kernel that is run uncompiled."""
    return rows.view(np.recarray)


@entry_kernel
def _set_one_down(
    tables: Placeable, site: Site, index: int, footing: Footing, speed: float, gravity: float
) -> None:
    set_down(tables, site, index, footing, speed, gravity)


@entry_kernel
def _hitch_one(tables: Placeable, site: Site, row: int, grounded: bool) -> None:
    _hitch(tables, site, row, grounded)


@outlined_kernel
def set_down(
    tables: Placeable, site: Site, index: int, footing: Footing, speed: float, gravity: float
) -> None:
    """At rest on its springs, or rolling at `speed`. Its boost, its flats and its controls stay."""
    vehicle, tune = tables.vehicles[index], tables.tunes[index]
    row, grounded = tune.body, footing.surface != NO_SURFACE
    first, last = tables.builds[row], tables.builds[row + tune.towing]
    wheels, lift = range(first.first_wheel, last.first_wheel + last.wheel_count), 0.0
    for i in wheels:
        _rest_wheel(tables.wheels[i], tables.mounts[i], footing.surface, speed, gravity)
        # Ride height is for standard gravity.
        lift += grounded * (sag_of(tables.mounts[i], STANDARD_GRAVITY) - sag_of(tables.mounts[i], gravity))
    axes = axes_of(footing.orientation)
    centre = footing.centre + axes.up * (lift / len(wheels))
    velocity = axes.forward * speed + footing.ground_velocity
    _set_body(tables.bodies[row], first, centre, footing.orientation, velocity, footing.ground_spin)
    if tune.towing:
        _hitch(tables, site, row, grounded)

    tables.handovers[row].linger = tables.handovers[row + tune.towing].linger = 1
    vehicle.grip_front, vehicle.grip_rear = tune.grip_front, tune.grip_rear
    vehicle.steering = vehicle.curvature = vehicle.previous_curvature = 0.0
    vehicle.wheelspin_front = vehicle.wheelspin_rear = vehicle.fall_speed = vehicle.stun_time = 0.0
    vehicle.drift, vehicle.drifting = 0.0, False
    vehicle.abs_active = vehicle.traction_control_active = vehicle.stability_control_active = False
    if tune.sim:
        start_engine(tables.setups[index], vehicle, 0.0, tables.wheels[first.first_wheel].spin_rate)


@kernel
def _set_body(body: Body, build: Build, centre: Vec3, orientation: Quat, velocity: Vec3, spin: Vec3) -> None:
    position = centre - to_world(axes_of(orientation), vec(build.centre))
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
    body.still_time = 0.0


@kernel
def _rest_wheel(wheel: Wheel, mount: Mount, surface: int, speed: float, gravity: float) -> None:
    grounded = surface != NO_SURFACE
    wheel.suspension_length = wheel.previous_length = mount.length - grounded * sag_of(mount, gravity)
    wheel.load = mount.rest_load * (grounded * gravity / STANDARD_GRAVITY)
    wheel.contact, wheel.surface, wheel.spin_rate = grounded, surface, speed / mount.radius
    wheel.forward_force = wheel.side_force = wheel.force_limit = wheel.slip = 0.0
    wheel.held_forward = wheel.held_side = 0.0


@outlined_kernel
def _hitch(tables: Placeable, site: Site, row: int, grounded: bool) -> None:
    """Straight behind its tractor, and pitched to stand on any ground near if the tractor stands too."""
    tractor, build = tables.bodies[row], tables.builds[row + 1]
    mounts = window(tables.mounts, build.first_wheel, build.wheel_count)
    orientation, ball = quat(tractor.orientation), hitch_point(tractor, tables.builds[row])
    axles_x = 0.0
    for i in range(len(mounts)):
        axles_x += mounts[i].position[0] / len(mounts)
    ball_to_tread = Vec3(axles_x, 0.0, -height_at_rest(mounts[0])) - vec(build.hitch)
    tread = ball + to_world(axes_of(orientation), ball_to_tread)
    floor = floor_below(site, tread.x, tread.y, tread.z + _TRAILER_LEEWAY, 2 * _TRAILER_LEEWAY)
    if grounded and floor.surface != NO_SURFACE:
        pitch = math.atan2(floor.height - tread.z, -ball_to_tread.x)
        orientation = compose(orientation, rotation_by(Vec3(0.0, pitch, 0.0)))
    centre = ball + to_world(axes_of(orientation), vec(build.centre) - vec(build.hitch))
    velocity = vec(tractor.velocity) + cross(vec(tractor.angular_velocity), ball - vec(tractor.position))
    _set_body(tables.bodies[row + 1], build, centre, orientation, velocity, ZERO)
