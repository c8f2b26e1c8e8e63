"""The built-in levels, by name."""

from collections.abc import Callable

from fishtail.level.built_in.circuit import circuit
from fishtail.level.built_in.city import city
from fishtail.level.built_in.drift_pad import drift_pad
from fishtail.level.built_in.oval import oval
from fishtail.level.built_in.stunt_park import stunt_park
from fishtail.level.built_in.town import town
from fishtail.level.built_in.trail import trail
from fishtail.level.level import Level
from fishtail.level.parts import Plane

BUILT_IN_LEVELS: dict[str, Callable[[], Level]] = {
    "flat": lambda: Level([Plane()], name="flat"),
    "town": town,
    "city": city,
    "trail": trail,
    "circuit": circuit,
    "oval": oval,
    "drift-pad": drift_pad,
    "stunt-park": stunt_park,
}
