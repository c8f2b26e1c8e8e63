"""An officer who stays beside a wanted player who has stopped arrests them."""

import math

from fishtail.city.context import CityContext
from fishtail.city.economy.items import pay
from fishtail.city.law.heat import LAW_INTERVAL, set_heat
from fishtail.city.missions.runs import fail_mission
from fishtail.city.people.lifecycle import free_spawn_point
from fishtail.city.people.posture import stand_at
from fishtail.city.seats.interaction import is_in_reach
from fishtail.city.seats.seating import eject
from fishtail.city.state.tables import STAND, PersonState
from fishtail.city.weapon_definitions import FISTS
from fishtail.compute.vectors import vec
from fishtail.world.city_events import Arrested

_RESISTING_TIME = 1.0  # s after a shot or a punch


def make_arrests(context: CityContext) -> None:
    seconds = context.ticks(LAW_INTERVAL) * context.dt
    for player in context.living_players() if context.rules.wanted else ():
        officer = _arresting_officer(context, player) if player.stars else None
        player.arrest_progress = max(player.arrest_progress + (seconds if officer else -seconds), 0.0)
        if officer and player.arrest_progress >= context.rules.arrest_time:
            _arrest(context, player, officer.id)


def _arresting_officer(context: CityContext, player: PersonState) -> PersonState | None:
    people, rules, car = context.people, context.rules, context.vehicle_of(player)
    is_resisting = 0 < player.shot_tick > context.tick - context.ticks(_RESISTING_TIME)
    if is_resisting or math.hypot(*player.velocity) > rules.arrest_speed:
        return None
    after_it = people["on_duty"] & (people["quarry_id"] == player.id) & people["sees_quarry"]
    for officer in context.people_where(after_it & (people["act"] == STAND)):
        is_near = math.dist(officer.position, player.position) <= rules.arrest_reach
        if is_near or (car and is_in_reach(context, officer, car)):
            return officer
    return None


def _arrest(context: CityContext, player: PersonState, officer_id: int) -> None:
    fine = pay(player, context.rules.arrest_fine * player.stars)
    set_heat(context, player, 0.0)
    for weapon in range(len(player.stock)):
        player.stock[weapon] = float(weapon == FISTS)
    player.weapon, player.fuse_tick = FISTS, 0
    if car := context.vehicle_of(player):
        eject(context, player, car)
    stand_at(context, player, *free_spawn_point(context, player.group, vec(player.position), player.id))
    context.report(Arrested(context.tick, player.id, officer_id, fine))
    fail_mission(context, player.id, "you were arrested")
