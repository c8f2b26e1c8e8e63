"""Draws what lies round a vehicle from straight above, into a grid that turns with its heading."""

import math
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from fishtail.collision.bvh import FourTriangles
from fishtail.collision.support import Transform
from fishtail.collision.terrain import NO_SOLID, SOLID_PLANES, span_in_slab
from fishtail.compute.kernels import atomic_add, kernel, outlined_kernel, threaded_kernel
from fishtail.compute.records import Floats, Ints, Record, Table
from fishtail.compute.simd import LANES, any_of, first_of, lane_numbers, load, store, where
from fishtail.compute.spans import window
from fishtail.compute.vectors import (
    UP,
    Axes,
    Vec3,
    absolute,
    add_scaled,
    axes_of,
    clamp,
    cross,
    dot,
    length,
    quat,
    to_local,
    to_world,
    vec,
)
from fishtail.vehicle.tables import NO_BODY
from fishtail.world.sensors.bodies import code_of, distance_to_shape, list_bodies, seen_in
from fishtail.world.sensors.tables import (
    FIRST_SURFACE,
    ID_UNIT,
    NOTHING,
    PERSON_LABEL,
    Surroundings,
    Viewpoint,
)

_STEEP = 0.3  # the upward share of a normal, below which a face could slip between the cells' middles
_DEEP = 1e4  # m


class GridParams(Record):
    ahead: float  # of the grid's middle, from the chassis centre
    left: float
    cell: float
    clearance: float
    size: int
    stride: int  # of a row in the scratch, which is whole lanes


class GridScratch(NamedTuple):
    heights: Floats
    labels: Floats
    stack: Ints


class GridResults(NamedTuple):
    heights: NDArray[np.float32]
    labels: NDArray[np.uint16]


class _Canvas(NamedTuple):
    """The cell (i, j) is `cell` times i behind the frame's origin, and `cell` times j to its right."""

    frame: Transform
    cell: float
    clearance: float
    size: int
    stride: int
    heights: Floats
    labels: Floats


@threaded_kernel
def draw_grids(
    around: Surroundings, grid: Table[GridParams], scratch: GridScratch, results: GridResults, taken: Ints
) -> None:
    """From each viewpoint that no other thread has `taken`."""
    params = grid[0]
    while True:
        number = atomic_add(taken, 1)
        if number >= len(around.viewpoints):
            return
        _draw_grid(around, params, scratch, around.viewpoints[number])
        for i in range(params.size):
            for j in range(params.size):
                at, source = (number * params.size + i) * params.size + j, i * params.stride + j
                results.labels[at] = int(scratch.labels[source])
                results.heights[at] = scratch.heights[source] if scratch.labels[source] else 0.0


@kernel
def _draw_grid(around: Surroundings, params: GridParams, scratch: GridScratch, viewpoint: Viewpoint) -> None:
    body, own = around.bodies[max(viewpoint.body, 0)], around.body_params[viewpoint.params]
    axes, extent, reach = (
        axes_of(quat(body.orientation)),
        around.terrain.extent[0],
        (params.size - 1) * params.cell / 2,
    )
    # On its nose or its tail, its heading is where its roof or its floor faces.
    x, y, _ = axes.forward if abs(axes.forward.z) < 0.999 else axes.up * -axes.forward.z
    forward = Vec3(x, y, 0.0) * (1.0 / length(Vec3(x, y, 0.0)))
    level = Axes(forward, cross(UP, forward), UP)
    middle = (
        vec(body.position)
        + to_world(axes, vec(own.centre))
        + to_world(level, Vec3(params.ahead, params.left, 0.0))
    )
    sees = viewpoint.body != NO_BODY and abs(dot(middle, forward)) < math.inf
    floor = extent.plane_height - middle.z
    has_floor = sees and -_DEEP < floor <= params.clearance
    for at in range(params.size * params.stride):
        scratch.heights[at] = floor if has_floor else -_DEEP
        scratch.labels[at] = FIRST_SURFACE + extent.plane_surface if has_floor else NOTHING
    if not sees:
        return
    frame = Transform(level, middle + to_world(level, Vec3(reach, reach, 0.0)))
    canvas = _Canvas(
        frame, params.cell, params.clearance, params.size, params.stride, scratch.heights, scratch.labels
    )
    side = (reach + params.cell) * (abs(forward.x) + abs(forward.y))
    _draw_level(around, canvas, scratch.stack, middle, side)
    for row in window(around.tree.found, 0, list_bodies(around, viewpoint, middle, Vec3(side, side, 400.0))):
        _draw_body(around, canvas, viewpoint, row)
    for person in around.people:
        centre, half = (
            _in_cells(canvas, vec(person.centre)),
            person.half_length * abs(person.axis[2]) + person.radius,
        )
        if person.group == own.group and centre.z - half <= params.clearance:
            _mark(canvas, centre.x, centre.y, centre.z + half, PERSON_LABEL)


