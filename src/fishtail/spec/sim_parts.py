"""The parts that only a `sim` vehicle has."""

import itertools
from collections.abc import Iterator
from typing import Annotated, Literal

from fishtail.spec.chassis import Part
from fishtail.spec.fields import Fault, about, quantity

MAX_GEARS = 16
MAX_TORQUE_POINTS = 256

Revs = Annotated[float, quantity("rad/s", 0, 1e4, "1,000 rpm is 104.7 rad/s")]
Torque = Annotated[float, quantity("N m", 0, 1e6, "At full throttle")]
Ratio = Annotated[float, quantity("", 0.05, 200, "Turns in for each turn out")]
Coupling = Annotated[Literal["open", "limited-slip", "locked"], about("open, limited-slip or locked")]


class Engine(Part, frozen=True, kw_only=True):
    torque: Annotated[
        tuple[tuple[Revs, Torque], ...],
        about("Pairs of rad/s and N m, by rising speed", min_length=2, max_length=MAX_TORQUE_POINTS),
    ] = ((85.0, 130.0), (250.0, 190.0), (450.0, 210.0), (600.0, 190.0), (690.0, 160.0))
    torque_scale: Annotated[float, quantity("", 0, 1000, "Multiplies the whole curve")] = 1.0
    idle_speed: Annotated[float, quantity("rad/s", 10, 5000, "It never stalls; 1,000 rpm is 104.7")] = 85.0
    limiter_speed: Annotated[float, quantity("rad/s", 30, 1e4, "The fuel is cut here")] = 690.0
    inertia: Annotated[float, quantity("kg m^2", 1e-9, 100, "With the flywheel")] = 0.16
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


class Motors(Part, frozen=True, kw_only=True):
    """Electric drive, in place of the engine and the gearbox."""

    count: Annotated[
        int, quantity("", 1, 64, "One in all, one for each end, or one for each driven wheel")
    ] = 1
    torque: Annotated[float, quantity("N m", 0, 1e6, "The most that each gives or takes")] = 300.0
    power: Annotated[float, quantity("W", 0, 1e8, "The same, at each one's shaft")] = 150e3
    limiter_speed: Annotated[float, quantity("rad/s", 1, 1e4, "They drive no faster")] = 1700.0
    ratio: Annotated[float, quantity("", 0.05, 200, "Their turns for each turn of the wheels")] = 9.0
    inertia: Annotated[float, quantity("kg m^2", 0, 100, "Of each rotor")] = 0.04
    efficiency: Annotated[float, quantity("", 0.1, 1, "Between the battery and the wheels, either way")] = 0.9
    battery_power: Annotated[float, quantity("W", 0, 1e9, "The most that all of them draw")] = 1e9
    regeneration_power: Annotated[float, quantity("W", 0, 1e9, "The most that the battery takes back")] = 60e3
    braking: Annotated[float, quantity("N m", 0, 1e6, "Of each, with the throttle released")] = 40.0


class Geometry(Part, frozen=True, kw_only=True):
    """How the front's or the rear's wheels stand and move. With all at 0 they stay square to the road."""

    camber: Annotated[float, quantity("rad", -0.3, 0.3, "At rest; below 0 the tops lean in")] = 0.0
    camber_gain: Annotated[float, quantity("rad/m", -100, 100, "More camber as a wheel rises")] = 0.0
    roll_camber: Annotated[
        float, quantity("", -2, 2, "Share of the body's roll that they lean with: 1 independent, 0 a beam")
    ] = 0.0
    toe: Annotated[float, quantity("rad", -0.2, 0.2, "Of each wheel at rest; above 0 they point in")] = 0.0
    toe_gain: Annotated[float, quantity("rad/m", -100, 100, "More toe as a wheel rises: bump steer")] = 0.0
    roll_steer: Annotated[float, quantity("", -1, 1, "Steering into the turn, over the body's roll")] = 0.0
    roll_centre_height: Annotated[float, quantity("m", -5, 5, "Above the ground; higher rolls less")] = 0.0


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
    town_speed: Annotated[float, quantity("m/s", 0.1, 100, "Where the limit is town_lock")] = 13.9
    town_lock: Annotated[float, quantity("rad", 0, 1.2, "Full steering at town_speed")] = 0.096
    fast_speed: Annotated[float, quantity("m/s", 0.2, 200, "From here, it is steer_lock_high_speed")] = 44.4


class Arcade(Part, frozen=True, kw_only=True):
    """With the `assist` dial at 1."""

    turn_acceleration: Annotated[float, quantity("m/s^2", 0, 200, "Sideways, at full steering")] = 22.56
    turn_response: Annotated[float, quantity("1/s", 0, 60, "How keenly yaw chases its target; 0 is off")] = (
        9.0
    )
    side_response: Annotated[float, quantity("1/s", 0, 60, "The rate at which a slide is taken away")] = 6.0
    drift_speed: Annotated[float, quantity("m/s", 0.1, 200, "A drift needs this speed")] = 11.94
    drift_steering: Annotated[float, quantity("", 0, 1, "And this much steering")] = 0.15
    drift_slip: Annotated[float, quantity("", 0.01, 1, "Share of their slip that drifting tyres feel")] = 0.2
    drift_angle: Annotated[float, quantity("rad", 0, 1.2, "From path to nose, at full steering")] = 0.55
    drift_acceleration: Annotated[float, quantity("m/s^2", 0, 200, "Sideways, in a full drift")] = 19.0
    drift_response: Annotated[float, quantity("1/s", 0.1, 30, "How keenly the angle is held")] = 4.0
    drift_slowing: Annotated[float, quantity("m/s^2", 0, 100, "In a drift with the throttle shut")] = 5.56
    brake_assist: Annotated[float, quantity("m/s^2", 0, 100, "On top of what the tyres give")] = 5.3
    nitro_acceleration: Annotated[float, quantity("m/s^2", 0, 200, "Along the nose, while boosting")] = 8.0
    nitro_speed: Annotated[float, quantity("m/s", 1, 300, "Where that push has faded away")] = 94.4


def parts_faults(engine: Engine, gearbox: Gearbox, aids: Aids) -> Iterator[Fault]:
    for i, (low, high) in enumerate(itertools.pairwise(engine.torque), 1):
        if high[0] <= low[0]:
            order = f"entry {i} has {high[0]:g} after {low[0]:g} rad/s"
            yield "engine", f"engine.torque must go by rising speed, but {order}"
            break
    if engine.limiter_speed < 1.5 * engine.idle_speed:
        yield "engine", "engine.limiter_speed must be at least 1.5 times engine.idle_speed"
    if any(high >= low for low, high in itertools.pairwise(gearbox.ratios)):
        yield "gearbox", "gearbox.ratios must fall from each gear to the next"
    if aids.fast_speed <= aids.town_speed:
        yield "aids", "aids.fast_speed must be more than aids.town_speed"
