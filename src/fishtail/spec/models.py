"""Which keys of a spec belong to which handling model."""

from typing import Any

from fishtail.spec.chassis import ChassisSpec

OWN_KEYS = {
    "street": (
        *("engine_force", "reverse_force", "coast_deceleration", "boost_factor", "side_stiffness"),
        *("grip_front", "grip_rear", "handbrake_grip", "drift_grip", "drift_threshold", "wheelspin_grip"),
        *("grip_recovery", "plough", "anti_dive", "scrub_friction", "trailer"),
    ),
    "sim": (
        *("engine", "gearbox", "differentials", "front_tyre", "rear_tyre", "wheel_inertia"),
        *("rolling_resistance", "brake_balance", "anti_roll_front", "anti_roll_rear"),
        *("drag_area", "downforce_area", "downforce_balance", "aids", "arcade"),
        *("motors", "front_geometry", "rear_geometry", "caster", "ackermann"),
    ),
}
# What to set in a sim spec in place of a street key.
SIM_COUNTERPARTS = {
    "engine_force": "engine.torque_scale",
    "reverse_force": "gearbox.reverse_ratio",
    "coast_deceleration": "engine.braking",
    "boost_factor": "arcade.nitro_acceleration",
    "side_stiffness": "front_tyre.cornering_stiffness",
    "grip_front": "front_tyre.grip",
    "grip_rear": "rear_tyre.grip",
}


def foreign_keys(model: str) -> tuple[str, ...]:
    """The keys that mean nothing to `model`."""
    return OWN_KEYS["sim" if model == "street" else "street"]


def real_figures(chassis: ChassisSpec, mass: float) -> dict[str, Any]:
    """For a street vehicle that becomes a sim one: the shared keys, without their exaggeration."""
    figures = {
        **{"friction": 1.0, "brake_force": 15.0 * mass, "handbrake_force": 6.0 * mass},
        **{"linear_damping": 0.0, "angular_damping": 0.0, "landing_stun": 0.0, "ram_lift": 0.0},
        **{"steer_lock_high_speed": 0.0175, "boost_seconds": 4.5, "boost_recharge": 12.0},
    }
    upright = {"roll_influence": 1.0, "pitch_influence": 1.0, "roll_steadier_frequency": 0.0}
    return figures if chassis.single_track else figures | upright
