"""The built-in drift pad: a painted circle, a dirt patch, a run up to a small ramp, and a container."""

from fishtail.level.built_in.town import tree
from fishtail.level.level import Level, Marker
from fishtail.level.parts import Box, Part, Plane, Wedge

CIRCLE_CENTRE, CIRCLE_RADIUS = (0.0, 20.0), 20.0
RAMP = (45.0, -30.0)

_HALF = 100.0  # m from the middle of the pad to the grass
_FIELD = 1500.0
_SKIN = 0.02  # m of dirt or grass over the tarmac


def drift_pad() -> Level:
    parts: list[Part] = [
        Plane(),
        Box((65.0, 25.0), (50.0, 60.0, _SKIN), surface="dirt", name="dirt"),
        Wedge(RAMP, (8.0, 7.0, 1.2), name="ramp"),
        Box((-50.0, 45.0), (12.0, 2.4, 2.6), heading=1.0, name="container"),
        *_surroundings(),
    ]
    markers = {
        "circle": Marker((0.0, 0.0)),
        "dirt": Marker((50.0, 25.0)),
        "ramp": Marker((RAMP[0] - 70.0, RAMP[1])),
        "container": Marker((-30.0, 32.0), 2.57),
    }
    spawns = [Marker((0.0, 0.0)), *(Marker((-40.0, y)) for y in (-5.0, -12.0, -19.0)), markers["ramp"]]
    return Level(parts, name="drift-pad", spawns=spawns, markers=markers)


def _surroundings() -> list[Part]:
    middle, parts = _HALF + _FIELD / 2, list[Part]()
    for side in (1, -1):
        parts += [
            Box((side * middle, 0.0), (_FIELD, 2 * (_HALF + _FIELD), _SKIN), surface="grass", name="field"),
            Box((0.0, side * middle), (2 * _HALF, _FIELD, _SKIN), surface="grass", name="field"),
        ]
        for i in range(-6, 7):
            along, out = 19.0 * i + 5 * (i % 3), side * (_HALF + 18 + 9 * (i * i % 4))
            parts += [tree(along, out, _SKIN), tree(out * 1.1, along, _SKIN)]
    return parts
