"""Finds the ground under each wheel: the level, platforms, crates and the decks that specs mark."""

import math

from fishtail.collision.cached_rays import NO_FACE, prefetch_neighbours, walk_to_faces
from fishtail.collision.discs import STEEPEST_GROUND, Disc, Rest, is_near_sharp_edge, lower_onto_faces
from fishtail.collision.rays import Hit, first_face, hit_on
from fishtail.collision.terrain import NO_SURFACE, Extent, Terrain
from fishtail.compute.kernels import kernel, outlined_kernel
from fishtail.compute.records import Ints
from fishtail.compute.simd import LANES, any_of, lane, lane_numbers, total, where
from fishtail.compute.simd_records import gathered_at
from fishtail.compute.spans import prefetch
from fishtail.compute.vectors import (
    UP,
    ZERO,
    Axes,
    Vec3,
    add_scaled,
    clamp,
    cross,
    dot,
    put,
    to_local,
    to_world,
    unit,
    vec,
)
from fishtail.vehicle.chassis import Chassis, axes_in, four_at
from fishtail.vehicle.dynamic_ground import (
    apply_impulse,
    coupling,
    deck_velocity,
    load_deck,
    lower_onto_decks,
)
from fishtail.vehicle.steering import pointing_of
from fishtail.vehicle.tables import (
    NO_BODY,
    PLATFORM,
    Model,
    Scratch,
    State,
    WheelContact,
    WheelParams,
    WheelState,
)

FLAT_TYRE_RADIUS = 0.7
FLAT_TYRE_GRIP = 0.5

_LEAST_ADVANCE = 1e-3  # m
_STEEPEST_SLOPE = 3.0
_RAY_OVERSHOOT = 1.25  # radii: on a slope, a wheel touches before the point under its hub does


@kernel
def find_ground(
    chassis: Chassis,
    model: Model,
    state: State,
    scratch: Scratch,
    terrain: Terrain,
    decks: Ints,
    curvature: float,
    dt: float,
) -> None:
    body, motion, count = chassis.body, chassis.motion, len(chassis.wheels)
    axes = axes_in(motion)
    contacts, velocity_sum, normal_sum = 0.0, ZERO, ZERO
    motion.ground_mobility = 0.0
    for first in range(0, count, LANES):
        wheel, mount, patch = four_at(chassis, first)
        patch.present, patch.front, patch.flat = lane_numbers() < count - first, mount.front, wheel.flat
        patch.radius = radius = mount.radius * where(patch.flat, FLAT_TYRE_RADIUS, 1.0)
        top = vec(body.position) + to_world(axes, vec(mount.position))
        down, reach, sharp = axes.up * -1.0, mount.length + radius * _RAY_OVERSHOOT, False
        hit = _cast_at_plane(terrain.extent[0], top, down, reach)
        if terrain.extent[0].cells:
            row, rays = chassis.params.first_wheel + first, min(count - first, LANES)
            hit, sharp = _cast_at_level(terrain, scratch.face_hints, row, rays, top, down, radius, hit)
        _rest_on_plane(patch, hit, axes, mount.length)
        if sharp or len(decks):
            for i in range(first, min(first + LANES, count)):
                _roll_wheel(
                    chassis, model, state, terrain, decks, first, i, lane(top, i - first), curvature, dt
                )
            velocity_sum += total(patch.ground_velocity)
        _touch(wheel, mount, patch, terrain, axes)
        contacts += total(where(patch.contact, 1.0, 0.0))
        normal_sum += total(where(patch.contact, patch.normal, ZERO))
    motion.contacts = int(contacts)
    put(motion.ground_velocity, velocity_sum * (1.0 / max(contacts, 1.0)))
    put(motion.ground_normal, normal_sum * (1.0 / max(contacts, 1.0)))


@kernel
def _cast_at_plane(extent: Extent, top: Vec3, down: Vec3, reach: float) -> Hit:
    height = top.z - extent.plane_height
    hits = (height >= 0.0) & (height <= -down.z * reach) & (down.z < 0.0)
    distance, surface = where(hits, height / -down.z, reach), where(hits, extent.plane_surface, NO_SURFACE)
    return Hit(distance, where(hits, UP, UP), surface)


