"""A player's standing in a city: the minimap, stars, money, the mission's goal, and where shots come from."""

import math
from collections.abc import Iterable
from typing import Any

import numpy as np

from fishtail.city.render_state import CityRenderState
from fishtail.city.rules import MAX_STARS
from fishtail.city.state.tables import SIT
from fishtail.level.level import Level
from fishtail.view import palette as p
from fishtail.view.beacons import NEW_COLOUR, MissionView
from fishtail.view.geometry.mesh import MeshBuilder, circle
from fishtail.view.geometry.nodes import NodePath
from fishtail.view.hud.hud import Hud
from fishtail.view.hud.map_disc import RADIUS, MapDisc, has_map, yaw_of
from fishtail.view.hud.widgets import GLASS, Label, arc, flat, show
from fishtail.world.city_events import Arrested, MissionEnded, Shot
from fishtail.world.drawing import rotation_matrices
from fishtail.world.events import AnyEvent

_MIDDLE = -RADIUS - 0.06  # x of the corner's items, from the right edge
_NEWS_SECONDS, _CUE_SECONDS = 4.0, 1.2
_NEAR_MISS, _OFFER_RANGE = 2.5, 25.0  # m
_CUES = 4
_GOOD, _BAD = p.rgb(0x7CE58A), p.rgb(0xFF6B5A)


