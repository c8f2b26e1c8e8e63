"""One body's nodes: its model, wheels, lamps and doors."""

import math

import numpy as np

from fishtail.spec.chassis import ChassisSpec
from fishtail.spec.vehicle import VehicleSpec
from fishtail.view.geometry.arrays import Array
from fishtail.view.geometry.nodes import NodePath
from fishtail.view.models.denting import COARSE_EDGE, dent_model, lost_bumpers
from fishtail.view.models.imported import imported_model
from fishtail.view.models.paints import repainted
from fishtail.view.models.parts import Leaf, Paint
from fishtail.view.models.props import prop_model
from fishtail.view.models.vehicle_model import VehicleModel, built_model
from fishtail.view.palette import Colour
from fishtail.world.storage.entries import AnySpec, PlatformSpec, PropSpec

_DOOR_SECONDS = 0.2
_SOOT = (0.2, 0.18, 0.17, 1.0)


def model_of(spec: AnySpec, usual: Paint, occupants: int, colour: Colour | None = None) -> VehicleModel:
    """`colour` is the body's own, if it was given one."""
    if not isinstance(spec, PlatformSpec) and spec.gltf:
        return imported_model(spec, colour, occupants)
    if isinstance(spec, PropSpec | PlatformSpec):
        return prop_model(spec, colour)
    return built_model(spec, repainted(usual, colour) if colour else usual, occupants)


class Actor:
    def __init__(self, parent: NodePath, body_id: int, spec: AnySpec, model: VehicleModel) -> None:
        self.id, self.spec, self.model = body_id, spec, model
        self.node = parent.attach_new_node(f"body {body_id}")
        # On the ground under the chassis centre, which is what a two-wheeler leans about.
        self.base = self.node.attach_new_node("base")
        self._near = self.base.attach_new_node("near")
        self._far: NodePath | None = None
        self._is_distant = False
        self.wheels: list[NodePath] = []
        self.lean, self.is_shown = 0.0, True
        self.open_doors: set[str] = set()
        self._ajar: dict[str, float] = {}
        self._opened: tuple[NodePath, list[tuple[Leaf, NodePath]]] | None = None
        self._lamps: dict[str, NodePath] = {}
        self._on_leaves: list[tuple[Leaf, NodePath]] = []
        self._dents: Array = np.zeros(0)  # in the model's frame
        self._lost: frozenset[int] = frozenset()  # the ends that have no bumper
        self.dent_bytes = b""  # what it shows
        if not isinstance(spec, ChassisSpec):
            model.shut.instance_to(self.base)
            return
        self.base.set_z(-spec.ride_height)
        self._shut = model.shut.instance_under_node(self._near, "shut")
        self.wheels = [self._near.attach_new_node(f"wheel {i}") for i in range(spec.wheel_count)]
        for holder, wheel in zip(self.wheels, model.wheels, strict=False):
            wheel.instance_to(holder)
        for name, lamp in model.switched.items():
            self._lamps[name] = lamp.copy_to(self.base)
            self._lamps[name].hide()

    @property
    def doors(self) -> list[str]:
        leaves = self.model.parts.leaves if self.model.parts else []
        return list(dict.fromkeys(leaf.door for leaf in leaves))

    def fix_to(self, leaf: Leaf | None, node: NodePath) -> None:
        """Add a detail that is in the model's frame. On a door, it swings with that."""
        if leaf is None:
            node.reparent_to(self._near)
            return
        hinge = next((hinge for each, hinge in self._on_leaves if each is leaf), None)
        if hinge is None:
            self._on_leaves.append((leaf, hinge := self._near.attach_new_node("hinge")))
            hinge.set_pos(*leaf.hinge)
        node.reparent_to(hinge)
        node.set_pos(*(-axis for axis in leaf.hinge))

    def set_dents(self, dents: Array) -> None:
        """With none, it goes back to the model that it shares."""
        if not isinstance(self.spec, VehicleSpec):
            return
        self.dent_bytes, self._dents = dents.tobytes(), dents.copy()
        self._dents["point"][:, 2] += self.spec.ride_height
        self._lost, is_distant = lost_bumpers(dents, self.spec.length), self._is_distant
        for node in (self._shut, self._far, self._opened and self._opened[0]):
            if node:
                node.remove_node()
        self._far = self._opened = None
        self._shut = self._near.attach_new_node("shut")
        body = self.model.stripped(self._lost) if len(dents) else self.model.shut
        dent_model(body, self._dents)
        body.instance_to(self._shut)
        if old := self._lamps.get("brake"):
            self._lamps["brake"] = lamp = self.model.switched["brake"].copy_to(self.base)
            dent_model(lamp, self._dents)
            self.switch("brake", not old.is_hidden())
            old.remove_node()
        self.set_distant(is_distant)
        self.swing_doors(0.0)

    def char(self, charred: bool) -> None:
        self.base.set_color_scale(_SOOT) if charred else self.base.clear_color_scale()

    @property
    def hub_offsets(self) -> Array:
        """From a hub in the chassis frame to where it is drawn on `base`."""
        if not isinstance(self.spec, ChassisSpec):
            return np.zeros((0, 3))
        lifts = np.tile((0.0, 0.0, self.spec.ride_height), (len(self.wheels), 1))
        lifts += self.model.hub_offsets
        return lifts

    def set_distant(self, distant: bool) -> None:
        if not self.model.distant:
            return
        self._is_distant = distant
        if distant and not self._far:
            self._far = self.base.attach_new_node("far")
            dent_model(self.model.distant().copy_to(self._far), self._dents, COARSE_EDGE)
        if self._far:
            shown, hidden = (self._far, self._near) if distant else (self._near, self._far)
            shown.unstash()
            hidden.stash()

    def set_shown(self, is_shown: bool) -> None:
        self.is_shown = is_shown
        self.node.unstash() if is_shown else self.node.stash()

    def switch(self, lamp: str, on: bool) -> None:
        if node := self._lamps.get(lamp):
            node.show() if on else node.hide()

    def swing_doors(self, seconds: float) -> bool:
        """Return whether any is still ajar. A shut car goes back to its one shared model."""
        step = seconds / _DOOR_SECONDS
        for door in self.doors:
            share = self._ajar.get(door, 0.0) + (step if door in self.open_doors else -step)
            self._ajar[door] = min(max(share, 0.0), 1.0)
        for leaf, hinge in self._on_leaves:
            self._turn(leaf, hinge)
        if not self.open_doors and not any(self._ajar.values()):
            if self._opened:
                self._opened[0].stash()
                self._shut.unstash()
            return False
        if self._opened is None:
            self._opened = self.model.opened(self._lost)
            dent_model(self._opened[0], self._dents)
        self._opened[0].reparent_to(self._near)
        self._shut.stash()
        for leaf, hinge in self._opened[1]:
            self._turn(leaf, hinge)
        return True

    def _turn(self, leaf: Leaf, hinge: NodePath) -> None:
        angle = math.degrees(leaf.swing) * math.sin(self._ajar[leaf.door] * math.pi / 2)
        hinge.set_hpr(angle * leaf.axis[2], angle * leaf.axis[0], angle * leaf.axis[1])