@kernel
def _cast_at_level(
    terrain: Terrain,
    hints: Ints,
    row: int,
    rays: int,
    top: Vec3,
    down: Vec3,
    radius: float,
    on_plane: Hit,
) -> tuple[Hit, bool]:
    """For the wheels from `row`. Also return whether any is near a sharp edge, where a ray will not do."""
    hinted, smooth, sharp = float(NO_FACE), 0.0, False
    for i in range(rays):
        # A large level is far out of the cache, so fetch the next car's ground meanwhile.
        prefetch(terrain.faces, hints[min(row + i + LANES, len(hints) - 1)])
        if is_near_sharp_edge(terrain, lane(top, i), lane(radius, i)):
            sharp = True
        else:
            own = lane_numbers() == i
            hinted, smooth = where(own, hints[row + i], hinted), where(own, 1.0, smooth)

    found, distance = walk_to_faces(terrain.faces, hinted, top, down, on_plane.distance)
    moved = where((found != hinted) | (found == NO_FACE), smooth, 0.0)
    for i in range(rays if any_of(moved > 0.0) else 0):
        if lane(smooth, i):
            face = int(lane(found, i))
            if face == NO_FACE:
                face, own_distance = first_face(terrain, lane(top, i), down, lane(on_plane.distance, i))
                own = lane_numbers() == i
                found, distance = where(own, face, found), where(own, own_distance, distance)
            hints[row + i] = face
            prefetch_neighbours(terrain.faces, max(face, 0))
    on_face = hit_on(gathered_at(terrain.faces, max(found, 0.0)), down, distance)
    return where((found != NO_FACE) & (distance <= on_plane.distance), on_face, on_plane), sharp


@kernel
def _rest_on_plane(patch: WheelContact, hit: Hit, axes: Axes, length: float) -> None:
    """Where a wheel stops on the plane that the ray through its hub found, with a normal in the world."""
    upward, sideways = dot(hit.normal, axes.up), dot(hit.normal, axes.left)
    drop = hit.distance - patch.radius * math.sqrt(max(1.0 - sideways * sideways, 0.0)) / upward
    rests = patch.present & (hit.surface != NO_SURFACE) & (upward > STEEPEST_GROUND) & (drop < length)
    patch.drop, patch.normal = where(rests, drop, length), where(rests, hit.normal, UP)
    patch.surface, patch.deck, patch.ground_velocity = where(rests, hit.surface, NO_SURFACE), NO_BODY, ZERO


@kernel
def _touch(wheel: WheelState, mount: WheelParams, patch: WheelContact, terrain: Terrain, axes: Axes) -> None:
    contact, drop, length, earlier = (
        patch.surface != NO_SURFACE,
        patch.drop,
        mount.length,
        wheel.suspension_length,
    )
    normal, material = (
        where(contact, to_local(axes, patch.normal), UP),
        gathered_at(terrain.materials, max(patch.surface, 0)),
    )
    patch.contact, patch.normal, patch.arm = contact, normal, _arm(mount, patch, normal)
    patch.grip, patch.drag = material.grip, material.drag
    patch.compression, patch.rebounding = length - drop, drop > earlier
    wheel.previous_length, wheel.suspension_length = earlier, max(drop, length - mount.travel)
    wheel.surface, wheel.contact = patch.surface, contact


@kernel
def point_patch(mount: WheelParams, patch: WheelContact, curvature: float) -> None:
    patch.across = unit(cross(patch.normal, pointing_of(mount, curvature)))
    patch.along = cross(patch.across, patch.normal)


@kernel
def _arm(mount: WheelParams, patch: WheelContact, normal: Vec3) -> Vec3:
    x, y, z = vec(mount.position)
    return add_scaled(Vec3(x, y, z - patch.drop), normal, -patch.radius)


