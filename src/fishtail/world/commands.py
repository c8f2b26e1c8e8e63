"""Every change to a world from outside, as a value that a recording can hold and repeat.

Arguments are checked before a command is made. One that can still fail does so before it changes anything.
"""

import msgspec
import numpy as np

from fishtail.common.colours import checked_colour
from fishtail.common.errors import InputError
from fishtail.compute.vectors import (
    ZERO,
    Vec3,
    axes_of,
    cross,
    vec,
)
from fishtail.level.joints import MAX_JOINTS, LevelJoint, checked_motor
from fishtail.spec.chassis import ChassisSpec, TrailerSpec
from fishtail.spec.shapes import Point
from fishtail.spec.vehicle import VehicleSpec
from fishtail.vehicle.tables import MAX_SPEED, Controls
from fishtail.world.events import AnyEvent
from fishtail.world.files.body_state import import_state
from fishtail.world.files.physics_state import reinstate
from fishtail.world.files.stored_state import StoredPhysics, restore_physics
from fishtail.world.files.validation import LARGEST_NUMBER
from fishtail.world.simulation import Simulation
from fishtail.world.storage import spec_changes, towing
from fishtail.world.storage.body_store import MAX_BODIES
from fishtail.world.storage.entries import AnySpec, Entry, PlatformSpec, PropSpec
from fishtail.world.storage.joint_rows import joint_row
from fishtail.world.storage.placement import (
    change_velocity,
    rest_wheels,
    set_body,
    set_vehicle_down,
    velocities_after,
)
from fishtail.world.storage.simulation_state import PendingChange
from fishtail.world.storage.spawn_pose import SpawnPose
from fishtail.world.storage.start_poses import Turn, start_pose
from fishtail.world.zones import Zone, Zones


class Command(msgspec.Struct, frozen=True, tag=True):
    def apply(self, simulation: Simulation) -> None:
        raise NotImplementedError


def _add(simulation: Simulation, spec: AnySpec, group: int) -> Entry:
    body_store = simulation.body_store
    if len(body_store.bodies.rows) >= MAX_BODIES:
        raise InputError(f"a world holds at most {MAX_BODIES:,} bodies")
    entry = Entry(simulation.new_id(), simulation.birth, spec, group)
    if isinstance(spec, VehicleSpec):
        trailer_id = simulation.new_id() if spec.trailer else 0
        entry = msgspec.structs.replace(entry, index=body_store.next_index(), trailer_id=trailer_id)
    body_store.add(entry)
    return entry


def _set_down(simulation: Simulation, entry: Entry, spawn_pose: SpawnPose, speed: float) -> None:
    body_store = simulation.body_store
    if isinstance(entry.spec, VehicleSpec):
        set_vehicle_down(
            body_store, simulation.ground(entry.group), entry, spawn_pose, speed, simulation.gravity
        )
    else:
        velocity = axes_of(spawn_pose.orientation).forward * speed
        velocity += ZERO if isinstance(entry.spec, PlatformSpec) else spawn_pose.ground_velocity
        set_body(
            body_store, body_store.row_of(entry.id), spawn_pose.centre, spawn_pose.orientation, velocity, ZERO
        )
    if isinstance(entry.spec, TrailerSpec):
        wheels = body_store.wheels_of(body_store.rows_of(entry))
        mounts = body_store.wheel_params.rows[wheels]
        rest_wheels(body_store.wheels.rows[wheels], mounts, spawn_pose.surface, speed, simulation.gravity)


class Spawn(Command, frozen=True):
    spec: VehicleSpec
    at: tuple[float, ...]
    heading: float
    speed: float
    group: int
    pursuit: bool
    assist: float = 0.0

    def apply(self, simulation: Simulation) -> None:
        spawn_pose = start_pose(simulation.ground(self.group), self.spec, self.at, self.heading)
        entry = _add(simulation, self.spec, self.group)
        _set_down(simulation, entry, spawn_pose, self.speed)
        vehicle = simulation.body_store.vehicles.rows[entry.index]
        vehicle["boost_meter"], vehicle["parked"], vehicle["pursuit"] = 1.0, True, self.pursuit
        vehicle["assist"] = self.assist


class SpawnTrailer(Command, frozen=True):
    spec: TrailerSpec
    at: tuple[float, ...]
    heading: float
    group: int

    def apply(self, simulation: Simulation) -> None:
        spawn_pose = start_pose(simulation.ground(self.group), self.spec, self.at, self.heading)
        _set_down(simulation, _add(simulation, self.spec, self.group), spawn_pose, 0.0)


class Hitch(Command, frozen=True):
    tractor: int
    trailer: int

    def apply(self, simulation: Simulation) -> None:
        towing.hitch(simulation, self.tractor, self.trailer)


