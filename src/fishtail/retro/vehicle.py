"""The vehicle that a game holds."""

import math
from collections.abc import Mapping, Sequence
from typing import Any, Required, TypedDict, get_args

from fishtail.common.errors import InputError, unknown_name
from fishtail.retro import checks, contacts, driveline, flight, mishaps, roadside, snapshots
from fishtail.retro.body import RetroBody
from fishtail.retro.checks import Point
from fishtail.retro.contacts import Contact
from fishtail.retro.curves import sample
from fishtail.retro.events import ContactResult, VehicleEvent
from fishtail.retro.inputs import DriveInput, Frame, PlanarEnv, PlanarPose, RoadEnv, RoadPose, as_pose
from fishtail.retro.readouts import read_motion
from fishtail.retro.schema import as_record
from fishtail.retro.snapshots import VehicleSnapshot
from fishtail.retro.spec import VehicleSpec
from fishtail.retro.state import Internal, VehicleState
from fishtail.retro.step import step
from fishtail.retro.surfaces import SurfaceRef, SurfaceSpec, SurfaceTable, checked_surfaces

KMH_PER_METRE_PER_SECOND = 3.6

Pose = RoadPose | PlanarPose | Sequence[float] | Mapping[str, float]
Surfaces = Mapping[str, SurfaceSpec]

# The next step reports any change of ground, and a respawn is no refill.
_KEPT_BY_PLACE = (
    "surface",
    "offroad",
    "tunnel",
    "boosting",
    "boost_time",
    "boost_charges",
    "boost_cooldown",
    "tick",
)


class VehicleOptions(TypedDict, total=False):
    """The arguments of `create_vehicle`, for games that keep them as data: `create_vehicle(**options)`."""

    frame: Required[Frame]
    spec: Required[VehicleSpec]
    at: Pose
    speed: float
    gear: int
    surfaces: Surfaces
    unknown_surface: SurfaceRef


