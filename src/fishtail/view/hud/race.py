"""What a race adds to the HUD: the place, the lap, lap times, a minimap and the results."""

import itertools
import math
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from fishtail.common.errors import InputError, brief
from fishtail.level.routes import Route
from fishtail.race.race import Race
from fishtail.view import palette
from fishtail.view.arguments import check_node
from fishtail.view.geometry.mesh import MeshBuilder, about
from fishtail.view.geometry.nodes import NodePath
from fishtail.view.hud.widgets import FAINT, GLASS, Label, arc, flat, half_size, line, panel, show
from fishtail.world.vehicle import Vehicle

OFF_COURSE = "OFF COURSE"

_MAP_HALF = 0.25
_MAP_STEPS = 240
_RESULT_COLUMNS = {"": -0.68, "Driver": -0.62, "Time": -0.06, "Gap": 0.17, "Best lap": 0.47, "Penalty": 0.75}
_RESULT_ROWS, _MAX_NAME = 12, 14
_GO_SECONDS = 1.0


def lap_time(seconds: float) -> str:
    minutes, hundredths = divmod(round(max(seconds, 0.0) * 100), 6000)
    return f"{minutes}:{hundredths / 100:05.2f}"


class RacePanels:
    def __init__(
        self,
        left: NodePath,
        right: NodePath,
        middle: NodePath,
        race: Race,
        car: Vehicle,
        names: Mapping[Vehicle, str],
        footer: str,
    ) -> None:
        self._race, self._car, racers = race, car, len(race.standings)
        rivals = sorted((each for each in race.standings if each is not car), key=lambda each: each.id)
        # The player's is last, and so its dot is on top.
        usual = {rival: f"Rival {number}" for number, rival in enumerate(rivals, 1)} | {car: "You"}
        self._names = {
            each.id: " ".join(str(name).split())[:_MAX_NAME] for each, name in (usual | dict(names)).items()
        }
        self.corner = right.attach_new_node("race")
        self.place = Label(self.corner, (-0.09, 0.84), 0.13, colour=palette.YELLOW, align="right").on_card(
            GLASS
        )
        self.times = Label(self.corner, (-0.05, 0.7), 0.052, align="right").on_card(GLASS)
        self.results = middle.attach_new_node("results")
        card, top = MeshBuilder(), 0.62
        panel(card, (-0.78, 0.8), (top - 0.062 * (min(racers, _RESULT_ROWS) + 3.2), top + 0.1), GLASS, 0.03)
        flat(self.results, card)
        self.columns = [
            Label(self.results, (x, top), 0.062, align="left" if title == "Driver" else "right")
            for title, x in _RESULT_COLUMNS.items()
        ]
        Label(
            self.results,
            (0, top - 0.062 * (min(racers, _RESULT_ROWS) + 2.2)),
            0.05,
            footer,
            palette.YELLOW,
            "centre",
        )
        self.results.hide()
        self._draw_map(left, race.route)
        self.dots = [self._dot(0.012, palette.named(rival.colour or "red")) for rival in rivals]
        self.dots.append(self._dot(0.018, palette.named(car.colour or "yellow")))

    def _draw_map(self, left: NodePath, route: Route) -> None:
        self._map = left.attach_new_node("minimap")
        self._map.set_pos(_MAP_HALF + 0.08, 0, -0.57)
        points = route.sample(np.linspace(0, route.length, _MAP_STEPS + 1))[:, :2]
        self._middle = (points.min(axis=0) + points.max(axis=0)) / 2
        self._scale = 2 * _MAP_HALF / max(float(np.ptp(points, axis=0).max()), 1.0)

        sheet, outline = MeshBuilder(), [self._on_map(point) for point in points]
        panel(sheet, about(0, _MAP_HALF + 0.03), about(0, _MAP_HALF + 0.03), GLASS, 0.03)
        for start, end in itertools.pairwise(outline):
            line(sheet, start, end, 0.01, FAINT)
        (x, z), heading = outline[0], float(route.headings(0))
        dx, dz = -0.02 * math.sin(heading), 0.02 * math.cos(heading)
        line(sheet, (x - dx, z - dz), (x + dx, z + dz), 0.008, palette.WHITE)
        flat(self._map, sheet)

    def update(self) -> str:
        """Return what a banner should say."""
        race, own = self._race, self._race.status(self._car)
        standings, times = race.standings, race.lap_times(self._car)
        is_running = own.finish_time is None
        self.place.set(f"{own.position} / {len(standings)}")
        lines = [f"lap {own.lap} of {race.laps}", *[lap_time(own.lap_time)] * is_running]
        lines += [f"last {lap_time(times[-1])}", f"best {lap_time(min(times))}"] if times else []
        lines += [f"+{own.gap:.1f} s"] * (own.gap > 0 and is_running)
        self.times.set("\n".join(lines))
        self._plot(standings)
        show(self.results, not is_running)
        if not is_running:
            self._show_results(standings)
        if race.time < _GO_SECONDS:
            return str(math.ceil(-race.time)) if race.time < 0 else "GO"
        return OFF_COURSE if own.off_course and is_running else "WRONG WAY" * own.wrong_way

    def _show_results(self, standings: list[Vehicle]) -> None:
        """The player's row shows however far down it is."""
        kept = standings[:_RESULT_ROWS]
        if self._car not in kept:
            kept[-1] = self._car
        columns = zip(_RESULT_COLUMNS, *map(self._result, kept), strict=True)
        for label, column in zip(self.columns, columns, strict=True):
            label.set("\n".join(column))

    def _result(self, car: Vehicle) -> tuple[str, ...]:
        status, laps = self._race.status(car), self._race.lap_times(car)
        time = f"lap {status.lap}" if status.finish_time is None else lap_time(status.finish_time)
        gap, penalty = (f"+{each:.2f}" if each else "" for each in (status.gap, status.penalty))
        return (
            f"{status.position}",
            self._names[car.id],
            time,
            gap,
            lap_time(min(laps)) if laps else "",
            penalty,
        )

    def _plot(self, standings: list[Vehicle]) -> None:
        racing = {car.id: car for car in standings}
        for dot, car_id in zip(self.dots, self._names, strict=True):
            show(dot, car_id in racing)
            if car := racing.get(car_id):
                x, z = np.clip(
                    self._on_map(car.position.tolist()), -_MAP_HALF - 0.02, _MAP_HALF + 0.02
                ).tolist()
                dot.set_pos(x, 0, z)

    def _on_map(self, point: Sequence[float]) -> tuple[float, float]:
        x, z = ((np.array(point[:2]) - self._middle) * self._scale).tolist()
        return x, z

    def _dot(self, radius: float, colour: palette.Colour) -> NodePath:
        disc = MeshBuilder()
        arc(disc, (0, 0), (0.0, radius), (0, math.tau), colour, 14)
        return flat(self._map, disc)


