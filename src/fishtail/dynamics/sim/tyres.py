"""Slip-curve tyres.

A tyre is a damped spring, its carcass, in series with a contact that slides as the slip curve says. That
gives it a relaxation length. As the wheel stops rolling the contact stops sliding, and the spring alone
holds the car, up to the friction ellipse.

Slip is counted as demand: the force that a tyre which never let go would give, over its peak force. The
demands along and across add as a vector, and each direction gets its share of the curve at that length.
"""

import math

from fishtail.common.kernels import kernel, outlined_kernel
from fishtail.common.vectors import clamp, multiply_add
from fishtail.dynamics.sim.curves import normalised_force
from fishtail.dynamics.sim.tables import Contact, Corner, Direction, Tread
from fishtail.dynamics.tables import Mount, Wheel

_CRAWL = 0.5  # m/s: slip is sliding over rolling speed, or over this if that is more
_STICKING_SPEED = 0.3  # m/s: a slower slide of a wheel that does not roll ends at once
_UNDAMPED_SPEED = 10.0  # m/s: rolling damps the body by then, and a damper would hide the relaxation length
_LEAST_DEMAND = 1e-18  # squared
_SLIGHT_SLIDE = 2.0  # m/s: slower sliding leaves a fainter mark


@kernel
def prepare_tyre(
    tread: Tread, wheel: Wheel, mount: Mount, corner: Corner, grip: float, felt: float, dt: float
) -> None:
    """For the substeps, of `dt` each, of a loaded wheel. It feels the share `felt` of its slip angle."""
    along, across = corner.along, corner.across
    corner.sliding_across = -corner.side_speed * felt
    if tread.nominal_load:
        stiffnesses = _measured_at_load(tread, wheel.load, mount.position[1] * tread.side, corner)
    else:
        stiffnesses = _built_in_at_load(tread, wheel.load, mount.rest_load, corner)

    rolling, pace = abs(corner.roll_speed), max(abs(corner.roll_speed), _CRAWL)
    sliding = abs(wheel.spin_rate * corner.radius - corner.roll_speed) + abs(corner.side_speed)
    moving = min(rolling + max(sliding - _STICKING_SPEED, 0.0), pace)
    damped = max(1.0 - rolling * (1.0 / _UNDAMPED_SPEED), 0.0)
    _prepare(tread.along, along, stiffnesses[0], mount.rest_load, grip, pace, moving, 1.0, dt)
    _prepare(tread.across, across, stiffnesses[1], mount.rest_load, grip, pace, moving, damped, dt)
    corner.best_sliding = tread.along.best_demand / along.demand_rate
    corner.side_use = abs(corner.sliding_across) * across.demand_rate / tread.across.best_demand
    wheel.force_limit = across.peak


@kernel
def _built_in_at_load(tread: Tread, load: float, rest_load: float, corner: Corner) -> tuple[float, float]:
    """Set the peaks and the curvatures, and return the stiffnesses."""
    useful = load * rest_load / multiply_add(tread.load_sensitivity, load - rest_load, rest_load)
    for direction, contact in ((tread.along, corner.along), (tread.across, corner.across)):
        contact.peak, contact.curvature = direction.peak[0] * useful, direction.curvature[0]
        contact.skew = contact.sliding_shift = contact.force_shift = 0.0
    return tread.along.stiffness[0] * useful, tread.across.stiffness[0] * useful


@outlined_kernel
def _measured_at_load(tread: Tread, load: float, side: float, corner: Corner) -> tuple[float, float]:
    """As `_built_in_at_load`. With a negative `side`, the tyre is its file's mirror image."""
    known = clamp(load, tread.least_load, tread.greatest_load)
    borne, excess = min(load, known), known / tread.nominal_load - 1.0
    _shift(tread.along, corner.along, borne, excess, corner.roll_speed, 1.0)
    _shift(tread.across, corner.across, borne, excess, corner.roll_speed, -1.0 if side < 0.0 else 1.0)
    along, across = tread.along.stiffness, tread.across.stiffness
    slip = (along[0] + along[1] * excess) * math.exp(min(along[2] * excess, 20.0))
    cornering = across[0] * math.sin(across[2] * math.atan((1.0 + excess) / across[1])) / (1.0 + excess)
    return max(abs(slip), 0.1) * borne, max(abs(cornering), 0.1) * borne


