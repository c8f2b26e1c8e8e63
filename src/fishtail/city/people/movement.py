"""One tick of everybody's motion, after the vehicles have made theirs."""

from fishtail.city.lookup import body_row, gather, is_inside, toward, wrapped
from fishtail.city.people.depenetration import jostle
from fishtail.city.people.knockdown import tumble
from fishtail.city.people.walking import velocity_at, walk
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
from fishtail.compute.vectors import (
    UP,
    ZERO,
    Quat,
    Vec3,
    axes_of,
    compose,
    cross,
    length,
    put,
    put_quat,
    quat,
    rotation_by,
    to_world,
    vec,
)
from fishtail.vehicle.tables import BodyState

_TURNING = 14.0  # rad/s, toward the way that it walks


@entry_kernel
def move_people(scene: CityTables, shapes: CityShapes, terrain: Terrain, brushes: Table[MoveResult]) -> bool:
    """Return whether any brush needs a look."""
    rules, dt, eventful = scene.rules[0], scene.setting[0].dt, False
    for row in range(len(scene.people)):
        person, brush = scene.people[row], brushes[row]
        brush.fall_speed, brush.closing_speed, brush.squeezed, brush.in_lava = 0.0, 0.0, False, False
        put(person.previous_position, vec(person.position))
        put_quat(person.previous_orientation, quat(person.orientation))
        if person.act == SIT:
            ridden = body_row(scene.body_params, person.vehicle)
            if ridden >= 0:
                ride(person, scene.bodies[ridden])
        elif person.proxy or person.act == CLIMB:
            put(person.position, vec(person.position) + vec(person.velocity) * dt)
        else:
            # Twice its own step, since it may also be pushed.
            reach = rules.person_height / 2 + 2.0 * length(vec(person.velocity)) * dt
            near = gather(scene.body_index, person.position[0], person.position[1], reach)
            if person.act == DOWN:
                tumble(person, scene, shapes, terrain)
            else:
                _face(person, dt)
                walk(person, brush, scene, shapes, terrain, near)
            jostle(person, brush, scene, shapes, terrain, near)
            feet = vec(person.position) - UP * (0.0 if person.act == DOWN else rules.person_height / 2)
            for pool in shapes.pools:
                brush.in_lava |= (
                    pool.lava and person.health > 0.0 and is_inside(pool, feet, rules.person_height)
                )
        if person.act != SIT:
            put_quat(person.orientation, pose_of(person))
        person.steered = person.jump_pressed = False
        eventful |= brush.squeezed or brush.in_lava or brush.closing_speed > rules.knockdown_speed
        eventful |= brush.fall_speed**2 > 2.0 * scene.setting[0].gravity * rules.safe_fall
    return eventful


@kernel
def ride(person: PersonState, body: BodyState) -> None:
    axes = axes_of(quat(body.orientation))
    put(person.position, vec(body.position) + to_world(axes, vec(person.seat_at)))
    put(person.velocity, velocity_at(body, vec(person.position)))
    put_quat(person.orientation, quat(body.orientation))
    person.heading = atan2(axes.forward.y, axes.forward.x)


@kernel
def pose_of(person: PersonState) -> Quat:
    fall = cross(UP, toward(person.topple)) * person.tilt if person.act == DOWN else ZERO
    return compose(rotation_by(fall), rotation_by(Vec3(0.0, 0.0, person.heading)))


@kernel
def _face(person: PersonState, dt: float) -> None:
    if person.act != STAND or (person.covered and not person.pop_up):
        return
    if person.aiming:
        person.heading = person.aim
    elif person.move_x != 0.0 or person.move_y != 0.0:
        turn = wrapped(atan2(person.move_y, person.move_x) - person.heading)
        person.heading = wrapped(person.heading + min(max(turn, -_TURNING * dt), _TURNING * dt))
