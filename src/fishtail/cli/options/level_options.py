"""The flags that say how to read a level, for every command that takes one."""

import functools
import inspect
from collections.abc import Callable
from typing import Annotated, Any

import typer

from fishtail.common.errors import InputError, brief

LEVEL_HELP = (
    "A level from `fishtail list`, a level file, or a track, cone map, heightmap, occupancy map or mesh."
)


def _flag(kind: Any, meaning: str, *names: str, metavar: str | None = None) -> Any:
    option = typer.Option(*names, help=meaning, metavar=metavar, rich_help_panel="Reading a level")
    return Annotated[kind | None, option]


_FLAGS = {
    "scale": _flag(float, "Metres for each unit or pixel of the file."),
    "width": _flag(float, "A road's width, or a heightmap's extent along x, in metres."),
    "height_range": _flag(
        tuple[float, float], "A heightmap's lowest and highest ground.", metavar="LOW HIGH"
    ),
    "up": _flag(str, "A mesh's up axis: x, y or z, or one of them negative."),
    "surface": _flag(str, "The surface of the road, the terrain or the mesh."),
    "verge": _flag(str, "The surface beside a road."),
    "closed": _flag(bool, "Whether a centre line is a loop.", "--closed/--open"),
    "flat": _flag(bool, "Ignore a centre line's heights and banking.", "--flat"),
    "lines": _flag(list[str], "A line of a GeoJSON or GPX file, by name or number. Repeatable.", "--line"),
    "cell": _flag(float, "Metres between a heightmap's samples."),
    "encoding": _flag(str, "How an image holds heights: grey, terrain-rgb or terrarium."),
    "materials": _flag(list[str], "A material's surface. Repeatable.", "--material", metavar="NAME=SURFACE"),
    "exclude": _flag(list[str], "Objects or materials to leave out, such as 'Tree*'. Repeatable."),
    "decor": _flag(list[str], "Objects or materials of a glTF file that are only drawn. Repeatable."),
    "wall_height": _flag(
        float, "The height of an occupancy map's walls, or of walls to add along a road, in m."
    ),
    "centre_line": _flag(str, "A CSV file with an occupancy map's route.", metavar="FILE"),
}


def with_level_options(command: Callable[..., None]) -> Callable[..., None]:
    """Give `command` the flags, and pass them as its parameter `level_options`, ready for `load_level`."""

    @functools.wraps(command)
    def wrapped(**arguments: Any) -> None:
        given = {name: value for name in _FLAGS if (value := arguments.pop(name)) not in (None, [])}
        if "materials" in given:
            given["materials"] = dict(map(_material, given["materials"]))
        command(**arguments, level_options=given)

    own = [each for each in inspect.signature(command).parameters.values() if each.name != "level_options"]
    added = [
        inspect.Parameter(name, inspect.Parameter.KEYWORD_ONLY, default=None, annotation=annotation)
        for name, annotation in _FLAGS.items()
    ]
    wrapped.__dict__["__signature__"] = inspect.Signature([*own, *added])
    wrapped.__annotations__ = {each.name: each.annotation for each in (*own, *added)}
    return wrapped


def _material(text: str) -> tuple[str, str]:
    name, _, surface = text.rpartition("=")
    if not name or not surface:
        raise InputError(f"--material must be NAME=SURFACE, got {brief(text)}")
    return name.strip(), surface.strip()
