"""Loose things that a level starts with."""

from dataclasses import KW_ONLY, dataclass
from typing import Literal, get_args

from fishtail.common import checks
from fishtail.common.colours import checked_colour
from fishtail.common.errors import InputError, unknown_name
from fishtail.common.files import as_path
from fishtail.spec.compounds import Shape, checked_orientation, checked_parts, checked_size
from fishtail.spec.shapes import Point

PropShape = Literal["box", "barrel", "cone", "ball", "capsule", "compound"]


@dataclass(frozen=True)
class LevelProp:
    """A loose prop that every new world on the level starts with. The arguments are `World.add_prop`'s.

    `at` and `size` are in metres, `mass` in kg and `heading` in radians. `shape` is "box", "barrel",
    "cone", "ball" or "capsule". A round shape's `size` must repeat its diameter. The level's joints find it
    by its `name`.
    """

    at: tuple[float, ...]
    size: Point = (1.0, 1.0, 1.0)
    mass: float = 20.0
    _: KW_ONLY
    shape: PropShape = "box"
    heading: float = 0.0
    friction: float = 0.7
    name: str | None = None
    restitution: float | None = None
    orientation: tuple[float, ...] | None = None
    shapes: tuple[Shape, ...] | None = None
    colour: str | None = None
    gltf: str | None = None

    def __post_init__(self) -> None:
        if self.shape not in get_args(PropShape) or (self.shape == "compound" and self.shapes is None):
            raise InputError(unknown_name("shape", self.shape, get_args(PropShape)[:-1]))
        size = checked_size(self.shape, self.size) if self.shapes is None else self.size
        if self.shapes is not None:
            if self.shape not in ("box", "compound") or checks.numbers("size", size, (3,)) != (1, 1, 1):
                raise InputError("a prop with shapes takes no shape or size of its own")
            object.__setattr__(self, "shapes", checked_parts(self.shapes))
            object.__setattr__(self, "shape", "compound")
        object.__setattr__(self, "colour", checked_colour(self.colour))
        if self.gltf is not None:
            object.__setattr__(self, "gltf", checks.text("gltf", str(as_path(self.gltf)), 1000))
        if self.restitution is not None:
            object.__setattr__(self, "restitution", checks.number("restitution", self.restitution, 0, 1))
        object.__setattr__(self, "orientation", checked_orientation(self.orientation))
        object.__setattr__(self, "at", checks.numbers("at", self.at, (2, 3)))
        if self.name is not None:
            checks.text("a prop's name", self.name)
        object.__setattr__(self, "size", tuple(map(float, size)))
        object.__setattr__(self, "friction", checks.number("friction", self.friction, 0, 10))
        object.__setattr__(self, "mass", checks.number("mass", self.mass, 0.01, 1e7))
        object.__setattr__(self, "heading", checks.number("heading", self.heading, -1e6, 1e6))
