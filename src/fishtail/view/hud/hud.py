"""The head-up display: speed, boost, LANDING, an event log, and help."""

import math
from collections import deque
from collections.abc import Sequence
from typing import Any

from fishtail.spec.vehicle import VehicleSpec
from fishtail.view import palette
from fishtail.view.geometry.mesh import MeshBuilder, about
from fishtail.view.geometry.nodes import NodePath
from fishtail.view.hud.instruments import Instruments
from fishtail.view.hud.widgets import FAINT, GLASS, Bar, Label, arc, flat, panel, show

LOG_LINES, LOG_SECONDS = 5, 5.0

_SEGMENTS = 30
_DIAL_FROM, _DIAL_SWEEP = math.radians(205), math.radians(230)


class Hud:
    def __init__(self, overlay: NodePath) -> None:
        self.node = overlay.attach_new_node("hud")
        self.left, self.right = self.node.attach_new_node("left"), self.node.attach_new_node("right")
        self._name = Label(self.left, (0.09, 0.88), 0.072).on_card(GLASS)
        self._character = Label(self.left, (0.077, 0.785), 0.045).on_card(GLASS)
        self._log = Label(self.left, (0.077, 0.69), 0.045, colour=palette.rgb(0xFFE9A8)).on_card(GLASS)
        self._lines: deque[tuple[float, str]] = deque(maxlen=LOG_LINES)
        self._clock = self._named_at = 0.0
        self.hint = Label(self.left, (0.077, -0.94), 0.045).on_card(GLASS)
        self.banner = Label(self.node, (0.0, 0.4), 0.1, colour=palette.YELLOW, align="centre").on_card(GLASS)
        self.error = Label(self.node, (0.0, 0.7), 0.05, align="centre").on_card(palette.rgb(0xA81E1E, 0.92))
        self.error.text_node.set_wordwrap(38)
        self._help = self.node.attach_new_node("help")
        self._build_dial()
        self.instruments = Instruments(self.right, -0.89, -0.93)
        self.instruments.node.hide()

    def _build_dial(self) -> None:
        self._dial = dial = self.right.attach_new_node("dial")
        face = MeshBuilder()
        dial.set_pos(-0.33, 0, -0.68)
        arc(face, (0, 0), (0.0, 0.27), (0, math.tau), GLASS, 40)
        spans = [
            [_DIAL_FROM - _DIAL_SWEEP * (i + end) / _SEGMENTS for end in (0.1, 0.9)] for i in range(_SEGMENTS)
        ]
        for start, end in spans:
            arc(face, (0, 0), (0.21, 0.25), (start, end), palette.rgb(0xFFFFFF, 0.18))
        flat(dial, face)
        self._arcs, lit = [], MeshBuilder()
        for i, (start, end) in enumerate(spans):
            arc(
                lit,
                (0, 0),
                (0.21, 0.25),
                (start, end),
                palette.mix(palette.YELLOW, palette.RED, (i / _SEGMENTS) ** 2),
            )
            self._arcs.append(flat(dial, lit))
            self._arcs[-1].stash()
        self._lit_segments = 0
        self.speed = Label(dial, (0.0, 0.0), 0.17, align="centre")
        Label(dial, (0.0, -0.06), 0.045, "km/h", FAINT, "centre")
        self._meter = Bar(dial, about(0, 0.13), (-0.135, -0.105), palette.rgb(0x45C8FF))
        self.boost = Label(dial, (0.0, -0.195), 0.048, "BOOST", palette.WHITE, "centre")

    def show_vehicle(self, spec: VehicleSpec, speed: float, driving: Any) -> None:
        """`driving` is the vehicle's row of a drawing."""
        boost_meter, boosting = float(driving["boost_meter"]), bool(driving["boosting"])
        self._dial.show()
        show(self.instruments.node, spec.model == "sim")
        if spec.model == "sim":
            self.instruments.show(spec, driving, self._clock)
        if spec.name[:40] != self._name.text:
            self._name.set(spec.name[:40])
            self._named_at = self._clock
        self._character.set(spec.description[:100] if self._clock - self._named_at < LOG_SECONDS else "")
        self.speed.set(f"{speed * 3.6:.0f}")
        self._meter.set(boost_meter)
        self.boost.node.set_color_scale((0.4, 0.9, 1, 1) if boosting else (1, 1, 1, 0.45))
        segments = min(round(_SEGMENTS * speed / spec.top_speed), _SEGMENTS)
        if segments != self._lit_segments:
            if self._lit_segments:
                self._arcs[self._lit_segments - 1].stash()
            if segments:
                self._arcs[segments - 1].unstash()
            self._lit_segments = segments

    def show_no_vehicle(self) -> None:
        self._dial.hide()
        self.instruments.node.hide()
        self._name.set("")
        self._character.set("")

    def log(self, text: str) -> None:
        self._lines.append((self._clock, text[:100]))

    @property
    def logged(self) -> list[str]:
        return [text for when, text in self._lines if self._clock - when < LOG_SECONDS]

    def update(self, seconds: float, aspect: float) -> None:
        self._clock += seconds
        self._log.set("\n".join(self.logged))
        self.left.set_x(-aspect)
        self.right.set_x(aspect)
        for label in (self.hint, self.error, self.banner, self._name, self._character, self._log):
            show(label.node, bool(label.text))

    @property
    def help_shown(self) -> bool:
        return bool(self._help.get_num_children())

    def toggle_help(self, rows: Sequence[Sequence[str]]) -> None:
        """The first row is the heading. Each has an action, its keys and its gamepad button."""
        if self.help_shown:
            self._help.node().remove_all_children()
            return
        sheet, top = MeshBuilder(), len(rows) * 0.036
        panel(sheet, about(0, 0.97), (-top - 0.05, top + 0.07), (*GLASS[:3], 0.86), 0.03)
        flat(self._help, sheet)
        for i, row in enumerate(rows):
            for x, text, colour in zip((-0.9, -0.28, 0.45), row, (FAINT, palette.WHITE, FAINT), strict=False):
                Label(self._help, (x, top - 0.04 - 0.072 * i), 0.05, text, colour if i else palette.YELLOW)
