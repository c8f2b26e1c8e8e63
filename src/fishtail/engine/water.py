"""Buoyancy and drag. Both kernels are compiled apart, and only for a level with water.

A body that displaces the volume V, and shows the wet area A to a flow of speed u past it, feels

    rho g V  upward, at the middle of V,    and    rho (k V + A u / 2) u  along the flow.

A vehicle displaces its box while that holds air. It floods through its sills, stalls, and sinks.
"""

from typing import NamedTuple

from fishtail.collision.submersion import Submerged, submerged_box, submerged_shape
from fishtail.collision.terrain import Terrain, Water
from fishtail.compute.kernels import entry_kernel, kernel, outlined_kernel
from fishtail.compute.records import Table
from fishtail.compute.spans import window
from fishtail.compute.vectors import (
    UP,
    ZERO,
    Vec3,
    absolute,
    axes_of,
    clamp,
    cross,
    dot,
    length,
    put,
    quat,
    to_local,
    to_world,
    vec,
)
from fishtail.engine.tables import Awake, Scene
from fishtail.vehicle.dynamic_ground import spin_from
from fishtail.vehicle.tables import PROP, VEHICLE, BodyParams, BodyState, Model, State, StepOptions

DENSITY = 1000.0  # kg/m^3

_WAVE_DAMPING = 1.5  # 1/s: k above, which stands for the waves that a body makes
_AIR_SHARE = 0.45  # of a vehicle's box
_METAL_DENSITY = 2500.0  # kg/m^3 of the rest of it
_WHEELS_SHARE = 0.25  # of the width under its floor
_SILL = 0.3  # m over its floor
_FLOODING_TIME, _DRAINING_TIME = 20.0, 10.0  # s
STALLING_FLOOD, _STARTING_FLOOD = 0.5, 0.1
_INTAKE = 0.9  # of its box; water over that stalls it at once


class Immersion(NamedTuple):
    level: float  # of the surface, over a point
    share: float  # by which a body there is within the pool's sides
    current: Vec3


@outlined_kernel
def immersion_at(pools: Table[Water], point: Vec3, reach: float, margin: float) -> Immersion:
    """Of the pools within `reach` of a point's height. Their edges fade over `margin` to either side."""
    level, total, current = -reach, 0.0, ZERO
    for pool in pools:
        x, y, z = point - vec(pool.top)
        inside = min(
            pool.half[0] - abs(x * pool.cos + y * pool.sin), pool.half[1] - abs(y * pool.cos - x * pool.sin)
        )
        if inside > -margin and -2.0 * pool.half[2] - margin < z < reach:
            share = min(0.5 + inside / (2.0 * margin), 1.0)
            level, total, current = max(level, -z), total + share, current + vec(pool.current) * share
    return Immersion(level, min(total, 1.0), current * (1.0 / max(total, 1e-9)))


@kernel
def _water_round(terrain: Terrain, body: BodyState, params: BodyParams) -> Immersion:
    margin = min(params.box_half[0], params.box_half[1], params.box_half[2])
    return immersion_at(terrain.pools, vec(body.position), params.reach, margin)


@entry_kernel
def float_props(model: Model, terrain: Terrain, state: State, scene: Scene) -> None:
    awake = scene.broad_phase.awake
    for row in window(awake.rows, 0, awake.counts[0].awake):
        body, params = state.bodies[row], model.bodies[row]
        if params.kind != PROP or body.proxy:
            continue
        water, body.submerged = _water_round(terrain, body, params), 0.0
        if water.share:
            up = to_local(axes_of(quat(body.orientation)), UP)
            wet = submerged_shape(scene.shapes, params.shape, up, water.level)
            whole = submerged_shape(scene.shapes, params.shape, up, params.reach).volume
            body.submerged = clamp(wet.volume / whole, 0.0, 1.0) * water.share
            if body.submerged:
                _buoy(body, params, model.options[0], water, wet, 1.0, body.submerged)


