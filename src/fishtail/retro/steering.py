"""The steering wheel, and a bike's lean."""

from fishtail.retro.body import TIMER_SLACK, RetroBody
from fishtail.retro.checks import clamp
from fishtail.retro.curves import sample
from fishtail.retro.events import VehicleEvent
from fishtail.retro.mishaps import crash
from fishtail.retro.spec import BikeSpec, FallSpec
from fishtail.retro.surfaces import SurfaceSpec

_SETTLED = 1e-6  # of full lock; an exponential never arrives by itself


def work_steering(body: RetroBody, wanted: float, surface: SurfaceSpec) -> float:
    """The share of full lock that acts in this step, after everything that strengthens or weakens it."""
    state, spec = body.state, body.spec
    if state.crashed or state.spinning:
        wanted = 0.0
    gap = wanted - state.steer
    state.steer = wanted if -_SETTLED < gap < _SETTLED else state.steer + gap * body.steer_blend
    lock = _lean(body, body.bike, wanted) if body.bike else state.steer
    if state.crashed:
        return 0.0
    if state.boosting and spec.boost:
        lock *= spec.boost.steer
    if state.tipped and spec.tip:
        lock *= spec.tip.steer
    return lock * spec.assist.steer * (1.0 if state.airborne else surface.steer)


def _lean(body: RetroBody, bike: BikeSpec, wanted: float) -> float:
    """A bike turns by how far it leans, and first swings the other way while that lean builds."""
    state, full = body.state, body.full_lean
    limit = state.lean_limit = sample(bike.max_lean, abs(state.speed))
    if state.fallen:
        return 0.0
    fall = bike.fall if body.spec.assist.fall else None
    most = full if fall or full < limit else limit
    swing = (bike.rate if wanted else bike.return_rate or bike.rate) * body.dt
    lean = state.lean + clamp(state.steer * full - state.lean, -swing, swing)
    state.lean = lean = lean if fall else clamp(lean, -limit, limit)
    if fall and abs(lean) > limit and not state.airborne and not state.crashed:
        _over_lean(body, fall)
    else:
        body.internal.over_lean_time = 0.0
    to_come = clamp(wanted * full, -most, most) - lean
    counter = bike.counter_steer * to_come if to_come * wanted > 0.0 else 0.0
    return clamp((lean - counter) / full, -1.0, 1.0)


def _over_lean(body: RetroBody, fall: FallSpec) -> None:
    state, internal = body.state, body.internal
    if not internal.over_lean_time:
        body.emit(VehicleEvent("over_lean", lean=state.lean, limit=state.lean_limit))
    internal.over_lean_time += body.dt
    if abs(state.lean) - state.lean_limit > fall.lean or internal.over_lean_time > fall.time + TIMER_SLACK:
        state.fallen = True
        body.emit(VehicleEvent("fall", lean=state.lean))
        crash(body)
