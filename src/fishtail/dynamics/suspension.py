"""Springs, dampers and bump stops.

The dampers and stops are implicit and solved together, so that no stiffness, number of wheels or
tick rate can make them unstable. They act along the ground's normal: along the body's own axis, pitch
would leak forward speed into them.
"""

from fishtail.common.kernels import kernel
from fishtail.common.vectors import ZERO, Vec3, add_scaled, dot, put, vec
from fishtail.dynamics.chassis import Chassis, leverage, push, velocity_over_ground
from fishtail.dynamics.linear import Equations, diagonal, solve, with_force
from fishtail.dynamics.tables import Motion, Mount, Patch, Wheel

_HANGING, _SPRUNG, _ON_STOP = range(3)

_STOP_FIRMNESS = 8.0  # a stop's damping, in body masses a tick
_STOP_RECOVERY = 12.0  # 1/s: the rate at which it gives back an overshoot
_STOP_FASTEST_RECOVERY = 1.0  # m/s; any faster and a kerb would throw the car
_MOST_CORRECTIONS = 3


@kernel
def suspend(chassis: Chassis, again: bool, barred: bool, dt: float) -> None:
    """Find each wheel's load and apply it. If this tick has done so before, take that back first.

    `barred` is whether it may have anti-roll bars.
    """
    build, motion = chassis.build, chassis.motion
    if again:
        push(build, motion, vec(motion.spring_force), vec(motion.spring_torque), -dt)
    stop_rate = _STOP_FIRMNESS * build.mass * (1.0 / dt)
    unloaded = diagonal(Vec3(build.mass, build.inertia[0], build.inertia[1]) * (1.0 / dt), ZERO)

    system = unloaded
    for i in range(len(chassis.wheels)):
        if chassis.wheels[i].contact:
            bar_force = _bar_force(chassis, i) if barred else 0.0
            _measure(chassis.wheels[i], chassis.mounts[i], chassis.patches[i], motion, barred, bar_force, dt)
            system = _with_load(system, chassis.patches[i], stop_rate)
    change = solve(system)
    for _ in range(_MOST_CORRECTIONS):
        if not _update_supports(chassis, change):
            break
        system = unloaded
        for i in range(len(chassis.wheels)):
            if chassis.wheels[i].contact:
                system = _with_load(system, chassis.patches[i], stop_rate)
        change = solve(system)
    _apply(chassis, change, stop_rate, dt)


@kernel
def _bar_force(chassis: Chassis, i: int) -> float:
    mount = chassis.mounts[i]
    if not mount.bar_rate:
        return 0.0
    shortest, opposite = mount.length - mount.travel, i + 1 if mount.position[1] > 0.0 else i - 1
    lengths = chassis.wheels[opposite].suspension_length, chassis.wheels[i].suspension_length
    return mount.bar_rate * (max(lengths[0], shortest) - max(lengths[1], shortest))


@kernel
def _measure(
    wheel: Wheel, mount: Mount, patch: Patch, motion: Motion, barred: bool, bar_force: float, dt: float
) -> None:
    normal = vec(patch.normal)
    torque = leverage(motion, vec(patch.arm), normal)
    closing_speed = -dot(velocity_over_ground(motion, patch), normal)
    compression = mount.length - wheel.suspension_length
    rate = mount.bump_rate if wheel.suspension_length <= wheel.previous_length else mount.rebound_rate
    # The ground pushes along its normal, and the strut bears only the part along its own axis.
    slant, gap = 1.0 / normal.z, (mount.travel - compression) * normal.z
    spring_force, stiffness = mount.spring_rate * min(compression, mount.travel) * slant, mount.spring_rate
    if barred:
        spring_force, stiffness = spring_force + bar_force * slant, stiffness + 2.0 * mount.bar_rate
    # With this much damping, a spring of any stiffness is stable.
    damper_rate = max(rate, stiffness * (dt / 2)) * slant * slant
    put(patch.spring_torque, torque)
    patch.closing_speed, patch.spring_force, patch.damper_rate = closing_speed, spring_force, damper_rate
    patch.stop_speed = gap * (1.0 / dt) if gap > 0.0 else max(gap * _STOP_RECOVERY, -_STOP_FASTEST_RECOVERY)
    patch.support = _support_at(patch, closing_speed)


@kernel
def _row_of(patch: Patch) -> Vec3:
    """How heave, roll and pitch move the patch along its normal."""
    return Vec3(1.0, patch.spring_torque[0], patch.spring_torque[1])


@kernel
def _with_load(system: Equations, patch: Patch, stop_rate: float) -> Equations:
    load, slope = _load_line(patch, stop_rate)
    return with_force(system, _row_of(patch), load, slope)


@kernel
def _update_supports(chassis: Chassis, change: Vec3) -> bool:
    """Return whether `change` lifts any wheel or puts it on its stop, or the other way."""
    changed = False
    for i in range(len(chassis.wheels)):
        if chassis.wheels[i].contact:
            patch = chassis.patches[i]
            support = _support_at(patch, patch.closing_speed - dot(_row_of(patch), change))
            changed |= support != patch.support
            patch.support = support
    return changed


@kernel
def _support_at(patch: Patch, closing_speed: float) -> int:
    if closing_speed > patch.stop_speed:
        return _ON_STOP
    return _SPRUNG if patch.spring_force + patch.damper_rate * closing_speed > 0.0 else _HANGING


@kernel
def _load_line(patch: Patch, stop_rate: float) -> tuple[float, float]:
    """The load at the present closing speed, and how it grows with that speed."""
    if patch.support == _HANGING:
        return 0.0, 0.0
    load = patch.spring_force + patch.damper_rate * patch.closing_speed
    if patch.support == _SPRUNG:
        return load, patch.damper_rate
    return load + stop_rate * (patch.closing_speed - patch.stop_speed), patch.damper_rate + stop_rate


@kernel
def _apply(chassis: Chassis, change: Vec3, stop_rate: float, dt: float) -> None:
    motion = chassis.motion
    force, torque, front_load, rear_load = ZERO, ZERO, 0.0, 0.0
    for i in range(len(chassis.wheels)):
        wheel, patch = chassis.wheels[i], chassis.patches[i]
        if not wheel.contact:
            wheel.load = 0.0
            continue
        load, slope = _load_line(patch, stop_rate)
        load = max(load - slope * dot(_row_of(patch), change), 0.0)
        wheel.load = load
        force = add_scaled(force, vec(patch.normal), load)
        torque = add_scaled(torque, vec(patch.spring_torque), load)
        if chassis.mounts[i].front:
            front_load += load
        else:
            rear_load += load
    motion.front_load, motion.rear_load = front_load, rear_load
    put(motion.spring_force, force)
    put(motion.spring_torque, torque)
    push(chassis.build, motion, force, torque, dt)
