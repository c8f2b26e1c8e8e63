"""The full state of a player's person and of the vehicle that it drives, to correct the prediction."""

import struct
import zlib
from typing import NamedTuple

from fishtail.city.context import CityContext
from fishtail.city.state.tables import SIT, CarState, PersonState
from fishtail.common.checks import MAX_COORDINATE
from fishtail.common.errors import NetError
from fishtail.compute.records import Floats, Record
from fishtail.net.protocol.codec import FLAG, Codec, WireField
from fishtail.net.protocol.state_packets import (
    GEARS,
    MAX_WHEELS,
    PERSON_BOUNDS,
    SPEEDS,
    are_unit_quaternions,
    spec_tag_of,
)
from fishtail.vehicle.tables import BodyState, Controls, VehicleState, WheelState

_HEADER = struct.Struct("<IhBB")
_RAW_DEFLATE = -12
_BOUNDS: dict[str, tuple[float, float]] = {
    **PERSON_BOUNDS,
    **dict.fromkeys(("velocity", "angular_velocity", "ground_velocity", "aside", "wish"), SPEEDS),
    "position": (-MAX_COORDINATE, MAX_COORDINATE),
    "surface": (-1, 2**31),
}


def _all_of(record: type[Record], **bounds: tuple[float, float]) -> list[WireField]:
    """Every field in single precision, except positions. `previous_` fields are recomputed, so not sent."""
    fields = []
    for name in record.dtype.names or ():
        if name not in ("padding", "proxy") and not name.startswith("previous_"):
            form = {"f": "<f4", "i": "<i4", "b": FLAG}[record.dtype[name].base.kind]
            field = WireField(record, name, "<f8" if name == "position" else form)
            fields.append(field._replace(bounds=(_BOUNDS | bounds).get(name, field.bounds)))
    return fields


OWN_PERSON = Codec(_all_of(PersonState))
OWN_VEHICLE = Codec(
    [*_all_of(VehicleState, gear=GEARS), *_all_of(Controls), WireField(CarState, "health", "<f4")]
)
OWN_BODY = Codec(_all_of(BodyState))
OWN_WHEEL = Codec(_all_of(WheelState))
CODECS = (OWN_PERSON, OWN_VEHICLE, OWN_BODY, OWN_WHEEL)

_MAX_BYTES = _HEADER.size + sum(
    n * codec.size for n, codec in zip((1, 1, 2, 2 * MAX_WHEELS), CODECS, strict=True)
)


class AuthoritativeState(NamedTuple):
    tick: int
    vehicle_id: int  # 0 unless the person is at a wheel
    spec_tag: int
    person: Floats
    vehicle: Floats
    bodies: Floats
    wheels: Floats

    def person_field(self, name: str) -> int:
        return int(self.person[0, OWN_PERSON.column(PersonState, name)])


def write_own_state(context: CityContext, person_id: int) -> bytes:
    row = context.person_row(person_id)
    assert row is not None
    person, body_store = context.person_at(row), context.body_store
    tables = [OWN_PERSON.gather(OWN_PERSON.blank(1), PersonState, context.people[row : row + 1])]
    header = _HEADER.pack(0, 0, 0, 0)
    if person.act == SIT and person.seat == 0:
        entry = body_store.entries[person.vehicle]
        rows, index, vehicle = (
            body_store.rows_of(entry),
            slice(entry.index, entry.index + 1),
            OWN_VEHICLE.blank(1),
        )
        bodies, wheels = body_store.bodies.rows[rows], body_store.wheels.rows[body_store.wheels_of(rows)]
        OWN_VEHICLE.gather(vehicle, VehicleState, body_store.vehicles.rows[index])
        OWN_VEHICLE.gather(vehicle, Controls, body_store.controls.rows[index])
        tables.append(OWN_VEHICLE.gather(vehicle, CarState, context.cars[index]))
        tables.append(OWN_BODY.gather(OWN_BODY.blank(len(bodies)), BodyState, bodies))
        tables.append(OWN_WHEEL.gather(OWN_WHEEL.blank(len(wheels)), WheelState, wheels))
        header = _HEADER.pack(entry.id, spec_tag_of(entry.spec), len(bodies), len(wheels))
    return zlib.compress(header + b"".join(map(Codec.pack, CODECS, tables)), 1, _RAW_DEFLATE)


def read_own_state(packed: bytes, tick: int, surfaces: int) -> AuthoritativeState:
    """Decode a state and validate every index, because kernels do no bounds checks."""
    malformed = NetError("the player's state is malformed")
    try:
        content = zlib.decompressobj(_RAW_DEFLATE).decompress(packed, _MAX_BYTES + 1)
        vehicle_id, spec_tag, bodies, wheels = _HEADER.unpack_from(content)
    except (zlib.error, struct.error):
        raise malformed from None
    counts = (1, bool(vehicle_id), bodies, wheels)
    sizes, start, tables = [n * codec.size for n, codec in zip(counts, CODECS, strict=True)], _HEADER.size, []
    if start + sum(sizes) != len(content):
        raise malformed
    for codec, size in zip(CODECS, sizes, strict=True):
        tables.append(codec.unpack(content[start : start + size]))
        start += size
    own_state = AuthoritativeState(tick, vehicle_id, spec_tag, *tables)
    if not (
        all(codec.are_valid(table).all() for codec, table in zip(CODECS, tables, strict=True))
        and are_unit_quaternions(own_state.person[:, OWN_PERSON.column(PersonState, "orientation")]).all()
        and are_unit_quaternions(own_state.bodies[:, OWN_BODY.column(BodyState, "orientation")]).all()
        and (own_state.wheels[:, OWN_WHEEL.column(WheelState, "surface")] < surfaces).all()
        and vehicle_id
        == (
            own_state.person_field("vehicle")
            if (own_state.person_field("act"), own_state.person_field("seat")) == (SIT, 0)
            else 0
        )
    ):
        raise malformed
    return own_state
