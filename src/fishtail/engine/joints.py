"""Turns joints into the solver's blocks, and its impulses back into joints.

A joint locks up to six freedoms, in two blocks, and its motor, spring and limits are drives on the rest.

    ball      the anchors meet
    hinge     the anchors meet; then the axes stay in line
    weld      the anchors meet; then the frames stay alike
    slider    the frames stay alike; then the anchor stays on the axis
    rope      a limit on the distance between the anchors

Sweeps between two blocks that push on each other converge slowly: a gate's hinge is far from its middle. So
each block has the earlier ones' rows taken out of it, J2 -= (J2 M^-1 J1^T) K1^-1 J1, which leaves the same
constraint. One sweep then solves a joint exactly, and a drive meets the true mass of its freedom.

Velocities keep the joints together only to first order. What the arcs of a substep would open is closed by
the split impulses, which add no energy.
"""

import math
from typing import NamedTuple

from fishtail.compute.elementary import atan2
from fishtail.compute.kernels import kernel, outlined_kernel
from fishtail.compute.simd import lane, lane_numbers, load, store, total, where
from fishtail.compute.vectors import (
    UP,
    WORLD_AXES,
    ZERO,
    Axes,
    Quat,
    Vec3,
    add_scaled,
    axes_of,
    clamp,
    compose,
    cross,
    dot,
    length,
    put,
    quat,
    rotation_by,
    to_world,
    vec,
)
from fishtail.engine.solver import fill_columns, set_rows
from fishtail.engine.solver_bodies import inverse_inertia_of
from fishtail.engine.tables import (
    BALL_JOINT,
    HINGE,
    NO_LIMIT,
    ROPE,
    SLIDER,
    WELD,
    ConstraintBlock,
    Islands,
    JointLink,
    JointState,
    SolverBody,
)
from fishtail.vehicle.tables import Model

_MOTOR, _SPRING, _LOW, _HIGH = range(4)  # the lanes of a joint's first drive; a ball's swing is in `_SPRING`
_SHORTEST_ROPE = 0.01  # m


class JointPose(NamedTuple):
    """In the world's frame."""

    base_arm: Vec3  # from its centre of mass to its anchor
    body_arm: Vec3
    gap: Vec3  # from the base's anchor to the body's
    axes: Axes  # of the base's frame
    body_axis: Vec3
    turn: Vec3  # from the base's frame to the body's, as twice the sine of half the angle along the axis
    angle: float  # about the axis, through every turn
    value: float  # what its limits bound


class _Rows(NamedTuple):
    """In lanes. The speed of each is linear . (v_body - v_base) + body . w_body - base . w_base."""

    linear: Vec3
    base: Vec3
    body: Vec3


@kernel
def _anchor_of(model: Model, row: int, anchor: Vec3) -> Vec3:
    return anchor + vec(model.bodies[row].centre) if row < len(model.bodies) else anchor


@kernel
def _advanced(body: SolverBody, time: float) -> tuple[Vec3, Quat]:
    if not time:
        return vec(body.position), quat(body.orientation)
    turned = compose(rotation_by(vec(body.path_spin) * time), quat(body.orientation))
    return add_scaled(vec(body.position), vec(body.path_velocity), time), turned


@outlined_kernel
def pose_of(model: Model, islands: Islands, joint: JointState, link: JointLink, time: float) -> JointPose:
    """After `time` on the bodies' paths."""
    base_at, base_turn = _advanced(islands.bodies[link.base], time)
    body_at, body_turn = _advanced(islands.bodies[link.body], time)
    base_arm = to_world(axes_of(base_turn), _anchor_of(model, link.base, vec(joint.base_anchor)))
    body_arm = to_world(axes_of(body_turn), _anchor_of(model, link.body, vec(joint.body_anchor)))
    gap = body_at - base_at + body_arm - base_arm
    return relative_pose(joint, base_arm, body_arm, gap, base_turn, body_turn)


