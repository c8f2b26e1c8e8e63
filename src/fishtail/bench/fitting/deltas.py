"""What a fit changes of its base, and the vehicle file that holds only that."""

from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Any

from fishtail.bench.spec_keys import changes_for, expand_key, spec_key
from fishtail.common.files import PathLike, as_path, write_text
from fishtail.spec.loading import VehicleLike, catalogue_name, load_vehicle
from fishtail.spec.templates import base_reference
from fishtail.spec.toml_writing import delta_text
from fishtail.spec.vehicle import VehicleSpec


class Delta:
    """`changes` maps keys to their old and new values."""

    def __init__(self, base: VehicleLike, changes: Mapping[str, tuple[Any, Any]]) -> None:
        self._location, self._base, self._changes = _base_location(base), load_vehicle(base), changes
        self._settings = changes_for(self._base, {key: new for key, (_, new) in changes.items()})

    def save(self, path: PathLike, heading: list[str]) -> None:
        """If the base has no class or file of its own, the whole spec is written."""
        if self._location is None:
            self._base.replace(**self._settings).save(path)
            return
        notes: dict[str, list[str]] = {}
        for key, (old, _) in self._changes.items():
            notes.setdefault(key.split("[")[0], []).append(
                f"{key if '[' in key else ''} was {shown(old)}".strip()
            )
        joined = {key: ", ".join(each) for key, each in notes.items()}
        base = base_reference(self._location, as_path(path))
        write_text(path, delta_text(base, dict(_flattened(self._settings)), heading, joined))


def shown(value: Any) -> str:
    return f"{value:.6g}" if isinstance(value, float) else "unset" if value is None else str(value).lower()


def kept_keys(spec: VehicleSpec, keep: Iterable[str]) -> list[str]:
    names = keep if isinstance(keep, Iterable) and not isinstance(keep, str) else [keep]
    return [part for name in names for part in expand_key(spec_key(spec, name, "key to keep"))]


def _base_location(base: VehicleLike) -> str | Path | None:
    """The base's class name or absolute path, or None if it is a spec with neither."""
    if not isinstance(base, VehicleSpec):
        return catalogue_name(base) or as_path(base).absolute()
    name = catalogue_name(base.name)
    return name if name and load_vehicle(name) == base else None


def _flattened(changes: Mapping[str, Any], prefix: str = "") -> Iterable[tuple[str, Any]]:
    for key, value in changes.items():
        if isinstance(value, Mapping):
            yield from _flattened(value, f"{prefix}{key}.")
        else:
            yield prefix + key, tuple(value) if isinstance(value, list) else value
