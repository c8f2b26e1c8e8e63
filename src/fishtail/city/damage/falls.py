"""Landing from too high, and landing in lava."""

import math

from fishtail.city.context import CityContext
from fishtail.city.damage.hit_points import hurt_person
from fishtail.city.people.posture import full_health
from fishtail.city.state.tables import PLAYER

_SLACK = 1e-3  # m/s, so that a fall of just the safe height is safe, and one of just the fatal height fatal


def feel_falls(core: CityContext) -> None:
    brushes, rules, gravity = core.brushes, core.rules, core.simulation.gravity
    safe, fatal = (math.sqrt(2 * gravity * height) for height in (rules.safe_fall, rules.fatal_fall))
    for row in ((brushes["fall_speed"] > safe + _SLACK) | brushes["in_lava"]).nonzero()[0].tolist():
        person, speed = core.person_at(row), float(brushes["fall_speed"][row])
        if brushes["in_lava"][row]:
            if rules.damage and not (rules.infinite_health and person.kind == PLAYER):
                hurt_person(core, person, person.health, "lava")
        elif rules.fall_damage and gravity:
            share = min((speed + _SLACK - safe) / (fatal - safe), 1.0)
            hurt_person(core, person, full_health(core, person) * share, "fall")
