"""Motion of a knocked-down person: its ragdoll, and the rules for how vehicles treat that.

The person's position is the ragdoll's pelvis, its orientation the torso's, and its velocity that of the
centre of mass. A rule throws a ragdoll by changing the person's velocity.
"""

import math

from fishtail.city.people.collide_and_slide import MIN_FLOOR_NORMAL_Z
from fishtail.city.spatial.geometry import ground_ray, heading_vector, horizontal
from fishtail.city.state.tables import CityShapes, CityTables, MoveResult, PersonState
from fishtail.collision.box_overlap import reach_along
from fishtail.collision.terrain import NO_SURFACE, Terrain
from fishtail.compute.kernels import kernel, outlined_kernel
from fishtail.compute.records import Table
from fishtail.compute.vectors import UP, Vec3, cross, dot, length, put, put_quat, quat, vec
from fishtail.engine.ragdoll.body_contacts import BodyContact
from fishtail.engine.ragdoll.step import is_sleeping, mean_velocity, origin_of, step_ragdoll, throw
from fishtail.engine.ragdoll.tables import HEAD, TORSO, LimbState, Obstacles, RagdollScratch
from fishtail.vehicle.dynamic_ground import box_of
from fishtail.vehicle.tables import NO_BODY, PLATFORM, PROP

HEAD_ON_COSINE = 0.3  # between the contact normal and the car's velocity

_ROOF_CLEARANCE = 0.3  # m
_STIRRING = 0.01  # m/s


@outlined_kernel
def tumble(
    person: PersonState,
    result: MoveResult,
    tables: CityTables,
    shapes: CityShapes,
    terrain: Terrain,
    nearby_count: int,
    limbs: Table[LimbState],
    scratch: RagdollScratch,
) -> None:
    rules, options = tables.rules[0], tables.options[0]
    count, is_stirred = _keep_obstacles(person, tables, nearby_count)
    change = vec(person.velocity) - mean_velocity(limbs, scratch.params)
    if dot(change, change) or person.tilt_rate or (is_stirred and is_sleeping(limbs)):
        throw(limbs, scratch.params, change, cross(UP, heading_vector(person.topple)) * person.tilt_rate)
        person.tilt_rate = 0.0
    if is_sleeping(limbs):
        return
    rows, flight = tables.body_hash.found[:count], vec(person.velocity) - UP * (options.gravity * options.dt)
    obstacles = Obstacles(rows, tables.bodies, tables.body_params, shapes.hulls, shapes.points)
    is_held, is_wet, contact = step_ragdoll(
        options, terrain, obstacles, rules.body_friction, rules.vault_speed, person.grounded, limbs, scratch
    )
    put(person.position, origin_of(limbs, scratch.params))
    put_quat(person.orientation, quat(limbs[TORSO].orientation))
    put(person.velocity, mean_velocity(limbs, scratch.params))
    person.grounded, result.afloat = is_held, is_wet
    # Under a vehicle, a body that rolls or bounces a little must not come up inside it.
    height = rules.lying_height * (2.5 if person.lying and count < nearby_count else 1.0)
    is_settled = is_held or abs(person.velocity[2]) < rules.leaving_speed or height > rules.lying_height
    person.lying = is_settled and not is_wet and _is_within(height, person, limbs, terrain)
    if contact.depth == math.inf:
        result.squeezed, result.body = True, contact.row
    elif contact.row != NO_BODY and _is_in_its_way(contact, tables, flight):
        _vault(person, tables, contact, flight)


@kernel
def _keep_obstacles(person: PersonState, tables: CityTables, nearby_count: int) -> tuple[int, bool]:
    """Leave in `body_hash.found` the bodies that it meets. Return how many, and whether any moves."""
    found, count, is_stirred = tables.body_hash.found, 0, False
    for slot in range(nearby_count):
        body, params = tables.bodies[found[slot]], tables.body_params[found[slot]]
        is_driven_over = person.lying and params.kind < PROP
        if not is_driven_over and (params.kind == PLATFORM or params.group == person.group):
            found[count], count = found[slot], count + 1
            is_stirred |= length(vec(body.velocity)) + length(vec(body.angular_velocity)) > _STIRRING
    return count, is_stirred


@kernel
def _is_within(height: float, person: PersonState, limbs: Table[LimbState], terrain: Terrain) -> bool:
    """Whether its pelvis and its head are that near the ground."""
    highest = (
        vec(person.position) if person.position[2] > limbs[HEAD].position[2] else vec(limbs[HEAD].position)
    )
    return ground_ray(terrain, highest, height).surface != NO_SURFACE


@kernel
def _is_in_its_way(contact: BodyContact, tables: CityTables, flight: Vec3) -> bool:
    normal, way = contact.normal, horizontal(contact.surface)
    return (
        tables.body_params[contact.row].kind < PROP
        and length(way) > tables.rules[0].vault_speed
        and (normal.z > MIN_FLOOR_NORMAL_Z or dot(normal, way) > HEAD_ON_COSINE * length(way))
        and dot(flight - contact.surface, normal) < 0.0
    )


@kernel
def _vault(person: PersonState, tables: CityTables, contact: BodyContact, flight: Vec3) -> None:
    """Launch the body over the roof, slower than the car, so that the car passes under it."""
    rules, way = tables.rules[0], horizontal(contact.surface)
    box = box_of(tables.bodies[contact.row], tables.body_params[contact.row])
    climb = box.centre.z + reach_along(box, UP) + _ROOF_CLEARANCE - person.position[2]
    rise = math.sqrt(2.0 * tables.options[0].gravity * max(climb + rules.person_radius, _ROOF_CLEARANCE))
    velocity = horizontal(flight) + way * (rules.vault_share - dot(flight, way) / dot(way, way))
    put(person.velocity, velocity + UP * max(flight.z, rise))
    person.lying = False
