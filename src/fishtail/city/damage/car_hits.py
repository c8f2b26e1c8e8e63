"""Damage and knockback for a person who is hit by a vehicle."""

import numpy as np

from fishtail.city.context import CityContext, VehicleRows
from fishtail.city.hit_points import hurt_person, may_hurt, speed_damage
from fishtail.city.people.posture import knock_down, knockdown_time
from fishtail.city.spatial.geometry import heading_of, horizontal
from fishtail.city.state.tables import NOBODY, MoveResult, PersonState
from fishtail.collision.rays import OrientedBox
from fishtail.compute.vectors import UP, Vec3, clamp, dot, put, to_local, to_world, vec
from fishtail.vehicle.dynamic_ground import box_of
from fishtail.world.commands import ApplyImpulse


def apply_vehicle_hits(context: CityContext) -> None:
    move_results, rules = context.move_results, context.rules
    for row in (move_results["closing_speed"] > rules.knockdown_speed).nonzero()[0].tolist():
        result: MoveResult = move_results.view(np.recarray)[row]
        body_id = int(context.body_store.body_params.rows["id"][result.body])
        if car := context.car(body_id):
            _hit(context, context.person_at(row), result, car, body_id)


def _hit(
    context: CityContext, person: PersonState, result: MoveResult, car: VehicleRows, body_id: int
) -> None:
    driver, rules, closing = context.driver(car.id), context.rules, float(result.closing_speed)
    by = driver.id if driver else NOBODY
    if not may_hurt(context, person, by, "car"):
        return
    normal, point, surface = (
        Vec3(*each.tolist()) for each in (result.normal, result.point, result.surface_velocity)
    )
    hurt_person(context, person, speed_damage(context, closing), "car", by, point, normal)
    backward = heading_of(horizontal(normal) * -1.0)
    knock_down(context, person, knockdown_time(context, person) * (person.health > 0.0), backward)
    # The bumper hits the legs, so the body rotates back over the car.
    person.topple, person.tilt_rate, person.grounded = backward, rules.hit_spin * closing, False
    gain = dot(surface, normal) + rules.hit_restitution * closing - dot(vec(person.velocity), normal)
    put(person.velocity, vec(person.velocity) + normal * gain + UP * (rules.hit_lift * closing))
    if not car.body.proxy:
        # A light vehicle cannot transfer more momentum than it has.
        impulse = gain * min(rules.person_mass, car.params.mass * closing / max(gain, 1e-9))
        context.submit(
            ApplyImpulse(
                body_id, normal * -impulse, _nearest_in(box_of(*context.body_at(int(result.body))), point)
            )
        )


def _nearest_in(box: OrientedBox, point: Vec3) -> Vec3:
    """The nearest point in the box, so that the impulse on a low vehicle acts on its own body."""
    offset = to_local(box.axes, point - box.centre)
    return box.centre + to_world(
        box.axes, Vec3(*(clamp(x, -half, half) for x, half in zip(offset, box.half, strict=True)))
    )
