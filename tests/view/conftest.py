import numpy as np
import pytest
from panda3d import core as p3d

import fishtail as ft
from fishtail.view import WorldView


class ViewedWorld:
    """A world with one car, drawn into a scene that no window shows."""

    def __init__(self, vehicle="muscle", level="flat", scenery=False, **placing):
        self.world, self.root = ft.World(level), p3d.NodePath("root")
        self.car = self.world.spawn(vehicle, **placing)
        self.camera = self.root.attach_new_node(p3d.Camera("camera"))
        self.view = WorldView(self.world, self.root, self.camera, scenery=scenery)
        self.scene = self.view._scene

    def frame(self, seconds=1 / 60):
        events = self.world.advance(seconds)
        self.view.update(seconds, events)
        return events

    def run(self, seconds, **controls):
        self.car.drive(**controls)
        return [event for _ in range(round(seconds * 60)) for event in self.frame()]

    def find(self, name):
        return self.view.node_of(self.car).find(f"**/{name}")

    @property
    def eye(self):
        return np.array(self.camera.get_pos())


@pytest.fixture
def viewed_world():
    return ViewedWorld
