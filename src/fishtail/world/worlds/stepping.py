"""The compiled step of many worlds, and the compiled changes to them.

Every table holds all worlds, each in a stretch of the same length. A world's own tables are windows on
those, so the tick sees just what it would in a `World`.
"""

import math
from typing import NamedTuple

from fishtail.collision.box_overlap import prefetch_nodes
from fishtail.collision.discs import prefetch_sharp_edges
from fishtail.collision.terrain import NO_SURFACE, Terrain
from fishtail.collision.tree import Tree
from fishtail.compute.kernels import call_at, entry_kernel, kernel, outlined_kernel, threaded_kernel
from fishtail.compute.records import Bytes, Floats, Ints, Record, Table
from fishtail.compute.spans import prefetch, window
from fishtail.compute.threads import take_rows
from fishtail.compute.vectors import vec
from fishtail.engine.joint_links import row_with_key
from fishtail.engine.proxies import catch_up, mark_dirty, wake_round
from fishtail.engine.tables import CROSSING, Awake, BroadPhase, Contacts, EventRow, Scene
from fishtail.engine.tick import EVERY_STAGE, NOT_FINITE, tick
from fishtail.vehicle.tables import BodyParams, Model, Scratch, State
from fishtail.world.storage.placement import PlacementTables, set_down
from fishtail.world.storage.spawn_pose import GroundTables, spawn_pose_at

# What a world was short of, when it stopped before its last tick.
PAIRS, TOUCHES, EVENTS = 1, 2, 4
CHECK, PLACE, RESPAWN, WAKE = range(4)

_UNSEEN = 2  # in `inside`, during a survey
_SMALL_WORLD = 8  # bodies
_CAR_RADIUS = 2.2  # m


class WorldRow(Record):
    tick: int
    model: int  # its stretch of the parameter tables, which worlds with the same specs share
    bodies: int
    wheels: int
    ticks_left: int
    stages_left: int  # of a tick that ran out of room
    failed: bool  # it is no longer finite


class Strides(Record):
    """The length of one world's stretch of each table."""

    bodies: int
    wheels: int
    vehicles: int
    sims: int
    manifolds: int
    touches: int
    joints: int
    candidates: int
    pilot_params: int  # in bytes
    pilot_states: int


class WorkerState(Record):
    events: int  # how many it has written
    shortage: int


class Pilots(NamedTuple):
    """Their tables are bytes here, since they belong to a higher layer."""

    address: int  # of their kernel, or 0 for none
    params: Bytes
    states: Bytes
    stations: Bytes


class WorldsWorker(NamedTuple):
    """All the worlds as one thread sees them: the tables of all, with scratch of its own."""

    worlds: Table[WorldRow]
    strides: Table[Strides]
    model: Model
    terrain: Terrain
    state: State
    scratch: Scratch
    scene: Scene
    inside: Bytes  # for each body and each zone
    pilots: Pilots
    event_worlds: Ints  # with the rows of `scene.events`
    own: Table[WorkerState]
    spans: Ints
    thread: int
    chunk: int


@kernel
def _model_of(worker: WorldsWorker, world: WorldRow) -> Model:
    model, strides, at = worker.model, worker.strides[0], world.model
    return Model(
        model.options,
        window(model.bodies, at * strides.bodies, world.bodies),
        window(model.wheels, at * strides.wheels, world.wheels),
        window(model.vehicles, at * strides.vehicles, strides.vehicles),
        window(model.sims, at * strides.sims, strides.sims),
    )


@kernel
def _state_of(worker: WorldsWorker, at: int) -> State:
    state, strides, world = worker.state, worker.strides[0], worker.worlds[at]
    return State(
        window(state.bodies, at * strides.bodies, world.bodies),
        window(state.wheels, at * strides.wheels, world.wheels),
        window(state.vehicles, at * strides.vehicles, strides.vehicles),
        window(state.controls, at * strides.vehicles, strides.vehicles),
    )