@kernel
def _roll_wheel(
    chassis: Chassis,
    model: Model,
    state: State,
    terrain: Terrain,
    decks: Ints,
    first: int,
    i: int,
    top: Vec3,
    curvature: float,
    dt: float,
) -> None:
    """Lower one wheel as a disc, onto sharp edges and decks."""
    body, params, motion = chassis.body, chassis.params, chassis.motion
    axes, mount, (_, mounts, patch), own = (
        axes_in(motion),
        chassis.mounts[i],
        four_at(chassis, first),
        i - first,
    )
    radius, is_own = lane(patch.radius, own), lane_numbers() == own
    sharp = terrain.extent[0].cells > 0 and is_near_sharp_edge(terrain, top, radius)
    if not (sharp or len(decks)):
        return
    forward = to_world(axes, unit(pointing_of(mount, curvature)))
    disc = Disc(top, Axes(forward, cross(axes.up, forward), axes.up), radius)
    smooth = Rest(lane(patch.drop, own), lane(patch.normal, own), int(lane(patch.surface, own)))
    rest, deck = _roll_disc(
        model, state, terrain, sharp, decks, disc, dot(vec(body.velocity), forward) * dt, smooth
    )
    patch.drop, patch.normal = where(is_own, rest.drop, patch.drop), where(is_own, rest.normal, patch.normal)
    patch.surface, patch.deck = where(is_own, rest.surface, patch.surface), where(is_own, deck, patch.deck)
    if deck != NO_BODY and rest.surface != NO_SURFACE:
        point = vec(body.position) + to_world(
            axes, lane(_arm(mounts, patch, to_local(axes, patch.normal)), own)
        )
        velocity = deck_velocity(
            state.bodies[deck], model.bodies[deck].has_deck, point, body, model.options[0].dt
        )
        share = coupling(model.bodies[deck], params)
        patch.ground_velocity = where(is_own, to_local(axes, velocity) * share, patch.ground_velocity)
        if model.bodies[deck].kind != PLATFORM:
            motion.ground_mobility = max(motion.ground_mobility, share**2 * model.bodies[deck].inverse_mass)


@outlined_kernel
def _roll_disc(
    model: Model,
    state: State,
    terrain: Terrain,
    sharp: bool,
    decks: Ints,
    disc: Disc,
    advance: float,
    smooth: Rest,
) -> tuple[Rest, int]:
    """Lower the wheel here, and where it will be after `advance`, onto all that may be higher than `smooth`.

    The normal is taken across the hub's path between the two. The slope at one instant would miss a kerb
    at one speed and launch the car at another.
    """
    forward, up = disc.axes.forward, disc.axes.up
    rest, deck = lower_disc(model, state, terrain, sharp, decks, disc, smooth)
    if rest.surface == NO_SURFACE or abs(advance) < _LEAST_ADVANCE:
        return rest, deck
    if smooth.surface != NO_SURFACE:
        fall = advance * dot(smooth.normal, forward) / dot(smooth.normal, up)
        smooth = Rest(smooth.drop + fall, smooth.normal, smooth.surface)
    moved = Disc(disc.top + forward * advance, disc.axes, disc.radius)
    later, _ = lower_disc(model, state, terrain, sharp, decks, moved, smooth)
    normal = to_local(disc.axes, rest.normal)
    rise, rise_now = rest.drop - later.drop, -advance * normal.x / normal.z
    # Going down, the wheel may leave the ground, so it cannot count on being pushed by what comes after.
    slope = clamp(max(rise, min(rise_now, 0.0)) / advance, -_STEEPEST_SLOPE, _STEEPEST_SLOPE)
    return Rest(
        rest.drop, to_world(disc.axes, unit(Vec3(-slope, normal.y / normal.z, 1.0))), rest.surface
    ), deck


@outlined_kernel
def lower_disc(
    model: Model,
    state: State,
    terrain: Terrain,
    sharp: bool,
    decks: Ints,
    disc: Disc,
    rest: Rest,
) -> tuple[Rest, int]:
    rest = lower_onto_faces(terrain, disc, rest) if sharp else rest
    return lower_onto_decks(state.bodies, model.bodies, decks, disc, rest)


@kernel
def push_back(chassis: Chassis, model: Model, state: State, dt: float) -> None:
    """Give each crate or deck under a wheel the reaction to that wheel's forces."""
    axes = axes_in(chassis.motion)
    for first in range(0, len(chassis.wheels), LANES):
        patch = four_at(chassis, first)[2]
        for own in range(min(LANES, len(chassis.wheels) - first)):
            wheel = chassis.wheels[first + own]
            row = int(lane(patch.deck, own))
            if wheel.load > 0.0 and row != NO_BODY:
                deck, params = state.bodies[row], model.bodies[row]
                if params.kind != PLATFORM and not deck.proxy:
                    force = (
                        lane(patch.normal, own) * wheel.load + lane(patch.along, own) * wheel.forward_force
                    )
                    force += lane(patch.across, own) * wheel.side_force
                    point = vec(chassis.body.position) + to_world(axes, lane(patch.arm, own))
                    arm, force = point - vec(deck.position), to_world(axes, force)
                    if params.has_deck:
                        load_deck(deck, arm, force * (-dt / model.options[0].dt))
                    else:
                        apply_impulse(deck, params, arm, force * (-dt * coupling(params, chassis.params)))
