"""Springs, dampers and bump stops.

A wheel that is compressed by x, and closes on the ground at the speed u, bears the load

    N = max(0, (k x + k_bar (x - x_opposite)) / cos a + c u / cos^2 a + c_stop max(0, u - u_stop))

where a is the angle between the strut and the ground's normal, c is the bump or the rebound rate, and u_stop
is the speed that would just reach the bump stop in this tick. The load acts along the ground's normal: along
the body's own axis, pitch would leak forward speed into it.

Dampers and stops are implicit, so that no stiffness, number of wheels or tick rate can make them unstable.
With dv the change in the body's heave, roll and pitch rates, and J_i how those move wheel i along its normal:

    (M / dt + sum(J_i^T (dN_i / du) J_i)) dv = sum(J_i^T N_i)

It is solved again if dv lifts a wheel, or puts one on its stop.
"""

from fishtail.compute.kernels import kernel
from fishtail.compute.simd import LANES, any_of, lane_numbers, total, where
from fishtail.compute.vectors import ZERO, Vec3, dot, length, put, vec
from fishtail.level.level import STANDARD_GRAVITY
from fishtail.vehicle.chassis import Chassis, four_at, leverage, push, velocity_over_ground
from fishtail.vehicle.linear import NO_FORCES, diagonal, solve, with_force, with_lanes
from fishtail.vehicle.tables import Motion, WheelContact, WheelParams

_STOP_FIRMNESS = 8.0  # a stop's damping, in body masses a tick
_STOP_RECOVERY = 12.0  # 1/s: the rate at which it gives back an overshoot
_STOP_FASTEST_RECOVERY = 1.0  # m/s; any faster and a kerb would throw the car
_MOST_CORRECTIONS = 3


@kernel
def suspend(chassis: Chassis, again: bool, barred: bool, dt: float) -> None:
    """Find each wheel's load and apply it. If this tick has done so before, take that back first.

    `barred` is whether it may have anti-roll bars and roll centres.
    """
    params, motion = chassis.params, chassis.motion
    if again:
        push(params, motion, vec(motion.spring_force), vec(motion.spring_torque), -dt)
    stop_rate = _STOP_FIRMNESS * params.mass * (1.0 / dt)
    recovery = _STOP_RECOVERY
    if chassis.body.contact_time > 0.0:
        # A stop that gives back as fast under many times its own load would keep that load bouncing.
        recovery /= 1.0 + length(vec(chassis.body.contact_velocity)) / (STANDARD_GRAVITY * dt)
    for first in range(0, len(chassis.wheels), LANES):
        _, mount, patch = four_at(chassis, first)
        _measure(mount, patch, motion, barred, _bar_forces(chassis, first) if barred else 0.0, recovery, dt)

    change = ZERO
    for attempt in range(1 + _MOST_CORRECTIONS):
        system = diagonal(Vec3(params.mass, params.inertia[0], params.inertia[1]) * (1.0 / dt), ZERO)
        for first in range(0, len(chassis.wheels), LANES):
            patch = four_at(chassis, first)[2]
            load, slope = _load_line(patch, stop_rate)
            system = with_lanes(system, with_force(NO_FORCES, _row_of(patch), load, slope))
        change = solve(system)
        if attempt == _MOST_CORRECTIONS or not _update_supports(chassis, change):
            break
    _apply(chassis, change, stop_rate, dt)


@kernel
def _bar_forces(chassis: Chassis, first: int) -> float:
    forces = 0.0
    for i in range(first, min(first + LANES, len(chassis.wheels))):
        mount = chassis.mounts[i]
        if mount.bar_rate:
            opposite = chassis.wheels[i + 1 if mount.position[1] > 0.0 else i - 1]
            twist = opposite.suspension_length - chassis.wheels[i].suspension_length
            forces = where(lane_numbers() == i - first, mount.bar_rate * twist, forces)
    return forces


@kernel
def _measure(
    mount: WheelParams,
    patch: WheelContact,
    motion: Motion,
    barred: bool,
    bar_force: float,
    recovery: float,
    dt: float,
) -> None:
    normal, travel, stiffness = patch.normal, mount.travel, mount.spring_rate
    closing_speed = -dot(velocity_over_ground(motion, patch), normal)
    rate = where(patch.rebounding, mount.rebound_rate, mount.bump_rate)
    # The ground pushes along its normal, and the strut bears only the part along its own axis.
    slant, gap = 1.0 / normal.z, (travel - patch.compression) * normal.z
    spring_force = stiffness * min(patch.compression, travel) * slant
    if barred:
        spring_force += bar_force * slant + patch.jacking_force
        stiffness += 2.0 * mount.bar_rate
    patch.spring_torque = leverage(motion, patch.arm, normal)
    patch.closing_speed, patch.spring_force = closing_speed, spring_force
    # With this much damping, a spring of any stiffness is stable.
    patch.damper_rate = max(rate, stiffness * (dt / 2)) * slant * slant
    patch.stop_speed = where(gap > 0.0, gap * (1.0 / dt), max(gap * recovery, -_STOP_FASTEST_RECOVERY))
    patch.bearing, patch.on_stop = _support_at(patch, closing_speed)


@kernel
def _row_of(patch: WheelContact) -> Vec3:
    """How heave, roll and pitch move the patch along its normal."""
    return Vec3(1.0, patch.spring_torque.x, patch.spring_torque.y)


@kernel
def _update_supports(chassis: Chassis, change: Vec3) -> bool:
    """Return whether `change` lifts any wheel or puts it on its stop, or the other way."""
    changed = False
    for first in range(0, len(chassis.wheels), LANES):
        patch = four_at(chassis, first)[2]
        bearing, on_stop = _support_at(patch, patch.closing_speed - dot(_row_of(patch), change))
        if any_of((bearing ^ patch.bearing) | (on_stop ^ patch.on_stop)):
            changed, patch.bearing, patch.on_stop = True, bearing, on_stop
    return changed


@kernel
def _support_at(patch: WheelContact, closing_speed: float) -> tuple[bool, bool]:
    """Whether it bears any load, and whether it is on its stop."""
    on_stop = patch.contact & (closing_speed > patch.stop_speed)
    return on_stop | (patch.contact & (patch.spring_force + patch.damper_rate * closing_speed > 0.0)), on_stop


@kernel
def _load_line(patch: WheelContact, stop_rate: float) -> tuple[float, float]:
    """The load at the present closing speed, and how it grows with that speed."""
    load = where(patch.bearing, patch.spring_force + patch.damper_rate * patch.closing_speed, 0.0)
    stop = where(patch.on_stop, stop_rate, 0.0)
    slope = where(patch.bearing, patch.damper_rate, 0.0) + stop
    return load + stop * (patch.closing_speed - patch.stop_speed), slope


@kernel
def _apply(chassis: Chassis, change: Vec3, stop_rate: float, dt: float) -> None:
    motion = chassis.motion
    force, torque, front_load, rear_load = ZERO, ZERO, 0.0, 0.0
    for first in range(0, len(chassis.wheels), LANES):
        wheel, _, patch = four_at(chassis, first)
        load, slope = _load_line(patch, stop_rate)
        wheel.load = patch.load = load = max(load - slope * dot(_row_of(patch), change), 0.0)
        force += total(patch.normal * load)
        torque += total(patch.spring_torque * load)
        front_load += total(where(patch.front, load, 0.0))
        rear_load += total(where(patch.front, 0.0, load))
    motion.front_load, motion.rear_load = front_load, rear_load
    put(motion.spring_force, force)
    put(motion.spring_torque, torque)
    push(chassis.params, motion, force, torque, dt)
