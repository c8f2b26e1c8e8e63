"""What the ground is made of."""

import msgspec

from fishtail.common import checks


class Surface(msgspec.Struct, frozen=True):
    """A ground material, which a level's parts refer to by `name`.

    `grip` multiplies a tyre's friction, and `drag` is the rolling resistance coefficient. Both run from 0 to
    10. `loose` ground is drawn with dust and ruts, and other ground with smoke and black marks.
    """

    name: str
    grip: float = 1.0
    drag: float = 0.0
    loose: bool = False

    def __post_init__(self) -> None:
        checks.text("a surface's name", self.name)
        msgspec.structs.force_setattr(self, "grip", checks.number("a surface's grip", self.grip, 0, 10))
        msgspec.structs.force_setattr(self, "drag", checks.number("a surface's drag", self.drag, 0, 10))


# Saves hold a surface by its place in the level's list, so new ones go last.
BUILT_IN_SURFACES = (
    Surface("tarmac"),
    Surface("concrete"),
    Surface("wet-tarmac", grip=0.7),
    Surface("dirt", grip=0.65, drag=0.03, loose=True),
    Surface("gravel", grip=0.55, drag=0.05, loose=True),
    Surface("grass", grip=0.45, drag=0.06, loose=True),
    Surface("sand", grip=0.5, drag=0.2, loose=True),
    Surface("snow", grip=0.25, drag=0.05, loose=True),
    Surface("ice", grip=0.1),
    Surface("kerb", grip=0.9),
)
