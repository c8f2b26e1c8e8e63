"""The tick's events, as rows of a table: crossings of zones, collisions, landings and breaks."""

import math

from fishtail.compute.kernels import kernel, outlined_kernel
from fishtail.compute.spans import window
from fishtail.compute.vectors import ZERO, length, put, vec
from fishtail.engine.rams import lift_rammed
from fishtail.engine.tables import BREAK, COLLISION, LANDING, LEVEL_KEY, EventRow, Pair, Scene
from fishtail.engine.zones import cross_zones
from fishtail.vehicle.tables import LEVEL_ID, PLATFORM, VEHICLE, Model, State

_PARTING_TIME = 0.25  # s without a push, after which a pair meets anew
_BLOW = 1.5  # m/s of the lighter body's velocity; leaning and shoving change it by less in a tick


@kernel
def report(model: Model, state: State, scene: Scene, tick: int) -> bool:
    """Return whether there was room. If not, nothing has changed."""
    awake, events = scene.broad_phase.awake, scene.events
    counts = awake.counts[0]
    count = counts.events
    for number in range(
        (len(state.bodies) if counts.is_surveying else counts.awake) if len(scene.zones) else 0
    ):
        row = number if counts.is_surveying else awake.rows[number]
        count = cross_zones(
            scene.zones, state.bodies[row], model.bodies[row], counts.is_surveying, events, count
        )
    touches = scene.contacts.touch_count[0] + counts.pairs
    if count + counts.pairs + counts.joints + len(state.vehicles) > len(events) or touches > len(
        scene.contacts.touches
    ):
        return False
    if touches:
        count = _report_collisions(model, state, scene, tick, count)
    for row in window(awake.rows, 0, counts.awake):
        params = model.bodies[row]
        if params.kind == VEHICLE and state.vehicles[params.vehicle].landing_speed:
            vehicle = state.vehicles[params.vehicle]
            event, count = events[count], count + 1
            event.kind, event.first, event.amount = LANDING, params.id, vehicle.landing_speed
            vehicle.landing_speed = 0.0
    for number in range(scene.contacts.joint_count[0] if counts.joints else 0):
        if scene.islands.links[number].has_broken:
            event, joint, count = events[count], scene.contacts.joints[number], count + 1
            event.kind, event.first, event.amount = BREAK, joint.id, joint.force
    for event in window(events, counts.events, count - counts.events):
        event.tick = tick
    counts.events, counts.is_surveying = count, False
    return True


@outlined_kernel
def _report_collisions(model: Model, state: State, scene: Scene, tick: int, count: int) -> int:
    """Merge the pairs that pushed into the touches, and report those that are new or were struck."""
    contacts, new, at, kept = scene.contacts, scene.new_touches, 0, 0
    old, oldest = (
        window(contacts.touches, 0, contacts.touch_count[0]),
        tick - math.ceil(_PARTING_TIME / model.options[0].dt - 1e-9),
    )
    pairs = window(scene.islands.pairs, 0, scene.broad_phase.awake.counts[0].pairs)
    for pair in pairs:
        if not pair.impulse:
            continue
        is_new = True
        while at < len(old) and (old[at].key_a, old[at].key_b) <= (pair.key_a, pair.key_b):
            if old[at].key_a == pair.key_a and old[at].key_b == pair.key_b:
                is_new = old[at].tick < oldest
            elif old[at].tick > oldest:
                new[kept], kept = old[at], kept + 1
            at += 1
        touch, kept = new[kept], kept + 1
        touch.key_a, touch.key_b, touch.tick = pair.key_a, pair.key_b, tick
        if (is_new and not _were_asleep(scene, pair)) or _is_blow(model, state, scene, pair):
            _describe(model, state, pair, scene.events[count])
            count += 1
        else:
            pair.strongest = 0.0
    for touch in window(old, at, len(old) - at):
        if touch.tick > oldest:
            new[kept], kept = touch, kept + 1
    for number in range(kept):
        contacts.touches[number] = new[number]
    contacts.touch_count[0] = kept
    for pair in pairs:
        if pair.strongest and pair.key_b != LEVEL_KEY:
            lift_rammed(model, state, pair.b, pair.a, vec(pair.normal), pair.impulse)
            lift_rammed(model, state, pair.a, pair.b, vec(pair.normal) * -1.0, pair.impulse)
    return count


@kernel
def _were_asleep(scene: Scene, pair: Pair) -> bool:
    """Then they have lain against each other all along."""
    proxies = scene.broad_phase.proxies
    return proxies[pair.a].woken and (pair.key_b == LEVEL_KEY or proxies[pair.b].woken)


@kernel
def _is_blow(model: Model, state: State, scene: Scene, pair: Pair) -> bool:
    """A great impulse alone may be only the weight of a heavy body on a light one."""
    lighter, change = math.inf, 0.0
    for row in (pair.a, pair.b):
        if row < len(state.bodies) and model.bodies[row].kind != PLATFORM:
            lighter = min(lighter, model.bodies[row].mass)
            change = max(
                change,
                length(vec(state.bodies[row].velocity) - vec(scene.islands.bodies[row].first_velocity)),
            )
    return pair.impulse > _BLOW * lighter and change > _BLOW


@kernel
def _describe(model: Model, state: State, pair: Pair, event: EventRow) -> None:
    first, second, normal = pair.a, pair.b, vec(pair.normal) * -1.0
    if pair.key_b != LEVEL_KEY and model.bodies[second].id < model.bodies[first].id:
        first, second, normal = second, first, vec(pair.normal)
    event.kind, event.first, event.amount = COLLISION, model.bodies[first].id, pair.impulse
    event.second = LEVEL_ID if pair.key_b == LEVEL_KEY else model.bodies[second].id
    put(event.point, vec(pair.point))
    put(event.normal, normal)
    put(event.first_velocity, vec(state.bodies[first].previous_velocity))
    put(
        event.second_velocity,
        ZERO if pair.key_b == LEVEL_KEY else vec(state.bodies[second].previous_velocity),
    )
