"""The parameters that a fit may change, their ranges, and which to try first for each figure."""

import math
from typing import NamedTuple

from fishtail.bench.figures import FIGURES
from fishtail.bench.spec_keys import expand_key, is_within, value_at
from fishtail.spec.vehicle import VehicleSpec, balance_point

# Plausible values. A base that is already outside a range widens it.
_RANGES = {
    "street": {
        "friction": (0.4, 6.0),
        "side_stiffness": (3.0, 120.0),
        "grip_front": (0.15, 1.0),
        "grip_rear": (0.15, 1.0),
        "handbrake_grip": (0.01, 1.0),
        "drift_grip": (0.05, 1.0),
        "plough": (0.0, 0.6),
        "linear_damping": (0.0, 0.2),
        "angular_damping": (0.0, 6.0),
        "steer_lock_high_speed": (0.01, 0.7),
    },
    "sim": {
        "friction": (0.4, 1.8),
        "tyre.lengthways_grip": (0.75, 1.3),
        "front_tyre.grip": (0.75, 1.3),
        "rear_tyre.grip": (0.75, 1.3),
        "front_tyre.cornering_stiffness": (6.0, 45.0),
        "rear_tyre.cornering_stiffness": (6.0, 45.0),
        "tyre.relaxation_length": (0.08, 1.0),
        "gearbox.shift_time": (0.03, 0.3),
        "drag_area": (0.35, 2.0),
        "downforce_area": (0.0, 3.5),
        "brake_balance": (0.5, 0.85),
        "steer_lock_high_speed": (0.004, 0.15),
        "aids.town_lock": (0.03, 0.3),
        "arcade.brake_assist": (0.0, 20.0),
        "arcade.turn_acceleration": (4.0, 45.0),
        "arcade.turn_response": (2.0, 30.0),
        **dict.fromkeys(("anti_roll_front", "anti_roll_rear"), (0.0, 3.0)),
        **dict.fromkeys(("front_geometry.camber", "rear_geometry.camber"), (-0.1, 0.05)),
        **dict.fromkeys(("front_geometry.toe", "rear_geometry.toe"), (-0.02, 0.02)),
        "caster": (0.0, 0.25),
        "ackermann": (-0.5, 1.5),
    },
}
_SHARED_RANGES = {"top_speed": (3.0, 140.0), "steer_lock": (0.2, 1.0), "steer_rate": (1.0, 20.0)}
_RANGES_PER_KG = {"engine_force": (0.3, 45.0), "brake_force": (1.0, 60.0), "handbrake_force": (0.5, 15.0)}
_RELATIVE_RANGES = {
    "mass": (0.6, 1.6),
    "spring_frequency": (0.6, 2.0),
    "motors.torque": (0.25, 4.0),
    "motors.power": (0.25, 4.0),
    "motors.battery_power": (0.25, 4.0),
    "motors.ratio": (0.55, 1.6),
    "engine.torque_scale": (0.25, 4.0),
    "gearbox.final_drive": (0.55, 1.6),
    "inertia[2]": (0.55, 1.8),
    "engine.inertia": (0.3, 1.5),
    "wheel_inertia": (0.5, 1.5),
}
_FRONT_WEIGHT = (0.35, 0.65)

_FRONT, _REAR = "front_tyre.cornering_stiffness", "rear_tyre.cornering_stiffness"
_POWER, _GEARING, _TRACTION = "engine.torque_scale", "gearbox.final_drive", "tyre.lengthways_grip"
_GRIPS = ("friction", "front_tyre.grip", "rear_tyre.grip")

