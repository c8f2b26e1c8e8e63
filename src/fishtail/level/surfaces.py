"""What the ground is made of."""

import msgspec

from fishtail.common import checks


class Surface(msgspec.Struct, frozen=True):
    """`grip` multiplies a tyre's friction, and `drag` is its rolling resistance over its load."""

    name: str
    grip: float = 1.0
    drag: float = 0.0

    def __post_init__(self) -> None:
        checks.text("a surface's name", self.name)
        msgspec.structs.force_setattr(self, "grip", checks.number("a surface's grip", self.grip, 0, 10))
        msgspec.structs.force_setattr(self, "drag", checks.number("a surface's drag", self.drag, 0, 10))


BUILT_IN_SURFACES = (Surface("tarmac"), Surface("concrete"))
