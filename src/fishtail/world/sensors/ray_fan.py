"""Casts a fan of rays from one point: the beams of a lidar, or the pixels of a camera.

It draws the scene into the fan, as a rasteriser does, and does not trace each ray. Each triangle or body is
tried only against the rays whose azimuths it spans, four at a time. The level is drawn from front to back,
so a box that lies behind all that its rays have already hit is skipped whole.

Azimuths are compared as pseudo-angles, which rise from -2 to 2 round the circle and cost one division.
"""

import math
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from fishtail.collision.bvh import MOST_DEPTH, BvhNode, FourTriangles
from fishtail.collision.support import Transform
from fishtail.compute import array_math
from fishtail.compute.expressions import multiply_add
from fishtail.compute.kernels import atomic_add, kernel, outlined_kernel, threaded_kernel
from fishtail.compute.records import Floats, Ints, Record, Table, Vector, Wide, WideVector
from fishtail.compute.simd import LANES, any_of, first_of, lane_numbers, least, load, store, where
from fishtail.compute.simd_records import aligned_table
from fishtail.compute.spans import window
from fishtail.compute.vectors import (
    Axes,
    Vec3,
    absolute,
    axes_of,
    cross,
    dot,
    put,
    quat,
    to_local,
    to_world,
    vec,
)
from fishtail.vehicle.tables import LEVEL_ID, NO_BODY
from fishtail.world.query_kernels import NOTHING as NO_ID
from fishtail.world.sensors.bodies import (
    code_of,
    distance_to_capsule,
    distance_to_shape,
    list_bodies,
    seen_in,
)
from fishtail.world.sensors.tables import (
    FIRST_SURFACE,
    ID_UNIT,
    NOTHING,
    PERSON_LABEL,
    Surroundings,
    Viewpoint,
)

_BINS = 2048  # of pseudo-angle
_EDGE_SLACK = 1e-9  # in barycentric units; it closes the seams between triangles


class FanParams(Record):
    at: Vector  # from the chassis centre
    forward: Vector  # its axes, in the vehicle's frame
    left: Vector
    up: Vector
    reach: float
    lowest: float  # the tangents of all its elevations lie between these
    highest: float
    columns: int
    blocks: int  # of four columns, in each layer


class FourRays(Record):
    direction: WideVector


class Layer(Record):
    lowest: float
    highest: float


class Fan(NamedTuple):
    params: Table[FanParams]
    rays: Table[FourRays]  # layer by layer, from right to left
    layers: Table[Layer]
    firsts: NDArray[np.int32]  # for each bin, the first block that is not wholly before it
    ends: NDArray[np.int32]  # and the first that is wholly after it


class Spans(Record):
    """Bounds on four things, as the sensor sees them."""

    distance: Wide  # the least; infinite for one that cannot be seen, or has been drawn
    right: Wide  # bins of pseudo-angle. One that lies across the rear has its right past its left.
    left: Wide
    near: Wide  # from the sensor's upright axis
    far: Wide
    bottom: Wide
    top: Wide
    child: Wide


class Cones(Record):
    """Four triangles as seen from the sensor. A ray hits one if it is inside all three of its planes."""

    first: WideVector
    second: WideVector
    third: WideVector
    volume: Wide  # over the sum of a ray's three dots, it is the distance


class FanScratch(NamedTuple):
    distances: Floats
    codes: Floats
    spans: Table[Spans]  # one for each depth of the tree
    cones: Table[Cones]


class FanResults(NamedTuple):
    """By viewpoint, layer and column. The last two are empty if they are not wanted."""

    distances: NDArray[np.float32]
    labels: NDArray[np.uint16]
    ids: NDArray[np.int32]


