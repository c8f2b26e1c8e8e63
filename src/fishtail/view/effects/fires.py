"""Engine smoke, flames, the plume of a wreck, and explosions."""

import numpy as np

from fishtail.city.render_state import CityRenderState
from fishtail.spec.vehicle import VehicleSpec
from fishtail.view.culling import Frustum, visible_rows
from fishtail.view.effects.decals import Decals, Stains
from fishtail.view.effects.emitters import Emitters
from fishtail.view.effects.particles import ParticleKind, Particles
from fishtail.view.effects.ring_buffer import RingBuffer
from fishtail.view.geometry import nodes
from fishtail.view.geometry.arrays import UPWARD, Array
from fishtail.view.geometry.box_batch import unit
from fishtail.view.geometry.mesh import circle
from fishtail.world.city_events import Exploded
from fishtail.world.drawing import Drawing
from fishtail.world.world import World

PLUME = ParticleKind("plume", 384, 4.0, lift=0.4, drag=0.3, billows=True)
FLAMES = ParticleKind(
    "flames", 256, 0.7, lift=4.5, drag=3.0, swell=0.25, shaded=False, stretch=2.3, cools_to=(0.9, 0.16, 0.04)
)
FIREBALLS = ParticleKind(
    "fireballs", 256, 0.75, lift=5.0, drag=3.5, swell=0.25, shaded=False, cools_to=(0.75, 0.1, 0.03)
)
FLASHES = ParticleKind(
    "flashes", 32, 0.16, lift=0.0, drag=1.0, swell=0.6, shaded=False, cools_to=(1.0, 0.9, 0.5)
)
MAX_SCORCHES, SCORCH_SECONDS = 32, 45.0
MAX_FIRES = 12  # the nearest

_GROWING, _SETTLING = 4.0, 8.0  # s, for a fire and for a wreck's smoke
_RANGE, _TRAIL_STEP = 220.0, 0.45  # m
_WIND = np.array([0.8, 0.45, 0.0])
_DOWN = np.array([0.0, 0.0, -1.0])
_BAYS = {"front": 0.33, "mid": -0.2, "rear": -0.38}  # of its length
_WAVE = np.dtype([("born", "f8"), ("at", "f8", 3), ("radius", "f8")])
_WAVE_SECONDS, _WAVE_SIDES, _MAX_WAVES = 0.45, 28, 8
_ROUND = np.array([(x, y, 0.0) for x, y in circle(1.0, _WAVE_SIDES)])


