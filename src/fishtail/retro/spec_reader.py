"""Reading a spec from a preset's name or a TOML file."""

from typing import Any

from fishtail.common.errors import InputError, SpecError, unknown_name
from fishtail.common.files import PathLike, as_path
from fishtail.common.toml_files import check_version, plain_key, read_toml
from fishtail.retro.presets import PRESETS
from fishtail.retro.schema import build
from fishtail.retro.spec import VehicleSpec
from fishtail.retro.spec_writer import SPEC_VERSION
from fishtail.retro.surfaces import checked_overrides


def load_spec(name_or_path: PathLike) -> VehicleSpec:
    """A preset by name, or the spec in a TOML file. `base = "sci_car"` makes a file a change to a preset."""
    path = as_path(name_or_path)
    if isinstance(name_or_path, str):
        is_bare_word = not path.suffix and path.name == name_or_path
        if plain_key(name_or_path) in PRESETS or (is_bare_word and not _exists(name_or_path)):
            return _preset(name_or_path)
    table = read_toml(path)
    try:
        return _from_table(table, path)
    except InputError as error:
        raise SpecError(f"{path}: {error}") from None


def _from_table(typed: dict[str, Any], path: PathLike) -> VehicleSpec:
    table = {plain_key(key): value for key, value in typed.items()}
    if len(table) < len(typed):
        keys = [plain_key(key) for key in typed]
        raise SpecError(f"{max(keys, key=keys.count)!r} is given twice")
    check_version(table, SPEC_VERSION, path)
    base = _preset(table.pop("base")) if "base" in table else None
    if base and "surfaces" in table:
        changed = checked_overrides(table["surfaces"], "surfaces")
        merged = {name: {**base.surfaces.get(name, {}), **changes} for name, changes in changed.items()}
        table["surfaces"] = {**base.surfaces, **merged}
    return build(VehicleSpec, table, "", base)


def _preset(name: object) -> VehicleSpec:
    if not isinstance(name, str) or plain_key(name) not in PRESETS:
        raise SpecError(unknown_name("preset", name, PRESETS))
    return PRESETS[plain_key(name)]()


def _exists(path: str) -> bool:
    try:
        return as_path(path).exists()
    except OSError:
        return False
