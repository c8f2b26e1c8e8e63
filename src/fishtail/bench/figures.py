"""Every figure of the bench, in the order that it is shown."""

from typing import NamedTuple

from fishtail.common.errors import InputError, unknown_name
from fishtail.common.toml_files import plain_key

KEY_SPEEDS = (120, 150, 200)


class Figure(NamedTuple):
    manoeuvre: str
    label: str
    unit: str
    decimals: int
    min_scale: float = 0.0  # the smallest denominator of a relative change, for figures near 0

    def show(self, value: float | None) -> str:
        if value is None or isinstance(value, bool):
            return {None: "-", True: "pass", False: "fail"}[value]
        return f"{value:z.{self.decimals}f}"


def _key_figures(mark: str, words: str) -> dict[str, Figure]:
    keys = {f"key_yaw_{kmh}{mark}_deg_s": f"Held key at {kmh} km/h{words}" for kmh in KEY_SPEEDS}
    return {key: Figure(key, label, "deg/s", 1) for key, label in keys.items()}


FIGURES = {
    "accel_0_50_s": Figure("acceleration", "0 to 50 km/h", "s", 2),
    "accel_0_100_s": Figure("acceleration", "0 to 100 km/h", "s", 2),
    "accel_0_60_mph_s": Figure("acceleration", "0 to 60 mph, with rollout", "s", 2),
    "quarter_mile_s": Figure("acceleration", "Quarter mile", "s", 2),
    "quarter_mile_kmh": Figure("acceleration", "Quarter mile, speed at the line", "km/h", 1),
    "top_speed_kmh": Figure("acceleration", "Top speed", "km/h", 1),
    "brake_50_0_m": Figure("brake_50_0_m", "50 to 0 km/h", "m", 1),
    "brake_100_0_m": Figure("brake_100_0_m", "100 to 0 km/h", "m", 1),
    "brake_100_0_assisted_m": Figure("brake_100_0_assisted_m", "100 to 0 km/h, full assist", "m", 1),
    "turning_circle_m": Figure("turning_circle", "Turning circle", "m", 1),
    "skidpad_g": Figure("skidpad", "Skidpad at 80 km/h", "g", 2),
    "understeer_deg_g": Figure("understeer", "Understeer gradient", "deg/g", 2, 1.0),
    "step_overshoot_pct": Figure("step_steer", "Step steer, overshoot", "%", 1, 10.0),
    "step_rise_ms": Figure("step_steer", "Step steer, rise", "ms", 0),
    "step_yaw_gain_per_s": Figure("step_steer", "Step steer, yaw gain", "1/s", 2),
    "handbrake_rotation_deg": Figure("handbrake_turn", "Handbrake rotation", "deg", 0),
    **_key_figures("", ""),
    **_key_figures("_assisted", ", full assist"),
    "lane_change_kmh": Figure("lane_change", "ISO 3888-2 lane change", "km/h", 1),
    "sine_dwell_pass": Figure("sine_with_dwell", "FMVSS 126 sine with dwell", "", 0),
    "sine_dwell_early_pct": Figure("sine_with_dwell", "Its yaw rate after 1 s", "%", 1, 20.0),
    "sine_dwell_late_pct": Figure("sine_with_dwell", "Its yaw rate after 1.75 s", "%", 1, 20.0),
    "sine_dwell_shift_m": Figure("sine_with_dwell", "Its move sideways", "m", 2),
    "roll_deg_g": Figure("steady_corner", "Roll gradient", "deg/g", 2, 1.0),
    "camber_front_deg": Figure("steady_corner", "At 4 m/s², outer front camber", "deg", 2, 1.0),
    "camber_rear_deg": Figure("steady_corner", "Outer rear camber", "deg", 2, 1.0),
    "toe_front_deg": Figure("steady_corner", "Outer front toe", "deg", 2, 0.2),
    "toe_rear_deg": Figure("steady_corner", "Outer rear toe", "deg", 2, 0.2),
    "steering_torque_nm": Figure("steady_corner", "Steering torque", "N m", 2),
    "steering_lightening_pct": Figure("skidpad", "Its drop at the limit", "%", 0, 20.0),
    "ackermann_pct": Figure("turning_circle", "Ackermann", "%", 0, 20.0),
}
VERDICTS = ("sine_dwell_pass",)  # true or false, where the others are numbers


def figure_key(name: object, what: str = "figure") -> str:
    if not isinstance(name, str) or plain_key(name) not in FIGURES:
        raise InputError(unknown_name(what, name, FIGURES))
    return plain_key(name)
