"""Slip-curve tyres.

Steady forces follow Pacejka's Magic Formula. In each direction, with s the slip, K the slip stiffness and D
the peak force, the demand d = K s / D is the force that a tyre which never let go would give, over its peak.
The demands along and across add as a vector, and each direction gets its share of the curve at that length:

    F = D (d / |d|) sin(C atan(x - E (x - atan x))),    x = |d| / C

Between the rim and the road is the carcass, a spring k with a damper c, in series with that sliding contact.
This gives the tyre its relaxation length. For a sliding speed w, in a substep of h:

    F = (F_spring + Z w) R / (R + Z),    Z = k h + c,    R = the steady force over w

As the wheel stops rolling R grows without bound, and the spring alone holds the car, up to the friction
ellipse (Fx / Dx)^2 + (Fy / Dy)^2 = 1.
"""

import math

from fishtail.compute.elementary import atan, exp, sin
from fishtail.compute.expressions import multiply_add
from fishtail.compute.kernels import kernel, outlined_kernel
from fishtail.compute.simd import any_of, where
from fishtail.compute.vectors import clamp
from fishtail.vehicle.sim.curves import normalised_force
from fishtail.vehicle.sim.tables import Direction, SlipCurve, Tread, WheelScratch

_CRAWL = 0.5  # m/s: slip is sliding over rolling speed, or over this if that is more
_STICKING_SPEED = 0.3  # m/s: a slower slide of a wheel that does not roll ends at once
_UNDAMPED_SPEED = 10.0  # m/s: rolling damps the body by then, and a damper would hide the relaxation length
_LEAST_DEMAND = 1e-18  # squared
_SLIGHT_SLIDE = 2.0  # m/s: slower sliding leaves a fainter mark


@kernel
def prepare_tyre(
    tread: Tread, rest_load: float, corner: WheelScratch, grip: float, felt: float, dt: float
) -> None:
    """For the substeps, of `dt` each, once it is loaded. It feels the share `felt` of its slip angle."""
    along, across = corner.along, corner.across
    corner.sliding_across = -corner.side_speed * felt
    rolling, pace = abs(corner.roll_speed), max(abs(corner.roll_speed), _CRAWL)
    sliding = abs(corner.spin_rate * corner.radius - corner.roll_speed) + abs(corner.side_speed)
    moving = min(rolling + max(sliding - _STICKING_SPEED, 0.0), pace)
    damped = max(1.0 - rolling * (1.0 / _UNDAMPED_SPEED), 0.0)
    _prepare(tread.along, along, tread.along.damper, rest_load, grip, pace, moving, dt)
    _prepare(tread.across, across, tread.across.damper * damped, rest_load, grip, pace, moving, dt)
    corner.best_sliding = tread.along.best_demand / along.demand_rate
    corner.side_use = abs(corner.sliding_across) * across.demand_rate / tread.across.best_demand


@kernel
def load_built_in(tread: Tread, load: float, rest_load: float, corner: WheelScratch) -> None:
    """Set the curves that it has under this load."""
    useful = load * rest_load / multiply_add(tread.load_sensitivity, load - rest_load, rest_load)
    _scale(tread.along, corner.along, useful)
    _scale(tread.across, corner.across, useful)


@kernel
def _scale(direction: Direction, contact: SlipCurve, load: float) -> None:
    contact.peak, contact.stiffness = direction.peak[0] * load, direction.stiffness[0] * load
    contact.curvature = direction.curvature[0]
    contact.skew = contact.sliding_shift = contact.force_shift = 0.0


@outlined_kernel
def load_measured(tread: Tread, load: float, side: float, corner: WheelScratch) -> None:
    """As `load_built_in`, for one wheel. With a negative `side`, the tyre is its file's mirror image."""
    known = clamp(load, tread.least_load, tread.greatest_load)
    borne, excess = min(load, known), known / tread.nominal_load - 1.0
    _shift(tread.along, corner.along, borne, excess, corner.roll_speed, 1.0)
    _shift(tread.across, corner.across, borne, excess, corner.roll_speed, -1.0 if side < 0.0 else 1.0)
    along, across = tread.along.stiffness, tread.across.stiffness
    slip = (along[0] + along[1] * excess) * exp(min(along[2] * excess, 20.0))
    cornering = across[0] * sin(across[2] * atan((1.0 + excess) / across[1])) / (1.0 + excess)
    corner.along.stiffness, corner.across.stiffness = (
        max(abs(slip), 0.1) * borne,
        max(abs(cornering), 0.1) * borne,
    )


