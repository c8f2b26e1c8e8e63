"""What colour a vehicle is: its livery's, or else its owner's."""

import dataclasses
import zlib

from fishtail.spec.vehicle import VehicleSpec
from fishtail.view import palette as p
from fishtail.view.models.parts import Paint
from fishtail.view.palette import Colour

LIVERIES = {
    "police": Paint(p.BLACK, p.WHITE, doors=p.WHITE),
    "taxi": Paint(p.YELLOW, p.YELLOW, band=p.BLACK, chequered=True),
    "ambulance": Paint(p.WHITE, p.WHITE, band=p.RED),
    "fire": Paint(p.RED, p.RED, band=p.WHITE, bumpers=p.CHROME),
    "garbage": Paint(p.WHITE, p.WHITE, band=p.GREEN, rims=p.STEEL),
    "bus": Paint(p.BLUE, p.WHITE, doors=p.TRIM, band=p.YELLOW),
    "limo": Paint(p.BLACK, p.BLACK, bumpers=p.CHROME),
    "ice-cream": Paint(p.PINK, p.CREAM, band=p.MINT, bumpers=p.WHITE, rims=p.MINT),
    "delivery": Paint(p.RED, p.YELLOW),
    "rally": Paint(p.BLUE, p.WHITE, doors=p.WHITE, stripes=p.WHITE, rims=p.YELLOW),
    "tractor": Paint(p.GREEN, p.WHITE, rims=p.YELLOW),
}

_OWNERS_COLOURS = (
    p.ORANGE,
    p.BLUE,
    p.RED,
    p.TEAL,
    p.YELLOW,
    p.NAVY,
    p.LIME,
    p.CREAM,
    p.PLUM,
    p.GREEN,
    p.MINT,
)
# The first car in a world takes its class's colour, and later ones take the colours after it.
_FIRST_COLOURS = {
    **{"muscle": 0, "sedan": 1, "sports": 2, "compact": 3, "box-truck": 4, "suv": 5, "buggy": 6, "van": 7},
    **{"motorbike": 8, "pickup": 9, "scooter": 10, "bicycle": 1, "semi": 2, "offroader": 4},
    **{"gt": 8, "hatchback": 6, "electric": 3, "formula-student": 2, "f1tenth": 0},
}


def owners_colour(spec: VehicleSpec, body_id: int) -> Colour:
    first = _FIRST_COLOURS.get(spec.name, zlib.crc32(spec.name.encode(errors="replace")))
    return _OWNERS_COLOURS[(first + body_id - 1) % len(_OWNERS_COLOURS)]


def paint_of(spec: VehicleSpec, colour: Colour) -> Paint:
    return LIVERIES.get((spec.livery or "").lower(), Paint(colour, colour))


def repainted(paint: Paint, colour: Colour) -> Paint:
    """A livery keeps its markings."""
    return dataclasses.replace(paint, body=colour, roof=colour if paint.roof == paint.body else paint.roof)
