"""Paint colours, as users give them."""

import re
from collections.abc import Sequence

from fishtail.common import checks
from fishtail.common.errors import InputError, unknown_name

ColourLike = str | Sequence[float]

NAMED_COLOURS = {
    **{"white": 0xF6F5F0, "cream": 0xF5E6C4, "silver": 0xD3D8DE, "grey": 0x80868F, "black": 0x24262C},
    **{"red": 0xE0352F, "orange": 0xF7821E, "yellow": 0xFFC820, "lime": 0xA5D630, "green": 0x3C9D4B},
    **{"mint": 0xA6EBD5, "teal": 0x1DB0A8, "blue": 0x2F7BDB, "navy": 0x2A4680, "purple": 0x8B4FB0},
    **{"pink": 0xFFA9C6, "brown": 0x7A5230},
}


def checked_colour(colour: ColourLike | None) -> str | None:
    """A name, or "#rrggbb". Red, green and blue run to 1, or to 255 if any is above 1."""
    if colour is None:
        return None
    if not isinstance(colour, str):
        channels = checks.numbers("colour", colour, (3,), 0, 255)
        return "#" + bytes(round(each * (255 if max(channels) <= 1 else 1)) for each in channels).hex()
    plain = colour.strip().lower().replace("gray", "grey")
    if re.fullmatch("#[0-9a-f]{3}", plain):
        return "#" + "".join(2 * digit for digit in plain[1:])
    if plain not in NAMED_COLOURS and not re.fullmatch("#[0-9a-f]{6}", plain):
        raise InputError(f'{unknown_name("colour", colour, NAMED_COLOURS)}; or give it as "#rrggbb"')
    return plain


def colour_code(colour: str) -> int:
    """Of a checked colour, as 0xRRGGBB."""
    return NAMED_COLOURS.get(colour) or int(colour[1:], 16)
