"""Keeps a command from writing over one of its own files."""

import json
import os
from contextlib import suppress
from pathlib import Path
from typing import TYPE_CHECKING
from urllib.parse import unquote

from fishtail.common.errors import FileError, InputError
from fishtail.common.files import read_bytes
from fishtail.common.input_files import check_not_input, note_input

if TYPE_CHECKING:
    from fishtail.spec.vehicle import VehicleSpec

_MAX_MODEL_BYTES = 256 * 2**20
_GLB_JSON = 20  # where a binary glTF's first chunk begins, after its length and its type


def check_distinct(files: dict[str, Path | str | None]) -> None:
    """`files` are by their role. Text is a file only if it has a suffix, as it may be a built-in's name."""
    seen: dict[str, str] = {}
    for role, path in files.items():
        if path is None or (isinstance(path, str) and not Path(path).suffix):
            continue
        if (first := seen.setdefault(os.path.realpath(path), role)) != role:
            raise InputError(f"{path} is given as both {first} and {role}; one would overwrite the other")


def check_writable(*paths: Path | None) -> None:
    """Call after the inputs are read and before long work, so that a bad path fails early."""
    for path in filter(None, paths):
        _check_writable(path)


def picture_beside(out: Path, mark: str, force: bool = False) -> Path:
    """The default path of a command's plot. It must not replace a picture that lacks its `mark`."""
    picture = out.with_suffix(".png")
    if picture.is_file() and not force:
        with picture.open("rb") as file:
            if mark.encode() not in file.read(4096):
                raise FileError(
                    f"{picture}: it exists, and is not a {mark.split()[-1]}'s plot; name one with --plot"
                )
    return picture


def register_model_files(*specs: "VehicleSpec") -> None:
    """Register each vehicle's glTF file, buffers and textures as inputs, which must not be overwritten."""
    for model in dict.fromkeys(
        each.gltf for spec in specs for each in (spec, spec.trailer) if each and each.gltf
    ):
        _register_model(Path(model))


def _register_model(model: Path) -> None:
    note_input(model)
    with suppress(FileError, ValueError, TypeError, AttributeError, RecursionError):  # Drawing reports it.
        content = read_bytes(model, _MAX_MODEL_BYTES)
        if content.startswith(b"glTF"):
            content = content[_GLB_JSON : _GLB_JSON + int.from_bytes(content[12:16], "little")]
        document = json.loads(content)
        for part in (*document.get("buffers", ()), *document.get("images", ())):
            if not (uri := part.get("uri", "data:")).startswith("data:"):
                note_input(model.parent / unquote(uri))


def _check_writable(path: Path) -> None:
    check_not_input(path)
    target = Path(os.path.realpath(path))
    if os.path.isdir(target):  # noqa: PTH112 (Path.is_dir raises on a long name)
        raise FileError(f"{path}: cannot write it: it is a folder")
    if not os.access(target.parent, os.W_OK):
        raise FileError(f"{path}: cannot write it: its folder is missing, or not open to writing")
