"""Nail strips. Each tyre's path is swept over the tick, so no speed tunnels through a strip."""

from typing import Any

import numpy as np

from fishtail.city.context import CityContext
from fishtail.city.crowds.perception import is_driven
from fishtail.city.spatial.geometry import heading_vector
from fishtail.city.spatial.spatial_hash import query_circle
from fishtail.city.state.row_view import row_at
from fishtail.city.state.tables import NOBODY, CarState, CityTables, StripState
from fishtail.collision.terrain import span_in_slab
from fishtail.compute.kernels import bound_on_first_call, entry_kernel, kernel
from fishtail.compute.records import Floats, Ints, Table
from fishtail.compute.vectors import UP, Vec3, axes_of, clamp, cross, dot, put, quat, to_world, vec
from fishtail.vehicle.tables import WheelParams, WheelState
from fishtail.world.city_events import TyreBurst

MAX_STRIPS = 10_000

_MAX_BURSTS_PER_CALL = 64  # the size of the kernel's output


def add_strip(
    context: CityContext, start: Vec3, heading: float, length: float, strip_id: int = NOBODY
) -> StripState:
    strip = row_at(StripState, context.store.strips, context.store.add_rows("strips"))
    strip.id, strip.heading, strip.length, strip.thrown_tick = strip_id, heading, length, context.tick
    put(strip.start, start)
    return strip


def add_level_strips(context: CityContext) -> None:
    for strip in context.fixtures.strips:
        add_strip(
            context,
            Vec3(*strip.at) - heading_vector(strip.heading) * (strip.length / 2),
            strip.heading,
            strip.length,
        )


def burst_tyres(context: CityContext) -> None:
    strips, body_store = context.store.strips, context.body_store
    if not len(strips.rows):
        return
    found, count = np.zeros(2 * _MAX_BURSTS_PER_CALL, np.int64), _MAX_BURSTS_PER_CALL
    while count == _MAX_BURSTS_PER_CALL:
        count = _sweep(
            context.tables,
            strips.rows,
            context.cars,
            context.car_indices,
            body_store.wheels.rows,
            body_store.wheel_params.rows,
            context.tick,
            found,
        )
        for body_id, wheel in found[: 2 * count].reshape(-1, 2).tolist():
            context.report(TyreBurst(context.tick, body_id, wheel))
    gone = context.tick - context.ticks(context.rules.strip_unroll_time)
    for row in reversed(range(len(strips.rows))) if strips.rows["reeled_tick"].any() else ():
        if 0 < strips.rows["reeled_tick"][row] <= gone + 1:
            context.store.remove_row("strips", row)


@kernel
def unrolled_length(strip: StripState, tick: int, unroll_ticks: float) -> float:
    """The length that is unrolled, measured from the strip's fixed start."""
    if strip.id == NOBODY:
        return strip.length
    until = strip.reeled_tick - 1 if strip.reeled_tick else tick
    out = min((until - strip.thrown_tick) / max(unroll_ticks, 1e-9), 1.0)
    return strip.length * clamp(out - (tick - until) / max(unroll_ticks, 1e-9), 0.0, 1.0)


@entry_kernel
def sweep_tyres(
    tables: CityTables,
    strips: Table[StripState],
    cars: Table[CarState],
    car_indices: Ints,
    wheels: Table[WheelState],
    wheel_params: Table[WheelParams],
    tick: int,
    found: Ints,
) -> int:
    """Burst tyres and write (body id, wheel) pairs to `found` until it is full. Return their count."""
    rules, count = tables.rules[0], 0
    for strip in strips:
        half, along = (
            unrolled_length(strip, tick, rules.strip_unroll_time / tables.options[0].dt) / 2,
            heading_vector(strip.heading),
        )
        middle, across = vec(strip.start) + along * half, cross(UP, along)
        for slot in range(
            query_circle(tables.body_hash, middle.x, middle.y, half + rules.strip_width) if half else 0
        ):
            body, params = (
                tables.bodies[tables.body_hash.found[slot]],
                tables.body_params[tables.body_hash.found[slot]],
            )
            index = car_indices[tables.body_hash.found[slot]]
            is_spared = (
                strip.spares_npcs and index >= 0 and is_driven(cars[index], tick, tables.options[0].dt)
            )
            for number in range(0 if body.proxy or is_spared else params.wheel_count):
                wheel, geometry = (
                    wheels[params.first_wheel + number],
                    wheel_params[params.first_wheel + number],
                )
                tread = vec(geometry.position) - UP * (wheel.suspension_length + geometry.radius)
                start = _to_world_point(body.previous_position, body.previous_orientation, tread) - middle
                step = _to_world_point(body.position, body.orientation, tread) - middle - start
                x = span_in_slab(dot(start, along), dot(step, along), half)
                y = span_in_slab(dot(start, across), dot(step, across), rules.strip_width / 2)
                crosses = max(x[0], y[0], 0.0) <= min(x[1], y[1], 1.0) and abs(start.z) <= rules.strip_height
                if crosses and wheel.contact and not wheel.flat and 2 * count < len(found):
                    wheel.flat, found[2 * count], found[2 * count + 1] = True, params.id, number
                    count += 1
    return count


@kernel
def _to_world_point(position: Floats, orientation: Floats, point: Vec3) -> Vec3:
    return vec(position) + to_world(axes_of(quat(orientation)), point)


_sweep: Any = bound_on_first_call(sweep_tyres)
