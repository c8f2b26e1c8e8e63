"""Makes a joint's row from its settings and its bodies' poses, and measures one."""

import math
from typing import Any

import numpy as np

from fishtail.common.errors import InputError
from fishtail.compute.records import Rows
from fishtail.compute.vectors import (
    ZERO,
    Quat,
    Vec3,
    axes_of,
    compose,
    length,
    normalised,
    quat,
    to_local,
    to_world,
    unit,
    vec,
)
from fishtail.engine.joints import JointPose, relative_pose
from fishtail.engine.tables import LEVEL_KEY, NO_LIMIT, JointState
from fishtail.level.joints import JOINT_KINDS, LevelJoint
from fishtail.world.storage.body_store import BodyStore
from fishtail.world.storage.placement import centre_of

_FURTHEST_ANCHOR = 1e3  # m from its body


def key_of(store: BodyStore, body_id: int) -> int:
    """`LEVEL_KEY` for the level's id."""
    owner = store.trailer_owners.get(body_id, body_id)
    return 2 * store.entries[owner].id + (owner != body_id) if body_id else LEVEL_KEY


def id_of(store: BodyStore, key: int) -> int:
    return store.entries[key // 2].trailer_id if key % 2 else key // 2


def _pose_of(store: BodyStore, key: int) -> tuple[Vec3, Quat]:
    if key == LEVEL_KEY:
        return ZERO, Quat(0.0, 0.0, 0.0, 1.0)
    row = store.row_of(id_of(store, key))
    return centre_of(store, row), quat(store.bodies.rows["orientation"][row])


def joint_row(store: BodyStore, joint: LevelJoint, body_id: int, base_id: int) -> Rows:
    """All but its id."""
    row, keys = JointState.table(1), {"body": key_of(store, body_id), "base": key_of(store, base_id)}
    if keys["body"] == LEVEL_KEY or keys["body"] // 2 == keys["base"] // 2:
        raise InputError("a joint needs two bodies, and not one twice, or a vehicle and its own trailer")
    poses = {end: _pose_of(store, key) for end, key in keys.items()}
    at = Vec3(*joint.at) if joint.at else poses["body"][0]
    to = Vec3(*joint.to) if joint.to else poses["base"][0] if joint.kind == "rope" else at
    x, y, z = unit(Vec3(*joint.axis or (0.0, 0.0, 1.0)))
    frame = normalised(Quat(0.0, -z, y, 1.0 + x)) if x > 1e-9 - 1.0 else Quat(0.0, 0.0, 1.0, 0.0)
    for end, point in (("body", at), ("base", to)):
        centre, turn = poses[end]
        if keys[end] != LEVEL_KEY and length(point - centre) > _FURTHEST_ANCHOR:
            raise InputError(
                f"a joint must be within {_FURTHEST_ANCHOR:g} m of its bodies; its points are in the world"
            )
        row[f"{end}_key"], row[f"{end}_anchor"] = keys[end], to_local(axes_of(turn), point - centre)
        row[f"{end}_frame"] = compose(Quat(-turn.x, -turn.y, -turn.z, turn.w), frame)
    row["kind"], row["break_force"] = JOINT_KINDS.index(joint.kind), joint.break_force or 0.0
    row["low"], row["high"] = joint.limits or (-NO_LIMIT, NO_LIMIT)
    row["twist_low"], row["twist_high"] = joint.twist or (-NO_LIMIT, NO_LIMIT)
    row["motor_speed"], row["motor_force"] = joint.motor or (0.0, 0.0)
    row["spring_frequency"], row["spring_damping"] = joint.spring or (0.0, 0.0)
    if joint.kind == "rope":
        row["high"] = joint.length or max(math.dist(at, to), 0.01)
    return row


def measured(store: BodyStore, joint: Rows) -> JointPose:
    """Of one row."""
    record: Any = joint.view(np.recarray)[0]
    (body_at, body), (base_at, base) = (
        _pose_of(store, int(key)) for key in (record.body_key, record.base_key)
    )
    body_arm, base_arm = (
        to_world(axes_of(body), vec(record.body_anchor)),
        to_world(axes_of(base), vec(record.base_anchor)),
    )
    return relative_pose(record, base_arm, body_arm, body_at - base_at + body_arm - base_arm, base, body)
