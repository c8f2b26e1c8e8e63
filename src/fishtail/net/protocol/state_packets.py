"""The sampled fields of bodies, wheels, people and projectiles, and the datagrams that carry them."""

import math
import struct
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from fishtail.city.rules import MAX_STARS
from fishtail.city.state.tables import ACTS, DOWN, KINDS, CarState, PersonState, ProjectileState
from fishtail.city.weapon_definitions import MAX_WEAPONS
from fishtail.common.errors import NetError
from fishtail.compute.records import Floats, Record
from fishtail.engine.ragdoll.tables import LIMB_COUNT, LimbState
from fishtail.net.protocol.codec import Codec, WireField
from fishtail.spec.chassis import MAX_AXLES
from fishtail.spec.sim_parts import MAX_GEARS
from fishtail.vehicle.tables import MAX_SPEED, BodyParams, BodyState, Controls, VehicleState, WheelState
from fishtail.world.storage.entries import AnySpec, spec_digest

SNAPSHOT_RATE = 20.0  # Hz
MAX_WHEELS = 2 * MAX_AXLES  # of one body
SPEEDS = (-MAX_SPEED, MAX_SPEED)
GEARS = (-1, MAX_GEARS)
PERSON_BOUNDS = {
    "kind": (0, len(KINDS) - 1),
    "act": (0, len(ACTS) - 1),
    "weapon": (0, MAX_WEAPONS - 1),
    "way": (0, 1),
    "stars": (0, MAX_STARS),
    "seat": (0, 2**15 - 1),
}

_STEPS_PER_METRE = 200  # so that 32 bits cover the largest level
_STEPS_PER_UNIT = 32767
_COUNT = (0, 2**31 - 1)


def _each(record: type[Record], names: str, *form: object) -> list[WireField]:
    return [
        WireField._make((record, name, *form, *WireField(None, "")[2 + len(form) :]))
        for name in names.split()
    ]


BODY = Codec(
    [
        WireField(BodyParams, "id", "<i4", 1, _COUNT),
        WireField(BodyParams, "wheel_count", "u1", 1, (0, MAX_WHEELS)),
        WireField(None, "mark", "<i2"),
        WireField(BodyState, "position", "<i4", _STEPS_PER_METRE),
        WireField(BodyState, "orientation", "<i2", _STEPS_PER_UNIT),
        WireField(BodyState, "still_time", "u1", 2, (0, 0.5)),
        WireField(BodyState, "flood", "u1", 255),
        *_each(BodyState, "velocity angular_velocity", "<f2", 1, SPEEDS),
        *_each(VehicleState, "curvature engine_speed grip_front grip_rear", "<f2"),
        *_each(VehicleState, "boost_meter assist drift", "u1", 255),
        WireField(VehicleState, "steering", "i1", 127),
        WireField(VehicleState, "stun_time", "u1", 50),
        WireField(VehicleState, "gear", "i1", 1, GEARS),
        *_each(VehicleState, "drifting abs_active traction_control_active stability_control_active"),
        *_each(VehicleState, "boosting parked pursuit siren stalled"),
        *_each(Controls, "throttle steer brake", "i1", 127),
        *_each(Controls, "handbrake boost drift siren"),
        WireField(CarState, "health", "<f2"),
        *_each(CarState, "lit_tick wrecked_tick kept_by", "<i4", 1, _COUNT),
        WireField(CarState, "coats", "u1"),
        *_each(CarState, "in_water burning exploded"),
    ]
)
"""`mark` is the spec tag, which changes with a body's spec. Trailers and props have no driving fields."""

WHEEL = Codec(
    [
        *_each(WheelState, "suspension_length spin_rate", "<f2"),
        WireField(WheelState, "load", "<f2", 1 / 1024, (0, math.inf)),
        WireField(WheelState, "slip", "u1", 255),
        WireField(WheelState, "surface", "i1", 1, (-1, math.inf)),
        *_each(WheelState, "contact flat"),
    ]
)

