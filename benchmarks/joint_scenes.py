"""Scenes of jointed bodies, as data that every engine builds from. All is z up and x forward."""

import math
from typing import NamedTuple

import numpy as np
from scipy.spatial.transform import Rotation

import fishtail as ft

COUNT = 64
STEPS, RISE, GOING = 24, 0.18, 0.26
TRUCK, TRAILER = ft.load_vehicle("pickup"), ft.load_trailer("box-trailer")
CARGO_SIZE, CARGO_MASS = 0.6, 40.0
CARGO = ((-1.5, 0.36, 1.2), (-1.5, -0.36, 1.2), (-2.15, 0.0, 1.2))  # over the truck's bed
HITCH = (-TRUCK.length / 2 - 0.15, 0.0, 0.5)
TRUCK_SPEED = 8.0
TRUCK_STARTS = [(60.0 * (i // 8), 60.0 * (i % 8)) for i in range(COUNT)]


class Block(NamedTuple):
    centre: tuple[float, ...]
    size: tuple[float, ...]


class Limb(NamedTuple):
    """A capsule from `start` to `end`, which is jointed to its parent at `start`."""

    start: np.ndarray
    end: np.ndarray
    radius: float
    mass: float
    parent: int | None = None
    swing: float = 0.0  # a ball's limit, round the limb as it starts
    hinge: np.ndarray | None = None  # the axis, about which it bends from 0 to `swing`

    @property
    def centre(self) -> np.ndarray:
        return (self.start + self.end) / 2

    @property
    def length(self) -> float:
        return math.dist(self.start, self.end)

    @property
    def way(self) -> np.ndarray:
        return (self.end - self.start) / self.length

    @property
    def turn(self) -> Rotation:
        return Rotation.align_vectors([self.way], [(0, 0, 1)])[0]


def _standing() -> list[Limb]:
    def limb(start, end, *others, hinge=None) -> Limb:
        return Limb(np.array(start), np.array(end), *others, hinge=hinge and np.array(hinge))

    limbs = [limb((0, 0, 0.95), (0, 0, 1.5), 0.14, 36), limb((0, 0, 1.52), (0, 0, 1.8), 0.1, 5, 0, 0.6)]
    for y in (1, -1):
        limbs.append(limb((0, 0.19 * y, 1.42), (0, 0.49 * y, 1.42), 0.05, 2.5, 0, 1.5))
        limbs.append(
            limb((0, 0.49 * y, 1.42), (0, 0.84 * y, 1.42), 0.045, 2, len(limbs) - 1, 2.4, hinge=(0, 0, -y))
        )
        limbs.append(limb((0, 0.1 * y, 0.92), (0, 0.1 * y, 0.48), 0.08, 8, 0, 1.1))
        limbs.append(
            limb((0, 0.1 * y, 0.48), (0, 0.1 * y, 0.0), 0.06, 4.5, len(limbs) - 1, 2.3, hinge=(0, 1, 0))
        )
    return limbs


def stairs() -> list[Block]:
    """They fall away along x, from a landing that ends at 0."""
    width = 3.0 * COUNT + 6
    return [
        Block((GOING * i - 1, 1.5 * COUNT, RISE * (STEPS - i) / 2), (2, width, RISE * (STEPS - i)))
        for i in range(STEPS)
    ]


def ragdoll_poses() -> list[tuple[np.ndarray, Rotation]]:
    """Where each has its feet, and how it leans over the stairs."""
    angles = np.random.default_rng(0).uniform((-math.pi, 0.2), (math.pi, 0.9), (COUNT, 2))
    return [
        (np.array((0.0, 3.0 * i, RISE * STEPS + 0.5)), Rotation.from_euler("zy", each))
        for i, each in enumerate(angles)
    ]


def ragdolls() -> list[list[Limb]]:
    return [
        [
            limb._replace(
                start=feet + turn.apply(limb.start),
                end=feet + turn.apply(limb.end),
                hinge=None if limb.hinge is None else turn.apply(limb.hinge),
            )
            for limb in _standing()
        ]
        for feet, turn in ragdoll_poses()
    ]


def truck_blocks() -> list[Block]:
    """From its chassis centre: the floor, the cab, the bed's two sides and the tailgate."""
    length, width, height = TRUCK.length, TRUCK.width, TRUCK.height
    bed, middle = length / 2 - 0.85, -length / 4 - 0.425
    return [
        Block((0, 0, -height / 4), (length, width, height / 2)),
        Block((length / 4 - 0.425, 0, height / 2), (length - bed, width, height)),
        *(Block((middle, y * (width - 0.12) / 2, height / 4), (bed, 0.12, height / 2)) for y in (1, -1)),
        Block((0.06 - length / 2, 0, height / 4), (0.12, width - 0.24, height / 2)),
    ]


def wheels_of(spec) -> list[tuple[float, float]]:
    return [(axle.x, side * axle.track / 2) for axle in spec.axles for side in (1, -1)]


def truck_controls(tick: int) -> tuple[float, float]:
    """A slalom, which keeps the cargo from resting."""
    return 0.12, 0.25 * math.sin(tick / 30)
