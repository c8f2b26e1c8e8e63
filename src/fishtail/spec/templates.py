"""New vehicle files for users to edit."""

import os
from pathlib import Path

from fishtail.common.errors import FileError
from fishtail.common.files import PathLike, write_text
from fishtail.spec.loading import catalogue_name, files_behind, load_vehicle
from fishtail.spec.toml_writing import template_text


def write_template(path: Path, base: str, *, replace: bool) -> None:
    spec = load_vehicle(base)
    if os.path.lexists(path) and not replace:
        raise FileError(f"{path}: it exists already; choose another name, or add --force")
    write_text(path, template_text(spec.replace(name=path.stem).name, base_reference(base, path), spec))


def base_reference(base: PathLike, path: Path) -> str:
    """How the file at `path` names its base, which is found from that file's folder."""
    if os.path.realpath(path) in map(os.path.realpath, files_behind(base)):
        raise FileError(f"{path}: a file cannot be its own base")
    folders = (os.path.realpath(Path(base).parent), os.path.realpath(path.parent))
    return catalogue_name(base) or (Path(os.path.relpath(*folders)) / Path(base).name).as_posix()