class Vehicle:
    """One vehicle on a fixed step. It knows nothing of tracks or drawing: each step, the game describes the
    ground beneath it. A call that raises changes nothing.
    """

    __slots__ = ("__weakref__", "_body")

    def __init__(
        self,
        frame: Frame,
        spec: VehicleSpec,
        *,
        at: Pose | None = None,
        speed: float = 0.0,
        gear: int | None = None,
        surfaces: Surfaces | None = None,
        unknown_surface: SurfaceRef | None = None,
    ) -> None:
        spec = as_record(VehicleSpec, spec, "spec")
        table = _table(spec, checked_surfaces(surfaces, "surfaces"), unknown_surface)
        self._body = RetroBody(checked_frame(frame), spec, table)
        driveline.stock_boost(self._body)
        self.place((0.0, 0.0) if at is None else at, speed=speed, gear=gear)

    def __repr__(self) -> str:
        state = self.state
        where = (
            f"s={state.s:.1f} x={state.x:.1f}" if self.frame == "road" else f"x={state.x:.1f} y={state.y:.1f}"
        )
        return f"<Vehicle {self.params.name!r} {self.frame} {where} speed={state.speed:.1f}>"

    @property
    def frame(self) -> Frame:
        """ "road" for pseudo-3D, or "planar" for top-down."""
        return self._body.state.frame

    @property
    def state(self) -> VehicleState:
        """The live state: always the same object. Read it, but change it only through the methods."""
        return self._body.state

    @property
    def params(self) -> VehicleSpec:
        """The spec that it drives by now."""
        return self._body.spec

    @property
    def fixed_step(self) -> float:
        """The seconds that one `step` covers."""
        return self._body.dt

    def step(
        self, input: DriveInput | None = None, env: RoadEnv | PlanarEnv | None = None
    ) -> list[VehicleEvent]:
        """Advance by `fixed_step`. Returns the events of this step, which `drain` will also give."""
        return step(self._body, input, env)

    def drain(self) -> list[VehicleEvent]:
        """Take the events since the last drain: those of steps, and those of calls such as `contact`."""
        body = self._body
        if not body.queue:
            return []
        events = list(body.queue)
        body.queue.clear()
        body.events.clear()
        return events

    def display(self, speed: float | None = None) -> float:
        """What the speedometer reads at `speed`, or now."""
        spec = self._body.spec
        speed = self._body.state.speed if speed is None else checks.number(speed, "speed")
        return speed * (spec.speedo or KMH_PER_METRE_PER_SECOND / spec.units_per_metre)

    def set_spec(self, spec: VehicleSpec, *, surfaces: Surfaces | None = None) -> None:
        """Change the handling under way: an upgrade, another difficulty, or a car that becomes a boat."""
        body, state = self._body, self._body.state
        spec = as_record(VehicleSpec, spec, "spec")
        custom = body.surfaces.custom if surfaces is None else checked_surfaces(surfaces, "surfaces")
        body.adopt(spec, _table(spec, custom, body.surfaces.unknown))
        driveline.select_gear(body, min(state.gear, len(spec.gearbox.gears) - 1))
        boost = spec.boost
        if not body.internal.boost_stocked or (boost and (boost.mode == "hold" or boost.charges is None)):
            driveline.stock_boost(body)
        if boost is None:
            driveline.end_boost(body)
        if state.tipped and spec.tip is None:
            mishaps.end_tip(body)
        if body.bike is None:
            state.lean = state.lean_limit = 0.0
        read_motion(body)

    def set_surfaces(self, surfaces: Surfaces) -> None:
        """Replace the game's own table of surfaces."""
        body = self._body
        body.surfaces = _table(body.spec, checked_surfaces(surfaces, "surfaces"), body.surfaces.unknown)

    def surface_of(self, ref: SurfaceRef) -> SurfaceSpec:
        """A surface as this vehicle feels it, after its spec's overrides and its assist."""
        return self._body.surfaces.find(ref)

    def refill_boost(self, charges: int | None = None) -> None:
        """Set the timed boosts left to `charges`, or to the spec's number. -1 is unlimited."""
        if charges is None:
            driveline.stock_boost(self._body)
        else:
            self._body.state.boost_charges = checks.whole(charges, "charges", -1)
            self._body.internal.boost_stocked = True

    def place(
        self, at: Pose, *, speed: float = 0.0, heading: float | None = None, gear: int | None = None
    ) -> None:
        """Respawn or teleport, upright and in control. Without a heading, a planar vehicle keeps its own."""
        body, state, gearbox = self._body, self._body.state, self._body.spec.gearbox
        pose = as_pose(state.frame, at)
        fresh = VehicleState(state.frame, speed=checks.number(speed, "speed"), x=pose.x)
        gear = gearbox.start if gear is None else checks.whole(gear, "gear", 0, len(gearbox.gears) - 1)
        if isinstance(pose, RoadPose):
            _refuse("heading", heading, "road")
            fresh.s = pose.s
        else:
            heading = pose.heading if heading is None else checks.number(heading, "heading")
            fresh.y, fresh.heading = pose.y, state.heading if heading is None else heading
            fresh.vx, fresh.vy = fresh.speed * math.cos(fresh.heading), fresh.speed * math.sin(fresh.heading)

        self._end_mishaps()
        for name in _KEPT_BY_PLACE:
            setattr(fresh, name, getattr(state, name))
        snapshots.copy_fields(fresh, state)
        old = body.internal
        body.internal = Internal(
            boost_pressed=old.boost_pressed, boost_stocked=old.boost_stocked, skidding=old.skidding
        )
        driveline.select_gear(body, gear)
        if body.bike:
            state.lean_limit = sample(body.bike.max_lean, abs(state.speed))
        read_motion(body)
        state.speed = fresh.speed

    def rebase(self, *, ds: float = 0.0, dx: float = 0.0, dy: float = 0.0) -> None:
        """Add to the position and change nothing else: for a lap that wraps round, or a fork in the road."""
        state = self._body.state
        ds, dx, dy = checks.number(ds, "ds"), checks.number(dx, "dx"), checks.number(dy, "dy")
        _refuse(*(("dy", dy) if state.frame == "road" else ("ds", ds)), state.frame)
        state.s += ds
        state.x += dx
        state.y += dy

    def knock(
        self, *, speed: float | None = None, vx: float = 0.0, skid: float = 0.0, time: float = 0.0
    ) -> None:
        """Set the forward speed, add `vx` to the right, and force a skid of 0 to 1 for `time` seconds.

        On the road, `vx` also holds for `time` before it fades.
        """
        body, state, internal = self._body, self._body.state, self._body.internal
        change = 0.0 if speed is None else checks.number(speed, "speed") - state.speed
        vx, time = checks.number(vx, "vx"), checks.not_negative(time, "time")
        skid = min(1.0, checks.not_negative(skid, "skid"))
        if state.frame == "planar":
            cos, sin = math.cos(state.heading), math.sin(state.heading)
            state.vx += change * cos - vx * sin
            state.vy += change * sin + vx * cos
        else:
            state.speed = state.speed if speed is None else float(speed)
            if vx:
                state.vx += vx
                internal.knock += vx
                internal.knock_time = time
        if skid:
            internal.forced_skid, internal.forced_skid_time = skid, max(time, body.dt)
            state.skid = max(state.skid, skid)
        read_motion(body)

    def spin(self, time: float | None = None, dir: int | None = None) -> None:
        """Spin out now, at any speed. A `dir` of 1 is clockwise; by default, the way it was turning."""
        seconds = None if time is None else checks.positive(time, "time")
        mishaps.start_spin(self._body, seconds, None if dir is None else checks.side_of(dir, "dir"))

    def tip(self, side: int, time: float | None = None) -> None:
        """Run on the left (-1) or right (1) wheels for a while. Does nothing if the spec has no `tip`."""
        side, tip = checks.side_of(side, "side"), self._body.spec.tip
        seconds = None if time is None else checks.positive(time, "time")
        if tip:
            mishaps.start_tip(self._body, side, seconds or tip.time)
            read_motion(self._body)

    def launch(self, up_speed: float) -> None:
        """Jump. A vehicle that has fallen from a deck stays where it lies."""
        body = self._body
        up_speed = checks.not_negative(up_speed, "up_speed")
        if body.state.airborne or (up_speed and not body.internal.off_deck):
            flight.take_off(body, up_speed)

    def crash(self) -> None:
        """Ignore the controls and slow to a stop, until `place`."""
        mishaps.crash(self._body)

    def contact(self, c: Contact) -> ContactResult:
        """Bounce off something that the game has found, move clear of it, and say how hard the hit was."""
        return contacts.meet_obstacle(self._body, as_record(Contact, c, "contact"))

    @staticmethod
    def resolve_pair(
        a: "Vehicle", b: "Vehicle", normal: Point, depth: float = 0.0
    ) -> tuple[ContactResult, ContactResult]:
        """Bounce two vehicles off each other and part them, by mass. `normal` points from `b` to `a`."""
        if not isinstance(a, Vehicle) or not isinstance(b, Vehicle) or a is b:
            raise InputError("a contact between vehicles needs two different vehicles")
        if a.frame != b.frame:
            raise InputError(f"a vehicle in the {a.frame} frame cannot meet one in the {b.frame} frame")
        if not math.isclose(a.params.units_per_metre, b.params.units_per_metre):
            raise InputError(
                "the vehicles have different units_per_metre; give both the same with scale_spec"
            )
        facing, depth = checks.direction(normal, "normal"), checks.not_negative(depth, "depth")
        return contacts.meet_each_other(a._body, b._body, facing, depth)

    def snapshot(self) -> VehicleSnapshot:
        """All that the future depends on, except the spec and the surfaces, as plain JSON values."""
        return snapshots.to_snapshot(self._body.state, self._body.internal, self._body.queue)

    def restore(self, snap: Mapping[str, Any]) -> None:
        """Go back to a snapshot of a vehicle in the same frame. The run then repeats exactly."""
        body = self._body
        saved = snapshots.from_snapshot(snap, self.frame, len(body.spec.gearbox.gears))
        snapshots.copy_fields(saved.state, body.state)
        body.internal = saved.internal
        body.queue.clear()
        body.queue.extend(saved.queue)

    def _end_mishaps(self) -> None:
        """Each start has its end event, so that a game's looping sounds stop."""
        body, state = self._body, self._body.state
        if state.spinning:
            mishaps.end_spin(body)
        if state.tipped:
            mishaps.end_tip(body)
        if state.shifting:
            driveline.end_shift(body)
        roadside.leave_wall(body)


