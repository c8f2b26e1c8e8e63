"""Writes the state of a body that has just been set down, or has changed its spec."""

import math

import numpy as np

from fishtail.common.records import Rows
from fishtail.common.vectors import (
    ZERO,
    Quat,
    Vec3,
    axes_of,
    compose,
    cross,
    quat,
    rotation_by,
    times,
    to_local,
    to_world,
    vec,
)
from fishtail.level.level import STANDARD_GRAVITY
from fishtail.level.terrain import NO_SURFACE
from fishtail.spec.vehicle import VehicleSpec
from fishtail.world.entries import Entry
from fishtail.world.footing import Footing, Ground
from fishtail.world.roster import Roster

_TRAILER_LEEWAY = 2.0  # m above and below, in which a trailer's axles find their ground


def centre_of(roster: Roster, row: int) -> Vec3:
    body = roster.bodies.rows[row]
    return vec(body["position"]) + to_world(
        axes_of(quat(body["orientation"])), vec(roster.builds.rows["centre"][row])
    )


def set_body(roster: Roster, row: int, centre: Vec3, orientation: Quat, velocity: Vec3, spin: Vec3) -> None:
    body = roster.bodies.rows[row]
    position = centre - to_world(axes_of(orientation), vec(roster.builds.rows["centre"][row]))
    body["position"] = body["previous_position"] = position
    body["orientation"] = body["previous_orientation"] = orientation
    body["velocity"] = body["previous_velocity"] = velocity
    body["angular_velocity"] = spin
    body["tyre_force"] = body["tyre_torque"] = body["hitch_force"] = body["still_time"] = 0.0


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
    """At rest on its springs, or rolling at `speed`. Its boost, its flats and its controls stay."""
    assert isinstance(entry.spec, VehicleSpec)
    rows = roster.rows_of(entry)
    wheels, mounts = roster.wheels.rows[roster.wheels_of(rows)], roster.mounts.rows[roster.wheels_of(rows)]
    rest_wheels(wheels, mounts, footing.surface, speed, gravity)
    axes, centre = axes_of(footing.orientation), footing.centre
    if footing.surface != NO_SURFACE:
        # Ride height is for standard gravity.
        centre += axes.up * float(np.mean(_sag(mounts, STANDARD_GRAVITY) - _sag(mounts, gravity)))
    velocity = axes.forward * speed + footing.ground_velocity
    set_body(roster, rows.start, centre, footing.orientation, velocity, footing.ground_spin)
    if entry.trailer_id:
        hitch_trailer(roster, ground if footing.surface != NO_SURFACE else None, entry)

    roster.handovers.rows["linger"][rows] = 1
    vehicle = roster.vehicles.rows[entry.index]
    vehicle["grip_front"], vehicle["grip_rear"] = entry.spec.grip_front, entry.spec.grip_rear
    for name in ("steering", "curvature", "previous_curvature", "wheelspin_front", "wheelspin_rear"):
        vehicle[name] = 0.0
    vehicle["fall_speed"] = vehicle["stun_time"] = 0.0


def rest_wheels(wheels: Rows, mounts: Rows, surface: int, speed: float, gravity: float) -> None:
    grounded = surface != NO_SURFACE
    wheels["suspension_length"] = wheels["previous_length"] = mounts["length"] - grounded * _sag(
        mounts, gravity
    )
    wheels["load"] = mounts["rest_load"] * (grounded * gravity / STANDARD_GRAVITY)
    wheels["contact"], wheels["surface"], wheels["spin_rate"] = grounded, surface, speed / mounts["radius"]
    wheels["forward_force"] = wheels["side_force"] = wheels["force_limit"] = wheels["slip"] = 0.0


def hitch_trailer(roster: Roster, ground: Ground | None, entry: Entry) -> None:
    """Straight behind its tractor, and pitched to stand on `ground` if there is any near."""
    assert isinstance(entry.spec, VehicleSpec)
    assert entry.spec.trailer
    row, spec = roster.row_of(entry.id), entry.spec.trailer
    tractor, builds = roster.bodies.rows[row], roster.builds.rows
    orientation = quat(tractor["orientation"])
    axes = axes_of(orientation)
    ball = vec(tractor["position"]) + to_world(axes, vec(builds["hitch"][row]))
    ball_to_centre = vec(builds["centre"][row + 1]) - vec(builds["hitch"][row + 1])
    axles_x = float(np.mean([axle.x for axle in spec.axles]))
    tread = ball + to_world(axes, ball_to_centre + Vec3(axles_x, 0.0, -spec.ride_height))
    if ground and (floor := ground.below(tread.x, tread.y, tread.z + _TRAILER_LEEWAY, 2 * _TRAILER_LEEWAY)):
        pitch = math.atan2(floor.height - tread.z, spec.kingpin_x - axles_x)
        orientation = compose(orientation, rotation_by(Vec3(0.0, pitch, 0.0)))
    velocity = vec(tractor["velocity"]) + cross(
        vec(tractor["angular_velocity"]), ball - vec(tractor["position"])
    )
    set_body(
        roster, row + 1, ball + to_world(axes_of(orientation), ball_to_centre), orientation, velocity, ZERO
    )


def _sag(mounts: Rows, gravity: float) -> Rows:
    sag: Rows = np.minimum(
        mounts["rest_load"] * (gravity / STANDARD_GRAVITY) / mounts["spring_rate"], mounts["travel"]
    )
    return sag
