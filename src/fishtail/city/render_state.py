"""The state needed to draw a city's people, fires, strips and projectiles, live or recorded."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import Annotated, Any

import msgspec
import numpy as np

from fishtail.city.context import CityContext
from fishtail.city.damage.nail_strips import unrolled_length
from fishtail.city.doors import door_accesses
from fishtail.city.render_gameplay import GameplayRenderState, gameplay_from_tables, gameplay_of
from fishtail.city.state.row_view import row_at
from fishtail.city.state.tables import ACTS, CARJACK, ENTER, KINDS, StripState
from fishtail.common.errors import FileError
from fishtail.common.packing import decode, encode
from fishtail.compute.records import Rows, copied
from fishtail.engine.ragdoll.tables import LIMB_COUNT
from fishtail.world.drawing import blend, blend_turns
from fishtail.world.files.validation import is_in_range

HATCH_SPEED = 0.2  # m/s, below which a van's hatch opens

PERSON_DTYPE = np.dtype(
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
"""`door` is the door being entered, or -1. The times are seconds since the act and the last shot began."""
CONDITION_DTYPE = np.dtype(
    [
        *(("id", "<i8"), ("health", "<f4"), ("fire_time", "<f4"), ("wreck_time", "<f4")),
        *((name, "?") for name in ("smoking", "burning", "exploded", "in_water")),
    ]
)
STRIP_DTYPE = np.dtype([("id", "<i8"), ("start", "<f8", 3), ("heading", "<f4"), ("length", "<f4")])
PROJECTILE_DTYPE = np.dtype([("id", "<i8"), ("weapon", "i1"), ("position", "<f8", 3), ("velocity", "<f4", 3)])
LIMB_DTYPE = np.dtype([("id", "<i8"), ("offset", "<f4", 3), ("orientation", "<f4", 4)])
"""`offset` is from the person's position."""

_TABLES = {  # by the names that recordings hold them under
    "figures": PERSON_DTYPE,
    "conditions": CONDITION_DTYPE,
    "strips": STRIP_DTYPE,
    "missiles": PROJECTILE_DTYPE,
    "limbs": LIMB_DTYPE,
}
_LONG_AGO = 1e6
_TELEPORT_DISTANCE = 2.0  # m of unexplained motion in a tick, which is not interpolated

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
    """The render state at one instant. Each table is sorted by id."""

    people: Rows
    conditions: Rows  # of the vehicles
    strips: Rows
    projectiles: Rows
    limbs: Rows  # of those who are down
    params: RenderParams
    gameplay: GameplayRenderState

    def person(self, person_id: int) -> Any:
        """The person's row, or None."""
        return _row_with(self.people, person_id)

    def condition(self, vehicle_id: int) -> Any:
        return _row_with(self.conditions, vehicle_id)

    def kind_of(self, weapon: str) -> str:
        return dict(self.params.weapons).get(weapon, "melee")

    def blended_from(self, before: "CityRenderState", fraction: float, seconds: float) -> "CityRenderState":
        """Interpolate to here by `fraction`, from a state that is `seconds` older."""
        figures, new, old = _blend_positions(before.people, self.people, fraction, seconds)
        figures["orientation"][new] = blend_turns(old["orientation"], figures["orientation"][new], fraction)
        for name in ("act_time", "shot_time"):
            figures[name] = np.maximum(figures[name] - (1 - fraction) * seconds, 0)
        return replace(
            self,
            people=figures,
            limbs=_blend_limbs(before.limbs, self.limbs, fraction),
            projectiles=_blend_positions(before.projectiles, self.projectiles, fraction, seconds)[0],
        )

    def to_tables(self) -> dict[str, bytes]:
        rows = (self.people, self.conditions, self.strips, self.projectiles, self.limbs)
        tables = {name: table.tobytes() for name, table in zip(_TABLES, rows, strict=True)}
        return tables | self.gameplay.to_tables() | {"facts": encode(self.params)}

    @classmethod
    def from_tables(cls, tables: Mapping[str, bytes], source: str) -> "CityRenderState":
        if any(len(tables.get(name, b"")) % dtype.itemsize for name, dtype in _TABLES.items()):
            raise FileError(f"{source}: a frame's tables are not valid")
        arrays: Any = [np.frombuffer(tables.get(name, b""), dtype).copy() for name, dtype in _TABLES.items()]
        params: RenderParams = decode(tables.get("facts", b""), RenderParams, source)
        fields: Any = [*arrays, params, gameplay_from_tables(tables, len(params.weapons), source)]
        state = cls(*fields)
        held = np.concatenate([state.people["weapon"], state.projectiles["weapon"]])
        if ((held < 0) | (held >= len(state.params.weapons))).any():
            raise FileError(f"{source}: a frame names a weapon that it does not have")
        kinds, acts = state.people["kind"], state.people["act"]
        are_known = (kinds >= 0) & (kinds < len(KINDS)) & (acts >= 0) & (acts < len(ACTS))
        owners = state.limbs["id"]
        are_whole = np.array_equal(owners, np.unique(owners).repeat(LIMB_COUNT))
        if not (are_whole and are_known.all() and all(map(is_in_range, arrays))):
            raise FileError(f"{source}: a frame's tables are not valid")
        return state