class RaceHud:
    """Shows `race` as `vehicle` runs it: the countdown, its place and times, the track, and then the results.

    `parent` is ShowBase's `aspect2d`. `names` has a name for any of the race's vehicles. `footer` is a line
    under the results, such as which key starts again. Make it after the race has been added to its world.
    """

    def __init__(
        self,
        race: Race,
        parent: Any,
        vehicle: Vehicle,
        *,
        names: Mapping[Vehicle, str] | None = None,
        footer: str = "",
    ) -> None:
        if not isinstance(race, Race):
            raise InputError(f"race must be a Race, got {brief(race)}")
        check_node("parent", parent)
        if not isinstance(names or {}, Mapping):
            raise InputError(f"names must map vehicles to names, got {brief(names)}")
        for car in (vehicle, *(names or ())):
            race.status(car)
        self._parent, self._vehicle = parent, vehicle
        self.node = parent.attach_new_node("race hud")
        """The `NodePath` that holds it all, to hide or to show."""
        self._left, self._right = self.node.attach_new_node("left"), self.node.attach_new_node("right")
        self._panels = RacePanels(self._left, self._right, self.node, race, vehicle, names or {}, str(footer))
        self._banner = Label(self.node, (0.0, 0.4), 0.1, colour=palette.YELLOW, align="centre").on_card(GLASS)
        self._speed = Label(self._right, (-0.09, -0.88), 0.1, align="right").on_card(GLASS)
        self.update()

    def update(self) -> None:
        """Call it on each frame."""
        width, _ = half_size(self._parent)
        self._left.set_x(-width)
        self._right.set_x(width)
        if self._vehicle.exists:
            self._banner.set(self._panels.update())
            self._speed.set(f"{self._vehicle.ground_speed * 3.6:.0f} km/h")
        show(self._banner.node, bool(self._banner.text))

    def close(self) -> None:
        """Take it out of the scene."""
        self.node.detach_node()
