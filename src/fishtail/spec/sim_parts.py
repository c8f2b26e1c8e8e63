"""The parts that only a `sim` vehicle has."""

import itertools
from typing import Annotated, Literal

from fishtail.common.errors import SpecError
from fishtail.spec.chassis import Part
from fishtail.spec.fields import about, quantity

MAX_GEARS = 16
MAX_TORQUE_POINTS = 256

Revs = Annotated[float, quantity("rad/s", 0, 3000, "1,000 rpm is 104.7 rad/s")]
Torque = Annotated[float, quantity("N m", 0, 1e6, "At full throttle")]
Ratio = Annotated[float, quantity("", 0.05, 200, "Turns in for each turn out")]
Coupling = Annotated[Literal["open", "limited-slip", "locked"], about("open, limited-slip or locked")]


class Engine(Part, frozen=True, kw_only=True):
    torque: Annotated[
        tuple[tuple[Revs, Torque], ...],
        about("Pairs of rad/s and N m, by rising speed", min_length=2, max_length=MAX_TORQUE_POINTS),
    ] = ((85.0, 130.0), (250.0, 190.0), (450.0, 210.0), (600.0, 190.0), (690.0, 160.0))
    torque_scale: Annotated[float, quantity("", 0, 1000, "Multiplies the whole curve")] = 1.0
    idle_speed: Annotated[float, quantity("rad/s", 10, 1000, "It never stalls; 1,000 rpm is 104.7")] = 85.0
    limiter_speed: Annotated[float, quantity("rad/s", 30, 3000, "The fuel is cut here")] = 690.0
    inertia: Annotated[float, quantity("kg m^2", 0.001, 100, "With the flywheel")] = 0.16
    braking: Annotated[float, quantity("N m", 0, 1e5, "At the limiter, with the throttle shut")] = 50.0


class Gearbox(Part, frozen=True, kw_only=True):
    ratios: Annotated[
        tuple[Ratio, ...], about("Of the forward gears, from first", min_length=1, max_length=MAX_GEARS)
    ] = (3.5, 2.1, 1.45, 1.1, 0.9, 0.75)
    reverse_ratio: Ratio = 3.3
    final_drive: Ratio = 4.0
    efficiency: Annotated[float, quantity("", 0.1, 1, "Share of the torque that reaches the wheels")] = 0.9
    shift_time: Annotated[float, quantity("s", 0, 5, "In which the revs are matched")] = 0.15
    shift_torque: Annotated[float, quantity("", 0, 1, "Share kept up in a shift; 0 is a single clutch")] = 0.7
    launch_speed: Annotated[
        float, quantity("", 0.05, 0.95, "The clutch is fully in this far from idle to the limiter")
    ] = 0.45


class Differentials(Part, frozen=True, kw_only=True):
    front: Coupling = "open"
    rear: Coupling = "open"
    centre: Coupling = "open"
    preload: Annotated[float, quantity("N m", 0, 1e6, "What a limited-slip one holds with no drive")] = 60.0
    locking: Annotated[float, quantity("", 0, 1, "And the share of its torque that it can send across")] = 0.3


class Aids(Part, frozen=True, kw_only=True):
    abs: Annotated[bool, about("Keeps each wheel from locking")] = True
    traction_control: Annotated[bool, about("Keeps the driven wheels from spinning")] = True
    stability_control: Annotated[bool, about("Brakes the outer front wheel when the tail slides")] = True
    steering_limit: Annotated[bool, about("Less lock with speed; without it, steer_lock always")] = True
    town_speed: Annotated[float, quantity("m/s", 1, 100, "Where the limit is town_lock")] = 13.9
    town_lock: Annotated[float, quantity("rad", 0, 1.2, "Full steering at town_speed")] = 0.096
    fast_speed: Annotated[float, quantity("m/s", 2, 200, "From here, it is steer_lock_high_speed")] = 44.4


class Arcade(Part, frozen=True, kw_only=True):
    """With the `assist` dial at 1."""

    turn_acceleration: Annotated[float, quantity("m/s^2", 0, 200, "Sideways, at full steering")] = 22.56
    turn_response: Annotated[float, quantity("1/s", 0, 60, "How keenly yaw chases its target; 0 is off")] = (
        9.0
    )
    side_response: Annotated[float, quantity("1/s", 0, 60, "The rate at which a slide is taken away")] = 6.0
    drift_speed: Annotated[float, quantity("m/s", 1, 200, "A drift needs this speed")] = 11.94
    drift_steering: Annotated[float, quantity("", 0, 1, "And this much steering")] = 0.15
    drift_slip: Annotated[float, quantity("", 0.01, 1, "Share of their slip that drifting tyres feel")] = 0.2
    drift_angle: Annotated[float, quantity("rad", 0, 1.2, "From path to nose, at full steering")] = 0.55
    drift_acceleration: Annotated[float, quantity("m/s^2", 0, 200, "Sideways, in a full drift")] = 19.0
    drift_response: Annotated[float, quantity("1/s", 0.1, 30, "How keenly the angle is held")] = 4.0
    drift_slowing: Annotated[float, quantity("m/s^2", 0, 100, "In a drift with the throttle shut")] = 5.56
    brake_assist: Annotated[float, quantity("m/s^2", 0, 100, "On top of what the tyres give")] = 5.3
    nitro_acceleration: Annotated[float, quantity("m/s^2", 0, 200, "Along the nose, while boosting")] = 8.0
    nitro_speed: Annotated[float, quantity("m/s", 1, 300, "Where that push has faded away")] = 94.4


def check_parts(engine: Engine, gearbox: Gearbox, aids: Aids) -> None:
    for i, (low, high) in enumerate(itertools.pairwise(engine.torque), 1):
        if high[0] <= low[0]:
            raise SpecError(
                f"engine.torque must go by rising speed, but entry {i} has {high[0]:g} after {low[0]:g} rad/s"
            )
    if engine.limiter_speed < 1.5 * engine.idle_speed:
        raise SpecError("engine.limiter_speed must be at least 1.5 times engine.idle_speed")
    if any(high >= low for low, high in itertools.pairwise(gearbox.ratios)):
        raise SpecError("gearbox.ratios must fall from each gear to the next")
    if aids.fast_speed <= aids.town_speed:
        raise SpecError("aids.fast_speed must be more than aids.town_speed")
