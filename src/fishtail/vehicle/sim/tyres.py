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

A tyre whose file has combined-slip terms takes its steady forces from those, in place of the shared curve.
"""

import math

from fishtail.compute.expressions import multiply_add
from fishtail.compute.kernels import kernel
from fishtail.compute.simd import any_of, where
from fishtail.compute.vectors import clamp
from fishtail.vehicle.sim.curves import normalised_force
from fishtail.vehicle.sim.tables import Direction, SlipCurve, Tread, WheelScratch

CRAWL = 0.5  # m/s: slip is sliding over rolling speed, or over this if that is more
_STICKING_SPEED = 0.3  # m/s: a slower slide of a wheel that does not roll ends at once
_UNDAMPED_SPEED = 10.0  # m/s: rolling damps the body by then, and a damper would hide the relaxation length
_SMOOTH_CHANGE = 0.03  # of the demand in a step, where that is about 1
_LEAST_DEMAND = 1e-18  # squared
_CAMBER_GRIP = 0.5  # the share of camber thrust that lasts up to the peak
_CAMBER_LOSS = 4.0  # 1/rad^2: the share of the peak that a leaning tread loses
_SLIGHT_SLIDE = 2.0  # m/s: slower sliding leaves a fainter mark


@kernel
def load_built_in(tread: Tread, load: float, corner: WheelScratch) -> None:
    """Set the curves that it has under this load."""
    rest_load = corner.rest_load
    useful = load * rest_load / multiply_add(tread.load_sensitivity, load - rest_load, rest_load)
    _scale(tread.along, corner.along, useful)
    _scale(tread.across, corner.across, useful)


@kernel
def _scale(direction: Direction, contact: SlipCurve, load: float) -> None:
    contact.peak, contact.stiffness = direction.peak[0] * load, direction.stiffness[0] * load
    contact.curvature = direction.curvature[0]
    contact.skew = contact.sliding_shift = contact.force_shift = 0.0


@kernel
def lean_built_in(tread: Tread, corner: WheelScratch) -> None:
    """Camber pushes it the way that it leans, and a little of it raises the peak on that side."""
    across, thrust = corner.across, -tread.camber_stiffness * corner.camber
    across.sliding_shift = thrust * abs(corner.roll_speed) / tread.across.stiffness[0]
    helping = thrust * math.copysign(_CAMBER_GRIP, across.sliding_shift + corner.sliding_across)
    across.peak *= max(1.0 + helping - _CAMBER_LOSS * corner.camber * corner.camber, 0.1)


@kernel
def prepare_tyre(tread: Tread, corner: WheelScratch, grip: float) -> None:
    """Once it is loaded."""
    along, across = corner.along, corner.across
    _prepare(tread.along, along, grip, corner.pace)
    _prepare(tread.across, across, grip, corner.pace)
    corner.best_sliding = tread.along.best_demand / along.demand_rate
    corner.side_use = abs(corner.sliding_across) * across.demand_rate / tread.across.best_demand


@kernel
def _prepare(direction: Direction, contact: SlipCurve, grip: float, pace: float) -> None:
    """The ground's grip lowers the peak and leaves the stiffness, so on ice the peak comes at less slip."""
    contact.shape, contact.inverse_shape = direction.shape, direction.inverse_shape
    contact.peak, contact.force_shift = max(contact.peak * grip, 1e-9), contact.force_shift * grip
    contact.pure_shift = contact.force_shift
    contact.demand_rate = contact.stiffness / (contact.peak * pace)


@kernel
def prepare_carcass(tread: Tread, corner: WheelScratch, dt: float) -> None:
    """For substeps of `dt` each."""
    rolling = abs(corner.roll_speed)
    sliding = abs(corner.spin_rate * corner.radius - corner.roll_speed) + abs(corner.side_speed)
    moving = min(rolling + max(sliding - _STICKING_SPEED, 0.0), corner.pace)
    damped = max(1.0 - rolling * (1.0 / _UNDAMPED_SPEED), 0.0)
    _prepare_spring(corner.along, tread.along.spring * dt, tread.along.damper, corner.rest_load, moving)
    _prepare_spring(
        corner.across, tread.across.spring * dt, tread.across.damper * damped, corner.rest_load, moving
    )


@kernel
def _prepare_spring(
    contact: SlipCurve, spring: float, damper: float, rest_load: float, moving: float
) -> None:
    contact.impedance = (spring + damper) * rest_load
    contact.uptake = spring / (spring + damper)
    contact.leak = contact.impedance * moving / contact.stiffness
    contact.total = 0.0


@kernel
def forward_sliding_of(corner: WheelScratch) -> float:
    return multiply_add(corner.spin_rate, corner.radius, -corner.roll_speed)


