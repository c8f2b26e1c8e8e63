"""A race in the game: its rivals, and what its player is shown."""

from typing import NamedTuple

import numpy as np

from fishtail.common import checks
from fishtail.common.errors import InputError, unknown_name
from fishtail.pilot.pilot import Pilot
from fishtail.play.ghost import Ghost
from fishtail.play.screen import Screen
from fishtail.race.race import Race
from fishtail.view.hud.race import OFF_COURSE, RacePanels, lap_time
from fishtail.world.events import AnyEvent
from fishtail.world.race_events import ConeDown, CornerCut, LapCompleted
from fishtail.world.vehicle import Vehicle
from fishtail.world.world import World

DIFFICULTIES = {"easy": (0.62, 0.5), "medium": (0.8, 0.66), "hard": (1.0, 0.88)}  # the paces, from pole back
COUNTDOWN = 3.0  # s

_STRANDED_SECONDS = 12.0  # without progress, after which a rival is put back on the road
_MAX_RIVALS = 100


class RaceOptions(NamedTuple):
    rivals: int
    laps: int | None = None
    difficulty: str = "medium"


def paces_for(difficulty: str) -> tuple[float, float]:
    if difficulty not in DIFFICULTIES:
        raise InputError(unknown_name("difficulty", difficulty, DIFFICULTIES))
    return DIFFICULTIES[difficulty]


class RaceDisplay:
    """It adds rivals of the player's kind, the quickest on pole, and puts the player last."""

    def __init__(self, screen: Screen, world: World, car: Vehicle, options: RaceOptions) -> None:
        count = checks.whole_number("rivals", options.rivals, 0, _MAX_RIVALS)
        self.rivals = [world.spawn(car.spec, assist=car.assist) for _ in range(count)]
        self.race = world.add_system(
            Race([*self.rivals, car], laps=options.laps, countdown=COUNTDOWN, grid=True)
        )
        for rival, pace in zip(
            self.rivals, np.linspace(*paces_for(options.difficulty), count).tolist(), strict=True
        ):
            world.add_system(Pilot(rival, pace=pace, racing=True))
        self._car, self._log = car, screen.hud.log
        self.hud = RacePanels(
            screen.hud.left, screen.hud.right, screen.stage.overlay, self.race, car, {}, "Enter  race again"
        )
        self.ghost = Ghost(screen.scene.node, self.race, car)

    def handle(self, events: list[AnyEvent]) -> None:
        """After the world has stepped."""
        for event in events:
            if isinstance(event, ConeDown | CornerCut) and event.id == self._car.id:
                self._log(
                    f"{'cone' if isinstance(event, ConeDown) else 'corner cut'}: +{event.penalty:.1f} s"
                )
            elif isinstance(event, LapCompleted) and event.id == self._car.id:
                self._log(
                    f"lap {event.lap}: {lap_time(event.time)}"
                    + ", your best" * (event.time < self.ghost.best_time)
                )

        if self.rivals:  # One a frame is soon enough.
            rival = self.rivals[round(self.race.time * 7) % len(self.rivals)]
            status = self.race.status(rival)
            if status.stalled_for > _STRANDED_SECONDS and status.finish_time is None:
                self.race.recover(rival)

    def update(self) -> str:
        """Bring the HUD up to date, and return what the banner should say."""
        self.ghost.update()
        return self.hud.update().replace(OFF_COURSE, f"{OFF_COURSE}: press R")
