"""Crash damage, from sudden changes in a vehicle's velocity.

An impact can span several ticks, more often at high tick rates. Its velocity change is summed over those
ticks, so the damage is the same at any rate. The sum is capped at the closing speed, to ignore rebound.
"""

from fishtail.city.context import CityContext, VehicleRows
from fishtail.city.hit_points import hurt_person, hurt_vehicle, speed_damage
from fishtail.city.state.tables import NOBODY
from fishtail.compute.elementary import square
from fishtail.compute.vectors import ZERO, Vec3, dot, length, put, unit, vec
from fishtail.world.city_events import Crashed
from fishtail.world.events import Collision

_IMPACT_TIME = 1 / 60  # s in which a velocity change of `crash_impact` counts as an impact
_MAX_IMPACT_TIME = 0.05
IMPACT_ACCELERATION = 70.0  # m/s^2: the hardest braking is well under this


def apply_crash_damage(context: CityContext) -> None:
    bodies, indices = context.body_store.bodies.rows, context.car_indices
    changes = bodies["velocity"] - bodies["previous_velocity"]
    sizes = (changes * changes).sum(axis=1)
    impacted = context.cars["jolt_ticks"] > 0
    impacted[indices[(sizes > square(IMPACT_ACCELERATION * context.dt)) & (indices >= 0)]] = True
    partners: dict[int, tuple[float, int]] = {}  # by vehicle: its highest closing speed, and the other body
    for event in context.events:
        if isinstance(event, Collision):
            for own, other in (event.ids, event.ids[::-1]):
                entry = context.body_store.entries.get(context.body_store.trailer_owners.get(own, own))
                if entry and entry.index >= 0:
                    partners[entry.id] = max(
                        partners.get(entry.id, (0.0, other)), (event.closing_speed, other)
                    )
                    impacted[entry.index] = True
    for car in context.cars_where(impacted) if impacted.any() else ():
        row = car.row + bool(car.entry.trailer_id and sizes[car.row + 1] > sizes[car.row])
        _accumulate_impact(context, car, Vec3(*changes[row].tolist()), partners.get(car.id))


def _accumulate_impact(
    context: CityContext, car: VehicleRows, change: Vec3, partner: tuple[float, int] | None
) -> None:
    state, size = car.state, length(change)
    continues = partner is not None or size > IMPACT_ACCELERATION * context.dt
    delta_v = vec(state.jolt)
    if continues:
        put(state.jolt, delta_v + change)
        state.jolt_ticks += 1
        state.jolt_is_blow |= (
            partner is not None or size > context.rules.crash_impact * context.dt / _IMPACT_TIME
        )
        if partner and partner[0] > state.closing_speed:
            state.closing_speed, state.struck_by = partner
        if state.jolt_ticks < 2 or state.jolt_ticks * context.dt < _MAX_IMPACT_TIME:
            return
    tail = 0.0 if continues or delta_v == ZERO else max(dot(change, unit(delta_v)), 0.0)
    impact, is_impact, struck_by = length(vec(state.jolt)) + tail, state.jolt_is_blow, state.struck_by
    impact, direction = min(impact, state.closing_speed or impact), vec(state.jolt)
    put(state.jolt, ZERO)
    state.jolt_ticks, state.jolt_is_blow, state.struck_by, state.closing_speed = 0, False, NOBODY, 0.0
    if is_impact and impact > context.rules.crash_impact:
        _crash(context, car, impact, unit(direction), struck_by)


def _crash(context: CityContext, car: VehicleRows, impact: float, direction: Vec3, struck_by: int) -> None:
    other = context.car(struck_by)
    attacker = (other and context.driver(other.id)) or context.driver(car.id)
    by = attacker.id if attacker else NOBODY
    context.report(Crashed(context.tick, car.id, impact))
    damage = context.rules.crash_damage * (impact - context.rules.crash_impact)
    hurt_vehicle(context, car, damage, "crash", by, None, direction)
    if car.state.health <= 0.0 and (injury := speed_damage(context, impact)):
        for person in context.occupants(car.id):
            hurt_person(context, person, injury, "crash", by)
