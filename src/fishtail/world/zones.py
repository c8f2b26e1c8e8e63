"""Zones: boxes that report what enters and leaves them, swept so that no speed steps over one."""

from collections.abc import Iterable
from typing import Any

import msgspec
import numpy as np

from fishtail.collision.terrain import span_in_slab
from fishtail.compute.elementary import cos, sin
from fishtail.compute.kernels import entry_kernel
from fishtail.compute.records import Record, Rows, Table, Vector
from fishtail.compute.vectors import axes_of, quat, to_world, vec
from fishtail.spec.shapes import Point
from fishtail.vehicle.tables import PROP, VEHICLE, BodyParams, BodyState
from fishtail.world.events import ZoneEntered, ZoneLeft


class Zone(msgspec.Struct, frozen=True):
    name: str
    at: Point
    size: Point
    heading: float = 0.0


class ZoneBox(Record):
    centre: Vector
    half: Vector
    cos: float
    sin: float


class Visit(Record):
    zone: int
    id: int
    enters: float  # as shares of the tick
    leaves: float


class Zones:
    def __init__(self, zones: Iterable[Zone] = (), inside: Iterable[tuple[str, int]] = ()) -> None:
        self.all = tuple(zones)
        names = {zone.name for zone in self.all}
        self.inside = {(name, body_id) for name, body_id in inside if name in names}
        boxes = [(z.at, np.divide(z.size, 2), cos(z.heading), sin(z.heading)) for z in self.all]
        self._boxes = np.array(boxes, ZoneBox.dtype)
        self._visits = Visit.table(16)

    def update(self, bodies: Rows, body_params: Rows, tick: int) -> list[ZoneEntered | ZoneLeft]:
        """The crossings of the last tick, in the order that they happened."""
        tables: Any = (self._boxes, bodies, body_params)
        visits: Any = self._visits
        while (count := _find_visits(tables[0], tables[1], tables[2], visits)) > len(visits):
            visits = self._visits = Visit.table(2 * count)
        if not count and not self.inside:
            return []
        crossings: list[tuple[float, int, int, str]] = []
        was_inside, self.inside = self.inside, set()
        for zone, body_id, enters, leaves in visits[:count].tolist():
            key = (self.all[zone].name, body_id)
            if key not in was_inside:
                crossings.append((enters, 0, body_id, key[0]))
            was_inside.discard(key)
            if leaves < 1.0:
                crossings.append((leaves, 1, body_id, key[0]))
            else:
                self.inside.add(key)
        # Whatever is left was placed elsewhere, or removed.
        crossings += [
            (-1.0, 1, body_id, name) for name, body_id in was_inside if body_id in body_params["id"]
        ]
        return [
            (ZoneEntered, ZoneLeft)[kind](tick, body_id, name) for _, kind, body_id, name in sorted(crossings)
        ]


@entry_kernel
def _find_visits(
    zones: Table[ZoneBox], bodies: Table[BodyState], body_params: Table[BodyParams], visits: Table[Visit]
) -> int:
    """Count the paths that met a zone, and list as many as there is room for."""
    count = 0
    for row in range(len(bodies)):
        body, params = bodies[row], body_params[row]
        if params.kind != VEHICLE and params.kind != PROP:
            continue
        start = vec(body.previous_position) + to_world(
            axes_of(quat(body.previous_orientation)), vec(params.centre)
        )
        step = vec(body.position) + to_world(axes_of(quat(body.orientation)), vec(params.centre)) - start
        for number in range(len(zones)):
            zone = zones[number]
            x, y, z = start - vec(zone.centre)
            along = span_in_slab(
                x * zone.cos + y * zone.sin, step.x * zone.cos + step.y * zone.sin, zone.half[0]
            )
            across = span_in_slab(
                y * zone.cos - x * zone.sin, step.y * zone.cos - step.x * zone.sin, zone.half[1]
            )
            upward = span_in_slab(z, step.z, zone.half[2])
            enters, leaves = (
                max(along[0], across[0], upward[0], 0.0),
                min(along[1], across[1], upward[1], 1.0),
            )
            if enters < leaves:
                if count < len(visits):
                    visit = visits[count]
                    visit.zone, visit.id, visit.enters, visit.leaves = number, params.id, enters, leaves
                count += 1
    return count
