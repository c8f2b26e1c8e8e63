"""Weapons as data, and the files that add to them."""

import functools
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Annotated, Any, Literal

import msgspec

from fishtail.common import checks
from fishtail.common.errors import FileError, InputError, brief, unknown_name
from fishtail.common.files import PathLike
from fishtail.common.toml_files import (
    check_version,
    plain_key,
    read_packaged_toml,
    read_toml,
    with_plain_keys,
)
from fishtail.spec.fields import about, build, quantity

VERSION = 1
MAX_WEAPONS = 24
MAX_AMMO = 10**9
FISTS = 0  # always the first weapon


class Weapon(msgspec.Struct, frozen=True, kw_only=True):
    """A weapon's definition, for `City(weapons=[...])`. A built-in weapon's name replaces that weapon.

    `damage` is in hit points for each pellet, or at the centre of a blast. `range` and `blast_radius` are in
    metres, `interval` (between shots) and `fuse` in seconds, `spread` in radians, and a rocket's `speed` in
    m/s. `rounds` is what `Person.give` hands over by default. `stuns` knocks down whoever is hit.
    """

    name: Annotated[str, about("What `give` calls it", max_length=40)]
    kind: Literal["melee", "gun", "rocket", "grenade"] = "gun"
    damage: Annotated[float, quantity("hit points", 0, 1e9, "Of a pellet, or at a blast's centre")] = 25.0
    range: Annotated[float, quantity("m", 0.1, 2000, "How far it reaches or is thrown")] = 60.0
    interval: Annotated[float, quantity("s", 0, 3600, "Between shots")] = 0.3
    pellets: Annotated[int, quantity("", 1, 64, "In a shot")] = 1
    rounds: Annotated[int, quantity("", 0, 10**6, "That it comes with")] = 12
    spread: Annotated[float, quantity("rad", 0, 1, "Of the pellets after the first")] = 0.0
    stuns: Annotated[bool, about("It knocks down whoever it hits")] = False
    speed: Annotated[float, quantity("m/s", 1, 1000, "Of a rocket")] = 40.0
    blast_radius: Annotated[float, quantity("m", 0.1, 200, "Of a rocket or a grenade")] = 7.0
    fuse: Annotated[float, quantity("s", 0.05, 3600, "Of a grenade")] = 3.0


WeaponsLike = PathLike | Iterable[Weapon] | Mapping[str, Mapping[str, Any]]


def normalise_weapon_name(name: Any) -> str:
    return (
        plain_key(checks.text("a weapon's name", name, 40))
        .replace("_", "-")
        .replace("tranquiliz", "tranquilis")
    )


@functools.cache
def built_in_weapons() -> tuple[Weapon, ...]:
    return _extended((), read_packaged_toml(Path(__file__).with_name("weapons.toml")))


def load_weapons(extra: WeaponsLike) -> tuple[Weapon, ...]:
    """The built-in weapons, changed and added to by a file, a dict of tables or a list of `Weapon`."""
    if isinstance(extra, str | Path) or hasattr(extra, "__fspath__"):
        path: Any = extra
        tables = with_plain_keys(read_toml(path), path)
        check_version(tables, VERSION, path)
        if not tables:
            raise FileError(f"{path}: it has no weapon; begin each with its name, as in [revolver]")
        try:
            return _extended(built_in_weapons(), tables)
        except InputError as error:
            raise FileError(f"{path}: {error}") from None
    if isinstance(extra, Mapping):
        return _extended(built_in_weapons(), extra)
    listed = list(extra) if isinstance(extra, Iterable) else [extra]
    if not all(isinstance(weapon, Weapon) for weapon in listed):
        raise InputError(f"weapons must be a file, a dict of tables or a list of Weapon, got {brief(extra)}")
    return _extended(built_in_weapons(), {weapon.name: msgspec.structs.asdict(weapon) for weapon in listed})


def checked_weapons(weapons: tuple[Weapon, ...]) -> tuple[Weapon, ...]:
    if not 0 < len(weapons) <= MAX_WEAPONS:
        raise InputError(f"a city has at most {MAX_WEAPONS} weapons, with the built-in ones")
    if weapons[FISTS].kind != "melee":
        raise InputError("fists: kind must stay melee")
    return weapons


def _extended(known: tuple[Weapon, ...], tables: Mapping[str, Any]) -> tuple[Weapon, ...]:
    """A table of a known name changes that weapon, and one with `base` starts from another."""
    weapons = {weapon.name: weapon for weapon in known}
    for given_name, table in tables.items():
        name = normalise_weapon_name(given_name)
        if not isinstance(table, Mapping):
            raise InputError(f"{name} must be under a weapon's name in square brackets, as in [revolver]")
        fields = dict(table)
        base = normalise_weapon_name(fields.pop("base", name))
        if base != name and base not in weapons:
            raise InputError(f"{name}: {unknown_name('base', base, weapons)}")
        inherited = msgspec.structs.asdict(weapons[base]) if base in weapons else {}
        try:
            weapons[name] = build(Weapon, inherited | fields | {"name": name})
        except InputError as error:
            raise InputError(f"{name}: {error}") from None
        checked_weapons(tuple(weapons.values()))
    return tuple(weapons.values())


def weapon_index(weapons: tuple[Weapon, ...], name: Any) -> int:
    names, plain = [weapon.name for weapon in weapons], normalise_weapon_name(name)
    if plain not in names:
        raise InputError(unknown_name("weapon", name, names))
    return names.index(plain)