def create_vehicle(
    frame: Frame,
    spec: VehicleSpec,
    *,
    at: Pose | None = None,
    speed: float = 0.0,
    gear: int | None = None,
    surfaces: Surfaces | None = None,
    unknown_surface: SurfaceRef | None = None,
) -> Vehicle:
    """A vehicle for a pseudo-3D road (`frame="road"`) or a top-down plane (`frame="planar"`).

    `surfaces` adds the game's own by id. An undefined id raises, unless `unknown_surface` stands in.
    """
    return Vehicle(
        frame, spec, at=at, speed=speed, gear=gear, surfaces=surfaces, unknown_surface=unknown_surface
    )


def resolve_vehicles(
    a: Vehicle, b: Vehicle, normal: Point, depth: float = 0.0
) -> tuple[ContactResult, ContactResult]:
    """Bounce two vehicles off each other and part them, by mass. `normal` points from `b` to `a`."""
    return Vehicle.resolve_pair(a, b, normal, depth)


def checked_frame(frame: Frame) -> Frame:
    if frame not in get_args(Frame):
        raise InputError(unknown_name("frame", frame, get_args(Frame)))
    return frame


def _table(spec: VehicleSpec, custom: Surfaces, unknown: SurfaceRef | None) -> SurfaceTable:
    return SurfaceTable(spec.surfaces, spec.assist.offroad, custom, unknown)


def _refuse(name: str, value: float | None, frame: Frame) -> None:
    if value:
        raise InputError(f"{name} has no meaning in the {frame} frame")
