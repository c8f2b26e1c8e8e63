"""Keeps a racing car within its tyres' grip.

A `sim` car is steered by its front slip angle. The front tyres' side force alone sets the acceleration of the
centre of percussion, so that point follows its path with no lag, however the rear slides. The wheels are
turned from the way that their axle moves, which is opposite lock in a slide. See Kritayakirana and Gerdes,
"Using the centre of percussion to design a steering controller for an autonomous race car".
"""

import math

from fishtail.compute.elementary import atan2
from fishtail.compute.kernels import kernel
from fishtail.compute.vectors import clamp
from fishtail.pilot.racing.lap_time import spare_acceleration
from fishtail.pilot.racing.limits import SLIP_POWER
from fishtail.pilot.tables import Station
from fishtail.pilot.tracking import CarMotion, LineError
from fishtail.vehicle.tables import VehicleParams

_FREQUENCY, _DAMPING = 4.0, 0.9  # rad/s, and the ratio, of its return to the line
_FASTEST_RETURN = 3.0  # m/s
_YAW_DAMPING = 0.35  # of the lateral acceleration that too much yaw would bring, which the front gives up
_LOAD_EFFECT = 0.8  # of a change in the front axle's load that its force follows
_SCRUB = 0.7  # of the lateral acceleration times the rear's slip angle
_MOST_USED = 1.03


@kernel
def _wanted_lateral(error: LineError, speed: float, scale: float) -> float:
    frequency, fastest = _FREQUENCY / math.sqrt(math.sqrt(scale)), _FASTEST_RETURN * math.sqrt(scale)
    closing = clamp(error.left * frequency / (2.0 * _DAMPING), -fastest, fastest)
    return speed * speed * error.curvature - 2.0 * _DAMPING * frequency * (speed * error.angle + closing)


@kernel
def steer_by_slip(
    here: Station, params: VehicleParams, error: LineError, car: CarMotion, scale: float, gravity: float
) -> float:
    """`error` is the front axle's."""
    speed = math.sqrt(car.speed**2 + car.sideways**2)
    wanted = clamp(_wanted_lateral(error, speed, scale), -1.1 * here.lateral, 1.1 * here.lateral)
    wanted -= _YAW_DAMPING * (car.yaw_rate * speed - wanted / math.sqrt(1.0 + here.bank * here.bank))
    # On banking, gravity bears some of the load, and the limit has that in it.
    borne = gravity * here.bank
    limit = max(here.lateral + borne * math.copysign(1.0, error.curvature), 0.3 * here.lateral)
    limit *= clamp(1.0 - _LOAD_EFFECT * here.front_transfer * car.surge, 0.6, 1.4)
    used = clamp((wanted + borne) / limit, -_MOST_USED, _MOST_USED)
    course = atan2(car.sideways + car.yaw_rate * (params.rear_x + params.steer_base), car.speed)
    return clamp(
        (course + here.front_slip * used + here.extra_slip * used**SLIP_POWER) / params.steer_lock, -1.0, 1.0
    )


@kernel
def within_grip(
    here: Station, params: VehicleParams, car: CarMotion, error: LineError, scale: float, acceleration: float
) -> float:
    """Tyres that are braked or driven past what cornering leaves them let the car spin or run wide.

    What is returned also makes up for the drag of their slip angles, while there is grip to spare.
    """
    planned, felt = car.speed**2 * abs(error.curvature), abs(car.speed * car.yaw_rate)
    wanted = abs(_wanted_lateral(error, car.speed, scale)) / here.lateral
    slip = abs(car.sideways + car.yaw_rate * params.rear_x) / car.speed
    scrub = felt * min(slip, here.rear_slip) * _SCRUB
    most = spare_acceleration(
        1.3 * here.lateral, 0.95 * max(wanted, planned / here.lateral), here.front_transfer
    )
    most += scrub * clamp(10.0 * (1.05 - wanted), 0.0, 1.0)
    used = min(max(planned / here.lateral, min(wanted, felt / here.lateral)), 1.0)
    least = -max(spare_acceleration(1.1 * here.braking, 0.8 * used, here.rear_transfer), 0.25 * here.braking)
    slide = slip / here.rear_slip
    least, most = least * clamp(2.8 - 1.2 * slide, 0.2, 1.0), most * clamp(2.65 - 1.5 * slide, 0.1, 1.0)
    return clamp(acceleration + scrub * clamp(1.0 + acceleration / 3.0, 0.0, 1.0), least, most)