PERSON = Codec(
    [
        *_each(PersonState, "id vehicle since shot_tick fuse_tick ghost_until", "<i4", 1, _COUNT),
        WireField(PersonState, "position", "<i4", _STEPS_PER_METRE),
        WireField(PersonState, "orientation", "<i2", _STEPS_PER_UNIT),
        *_each(PersonState, "velocity ground_velocity", "<f2", 1, SPEEDS),
        *_each(PersonState, "heading aim health", "<f2"),
        *(WireField(PersonState, name, "u1", 1, bounds) for name, bounds in PERSON_BOUNDS.items()),
        *_each(PersonState, "grounded lying aiming covered cover_low pop_up peeking open_seat"),
    ]
)
"""A seated person's `position` is relative to the vehicle, so that its sample does not change."""

PROJECTILE = Codec(
    [
        WireField(ProjectileState, "id", "<i4", 1, _COUNT),
        WireField(ProjectileState, "position", "<i4", _STEPS_PER_METRE),
        WireField(ProjectileState, "velocity", "<f2", 1, SPEEDS),
        WireField(ProjectileState, "weapon", "u1", 1, PERSON_BOUNDS["weapon"]),
    ]
)

LIMB = Codec([WireField(LimbState, "orientation", "i1", 127)])
"""Each person who is down has a row for each limb. Their positions follow from the joints."""

CODECS = (BODY, WHEEL, PERSON, PROJECTILE, LIMB)
HEADER = struct.Struct("<IddIBBH5B")

_MAX_TIME = 2.0**32


class PacketHeader(NamedTuple):
    """The start of each datagram of state."""

    tick: int
    echo: float  # the client's time in its last input, or 0
    arrival: float  # the server's clock, in ticks, when that came
    focus: int  # the id of the entity at the centre of the area of interest
    part: int  # the index of this fragment of the authoritative state
    parts: int


class StatePacket(NamedTuple):
    header: PacketHeader
    own_state: bytes
    bodies: Floats
    wheels: Floats
    people: Floats
    projectiles: Floats
    limbs: Floats


def snapshot_period(hz: float) -> int:
    """The ticks between two snapshots."""
    return max(round(hz / SNAPSHOT_RATE), 1)


def spec_tag_of(spec: AnySpec) -> int:
    return int.from_bytes(spec_digest(spec)[:2], signed=True)


def write_state(header: PacketHeader, own_state: bytes, tables: list[bytes]) -> bytes:
    counts = [len(table) // codec.size for table, codec in zip(tables, CODECS, strict=True)]
    return b"".join((HEADER.pack(*header, len(own_state), *counts), own_state, *tables))


def read_state(datagram: bytes) -> StatePacket:
    if len(datagram) < HEADER.size:
        raise NetError("a datagram of state is cut short")
    *fields, own_state_size, bodies, wheels, people, projectiles, limbs = HEADER.unpack_from(datagram)
    header, start = PacketHeader(*fields), HEADER.size + own_state_size
    sizes = [
        count * codec.size
        for count, codec in zip((bodies, wheels, people, projectiles, limbs), CODECS, strict=True)
    ]
    if start + sum(sizes) != len(datagram) or not (
        abs(header.echo) < _MAX_TIME and 0 <= header.arrival < _MAX_TIME
    ):
        raise NetError("a datagram of state is malformed")
    own_state, tables = datagram[HEADER.size : start], []
    for codec, size in zip(CODECS, sizes, strict=True):
        tables.append(codec.unpack(datagram[start : start + size]) if size else codec.blank(0))
        start += size
    if tables[0][:, BODY.column(BodyParams, "wheel_count")].sum() != wheels:
        raise NetError("a datagram of state has wheels that do not match its bodies")
    if LIMB_COUNT * (tables[2][:, PERSON.column(PersonState, "act")] == DOWN).sum() != limbs:
        raise NetError("a datagram of state has limbs that do not match its people")
    return StatePacket(header, own_state, *tables)


def are_unit_quaternions(orientations: Floats) -> NDArray[np.bool_]:
    return np.asarray(np.abs(np.square(orientations).sum(axis=1) - 1.0) < 0.01)
