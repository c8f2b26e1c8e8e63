"""Tyre forces: grip, static friction and the friction circle.

A tyre is a stiff spring that remembers its last force, which is what holds a car still with no creep. With u
and v the contact patch's speeds along and across the wheel, N its load, and K = 8 N / (g dt):

    Fx = clamp(Fx_last - K u, drive - brake, drive + brake)
    Fy = m (Fy_last - K v),    m = C / (C + K),    C = (N / g) (grip side_stiffness + 0.3 g / rolling speed)
    (Fx, Fy) is then scaled into the circle of radius friction N

So sideways the spring is in series with the damper C. At rest m is 1, and the tyre sticks. Rolling, the force
settles at Fy = -C v.

All of a body's tyres are solved at once, for the velocity at the end of the tick. One after another, the
first would take more than its share, and a car would pull to one side. With dv the change in surge, sway and
yaw rate, J_i how those move a patch, and S_i the secant slope of its force, each round solves

    (M / dt + sum(J_i^T S_i J_i)) dv = sum(J_i^T F_i) - the force already applied
"""

import math
from typing import NamedTuple

from fishtail.compute.kernels import kernel
from fishtail.compute.simd import LANES, any_of, is_not, total, where
from fishtail.compute.vectors import ZERO, Vec3, absolute, add_scaled, cross, dot, put, vec
from fishtail.vehicle.chassis import Chassis, four_at, leverage, push, velocity_over_ground
from fishtail.vehicle.ground import FLAT_TYRE_GRIP, point_patch
from fishtail.vehicle.linear import NO_FORCES, diagonal, solve, with_force, with_lanes
from fishtail.vehicle.tables import Motion, WheelContact, WheelParams, WheelState

_MASS_PER_LOAD = 1 / 9.81
_FIRMNESS = 8.0  # the spring's stiffness, in carried masses a tick
_SLIDING_DRAG = 0.3  # the side force over load that is left, at right angles, to a tyre with no grip
_PEAK_DEMAND = 1.25  # of the friction; a tyre asked for more begins to plough
_STICKING_SPEED = 0.3  # m/s: a slower sideways slide ends at once
_STOPPING_SPEED = 2.0  # m/s: a slower wheel may come to rest within the tick
_SETTLED_SPEED = 0.01  # m/s
_MOST_ROUNDS = 5
_LEVEL = 0.97  # the cosine of the ground's tilt under the body, 14 degrees


class AxleDemand(NamedTuple):
    drive: float  # N, shared among the axle's wheels by their loads
    brake: float
    grip: float
    plough: float


class Demand(NamedTuple):
    """What the driver and the drivetrain ask of the tyres."""

    front: AxleDemand
    rear: AxleDemand
    brake_ratio: float  # braking over load, on every wheel
    flat_drag: float  # N on each flat tyre
    friction: float
    side_stiffness: float  # 1/s
    curvature: float


@kernel
def solve_tyres(chassis: Chassis, demand: Demand, dt: float) -> None:
    """Find the tyre forces, and apply them in place of the guess in `body.tyre_force`."""
    body, params = chassis.body, chassis.params
    height = _measure(chassis, demand, dt)
    # A push at the ground also pitches and rolls the body, which makes it feel lighter there.
    pitch_arm, roll_arm = height * chassis.motion.pitch_influence, height * chassis.motion.roll_influence
    mobility = params.inverse_mass + chassis.motion.ground_mobility
    surge_mass = 1.0 / (mobility + pitch_arm**2 * params.inverse_inertia[1])
    sway_mass = 1.0 / (mobility + roll_arm**2 * params.inverse_inertia[0])
    resistance = Vec3(surge_mass, sway_mass, params.inertia[2] * params.inverse_mass / mobility) * (1.0 / dt)
    resistance = _when_tilted(chassis, resistance, mobility, dt)

    applied = Vec3(body.tyre_force[0], body.tyre_force[1], body.tyre_torque[2])
    change = ZERO
    for attempt in range(_MOST_ROUNDS):
        applied += Vec3(resistance.x * change.x, resistance.y * change.y, resistance.z * change.z)
        system, linear = diagonal(resistance, applied * -1.0), True
        for first in range(0, len(chassis.wheels), LANES):
            wheel, _, patch = four_at(chassis, first)
            if attempt:
                patch.roll_speed += dot(_along_row(patch), change)
                patch.side_speed += dot(_across_row(patch), change)
            linear &= _evaluate(wheel, patch)
            forces = with_force(NO_FORCES, _along_row(patch), patch.forward_force, patch.forward_slope)
            system = with_lanes(
                system, with_force(forces, _across_row(patch), patch.side_force, patch.side_slope)
            )
        change = solve(system)
        if linear or dot(absolute(change), Vec3(1.0, 1.0, params.radius)) < _SETTLED_SPEED:
            break
    _apply(chassis, change, dt)


