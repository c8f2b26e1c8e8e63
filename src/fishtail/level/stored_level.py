"""A level as plain data, for saves and recordings to carry."""

import dataclasses
import hashlib
import weakref
from collections.abc import Iterable, Mapping
from typing import Any

import msgspec

from fishtail.common.errors import FileError, FishtailError
from fishtail.common.packing import encode
from fishtail.level.fixtures import FIXTURE_KINDS
from fishtail.level.joints import LevelJoint
from fishtail.level.level import Level, Marker, fields_of
from fishtail.level.parts import Art, Box, Escalator, Heights, Mesh, Plane, Wedge
from fishtail.level.props import LevelProp
from fishtail.level.routes import Route, route_fields
from fishtail.level.surfaces import Surface

_KINDS = {
    "plane": Plane,
    "box": Box,
    "escalator": Escalator,
    "wedge": Wedge,
    "mesh": Mesh,
    "heights": Heights,
}
_DIGESTS: weakref.WeakKeyDictionary[Level, bytes] = weakref.WeakKeyDictionary()


class StoredLevel(msgspec.Struct):
    name: str
    gravity: float
    parts: list[tuple[str, dict[str, Any]]]
    spawns: list[Marker]
    markers: dict[str, Marker]
    surfaces: list[Surface]
    routes: dict[str, dict[str, Any]]
    props: list[LevelProp]
    fixtures: list[tuple[str, dict[str, Any]]] = []
    joints: list[LevelJoint] = []
    models: list[bytes] = []  # Each is stored once, and a mesh's art has its place here.


def store_level(level: Level, art: bool = True) -> StoredLevel:
    routes = {name: route_fields(route) for name, route in level.routes.items()}
    parts, models = _tagged(level.parts, _KINDS), dict[bytes, int]()
    for _, fields in parts:
        if (own := fields.pop("art", None)) and art:
            fields["art"] = msgspec.structs.asdict(own) | {"model": models.setdefault(own.model, len(models))}
    return StoredLevel(
        level.name,
        level.gravity,
        parts,
        list(level.spawns),
        dict(level.markers),
        list(level.surfaces),
        routes,
        list(level.props),
        _tagged(level.fixtures, FIXTURE_KINDS),
        list(level.joints),
        list(models),
    )


def without_paths(stored: StoredLevel) -> StoredLevel:
    """The paths of its props' models mean nothing on another machine."""
    props = [dataclasses.replace(prop, gltf=None) if prop.gltf else prop for prop in stored.props]
    return msgspec.structs.replace(stored, props=props)


def _tagged(items: Iterable[Any], kinds: Mapping[str, type]) -> list[tuple[str, dict[str, Any]]]:
    return [
        (next(name for name, kind in kinds.items() if isinstance(item, kind)), fields_of(item))
        for item in items
    ]


def restore_level(stored: StoredLevel, source: str) -> Level:
    try:
        parts = [_KINDS[kind](**_with_art(fields, stored.models)) for kind, fields in stored.parts]
        routes = {name: Route(**fields) for name, fields in stored.routes.items()}
        fixtures = [FIXTURE_KINDS[kind](**fields) for kind, fields in stored.fixtures]
        made: dict[str, Any] = {"parts": parts, "routes": routes, "fixtures": fixtures}
        given = msgspec.structs.asdict(stored) | made
        del given["models"]
        return Level(**given)
    except (LookupError, TypeError, msgspec.ValidationError, FishtailError) as error:
        raise FileError(f"{source}: its level is not valid: {error}") from None


def _with_art(fields: dict[str, Any], models: list[bytes]) -> dict[str, Any]:
    if (art := fields.get("art")) is None:
        return fields
    return fields | {"art": msgspec.convert(art | {"model": models[art["model"]]}, Art)}


def level_digest(level: Level) -> bytes:
    if level not in _DIGESTS:
        _DIGESTS[level] = hashlib.sha256(encode(without_paths(store_level(level, art=False)))).digest()
    return _DIGESTS[level]
