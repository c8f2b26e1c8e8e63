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
_WADING = 1.5  # m/s, from which a vehicle splashes


class CityScene:
    def __init__(
        self, parent: nodes.NodePath, level: Level | None, cast: ActorSet, traces: Emitters, ground: World
    ) -> None:
        self.crowd, self.hardware = Crowd(parent, cast, ground), CityObjects(parent, level)
        self.fires, self.gunfire = Fires(parent, traces, ground), Gunfire(parent, cast, traces)
        self.blood, self.shows_blood = Blood(parent, ground), True
        self._cast, self._traces, self._time = cast, traces, -math.inf
        self._exits: list[tuple[float, int, str]] = []  # when somebody got out, of what, and by which door
        self._held_doors: set[tuple[int, str]] = set()
        self._conditions: Array | None = None

    def show(
        self,
        drawing: Drawing,
        axes: Array,
        picture: CityRenderState,
        events: Iterable[AnyEvent],
        sight: Frustum | None,
    ) -> None:
        time, eye = drawing.time, sight.eye if sight else None
        self.crowd.show(drawing, axes, picture, sight)
        self.hardware.show(time, picture, sight)
        if time < self._time:
            for ring in (*self.fires.rings, *self.blood.rings, self.gunfire.streaks.ring):
                ring.rewind(time)
            self.gunfire.cracks.clear(lambda crack: crack.born >= time)
        elif time > self._time:
            seconds = min(time - self._time, 0.25)
            self._mend_glass(picture.conditions)
            self.fires.burn(drawing, axes, picture, sight, seconds)
            self._leave_wakes(drawing, picture, seconds)
        for event in events:
            self._answer(event, drawing, axes, picture)
        self._time, self._conditions = time, picture.conditions
        self._hold_doors(time, picture)
        self._cast.mark_wrecks(picture.conditions)
        self.fires.draw(time, eye)
        self.blood.draw(time, picture)
        self.gunfire.streaks.draw(time, eye)

    def _answer(self, event: AnyEvent, drawing: Drawing, axes: Array, picture: CityRenderState) -> None:
        match event:
            case Shot():
                self.gunfire.fire(drawing.time, event, picture, self.crowd.muzzles)
            case Hurt() if self.shows_blood:
                self.blood.spill(drawing.time, event, picture)
            case Exploded():
                self.fires.explode(drawing.time, event)
            case TyreBurst():
                self._traces.burst(drawing, axes, event.id, event.wheel)
            case GotOut() if event.door:
                self._exits.append((drawing.time, event.vehicle, event.door))
            case VehicleReset() | ClassChanged():
                self.gunfire.cracks.clear(lambda crack: crack.actor.id == event.id)

    def _mend_glass(self, now: Array) -> None:
        """Of the vehicles that have gone or have got health back."""
        if self._conditions is None or not self.gunfire.cracks.cracks:
            return
        _, new, old = np.intersect1d(now["id"], self._conditions["id"], True, True)
        mended = now["id"][new][now["health"][new] > self._conditions["health"][old]].tolist()
        self.gunfire.cracks.clear(
            lambda crack: crack.actor.id in mended or self._cast.actor(crack.actor.id) is not crack.actor
        )

    def _leave_wakes(self, drawing: Drawing, picture: CityRenderState, seconds: float) -> None:
        for missile in picture.missiles:
            if picture.facts.weapons[missile["weapon"]][1] == "rocket":
                self.fires.trail(drawing.time, missile["position"], missile["velocity"] * min(seconds, 0.05))
        for body_id in picture.conditions["id"][picture.conditions["in_water"]].tolist():
            row = drawing.layout.row_of(body_id)
            if row is not None and np.linalg.norm(drawing.poses["velocity"][row]) > _WADING:
                self._traces.splash(drawing.time, drawing.poses[row], seconds)

    def _hold_doors(self, time: float, picture: CityRenderState) -> None:
        self._exits = [each for each in self._exits if 0 <= time - each[0] < _DOOR_OPEN]
        held, figures = {(vehicle, door) for _, vehicle, door in self._exits}, picture.figures
        for vehicle, door in figures[["vehicle", "door"]][figures["door"] >= 0].tolist():
            actor = self._cast.actor(vehicle)
            if actor and isinstance(actor.spec, VehicleSpec) and door < len(actor.spec.doors):
                held.add((vehicle, actor.spec.doors[door].name))
        for vehicle, name in held ^ self._held_doors:
            if (actor := self._cast.actor(vehicle)) and name in actor.doors:
                doors = actor.open_doors - {name}
                self._cast.set_doors(actor, doors | {name} if (vehicle, name) in held else doors)
        self._held_doors = held
