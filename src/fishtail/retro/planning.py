"""What a computer driver needs to know: how fast, when to brake, and where to steer."""

import math

from fishtail.common.errors import InputError, brief
from fishtail.retro.body import cap_share, full_lean, leaning, over_speed_decel
from fishtail.retro.checks import Point, clamp, not_negative, number, point, positive
from fishtail.retro.curves import sample
from fishtail.retro.inputs import Frame
from fishtail.retro.road import cornering_demand
from fishtail.retro.schema import as_record
from fishtail.retro.spec import VehicleSpec
from fishtail.retro.state import VehicleState
from fishtail.retro.surfaces import SURFACES, SurfaceRef, SurfaceSpec, SurfaceTable
from fishtail.retro.vehicle import checked_frame

ROAD_GAIN = 0.4  # of full lock, for each metre off the line
ROAD_FORESIGHT = 0.3  # s; steering for where the vehicle is about to be stops it overshooting
PLANAR_GAIN = 2.5  # of full lock, for each radian off the bearing

_SCAN_STEPS = 48
_HALVINGS = 30


def corner_speed(
    spec: VehicleSpec, curvature: float, frame: Frame = "road", surface: SurfaceRef = SURFACES["tarmac"]
) -> float:
    """The highest speed at which the vehicle holds a bend. It may exceed top speed; a straight gives inf."""
    spec = as_record(VehicleSpec, spec, "spec")
    frame, curvature, ground = checked_frame(frame), abs(number(curvature, "curvature")), _felt(spec, surface)
    limit = spec.grip.lateral * spec.assist.grip * ground.grip
    if curvature * spec.units_per_metre < 1e-15:
        return math.inf
    if frame == "planar":
        return math.sqrt(limit / curvature)
    top = spec.top_speed
    fastest = top * math.pow(limit / (curvature * top * top), 1 / spec.road.exponent)
    if _has_steering(spec, ground, curvature, fastest):
        return fastest
    # Steering can fade at low speed as well as high, so come down from above to the first speed that holds.
    fails = fastest
    for _ in range(_SCAN_STEPS):
        holds = fails * 0.85
        if _has_steering(spec, ground, curvature, holds):
            break
        fails = holds
    else:
        return 0.0
    for _ in range(_HALVINGS):
        middle = (holds + fails) / 2
        holds, fails = (middle, fails) if _has_steering(spec, ground, curvature, middle) else (holds, middle)
    return holds


def _has_steering(spec: VehicleSpec, ground: SurfaceSpec, curvature: float, speed: float) -> bool:
    road, assist = spec.road, spec.assist
    authority = (
        sample(spec.steer.lateral, speed) * assist.steer * ground.steer * road.damping * ground.damping
    )
    if bike := leaning(spec):
        authority *= min(1.0, sample(bike.max_lean, speed) / full_lean(bike))
    demand = cornering_demand(curvature, speed, spec.top_speed, road.exponent)
    return authority >= road.centrifugal * assist.centrifugal * demand


def stopping_distance(
    spec: VehicleSpec, from_: float, to: float = 0.0, surface: SurfaceRef = SURFACES["tarmac"]
) -> float:
    """The distance that full brake and a closed throttle take to slow `from_` one speed `to` another."""
    spec = as_record(VehicleSpec, spec, "spec")
    start, ground = number(from_, "from_"), _felt(spec, surface)
    end = math.inf if to == math.inf else not_negative(to, "to")  # corner_speed gives inf on a straight
    if start <= end:
        return 0.0
    resist = spec.resist
    idle = sample(spec.throttle.curve, 0.0)
    drag = resist.rolling + (0.0 if idle else resist.coast) + ground.drag * spec.units_per_metre
    braking = spec.brake.decel * sample(spec.brake.curve, 1.0) * ground.traction
    cap = max(gear.top * cap_share(spec, gear, ground) for gear in spec.gearbox.gears)
    cap = clamp(cap * idle if spec.throttle.mode == "target" else cap, end, start)
    above_cap = _distance(start, cap, drag + max(braking, over_speed_decel(spec)), resist.aero)
    return above_cap + _distance(cap, end, drag + braking, resist.aero)


def _distance(start: float, end: float, decel: float, aero: float) -> float:
    """The integral of v dv / (decel + aero * v²)."""
    squares, weakest = start * start - end * end, decel + aero * end * end
    if not squares:
        return 0.0
    if not weakest:
        return math.inf
    return math.log1p(aero * squares / weakest) / (2 * aero) if aero else squares / (2 * decel)


def steer_toward(state: VehicleState, target: Point | float, *, gain: float | None = None) -> float:
    """Steering, from -1 to 1, toward a point (planar) or a lateral position (road).

    `gain` is the lock for each radian (2.5 by default) or each metre (0.4) of error.
    """
    if not isinstance(state, VehicleState):
        raise InputError(f"state must be a vehicle's state, got {brief(state)}")
    if state.frame == "road":
        ahead = state.x + state.vx * ROAD_FORESIGHT
        error = (number(target, "on the road, target") - ahead) / getattr(state, "_metre", 1.0)
        usual_gain = ROAD_GAIN
    else:
        x, y = point(target, "on the plane, target")
        x, y = x - state.x, y - state.y
        bearing = math.atan2(y, x) if x or y else state.heading
        error = math.remainder(bearing - state.heading, math.tau)
        usual_gain = PLANAR_GAIN
    lock = clamp(error * (usual_gain if gain is None else not_negative(gain, "gain")), -1.0, 1.0)
    # A rider who is past the safe lean eases off rather than falls.
    return 0.0 if abs(state.lean) > state.lean_limit and lock * state.lean > 0 else lock


def route_curvature(curve: float, segment_length: float) -> float:
    """The curvature of a segmented road whose sideways shift grows by `curve` with each segment."""
    length = positive(segment_length, "segment_length")
    return number(curve, "curve") / length / length


def _felt(spec: VehicleSpec, surface: SurfaceRef) -> SurfaceSpec:
    return SurfaceTable(spec.surfaces, spec.assist.offroad, {}).find(surface)
