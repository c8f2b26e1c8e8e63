"""The world: what a program spawns into, steps and rewinds."""

import dataclasses
import functools
import hashlib
import math
import os
import warnings
import weakref
from collections.abc import Iterable, Mapping
from contextlib import AbstractContextManager
from typing import Any, ClassVar, NoReturn, Self, TypeVar, cast

import numpy as np
from numpy.typing import ArrayLike

from fishtail.common import checks
from fishtail.common.colours import ColourLike, checked_colour
from fishtail.common.errors import FileError, HandleError, InputError, brief, unknown_name
from fishtail.common.files import PathLike
from fishtail.common.packing import encode
from fishtail.engine.tick import STAGES
from fishtail.level.joints import JointKind, LevelJoint
from fishtail.level.level import MAX_GRAVITY, Level
from fishtail.level.loading import LevelLike, load_level
from fishtail.level.props import LevelProp, PropShape
from fishtail.level.stored_level import level_digest, restore_level, store_level
from fishtail.spec.chassis import TrailerSpec
from fishtail.spec.compounds import Shape
from fishtail.spec.loading import VehicleLike, load_vehicle
from fishtail.spec.trailers import TrailerLike, load_trailer
from fishtail.spec.vehicle import VehicleSpec
from fishtail.vehicle.tables import LEVEL_ID, MAX_SPEED
from fishtail.world import commands, systems
from fishtail.world.bulk import BulkControls, BulkState
from fishtail.world.events import AnyEvent
from fishtail.world.files.models import ModelCollector, stand_ins, with_stand_ins
from fishtail.world.files.physics_state import capture, physics_digest, reinstate
from fishtail.world.files.recorder import Recorder, record
from fishtail.world.files.saves import Save, read_save, world_class, write_save
from fishtail.world.files.snapshot import (
    RandomState,
    Snapshot,
    restore_snapshot,
    store_snapshot,
    stored_from_bytes,
)
from fishtail.world.files.stored_state import build_id
from fishtail.world.handles import Body, Coordinates, Platform, Prop, Trailer, checked_placement
from fishtail.world.joint import Joint
from fishtail.world.queries import EVERYTHING, Filter, Hits, Queries, capsule_size
from fishtail.world.sensors.memory import SensorMemory
from fishtail.world.simulation import HZ_RANGE, Simulation, start_compiling
from fishtail.world.storage.compounds import size_of
from fishtail.world.storage.entries import PlatformSpec, PropSpec
from fishtail.world.systems import systems_for
from fishtail.world.vehicle import Vehicle
from fishtail.world.zones import Zone

S = TypeVar("S")

_ANY_HEIGHT = 4 * checks.MAX_COORDINATE


