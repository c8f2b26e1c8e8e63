"""Low-poly balls of smoke, dust or sparks. Each is a function of its age, so a rewind plays it backward."""

import functools
import itertools
from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from fishtail.view import palette
from fishtail.view.effects.ring_buffer import RingBuffer
from fishtail.view.geometry import nodes
from fishtail.view.geometry.arrays import Array

_PARTICLE = np.dtype(
    [
        ("born", "f8"),
        ("at", "f8", 3),
        ("velocity", "f8", 3),
        ("radius", "f8"),
        ("colour", "f4", 4),
        ("owner", "i8"),
    ]
)


@dataclass(frozen=True)
class ParticleKind:
    name: str
    capacity: int
    seconds: float
    lift: float  # m/s^2
    drag: float  # 1/s
    swell: float = 0.35  # the share of its life in which it grows
    shaded: bool = True
    billows: bool = False  # It grows to four times its first size and fades, where others shrink away.
    stretch: float = 1.0  # upward, to a point
    cools_to: tuple[float, float, float] | None = None


SMOKE = ParticleKind("smoke", capacity=256, seconds=1.5, lift=1.0, drag=1.2, swell=0.35)
SPARKS = ParticleKind("sparks", capacity=192, seconds=0.5, lift=-9.0, drag=0.8, swell=0.02, shaded=False)


@functools.cache
def _icosahedron() -> tuple[Array, Array]:
    golden = (1 + 5**0.5) / 2
    points = np.array(
        [np.roll((0, a, b), turn) for a in (1, -1) for b in (golden, -golden) for turn in range(3)]
    )
    faces = [
        face if np.linalg.det(points[list(face)]) > 0 else face[::-1]
        for face in itertools.combinations(range(12), 3)
        if all(np.linalg.norm(points[i] - points[j]) < 2.1 for i, j in itertools.combinations(face, 2))
    ]
    return points / np.linalg.norm(points[0]), np.array(faces)


class Particles:
    def __init__(self, parent: nodes.NodePath, kind: ParticleKind) -> None:
        points, faces = _icosahedron()
        # Each place in the pool has its own turn of the ball, so that a cloud shows no pattern.
        turns = np.linalg.qr(np.random.default_rng(0).normal(size=(kind.capacity, 3, 3))).Q
        turns *= np.linalg.det(turns)[:, None, None]
        self._kind, self._shapes = kind, (points @ turns).astype(np.float32)
        self.pool = nodes.InstanceBatch(parent, kind.name, faces, kind.capacity)
        nodes.see_through(self.pool.node).set_bin("fixed", int(kind.billows))
        nodes.faceted(self.pool.node).set_depth_write(True)
        self._shading = np.full((kind.capacity, len(points), 4), 255, np.float32)
        if kind.shaded:
            self._shading[..., :3] *= (0.92 + 0.08 * self._shapes @ palette.TO_SUN)[..., None]
        if kind.billows or kind.cools_to:
            self._shading[..., :3] *= (0.88 + 0.12 * self._shapes[..., 2])[..., None] ** (
                1 if kind.shaded else (0, 1, 1)
            )
        rise = np.maximum(self._shapes[..., 2], 0) ** 2 * (kind.stretch - 1)
        self._shapes[..., 2] += rise
        self._shapes[..., :2] /= 1 + rise[..., None]
        self.ring = RingBuffer(_PARTICLE, kind.capacity)
        self.table = self.ring.table

    def add(
        self, time: Array | float, at: Array, velocities: Array, radii: Array, colours: Array, owner: int = 0
    ) -> None:
        self.ring.add(
            len(at), born=time, at=at, velocity=velocities, radius=radii, colour=colours, owner=owner
        )

    def rewind(self, time: float) -> None:
        self.ring.rewind(time)

    def draw(
        self, time: float, eye: Array | None, carry: Callable[[Array, Array], Array] | None = None
    ) -> None:
        """`carry` takes owners and places in their frames to the world, or to NaN if the owner is gone."""
        kind = self._kind
        live, ages = self.ring.alive(time, kind.seconds)
        if not len(live):
            self.pool.clear()
            return
        if kind.billows:  # The thin old ones are drawn last, so that they hide nothing behind them.
            order = ages.argsort()
            live, ages = live[order], ages[order]
        particles, lives = self.table[live], ages / kind.seconds
        centres = (
            particles["at"] + particles["velocity"] * (-np.expm1(-kind.drag * ages) / kind.drag)[:, None]
        )
        centres[:, 2] += kind.lift * ages**2 / 2
        growth = np.interp(lives, (0, kind.swell / 3, kind.swell, 0.7, 1), (0.35, 0.75, 1, 0.75, 0))
        sizes = (0.25 + 0.75 * lives**0.55 if kind.billows else growth) * particles["radius"]
        colours = particles["colour"]
        colours[:, 3] *= 1 - lives ** (1.5 if kind.billows else 3)
        if kind.cools_to:
            colours[:, :3] += (kind.cools_to - colours[:, :3]) * lives[:, None] ** 1.5
        if carry:
            centres = carry(particles["owner"], centres)
            sizes, centres = sizes * np.isfinite(centres[:, 0]), np.nan_to_num(centres)
        if eye is not None:  # Smoke thins out before it can blind the camera.
            nearness = np.clip((np.linalg.norm(centres - eye, axis=1) - 1.5) / 4, 0, 1)
            sizes *= nearness**0.5
            colours[:, 3] *= nearness
        points = self._shapes[live] * sizes[:, None, None].astype(np.float32) + centres[:, None].astype(
            np.float32
        )
        self.pool.show(points, colours[:, None] * self._shading[live])
