"""Nail strips. Each tyre's whole path through the tick is tested, so no speed steps over one."""

from typing import Any

import numpy as np

from fishtail.city.context import CityContext
from fishtail.city.lookup import gather, toward
from fishtail.city.state.row_view import row_at
from fishtail.city.state.tables import NOBODY, CityTables, StripState
from fishtail.collision.terrain import span_in_slab
from fishtail.compute.kernels import bound_on_first_call, entry_kernel, kernel
from fishtail.compute.records import Floats, Ints, Table
from fishtail.compute.vectors import UP, Vec3, axes_of, clamp, cross, dot, put, quat, to_world, vec
from fishtail.vehicle.tables import WheelParams, WheelState
from fishtail.world.city_events import TyreBurst

MAX_STRIPS = 10_000

_MOST_AT_ONCE = 64  # bursts that one call lists


def add_strip(core: CityContext, start: Vec3, heading: float, length: float, strip_id: int = NOBODY) -> None:
    strip = row_at(StripState, core.store.strips, core.store.add_rows("strips"))
    strip.id, strip.heading, strip.length, strip.thrown_tick = strip_id, heading, length, core.tick
    put(strip.start, start)


def add_level_strips(core: CityContext) -> None:
    for strip in core.layout.strips:
        add_strip(
            core, Vec3(*strip.at) - toward(strip.heading) * (strip.length / 2), strip.heading, strip.length
        )


def burst_tyres(core: CityContext) -> None:
    strips, body_store = core.store.strips, core.body_store
    if not len(strips.rows):
        return
    found, count = np.zeros(2 * _MOST_AT_ONCE, np.int64), _MOST_AT_ONCE
    while count == _MOST_AT_ONCE:
        count = _sweep(
            core.scene, strips.rows, body_store.wheels.rows, body_store.wheel_params.rows, core.tick, found
        )
        for body_id, wheel in found[: 2 * count].reshape(-1, 2).tolist():
            core.report(TyreBurst(core.tick, body_id, wheel))
    gone = core.tick - core.ticks(core.rules.strip_unroll_time)
    for row in reversed(range(len(strips.rows))) if strips.rows["reeled_tick"].any() else ():
        if 0 < strips.rows["reeled_tick"][row] <= gone + 1:
            core.store.remove_row("strips", row)


@kernel
def unrolled(strip: StripState, tick: int, unroll_ticks: float) -> float:
    """How much of its length lies out. Its start stays put."""
    if strip.id == NOBODY:
        return strip.length
    until = strip.reeled_tick - 1 if strip.reeled_tick else tick
    out = min((until - strip.thrown_tick) / max(unroll_ticks, 1e-9), 1.0)
    return strip.length * clamp(out - (tick - until) / max(unroll_ticks, 1e-9), 0.0, 1.0)


@entry_kernel
def sweep_tyres(
    scene: CityTables,
    strips: Table[StripState],
    wheels: Table[WheelState],
    wheel_params: Table[WheelParams],
    tick: int,
    found: Ints,
) -> int:
    """Burst tyres until `found` is full of their bodies' ids and their numbers, and count them."""
    rules, count = scene.rules[0], 0
    for strip in strips:
        half, along = (
            unrolled(strip, tick, rules.strip_unroll_time / scene.setting[0].dt) / 2,
            toward(strip.heading),
        )
        middle, across = vec(strip.start) + along * half, cross(UP, along)
        for slot in range(
            gather(scene.body_index, middle.x, middle.y, half + rules.strip_width) if half else 0
        ):
            body, params = (
                scene.bodies[scene.body_index.found[slot]],
                scene.body_params[scene.body_index.found[slot]],
            )
            for number in range(0 if body.proxy else params.wheel_count):
                wheel, mount = wheels[params.first_wheel + number], wheel_params[params.first_wheel + number]
                tread = vec(mount.position) - UP * (wheel.suspension_length + mount.radius)
                start = _placed(body.previous_position, body.previous_orientation, tread) - middle
                step = _placed(body.position, body.orientation, tread) - middle - start
                x = span_in_slab(dot(start, along), dot(step, along), half)
                y = span_in_slab(dot(start, across), dot(step, across), rules.strip_width / 2)
                crosses = max(x[0], y[0], 0.0) <= min(x[1], y[1], 1.0) and abs(start.z) <= rules.strip_height
                if crosses and wheel.contact and not wheel.flat and 2 * count < len(found):
                    wheel.flat, found[2 * count], found[2 * count + 1] = True, params.id, number
                    count += 1
    return count


@kernel
def _placed(position: Floats, orientation: Floats, point: Vec3) -> Vec3:
    return vec(position) + to_world(axes_of(quat(orientation)), point)


_sweep: Any = bound_on_first_call(sweep_tyres)
