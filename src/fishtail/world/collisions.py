"""Turns the solver's contact forces into `Collision` events: one when a pair meets, and one for each blow."""

import math
from collections import defaultdict
from typing import Any

from fishtail.compute.records import Floats
from fishtail.spec.shapes import Point
from fishtail.vehicle.tables import LEVEL_ID, PLATFORM
from fishtail.world.arena import Arena, Touch
from fishtail.world.events import Collision
from fishtail.world.storage.body_store import BodyStore

Pair = tuple[int, int]

_PARTING_TIME = 0.25  # s without a push, after which a pair meets anew
_MOST_PAIRS_KEPT = 10_000
_BLOW = 1.5  # m/s of the lighter body's velocity; leaning and shoving change it by less in a tick


class CollisionLog:
    def __init__(self, body_store: BodyStore, hz: float) -> None:
        self._body_store = body_store
        self._parting_ticks = math.ceil(_PARTING_TIME * hz)
        self.last_pushes: dict[Pair, int] = {}  # the tick of each; it outlives a tick, so it is state
        self._impulses: dict[Pair, float] = {}
        self._touches: dict[Pair, Touch] = {}
        self._pairs: dict[Pair, tuple[Pair, float]] = {}  # from the solver's order to ours, with its blow
        self._revision = -1

    def note(self, arena: Arena, pushes: list[Any], dt: float, tick: int) -> None:
        """Take in the force events of one substep."""
        if self._revision != self._body_store.revision or len(self._pairs) > _MOST_PAIRS_KEPT:
            self._pairs, self._revision = {}, self._body_store.revision
        ids, impulses, pairs, last_pushes = arena.ids, self._impulses, self._pairs, self.last_pushes
        parted = tick - self._parting_ticks - 1
        for event in pushes:
            given = ids[event.collider1.index], ids[event.collider2.index]
            pair, blow = pairs.get(given) or self._learn(given)
            impulse = impulses[pair] = impulses.get(pair, 0.0) + event.total_force_magnitude * dt
            is_news = impulse > blow or last_pushes.get(pair, parted) <= parted
            if is_news and pair not in self._touches and (touch := arena.touch_of(event)):
                x, y, z = touch.normal
                self._touches[pair] = touch if pair == given else Touch(touch.point, (-x, -y, -z))

    def report(self, tick: int, momentum_changes: Floats) -> list[Collision]:
        events = []
        pushed: dict[int, float] = defaultdict(float)
        for (first, second), impulse in self._impulses.items() if self._touches else ():
            pushed[first] += impulse
            pushed[second] += impulse
        for pair, touch in sorted(self._touches.items()):
            impulse = self._balanced_impulse(pair, pushed, momentum_changes)
            is_new = self.last_pushes.get(pair, -math.inf) < tick - self._parting_ticks
            if is_new or impulse > (self._pairs.get(pair) or self._learn(pair))[1]:
                velocities = self._velocity(pair[0]), self._velocity(pair[1])
                events.append(Collision(tick, pair, *touch, impulse, velocities))
        self.last_pushes.update(dict.fromkeys(self._impulses, tick))
        if tick % self._parting_ticks == 0:
            oldest = tick - self._parting_ticks
            self.last_pushes = {pair: last for pair, last in self.last_pushes.items() if last >= oldest}
        self._impulses, self._touches = {}, {}
        return events

    def _balanced_impulse(self, pair: Pair, pushed: dict[int, float], momentum_changes: Floats) -> float:
        """The solver counts a blow again as it carries it to the next step, so check it by momentum."""
        body_store, impulse = self._body_store, self._impulses[pair]
        bounds = [impulse]
        for body_id in pair:
            entry = body_store.entries.get(body_id)
            if (
                entry
                and not entry.trailer_id
                and body_store.handovers.rows["arena"][row := body_store.row_of(body_id)]
            ):
                bounds.append(float(momentum_changes[row]) + pushed[body_id] - impulse)
        return min(bounds)

    def _learn(self, given: Pair) -> tuple[Pair, float]:
        first, second = sorted(given, key=lambda body_id: body_id or math.inf)
        body_params = [
            self._body_store.body_params.rows[self._body_store.row_of(body_id)]
            for body_id in given
            if body_id
        ]
        lighter = min(float(params["mass"]) for params in body_params if params["kind"] != PLATFORM)
        self._pairs[given] = (first, second), _BLOW * lighter
        return self._pairs[given]

    def _velocity(self, body_id: int) -> Point:
        if body_id == LEVEL_ID:
            return (0.0, 0.0, 0.0)
        x, y, z = self._body_store.bodies.rows["previous_velocity"][self._body_store.row_of(body_id)].tolist()
        return x, y, z
