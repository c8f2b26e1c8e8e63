"""A level from above, in the minimap's muted colours."""

import functools
import itertools
from typing import Any

import numpy as np
from panda3d import core as p3d

from fishtail.common.extras import require_extra
from fishtail.level.fixtures import Pool, Street
from fishtail.level.level import Level
from fishtail.level.parts import Box, Heights, Mesh, Solid
from fishtail.level.top_view import bounds, tops
from fishtail.view import palette
from fishtail.view.geometry.arrays import Array

_PIXELS, _GROUND_PIXELS = 1024, 512
_MARGIN, _STREET_WIDTH = 120.0, 11.0  # m
_LAND, _GRASS, _BLOCK, _ROAD, _WATER = "#3b414b", "#3d5a40", "#59616e", "#c4c9d1", "#3f7fbd"


@functools.lru_cache(maxsize=4)
def map_texture(level: Level) -> tuple[Any, Array, float]:
    """The texture, the x and y of its corner, and its side in metres."""
    require_extra("view", "PIL")
    from PIL import Image, ImageDraw

    streets = [each for each in level.fixtures if isinstance(each, Street)]
    corner, span = _extent(level, streets)
    image, scale = Image.new("RGBA", (_PIXELS, _PIXELS), _LAND), _PIXELS / span
    if not (streets or level.routes) and any(isinstance(part, Mesh | Heights) for part in level.parts):
        ground = Image.fromarray(_ground(level, corner, span)).resize(image.size)
        image.alpha_composite(ground)
    pen = ImageDraw.Draw(image)

    def pixels(points: Any) -> list[float]:
        flat: list[float] = ((np.asarray(points)[:, :2] - corner) * scale).ravel().tolist()
        return flat

    for part in level.parts:
        if isinstance(part, Solid) and (
            part.surface == "grass" or (part.size[2] > 1 and max(part.size[:2]) > 2)
        ):
            pen.polygon(pixels(part.geometry()[0][:4]), _GRASS if part.surface == "grass" else _BLOCK)
    for pool in (each for each in level.fixtures if isinstance(each, Pool)):
        outline = Box(pool.at, pool.size, heading=pool.heading).geometry()[0][:4]
        pen.polygon(pixels(outline), _WATER if pool.liquid == "water" else "#d8562a")
    for street in streets:
        pen.line(pixels([street.at, street.to]), _ROAD, max(round(_STREET_WIDTH * scale), 1))
    for route in () if streets else level.routes.values():
        width = max(round(float(np.median(np.add(route.left, route.right))) * scale), 2)
        pen.line(pixels([*route.points, *route.points[: 2 * route.closed]]), _ROAD, width, "curve")
    texture = p3d.Texture("map")
    texture.setup_2d_texture(_PIXELS, _PIXELS, p3d.Texture.T_unsigned_byte, p3d.Texture.F_rgba)
    texture.set_ram_image(image.tobytes("raw", "BGRA"))
    texture.wrap_u = texture.wrap_v = p3d.SamplerState.WM_clamp
    return texture, corner, span


def _extent(level: Level, streets: list[Street]) -> tuple[Array, float]:
    if streets:
        places = np.array([*(each.at for each in level.fixtures), *(street.to for street in streets)])[:, :2]
        return places.min(axis=0) - _MARGIN, float(np.ptp(places, axis=0).max()) + 2 * _MARGIN
    box = bounds(level)
    shown = [route.points for route in level.routes.values()] or [() if box is None else box]
    marked = [*(each.at for each in level.spawns), *(each.at for each in level.fixtures)]
    places = np.array([place[:2] for place in itertools.chain(marked, *shown)])
    side = max(float(np.ptp(places, axis=0).max()), 10.0)
    return places.min(axis=0) - 0.15 * side, 1.3 * side


def _ground(level: Level, corner: Array, span: float) -> Array:
    """In its surfaces' colours, and darker where it is steep."""
    box, steps = bounds(level), (np.arange(_GROUND_PIXELS) + 0.5) * span / _GROUND_PIXELS
    assert box is not None
    heights, normals, surfaces = tops(
        level, np.stack(np.meshgrid(steps, steps), axis=-1) + corner, box[1, 2] + 1
    )
    colours = np.array([palette.surface_colour(each.name, each.loose) for each in level.surfaces])[surfaces]
    rise = np.nan_to_num(heights - box[0, 2]) / max(box[1, 2] - box[0, 2], 1.0)
    colours[..., :3] *= 0.35 + 0.4 * np.abs(normals[..., 2:]) + 0.25 * rise[..., None].clip(0, 1)
    colours[np.isnan(heights)] = 0.0
    pixels: Array = (np.nan_to_num(colours) * 255).astype(np.uint8)
    return pixels