@kernel
def _in_cells(canvas: _Canvas, point: Vec3) -> Vec3:
    x, y, z = to_local(canvas.frame.axes, point - canvas.frame.origin)
    return Vec3(x * (-1.0 / canvas.cell), y * (-1.0 / canvas.cell), z)


@kernel
def _cells_between(canvas: _Canvas, low: float, high: float) -> tuple[int, int]:
    return math.ceil(clamp(low - 1e-9, 0.0, canvas.size)), math.floor(
        clamp(high + 1.0 + 1e-9, 0.0, canvas.size)
    )


@outlined_kernel
def _mark(canvas: _Canvas, i: float, j: float, height: float, label: float) -> None:
    """Raise the cell that holds a point."""
    if min(i, j) >= -0.5 and max(i, j) < canvas.size - 0.5:
        at, height = int(i + 0.5) * canvas.stride + int(j + 0.5), min(height, canvas.clearance)
        if height > canvas.heights[at]:
            canvas.heights[at], canvas.labels[at] = height, label


@kernel
def _raise_four(canvas: _Canvas, i: int, j: int, is_hit: bool, height: float, label: float) -> None:
    at = i * canvas.stride + j
    heights, labels = window(canvas.heights, at, LANES), window(canvas.labels, at, LANES)
    is_hit &= height >= load(heights)
    store(heights, where(is_hit, height, load(heights)))
    store(labels, where(is_hit, label, load(labels)))


@kernel
def _draw_level(around: Surroundings, canvas: _Canvas, stack: Ints, middle: Vec3, side: float) -> None:
    nodes, depth, stack[0] = around.bvh.nodes, int(len(around.bvh.nodes) > 0), 0
    while depth:
        depth -= 1
        if stack[depth] >= len(nodes):
            for i in range(LANES):
                _draw_triangle(around, canvas, around.bvh.triangles[stack[depth] - len(nodes)], i)
            continue
        node = nodes[stack[depth]]
        x, y, _ = absolute(vec(node.centre) - middle) - vec(node.half)
        is_left = max(x, y) <= side
        while any_of(is_left):
            stack[depth], depth = int(node.child[first_of(is_left)]), depth + 1
            is_left &= lane_numbers() != first_of(is_left)


@kernel
def _draw_triangle(around: Surroundings, canvas: _Canvas, four: FourTriangles, lane: int) -> None:
    a = _in_cells(canvas, Vec3(four.a[0, lane], four.a[1, lane], four.a[2, lane]))
    b = _in_cells(canvas, Vec3(four.b[0, lane], four.b[1, lane], four.b[2, lane]))
    c = _in_cells(canvas, Vec3(four.c[0, lane], four.c[1, lane], four.c[2, lane]))
    label, solid, (x, y, area) = (
        FIRST_SURFACE + four.surface[lane],
        int(four.solid[lane]),
        cross(b - a, c - a),
    )
    is_overhead = min(a.z, b.z, c.z) > canvas.clearance
    if abs(area) * canvas.cell <= _STEEP * length(Vec3(x, y, area * canvas.cell)) and not is_overhead:
        for start, end in ((a, b), (b, c), (c, a)):
            _draw_edge(canvas, start, end, label)
    if abs(area) < 1e-9 or (is_overhead and solid == NO_SOLID):
        return
    rows = _cells_between(canvas, min(a.x, b.x, c.x), max(a.x, b.x, c.x))
    first, end_column = _cells_between(canvas, min(a.y, b.y, c.y), max(a.y, b.y, c.y))
    ab, ac = (b - a) * (1.0 / area), (c - a) * (1.0 / area)
    for i in range(rows[0], rows[1]):
        for j in range(first & -LANES, end_column, LANES):
            down, across = i - a.x, lane_numbers() + (j - a.y)
            u, v = down * ac.y - across * ac.x, across * ab.x - down * ab.y
            is_hit, height = min(min(u, v), 1.0 - u - v) > -1e-9, a.z + u * (b.z - a.z) + v * (c.z - a.z)
            is_low = height <= canvas.clearance
            if solid != NO_SOLID and any_of(is_hit & (height > canvas.clearance)):
                is_low |= _is_in_solid(around, canvas, solid, i, j)
            _raise_four(canvas, i, j, is_hit & is_low, min(height, canvas.clearance), label)


