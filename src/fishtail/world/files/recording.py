"""Reads recordings: frame by frame for playback, or by running them again."""

import itertools
from collections.abc import Callable, Iterable, Iterator, Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np

from fishtail.common import checks, container
from fishtail.common.errors import FileError, FishtailError
from fishtail.common.files import PathLike
from fishtail.common.packing import decode
from fishtail.compute.records import Rows
from fishtail.level.level import MAX_GRAVITY, Level
from fishtail.level.stored_level import restore_level
from fishtail.spec.vehicle import VehicleSpec
from fishtail.vehicle.tables import LEVEL_ID
from fishtail.world.commands import AddPlatform, AddProp, AnyCommand
from fishtail.world.events import AnyEvent
from fishtail.world.files.models import stand_ins, with_stand_ins
from fishtail.world.files.recorder import (
    DRIVING,
    FORMAT_VERSION,
    POSE,
    ROPE,
    WHEEL,
    Heading,
    StoredFrame,
    tick_hash,
)
from fishtail.world.files.saves import world_class
from fishtail.world.files.stored_state import build_id, checked_shape, restore_entries
from fishtail.world.files.validation import are_orientations, are_surfaces_of, check_values, is_in_range
from fishtail.world.simulation import HZ_RANGE
from fishtail.world.storage.entries import AnySpec, Entry, blueprint_for


@dataclass(frozen=True)
class Frame:
    """One recorded tick. The arrays have named fields, and their `id` field says whose each row is."""

    tick: int
    specs: Mapping[int, AnySpec]
    poses: Rows
    wheels: Rows
    driving: Rows
    events: list[AnyEvent]
    game: Mapping[str, bytes]  # a city's own tables, which its render state reads
    ropes: Rows
    colours: Mapping[int, str]  # of the bodies that are painted


class Recording:
    """A recording on disk. Iterate over it for its frames, which are read as they are needed."""

    def __init__(self, path: PathLike) -> None:
        self._path, self._source = path, str(path)
        blocks = self._blocks()
        heading: Heading = decode(next(blocks, b""), Heading, self._source)
        # Going through every block now refuses a damaged file at once, and not halfway through its playback.
        self._length = sum(len(self._frames_in(block)) for block in blocks)
        self._build, self._kind = heading.build, heading.kind
        self.level: Level = restore_level(heading.level, self._source)
        self.hz = checks.number(f"{path}: hz", heading.hz, *HZ_RANGE)
        self.gravity = checks.number(f"{path}: gravity", heading.gravity, 0, MAX_GRAVITY)

    def __len__(self) -> int:
        return self._length

    def __iter__(self) -> Iterator[Frame]:
        specs: dict[int, AnySpec] = {}
        colours: dict[int, str] = {}
        files: dict[str, str] = {}
        ids = _row_ids(())
        for frame in self._stored_frames():
            if frame.entries:
                files |= stand_ins(frame.models, self._source)
                entries = with_stand_ins(restore_entries(frame.entries, self.level, self._source), files)
                specs, ids = {entry.id: entry.spec for entry in entries}, _row_ids(entries)
                colours = {entry.id: entry.colour for entry in entries if entry.colour}
            tables = (
                self._table(frame.poses, POSE),
                self._table(frame.wheels, WHEEL),
                self._table(frame.driving, DRIVING),
            )
            ropes = self._table(frame.ropes, ROPE)
            has_ends = is_in_range(ropes) and np.isin(ropes["ids"], [LEVEL_ID, *ids[0]]).all()
            if not (has_ends and _is_drawable(*tables, ids, self.level)):
                raise FileError(f"{self._source}: the tables of tick {frame.tick} are not valid")
            yield Frame(frame.tick, specs, *tables, frame.events, frame.game_picture, ropes, colours)

    @property
    def verifiable(self) -> bool:
        """Whether this is the build that made it: the same release of Fishtail, of Numba and of NumPy."""
        return self._build == build_id()

    def verify(self, progress: Callable[[], object] = lambda: None) -> int:
        """Run its commands again, and raise at the first tick whose hash differs. Return its length."""
        if not self.verifiable:
            raise FileError(
                f"{self._source}: another build made it, so it can be played back but not verified"
            )
        world = world_class(self._kind, self._source)(self.level, hz=self.hz, gravity=self.gravity)
        simulation = world._simulation
        for frame in self._stored_frames():
            commands: list[AnyCommand] = decode(frame.commands, list[AnyCommand], self._source)
            try:
                for command in commands:
                    check_values(command)
                    if isinstance(command, AddProp | AddPlatform):
                        checked_shape(command.spec, self.level)
                    command.apply(simulation)
            except (FishtailError, LookupError, ValueError, TypeError, AssertionError) as error:
                raise FileError(
                    f"{self._source}: a command before tick {frame.tick} fails: {error}"
                ) from None
            world._run_core()
            if tick_hash(simulation) != frame.hash:
                raise FileError(
                    f"{self._source}: running it again gives a different state at tick {frame.tick}"
                )
            progress()
        return self._length

    def _blocks(self) -> Iterator[bytes]:
        with container.opened(self._path) as file:
            yield from container.read_blocks(file, "record", FORMAT_VERSION, self._source)

    def _frames_in(self, block: bytes) -> list[StoredFrame]:
        frames: list[StoredFrame] = decode(block, list[StoredFrame], self._source)
        return frames

    def _stored_frames(self) -> Iterator[StoredFrame]:
        blocks = self._blocks()
        next(blocks)
        frames = (frame for block in blocks for frame in self._frames_in(block))
        return itertools.islice(frames, self._length)  # A file that is still being written has more by now.

    def _table(self, content: bytes, dtype: Any) -> Rows:
        if len(content) % dtype.itemsize:
            raise FileError(f"{self._source}: a frame's tables are not valid")
        return np.frombuffer(content, dtype).copy()


def _row_ids(entries: Iterable[Entry]) -> tuple[list[int], list[int], list[int]]:
    """Whose each row of a frame's poses and wheels is, and the vehicles' ids in order."""
    bodies: list[int] = []
    wheels: list[int] = []
    vehicles: list[int] = []
    for entry in {entry.id: entry for entry in sorted(entries, key=lambda entry: entry.id)}.values():
        counts = blueprint_for(entry.spec).body_params["wheel_count"].tolist()
        for body_id, count in zip((entry.id, entry.trailer_id), counts, strict=False):
            bodies.append(body_id)
            wheels += [body_id] * count
        vehicles += [entry.id] * isinstance(entry.spec, VehicleSpec)
    return bodies, wheels, vehicles


def _is_drawable(poses: Rows, wheels: Rows, driving: Rows, ids: tuple[list[int], ...], level: Level) -> bool:
    return (
        (poses["id"].tolist(), wheels["id"].tolist(), sorted(driving["id"].tolist())) == ids
        and all(map(is_in_range, (poses, wheels, driving)))
        and are_orientations(poses["orientation"])
        and are_surfaces_of(level, wheels["surface"])
    )