# By a figure's manoeuvre, or the start of its name. The first that matches counts.
_CANDIDATES = {
    "street": {
        "roll": ("spring_frequency",),
        "steady_corner": (),
        "top_speed": ("top_speed", "engine_force", "linear_damping"),
        "acceleration": (
            "engine_force",
            "top_speed",
            "friction",
            "linear_damping",
            "centre_of_mass_x",
            "mass",
        ),
        "brake": ("brake_force", "friction", "mass"),
        "turning_circle": ("steer_lock",),
        "skidpad": ("friction", "plough", "steer_lock_high_speed", "engine_force"),
        "understeer": ("grip_front", "grip_rear", "side_stiffness", "centre_of_mass_x"),
        "step_rise": ("side_stiffness", "grip_front", "grip_rear", "angular_damping", "steer_rate"),
        "step_steer": ("grip_front", "side_stiffness", "angular_damping", "grip_rear", "centre_of_mass_x"),
        "handbrake_turn": ("handbrake_grip", "angular_damping", "steer_lock_high_speed", "friction"),
        "key_yaw": ("steer_lock_high_speed", "friction", "plough", "top_speed", "engine_force"),
        "lane_change": ("friction", "side_stiffness", "steer_rate"),
        "sine_with_dwell": ("friction", "grip_rear", "grip_front", "drift_grip", "angular_damping"),
    },
    "sim": {
        "roll": ("anti_roll_front", "anti_roll_rear", "spring_frequency"),
        **{
            f"{name}_{end}": (f"{end}_geometry.{name}",)
            for name in ("camber", "toe")
            for end in ("front", "rear")
        },
        "steering": ("caster",),
        "ackermann": ("ackermann",),
        "top_speed": ("top_speed", "drag_area", _GEARING, _POWER),
        "acceleration": (
            *(_POWER, _GEARING, _TRACTION, "friction", "centre_of_mass_x"),
            *("engine.inertia", "wheel_inertia", "drag_area", "gearbox.shift_time", "rear_tyre.grip", "mass"),
        ),
        "brake_100_0_assisted": ("arcade.brake_assist", "brake_force", _TRACTION, *_GRIPS),
        "brake": ("brake_force", _TRACTION, "friction", "brake_balance", *_GRIPS[1:], "downforce_area"),
        "turning_circle": ("steer_lock",),
        "skidpad": (*_GRIPS, "downforce_area", _POWER),
        "understeer": (_FRONT, _REAR, "centre_of_mass_x"),
        "step_rise": ("inertia[2]", _REAR, _FRONT, "tyre.relaxation_length", "centre_of_mass_x"),
        "step_steer": (_FRONT, _REAR, "inertia[2]", "tyre.relaxation_length", "centre_of_mass_x"),
        "handbrake_turn": ("aids.town_lock", "handbrake_force", "inertia[2]", _FRONT, *_GRIPS),
        "key_yaw_120": ("aids.town_lock", "steer_lock_high_speed", _FRONT, *_GRIPS),
        "key_yaw": ("steer_lock_high_speed", _FRONT, "aids.town_lock", _REAR, *_GRIPS, "downforce_area"),
        "lane_change": (*_GRIPS, _REAR, _FRONT, "inertia[2]"),
        "sine_with_dwell": ("rear_tyre.grip", "friction", _FRONT, _REAR, "front_tyre.grip", "steer_rate"),
    },
}
_WITH_MOTORS = {
    _POWER: ("motors.torque", "motors.power", "motors.battery_power"),
    _GEARING: ("motors.ratio",),
    "engine.inertia": (),
}
_UNASSISTED_FIGURES = ("accel", "quarter", "top_speed", "turning")  # assist has no effect on them


class FitParameter(NamedTuple):
    """One search variable. 0 is the base's value, and 1 multiplies it by e or adds half of its range."""

    name: str
    bases: dict[str, float]  # of the keys that it sets
    low: float
    high: float
    span: float  # 0 for one that multiplies

    def values(self, setting: float, digits: int) -> dict[str, float]:
        return {
            key: float(f"{base + setting * self.span if self.span else base * math.exp(setting):z.{digits}g}")
            for key, base in self.bases.items()
        }


def parameters_of(spec: VehicleSpec, kept: list[str]) -> dict[str, FitParameter]:
    front, rear = spec.axles[0].x, spec.axles[-1].x
    ranges = _SHARED_RANGES | _RANGES[spec.model]
    ranges |= {key: (low * spec.mass, high * spec.mass) for key, (low, high) in _RANGES_PER_KG.items()}
    least, most = (rear + (front - rear) * share for share in _FRONT_WEIGHT)
    ranges["centre_of_mass_x"] = (least, most)
    for key, (low, high) in _RELATIVE_RANGES.items():
        if base := value_at(spec, key):
            ranges[key] = (low * base, high * base)
    used = {name for candidates in _CANDIDATES[spec.model].values() for name in candidates} | set(
        _RANGES[spec.model]
    )
    used |= {name for names in _WITH_MOTORS.values() for name in names}
    return {
        name: _parameter(spec, name, *ends)
        for name, ends in ranges.items()
        if name in used and not any(is_within(key, part) for key in expand_key(name) for part in kept)
    }


def candidates_for(figure: str, spec: VehicleSpec, assist: float) -> list[str]:
    """The parameters that affect a figure, in the order to try them."""
    own = next(
        names
        for kind, names in _CANDIDATES[spec.model].items()
        if figure.startswith(kind) or FIGURES[figure].manoeuvre == kind
    )
    if spec.motors:
        own = tuple(name for each in own for name in _WITH_MOTORS.get(each, (each,)))
    if (
        spec.model == "street"
        or figure.startswith(_UNASSISTED_FIGURES)
        or not (assist or "_assisted_" in figure)
    ):
        return list(own)
    if figure.startswith("brake"):
        return ["arcade.brake_assist", *own]
    turning = ["arcade.turn_acceleration", "arcade.turn_response"]
    return [*(turning[::-1] if figure.startswith("step_rise") else turning), *own]


def _parameter(spec: VehicleSpec, name: str, low: float, high: float) -> FitParameter:
    bases = {
        key: balance_point(spec) if key == "centre_of_mass_x" else value_at(spec, key)
        for key in expand_key(name)
    }
    least, most = min(bases.values()), max(bases.values())
    if name != "centre_of_mass_x" and low > 0 and least > 0:
        return FitParameter(
            name, bases, min(math.log(low / least), 0.0), max(math.log(high / most), 0.0), 0.0
        )
    span = (high - low) / 2
    return FitParameter(name, bases, min((low - least) / span, 0.0), max((high - most) / span, 0.0), span)
