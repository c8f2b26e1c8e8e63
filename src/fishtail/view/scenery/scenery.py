"""Puts a level's scenery together, and keeps what has no edge round the camera."""

import functools
from typing import Any

import numpy as np
from panda3d import core as p3d

from fishtail.level.fixtures import Street
from fishtail.level.level import Level
from fishtail.level.parts import Heights, Mesh, Solid
from fishtail.view import palette
from fishtail.view.geometry import nodes
from fishtail.view.geometry.arrays import Array
from fishtail.view.geometry.mesh import MeshBuilder, Polygon, about, area_vector, clipped, rectangle
from fishtail.view.geometry.nodes import NodePath
from fishtail.view.scenery.baked_lighting import Casters, baked
from fishtail.view.scenery.batches import CELL, DECALS, MARKINGS, OUTLINES, SOLIDS, SceneryBatches
from fishtail.view.scenery.blocks import add_block
from fishtail.view.scenery.fixtures import add_fixture
from fishtail.view.scenery.level_art import add_art
from fishtail.view.scenery.liquids import Liquids
from fishtail.view.scenery.road_paint import ROAD_PAINT, paint_streets
from fishtail.view.scenery.sky import ground_haze, sky
from fishtail.view.scenery.start_line import add_start_lines

HAZE_DENSITY = 0.0017  # 1/m

_HORIZON = 2000.0
_TILE, _TILES = 10.0, 24  # of the chequer that shows motion on a bare plane
_SHADOW_LIFT = 0.015
_LARGE_FROM = 600  # parts, of a level with streets
_DETAIL_RANGE, _OUTLINE_RANGE = 170.0, 900.0  # m to the middle of a cell
_STRIPE_FACES = 8
_CHUNK = 20_000  # triangles of terrain in one node


class Scenery:
    def __init__(self, parent: NodePath, level: Level) -> None:
        haze = p3d.Fog("haze")
        haze.set_color(*palette.HAZE[:3])
        haze.set_exp_density(HAZE_DENSITY)
        parent.set_fog(haze)
        self.node = parent.attach_new_node("scenery")
        self._sky = sky(all_round=level.plane is None)
        self._sky.reparent_to(self.node)
        self._plane = _plane(level)
        self._plane.reparent_to(self.node)
        self._veil = self.node.attach_new_node("veil")
        if level.plane:
            _painted(ground_haze(level.plane.height, HAZE_DENSITY), 14).reparent_to(self._veil)
        _fixed_scenery(level).instance_to(self.node)
        self.liquids = Liquids(self.node, level)

    def centre_on(self, eye: Array) -> None:
        x, y, z = eye.tolist()
        self._sky.set_pos(x, y, z)
        self._veil.set_pos(x, y, 0)
        self._plane.set_pos(x - x % (2 * _TILE), y - y % (2 * _TILE), 0)


def _is_large(level: Level) -> bool:
    return len(level.parts) > _LARGE_FROM and any(isinstance(each, Street) for each in level.fixtures)


def _colours(level: Level) -> list[palette.Colour]:
    return [palette.surface_colour(surface.name, surface.loose) for surface in level.surfaces]


def _plane(level: Level) -> NodePath:
    root = p3d.NodePath("plane")
    if level.plane is None:
        return root
    colour, height = _colours(level)[level.surface_id(level.plane.surface)], level.plane.height
    red, green, blue, _ = palette.lit(np.array([colour]), np.array([(0, 0, 1)]))[0]
    sheet, tiles = MeshBuilder(), MeshBuilder()
    sheet.face(rectangle(about(0, _HORIZON), about(0, _HORIZON), height), (red, green, blue, 1))
    if not (level.name in ROAD_PAINT or _is_large(level)):
        for i in range(-_TILES, _TILES):
            for j in range(-_TILES + i % 2, _TILES, 2):
                contrast = 1 + 0.09 * max(1 - np.hypot(i, j) / _TILES, 0)
                square = rectangle((i * _TILE, (i + 1) * _TILE), (j * _TILE, (j + 1) * _TILE), height)
                tiles.face(square, palette.shade((red, green, blue, 1), contrast))
    nodes.glowing(sheet, "sheet").reparent_to(root)
    root.set_bin("background", 10)
    root.set_fog_off(1)
    _painted(nodes.glowing(tiles, "tiles"), 11).reparent_to(root)
    return root


def _painted(node: NodePath, order: int) -> NodePath:
    node.set_bin("background", order)
    node.set_fog_off(1)
    node.set_depth_test(False)
    node.set_depth_write(False)
    return node


@functools.lru_cache(maxsize=4)
def _fixed_scenery(level: Level) -> NodePath:
    root, colours = p3d.NodePath("level"), _colours(level)
    batches = SceneryBatches(_is_large(level))
    height = level.plane.height if level.plane else None
    floor = -np.inf if height is None else height
    if height == 0 and level.name in ROAD_PAINT:
        ROAD_PAINT[level.name](batches.ground)
    elif height == 0 and batches.is_large:
        paint_streets(batches, level)
    bare: dict[Any, Array] = add_art(root, [part for part in level.parts if isinstance(part, Mesh)])
    for part in level.parts:
        if isinstance(part, Solid):
            add_block(batches, part, colours[level.surface_id(part.surface)], height)
        elif isinstance(part, Mesh | Heights):
            _terrain(level, part, bare.get(part)).reparent_to(root)
    for fixture in level.fixtures:
        add_fixture(batches, fixture)
    add_start_lines(batches, level)
    if level.plane:
        tarmac, paint = (
            colours[level.surface_id(level.plane.surface)],
            _paint_by_cell if batches.is_large else _paint,
        )
        paint(root, batches, tarmac, level.plane.height)
    for (column, row, layer), mesh in batches.cells.items():
        if not mesh:
            continue
        parent = _within_range(root, column, row, layer) if batches.is_large and layer != SOLIDS else root
        if layer == MARKINGS:
            _painted(baked(mesh, batches.casters, "markings", 0.0, floor)[0], 13).reparent_to(parent)
            continue
        meshes = baked(
            mesh, Casters() if layer == OUTLINES else batches.casters, "blocks", _SHADOW_LIFT, floor
        )
        for offset, node in enumerate(meshes[: 1 if layer == OUTLINES else 2], start=2 * (layer == DECALS)):
            node.set_depth_offset(offset)
            node.reparent_to(parent)
    return root


