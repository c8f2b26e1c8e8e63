"""The clutch, which works itself, and the engine's speed on the other side of it."""

import math
from typing import NamedTuple

from fishtail.compute.kernels import kernel
from fishtail.compute.vectors import clamp
from fishtail.vehicle.sim.tables import SimParams
from fishtail.vehicle.tables import VehicleState

_BITE = 1.1  # times the idle speed; below it the clutch is open, so the engine never stalls
_FULLY_IN = 1.45  # times the idle speed, in the gears that do not pull away
_CAPACITY = 1.6  # times the engine's peak torque
_FLARE = 1.02  # how far traction control lets the engine outrun the gearbox


class Drive(NamedTuple):
    """What the engine offers the wheels through one step."""

    torque: float  # N m
    drag: float  # with the fuel cut
    ratio: float  # 0 with the clutch held open
    capacity: float  # of the clutch
    most_input: float  # the speed that traction control allows the gearbox's input


@kernel
def clutch_capacity(
    setup: SimParams, vehicle: VehicleState, torque: float, input_speed: float, dt: float
) -> float:
    """It grows with the square of the revs: those that the step ends at, or a light engine would chatter."""
    bite, full = _BITE * setup.idle_speed, _engaged_speed(setup, vehicle)
    most = _CAPACITY * max(setup.peak_torque, setup.engine_braking)
    if input_speed >= full:
        return most
    # With `free` for how far it would close with no load, closed = free - most gain closed^2.
    scale = 1.0 / (full - bite)
    gain = dt / setup.engine_inertia * scale
    free = max((vehicle.engine_speed - bite) * scale + torque * gain, 0.0)
    closed = 2.0 * free / (1.0 + math.sqrt(1.0 + 4.0 * most * gain * free))
    closed = min(max(closed, (input_speed - bite) * scale), 1.0)
    return most * closed * closed


@kernel
def _engaged_speed(setup: SimParams, vehicle: VehicleState) -> float:
    return max(setup.launch_speed if vehicle.gear <= 1 else 0.0, _FULLY_IN * setup.idle_speed)


@kernel
def turn_engine(
    setup: SimParams,
    vehicle: VehicleState,
    drive: Drive,
    input_speed: float,
    input_mobility: float,
    dt: float,
) -> float:
    """Run the engine for a substep, and return the angular impulse that it gives the gearbox's input."""
    most_revs = min(setup.limiter_speed, max(drive.most_input * _FLARE, _engaged_speed(setup, vehicle)))
    to_limit = (most_revs - vehicle.engine_speed) * setup.engine_inertia
    most = drive.capacity * dt
    if to_limit < drive.torque * dt:
        # The fuel also pays for what the clutch passes on at those revs, or a light engine would get none.
        to_limit += clamp((min(most_revs, drive.most_input) - input_speed) / input_mobility, 0.0, most)
    fired = max(min(drive.torque * dt, to_limit), -drive.drag * dt)
    mobility = 1.0 / setup.engine_inertia
    if vehicle.shift_time > 0.0:
        # One clutch hands over to the other while the engine is brought to the new gear's speed.
        wanted = setup.shift_torque * drive.torque * dt
        vehicle.engine_speed += (input_speed - vehicle.engine_speed) * min(dt / vehicle.shift_time, 1.0)
    else:
        vehicle.engine_speed += fired * mobility
        wanted = (vehicle.engine_speed - input_speed) / (mobility + input_mobility)
    wanted = clamp(wanted, -most, most)
    impulse = wanted
    if wanted * input_mobility > drive.most_input - input_speed and wanted > 0.0:
        impulse = max((drive.most_input - input_speed) / input_mobility, 0.0)
        vehicle.traction_control_active = True
    if vehicle.shift_time <= 0.0:
        vehicle.engine_speed -= impulse * mobility
    vehicle.engine_speed = max(vehicle.engine_speed, setup.idle_speed)
    return impulse
