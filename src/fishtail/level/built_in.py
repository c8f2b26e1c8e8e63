"""The levels that come with Fishtail."""

from collections.abc import Callable

from fishtail.level.circuit import circuit
from fishtail.level.drift_pad import drift_pad
from fishtail.level.level import Level
from fishtail.level.parts import Plane
from fishtail.level.town import town
from fishtail.level.trail import trail

BUILT_IN_LEVELS: dict[str, Callable[[], Level]] = {
    "flat": lambda: Level([Plane()], name="flat"),
    "town": town,
    "trail": trail,
    "circuit": circuit,
    "drift-pad": drift_pad,
}
