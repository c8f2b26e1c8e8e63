"""All that it takes to draw a city beside its bodies: from its tables, or from a recording."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import Annotated, Any

import msgspec
import numpy as np

from fishtail.city.context import CityContext
from fishtail.city.damage.nail_strips import unrolled
from fishtail.city.seats.doors import ways_to
from fishtail.city.state.row_view import row_at
from fishtail.city.state.tables import ACTS, CARJACK, ENTER, KINDS, StripState
from fishtail.common.errors import FileError
from fishtail.common.packing import decode, encode
from fishtail.compute.records import Rows, copied
from fishtail.world.drawing import blend, blend_turns
from fishtail.world.files.validation import is_in_range

HATCH_SPEED = 0.2  # m/s, under which a van stands

FIGURE = np.dtype(
    [
        *(("id", "<i8"), ("kind", "i1"), ("act", "i1"), ("weapon", "i1"), ("health", "<f4")),
        *(
            ("position", "<f8", 3),
            ("orientation", "<f4", 4),
            ("velocity", "<f4", 3),
            ("ground_velocity", "<f4", 3),
        ),
        *(("vehicle", "<i8"), ("seat", "<i2"), ("door", "<i2"), ("aim", "<f4")),
        *(("act_time", "<f4"), ("shot_time", "<f4"), ("fuse", "<f4"), ("ammo", "<i4")),
        *(
            (name, "?")
            for name in ("grounded", "aiming", "covered", "cover_low", "pop_up", "open_seat", "ghost")
        ),
    ]
)
"""`door` is the one that it is getting in by, or -1. The times are since its act and its last shot began."""
CONDITION = np.dtype(
    [
        *(("id", "<i8"), ("health", "<f4"), ("fire_time", "<f4"), ("wreck_time", "<f4")),
        *((name, "?") for name in ("smoking", "burning", "exploded", "in_water")),
    ]
)
STRIP = np.dtype([("id", "<i8"), ("start", "<f8", 3), ("heading", "<f4"), ("length", "<f4")])
MISSILE = np.dtype([("id", "<i8"), ("weapon", "i1"), ("position", "<f8", 3), ("velocity", "<f4", 3)])

_TABLES = {"figures": FIGURE, "conditions": CONDITION, "strips": STRIP, "missiles": MISSILE}
_LONG_AGO = 1e6
_TELEPORT = 2.0  # m in a tick, past what its speed explains

_Positive = Annotated[float, msgspec.Meta(gt=0, le=1e12)]


class RenderParams(msgspec.Struct, frozen=True):
    """What drawing needs of the weapons and the rules."""

    weapons: tuple[tuple[str, str], ...]  # the name and the kind of each
    person_height: _Positive
    player_health: _Positive
    vehicle_health: _Positive
    smoke_health: float
    escalator_speed: float


@dataclass(frozen=True)
class CityRenderState:
    """One instant. Each table is in the order of its ids."""

    figures: Rows
    conditions: Rows  # of the vehicles
    strips: Rows
    missiles: Rows
    facts: RenderParams

    def figure(self, person_id: int) -> Any:
        """Its row, or None."""
        return _row_with(self.figures, person_id)

    def condition(self, vehicle_id: int) -> Any:
        return _row_with(self.conditions, vehicle_id)

    def kind_of(self, weapon: str) -> str:
        return dict(self.facts.weapons).get(weapon, "melee")

    def blended_from(self, before: "CityRenderState", share: float, seconds: float) -> "CityRenderState":
        """`share` of the way here from a picture of `seconds` earlier."""
        figures, new, old = _moved(before.figures, self.figures, share, seconds)
        figures["orientation"][new] = blend_turns(old["orientation"], figures["orientation"][new], share)
        for name in ("act_time", "shot_time"):
            figures[name] = np.maximum(figures[name] - (1 - share) * seconds, 0)
        return replace(
            self, figures=figures, missiles=_moved(before.missiles, self.missiles, share, seconds)[0]
        )

    def to_tables(self) -> dict[str, bytes]:
        tables = {name: getattr(self, name).tobytes() for name in _TABLES}
        return tables | {"facts": encode(self.facts)}

    @classmethod
    def from_tables(cls, tables: Mapping[str, bytes], source: str) -> "CityRenderState":
        if any(len(tables.get(name, b"")) % dtype.itemsize for name, dtype in _TABLES.items()):
            raise FileError(f"{source}: a frame's tables are not valid")
        arrays: Any = [np.frombuffer(tables.get(name, b""), dtype).copy() for name, dtype in _TABLES.items()]
        picture = cls(*(*arrays, decode(tables.get("facts", b""), RenderParams, source)))
        held = np.concatenate([picture.figures["weapon"], picture.missiles["weapon"]])
        if ((held < 0) | (held >= len(picture.facts.weapons))).any():
            raise FileError(f"{source}: a frame names a weapon that it does not have")
        kinds, acts = picture.figures["kind"], picture.figures["act"]
        are_known = (kinds >= 0) & (kinds < len(KINDS)) & (acts >= 0) & (acts < len(ACTS))
        if not (are_known.all() and all(map(is_in_range, arrays))):
            raise FileError(f"{source}: a frame's tables are not valid")
        return picture


def _row_with(table: Rows, wanted: int) -> Any:
    row = table["id"].searchsorted(wanted)
    return table[row] if row < len(table) and table["id"][row] == wanted else None


def _moved(before: Rows, after: Rows, share: float, seconds: float) -> tuple[Rows, Rows, Rows]:
    """`after` with its positions blended, which of its rows those are, and what they were before."""
    _, new, old = np.intersect1d(after["id"], before["id"], return_indices=True)
    astray = after["position"][new] - before["position"][old] - after["velocity"][new] * seconds
    smooth = np.linalg.norm(astray, axis=1) < _TELEPORT
    table, new, was = after.copy(), new[smooth], before[old[smooth]]
    table["position"][new] = blend(was["position"], after["position"][new], share)
    return table, new, was


def picture_of(core: CityContext, share: float) -> CityRenderState:
    """`share` of the way through the last tick."""
    strips = [row_at(StripState, core.store.strips, row) for row in range(len(core.store.strips.rows))]
    unrolling = core.rules.strip_unroll_time * core.hz
    laid = [
        (each.id, each.start.tolist(), each.heading, unrolled(each, core.tick, unrolling)) for each in strips
    ]
    flying = core.store.missiles.rows
    missiles = copied(MISSILE, len(flying), flying)
    missiles["position"] = blend(flying["previous_position"], flying["position"], share)
    weapons = tuple((weapon.name, weapon.kind) for weapon in core.weapons)
    tables = (_figures(core, share), _conditions(core), np.array(laid, STRIP), missiles)
    return CityRenderState(
        *tables,
        RenderParams(weapons, *(getattr(core.rules, name) for name in RenderParams.__struct_fields__[1:])),
    )


def _figures(core: CityContext, share: float) -> Rows:
    people, now = core.people, core.tick - 1 + share
    figures = copied(FIGURE, len(people), people)
    figures["position"] = blend(people["previous_position"], people["position"], share)
    figures["orientation"] = blend_turns(people["previous_orientation"], people["orientation"], share)
    figures["aim"] = np.where(people["aiming"], people["aim"], people["heading"])
    figures["act_time"] = np.maximum(now - people["since"], 0) * core.dt
    figures["shot_time"] = np.where(people["shot_tick"], (now + 1 - people["shot_tick"]) * core.dt, _LONG_AGO)
    figures["fuse"] = np.where(people["fuse_tick"], (people["fuse_tick"] - now) * core.dt, 0.0)
    figures["ammo"] = people["stock"][np.arange(len(people)), people["weapon"]] - 1
    figures["ghost"], figures["door"] = people["ghost_until"] > core.tick, -1
    for row in np.flatnonzero((people["act"] == CARJACK) | (people["act"] == ENTER)).tolist():
        person = core.person_at(row)
        if car := core.car(person.vehicle):
            ways = ways_to(car.spec, person.seat)
            figures["door"][row] = ways[min(person.way, len(ways) - 1)].door
    return figures


def _conditions(core: CityContext) -> Rows:
    used = np.flatnonzero(core.cars["id"])
    used = used[np.argsort(core.cars["id"][used])]
    cars = core.cars[used]
    conditions = copied(CONDITION, len(cars), cars)
    conditions["fire_time"] = (core.tick - cars["lit_tick"]) * core.dt * cars["burning"]
    conditions["wreck_time"] = (core.tick - cars["wrecked_tick"]) * core.dt * (cars["health"] <= 0.0)
    conditions["smoking"] = (cars["health"] <= core.rules.smoke_health) & ~cars["in_water"]
    return conditions
