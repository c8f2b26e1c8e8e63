"""One palette and one sun for everything that is drawn."""

import numpy as np

from fishtail.common.colours import colour_code
from fishtail.view.geometry.arrays import Array

Colour = tuple[float, float, float, float]


def rgb(code: int, alpha: float = 1.0) -> Colour:
    return (code >> 16) / 255, (code >> 8 & 255) / 255, (code & 255) / 255, alpha


def mix(first: Colour, second: Colour, share: float) -> Colour:
    red, green, blue, alpha = (a + (b - a) * share for a, b in zip(first, second, strict=True))
    return red, green, blue, alpha


def shade(colour: Colour, factor: float) -> Colour:
    red, green, blue = (min(channel * factor, 1.0) for channel in colour[:3])
    return red, green, blue, colour[3]


def named(colour: str) -> Colour:
    """By its name, or as "#rrggbb"."""
    return rgb(colour_code(colour))


WHITE, CREAM, BLACK, RED, ORANGE, YELLOW = map(named, ("white", "cream", "black", "red", "orange", "yellow"))
GREEN, TEAL, BLUE, NAVY = map(named, ("green", "teal", "blue", "navy"))
PINK, MINT, PLUM, LIME = map(named, ("pink", "mint", "purple", "lime"))
TRIM, RUBBER, STEEL, CHROME = rgb(0x383B43), rgb(0x2A2B30), named("grey"), named("silver")
INTERIOR, UPHOLSTERY, WOOD = rgb(0x6B6E76), rgb(0x45474F), rgb(0xB98A55)
WINDSCREEN, TINT = rgb(0x5F93BD, 0.3), rgb(0x24425F, 0.5)
HEADLAMP, TAIL_LAMP, BRAKE_LAMP = rgb(0xFFF8D8), rgb(0x9E1519), rgb(0xFF4538)

HAZE, ZENITH = rgb(0xD9E6EE), rgb(0x4A90DD)
ROAD_PAINT, CONCRETE, LEAVES = rgb(0xECEAE0), rgb(0xC2BEB4), rgb(0x5C9E48)

SURFACES = {
    "tarmac": rgb(0x676B70),
    "concrete": CONCRETE,
    "wet-tarmac": rgb(0x4B525E),
    "dirt": rgb(0xB08354),
    "gravel": rgb(0xA59C8C),
    "grass": rgb(0x82B357),
    "sand": rgb(0xE3CD94),
    "snow": rgb(0xF4F7FA),
    "ice": rgb(0xBFE2F0),
    "kerb": rgb(0xD9584A),
}

TO_SUN = np.array([-0.42, -0.56, 0.714])
TO_SUN /= np.linalg.norm(TO_SUN)
# A soft light from the other side of the sky, so that shapes still read in the shade.
TO_SKY = np.array([0.6, 0.45, 0.66])
SUNLIGHT, SKYLIGHT, AMBIENT = (0.52, 0.47, 0.36), (0.22, 0.21, 0.21), (0.53, 0.55, 0.62)


def surface_colour(name: str, loose: bool) -> Colour:
    return SURFACES.get(name, SURFACES["dirt" if loose else "tarmac"])


def lit(colours: Array, normals: Array, sun: Array | float = 1.0) -> Array:
    """Colours as the scene's lights would show them, for geometry that has its light baked in."""
    sunlight = (np.maximum(normals @ TO_SUN, 0) * sun)[:, None] * SUNLIGHT
    skylight = np.maximum(normals @ TO_SKY, 0)[:, None] * SKYLIGHT
    shown = np.array(colours, float)
    shown[:, :3] = np.minimum(shown[:, :3] * (sunlight + skylight + AMBIENT), 1.0)
    return shown
