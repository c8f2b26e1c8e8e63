"""What a director adds to the HUD: its decisions, and the telemetry of the vehicle that it directs."""

import math
from collections import Counter
from collections.abc import Iterable

import numpy as np

from fishtail.view import palette
from fishtail.view.geometry.mesh import MeshBuilder
from fishtail.view.geometry.nodes import NodePath
from fishtail.view.hud.widgets import FAINT, GLASS, Bar, Label, flat, panel, show
from fishtail.world.drawing import Drawing, rotation_matrices
from fishtail.world.events import AnyEvent, Decision

_LEFT, _RIGHT, _TOP, _BOTTOM = -0.98, -0.06, 0.95, 0.3
_FULL_LEASE = 1.5  # s
_ALARM = palette.rgb(0xFF7A6B)


class DirectorHud:
    """It is worked out from `Decision` events alone, so a replay shows what the driver saw."""

    def __init__(self, right: NodePath) -> None:
        self.node, sheet, x = right.attach_new_node("director"), MeshBuilder(), _LEFT + 0.04
        panel(sheet, (_LEFT, _RIGHT), (_BOTTOM, _TOP), GLASS, 0.03)
        flat(self.node, sheet)
        self.source = Label(self.node, (x, 0.88), 0.045, colour=FAINT)
        self.intent = Label(self.node, (x, 0.775), 0.08)
        self._lease = Bar(self.node, (x, _RIGHT - 0.04), (0.725, 0.74), palette.YELLOW)
        self.last = Label(self.node, (x, 0.66), 0.045)
        self.telemetry = Label(self.node, (x, 0.5), 0.045, colour=FAINT)
        self.node.hide()
        self._seen: dict[int, dict[int, tuple[float, Decision]]] = {}  # by vehicle and tick

    def update(self, drawing: Drawing, body_id: int, events: Iterable[AnyEvent]) -> None:
        for event in events:
            if isinstance(event, Decision):
                earlier = {
                    tick: each for tick, each in self._seen.get(event.id, {}).items() if tick < event.tick
                }
                self._seen[event.id] = earlier | {event.tick: (drawing.time, event)}
        past = [(when, each) for when, each in self._seen.get(body_id, {}).values() if when <= drawing.time]
        row = drawing.layout.row_of(body_id)
        show(self.node, bool(past) and row is not None)
        if past and row is not None:
            self._show_decisions(past, drawing.time)
            self.telemetry.set(_telemetry(drawing, row))

    def _show_decisions(self, past: list[tuple[float, Decision]], now: float) -> None:
        last, counts = past[-1][1], Counter(each.outcome for _, each in past)
        when, decision = next((item for item in reversed(past) if item[1].intent), past[-1])
        left = when + decision.lease - now if decision.intent else 0.0
        self.source.set(f"director: {last.source}"[:42])
        self.intent.set((decision.intent or "").upper() if left > 0 else "NO INTENT: BRAKING")
        self.intent.text_node.set_text_color(palette.YELLOW if left > 0 else _ALARM)
        self._lease.set(left / _FULL_LEASE)
        tally = ", ".join(f"{counts[outcome]} {outcome}" for outcome in ("accepted", "stale", "failed"))
        timing = f"reply in {last.latency * 1000:.0f} ms" if last.latency else "no model is asked"
        self.last.set(f"{last.reason[:42] or timing}\n{tally}")


def _telemetry(drawing: Drawing, row: int) -> str:
    wheels = drawing.wheels[drawing.layout.wheels_of(row)]
    nose, side, top = rotation_matrices(drawing.poses["orientation"][row : row + 1])[0][2]
    pitch, roll = math.degrees(math.asin(np.clip(nose, -1, 1))), math.degrees(math.atan2(side, top))
    springs = " ".join(f"{length * 100:.0f}" for length in wheels["suspension_length"][:8])
    return "\n".join(
        [
            f"time {max(drawing.time, 0.0):.1f} s",
            f"climb {round(pitch):+d}, roll {round(roll):+d} degrees",
            f"{wheels['contact'].sum()} of {len(wheels)} wheels down",
            f"springs {springs} cm",
        ]
    )
