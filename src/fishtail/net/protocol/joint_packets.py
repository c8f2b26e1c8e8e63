"""Joints on the wire. Only their settings are sent, and a client works out their forces."""

import numpy as np

from fishtail.common.errors import NetError
from fishtail.compute.records import Rows
from fishtail.engine.tables import JointState
from fishtail.world.files.validation import is_in_range

_UNSENT = ("angle", "force", "steady_force", "impulses", "broken", "padding")
WIRE_JOINT = np.dtype(
    [
        (name, {"f": "<f4", "i": "<i8", "b": "u1"}[kind.base.kind], kind.shape)
        for name in JointState.dtype.names or ()
        if name not in _UNSENT and (kind := JointState.dtype[name]) is not None
    ]
)


def pack_joints(joints: Rows) -> dict[int, bytes]:
    """By id."""
    wire = np.zeros(len(joints), WIRE_JOINT)
    for name in WIRE_JOINT.names or ():
        wire[name] = joints[name]
    return {int(row["id"]): row.tobytes() for row in wire}


def unpack_joint(packed: bytes) -> Rows:
    if len(packed) != WIRE_JOINT.itemsize or not is_in_range(wire := np.frombuffer(packed, WIRE_JOINT)):
        raise NetError("it sent a joint that is not valid")
    joint = JointState.table(1)
    for name in WIRE_JOINT.names or ():
        joint[name] = wire[name]
    return joint
