"""Finding a vehicle by its catalogue name or its file, and following its `base`."""

import functools
import os
import warnings
from pathlib import Path

from fishtail.common.errors import FileError, SpecError, brief, prefixed, unknown_name
from fishtail.common.files import PathLike, as_path
from fishtail.common.toml_files import (
    check_version,
    plain_key,
    read_packaged_toml,
    read_toml,
    with_plain_keys,
)
from fishtail.spec.toml_writing import FORMAT_VERSION
from fishtail.spec.vehicle import VehicleSpec, checked, doubts_about, with_known_livery

VehicleLike = VehicleSpec | PathLike

MAX_BASES = 32
TRAILER_NAMES = ("caravan", "flatbed", "box-trailer")

_CATALOGUE = Path(__file__).parent / "catalogue"
# In the order that a class change goes through them.
_NAMES = (
    *("compact", "sedan", "sports", "muscle", "suv", "buggy"),
    *("van", "box-truck", "semi"),
    *("scooter", "bicycle", "motorbike"),
    *("police-car", "taxi", "bus", "ambulance", "fire-truck", "garbage-truck"),
    *("pickup", "limo", "delivery-scooter", "ice-cream-van", "tractor", "offroader"),
    *("gt", "hatchback", "rally"),
    *("electric", "formula-student", "f1tenth"),
)


def vehicle_names() -> list[str]:
    """The names of the built-in classes."""
    return list(_NAMES)


def load_vehicle(name_or_path: VehicleLike) -> VehicleSpec:
    """A class of the catalogue, or the vehicle in a TOML file."""
    if isinstance(name_or_path, VehicleSpec):
        return with_known_livery(checked(name_or_path))
    if not isinstance(name_or_path, str | os.PathLike):
        raise SpecError(f"a vehicle is a name, a path or a VehicleSpec, got {brief(name_or_path)}")
    return _resolve(name_or_path, Path(), ())


def catalogue_name(name: PathLike) -> str | None:
    """The built-in class that `name` spells, in any letter case."""
    plain = plain_key(name).replace("_", "-") if isinstance(name, str) else None
    return plain if plain in _NAMES else None


def files_behind(reference: PathLike) -> list[Path]:
    """The file of a vehicle, and those of its bases."""
    load_vehicle(reference)  # which refuses a cycle
    files: list[Path] = []
    while not catalogue_name(reference):
        files.append((files[-1].parent if files else Path()) / reference)
        base = with_plain_keys(read_toml(files[-1]), files[-1]).get("base", "compact")
        reference = base.replace("\\", "/")
    return files


def next_class(name: str) -> str:
    """The class after `name`. The last wraps round, and a user's own leads to the first."""
    return _NAMES[(_NAMES.index(name) + 1) % len(_NAMES)] if name in _NAMES else _NAMES[0]


def _resolve(reference: PathLike, folder: Path, chain: tuple[Path, ...]) -> VehicleSpec:
    if name := catalogue_name(reference):
        return _built_in(name)
    path = folder / as_path(reference)
    if path.suffix.lower() in (".glb", ".gltf"):
        raise SpecError(f"{path} is a model, and not a vehicle; give it as a vehicle's gltf")
    is_bare_name = isinstance(reference, str) and not path.suffix and Path(reference).name == reference
    if is_bare_name and not os.path.isfile(path):  # noqa: PTH113 (Path.is_file raises on a long name)
        if reference in TRAILER_NAMES:
            raise SpecError(f"{reference!r} is a trailer, and not a vehicle; use spawn_trailer")
        raise SpecError(unknown_name("vehicle", reference, _NAMES))
    spec = _read(path, chain)
    for doubt in () if chain else doubts_about(spec):
        warnings.warn(f"{path}: {doubt}", stacklevel=3)
    return spec


@functools.cache
def _built_in(name: str) -> VehicleSpec:
    return _read(_CATALOGUE / f"{name}.toml", (), root=VehicleSpec() if name == "compact" else None)


def _read(path: Path, chain: tuple[Path, ...], root: VehicleSpec | None = None) -> VehicleSpec:
    real_path = Path(os.path.realpath(path))
    if real_path in chain:
        cycle = " -> ".join(link.name for link in (*chain[chain.index(real_path) :], real_path))
        raise SpecError(f"the bases form a cycle: {cycle}; base one of them on a built-in class")
    if len(chain) > MAX_BASES:
        raise SpecError(f"more than {MAX_BASES} files are based on one another")
    delta = with_plain_keys((read_packaged_toml if path.parent == _CATALOGUE else read_toml)(path), path)
    if not delta:
        raise SpecError(f'{path}: it sets nothing; give it at least a base, such as base = "sedan"')
    check_version(delta, FORMAT_VERSION, path)
    base = delta.pop("base", "compact")
    for chassis in (delta, delta.get("trailer")):
        if isinstance(chassis, dict) and isinstance(chassis.get("gltf"), str):
            chassis["gltf"] = beside(path, chassis["gltf"])
    for key in ("tyre", "front_tyre", "rear_tyre"):
        table, field = (delta[key], "measured") if isinstance(delta.get(key), dict) else (delta, key)
        if isinstance(table.get(field), str):
            table[field] = beside(path, table[field])
    try:
        if not isinstance(base, str):
            raise SpecError(f"base must be a class's name or a file's path, got {brief(base)}")
        try:
            root = root or _resolve(base.replace("\\", "/"), path.parent, (*chain, real_path))
        except FileError as error:
            raise SpecError(f"base: {error}") from None
        return root.replace(**{"name": path.stem, **delta})
    except SpecError as error:
        raise prefixed(f"{path}: ", error) from None


def beside(path: Path, reference: str) -> str:
    """A file that a vehicle file names is found from that file's folder."""
    return str((path.parent / reference.replace("\\", "/")).absolute())
