"""What a spec's `features` put on a body, and the patterns that light bars flash in."""

import math

from fishtail.spec.vehicle import VehicleSpec
from fishtail.view import palette as p
from fishtail.view.geometry.lettering import write
from fishtail.view.geometry.mesh import Span, about
from fishtail.view.models.car_body import CarBody
from fishtail.view.models.parts import Leaf, ModelParts

HATCH = "hatch"

_BLUE_LAMP, _RED_LAMP, _AMBER_LAMP = p.rgb(0x3F8CFF), p.rgb(0xFF3B30), p.rgb(0xFFB020)
_LAMPS = {"police": (_BLUE_LAMP,) * 2, "ambulance": (_RED_LAMP, p.rgb(0xFFFFFF)), "fire": (_RED_LAMP,) * 2}
# A letter a beat: the left lamp, the right, both or neither.
_PATTERNS = {"police": "LLLRRR", "ambulance": "LLRRLLRR.B.B.", "fire": "L.L..R.R.."}
_BEAT = 1 / 12  # s


def beacons_lit(livery: str | None, time: float) -> tuple[bool, bool]:
    pattern = _PATTERNS.get(livery or "", _PATTERNS["police"])
    beat = pattern[math.floor(time / _BEAT) % len(pattern)]
    return beat in "LB", beat in "RB"


def roof_accessories(parts: ModelParts, spec: VehicleSpec, span: Span, half: float, roof: float) -> None:
    middle = sum(span) / 2
    if "light-bar" in spec.features:
        _light_bar(parts, spec.livery, max(middle, span[1] - 0.55), half * 0.85, roof)
    if "roof-sign" in spec.features:
        sign = [
            (middle - 0.12, roof),
            (middle + 0.12, roof),
            (middle + 0.09, roof + 0.22),
            (middle - 0.09, roof + 0.22),
        ]
        parts.lamps.prism(sign, about(0, 0.32), p.rgb(0xFFF6C8), p.rgb(0xF0D878))
        for way in (1, -1):
            write(parts.lamps, "TAXI", (middle + way * 0.125, 0, roof + 0.115), (way, 0, 0), 0.16, p.BLACK)
    if "cone" in spec.features:
        parts.body.rod((middle, 0, roof + 0.8), (middle, 0, roof - 0.05), 0.36, p.rgb(0xE3A857), 8, 0.25)
        parts.body.ball((middle, 0, roof + 0.95), (0.44, 0.44, 0.32), p.PINK, 8)
        parts.body.ball((middle, 0, roof + 1.3), (0.32, 0.32, 0.26), p.WHITE, 8)
        parts.body.ball((middle, 0, roof + 1.6), (0.09, 0.09, 0.09), p.RED)
    if "ladder" in spec.features:
        _ladder(parts, (0.15 - spec.length / 2, span[1] - 0.9), max(roof, spec.roof_height - 0.25))


def _light_bar(parts: ModelParts, livery: str | None, x: float, half: float, roof: float) -> None:
    parts.body.box(about(x, 0.14), about(0, half), (roof, roof + 0.05), p.TRIM)
    parts.body.box(about(x, 0.11), about(0, half * 0.18), (roof, roof + 0.15), p.CHROME)
    for side, colour, lit in zip(
        (1, -1), _LAMPS.get(livery or "", (_AMBER_LAMP,) * 2), parts.beacons, strict=True
    ):
        middle, reach = side * half * 0.6, half * 0.38
        parts.body.box(about(x, 0.12), about(middle, reach), (roof + 0.05, roof + 0.16), p.shade(colour, 0.5))
        lit.box(
            about(x, 0.135),
            about(middle, reach + 0.015),
            (roof + 0.045, roof + 0.175),
            p.mix(colour, p.WHITE, 0.3),
        )
        lit.ball((x, middle, roof + 0.13), (0.36, reach + 0.22, 0.26), (*colour[:3], 0.35), 8)


def _ladder(parts: ModelParts, span: Span, base: float) -> None:
    rear, front = span
    parts.body.rod((rear + 0.7, 0, base - 0.45), (rear + 0.7, 0, base + 0.1), 0.6, p.STEEL, 8)
    for z in (base + 0.1, base + 0.36):
        parts.body.pair(span, about(0.42, 0.035), about(z, 0.035), p.WHITE)
    rungs = max(round((front - rear) / 0.5), 1)
    for i in range(rungs + 1):
        x = rear + 0.05 + (front - rear - 0.1) * i / rungs
        parts.body.box(about(x, 0.035), about(0, 0.42), about(base + 0.1, 0.025), p.CHROME)
        if i % 2 == 0:
            parts.body.pair(about(x, 0.03), about(0.42, 0.025), (base + 0.1, base + 0.36), p.WHITE)


def serving_hatch(parts: ModelParts, span: Span, car_body: CarBody) -> None:
    """On the kerb side, under a striped flap that lifts into an awning."""
    y, low, high = -car_body.half * 0.94, car_body.belt + 0.08, car_body.roof - car_body.header
    parts.body.box(span, (y - 0.012, y + 0.1), (low, high), p.UPHOLSTERY)
    parts.body.box(span, (y - 0.14, y), (low - 0.05, low), p.WHITE)
    flap = Leaf(door=HATCH, hinge=(0.0, y - 0.03, high), swing=-math.radians(80), axis=(1.0, 0.0, 0.0))
    step = (span[1] - span[0]) / 7
    for i in range(7):
        stripe = (span[0] + i * step, span[0] + (i + 1) * step)
        flap.body.box(stripe, (y - 0.045, y - 0.02), (low, high), p.WHITE if i % 2 else p.rgb(0xF2668F))
    parts.leaves.append(flap)
    write(parts.body, "ICES", (sum(span) / 2, 0.012 - y, (low + high) / 2), (0, 1, 0), 0.45, p.rgb(0xF2668F))