class Unhitch(Command, frozen=True):
    tractor: int

    def apply(self, simulation: Simulation) -> None:
        towing.unhitch(simulation, self.tractor)


class AddProp(Command, frozen=True):
    spec: PropSpec
    at: tuple[float, ...]
    heading: float
    group: int
    orientation: Turn = None

    def apply(self, simulation: Simulation) -> None:
        spawn_pose = start_pose(
            simulation.ground(self.group), self.spec, self.at, self.heading, self.orientation
        )
        _set_down(simulation, _add(simulation, self.spec, self.group), spawn_pose, 0.0)


class AddPlatform(Command, frozen=True):
    spec: PlatformSpec
    at: tuple[float, ...]
    heading: float

    def apply(self, simulation: Simulation) -> None:
        spawn_pose = start_pose(simulation.ground(0), self.spec, self.at, self.heading)
        _set_down(simulation, _add(simulation, self.spec, 0), spawn_pose, 0.0)


class Remove(Command, frozen=True):
    id: int

    def apply(self, simulation: Simulation) -> None:
        simulation.body_store.remove(simulation.body_store.entries[self.id])
        simulation.requests.pop(self.id, None)
        simulation.ready_ticks.pop(self.id, None)


class SetColour(Command, frozen=True):
    id: int
    colour: str | None

    def apply(self, simulation: Simulation) -> None:
        simulation.body_store.paint(self.id, checked_colour(self.colour))


class Place(Command, frozen=True):
    id: int
    at: tuple[float, ...]
    heading: float
    speed: float
    orientation: Turn = None

    def apply(self, simulation: Simulation) -> None:
        entry = simulation.body_store.entries[self.id]
        spawn_pose = start_pose(
            simulation.ground(entry.group, entry.id), entry.spec, self.at, self.heading, self.orientation
        )
        simulation.body_store.disturb(entry)
        _set_down(simulation, entry, spawn_pose, self.speed)
        if isinstance(entry.spec, ChassisSpec):
            towing.bring_trailers(simulation, entry.id)


class ApplyImpulse(Command, frozen=True):
    id: int
    impulse: Point
    at: Point | None

    def apply(self, simulation: Simulation) -> None:
        row = simulation.body_store.row_of(self.id)
        body, params = simulation.body_store.bodies.rows[row], simulation.body_store.body_params.rows[row]
        arm = Vec3(*self.at) - vec(body["position"]) if self.at else ZERO
        velocity, spin = velocities_after(body, params, Vec3(*self.impulse), arm)
        if (fastest := max(map(abs, (*velocity, *spin)))) > MAX_SPEED:
            raise InputError(
                f"the impulse would give a speed or spin of {fastest:.0f}, past the limit of {MAX_SPEED:g}"
            )
        change_velocity(simulation.body_store.bodies.rows[row : row + 1], np.array(velocity), spin)
        simulation.body_store.mark_written(slice(row, row + 1))


class ApplyForce(Command, frozen=True):
    id: int
    force: Point
    at: Point | None
    torque: Point

    def apply(self, simulation: Simulation) -> None:
        row = simulation.body_store.row_of(self.id)
        body, params = simulation.body_store.bodies.rows[row], simulation.body_store.body_params.rows[row]
        turning = cross(Vec3(*self.at) - vec(body["position"]), Vec3(*self.force)) if self.at else ZERO
        force, torque = body["force"] + self.force, body["torque"] + self.torque + turning
        gains = (np.abs(force) * params["inverse_mass"], np.abs(torque) * params["inverse_inertia"].max())
        if (fastest := np.max(gains) / simulation.hz) > MAX_SPEED or np.abs(
            [force, torque]
        ).max() >= LARGEST_NUMBER:
            raise InputError(
                f"that adds a speed or spin of {fastest:.0f} in a tick, past the limit of {MAX_SPEED:g}"
            )
        body["force"], body["torque"], body["is_pushed"], body["still_time"] = force, torque, True, 0.0
        simulation.body_store.mark_written(slice(row, row + 1))


class AddJoint(Command, frozen=True):
    joint: LevelJoint
    body: int
    base: int

    def apply(self, simulation: Simulation) -> None:
        store = simulation.body_store
        if np.count_nonzero(~store.joints.rows["broken"]) >= MAX_JOINTS:
            raise InputError(f"a world holds at most {MAX_JOINTS:,} joints")
        row = joint_row(store, self.joint, self.body, self.base)
        row["id"] = simulation.new_id()
        store.add_joint(row)


