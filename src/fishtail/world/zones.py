"""Zones: boxes that report what enters and leaves them."""

from collections.abc import Container, Iterable
from typing import Any

import msgspec
import numpy as np

from fishtail.compute.elementary import cos, sin
from fishtail.compute.kernels import bound_on_first_call
from fishtail.compute.records import Rows
from fishtail.engine.tables import EventRow, ZoneBox
from fishtail.engine.zones import survey_zones
from fishtail.spec.shapes import Point
from fishtail.world.events import ZoneEntered, ZoneLeft

_survey: Any = bound_on_first_call(survey_zones)


class Zone(msgspec.Struct, frozen=True):
    name: str
    at: Point
    size: Point
    heading: float = 0.0


class Zones:
    def __init__(self, zones: Iterable[Zone] = (), inside: Iterable[tuple[str, int]] = ()) -> None:
        self.all = tuple(zones)
        names = {zone.name for zone in self.all}
        self.inside = {(name, body_id) for name, body_id in inside if name in names}
        boxes = [(z.at, np.divide(z.size, 2), cos(z.heading), sin(z.heading)) for z in self.all]
        self.boxes = np.array(boxes, ZoneBox.dtype)

    def survey(self, bodies: Rows, body_params: Rows, tick: int) -> list[ZoneEntered | ZoneLeft]:
        """The crossings of the last tick, for bodies that are not the engine's."""
        crossings = EventRow.table(16)
        while (count := _survey(self.boxes, bodies, body_params, crossings)) > len(crossings):
            crossings = EventRow.table(count)
        return self.note(crossings[:count], tick, body_params["id"])

    def note(
        self, crossings: Rows, tick: int, surveyed: Container[int] | None
    ) -> list[ZoneEntered | ZoneLeft]:
        """Turn one tick's rows into events, in the order that they happened.

        After a survey, which lists all that is in a zone, `surveyed` holds the id of every body.
        """
        found: list[tuple[float, int, int, str]] = []
        unseen = set() if surveyed is None else set(self.inside)
        for body_id, zone, enters, leaves in crossings[["first", "second", "enters", "leaves"]].tolist():
            key = (self.all[zone].name, body_id)
            if key not in self.inside:
                found.append((enters, 0, body_id, key[0]))
            unseen.discard(key)
            self.inside.add(key)
            if leaves <= 1.0:
                found.append((max(leaves, enters), 1, body_id, key[0]))
                self.inside.remove(key)
        # These were placed elsewhere, or removed.
        self.inside -= unseen
        found += [
            (-1.0, 1, body_id, name)
            for name, body_id in unseen
            if surveyed is not None and body_id in surveyed
        ]
        return [
            (ZoneEntered, ZoneLeft)[kind](tick, body_id, name) for _, kind, body_id, name in sorted(found)
        ]