@kernel
def _cell_middles(canvas: _Canvas, i: int, j: int, height: float) -> Vec3:
    """Of four cells, in the canvas's frame."""
    zero = 0.0 * lane_numbers()
    return Vec3(zero - i * canvas.cell, (lane_numbers() + j) * -canvas.cell, zero + height)


@kernel
def _is_in_solid(around: Surroundings, canvas: _Canvas, solid: int, i: int, j: int) -> bool:
    """At the clearance. So a tall block is filled in, and a bridge is left out."""
    point = to_world(canvas.frame.axes, _cell_middles(canvas, i, j, canvas.clearance)) + canvas.frame.origin
    outside = lane_numbers() - math.inf
    for plane in window(around.terrain.solids, solid * SOLID_PLANES, SOLID_PLANES):
        outside = max(outside, dot(point, vec(plane.normal)) - plane.offset)
    return outside <= 0.0


@outlined_kernel
def _draw_edge(canvas: _Canvas, start: Vec3, end: Vec3, label: float) -> None:
    step, middle = end - start, (canvas.size - 1) / 2
    rows, columns = (
        span_in_slab(start.x - middle, step.x, middle + 0.5),
        span_in_slab(start.y - middle, step.y, middle + 0.5),
    )
    first, last = max(rows[0], columns[0], 0.0), min(rows[1], columns[1], 1.0)
    if first <= last:
        steps = int(2.0 * (last - first) * max(abs(step.x), abs(step.y))) + 1
        for number in range(steps + 1):
            i, j, height = add_scaled(start, step, first + (last - first) * number / steps)
            _mark(canvas, i, j, height, label)


@kernel
def _draw_body(around: Surroundings, canvas: _Canvas, viewpoint: Viewpoint, row: int) -> None:
    body, params = around.bodies[viewpoint.first_body + row], around.body_params[viewpoint.first_params + row]
    axes, centre, reach = (
        axes_of(quat(body.orientation)),
        _in_cells(canvas, vec(body.position)),
        params.radius / canvas.cell,
    )
    turn, start = seen_in(axes, canvas.frame.axes), to_local(axes, canvas.frame.origin - vec(body.position))
    if (
        centre.z + dot(turn.up, vec(params.box_centre)) - dot(absolute(turn.up), vec(params.box_half))
        > canvas.clearance
    ):
        return
    label, above, zero = code_of(params) % ID_UNIT, centre.z + params.radius + 1.0, 0.0 * lane_numbers()
    rows, columns = (
        _cells_between(canvas, centre.x - reach, centre.x + reach),
        _cells_between(canvas, centre.y - reach, centre.y + reach),
    )
    for i in range(rows[0], rows[1]):
        for j in range(columns[0] & -LANES, columns[1], LANES):
            origin = to_world(turn, _cell_middles(canvas, i, j, above)) + start
            distance = distance_to_shape(around, params.shape, origin, Vec3(zero, zero, zero) - turn.up)
            _raise_four(canvas, i, j, distance < math.inf, min(above - distance, canvas.clearance), label)
    _mark(canvas, centre.x, centre.y, centre.z, label)  # so that one smaller than a cell still shows
