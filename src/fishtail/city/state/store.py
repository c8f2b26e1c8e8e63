"""Holds a city's state, and serialises it for snapshots and recordings."""

import functools
import hashlib
from typing import Any

import msgspec
import numpy as np

from fishtail.city.rules import Rules, checked_rules, rules_table
from fishtail.city.state import migrations, tables
from fishtail.city.weapon_definitions import Weapon, checked_weapons
from fishtail.common.errors import FileError, InputError
from fishtail.common.packing import decode, encode
from fishtail.compute.records import Record, Rows
from fishtail.engine.ragdoll.tables import LimbState
from fishtail.spec.fields import build
from fishtail.world.files.stored_state import conform
from fishtail.world.storage.growing_table import GrowingTable

RECORDS: dict[str, type[Record]] = {
    "people": tables.PersonState,
    "births": tables.Generation,
    "cars": tables.CarState,
    "strips": tables.StripState,
    "missiles": tables.ProjectileState,
    "posts": tables.SpawnerState,
    "lifts": tables.LiftState,
    "ledger": tables.CityState,
    "limbs": LimbState,
    "dents": tables.DentState,
    "pickups": tables.PickupState,
    "cargo": tables.CargoState,
    "runs": tables.MissionRun,
    "past": tables.PastPose,
}
# Nothing keeps a view of these, so their rows come and go without a new revision.
UNCACHED_TABLES = ("missiles", "dents", "pickups", "cargo", "runs", "past")

_MAX_FLOAT = 1e12
_MAX_INT = 2**53


class CityConfig(msgspec.Struct, frozen=True):
    """The state that seldom changes."""

    rules: Rules
    weapons: tuple[Weapon, ...]
    left_out: tuple[str, ...] = ()
    in_zones: tuple[tuple[str, int], ...] = ()


class StoredCity(msgspec.Struct):
    setup: bytes
    layouts: bytes  # each table with no rows, which records its fields
    tables: dict[str, bytes]


class _Changes(msgspec.Struct):
    setup: bytes | None
    rows: dict[
        str, tuple[int, list[int], bytes]
    ]  # by table: its length, changed row numbers, and their bytes


@functools.cache
def _layouts() -> bytes:
    return encode({name: record.table(0) for name, record in RECORDS.items()})


