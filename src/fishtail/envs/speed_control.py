"""Turns a wanted speed and steering angle into pedals and steering, once a step."""

from fishtail.compute.kernels import bound_on_first_call, entry_kernel, kernel
from fishtail.compute.records import Floats, Ints, Table
from fishtail.compute.vectors import axes_of, clamp, dot, quat, vec
from fishtail.envs.races import Races, model_of, state_of
from fishtail.envs.tables import Episode
from fishtail.vehicle.steering import lock_at
from fishtail.vehicle.tables import NO_BODY, Model, State

_GAIN = 4.0  # m/s^2 for each m/s of error
_MOST_CORRECTED = 0.6  # of the error in one step, which keeps the loop stable when steps are long
_INTEGRAL_RATE = 0.25  # of the gain; at a quarter the loop is critically damped
_INTEGRATED_ERROR = 0.5  # m/s at most, so that a large change of speed does not wind the integral up
_STANDSTILL = 0.5  # m/s, below which a wanted speed of 0 holds the brake
_LEAST_THROTTLE = 1e-6  # At exactly 0 the engine would brake.


@bound_on_first_call
@entry_kernel
def follow_targets(
    races: Races, episodes: Table[Episode], rows: Ints, targets: Floats, seconds: float
) -> None:
    """`targets` has a speed and a steering angle for each of `rows`."""
    for i in range(len(rows)):
        race, car = rows[i] // races.cars, rows[i] % races.cars
        model, state = model_of(races, race), state_of(races, race)
        if model.vehicles[car].body == NO_BODY:  # A wrapper has removed it.
            continue
        body = state.bodies[model.vehicles[car].body]
        speed = dot(vec(body.velocity), axes_of(quat(body.orientation)).forward)
        lock = max(lock_at(model.vehicles[car], speed), 1e-6)
        state.controls[car].steer = clamp(targets[i, 1] / lock, -1.0, 1.0)
        _hold_speed(model, state, car, episodes[rows[i]], speed, targets[i, 0], seconds)


@kernel
def _hold_speed(
    model: Model, state: State, car: int, episode: Episode, speed: float, target: float, seconds: float
) -> None:
    """A proportional-integral controller of the acceleration."""
    params, controls = model.vehicles[car], state.controls[car]
    if target == 0.0 and abs(speed) < _STANDSTILL:
        controls.throttle, controls.brake, episode.speed_integral = 0.0, 1.0, 0.0
        return
    gain, error = min(_GAIN, _MOST_CORRECTED / seconds), target - speed
    direction = 1.0 if (target if target != 0.0 else speed) > 0.0 else -1.0
    mass = model.bodies[params.body].mass + (model.bodies[params.body + 1].mass if params.towing else 0.0)
    force = direction * mass * (gain * error + episode.speed_integral)
    engine = params.engine_force if direction > 0.0 else params.reverse_force
    engine = state.vehicles[car].pull if params.sim else engine
    pedal = force / max(engine if force > 0.0 else params.brake_force, 1.0)
    controls.throttle = direction * clamp(pedal, _LEAST_THROTTLE, 1.0)
    controls.brake = clamp(-pedal, 0.0, 1.0)
    if abs(pedal) < 1.0 or pedal * direction * error < 0.0:
        counted = clamp(error, -_INTEGRATED_ERROR, _INTEGRATED_ERROR)
        episode.speed_integral += _INTEGRAL_RATE * gain * gain * counted * seconds
