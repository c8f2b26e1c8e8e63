"""One ragdoll through one tick.

The general solver makes joints exact under any load, which costs a ragdoll twenty times what this does. A
ragdoll carries only its own weight. So it takes many short substeps, each with one pass of impulses that
close every gap at the substep's end, as in Müller and others' "Detailed rigid body simulation with extended
position based dynamics".
"""

import math
from typing import NamedTuple

from fishtail.collision.terrain import Terrain
from fishtail.compute.kernels import kernel, outlined_kernel
from fishtail.compute.records import Table
from fishtail.compute.vectors import (
    UP,
    ZERO,
    Vec3,
    add_scaled,
    axes_of,
    clamp,
    compose,
    cross,
    dot,
    length,
    normalised,
    put,
    put_quat,
    quat,
    rotation_by,
    vec,
)
from fishtail.engine.ragdoll.body_contacts import BodyContact, meet_bodies, no_contact
from fishtail.engine.ragdoll.joints import solve_joints
from fishtail.engine.ragdoll.level_contacts import find_near_faces, meet_level
from fishtail.engine.ragdoll.tables import (
    LIMB_COUNT,
    TORSO,
    LimbBody,
    LimbParams,
    LimbState,
    Obstacles,
    RagdollScratch,
)
from fishtail.engine.tables import SLEEP_TIME
from fishtail.engine.water import Immersion, immersion_at
from fishtail.vehicle.tables import NO_BODY, StepOptions

_SUBSTEP_RATE = 240.0  # Hz, at the least
_MOST_TRAVEL = 0.8  # of the thinnest limb's radius in a substep, so that none passes through a face
_MOST_SUBSTEPS = 200
_FASTEST_SPIN = 40.0  # rad/s
_FLING = 3.0
_JOLT = 3.0  # m/s, beside half its speed, that a limb may gain in a tick
_STILL_SPEED = 0.12  # m/s
_BUOYANCY, _WATER_DRAG = 1.15, 3.0  # of its weight when wholly under, and 1/s


class RagdollResult(NamedTuple):
    is_held: bool  # by the level
    is_wet: bool
    contact: BodyContact


@kernel
def origin_of(limbs: Table[LimbState], params: Table[LimbParams]) -> Vec3:
    """The pelvis."""
    torso = limbs[TORSO]
    return add_scaled(vec(torso.position), axes_of(quat(torso.orientation)).up, params[TORSO].anchor)


@kernel
def mean_velocity(limbs: Table[LimbState], params: Table[LimbParams]) -> Vec3:
    velocity = ZERO
    for number in range(LIMB_COUNT):
        velocity = add_scaled(velocity, vec(limbs[number].velocity), params[number].mass)
    return velocity


@kernel
def is_sleeping(limbs: Table[LimbState]) -> bool:
    return limbs[TORSO].still_time >= SLEEP_TIME


@kernel
def throw(limbs: Table[LimbState], params: Table[LimbParams], velocity: Vec3, spin: Vec3) -> None:
    """Add a velocity, and a spin about its centre of mass that also flings its arms and legs out."""
    centre, limbs[TORSO].still_time = ZERO, 0.0
    for number in range(LIMB_COUNT):
        centre = add_scaled(centre, vec(limbs[number].position), params[number].mass)
    fling = axes_of(quat(limbs[TORSO].orientation)).forward * (_FLING * length(spin))
    for number in range(LIMB_COUNT):
        limb, side = limbs[number], params[number].parent_anchor[1] / params[TORSO].half_length
        put(limb.velocity, vec(limb.velocity) + velocity + cross(spin, vec(limb.position) - centre))
        put(limb.spin, add_scaled(vec(limb.spin) + spin, fling, side))


@outlined_kernel
def step_ragdoll(
    options: StepOptions,
    terrain: Terrain,
    obstacles: Obstacles,
    friction: float,
    slick_speed: float,
    was_held: bool,
    limbs: Table[LimbState],
    scratch: RagdollScratch,
) -> RagdollResult:
    dt, bodies, plane = options.dt, scratch.bodies, terrain.extent[0].plane_height
    speed, thinnest = _load(limbs, scratch)
    passing = _fastest_of(obstacles, dt)
    near = find_near_faces(terrain, scratch, (1.5 * max(speed, passing) + _JOLT) * dt)
    rate = (speed + passing) / (_MOST_TRAVEL * thinnest) if len(near) + len(obstacles.rows) else 0.0
    count = min(math.ceil(max(rate, _SUBSTEP_RATE) * dt - 1e-6), _MOST_SUBSTEPS)
    substep, contact, is_held = dt / count, no_contact(), False
    height = bodies[TORSO].position[2]
    water = immersion_at(terrain.pools, vec(bodies[TORSO].position), 10.0 * bodies[TORSO].radius, thinnest)
    for number in range(count):
        for body in bodies:
            body.velocity[2] -= options.gravity * substep
            if water.share:
                _float(body, water, height, options.gravity, substep)
        solve_joints(bodies, scratch.params, is_held or was_held, substep)
        for body in bodies:
            body.travelled += (_speed_of(body) + passing) * substep
        if len(obstacles.rows):
            times = (number / count, (number + 1) / count)
            contact = meet_bodies(bodies, obstacles, times, substep, friction, slick_speed, contact)
        is_held |= meet_level(scratch, near, plane, friction, substep)
        for row in range(LIMB_COUNT):
            _move(limbs[row], bodies[row], substep)
    is_wet = water.share > 0.0 and water.level > -bodies[TORSO].radius
    # Only the level is sure to stay where it is.
    _store(limbs, bodies, dt, is_held and not is_wet and contact.row == NO_BODY)
    return RagdollResult(is_held, is_wet, contact)


