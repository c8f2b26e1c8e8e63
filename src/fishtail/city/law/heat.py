"""A player's heat and stars, and how they fade."""

from fishtail.city.context import CityContext
from fishtail.city.rules import MAX_STARS
from fishtail.city.state.tables import PersonState
from fishtail.compute.vectors import put, vec

LAW_INTERVAL = 0.25  # s between runs of the systems of heat, arrests and the police


def heat_for(context: CityContext, stars: int) -> float:
    return context.rules.star_heat * stars * (stars + 1) / 2


def set_heat(context: CityContext, player: PersonState, heat: float) -> None:
    player.heat = min(max(heat, 0.0), context.rules.max_heat)
    if player.stars < context.rules.pursuit_stars:  # The first strip takes a while to arrange.
        player.strip_tick = context.after(context.rules.strip_interval / 2)
    player.stars = sum(player.heat >= heat_for(context, stars) for stars in range(1, MAX_STARS + 1))
    if not player.heat:
        player.violent_until, player.arrest_progress = 0, 0.0


def tip_off_police(context: CityContext, player: PersonState) -> None:
    player.seen_tick = context.tick
    put(player.last_seen, vec(player.position))


def is_tracked(context: CityContext, player: PersonState) -> bool:
    return (context.tick - player.seen_tick) * context.dt <= context.rules.tracking_time


def fade_heat(context: CityContext) -> None:
    rules, seconds = context.rules, context.ticks(LAW_INTERVAL) * context.dt
    for player in context.people_where(context.people["heat"] > 0.0):
        is_fading = (context.tick - player.seen_tick) * context.dt > rules.heat_fade_delay
        left = player.heat - rules.heat_fade_rate * seconds * is_fading
        set_heat(context, player, left if rules.wanted and player.health > 0.0 else 0.0)
