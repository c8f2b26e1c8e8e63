"""Stick-slip brakes: each stops its wheel dead if it can, and otherwise drags with all its torque."""

import math

from fishtail.compute.kernels import kernel
from fishtail.compute.records import Table
from fishtail.compute.simd import LANES, any_of, load, where
from fishtail.compute.simd_records import packed
from fishtail.compute.vectors import clamp
from fishtail.vehicle.chassis import Chassis, four_at
from fishtail.vehicle.sim.aids import abs_floor
from fishtail.vehicle.sim.driver import DriverInput
from fishtail.vehicle.sim.tables import SimParams, WheelScratch
from fishtail.vehicle.tables import Controls, VehicleParams

_FLAT_TYRE_DRAG = 0.1  # of its load
_BEARING_DRAG = 2.0  # rad/s^2


@kernel
def set_brakes(
    chassis: Chassis,
    corners: Table[WheelScratch],
    controls: Controls,
    tuning: VehicleParams,
    setup: SimParams,
    driver: DriverInput,
    correction: float,
) -> None:
    """`correction` is the yaw acceleration that stability control wants."""
    asked = load(controls.wheel_brake)
    for first in range(0, len(corners), LANES):
        (_, mount, patch), corner = four_at(chassis, first), packed(corners, first)
        share, front = corner.axle_share, patch.front
        corner.brake_floor = corner.brake_torque = corner.pedal_brake = 0.0
        if driver.brake > 0.0 or correction != 0.0 or any_of(asked != 0.0):
            most = tuning.brake_force * where(front, setup.brake_balance, 1.0 - setup.brake_balance) * share
            left, own = mount.position[1], driver.brake * most + asked * (first == 0) / corner.radius
            stabilises = front & (correction * left > 0.0)
            force = clamp(
                own + where(stabilises, correction * chassis.params.inertia[2] / left, 0.0), 0.0, most
            )
            guarded = corner.loaded & (force > 0.0) & ((stabilises & (own <= 0.0)) | setup.abs)
            corner.brake_floor = where(guarded, abs_floor(corner, front, setup.speed_scale), 0.0)
            corner.brake_torque = force * corner.radius
            corner.pedal_brake = min(driver.brake * most, force) * corner.radius
        drag = where(front, 0.0, tuning.handbrake_force * driver.handbrake * share)
        drag += patch.load * (setup.rolling_resistance + patch.drag + where(patch.flat, _FLAT_TYRE_DRAG, 0.0))
        corner.drag_torque = drag * corner.radius + where(
            corner.loaded, 0.0, _BEARING_DRAG * corner.wheel_inertia
        )


@kernel
def brake_wheel(corner: WheelScratch, dt: float) -> bool:
    """Brake for a substep, in place of what this substep has braked so far. Return whether ABS eased any."""
    momentum = corner.spin * corner.inertia + corner.brake_impulse
    drag, service, floor = corner.drag_torque * dt, corner.brake_torque * dt, corner.brake_floor
    eases = any_of(floor != 0.0)
    if eases:
        allowed = max(momentum * math.copysign(1.0, floor) - abs(floor) * corner.inertia - drag, 0.0)
        eased = (floor != 0.0) & (allowed < service)
        eases, service = any_of(eased), where(eased, allowed, service)
    corner.brake_impulse = clamp(momentum, -drag - service, drag + service)
    corner.spin = (momentum - corner.brake_impulse) * corner.mobility
    return eases
