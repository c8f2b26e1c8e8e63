"""Handles on bodies and wheels. A handle holds no state, and raises once its body is gone."""

from collections.abc import Sequence
from typing import Any, NamedTuple, Protocol

import numpy as np

from fishtail.collision.terrain import NO_SURFACE
from fishtail.common import checks
from fishtail.common.colours import ColourLike, checked_colour
from fishtail.common.errors import HandleError, InputError, brief
from fishtail.compute.records import Floats
from fishtail.compute.vectors import Quat, Vec3, axes_of, blend, compose, from_angles, to_world
from fishtail.spec.chassis import TrailerSpec
from fishtail.spec.compounds import checked_orientation
from fishtail.vehicle.tables import MAX_SPEED
from fishtail.world import commands
from fishtail.world.files.body_state import export_state
from fishtail.world.readings import BodyReadings, WheelReadings
from fishtail.world.simulation import Simulation
from fishtail.world.storage import towing
from fishtail.world.storage.entries import Entry, PlatformSpec, PropSpec

Coordinates = Sequence[float] | Floats


class HandleOwner(Protocol):
    """What a handle needs of its world."""

    _simulation: Simulation
    _blend: float

    def _submit(self, command: commands.Command) -> None: ...

    def get(self, id: int) -> Any: ...


class Pose(NamedTuple):
    position: Floats
    orientation: Floats  # x, y, z, w


class Body(BodyReadings[float]):
    """Anything in a world that has a pose."""

    __slots__ = ("__weakref__", "_birth", "_body_store", "_entry", "_id", "_revision", "_row", "_world")

    def __init__(self, world: HandleOwner, body_id: int, entry: Entry) -> None:
        self._world, self._body_store, self._id = world, world._simulation.body_store, body_id
        self._entry, self._birth, self._revision, self._row = entry, entry.birth, -1, 0

    def __repr__(self) -> str:
        return f"<{type(self).__name__} {self._id}>"

    @property
    def id(self) -> int:
        """The same in every run of the same program, and never used for another body of that run."""
        return self._id

    @property
    def exists(self) -> bool:
        """False once it is removed, or the world is restored to before it."""
        entry = self._body_store.entries.get(self._owner())
        return entry is not None and entry.birth == self._birth

    def _owner(self) -> int:
        return self._body_store.trailer_owners.get(self._id, self._id)

    @property
    def group(self) -> int:
        """Its collision group. Only bodies of the same group meet."""
        return self._current().group

    @property
    def colour(self) -> str | None:
        """Its paint, by name or as "#rrggbb", or None for the usual. A vehicle's own trailer shares it.

        Assign either form, or (red, green, blue). It rewinds and saves, and has no effect on the physics.
        """
        return self._current().colour

    @colour.setter
    def colour(self, colour: ColourLike | None) -> None:
        self._submit(commands.SetColour(self._owner(), checked_colour(colour)))

    @property
    def submerged(self) -> float:
        """The share of it that is under water, from 0 to 1."""
        return float(self._read("bodies", "submerged"))

    @property
    def render_pose(self) -> Pose:
        """Where to draw it: between the last two ticks, by how far `world.advance` has got."""
        position, orientation = self._blended_pose()
        centre = position + to_world(axes_of(orientation), Vec3(*self._read("body_params", "centre")))
        return Pose(np.array(centre), np.array(orientation))

    def _blended_pose(self) -> tuple[Vec3, Quat]:
        share = self._world._blend
        before, now = (Vec3(*self._read("bodies", field)) for field in ("previous_position", "position"))
        turns = (Quat(*self._read("bodies", field)) for field in ("previous_orientation", "orientation"))
        return now + (before - now) * (1.0 - share), blend(next(turns), next(turns), share)

    def _check_exists(self) -> None:
        if not self.exists:
            raise HandleError(
                f"{type(self).__name__.lower()} {self._id} is no longer in its world: "
                "it was removed, or the world was restored to before it"
            )

    def _current(self) -> Entry:
        if self._revision != self._body_store.revision:
            self._check_exists()
            self._entry, self._row = (
                self._body_store.entries[self._owner()],
                self._body_store.row_of(self._id),
            )
            self._revision = self._body_store.revision
        return self._entry

    def _read(self, table: str, field: str) -> Any:
        index = self._current().index
        if index < 0 and table in ("vehicles", "vehicle_params"):
            return 0.0  # A loose trailer's wheels do not steer.
        return (
            getattr(self._body_store, table)
            .rows[field][index if table in ("vehicles", "vehicle_params") else self._row]
            .tolist()
        )

    def _plain(self, value: Any) -> float:
        return float(value)

    def _submit(self, command: commands.Command) -> None:
        self._current()
        self._world._submit(command)


