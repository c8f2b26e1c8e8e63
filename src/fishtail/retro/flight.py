"""Ramps, flight, ceilings and landings."""

import math

from fishtail.retro.body import RetroBody
from fishtail.retro.events import LandingResult, VehicleEvent
from fishtail.retro.mishaps import crash, start_spin, tilt
from fishtail.retro.spec import LandingSpec

SPEED_LOSS_IMPACT = 10.0  # m/s; the impact at which `LandingSpec.speed_loss` is stated


def take_off(body: RetroBody, up_speed: float) -> None:
    state = body.state
    state.vz = up_speed
    if not state.airborne:
        state.airborne = True
        body.internal.takeoff_vx = state.vx - body.internal.knock
        body.emit(VehicleEvent("airborne", vz=up_speed))


def cross_ramp(body: RetroBody, angle: float | None, speed: float) -> None:
    """Jump from a ramp of `angle`, met at `speed`. None means that there is no ramp beneath."""
    internal = body.internal
    if not angle:
        internal.ramp_used = False
    elif speed > 0 and not (internal.ramp_used or body.state.airborne or internal.off_deck):
        internal.ramp_used = True
        body.emit(VehicleEvent("ramp", angle=angle))
        take_off(body, speed * math.tan(angle))


def fly(body: RetroBody, sink: float, ceiling: float | None, floor: float = 0.0) -> float | None:
    """Follow the parabola for a step. On reaching `floor`, stop there and return the impact speed."""
    state, dt = body.state, body.dt
    height, climb = state.z, state.vz
    state.z += (climb - 0.5 * sink * dt) * dt
    state.vz -= sink * dt
    if ceiling is not None and state.z > ceiling:
        if climb > 0 or height != ceiling:
            body.emit(VehicleEvent("ceiling"))
        state.z, state.vz = ceiling, min(state.vz, 0.0)
    if state.z > floor or state.vz >= 0:
        return None
    state.z, state.vz = floor, 0.0
    # From energy, so that the impact does not depend on where in the step the ground came.
    return math.sqrt(max(0.0, climb * climb + 2 * sink * (height - floor)))


def land(body: RetroBody, impact: float, yaw: float) -> None:
    """Come down on the road at `impact`, travelling `yaw` away from straight ahead."""
    state, air = body.state, body.spec.air
    landing = air.landing if air else None
    result = _judge(body, landing, impact, yaw) if landing else "clean"
    body.emit(VehicleEvent("landed", impact=impact, result=result))
    state.airborne = result == "bounce"
    if landing is None:
        return
    kept = max(0.0, 1 - landing.speed_loss * impact / (SPEED_LOSS_IMPACT * body.metre))
    if state.frame == "planar":
        lost = state.speed * (1 - kept)
        state.vx -= lost * math.cos(state.heading)
        state.vy -= lost * math.sin(state.heading)
    state.speed *= kept
    if result == "bounce":
        state.vz = impact * landing.bounce
    elif result == "spin":
        start_spin(body)
    elif result == "crash":
        crash(body)


def _judge(body: RetroBody, landing: LandingSpec, impact: float, yaw: float) -> LandingResult:
    if landing.crash_above is not None and impact >= landing.crash_above * body.spec.assist.crash:
        return "crash"
    if landing.roll_limit is not None and abs(tilt(body)) > landing.roll_limit:
        return "crash"
    if landing.spin_above is not None and impact >= landing.spin_above:
        return "spin"
    if landing.yaw_limit is not None and abs(yaw) > landing.yaw_limit:
        return "spin"
    # A hop that would be over within a step or two is no bounce; this also ends every series of them.
    if impact >= landing.bounce_min and impact * landing.bounce > body.air_gravity * body.dt:
        return "bounce"
    return "clean"