@functools.cache
def _columns(row: Any, kind: str) -> list[int]:
    """Which of a row's eight-byte words are floats, or integers."""
    return [
        offset // 8 + i
        for dtype, offset, *_ in row.fields.values()
        if dtype.base.kind == kind
        for i in range(dtype.itemsize // 8)
    ]


def _words(rows: Rows, dtype: type) -> Any:
    return rows.view(dtype).reshape(len(rows), rows.dtype.itemsize // 8)


class CityStore:
    def __init__(self, config: CityConfig) -> None:
        self.tables = {name: GrowingTable(record) for name, record in RECORDS.items()}
        self.people, self.births, self.cars = (self.tables[name] for name in ("people", "births", "cars"))
        self.strips, self.missiles = self.tables["strips"], self.tables["missiles"]
        self.limbs, self.dents, self.runs = self.tables["limbs"], self.tables["dents"], self.tables["runs"]
        self.pickups, self.cargo, self.past = (self.tables[name] for name in ("pickups", "cargo", "past"))
        self.revision = 0  # incremented when rows may have moved, or the rules change
        self.config, self._config_bytes = config, encode(config)
        self.rules_row = rules_table(config.rules)
        self._baseline: tuple[bytes, dict[str, Rows]] = (b"", {})

    def change_config(self, **changes: object) -> None:
        self._set_config(msgspec.structs.replace(self.config, **changes))

    def add_rows(self, name: str, count: int = 1) -> int:
        """Append zeroed rows, and return the index of the first."""
        table = self.tables[name]
        table.splice(len(table.rows), 0, count)
        self.revision += name not in UNCACHED_TABLES
        return len(table.rows) - count

    def remove_row(self, name: str, row: int) -> None:
        self.tables[name].splice(row, 1, 0)
        self.revision += name not in UNCACHED_TABLES

    def forget_vehicle(self, vehicle_id: int) -> None:
        for table in (self.dents, self.cargo):
            table.keep(table.rows["vehicle"] != vehicle_id)

    def digest(self) -> bytes:
        digest = hashlib.sha256(self._config_bytes)
        for name, table in self.tables.items():
            digest.update(encode(len(table.rows)) + (b"" if name == "births" else table.to_bytes()))
        return digest.digest()

    def stored(self) -> StoredCity:
        contents = {name: table.to_bytes() for name, table in self.tables.items()}
        return StoredCity(self._config_bytes, _layouts(), contents)

    def unpack(self, stored: StoredCity, source: str) -> tuple[CityConfig, dict[str, Rows]]:
        """Decode and validate stored tables, converted to the current layout. The store is not changed."""
        config = self._decode_config(stored.setup, source)
        layouts = (
            None if stored.layouts == _layouts() else decode(stored.layouts, dict[str, np.ndarray], source)
        )
        unpacked = {}
        for name, record in RECORDS.items():
            content = stored.tables.get(name, b"")
            dtype = layouts[name].dtype if layouts and name in layouts else record.dtype
            if not dtype.itemsize or len(content) % dtype.itemsize:
                raise FileError(f"{source}: its table of {name} is not valid")
            rows = np.frombuffer(content, dtype)
            if name == "people" and "limbs" not in stored.tables:
                rows = migrations.without_tilt(rows)
            unpacked[name] = conform(rows, record, f"{source}: {name}") if layouts else rows
        check_numbers(unpacked, source)
        if "limbs" not in stored.tables:
            unpacked["limbs"] = migrations.limbs_for(unpacked["people"], config.rules.person_height)
        return config, unpacked

    def load(self, config: CityConfig, unpacked: dict[str, Rows]) -> None:
        if config is not self.config:
            self._set_config(config)
        for name, rows in unpacked.items():
            self._resize(name, len(rows))
            self.tables[name].load(rows.tobytes())
        self.revision += 1

    def settle(self) -> None:
        copies = {name: _words(table.rows, np.int64).copy() for name, table in self.tables.items()}
        self._baseline = (self._config_bytes, copies)

    def changes(self, whole: bool) -> bytes:
        config, before = (b"", {}) if whole else self._baseline
        changed = {}
        for name, table in self.tables.items():
            now, was = _words(table.rows, np.int64), before.get(name)
            differs = np.ones(len(now), bool)
            if was is not None:
                shared = min(len(now), len(was))
                differs[:shared] = (now[:shared] != was[:shared]).any(axis=1)
            if was is None or len(was) != len(now) or differs.any():
                changed[name] = (len(now), np.flatnonzero(differs).tolist(), now[differs].tobytes())
        if config == self._config_bytes:
            return encode(_Changes(None, changed)) if changed else b""
        return encode(_Changes(self._config_bytes, changed))

    def apply_changes(self, content: bytes, source: str) -> None:
        changes: _Changes = decode(content, _Changes, source)
        if changes.setup:
            self._set_config(self._decode_config(changes.setup, source))
        for name, (length, rows, values) in changes.rows.items():
            if not 0 <= length <= len(self.tables[name].rows) + len(rows):
                raise FileError(f"{source}: its table of {name} is not valid")
            self._resize(name, length)
            words = _words(self.tables[name].rows, np.int64)
            words[rows] = np.frombuffer(values, np.int64).reshape(-1, words.shape[1])
        self.revision += 1

    def _resize(self, name: str, length: int) -> None:
        table = self.tables[name]
        if (kept := len(table.rows)) != length:
            table.splice(min(kept, length), max(kept - length, 0), max(length - kept, 0))

    def _set_config(self, config: CityConfig) -> None:
        if config.rules is not self.config.rules:
            self.rules_row = rules_table(config.rules)
            self.revision += 1
        self.config, self._config_bytes = config, encode(config)

    def _decode_config(self, content: bytes, source: str) -> CityConfig:
        if content == self._config_bytes:
            return self.config
        config: CityConfig = decode(content, CityConfig, source)
        try:
            weapons = tuple(build(Weapon, msgspec.structs.asdict(weapon)) for weapon in config.weapons)
            return CityConfig(
                checked_rules(config.rules), checked_weapons(weapons), config.left_out, config.in_zones
            )
        except InputError as error:
            raise FileError(f"{source}: its rules or weapons are not valid: {error}") from None


def check_numbers(unpacked: dict[str, Rows], source: str) -> None:
    for name, rows in unpacked.items():
        floats = _words(rows, np.float64)[:, _columns(rows.dtype, "f")]
        counts = _words(rows, np.int64)[:, _columns(rows.dtype, "i")]
        if not (np.abs(floats) < _MAX_FLOAT).all() or not ((counts >= -1) & (counts < _MAX_INT)).all():
            raise FileError(f"{source}: its table of {name} holds a number that is out of range")
