"""Everything that turns: the engine, the clutch, the differentials, the brakes and the wheels.

Each substep lets the road turn every wheel, and then joins them by impulses that friction limits.
"""

import math

from fishtail.compute.kernels import kernel
from fishtail.compute.records import Table
from fishtail.compute.simd import LANES, total, where
from fishtail.compute.simd_records import packed
from fishtail.vehicle.chassis import Chassis, four_at
from fishtail.vehicle.pedals import PURSUIT_ENGINE
from fishtail.vehicle.sim.aids import abs_floor, throttle_left, traction_sliding
from fishtail.vehicle.sim.brakes import brake_wheel
from fishtail.vehicle.sim.clutch import Drive, clutch_capacity, turn_engine
from fishtail.vehicle.sim.differentials import hold_axles, hold_centre, is_limited
from fishtail.vehicle.sim.driver import DriverInput
from fishtail.vehicle.sim.engine import engine_drag, full_torque
from fishtail.vehicle.sim.gearbox import ratio_of
from fishtail.vehicle.sim.tables import SimParams, WheelScratch
from fishtail.vehicle.sim.tyres import begin_substep, end_substep
from fishtail.vehicle.tables import VehicleParams, VehicleState

_FLAT_TYRE_DRAG = 0.1  # of its load
_BEARING_DRAG = 2.0  # rad/s^2


@kernel
def set_brakes(
    chassis: Chassis,
    corners: Table[WheelScratch],
    tuning: VehicleParams,
    setup: SimParams,
    driver: DriverInput,
    correction: float,
) -> None:
    """`correction` is the yaw acceleration that stability control wants."""
    for first in range(0, len(corners), LANES):
        (_, mount, patch), corner = four_at(chassis, first), packed(corners, first)
        share, front = corner.axle_share, patch.front
        most = tuning.brake_force * where(front, setup.brake_balance, 1.0 - setup.brake_balance) * share
        force = driver.brake * most
        corner.brake_floor = 0.0
        if driver.brake > 0.0 or correction != 0.0:
            left = mount.position[1]
            stabilises = front & (correction * left > 0.0)
            force = where(stabilises, min(force + correction * chassis.params.inertia[2] / left, most), force)
            guarded = corner.loaded & (force > 0.0) & ((stabilises & (driver.brake == 0.0)) | setup.abs)
            corner.brake_floor = where(guarded, abs_floor(corner, front), 0.0)
        drag = where(front, 0.0, tuning.handbrake_force * driver.handbrake * share)
        drag += patch.load * (setup.rolling_resistance + patch.drag + where(patch.flat, _FLAT_TYRE_DRAG, 0.0))
        corner.brake_torque = force * corner.radius
        corner.drag_torque = drag * corner.radius + where(
            corner.loaded, 0.0, _BEARING_DRAG * setup.wheel_inertia
        )


@kernel
def offer_drive(
    chassis: Chassis,
    corners: Table[WheelScratch],
    vehicle: VehicleState,
    tuning: VehicleParams,
    setup: SimParams,
    driver: DriverInput,
    correction: float,
) -> Drive:
    """The handbrake takes the drive off the rear wheels."""
    ratio, front = ratio_of(setup, vehicle.gear), tuning.front_drive_share
    if driver.handbrake:
        ratio, front = (ratio, 1.0) if front > 0.0 else (0.0, 0.0)
    input_speed = most_input = leverage = 0.0
    for first in range(0, len(corners), LANES):
        corner = packed(corners, first)
        share = corner.axle_share * where(packed(chassis.patches, first).front, front, 1.0 - front)
        corner.drive_share, lever = share, share / corner.radius
        sliding = where(corner.loaded, traction_sliding(corner), 0.1 * abs(corner.roll_speed) + 2.0)
        input_speed += ratio * total(share * corner.spin_rate)
        leverage += total(lever)
        most_input += total(lever * (ratio * corner.roll_speed + abs(ratio) * sliding))

    gain = setup.efficiency * (PURSUIT_ENGINE if vehicle.pursuit else 1.0)
    full, drag = full_torque(setup, vehicle.engine_speed) * gain, engine_drag(setup, vehicle.engine_speed)
    throttle = driver.throttle * throttle_left(correction)
    vehicle.pull = full * abs(ratio) * leverage
    if not setup.traction_control or ratio == 0.0:
        most_input = math.inf
    capacity = clutch_capacity(setup, vehicle, input_speed) if ratio else 0.0
    return Drive(throttle * (full + drag) - drag, drag, ratio, capacity, max(most_input, abs(ratio)))


@kernel
def spin_wheels(
    chassis: Chassis,
    corners: Table[WheelScratch],
    vehicle: VehicleState,
    setup: SimParams,
    drive: Drive,
    centre: bool,
    dt: float,
) -> None:
    """One substep. `centre` is whether the centre differential holds the front and the rear together."""
    # The clutch must feel the brakes, and then the brakes must have the last word.
    speed = mobility = 0.0
    for first in range(0, len(corners), LANES):
        corner = packed(corners, first)
        begin_substep(corner, setup.wheel_inertia, dt)
        corner.brake_impulse = 0.0
        brake_wheel(corner, dt)
        speed += total(corner.drive_share * corner.spin)
        mobility += total(corner.drive_share * corner.drive_share * corner.mobility)
    impulse = drive.ratio * turn_engine(
        setup, vehicle, drive, speed * drive.ratio, mobility * drive.ratio**2, dt
    )
    for first in range(0, len(corners), LANES):
        corner = packed(corners, first)
        corner.spin += impulse * (corner.drive_share * corner.mobility)
    if centre:
        hold_centre(setup, chassis.patches, corners, impulse, dt)
    if is_limited(setup.front_coupling) or is_limited(setup.rear_coupling):
        hold_axles(setup, chassis.mounts, corners, impulse, dt)

    for first in range(0, len(corners), LANES):
        corner = packed(corners, first)
        vehicle.abs_active |= brake_wheel(corner, dt) and setup.abs
        end_substep(corner, dt)
