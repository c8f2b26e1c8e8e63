"""Everything that turns: the engine or the motors, the clutch, the differentials, the brakes and the wheels.

Each substep lets the road turn every wheel, and then joins them by impulses that friction limits. It takes
each tyre's curve as a straight line, so a step that moves a wheel far along its curve is redone in several.
"""

import math

from fishtail.compute.kernels import kernel
from fishtail.compute.records import Table
from fishtail.compute.simd import LANES, load, total, where
from fishtail.compute.simd_records import either, packed
from fishtail.compute.vectors import clamp
from fishtail.vehicle.chassis import Chassis, four_at
from fishtail.vehicle.pedals import PURSUIT_ENGINE
from fishtail.vehicle.sim.aids import throttle_left, traction_sliding
from fishtail.vehicle.sim.brakes import brake_wheel
from fishtail.vehicle.sim.clutch import Drive, clutch_capacity, turn_engine
from fishtail.vehicle.sim.differentials import hold_axles, hold_centre, is_limited
from fishtail.vehicle.sim.driver import DriverInput
from fishtail.vehicle.sim.engine import engine_drag, full_torque
from fishtail.vehicle.sim.gearbox import note_road_load, ratio_of
from fishtail.vehicle.sim.measured import combine_slips
from fishtail.vehicle.sim.motors import meter_motors, offer_motors, turn_motors
from fishtail.vehicle.sim.tables import ENGINE, SimParams, WheelScratch
from fishtail.vehicle.sim.tyres import begin_substep, end_substep, is_rough, prepare_carcass
from fishtail.vehicle.tables import Controls, VehicleParams, VehicleState

_SHUT_THROTTLE = 0.01  # with less, the brakes are no part of the road load
_MOST_TORQUE = 1e12  # N m: any finite control may be written, and sums of them must stay finite


@kernel
def offer_drive(
    chassis: Chassis,
    corners: Table[WheelScratch],
    controls: Controls,
    vehicle: VehicleState,
    tuning: VehicleParams,
    setup: SimParams,
    driver: DriverInput,
    correction: float,
    dt: float,
) -> Drive:
    """The handbrake takes the drive off the rear wheels."""
    front, is_joined = tuning.front_drive_share, True
    if driver.handbrake:
        front, is_joined = (1.0, True) if front > 0.0 else (0.0, False)
    for first in range(0, len(corners), LANES):
        corner, share = (
            packed(corners, first),
            where(packed(chassis.patches, first).front, front, 1.0 - front),
        )
        corner.drive_share = share = corner.axle_share * share
        corner.motor_torque = 0.0
        if driver.has_torques and first == 0:
            asked = clamp(load(controls.wheel_torque), -_MOST_TORQUE, _MOST_TORQUE)
            corner.motor_torque = where(share > 0.0, asked, 0.0)
    throttle = driver.throttle * throttle_left(correction)
    if setup.layout == ENGINE:
        return _offer_engine(
            corners, vehicle, setup, driver, throttle, ratio_of(setup, vehicle.gear) * is_joined, dt
        )
    offer_motors(chassis, corners, vehicle, setup, driver, throttle, is_joined, dt)
    return Drive(0.0, 0.0, 0.0, 0.0, 0.0)


@kernel
def _offer_engine(
    corners: Table[WheelScratch],
    vehicle: VehicleState,
    setup: SimParams,
    driver: DriverInput,
    throttle: float,
    ratio: float,
    dt: float,
) -> Drive:
    input_speed = most_input = leverage = 0.0
    for first in range(0, len(corners), LANES):
        corner = packed(corners, first)
        lever, sliding = corner.drive_share / corner.radius, traction_sliding(corner, setup.speed_scale)
        input_speed += ratio * total(corner.drive_share * corner.first_spin)
        leverage += total(lever)
        most_input += total(lever * (ratio * corner.roll_speed + abs(ratio) * sliding))

    gain = setup.efficiency * (PURSUIT_ENGINE if vehicle.pursuit else 1.0)
    full, drag = full_torque(setup, vehicle.engine_speed) * gain, engine_drag(setup, vehicle.engine_speed)
    if driver.has_torques and ratio != 0.0:
        more = total(packed(corners, 0).motor_torque) / (ratio * max(full + drag, 1e-9))
        throttle = clamp(throttle + min(more, clamp(more, 0.0, 1.0) * driver.limiter), 0.0, 1.0)
        vehicle.eagerness = max(vehicle.eagerness, throttle)
    vehicle.pull = full * abs(ratio) * leverage
    if not setup.traction_control or ratio == 0.0:
        most_input = math.inf
    torque = throttle * (full + drag) - drag
    capacity = clutch_capacity(setup, vehicle, torque, input_speed, dt) if ratio else 0.0
    return Drive(torque, drag, ratio, capacity, max(most_input, abs(ratio)))


