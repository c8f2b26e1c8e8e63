"""The parts of the state that follow from the rest: for the dashboard, the sprite and the sound."""

import math

from fishtail.retro.body import RetroBody
from fishtail.retro.mishaps import tilt
from fishtail.retro.surfaces import SurfaceSpec

CRAWL = 1.0  # m/s; any slower, and the direction of travel says nothing about a slide
FULL_RUMBLE_SPEED = 3.0  # m/s
_ROUNDING = 1e-9


def read_motion(body: RetroBody) -> None:
    """Bring what follows from the velocity up to date."""
    state = body.state
    turn = state.lean / body.full_lean if body.bike else state.steer
    if state.frame == "road":
        speed, crawl = abs(state.speed), CRAWL * body.metre
        state.yaw = math.atan2(state.vx, speed if speed > crawl else crawl)
    else:
        cos, sin = math.cos(state.heading), math.sin(state.heading)
        forward = state.vx * cos + state.vy * sin
        # Sliding squarely sideways, rounding must not decide whether the vehicle counts as reversing.
        state.speed = forward = forward if abs(forward) > _ROUNDING * body.metre else 0.0
        sideways = state.vy * cos - state.vx * sin
        state.slip = slip_angle(body, forward, sideways)
        if not body.bike:
            turn -= state.slip
    state.turn = turn if -1.0 <= turn <= 1.0 else math.copysign(1.0, turn)
    state.revs = abs(state.speed) / body.spec.gearbox.gears[state.gear].top
    state.roll = state.bank + (tilt(body) if state.tipped else body.internal.ground_roll)


def slip_angle(body: RetroBody, forward: float, sideways: float) -> float:
    """Reversing in a straight line is no slip."""
    if abs(sideways) < _ROUNDING * body.metre or math.hypot(forward, sideways) < CRAWL * body.metre:
        return 0.0
    return math.atan2(sideways, abs(forward))


def read_ride(body: RetroBody, surface: SurfaceSpec, grade: float) -> None:
    state = body.state
    if state.airborne:
        speed = body.ground_speed()
        state.pitch = math.atan2(state.vz + grade * speed, max(speed, CRAWL * body.metre))
    else:
        state.pitch = math.atan(grade) if grade else 0.0
    if surface.rumble and not state.airborne:
        share = body.ground_speed() / (FULL_RUMBLE_SPEED * body.metre)
        state.rumble = surface.rumble * share if share < 1.0 else surface.rumble
        state.shake = state.rumble * _jitter(state.tick)
    else:
        state.rumble = state.shake = 0.0


def _jitter(tick: int) -> float:
    """A number from -1 to 1 that looks random, from an integer hash of the tick."""
    mixed = (tick * 0x9E3779B1) & 0xFFFFFFFF
    mixed = ((mixed ^ (mixed >> 15)) * 0x85EBCA6B) & 0xFFFFFFFF
    return (mixed ^ (mixed >> 13)) / 2.0**31 - 1.0
