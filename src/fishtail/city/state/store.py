"""All of a city's state, and the forms that snapshots and recordings hold it in."""

import functools
import hashlib
from typing import Any

import msgspec
import numpy as np

from fishtail.city.rules import Rules, checked_rules, rules_table
from fishtail.city.state import tables
from fishtail.city.weapons.definitions import Weapon, checked_arsenal
from fishtail.common.errors import FileError, InputError
from fishtail.common.packing import decode, encode
from fishtail.compute.records import Record, Rows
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
}

_LARGEST_NUMBER = 1e12
_LARGEST_COUNT = 2**53


class CityConfig(msgspec.Struct, frozen=True):
    """The state that seldom changes."""

    rules: Rules
    weapons: tuple[Weapon, ...]
    left_out: tuple[str, ...] = ()
    in_zones: tuple[tuple[str, int], ...] = ()


class StoredCity(msgspec.Struct):
    setup: bytes
    layouts: bytes  # each table with no rows, which gives its fields
    tables: dict[str, bytes]


class _Changes(msgspec.Struct):
    setup: bytes | None
    rows: dict[str, tuple[int, list[int], bytes]]  # of a table: its length, which rows, and those rows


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
    def __init__(self, setup: CityConfig) -> None:
        self.tables = {name: GrowingTable(record) for name, record in RECORDS.items()}
        self.people, self.births, self.cars = (self.tables[name] for name in ("people", "births", "cars"))
        self.strips, self.missiles = self.tables["strips"], self.tables["missiles"]
        self.revision = 0  # rises whenever rows may have moved, or the rules have changed
        self.setup, self._setup_bytes = setup, encode(setup)
        self.rules_row = rules_table(setup.rules)
        self._settled: tuple[bytes, dict[str, Rows]] = (b"", {})

    def change_setup(self, **changes: object) -> None:
        self._set_up(msgspec.structs.replace(self.setup, **changes))

    def add_rows(self, name: str, count: int = 1) -> int:
        """At the end, as zeros. Return the first."""
        table = self.tables[name]
        table.splice(len(table.rows), 0, count)
        self.revision += name != "missiles"
        return len(table.rows) - count

    def remove_row(self, name: str, row: int) -> None:
        self.tables[name].splice(row, 1, 0)
        self.revision += name != "missiles"

    def digest(self) -> bytes:
        digest = hashlib.sha256(self._setup_bytes)
        for name, table in self.tables.items():
            digest.update(encode(len(table.rows)) + (b"" if name == "births" else table.to_bytes()))
        return digest.digest()

    def stored(self) -> StoredCity:
        contents = {name: table.to_bytes() for name, table in self.tables.items()}
        return StoredCity(self._setup_bytes, _layouts(), contents)

    def unpack(self, stored: StoredCity, source: str) -> tuple[CityConfig, dict[str, Rows]]:
        """In today's layout, and with every number in range. It changes nothing."""
        setup = self._decoded_setup(stored.setup, source)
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
            unpacked[name] = conform(rows, record, f"{source}: {name}") if layouts else rows
        check_numbers(unpacked, source)
        return setup, unpacked

    def load(self, setup: CityConfig, unpacked: dict[str, Rows]) -> None:
        if setup is not self.setup:
            self._set_up(setup)
        for name, rows in unpacked.items():
            self._resize(name, len(rows))
            self.tables[name].load(rows.tobytes())
        self.revision += 1

    def settle(self) -> None:
        copies = {name: _words(table.rows, np.int64).copy() for name, table in self.tables.items()}
        self._settled = (self._setup_bytes, copies)

    def changes(self, whole: bool) -> bytes:
        setup, before = (b"", {}) if whole else self._settled
        changed = {}
        for name, table in self.tables.items():
            now, was = _words(table.rows, np.int64), before.get(name)
            differs = np.ones(len(now), bool)
            if was is not None:
                shared = min(len(now), len(was))
                differs[:shared] = (now[:shared] != was[:shared]).any(axis=1)
            if was is None or len(was) != len(now) or differs.any():
                changed[name] = (len(now), np.flatnonzero(differs).tolist(), now[differs].tobytes())
        if setup == self._setup_bytes:
            return encode(_Changes(None, changed)) if changed else b""
        return encode(_Changes(self._setup_bytes, changed))

    def apply_changes(self, content: bytes, source: str) -> None:
        changes: _Changes = decode(content, _Changes, source)
        if changes.setup:
            self._set_up(self._decoded_setup(changes.setup, source))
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

    def _set_up(self, setup: CityConfig) -> None:
        if setup.rules is not self.setup.rules:
            self.rules_row = rules_table(setup.rules)
            self.revision += 1
        self.setup, self._setup_bytes = setup, encode(setup)

    def _decoded_setup(self, content: bytes, source: str) -> CityConfig:
        if content == self._setup_bytes:
            return self.setup
        setup: CityConfig = decode(content, CityConfig, source)
        try:
            weapons = tuple(build(Weapon, msgspec.structs.asdict(weapon)) for weapon in setup.weapons)
            return CityConfig(
                checked_rules(setup.rules), checked_arsenal(weapons), setup.left_out, setup.in_zones
            )
        except InputError as error:
            raise FileError(f"{source}: its rules or weapons are not valid: {error}") from None


def check_numbers(unpacked: dict[str, Rows], source: str) -> None:
    for name, rows in unpacked.items():
        floats = _words(rows, np.float64)[:, _columns(rows.dtype, "f")]
        counts = _words(rows, np.int64)[:, _columns(rows.dtype, "i")]
        if (
            not (np.abs(floats) < _LARGEST_NUMBER).all()
            or not ((counts >= -1) & (counts < _LARGEST_COUNT)).all()
        ):
            raise FileError(f"{source}: its table of {name} holds a number that is out of range")
