"""Applies damage to people and vehicles, and decides who may hurt whom."""

from fishtail.city.context import CityContext, VehicleRows
from fishtail.city.people.posture import is_bystander, knock_down, knockdown_time
from fishtail.city.spatial.geometry import heading_of, is_inside
from fishtail.city.state.tables import NOBODY, PLAYER, SIT, PersonState
from fishtail.compute.vectors import ZERO, Vec3, put, vec
from fishtail.world.city_events import Cause, Died, Hurt, Wrecked

_ENVIRONMENTAL_CAUSES = ("fall", "lava", "bail", "other")  # safe zones do not block these
_MIN_HEALTH = 1e-6


def may_hurt(context: CityContext, person: PersonState, by: int, cause: Cause = "punch") -> bool:
    if person.kind != PLAYER:
        return True
    rules = context.rules
    if context.tick < person.ghost_until:
        return False
    in_zone = rules.safe_zones and any(
        is_inside(zone, vec(person.position), 0.0) for zone in context.fixtures.safe_zones
    )
    if in_zone and cause not in _ENVIRONMENTAL_CAUSES:
        return False
    other = None if rules.player_damage or by == person.id else context.person(by)
    return other is None or other.kind != PLAYER


def speed_damage(context: CityContext, speed: float) -> float:
    """The damage to a person who hits a vehicle or the road at `speed`."""
    return context.rules.hit_damage * max(speed - context.rules.knockdown_speed, 0.0)


def hurt_person(
    context: CityContext,
    person: PersonState,
    damage: float,
    cause: Cause,
    by: int = NOBODY,
    point: Vec3 | None = None,
    direction: Vec3 = ZERO,
) -> bool:
    """Return whether the person was hit. Any hit knocks a bystander down, and death knocks anyone down."""
    if person.health <= 0.0 or not may_hurt(context, person, by, cause):
        return False
    rules = context.rules
    damage *= rules.damage and not (rules.infinite_health and person.kind == PLAYER)
    person.health = _subtract_damage(person.health, damage)
    where = point or vec(person.position)
    context.report(Hurt(context.tick, person.id, damage, person.health, cause, by or None, where, direction))
    # A bullet pushes nothing, so its victim falls forward.
    topple = heading_of(direction) if cause != "shot" and (direction.x or direction.y) else person.heading
    if person.health <= 0.0:
        if person.act != SIT:
            knock_down(context, person, 0.0, topple)
        person.until = context.after(rules.death_time)
        context.report(Died(context.tick, person.id, cause, by or None))
    elif is_bystander(person) and person.act != SIT:
        knock_down(context, person, knockdown_time(context, person), topple)
    return True


def hurt_vehicle(
    context: CityContext,
    car: VehicleRows,
    damage: float,
    cause: Cause,
    by: int = NOBODY,
    point: Vec3 | None = None,
    direction: Vec3 = ZERO,
) -> None:
    state, was_intact = car.state, car.state.health > 0.0
    damage *= context.rules.damage and was_intact and state.kept_by == NOBODY
    state.health, state.harmed_by = _subtract_damage(state.health, damage), by if damage else state.harmed_by
    where = point or car.centre
    context.report(Hurt(context.tick, car.id, damage, state.health, cause, by or None, where, direction))
    if was_intact and state.health <= 0.0:
        state.wrecked_tick = context.tick
        if state.burning:
            state.fuse_tick = min(state.fuse_tick, context.after(context.rules.wreck_fuse))
        context.report(Wrecked(context.tick, car.id, cause, by or None))


def repair(context: CityContext, car: VehicleRows) -> None:
    state = car.state
    state.health, state.harmed_by, state.fire_owner = context.rules.vehicle_health, NOBODY, NOBODY
    state.burning = state.exploded = state.jolt_is_blow = state.on_lane = False
    state.jolt_ticks, state.fuse_tick, state.closing_speed = 0, 0, 0.0
    put(state.jolt, ZERO)
    context.store.dents.keep(context.store.dents.rows["vehicle"] != car.id)


def _subtract_damage(health: float, damage: float) -> float:
    return health - damage if health - damage > _MIN_HEALTH else 0.0
