"""Loose things that a level starts with."""

from dataclasses import KW_ONLY, dataclass
from typing import Literal, get_args

from fishtail.common import checks
from fishtail.common.errors import InputError, unknown_name
from fishtail.spec.shapes import Point

PropShape = Literal["box", "barrel", "cone", "ball"]


@dataclass(frozen=True)
class LevelProp:
    """A loose prop that every new world on the level starts with. The arguments are `World.add_prop`'s.

    `at` and `size` are in metres, `mass` in kg and `heading` in radians. `shape` is "box", "barrel", "cone"
    or "ball". A round shape's `size` must repeat its diameter.
    """

    at: tuple[float, ...]
    size: Point = (1.0, 1.0, 1.0)
    mass: float = 20.0
    _: KW_ONLY
    shape: PropShape = "box"
    heading: float = 0.0
    friction: float = 0.7

    def __post_init__(self) -> None:
        if self.shape not in get_args(PropShape):
            raise InputError(unknown_name("shape", self.shape, get_args(PropShape)))
        size = checks.numbers("size", self.size, (3,), 0.01, 100)
        if len(set(size[: {"box": 1, "ball": 3}.get(self.shape, 2)])) > 1:
            raise InputError(f"a {self.shape} is round, so its size must repeat its diameter; got {size}")
        object.__setattr__(self, "at", checks.numbers("at", self.at, (2, 3)))
        object.__setattr__(self, "size", size)
        object.__setattr__(self, "friction", checks.number("friction", self.friction, 0, 10))
        object.__setattr__(self, "mass", checks.number("mass", self.mass, 0.01, 1e7))
        object.__setattr__(self, "heading", checks.number("heading", self.heading, -1e6, 1e6))
