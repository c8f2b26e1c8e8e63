"""Responses to the contacts that a game finds."""

import math
from dataclasses import dataclass
from typing import Annotated, Literal

from fishtail.retro.body import RetroBody
from fishtail.retro.checks import Point, Vec2, direction
from fishtail.retro.events import ContactKind, ContactResult, VehicleEvent
from fishtail.retro.readouts import read_motion
from fishtail.retro.schema import CheckedRecord, Fraction, NotNegative, Number, Positive


@dataclass(frozen=True, slots=True)
class ContactBody(CheckedRecord):
    """The other party to a contact, when it can move. On the road, `vy` is its speed along the road."""

    vx: Number
    vy: Number
    mass: Positive


@dataclass(frozen=True, slots=True)
class Contact(CheckedRecord):
    """A touch that the game has found. On the road, x is across and y is along."""

    normal: Annotated[Point, direction]  # from the obstacle toward the vehicle
    depth: NotNegative = 0.0
    other: ContactBody | None = None  # None is immovable
    kind: Literal["wall", "vehicle", "object"] | None = None  # by default a vehicle if it can move
    restitution: Fraction | None = None
    friction: NotNegative | None = None


def meet_obstacle(body: RetroBody, contact: Contact) -> ContactResult:
    impact, other = body.spec.impact, contact.other
    vx, vy = _velocity(body)
    return _respond(
        body,
        contact.normal,
        contact.depth,
        relative=Vec2(vx - other.vx, vy - other.vy) if other else Vec2(vx, vy),
        share=other.mass / (other.mass + body.spec.mass) if other else 1.0,
        restitution=impact.restitution if contact.restitution is None else contact.restitution,
        friction=impact.friction if contact.friction is None else contact.friction,
        is_vehicle=contact.kind == "vehicle" if contact.kind else other is not None,
    )


def meet_wall(body: RetroBody, normal: Vec2) -> None:
    impact = body.spec.impact
    _respond(body, normal, 0.0, _velocity(body), 1.0, impact.restitution, impact.friction, is_vehicle=False)


def meet_each_other(
    a: RetroBody, b: RetroBody, normal: Vec2, depth: float
) -> tuple[ContactResult, ContactResult]:
    """Both take the same mean restitution and friction, so that their impulses are equal and opposite."""
    (ax, ay), (bx, by) = _velocity(a), _velocity(b)
    restitution = (a.spec.impact.restitution + b.spec.impact.restitution) / 2
    friction = (a.spec.impact.friction + b.spec.impact.friction) / 2

    def respond(body: RetroBody, other: RetroBody, sign: float) -> ContactResult:
        share = other.spec.mass / (a.spec.mass + b.spec.mass)
        facing, relative = Vec2(sign * normal.x, sign * normal.y), Vec2(sign * (ax - bx), sign * (ay - by))
        return _respond(body, facing, depth * share, relative, share, restitution, friction, is_vehicle=True)

    return respond(a, b, 1.0), respond(b, a, -1.0)


def _respond(
    body: RetroBody,
    normal: Vec2,
    depth: float,
    relative: Vec2,
    share: float,
    restitution: float,
    friction: float,
    is_vehicle: bool,
) -> ContactResult:
    """`share` is the part of the change in relative velocity that falls to this vehicle."""
    nx, ny = normal
    closing = max(0.0, -(relative.x * nx + relative.y * ny))
    along = relative.y * nx - relative.x * ny
    push = (1 + restitution) * closing
    # Coulomb friction: a graze costs little however long it lasts, and it never reverses the slide.
    rub = -math.copysign(min(friction * push, abs(along)), along)
    impulse = Vec2(share * (push * nx - rub * ny), share * (push * ny + rub * nx))
    angle = math.atan2(closing, abs(along))
    kind = _classify(body, closing, angle, is_vehicle)
    result = ContactResult(kind, closing, abs(along), math.hypot(*relative), angle, impulse)

    state = body.state
    state.x += nx * depth
    if state.frame == "road":
        state.s += ny * depth
        state.speed += impulse.y
        _shove_sideways(body, impulse.x)
    else:
        state.y += ny * depth
        state.vx += impulse.x
        state.vy += impulse.y
    read_motion(body)
    body.emit(VehicleEvent("contact", result=result))
    return result


def _classify(body: RetroBody, closing: float, angle: float, is_vehicle: bool) -> ContactKind:
    impact = body.spec.impact
    if closing >= impact.crash * body.spec.assist.crash:
        return "crash"
    if closing < impact.scrape:
        return "scrape"
    if angle < impact.sideswipe_angle:
        return "sideswipe" if is_vehicle else "wall_slide"
    return "bump"


def _shove_sideways(body: RetroBody, change: float) -> None:
    """A shove first cancels the motion that it opposes. What is left over is a knock, and fades as one."""
    state, internal = body.state, body.internal
    before, after = state.vx, state.vx + change
    if before * change >= 0:
        internal.knock += change
    elif before * after > 0:
        internal.knock *= after / before
    else:
        internal.knock, internal.knock_time = after, 0.0
    state.vx = after
    if change:
        internal.takeoff_vx = after - internal.knock


def _velocity(body: RetroBody) -> Vec2:
    state = body.state
    return Vec2(state.vx, state.speed if state.frame == "road" else state.vy)
