"""Joints that a level starts with, and the checks on any joint's settings."""

import math
from collections.abc import Callable
from dataclasses import KW_ONLY, dataclass
from typing import Any, Literal, get_args

from fishtail.common import checks
from fishtail.common.errors import InputError, unknown_name

JointKind = Literal["ball", "hinge", "slider", "weld", "rope"]
JOINT_KINDS: tuple[JointKind, ...] = get_args(JointKind)

MAX_JOINTS = 100_000

_MOST_FORCE = 1e11
_TAKES = {
    "ball": ("axis", "limits", "twist", "motor"),
    "hinge": ("axis", "limits", "motor"),
    "slider": ("axis", "limits", "motor"),
    "weld": ("axis",),
    "rope": ("to", "length", "motor"),
}


@dataclass(frozen=True)
class LevelJoint:
    """A joint that every new world on the level starts with. The arguments are `World.add_joint`'s.

    `a` and `b` are the names of the level's props, and no `b` means the level itself.
    """

    kind: JointKind
    a: str
    b: str | None = None
    _: KW_ONLY
    at: tuple[float, ...] | None = None
    axis: tuple[float, ...] | None = None
    limits: tuple[float, ...] | None = None
    motor: tuple[float, ...] | None = None
    spring: tuple[float, ...] | None = None
    break_force: float | None = None
    to: tuple[float, ...] | None = None
    length: float | None = None
    twist: tuple[float, ...] | None = None

    def __post_init__(self) -> None:
        if self.kind not in JOINT_KINDS:
            raise InputError(unknown_name("kind of joint", self.kind, JOINT_KINDS))
        checks.text("a", self.a)
        if self.b is not None and checks.text("b", self.b) == self.a:
            raise InputError(f"a joint needs two bodies, and a and b are both {self.a!r}")
        for name, check in _CHECKS.items():
            if (value := getattr(self, name)) is None:
                continue
            if name not in ("at", "spring", "break_force", *_TAKES[self.kind]):
                raise InputError(f"a {self.kind} joint takes no {name}")
            object.__setattr__(self, name, check(name, value))
        if self.axis is None and (self.kind in ("hinge", "slider") or (self.kind == "ball" and self.turns)):
            raise InputError(f"this {self.kind} joint needs an axis")
        if self.kind == "rope" and self.to is None and self.b is None:
            raise InputError("a rope to the level needs `to`, the point that it hangs from")
        if self.kind == "ball":
            if self.limits and not self.limits[0] <= 0 <= self.limits[1] <= math.pi:
                raise InputError(
                    f"a ball joint's limits are (0, its greatest swing) up to pi, got {self.limits}"
                )
            if self.limits and self.limits[0] not in (0, -self.limits[1]):
                raise InputError(
                    f"a ball joint swings as far in every direction, got the limits {self.limits}"
                )
            if self.twist and max(map(abs, self.twist)) >= math.pi:
                raise InputError(f"twist must be between -pi and pi, got {self.twist}")

    @property
    def turns(self) -> bool:
        """Whether any of its settings is about its axis."""
        return bool(self.limits or self.twist or self.motor)


def checked_motor(name: str, value: Any) -> tuple[float, ...]:
    speed, force = checks.numbers(name, value, (2,), -_MOST_FORCE, _MOST_FORCE)
    return checks.number("a motor's speed", speed, -400, 400), checks.number("a motor's force", force, 0)


def _checked_point(name: str, value: Any) -> tuple[float, ...]:
    return checks.numbers(name, value, (3,))


def _checked_axis(name: str, value: Any) -> tuple[float, ...]:
    if math.hypot(*(axis := checks.numbers(name, value, (3,)))) < 1e-9:
        raise InputError("a joint's axis must not be zero")
    return axis


def _checked_range(name: str, value: Any) -> tuple[float, ...]:
    low, high = checks.numbers(name, value, (2,), -1e6, 1e6)
    if low > high:
        raise InputError(f"{name} are reversed: give the lower first, got ({low:g}, {high:g})")
    return low, high


def _checked_spring(name: str, value: Any) -> tuple[float, ...]:
    frequency, damping = checks.numbers(name, value, (2,))
    return checks.number("a spring's Hz", frequency, 1e-3, 1e3), checks.number(
        "a spring's damping ratio", damping, 0, 100
    )


_CHECKS: dict[str, Callable[[str, Any], Any]] = {
    "at": _checked_point,
    "to": _checked_point,
    "axis": _checked_axis,
    "limits": _checked_range,
    "twist": _checked_range,
    "motor": checked_motor,
    "spring": _checked_spring,
    "break_force": lambda name, value: checks.number(name, value, 1e-6, _MOST_FORCE),
    "length": lambda name, value: checks.number(name, value, 0.01, 1e5),
}
