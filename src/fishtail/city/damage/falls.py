"""Damage from falls and lava."""

import math

from fishtail.city.context import CityContext
from fishtail.city.hit_points import hurt_person
from fishtail.city.people.posture import full_health
from fishtail.city.state.tables import PLAYER

_TOLERANCE = 1e-3  # m/s, so that the exact safe height is safe and the exact fatal height is fatal


def apply_fall_damage(context: CityContext) -> None:
    move_results, rules, gravity = context.move_results, context.rules, context.simulation.gravity
    safe, fatal = (math.sqrt(2 * gravity * height) for height in (rules.safe_fall, rules.fatal_fall))
    for row in (
        ((move_results["fall_speed"] > safe + _TOLERANCE) | move_results["in_lava"]).nonzero()[0].tolist()
    ):
        person, speed = context.person_at(row), float(move_results["fall_speed"][row])
        if move_results["in_lava"][row]:
            if rules.damage and not (rules.infinite_health and person.kind == PLAYER):
                hurt_person(context, person, person.health, "lava")
        elif rules.fall_damage and gravity:
            fraction = min((speed + _TOLERANCE - safe) / (fatal - safe), 1.0)
            hurt_person(context, person, full_health(context, person) * fraction, "fall")
