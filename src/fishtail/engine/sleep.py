"""Puts props to sleep, an island at a time, once all of it has lain still."""

import math

from fishtail.compute.kernels import kernel
from fishtail.compute.spans import window
from fishtail.compute.vectors import ZERO, dot, put, vec
from fishtail.engine.proxies import is_asleep, reach_of, trim_leaf
from fishtail.engine.tables import BroadPhase
from fishtail.vehicle.integration import remember_pose
from fishtail.vehicle.tables import PROP, Model, State

_STILL_SPEED = 0.03  # m/s, of a prop's fastest point


@kernel
def settle(model: Model, state: State, broad: BroadPhase) -> None:
    """It also leaves every leaf round its body, for queries and for the next tick's wheels."""
    counts, proxies, dt = broad.awake.counts[0], broad.proxies, model.options[0].dt
    rows, has_props = window(broad.awake.rows, 0, counts.awake), False
    for row in rows:
        body, params, proxy = state.bodies[row], model.bodies[row], proxies[row]
        trim_leaf(broad, row, body, params, reach_of(body, params, dt))
        proxy.still_time, proxy.woken = math.inf, False
        if params.kind == PROP and not body.proxy:
            velocity, spin, has_props = vec(body.velocity), vec(body.angular_velocity), True
            is_still = dot(velocity, velocity) + dot(spin, spin) * params.radius**2 < _STILL_SPEED**2
            # A root is its island's first row, so it has been reset by now.
            root = proxies[proxy.parent if proxy.in_island else row]
            root.still_time = min(root.still_time, body.still_time + dt if is_still else 0.0)
    for row in window(rows, 0, len(rows) * has_props):
        body, params, proxy = state.bodies[row], model.bodies[row], proxies[row]
        if params.kind == PROP and not body.proxy:
            body.still_time = proxies[proxy.parent if proxy.in_island else row].still_time
            if is_asleep(body, params):
                put(body.velocity, ZERO)
                put(body.angular_velocity, ZERO)
                remember_pose(body)
                body.contact_time = 0.0


@kernel
def drop_sleepers(model: Model, state: State, broad: BroadPhase) -> None:
    counts, rows, kept = broad.awake.counts[0], broad.awake.rows, 0
    for row in window(rows, 0, counts.awake):
        if is_asleep(state.bodies[row], model.bodies[row]):
            proxy, counts.has_sleepers = broad.proxies[row], True
            proxy.reach = reach_of(state.bodies[row], model.bodies[row], model.options[0].dt)
            proxy.awake, proxy.jolt, proxy.has_box = False, 0.0, False
        else:
            rows[kept], kept = row, kept + 1
    counts.awake = kept
