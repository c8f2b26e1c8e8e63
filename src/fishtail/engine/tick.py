"""The tick, for a world and for the rows of a batch."""

import math

from fishtail.collision.terrain import Terrain
from fishtail.compute.kernels import call_at, entry_kernel, kernel
from fishtail.compute.records import Floats
from fishtail.compute.spans import window
from fishtail.compute.vectors import dot, vec
from fishtail.engine.broad_phase import find_decks, find_pairs
from fishtail.engine.events import report
from fishtail.engine.forces import apply_forces, bear_riders, fall
from fishtail.engine.proxies import catch_up
from fishtail.engine.sleep import drop_sleepers, settle
from fishtail.engine.tables import Awake, Scene
from fishtail.vehicle.contact_load import forget_contact_load
from fishtail.vehicle.hitch import close_hitch
from fishtail.vehicle.integration import integrate_position, remember_pose
from fishtail.vehicle.tables import PROP, Model, Scratch, State, is_own_trailer

STAGES = ("controls", "vehicles", "broad phase", "narrow phase", "solve", "integrate", "events")
CONTROLS, VEHICLES, BROAD_PHASE, NARROW_PHASE, SOLVE, INTEGRATE, EVENTS = (1 << i for i in range(len(STAGES)))
EVERY_STAGE = 2 * EVENTS - 1
# Why a tick stopped, beside the stage at which it did. After `FULL`, that stage can be run again.
FULL, NOT_FINITE, BAD_CONTROL = 2 * EVENTS, 4 * EVENTS, 8 * EVENTS


@kernel
def tick(
    model: Model,
    terrain: Terrain,
    state: State,
    scratch: Scratch,
    awake: Awake,
    scene: Scene | None,
    number: int,
    stages: int,
) -> int:
    """Run some of the stages of the tick `number`. Return 0, or why and where it stopped."""
    options = model.options[0]
    if stages & CONTROLS:
        if scene is not None and not _prepare(model, state, scene):
            return FULL | CONTROLS
        _begin(model, state, awake)
    if stages & VEHICLES:
        if options.wading_step:
            call_at(options.wading_step, (model, terrain, state, awake))
        if scene is not None and options.floating_step:
            call_at(options.floating_step, (model, terrain, state, scene))
        if scene is not None and options.trailers_step:
            call_at(options.trailers_step, (model, terrain, state, scratch, scene))
        call_at(options.vehicles_step, (model, terrain, state, scratch, awake))
        if scene is not None and awake.counts[0].has_decks:
            bear_riders(model, state, awake)
        if not _are_finite(state, awake):
            return NOT_FINITE | VEHICLES
    if scene is not None:
        joints = window(scene.contacts.joints, 0, scene.contacts.joint_count[0])
        if stages & BROAD_PHASE and not find_pairs(
            model, terrain, state, scene.broad_phase, scene.islands, joints
        ):
            return FULL | BROAD_PHASE
        has_contacts = awake.counts[0].pairs + awake.counts[0].joints + scene.contacts.manifold_count[0] > 0
        if stages & NARROW_PHASE and has_contacts:
            call_at(options.contacts_step, (model, terrain, state, scene, False))
        if stages & SOLVE and has_contacts:
            call_at(options.contacts_step, (model, terrain, state, scene, True))
            if not _are_finite(state, awake):
                return NOT_FINITE | SOLVE
    if stages & INTEGRATE:
        _integrate(model, state, awake, scene)
    if scene is not None and stages & EVENTS:
        if not report(model, state, scene, number):
            return FULL | EVENTS
        settle(model, state, scene.broad_phase)
    return 0


@entry_kernel
def run_ticks(
    model: Model,
    terrain: Terrain,
    state: State,
    scratch: Scratch,
    scene: Scene,
    controls: Floats,
    accepted: Floats,
    first: int,
    ticks: int,
    stages: int,
) -> tuple[int, int, int]:
    """Run some of the stages of a world's ticks, from the tick `first`.

    Return how many it ended, why it stopped short or 0, and how many events it left in `scene.events`.
    """
    awake = scene.broad_phase.awake
    counts = awake.counts[0]
    if stages & CONTROLS and not _accept_controls(controls, accepted):
        return 0, BAD_CONTROL, 0
    counts.events = 0
    for done in range(ticks):
        stop = tick(model, terrain, state, scratch, awake, scene, first + done, stages)
        if stop:
            return done, stop, counts.events
    return ticks, 0, counts.events


@kernel
def _accept_controls(controls: Floats, accepted: Floats) -> bool:
    """Keep a copy of usable controls, to go back to after a NaN."""
    finite = True
    for i in range(len(controls)):
        finite &= abs(controls[i]) < math.inf
    if finite:
        for i in range(len(controls)):
            accepted[i] = controls[i]
    return finite


@kernel
def _prepare(model: Model, state: State, scene: Scene) -> bool:
    broad = scene.broad_phase
    catch_up(broad, state.bodies, model.bodies, model.options[0].dt)
    if not broad.awake.counts[0].has_props:
        return True
    drop_sleepers(model, state, broad)
    return find_decks(model, state, broad)


@kernel
def _begin(model: Model, state: State, awake: Awake) -> None:
    for row in window(awake.rows, 0, awake.counts[0].awake):
        body = state.bodies[row]
        remember_pose(body)
        body.contact_time = max(body.contact_time - model.options[0].dt, 0.0)
        body.is_ridden = False
        if body.is_pushed:
            apply_forces(body, model.bodies[row], model.options[0].dt)
        if model.bodies[row].kind == PROP and not body.proxy:
            fall(body, model.bodies[row], model.options[0])


@kernel
def _are_finite(state: State, awake: Awake) -> bool:
    size = 0.0
    for row in window(awake.rows, 0, awake.counts[0].awake):
        motion = vec(state.bodies[row].velocity) + vec(state.bodies[row].angular_velocity)
        size += dot(motion, motion)
    return size < math.inf


@kernel
def _integrate(model: Model, state: State, awake: Awake, scene: Scene | None) -> None:
    """The bodies that the solver has not moved."""
    for row in window(awake.rows, 0, awake.counts[0].awake):
        if scene is not None and scene.broad_phase.proxies[row].in_island:
            continue
        integrate_position(state.bodies[row], model.options[0].dt)
        if state.bodies[row].contact_time > 0.0 and not state.bodies[row].is_ridden:
            forget_contact_load(state.bodies[row])
        if is_own_trailer(model.bodies[row]):
            close_hitch(state.bodies[row - 1], model.bodies[row - 1], state.bodies[row], model.bodies[row])
