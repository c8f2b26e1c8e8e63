"""A shot's effects: muzzle flash, tracer, impact and cracked glass."""

from collections.abc import Mapping

import numpy as np

from fishtail.city.render_state import CityRenderState
from fishtail.city.state.tables import SIT
from fishtail.view.actor_set import ActorSet
from fishtail.view.effects.cracks import Cracks
from fishtail.view.effects.emitters import Emitters
from fishtail.view.effects.streaks import Streaks
from fishtail.view.geometry import nodes
from fishtail.view.geometry.arrays import Array
from fishtail.view.geometry.box_batch import unit
from fishtail.view.people.weapon_looks import look_of
from fishtail.world.city_events import Shot

_INTO_THE_HULL = 0.9  # m: glass leans in from the hull that stops a shot


class Gunfire:
    def __init__(self, parent: nodes.NodePath, actor_set: ActorSet, emitters: Emitters) -> None:
        self.streaks, self.cracks = Streaks(parent), Cracks()
        self._actor_set, self._emitters = actor_set, emitters

    def fire(
        self, time: float, shot: Shot, render_state: CityRenderState, muzzles: Mapping[int, Array]
    ) -> None:
        look, shooter = look_of(shot.weapon, render_state.kind_of(shot.weapon)), render_state.person(shot.by)
        if not (look.tracer or look.flash):
            return
        origin, end = np.array(shot.origin), np.array(shot.end)
        start, way = muzzles.get(shot.by, origin), unit(end - origin)
        if shooter is not None and not look.tracer:
            way = np.array([np.cos(shooter["aim"]), np.sin(shooter["aim"]), 0.0])
        if (
            shooter is not None
            and shooter["act"] == SIT
            and (car := self._actor_set.actor(int(shooter["vehicle"])))
        ):
            seat = shooter["position"] + (0.0, 0.0, 0.15)
            window = None if shot.pellet else self.cracks.shoot(time, car, seat, seat + way * 3)
            start = start if window is None else window
        if look.flash and not shot.pellet:
            self.streaks.flash(time, start, way, look.flash)
        if not look.tracer:
            return
        if (end - start) @ way > 0:  # Point-blank, the barrel reaches past what it hits.
            self.streaks.trace(time, start, end, look.tracer)
        if shot.hit is not None and render_state.person(shot.hit) is None:
            if struck := self._actor_set.actor(shot.hit):
                self.cracks.shoot(time, struck, end - way * _INTO_THE_HULL, end + way * _INTO_THE_HULL)
            self._emitters.chip(time, end, -way, shot.surface)