class World:
    """Vehicles, props and platforms on a level, stepped `hz` times to the second.

    `level` is a built-in's name or a `Level`. `gravity`, in m/s^2, overrides the level's.
    """

    _kind = "World"  # as files name it
    _handle_classes: ClassVar[dict[type, type[Body]]] = {
        VehicleSpec: Vehicle,
        TrailerSpec: Trailer,
        PropSpec: Prop,
        PlatformSpec: Platform,
    }

    def __init__(
        self, level: LevelLike = "flat", hz: float = 60, seed: int = 0, *, gravity: float | None = None
    ) -> None:
        start_compiling()
        ground = load_level(level)
        pull = ground.gravity if gravity is None else checks.number("gravity", gravity, 0, MAX_GRAVITY)
        self._simulation = Simulation(ground, checks.number("hz", hz, *HZ_RANGE), pull)
        self._seed = checks.whole_number("seed", seed, 0)
        self._random = np.random.Generator(np.random.PCG64(self._seed))
        body_store = self._simulation.body_store
        self._controls, self._state, self._queries = (
            BulkControls(body_store),
            BulkState(body_store, pull, self._simulation.hz),
            Queries(ground, body_store),
        )
        self._handles: weakref.WeakValueDictionary[tuple[int, int], Body] = weakref.WeakValueDictionary()
        self._systems: tuple[systems.Attached, ...] = ()
        self._hooks: tuple[list[Any], list[Any]] = ([], [])
        self._hooked: tuple[object, bool] = (self._systems, True)  # what `_hooks` was made for
        self._recorder: Recorder | None = None
        self._sensor_memory = SensorMemory()
        self._stepping = False
        self._due = 0.0  # ticks that `advance` owes
        self._blend = 1.0
        self.authoritative = True
        """Whether the systems that are the server's alone run here."""
        self._furnish()

    def _furnish(self) -> None:
        ids = {prop.name: self._add_prop(prop, 0).id for prop in self.level.props}
        for joint in self.level.joints:
            self._submit(
                commands.AddJoint(joint, ids[joint.a], LEVEL_ID if joint.b is None else ids[joint.b])
            )

    def __repr__(self) -> str:
        return f"<{self._kind} on {self.level.name!r} at tick {self.tick}>"

    def __reduce__(self) -> NoReturn:
        raise TypeError("a world is not copied or pickled; use snapshot and restore, or save and load")

    @property
    def level(self) -> Level:
        """The fixed ground, with its spawn points, routes and surfaces."""
        return self._simulation.level

    @property
    def hz(self) -> float:
        """Ticks in a simulated second."""
        hz = self._simulation.hz
        return int(hz) if hz.is_integer() else hz

    @property
    def gravity(self) -> float:
        """In m/s^2."""
        return self._simulation.gravity

    @property
    def seed(self) -> int:
        """The seed that `random` began from."""
        return self._seed

    @property
    def tick(self) -> int:
        """How many ticks have run. A restore takes it back."""
        return self._simulation.tick

    @property
    def time(self) -> float:
        """Simulated seconds."""
        return self._simulation.tick / self._simulation.hz

    @property
    def random(self) -> np.random.Generator:
        """Seeded randomness that rewinds with the world. Systems should use no other."""
        return self._random

    @property
    def controls(self) -> BulkControls:
        """Arrays to write all vehicles' controls into, by `vehicle.index`: `controls.throttle[:] = 1`.

        Read them from here again after a spawn, since that may move them.
        """
        return self._controls

    @property
    def state(self) -> BulkState:
        """Read-only arrays of all that a `Vehicle` shows, by `vehicle.index`: `state.position`."""
        return self._state

    # Bodies

    def spawn(
        self,
        vehicle: VehicleLike = "compact",
        at: Coordinates | None = None,
        heading: float | None = None,
        speed: float = 0.0,
        *,
        group: int = 0,
        pursuit: bool = False,
        assist: float = 0.0,
        colour: ColourLike | None = None,
    ) -> Vehicle:
        """Add a vehicle, parked, on the ground at `at` or at the level's first spawn point.

        A z in `at` picks a floor, such as a bridge. If it is above ride height, the chassis centre starts
        there and falls. Only bodies of equal `group` meet. `assist` is a `sim` car's arcade dial, 0 to 1.
        `colour` is its paint: a name such as "blue", "#rrggbb", or (red, green, blue).
        """
        start = self.level.spawns[0]
        if heading is None:
            heading = start.heading if at is None else 0.0
        placement = checked_placement(start.at if at is None else at, heading, speed)
        options = (checked_group(group), bool(pursuit), checks.number("assist", assist, 0, 1))
        handle: Vehicle = self._add(commands.Spawn(load_vehicle(vehicle), *placement, *options), colour)
        self._controls._outdate()
        return handle

    def spawn_trailer(
        self,
        trailer: TrailerLike,
        at: Coordinates,
        heading: float = 0.0,
        *,
        group: int = 0,
        colour: ColourLike | None = None,
    ) -> Trailer:
        """Add a "caravan", "flatbed" or "box-trailer", or one from a file, braked and on its legs."""
        at, heading, _ = checked_placement(at, heading, 0)
        handle: Trailer = self._add(
            commands.SpawnTrailer(load_trailer(trailer), at, heading, checked_group(group)), colour
        )
        return handle

    def add_prop(
        self,
        at: Coordinates,
        size: Coordinates = (1.0, 1.0, 1.0),
        mass: float = 20.0,
        *,
        shape: PropShape = "box",
        heading: float = 0.0,
        friction: float = 0.7,
        group: int = 0,
        restitution: float | None = None,
        orientation: Coordinates | None = None,
        shapes: Iterable[Shape] | None = None,
        colour: ColourLike | None = None,
        gltf: PathLike | None = None,
    ) -> Prop:
        """Add a loose box, barrel, cone, ball or capsule, on the ground or with its centre at a higher z.

        `shapes` makes it a compound of those instead, with its origin at `at`. `orientation` is a quaternion,
        which `heading` then turns. `restitution`, from 0 to 1, is 0.6 for a ball and 0 for the rest unless it
        is given. Two bodies bounce with the greater of theirs. `colour` is as for `spawn`. `gltf` is a model
        to draw it as, which is stretched to the box round it.
        """
        given: Any = {"at": at, "size": size, "orientation": orientation, "shapes": shapes}
        given |= {"colour": colour, "gltf": gltf}
        prop = LevelProp(
            mass=mass, shape=shape, heading=heading, friction=friction, restitution=restitution, **given
        )
        if prop.gltf and not os.path.isfile(prop.gltf):  # noqa: PTH113 (Path.is_file raises on a long name)
            raise FileError(f"{prop.gltf}: cannot read the model: there is no such file")
        return self._add_prop(prop, checked_group(group))

    def _add_prop(self, prop: LevelProp, group: int) -> Prop:
        size = size_of(prop.shapes) if prop.shapes else prop.size
        surface = self.level.surface_id("concrete")
        spec = PropSpec(
            prop.shape, size, prop.mass, surface, prop.friction, prop.restitution, prop.shapes, prop.gltf
        )
        handle: Prop = self._add(
            commands.AddProp(spec, prop.at, prop.heading, group, prop.orientation), prop.colour
        )
        return handle

    def add_platform(
        self,
        at: Coordinates,
        size: Coordinates,
        *,
        heading: float = 0.0,
        velocity: Coordinates = (0.0, 0.0, 0.0),
        surface: str = "concrete",
    ) -> Platform:
        """Add a moving deck, with its centre at `at`, or lying on the ground if that has no z."""
        spec = PlatformSpec(
            checks.vector("size", checks.numbers("size", size, (3,), 0.01, 1e4)),
            self.level.surface_id(surface),
        )
        motion = checks.vector("velocity", velocity, MAX_SPEED)
        platform: Platform = self._add(commands.AddPlatform(spec, *checked_placement(at, heading, 0)[:2]))
        platform.set_velocity(motion)
        return platform

    def add_joint(
        self,
        kind: JointKind,
        a: Body,
        b: Body | None = None,
        at: Coordinates | None = None,
        axis: Coordinates | None = None,
        limits: Coordinates | None = None,
        motor: Coordinates | None = None,
        spring: Coordinates | None = None,
        break_force: float | None = None,
        *,
        to: Coordinates | None = None,
        length: float | None = None,
        twist: Coordinates | None = None,
    ) -> Joint:
        """Hold `a` to `b`, or to the level, by a "ball", "hinge", "slider", "weld" or "rope".

        `at`, or else a's centre, and `axis` are in the world as it is now. `limits` is the least and the
        greatest angle or travel from here; for a ball it is (0, greatest swing), and `twist` limits its turn
        about the axis. `motor` is (speed, greatest torque or force), and `spring` is (Hz, damping ratio).
        It breaks past `break_force`, in N. A rope runs from `at` on `a` to `to` on `b`. It is taut at
        `length`, or else as it is now.
        """
        for body in (a, a if b is None else b):
            self._check_own(body)
        given: Any = {"at": at, "axis": axis, "limits": limits, "motor": motor, "spring": spring, "to": to}
        joint = LevelJoint(
            kind,
            "a",
            "b" if b else None,
            break_force=break_force,
            length=length,
            twist=cast(Any, twist),
            **given,
        )
        self._submit(commands.AddJoint(joint, a.id, b.id if b else LEVEL_ID))
        return Joint(self, self._simulation.body_store.joints.rows[-1:])

    @property
    def joints(self) -> list[Joint]:
        """Those that have not broken, the level's own among them, in the order of their ids."""
        rows = self._simulation.body_store.joints.rows
        return [
            Joint(self, rows[row : row + 1]) for row in np.flatnonzero(~(rows["broken"] | rows["is_hitch"]))
        ]

    def _check_own(self, body: Any) -> None:
        if not isinstance(body, Body) or body._world is not self:
            raise HandleError(f"{brief(body)} is not a body of this world")
        body._check_exists()

    def remove(self, body: Body | Joint) -> None:
        """Take out a joint, or a body with its joints. Its handle then raises, and what lay on it falls."""
        if isinstance(body, Joint) and body._world is self:
            self._submit(commands.RemoveJoint(int(body._row()["id"][0])))
            return
        self._check_own(body)
        if body.id in self._simulation.body_store.trailer_owners:
            raise InputError("a trailer goes with its tractor; to drop it, unhitch it first")
        self._submit(commands.Remove(body.id))

    def get(self, id: int) -> Any:
        """The `Vehicle`, `Trailer`, `Prop` or `Platform` with this id."""
        body_store, body_id = self._simulation.body_store, checks.whole_number("id", id)
        entry = body_store.entries.get(body_store.trailer_owners.get(body_id, body_id))
        if entry is None:
            raise HandleError(f"this world has no body with the id {body_id}")
        handle = self._handles.get((body_id, entry.birth))
        if handle is None:
            kind = self._handle_classes[type(entry.spec)] if body_id == entry.id else Trailer
            handle = self._handles[body_id, entry.birth] = kind(self, body_id, entry)
        return handle

    @property
    def vehicles(self) -> list[Vehicle]:
        """In the order of their ids, which is the order that they were spawned in."""
        return self._all(VehicleSpec)

    @property
    def trailers(self) -> list[Trailer]:
        """The loose trailers, hitched or not, in the order of their ids. A vehicle's own is not one."""
        return self._all(TrailerSpec)

    @property
    def props(self) -> list[Prop]:
        """The loose props, the level's own among them, in the order of their ids."""
        return self._all(PropSpec)

    @property
    def platforms(self) -> list[Platform]:
        """The moving platforms, in the order of their ids."""
        return self._all(PlatformSpec)

    # Time

    def step(self, ticks: int = 1) -> list[AnyEvent]:
        """Advance by `ticks` of 1 / `hz` seconds each, and return their events in order.

        Controls hold throughout, unless a system changes them. One call for many ticks is faster than many
        calls. A game loop with a varying frame time wants `advance`.

            for event in world.step(60):
                print(event)
        """
        if type(ticks) is not int or ticks < 0:
            ticks = checks.whole_number("ticks", ticks, 0)
        self._blend = 1.0
        if not self._systems and self._recorder is None:
            return self._simulation.run(ticks)
        if self._stepping:
            raise InputError("a system cannot step the world that it is in")
        self._stepping = True
        try:
            return [event for _ in range(ticks) for event in self._run_tick()]
        finally:
            self._stepping = False

    def profile(self, ticks: int = 60) -> dict[str, float]:
        """Step, and return the seconds that each stage of the tick took in all, by its name.

        The world ends as `step` would leave it. Systems run and see the events, but are not timed.
        """
        times = self._simulation.stage_times = dict.fromkeys(STAGES, 0.0)
        try:
            self.step(ticks)
        finally:
            self._simulation.stage_times = None
        return times

    def advance(self, seconds: float, max_seconds: float = 0.25) -> list[AnyEvent]:
        """For a game loop: run the ticks that `seconds` of real time make due, and set `render_pose`.

        Time past `max_seconds` is dropped, so that a slow frame is not followed by a slower one.
        """
        elapsed = min(checks.number("seconds", seconds, 0), checks.number("max_seconds", max_seconds, 0))
        due = self._due + elapsed * self._simulation.hz
        ticks = math.floor(due + 1e-9)
        events = self.step(ticks)
        self._due = self._blend = max(due - ticks, 0.0)
        return events

    def _run_tick(self) -> list[AnyEvent]:
        if self._hooked[0] is not self._systems or self._hooked[1] != self.authoritative:
            self._hooks = systems.hooks_of(self._systems, self.authoritative)
            self._hooked = (self._systems, self.authoritative)
        befores, afters = self._hooks
        self._simulation.check_controls()
        for before in befores:
            before(self)
        if self._recorder:
            self._recorder.note_writes()
        events = self._run_core()
        if self._recorder:
            self._recorder.note_tick(events)
        for after in afters:
            after(self, events)
        return events

    def _run_core(self) -> list[AnyEvent]:
        """The part of a tick that a recording runs again."""
        return self._simulation.run(1)

    def _report(self, event: AnyEvent) -> None:
        """Have the next step return `event`, and a recording hold it."""
        self._submit(commands.Report(event))

    # Systems and zones

    def add_system(self, system: S, name: str | None = None, *, server_only: bool = False) -> S:
        """Run `system.before(world)` and `system.after(world, events)` round each tick, in order."""
        attached = systems.attach(system, name, server_only)
        if any(each.name == attached.name for each in self._systems):
            raise InputError(
                f"there is already a system named {attached.name!r}; give this one another name="
            )
        self._systems += (attached,)
        return system

    def remove_system(self, name: str) -> None:
        """Stop running the system of this name, as `systems` lists it."""
        if name not in self.systems:
            raise InputError(unknown_name("system", name, self.systems))
        self._systems = tuple(each for each in self._systems if each.name != name)

    @property
    def systems(self) -> dict[str, Any]:
        """The systems by name, in the order that they run."""
        return {each.name: each.system for each in self._systems}

    def add_zone(self, name: str, at: Coordinates, size: Coordinates, heading: float = 0.0) -> None:
        """Report vehicles and props whose centre enters or leaves a box. Without a z, it has every height."""
        zones = self._simulation.zones.all
        if checks.text("a zone's name", name) in (zone.name for zone in zones):
            raise InputError(f"there is already a zone named {name!r}")
        centre, sides = checks.numbers("at", at, (2, 3)), checks.numbers("size", size, (2, 3), 1e-6)
        height = sides[2] if len(centre) == len(sides) == 3 else _ANY_HEIGHT
        zone = Zone(
            name, checks.vector("at", centre), (sides[0], sides[1], height), checks.number("heading", heading)
        )
        self._submit(commands.SetZones((*zones, zone)))

    def remove_zone(self, name: str) -> None:
        """Take out the zone of this name. What was inside it gets no `ZoneLeft`."""
        zones = self._simulation.zones.all
        if name not in (names := [zone.name for zone in zones]):
            raise InputError(unknown_name("zone", name, names))
        self._submit(commands.SetZones(tuple(zone for zone in zones if zone.name != name)))

    # Queries

    def raycast(
        self,
        origins: ArrayLike,
        directions: ArrayLike,
        max_distance: ArrayLike = math.inf,
        *,
        against: str | Iterable[str] = EVERYTHING,
        group: int | None = None,
        ignore: Any = None,
    ) -> Hits:
        """The first thing along each ray. A ray passes out of a body that it starts in.

        `against` names some of "level", "vehicles", "props", "platforms" and a city's "people". `group`
        keeps to one group's bodies. `ignore` is a body or an id, for all rays or for each.
        """
        return self._queries.cast(
            origins, directions, max_distance, (0.0, 0.0), Filter(against, group, ignore)
        )

    def sweep(
        self,
        origins: ArrayLike,
        directions: ArrayLike,
        max_distance: ArrayLike = math.inf,
        *,
        radius: float,
        height: float | None = None,
        against: str | Iterable[str] = EVERYTHING,
        group: int | None = None,
        ignore: Any = None,
    ) -> Hits:
        """As `raycast`, for a ball, or for an upright capsule of `height`."""
        size = capsule_size(radius, height)
        return self._queries.cast(origins, directions, max_distance, size, Filter(against, group, ignore))

    def overlap(
        self,
        at: Coordinates,
        radius: float,
        *,
        height: float | None = None,
        against: str | Iterable[str] = EVERYTHING,
        group: int | None = None,
        ignore: Any = None,
    ) -> list[int]:
        """The ids of all that a ball or an upright capsule touches, with `LEVEL_ID` for the level."""
        return self._queries.overlap(at, capsule_size(radius, height), Filter(against, group, ignore))

    # Rewinding, saving and recording

    @functools.cached_property
    def compatibility_id(self) -> str:
        """Equal for worlds that can restore each other's snapshots: same build, level, hz and gravity."""
        facts = (build_id(), level_digest(self.level), self._simulation.hz, self.gravity)
        return hashlib.sha256(encode(facts)).hexdigest()[:16]

    def state_hash(self) -> str:
        """Equal for worlds in the same state, with their controls, random state and systems' state."""
        self._simulation.check_controls()
        states = [(each.name, state) for each in self._systems if (state := systems.hashed_state(each))]
        extras = encode((RandomState.of(self._random), states))
        return hashlib.sha256(physics_digest(self._simulation) + extras).hexdigest()[:32]

    def snapshot(self) -> Snapshot:
        """Copy the whole state: bodies, controls, contacts, `random`, zones and each system's `state`.

        After `restore(snapshot)`, the same inputs give the same run, bit for bit. It is cheap enough to take
        on every tick. To keep a world across releases or machines, use `save`.
        """
        states = tuple(map(systems.store_system, self._systems))
        physics, random = capture(self._simulation), RandomState.of(self._random)
        samples = self._sensor_memory.samples
        return Snapshot(self.compatibility_id, physics, random, states, samples, self._systems, self._random)

    def restore(self, snapshot: Snapshot | bytes) -> None:
        """Go back to a snapshot, or to its bytes. Bodies removed since return, and newer ones go."""
        stored = (
            stored_from_bytes(snapshot) if isinstance(snapshot, bytes | bytearray | memoryview) else snapshot
        )
        if not hasattr(stored, "compatibility_id"):
            raise InputError(f"restore takes a snapshot or its bytes, got {brief(snapshot)}")
        if stored.compatibility_id != self.compatibility_id:
            raise InputError(
                "the snapshot is of a world with another level, hz, gravity or build; use save and load"
            )
        source = "the snapshot"
        self._restore(
            stored if isinstance(stored, Snapshot) else restore_snapshot(stored, self.level, source), source
        )

    def save(self, path: PathLike) -> None:
        """Write the world, with its level and specs, to a file that every later release opens."""
        write_save(path, self._to_save())

    def _to_save(self) -> Save:
        snapshot = store_snapshot(self.snapshot())
        snapshot.systems = tuple(map(systems.with_recipe, snapshot.systems, self._systems))
        level, hz = store_level(self.level), self._simulation.hz
        models = ModelCollector().new_models(self._simulation.body_store.frozen_entries())
        return Save(level, hz, self.gravity, hex(self._seed), snapshot, self._kind, models)

    @classmethod
    def load(cls, path: PathLike, systems: Mapping[str, Any] | Iterable[Any] = ()) -> Self:
        """Open a save. `systems` gives an object for each that it had: a dict by name, or a list."""
        save, source = read_save(path), str(path)
        kind: type[Self] = cls if cls._kind == save.kind else world_class(save.kind, source)
        if not issubclass(kind, cls):
            raise FileError(f"{source}: it holds a {save.kind}; open it with {save.kind}.load")
        try:
            level = restore_level(save.level, source)
            world = kind(level, hz=save.hz, seed=int(save.seed, 16), gravity=save.gravity)
        except ValueError as error:
            raise FileError(f"{source}: its settings are not valid: {error}") from None
        snapshot = restore_snapshot(save.snapshot, world.level, source)
        for name, system, server_only in systems_for(world, save.snapshot.systems, systems, source):
            world.add_system(system, name, server_only=server_only)
        entries = with_stand_ins(snapshot._physics.entries, stand_ins(save.models, source))
        world._restore(
            dataclasses.replace(snapshot, _physics=snapshot._physics._replace(entries=entries)), source
        )
        if save.snapshot.physics.build != build_id():
            warnings.warn(
                f"{source}: another build saved it, so it will not go on bit for bit as there", stacklevel=2
            )
        return world

    def recording(self, path: PathLike) -> AbstractContextManager[None]:
        """Record the ticks of a `with` block to a file, which `Recording` opens."""
        return record(self, path)

    def _restore(self, snapshot: Snapshot, source: str) -> None:
        is_own = snapshot._systems is not None and snapshot._origin is self._random
        attached = snapshot._systems or () if is_own else self._systems
        states = systems.match_systems(
            snapshot._system_states,
            {each.name: each.system for each in attached},
            source,
            None if is_own else snapshot._physics,
        )
        slots = len(self._simulation.body_store.controls.rows)
        reinstate(self._simulation, snapshot._physics)
        snapshot._random.apply_to(self._random)
        self._sensor_memory.samples = snapshot._samples
        self._systems, self._due, self._blend = attached, 0.0, 1.0
        for system, state in states:
            system.state = state
        if slots != len(self._simulation.body_store.controls.rows):
            self._controls._outdate()
        if self._recorder:
            self._recorder.note_restore()

    def _submit(self, command: commands.Command) -> None:
        if self._recorder:
            self._recorder.note_writes()
        command.apply(self._simulation)
        if self._recorder:
            self._recorder.note(command)

    def _add(self, command: commands.Command, colour: ColourLike | None = None) -> Any:
        body_id, paint = self._simulation.next_id, checked_colour(colour)
        self._submit(command)
        if paint:
            self._submit(commands.SetColour(body_id, paint))
        return self.get(body_id)

    def _all(self, kind: type) -> list[Any]:
        return [
            self.get(entry.id)
            for entry in self._simulation.body_store.entries.values()
            if isinstance(entry.spec, kind)
        ]


def checked_group(group: Any) -> int:
    return checks.whole_number("group", group, 0, 2**31 - 1)
