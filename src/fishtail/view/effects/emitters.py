"""Emits marks, smoke, dust, sparks and spray for tyres, landings, crashes, stray shots and water."""

from collections.abc import Iterable

import numpy as np

from fishtail.level.level import Level
from fishtail.spec.chassis import ChassisSpec
from fishtail.view import palette
from fishtail.view.effects.particles import SMOKE, SPARKS, Particles
from fishtail.view.effects.tyre_marks import TyreMarks
from fishtail.view.geometry import nodes
from fishtail.view.geometry.arrays import UPWARD, Array
from fishtail.view.geometry.mesh import circle
from fishtail.world.drawing import BodyLayout, Drawing
from fishtail.world.events import AnyEvent, Collision

PARTICLES_PER_SECOND = 12.0  # from a wheel in a full slide
LANDING_AIR_TIME, LANDING_SPEED = 0.25, 3.0

_DRIFT_SHARE = 0.25  # of the car's velocity that a puff keeps
_SMOKE, _DUST = palette.rgb(0xF6F6F8, 0.72), palette.rgb(0xEADFC8, 0.72)
_RING = np.array([(x, y, 0.0) for x, y in circle(1.0, 20)])
_SPARKING_SPEED, _WADING_SPEED = 3.0, 1.5
_MOST_SPLASHES = 12  # bodies in one pool
_RIM_SPEED, _RIM_SPARKS = 4.0, 2.5  # m/s from which a flat tyre's rim sparks, and sparks to the metre
_RUBBER_SMOKE, _SPRAY = palette.rgb(0x77797E, 0.8), palette.rgb(0xE6F5FF, 0.8)


