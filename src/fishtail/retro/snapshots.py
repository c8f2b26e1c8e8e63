"""A vehicle's state as plain JSON, and back."""

from collections.abc import Iterable, Mapping
from dataclasses import fields
from typing import Any, TypedDict

import msgspec

from fishtail.common.errors import InputError, brief
from fishtail.retro.events import VehicleEvent
from fishtail.retro.inputs import Frame
from fishtail.retro.state import Internal, VehicleState

SNAPSHOT_VERSION = 1

# A state may outgrow the limit on inputs, but its squares must stay finite.
_LARGEST = 1e60


class VehicleSnapshot(TypedDict):
    """A vehicle's whole state as plain data, which JSON can hold and `Vehicle.restore` takes."""

    version: int
    state: dict[str, Any]
    internal: dict[str, Any]
    queue: list[dict[str, Any]]


class Saved(msgspec.Struct, forbid_unknown_fields=True):
    version: int
    state: VehicleState
    internal: Internal
    queue: list[VehicleEvent]


def to_snapshot(state: VehicleState, internal: Internal, queue: Iterable[VehicleEvent]) -> VehicleSnapshot:
    # Going through the text leaves lists where there were tuples, as any JSON reader would.
    snapshot: VehicleSnapshot = msgspec.json.decode(
        msgspec.json.encode(Saved(SNAPSHOT_VERSION, state, internal, list(queue)))
    )
    return snapshot


def from_snapshot(snapshot: object, frame: Frame, gear_count: int) -> Saved:
    """Check a snapshot in full, for a vehicle of `frame` with `gear_count` gears."""
    if not isinstance(snapshot, Mapping):
        raise InputError(f"a snapshot must be the dict that snapshot() returned, got {brief(snapshot)}")
    if snapshot.get("version") != SNAPSHOT_VERSION:
        version = brief(snapshot.get("version"))
        raise InputError(f"the snapshot's version is {version}; this Fishtail reads {SNAPSHOT_VERSION}")
    try:
        saved = msgspec.convert(snapshot, Saved)
    except msgspec.ValidationError as error:
        raise InputError(f"the snapshot is damaged: {error}") from None
    if saved.state.frame != frame:
        raise InputError(f"the snapshot is from the {saved.state.frame} frame; this vehicle's is {frame}")
    _check_section("state", saved.state, snapshot["state"])
    _check_section("internal", saved.internal, snapshot["internal"])
    if not 0 <= saved.state.gear < gear_count:
        raise InputError(
            f"the snapshot is in gear {saved.state.gear}, but this spec's gears are 0 to {gear_count - 1}; "
            "call set_spec first"
        )
    return saved


def _check_section(title: str, section: VehicleState | Internal, given: Mapping[str, Any]) -> None:
    names = [field.name for field in fields(section)]
    if not isinstance(given, Mapping):
        raise InputError(f"the snapshot is damaged: {title} must be a dict")
    if odd := sorted(map(str, set(names) ^ set(given))):
        problem = "lacks" if odd[0] in names else "has the unknown field"
        raise InputError(f"the snapshot is damaged: {title} {problem} {brief(odd[0])}")
    for name in names:
        value = getattr(section, name)
        if isinstance(value, int | float) and not abs(value) < _LARGEST:
            raise InputError(f"the snapshot is damaged: {title}.{name} is {brief(value)}")


def copy_fields(source: VehicleState, target: VehicleState) -> None:
    """Overwrite `target` in place, since a game may hold on to a vehicle's state."""
    for field in fields(source):
        setattr(target, field.name, getattr(source, field.name))
