"""What a city adds to a scene, from its render state and its events: people, doors, damage and gunfire."""

import math
from collections.abc import Iterable

import numpy as np

from fishtail.city.render_state import CityRenderState
from fishtail.level.level import Level
from fishtail.spec.vehicle import VehicleSpec
from fishtail.view.actor_set import ActorSet
from fishtail.view.city_objects import CityObjects
from fishtail.view.culling import Frustum
from fishtail.view.effects.blood import Blood
from fishtail.view.effects.emitters import Emitters
from fishtail.view.effects.fires import Fires
from fishtail.view.effects.gunfire import Gunfire
from fishtail.view.geometry import nodes
from fishtail.view.geometry.arrays import Array
from fishtail.view.people.crowd import Crowd
from fishtail.world.city_events import Exploded, GotOut, Hurt, Shot, TyreBurst
from fishtail.world.drawing import Drawing
from fishtail.world.events import AnyEvent, ClassChanged, VehicleReset
from fishtail.world.world import World

_DOOR_OPEN = 0.55  # s, for somebody who gets out


class CityScene:
    def __init__(
        self,
        parent: nodes.NodePath,
        level: Level | None,
        actor_set: ActorSet,
        emitters: Emitters,
        ground: World,
    ) -> None:
        self.crowd, self.objects = Crowd(parent, actor_set, ground), CityObjects(parent, level)
        self.fires, self.gunfire = Fires(parent, emitters, ground), Gunfire(parent, actor_set, emitters)
        self.blood, self.shows_blood = Blood(parent, ground), True
        self._actor_set, self._emitters, self._time = actor_set, emitters, -math.inf
        self._exits: list[tuple[float, int, str]] = []  # when somebody got out, of what, and by which door
        self._held_doors: set[tuple[int, str]] = set()
        self._conditions: Array | None = None

    def show(
        self,
        drawing: Drawing,
        axes: Array,
        render_state: CityRenderState,
        events: Iterable[AnyEvent],
        frustum: Frustum | None,
    ) -> None:
        time, eye = drawing.time, frustum.eye if frustum else None
        self.crowd.show(drawing, axes, render_state, frustum)
        self.objects.show(time, render_state, frustum)
        if time < self._time:
            for ring in (*self.fires.rings, *self.blood.rings, self.gunfire.streaks.ring):
                ring.rewind(time)
            self.gunfire.cracks.clear(lambda crack: crack.born >= time)
        elif time > self._time:
            seconds = min(time - self._time, 0.25)
            self._repair_glass(render_state.conditions)
            self.fires.burn(drawing, axes, render_state, frustum, seconds)
            self._emit_trails(drawing, render_state, seconds)
        for event in events:
            self._handle_event(event, drawing, axes, render_state)
        self._time, self._conditions = time, render_state.conditions
        self._hold_doors(time, render_state)
        self._actor_set.mark_wrecks(render_state.conditions)
        self._actor_set.show_dents(render_state.gameplay.dents)
        self.fires.draw(time, eye)
        self.blood.draw(time, render_state)
        self.gunfire.streaks.draw(time, eye)

    def _handle_event(
        self, event: AnyEvent, drawing: Drawing, axes: Array, render_state: CityRenderState
    ) -> None:
        match event:
            case Shot():
                self.gunfire.fire(drawing.time, event, render_state, self.crowd.muzzles)
            case Hurt() if self.shows_blood:
                self.blood.spill(drawing.time, event, render_state)
            case Exploded():
                self.fires.explode(drawing.time, event)
            case TyreBurst():
                self._emitters.burst(drawing, axes, event.id, event.wheel)
            case GotOut() if event.door:
                self._exits.append((drawing.time, event.vehicle, event.door))
            case VehicleReset() | ClassChanged():
                self.gunfire.cracks.clear(lambda crack: crack.actor.id == event.id)

    def _repair_glass(self, now: Array) -> None:
        """Of the vehicles that have gone or have got health back."""
        if self._conditions is None or not self.gunfire.cracks.cracks:
            return
        _, new, old = np.intersect1d(now["id"], self._conditions["id"], True, True)
        mended = now["id"][new][now["health"][new] > self._conditions["health"][old]].tolist()
        self.gunfire.cracks.clear(
            lambda crack: crack.actor.id in mended or self._actor_set.actor(crack.actor.id) is not crack.actor
        )

    def _emit_trails(self, drawing: Drawing, render_state: CityRenderState, seconds: float) -> None:
        for missile in render_state.projectiles:
            if render_state.params.weapons[missile["weapon"]][1] == "rocket":
                self.fires.trail(drawing.time, missile["position"], missile["velocity"] * min(seconds, 0.05))

    def _hold_doors(self, time: float, render_state: CityRenderState) -> None:
        self._exits = [each for each in self._exits if 0 <= time - each[0] < _DOOR_OPEN]
        held, figures = {(vehicle, door) for _, vehicle, door in self._exits}, render_state.people
        for vehicle, door in figures[["vehicle", "door"]][figures["door"] >= 0].tolist():
            actor = self._actor_set.actor(vehicle)
            if actor and isinstance(actor.spec, VehicleSpec) and door < len(actor.spec.doors):
                held.add((vehicle, actor.spec.doors[door].name))
        for vehicle, name in held ^ self._held_doors:
            if (actor := self._actor_set.actor(vehicle)) and name in actor.doors:
                doors = actor.open_doors - {name}
                self._actor_set.set_doors(actor, doors | {name} if (vehicle, name) in held else doors)
        self._held_doors = held