@kernel
def begin_substep(corner: WheelScratch, may_be_measured: bool, dt: float) -> None:
    """Find the forces at the wheel's present spin, and let the road turn the wheel."""
    along, across, forward_sliding = corner.along, corner.across, forward_sliding_of(corner)
    forward_demand, side_demand = (
        forward_sliding * along.demand_rate,
        corner.sliding_across * across.demand_rate,
    )
    if may_be_measured:
        forward_demand = where(corner.weighted, 0.0, forward_demand)
        side_demand = where(corner.weighted, 0.0, side_demand)
    forward, forward_kept, forward_used = _force(along, forward_sliding, side_demand, may_be_measured)
    side, _, side_used = _force(across, corner.sliding_across, forward_demand, may_be_measured)
    corner.slack = 1.0
    if may_be_measured:
        used = math.sqrt(multiply_add(forward_used, forward_used, side_used * side_used))
        corner.slack = where(corner.weighted, max(used, 1.0), 1.0)

    scale = where(corner.loaded, within_ellipse(corner, forward, side), 0.0)
    _keep(across, side * scale)
    corner.forward_force = forward * scale
    corner.forward_slope = forward_kept * along.impedance * scale * corner.radius
    corner.inertia = multiply_add(corner.forward_slope, corner.radius * dt, corner.wheel_inertia)
    corner.mobility = 1.0 / corner.inertia
    pull = (corner.forward_force + along.force_shift) * corner.radius
    corner.spin = corner.spin_rate - pull * dt * corner.mobility


@kernel
def within_ellipse(corner: WheelScratch, forward: float, side: float) -> float:
    """The share of these forces that friction can give."""
    room = corner.along.peak * corner.across.peak * corner.slack
    forward, side = forward * corner.across.peak, side * corner.along.peak
    used = multiply_add(forward, forward, side * side)
    outside = used > room * room
    return where(outside, room / math.sqrt(used), 1.0) if any_of(outside) else 1.0


@kernel
def _force(
    contact: SlipCurve, sliding: float, other_demand: float, may_be_measured: bool
) -> tuple[float, float, float]:
    """The force, the share of the carcass's own that sliding leaves of it, and how far up its curve it is."""
    sliding += contact.sliding_shift
    own = sliding * contact.demand_rate
    demand = math.sqrt(multiply_add(own, own, multiply_add(other_demand, other_demand, _LEAST_DEMAND)))
    curvature = min(contact.curvature - contact.skew * math.copysign(1.0, sliding), 1.0)
    given = normalised_force(demand * contact.inverse_shape, contact.shape, curvature)
    if may_be_measured:
        given *= contact.weight
    kept = given / multiply_add(contact.leak, demand, given)
    return kept * multiply_add(contact.impedance, sliding, contact.held), kept, given


@kernel
def _keep(contact: SlipCurve, force: float) -> None:
    contact.held = multiply_add(force - contact.held, contact.uptake, contact.held)
    contact.total += force


@kernel
def end_substep(corner: WheelScratch, dt: float) -> None:
    """Once the drive and the brake have had their say on the spin."""
    along = corner.along
    force = multiply_add(corner.forward_slope, corner.spin - corner.spin_rate, corner.forward_force)
    _keep(along, clamp(force, -along.peak * corner.slack, along.peak * corner.slack))
    corner.spin_rate = corner.spin
    corner.turned += corner.spin * dt


@kernel
def is_rough(corner: WheelScratch) -> bool:
    """Whether this step took it so far round a bend of its curve that one straight line would not do."""
    rate = corner.along.demand_rate
    change = abs(corner.spin_rate - corner.first_spin) * corner.radius * rate
    along, across = (
        abs(forward_sliding_of(corner)) * rate,
        abs(corner.sliding_across) * corner.across.demand_rate,
    )
    return any_of(
        corner.loaded & (change * min(along + change, 1.0) > _SMOOTH_CHANGE * (1.0 + along + across))
    )


@kernel
def built_in_torque(tread: Tread, corner: WheelScratch, load: float, side_force: float) -> float:
    """The aligning torque. The trail grows with the contact patch, and is gone at the most force."""
    forward_use = forward_sliding_of(corner) / corner.best_sliding
    unused = max(
        1.0 - math.sqrt(multiply_add(forward_use, forward_use, corner.side_use * corner.side_use)), 0.0
    )
    trail = tread.pneumatic_trail * math.sqrt(load / corner.rest_load) * unused * unused
    return -trail * side_force * rolling_of(corner)


@kernel
def rolling_of(corner: WheelScratch) -> float:
    """1 forward and -1 backward. It fades at a crawl, with all that comes of rolling."""
    return clamp(corner.roll_speed * (1.0 / CRAWL), -1.0, 1.0)


@kernel
def skid_of(corner: WheelScratch, forward_sliding: float) -> float:
    """From 0, at the most force, to 1 at twice that slip."""
    forward, side = abs(forward_sliding), abs(corner.side_speed)
    beyond = max(
        forward / corner.best_sliding, corner.side_use * side / max(abs(corner.sliding_across), 1e-9)
    )
    return clamp(beyond - 1.0, 0.0, min((forward + side) * (1.0 / _SLIGHT_SLIDE), 1.0))
