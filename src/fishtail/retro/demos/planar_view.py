"""Draws the top-down game."""

import math

import pygame
from pygame import Surface, Vector2, draw

from . import models
from .planar_art import PAVING, paint_ground
from .planar_race import LAPS, MAX_LEVEL, PlanarRace, PlanarRacer
from .planar_track import PIXELS_PER_METRE
from .shell import GOLD, HEIGHT, INK, RED, WHITE, WIDTH, lap_time, mix, panel, write

PAINTS = {"YOU": RED, "BLUE": (70, 150, 255), "YELLOW": GOLD, "GREEN": (90, 230, 140)}
HELP = "Arrows drive     Space boost     1 2 3 spend a wrench     R respawn     P pause     Esc quit"

_UPGRADES = {"grip": "1 GRIP", "accel": "2 ACCEL", "top": "3 SPEED"}
_PLACES = ("1ST", "2ND", "3RD", "4TH")
_DIM = (84, 78, 120)


class PlanarView:
    def __init__(self, race: PlanarRace) -> None:
        self.race = race
        self.ground = paint_ground(race.track)

    def __call__(self, screen: Surface) -> None:
        race = self.race
        screen.blit(self.ground, (0, 0))
        paving, mark = PAVING[race.track.surface], WHITE if race.track.surface == "water" else INK
        for age, (start, end, skid) in enumerate(reversed(race.skid_marks)):
            fresh = 1 - age / (race.skid_marks.maxlen or 1)
            draw.line(screen, mix(paving, mark, 0.1 + (0.3 + 0.4 * skid) * fresh), start, end, 3)
        _draw_wrench(screen, race.wrench + Vector2(0, 2 * math.sin(race.time * 5)))
        for racer in sorted(race.racers, key=lambda racer: (racer.vehicle.state.z, racer.position.y)):
            _draw_racer(screen, racer)
        self._draw_scores(screen)
        if race.time < 0.7:
            write(
                screen,
                str(math.ceil(-race.time)) if race.time < 0 else "GO!",
                (WIDTH / 2, HEIGHT / 2),
                200,
                GOLD,
                "center",
            )
            panel(screen, (170, 430, WIDTH - 340, 44), 220)
            write(screen, HELP, (WIDTH / 2, 453), 28, WHITE, "center")
            write(
                screen, "YOU", (race.player.position.x, race.player.position.y - 14), 28, WHITE, "midbottom"
            )
        if race.player.finish_time is not None:
            self._draw_results(screen)

    def _draw_scores(self, screen: Surface) -> None:
        race, player = self.race, self.race.player
        screen.fill(INK, (0, 0, WIDTH, 62))
        write(screen, _PLACES[race.standings().index(player)], (20, 12), 60, GOLD)
        readings = (
            ("LAP", f"{race.lap_of(player)}/{LAPS}"),
            ("TIME", lap_time(player.finish_time or max(0.0, race.time))),
            ("SPEED", f"{abs(player.vehicle.display()):.0f}"),
            ("GEAR", player.vehicle.state.gear_name[:5]),
        )
        for x, (label, value) in zip((130, 210, 340, 420), readings, strict=True):
            write(screen, label, (x, 9), 20, GOLD)
            write(screen, value, (x, 27), 38)
        charges = player.vehicle.state.boost_charges
        boost = f"   BOOST x{charges}" if charges > 0 else ""
        write(screen, f"RACE {race.round}{boost}", (530, 9), 20, GOLD)
        write(screen, race.spec.name.upper()[:16], (530, 27), 38)
        _draw_wrench(screen, Vector2(830, 31))
        write(screen, f"x{race.wrenches}", (852, 20), 38)
        for column, (upgrade, label) in enumerate(_UPGRADES.items()):
            x = 920 + 120 * column
            write(screen, label, (x, 10), 22, WHITE if race.wrenches else GOLD)
            for level in range(MAX_LEVEL):
                colour = (90, 230, 140) if level < race.levels[upgrade] else _DIM
                draw.rect(screen, colour, (x + 20 * level, 33, 16, 16), border_radius=3)

    def _draw_results(self, screen: Surface) -> None:
        panel(screen, (420, 190, 440, 340), 230)
        write(screen, "RESULTS", (WIDTH / 2, 235), 60, GOLD, "center")
        for place, racer in enumerate(self.race.standings()):
            y = 280 + 46 * place
            write(screen, f"{_PLACES[place]}  {racer.name}", (455, y), 42, PAINTS[racer.name])
            write(screen, lap_time(racer.finish_time), (825, y), 42, WHITE, "topright")
        write(screen, "Enter for the next race", (WIDTH / 2, 495), 30, WHITE, "center")


def _draw_racer(screen: Surface, racer: PlanarRacer) -> None:
    state, spec = racer.vehicle.state, racer.vehicle.params
    yaw = models.in_steps(state.heading + math.pi / 2, 4)
    lean = models.in_steps(1.4 if state.fallen else state.lean * 0.7, 15)
    size = round(PIXELS_PER_METRE * (1.7 if spec.kind == "bike" else 1.1))
    image = models.sprite(models.model_for(spec), PAINTS[racer.name], size, 72, yaw, lean)
    shadow = image.copy()
    shadow.fill((0, 0, 0, 110), special_flags=pygame.BLEND_RGBA_MULT)
    screen.blit(shadow, shadow.get_rect(center=racer.position + Vector2(2 + state.z * 0.4, 4)))
    behind = Vector2(-1, 0).rotate_rad(state.heading)
    centre = racer.position + Vector2(0, state.shake - state.z)
    if state.boosting:
        for colour, reach, radius in (((255, 120, 40), 0.75, 6), ((255, 240, 170), 0.62, 4)):
            draw.circle(screen, colour, centre + behind * spec.length * reach, radius + state.tick % 2)
    if state.z:
        image = pygame.transform.smoothscale_by(image, 1 + min(0.6, state.z / 50))
    screen.blit(image, image.get_rect(center=centre))


def _draw_wrench(screen: Surface, centre: Vector2) -> None:
    along = Vector2(7, -7)
    for colour, grow in ((INK, 2), (GOLD, 0)):
        draw.line(screen, colour, centre - along, centre + along, 6 + 2 * grow)
        for end in (centre - along, centre + along):
            draw.circle(screen, colour, end, 6 + grow)
    for sign in (-1, 1):
        draw.line(screen, INK, centre + along * sign, centre + along * 1.7 * sign, 5)