@kernel
def _shift(
    direction: Direction, contact: Contact, load: float, excess: float, speed: float, side: float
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
    contact: Contact,
    stiffness: float,
    rest_load: float,
    grip: float,
    pace: float,
    moving: float,
    damped: float,
    dt: float,
) -> None:
    """The ground's grip lowers the peak and leaves the stiffness, so on ice the peak comes at less slip."""
    spring, damper = direction.spring * dt, direction.damper * damped
    contact.shape, contact.inverse_shape = direction.shape, 1.0 / direction.shape
    contact.peak, contact.force_shift = max(contact.peak * grip, 1e-9), contact.force_shift * grip
    contact.demand_rate = stiffness / (contact.peak * pace)
    contact.impedance = (spring + damper) * rest_load
    contact.uptake = spring / (spring + damper)
    contact.leak = contact.impedance * moving / stiffness
    contact.total = 0.0


@kernel
def begin_substep(wheel: Wheel, corner: Corner, inertia: float, dt: float) -> None:
    """Find the forces at the wheel's present spin, and let the road turn the wheel."""
    along, across = corner.along, corner.across
    forward_sliding = multiply_add(wheel.spin_rate, corner.radius, -corner.roll_speed)
    forward_demand, side_demand = (
        forward_sliding * along.demand_rate,
        corner.sliding_across * across.demand_rate,
    )
    forward, forward_kept = _force(along, wheel.held_forward, forward_sliding, side_demand)
    side, _ = _force(across, wheel.held_side, corner.sliding_across, forward_demand)

    scale = within_ellipse(corner, forward, side)
    _keep_side_force(wheel, across, side * scale)
    corner.forward_force = forward * scale
    corner.forward_slope = forward_kept * along.impedance * scale * corner.radius
    corner.mobility = 1.0 / multiply_add(corner.forward_slope, corner.radius * dt, inertia)
    pull = (corner.forward_force + along.force_shift) * corner.radius
    corner.spin = wheel.spin_rate - pull * dt * corner.mobility


@kernel
def within_ellipse(corner: Corner, forward: float, side: float) -> float:
    """The share of these forces that friction can give."""
    room = corner.along.peak * corner.across.peak
    used = (forward * corner.across.peak) ** 2 + (side * corner.along.peak) ** 2
    return room / math.sqrt(used) if used > room * room else 1.0


@kernel
def _force(contact: Contact, held: float, sliding: float, other_demand: float) -> tuple[float, float]:
    """The force, and the share of the carcass's own that the contact's sliding leaves of it."""
    sliding += contact.sliding_shift
    own = sliding * contact.demand_rate
    demand = math.sqrt(multiply_add(own, own, multiply_add(other_demand, other_demand, _LEAST_DEMAND)))
    curvature = min(contact.curvature - contact.skew * math.copysign(1.0, sliding), 1.0)
    given = normalised_force(demand * contact.inverse_shape, contact.shape, curvature)
    kept = given / multiply_add(contact.leak, demand, given)
    return kept * multiply_add(contact.impedance, sliding, held), kept


@kernel
def _keep_side_force(wheel: Wheel, across: Contact, force: float) -> None:
    wheel.held_side = multiply_add(force - wheel.held_side, across.uptake, wheel.held_side)
    across.total += force


@kernel
def end_substep(wheel: Wheel, corner: Corner) -> None:
    """Once the drive and the brake have had their say on the spin."""
    along = corner.along
    force = multiply_add(corner.forward_slope, corner.spin - wheel.spin_rate, corner.forward_force)
    force = clamp(force, -along.peak, along.peak)
    wheel.held_forward = multiply_add(force - wheel.held_forward, along.uptake, wheel.held_forward)
    along.total += force


@kernel
def skid_of(corner: Corner, forward_sliding: float) -> float:
    """From 0, at the most force, to 1 at twice that slip."""
    forward, side = abs(forward_sliding), abs(corner.side_speed)
    beyond = max(
        forward / corner.best_sliding, corner.side_use * side / max(abs(corner.sliding_across), 1e-9)
    )
    return clamp(beyond - 1.0, 0.0, min((forward + side) * (1.0 / _SLIGHT_SLIDE), 1.0))
