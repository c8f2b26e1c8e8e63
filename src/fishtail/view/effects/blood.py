"""A mist that stays on whoever was hit, drops that fall, and the stains that they leave."""

import numpy as np

from fishtail.city.render_state import CityRenderState
from fishtail.city.state.tables import SIT
from fishtail.view.effects.decals import Decals, Stains
from fishtail.view.effects.particles import ParticleKind, Particles
from fishtail.view.geometry import nodes
from fishtail.view.geometry.arrays import Array
from fishtail.world.city_events import Hurt
from fishtail.world.drawing import rotation_matrices
from fishtail.world.world import World

MIST = ParticleKind("blood mist", 96, 0.45, lift=-1.0, drag=7.0, swell=0.3)
DROPS = ParticleKind("blood drops", 96, 0.55, lift=-9.8, drag=0.01, swell=0.02)
MAX_STAINS, WHOLE_SECONDS, GONE_SECONDS = 160, 15.0, 30.0

_CAUSES = ("shot", "blast", "car")
_RED = np.array([0.72, 0.04, 0.06, 0.9])
_DOWN = np.array([0.0, 0.0, -1.0])
_WOUND_REACH = 0.8  # m from the middle of a body


class Blood:
    def __init__(self, parent: nodes.NodePath, ground: World) -> None:
        self.mist, self.drops = Particles(parent, MIST), Particles(parent, DROPS)
        decals = Decals(parent, "blood", MAX_STAINS, order=1, core=0.85, ragged=0.25)
        self.stains = Stains(decals, (125, 10, 16, 215), WHOLE_SECONDS, GONE_SECONDS)
        self.rings = (self.mist.ring, self.drops.ring, self.stains.ring)
        self._ground, self._random = ground, np.random.default_rng(1)

    def spill(self, time: float, hurt: Hurt, render_state: CityRenderState) -> None:
        figure = render_state.person(hurt.id)
        if figure is None or hurt.damage <= 0 or hurt.cause not in _CAUSES:
            return
        if figure["act"] == SIT and not figure["open_seat"]:
            return
        force, random, way = min(hurt.damage / 50, 1.0), self._random, np.array(hurt.direction)
        # The person is drawn a little before or after the tick of the hit, and the wound goes with it.
        offset = np.clip(np.subtract(hurt.point, figure["position"]), -_WOUND_REACH, _WOUND_REACH) * (
            0.2,
            0.2,
            1,
        )
        turn, count = rotation_matrices(figure["orientation"][None])[0], round(5 + 8 * force)
        sprays = way * random.uniform(-1.5, 6, (count, 1)) + random.normal(0, 0.9, (count, 3))
        radii = random.uniform(0.05, 0.1 + 0.1 * force, count)
        self.mist.add(time, np.tile(offset @ turn, (count, 1)), sprays @ turn, radii, _RED, hurt.id)

        count = round(2 + 4 * force)
        starts = np.tile(figure["position"] + offset, (count, 1))
        throws = (
            figure["velocity"] + way * random.uniform(0.5, 3, (count, 1)) + random.normal(0, 0.7, (count, 3))
        )
        self.drops.add(time, starts, throws, random.uniform(0.025, 0.05, count), _RED)
        flight = DROPS.seconds * 0.85
        over = np.vstack([figure["position"], starts + throws * (flight, flight, 0)])
        below = self._ground.raycast(over, _DOWN, 4.0, against="level")
        radii = np.array([0.3 + 0.4 * force, *random.uniform(0.07, 0.18, count)])
        times, hit = time + flight * (np.arange(count + 1) > 0), below.hit & (below.distance > 0)
        self.stains.add(times[hit], below.point[hit], below.normal[hit], radii[hit])

    def draw(self, time: float, render_state: CityRenderState) -> None:
        def to_world_space(owners: Array, offsets: Array) -> Array:
            figures = render_state.people
            if not len(figures):
                return offsets * np.nan
            figures = figures[np.minimum(np.searchsorted(figures["id"], owners), len(figures) - 1)]
            turned = (rotation_matrices(figures["orientation"]) @ offsets[..., None])[..., 0]
            return np.where((figures["id"] == owners)[:, None], figures["position"] + turned, np.nan)

        self.mist.draw(time, None, to_world_space)
        self.drops.draw(time, None)
        self.stains.draw(time)
