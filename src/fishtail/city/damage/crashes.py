"""Crashes: a sudden change of a vehicle's velocity costs it hit points.

The end of a tick can cut a blow in two, and does so more often at a higher rate. So a blow is summed over
its ticks, and then costs the same at any rate. A rebound adds nothing to the speed that it came in at.
"""

import numpy as np

from fishtail.city.context import CityContext, VehicleRows
from fishtail.city.damage.hit_points import hurt_person, hurt_vehicle, speed_damage
from fishtail.city.state.tables import NOBODY
from fishtail.compute.vectors import ZERO, Vec3, dot, length, put, unit, vec
from fishtail.world.city_events import Crashed
from fishtail.world.events import Collision

_BLOW_TIME = 1 / 60  # s, over which the rule's change of velocity makes an impact
_LONGEST_BLOW = 0.05
_BEYOND_TYRES = 70.0  # m/s^2: the hardest braking is well under this


def feel_crashes(core: CityContext) -> None:
    bodies, indices = core.body_store.bodies.rows, core.car_indices
    changes = bodies["velocity"] - bodies["previous_velocity"]
    sizes = np.einsum("ij,ij->i", changes, changes)
    jolted = core.cars["jolt_ticks"] > 0
    jolted[indices[(sizes > (_BEYOND_TYRES * core.dt) ** 2) & (indices >= 0)]] = True
    partners: dict[int, tuple[float, int]] = {}  # of each vehicle: the hardest closing speed, and with what
    for event in core.events:
        if isinstance(event, Collision):
            for own, other in (event.ids, event.ids[::-1]):
                entry = core.body_store.entries.get(core.body_store.trailer_owners.get(own, own))
                if entry and entry.index >= 0:
                    partners[entry.id] = max(
                        partners.get(entry.id, (0.0, other)), (event.closing_speed, other)
                    )
                    jolted[entry.index] = True
    for car in core.cars_where(jolted) if jolted.any() else ():
        row = car.row + bool(car.entry.trailer_id and sizes[car.row + 1] > sizes[car.row])
        _add_to_blow(core, car, Vec3(*changes[row].tolist()), partners.get(car.id))


def _add_to_blow(
    core: CityContext, car: VehicleRows, change: Vec3, partner: tuple[float, int] | None
) -> None:
    state, size = car.state, length(change)
    goes_on = partner is not None or size > _BEYOND_TYRES * core.dt
    jolt = vec(state.jolt)
    if goes_on:
        put(state.jolt, jolt + change)
        state.jolt_ticks += 1
        state.jolt_is_blow |= partner is not None or size > core.rules.crash_impact * core.dt / _BLOW_TIME
        if partner and partner[0] > state.closing_speed:
            state.closing_speed, state.struck_by = partner
        if state.jolt_ticks < 2 or state.jolt_ticks * core.dt < _LONGEST_BLOW:
            return
    tail = 0.0 if goes_on or jolt == ZERO else max(dot(change, unit(jolt)), 0.0)
    impact, is_blow, struck_by = length(vec(state.jolt)) + tail, state.jolt_is_blow, state.struck_by
    impact, direction = min(impact, state.closing_speed or impact), vec(state.jolt)
    put(state.jolt, ZERO)
    state.jolt_ticks, state.jolt_is_blow, state.struck_by, state.closing_speed = 0, False, NOBODY, 0.0
    if is_blow and impact > core.rules.crash_impact:
        _crash(core, car, impact, unit(direction), struck_by)


def _crash(core: CityContext, car: VehicleRows, impact: float, direction: Vec3, struck_by: int) -> None:
    other = core.car(struck_by)
    culprit = (other and core.driver(other.id)) or core.driver(car.id)
    by = culprit.id if culprit else NOBODY
    core.report(Crashed(core.tick, car.id, impact))
    damage = core.rules.crash_damage * (impact - core.rules.crash_impact)
    hurt_vehicle(core, car, damage, "crash", by, None, direction)
    if car.state.health <= 0.0 and (injury := speed_damage(core, impact)):
        for person in core.occupants(car.id):
            hurt_person(core, person, injury, "crash", by)