class Emitters:
    def __init__(self, parent: nodes.NodePath, level: Level) -> None:
        self.marks, self.smoke, self.sparks = (
            TyreMarks(parent),
            Particles(parent, SMOKE),
            Particles(parent, SPARKS),
        )
        self._loose = np.array([surface.loose for surface in level.surfaces])
        self._smoke_colours = np.array(
            [
                (*palette.mix(palette.surface_colour(s.name, True), _DUST, 0.5)[:3], 0.8)
                if s.loose
                else _SMOKE
                for s in level.surfaces
            ]
        )
        self._dusts = {s.name: self._smoke_colours[i] for i, s in enumerate(level.surfaces) if s.loose}
        self._pools = np.asarray(level.terrain.pools)
        self._random = np.random.default_rng(0)
        self._layout: BodyLayout | None = None
        self._time = -np.inf

    def update(self, drawing: Drawing, axes: Array, events: Iterable[AnyEvent]) -> None:
        time, pools = drawing.time, (self.marks, self.smoke, self.sparks)
        if drawing.layout is not self._layout:
            self._refit(drawing.layout)
        if time < self._time:
            for pool in pools:
                pool.rewind(time)
            self._air_times[:] = 0
        elif time > self._time:
            seconds = min(time - self._time, 0.25) if self._time > -np.inf else 0.0
            self._slide(drawing, axes, seconds)
            self._land(drawing, axes, seconds)
            self._scrape(drawing, axes, seconds)
            self._splash(drawing, seconds)
            for event in events:
                if isinstance(event, Collision) and event.closing_speed > _SPARKING_SPEED:
                    self._strike(time, event)
        self._time = time

    def draw(self, time: float, eye: Array | None) -> None:
        self.marks.draw(time)
        self.smoke.draw(time, eye)
        self.sparks.draw(time, eye)

    def spark(
        self, time: float, at: Array, drift: Array, count: int, scatter: float, size: float = 1.0
    ) -> None:
        colours = palette.YELLOW + self._random.random((count, 1)) * np.subtract(
            palette.ORANGE, palette.YELLOW
        )
        velocities, radii = (
            self._random.normal(drift, scatter, (count, 3)),
            self._random.uniform(0.03, 0.08, count),
        )
        self.sparks.add(time, np.broadcast_to(at, (count, 3)), velocities, radii * size, colours)

    def chip(self, time: float, at: Array, back: Array, surface: str | None) -> None:
        """Where a shot has struck: dust from loose ground, and sparks from anything else."""
        if surface in self._dusts:
            self._emit(time, at, back + UPWARD, 3, 0.35, self._dusts[surface])
        else:
            self.spark(time, at, back * 2.5 + UPWARD * 1.5, 7, 2.0, 0.7)

    def burst(self, drawing: Drawing, axes: Array, body_id: int, wheel: int) -> None:
        for index in np.flatnonzero(drawing.wheels["id"] == body_id)[wheel : wheel + 1]:
            at = contact_patches(drawing, axes)[index]
            drift = drawing.poses["velocity"][drawing.layout.wheel_bodies[index]] * _DRIFT_SHARE
            self._emit(drawing.time, at + UPWARD * 0.3, drift, 5, 0.5, np.array(_RUBBER_SMOKE))
            self.spark(drawing.time, at, drift + UPWARD * 3, 10, 2.5)

    def _splash(self, drawing: Drawing, seconds: float) -> None:
        """Round whatever cuts the surface at speed."""
        places, velocities = drawing.poses["position"], drawing.poses["velocity"]
        if not len(self._pools):
            return
        gaps = np.abs(places[:, None, :2] - self._pools["top"][:, :2])
        spans = np.abs([self._pools["cos"], self._pools["sin"]]).T
        halves = self._pools["half"][:, :1] * spans + self._pools["half"][:, 1:2] * spans[:, ::-1]
        for pool in self._pools[(gaps < halves).all(axis=2).any(axis=0)]:
            x, y, z = (places - pool["top"]).T
            flows = velocities - pool["current"]
            speeds = np.linalg.norm(flows, axis=1)
            cuts = (np.abs(z) < self._heights / 2 + np.abs(flows[:, 2]) * seconds) & (speeds > _WADING_SPEED)
            cuts &= np.abs(x * pool["cos"] + y * pool["sin"]) < pool["half"][0]
            cuts &= np.abs(y * pool["cos"] - x * pool["sin"]) < pool["half"][1]
            for row in np.flatnonzero(cuts)[:_MOST_SPLASHES]:
                size, fall = min(self._widths[row], 3.0), abs(flows[row, 2])
                count = int(min(speeds[row] + 3 * fall, 40) * 4 * size * seconds + self._random.random())
                at = (
                    places[row]
                    - UPWARD * z[row]
                    + _RING[self._random.integers(len(_RING), size=count)] * size * 0.8
                )
                drift = velocities[row] * (0.5, 0.5, 0) + UPWARD * (1 + min(fall, 8) / 2)
                self._emit(drawing.time, at, drift, count, 0.25 * size, np.array(_SPRAY))

    def _emit(self, time: float, at: Array, drift: Array, count: int, radius: float, colour: Array) -> None:
        velocities, radii = self._random.normal(drift, 0.7, (count, 3)), self._random.uniform(0.6, 1, count)
        self.smoke.add(time, np.broadcast_to(at, (count, 3)), velocities, radii * radius, colour)

    def _scrape(self, drawing: Drawing, axes: Array, seconds: float) -> None:
        rims = np.flatnonzero(drawing.wheels["flat"] & drawing.wheels["contact"])
        if not len(rims):
            return
        velocities = drawing.poses["velocity"][drawing.layout.wheel_bodies[rims]]
        rates = np.maximum(np.linalg.norm(velocities, axis=1) - _RIM_SPEED, 0) * _RIM_SPARKS
        rows = np.repeat(np.arange(len(rims)), (rates * seconds + self._random.random(len(rims))).astype(int))
        if len(rows):
            at = contact_patches(drawing, axes)[rims[rows]]
            self.spark(drawing.time, at, velocities[rows] * 0.6 + UPWARD * 2, len(rows), 1.2, 0.8)

    def _refit(self, layout: BodyLayout) -> None:
        sizes = [
            (s.width, 2 * s.ride_height) if isinstance(s, ChassisSpec) else s.size[1:] for s in layout.specs
        ]
        self._widths, self._heights = np.reshape(sizes, (-1, 2)).T
        self._layout = layout
        self.marks.refit(layout)
        self._emission_debt = self._random.random(len(layout.wheel_bodies))
        self._air_times, self._falls = np.zeros(len(layout.specs)), np.zeros(len(layout.specs))

    def _slide(self, drawing: Drawing, axes: Array, seconds: float) -> None:
        wheels, bodies = drawing.wheels, drawing.layout.wheel_bodies
        slips = wheels["slip"] * wheels["contact"]
        if not slips.any():
            self.marks.end_trails()
            return
        patches = contact_patches(drawing, axes)
        surfaces = np.clip(wheels["surface"], 0, len(self._loose) - 1)
        self.marks.lay(drawing.time, patches, axes[bodies, :, 2], slips, self._loose[surfaces])
        self._emission_debt += slips * (PARTICLES_PER_SECOND * seconds)
        emitting = np.flatnonzero(self._emission_debt >= 1)
        if count := len(emitting):
            self._emission_debt[emitting] -= 1
            scatter = self._random.normal(0, 0.45, (count, 3)) * (1, 1, 0.3)
            drift = drawing.poses["velocity"][bodies[emitting]] * _DRIFT_SHARE + scatter
            radii = (0.22 + 0.33 * slips[emitting]) * self._random.uniform(0.7, 1.25, count)
            self.smoke.add(
                drawing.time,
                patches[emitting] + UPWARD * 0.2,
                drift,
                radii,
                self._smoke_colours[surfaces[emitting]],
            )

    def _land(self, drawing: Drawing, axes: Array, seconds: float) -> None:
        layout, poses = drawing.layout, drawing.poses
        grounded = np.bincount(layout.wheel_bodies, drawing.wheels["contact"], len(poses)) > 0
        for row in np.flatnonzero(
            grounded & (self._air_times >= LANDING_AIR_TIME) & (self._falls >= LANDING_SPEED)
        ):
            spec = layout.specs[row]
            assert isinstance(spec, ChassisSpec)
            ring = _RING * (spec.length / 2 + 0.3, spec.width / 2 + 0.3, 0) - (0, 0, spec.ride_height - 0.2)
            outward = _RING @ axes[row].T * min(self._falls[row], 8) * 0.6
            drift = poses["velocity"][row] * (_DRIFT_SHARE, _DRIFT_SHARE, 0) + outward
            radii = self._random.uniform(0.4, 0.7, len(ring))
            self.smoke.add(
                drawing.time, poses["position"][row] + ring @ axes[row].T, drift, radii, np.array(_DUST)
            )
        self._air_times = np.where(grounded, 0.0, self._air_times + seconds)
        self._falls = -poses["velocity"][:, 2]

    def _strike(self, time: float, event: Collision) -> None:
        count = int(min(6 + event.closing_speed, 28))
        self.spark(time, np.array(event.point), np.multiply(event.normal, 2.5) + UPWARD * 3, count, 3.0)


def contact_patches(drawing: Drawing, axes: Array) -> Array:
    """The bottom of each tyre, in the world."""
    layout = drawing.layout
    local = layout.wheel_params.copy()
    local[:, 2] -= drawing.wheels["suspension_length"] + layout.radii
    offsets = (axes[layout.wheel_bodies] @ local[:, :, None])[..., 0]
    patches: Array = drawing.poses["position"][layout.wheel_bodies] + offsets
    return patches
