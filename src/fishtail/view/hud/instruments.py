"""What a `sim` car adds to the display: revs, the gear, the aid lamps and the assist dial."""

import math
from typing import Any

from fishtail.spec.vehicle import VehicleSpec, limiter_speed
from fishtail.view import palette
from fishtail.view.geometry.mesh import MeshBuilder, about
from fishtail.view.geometry.nodes import NodePath
from fishtail.view.hud.widgets import FAINT, GLASS, Bar, Label, flat, panel

_HALF_WIDTH = 0.25
_RED_FROM = 0.9  # of the limiter
_LAMP_SECONDS = 0.25  # that a lamp stays lit, so that one tick's work can be seen
_LAMPS = {"ABS": "abs", "TC": "traction_control", "ESC": "stability_control"}
_LIT, _READY, _NOT_FITTED = (*palette.YELLOW[:3], 1.0), (1.0, 1.0, 1.0, 0.4), (1.0, 1.0, 1.0, 0.08)


class Instruments:
    def __init__(self, parent: NodePath, x: float, z: float) -> None:
        self.node, sheet = parent.attach_new_node("instruments"), MeshBuilder()
        self.node.set_pos(x, 0, z)
        edge = _HALF_WIDTH - 0.03
        panel(sheet, about(0, _HALF_WIDTH), (0.0, 0.33), GLASS, 0.03)
        panel(sheet, (edge * (2 * _RED_FROM - 1), edge), (0.14, 0.148), palette.RED)
        flat(self.node, sheet)
        self.gear = Label(self.node, (-edge, 0.21), 0.14)
        self.revs = Label(self.node, (edge, 0.21), 0.055, align="right")
        self.assist = Label(self.node, (edge, 0.275), 0.04, colour=FAINT, align="right")
        self._bar = Bar(self.node, about(0, edge), (0.152, 0.185), palette.YELLOW)
        self._lamps = {
            name: Label(self.node, (x, 0.05), 0.048, name, align="centre")
            for name, x in zip((*_LAMPS, "DRIFT"), (-0.18, -0.085, 0.015, 0.155), strict=True)
        }
        self._lit_at = dict.fromkeys(self._lamps, -math.inf)
        self.lit: list[str] = []

    def show(self, spec: VehicleSpec, driving: Any, clock: float) -> None:
        """`driving` is the vehicle's row of a drawing."""
        gear, engine_speed = int(driving["gear"]), float(driving["engine_speed"])
        self.gear.set({-1: "R", 0: "N"}.get(gear, str(gear)))
        self.revs.set(f"{round(engine_speed * 30 / math.pi / 50) * 50:,} rpm")
        self.assist.set(f"assist {driving['assist']:.0%}")
        self._bar.set(engine_speed / limiter_speed(spec))
        states = {name: (getattr(spec.aids, aid), driving[f"{aid}_active"]) for name, aid in _LAMPS.items()}
        states["DRIFT"], self.lit = (driving["assist"] > 0, driving["drifting"]), []
        for name, (fitted, active) in states.items():
            self._lit_at[name] = clock if active else self._lit_at[name]
            self.lit += [name] * (clock - self._lit_at[name] < _LAMP_SECONDS)
            self._lamps[name].node.set_color_scale(
                _LIT if name in self.lit else _READY if fitted else _NOT_FITTED
            )
