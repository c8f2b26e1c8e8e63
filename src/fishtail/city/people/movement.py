"""The kernel that moves every person by one tick, after the physics step."""

from fishtail.city.people.depenetration import depenetrate
from fishtail.city.people.knockdown import tumble
from fishtail.city.people.walking import velocity_at, walk
from fishtail.city.spatial.geometry import is_inside, wrap_angle
from fishtail.city.spatial.spatial_hash import query_circle
from fishtail.city.state.row_search import body_row
from fishtail.city.state.tables import (
    CLIMB,
    DOWN,
    SIT,
    STAND,
    CityShapes,
    CityTables,
    MoveResult,
    PersonState,
)
from fishtail.collision.terrain import Terrain
from fishtail.compute.elementary import atan2
from fishtail.compute.kernels import entry_kernel, kernel
from fishtail.compute.records import Table
from fishtail.compute.spans import window
from fishtail.compute.vectors import (
    UP,
    Quat,
    Vec3,
    axes_of,
    length,
    put,
    put_quat,
    quat,
    rotation_by,
    to_world,
    vec,
)
from fishtail.engine.ragdoll.tables import LIMB_COUNT, LimbState, RagdollScratch
from fishtail.vehicle.tables import BodyState

_TURN_RATE = 14.0  # rad/s


@entry_kernel
def move_people(
    tables: CityTables,
    shapes: CityShapes,
    terrain: Terrain,
    limbs: Table[LimbState],
    move_results: Table[MoveResult],
    scratch: RagdollScratch,
) -> bool:
    """Return whether any result needs handling in Python: a hit, a fall, lava or a squeeze."""
    rules, dt, needs_rules = tables.rules[0], tables.options[0].dt, False
    first_limb = 0
    for row in range(len(tables.people)):
        person, result = tables.people[row], move_results[row]
        result.fall_speed, result.closing_speed, result.squeezed, result.in_lava = 0.0, 0.0, False, False
        put(person.previous_position, vec(person.position))
        put_quat(person.previous_orientation, quat(person.orientation))
        if person.act == SIT:
            vehicle_row = body_row(tables.body_params, person.vehicle)
            if vehicle_row >= 0:
                follow_vehicle(person, tables.bodies[vehicle_row])
        elif person.proxy or person.act == CLIMB:
            put(person.position, vec(person.position) + vec(person.velocity) * dt)
        else:
            # Twice its own step, since it may also be pushed.
            reach = (
                rules.person_height * (0.7 if person.act == DOWN else 0.5)
                + 2.0 * length(vec(person.velocity)) * dt
            )
            nearby_count = query_circle(tables.body_hash, person.position[0], person.position[1], reach)
            if person.act == DOWN:
                own = window(limbs, first_limb, LIMB_COUNT)
                tumble(person, result, tables, shapes, terrain, nearby_count, own, scratch)
            else:
                _update_heading(person, dt)
                walk(person, result, tables, shapes, terrain, nearby_count)
                depenetrate(person, result, tables, shapes, terrain, nearby_count)
            feet = vec(person.position) - UP * (0.0 if person.act == DOWN else rules.person_height / 2)
            for pool in shapes.pools:
                result.in_lava |= (
                    pool.lava and person.health > 0.0 and is_inside(pool, feet, rules.person_height)
                )
        first_limb += LIMB_COUNT * (person.act == DOWN)
        if person.act != SIT and person.act != DOWN:
            put_quat(person.orientation, pose_of(person))
        person.steered = person.jump_pressed = False
        needs_rules |= result.squeezed or result.in_lava or result.closing_speed > rules.knockdown_speed
        needs_rules |= result.fall_speed**2 > 2.0 * tables.options[0].gravity * rules.safe_fall
    return needs_rules


@kernel
def follow_vehicle(person: PersonState, body: BodyState) -> None:
    axes = axes_of(quat(body.orientation))
    put(person.position, vec(body.position) + to_world(axes, vec(person.seat_at)))
    put(person.velocity, velocity_at(body, vec(person.position)))
    put_quat(person.orientation, quat(body.orientation))
    person.heading = atan2(axes.forward.y, axes.forward.x)


@kernel
def pose_of(person: PersonState) -> Quat:
    return rotation_by(Vec3(0.0, 0.0, person.heading))


@kernel
def _update_heading(person: PersonState, dt: float) -> None:
    if person.act != STAND or (person.covered and not person.pop_up):
        return
    if person.aiming:
        person.heading = person.aim
    elif person.move_x != 0.0 or person.move_y != 0.0:
        turn = wrap_angle(atan2(person.move_y, person.move_x) - person.heading)
        person.heading = wrap_angle(person.heading + min(max(turn, -_TURN_RATE * dt), _TURN_RATE * dt))
