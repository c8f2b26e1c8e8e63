"""The system that moves people, and relocates those whom a vehicle has squeezed."""

import math
from typing import Any

from fishtail.city.context import CityContext
from fishtail.city.doors import DoorAccess, Footprint
from fishtail.city.people.movement import move_people
from fishtail.city.people.posture import feet_of, reset_interpolation
from fishtail.city.people.ragdolls import add_ragdoll, remove_ragdoll
from fishtail.city.queries import nearest_free_ground
from fishtail.city.state.tables import DOWN, PersonState
from fishtail.compute.kernels import bound_on_first_call
from fishtail.compute.vectors import UP, ZERO, Vec3, from_angles, put, put_quat, vec

_move_people: Any = bound_on_first_call(move_people)


def update_movement(context: CityContext) -> None:
    context.rebuild_spatial_hashes()
    if len(context.people) and _move_people(
        context.tables,
        context.shapes,
        context.level.terrain,
        context.store.limbs.rows,
        context.move_results,
        context.ragdoll_scratch,
    ):
        for row in context.move_results["squeezed"].nonzero()[0].tolist():
            person = context.person_at(row)
            if feet := _escape_position(
                context,
                person,
                int(context.body_store.body_params.rows["id"][context.move_results["body"][row]]),
            ):
                height = (
                    context.rules.person_radius if person.act == DOWN else context.rules.person_height / 2
                )
                put(person.position, feet + UP * height)
                put(person.velocity, ZERO)
                if person.act == DOWN:
                    put_quat(person.orientation, from_angles(person.heading, math.pi / 2))
                reset_interpolation(person)
                if person.act == DOWN:
                    remove_ragdoll(context, person.id)
                    add_ragdoll(context, person.id)
                    person.lying = True


def _escape_position(context: CityContext, person: PersonState, body_id: int) -> Vec3 | None:
    """A free position beside the vehicle, on the nearer side if possible."""
    car = context.car(body_id)
    if car and car.id == body_id:
        footprint = Footprint(context, car)
        x, y = footprint.local(vec(person.position))
        nearer = DoorAccess(
            -1, min(max(x, -footprint.half_length), footprint.half_length), 1 if y > 0 else -1
        )
        for spot in footprint.exits((nearer,), False):
            if footprint.is_free(spot, person.id):
                return spot.feet
    feet = vec(person.position) if person.act == DOWN else feet_of(context, person)
    return nearest_free_ground(context, feet, person.group, person.id)
