"""What is in a world: an entry for each vehicle, loose trailer, prop and platform, which gives its rows."""

import functools
import hashlib
from collections.abc import Callable
from typing import Any, cast

import msgspec

from fishtail.collision.shapes import BALL, BARREL, CONE, HULL, ConvexShape
from fishtail.collision.terrain import NO_SURFACE
from fishtail.common.packing import encode
from fishtail.compute.elementary import square
from fishtail.level.props import PropShape
from fishtail.spec.chassis import TrailerSpec
from fishtail.spec.compounds import Shape, ShapeKind
from fishtail.spec.shapes import Point, barrel_hull, box_hull, cone_hull
from fishtail.spec.vehicle import VehicleSpec
from fishtail.vehicle.parameters import Blueprint, blueprint_of, box_inertia, loose_blueprint_of, params_row
from fishtail.vehicle.tables import PLATFORM, PROP, VehicleParams, WheelParams
from fishtail.world.storage.compounds import compound_of

_FORMS = {"box": HULL, "ball": BALL, "barrel": BARREL, "cone": CONE}
_LATER_FIELDS = (
    *("gltf_forward", "air_control", "restitution", "shapes", "coupling", "deck", "kingpin_height", "style"),
    *("motors", "front_geometry", "rear_geometry", "caster", "ackermann"),
    *("camber_stiffness", "pneumatic_trail", "camber", "combined", "aligning"),
)
_BALL_BOUNCE = 0.6
_PROP_DRAG = 1e-3  # 1/m, for a terminal speed of about 100 m/s
_PROP_SPIN_DAMPING = 0.6  # 1/s; it also stands for the rolling resistance that stops a ball


class PropSpec(msgspec.Struct, frozen=True):
    shape: PropShape
    size: Point
    mass: float
    surface: int
    friction: float
    restitution: float | None = None  # or else its shape's own
    shapes: tuple[Shape, ...] | None = None  # of a compound, whose size is that of the box round them
    gltf: str | None = None

    @property
    def parts(self) -> tuple[Shape, ...]:
        """Its `shapes`, or the one that it is."""
        return self.shapes or (Shape(cast(ShapeKind, self.shape), self.size),)


class PlatformSpec(msgspec.Struct, frozen=True):
    size: Point
    surface: int


AnySpec = VehicleSpec | TrailerSpec | PropSpec | PlatformSpec


class Entry(msgspec.Struct, frozen=True):
    id: int
    birth: int  # tells apart the bodies that had this id before and after a rewind
    spec: AnySpec
    group: int = 0
    index: int = -1  # a vehicle's
    trailer_id: int = 0
    colour: str | None = None


def model_paths(spec: AnySpec) -> list[str]:
    """Of its own glTF model and its trailer's."""
    own = [spec.gltf] if not isinstance(spec, PlatformSpec) and spec.gltf else []
    return own + model_paths(spec.trailer) if isinstance(spec, VehicleSpec) and spec.trailer else own


def with_models(spec: AnySpec, change: Callable[[str], str | None]) -> AnySpec:
    """A copy in which the path of each glTF model has gone through `change`."""
    changes: dict[str, Any] = {}
    if not isinstance(spec, PlatformSpec) and spec.gltf:
        changes["gltf"] = change(spec.gltf)
    if isinstance(spec, VehicleSpec) and spec.trailer and spec.trailer.gltf:
        changes["trailer"] = with_models(spec.trailer, change)
    return msgspec.structs.replace(spec, **changes) if changes else spec


@functools.lru_cache(maxsize=256)
def spec_digest(spec: AnySpec) -> bytes:
    """Exported states hold it, so a field that came after format version 1 counts only once it is set.

    A model's path does not count, since it differs between machines.
    """
    return _digest(with_models(spec, lambda _: None))


def _digest(spec: AnySpec) -> bytes:
    return hashlib.sha256(encode(_counted_fields(spec))).digest()


def has_digest(spec: AnySpec, digest: bytes) -> bool:
    """A state of format version 1 counts a model's path, and only the pure slip terms of a `.tir` file."""
    if digest == spec_digest(spec) or not isinstance(spec, VehicleSpec):
        return digest == spec_digest(spec)
    pure = {"measured": dict.fromkeys(("camber", "combined", "aligning"))}
    ends = {end: pure for end in ("front_tyre", "rear_tyre") if getattr(spec, end).measured}
    return digest == _digest(spec.replace(**ends))


def _counted_fields(spec: msgspec.Struct) -> dict[str, Any]:
    defaults = _later_defaults(type(spec))
    return {
        name: _counted_fields(value) if isinstance(value, msgspec.Struct) else value
        for name, value in msgspec.structs.asdict(spec).items()
        if not (name in defaults and value == defaults[name])
    }


@functools.cache
def _later_defaults(kind: Any) -> dict[str, Any]:
    later = _LATER_FIELDS if kind is VehicleSpec else (*_LATER_FIELDS, "gltf")
    return {field.name: field.default for field in msgspec.structs.fields(kind) if field.name in later}


def blueprint_for(spec: AnySpec) -> Blueprint:
    if isinstance(spec, TrailerSpec):
        return loose_blueprint_of(spec)
    return blueprint_of(spec) if isinstance(spec, VehicleSpec) else _wheelless_blueprint(spec)


@functools.lru_cache(maxsize=256)
def _wheelless_blueprint(spec: PropSpec | PlatformSpec) -> Blueprint:
    if isinstance(spec, PlatformSpec):
        shape = ConvexShape(box_hull(spec.size))
        params = params_row(PLATFORM, 1.0, (1.0, 1.0, 1.0), shape)
    elif spec.shape not in _FORMS:
        shape, centre, (x, y, z), turn, thinnest = compound_of(spec.parts)
        params = params_row(PROP, spec.mass, (spec.mass * x, spec.mass * y, spec.mass * z), shape, thinnest)
        params["centre"], params["principal_axes"], params["is_skewed"] = centre * -1.0, turn, turn.w != 1.0
    else:
        inertia = box_inertia(spec.mass, spec.size)
        if spec.shape == "ball":
            moment = spec.mass * square(spec.size[0]) / 10
            shape, inertia = ConvexShape(((0.0, 0.0, 0.0),), spec.size[0] / 2), (moment, moment, moment)
        else:
            shape = ConvexShape(
                {"box": box_hull, "barrel": barrel_hull, "cone": cone_hull}[spec.shape](spec.size)
            )
        # A cone's weight is low: a quarter of the way up.
        rise = spec.size[2] / 4 if spec.shape == "cone" else 0.0
        shape = shape._replace(
            points=tuple((x, y, z + rise) for x, y, z in shape.points), form=_FORMS[spec.shape]
        )
        params = params_row(PROP, spec.mass, inertia, shape)
        params["centre"] = (0.0, 0.0, rise)
    if isinstance(spec, PropSpec):
        bounce = _BALL_BOUNCE * (spec.shape == "ball") if spec.restitution is None else spec.restitution
        params["friction"], params["restitution"] = spec.friction, bounce
        params["air_drag"], params["angular_damping"] = _PROP_DRAG, _PROP_SPIN_DAMPING
    params["surface"] = spec.surface if getattr(spec, "shape", "box") == "box" else NO_SURFACE
    return Blueprint(params, WheelParams.table(0), VehicleParams.table(0), (shape,))
