"""The things that lie in pickups and in trunks, and what each does for whoever takes it."""

import math
from collections.abc import Sequence
from typing import Any, NamedTuple

from fishtail.city.context import CityContext
from fishtail.city.people.posture import full_health
from fishtail.city.state.tables import AMMO, HEALTH, ITEMS, MAX_MONEY, MONEY, WEAPON, PersonState
from fishtail.city.weapon_definitions import FISTS, MAX_AMMO, Weapon, normalise_weapon_name
from fishtail.common import checks
from fishtail.common.errors import InputError, unknown_name
from fishtail.world.city_events import PickedUp


class Item(NamedTuple):
    kind: int
    weapon: int
    amount: int  # for ammunition, 0 is the `rounds` of whichever weapon gets it

    def name_in(self, weapons: Sequence[Weapon]) -> str:
        return weapons[self.weapon].name if self.kind == WEAPON else ITEMS[self.kind]


def item_named(context: CityContext, name: Any, amount: Any = None) -> Item:
    weapons, plain = [weapon.name for weapon in context.weapons], normalise_weapon_name(name)
    if plain in ITEMS[AMMO:]:
        usual = {"health": math.ceil(context.rules.health_pickup), "money": context.rules.drop_money}
        item = Item(ITEMS.index(plain), FISTS, usual.get(plain, 0))
    elif plain in weapons[1:]:
        item = Item(WEAPON, weapons.index(plain), context.weapons[weapons.index(plain)].rounds)
    else:
        raise InputError(unknown_name("item", name, (*ITEMS[AMMO:], *weapons[1:])))
    return item if amount is None else item._replace(amount=checks.whole_number("amount", amount, 0, 10**9))


def collect(context: CityContext, person: PersonState, item: Item) -> bool:
    """Give a person an item, and return whether it had a use for it."""
    amount, weapon = item.amount, item.weapon
    if item.kind == HEALTH:
        if person.health >= full_health(context, person):
            return False
        person.health = min(person.health + amount, full_health(context, person))
    elif item.kind == MONEY:
        earn(person, amount)
    else:
        if item.kind == AMMO:
            if (weapon := _weapon_to_load(context, person)) == FISTS:
                return False
            amount = amount or context.weapons[weapon].rounds
        rounds = amount * (context.weapons[weapon].kind != "melee")
        person.stock[weapon] = min(max(person.stock[weapon], 1.0) + rounds, 1.0 + MAX_AMMO)
    context.report(PickedUp(context.tick, person.id, item.name_in(context.weapons), amount))
    return True


def earn(person: PersonState, money: int) -> None:
    person.money = min(person.money + money, MAX_MONEY)


def pay(person: PersonState, price: int) -> int:
    """Take the price, or all that the person has, and return what was taken."""
    paid = min(price, person.money)
    person.money -= paid
    return paid


def _weapon_to_load(context: CityContext, person: PersonState) -> int:
    """The one in hand, or else the first that is carried."""
    choices = (person.weapon, *range(len(context.weapons)))
    return next((i for i in choices if person.stock[i] and context.weapons[i].kind != "melee"), FISTS)
