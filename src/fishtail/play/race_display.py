"""Shows a race to its player."""

import itertools
import math

from fishtail.pilot.race import Race
from fishtail.view.hud.hud import Hud
from fishtail.view.hud.race import RaceHud, lap_time
from fishtail.world.vehicle import Vehicle
from fishtail.world.world import World

_GO_SECONDS = 1.0
_RESULT_SECONDS = 8.0
_WRONG_WAY_SPEED = 5.0  # m/s


class RaceDisplay:
    def __init__(self, hud: Hud, world: World, car: Vehicle, race: Race) -> None:
        self._world, self._car, self.race = world, car, race
        self.hud = RaceHud(hud.left, hud.right, race.route, len(race.state))

    def update(self) -> str:
        """Bring the HUD up to date, and return what the banner should say."""
        race = self.race
        player = next(racer for racer in race.state if racer.id == self._car.id)
        place, ends = race.standings().index(player) + 1, [0.0, *player.lap_ends]
        finished = race.has_finished(player)
        times = [end - start for start, end in itertools.pairwise(ends)]
        self.hud.show(
            place, min(len(ends), race.laps), race.laps, times, None if finished else race.time - ends[-1]
        )
        self.hud.plot([self._world.get(racer.id).position for racer in race.state])

        if race.time < _GO_SECONDS:
            return str(math.ceil(-race.time)) if race.time < 0 else "GO"
        if finished:
            is_recent = race.time - ends[-1] < _RESULT_SECONDS
            return f"FINISHED {place} of {len(race.state)} in {lap_time(ends[-1])}" if is_recent else ""
        if player.off_course:
            return "OFF COURSE: press R"
        heading, (x, y, _) = float(race.route.headings(player.progress)), self._car.velocity
        return "WRONG WAY" if x * math.cos(heading) + y * math.sin(heading) < -_WRONG_WAY_SPEED else ""