@kernel
def _measure(chassis: Chassis, demand: Demand, dt: float) -> float:
    """Set up each patch, and return the mean height of the centre of mass over them."""
    motion = chassis.motion
    moment = 0.0
    for first in range(0, len(chassis.wheels), LANES):
        _, mount, patch = four_at(chassis, first)
        arm = patch.arm
        moment -= total(arm.z * patch.load)
        point_patch(mount, patch, demand.curvature)
        patch.along_yaw, patch.across_yaw = cross(arm, patch.along).z, cross(arm, patch.across).z
        velocity = velocity_over_ground(motion, patch)
        patch.roll_speed = dot(velocity, patch.along)
        # The body travels a chord, half a tick's turn inside its heading. That is not slip.
        patch.side_speed = dot(velocity, patch.across) - patch.roll_speed * motion.spin[2] * (dt / 2)
        _share_out(mount, patch, motion, demand, dt)
    return moment / max(motion.front_load + motion.rear_load, 1e-9)


@kernel
def _when_tilted(chassis: Chassis, resistance: Vec3, mobility: float, dt: float) -> Vec3:
    """A tilted body feels lighter still, since its tyres also lift it, and on longer levers.

    If it were taken to be level, they would overshoot, and it would buzz and creep.
    """
    for first in range(0, len(chassis.wheels), LANES):
        patch = four_at(chassis, first)[2]
        if any_of((patch.load > 0.0) & (patch.normal.z < _LEVEL)):
            along = _lightness(chassis, patch, patch.along, resistance * dt, mobility)
            across = _lightness(chassis, patch, patch.across, resistance * dt, mobility)
            return resistance * (1.0 / max(max(along, across), 1.0))
    return resistance


@kernel
def _lightness(chassis: Chassis, patch: WheelContact, way: Vec3, masses: Vec3, mobility: float) -> float:
    """How many times as far a push along `way` moves the patches as those `masses` would have it."""
    torque, turning = leverage(chassis.motion, patch.arm, way), vec(chassis.params.inverse_inertia)
    moved = mobility + torque.x * torque.x * turning.x + torque.y * torque.y * turning.y
    assumed = way.x * way.x * (1.0 / masses.x) + way.y * way.y * (1.0 / masses.y)
    return total(moved * patch.load) / max(total(assumed * patch.load), 1e-9 * mobility)


@kernel
def _share_out(mount: WheelParams, patch: WheelContact, motion: Motion, demand: Demand, dt: float) -> None:
    """Each wheel's part of the drive and the brakes, and what its tyre can give."""
    front, rear, load = demand.front, demand.rear, patch.load
    share = where(patch.front, 1.0 / max(motion.front_load, 1e-9), 1.0 / max(motion.rear_load, 1e-9))
    grip = patch.grip * where(patch.flat, FLAT_TYRE_GRIP, 1.0)
    limit, drive = demand.friction * grip * load, where(patch.front, front.drive, rear.drive) * share * load
    brake = (where(patch.front, front.brake, rear.brake) * share + demand.brake_ratio + patch.drag) * load
    brake += where(patch.flat, demand.flat_drag, 0.0)
    locked = brake - abs(drive) > limit
    patch.drive, patch.brake, patch.locked = drive, brake, locked
    patch.stiffness = (_FIRMNESS * _MASS_PER_LOAD / dt) * load
    # Braking must not stiffen the front and soften the rear, or it would spin the car in every bend.
    unloading = mount.rest_load / max(load, 1e-9)
    balance = where(patch.front, front.grip * min(unloading, 1.0), rear.grip * max(unloading, 1.0))
    patch.side_memory = where(locked, 1.0, _side_memory(patch, demand.side_stiffness * grip * balance, dt))
    plough = where(locked, 0.0, where(patch.front, front.plough, rear.plough))
    patch.limit = limit * _past_the_peak(patch, plough, demand)