class StatusHud:
    def __init__(self, hud: Hud, level: Level) -> None:
        self.corner = hud.right.attach_new_node("status")
        self.minimap = MapDisc(self.corner, level) if has_map(level) else None
        top = 0.94 - 2 * RADIUS * bool(self.minimap)
        if self.minimap:
            self.minimap.node.set_pos(_MIDDLE, 0, 0.94 - RADIUS)
        self._row = self.corner.attach_new_node("stars")
        self.stars = [_star(self._row, (_MIDDLE + 0.105 * (i - 2), top - 0.075)) for i in range(MAX_STARS)]
        self.money = Label(self.corner, (-0.085, top - 0.21), 0.06, colour=_GOOD, align="right").on_card(
            GLASS
        )
        self.goal = Label(hud.node, (0.0, 0.91), 0.055, align="centre").on_card(GLASS)
        self.goal.text_node.set_wordwrap(30)
        self.news = Label(hud.node, (0.0, 0.3), 0.085, align="centre").on_card(GLASS)
        self._news, self._news_left = ("", p.WHITE), 0.0
        wedge = MeshBuilder()
        arc(wedge, (0, 0), (0.5, 0.535), (math.pi / 2 - 0.22, math.pi / 2 + 0.22), p.RED, 6)
        wedge.face([(0.045, 0, 0.53), (0, 0, 0.6), (-0.045, 0, 0.53)], p.RED)
        self.cues = [flat(hud.node, wedge) for _ in range(_CUES)]
        self._shooters: dict[int, tuple[float, tuple[float, ...]]] = {}  # seconds left, and the muzzle

    def update(
        self,
        render_state: CityRenderState,
        view: MissionView,
        figure: Any,
        events: Iterable[AnyEvent],
        camera: NodePath,
        time: float,
        seconds: float,
    ) -> None:
        """`figure` is the followed person's row, or None."""
        self._news_left -= seconds
        self._shooters = {
            by: (left - seconds, at) for by, (left, at) in self._shooters.items() if left > seconds
        }
        for event in events if figure is not None else ():
            self._hear(event, figure, render_state)
        yaw, status = yaw_of(camera), view.status
        if self.minimap:
            show(self.minimap.node, figure is not None)
            if figure is not None and not self.corner.is_hidden():
                x, y, _ = rotation_matrices(figure["orientation"][None])[0, :, 0].tolist()
                blips = self.minimap.city_blips(render_state, view, time)
                self.minimap.show(figure["position"], yaw, math.atan2(y, x), blips)
        stars = 0 if status is None else int(status["stars"])
        show(self._row, stars > 0)
        for number, star in enumerate(self.stars) if stars else ():
            show(star, number < stars and not (status["is_fading"] and time % 0.8 < 0.3))
        self.money.set(f"${status['money']:,}" if status is not None and status["money"] else "")
        self._show_goal(view, figure)
        self._show_news(status)
        self._show_cues(figure, yaw)
        for label in (self.money, self.goal, self.news):
            show(label.node, bool(label.text))

    def _hear(self, event: AnyEvent, figure: Any, render_state: CityRenderState) -> None:
        match event:
            case Shot() if event.by != figure["id"] and render_state.kind_of(event.weapon) == "gun":
                own = (figure["id"], figure["vehicle"] if figure["act"] == SIT else figure["id"])
                if event.hit in own or _miss_distance(event, figure["position"]) < _NEAR_MISS:
                    self._shooters[event.by] = (_CUE_SECONDS, event.origin)
            case Arrested() if event.id == figure["id"]:
                self._announce(
                    "ARRESTED\nweapons taken" + f", fined ${event.fine:,}" * bool(event.fine), _BAD
                )
            case MissionEnded() if event.id == figure["id"] and event.passed:
                self._announce("MISSION PASSED" + f"\n${event.reward:,}" * bool(event.reward), _GOOD)
            case MissionEnded() if event.id == figure["id"] and self._news_left < _NEWS_SECONDS:
                self._announce(f"MISSION FAILED\n{event.reason[:60]}", _BAD)

    def _announce(self, text: str, colour: p.Colour) -> None:
        self._news, self._news_left = (text, colour), _NEWS_SECONDS

    def _show_news(self, status: Any) -> None:
        text, colour = self._news if self._news_left > 0 else ("", p.WHITE)
        if status is not None and not text:
            if status["respawn_time"] > 0:
                text = f"back in {math.ceil(status['respawn_time'])}"
            elif status["respray"] > 0:
                text, colour = "RESPRAYING", _GOOD
            elif status["arrest"] > 0:
                text, colour = "MOVE, OR BE ARRESTED", _BAD
        self.news.set(text)
        self.news.node.set_color_scale(colour)

    def _show_goal(self, view: MissionView, figure: Any) -> None:
        text, colour, status = "", p.WHITE, view.status
        if view.step and figure is not None:
            facts = [f"{status['checkpoint'] + 1} / {len(view.step.points)}"] * bool(view.step.points)
            if view.goal is not None:
                facts.append(f"{math.dist(view.goal[:2], figure['position'][:2]):.0f} m")
            if status["time_left"] >= 0:
                facts.append("{}:{:02}".format(*divmod(math.ceil(status["time_left"]), 60)))
            caption = view.step.caption
            if view.step.kind == "deliver" and (status["stars"] or view.is_on_vehicle):
                caption = (
                    "Get back in the vehicle"
                    if view.is_on_vehicle
                    else "Lose the police: hide, or get a respray"
                )
            text = "\n".join(filter(None, (caption, "     ".join(facts))))
        for _, mission in view.open if figure is not None else ():
            if math.dist(mission.at, figure["position"]) < _OFFER_RANGE:
                text, colour = (
                    f"{mission.name}, ${mission.reward:,}\nStop on the marker to start",
                    p.mix(NEW_COLOUR, p.WHITE, 0.5),
                )
        self.goal.set(text)
        self.goal.node.set_color_scale(colour)

    def _show_cues(self, figure: Any, yaw: float) -> None:
        shots = sorted(self._shooters.values(), reverse=True) if figure is not None else []
        for number, cue in enumerate(self.cues):
            show(cue, number < len(shots))
            if number < len(shots):
                left, (x, y, _) = shots[number]
                cue.set_r(
                    math.degrees(yaw - math.atan2(y - figure["position"][1], x - figure["position"][0]))
                )
                cue.set_alpha_scale(min(2 * left / _CUE_SECONDS, 1.0))


def _miss_distance(shot: Shot, point: Any) -> float:
    path, offset = np.subtract(shot.end, shot.origin), point - shot.origin
    share = min(max(offset @ path / max(path @ path, 1e-9), 0.0), 1.0)
    return math.inf if not share else float(np.linalg.norm(offset - path * share))


def _star(parent: NodePath, at: tuple[float, float]) -> NodePath:
    """Draw an empty star, and return the lit one on top of it."""
    for radius, colour in ((0.056, GLASS), (0.044, p.YELLOW)):
        mesh, tips, dips = MeshBuilder(), circle(radius, 5, 0.25), circle(0.45 * radius, 5, 0.75)
        for i, tip in enumerate(tips):
            mesh.face(
                [(at[0] + x, 0.0, at[1] + z) for x, z in ((0.0, 0.0), dips[i - 1], tip, dips[i])], colour
            )
        star = flat(parent, mesh)
    return star
