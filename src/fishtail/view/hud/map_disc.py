"""A round map of the level about the player, which turns with the camera."""

import math
from collections.abc import Sequence
from typing import Any

import numpy as np

from fishtail.city.render_state import CityRenderState
from fishtail.city.state.tables import CHASER, PLAYER, POLICE
from fishtail.level.fixtures import Garage, Mission, Street
from fishtail.level.level import Level
from fishtail.view import palette as p
from fishtail.view.beacons import GOAL_COLOUR, NEW_COLOUR, PASSED_COLOUR, MissionView
from fishtail.view.geometry import nodes
from fishtail.view.geometry.arrays import Array
from fishtail.view.geometry.mesh import MeshBuilder, circle
from fishtail.view.geometry.nodes import NodePath
from fishtail.view.hud.map_texture import map_texture
from fishtail.view.hud.widgets import GLASS, Label, arc, flat

RADIUS = 0.27  # on the overlay
RANGE = 190.0  # m from its middle to its rim
GARAGE_COLOURS = {"respray": p.rgb(0x5CE08A), "parking": p.rgb(0xF6F5F0)}
_SIDES, _MAX_BLIPS = 32, 96
_POLICE_COLOURS = (p.rgb(0x3C8CFF), p.RED)
_DIAMOND = np.array([(1, 0, 0), (0, 0, 1), (-1, 0, 0), (0, 0, -1)])


Blip = tuple[Any, ...]  # x and y, a colour, a size, and whether it stays on the rim when out of range


def yaw_of(camera: NodePath) -> float:
    right = (
        camera.get_net_transform().get_quat().get_right()
    )  # Forward is no use when it looks straight down.
    return math.atan2(right.x, -right.y)


def has_map(level: Level) -> bool:
    return any(isinstance(each, Street | Mission) for each in level.fixtures)


class MapDisc:
    def __init__(self, parent: NodePath, level: Level, reach: float = RANGE) -> None:
        self._reach = reach
        self.node = parent.attach_new_node("minimap")
        rim, arrow = MeshBuilder(), MeshBuilder()
        texture, self._corner, self._span = map_texture(level)
        outline = np.array([(0.0, 0.0), *circle(1.0, _SIDES)])
        fan = np.array([(0, 1 + i, 1 + (i + 1) % _SIDES) for i in range(_SIDES)])
        points = np.insert(outline * RADIUS, 1, 0.0, axis=1)
        self._disc = nodes.node_of("map", points, np.ones((len(points), 4)), fan)
        self._disc.set_texture(texture)
        self._disc.reparent_to(self.node)
        self._outline = outline * reach
        nodes.add_texture_coordinates(self._disc, self._outline)
        arc(rim, (0, 0), (RADIUS - 0.003, RADIUS + 0.012), (0, math.tau), GLASS, _SIDES)
        flat(self.node, rim)
        self.blips = nodes.InstanceBatch(self.node, "blips", np.array([(0, 1, 2), (0, 2, 3)]), 2 * _MAX_BLIPS)
        for size, colour in ((1.45, p.BLACK), (1.0, p.WHITE)):
            arrow.face(
                [(x * size, 0, z * size) for x, z in ((0, 0.022), (-0.014, -0.014), (0.014, -0.014))], colour
            )
        self._arrow, self._north = flat(self.node, arrow), Label(self.node, (0, 0), 0.04, "N", align="centre")
        self._garages = [
            (*each.at[:2], *GARAGE_COLOURS[each.kind]) for each in level.fixtures if isinstance(each, Garage)
        ]

    def show(self, centre: Array, yaw: float, heading: float, marks: Sequence[Blip]) -> None:
        """`yaw` is the camera's, which is up on the map, and `heading` is the player's."""
        to_world = np.array([(math.sin(yaw), -math.cos(yaw)), (math.cos(yaw), math.sin(yaw))])
        coordinates = (self._outline @ to_world + centre[:2] - self._corner) / self._span
        data = self._disc.node().modify_geom(0).modify_vertex_data()
        data.modify_array_handle(1).set_data(coordinates.astype(np.float32).tobytes())
        self._arrow.set_r(math.degrees(yaw - heading))
        self._north.node.set_pos(to_world[0, 1] * RADIUS, 0, to_world[1, 1] * RADIUS - 0.012)

        blips: Array = np.array(marks).reshape(-1, 8)
        places = (blips[:, :2] - centre[:2]) @ to_world.T * (RADIUS / self._reach)
        out = np.maximum(np.hypot(*places.T) / (RADIUS - 0.008), 1.0)
        kept = np.flatnonzero((out == 1.0) | (blips[:, 7] > 0))[-_MAX_BLIPS:]
        middles = np.insert(places[kept] / out[kept, None], 1, 0.0, axis=1).repeat(2, axis=0)
        sizes, colours = blips[kept, 6].repeat(2), blips[kept, 2:6].repeat(2, axis=0)
        sizes[::2], colours[::2] = sizes[::2] + 0.006, p.BLACK
        self.blips.show(middles[:, None] + sizes[:, None, None] * _DIAMOND, colours[:, None] * 255)

    def city_blips(self, render_state: CityRenderState, view: MissionView, time: float) -> list[Blip]:
        people, is_wanted = render_state.people, view.status is not None and bool(view.status["stars"])
        own = 0 if view.status is None else view.status["id"]
        colours = {PLAYER: p.TEAL, CHASER: p.ORANGE, POLICE: _POLICE_COLOURS[is_wanted and time % 0.6 < 0.3]}
        shown = ((people["kind"] == PLAYER) | (people["kind"] >= CHASER)) & (people["health"] > 0)
        others = people[shown & (people["id"] != own)]
        blips: list[Blip] = [
            (*garage, 0.014, is_wanted and garage[2:] == GARAGE_COLOURS["respray"])
            for garage in self._garages
        ]
        blips += [
            (
                *mission.at[:2],
                *(PASSED_COLOUR if number in view.passed else NEW_COLOUR),
                0.016,
                number not in view.passed,
            )
            for number, mission in view.open
        ]
        blips += [
            (x, y, *colours[kind], 0.012, kind == PLAYER)
            for (x, y, _), kind in zip(others["position"].tolist(), others["kind"].tolist(), strict=True)
        ]
        return blips if view.goal is None else [*blips, (*view.goal[:2], *GOAL_COLOUR, 0.022, True)]
