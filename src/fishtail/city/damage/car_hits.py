"""A vehicle that closes on a person fast enough hurts it, and throws it."""

import numpy as np

from fishtail.city.context import CityContext, VehicleRows
from fishtail.city.damage.hit_points import hurt_person, may_hurt, speed_damage
from fishtail.city.lookup import flat, heading_of
from fishtail.city.people.posture import down_time, knock_down
from fishtail.city.state.tables import NOBODY, MoveResult, PersonState
from fishtail.collision.rays import OrientedBox
from fishtail.compute.vectors import UP, Vec3, clamp, dot, put, to_local, to_world, vec
from fishtail.vehicle.dynamic_ground import box_of
from fishtail.world.commands import ApplyImpulse


def hit_people(core: CityContext) -> None:
    brushes, rules = core.brushes, core.rules
    for row in (brushes["closing_speed"] > rules.knockdown_speed).nonzero()[0].tolist():
        brush: MoveResult = brushes.view(np.recarray)[row]
        body_id = int(core.body_store.body_params.rows["id"][brush.body])
        if car := core.car(body_id):
            _hit(core, core.person_at(row), brush, car, body_id)


def _hit(core: CityContext, person: PersonState, brush: MoveResult, car: VehicleRows, body_id: int) -> None:
    driver, rules, closing = core.driver(car.id), core.rules, float(brush.closing_speed)
    by = driver.id if driver else NOBODY
    if not may_hurt(core, person, by, "car"):
        return
    normal, point, surface = (
        Vec3(*each.tolist()) for each in (brush.normal, brush.point, brush.surface_velocity)
    )
    hurt_person(core, person, speed_damage(core, closing), "car", by, point, normal)
    backward = heading_of(flat(normal) * -1.0)
    knock_down(core, person, down_time(core, person) * (person.health > 0.0), backward)
    # The bumper takes the legs, so the body turns back over the car.
    person.topple, person.tilt_rate, person.grounded = backward, rules.hit_spin * closing, False
    gain = dot(surface, normal) + rules.hit_restitution * closing - dot(vec(person.velocity), normal)
    put(person.velocity, vec(person.velocity) + normal * gain + UP * (rules.hit_lift * closing))
    if not car.body.proxy:
        # A light machine cannot hand on more than it has.
        handed = gain * min(rules.person_mass, car.params.mass * closing / max(gain, 1e-9))
        core.submit(
            ApplyImpulse(
                body_id, normal * -handed, _nearest_in(box_of(*core.body_at(int(brush.body))), point)
            )
        )


def _nearest_in(box: OrientedBox, point: Vec3) -> Vec3:
    """A low vehicle takes the blow on its own body, and not at the height of the person's middle."""
    offset = to_local(box.axes, point - box.centre)
    return box.centre + to_world(
        box.axes, Vec3(*(clamp(x, -half, half) for x, half in zip(offset, box.half, strict=True)))
    )