@kernel
def _broad_phase_of(worker: WorldsWorker, at: int) -> BroadPhase:
    broad, bodies, pairs = worker.scene.broad_phase, worker.strides[0].bodies, worker.strides[0].candidates
    awake, tree = broad.awake, broad.tree
    return BroadPhase(
        Awake(
            window(awake.counts, at, 1),
            window(awake.rows, at * bodies, bodies),
            window(awake.deck_links, at * pairs, pairs),
            window(awake.decks, at * pairs, pairs),
        ),
        Tree(window(tree.nodes, at * 2 * bodies, 2 * bodies), tree.stack, tree.found),
        window(broad.proxies, at * bodies, bodies),
        window(broad.moved, at * bodies, bodies),
        window(broad.candidates, at * pairs, pairs),
        broad.new_candidates,
    )


@kernel
def _scene_of(worker: WorldsWorker, at: int) -> Scene:
    scene, strides, used = worker.scene, worker.strides[0], worker.own[0].events
    contacts = Contacts(
        window(scene.contacts.manifold_count, at, 1),
        window(scene.contacts.manifolds, at * strides.manifolds, strides.manifolds),
        window(scene.contacts.touch_count, at, 1),
        window(scene.contacts.touches, at * strides.touches, strides.touches),
        window(scene.contacts.joint_count, at, 1),
        window(scene.contacts.joints, at * strides.joints, strides.joints),
    )
    events = window(scene.events, used, len(scene.events) - used)
    broad = _broad_phase_of(worker, at)
    return Scene(scene.shapes, scene.zones, contacts, broad, scene.islands, scene.new_touches, events)


@threaded_kernel
def step_worlds(worker: WorldsWorker, ticks: int) -> None:
    """Run `ticks` more in each world, after any that it had left for want of room."""
    while True:
        first, end = take_rows(worker.spans, worker.thread, worker.chunk)
        if first == end:
            return
        for at in range(first, end):
            _prefetch_after(worker, at)
            if not worker.worlds[at].failed:
                worker.worlds[at].ticks_left += ticks
                _step_world(worker, at)


@kernel
def _prefetch_after(worker: WorldsWorker, at: int) -> None:
    """Small worlds are too short for the tick to look ahead in, so fetch the next one's ground here."""
    strides, terrain, broad = worker.strides[0], worker.terrain, worker.scene.broad_phase
    if strides.bodies > _SMALL_WORLD or at + 2 >= len(worker.worlds):
        return
    for row in range((at + 1) * strides.bodies, (at + 2) * strides.bodies):
        prefetch(worker.state.bodies, row + strides.bodies)
        prefetch(broad.tree.nodes, 2 * row)
        if terrain.extent[0].cells:
            place = vec(worker.state.bodies[row].position)
            if abs(place.x + place.y) < math.inf:
                prefetch_nodes(terrain, place, _CAR_RADIUS)
                prefetch_sharp_edges(terrain, place)
    for face in window(worker.scratch.face_hints, (at + 1) * strides.wheels, strides.wheels):
        prefetch(terrain.faces, face)


@kernel
def _step_world(worker: WorldsWorker, at: int) -> None:
    world, strides, own = worker.worlds[at], worker.strides[0], worker.own[0]
    model, state, scene = _model_of(worker, world), _state_of(worker, at), _scene_of(worker, at)
    hints, motions, patches, corners = worker.scratch
    scratch = Scratch(window(hints, at * strides.wheels, world.wheels), motions, patches, corners)
    awake, zones = scene.broad_phase.awake, len(scene.zones)
    counts, most_pairs = awake.counts[0], min(strides.manifolds, strides.candidates + strides.bodies)
    counts.events = 0
    while world.ticks_left:
        # The last stage cannot be run again later, since by then another world has used the scratch.
        if scene.contacts.touch_count[0] + most_pairs > strides.touches:
            own.shortage |= TOUCHES
            break
        if counts.events + most_pairs + (
            zones + 1
        ) * strides.bodies + strides.vehicles + strides.joints > len(scene.events):
            own.shortage |= EVENTS
            break
        if worker.pilots.address and not world.stages_left:
            _drive_pilots(worker, at, model, state, scene.broad_phase)
        stages, earlier, is_survey = world.stages_left or EVERY_STAGE, counts.events, counts.is_surveying
        stop = tick(model, worker.terrain, state, scratch, awake, scene, world.tick + 1, stages)
        if stop and not stop & NOT_FINITE:
            world.stages_left = EVERY_STAGE & -(stop & EVERY_STAGE)
            own.shortage |= PAIRS
            break
        world.tick, world.stages_left, world.failed = world.tick + 1, 0, stop != 0
        world.ticks_left = 0 if stop else world.ticks_left - 1
        if zones and not stop:
            inside = window(worker.inside, at * strides.bodies * zones, world.bodies * zones)
            counts.events = _note_crossings(
                model.bodies, inside, scene.events, earlier, counts.events, is_survey, world.tick
            )
    for row in range(own.events, own.events + counts.events):
        worker.event_worlds[row] = at
    own.events += counts.events