@kernel
def _along_row(patch: WheelContact) -> Vec3:
    """How surge, sway and yaw move the patch along the wheel."""
    return Vec3(patch.along.x, patch.along.y, patch.along_yaw)


@kernel
def _across_row(patch: WheelContact) -> Vec3:
    return Vec3(patch.across.x, patch.across.y, patch.across_yaw)


@kernel
def _side_memory(patch: WheelContact, side_stiffness: float, dt: float) -> float:
    """The share of its side force that a tyre keeps over a tick: all of it at rest, little when rolling."""
    sliding = abs(patch.roll_speed) + max(abs(patch.side_speed) - _STICKING_SPEED, 0.0)
    damper = side_stiffness * sliding + _SLIDING_DRAG / _MASS_PER_LOAD
    return damper / (damper + (_FIRMNESS / dt) * sliding)


@kernel
def _past_the_peak(patch: WheelContact, plough: float, demand: Demand) -> float:
    """The share of its friction left to a tyre that is asked for more side force than it has.

    With equal friction at both ends, nothing would stop the yaw that a sharp turn-in begins.
    """
    asked = abs(patch.side_speed) * demand.side_stiffness * _MASS_PER_LOAD
    peak = _PEAK_DEMAND * demand.friction
    return where(asked > peak, 1.0 - plough * (1.0 - peak / asked), 1.0) if any_of(asked > peak) else 1.0


@kernel
def _evaluate(wheel: WheelState, patch: WheelContact) -> bool:
    """Set the forces at the patch's present speeds, and return whether one round will do.

    The slopes are secants, so that a round never overshoots.
    """
    forward, forward_slope = wheel.forward_force - patch.stiffness * patch.roll_speed, patch.stiffness
    braking = forward - patch.drive
    rolls = (abs(braking) > patch.brake) & is_not(patch.locked)
    forward = where(rolls, patch.drive + math.copysign(patch.brake, braking), forward)
    forward_slope *= where(rolls, patch.brake / abs(braking), 1.0)
    side = patch.side_memory * (wheel.side_force - patch.stiffness * patch.side_speed)
    scale = _into_circle(forward, side, patch.limit)
    patch.forward_force, patch.forward_slope = forward * scale, forward_slope * scale
    patch.side_force, patch.side_slope = side * scale, patch.side_memory * patch.stiffness * scale
    stopping = (patch.brake != 0.0) & (abs(patch.roll_speed) <= _STOPPING_SPEED)
    return not any_of((patch.load > 0.0) & ((scale != 1.0) | stopping))


@kernel
def _into_circle(forward: float, side: float, limit: float) -> float:
    squared = forward * forward + side * side
    outside = squared > limit * limit
    return where(outside, limit / math.sqrt(squared), 1.0) if any_of(outside) else 1.0


@kernel
def _apply(chassis: Chassis, change: Vec3, dt: float) -> None:
    body, motion = chassis.body, chassis.motion
    force, torque = ZERO, ZERO
    for first in range(0, len(chassis.wheels), LANES):
        patch = four_at(chassis, first)[2]
        rolling_change, side_change = dot(_along_row(patch), change), dot(_across_row(patch), change)
        patch.roll_speed += rolling_change
        patch.side_speed += side_change
        forward = patch.forward_force - patch.forward_slope * rolling_change
        forward = min(max(forward, min(patch.drive, 0.0) - patch.brake), max(patch.drive, 0.0) + patch.brake)
        side = patch.side_force - patch.side_slope * side_change
        scale = _into_circle(forward, side, patch.limit)
        patch.forward_force, patch.side_force = forward * scale, side * scale
        own = add_scaled(patch.along * patch.forward_force, patch.across, patch.side_force)
        force += total(own)
        torque += total(leverage(motion, patch.arm, own))
    push(chassis.params, motion, force - vec(body.tyre_force), torque - vec(body.tyre_torque), dt)
    put(body.tyre_force, force)
    put(body.tyre_torque, torque)
