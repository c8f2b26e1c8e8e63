"""Items on the ground: the level's, which come back, and those that the dead and wrecks drop."""

import math

from fishtail.city.context import CityContext
from fishtail.city.economy.items import Item, collect, item_named, pay
from fishtail.city.economy.trunks import empty_trunk, stow
from fishtail.city.queries import LEVEL, floor_under
from fishtail.city.spatial.geometry import heading_vector
from fishtail.city.state.row_view import row_at
from fishtail.city.state.tables import DOWN, DUMMY, MONEY, PLAYER, WEAPON, PersonState, PickupState
from fishtail.common.errors import InputError, LevelError
from fishtail.compute import array_math
from fishtail.compute.vectors import UP, Vec3, put, vec
from fishtail.world.city_events import Died, Wrecked

PICKUP_INTERVAL = 0.05  # s
MAX_PICKUPS = 30_000
_REACH_HEIGHT = 2.0  # m from the ground to the middle of a person
_HEALTH_SHARE = 0.25  # of what bystanders drop
_GOLDEN_ANGLE = 2.4


def level_items(context: CityContext) -> list[Item]:
    try:
        return [item_named(context, each.item, each.amount) for each in context.fixtures.pickups]
    except InputError as error:
        raise LevelError(f"the level has a pickup of an {error}") from None


def add_level_pickups(context: CityContext, items: list[Item]) -> None:
    for fixture, item in zip(context.fixtures.pickups, items, strict=True):
        add_pickup(context, Vec3(*fixture.at), item, 0).returns = True


def add_pickup(context: CityContext, at: Vec3, item: Item, group: int) -> PickupState:
    floor = floor_under(context, at + UP * 0.5, 100.0, LEVEL)
    pickup = row_at(PickupState, context.store.pickups, context.store.add_rows("pickups"))
    (pickup.item, pickup.weapon, pickup.amount), pickup.group = item, group
    put(pickup.position, floor.point if floor else at)
    return pickup


def drop_items(context: CityContext) -> None:
    for event in context.events[:] if context.rules.drops else ():
        if isinstance(event, Died) and (person := context.person(event.id)):
            car = context.vehicle_of(person)
            radius = car.spec.length / 2 + 0.5 if car else 0.0
            _scatter(context, vec(person.position), radius, _belongings(context, person), person.group)
        elif isinstance(event, Wrecked) and (car := context.car(event.id)):
            _scatter(
                context, car.centre, car.spec.length / 2 + 1.0, empty_trunk(context, car.id), car.entry.group
            )


def collect_pickups(context: CityContext) -> None:
    table = context.store.pickups
    rows = table.rows
    for player in context.living_players() if len(rows) else ():
        car = context.vehicle_of(player)
        offsets = rows["position"] - (car.centre if car else vec(player.position))
        reach = context.rules.pickup_reach + (car.spec.length / 2 if car else 0.0)
        for row in (array_math.hypot(offsets[:, 0], offsets[:, 1]) < reach).nonzero()[0].tolist():
            pickup = row_at(PickupState, table, row)
            is_there = pickup.ready_tick <= context.tick and pickup.group == player.group
            if not is_there or player.act == DOWN or abs(offsets[row, 2]) > _REACH_HEIGHT:
                continue
            # A driver puts in the trunk what is of no use now.
            item = Item(pickup.item, pickup.weapon, pickup.amount)
            if collect(context, player, item) or (car and stow(context, player, car, item)):
                pickup.ready_tick = context.after(context.rules.pickup_return_time)
                pickup.until_tick = 0 if pickup.returns else context.tick
    if (gone := (rows["until_tick"] > 0) & (rows["until_tick"] <= context.tick)).any():
        table.keep(~gone)


def _belongings(context: CityContext, person: PersonState) -> list[Item]:
    """A player keeps its weapons, so that it respawns able to fight."""
    rules = context.rules
    if person.kind == PLAYER:
        money = pay(person, math.floor(person.money * rules.death_money_share))
        return [Item(MONEY, 0, money)] if money else []
    if person.weapon:
        rounds = min(context.weapons[person.weapon].rounds, int(person.stock[person.weapon]) - 1)
        return [Item(WEAPON, person.weapon, max(rounds, 0))]
    chance = context.random_unit(person.id, 1)
    if person.kind == DUMMY or chance >= rules.drop_chance:
        return []
    return [item_named(context, "health" if chance < _HEALTH_SHARE * rules.drop_chance else "money")]


def _scatter(context: CityContext, centre: Vec3, radius: float, items: list[Item], group: int) -> None:
    for number, item in enumerate(items[: max(MAX_PICKUPS - len(context.store.pickups.rows), 0)]):
        at = centre + heading_vector(number * _GOLDEN_ANGLE) * radius
        pickup = add_pickup(context, centre if context.level.is_solid_at(at) else at, item, group)
        pickup.until_tick = context.after(context.rules.drop_time)
