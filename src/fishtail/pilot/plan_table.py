"""Lays out the plans and the settings of many pilots, as the kernel takes them."""

import math
from collections.abc import Iterable, Sequence
from typing import Any, NamedTuple

import numpy as np

from fishtail.collision.tree import Tree
from fishtail.compute.kernels import address_of
from fishtail.compute.records import Bytes
from fishtail.level.level import Level
from fishtail.level.routes import Route
from fishtail.pilot.controller import drive_pilots
from fishtail.pilot.planning import Plan, plan_for
from fishtail.pilot.tables import PilotParams, Station
from fishtail.spec.scale import scale_of
from fishtail.spec.vehicle import VehicleSpec
from fishtail.vehicle.tables import Model, State
from fishtail.world.storage.entries import Entry


class Assignment(NamedTuple):
    """What one pilot is to do."""

    vehicle: int  # its id
    route: Route
    laps: int | None
    overtake: bool
    racing: float | None  # for a racing pilot, its car's assist

    @property
    def goal(self) -> float:
        """The progress at which it stops."""
        return self.route.length * ((self.laps or math.inf) if self.route.closed else 1)


class PlanTable:
    """Pilots with the same spec and route share a plan."""

    def __init__(self, level: Level, gravity: float, assignments: Iterable[Assignment]) -> None:
        self._level, self._gravity, self._assignments = level, gravity, tuple(assignments)
        self._plans: dict[object, tuple[Plan, int]] = {}  # with the row of its first station
        self.station_bytes: Bytes = np.zeros(0, np.uint8)

    def params_for(self, entries: Iterable[Entry], paces: Sequence[float]) -> bytes:
        """The `PilotParams` for a world with these bodies. It may replace `station_bytes`."""
        params, by_id = PilotParams.table(len(paces)), {entry.id: entry for entry in entries}
        params["vehicle"], params["pace"] = -1, paces
        for assignment, row in zip(self._assignments, params, strict=True):
            entry = by_id.get(assignment.vehicle)
            if entry and isinstance(entry.spec, VehicleSpec):
                plan, row["first"] = self._plan(assignment.route, entry.spec, assignment.racing)
                row["racing"], row["scale"] = assignment.racing is not None, scale_of(entry.spec)
                row["vehicle"], row["goal"] = entry.index, assignment.goal
                row["count"] = len(plan.stations) // (3 if row["racing"] else 1)
                row["spacing"], row["inset"], row["rough"] = plan.spacing, plan.inset, plan.rough
                row["lag"] = plan.lag
                row["closed"], row["overtakes"] = assignment.route.closed, assignment.overtake
        return params.tobytes()

    def _plan(self, route: Route, spec: VehicleSpec, racing: float | None) -> tuple[Plan, int]:
        if (key := (id(route), spec, racing)) not in self._plans:
            plan = plan_for(self._level, route, spec, self._gravity, racing)
            self._plans[key] = plan, len(self.station_bytes) // Station.dtype.itemsize
            self.station_bytes = np.concatenate([self.station_bytes, plan.stations.view(np.uint8)])
        return self._plans[key]

    @staticmethod
    def paces_in(params: Bytes) -> list[float]:
        paces: list[float] = params.view(PilotParams.dtype)["pace"].tolist()
        return paces

    def kernel_address(self, model: Model, state: State, tree: Tree) -> int:
        tables: Any = (self.station_bytes,) * 3
        return address_of(drive_pilots, model, state, self._level.terrain, *tables, tree, 0)
