"""Works out each frame's audio: the volume and pitch of each loop, and the one-shot sounds."""

import math
from collections.abc import Iterable
from dataclasses import dataclass, field

import numpy as np

from fishtail.city.render_state import CityRenderState
from fishtail.city.state.tables import DOWN
from fishtail.level.level import Level
from fishtail.spec.vehicle import VehicleSpec, limiter_speed
from fishtail.view.geometry.arrays import Array
from fishtail.view.people.postures import stride_frequency
from fishtail.view.people.weapon_looks import look_of
from fishtail.view.sound.synthesis import ENGINE_HZ
from fishtail.view.subject import vehicle_row
from fishtail.world.city_events import (
    Exploded,
    Garaged,
    GotIn,
    GotOut,
    Hurt,
    MissionAdvanced,
    MissionEnded,
    PickedUp,
    Resprayed,
    Shot,
    Stowed,
    TyreBurst,
)
from fishtail.world.drawing import Drawing
from fishtail.world.events import AnyEvent, Collision, Landed

AUDIBLE_RANGE = 150.0  # m

_NEARBY = 40.0  # m, within which quiet things are heard
_OWN_RANGE = 6.0  # m from the listener to whoever a chime is for
_MAX_SHOTS = 4  # that start on one frame

# The street model has no gearbox. These shares of the top speed are where one is heard to change up.
_GEAR_TOPS = (0.22, 0.4, 0.6, 0.8, 1.1)
_IDLE = 0.22  # of the highest revs
_WHINE_HZ = 600.0  # at the motors' limiter
_FIRINGS_A_TURN = 2.5


@dataclass
class AudioFrame:
    loops: dict[str, tuple[float, float]] = field(default_factory=dict)  # volume and pitch; others are silent
    shots: list[tuple[str, float]] = field(default_factory=list)


class Soundscape:
    def __init__(self, level: Level) -> None:
        self._loose = np.array([surface.loose for surface in level.surfaces])
        self._revs, self._effort, self._gear = _IDLE, 0.0, 0
        self._steps = 0.0

    def hear(
        self,
        drawing: Drawing,
        followed: int,
        events: Iterable[AnyEvent],
        seconds: float,
        render_state: CityRenderState | None = None,
    ) -> AudioFrame:
        """`followed` is the id of a vehicle, or of a person in `render_state`."""
        if (row := vehicle_row(drawing, render_state, followed)) is not None:
            return self.listen(drawing, row, events, seconds, render_state)
        if render_state and (figure := render_state.person(followed)) is not None:
            return self.listen_on_foot(drawing, figure, events, seconds, render_state)
        return AudioFrame()

    def listen(
        self,
        drawing: Drawing,
        row: int,
        events: Iterable[AnyEvent],
        seconds: float,
        render_state: CityRenderState | None = None,
    ) -> AudioFrame:
        """From the seat of the vehicle in `row`."""
        spec, driving, audio = drawing.layout.specs[row], drawing.driving[row], AudioFrame()
        assert isinstance(spec, VehicleSpec)
        wheels, here = drawing.wheels[drawing.layout.wheels_of(row)], drawing.poses["position"][row]
        speed = float(np.linalg.norm(drawing.poses["velocity"][row]))
        condition = render_state.condition(drawing.layout.owners[row]) if render_state else None
        if condition is None or condition["health"] > 0:
            self._add_engine(audio, drawing, row, seconds, 1.0)
        loose = self._loose[np.clip(wheels["surface"], 0, len(self._loose) - 1)] & wheels["contact"]
        slide = float((wheels["slip"] * (wheels["contact"] & ~loose)).max())
        audio.loops["squeal"] = 0.24 * slide**1.5, 0.85 + 0.1 * slide + min(speed / 300, 0.15)
        audio.loops["gravel"] = (
            0.35 * float(loose.mean()) * min(speed / 15 + float(wheels["slip"].max()), 1.0),
            1.0,
        )
        audio.loops["wind"] = 0.3 * min(speed / 55, 1.0) ** 1.5, 0.8 + min(speed / 60, 1.0)
        audio.loops["boost"] = 0.25 * float(driving["boosting"]), 1.0
        _add_surroundings(audio, here, drawing.layout.owners[row], drawing, events, render_state)
        return audio

    def listen_on_foot(
        self,
        drawing: Drawing,
        figure: Array,
        events: Iterable[AnyEvent],
        seconds: float,
        render_state: CityRenderState,
    ) -> AudioFrame:
        """Its own steps, and the engine of the nearest vehicle that is being driven."""
        audio, here = AudioFrame(), figure["position"]
        speed = np.linalg.norm(figure["velocity"] - figure["ground_velocity"]) * figure["grounded"]
        steps = self._steps + 2 * float(stride_frequency(speed)) * seconds * (figure["act"] != DOWN)
        if steps >= 1:
            audio.shots.append(("step", min(0.05 + 0.008 * float(speed), 0.15)))
        self._steps = steps % 1
        moving = np.abs(drawing.poses["velocity"]).max(axis=1, initial=0) > 1
        if len(driven := np.flatnonzero((drawing.driving["throttle"] != 0) | moving)):
            places = drawing.poses["position"][driven]
            nearest = np.linalg.norm(places - here, axis=1).argmin()
            self._add_engine(
                audio, drawing, driven[nearest], seconds, _nearness(here, places[nearest], _NEARBY)
            )
        _add_surroundings(audio, here, 0, drawing, events, render_state)
        return audio

    def _add_engine(
        self, audio: AudioFrame, drawing: Drawing, row: int, seconds: float, nearness: float
    ) -> None:
        spec, driving, own = drawing.layout.specs[row], drawing.driving[row], drawing.layout.wheels_of(row)
        if not isinstance(spec, VehicleSpec) or "pedals" in spec.features:
            return
        throttle = abs(float(driving["throttle"]))
        if spec.model == "sim":
            revs = float(driving["engine_speed"]) / limiter_speed(spec)
            throttle *= float(driving["throttle"] > 0 or driving["gear"] < 0)  # Or else it is braking.
        else:
            tread = float(np.abs(drawing.wheels["spin_rate"][own] * drawing.layout.radii[own]).max())
            revs = self._simulated_revs(tread / spec.top_speed, throttle)
        volume, pitch = self._engine(spec, revs, throttle, seconds)
        audio.loops["engine"] = volume * nearness, pitch

    def _simulated_revs(self, share: float, throttle: float) -> float:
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
        if spec.motors:  # A quiet whine, which is silent at rest.
            return (0.03 + 0.07 * self._effort) * min(8 * self._revs, 1.0), (
                0.1 + self._revs
            ) * _WHINE_HZ / ENGINE_HZ
        if spec.model == "sim":
            redline = _FIRINGS_A_TURN * spec.engine.limiter_speed / math.tau
        return 0.14 + 0.14 * self._effort + 0.07 * self._revs, self._revs * redline / ENGINE_HZ