class RemoveJoint(Command, frozen=True):
    id: int

    def apply(self, simulation: Simulation) -> None:
        simulation.body_store.drop_joints(simulation.body_store.joints.rows["id"] == self.id)


class SetMotor(Command, frozen=True):
    id: int
    motor: tuple[float, float]

    def apply(self, simulation: Simulation) -> None:
        joints = simulation.body_store.joints.rows
        row = joints["id"].searchsorted(self.id)
        joints["motor_speed"][row], joints["motor_force"][row] = checked_motor("motor", self.motor)
        simulation.body_store.wake_jointed(joints[row : row + 1])


class SetVelocity(Command, frozen=True):
    id: int
    velocity: Point
    angular_velocity: Point

    def apply(self, simulation: Simulation) -> None:
        body_store = simulation.body_store
        rows = [body_store.row_of(each) for each in towing.train_from(body_store, self.id)]
        bodies = body_store.bodies.rows[rows]
        arms = bodies["position"] - bodies["position"][0]
        change_velocity(bodies, np.cross(self.angular_velocity, arms) + self.velocity, self.angular_velocity)
        body_store.bodies.rows[rows] = bodies
        for row in rows:
            body_store.mark_written(slice(row, row + 1))


class SetSpec(Command, frozen=True):
    id: int
    spec: VehicleSpec

    def apply(self, simulation: Simulation) -> None:
        spec_changes.set_spec(simulation, simulation.body_store.entries[self.id], self.spec)


class AskFor(Command, frozen=True):
    id: int
    request: PendingChange

    def apply(self, simulation: Simulation) -> None:
        spec_changes.request(simulation, self.id, self.request)


class SetFlag(Command, frozen=True):
    index: int
    flag: str
    value: bool

    def apply(self, simulation: Simulation) -> None:
        simulation.body_store.vehicles.rows[self.flag][self.index] = self.value


class SetAssist(Command, frozen=True):
    index: int
    assist: float

    def apply(self, simulation: Simulation) -> None:
        simulation.body_store.vehicles.rows["assist"][self.index] = self.assist


class SetFlat(Command, frozen=True):
    id: int
    wheel: int
    flat: bool

    def apply(self, simulation: Simulation) -> None:
        body_store = simulation.body_store
        body_store.wheels.rows["flat"][
            body_store.body_params.rows["first_wheel"][body_store.row_of(self.id)] + self.wheel
        ] = self.flat


class SetProxy(Command, frozen=True):
    id: int
    proxy: bool

    def apply(self, simulation: Simulation) -> None:
        entry = simulation.body_store.entries[self.id]
        simulation.body_store.disturb(entry)
        simulation.body_store.bodies.rows["proxy"][simulation.body_store.rows_of(entry)] = self.proxy


class ImportState(Command, frozen=True):
    id: int
    state: bytes

    def apply(self, simulation: Simulation) -> None:
        import_state(simulation, simulation.body_store.entries[self.id], self.state)


class SetZones(Command, frozen=True):
    zones: tuple[Zone, ...]

    def apply(self, simulation: Simulation) -> None:
        simulation.set_zones(Zones(self.zones, simulation.zones.inside))


class SetControls(Command, frozen=True):
    """Controls are written straight into their table, so the recorder makes these from what has changed."""

    indices: list[int]
    controls: bytes

    def apply(self, simulation: Simulation) -> None:
        simulation.body_store.controls.rows[self.indices] = np.frombuffer(self.controls, Controls.dtype)


class Restore(Command, frozen=True):
    physics: StoredPhysics

    def apply(self, simulation: Simulation) -> None:
        reinstate(simulation, restore_physics(self.physics, simulation.level, "the recording"))


class ChangeGame(Command, frozen=True):
    """As for the controls, the recorder makes these from what has changed."""

    changes: bytes

    def apply(self, simulation: Simulation) -> None:
        if simulation.game is None:
            raise InputError("it is for a city, and this world is none")
        simulation.game.apply_changes(self.changes)


class Report(Command, frozen=True):
    event: AnyEvent

    def apply(self, simulation: Simulation) -> None:
        simulation.outbox.append(self.event)


class TakeId(Command, frozen=True):
    """For something that is no body, such as a person."""

    def apply(self, simulation: Simulation) -> None:
        simulation.new_id()


AnyCommand = (
    Spawn | AddProp | AddPlatform | Remove | Place | ApplyImpulse | SetVelocity | SetSpec | AskFor
    | SetFlag | SetAssist | SetFlat | SetProxy | ImportState | SetZones | SetControls | Restore
    | Report | TakeId | ChangeGame | ApplyForce | AddJoint | RemoveJoint | SetMotor | SpawnTrailer | Hitch
    | Unhitch | SetColour
)  # fmt: skip
