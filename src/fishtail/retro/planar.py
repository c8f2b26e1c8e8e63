"""Motion in the planar frame: x to the right, y down the screen, and a heading that grows clockwise."""

import math

from fishtail.retro import flight, tyres
from fishtail.retro.body import RetroBody
from fishtail.retro.checks import clamp, not_negative, point, switch
from fishtail.retro.curves import sample
from fishtail.retro.driveline import next_speed, toward_zero
from fishtail.retro.inputs import PlanarEnv, PlanarRamp
from fishtail.retro.mishaps import spin_rate, start_spin
from fishtail.retro.readouts import read_motion, slip_angle
from fishtail.retro.schema import as_record

_LEVEL = (0.0, 0.0)
_ROUNDING = 1e-9


class CheckedEnv:
    """A `PlanarEnv`, checked before a step changes anything."""

    __slots__ = ("ceiling", "ramp", "slope", "surface", "tunnel")

    def __init__(self, body: RetroBody, env: PlanarEnv) -> None:
        self.surface = body.surfaces.find(env.surface)
        self.slope = _LEVEL if env.slope is None else point(env.slope, "slope")
        self.ramp = None if env.ramp is None else as_record(PlanarRamp, env.ramp, "ramp")
        self.ceiling = None if env.ceiling is None else not_negative(env.ceiling, "ceiling")
        self.tunnel = env.tunnel is not False and switch(env.tunnel, "tunnel")


def move_on_plane(body: RetroBody, ground: CheckedEnv, lock: float) -> float:
    """Move for a step with `lock` of steering. Returns the size of the slip angle at the tyres."""
    state, dt = body.state, body.dt
    if ground.ramp or body.internal.ramp_used:
        _cross_ramp(body, ground.ramp)
    vx, vy = state.vx, state.vy
    slip = 0.0
    if state.airborne:
        share = body.spec.air.steer if body.spec.air else 0.0
        _turn(body, _steered_rate(body, lock * share))
        state.sliding = state.spinning
    elif state.crashed:
        _slide_to_rest(body)
    else:
        slip = _drive(body, ground, lock)
    state.x += 0.5 * (vx + state.vx) * dt
    state.y += 0.5 * (vy + state.vy) * dt
    if state.airborne and (impact := flight.fly(body, body.air_gravity, ground.ceiling)) is not None:
        read_motion(body)
        flight.land(body, impact, state.slip)
    return slip


def _cross_ramp(body: RetroBody, ramp: PlanarRamp | None) -> None:
    state, speed = body.state, body.ground_speed()
    if ramp and ramp.heading is not None:
        speed = state.vx * math.cos(ramp.heading) + state.vy * math.sin(ramp.heading)
    flight.cross_ramp(body, ramp.angle if ramp else None, speed if speed > _ROUNDING * body.metre else 0.0)


def _steered_rate(body: RetroBody, lock: float) -> float:
    steer, speed = body.spec.steer, body.state.speed
    rate = lock * sample(steer.rate, abs(speed))
    return -rate if speed < 0.0 and steer.reverse_steer else rate


def _turn(body: RetroBody, steered_rate: float) -> None:
    state = body.state
    state.ang_vel = spin_rate(body) if state.spinning else steered_rate
    state.heading += state.ang_vel * body.dt


def _slide_to_rest(body: RetroBody) -> None:
    state = body.state
    _turn(body, 0.0)
    speed = body.ground_speed()
    kept = toward_zero(speed, body.crash_decel * body.dt) / speed if speed else 0.0
    state.vx *= kept
    state.vy *= kept
    state.sliding = state.spinning


def _drive(body: RetroBody, ground: CheckedEnv, lock: float) -> float:
    state, dt = body.state, body.dt
    limit, regrip = tyres.hold(body, ground.surface)
    speed = math.hypot(state.vx, state.vy)
    old_slide = state.vy * math.cos(state.heading) - state.vx * math.sin(state.heading)
    _turn(body, _yaw_rate(body, lock, limit, speed) if lock else 0.0)

    cos, sin = math.cos(state.heading), math.sin(state.heading)
    forward = state.vx * cos + state.vy * sin
    downhill_x, downhill_y = ground.slope
    slide = state.vy * cos - state.vx * sin + (downhill_y * cos - downhill_x * sin) * dt
    if state.sliding and not state.spinning:
        limit *= body.spec.grip.slide_grip
    slide = _grip(slide, old_slide, limit * dt, regrip)
    if abs(slide) < _ROUNDING * body.metre:
        # Tyres that hold turn the velocity without shortening it.
        squared = speed * speed - old_slide * old_slide
        if squared > forward * forward:
            forward = math.copysign(math.sqrt(squared), forward)
        slide = 0.0
    if abs(forward) < _ROUNDING * body.metre:
        forward = 0.0
    forward = next_speed(body, forward, ground.surface, downhill_x * cos + downhill_y * sin, slide)
    state.vx = forward * cos - slide * sin
    state.vy = forward * sin + slide * cos
    state.sliding = slide != 0.0 or state.spinning
    state.slip = slip_angle(body, forward, slide) if slide else 0.0
    if slide or not body.internal.spin_armed:
        _watch_for_spin(body, speed)
    return abs(state.slip)


def _yaw_rate(body: RetroBody, lock: float, limit: float, speed: float) -> float:
    grip, state = body.spec.grip, body.state
    rate = _steered_rate(body, lock)
    if speed:
        most = limit / speed * (1.0 + grip.oversteer)
        rate += grip.understeer * (clamp(rate, -most, most) - rate)
    # A slide that the turn itself feeds takes the steering away, which gives a drift a steady angle.
    if rate * state.slip * state.speed < 0.0:
        share = 1.0 - abs(state.slip) / grip.align
        rate *= share if share > 0.0 else 0.0
    return rate


def _grip(slide: float, old_slide: float, budget: float, regrip: float) -> float:
    """Take up to `budget` off the sideways speed.

    What this step's turn added can use the whole budget, so `regrip` does not change the cornering limit.
    It only sets how soon a slide that was already there is caught.
    """
    if regrip == 1.0 or slide * old_slide <= 0.0:
        return toward_zero(slide, budget)
    size = abs(slide)
    carried = min(size, abs(old_slide))
    fresh = min(size - carried, budget)
    return toward_zero(slide, fresh + min(carried, (budget - fresh) * regrip))


def _watch_for_spin(body: RetroBody, speed: float) -> None:
    state, spec, internal = body.state, body.spec, body.internal
    if spec.spin is None or state.spinning:
        return
    if abs(state.slip) <= spec.spin.slip:
        # Travelling backward out of a spin is not yet a recovery from it.
        internal.spin_armed = internal.spin_armed or state.speed >= 0
    elif internal.spin_armed and spec.assist.spin and speed >= spec.spin.min_speed:
        start_spin(body)
