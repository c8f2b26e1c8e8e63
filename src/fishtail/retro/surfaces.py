"""Surfaces, and how one vehicle feels them."""

from collections.abc import Mapping
from dataclasses import asdict, dataclass
from types import MappingProxyType
from typing import Any

from fishtail.common.errors import InputError, SpecError, brief, unknown_name
from fishtail.retro.schema import (
    CheckedRecord,
    Fraction,
    NotNegative,
    Seconds,
    as_record,
    by_field_name,
    check_field,
)


@dataclass(frozen=True, slots=True)
class SurfaceSpec(CheckedRecord):
    """Ground, as multipliers on dry tarmac. Its figures are in metres whatever the vehicle's units."""

    id: str
    grip: NotNegative = 1.0  # on the cornering limit
    traction: NotNegative = 1.0  # on drive and brakes
    drag: NotNegative = 0.0  # m/s²
    top_speed: NotNegative = 1.0
    damping: NotNegative = 1.0  # on how fast a slide dies away
    steer: NotNegative = 1.0
    rumble: Fraction = 0.0
    offroad: bool = False
    spin_on_entry: NotNegative | None = None  # m/s
    slide_time: Seconds = 0.0  # the loss of grip outlasts the surface by this long


SurfaceRef = str | SurfaceSpec
Overrides = Mapping[str, Mapping[str, Any]]


def _off_road(name: str, grip: float, traction: float, drag: float, top: float, rumble: float) -> SurfaceSpec:
    return SurfaceSpec(name, grip, traction, drag, top, rumble=rumble, offroad=True)


SURFACES: Mapping[str, SurfaceSpec] = MappingProxyType(
    {
        surface.id: surface
        for surface in (
            SurfaceSpec("tarmac"),
            SurfaceSpec("kerb", grip=0.95, drag=0.2, rumble=0.5),
            SurfaceSpec("wet", grip=0.75, traction=0.85, damping=0.75),
            SurfaceSpec("puddle", grip=0.6, traction=0.7, drag=2.0, top_speed=0.85, damping=0.7, rumble=0.2),
            SurfaceSpec("ice", grip=0.2, traction=0.35, damping=0.25, steer=0.8),
            SurfaceSpec("oil", grip=0.15, traction=0.4, damping=0.2, spin_on_entry=12.0, slide_time=0.8),
            SurfaceSpec("dirt", grip=0.8, traction=0.9, drag=0.3, top_speed=0.95, damping=0.8, rumble=0.2),
            SurfaceSpec("mud", grip=0.55, traction=0.7, drag=2.0, top_speed=0.6, damping=0.7, rumble=0.3),
            SurfaceSpec("water", grip=0.5, traction=0.7, drag=2.5, top_speed=0.5, damping=0.6, rumble=0.2),
            SurfaceSpec("snow", grip=0.45, traction=0.6, drag=0.6, top_speed=0.85, damping=0.5, rumble=0.1),
            _off_road("grass", grip=0.65, traction=0.75, drag=1.5, top=0.5, rumble=0.6),
            _off_road("sand", grip=0.55, traction=0.7, drag=2.5, top=0.4, rumble=0.5),
            _off_road("gravel", grip=0.6, traction=0.75, drag=2.0, top=0.55, rumble=0.8),
            _off_road("offroad", grip=0.6, traction=0.75, drag=2.0, top=0.45, rumble=1.0),
            _off_road("verge", grip=0.8, traction=0.85, drag=0.8, top=0.75, rumble=0.4),
            _off_road("median", grip=0.7, traction=0.8, drag=1.2, top=0.6, rumble=0.7),
        )
    }
)


class _SoftenedSurface(SurfaceSpec):
    """A surface that an assist has eased already, so that passing it back does not ease it twice."""

    __slots__ = ()


def soften(multiplier: float, share: float) -> float:
    """`multiplier` with only `share` of its penalty."""
    return multiplier if share == 1 or multiplier >= 1 else 1 - (1 - multiplier) * share


