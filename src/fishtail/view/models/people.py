"""Seated figures: drivers, passengers and riders."""

from fishtail.spec.vehicle import VehicleSpec
from fishtail.view import palette as p
from fishtail.view.mesh import Mesh, Point, about, between, minus, placed, plus, rectangle
from fishtail.view.models.bikes import footrest, handlebar
from fishtail.view.models.kit import cushions

_SEATED_HEIGHT = 0.86
_SHIRTS = (p.WHITE, p.RED, p.TEAL, p.YELLOW, p.PLUM, p.BLUE, p.LIME)
_SKINS = (p.rgb(0xE9B78F), p.rgb(0x9B6644), p.rgb(0xF3CFB0), p.rgb(0x6E4630), p.rgb(0xCF9A68))
_HAIRS = (p.rgb(0x4A3020), p.BLACK, p.rgb(0xD9AC55))


def occupant(spec: VehicleSpec, seat: int, ceiling: float) -> Mesh:
    """Made smaller where a head would meet the ceiling."""
    at = cushions(spec)[seat]
    hand, foot, stoop = (0.43, 0.14, 0.42) if seat == 0 else (0.28, 0.16, 0.16), (0.62, 0.11, -0.1), -0.06
    if spec.single_track:
        foot, stoop = minus(footrest(spec, at[0]), at), 0.1
        if seat == 0:
            hand = minus(handlebar(spec), at)
            stoop = max(hand[0] - 0.42, 0.0)
    figure = Mesh()
    scale = min(max((ceiling - 0.02 - at[2]) / _SEATED_HEIGHT, 0.2), 1.0)
    figure.add(
        _figure(seat, hand, foot, stoop, helmet=not spec.doors and spec.top_speed > 12), placed(at, 0, scale)
    )
    return figure


def _figure(number: int, hand: Point, foot: Point, stoop: float, helmet: bool) -> Mesh:
    mesh, shirt, skin = Mesh(), _SHIRTS[number % len(_SHIRTS)], _SKINS[number % len(_SKINS)]
    shirt = p.NAVY if helmet and number == 0 else shirt
    chest = 0.55 - 0.25 * max(stoop, 0)
    mesh.loft(
        [rectangle(about(0, 0.11), about(0, 0.15), 0), rectangle(about(stoop, 0.1), about(0, 0.2), chest)],
        shirt,
    )
    x, z = stoop * 1.15 + 0.02, chest + 0.15
    if helmet:
        mesh.ball((x, 0, z), (0.16, 0.15, 0.16), _SHIRTS[number % len(_SHIRTS)], 8)
        mesh.box((x + 0.06, x + 0.165), about(0, 0.095), about(z + 0.005, 0.045), p.BLACK)
    else:
        mesh.box(about(x, 0.095), about(0, 0.09), (chest + 0.02, z + 0.09), skin)
        hair = [(x - 0.11, z - 0.05), (x + 0.105, z + 0.08), (x + 0.08, z + 0.15), (x - 0.11, z + 0.14)]
        mesh.prism(hair, about(0, 0.1), _HAIRS[number % len(_HAIRS)])
    for side in (1, -1):
        hip, ankle = (0.0, side * 0.1, 0.07), (foot[0], side * foot[1], foot[2])
        knee = plus(between(hip, ankle, 0.45), (0.2, side * 0.06, 0.14))
        mesh.rod(hip, knee, 0.09, p.TRIM)
        mesh.rod(knee, ankle, 0.07, p.TRIM)
        mesh.rod((stoop, side * 0.22, chest - 0.06), (hand[0], side * hand[1], hand[2]), 0.06, shirt, tip=0.7)
    return mesh
