"""Low-poly balls of smoke, dust or sparks. Each is a function of its age, so a rewind plays it backward."""

import itertools
from dataclasses import dataclass

import numpy as np

from fishtail.view import nodes, palette
from fishtail.view.arrays import Array

_PUFF = np.dtype(
    [("born", "f8"), ("at", "f8", 3), ("velocity", "f8", 3), ("radius", "f8"), ("colour", "f4", 4)]
)


@dataclass(frozen=True)
class Kind:
    name: str
    capacity: int
    seconds: float
    lift: float  # m/s^2
    drag: float  # 1/s
    swell: float  # the share of its life in which it grows
    shaded: bool = True


SMOKE = Kind("smoke", capacity=256, seconds=1.5, lift=1.0, drag=1.2, swell=0.35)
SPARKS = Kind("sparks", capacity=96, seconds=0.5, lift=-9.0, drag=0.8, swell=0.02, shaded=False)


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


class Puffs:
    def __init__(self, parent: nodes.NodePath, kind: Kind) -> None:
        points, faces = _icosahedron()
        # Each place in the pool has its own turn of the ball, so that a cloud shows no pattern.
        turns = np.linalg.qr(np.random.default_rng(0).normal(size=(kind.capacity, 3, 3))).Q
        turns *= np.linalg.det(turns)[:, None, None]
        self._kind, self._shapes = kind, (points @ turns).astype(np.float32)
        self.pool = nodes.Pool(parent, kind.name, faces, kind.capacity)
        nodes.see_through(self.pool.node).set_bin("fixed", 0)
        nodes.faceted(self.pool.node).set_depth_write(True)
        self._shading = np.full((kind.capacity, len(points), 4), 255, np.float32)
        if kind.shaded:
            self._shading[..., :3] *= (0.92 + 0.08 * self._shapes @ palette.TO_SUN)[..., None]
        self.table = np.zeros(kind.capacity, _PUFF)
        self.table["born"] = -np.inf
        self._next = 0

    def add(self, time: float, at: Array, velocities: Array, radii: Array, colours: Array) -> None:
        """Past the pool's capacity, the oldest give way."""
        slots = (self._next + np.arange(len(at))) % len(self.table)
        self.table["born"][slots], self._next = time, (self._next + len(at)) % len(self.table)
        for name, values in (("at", at), ("velocity", velocities), ("radius", radii), ("colour", colours)):
            self.table[name][slots] = values

    def rewind(self, time: float) -> None:
        self.table["born"][self.table["born"] > time] = -np.inf

    def draw(self, time: float, eye: Array | None) -> None:
        kind = self._kind
        live = np.flatnonzero(time - self.table["born"] < kind.seconds)
        puffs = self.table[live]
        if not len(puffs) and not self.pool.count:
            return
        ages = time - puffs["born"]
        lives = ages / kind.seconds
        centres = puffs["at"] + puffs["velocity"] * (-np.expm1(-kind.drag * ages) / kind.drag)[:, None]
        centres[:, 2] += kind.lift * ages**2 / 2
        sizes = (
            np.interp(lives, (0, kind.swell / 3, kind.swell, 0.7, 1), (0.35, 0.75, 1, 0.75, 0))
            * puffs["radius"]
        )
        colours = puffs["colour"]
        colours[:, 3] *= 1 - lives**3
        if eye is not None:  # Smoke thins out before it can blind the camera.
            nearness = np.clip((np.linalg.norm(centres - eye, axis=1) - 1.5) / 4, 0, 1)
            sizes *= nearness**0.5
            colours[:, 3] *= nearness
        points = self._shapes[live] * sizes[:, None, None].astype(np.float32) + centres[:, None].astype(
            np.float32
        )
        self.pool.show(points, colours[:, None] * self._shading[live])
