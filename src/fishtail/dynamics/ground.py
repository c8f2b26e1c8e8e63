"""Finds the ground under each wheel: the level, platforms and crates, but never another vehicle."""

import math

from fishtail.common.kernels import kernel, outlined_kernel, window
from fishtail.common.records import Ints
from fishtail.common.vectors import (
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
from fishtail.dynamics.chassis import Chassis, axes_in
from fishtail.dynamics.decks import coupling, deck_velocity, lower_onto_decks, push_deck
from fishtail.dynamics.steering import pointing_of
from fishtail.dynamics.tables import NO_BODY, PROP, Fleet, Mount, Wheel
from fishtail.level.discs import STEEPEST_GROUND, Disc, Rest, is_near_sharp_edge, lower_onto_faces
from fishtail.level.rays import Hit, cast_at_level, cast_at_plane
from fishtail.level.terrain import NO_SURFACE, Terrain

FLAT_TYRE_RADIUS = 0.7

_LEAST_ADVANCE = 1e-3  # m
_STEEPEST_SLOPE = 3.0
_RAY_OVERSHOOT = 1.25  # radii: on a slope, a wheel touches before the point under its hub does


@kernel
def rolling_radius(wheel: Wheel, mount: Mount) -> float:
    return mount.radius * FLAT_TYRE_RADIUS if wheel.flat else mount.radius


@kernel
def find_ground(
    chassis: Chassis, fleet: Fleet, terrain: Terrain, curvature: float, near_contact: bool, dt: float
) -> None:
    body, build, motion = chassis.body, chassis.build, chassis.motion
    axes, tick = axes_in(motion), fleet.setting[0].dt
    crates, extent = window(fleet.crates, 0, len(fleet.crates) * near_contact), terrain.extent[0]
    hints = window(fleet.face_hints, build.first_wheel, build.wheel_count)
    has_decks = len(fleet.platforms) + len(crates) > 0
    contacts, velocity_sum, normal_sum = 0, ZERO, ZERO
    motion.ground_mobility = 0.0
    for i in range(len(chassis.wheels)):
        wheel, mount, patch = chassis.wheels[i], chassis.mounts[i], chassis.patches[i]
        radius = rolling_radius(wheel, mount)
        top, down = vec(body.position) + to_world(axes, vec(mount.position)), axes.up * -1.0
        reach, deck = mount.length + radius * _RAY_OVERSHOOT, NO_BODY
        sharp = extent.cells > 0 and is_near_sharp_edge(terrain, top, radius)
        if sharp or not extent.cells:
            hit = cast_at_plane(extent, top, down, reach)
        else:
            hit, hints[i] = cast_at_level(terrain, top, down, reach, hints[i])
        rest = _rest_on_plane(hit, axes, radius, mount.length)
        if sharp or has_decks:
            forward = to_world(axes, unit(pointing_of(mount, curvature)))
            disc = Disc(top, Axes(forward, cross(axes.up, forward), axes.up), radius)
            advance = dot(vec(body.velocity), forward) * dt
            rest, deck = _roll_disc(fleet, terrain, sharp, crates, build.group, disc, advance, rest)

        wheel.previous_length, wheel.suspension_length = wheel.suspension_length, rest.drop
        wheel.surface, wheel.contact, patch.deck = rest.surface, rest.surface != NO_SURFACE, deck
        if not wheel.contact:
            continue
        normal, velocity = to_local(axes, rest.normal), ZERO
        x, y, z = vec(mount.position)
        arm = add_scaled(Vec3(x, y, z - rest.drop), normal, -radius)
        if deck != NO_BODY:
            share, point = coupling(fleet.builds[deck], build), vec(body.position) + to_world(axes, arm)
            velocity = to_local(axes, deck_velocity(fleet.bodies[deck], point, body, tick)) * share
            if fleet.builds[deck].kind == PROP:
                motion.ground_mobility = max(
                    motion.ground_mobility, share**2 * fleet.builds[deck].inverse_mass
                )
        put(patch.arm, arm)
        put(patch.normal, normal)
        put(patch.ground_velocity, velocity)
        patch.grip, patch.drag = terrain.materials[rest.surface].grip, terrain.materials[rest.surface].drag
        contacts, velocity_sum, normal_sum = contacts + 1, velocity_sum + velocity, normal_sum + normal
    motion.contacts = contacts
    put(motion.ground_velocity, velocity_sum * (1.0 / max(contacts, 1)))
    put(motion.ground_normal, normal_sum * (1.0 / max(contacts, 1)))


@kernel
def _rest_on_plane(hit: Hit, axes: Axes, radius: float, length: float) -> Rest:
    """Where a wheel stops on the plane that the ray through its hub found."""
    upward, sideways = dot(hit.normal, axes.up), dot(hit.normal, axes.left)
    drop = hit.distance - radius * math.sqrt(max(1.0 - sideways**2, 0.0)) / upward
    if hit.surface == NO_SURFACE or upward <= STEEPEST_GROUND or drop >= length:
        return Rest(length, UP, NO_SURFACE)
    return Rest(drop, hit.normal, hit.surface)


@outlined_kernel
def _roll_disc(
    fleet: Fleet,
    terrain: Terrain,
    sharp: bool,
    crates: Ints,
    group: int,
    disc: Disc,
    advance: float,
    smooth: Rest,
) -> tuple[Rest, int]:
    """Lower the wheel here, and where it will be after `advance`, onto all that may be higher than `smooth`.

    The normal is taken across the hub's path between the two. The slope at one instant would miss a kerb
    at one speed and launch the car at another.
    """
    forward, up = disc.axes.forward, disc.axes.up
    rest, deck = _lower_disc(fleet, terrain, sharp, crates, group, disc, smooth)
    if rest.surface == NO_SURFACE or abs(advance) < _LEAST_ADVANCE:
        return rest, deck
    if smooth.surface != NO_SURFACE:
        fall = advance * dot(smooth.normal, forward) / dot(smooth.normal, up)
        smooth = Rest(smooth.drop + fall, smooth.normal, smooth.surface)
    moved = Disc(disc.top + forward * advance, disc.axes, disc.radius)
    later, _ = _lower_disc(fleet, terrain, sharp, crates, group, moved, smooth)
    normal = to_local(disc.axes, rest.normal)
    rise, rise_now = rest.drop - later.drop, -advance * normal.x / normal.z
    # Going down, the wheel may leave the ground, so it cannot count on being pushed by what comes after.
    slope = clamp(max(rise, min(rise_now, 0.0)) / advance, -_STEEPEST_SLOPE, _STEEPEST_SLOPE)
    return Rest(
        rest.drop, to_world(disc.axes, unit(Vec3(-slope, normal.y / normal.z, 1.0))), rest.surface
    ), deck


@outlined_kernel
def _lower_disc(
    fleet: Fleet, terrain: Terrain, sharp: bool, crates: Ints, group: int, disc: Disc, rest: Rest
) -> tuple[Rest, int]:
    rest, deck = lower_onto_faces(terrain, disc, rest) if sharp else rest, NO_BODY
    for rows in (fleet.platforms, crates):
        rest, found = lower_onto_decks(fleet.bodies, fleet.builds, rows, group, disc, rest)
        deck = deck if found == NO_BODY else found
    return rest, deck


@kernel
def push_back(chassis: Chassis, fleet: Fleet, dt: float) -> None:
    """Give each crate under a wheel the reaction to that wheel's forces."""
    axes = axes_in(chassis.motion)
    for i in range(len(chassis.wheels)):
        wheel, patch = chassis.wheels[i], chassis.patches[i]
        if wheel.load > 0.0 and patch.deck != NO_BODY:
            deck, build = fleet.bodies[patch.deck], fleet.builds[patch.deck]
            if build.kind == PROP and not deck.proxy:
                force = vec(patch.normal) * wheel.load + vec(patch.along) * wheel.forward_force
                force += vec(patch.across) * wheel.side_force
                point = vec(chassis.body.position) + to_world(axes, vec(patch.arm))
                push_deck(deck, build, point, to_world(axes, force) * (-dt * coupling(build, chassis.build)))
