"""Changes to a whole vehicle: a new spec, a reset, and the cooldown that resets and class changes share."""

import itertools
import math
from typing import TYPE_CHECKING

import msgspec
import numpy as np

from fishtail.common.errors import InputError
from fishtail.common.records import Rows
from fishtail.common.vectors import axes_of, dot, quat, vec
from fishtail.dynamics.tables import PLATFORM
from fishtail.spec.vehicle import VehicleSpec, tail_reach
from fishtail.world.entries import Entry
from fishtail.world.events import ClassChanged, VehicleReset
from fishtail.world.footing import Footing
from fishtail.world.placing import centre_of, hitch_trailer, rest_wheels, set_body, set_vehicle_down

if TYPE_CHECKING:
    from fishtail.world.simulation import Simulation

COOLDOWN = 0.5  # s

_SIM_STATE = (
    *("engine_speed", "gear", "shift_time", "eagerness", "pull", "drift", "drifting"),
    *("abs_active", "traction_control_active", "stability_control_active"),
)
_RINGS_SEARCHED = 6  # round the nearest spawn, when all are taken


class Request(msgspec.Struct, frozen=True):
    """What a vehicle's driver asked for, kept until its cooldown ends."""

    reset: bool = False
    spec: VehicleSpec | None = None


def request(simulation: "Simulation", vehicle_id: int, wish: Request) -> None:
    earlier = simulation.requests.get(vehicle_id, Request())
    simulation.requests[vehicle_id] = Request(earlier.reset or wish.reset, wish.spec or earlier.spec)
    grant_requests(simulation)


def grant_requests(simulation: "Simulation") -> None:
    for vehicle_id in sorted(simulation.requests):
        if simulation.tick < simulation.ready_ticks.get(vehicle_id, 0):
            continue
        wish, roster = simulation.requests.pop(vehicle_id), simulation.roster
        if wish.reset:
            footing = _free_spawn(simulation, roster.entries[vehicle_id], wish.spec)
        if wish.spec:
            set_spec(simulation, roster.entries[vehicle_id], wish.spec)
            simulation.outbox.append(ClassChanged(simulation.tick, vehicle_id, wish.spec.name))
        entry = roster.entries[vehicle_id]
        if wish.reset:
            simulation.disturb(entry)
            set_vehicle_down(roster, simulation.ground(entry.group), entry, footing, 0.0, simulation.gravity)
            roster.vehicles.rows["parked"][entry.index] = True
            simulation.outbox.append(VehicleReset(simulation.tick, vehicle_id))
        roster.wheels.rows["flat"][roster.wheels_of(roster.rows_of(entry))] = False
        simulation.ready_ticks[vehicle_id] = simulation.tick + round(COOLDOWN * simulation.hz)


def set_spec(simulation: "Simulation", entry: Entry, spec: VehicleSpec) -> None:
    """Keep the pose and the velocity, with the wheels as high over the ground as they were."""
    assert isinstance(entry.spec, VehicleSpec)
    roster = simulation.roster
    simulation.disturb(entry)
    rows = roster.rows_of(entry)
    old_bodies, old_wheels = (
        roster.bodies.rows[rows].copy(),
        roster.wheels.rows[roster.wheels_of(rows)].copy(),
    )
    old, orientation = old_bodies[0], quat(old_bodies[0]["orientation"])
    axes = axes_of(orientation)
    centre = centre_of(roster, rows.start) + axes.up * (spec.ride_height - entry.spec.ride_height)
    old_blueprint_rows = roster.builds.rows[["centre", "hitch"]][rows].copy()

    old_radii = roster.mounts.rows["radius"][roster.wheels_of(rows)].copy()
    if spec.model != entry.spec.model:
        _forget_model(roster.vehicles.rows[entry.index], old_wheels, spec)

    trailer_id = (entry.trailer_id or simulation.new_id()) if spec.trailer else 0
    entry = msgspec.structs.replace(entry, spec=spec, trailer_id=trailer_id)
    roster.replace(entry)
    rows = roster.rows_of(entry)
    wheels, mounts = roster.wheels.rows[roster.wheels_of(rows)], roster.mounts.rows[roster.wheels_of(rows)]
    if len(wheels) == len(old_wheels):
        wheels[:] = old_wheels
        wheels["spin_rate"] *= old_radii / mounts["radius"]
    else:
        speed = dot(axes.forward, vec(old["velocity"]))
        rest_wheels(wheels, mounts, int(old_wheels["surface"].max()), speed, simulation.gravity)

    new_blueprint_rows = roster.builds.rows[["centre", "hitch"]][rows]
    if len(old_bodies) == len(new_blueprint_rows) and (old_blueprint_rows == new_blueprint_rows).all():
        roster.bodies.rows[rows] = old_bodies
        roster.bodies.rows["position"][rows] += centre - centre_of(roster, rows.start)
        return
    set_body(roster, rows.start, centre, orientation, vec(old["velocity"]), vec(old["angular_velocity"]))
    roster.bodies.rows["proxy"][rows] = old["proxy"]
    if spec.trailer:
        hitch_trailer(roster, simulation.ground(entry.group), entry, bool(old_wheels["contact"].any()))


def _forget_model(vehicle: np.void, wheels: Rows, spec: VehicleSpec) -> None:
    """Clear what only the other model keeps. A `sim` car then starts its engine on its next tick."""
    for name in _SIM_STATE:
        vehicle[name] = 0
    vehicle["grip_front"], vehicle["grip_rear"] = spec.grip_front, spec.grip_rear
    wheels["held_forward"], wheels["held_side"] = wheels["forward_force"], wheels["side_force"]


def _free_spawn(simulation: "Simulation", entry: Entry, new_spec: VehicleSpec | None) -> Footing:
    """The nearest spawn point that nothing stands on, or else the nearest free ground beside one."""
    spec, roster, ground = new_spec or entry.spec, simulation.roster, simulation.ground(entry.group)
    assert isinstance(spec, VehicleSpec)
    here, builds = centre_of(roster, roster.row_of(entry.id)), roster.builds.rows
    others = (builds["owner"] != entry.id) & (builds["group"] == entry.group) & (builds["kind"] != PLATFORM)
    places, radii = roster.bodies.rows["position"][others], builds["radius"][others]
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
    fallback = Footing(here, quat(roster.bodies.rows["orientation"][roster.row_of(entry.id)]))
    for at, heading in itertools.chain(((spawn.at, spawn.heading) for spawn in spawns), beside):
        try:
            footing = ground.footing(spec, at, heading)
        except InputError:  # It is off the level's edge.
            continue
        forward, offset = np.array(axes_of(footing.orientation).forward), places - footing.centre
        from_spine = offset - np.clip(offset @ forward, -tail, spec.length / 2)[:, None] * forward
        if (np.linalg.norm(from_spine, axis=1) > radii + spec.width / 2).all():
            return footing
    return fallback
