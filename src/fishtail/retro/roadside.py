"""The sides of a road: limits, walls, and the edges of a raised deck."""

import math

from fishtail.retro.body import RetroBody
from fishtail.retro.checks import Vec2, clamp
from fishtail.retro.contacts import meet_wall
from fishtail.retro.events import VehicleEvent
from fishtail.retro.flight import take_off
from fishtail.retro.mishaps import crash
from fishtail.retro.stretch import Stretch, is_ridable


def keep_within_limits(body: RetroBody, road: Stretch) -> None:
    state, bounds, side = body.state, body.spec.road.bounds, body.internal.off_deck
    x = state.x
    if not side and road.left <= x <= road.right and road.min_x <= x <= road.max_x:
        return
    if bounds is not None:
        x = clamp(x, road.left - bounds, road.right + bounds)
    if side and (x - road.edge(side)) * side < 0:
        x = road.edge(side)
    x = clamp(x, road.min_x, road.max_x)
    if x != state.x:
        _stop_at(body, x)


def follow_walls(body: RetroBody, road: Stretch) -> None:
    """Ride up a sloping wall as far as its top, or hit the foot of a solid one."""
    state, internal = body.state, body.internal
    side = 0 if internal.off_deck else road.side_at(state.x)
    wall = road.wall_on(side)
    riding = 0
    state.wall_height = internal.ground_roll = 0.0
    if wall and is_ridable(wall):
        slope = math.tan(wall.angle)
        climbed = abs(state.x - road.edge(side)) * slope
        if climbed > wall.height:
            _stop_at(body, road.edge(side) + side * wall.height / slope)
        state.wall_height = min(climbed, wall.height)
        internal.ground_roll = side * wall.angle
        riding = 0 if state.airborne else side
    elif wall:
        state.x = road.edge(side)
        if state.vx * side > 0:
            meet_wall(body, Vec2(-side, 0.0))
    if riding != state.wall:
        leave_wall(body)
        state.wall = riding
        if riding:
            body.emit(VehicleEvent("wall_ride", side=riding))


def leave_wall(body: RetroBody) -> None:
    if body.state.wall:
        body.state.wall = 0
        body.emit(VehicleEvent("wall_leave"))


def watch_deck(body: RetroBody, road: Stretch) -> None:
    """Fall once the vehicle is beyond an edge and no higher than the deck."""
    state, internal = body.state, body.internal
    side = internal.off_deck or road.side_at(state.x)
    drop = road.drop_on(side)
    if not drop:
        return
    if not internal.off_deck and state.z <= 0 and state.vz <= 0:
        internal.off_deck = side
        body.emit(VehicleEvent("edge", side=side))
        take_off(body, state.vz)
    if state.airborne:
        internal.deck_height = drop


def floor_beneath(body: RetroBody, road: Stretch) -> float:
    """The height of what a vehicle in the air would come down on."""
    internal = body.internal
    return -(internal.deck_height if internal.off_deck else road.drop_on(road.side_at(body.state.x))) or 0.0


def hit_ground(body: RetroBody, road: Stretch, impact: float) -> None:
    state, internal = body.state, body.internal
    watch_deck(body, road)  # a low deck can be left and its ground reached within one step
    state.airborne = False
    body.emit(VehicleEvent("fell", drop=internal.deck_height, impact=impact))
    crash(body)


def _stop_at(body: RetroBody, x: float) -> None:
    state, internal = body.state, body.internal
    state.x = x
    state.vx = internal.knock = internal.knock_time = internal.takeoff_vx = 0.0
