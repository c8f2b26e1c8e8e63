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
_SPARE_PULL, _SPARE_SHARE = 0.02, 0.03  # m/s^2 and share of the load, which a higher gear must have in hand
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
def would_hunt(setup: SimParams, vehicle: VehicleState, throttle: float, speed: float) -> bool:
    """Whether the next gear would let the car slow until it changed down, and this one would then recover."""
    gear, load = vehicle.gear, vehicle.road_load
    down = (
        _DOWNSHIFT_MARGIN
        * _upshift_speed(setup, vehicle.eagerness, gear)
        / setup.ratios[gear - 1]
        * setup.drive_radius
    )
    spare = _SPARE_PULL * setup.moving_mass + _SPARE_SHARE * abs(load)
    own = max(
        _excess(setup, vehicle, gear, throttle, speed, speed),
        _excess(setup, vehicle, gear, throttle, speed, down),
    )
    if own < -spare:
        return False
    # A shift may cost it half of the way to the speed of the downshift, and no more.
    shifted = (speed + down) / 2
    if speed - max(load, 0.0) * (1.0 - setup.shift_torque) / setup.moving_mass * setup.shift_time < shifted:
        return True
    after = _excess(setup, vehicle, gear + 1, throttle, speed, shifted)
    return max(after, _excess(setup, vehicle, gear + 1, throttle, speed, down)) < spare


@kernel
def _excess(
    setup: SimParams, vehicle: VehicleState, gear: int, throttle: float, now: float, speed: float
) -> float:
    """Its pull in this gear less its load, both at `speed`, when it has been going at `now`."""
    leverage = float(setup.ratios[gear - 1]) / setup.drive_radius
    revs, gain = speed * leverage, setup.efficiency * (PURSUIT_ENGINE if vehicle.pursuit else 1.0)
    torque = throttle * full_torque(setup, revs) * gain - (1.0 - throttle) * engine_drag(setup, revs)
    return torque * leverage - vehicle.road_load + setup.drag_factor * (now * now - speed * speed)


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
