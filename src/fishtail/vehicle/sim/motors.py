"""Electric drive: what each motor gives its wheels, and what that takes from the battery.

A motor that drives several wheels is asked for the sum of their torques, and its differentials share it out.
Motors take over as much of the pedal's braking as they can. That changes only the energy, not the braking.
"""

import math

from fishtail.compute.kernels import kernel
from fishtail.compute.records import Table
from fishtail.compute.simd import LANES, any_of, total, where
from fishtail.compute.simd_records import either, packed
from fishtail.compute.vectors import clamp
from fishtail.vehicle.chassis import Chassis
from fishtail.vehicle.pedals import PURSUIT_ENGINE
from fishtail.vehicle.sim.aids import traction_sliding
from fishtail.vehicle.sim.driver import DriverInput
from fishtail.vehicle.sim.tables import MOTOR_A_WHEEL, ONE_MOTOR, SimParams, WheelScratch
from fishtail.vehicle.tables import VehicleState


@kernel
def offer_motors(
    chassis: Chassis,
    corners: Table[WheelScratch],
    vehicle: VehicleState,
    setup: SimParams,
    driver: DriverInput,
    throttle: float,
    is_joined: bool,
    dt: float,
) -> None:
    """Replace the `motor_torque` that each wheel asks for by what it gets."""
    front_spin, rear_spin, front_asked, rear_asked = _sums_by_motor(chassis, corners, setup)
    gain, gear = PURSUIT_ENGINE if vehicle.pursuit else 1.0, float(vehicle.gear)
    braking = setup.motor_braking * (1.0 - throttle) * abs(gear)
    motoring = generating = vehicle.pull = 0.0
    for first in range(0, len(corners), LANES):
        front, corner = packed(chassis.patches, first).front, packed(corners, first)
        tread, spin, asked = either(front, setup.front, setup.rear), corner.first_spin, corner.motor_torque
        portion = where(corner.drive_share > 0.0, 1.0, 0.0)  # of its motor's torque
        if setup.layout != MOTOR_A_WHEEL:
            spin, asked = where(front, front_spin, rear_spin), where(front, front_asked, rear_asked)
            portion = corner.drive_share if setup.layout == ONE_MOTOR else portion * corner.axle_share
        portion *= is_joined
        slowness = 1.0 / max(abs(spin), 1e-9)
        most = min(setup.motor_torque, setup.motor_power * slowness) * gain
        full = min(tread.pedal_torque, tread.pedal_power * slowness) * gain
        drag = math.copysign(min(braking, abs(spin) * corner.wheel_inertia * (1.0 / dt)), spin)
        asked = where(asked * spin > 0.0, asked * driver.limiter, asked)
        corner.motor_torque = clamp(gear * throttle * full - drag + asked, -most, most) * portion
        corner.regeneration_room = most * portion
        power = corner.motor_torque * corner.first_spin
        motoring += total(max(power, 0.0)) / setup.efficiency
        generating -= total(min(power, 0.0)) * setup.efficiency
        vehicle.pull += total(full * portion / corner.radius)
    _limit_motors(corners, setup, motoring, generating)


@kernel
def _sums_by_motor(
    chassis: Chassis, corners: Table[WheelScratch], setup: SimParams
) -> tuple[float, float, float, float]:
    """The spin of the motors of the front and of the rear, and then the torque that is asked of each."""
    front_spin = rear_spin = front_asked = rear_asked = 0.0
    for first in range(0, len(corners), LANES):
        front, corner = packed(chassis.patches, first).front, packed(corners, first)
        spin = corner.first_spin * (corner.drive_share if setup.layout == ONE_MOTOR else corner.axle_share)
        front_spin, rear_spin = (
            front_spin + total(where(front, spin, 0.0)),
            rear_spin + total(where(front, 0.0, spin)),
        )
        front_asked += total(where(front, corner.motor_torque, 0.0))
        rear_asked += total(where(front, 0.0, corner.motor_torque))
    if setup.layout == ONE_MOTOR:
        front_spin = rear_spin = front_spin + rear_spin
        front_asked = rear_asked = front_asked + rear_asked
    return front_spin, rear_spin, front_asked, rear_asked


@kernel
def _limit_motors(corners: Table[WheelScratch], setup: SimParams, motoring: float, generating: float) -> None:
    """By the battery, which feels only the difference of those two powers, and by the wheels' slip."""
    driving = min((setup.battery_power + generating) / max(motoring, 1e-9), 1.0)
    slowing = min((setup.regeneration_power + motoring) / max(generating, 1e-9), 1.0)
    for first in range(0, len(corners), LANES):
        corner = packed(corners, first)
        corner.motor_torque *= where(corner.motor_torque * corner.first_spin < 0.0, slowing, driving)
        sliding = traction_sliding(corner, setup.speed_scale) + (0.0 if setup.traction_control else math.inf)
        corner.least_spin = max((corner.roll_speed - sliding) / corner.radius, -setup.motor_limit)
        corner.most_spin = min((corner.roll_speed + sliding) / corner.radius, setup.motor_limit)


@kernel
def turn_motors(corners: Table[WheelScratch], vehicle: VehicleState, setup: SimParams, dt: float) -> float:
    """Drive the wheels for a substep, and return the angular impulse that they took in all."""
    given = 0.0
    for first in range(0, len(corners), LANES):
        corner = packed(corners, first)
        least = min((corner.least_spin - corner.spin) * corner.inertia, 0.0)
        most = max((corner.most_spin - corner.spin) * corner.inertia, 0.0)
        wanted = corner.motor_torque * dt
        impulse = clamp(wanted, least, most)
        bound = where(wanted > 0.0, corner.most_spin, -corner.least_spin)
        vehicle.traction_control_active |= any_of((impulse != wanted) & (bound < setup.motor_limit))
        corner.spin += impulse * corner.mobility
        corner.motor_impulse += impulse
        given += total(impulse)
    return given


@kernel
def meter_motors(
    corners: Table[WheelScratch], vehicle: VehicleState, setup: SimParams, substeps: int, dt: float
) -> None:
    """After the step, note its energy and the motors' mean speed."""
    energy = spin = 0.0
    for first in range(0, len(corners), LANES):
        corner = packed(corners, first)
        torque = corner.motor_impulse * math.copysign(1.0 / dt, corner.turned)  # with the wheel's turning
        braked = clamp(
            abs(corner.brake_impulse) * (substeps / dt) - corner.drag_torque, 0.0, corner.pedal_brake
        )
        torque -= min(braked, max(corner.regeneration_room + min(torque, 0.0), 0.0)) * where(
            torque > 0.0, 0.0, 1.0
        )
        work = torque * abs(corner.turned)
        energy += total(where(work > 0.0, work / setup.efficiency, work * setup.efficiency))
        spin += total(corner.drive_share * corner.spin_rate)
    vehicle.energy_used += max(energy, -setup.regeneration_power * dt)
    vehicle.engine_speed = abs(spin) * setup.ratios[0]