@kernel
def relative_pose(
    joint: JointState, base_arm: Vec3, body_arm: Vec3, gap: Vec3, base: Quat, body: Quat
) -> JointPose:
    base, body = compose(base, quat(joint.base_frame)), compose(body, quat(joint.body_frame))
    x, y, z, w = compose(Quat(-base.x, -base.y, -base.z, base.w), body)
    axes, body_axis, side, angle = axes_of(base), axes_of(body).forward, math.copysign(2.0, w), 0.0
    value = length(gap) if joint.kind == ROPE else dot(gap, axes.forward)
    if joint.kind == HINGE:
        angle = 2.0 * atan2(x, w)
        value = angle = angle + math.tau * math.floor((joint.angle - angle) / math.tau + 0.5)
    elif joint.kind == BALL_JOINT:
        angle = 2.0 * atan2(x * side, w * side)
        value = 2.0 * atan2(math.sqrt(y * y + z * z), math.sqrt(x * x + w * w))
    return JointPose(
        base_arm, body_arm, gap, axes, body_axis, to_world(axes, Vec3(x, y, z) * side), angle, value
    )


@kernel
def error_of(joint: JointState, pose: JointPose) -> float:
    """How far it is from holding, in m or rad."""
    gap = cross(pose.gap, pose.axes.forward) if joint.kind == SLIDER else pose.gap
    turn = cross(pose.axes.forward, pose.body_axis) if joint.kind == HINGE else pose.turn
    error = max(joint.low - pose.value, pose.value - joint.high)
    if joint.kind == ROPE:
        return 0.0 if joint.spring_frequency else error
    is_free = joint.kind == BALL_JOINT or (joint.kind == WELD and joint.spring_frequency > 0.0)
    twist = max(joint.twist_low - pose.angle, pose.angle - joint.twist_high)
    return max(error, twist, length(gap), 0.0 if is_free else length(turn))


@kernel
def _in_lanes(axes: Axes, first: int) -> Vec3:
    """Those from `first` on, each in its own lane."""
    lanes = lane_numbers()
    chosen = where(lanes < 1, axes.forward, where(lanes < 2, axes.left, axes.up))
    return where((lanes >= first) & (lanes < 3), chosen, ZERO)


@kernel
def _in_every_lane(vector: Vec3) -> Vec3:
    return where(lane_numbers() < 4, vector, vector)


@kernel
def _moving(directions: Vec3, base_arm: Vec3, body_arm: Vec3) -> _Rows:
    return _Rows(directions, cross(base_arm, directions), cross(body_arm, directions))


@kernel
def _turning(axes: Vec3) -> _Rows:
    return _Rows(axes * 0.0, axes, axes)


@outlined_kernel
def _set_block(
    islands: Islands, link: JointLink, block: ConstraintBlock, rows: _Rows, targets: float, is_drive: bool
) -> None:
    """Without the rows of the joint's blocks so far."""
    base, body = islands.bodies[link.base], islands.bodies[link.body]
    linear, base_rows, body_rows = rows
    moved = linear * (base.inverse_mass + body.inverse_mass)
    base_turned, body_turned = (
        to_world(inverse_inertia_of(base), base_rows),
        to_world(inverse_inertia_of(body), body_rows),
    )
    for number in range(link.first_block, link.first_block + link.blocks):
        other, shares = islands.blocks.joints[number], ZERO * lane_numbers()
        for row in range(3):
            coupling = dot(moved, lane(vec(other.linear), row)) + dot(
                base_turned, lane(vec(other.angular_a), row)
            )
            coupling += dot(body_turned, lane(vec(other.angular_b), row))
            shares = add_scaled(
                shares, Vec3(other.columns[row, 0], other.columns[row, 1], other.columns[row, 2]), coupling
            )
        linear -= _combined(vec(other.linear), shares)
        base_rows -= _combined(vec(other.angular_a), shares)
        body_rows -= _combined(vec(other.angular_b), shares)
        targets -= dot(shares, Vec3(other.target[0], other.target[1], other.target[2]))
    set_rows(block, link.base, link.body, linear, base_rows, body_rows)
    store(block.target, targets)
    fill_columns(block, base, body, is_drive)
    block.friction, block.pressure = math.inf, 1.0  # so it never slips


@kernel
def _combined(rows: Vec3, shares: Vec3) -> Vec3:
    return to_world(Axes(lane(rows, 0), lane(rows, 1), lane(rows, 2)), shares)


