"""Finding a loose trailer by its name or its file, and where trailers are hitched."""

import functools
import os
from pathlib import Path

from fishtail.common.errors import SpecError, brief, prefixed, unknown_name
from fishtail.common.files import PathLike, as_path
from fishtail.common.toml_files import (
    check_version,
    plain_key,
    read_packaged_toml,
    read_toml,
    with_plain_keys,
)
from fishtail.spec.chassis import ChassisSpec, TowPoint, TrailerSpec, trailer_from_data
from fishtail.spec.loading import TRAILER_NAMES, beside
from fishtail.spec.toml_writing import FORMAT_VERSION
from fishtail.spec.vehicle import VehicleSpec

TrailerLike = TrailerSpec | PathLike

_CATALOGUE = Path(__file__).parent / "catalogue" / "trailers"
_TOW_BAR = 0.12  # m behind the tail


def load_trailer(name_or_path: TrailerLike) -> TrailerSpec:
    """The "caravan", "flatbed" or "box-trailer", or the trailer in a TOML file, based on one of those."""
    if isinstance(name_or_path, TrailerSpec):
        return trailer_from_data(name_or_path)
    if not isinstance(name_or_path, str | os.PathLike):
        raise SpecError(f"a trailer is a name, a path or a TrailerSpec, got {brief(name_or_path)}")
    path = as_path(name_or_path)
    if isinstance(name_or_path, str) and not path.suffix and path.name == name_or_path:
        return _built_in(name_or_path)
    delta = with_plain_keys(read_toml(path), path)
    if not delta:
        raise SpecError(f'{path}: it sets nothing; give it at least a base, such as base = "caravan"')
    check_version(delta, FORMAT_VERSION, path)
    if isinstance(delta.get("gltf"), str):
        delta["gltf"] = beside(path, delta["gltf"])
    try:
        return _built_in(str(delta.pop("base", "box-trailer"))).replace(**delta)
    except SpecError as error:
        raise prefixed(f"{path}: ", error) from None


@functools.lru_cache(maxsize=16)
def _built_in(name: str) -> TrailerSpec:
    if (plain := plain_key(name).replace("_", "-")) not in TRAILER_NAMES:
        raise SpecError(unknown_name("trailer", name, TRAILER_NAMES))
    return trailer_from_data(read_packaged_toml(_CATALOGUE / f"{plain}.toml"))


def coupling_of(chassis: ChassisSpec) -> TowPoint | None:
    """A vehicle has a tow bar unless it is a two-wheeler, or has its own trailer."""
    has_tow_bar = isinstance(chassis, VehicleSpec) and not (chassis.single_track or chassis.trailer)
    return chassis.coupling or (TowPoint(x=-chassis.length / 2 - _TOW_BAR) if has_tow_bar else None)