class Fires:
    def __init__(self, parent: nodes.NodePath, emitters: Emitters, ground: World) -> None:
        self._particles = [Particles(parent, kind) for kind in (PLUME, FLAMES, FIREBALLS, FLASHES)]
        self.plume, self.flames, self.fireballs, self.flashes = self._particles
        decals = Decals(parent, "scorches", MAX_SCORCHES, order=0, core=0.45, ragged=0.16)
        self.scorches = Stains(decals, (14, 12, 12, 205), SCORCH_SECONDS - 10, SCORCH_SECONDS)
        band = [(i, (i + 1) % _WAVE_SIDES) for i in range(_WAVE_SIDES)]
        shape = [
            each for i, j in band for each in ((i, j, i + _WAVE_SIDES), (j, j + _WAVE_SIDES, i + _WAVE_SIDES))
        ]
        self._waves, self._wave_pool = (
            RingBuffer(_WAVE, _MAX_WAVES),
            nodes.InstanceBatch(parent, "shockwaves", np.array(shape), _MAX_WAVES),
        )
        nodes.on_the_ground(self._wave_pool.node, order=4)
        self.rings = (*(particles.ring for particles in self._particles), self.scorches.ring, self._waves)
        self._emitters, self._ground, self._random = emitters, ground, np.random.default_rng(2)

    def burn(
        self,
        drawing: Drawing,
        axes: Array,
        render_state: CityRenderState,
        frustum: Frustum | None,
        seconds: float,
    ) -> None:
        cars = render_state.conditions
        cars = cars[(cars["smoking"] | cars["burning"]) & ~cars["in_water"]]
        found = [(car, row) for car in cars if (row := drawing.layout.row_of(int(car["id"]))) is not None]
        if not found:
            return
        poses = drawing.poses
        for i in visible_rows(frustum, poses["position"][[row for _, row in found]], _RANGE, MAX_FIRES, 15.0):
            car, row = found[i]
            spec = drawing.layout.specs[row]
            if isinstance(spec, VehicleSpec) and "pedals" not in spec.features:
                low = 1 - car["health"] / max(render_state.params.smoke_health, 1e-9)
                self._burn_one(drawing.time, seconds, car, low, spec, poses[row], axes[row])

    def _burn_one(
        self, time: float, seconds: float, car: Array, low: float, spec: VehicleSpec, pose: Array, axes: Array
    ) -> None:
        """`low` runs from 0, where it starts to smoke, to 1 for a wreck."""
        random, size = self._random, min(max(spec.width / 1.8, 0.55), 1.4)
        bay = np.array([_BAYS[spec.engine_placement] * spec.length, 0.0, spec.height / 2])
        spread = np.array([0.25, 0.3, 0.03]) * size
        if car["exploded"] and car["burning"]:
            bay[0], spread = 0.0, np.array([spec.length * 0.4, spec.width * 0.4, 0.2])

        def places(rate: float) -> Array:
            count = int(rate * seconds + random.random())
            points: Array = pose["position"] + (bay + spread * random.uniform(-1, 1, (count, 3))) @ axes.T
            return points

        if car["burning"]:
            blaze = 1.0 if car["exploded"] else 0.3 + 0.5 * min(car["fire_time"] / _GROWING, 1.0)
            grey, rate, radius = 0.13, 9.0, 0.9 + 0.6 * blaze
            if count := len(at := places(70 * blaze)):
                velocities = pose["velocity"] * 0.8 + random.normal((0, 0, 2.6 * blaze), 0.5, (count, 3))
                radii = random.uniform(0.3, 0.65, count) * blaze * size
                self.flames.add(time, at, velocities, radii, self._flame_colours(count))
        elif car["health"] <= 0:
            settled = min(car["wreck_time"] / _SETTLING, 1.0)
            grey, rate, radius = 0.14 + 0.16 * settled, 10 - 3 * settled, 1.4 - 0.3 * settled
        else:
            grey, rate, radius = 0.88 - 0.65 * low, 8 + 2 * low, 0.7 + 0.4 * low
        if count := len(at := places(rate)):
            velocities = (
                pose["velocity"] * 0.12
                + _WIND * 0.6
                + random.normal((0, 0, 1.1 + car["burning"]), 0.2, (count, 3))
            )
            radii = random.uniform(0.7, 1.1, count) * radius * size
            lifted = at + UPWARD * 0.9 * car["burning"]
            self.plume.add(time, lifted, velocities, radii, self._greys(count, grey, 0.75 - 0.25 * grey))

    def explode(self, time: float, blast: Exploded) -> None:
        random, reach, point = self._random, min(blast.radius, 40.0), np.array(blast.point)
        self.flashes.add(time, point[None], np.zeros(3), np.array([reach * 0.6]), np.array([1, 1, 1, 1.0]))
        ways = unit(random.normal((0, 0, 0.55), 1, (60, 3))) * random.uniform(0.2, 1, (60, 1))
        ways[:, 2] = np.abs(ways[:, 2])
        radii = random.uniform(0.1, 0.24, len(ways)) * reach * (1.25 - np.linalg.norm(ways, axis=1))
        self.fireballs.add(
            time + random.uniform(0, 0.3, len(ways)) ** 2 * 3,
            point + ways * reach * 0.12,
            ways * reach * 2.4,
            radii,
            self._flame_colours(len(ways)),
        )
        column = random.normal(0, 0.5, (18, 3)) + np.outer(np.linspace(0.5, 5, 18), (0, 0, 1))
        radii = random.uniform(0.2, 0.36, len(column)) * reach
        starts, times = (
            point + random.normal(0, reach * 0.1, column.shape),
            time + random.uniform(0.35, 0.9, 18),
        )
        self.plume.add(times, starts, column * reach / 7 + _WIND, radii, self._greys(len(column), 0.16, 0.8))
        self._emitters.spark(time, point, np.array([0, 0, reach]), 36, reach * 1.1, 2.0)
        below = self._ground.raycast(point[None] + UPWARD * 0.3, _DOWN, reach / 2, against="level")
        if below.hit[0]:
            self.scorches.add(time, below.point, below.normal, np.array([reach * 0.5]))
            self._waves.add(1, born=time, at=below.point + UPWARD * 0.15, radius=reach)

    def trail(self, time: float, nose: Array, flown: Array) -> None:
        """Behind a rocket, which has just come by `flown`."""
        count = min(round(float(np.linalg.norm(flown)) / _TRAIL_STEP) + 1, 8)
        at = nose - unit(flown) * 0.8 - np.outer(np.arange(count) / count, flown)
        drift, radii = self._random.normal(0, 0.25, at.shape), self._random.uniform(0.14, 0.26, count)
        self._emitters.smoke.add(time, at, drift, radii, self._greys(count, 0.88, 0.55))
        self.flashes.add(time, at[:1], flown * 0, np.array([0.3]), np.array([1, 0.9, 0.5, 1]))

    def draw(self, time: float, eye: Array | None) -> None:
        for particles in self._particles:
            particles.draw(time, eye)
        self.scorches.draw(time)
        rows, ages = self._waves.alive(time, _WAVE_SECONDS)
        if not len(rows):
            self._wave_pool.clear()
            return
        waves, lives = self._waves.table[rows], ages / _WAVE_SECONDS
        radii = 1.35 * waves["radius"] * (1 - (1 - lives) ** 2)
        colours = np.full((len(rows), 2 * _WAVE_SIDES, 4), (255.0, 240.0, 210.0, 0.0))
        colours[:, :_WAVE_SIDES, 3] = 210 * (1 - lives[:, None])
        self._wave_pool.show(
            waves["at"][:, None] + np.vstack([_ROUND, _ROUND * 0.78]) * radii[:, None, None], colours
        )

    def _flame_colours(self, count: int) -> Array:
        colours: Array = (1.0, 0.66, 0.08, 0.95) + self._random.random((count, 1)) * (0.0, 0.32, 0.3, 0.0)
        return colours

    def _greys(self, count: int, grey: float, alpha: float) -> Array:
        colours: Array = (0, 0, 0.01, alpha) + grey * self._random.uniform(0.85, 1.1, (count, 1)) * (
            1,
            1,
            1,
            0,
        )
        return colours
