"""The part of the render state that holds players' heat, money and missions, pickups, dents and horns."""

from collections.abc import Mapping
from typing import Any, NamedTuple

import numpy as np

from fishtail.city.context import CityContext
from fishtail.city.missions.goal import goal_of
from fishtail.city.missions.runs import run_of
from fishtail.city.state.item_checks import are_rows_valid
from fishtail.city.state.tables import SIT, PersonState
from fishtail.common.errors import FileError
from fishtail.compute.records import Rows, copied
from fishtail.world.files.validation import is_in_range

STATUS_DTYPE = np.dtype(
    [
        *(("id", "<i8"), ("money", "<i8"), ("stars", "i1"), ("is_fading", "?")),
        *(("arrest", "<f4"), ("respray", "<f4"), ("respawn_time", "<f4")),
        *(("mission", "<i4"), ("step", "<i4"), ("checkpoint", "<i4"), ("time_left", "<f4")),
        *(("has_goal", "?"), ("goal", "<f8", 3), ("goal_vehicle", "<i8")),
    ]
)
"""`arrest` and `respray` are shares of their times. `mission` and `time_left` are -1 for none."""
_TABLES = {  # by the names that recordings hold them under
    "statuses": STATUS_DTYPE,
    "passes": np.dtype([("player", "<i8"), ("mission", "<i4")]),
    "pickups": np.dtype([("item", "i1"), ("weapon", "i1"), ("amount", "<i4"), ("position", "<f8", 3)]),
    "dents": np.dtype(
        [("vehicle", "<i8"), ("point", "<f4", 3), ("direction", "<f4", 3), ("depth", "<f4"), ("scuff", "<f4")]
    ),
    "paints": np.dtype([("id", "<i8"), ("coats", "u1")]),
    "horns": np.dtype([("id", "<i8")]),
}
_NO_MISSION = (-1, 0, 0, -1.0, False, (0.0, 0.0, 0.0), 0)


class GameplayRenderState(NamedTuple):
    statuses: Rows  # of the players
    passes: Rows  # the missions that they have passed
    pickups: Rows
    dents: Rows
    paints: Rows  # of the vehicles that have been resprayed
    horns: Rows  # the vehicles that are sounding theirs

    def status(self, person_id: int) -> Any:
        """A player's row, or None."""
        return next(iter(self.statuses[self.statuses["id"] == person_id]), None)

    def to_tables(self) -> dict[str, bytes]:
        return {name: rows.tobytes() for name, rows in zip(_TABLES, self, strict=True) if len(rows)}


def gameplay_from_tables(tables: Mapping[str, bytes], weapons: int, source: str) -> GameplayRenderState:
    """A table that a recording lacks is empty."""
    if not any(len(tables.get(name, b"")) % dtype.itemsize for name, dtype in _TABLES.items()):
        arrays = {name: np.frombuffer(tables.get(name, b""), dtype) for name, dtype in _TABLES.items()}
        if all(
            is_in_range(rows) and are_rows_valid(name, rows, weapons, []) for name, rows in arrays.items()
        ):
            return GameplayRenderState(**arrays)
    raise FileError(f"{source}: a frame's tables are not valid")


def gameplay_of(context: CityContext) -> GameplayRenderState:
    store, cars = context.store, context.cars
    runs, pickups = store.runs.rows, store.pickups.rows
    sources = {
        "passes": runs[runs["passed"]],
        "pickups": pickups[pickups["ready_tick"] <= context.tick],
        "dents": store.dents.rows,
        "paints": cars[cars["coats"] > 0],
        "horns": _honking(context),
    }
    statuses = [_status_of(context, context.person_at(row)) for row in context.players.tolist()]
    return GameplayRenderState(
        np.array(statuses, STATUS_DTYPE),
        **{name: copied(_TABLES[name], len(rows), rows) for name, rows in sources.items()},
    )


def _status_of(context: CityContext, player: PersonState) -> tuple[Any, ...]:
    rules, run, goal = context.rules, run_of(context, player.id), goal_of(context, player.id)
    mission: tuple[Any, ...] = _NO_MISSION
    if run and goal:
        time_left = -1.0 if goal.time_left is None else goal.time_left
        is_fetching = goal.kind != "deliver" or not context.driver(run.stolen)
        vehicle = (goal.vehicle or 0) * is_fetching
        mission = (run.mission, run.step, run.checkpoint, time_left, run.has_goal, tuple(run.goal), vehicle)
    return (
        player.id,
        player.money,
        player.stars,
        player.seen_tick > 0 and (context.tick - player.seen_tick) * context.dt > rules.tracking_time,
        player.arrest_progress / max(rules.arrest_time, context.dt),
        player.respray_progress / max(rules.respray_time, context.dt),
        max(player.until - context.tick, 0) * context.dt * (player.health <= 0.0),
        *mission,
    )


def _honking(context: CityContext) -> Rows:
    """The control of the siren sounds the horn of a vehicle that has none."""
    store, people, cars = context.body_store, context.people, context.cars
    is_held = (store.controls.rows["siren"] >= 0.5) & ~store.vehicle_params.rows["has_siren"]
    held: Rows = cars[is_held & (cars["health"] > 0.0)]
    if len(held):
        at_wheel = (people["act"] == SIT) & (people["seat"] == 0) & (people["health"] > 0.0)
        held = held[np.isin(held["id"], people["vehicle"][at_wheel])]
    return held
