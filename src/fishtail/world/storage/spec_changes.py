"""Changes to a whole vehicle: a new spec, a reset, and the cooldown that resets and class changes share."""

import itertools
import math

import msgspec
import numpy as np

from fishtail.common.errors import InputError
from fishtail.compute import array_math
from fishtail.compute.records import Rows
from fishtail.compute.vectors import axes_of, dot, quat, vec
from fishtail.spec.vehicle import VehicleSpec, tail_reach
from fishtail.vehicle.tables import PLATFORM
from fishtail.world.events import ClassChanged, VehicleReset
from fishtail.world.storage.entries import Entry
from fishtail.world.storage.placement import centre_of, hitch_trailer, rest_wheels, set_body, set_vehicle_down
from fishtail.world.storage.simulation_state import PendingChange, SimulationState
from fishtail.world.storage.spawn_pose import SpawnPose
from fishtail.world.storage.towing import bring_trailers

COOLDOWN = 0.5  # s

_SIM_STATE = (
    *("engine_speed", "gear", "shift_time", "eagerness", "pull", "road_load", "drift", "drifting"),
    *("abs_active", "traction_control_active", "stability_control_active", "steering_torque"),
)
_RINGS_SEARCHED = 6  # round the nearest spawn, when all are taken


def request(simulation: SimulationState, vehicle_id: int, change: PendingChange) -> None:
    earlier = simulation.requests.get(vehicle_id, PendingChange())
    simulation.requests[vehicle_id] = PendingChange(
        earlier.reset or change.reset, change.spec or earlier.spec
    )
    grant_requests(simulation)


def grant_requests(simulation: SimulationState) -> None:
    for vehicle_id in sorted(simulation.requests):
        if simulation.tick < simulation.ready_ticks.get(vehicle_id, 0):
            continue
        change, body_store = simulation.requests.pop(vehicle_id), simulation.body_store
        if change.reset:
            spawn_pose = _free_spawn(simulation, body_store.entries[vehicle_id], change.spec)
        if change.spec:
            set_spec(simulation, body_store.entries[vehicle_id], change.spec)
            simulation.outbox.append(ClassChanged(simulation.tick, vehicle_id, change.spec.name))
        entry = body_store.entries[vehicle_id]
        if change.reset:
            body_store.disturb(entry)
            set_vehicle_down(
                body_store, simulation.ground(entry.group), entry, spawn_pose, 0.0, simulation.gravity
            )
            bring_trailers(simulation, vehicle_id)
            body_store.vehicles.rows["parked"][entry.index] = True
            simulation.outbox.append(VehicleReset(simulation.tick, vehicle_id))
        body_store.wheels.rows["flat"][body_store.wheels_of(body_store.rows_of(entry))] = False
        simulation.ready_ticks[vehicle_id] = simulation.tick + round(COOLDOWN * simulation.hz)


def set_spec(simulation: SimulationState, entry: Entry, spec: VehicleSpec) -> None:
    """Keep the pose and the velocity, with the wheels as high over the ground as they were."""
    _replace_spec(simulation, entry, spec)
    bring_trailers(simulation, entry.id)