@kernel
def turn_wheels(
    chassis: Chassis,
    corners: Table[WheelScratch],
    vehicle: VehicleState,
    setup: SimParams,
    driver: DriverInput,
    drive: Drive,
    may_be_measured: bool,
    dt: float,
) -> int:
    """For one step. Return how many substeps it took."""
    centre = is_limited(setup.centre_coupling) and not driver.handbrake
    engine_speed, substeps, substep = vehicle.engine_speed, 1, dt
    while True:
        _begin_substeps(chassis, corners, setup, substep)
        impulse, is_smooth = 0.0, True
        for _ in range(substeps):
            impulse += _substep(chassis, corners, vehicle, setup, drive, centre, may_be_measured, substep)
        for first in range(0, len(corners), LANES):
            is_smooth &= not is_rough(packed(corners, first))
        if is_smooth or substeps > 1:
            break
        vehicle.engine_speed, substeps, substep = engine_speed, setup.substeps, dt / setup.substeps

    if setup.layout != ENGINE:
        meter_motors(corners, vehicle, setup, substeps, dt)
    elif driver.throttle > _SHUT_THROTTLE or not (driver.brake or driver.handbrake):
        gain = 0.0
        for first in range(0, len(corners), LANES):
            corner = packed(corners, first)
            gain += total(corner.drive_share * (corner.roll_speed - four_at(chassis, first)[0].roll_speed))
        note_road_load(setup, vehicle, impulse / setup.drive_radius, gain, dt)
    return substeps


@kernel
def _begin_substeps(chassis: Chassis, corners: Table[WheelScratch], setup: SimParams, dt: float) -> None:
    for first in range(0, len(corners), LANES):
        (wheel, _, patch), corner = four_at(chassis, first), packed(corners, first)
        corner.spin_rate, corner.turned, corner.motor_impulse = corner.first_spin, 0.0, 0.0
        corner.along.held, corner.across.held = wheel.held_forward, wheel.held_side
        prepare_carcass(either(patch.front, setup.front, setup.rear), corner, dt)


@kernel
def _substep(
    chassis: Chassis,
    corners: Table[WheelScratch],
    vehicle: VehicleState,
    setup: SimParams,
    drive: Drive,
    centre: bool,
    may_be_measured: bool,
    dt: float,
) -> float:
    """Return the drive's angular impulse. `centre` is whether the front and the rear are held together."""
    # The drive must feel the brakes, and then the brakes must have the last word.
    speed = mobility = 0.0
    for first in range(0, len(corners), LANES):
        corner = packed(corners, first)
        if may_be_measured:
            front = packed(chassis.patches, first).front
            combine_slips(either(front, setup.front_measured, setup.rear_measured), corner)
        begin_substep(corner, may_be_measured, dt)
        corner.brake_impulse = 0.0
        brake_wheel(corner, dt)
        speed += total(corner.drive_share * corner.spin)
        mobility += total(corner.drive_share * corner.drive_share * corner.mobility)
    if setup.layout == ENGINE:
        impulse = drive.ratio * turn_engine(
            setup, vehicle, drive, speed * drive.ratio, mobility * drive.ratio**2, dt
        )
        for first in range(0, len(corners), LANES):
            corner = packed(corners, first)
            corner.spin += impulse * (corner.drive_share * corner.mobility)
    else:
        impulse = turn_motors(corners, vehicle, setup, dt)
    if centre:
        hold_centre(setup, chassis.patches, corners, impulse, dt)
    if is_limited(setup.front_coupling) or is_limited(setup.rear_coupling):
        hold_axles(setup, chassis.mounts, corners, impulse, dt)

    for first in range(0, len(corners), LANES):
        corner = packed(corners, first)
        vehicle.abs_active |= brake_wheel(corner, dt) and setup.abs
        end_substep(corner, dt)
    return impulse
