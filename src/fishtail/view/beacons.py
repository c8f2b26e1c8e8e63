"""Columns of light over the markers that start missions, and over a player's goal."""

import itertools
import math
from typing import Any

import numpy as np

from fishtail.city.render_state import CityRenderState
from fishtail.level.fixtures import Mission
from fishtail.level.level import Level
from fishtail.view import palette as p
from fishtail.view.geometry import nodes
from fishtail.view.geometry.arrays import Array
from fishtail.view.geometry.mesh import MeshBuilder, circle
from fishtail.view.geometry.nodes import NodePath
from fishtail.world.drawing import Drawing

GOAL_COLOUR, NEW_COLOUR, PASSED_COLOUR = p.YELLOW, p.rgb(0xFF5AD0), p.rgb(0xB8BEC8)
_MARKER_RADIUS = 2.2  # m


class MissionView:
    """What one player has to do with a level's missions on one frame."""

    def __init__(
        self, missions: list[Mission], render_state: CityRenderState, drawing: Drawing, player: int
    ) -> None:
        status, passes = render_state.gameplay.status(player), render_state.gameplay.passes
        self.status: Any = status
        self.passed = set(passes["mission"][passes["player"] == player].tolist())
        is_known = status is not None and 0 <= status["mission"] < len(missions)
        self.mission = missions[status["mission"]] if is_known else None
        steps = self.mission.steps if self.mission else ()
        self.step = steps[status["step"]] if steps and 0 <= status["step"] < len(steps) else None
        self.goal: Array | None = status["goal"] if self.step and status["has_goal"] else None
        row = drawing.layout.row_of(int(status["goal_vehicle"])) if self.step else None
        self.is_on_vehicle = row is not None
        if row is not None:
            self.goal = drawing.poses["position"][row]
        is_free = status is not None and not self.mission and not status["stars"]
        self.open = list(enumerate(missions)) if is_free else []


class Beacons:
    def __init__(self, parent: NodePath, level: Level) -> None:
        self.missions = [each for each in level.fixtures if isinstance(each, Mission)]
        self._markers = parent.attach_new_node("mission markers")
        self._columns = [_column(self._markers, 4.0, 0.5) for _ in self.missions]
        for column, mission in zip(self._columns, self.missions, strict=True):
            column.set_pos(*mission.at)
            column.set_scale(_MARKER_RADIUS, _MARKER_RADIUS, 1.0)
        self.goal = parent.attach_new_node("goal")
        self.goal.set_color_scale(GOAL_COLOUR)
        self._ring, self._beam = _column(self.goal, 2.0, 0.45), _column(self.goal, 90.0, 0.6)
        self._passed: set[int] | None = None
        self._markers.hide()
        self.goal.hide()

    def show(self, view: MissionView, time: float) -> None:
        self._markers.show() if view.open else self._markers.hide()
        if view.passed != self._passed:
            self._passed = view.passed
            for number, column in enumerate(self._columns):
                column.set_color_scale(PASSED_COLOUR if number in view.passed else NEW_COLOUR)
        if view.goal is None or view.step is None:
            self.goal.hide()
            return
        self.goal.show()
        self.goal.set_pos(*view.goal.tolist())
        radius = view.step.reach
        self._ring.hide() if view.is_on_vehicle else self._ring.show()
        self._ring.set_scale(radius, radius, 1.0)
        self._beam.set_scale(0.5, 0.5, 1.0)
        self._beam.set_z(2.6 + 0.2 * math.sin(4 * time))


def _column(parent: NodePath, height: float, alpha: float) -> NodePath:
    """A white tube of radius 1 that fades toward its top."""
    mesh, outline, bands = MeshBuilder(), circle(1.0, 20), 5
    for band, (low, high) in enumerate(itertools.pairwise(np.linspace(0, height, bands + 1).tolist())):
        for a, b in zip(outline, [*outline[1:], outline[0]], strict=True):
            mesh.face(
                [(*a, low), (*b, low), (*b, high), (*a, high)], (1.0, 1.0, 1.0, alpha * (1 - band / bands))
            )
    node = nodes.glazing(mesh)
    node.set_fog_off(1)
    node.reparent_to(parent)
    return node
