"""What a city adds to the HUD: health, the weapon, warnings, the prompt and the aim."""

import math
from collections.abc import Iterable, Sequence
from typing import Any, NamedTuple

from panda3d import core as p3d

from fishtail.city.render_state import CityRenderState
from fishtail.city.state.tables import SIT
from fishtail.view import palette
from fishtail.view.geometry.arrays import Array
from fishtail.view.geometry.mesh import MeshBuilder, Span
from fishtail.view.geometry.nodes import NodePath
from fishtail.view.hud.hud import Hud
from fishtail.view.hud.widgets import FAINT, GLASS, Bar, Label, arc, flat, line, panel, show
from fishtail.world.city_events import Hurt
from fishtail.world.events import AnyEvent

_LEFT, _RIGHT = 0.055, 0.695  # of the panel
_BOTTOM, _ROW = -0.86, 0.075
_PAIN_SECONDS, _SLOTS_SECONDS = 0.5, 2.5
_ALARM = palette.rgb(0xFF6B5A)


class PlayerCues(NamedTuple):
    """HUD data that only a live player has, and a recording does not."""

    prompt: str = ""
    slots: Sequence[str] = ()
    cursor: Span | None = None  # as shares of the window, from its top left
    target: Array | None = None


class CityHud:
    def __init__(self, hud: Hud) -> None:
        self.node, self.panel = hud.node.attach_new_node("city"), hud.left.attach_new_node("city")
        self._pain, self._pain_left = flat(self.node, _vignette()), 0.0
        self.health, self._health_bar = _row(self.panel, 0, palette.rgb(0x6BD968))[1:]
        self._car, self.car_health, self._car_bar = _row(self.panel, 1, palette.rgb(0x45C8FF))
        self.weapon = Label(self.panel, (_LEFT + 0.025, 0.0), 0.05).on_card(GLASS)
        self.warning = Label(self.node, (0.0, 0.56), 0.07, colour=_ALARM, align="centre").on_card(GLASS)
        self.prompt = Label(self.node, (0.0, 0.0), 0.055, align="centre").on_card(GLASS)
        self.slots = Label(self.node, (0.0, 0.72), 0.045, colour=FAINT, align="centre").on_card(GLASS)
        self._armed_with, self._slots_left = "", 0.0
        self.cursor, self.target = flat(self.node, _crosshair()), flat(self.node, _brackets())

    def update(
        self,
        render_state: CityRenderState,
        followed: int,
        events: Iterable[AnyEvent],
        cues: PlayerCues,
        camera: NodePath,
        seconds: float,
    ) -> None:
        figure, aspect = render_state.person(followed), camera.node().get_lens().get_aspect_ratio()
        is_seated = figure is not None and figure["act"] == SIT
        car = render_state.condition(figure["vehicle"] if is_seated else followed)
        self._show_health(render_state, figure, car)
        self._show_weapon(render_state, figure, cues.slots, seconds)
        self.warning.set(_warning(figure, car))
        self.prompt.set(cues.prompt)
        if cues.prompt and figure is not None:
            x, z = (not is_seated and on_screen(camera, figure["position"] + (0, 0, 1.15), aspect)) or (
                0.0,
                -0.82,
            )
            self.prompt.node.set_pos(x, 0, z)
        cursor = cues.cursor and ((2 * cues.cursor[0] - 1) * aspect, 1 - 2 * cues.cursor[1])
        target = None if cues.target is None else on_screen(camera, cues.target, aspect)
        for node, place in ((self.cursor, cursor), (self.target, target)):
            show(node, place is not None)
            if place:
                node.set_pos(place[0], 0, place[1])
        is_hurt = any(
            isinstance(event, Hurt) and event.id == followed and event.damage > 0 for event in events
        )
        is_dead = figure is not None and figure["health"] <= 0
        self._pain_left = _PAIN_SECONDS if is_hurt or is_dead else max(self._pain_left - seconds, 0.0)
        show(self._pain, self._pain_left > 0)
        if self._pain_left:
            self._pain.set_sx(aspect)
            self._pain.set_alpha_scale(self._pain_left / _PAIN_SECONDS)
        for label in (self.weapon, self.warning, self.prompt, self.slots):
            show(label.node, bool(label.text))

    def _show_health(self, render_state: CityRenderState, figure: Any, car: Any) -> None:
        show(self.health.node.get_parent(), figure is not None)
        show(self._car, car is not None)
        if figure is not None:
            self.health.set(f"health  {math.ceil(figure['health'])}")
            self._health_bar.set(figure["health"] / render_state.params.player_health)
        if car is not None:
            self.car_health.set(f"vehicle  {math.ceil(car['health'])}")
            self._car_bar.set(car["health"] / render_state.params.vehicle_health)
        self.weapon.node.set_z(_BOTTOM + _ROW * (1 + (car is not None)) + 0.025)

    def _show_weapon(
        self, render_state: CityRenderState, figure: Any, slots: Sequence[str], seconds: float
    ) -> None:
        name, kind = ("", "melee") if figure is None else render_state.params.weapons[figure["weapon"]]
        if kind == "melee":
            self.weapon.set(name if figure is not None and figure["act"] != SIT else "")
        else:
            self.weapon.set(f"{name}  {figure['ammo']}")
        has_changed = bool(self._armed_with) and name != self._armed_with
        self._armed_with, self._slots_left = (
            name,
            _SLOTS_SECONDS if has_changed else self._slots_left - seconds,
        )
        names = (f"[{i} {each}]" if each == name else f"{i} {each}" for i, each in enumerate(slots[:9], 1))
        self.slots.set("    ".join(names) if self._slots_left > 0 else "")


