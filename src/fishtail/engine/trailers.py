"""The loose trailers' part of the vehicles' stage. It is compiled apart, and only once there is one."""

from fishtail.collision.terrain import Terrain
from fishtail.compute.kernels import entry_kernel
from fishtail.compute.spans import window
from fishtail.engine.joint_links import row_with_key
from fishtail.engine.tables import Scene
from fishtail.engine.vehicles import decks_of
from fishtail.vehicle.tables import NO_BODY, TRAILER, Model, Scratch, State, is_own_trailer
from fishtail.vehicle.trailer import roll_trailer

MAX_TRAILERS = 32  # in one train


@entry_kernel
def roll_trailers(model: Model, terrain: Terrain, state: State, scratch: Scratch, scene: Scene) -> None:
    awake, proxies, bodies = scene.broad_phase.awake, scene.broad_phase.proxies, model.bodies
    rows = window(awake.rows, 0, awake.counts[0].awake)
    for row in rows:
        proxies[row].tractor = NO_BODY
    for number in range(scene.contacts.joint_count[0]):
        joint, link = scene.contacts.joints[number], scene.islands.links[number]
        if joint.is_hitch:
            row = row_with_key(bodies, joint.body_key, link.body)
            proxies[row].tractor = row_with_key(bodies, joint.base_key, link.base)
    for row in rows:
        if bodies[row].kind == TRAILER and not (is_own_trailer(bodies[row]) or state.bodies[row].proxy):
            head = proxies[row].tractor
            for _ in range(MAX_TRAILERS):
                if head == NO_BODY or bodies[head].kind != TRAILER:
                    break
                ahead = head - 1 if is_own_trailer(bodies[head]) else proxies[head].tractor
                if ahead == NO_BODY:
                    break
                head = ahead
            roll_trailer(model, state, scratch, terrain, decks_of(awake, row), row, head)
