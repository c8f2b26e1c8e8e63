"""Lays a road along a centre line: tarmac, kerbs, verges, the land round it, a route and a starting grid."""

from typing import Any

import numpy as np

from fishtail.compute import array_math
from fishtail.compute.records import Floats
from fishtail.level.parts import Mesh, Part, Plane
from fishtail.level.pieces import Piece
from fishtail.level.roads.centre_line import CentreLine, smoothed
from fishtail.level.roads.grid import marker_on, starting_grid
from fishtail.level.roads.terrain import RoadHeightField, batches
from fishtail.level.routes import Route

_KERB_WIDTH, _KERB_HEIGHT = 1.0, 0.025  # m, on a road of full size
_VERGE_WIDTH, _VERGE_DROP = 4.0, 0.1
_FULL_SIZE = 10.0  # m of width
_RUN_OUT_STATIONS = 10  # of road past each end of an open line

# Across the road from left to right, the columns of vertices.
_FOOT, _CREST = [0, 8], [1, 7]
_STRIP_SURFACES = np.array([2, 1, 0, 0, 0, 0, 1, 2], np.int32)  # of road, kerb and verge


def road(
    line: CentreLine, surface: str = "tarmac", verge: str = "grass", wall_height: float | None = None
) -> Piece:
    line, scale = smoothed(line), line.scale
    paved = line if line.closed else _with_run_outs(line)
    height_field = RoadHeightField(paved, scale)
    size = min(line.width / _FULL_SIZE, 1.0)
    sections = _cross_sections(paved, height_field, size)
    centre = height_field.beside(paved.points[:, None, :2])[:, 0]
    centre = centre if line.closed else centre[_RUN_OUT_STATIONS:-_RUN_OUT_STATIONS]
    route = Route(
        np.column_stack([line.points[:, :2], centre]),
        line.left,
        line.right,
        closed=line.closed,
        banking=line.banking,
    )
    ground = _ground(sections, height_field, verge, _VERGE_DROP * size, line.closed)
    walls = _walls(sections, paved, height_field, size, wall_height) if wall_height else []
    return Piece(
        [*ground, _ribbon(sections, line.closed, height_field.is_flat, (surface, "kerb", verge)), *walls],
        starting_grid(route, scale),
        {"start": marker_on(route, 0.0)},
        {"main": route},
    )


def _with_run_outs(line: CentreLine) -> CentreLine:
    count, points = _RUN_OUT_STATIONS, line.points
    steps = np.arange(1, count + 1)[:, None]
    before, after = (
        points[0] + steps[::-1] * (points[0] - points[1]),
        points[-1] + steps * (points[-1] - points[-2]),
    )
    left, right, banking = (np.pad(each, count, "edge") for each in (line.left, line.right, line.banking))
    return CentreLine(np.vstack([before, points, after]), left, right, False, banking)


def _cross_sections(line: CentreLine, height_field: RoadHeightField, size: float) -> Floats:
    """The (stations, 9, 3) vertices of verges, kerbs and road."""
    kerb, verge = _KERB_WIDTH * size, (_KERB_WIDTH + _VERGE_WIDTH) * size
    left, right = line.left, -line.right
    paved = np.linspace(left, right, 5)
    offsets = np.column_stack([left + verge, left + kerb, *paved, right - kerb, right - verge])
    places = line.points[:, None, :2] + offsets[..., None] * line.normals[:, None]
    heights = height_field.beside(places) + height_field.rise_at(
        offsets, np.arange(len(offsets))[:, None], kerb
    )
    # At a crossing, or inside a bend tighter than the road is wide, a kerb would stand on the tarmac.
    intrudes = _clearance(line, height_field, places[:, _CREST], verge) < 0.7 * kerb
    for _ in range(2):
        intrudes |= np.roll(intrudes, 1, axis=0) | np.roll(intrudes, -1, axis=0)
    heights[:, _CREST] += np.where(intrudes, -2 * _KERB_HEIGHT, _KERB_HEIGHT) * size
    heights[:, _FOOT] -= _VERGE_DROP * size
    return np.concatenate([places, heights[..., None]], axis=-1)