def _within_range(root: NodePath, column: int, row: int, layer: int) -> NodePath:
    """A node that is drawn only from near its cell, or for outlines only from afar."""
    switch = p3d.LODNode("detail")
    switch.add_switch(*((_OUTLINE_RANGE, _DETAIL_RANGE) if layer == OUTLINES else (_DETAIL_RANGE, 0.0)))
    switch.set_center(((column + 0.5) * CELL, (row + 0.5) * CELL, 0.0))
    return root.attach_new_node(switch).attach_new_node("cell")


def _paint(root: NodePath, batches: SceneryBatches, colour: palette.Colour, height: float) -> None:
    """What lies on the plane: shadows, and then the ground."""
    everywhere = rectangle(about(0, 1e6), about(0, 1e6), height)
    if batches.casters.volumes:
        _painted(_shadows_on(everywhere, batches.casters, colour), 12).reparent_to(root)
    if batches.ground:
        _painted(baked(batches.ground, batches.casters, "ground", 0.0, height)[0], 13).reparent_to(root)


def _paint_by_cell(root: NodePath, batches: SceneryBatches, colour: palette.Colour, height: float) -> None:
    """The ground's flat tops everywhere, and over them its kerbs and shadows in the cells that are near."""
    faces, tops = list(zip(batches.ground.polygons, batches.ground.colours, strict=True)), MeshBuilder()
    for polygon, own in faces:
        if area_vector(polygon)[2] > 0:
            tops.face(polygon, own)
    if tops:
        _painted(baked(tops, Casters(), "ground", 0.0, height)[0], 11).reparent_to(root)
    boxes = np.array([(np.min(each, axis=0), np.max(each, axis=0)) for each, _ in faces]).reshape(-1, 2, 3)
    for column, row in {key[:2] for key in batches.cells}:
        low, high = np.array([(column, row), (column + 1, row + 1)]) * CELL
        sides = [(1, 0, 0, high[0]), (-1, 0, 0, -low[0]), (0, 1, 0, high[1]), (0, -1, 0, -low[1])]
        for face in np.flatnonzero(((boxes[:, 0, :2] < high) & (boxes[:, 1, :2] > low)).all(axis=1)):
            if len(piece := clipped(faces[face][0], sides)) > 2:
                batches.cells[column, row, MARKINGS].face(piece, faces[face][1])
        shadows = _shadows_on(
            rectangle((low[0], high[0]), (low[1], high[1]), height), batches.casters, colour
        )
        _painted(shadows, 12).reparent_to(_within_range(root, column, row, MARKINGS))


def _shadows_on(ground: Polygon, casters: Casters, colour: palette.Colour) -> NodePath:
    shadows = MeshBuilder()
    red, green, blue = palette.lit(np.array([colour]), np.array([(0, 0, 1)]), 0.0)[0, :3]
    for planes, _ in casters.over(np.array(ground)):
        if len(piece := clipped(ground, planes.tolist())) > 2:
            shadows.face(piece, (red, green, blue, 1))
    return nodes.glowing(shadows, "shadows on the plane")


def _terrain(level: Level, part: Mesh | Heights, only: Array | None) -> NodePath:
    """Flat-shaded by slope, in strips that can be skipped when out of sight. `only` picks triangles."""
    vertices, triangles = part.geometry()
    names = [part.surface] if isinstance(part.surface, str) else part.surface
    choices = np.array([_colours(level)[level.surface_id(name)] for name in names])
    surfaces = getattr(part, "face_surfaces", None)
    if surfaces is not None and "kerb" in names:
        # A road lists its faces along its length, so runs of a kerb's faces are its stripes.
        is_kerb = surfaces == names.index("kerb")
        surfaces = np.where(
            is_kerb & ((np.cumsum(is_kerb) - 1) // _STRIPE_FACES % 2 == 1), len(names), surfaces
        )
        choices = np.vstack([choices, palette.WHITE])
    root, order = p3d.NodePath("terrain"), np.argsort(vertices[triangles[:, 0], 0], kind="stable")
    order = order if only is None else order[np.isin(order, only)]
    for rows in np.array_split(order, -(-len(order) // _CHUNK)) if len(order) else ():
        corners = vertices[triangles[rows]]
        normals = np.cross(corners[:, 1] - corners[:, 0], corners[:, 2] - corners[:, 0])
        normals /= np.maximum(np.linalg.norm(normals, axis=1, keepdims=True), 1e-12) * np.copysign(
            1, normals[:, 2:]
        )
        colours = palette.lit(
            choices[surfaces[rows] if surfaces is not None else np.zeros(len(rows), int)], normals
        )
        colours[:, :3] *= 1 - 0.04 * (rows * 0.618034 % 1)[:, None]  # Facets show motion on even ground.
        indices = np.arange(3 * len(rows)).reshape(-1, 3)
        nodes.node_of("strip", corners.reshape(-1, 3), np.repeat(colours, 3, axis=0), indices).reparent_to(
            root
        )
    root.set_two_sided(True)
    root.set_depth_offset(1)
    return root