def new_fan(directions: Floats, at: Vec3, axes: Axes, reach: float) -> Fan:
    """`directions` is (layers, columns, 3). A column has one azimuth, and they rise from right to left."""
    columns = directions.shape[1]
    directions = np.pad(directions, ((0, 0), (0, -columns % LANES), (0, 0)), mode="edge")
    rays = aligned_table(FourRays, directions[..., 0].size // LANES)
    rays["direction"] = directions.reshape(-1, LANES, 3).transpose(0, 2, 1)
    tangents = directions[..., 2] / array_math.hypot(directions[..., 0], directions[..., 1])
    layers = Layer.table(len(directions))
    layers["lowest"], layers["highest"] = tangents.min(axis=1), tangents.max(axis=1)
    x, y, _ = directions[0].T
    bins = ((np.copysign(1 - x / (np.abs(x) + np.abs(y)), y) + 2) * (_BINS / 4)).reshape(-1, LANES)
    firsts = np.searchsorted(bins[:, -1], np.arange(_BINS + 1) - 1e-6)
    ends = np.searchsorted(bins[:, 0], np.arange(_BINS + 1) + 1 + 1e-6)
    params = FanParams.table(1)
    params[0] = (at, *axes, reach, tangents.min(), tangents.max(), columns, len(bins))
    return Fan._make((params, rays, layers, firsts.astype(np.int32), ends.astype(np.int32)))


def new_fan_scratch(fan: Fan) -> FanScratch:
    buffers: Any = (aligned_table(FourRays, -(-len(fan.rays) // 3)).view(float) for _ in range(2))
    return FanScratch._make((*buffers, aligned_table(Spans, MOST_DEPTH + 1), aligned_table(Cones, 1)))


@threaded_kernel
def cast_fans(around: Surroundings, fan: Fan, scratch: FanScratch, results: FanResults, taken: Ints) -> None:
    """From each viewpoint that no other thread has `taken`."""
    params, layers = fan.params[0], len(fan.layers)
    while True:
        number = atomic_add(taken, 1)
        if number >= len(around.viewpoints):
            return
        _cast_fan(around, fan, scratch, around.viewpoints[number])
        for layer in range(layers):
            start, source = (number * layers + layer) * params.columns, layer * params.blocks * LANES
            ranges = window(results.distances, start, params.columns)
            found = window(scratch.distances, source, params.columns)
            for column in range(len(ranges)):
                ranges[column] = found[column]
            for column in range(params.columns if len(results.ids) else 0):
                code = int(scratch.codes[source + column])
                results.labels[start + column] = code % ID_UNIT
                results.ids[start + column] = NO_ID if code == NOTHING else code // ID_UNIT


@kernel
def _cast_fan(around: Surroundings, fan: Fan, scratch: FanScratch, viewpoint: Viewpoint) -> None:
    params, extent = fan.params[0], around.terrain.extent[0]
    body, own = around.bodies[max(viewpoint.body, 0)], around.body_params[viewpoint.params]
    axes = axes_of(quat(body.orientation))
    origin = vec(body.position) + to_world(axes, vec(own.centre) + vec(params.at))
    axes = Axes(
        to_world(axes, vec(params.forward)), to_world(axes, vec(params.left)), to_world(axes, vec(params.up))
    )
    sees = viewpoint.body != NO_BODY and abs(dot(origin, axes.up)) < math.inf
    height, up = origin.z - extent.plane_height, Vec3(axes.forward.z, axes.left.z, axes.up.z)
    if not (sees and height >= 0.0):
        height = math.inf
    for block in range(len(fan.rays)):
        fall = -dot(vec(fan.rays[block].direction), up)
        hits = height < fall * params.reach
        store(
            _four(scratch.distances, block),
            where(hits, height / fall, params.reach) if any_of(hits) else params.reach,
        )
        store(_four(scratch.codes, block), where(hits, _level_code(extent.plane_surface), NOTHING))
    if sees:
        if len(around.bvh.nodes):
            _draw_level(around, fan, scratch, Transform(axes, origin))
        _draw_bodies(around, fan, scratch, Transform(axes, origin), viewpoint)


@kernel
def _four(buffer: Floats, block: int) -> Floats:
    return window(buffer, block * LANES, LANES)


@kernel
def _level_code(surface: float) -> float:
    return surface + (FIRST_SURFACE + LEVEL_ID * ID_UNIT)


@kernel
def _bin_of(x: float, y: float) -> float:
    return (math.copysign(1.0 - x / (abs(x) + abs(y) + 1e-300), y) + 2.0) * (_BINS / 4)


@kernel
def _is_within(lowest: float, highest: float, near: float, far: float, bottom: float, top: float) -> bool:
    """Whether rays whose tangents are between the first two may meet what lies within the rest."""
    return (top >= min(lowest * near, lowest * far)) & (bottom <= max(highest * near, highest * far))


@kernel
def _layer_meets(layer: Layer, spans: Spans, i: int) -> bool:
    return _is_within(layer.lowest, layer.highest, spans.near[i], spans.far[i], spans.bottom[i], spans.top[i])


@kernel
def _blocks_of(fan: Fan, spans: Spans, i: int) -> tuple[int, int]:
    """The first and the end, which goes on past the last block for what lies across the rear."""
    first, end = fan.firsts[int(spans.right[i])], fan.ends[int(spans.left[i])]
    return first, end + fan.params[0].blocks * (spans.right[i] > spans.left[i])


@kernel
def _wrapped(block: int, blocks: int) -> int:
    return block - blocks if block >= blocks else block


@kernel
def _span_cylinders(
    spans: Spans, params: FanParams, centre: Vec3, radius: float, half: float, distance: float
) -> None:
    """Of upright cylinders in the sensor's frame, in lanes."""
    x, y, z = centre
    squared = x * x + y * y
    tangent, apart = math.sqrt(max(squared - radius * radius, 0.0)), math.sqrt(squared)
    near, far = max(apart - radius, 0.0), apart + radius
    is_seen = (distance < params.reach) & _is_within(
        params.lowest, params.highest, near, far, z - half, z + half
    )
    store(spans.distance, where(is_seen, distance, math.inf))
    is_beside = apart > radius
    store(spans.right, where(is_beside, _bin_of(x * tangent + y * radius, y * tangent - x * radius), 0.0))
    store(spans.left, where(is_beside, _bin_of(x * tangent - y * radius, y * tangent + x * radius), _BINS))
    store(spans.near, near)
    store(spans.far, far)
    store(spans.bottom, z - half)
    store(spans.top, z + half)


@kernel
def _span_boxes(spans: Spans, params: FanParams, node: BvhNode, frame: Transform) -> None:
    offset, half, up = vec(node.centre) - frame.origin, vec(node.half), frame.axes.up
    x, y, z = absolute(offset) - half
    gap = Vec3(max(x, 0.0), max(y, 0.0), max(z, 0.0))
    radius = math.sqrt(half.x * half.x + half.y * half.y) + half.z * math.sqrt(up.x * up.x + up.y * up.y)
    centre, height = to_local(frame.axes, offset), dot(half, absolute(up))
    _span_cylinders(spans, params, centre, radius + 1e-9, height + 1e-9, math.sqrt(dot(gap, gap)))
    store(spans.child, load(node.child))


@kernel
def _is_exposed(fan: Fan, scratch: FanScratch, spans: Spans, i: int, distance: float) -> bool:
    """Whether any ray toward it has yet to hit something nearer than `distance`."""
    (first, end), blocks = _blocks_of(fan, spans, i), fan.params[0].blocks
    for layer in range(len(fan.layers)):
        if _layer_meets(fan.layers[layer], spans, i):
            for block in range(first, end):
                if any_of(
                    load(_four(scratch.distances, layer * blocks + _wrapped(block, blocks))) > distance
                ):
                    return True
    return False


@kernel
def _draw_level(around: Surroundings, fan: Fan, scratch: FanScratch, frame: Transform) -> None:
    nodes, depth, child = around.bvh.nodes, -1, 0
    while True:
        if child < len(nodes):
            depth += 1
            _span_boxes(scratch.spans[depth], fan.params[0], nodes[child], frame)
        else:
            _draw_triangles(fan, scratch, around.bvh.triangles[child - len(nodes)], frame)
        child = -1
        while child < 0:
            spans = scratch.spans[depth]
            distances = load(spans.distance)
            distance = least(distances)
            if not distance < math.inf:
                if depth == 0:
                    return
                depth -= 1
                continue
            i = first_of(distances == distance)
            store(spans.distance, where(lane_numbers() == i, math.inf, distances))
            if _is_exposed(fan, scratch, spans, i, distance):
                child = int(spans.child[i])


@kernel
def _span_triangles(spans: Spans, params: FanParams, a: Vec3, b: Vec3, c: Vec3) -> bool:
    """Return which may be seen."""
    low = Vec3(min(min(a.x, b.x), c.x), min(min(a.y, b.y), c.y), min(min(a.z, b.z), c.z))
    high = Vec3(max(max(a.x, b.x), c.x), max(max(a.y, b.y), c.y), max(max(a.z, b.z), c.z))
    near, far = (
        max(max(max(low.x, -high.x), max(low.y, -high.y)), 0.0),
        max(-low.x, high.x) + max(-low.y, high.y),
    )
    is_seen = _is_within(params.lowest, params.highest, near, far, low.z - 1e-9, high.z + 1e-9)
    if any_of(is_seen):
        first, second, third = _bin_of(a.x, a.y), _bin_of(b.x, b.y), _bin_of(c.x, c.y)
        right, left = min(min(first, second), third), max(max(first, second), third)
        is_beside = left - right < _BINS / 2 - 1
        store(spans.right, where(is_beside, right, 0.0))
        store(spans.left, where(is_beside, left, _BINS))
        store(spans.near, near)
        store(spans.far, far)
        store(spans.bottom, low.z - 1e-9)
        store(spans.top, high.z + 1e-9)
    return is_seen


@kernel
def _draw_triangles(fan: Fan, scratch: FanScratch, four: FourTriangles, frame: Transform) -> None:
    params, spans, cones = fan.params[0], scratch.spans[MOST_DEPTH], scratch.cones[0]
    a = to_local(frame.axes, vec(four.a) - frame.origin)
    b = to_local(frame.axes, vec(four.b) - frame.origin)
    c = to_local(frame.axes, vec(four.c) - frame.origin)
    is_left = _span_triangles(spans, params, a, b, c)
    if not any_of(is_left):
        return
    volume = dot(a, cross(b, c))
    side = math.copysign(1.0, volume)
    put(cones.first, cross(b, c) * side)
    put(cones.second, cross(c, a) * side)
    put(cones.third, cross(a, b) * side)
    store(cones.volume, abs(volume))
    is_left &= abs(volume) > 1e-18
    while any_of(is_left):
        i = first_of(is_left)
        is_left &= lane_numbers() != i
        (first, end), code, size = _blocks_of(fan, spans, i), _level_code(four.surface[i]), cones.volume[i]
        planes = Axes(_lane_of(cones.first, i), _lane_of(cones.second, i), _lane_of(cones.third, i))
        for layer in range(len(fan.layers)):
            for block in range(first, end if _layer_meets(fan.layers[layer], spans, i) else first):
                at = layer * params.blocks + _wrapped(block, params.blocks)
                u, v, w = to_local(planes, vec(fan.rays[at].direction))
                whole = u + v + w
                is_inside = multiply_add(whole, _EDGE_SLACK, min(min(u, v), w)) > 0.0
                _keep_nearer(scratch, at, where(is_inside, size / whole, math.inf), code)


@kernel
def _lane_of(vectors: Floats, i: int) -> Vec3:
    return Vec3(vectors[0, i], vectors[1, i], vectors[2, i])


@kernel
def _keep_nearer(scratch: FanScratch, at: int, distance: float, code: float) -> None:
    distances, codes = _four(scratch.distances, at), _four(scratch.codes, at)
    store(codes, where(distance < load(distances), code, load(codes)))
    store(distances, min(load(distances), distance))


@outlined_kernel
def _span_ball(fan: Fan, scratch: FanScratch, centre: Vec3, radius: float) -> tuple[int, int]:
    """The blocks that may see a ball in the sensor's frame. Its span is left in the first of `spans`."""
    spans, distance, zero = scratch.spans[0], math.sqrt(dot(centre, centre)) - radius, 0.0 * lane_numbers()
    _span_cylinders(
        spans, fan.params[0], Vec3(zero, zero, zero) + centre, radius + zero, radius + zero, distance + zero
    )
    if spans.distance[0] < math.inf and _is_exposed(fan, scratch, spans, 0, distance):
        return _blocks_of(fan, spans, 0)
    return 0, 0


@kernel
def _draw_bodies(
    around: Surroundings, fan: Fan, scratch: FanScratch, frame: Transform, viewpoint: Viewpoint
) -> None:
    reach, blocks = fan.params[0].reach, fan.params[0].blocks
    for row in window(
        around.tree.found, 0, list_bodies(around, viewpoint, frame.origin, Vec3(reach, reach, reach))
    ):
        body, params = (
            around.bodies[viewpoint.first_body + row],
            around.body_params[viewpoint.first_params + row],
        )
        offset, axes = vec(body.position) - frame.origin, axes_of(quat(body.orientation))
        first, end = _span_ball(fan, scratch, to_local(frame.axes, offset), params.radius)
        origin, turn = to_local(axes, offset * -1.0), seen_in(axes, frame.axes)
        for layer in range(len(fan.layers)):
            for block in range(first, end if _layer_meets(fan.layers[layer], scratch.spans[0], 0) else first):
                at = layer * blocks + _wrapped(block, blocks)
                direction = to_world(turn, vec(fan.rays[at].direction))
                _keep_nearer(
                    scratch, at, distance_to_shape(around, params.shape, origin, direction), code_of(params)
                )
    for person in around.people:
        if person.group == around.body_params[viewpoint.params].group:
            centre, axis = (
                to_local(frame.axes, vec(person.centre) - frame.origin),
                to_local(frame.axes, vec(person.axis)),
            )
            first, end = _span_ball(fan, scratch, centre, person.half_length + person.radius)
            for layer in range(len(fan.layers)):
                for block in range(first, end):
                    at = layer * blocks + _wrapped(block, blocks)
                    distance = distance_to_capsule(
                        centre * -1.0, vec(fan.rays[at].direction), axis, person.half_length, person.radius
                    )
                    _keep_nearer(scratch, at, distance, float(person.id * ID_UNIT + PERSON_LABEL))
