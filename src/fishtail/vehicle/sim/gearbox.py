"""Choosing gears, by hand or by the revs and the load."""

from fishtail.compute.kernels import kernel, outlined_kernel
from fishtail.compute.vectors import clamp
from fishtail.vehicle.pedals import PURSUIT_ENGINE
from fishtail.vehicle.sim.engine import engine_drag, full_torque
from fishtail.vehicle.sim.tables import NEUTRAL, REVERSE, SimParams
from fishtail.vehicle.tables import VehicleState

_LAZY_UPSHIFT = 0.3  # of the way from idle to the limiter, with no throttle
_DOWNSHIFT_MARGIN = 0.8  # a lower gear is taken only this far short of its upshift, or it would hunt
_CALMING_TIME = 3.0  # s for the memory of full throttle to fade, so that a brief lift changes nothing
_SETTLING_TIME = 0.3  # s after a shift in which the automatic makes no other
_LOAD_TIME = 0.5  # s over which the road load is averaged
_SPARE_PULL = 0.03  # m/s^2 that a higher gear must have in hand
_ENGAGING_SPEED = 2.0  # m/s against a gear's direction, over which it does not go in


@kernel
def ratio_of(setup: SimParams, gear: int) -> float:
    """Engine turns for each turn of the wheels."""
    if gear > NEUTRAL:
        return float(setup.ratios[min(gear, setup.gear_count) - 1])
    return -setup.reverse_ratio if gear < NEUTRAL else 0.0


@kernel
def start_engine(setup: SimParams, vehicle: VehicleState, throttle: float, wheel_rate: float) -> None:
    """In the gear and at the revs that suit a car set down with its wheels turning so."""
    vehicle.eagerness, vehicle.shift_time, vehicle.road_load = abs(throttle), -_SETTLING_TIME, 0.0
    vehicle.gear = REVERSE if wheel_rate < -1.0 else _lowest_gear(setup, vehicle.eagerness, wheel_rate)
    revs = ratio_of(setup, vehicle.gear) * wheel_rate
    vehicle.engine_speed = clamp(revs, setup.idle_speed, setup.limiter_speed)


@kernel
def automatic_gear(
    setup: SimParams, vehicle: VehicleState, direction: float, braking: bool, wheel_rate: float
) -> int:
    """`direction` is the sign of the way that the driver is powering, or 0."""
    gear = vehicle.gear
    if direction < 0.0 or (direction == 0.0 and gear < NEUTRAL and wheel_rate <= 0.0):
        return REVERSE
    if gear <= NEUTRAL:
        return _lowest_gear(setup, vehicle.eagerness, wheel_rate)
    if vehicle.shift_time > -_SETTLING_TIME:
        return gear
    if wheel_rate * setup.ratios[gear - 1] > _upshift_speed(
        setup, 1.0 if braking else vehicle.eagerness, gear
    ):
        return min(gear + 1, setup.gear_count)
    return min(_lowest_gear(setup, vehicle.eagerness, wheel_rate * (1.0 / _DOWNSHIFT_MARGIN)), gear)


@kernel
def note_road_load(setup: SimParams, vehicle: VehicleState, impulse: float, gain: float, dt: float) -> None:
    """Of the drive's `impulse`, a hill, the air or a trailer took what did not go into a `gain` of speed."""
    taken = impulse - setup.moving_mass * gain
    vehicle.road_load += (taken - vehicle.road_load * dt) * (1.0 / _LOAD_TIME)


@outlined_kernel
def would_hunt(setup: SimParams, vehicle: VehicleState, throttle: float, wheel_rate: float) -> bool:
    """Whether the next gear would let the car slow until it changed down, and this one would then recover."""
    gear, mass = vehicle.gear, setup.moving_mass
    down_rate = _DOWNSHIFT_MARGIN * _upshift_speed(setup, vehicle.eagerness, gear) / setup.ratios[gear - 1]
    easing = setup.drag_factor * setup.drive_radius**2 * (wheel_rate**2 - down_rate**2)
    load, slow_load = vehicle.road_load, vehicle.road_load - easing
    now, slow = (
        _pull(setup, vehicle, gear, throttle, wheel_rate),
        _pull(setup, vehicle, gear, throttle, down_rate),
    )
    if now < load - _SPARE_PULL * mass and slow < slow_load - _SPARE_PULL * mass:
        return False
    now, slow = (
        _pull(setup, vehicle, gear + 1, throttle, wheel_rate),
        _pull(setup, vehicle, gear + 1, throttle, down_rate),
    )
    lost = (load - setup.shift_torque * now) / mass * setup.shift_time / setup.drive_radius
    return max(now - load, slow - slow_load) < _SPARE_PULL * mass or lost > (wheel_rate - down_rate) / 2


@kernel
def _pull(setup: SimParams, vehicle: VehicleState, gear: int, throttle: float, wheel_rate: float) -> float:
    ratio = float(setup.ratios[gear - 1])
    revs, gain = wheel_rate * ratio, setup.efficiency * (PURSUIT_ENGINE if vehicle.pursuit else 1.0)
    torque = throttle * full_torque(setup, revs) * gain - (1.0 - throttle) * engine_drag(setup, revs)
    return torque * ratio / setup.drive_radius


@kernel
def manual_gear(
    setup: SimParams, vehicle: VehicleState, lever: float, speed: float, wheel_rate: float
) -> int:
    """The gear nearest to the lever's that neither over-revs the engine nor runs against the travel."""
    gear = int(clamp(lever, float(REVERSE), float(setup.gear_count)))
    if (speed if gear < NEUTRAL else -speed) > _ENGAGING_SPEED:
        return NEUTRAL
    highest = vehicle.gear if vehicle.gear > NEUTRAL else setup.gear_count
    while NEUTRAL < gear < highest and wheel_rate * setup.ratios[gear - 1] > setup.limiter_speed:
        gear += 1
    return gear


@kernel
def shift_to(setup: SimParams, vehicle: VehicleState, gear: int, effort: float, dt: float) -> None:
    """`effort` is how hard the driver is on either pedal."""
    vehicle.eagerness = max(effort, vehicle.eagerness - dt * (1.0 / _CALMING_TIME))
    vehicle.shift_time = max(vehicle.shift_time - dt, -_SETTLING_TIME)
    if gear != vehicle.gear:
        # Pulling away is the clutch's work, and has no revs to match.
        vehicle.shift_time = setup.shift_time if gear > NEUTRAL and vehicle.gear + gear > 1 else 0.0
        vehicle.gear = gear


@kernel
def _upshift_speed(setup: SimParams, eagerness: float, gear: int) -> float:
    keen = float(setup.upshift_speeds[gear - 1])
    lazy = min(setup.idle_speed + _LAZY_UPSHIFT * (setup.limiter_speed - setup.idle_speed), keen)
    return lazy + (keen - lazy) * eagerness


@kernel
def _lowest_gear(setup: SimParams, eagerness: float, wheel_rate: float) -> int:
    for gear in range(1, setup.gear_count):
        if wheel_rate * setup.ratios[gear - 1] < _upshift_speed(setup, eagerness, gear):
            return gear
    return setup.gear_count
