"""Finds the ground under each wheel: the level, platforms and crates, but never another vehicle."""

from fishtail.common.kernels import kernel, outlined_kernel
from fishtail.common.records import Ints, Table
from fishtail.common.vectors import ZERO, Vec3, axes_of, cross, dot, put, quat, to_local, to_world, vec
from fishtail.dynamics.chassis import Chassis, axes_in
from fishtail.dynamics.tables import PLATFORM, Body, Build, Fleet, Mount, Wheel
from fishtail.level.rays import Hit, OrientedBox, cast_at_box, cast_at_level
from fishtail.level.terrain import NO_SURFACE, Terrain

FLAT_TYRE_RADIUS = 0.7

# The cosine between the suspension and a face, below which the face is a wall.
_STEEPEST_GROUND = 0.3


@kernel
def rolling_radius(wheel: Wheel, mount: Mount) -> float:
    return mount.radius * FLAT_TYRE_RADIUS if wheel.flat else mount.radius


@kernel
def box_of(body: Body, build: Build) -> OrientedBox:
    axes = axes_of(quat(body.orientation))
    return OrientedBox(vec(body.position) + to_world(axes, vec(build.box_centre)), axes, vec(build.box_half))


@kernel
def find_ground(chassis: Chassis, fleet: Fleet, terrain: Terrain, near_contact: bool) -> None:
    body, build, motion = chassis.body, chassis.build, chassis.motion
    axes, dt = axes_in(motion), fleet.setting[0].dt
    down = axes.up * -1.0
    contacts, velocity_sum, normal_sum = 0, ZERO, ZERO
    for i in range(len(chassis.wheels)):
        wheel, mount, patch = chassis.wheels[i], chassis.mounts[i], chassis.patches[i]
        radius = rolling_radius(wheel, mount)
        origin = vec(body.position) + to_world(axes, vec(mount.position))
        slot, velocity = build.first_wheel + i, ZERO
        hit, fleet.face_hints[slot] = cast_at_level(
            terrain, origin, down, mount.length + radius, fleet.face_hints[slot]
        )
        if len(fleet.platforms) or near_contact:
            for rows in (fleet.platforms, fleet.crates[: len(fleet.crates) * near_contact]):
                hit, deck = cast_at_decks(fleet.bodies, fleet.builds, rows, build.group, origin, down, hit)
                if deck >= 0:
                    velocity = _deck_velocity(fleet.bodies[deck], origin + down * hit.distance, body, dt)
            velocity = to_local(axes, velocity)

        normal = to_local(axes, hit.normal)
        wheel.previous_length = wheel.suspension_length
        wheel.contact = hit.surface != NO_SURFACE and normal.z > _STEEPEST_GROUND
        if not wheel.contact:
            wheel.suspension_length, wheel.surface = mount.length, NO_SURFACE
            continue
        wheel.suspension_length, wheel.surface = hit.distance - radius, hit.surface
        put(patch.arm, vec(mount.position) - Vec3(0.0, 0.0, hit.distance))
        put(patch.normal, normal)
        put(patch.ground_velocity, velocity)
        patch.grip, patch.drag = terrain.materials[hit.surface].grip, terrain.materials[hit.surface].drag
        contacts, velocity_sum, normal_sum = contacts + 1, velocity_sum + velocity, normal_sum + normal
    motion.contacts = contacts
    share = 1.0 / max(contacts, 1)
    put(motion.ground_velocity, velocity_sum * share)
    put(motion.ground_normal, normal_sum * share)


@outlined_kernel
def cast_at_decks(
    bodies: Table[Body], builds: Table[Build], rows: Ints, group: int, origin: Vec3, direction: Vec3, hit: Hit
) -> tuple[Hit, int]:
    """The nearer of `hit` and the boxes at `rows`, with that box's row or -1."""
    struck = -1
    for row in rows:
        body, build = bodies[row], builds[row]
        offset = vec(body.position) - origin
        if dot(offset, offset) > (build.radius + hit.distance) ** 2:
            continue
        if build.kind == PLATFORM or build.group == group:
            distance, normal = cast_at_box(box_of(body, build), origin, direction)
            if distance < hit.distance:
                hit, struck = Hit(distance, normal, build.surface), row
    return hit, struck


@kernel
def _deck_velocity(deck: Body, point: Vec3, rider: Body, dt: float) -> Vec3:
    """Along the chord of the rider's arc and not its tangent, or it would creep off a turntable."""
    spin = vec(deck.angular_velocity)
    inward = cross(spin, cross(spin, vec(rider.position) - vec(deck.position)))
    return vec(deck.velocity) + cross(spin, point - vec(deck.position)) + inward * (dt / 2)
