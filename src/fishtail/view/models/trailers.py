"""Trailers on a drawbar: a caravan, a flatbed and a box."""

from fishtail.spec.chassis import COUPLING_HEIGHT, ChassisSpec, TrailerSpec
from fishtail.spec.shapes import RAMP_TOE
from fishtail.view import palette as p
from fishtail.view.geometry.mesh import about
from fishtail.view.models.parts import ModelParts, Paint

_WINDOW = p.rgb(0x4A6076)


def build_drawbar_trailer(parts: ModelParts, spec: TrailerSpec, paint: Paint) -> None:
    nose, half, floor, top = spec.length / 2, spec.width / 2, spec.clearance, spec.roof_height
    ball = (spec.kingpin_x, 0.0, spec.kingpin_height or COUPLING_HEIGHT)
    for y in (half / 2, -half / 2):
        parts.body.rod((nose - 0.1, y, floor + 0.06), ball, 0.05, p.STEEL)
    parts.body.rod((spec.kingpin_x - 0.7, 0, 0.12), (spec.kingpin_x - 0.7, 0, ball[2] + 0.3), 0.04, p.BLACK)
    if spec.coupling:
        parts.body.rod((-nose, 0, floor + 0.06), (spec.coupling.x, 0, spec.coupling.height), 0.05, p.STEEL)
    if spec.deck:
        build_deck(parts, spec, paint)
        return
    inner, band = half - 0.12, floor + 0.3 * spec.height
    bevel = 0.25 * min(spec.height, spec.length) * (spec.style == "caravan") + 0.03
    upper = [
        (-nose, band),
        (nose, band),
        (nose - bevel / 3, top - bevel),
        (nose - bevel, top),
        (bevel / 2 - nose, top),
        (-nose, top - bevel),
    ]
    parts.body.box((-nose, nose), about(0, inner), (floor, band), paint.body)
    parts.body.prism(upper, about(0, half), p.CREAM if spec.style else p.WHITE)
    parts.tail_lamps(-nose, (inner * 0.6, inner * 0.95), (floor + 0.1, floor + 0.25))
    if spec.style == "caravan":
        heights = (band + 0.2 * spec.height, band + 0.45 * spec.height)
        for x in (-0.55 * nose, 0.35 * nose):
            parts.body.pair(about(x, 0.22 * nose), (half, half + 0.02), heights, _WINDOW)
        parts.body.box((-nose - 0.02, -nose), about(0, half * 0.7), heights, _WINDOW)
    else:
        parts.body.box((-nose - 0.02, -nose), about(0, 0.015), (floor, top - 0.05), p.STEEL)


def build_deck(parts: ModelParts, spec: ChassisSpec, paint: Paint) -> None:
    assert spec.deck
    deck, half, top = spec.deck, spec.width / 2, spec.clearance + spec.height
    rear = deck.rear if deck.ramp else -spec.length / 2
    front = spec.length / 2 if isinstance(spec, TrailerSpec) else deck.front
    parts.body.box((rear, front), about(0, half), (top - min(spec.height, 0.22), top), paint.body, p.WOOD)
    if deck.ramp:
        toe = deck.rear - deck.ramp
        slope = [(deck.rear, top), (toe, RAMP_TOE), (toe, RAMP_TOE / 2), (deck.rear, top - 0.15)]
        parts.body.prism(slope, about(0, half), p.STEEL, paint.body)
