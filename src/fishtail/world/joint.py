"""The handle on a joint."""

from collections.abc import Sequence
from typing import Any

from fishtail.common.errors import HandleError, InputError
from fishtail.compute.records import Rows
from fishtail.compute.vectors import length
from fishtail.level.joints import JOINT_KINDS, JointKind, checked_motor
from fishtail.world import commands
from fishtail.world.handles import HandleOwner
from fishtail.world.storage.joint_rows import id_of, measured

_IDENTITY = ("id", "kind", "body_key", "base_key", "body_anchor", "base_anchor")


class Joint:
    """A joint in a world, from `World.add_joint`. It holds no state, and raises once its joint is gone."""

    __slots__ = ("_id", "_identity", "_kind", "_world")

    def __init__(self, world: HandleOwner, row: Rows) -> None:
        self._world, self._id, self._kind = world, int(row["id"][0]), JOINT_KINDS[row["kind"][0]]
        self._identity = _identity_of(row)  # After a rewind, another joint may be given its id.

    def __repr__(self) -> str:
        return f"<Joint {self._id}: {self._kind}>"

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Joint) and other._world is self._world and other._identity == self._identity

    def __hash__(self) -> int:
        return hash(self._identity)

    @property
    def id(self) -> int:
        """From the same count as bodies' ids. `JointBroke` names it by this."""
        return self._id

    @property
    def kind(self) -> JointKind:
        """One of "ball", "hinge", "slider", "weld" and "rope"."""
        kind: JointKind = self._kind
        return kind

    @property
    def exists(self) -> bool:
        """False once it breaks, or it or one of its bodies is removed. A restore can bring it back."""
        row = self._found()
        return bool(len(row) and _identity_of(row) == self._identity and not row["broken"][0])

    @property
    def a(self) -> Any:
        """The body that it holds."""
        return self._body("body_key")

    @property
    def b(self) -> Any:
        """The body that it holds `a` to, or None for the level."""
        return self._body("base_key")

    @property
    def angle(self) -> float:
        """In rad since it was made: a hinge's turn of `a` about the axis, a ball's swing, or a weld's bend.

        A hinge's is positive by the right-hand rule, and goes on through every turn. The others have 0.
        """
        pose = measured(self._world._simulation.body_store, self._row())
        return float(
            pose.value if self._kind in ("hinge", "ball") else length(pose.turn) * (self._kind == "weld")
        )

    @property
    def length(self) -> float:
        """In m: how far a slider's `a` has gone along the axis, or else how far apart its two ends are."""
        pose = measured(self._world._simulation.body_store, self._row())
        return float(pose.value if self._kind == "slider" else length(pose.gap))

    @property
    def force(self) -> float:
        """The size of the force that it bore in the last tick, in N."""
        return float(self._row()["force"][0])

    @property
    def motor(self) -> tuple[float, float] | None:
        """Its speed, in rad/s or m/s, and its greatest torque or force. Assign another, or None for none."""
        speed, force = self._row()[["motor_speed", "motor_force"]][0].tolist()
        return (speed, force) if speed or force else None

    @motor.setter
    def motor(self, motor: Sequence[float] | None) -> None:
        speed, force = checked_motor("motor", (0, 0) if motor is None else motor)
        if self._kind == "weld":
            raise InputError("a weld joint takes no motor")
        if self.motor != ((speed, force) if speed or force else None):
            self._world._submit(commands.SetMotor(self._id, (speed, force)))

    def _found(self) -> Rows:
        joints = self._world._simulation.body_store.joints.rows
        row = joints["id"].searchsorted(self._id)
        return joints[row : row + 1]

    def _row(self) -> Rows:
        if not self.exists:
            raise HandleError(
                f"joint {self._id} is no longer in its world: it broke, was removed, or was rewound"
            )
        return self._found()

    def _body(self, end: str) -> Any:
        key = int(self._row()[end][0])
        return self._world.get(id_of(self._world._simulation.body_store, key)) if key else None


def _identity_of(row: Rows) -> bytes:
    return b"".join(row[name].tobytes() for name in _IDENTITY)