def _add_surroundings(
    audio: AudioFrame,
    here: Array,
    own_id: int,
    drawing: Drawing,
    events: Iterable[AnyEvent],
    render_state: CityRenderState | None,
) -> None:
    def nearest(ids: Iterable[int], earshot: float) -> float:
        rows = (row for each in ids if (row := drawing.layout.row_of(each)) is not None)
        return max((_nearness(here, drawing.poses["position"][row], earshot) for row in rows), default=0.0)

    audio.loops["siren"] = (
        0.18 * nearest(drawing.poses["id"][drawing.driving["siren"]].tolist(), AUDIBLE_RANGE),
        1.0,
    )
    if render_state:
        burning = render_state.conditions["id"][render_state.conditions["burning"]].tolist()
        audio.loops["fire"] = 0.5 * nearest(burning, _NEARBY), 1.0
        _add_horn(audio, here, drawing, render_state)
    for event in events:
        match event:
            case Collision() if event.closing_speed > 1:
                sound = "impact", min(0.12 + event.closing_speed / 35, 0.6) * _nearness(here, event.point)
            case Landed() if event.id == own_id:
                sound = "thud", min(event.speed / 16, 0.6)
            case Exploded():
                sound = "blast", 0.95 * _nearness(here, event.point, 2 * AUDIBLE_RANGE)
            case Shot() if render_state and not event.pellet:
                look = look_of(event.weapon, render_state.kind_of(event.weapon))
                volume, earshot = (0.55, AUDIBLE_RANGE) if look.flash else (0.25, _NEARBY)
                sound = look.sound, volume * _nearness(here, event.origin, earshot)
            case Hurt() if event.cause in ("punch", "car", "fall", "bail"):
                sound = "punch", 0.5 * _nearness(here, event.point, _NEARBY)
            case TyreBurst():
                sound = "burst", 0.5 * nearest([event.id], AUDIBLE_RANGE / 2)
            case GotIn() | GotOut():
                sound = "door", 0.35 * nearest([event.vehicle], _NEARBY)
            case PickedUp() | Stowed() | Resprayed() | Garaged() | MissionAdvanced() | MissionEnded() if (
                render_state
            ):
                figure, is_good = render_state.person(event.id), getattr(event, "passed", True)
                is_own = figure is not None and math.dist(figure["position"], here) < _OWN_RANGE
                sound = "chime" if is_good else "knell", 0.3 * is_own
            case _:
                continue
        audio.shots.append(sound)
    loudest = dict(sorted(audio.shots, key=lambda shot: shot[1]))
    audio.shots = sorted((shot for shot in loudest.items() if shot[1]), key=lambda shot: -shot[1])[
        :_MAX_SHOTS
    ]


def _add_horn(audio: AudioFrame, here: Array, drawing: Drawing, render_state: CityRenderState) -> None:
    """The nearest, at a pitch that falls with its vehicle's mass."""
    rows = (drawing.layout.row_of(each) for each in render_state.gameplay.horns["id"].tolist())
    heard = [(_nearness(here, drawing.poses["position"][row]), row) for row in rows if row is not None]
    if heard:
        nearness, row = max(heard)
        mass = getattr(drawing.layout.specs[row], "mass", 1400.0)
        audio.loops["horn"] = 0.35 * nearness, min(max((1400 / mass) ** 0.22, 0.55), 1.7)


def _nearness(here: Iterable[float], there: Iterable[float], earshot: float = AUDIBLE_RANGE) -> float:
    return max(1 - math.dist(tuple(here), tuple(there)) / earshot, 0.0) ** 2