class SurfaceTable:
    """Looks surfaces up for one vehicle: its spec's overrides, the game's table, then the built-in one."""

    def __init__(
        self,
        overrides: Overrides,
        offroad_share: float,
        custom: Mapping[str, SurfaceSpec],
        unknown: SurfaceRef | None = None,
    ) -> None:
        self.custom = custom
        self.unknown = unknown
        self._overrides = overrides
        self._offroad_share = offroad_share
        self._named: dict[str, SurfaceSpec] = {}
        self._last_inline: dict[str, tuple[SurfaceSpec, SurfaceSpec]] = {}
        self._fallback: SurfaceSpec | None = None
        if unknown is not None:
            self._fallback = self.find(unknown)

    def find(self, ref: SurfaceRef) -> SurfaceSpec:
        if isinstance(ref, str):
            return self._named.get(ref) or self._look_up(ref)
        surface = as_record(SurfaceSpec, ref, "a surface that is not an id")
        last = self._last_inline.get(surface.id)
        if last is None or last[0] != surface:
            last = self._last_inline[surface.id] = surface, self._as_felt(surface)
        return last[1]

    def find_three(self, a: Any, b: Any, c: Any) -> tuple[SurfaceSpec, SurfaceSpec, SurfaceSpec]:
        """`find` for the three surfaces that every road step names, which are nearly always known ids."""
        named = self._named
        if type(a) is type(b) is type(c) is str and a in named and b in named and c in named:
            return named[a], named[b], named[c]
        return self.find(a), self.find(b), self.find(c)

    def _look_up(self, name: str) -> SurfaceSpec:
        surface = self.custom.get(name) or SURFACES.get(name)
        if surface is None and name not in self._overrides:
            if self._fallback:
                return self._fallback
            raise InputError(unknown_name("surface", name, {**self.custom, **self._overrides, **SURFACES}))
        felt = self._named[name] = self._as_felt(surface or SurfaceSpec(name))
        return felt

    def _as_felt(self, surface: SurfaceSpec) -> SurfaceSpec:
        if isinstance(surface, _SoftenedSurface):
            return surface
        if surface.id in self._overrides:
            surface = surface.replace(**self._overrides[surface.id])
        share = self._offroad_share
        if not surface.offroad or share == 1:
            return surface
        values = asdict(surface)
        for name in ("grip", "traction", "top_speed", "damping", "steer"):
            values[name] = soften(values[name], share)
        values["drag"] *= share
        return _SoftenedSurface(**values)


def checked_surfaces(table: object, name: str) -> dict[str, SurfaceSpec]:
    """A game's table of surfaces. Each takes its key as its id."""
    surfaces = {}
    for key, entry in _by_id(table, name).items():
        surface = as_record(SurfaceSpec, {"id": key, **entry} if isinstance(entry, Mapping) else entry, key)
        surfaces[key] = surface if surface.id == key else surface.replace(id=key)
    return surfaces


def checked_overrides(table: object, name: str) -> dict[str, dict[str, Any]]:
    """A spec's changes to surfaces: for each id, some of the fields of a `SurfaceSpec`."""
    overrides = {}
    for key, entry in _by_id(table, name).items():
        where = f"{name}.{key}"
        given = asdict(entry) if isinstance(entry, SurfaceSpec) else entry
        if not isinstance(given, Mapping):
            raise SpecError(f"{where} must be a table of surface fields, got {brief(entry)}")
        overrides[key] = {
            field: None
            if _is_never(field, value)
            else check_field(SurfaceSpec, field, value, f"{where}.{field}")
            for field, value in by_field_name(SurfaceSpec, given, where).items()
            if field != "id"
        }
    return overrides


def _is_never(field: str, value: object) -> bool:
    return field == "spin_on_entry" and value is False


def _by_id(table: object, name: str) -> Mapping[str, Any]:
    if table is None:
        return {}
    if not isinstance(table, Mapping) or not all(isinstance(key, str) for key in table):
        raise SpecError(f"{name} must be a table of surfaces by id, got {brief(table)}")
    return table
