"""Every class on show, full of people and with a cracked windscreen: in a window, or as one sheet."""

import math
from collections.abc import Callable, Sequence
from contextlib import closing

import numpy as np

from fishtail.level.level import Level
from fishtail.level.parts import Plane
from fishtail.play import bindings
from fishtail.play.devices import Input
from fishtail.spec.vehicle import VehicleSpec
from fishtail.view.cameras import CameraPose
from fishtail.view.effects.cracks import Cracks
from fishtail.view.geometry.arrays import Array
from fishtail.view.hud.widgets import GLASS, Label
from fishtail.view.pictures import resized
from fishtail.view.scene import SceneGraph
from fishtail.view.sound.soundscape import AudioFrame
from fishtail.view.stage import Stage
from fishtail.world.drawing import WorldReader
from fishtail.world.world import World

_CELL, _CLOSE_UP = (320, 240), (800, 500)
_COLUMNS = 6
_EVERY_SEAT = 256
_FOV = 32.0
_HEIGHTS = {"1": 0.08, "2": 0.35, "3": 1.3}  # rad above the ground
_FRONT_RIGHT = -0.8
_VIEWS = ((_FRONT_RIGHT, 0.28, False), (-2.4, 0.28, False), (-1.57, 0.03, False), (-1.0, 0.75, True))
_HINT = (
    "Drag  orbit     Wheel  zoom     W A S D  pan     1 2 3  height     "
    "V B  each class     H  hold doors     F  back"
)


class Gallery:
    def __init__(self, stage: Stage, specs: Sequence[VehicleSpec]) -> None:
        self._stage, self._world = stage, World(Level([Plane(surface="concrete")], name="gallery"))
        self._cars, x = [], 0.0
        for first in range(0, len(specs), _COLUMNS):
            row = specs[first : first + _COLUMNS]
            self._cars += [self._world.spawn(spec, (x, 6.0 * i)) for i, spec in enumerate(row)]
            x -= max(spec.length + (spec.trailer.length if spec.trailer else 0) for spec in row) + 5
        self.scene = SceneGraph(stage.scene, self._world.level, self._world.gravity, occupants=_EVERY_SEAT)
        self.scene.actor_set.vary_colours, self.scene.actor_set.max_detailed = False, 2 * len(specs)
        self._reader = WorldReader(self._world)
        self.scene.show(self._reader.read(), 1.0)
        cracks = Cracks()
        for actor in self.scene.actor_set.actors:
            cracks.crack_windscreen(actor)
        self._name = Label(stage.overlay, (0.0, 0.85), 0.1, align="centre")
        self._hint = Label(stage.overlay, (0.0, -0.94), 0.045, _HINT, align="centre").on_card(GLASS)
        self._pointer: tuple[float, float] | None = None
        self._doors_held, self._focus = False, -1
        self._look_at(None)

    @property
    def title(self) -> str:
        return f"gallery{f', {self._name.text}' * bool(self._name.text)}"

    def frame(self, inputs: Input, seconds: float) -> AudioFrame:
        if step := inputs.pressed(*bindings.NEXT_CLASS) - inputs.pressed(*bindings.PREVIOUS_CLASS):
            self._look_at((max(self._focus, -(step > 0)) + step) % len(self._cars))
        if inputs.pressed("f"):
            self._look_at(None)
        self._doors_held ^= inputs.pressed("h")
        self._move_camera(inputs, seconds)
        self._world.advance(seconds)
        self._set_doors(self._doors_held or self._world.time % 5 > 3.2)
        self.scene.show(self._reader.read(), seconds)
        self._aim()
        return AudioFrame()

    def portrait(self, bearing: float, height: float, doors_open: bool, caption_size: float) -> Array:
        self._hint.node.hide()
        self._name.on_card(GLASS).node.set_pos_hpr_scale(0, 0, -0.9, 0, 0, 0, *[caption_size] * 3)
        self._bearing, self._height = bearing, height
        self._set_doors(doors_open)
        self.scene.show(self._reader.read(), 1.0)
        self._aim()
        return self._stage.picture()

    def close(self) -> None:
        for node in (self.scene.node, self._name.node, self._hint.node):
            node.remove_node()

    def _set_doors(self, are_open: bool) -> None:
        for actor in self.scene.actor_set.actors:
            if actor.doors:
                self.scene.actor_set.set_doors(actor, set(actor.doors) if are_open else set())

    def _look_at(self, index: int | None) -> None:
        cars = self._cars if index is None else [self._cars[index]]
        bodies = [body for car in cars for body in (car, car.trailer) if body]
        bounds = np.array(
            [
                actor.node.get_tight_bounds()
                for body in bodies
                if (actor := self.scene.actor_set.actor(body.id))
            ]
        )
        low, high = bounds[:, 0].min(axis=0), bounds[:, 1].max(axis=0)
        (length, _, height), reach = high - low, 1.3 if len(cars) == 1 else 1.0
        self._target = (low + high) / 2
        self._distance = (
            reach * math.dist(low, high) + 1.8 * height**2 / length
        )  # More for a tall, short one.
        self._bearing, self._height, self._focus = _FRONT_RIGHT, _HEIGHTS["2"], -1 if index is None else index
        self._name.set(cars[0].spec.name[:40] if len(cars) == 1 else "")

    def _move_camera(self, inputs: Input, seconds: float) -> None:
        if inputs.pointer and self._pointer and inputs.holds("mouse1", "mouse3"):
            self._bearing -= 6 * (inputs.pointer[0] - self._pointer[0])
            self._height = min(max(self._height + 3 * (inputs.pointer[1] - self._pointer[1]), 0.02), 1.5)
        self._pointer = inputs.pointer
        self._height = next((height for key, height in _HEIGHTS.items() if inputs.pressed(key)), self._height)
        zoom = sum((name == "wheel_down") - (name == "wheel_up") for name, _ in inputs.presses)
        self._distance = min(max(self._distance * 1.12**zoom, 2.0), 400.0)
        ahead = inputs.holds(*bindings.FORWARD) - inputs.holds(*bindings.BACK)
        left = inputs.holds(*bindings.LEFT) - inputs.holds(*bindings.RIGHT)
        cos, sin = math.cos(self._bearing), math.sin(self._bearing)
        self._target += (
            np.array([left * sin - ahead * cos, -left * cos - ahead * sin, 0]) * self._distance * seconds / 2
        )

    def _aim(self) -> None:
        flat = math.cos(self._height)
        direction = np.array(
            [math.cos(self._bearing) * flat, math.sin(self._bearing) * flat, math.sin(self._height)]
        )
        self.scene.aim(
            self._stage.camera,
            CameraPose(
                self._target + direction * self._distance, self._target, np.array([0, 0, 1.0]), _FOV, 0.5
            ),
        )


def sheet(specs: Sequence[VehicleSpec], progress: Callable[[], object]) -> Array:
    """Each class from the front, or a single one from four sides."""
    size, columns, views = (_CLOSE_UP, 2, _VIEWS) if len(specs) == 1 else (_CELL, _COLUMNS, _VIEWS[:1])
    cells = []
    with Stage.offscreen((2 * size[0], 2 * size[1])) as stage:
        for spec in specs:
            with closing(Gallery(stage, [spec])) as gallery:
                cells += [resized(gallery.portrait(*view, 38 / size[1]), size) for view in views]
            progress()
    cells += [np.zeros_like(cells[0]) + cells[0][-1, 0]] * (-len(cells) % columns)
    return np.vstack([np.hstack(cells[i : i + columns]) for i in range(0, len(cells), columns)])
