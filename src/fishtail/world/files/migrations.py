"""Brings saves and snapshots of earlier format versions up to today's.

A migration takes one version's snapshot, as plain data, to the next version. It names what it needs itself,
since today's classes will change. A field that is added with zero for its right value needs none.
"""

from collections.abc import Callable
from typing import Any, BinaryIO, Literal

import numpy as np

from fishtail.common import container
from fishtail.common.errors import FileError
from fishtail.common.packing import decode, encode


def _own_contacts(snapshot: dict[str, Any]) -> None:
    """Version 1 held another solver's bytes. Manifolds are found afresh, and pairs that touched still do."""
    physics = snapshot["physics"]
    metadata, tables = physics.pop("ledger"), physics["tables"]
    del physics["arenas"], tables["handovers"]
    physics.pop("arenas_digest", None)
    keys = {0: 0}
    for owner, *_, trailer in physics["entries"]["entries"]:
        keys |= {trailer: 2 * owner + 1, owner: 2 * owner} if trailer else {owner: 2 * owner}
    touches = [
        (*sorted((keys[a], keys[b]), key=lambda key: key or np.inf), tick)
        for (a, b), tick in metadata.pop("last_pushes")
        if a in keys and b in keys
    ]
    physics["metadata"] = metadata
    tables["touches"] = np.array(sorted(touches), [("key_a", "<i8"), ("key_b", "<i8"), ("tick", "<i8")])
    tables["manifolds"] = np.zeros(0, [("key_a", "<i8")])


def _joints(snapshot: dict[str, Any]) -> None:
    snapshot["physics"]["tables"]["joints"] = np.zeros(0, [("id", "<i8")])


_MIGRATIONS: tuple[Callable[[dict[str, Any]], None], ...] = (_own_contacts, _joints)  # from version 1 on

FORMAT_VERSION = len(_MIGRATIONS) + 1


def read_migrated(file: BinaryIO, kind: Literal["save", "snapshot"], source: str) -> bytes:
    """The content of a save or a snapshot, as today's version would hold it."""
    content, version = container.unpack(file, kind, FORMAT_VERSION, source)
    if version == FORMAT_VERSION:
        return content
    plain = decode(content, dict[str, Any], source)
    try:
        for migrate in _MIGRATIONS[max(version, 1) - 1 :]:
            migrate(plain["snapshot"] if kind == "save" else plain)
    except (LookupError, TypeError, ValueError, AttributeError, OverflowError) as error:
        raise FileError(
            f"{source}: its content is not valid for format version {version}: {error!r}"
        ) from None
    return encode(plain)
