"""What a driver hears on each frame: how loud and how high each loop plays, and what has just been struck."""

import math
from collections.abc import Iterable
from dataclasses import dataclass, field

import numpy as np

from fishtail.level.level import Level
from fishtail.spec.vehicle import VehicleSpec
from fishtail.view.sound.synthesis import ENGINE_HZ
from fishtail.world.drawing import Drawing
from fishtail.world.events import AnyEvent, Collision, Landed

EARSHOT = 150.0  # m

# The street model has no gearbox. These shares of the top speed are where one is heard to change up.
_GEAR_TOPS = (0.22, 0.4, 0.6, 0.8, 1.1)
_IDLE = 0.22  # of the highest revs
_FIRINGS_A_TURN = 2.5


@dataclass
class Heard:
    loops: dict[str, tuple[float, float]] = field(default_factory=dict)  # volume and pitch; others are silent
    shots: list[tuple[str, float]] = field(default_factory=list)


class Soundscape:
    def __init__(self, level: Level) -> None:
        self._loose = np.array([surface.loose for surface in level.surfaces])
        self._revs, self._effort, self._gear = _IDLE, 0.0, 0

    def listen(
        self, drawing: Drawing, row: int, events: Iterable[AnyEvent], seconds: float, horn: bool
    ) -> Heard:
        """From the seat of the vehicle in `row`."""
        spec, driving, heard = drawing.layout.specs[row], drawing.driving[row], Heard()
        assert isinstance(spec, VehicleSpec)
        wheels, here = drawing.wheels[drawing.layout.wheels_of(row)], drawing.poses["position"][row]
        speed = float(np.linalg.norm(drawing.poses["velocity"][row]))
        if "pedals" not in spec.features:
            tread = float(
                np.abs(wheels["spin_rate"] * drawing.layout.radii[drawing.layout.wheels_of(row)]).max()
            )
            throttle = abs(float(driving["throttle"]))
            if spec.model == "sim":
                revs = float(driving["engine_speed"]) / spec.engine.limiter_speed
                throttle *= float(driving["throttle"] > 0 or driving["gear"] < 0)  # Or else it is braking.
            else:
                revs = self._pretended_revs(tread / spec.top_speed, throttle)
            heard.loops["engine"] = self._engine(spec, revs, throttle, seconds)
        loose = self._loose[np.clip(wheels["surface"], 0, len(self._loose) - 1)] & wheels["contact"]
        slide = float((wheels["slip"] * (wheels["contact"] & ~loose)).max())
        heard.loops["squeal"] = 0.24 * slide**1.5, 0.85 + 0.1 * slide + min(speed / 300, 0.15)
        heard.loops["gravel"] = (
            0.35 * float(loose.mean()) * min(speed / 15 + float(wheels["slip"].max()), 1.0),
            1.0,
        )
        heard.loops["wind"] = 0.3 * min(speed / 55, 1.0) ** 1.5, 0.8 + min(speed / 60, 1.0)
        heard.loops["boost"] = 0.25 * float(driving["boosting"]), 1.0
        heard.loops["horn"] = 0.35 * horn, min(max((1400 / spec.mass) ** 0.22, 0.55), 1.7)
        sirens = drawing.poses["position"][drawing.driving["siren"]]
        heard.loops["siren"] = 0.18 * max((_nearness(here, at) for at in sirens), default=0.0), 1.0
        for event in events:
            if isinstance(event, Collision) and event.closing_speed > 1:
                heard.shots.append(
                    ("impact", min(0.12 + event.closing_speed / 35, 0.6) * _nearness(here, event.point))
                )
            elif isinstance(event, Landed) and event.id == drawing.layout.owners[row]:
                heard.shots.append(("thud", min(event.speed / 16, 0.6)))
        heard.shots = sorted(heard.shots, key=lambda shot: -shot[1])[:2]
        return heard

    def _pretended_revs(self, share: float, throttle: float) -> float:
        """For a vehicle with no gearbox, whose treads run at this `share` of its top speed."""
        if share > _GEAR_TOPS[self._gear] and self._gear < len(_GEAR_TOPS) - 1:
            self._gear += 1
        elif self._gear and share < 0.8 * _GEAR_TOPS[self._gear - 1]:
            self._gear -= 1
        return min(max(share / _GEAR_TOPS[self._gear], _IDLE + 0.15 * throttle), 1.05)

    def _engine(self, spec: VehicleSpec, revs: float, throttle: float, seconds: float) -> tuple[float, float]:
        easing = -math.expm1(-seconds / 0.08)
        # Real revs are smooth already, and easing would blur their shifts.
        self._revs += (revs - self._revs) * (1.0 if spec.model == "sim" else easing)
        self._effort += (min(throttle, 1.0) - self._effort) * easing
        redline = min(
            max(215 * (1400 / spec.mass) ** 0.25, 110), 340
        )  # Hz: big engines growl and small ones buzz
        if spec.model == "sim":
            redline = _FIRINGS_A_TURN * spec.engine.limiter_speed / math.tau
        return 0.14 + 0.14 * self._effort + 0.07 * self._revs, self._revs * redline / ENGINE_HZ


def _nearness(here: Iterable[float], there: Iterable[float]) -> float:
    return max(1 - math.dist(tuple(here), tuple(there)) / EARSHOT, 0.0) ** 2
