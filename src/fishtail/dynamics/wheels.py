"""What each wheel keeps of a tick: its forces, its spin and its slip."""

from typing import NamedTuple

from fishtail.common.kernels import kernel
from fishtail.common.vectors import clamp
from fishtail.dynamics.chassis import Chassis
from fishtail.dynamics.ground import rolling_radius
from fishtail.dynamics.tyres import Demand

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
def turn_wheels(chassis: Chassis, demand: Demand, treads: Treads, dt: float) -> None:
    for i in range(len(chassis.wheels)):
        wheel, mount, patch = chassis.wheels[i], chassis.mounts[i], chassis.patches[i]
        axle = demand.front if mount.front else demand.rear
        wheelspin = treads.wheelspin_front if mount.front else treads.wheelspin_rear
        radius = rolling_radius(wheel, mount)
        if wheel.load > 0.0:
            wheel.forward_force, wheel.side_force = patch.forward_force, patch.side_force
            wheel.force_limit = patch.limit
            tread = patch.roll_speed + wheelspin * (
                _SPINNING_TREAD_SPEED if axle.drive >= 0.0 else -_SPINNING_TREAD_SPEED
            )
            sliding = abs(patch.side_speed)
            if patch.locked or axle.brake > 0.0:
                tread, sliding = 0.0, max(sliding, abs(patch.roll_speed))
            wheel.spin_rate = tread / radius
            wheel.slip = clamp((sliding - _SLIP_FROM) * (1.0 / (_SLIP_FULL - _SLIP_FROM)), wheelspin, 1.0)
        else:
            wheel.forward_force = wheel.side_force = wheel.force_limit = wheel.slip = 0.0
            if treads.braking or axle.brake > 0.0:
                wheel.spin_rate = 0.0
            elif axle.drive != 0.0:
                wheel.spin_rate += (treads.free_speed / radius - wheel.spin_rate) * min(
                    _FREE_SPIN_RATE * dt, 1.0
                )
            else:
                wheel.spin_rate /= 1.0 + _BEARING_DRAG * dt
        wheel.spin_angle += wheel.spin_rate * dt
        wheel.suspension_length = max(wheel.suspension_length, mount.length - mount.travel)