def _row_with(table: Rows, wanted: int) -> Any:
    row = table["id"].searchsorted(wanted)
    return table[row] if row < len(table) and table["id"][row] == wanted else None


def _blend_positions(before: Rows, after: Rows, fraction: float, seconds: float) -> tuple[Rows, Rows, Rows]:
    """Return `after` with blended positions, the indices of the blended rows, and their earlier rows."""
    _, new, old = np.intersect1d(after["id"], before["id"], return_indices=True)
    error = after["position"][new] - before["position"][old] - after["velocity"][new] * seconds
    smooth = np.linalg.norm(error, axis=1) < _TELEPORT_DISTANCE
    table, new, was = after.copy(), new[smooth], before[old[smooth]]
    table["position"][new] = blend(was["position"], after["position"][new], fraction)
    return table, new, was


def _blend_limbs(before: Rows, after: Rows, fraction: float) -> Rows:
    limbs, was, is_kept = (
        after.copy(),
        before[np.isin(before["id"], after["id"])],
        np.isin(after["id"], before["id"]),
    )
    limbs["offset"][is_kept] = blend(was["offset"], after["offset"][is_kept], fraction)
    limbs["orientation"][is_kept] = blend_turns(was["orientation"], after["orientation"][is_kept], fraction)
    return limbs


def render_state_of(context: CityContext, fraction: float) -> CityRenderState:
    """The render state at `fraction` of the way through the last tick."""
    strips = [row_at(StripState, context.store.strips, row) for row in range(len(context.store.strips.rows))]
    unrolling = context.rules.strip_unroll_time * context.hz
    laid = [
        (each.id, each.start.tolist(), each.heading, unrolled_length(each, context.tick, unrolling))
        for each in strips
    ]
    flying = context.store.missiles.rows
    missiles = copied(PROJECTILE_DTYPE, len(flying), flying)
    missiles["position"] = blend(flying["previous_position"], flying["position"], fraction)
    weapons = tuple((weapon.name, weapon.kind) for weapon in context.weapons)
    tables = (
        _person_rows(context, fraction),
        _condition_rows(context),
        np.array(laid, STRIP_DTYPE),
        missiles,
        _limb_rows(context, fraction),
    )
    return CityRenderState(
        *tables,
        RenderParams(weapons, *(getattr(context.rules, name) for name in RenderParams.__struct_fields__[1:])),
        gameplay_of(context),
    )


def _person_rows(context: CityContext, fraction: float) -> Rows:
    people, now = context.people, context.tick - 1 + fraction
    figures = copied(PERSON_DTYPE, len(people), people)
    figures["position"] = blend(people["previous_position"], people["position"], fraction)
    figures["orientation"] = blend_turns(people["previous_orientation"], people["orientation"], fraction)
    figures["aim"] = np.where(people["aiming"], people["aim"], people["heading"])
    figures["act_time"] = np.maximum(now - people["since"], 0) * context.dt
    figures["shot_time"] = np.where(
        people["shot_tick"], (now + 1 - people["shot_tick"]) * context.dt, _LONG_AGO
    )
    figures["fuse"] = np.where(people["fuse_tick"], (people["fuse_tick"] - now) * context.dt, 0.0)
    figures["ammo"] = people["stock"][np.arange(len(people)), people["weapon"]] - 1
    figures["ghost"], figures["door"] = people["ghost_until"] > context.tick, -1
    for row in np.flatnonzero((people["act"] == CARJACK) | (people["act"] == ENTER)).tolist():
        person = context.person_at(row)
        if car := context.car(person.vehicle):
            accesses = door_accesses(car.spec, person.seat)
            figures["door"][row] = accesses[min(person.way, len(accesses) - 1)].door
    return figures


def _limb_rows(context: CityContext, fraction: float) -> Rows:
    limbs, people = context.store.limbs.rows, context.people
    rows = copied(LIMB_DTYPE, len(limbs), limbs)
    if len(limbs):
        owners = people["id"].searchsorted(limbs["id"])
        before, after = (limbs[name] - people[name][owners] for name in ("previous_position", "position"))
        rows["offset"] = blend(before, after, fraction)
        rows["orientation"] = blend_turns(limbs["previous_orientation"], limbs["orientation"], fraction)
    return rows


def _condition_rows(context: CityContext) -> Rows:
    used = np.flatnonzero(context.cars["id"])
    used = used[np.argsort(context.cars["id"][used])]
    cars = context.cars[used]
    conditions = copied(CONDITION_DTYPE, len(cars), cars)
    conditions["fire_time"] = (context.tick - cars["lit_tick"]) * context.dt * cars["burning"]
    conditions["wreck_time"] = (context.tick - cars["wrecked_tick"]) * context.dt * (cars["health"] <= 0.0)
    conditions["smoking"] = (cars["health"] <= context.rules.smoke_health) & ~cars["in_water"]
    return conditions