@outlined_kernel
def add_joint(
    model: Model, islands: Islands, joint: JointState, link: JointLink, substep: float, is_parting: bool
) -> None:
    """From its first block and drive on. To part, it aims to close the gaps at the substep's end."""
    pose, rate = pose_of(model, islands, joint, link, substep * is_parting), is_parting / -substep
    link.blocks = link.drives = 0
    is_soft = joint.kind == BALL_JOINT or (joint.kind == WELD and joint.spring_frequency > 0.0)
    for number in range(0 if joint.kind == ROPE else 1 if is_soft else 2):
        axes = _in_lanes(pose.axes if number else WORLD_AXES, number * (joint.kind != WELD))
        if (number == 0) == (joint.kind == SLIDER):
            turn = cross(pose.axes.forward, pose.body_axis) if joint.kind == HINGE else pose.turn
            rows, errors = _turning(axes), dot(axes, turn)
        else:
            rows, errors = _moving(axes, _base_arm(joint, pose), pose.body_arm), dot(axes, pose.gap)
        _set_block(
            islands, link, islands.blocks.joints[link.first_block + number], rows, errors * rate, False
        )
        link.blocks += 1
    is_limited = max(joint.low, joint.twist_low) > -NO_LIMIT or min(joint.high, joint.twist_high) < NO_LIMIT
    if is_limited or joint.motor_force or (joint.spring_frequency and not is_soft):
        _add_drive(islands, joint, link, pose, substep, is_parting)
    if is_soft and joint.spring_frequency and not is_parting:
        axes, slot = _in_lanes(WORLD_AXES, 0), link.first_drive + link.drives
        _set_block(islands, link, islands.blocks.drives[slot], _turning(axes), 0.0 * lane_numbers(), True)
        most = where(lane_numbers() < 3, math.inf, 0.0)
        _bound_drive(islands, joint, slot, -most, most, lane_numbers() < 3, dot(axes, pose.turn), substep)
        link.drives += 1


@kernel
def _base_arm(joint: JointState, pose: JointPose) -> Vec3:
    """A slider bears on its rail where the body is now."""
    return pose.base_arm + pose.gap if joint.kind == SLIDER else pose.base_arm


@kernel
def _drive_rows(joint: JointState, pose: JointPose) -> _Rows:
    if joint.kind == HINGE:
        return _turning(_in_every_lane(pose.axes.forward))
    if joint.kind == BALL_JOINT:
        swing, between = cross(pose.axes.forward, pose.body_axis), pose.axes.forward + pose.body_axis
        twist = between * (1.0 / max(dot(between, pose.body_axis), 0.05))
        return _turning(where(lane_numbers() == _SPRING, swing * (1.0 / max(length(swing), 1e-9)), twist))
    along = (
        pose.axes.forward
        if joint.kind == SLIDER
        else pose.gap * (1.0 / pose.value)
        if pose.value > 1e-9
        else UP
    )
    return _moving(_in_every_lane(along), _base_arm(joint, pose), pose.body_arm)


@kernel
def _add_drive(
    islands: Islands, joint: JointState, link: JointLink, pose: JointPose, substep: float, is_parting: bool
) -> None:
    """A limit is speculative, as a contact is: the joint may just reach it within the substep."""
    lanes, is_ball, is_rope = lane_numbers(), joint.kind == BALL_JOINT, joint.kind == ROPE
    value = pose.angle if is_ball else pose.value
    low, high = (joint.twist_low, joint.twist_high) if is_ball else (joint.low, joint.high)
    room = where(lanes == _LOW, value - low, where(lanes == _HIGH, high - value, joint.high - pose.value))
    is_limit = ((lanes >= _LOW) | ((lanes == _SPRING) & is_ball)) & (room < NO_LIMIT / 2)
    is_limit &= not (is_rope and joint.spring_frequency > 0.0)
    targets = where(lanes == _LOW, -1.0, 1.0) * (room if is_parting else max(room, 0.0)) * (1.0 / substep)
    # A winch first takes in the slack.
    speed = joint.motor_speed + (max(high - value, 0.0) / substep if is_rope else 0.0)
    targets = where(is_limit, targets, where(lanes == _MOTOR, speed, 0.0))
    stretch = value - high if is_rope else value
    has_spring = joint.spring_frequency > 0.0 and not (is_ball or is_parting or (is_rope and stretch < 0.0))
    has_motor = not (is_parting or (is_rope and joint.motor_speed >= 0.0))
    most = where(is_limit | ((lanes == _SPRING) & has_spring), math.inf, 0.0)
    most = where(lanes == _MOTOR, joint.motor_force * substep * has_motor, most)
    least, most = where(lanes == _LOW, 0.0, -most), where((is_limit & (lanes != _LOW)) | is_rope, 0.0, most)
    slot, link.drives = link.first_drive, 1
    _set_block(islands, link, islands.blocks.drives[slot], _drive_rows(joint, pose), targets, True)
    _bound_drive(
        islands, joint, slot, least, most, (lanes == _SPRING) & has_spring, stretch + 0.0 * lanes, substep
    )


