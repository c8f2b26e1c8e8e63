"""Joints in the broad phase: their bodies' rows, what they wake, and which pairs they keep from touching."""

from fishtail.compute.kernels import kernel, outlined_kernel
from fishtail.compute.records import Table
from fishtail.compute.vectors import ZERO, put
from fishtail.engine.proxies import add_awake, is_kinematic
from fishtail.engine.tables import LEVEL_KEY, NO_ROW, ROPE, BroadPhase, JointLink, JointState, Proxy
from fishtail.vehicle.tables import BodyParams, Model, State


@outlined_kernel
def row_with_key(bodies: Table[BodyParams], key: int, guess: int) -> int:
    """For the level, the row after the last."""
    if key == LEVEL_KEY:
        return len(bodies)
    if guess < len(bodies) and bodies[guess].key == key:
        return guess
    low, high = 0, len(bodies) - 1
    while low < high:
        middle = (low + high) // 2
        low, high = (middle + 1, high) if bodies[middle].key < key else (low, middle)
    return low


@outlined_kernel
def link_joints(
    model: Model, state: State, proxies: Table[Proxy], joints: Table[JointState], links: Table[JointLink]
) -> None:
    for number in range(len(joints)):
        joint, link = joints[number], links[number]
        link.body = row_with_key(model.bodies, joint.body_key, link.body)
        link.base = row_with_key(model.bodies, joint.base_key, link.base)
        link.lower, link.has_broken = NO_ROW, False
        put(link.impulse, ZERO)
        if not joint.broken and (is_dynamic(model, state, link.body) or is_dynamic(model, state, link.base)):
            lower = min(link.body, link.base)
            link.earlier = _last_link(proxies, links, number, lower)
            link.lower, proxies[lower].last_link = lower, number


@kernel
def is_dynamic(model: Model, state: State, row: int) -> bool:
    return row < len(state.bodies) and not is_kinematic(state.bodies[row], model.bodies[row])


@kernel
def _last_link(proxies: Table[Proxy], links: Table[JointLink], count: int, row: int) -> int:
    """A proxy may still name a link of an earlier tick, which is cheaper to see through than to clear."""
    last = proxies[row].last_link
    return last if last < count and links[last].lower == row else NO_ROW


@kernel
def are_jointed(
    proxies: Table[Proxy], joints: Table[JointState], links: Table[JointLink], a: int, b: int
) -> bool:
    """Then they do not touch, since a hinge's two leaves overlap. A rope does not count. `a` is the lower."""
    number = _last_link(proxies, links, len(joints), a)
    while number != NO_ROW:
        if max(links[number].body, links[number].base) == b and joints[number].kind != ROPE:
            return True
        number = links[number].earlier
    return False


@outlined_kernel
def wake_jointed(
    model: Model, state: State, broad: BroadPhase, joints: Table[JointState], links: Table[JointLink]
) -> None:
    """Wake all that hangs on something awake, or that a motor turns."""
    has_woken, is_forward, proxies = True, False, broad.proxies
    while has_woken:
        has_woken, is_forward = False, not is_forward
        for turn in range(len(joints)):
            number = turn if is_forward else len(joints) - 1 - turn
            link, is_driven = links[number], joints[number].motor_speed * joints[number].motor_force != 0.0
            for row, other in ((link.body, link.base), (link.base, link.body)):
                if link.lower == NO_ROW or not is_dynamic(model, state, row):
                    continue
                is_pulled = other < len(state.bodies) and proxies[other].awake
                is_carried = is_pulled and not is_dynamic(model, state, other)
                if is_driven or (is_carried and proxies[other].disturbs):
                    state.bodies[row].still_time = 0.0
                elif is_carried or not is_pulled:
                    continue
                if not proxies[row].awake:
                    add_awake(broad, row)
                    has_woken = proxies[row].woken = True
                    state.bodies[row].still_time = 0.0
