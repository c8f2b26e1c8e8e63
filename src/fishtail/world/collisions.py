"""Turns the solver's contact forces into `Collision` events: one when a pair meets, and one for each blow."""

import math
from collections.abc import Iterable
from typing import Any

from fishtail.dynamics.tables import LEVEL_ID, PLATFORM
from fishtail.spec.shapes import Point
from fishtail.world.arena import Arena, Touch
from fishtail.world.events import Collision
from fishtail.world.roster import Roster

Pair = tuple[int, int]

_PARTING_TIME = 0.25  # s without a push, after which a pair meets anew
_BLOW = 1.5  # m/s of the lighter body's velocity; leaning and shoving change it by less in a tick


class CollisionLog:
    def __init__(self, roster: Roster, hz: float) -> None:
        self._roster = roster
        self._parting_ticks = math.ceil(_PARTING_TIME * hz)
        self.last_pushes: dict[Pair, int] = {}  # the tick of each; it outlives a tick, so it is state
        self._impulses: dict[Pair, float] = {}
        self._touches: dict[Pair, Touch] = {}
        self._blows: dict[int, float] = {}
        self._revision = -1

    def note(self, arena: Arena, pushes: Iterable[tuple[int, int, Any]], dt: float, tick: int) -> None:
        """Take in one substep."""
        if self._revision != self._roster.revision:
            self._blows, self._revision = {LEVEL_ID: math.inf}, self._roster.revision
        impulses, blows, apart_since = self._impulses, self._blows, tick - self._parting_ticks
        for first, second, event in pushes:
            swapped = first == LEVEL_ID or first > second > LEVEL_ID
            pair = (second, first) if swapped else (first, second)
            impulse = impulses[pair] = impulses.get(pair, 0.0) + event.total_force_magnitude * dt
            blow = min(blows.get(first) or self._blow(first), blows.get(second) or self._blow(second))
            is_news = impulse > blow or self.last_pushes.get(pair, -math.inf) < apart_since
            if is_news and pair not in self._touches and (touch := arena.touch_of(event)):
                x, y, z = touch.normal
                self._touches[pair] = Touch(touch.point, (-x, -y, -z)) if swapped else touch

    def report(self, tick: int) -> list[Collision]:
        events = [
            Collision(
                tick, pair, *touch, self._impulses[pair], (self._velocity(pair[0]), self._velocity(pair[1]))
            )
            for pair, touch in sorted(self._touches.items())
        ]
        self.last_pushes.update(dict.fromkeys(self._impulses, tick))
        if tick % self._parting_ticks == 0:
            oldest = tick - self._parting_ticks
            self.last_pushes = {pair: last for pair, last in self.last_pushes.items() if last >= oldest}
        self._impulses, self._touches = {}, {}
        return events

    def _blow(self, body_id: int) -> float:
        build = self._roster.builds.rows[self._roster.row_of(body_id)]
        self._blows[body_id] = math.inf if build["kind"] == PLATFORM else _BLOW * float(build["mass"])
        return self._blows[body_id]

    def _velocity(self, body_id: int) -> Point:
        if body_id == LEVEL_ID:
            return (0.0, 0.0, 0.0)
        x, y, z = self._roster.bodies.rows["previous_velocity"][self._roster.row_of(body_id)].tolist()
        return x, y, z
