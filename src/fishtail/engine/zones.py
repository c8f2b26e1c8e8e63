"""Finds the paths that cross zones. They are swept, so that no speed steps over a thin one."""

import math

from fishtail.collision.terrain import span_in_slab
from fishtail.compute.kernels import entry_kernel, kernel, outlined_kernel
from fishtail.compute.records import Table
from fishtail.compute.vectors import Vec3, absolute, axes_of, quat, to_world, vec
from fishtail.engine.tables import CROSSING, EventRow, ZoneBox
from fishtail.vehicle.tables import PROP, VEHICLE, BodyParams, BodyState


@entry_kernel
def survey_zones(
    zones: Table[ZoneBox], bodies: Table[BodyState], body_params: Table[BodyParams], events: Table[EventRow]
) -> int:
    """As `cross_zones`, for every body of a table."""
    count = 0
    for row in range(len(bodies)):
        count = cross_zones(zones, bodies[row], body_params[row], True, events, count)
    return count


@outlined_kernel
def cross_zones(
    zones: Table[ZoneBox],
    body: BodyState,
    params: BodyParams,
    is_survey: bool,
    events: Table[EventRow],
    count: int,
) -> int:
    """Add an event for each zone that a body crossed in the last tick, or in a survey, was in at all.

    Return the new count, which goes on past the room that there is.
    """
    if params.kind != VEHICLE and params.kind != PROP:
        return count
    centre = vec(params.centre)
    before = vec(body.previous_position) + to_world(axes_of(quat(body.previous_orientation)), centre)
    after = vec(body.position) + to_world(axes_of(quat(body.orientation)), centre)
    for number in range(len(zones)):
        start, end, half = (
            _within(zones[number], before),
            _within(zones[number], after),
            vec(zones[number].half),
        )
        was_in, is_in, enters, leaves = _is_inside(start, half), _is_inside(end, half), 0.0, 1.0
        for axis in range(3):
            span = span_in_slab(start[axis], end[axis] - start[axis], half[axis])
            enters, leaves = max(enters, span[0]), min(leaves, span[1])
        if is_survey if was_in and is_in else was_in or is_in or enters < leaves:
            if count < len(events):
                event = events[count]
                event.kind, event.first, event.second = CROSSING, params.id, number
                event.enters, event.leaves = min(enters, 1.0), math.inf if is_in else max(leaves, 0.0)
            count += 1
    return count


@kernel
def _within(zone: ZoneBox, point: Vec3) -> Vec3:
    x, y, z = point - vec(zone.centre)
    return Vec3(x * zone.cos + y * zone.sin, y * zone.cos - x * zone.sin, z)


@kernel
def _is_inside(point: Vec3, half: Vec3) -> bool:
    x, y, z = absolute(point) - half
    return max(x, y, z) <= 0.0
