"""One wheeled body during its step: its rows gathered, and its motion in its own frame.

In that frame the inertia is diagonal, and the problem splits into two of three unknowns each: heave,
roll and pitch for the suspension, and surge, sway and yaw for the tyres.
"""

from typing import NamedTuple

from fishtail.compute.expressions import multiply_add
from fishtail.compute.kernels import inline_kernel, kernel
from fishtail.compute.records import Table
from fishtail.compute.simd import LANES
from fishtail.compute.simd_records import gathered, packed
from fishtail.compute.spans import local_table, window
from fishtail.compute.vectors import Axes, Vec3, axes_of, put, quat, times, to_local, to_world, vec
from fishtail.vehicle.tables import (
    MOST_WHEELS,
    BodyParams,
    BodyState,
    Model,
    Motion,
    Scratch,
    State,
    WheelContact,
    WheelParams,
    WheelState,
)

_MOTION, _CONTACT = Motion.dtype, WheelContact.dtype


class Chassis(NamedTuple):
    body: BodyState
    params: BodyParams
    motion: Motion
    wheels: Table[WheelState]
    mounts: Table[WheelParams]
    patches: Table[WheelContact]


@inline_kernel
def chassis_at(model: Model, state: State, scratch: Scratch, row: int, member: int, is_car: bool) -> Chassis:
    """The vehicle at `row` for member 0, and its trailer for member 1. See `car_scratch` for `is_car`."""
    params = model.bodies[row + member]
    first, count = params.first_wheel, LANES if is_car else params.wheel_count
    return Chassis(
        state.bodies[row + member],
        params,
        scratch.motions[member],
        window(state.wheels, first, count),
        window(model.wheels, first, count),
        window(scratch.patches, member * MOST_WHEELS, count),
    )


@inline_kernel
def car_scratch(scratch: Scratch) -> Scratch:
    """For the usual vehicle, which has four wheels and no trailer.

    Its step is the same code, compiled again with those two facts as constants and with this scratch on the
    stack. Its loops then vanish and its scratch stays in registers, with the same result bit for bit.
    """
    return Scratch(scratch.face_hints, local_table(_MOTION, 1), local_table(_CONTACT, LANES), scratch.corners)


@kernel
def four_at(chassis: Chassis, first: int) -> tuple[WheelState, WheelParams, WheelContact]:
    """Four wheels from `first`, each in its lane."""
    return gathered(chassis.wheels, first), gathered(chassis.mounts, first), packed(chassis.patches, first)


@kernel
def axes_in(motion: Motion) -> Axes:
    return Axes(vec(motion.forward), vec(motion.left), vec(motion.up))


@kernel
def begin_motion(body: BodyState, params: BodyParams, motion: Motion) -> None:
    axes = axes_of(quat(body.orientation))
    put(motion.forward, axes.forward)
    put(motion.left, axes.left)
    put(motion.up, axes.up)
    put(motion.velocity, to_local(axes, vec(body.velocity)))
    put(motion.spin, to_local(axes, vec(body.angular_velocity)))
    motion.roll_influence, motion.pitch_influence = params.roll_influence, params.pitch_influence


@kernel
def end_motion(body: BodyState, motion: Motion) -> None:
    put(body.velocity, to_world(axes_in(motion), vec(motion.velocity)))
    put(body.angular_velocity, to_world(axes_in(motion), vec(motion.spin)))


@kernel
def push(params: BodyParams, motion: Motion, force: Vec3, torque: Vec3, dt: float) -> None:
    put(motion.velocity, vec(motion.velocity) + force * (params.inverse_mass * dt))
    put(motion.spin, vec(motion.spin) + times(torque, vec(params.inverse_inertia)) * dt)


@kernel
def fall_and_damp(params: BodyParams, motion: Motion, gravity: float, dt: float) -> None:
    up = Vec3(motion.forward[2], motion.left[2], motion.up[2])
    velocity = vec(motion.velocity) * (1.0 / (1.0 + params.linear_damping * dt))
    put(motion.velocity, velocity - up * (gravity * dt))
    put(motion.spin, vec(motion.spin) * (1.0 / (1.0 + params.angular_damping * dt)))


@kernel
def leverage(motion: Motion, arm: Vec3, force: Vec3) -> Vec3:
    """The torque of a force at the ground, whose level parts act nearer the centre of mass's height."""
    return Vec3(
        multiply_add(arm.y, force.z, -(arm.z * motion.roll_influence) * force.y),
        multiply_add(-arm.x, force.z, arm.z * motion.pitch_influence * force.x),
        multiply_add(arm.x, force.y, -arm.y * force.x),
    )


@kernel
def velocity_over_ground(motion: Motion, patch: WheelContact) -> Vec3:
    """Of the points that `leverage` pushes on, so that tyre forces never add energy."""
    arm, spin = patch.arm, vec(motion.spin)
    turning = Vec3(
        multiply_add(-spin.z, arm.y, spin.y * (arm.z * motion.pitch_influence)),
        multiply_add(spin.z, arm.x, -spin.x * (arm.z * motion.roll_influence)),
        multiply_add(spin.x, arm.y, -spin.y * arm.x),
    )
    return vec(motion.velocity) + turning - patch.ground_velocity
