"""Messages on the reliable stream: joining, requests, entity updates and events."""

import functools
import hashlib
import zlib
from typing import Annotated, Any

import msgspec

from fishtail.city.state.store import RECORDS
from fishtail.city.state.tables import StripState
from fishtail.common.errors import FileError, NetError
from fishtail.common.packing import decode
from fishtail.common.release import release
from fishtail.net.protocol import authoritative_state, player_input, state_packets
from fishtail.net.protocol.joint_packets import WIRE_JOINT
from fishtail.world.events import AnyEvent
from fishtail.world.files.stored_state import StoredSpec

MAX_NAME = 32
MAX_LEVEL_BYTES = 2**28
MAX_MODEL_BYTES = 2**25  # of all the models of bodies, and again of the level's art
MAX_JOINTS = 256
MAX_VEHICLES, MAX_PROPS, MAX_PEOPLE, MAX_PROJECTILES, MAX_STRIPS = 64, 64, 128, 32, 64
MAX_SPECS = 1024  # that a client keeps
MAX_PLAYERS = 256
MAX_PICKUPS, MAX_ROW_GROUPS, MAX_GROUP_BYTES = 64, 256, 2**16
ROW_TABLES = ("pickups", "dents", "cargo", "runs")  # whose rows go on the stream, when they change

_REVISION = 3  # of the protocol

Id = Annotated[int, msgspec.Meta(ge=0, lt=2**31)]
Text = Annotated[str, msgspec.Meta(max_length=200)]


class Version(msgspec.Struct):
    """The part of `Hello` that every release can read."""

    release: Text
    protocol: Text


class Hello(Version):
    secret: Text
    name: Text
    key: Text
    watches: bool
    vehicle: Text | None


class Message(msgspec.Struct, tag=True, omit_defaults=True):
    pass


class Ready(Message):
    """The client has built the level, and its player may appear."""


class Reset(Message):
    pass


class ChangeClass(Message):
    name: Text | None


class ChangeAssist(Message):
    assist: Annotated[float, msgspec.Meta(ge=0, le=1)]


class Select(Message):
    weapon: Text


class Follow(Message):
    id: Id


class UseTrunk(Message):
    pass


class AbandonMission(Message):
    pass


class JoinParty(Message):
    party: Id


Request = Ready | Reset | ChangeClass | ChangeAssist | Select | Follow | UseTrunk | AbandonMission | JoinParty


class Welcome(Message):
    level: bytes  # deflated
    hz: float
    gravity: float


class Update(Message):
    """What has changed for one client, as of `tick`."""

    tick: Id
    name: Text | None = None  # its own
    setup: bytes | None = None
    players: Annotated[dict[Text, Id], msgspec.Meta(max_length=MAX_PLAYERS)] | None = None
    forget_specs: bool = False
    specs: dict[bytes, StoredSpec] = {}  # by a digest; a model's path is the name that it was sent under
    gone: list[Id] = []
    # An id, its spec's digest, its group, its trailer's id and its colour.
    bodies: list[tuple[Id, bytes, Id, Id, Text | None]] = []
    people: list[tuple[Id, Id]] = []  # an id and its group
    strips: Annotated[bytes, msgspec.Meta(max_length=MAX_STRIPS * StripState.dtype.itemsize)] | None = None
    joints: Annotated[list[bytes], msgspec.Meta(max_length=MAX_JOINTS)] = []  # new or changed
    joints_gone: list[Id] = []
    # A table, the id of what the rows belong to, and all of its rows, which are none if it has gone.
    rows: Annotated[list[tuple[Text, Id, bytes]], msgspec.Meta(max_length=2 * MAX_ROW_GROUPS)] = []
    events: list[AnyEvent] = []
    model: tuple[bytes, bool] | None = None  # the next part of a deflated GLB, and whether it is the last


@functools.cache
def version() -> Version:
    """The protocol id is a hash of the wire layouts, so it changes whenever they do."""
    fields = [
        field[1:4] for codec in (*state_packets.CODECS, *authoritative_state.CODECS) for field in codec.fields
    ]
    layouts = (
        fields,
        state_packets.HEADER.format,
        player_input.INPUT_RECORD.format,
        StripState.dtype,
        WIRE_JOINT,
        [RECORDS[name].dtype for name in ROW_TABLES],
    )
    return Version(release(), f"{_REVISION}.{hashlib.sha256(repr(layouts).encode()).hexdigest()[:6]}")


def read(content: bytes, kind: Any) -> Any:
    try:
        return decode(content, kind, "it")
    except FileError:
        raise NetError("it sent a malformed message") from None


def read_request(content: bytes, kind: Any = Request) -> Any:
    """Decode a client's message. Unlike `read`, this refuses NumPy arrays."""
    try:
        return msgspec.msgpack.decode(content, type=kind)
    except (msgspec.MsgspecError, ValueError, RecursionError):
        raise NetError("it sent a malformed message") from None


def inflated(packed: bytes, what: str, limit: int) -> bytes:
    inflater = zlib.decompressobj()
    try:
        content = inflater.decompress(packed, limit + 1)
    except zlib.error:
        raise NetError(f"it sent a {what} that is damaged") from None
    if not inflater.eof:
        raise NetError(f"it sent a {what} that is cut short, or past the limit of {limit >> 20} MiB")
    return content


def ids_in(event: AnyEvent) -> set[int]:
    named = (getattr(event, name, None) for name in ("id", "by", "vehicle", "driver", "hit"))
    return {each for each in (*named, *getattr(event, "ids", ())) if each}


def printable_text(text: str, max_length: int = MAX_NAME) -> str:
    """Replace control codes, line breaks and text-direction marks with spaces, and limit the length."""
    words = "".join(c if c.isprintable() else " " for c in text[: 4 * max_length]).split()
    return " ".join(words)[:max_length].rstrip()
