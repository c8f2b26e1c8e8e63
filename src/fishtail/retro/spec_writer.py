"""Writing a spec as TOML that is pleasant to edit."""

from dataclasses import asdict

import tomlkit

from fishtail.common.files import PathLike, write_text
from fishtail.retro.schema import CheckedRecord

SPEC_VERSION = 1


def write_spec(spec: CheckedRecord, path: PathLike) -> None:
    given = asdict(spec, dict_factory=lambda pairs: {key: item for key, item in pairs if item is not None})
    table = {"version": SPEC_VERSION, **given}
    # In an override, leaving a field out would mean "as the surface has it" rather than "never".
    for name, changes in table.pop("surfaces").items():
        stated = {field: False if value is None else value for field, value in changes.items()}
        table.setdefault("surfaces", {})[name] = stated
    write_text(path, tomlkit.dumps(table))