@outlined_kernel
def _bound_drive(
    islands: Islands,
    joint: JointState,
    slot: int,
    low: float,
    high: float,
    is_spring: bool,
    stretch: float,
    substep: float,
) -> None:
    """A spring's impulse is -h m (w^2 (stretch + s h v) + 2 zeta w v), where m is the mass of its freedom.

    With s = 1 it is stable at any stiffness, but damps itself. So s is only as large as stability asks.
    """
    block, bounds, lanes = islands.blocks.drives[slot], islands.blocks.bounds[slot], lane_numbers()
    mobility = 0.0 * lanes
    for row in range(4):
        mobility = where(lanes == row, block.columns[row, row], mobility)
    rate = math.tau * joint.spring_frequency
    drag = max(2.0 * joint.spring_damping * rate + min((rate * substep) ** 2, 1.0) * substep * rate**2, 1e-12)
    softness = where(is_spring, mobility * (1.0 / (substep * drag)), 0.0)
    store(block.target, where(is_spring, stretch * (-(rate**2) / drag), load(block.target)))
    store(bounds.low, low)
    store(bounds.high, high)
    store(bounds.softness, softness)
    store(bounds.mass, 1.0 / (mobility + softness))


@kernel
def warm_joint(islands: Islands, joint: JointState, link: JointLink) -> None:
    """Start from the last tick's impulses, and clear them for this tick's to add up."""
    for number in range(link.blocks):
        store(islands.blocks.joints[link.first_block + number].impulse, load(joint.impulses[number]))
    if link.drives:
        bounds = islands.blocks.bounds[link.first_drive]
        guess = min(max(load(joint.impulses[2]), load(bounds.low)), load(bounds.high))
        store(islands.blocks.drives[link.first_drive].impulse, where(load(bounds.softness) > 0.0, 0.0, guess))
    for number in range(3):
        store(joint.impulses[number], 0.0)


@outlined_kernel
def impulse_of(islands: Islands, link: JointLink) -> Vec3:
    """On its body, in this tick and with this substep."""
    impulse = vec(link.impulse)
    for number in range(link.blocks + link.drives):
        is_drive = number >= link.blocks
        table = islands.blocks.drives if is_drive else islands.blocks.joints
        block = table[link.first_drive + number - link.blocks if is_drive else link.first_block + number]
        impulse += total(vec(block.linear) * load(block.impulse))
    return impulse


@kernel
def end_substep(
    islands: Islands, joint: JointState, link: JointLink, pose: JointPose, substep: float
) -> None:
    """`pose` is that at its end."""
    put(link.impulse, impulse_of(islands, link))
    for number in range(link.blocks):
        store(
            joint.impulses[number],
            load(joint.impulses[number]) + load(islands.blocks.joints[link.first_block + number].impulse),
        )
    if link.drives:
        store(
            joint.impulses[2], load(joint.impulses[2]) + load(islands.blocks.drives[link.first_drive].impulse)
        )
    joint.angle = pose.angle
    if joint.kind == ROPE and joint.motor_force:
        wound = max(joint.high + joint.motor_speed * substep, _SHORTEST_ROPE)
        joint.high = wound if joint.motor_speed > 0.0 else clamp(pose.value, wound, max(joint.high, wound))
