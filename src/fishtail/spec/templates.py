"""New vehicle files for users to edit."""

import os
from pathlib import Path

from fishtail.common.errors import FileError
from fishtail.common.files import write_text
from fishtail.spec.loading import catalogue_name, load_vehicle
from fishtail.spec.toml_writing import template_text


def write_template(path: Path, base: str, *, replace: bool) -> None:
    spec = load_vehicle(base)
    if os.path.lexists(path) and not replace:
        raise FileError(f"{path}: it exists already; choose another name, or add --force")
    if not catalogue_name(base) and os.path.realpath(base) == os.path.realpath(path):
        raise FileError(f"{path}: a file cannot be its own base")
    # A file's base is found from that file's folder, wherever the command was run.
    reference = catalogue_name(base) or Path(os.path.relpath(base, path.parent)).as_posix()
    write_text(path, template_text(spec.replace(name=path.stem).name, reference, spec))