@kernel
def _drive_pilots(worker: WorldsWorker, at: int, model: Model, state: State, broad: BroadPhase) -> None:
    pilots, strides = worker.pilots, worker.strides[0]
    catch_up(broad, state.bodies, model.bodies, model.options[0].dt)
    params = window(pilots.params, at * strides.pilot_params, strides.pilot_params)
    states = window(pilots.states, at * strides.pilot_states, strides.pilot_states)
    now = worker.worlds[at].tick
    call_at(pilots.address, (model, state, worker.terrain, params, states, pilots.stations, broad.tree, now))


@outlined_kernel
def _note_crossings(
    bodies: Table[BodyParams],
    inside: Bytes,
    events: Table[EventRow],
    first: int,
    count: int,
    is_survey: bool,
    number: int,
) -> int:
    """Set each crossing's `amount` to whether the body was in the zone before. Return the new count.

    A survey lists all that is in a zone, so what it leaves out has been placed elsewhere, and has left.
    """
    zones = len(inside) // max(len(bodies), 1)
    for cell in range(len(inside) * is_survey):
        inside[cell] *= _UNSEEN
    for event in window(events, first, count - first):
        if event.kind == CROSSING:
            cell = row_with_key(bodies, 2 * event.first, 0) * zones + event.second
            event.amount, inside[cell] = inside[cell], event.leaves > 1.0
    for cell in range(len(inside) * is_survey):
        if inside[cell] == _UNSEEN:
            event, inside[cell], count = events[count], 0, count + 1
            event.kind, event.tick, event.amount = CROSSING, number, 1.0
            event.first, event.second = bodies[cell // zones].id, cell % zones
            event.enters = event.leaves = -1.0
    return count


@entry_kernel
def move_vehicles(
    worker: WorldsWorker, action: int, worlds: Ints, vehicles: Ints, places: Floats, motions: Floats
) -> int:
    """`PLACE` each as `Vehicle.place` does, or `RESPAWN` it, or only `WAKE` the props that lean on it.

    `motions` has a heading and a speed for each. `CHECK` returns the first with no ground, or else -1.
    """
    for i in range(len(worlds)):
        model, state = _model_of(worker, worker.worlds[worlds[i]]), _state_of(worker, worlds[i])
        broad, options, index = _broad_phase_of(worker, worlds[i]), model.options[0], vehicles[i]
        row, members = model.vehicles[index].body, 1 + model.vehicles[index].towing
        counts, params = broad.awake.counts[0], model.bodies[row]
        catch_up(broad, state.bodies, model.bodies, options.dt)
        if action != CHECK:
            for member in range(members * counts.has_props):
                wake_round(broad, state.bodies, model.bodies, row + member)
            mark_dirty(counts, row, row + members)
            counts.is_surveying = True
        if action == WAKE:
            continue
        ground = GroundTables(worker.terrain, state.bodies, model.bodies, broad.tree, params.group, params.id)
        mounts = window(model.wheels, params.first_wheel, params.wheel_count)
        pose = spawn_pose_at(ground, params, mounts, places[i], motions[i, 0])
        if action == CHECK:
            if pose.surface == NO_SURFACE:
                return i
            continue
        tables = PlacementTables(
            state.bodies, model.bodies, state.wheels, model.wheels, state.vehicles, model.vehicles, model.sims
        )
        set_down(tables, ground, index, pose, motions[i, 1], options.gravity)
        if action == RESPAWN:
            state.vehicles[index].boost_meter, state.vehicles[index].parked = 1.0, True
    return -1