class Placeable(Body):
    """A body that can be moved by itself, which a hitched trailer cannot."""

    __slots__ = ()

    def place(
        self,
        at: Coordinates,
        heading: float = 0.0,
        speed: float = 0.0,
        *,
        orientation: Coordinates | None = None,
    ) -> None:
        """Move it at once, as `world.spawn` would set it down, or turned by the quaternion `orientation`."""
        placement = checked_placement(at, heading, speed)
        self._submit(commands.Place(self._id, *placement, checked_orientation(orientation)))

    def set_velocity(self, velocity: Coordinates, angular_velocity: Coordinates = (0.0, 0.0, 0.0)) -> None:
        """Set the velocity of its centre of mass, in m/s, and its spin, in rad/s, in the world's frame."""
        linear = checks.vector("velocity", velocity, MAX_SPEED)
        angular = checks.vector("angular_velocity", angular_velocity, MAX_SPEED)
        self._submit(commands.SetVelocity(self._id, linear, angular))

    @property
    def proxy(self) -> bool:
        """Whether it is placed and not simulated: it keeps its velocity, whatever it hits."""
        return bool(self._read("bodies", "proxy"))

    def set_proxy(self, proxy: bool = True) -> None:
        """Make it kinematic, or with False dynamic again. Use it for a body that is simulated elsewhere."""
        self._submit(commands.SetProxy(self._id, bool(proxy)))

    def export_state(self) -> bytes:
        """Its whole state, with its wheels, controls and trailer."""
        return export_state(self._world._simulation, self._current())

    def import_state(self, state: bytes) -> None:
        """Take on the exported state of a body with the same spec, from any world."""
        if not isinstance(state, bytes | bytearray | memoryview):
            raise InputError("a body's state must be the bytes from export_state()")
        self._submit(commands.ImportState(self._id, bytes(state)))


class Pushable(Body):
    __slots__ = ()

    def apply_impulse(self, impulse: Coordinates, at: Coordinates | None = None) -> None:
        """Give it `impulse`, in N s and the world's frame, at a point or at its centre of mass."""
        point = None if at is None else checks.vector("at", checks.numbers("at", at, (3,)))
        self._submit(commands.ApplyImpulse(self._id, checks.vector("impulse", impulse, 1e12), point))

    def apply_force(self, force: Coordinates, at: Coordinates | None = None) -> None:
        """Push it through the next tick, in N and the world's frame, at a point or at its centre of mass.

        Forces add up, and last for that one tick. For a steady push, call this before every tick.
        """
        point = None if at is None else checks.vector("at", checks.numbers("at", at, (3,)))
        self._submit(
            commands.ApplyForce(self._id, checks.vector("force", force, 1e11), point, (0.0, 0.0, 0.0))
        )

    def apply_torque(self, torque: Coordinates) -> None:
        """Turn it through the next tick, in N m about the world's axes. It adds up as `apply_force` does."""
        turning = checks.vector("torque", checks.numbers("torque", torque, (3,), -1e11, 1e11), 1e11)
        self._submit(commands.ApplyForce(self._id, (0.0, 0.0, 0.0), None, turning))


class Wheeled(Pushable):
    __slots__ = ()

    @property
    def wheels(self) -> tuple["Wheel", ...]:
        """Left before right, and front to rear."""
        return tuple(Wheel(self, number) for number in range(self._read("body_params", "wheel_count")))

    def set_flat(self, wheel: int, flat: bool = True) -> None:
        """Puncture the tyre of `wheels[wheel]`, or mend it."""
        number = checks.whole_number("wheel", wheel, 0, self._read("body_params", "wheel_count") - 1)
        self._submit(commands.SetFlat(self._id, number, bool(flat)))

    @property
    def flood(self) -> float:
        """How full of water it is, from 0 to 1. An engine stalls past a half."""
        return float(self._read("bodies", "flood"))

    @property
    def trailer(self) -> "Trailer | None":
        """What it tows, or None."""
        self._current()
        behind = towing.trailer_behind(self._body_store, self._id)
        trailer: Trailer | None = self._world.get(behind) if behind else None
        return trailer

    def hitch(self, trailer: "Trailer") -> None:
        """Tow a loose trailer, which is set in place behind with its cargo. Raises if that is blocked."""
        if not isinstance(trailer, Trailer) or trailer._world is not self._world:
            raise HandleError(f"{brief(trailer)} is not a trailer of this world; see spawn_trailer")
        trailer._current()
        self._submit(commands.Hitch(self._id, trailer.id))

    def unhitch(self) -> "Trailer":
        """Let go of what it tows, and return that. It drops its legs and brakes to a stop."""
        if (trailer := self.trailer) is None:
            raise InputError("it tows nothing")
        self._submit(commands.Unhitch(self._id))
        return trailer


