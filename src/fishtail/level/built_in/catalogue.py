"""The built-in levels, by name."""

import functools
from collections.abc import Callable, Mapping
from typing import Any

from fishtail.level.built_in.circuit import circuit
from fishtail.level.built_in.city import city
from fishtail.level.built_in.drift_pad import drift_pad
from fishtail.level.built_in.stunt_park import stunt_park
from fishtail.level.built_in.town import town
from fishtail.level.built_in.trail import trail
from fishtail.level.level import Level
from fishtail.level.options import checked_options
from fishtail.level.parts import Plane

BUILT_IN_LEVELS: dict[str, Callable[[], Level]] = {
    "flat": lambda: Level([Plane()], name="flat"),
    "town": town,
    "city": city,
    "trail": trail,
    "circuit": circuit,
    "drift-pad": drift_pad,
    "stunt-park": stunt_park,
}


def built_in_level(name: str, options: Mapping[str, Any]) -> Level:
    """Each is built once. Only the city takes an option."""
    allowed = ("city_seed",) if name == "city" else ()
    return _built(name, checked_options(options, allowed, "a built-in level").city_seed)


@functools.cache
def _built(name: str, seed: int) -> Level:
    return city(seed) if seed else BUILT_IN_LEVELS[name]()
