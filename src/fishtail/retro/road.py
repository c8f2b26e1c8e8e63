"""Motion in the road frame: a distance `s` along the road and an offset `x` across it."""

import math

from fishtail.retro import flight, roadside, tyres
from fishtail.retro.body import RetroBody
from fishtail.retro.checks import clamp
from fishtail.retro.curves import sample
from fishtail.retro.driveline import next_speed, toward_zero
from fishtail.retro.mishaps import spin_rate
from fishtail.retro.stretch import Stretch

# Steering has nothing to spare once the bend asks this share more than the tyres have.
GRIP_FADE = 0.015
_ROUNDING = 1e-9  # a bend calibrated to the very limit is within it


def move_on_road(body: RetroBody, road: Stretch, lock: float) -> float:
    """Move for a step with `lock` of steering. Returns the share of the grip that the bend took."""
    state = body.state
    state.bank = road.bank
    if state.spinning:
        state.spin_angle += spin_rate(body) * body.dt
    if road.ramp_angle or body.internal.ramp_used:
        flight.cross_ramp(body, road.ramp_angle, state.speed)
    if road.vertical < 0.0 and not state.airborne and not body.internal.off_deck and _sink(body, road) < 0:
        flight.take_off(body, 0.0)

    before = state.speed
    if state.airborne:
        load = 0.0
        _steer_in_air(body, lock)
    else:
        state.speed = _speed_on_ground(body, road)
        load = _steer_on_ground(body, road, lock)
    state.s += 0.5 * (before + state.speed) * body.dt
    state.x += state.vx * body.dt

    roadside.keep_within_limits(body, road)
    if road.walls or body.internal.ground_roll:
        roadside.follow_walls(body, road)
    if state.airborne:
        _fly(body, road)
    if road.drop:
        roadside.watch_deck(body, road)
    return load


def cornering_demand(curvature: float, speed: float, top_speed: float, exponent: float) -> float:
    """The sideways acceleration of a bend. Every exponent gives curvature * speed² at top speed."""
    if exponent == 2.0:
        return abs(curvature) * speed * speed
    return abs(curvature) * top_speed * top_speed * math.pow(abs(speed) / top_speed, exponent)


def _speed_on_ground(body: RetroBody, road: Stretch) -> float:
    state, spec = body.state, body.spec
    if state.crashed:
        return toward_zero(state.speed, body.crash_decel * body.dt)
    speed = next_speed(body, state.speed, road.surface, -spec.hill * body.gravity * road.grade)
    # Without a reverse gear, a game need not be able to draw the road going backward.
    return 0.0 if speed < 0.0 <= state.speed and spec.reverse is None else speed


def _steer_on_ground(body: RetroBody, road: Stretch, lock: float) -> float:
    state, spec, internal = body.state, body.spec, body.internal
    limit, damping = tyres.hold(body, road.surface)
    damping *= spec.road.damping * (body.spin.grip if state.spinning else 1.0)
    target = lock * sample(spec.steer.lateral, abs(state.speed))
    push = _gravity_across(body, limit) if state.bank or state.wall else 0.0
    load, sliding = 0.0, False
    if road.curvature:
        inward = 1.0 if road.curvature > 0.0 else -1.0
        demand = cornering_demand(road.curvature, state.speed, body.top_speed, spec.road.exponent)
        help_from_bank = push * inward
        limit = (limit + help_from_bank) * (spec.grip.slide_grip if state.sliding else 1.0)
        if limit < _ROUNDING * body.metre:
            limit = _ROUNDING * body.metre
        load = demand / limit
        sliding = load > 1.0 + _ROUNDING
        centrifugal = spec.road.centrifugal * spec.assist.centrifugal
        if sliding:
            demand = limit + (demand - limit) * spec.road.slide
            if centrifugal and damping:
                most = max(0.0, centrifugal * limit - help_from_bank) / damping
                target -= inward * max(0.0, target * inward - most) * min(1.0, (load - 1) / GRIP_FADE)
        push -= inward * centrifugal * demand
    state.sliding = sliding or state.spinning

    # The exact solution of dv/dt = damping * (target - v) + push, which is stable at any step.
    own = state.vx - internal.knock
    span = -math.expm1(-damping * body.dt) / damping if damping else body.dt
    own += (damping * (target - own) + push) * span
    if internal.knock or internal.knock_time:
        _fade_knock(body)
    if abs(own) < _ROUNDING * body.metre:
        own = 0.0
    state.vx = own + internal.knock
    return load


def _gravity_across(body: RetroBody, limit: float) -> float:
    state = body.state
    slope = clamp(state.bank + body.internal.ground_roll, -math.pi / 2, math.pi / 2)
    pull = -body.gravity * body.spec.road.bank_scale * math.sin(slope)
    is_parked = not state.speed and not state.wall and abs(pull) < limit
    return 0.0 if is_parked or body.internal.off_deck else pull


def _fade_knock(body: RetroBody) -> None:
    internal = body.internal
    if internal.knock_time:
        internal.knock_time = body.count_down(internal.knock_time)
        return
    internal.knock *= math.exp(-body.spec.road.knock_damping * body.dt)
    if abs(internal.knock) < _ROUNDING * body.metre:
        internal.knock = 0.0


def _steer_in_air(body: RetroBody, lock: float) -> None:
    state, spec, internal = body.state, body.spec, body.internal
    state.sliding = state.spinning
    if internal.knock_time:
        internal.knock_time = body.count_down(internal.knock_time)
    if spec.air and spec.air.steer:
        share = spec.air.steer
        steered = lock * sample(spec.steer.lateral, abs(state.speed))
        target = internal.takeoff_vx * max(0.0, 1 - share) + steered * share
        state.vx += (target + internal.knock - state.vx) * -math.expm1(-spec.road.damping * body.dt)


def _sink(body: RetroBody, road: Stretch) -> float:
    """How fast a flying vehicle and the road approach. Over a crest the road falls away too."""
    air, speed = body.spec.air, body.state.speed
    follows_road = air is not None and air.crests and not body.internal.off_deck
    return body.air_gravity + (road.vertical * speed * speed if follows_road else 0.0)


def _fly(body: RetroBody, road: Stretch) -> None:
    floor = roadside.floor_beneath(body, road)
    impact = flight.fly(body, _sink(body, road), road.ceiling, floor)
    if impact is None:
        return
    if floor < 0:
        roadside.hit_ground(body, road, impact)
    else:
        flight.land(body, impact, body.state.yaw)