@kernel
def _shift(
    direction: Direction, contact: SlipCurve, load: float, excess: float, speed: float, side: float
) -> None:
    bends = direction.curvature
    contact.peak = abs(direction.peak[0] + direction.peak[1] * excess) * load
    contact.curvature = bends[0] + (bends[1] + bends[2] * excess) * excess
    contact.skew = contact.curvature * direction.skew * side
    contact.sliding_shift = (direction.slip_shift[0] + direction.slip_shift[1] * excess) * speed * side
    rolling = clamp(speed / _CRAWL, -1.0, 1.0)
    contact.force_shift = (
        (direction.force_shift[0] + direction.force_shift[1] * excess) * load * rolling * side
    )


@kernel
def _prepare(
    direction: Direction,
    contact: SlipCurve,
    damper: float,
    rest_load: float,
    grip: float,
    pace: float,
    moving: float,
    dt: float,
) -> None:
    """The ground's grip lowers the peak and leaves the stiffness, so on ice the peak comes at less slip."""
    spring, stiffness = direction.spring * dt, contact.stiffness
    contact.shape, contact.inverse_shape = direction.shape, 1.0 / direction.shape
    contact.peak, contact.force_shift = max(contact.peak * grip, 1e-9), contact.force_shift * grip
    contact.demand_rate = stiffness / (contact.peak * pace)
    contact.impedance = (spring + damper) * rest_load
    contact.uptake = spring / (spring + damper)
    contact.leak = contact.impedance * moving / stiffness
    contact.total = 0.0


@kernel
def begin_substep(corner: WheelScratch, inertia: float, dt: float) -> None:
    """Find the forces at the wheel's present spin, and let the road turn the wheel."""
    along, across = corner.along, corner.across
    forward_sliding = multiply_add(corner.spin_rate, corner.radius, -corner.roll_speed)
    forward_demand, side_demand = (
        forward_sliding * along.demand_rate,
        corner.sliding_across * across.demand_rate,
    )
    forward, forward_kept = _force(along, forward_sliding, side_demand)
    side, _ = _force(across, corner.sliding_across, forward_demand)

    scale = where(corner.loaded, within_ellipse(corner, forward, side), 0.0)
    _keep(across, side * scale)
    corner.forward_force = forward * scale
    corner.forward_slope = forward_kept * along.impedance * scale * corner.radius
    corner.inertia = multiply_add(corner.forward_slope, corner.radius * dt, inertia)
    corner.mobility = 1.0 / corner.inertia
    pull = (corner.forward_force + along.force_shift) * corner.radius
    corner.spin = corner.spin_rate - pull * dt * corner.mobility


@kernel
def within_ellipse(corner: WheelScratch, forward: float, side: float) -> float:
    """The share of these forces that friction can give."""
    room = corner.along.peak * corner.across.peak
    forward, side = forward * corner.across.peak, side * corner.along.peak
    used = multiply_add(forward, forward, side * side)
    outside = used > room * room
    return where(outside, room / math.sqrt(used), 1.0) if any_of(outside) else 1.0


@kernel
def _force(contact: SlipCurve, sliding: float, other_demand: float) -> tuple[float, float]:
    """The force, and the share of the carcass's own that the contact's sliding leaves of it."""
    sliding += contact.sliding_shift
    own = sliding * contact.demand_rate
    demand = math.sqrt(multiply_add(own, own, multiply_add(other_demand, other_demand, _LEAST_DEMAND)))
    curvature = min(contact.curvature - contact.skew * math.copysign(1.0, sliding), 1.0)
    given = normalised_force(demand * contact.inverse_shape, contact.shape, curvature)
    kept = given / multiply_add(contact.leak, demand, given)
    return kept * multiply_add(contact.impedance, sliding, contact.held), kept


@kernel
def _keep(contact: SlipCurve, force: float) -> None:
    contact.held = multiply_add(force - contact.held, contact.uptake, contact.held)
    contact.total += force


@kernel
def end_substep(corner: WheelScratch, dt: float) -> None:
    """Once the drive and the brake have had their say on the spin."""
    along = corner.along
    force = multiply_add(corner.forward_slope, corner.spin - corner.spin_rate, corner.forward_force)
    _keep(along, clamp(force, -along.peak, along.peak))
    corner.spin_rate = corner.spin
    corner.turned += corner.spin * dt


@kernel
def skid_of(corner: WheelScratch, forward_sliding: float) -> float:
    """From 0, at the most force, to 1 at twice that slip."""
    forward, side = abs(forward_sliding), abs(corner.side_speed)
    beyond = max(
        forward / corner.best_sliding, corner.side_use * side / max(abs(corner.sliding_across), 1e-9)
    )
    return clamp(beyond - 1.0, 0.0, min((forward + side) * (1.0 / _SLIGHT_SLIDE), 1.0))
