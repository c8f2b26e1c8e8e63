"""What each wheel keeps of a tick: its forces, its spin and its slip."""

from typing import NamedTuple

from fishtail.compute.kernels import kernel
from fishtail.compute.simd import LANES, any_of, is_not, where
from fishtail.compute.vectors import clamp
from fishtail.vehicle.chassis import Chassis, four_at
from fishtail.vehicle.street.tyres import Demand

_SPINNING_TREAD_SPEED = 12.0  # m/s by which the tread outruns the road in full wheelspin
_FREE_SPIN_RATE = 8.0  # 1/s: how quickly a driven wheel in the air follows the engine
_BEARING_DRAG = 0.5  # 1/s
_SLIP_FROM, _SLIP_FULL = 1.0, 5.0  # m/s of sliding


class Treads(NamedTuple):
    """What turns a wheel other than the road."""

    wheelspin_front: float
    wheelspin_rear: float
    free_speed: float  # m/s, of a driven wheel in the air
    braking: bool


@kernel
def update_wheel_spin(chassis: Chassis, demand: Demand, treads: Treads, dt: float) -> None:
    for first in range(0, len(chassis.wheels), LANES):
        wheel, _, patch = four_at(chassis, first)
        front, loaded = patch.front, patch.load > 0.0
        drive = where(front, demand.front.drive, demand.rear.drive)
        braked = where(front, demand.front.brake, demand.rear.brake) > 0.0
        wheelspin = where(front, treads.wheelspin_front, treads.wheelspin_rear)
        tread = patch.roll_speed + wheelspin * where(
            drive >= 0.0, _SPINNING_TREAD_SPEED, -_SPINNING_TREAD_SPEED
        )
        locked = patch.locked | braked
        spin_rate = where(locked, 0.0, tread / patch.radius)
        if any_of(is_not(loaded) & patch.present):
            free = _spin_in_air(wheel.spin_rate, treads.free_speed / patch.radius, drive != 0.0, dt)
            spin_rate = where(loaded, spin_rate, where(braked | treads.braking, 0.0, free))
        sliding = max(abs(patch.side_speed), where(locked, abs(patch.roll_speed), 0.0))
        slip = clamp((sliding - _SLIP_FROM) * (1.0 / (_SLIP_FULL - _SLIP_FROM)), wheelspin, 1.0)
        wheel.forward_force, wheel.side_force, wheel.force_limit = (
            patch.forward_force,
            patch.side_force,
            patch.limit,
        )
        wheel.slip, wheel.spin_rate = where(loaded, slip, 0.0), spin_rate
        wheel.roll_speed, wheel.side_speed = patch.roll_speed, patch.side_speed
        wheel.spin_angle += spin_rate * dt


@kernel
def _spin_in_air(spin_rate: float, engine_rate: float, driven: bool, dt: float) -> float:
    following = spin_rate + (engine_rate - spin_rate) * min(_FREE_SPIN_RATE * dt, 1.0)
    return where(driven, following, spin_rate / (1.0 + _BEARING_DRAG * dt))