@entry_kernel
def float_vehicles(model: Model, terrain: Terrain, state: State, awake: Awake) -> None:
    """And trailers."""
    options = model.options[0]
    for row in window(awake.rows, 0, awake.counts[0].awake):
        body, params = state.bodies[row], model.bodies[row]
        if params.kind >= PROP or body.proxy:
            continue
        water, half, depth = _water_round(terrain, body, params), vec(params.box_half), 0.0
        body.submerged = 0.0
        if water.share:
            up, box = to_local(axes_of(quat(body.orientation)), UP), 8.0 * half.x * half.y * half.z
            wet = submerged_box(vec(params.box_centre), half, up, water.level)
            body.submerged, mount = wet.volume / box * water.share, model.wheels[params.first_wheel]
            depth = body.submerged * 2.0 * half.z
            air = 0.0 if params.single_track else _AIR_SHARE * (1.0 - body.flood)
            tread = mount.position[2] - state.wheels[params.first_wheel].suspension_length - mount.radius
            wheels = clamp(water.level - tread, 0.0, mount.radius) * _WHEELS_SHARE / (2.0 * half.z)
            solidity = air + params.mass / (_METAL_DENSITY * box)
            _buoy(body, params, options, water, wet, solidity, body.submerged + wheels * water.share)
        # What floats leaks however high it rides.
        is_leaking = depth > _SILL or (depth > 0.0 and not state.wheels[params.first_wheel].contact)
        rate = 1.0 / _FLOODING_TIME if is_leaking else -1.0 / _DRAINING_TIME
        body.flood = clamp(body.flood + rate * options.dt, 0.0, 1.0)
        if params.kind == VEHICLE:
            vehicle = state.vehicles[params.vehicle]
            limit = _STARTING_FLOOD if vehicle.stalled else STALLING_FLOOD
            vehicle.stalled = body.flood > limit or body.submerged > _INTAKE


@outlined_kernel
def _buoy(
    body: BodyState,
    params: BodyParams,
    options: StepOptions,
    water: Immersion,
    wet: Submerged,
    solidity: float,
    wet_share: float,
) -> None:
    """`solidity` is the share of the wet volume that displaces water. A prop has fallen by now.

    Drag and the waterline's spring are implicit, so that a beach ball is not fired out of the water. A body
    that hangs still under water meets neither, and so weighs just what Archimedes says.
    """
    axes, half, dt = axes_of(quat(body.orientation)), vec(params.box_half), options.dt
    displaced, fall = DENSITY * solidity * water.share, UP * (options.gravity * dt)
    ratio = displaced * wet.volume * params.inverse_mass
    flow = vec(body.velocity) + fall * (params.kind == PROP) - water.current
    flow = flow * (1.0 / (1.0 + _WAVE_DAMPING * ratio * dt)) + fall * (ratio - 1.0)
    faces = Vec3(half.y * half.z, half.x * half.z, half.x * half.y) * 4.0
    drag = 0.5 * DENSITY * wet_share * params.inverse_mass * dt
    # The waterline's area is at most that of the box seen from above, or of a cone as deep and as large.
    up = absolute(to_local(axes, UP))
    draught = max(water.level - dot(to_world(axes, vec(params.box_centre)), UP) + dot(up, half), 1e-6)
    area = min(dot(faces, up), 3.0 * wet.volume / draught) * (
        draught < 2.0 * dot(up, half) and body.submerged < 1.0
    )
    spring = displaced * options.gravity * area * params.inverse_mass * dt * dt
    sideways = flow - UP * flow.z
    steady = sideways + UP * (flow.z + fall.z * (1.0 - min(ratio, 1.0)))
    slowing = 1.0 / (1.0 + drag * dot(faces, absolute(to_local(axes, steady))))
    flow = (sideways + UP * (flow.z / (1.0 + spring))) * slowing
    put(body.velocity, flow + water.current + fall * (params.kind != PROP))
    turning = cross(to_world(axes, wet.moment), fall * displaced)
    spin = vec(body.angular_velocity) + spin_from(body, params, turning)
    rate = _WAVE_DAMPING * ratio * dt + drag * length(faces) * length(spin) * params.radius / 2
    put(body.angular_velocity, spin * (1.0 / (1.0 + rate + 2.0 * spring)))