def _clearance(line: CentreLine, height_field: RoadHeightField, places: Floats, reach: float) -> Floats:
    """How far each of (stations, k, 2) places is outside the tarmac of its deck."""
    clearance, normals = np.empty(places.shape[:2]), line.normals
    for rows, near in batches(line, 2 * max(line.left.max(), line.right.max()) + reach):
        dx, dy = (places[rows, :, axis, None] - line.points[near, axis] for axis in range(2))
        to_left = dx * normals[near, 0] + dy * normals[near, 1] > 0
        outside = array_math.hypot(dx, dy) - np.where(to_left, line.left[near], line.right[near])
        clearance[rows] = np.where(height_field.same_deck(rows, near)[:, None], outside, np.inf).min(axis=-1)
    return clearance


def _walls(
    sections: Floats, line: CentreLine, height_field: RoadHeightField, size: float, height: float
) -> list[Part]:
    """Sheets on the kerbs' outer edges, with gaps where they would stand on another stretch."""
    feet, kerb = sections[:, _CREST] - (0, 0, 2 * _KERB_HEIGHT * size), _KERB_WIDTH * size
    is_clear = _clearance(line, height_field, feet[..., :2], (_KERB_WIDTH + _VERGE_WIDTH) * size) > 0.7 * kerb
    stands = is_clear & np.roll(is_clear, -1, axis=0)
    stands[-1] &= line.closed
    numbers = np.arange(is_clear.size).reshape(is_clear.shape)
    a, b, up = numbers[stands], np.roll(numbers, -1, axis=0)[stands], numbers.size
    triangles: Any = np.column_stack([a, b, b + up, a, b + up, a + up]).reshape(-1, 3)
    vertices = np.concatenate([feet, sections[:, _CREST] + (0, 0, height)]).reshape(-1, 3)
    return [Mesh(vertices, triangles, "concrete")] if len(triangles) else []


def _ground(
    sections: Floats, height_field: RoadHeightField, surface: str, drop: float, closed: bool
) -> list[Part]:
    """The land. The verges of `sections`, and the ends of an open road, are brought down to meet it."""
    rim = np.zeros(sections.shape[:2], np.bool_)
    rim[:, _FOOT] = ~height_field.on_bridge[:, None]
    rim[[0, -1]] |= not closed
    if height_field.is_flat:
        sections[rim, 2] = sections[0, _FOOT[0], 2]
        return [Plane(sections[0, _FOOT[0], 2], surface)]
    land = height_field.land(surface, (sections[:, 1:-1] - (0, 0, drop)).reshape(-1, 3))
    sections[rim, 2] = np.minimum(land.heights_at(sections[rim, :2]), sections[rim, 2])
    mesh = land.mesh()
    return [Plane(mesh.vertices[:, 2].min() - drop, surface), mesh]


def _ribbon(sections: Floats, closed: bool, is_flat: bool, surfaces: tuple[str, str, str]) -> Mesh:
    strips = _STRIP_SURFACES
    if is_flat:
        sections, strips = np.delete(sections, [3, 4, 5], axis=1), np.delete(strips, [3, 4, 5])
    vertices = sections.reshape(-1, 3)
    grid = np.arange(len(vertices), dtype=np.int32).reshape(sections.shape[:2])
    grid = np.vstack([grid, grid[:1]]) if closed else grid
    a, b, c, d = grid[:-1, :-1], grid[:-1, 1:], grid[1:, 1:], grid[1:, :-1]
    triangles = np.stack([a, b, c, a, c, d], axis=-1).reshape(-1, 3)
    face_surfaces = np.tile(np.repeat(strips, 2), len(a))
    u, v = (vertices[triangles[:, corner]] - vertices[triangles[:, 0]] for corner in (1, 2))
    normals = np.cross(u, v)
    # A folded edge turns triangles over, and leaves some with no area.
    triangles = np.where(normals[:, 2:] < 0, triangles[:, ::-1], triangles)
    kept = np.abs(normals[:, 2]) > 1e-9
    return Mesh(vertices, triangles[kept], surfaces, face_surfaces[kept])