def _warning(figure: Any, car: Any) -> str:
    if figure is not None and figure["health"] <= 0:
        return "DEAD"
    if figure is not None and figure["fuse"] > 0:
        return f"FUSE  {figure['fuse']:.1f}"
    if car is None:
        return ""
    if car["burning"] and not car["in_water"]:
        return "FIRE: get out"
    return "WRECKED" if car["health"] <= 0 else "SMOKING" * bool(car["smoking"])


def _row(parent: NodePath, place: int, colour: palette.Colour) -> tuple[NodePath, Label, Bar]:
    node, card, z = parent.attach_new_node("row"), MeshBuilder(), _BOTTOM + _ROW * place
    panel(card, (_LEFT, _RIGHT), (z, z + _ROW - 0.008), GLASS)
    flat(node, card)
    return (
        node,
        Label(node, (_LEFT + 0.022, z + 0.02), 0.045),
        Bar(node, (0.35, _RIGHT - 0.025), (z + 0.02, z + 0.047), colour),
    )


def on_screen(camera: NodePath, point: Array, aspect: float) -> Span | None:
    place = p3d.Point2()
    if (
        camera.node()
        .get_lens()
        .project(camera.get_relative_point(camera.get_top(), p3d.Point3(*point)), place)
    ):
        return place.x * aspect, place.y
    return None


def _crosshair() -> MeshBuilder:
    mesh = MeshBuilder()
    for colour, grown in ((palette.rgb(0x000000, 0.55), 0.004), (palette.WHITE, 0.0)):
        arc(mesh, (0, 0), (0.026 - grown, 0.032 + grown), (0, math.tau), colour, 20)
        arc(mesh, (0, 0), (0.0, 0.005 + grown), (0, math.tau), colour, 8)
    return mesh


def _brackets() -> MeshBuilder:
    mesh = MeshBuilder()
    for x, z in ((0.06, 0.06), (-0.06, 0.06), (-0.06, -0.06), (0.06, -0.06)):
        line(mesh, (x * 1.06, z), (x * 0.4, z), 0.009, palette.RED)
        line(mesh, (x, z), (x, z * 0.4), 0.009, palette.RED)
    return mesh


def _vignette() -> MeshBuilder:
    """Bands of red that thin out toward the middle of the picture."""
    mesh, bands = MeshBuilder(), 12
    for band in range(bands):
        outer, inner = 1 - 0.02 * band, 0.98 - 0.02 * band
        colour = palette.rgb(0xC01010, 0.5 * (1 - band / bands) ** 2)
        for side in (1, -1):
            panel(mesh, (-outer, outer), (side * inner, side * outer), colour)
            panel(mesh, (side * inner, side * outer), (-inner, inner), colour)
    return mesh