class Trailer(Placeable, Wheeled):
    """From `World.spawn_trailer` or `vehicle.trailer`. While it is hitched, place its tractor instead."""

    __slots__ = ()

    @property
    def spec(self) -> TrailerSpec:
        """Its mass, size, axles and kingpin."""
        self._current()
        spec = towing.chassis_of(self._body_store, self._id)
        assert isinstance(spec, TrailerSpec)
        return spec

    @property
    def tractor(self) -> Any:
        """The vehicle or the trailer that it is hitched to, or None."""
        self._current()
        ahead = towing.tractor_ahead(self._body_store, self._id)
        return self._world.get(ahead) if ahead else None

    def _submit(self, command: commands.Command) -> None:
        is_whole = isinstance(command, commands.SetVelocity | commands.SetProxy | commands.ImportState)
        if (is_whole and self._id != self._owner()) or (isinstance(command, commands.Place) and self.tractor):
            raise InputError(
                "this trailer goes with its tractor; do that to the tractor, or unhitch it first"
            )
        super()._submit(command)


class Prop(Placeable, Pushable):
    """A loose body, from `World.add_prop`. It sleeps, and costs nothing, while it lies still."""

    __slots__ = ()

    @property
    def spec(self) -> PropSpec:
        """Its `shape`, `size`, `mass` and `friction`."""
        spec = self._current().spec
        assert isinstance(spec, PropSpec)
        return spec


class Platform(Placeable):
    """A box that moves at its velocity, carries what stands on it, and meets every group."""

    __slots__ = ()

    @property
    def spec(self) -> PlatformSpec:
        """Its `size`, and its `surface` as an index into `level.surfaces`."""
        spec = self._current().spec
        assert isinstance(spec, PlatformSpec)
        return spec


class Wheel(WheelReadings[float, bool]):
    """One wheel of a vehicle or a trailer, from `wheels`. Its readings are of the last tick."""

    __slots__ = ("_body", "_number")

    def __init__(self, body: Wheeled, number: int) -> None:
        self._body, self._number = body, number

    def __repr__(self) -> str:
        return f"<Wheel {self._number} of {self._body!r}>"

    @property
    def surface(self) -> str | None:
        """The name of what it stands on, or None in the air."""
        surface, surfaces = self._read("wheels", "surface"), self._body._world._simulation.level.surfaces
        return surfaces[surface].name if NO_SURFACE < surface < len(surfaces) else None

    @property
    def tyres(self) -> int:
        """Two on a dual wheel."""
        return 2 if self._read("wheel_params", "dual") else 1

    @property
    def render_pose(self) -> Pose:
        """Where to draw it, with its steering and its spin about its own y axis."""
        behind, hz = 1.0 - self._body._world._blend, self._body._world._simulation.hz
        length, curvature = self.suspension_length, self._read("vehicles", "curvature")
        length += (self._read("wheels", "previous_length") - length) * behind
        curvature += (self._read("vehicles", "previous_curvature") - curvature) * behind
        turn = from_angles(float(self._steer_at(curvature)), self.spin_angle - self.spin_rate * behind / hz)
        position, orientation = self._body._blended_pose()
        hub = position + to_world(axes_of(orientation), self._hub(length))
        return Pose(np.array(hub), np.array(compose(orientation, turn)))

    def _read(self, table: str, field: str) -> Any:
        body = self._body
        if table not in ("wheels", "wheel_params"):
            return body._read(table, field)
        if self._number >= body._read("body_params", "wheel_count"):
            raise HandleError(f"{body!r} no longer has a wheel {self._number}; read its `wheels` again")
        return (
            getattr(body._body_store, table)
            .rows[field][body._read("body_params", "first_wheel") + self._number]
            .tolist()
        )

    def _plain(self, value: Any) -> float:
        return float(value)


def checked_placement(at: Any, heading: Any, speed: Any) -> tuple[tuple[float, ...], float, float]:
    return (
        checks.numbers("at", at, (2, 3)),
        checks.number("heading", heading, -1e6, 1e6),
        checks.number("speed", speed, -MAX_SPEED, MAX_SPEED),
    )
