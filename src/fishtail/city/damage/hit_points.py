"""Who may hurt whom, and what the loss of hit points does to a person or a vehicle."""

from fishtail.city.context import CityContext, VehicleRows
from fishtail.city.lookup import heading_of, is_inside
from fishtail.city.people.posture import down_time, is_bystander, knock_down
from fishtail.city.state.tables import NOBODY, PLAYER, SIT, PersonState
from fishtail.compute.vectors import ZERO, Vec3, put, vec
from fishtail.world.city_events import Cause, Died, Hurt, Wrecked

_NOBODYS_DOING = ("fall", "lava", "bail", "other")  # which a safe zone does not stop
_NOTHING_LEFT = 1e-6


def may_hurt(core: CityContext, person: PersonState, by: int, cause: Cause = "punch") -> bool:
    if person.kind != PLAYER:
        return True
    rules = core.rules
    if core.tick < person.ghost_until:
        return False
    in_zone = rules.safe_zones and any(
        is_inside(zone, vec(person.position), 0.0) for zone in core.layout.safe_zones
    )
    if in_zone and cause not in _NOBODYS_DOING:
        return False
    other = None if rules.player_damage or by == person.id else core.person(by)
    return other is None or other.kind != PLAYER


def speed_damage(core: CityContext, speed: float) -> float:
    """What meeting a vehicle or the road at `speed` costs a person."""
    return core.rules.hit_damage * max(speed - core.rules.knockdown_speed, 0.0)


def hurt_person(
    core: CityContext,
    person: PersonState,
    damage: float,
    cause: Cause,
    by: int = NOBODY,
    point: Vec3 | None = None,
    direction: Vec3 = ZERO,
) -> bool:
    """Return whether it was hit. A bystander falls at any hit, and anybody does at no health."""
    if person.health <= 0.0 or not may_hurt(core, person, by, cause):
        return False
    rules = core.rules
    damage *= rules.damage and not (rules.infinite_health and person.kind == PLAYER)
    person.health = _less(person.health, damage)
    where = point or vec(person.position)
    core.report(Hurt(core.tick, person.id, damage, person.health, cause, by or None, where, direction))
    # A bullet pushes nothing, so its victim falls forward.
    topple = heading_of(direction) if cause != "shot" and (direction.x or direction.y) else person.heading
    if person.health <= 0.0:
        if person.act != SIT:
            knock_down(core, person, 0.0, topple)
        person.until = core.after(rules.death_time)
        core.report(Died(core.tick, person.id, cause, by or None))
    elif is_bystander(person) and person.act != SIT:
        knock_down(core, person, down_time(core, person), topple)
    return True


def hurt_vehicle(
    core: CityContext,
    car: VehicleRows,
    damage: float,
    cause: Cause,
    by: int = NOBODY,
    point: Vec3 | None = None,
    direction: Vec3 = ZERO,
) -> None:
    state, was_whole = car.state, car.state.health > 0.0
    damage *= core.rules.damage and was_whole
    state.health, state.harmed_by = _less(state.health, damage), by if damage else state.harmed_by
    where = point or car.centre
    core.report(Hurt(core.tick, car.id, damage, state.health, cause, by or None, where, direction))
    if was_whole and state.health <= 0.0:
        state.wrecked_tick = core.tick
        if state.burning:
            state.fuse_tick = min(state.fuse_tick, core.after(core.rules.wreck_fuse))
        core.report(Wrecked(core.tick, car.id, cause, by or None))


def repair(core: CityContext, car: VehicleRows) -> None:
    state = car.state
    state.health, state.harmed_by, state.fire_owner = core.rules.vehicle_health, NOBODY, NOBODY
    state.burning = state.exploded = state.jolt_is_blow = state.on_lane = False
    state.jolt_ticks, state.fuse_tick, state.closing_speed = 0, 0, 0.0
    put(state.jolt, ZERO)


def _less(health: float, damage: float) -> float:
    return health - damage if health - damage > _NOTHING_LEFT else 0.0