@kernel
def _speed_of(body: LimbBody) -> float:
    return length(vec(body.velocity)) + length(cross(vec(body.spin), vec(body.up))) * body.half_length


@kernel
def _load(limbs: Table[LimbState], scratch: RagdollScratch) -> tuple[float, float]:
    """Return the speed of its fastest point, and its least radius."""
    fastest, thinnest = 0.0, math.inf
    for number in range(LIMB_COUNT):
        limb, body, params = limbs[number], scratch.bodies[number], scratch.params[number]
        put(limb.previous_position, vec(limb.position))
        put_quat(limb.previous_orientation, quat(limb.orientation))
        put(body.position, vec(limb.position))
        put(body.velocity, vec(limb.velocity))
        put(body.spin, vec(limb.spin))
        _load_axes(limb, body)
        body.inverse_mass, body.inverse_inertia = params.inverse_mass, params.inverse_inertia
        body.radius, body.half_length = params.radius, params.half_length
        body.travelled, body.hull_clearance = 0.0, -1.0
        fastest, thinnest = max(fastest, _speed_of(body)), min(thinnest, body.radius)
    return fastest, thinnest


@kernel
def _load_axes(limb: LimbState, body: LimbBody) -> None:
    axes = axes_of(quat(limb.orientation))
    put(body.forward, axes.forward)
    put(body.left, axes.left)
    put(body.up, axes.up)


@kernel
def _fastest_of(obstacles: Obstacles, dt: float) -> float:
    fastest = 0.0
    for row in obstacles.rows:
        body = obstacles.bodies[row]
        turning = length(vec(body.angular_velocity)) * obstacles.params[row].radius
        fastest = max(fastest, length(vec(body.position) - vec(body.previous_position)) / dt + turning)
    return fastest


@kernel
def _float(body: LimbBody, water: Immersion, height: float, gravity: float, substep: float) -> None:
    reach = body.radius + abs(body.up[2]) * body.half_length
    wet = clamp(0.5 + (height + water.level - body.position[2]) / (2.0 * reach), 0.0, 1.0) * water.share
    kept = 1.0 / (1.0 + _WATER_DRAG * wet * substep)
    velocity = water.current + (vec(body.velocity) - water.current) * kept
    put(body.velocity, add_scaled(velocity, UP, _BUOYANCY * wet * gravity * substep))
    put(body.spin, vec(body.spin) * kept)


@kernel
def _move(limb: LimbState, body: LimbBody, substep: float) -> None:
    spin = vec(body.spin)
    if dot(spin, spin) > _FASTEST_SPIN**2:
        put(body.spin, spin * (_FASTEST_SPIN / length(spin)))
    put(body.position, add_scaled(vec(body.position), vec(body.velocity), substep))
    put_quat(limb.orientation, compose(rotation_by(spin * substep), quat(limb.orientation)))
    _load_axes(limb, body)


@kernel
def _store(limbs: Table[LimbState], bodies: Table[LimbBody], dt: float, may_sleep: bool) -> None:
    for number in range(LIMB_COUNT):
        limb, body = limbs[number], bodies[number]
        may_sleep &= length(vec(body.position) - vec(limb.position)) < _STILL_SPEED * dt
        put(limb.position, vec(body.position))
        put_quat(limb.orientation, normalised(quat(limb.orientation)))
        put(limb.velocity, vec(body.velocity))
        put(limb.spin, vec(body.spin))
    limbs[TORSO].still_time = (limbs[TORSO].still_time + dt) * may_sleep
    for limb in limbs[: LIMB_COUNT * is_sleeping(limbs)]:
        put(limb.previous_position, vec(limb.position))
        put_quat(limb.previous_orientation, quat(limb.orientation))
        put(limb.velocity, ZERO)
        put(limb.spin, ZERO)
