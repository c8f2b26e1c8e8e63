"""The road game's dashboard."""

import math

from pygame import Surface, draw

from .road_race import RoadRace
from .shell import GOLD, HEIGHT, RED, WHITE, WIDTH, lap_time, mix, panel, write

REV_LIGHTS = 20
HELP_TIME = 4.0  # s
HELP = "Arrows drive     Space boost     Z / X gears     R respawn     P pause     Esc quit"


def draw_hud(screen: Surface, race: RoadRace) -> None:
    state = race.player.state
    panel(screen, (20, 20, 250, 92), 130)
    write(screen, f"LAP {race.lap}", (36, 40), 30, GOLD)
    write(screen, lap_time(race.lap_time), (120, 32), 48)
    write(screen, "BEST", (36, 78), 30, GOLD)
    write(screen, lap_time(race.best_lap if math.isfinite(race.best_lap) else None), (120, 78), 30)

    panel(screen, (WIDTH - 290, 20, 270, 68), 130)
    write(screen, race.player.params.name.upper()[:18], (WIDTH - 155, 44), 30, WHITE, "center")
    draw.rect(screen, (150, 140, 190), (WIDTH - 270, 68, 230, 4), border_radius=2)
    draw.circle(screen, GOLD, (WIDTH - 270 + 230 * (state.s / race.course.length % 1), 70), 7)

    _draw_dials(screen, race)
    if race.banner_time:
        write(screen, race.banner, (WIDTH / 2, 170), 100, RED if race.banner == "CRASH" else GOLD, "center")
    if state.tick * race.dt < HELP_TIME:
        write(screen, HELP, (WIDTH / 2, 140), 30, WHITE, "center")


def _draw_dials(screen: Surface, race: RoadRace) -> None:
    state, left, top = race.player.state, 20, HEIGHT - 130
    panel(screen, (left, top, 270, 110))
    write(screen, f"{abs(race.player.display()):.0f}", (left + 140, top + 14), 88, WHITE, "topright")
    write(screen, "km/h" if race.player.params.speedo is None else "", (left + 148, top + 46), 28, GOLD)
    write(screen, state.gear_name[:6], (left + 254, top + 16), 32, GOLD, "topright")
    for light in range(REV_LIGHTS):
        share = light / REV_LIGHTS
        colour = mix((80, 230, 150), GOLD, share / 0.8) if share < 0.8 else RED
        draw.rect(
            screen, colour if share < state.revs else (70, 62, 100), (left + 16 + 12 * light, top + 80, 9, 16)
        )
    if race.player.params.boost:
        ready = state.boost_charges and not state.boost_cooldown
        label = "BOOST" if state.boost_charges < 0 else f"BOOST x{state.boost_charges}"
        colour = RED if state.boosting else GOLD if ready else (150, 140, 170)
        panel(screen, (WIDTH - 220, HEIGHT - 76, 200, 56))
        write(screen, label, (WIDTH - 120, HEIGHT - 47), 42, colour, "center")