def _replace_spec(simulation: SimulationState, entry: Entry, spec: VehicleSpec) -> None:
    assert isinstance(entry.spec, VehicleSpec)
    body_store = simulation.body_store
    body_store.disturb(entry)
    rows = body_store.rows_of(entry)
    old_bodies, old_wheels = (
        body_store.bodies.rows[rows].copy(),
        body_store.wheels.rows[body_store.wheels_of(rows)].copy(),
    )
    old, orientation = old_bodies[0], quat(old_bodies[0]["orientation"])
    axes = axes_of(orientation)
    centre = centre_of(body_store, rows.start) + axes.up * (spec.ride_height - entry.spec.ride_height)
    old_blueprint_rows = body_store.body_params.rows[["centre", "hitch"]][rows].copy()

    old_radii = body_store.wheel_params.rows["radius"][body_store.wheels_of(rows)].copy()
    old_wheels["steer_offset"] = old_wheels["camber"] = 0.0  # A car with no geometry never writes them.
    if (spec.model, bool(spec.motors)) != (entry.spec.model, bool(entry.spec.motors)):
        _forget_model(body_store.vehicles.rows[entry.index], old_wheels, spec)

    trailer_id = (entry.trailer_id or simulation.new_id()) if spec.trailer else 0
    entry = msgspec.structs.replace(entry, spec=spec, trailer_id=trailer_id)
    body_store.replace(entry)
    rows = body_store.rows_of(entry)
    wheels, wheel_params = (
        body_store.wheels.rows[body_store.wheels_of(rows)],
        body_store.wheel_params.rows[body_store.wheels_of(rows)],
    )
    if len(wheels) == len(old_wheels):
        wheels[:] = old_wheels
        wheels["spin_rate"] *= old_radii / wheel_params["radius"]
    else:
        speed = dot(axes.forward, vec(old["velocity"]))
        rest_wheels(wheels, wheel_params, int(old_wheels["surface"].max()), speed, simulation.gravity)

    new_blueprint_rows = body_store.body_params.rows[["centre", "hitch"]][rows]
    if len(old_bodies) == len(new_blueprint_rows) and (old_blueprint_rows == new_blueprint_rows).all():
        body_store.bodies.rows[rows] = old_bodies
        body_store.bodies.rows["position"][rows] += centre - centre_of(body_store, rows.start)
        return
    set_body(body_store, rows.start, centre, orientation, vec(old["velocity"]), vec(old["angular_velocity"]))
    for name in ("proxy", "flood"):
        body_store.bodies.rows[name][rows] = old[name]
    if spec.trailer:
        hitch_trailer(body_store, simulation.ground(entry.group), entry, bool(old_wheels["contact"].any()))


def _forget_model(vehicle: np.void, wheels: Rows, spec: VehicleSpec) -> None:
    """Clear what only the other model or drive keeps. A `sim` car then starts its engine on its next tick."""
    for name in _SIM_STATE:
        vehicle[name] = 0
    vehicle["grip_front"], vehicle["grip_rear"] = spec.grip_front, spec.grip_rear
    wheels["aligning_torque"] = 0.0
    wheels["held_forward"], wheels["held_side"] = wheels["forward_force"], wheels["side_force"]


def _free_spawn(simulation: SimulationState, entry: Entry, new_spec: VehicleSpec | None) -> SpawnPose:
    """The nearest spawn point that nothing stands on, or else the nearest free ground beside one."""
    spec, body_store, ground = new_spec or entry.spec, simulation.body_store, simulation.ground(entry.group)
    assert isinstance(spec, VehicleSpec)
    here, body_params = centre_of(body_store, body_store.row_of(entry.id)), body_store.body_params.rows
    others = (
        (body_params["owner"] != entry.id)
        & (body_params["group"] == entry.group)
        & (body_params["kind"] != PLATFORM)
    )
    places, radii = body_store.bodies.rows["position"][others], body_params["radius"][others]
    if simulation.game:
        people, room = simulation.game.bystanders(entry.group)
        places, radii = np.concatenate([places, people]), np.append(radii, np.full(len(people), room))
    spawns = sorted(simulation.level.spawns, key=lambda spawn: math.dist(spawn.at, here[: len(spawn.at)]))
    tail = tail_reach(spec)

    x, y, *z = spawns[0].at
    offsets = sorted(
        itertools.product(range(-_RINGS_SEARCHED, _RINGS_SEARCHED + 1), repeat=2),
        key=lambda o: math.hypot(*o),
    )
    beside = (
        ((x + i * (spec.length + 1), y + j * (spec.length + 1), *z), spawns[0].heading) for i, j in offsets
    )
    fallback = SpawnPose(here, quat(body_store.bodies.rows["orientation"][body_store.row_of(entry.id)]))
    for at, heading in itertools.chain(((spawn.at, spawn.heading) for spawn in spawns), beside):
        try:
            spawn_pose = ground.spawn_pose(spec, at, heading)
        except InputError:  # It is off the level's edge.
            continue
        forward, offset = np.array(axes_of(spawn_pose.orientation).forward), places - spawn_pose.centre
        from_spine = (
            offset - np.clip(array_math.matmul(offset, forward), -tail, spec.length / 2)[:, None] * forward
        )
        if (np.linalg.norm(from_spine, axis=1) > radii + spec.width / 2).all():
            return spawn_pose
    return fallback
