"""What both games share: the window, the keyboard, the fixed-step loop and lettering."""

import io
import os
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from functools import lru_cache
from typing import Protocol

import pygame

from fishtail.retro import DriveInput, VehicleSpec

WIDTH, HEIGHT = 1280, 720
FRAME_RATE = 60
LONGEST_FRAME = 0.1  # s; after a stall the game slows down rather than leaps ahead

Colour = tuple[int, int, int]
WHITE, INK, GOLD, RED = (255, 255, 255), (22, 18, 44), (255, 214, 64), (235, 52, 58)

_UPGRADE_KEYS = {pygame.K_1: "grip", pygame.K_2: "accel", pygame.K_3: "top"}


@dataclass
class DemoInput:
    """What the player wants in one step."""

    drive: DriveInput
    respawn: bool = False
    confirm: bool = False
    upgrade: str | None = None


class Demo(Protocol):
    @property
    def dt(self) -> float: ...

    def step(self, command: DemoInput) -> None: ...

    def autopilot(self) -> DemoInput: ...


View = Callable[[pygame.Surface], None]


class Keyboard:
    """Remembers presses until a step has seen them, since a frame may hold no step or several."""

    def __init__(self) -> None:
        self.held: set[int] = set()
        self.pressed: list[int] = []

    def handle(self, event: pygame.event.Event) -> None:
        if event.type == pygame.KEYDOWN:
            self.held.add(event.key)
            self.pressed.append(event.key)
        elif event.type == pygame.KEYUP:
            self.held.discard(event.key)
        elif event.type == pygame.WINDOWFOCUSLOST:
            self.held.clear()

    def command(self) -> DemoInput:
        pressed, self.pressed = self.pressed, []

        def down(*keys: int) -> bool:
            return any(key in self.held or key in pressed for key in keys)

        drive = DriveInput(
            throttle=float(down(pygame.K_UP, pygame.K_w)),
            brake=float(down(pygame.K_DOWN, pygame.K_s)),
            steer=float(down(pygame.K_RIGHT, pygame.K_d) - down(pygame.K_LEFT, pygame.K_a)),
            gear="up" if pygame.K_x in pressed else "down" if pygame.K_z in pressed else None,
            boost=down(pygame.K_SPACE),
        )
        upgrade = next((_UPGRADE_KEYS[key] for key in pressed if key in _UPGRADE_KEYS), None)
        return DemoInput(drive, pygame.K_r in pressed, pygame.K_RETURN in pressed, upgrade)


def has_display() -> bool:
    """Without a screen, SDL falls back in silence to drivers that show nothing."""
    try:
        pygame.display.init()
    except pygame.error:
        return False
    return "SDL_VIDEODRIVER" in os.environ or pygame.display.get_driver() not in ("dummy", "offscreen")


def play(game: Demo, view: View, title: str) -> None:
    """Run in a window until Escape. P pauses."""
    pygame.display.init()
    try:
        screen = pygame.display.set_mode((WIDTH, HEIGHT), pygame.SCALED | pygame.RESIZABLE)
        pygame.display.set_caption(title)
        clock, keyboard, owed, paused = pygame.time.Clock(), Keyboard(), 0.0, False
        while True:
            for event in pygame.event.get():
                key = event.key if event.type == pygame.KEYDOWN else None
                if event.type == pygame.QUIT or key == pygame.K_ESCAPE:
                    return
                paused ^= key == pygame.K_p
                keyboard.handle(event)
            elapsed = min(clock.tick(FRAME_RATE) / 1000, LONGEST_FRAME)
            owed += 0.0 if paused else elapsed
            # Rounding to the nearest step keeps one step to a frame in spite of the timer's jitter.
            while owed > game.dt / 2:
                game.step(keyboard.command())
                owed -= game.dt
            view(screen)
            if paused:
                write(screen, "PAUSED", (WIDTH / 2, HEIGHT / 2), 96, anchor="center")
            pygame.display.flip()
    finally:
        pygame.display.quit()


def screenshot(game: Demo, view: View, steps: Iterable[object]) -> bytes:
    """A PNG of the game after the autopilot has driven for each of `steps`. It needs no display."""
    for _ in steps:
        game.step(game.autopilot())
    screen, png = pygame.Surface((WIDTH, HEIGHT)), io.BytesIO()
    view(screen)
    pygame.image.save(screen, png, "screenshot.png")
    return png.getvalue()


def home_surface(spec: VehicleSpec) -> str:
    """What to pave the track with: a boat gets a canal, and an off-roader gets dirt."""
    if spec.surfaces.get("tarmac", {}).get("offroad"):
        return "water"
    return "dirt" if "dirt" in spec.surfaces else "tarmac"


def mix(a: Colour, b: Colour, share: float) -> Colour:
    return (
        int(a[0] + (b[0] - a[0]) * share),
        int(a[1] + (b[1] - a[1]) * share),
        int(a[2] + (b[2] - a[2]) * share),
    )


def lap_time(seconds: float | None) -> str:
    if seconds is None:
        return "-:--.--"
    minutes, hundredths = divmod(round(seconds * 100), 6000)
    return f"{minutes}:{hundredths / 100:05.2f}"


def write(
    screen: pygame.Surface,
    text: str,
    at: tuple[float, float],
    size: int,
    colour: Colour = WHITE,
    anchor: str = "topleft",
) -> None:
    image = _lettering(text, size, colour)
    screen.blit(image, image.get_rect(**{anchor: at}))


def panel(screen: pygame.Surface, rect: tuple[int, int, int, int], opacity: int = 170) -> None:
    shade = pygame.Surface(rect[2:], pygame.SRCALPHA)
    pygame.draw.rect(shade, (*INK, opacity), shade.get_rect(), border_radius=12)
    screen.blit(shade, rect[:2])


@lru_cache(maxsize=256)
def _lettering(text: str, size: int, colour: Colour) -> pygame.Surface:
    pygame.font.init()
    font, drop = pygame.font.Font(None, size), max(1, size // 24)
    text = "".join(letter for letter in text[:120] if letter.isprintable())
    face = font.render(text, True, colour)
    image = pygame.Surface((face.get_width() + drop, face.get_height() + drop), pygame.SRCALPHA)
    image.blit(font.render(text, True, INK), (drop, drop))
    image.blit(face, (0, 0))
    return image
