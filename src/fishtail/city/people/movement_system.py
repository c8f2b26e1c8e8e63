"""The rule that moves people, and frees those whom a vehicle leaves no room."""

import math
from typing import Any

from fishtail.city.context import CityContext
from fishtail.city.people.movement import move_people
from fishtail.city.people.posture import feet_of, forget_motion
from fishtail.city.queries import room_near
from fishtail.city.seats.doors import DoorAccess, Footprint
from fishtail.city.state.tables import DOWN, PersonState
from fishtail.compute.kernels import bound_on_first_call
from fishtail.compute.vectors import UP, ZERO, Vec3, put, vec

_move_people: Any = bound_on_first_call(move_people)


def move(core: CityContext) -> None:
    core.refile()
    if len(core.people) and _move_people(core.scene, core.shapes, core.level.terrain, core.brushes):
        for row in core.brushes["squeezed"].nonzero()[0].tolist():
            person = core.person_at(row)
            if feet := _way_out(
                core, person, int(core.body_store.body_params.rows["id"][core.brushes["body"][row]])
            ):
                height = core.rules.person_radius if person.act == DOWN else core.rules.person_height / 2
                put(person.position, feet + UP * height)
                put(person.velocity, ZERO)
                person.tilt = math.pi / 2 if person.act == DOWN else 0.0
                forget_motion(person)


def _way_out(core: CityContext, person: PersonState, body_id: int) -> Vec3 | None:
    """Beside a vehicle, on the nearer side that is free."""
    car = core.car(body_id)
    if car and car.id == body_id:
        outline = Footprint(core, car)
        x, y = outline.local(vec(person.position))
        nearer = DoorAccess(-1, min(max(x, -outline.half_length), outline.half_length), 1 if y > 0 else -1)
        for spot in outline.exits((nearer,), False):
            if outline.is_free(spot, person.id):
                return spot.feet
    feet = vec(person.position) if person.act == DOWN else feet_of(core, person)
    return room_near(core, feet, person.group, person.id)
