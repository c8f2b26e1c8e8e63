"""A user's glTF model in place of a built one."""

import functools
import math
import re
import warnings
from pathlib import Path
from typing import Any

import numpy as np
from panda3d import core as p3d

from fishtail.common.errors import FileError
from fishtail.spec.chassis import ChassisSpec, TrailerSpec
from fishtail.spec.scale import scale_of
from fishtail.spec.vehicle import VehicleSpec
from fishtail.view.geometry import nodes
from fishtail.view.geometry.arrays import Array
from fishtail.view.geometry.mesh import Point
from fishtail.view.geometry.nodes import NodePath
from fishtail.view.models.gltf_nodes import scene_of
from fishtail.view.models.paints import LIVERIES
from fishtail.view.models.parts import cushions, wheel_radii
from fishtail.view.models.people import occupant
from fishtail.view.models.props import box_round
from fishtail.view.models.repainting import repaint
from fishtail.view.models.vehicle_model import VehicleModel, built_model
from fishtail.view.palette import Colour
from fishtail.world.storage.entries import PropSpec

_WHEEL_NAME = re.compile(r"(?!.*(steering|spare)).*(wheel|tyre|tire)", re.IGNORECASE)
_FRONT = re.compile(r"front|(?<![a-z])(f[lr]?|[lr]f)(?![a-z])", re.IGNORECASE)
_REAR = re.compile(r"rear|back|(?<![a-z])([rb][lr]|l[rb]|rb)(?![a-z])", re.IGNORECASE)
_ON_END = 1.5  # A model this much taller than it is long and wide was exported with z up.
_WIDEST = 1.3  # times its hull, which leaves room for mirrors
_LOWEST_ROOF, _ROOF_THICKNESS = 0.45, 0.06  # m; the first is over a cushion

ModelledSpec = VehicleSpec | TrailerSpec | PropSpec


def imported_model(spec: ModelledSpec, colour: Colour | None = None, occupants: int = 0) -> VehicleModel:
    """The file is read again whenever it has changed."""
    path = Path(spec.gltf or "")
    try:
        modified = path.stat().st_mtime_ns
    except (OSError, ValueError) as error:
        raise FileError(f"{path}: cannot read the model: {getattr(error, 'strerror', error)}") from None
    return _fitted(spec, colour, occupants, modified)


@functools.lru_cache(maxsize=32)
def _loaded(path: Path, _modified: int) -> NodePath:
    return scene_of(path)


@functools.lru_cache(maxsize=256)
def _fitted(spec: ModelledSpec, colour: Colour | None, occupants: int, modified: int) -> VehicleModel:
    model = VehicleModel(p3d.NodePath("model"), [], (0.0, 0.0, 0.0))
    fitted = model.shut.attach_new_node("fitted")
    scene = _loaded(Path(spec.gltf or ""), modified).copy_to(fitted)
    model.shut.set_state(scene.get_state())
    if isinstance(spec, PropSpec):
        _stretch_to_prop(fitted, scene, spec)
    else:
        _scale_to_chassis(model, fitted, scene, spec)
    if colour:
        repaint(model.shut, colour)
    if isinstance(spec, VehicleSpec):
        _seat_people(model, spec, occupants)
    return model


def _bounds(fitted: NodePath, spec: ModelledSpec, axes: slice) -> tuple[Array, Array]:
    """It must have a size along one of the `axes`."""
    low, high = map(np.array, fitted.get_tight_bounds(fitted.parent) or (p3d.Point3(), p3d.Point3()))
    if not 1e-6 < (high - low)[axes].max() < math.inf:
        raise FileError(f"{Path(spec.gltf or '')}: there is nothing to draw in its scene")
    return low, high


def _stretch_to_prop(fitted: NodePath, scene: NodePath, spec: PropSpec) -> None:
    scene.set_mat(_facing("x"))
    (low, high), (near, far) = _bounds(fitted, spec, slice(3)), box_round(spec)
    scale = (far - near) / np.maximum(high - low, 1e-6)
    fitted.set_scale(*scale)
    fitted.set_pos(*((near + far) - (low + high) * scale) / 2)


def _scale_to_chassis(
    model: VehicleModel, fitted: NodePath, scene: NodePath, spec: VehicleSpec | TrailerSpec
) -> None:
    scene.set_mat(_facing(spec.gltf_forward or _forward_axis(scene, spec)))
    low, high = _bounds(fitted, spec, slice(1))
    # A trailer's model has its drawbar.
    tail, nose = -spec.length / 2, max(spec.length / 2, getattr(spec, "kingpin_x", 0.0))
    size = (nose - tail) / (high[0] - low[0])
    fitted.set_scale(size)
    fitted.set_pos(tail - low[0] * size, -(low[1] + high[1]) / 2 * size, -low[2] * size)
    _take_wheels(model, spec)
    if (width := (high[1] - low[1]) * size) > _WIDEST * spec.width and not spec.single_track:
        warnings.warn(
            f"{Path(spec.gltf or '')}: at a length of {spec.length:g} m it is {width:.2f} m wide, and its "
            f"hull only {spec.width:g} m, so it will be seen to sink into things; change width or length",
            stacklevel=1,
        )
    if isinstance(spec, VehicleSpec):
        x, _, z = built_model(spec, LIVERIES["limo"], 0).eye
        model.eye = (x, 0.0, max(z, (high[2] - low[2]) * size + 0.15))


def _seat_people(model: VehicleModel, spec: VehicleSpec, occupants: int) -> None:
    """They sit in the spec's seats, and are made small enough for the model's roof."""
    root = model.shut
    holders = root.find_all_matches("**/+GeomNode")
    corners = np.concatenate([np.zeros((0, 3, 3)), *(nodes.triangles_in(root, each) for each in holders)])
    model.ceilings = tuple(_ceiling(corners, cushion) for cushion in cushions(spec))
    for seat in range(min(occupants, len(spec.seats)) if scale_of(spec) == 1 else 0):
        nodes.solid(occupant(spec, seat, model.ceilings[seat]), "occupant").reparent_to(root)


def _ceiling(corners: Array, cushion: Point) -> float:
    """The model's top over a seat. Where that is low, the seat is in the open."""
    flat = corners[:, :, :2] - cushion[:2]
    following, last = np.roll(flat, -1, axis=1), np.roll(flat, -2, axis=1)
    # Barycentric weights of the point over the cushion.
    weights = following[..., 0] * last[..., 1] - following[..., 1] * last[..., 0]
    totals = weights.sum(axis=1)
    is_over = (weights * totals[:, None] >= 0).all(axis=1) & (np.abs(totals) > 1e-12)
    top = ((weights * corners[:, :, 2]).sum(axis=1)[is_over] / totals[is_over]).max(initial=-math.inf)
    return float(top) - _ROOF_THICKNESS if top > cushion[2] + _LOWEST_ROOF else math.inf


def _forward_axis(scene: NodePath, spec: ChassisSpec) -> str:
    """From the rear wheels to the front ones if their names tell. Or else along the model, as the spec is."""
    wheels = _wheels(scene)
    ends = [[_centre(node, scene) for node in wheels if end.search(node.name)] for end in (_FRONT, _REAR)]
    if all(ends) and (ahead := np.mean(ends[0], axis=0) - np.mean(ends[1], axis=0)).any():
        axis = int(np.abs(ahead).argmax())
        return "-" * int(ahead[axis] < 0) + "xyz"[axis]
    low, high = scene.get_tight_bounds() or (p3d.Point3(), p3d.Point3())
    x, y, z = high - low
    if y > _ON_END * max(x, z):
        return "-y"
    return "x" if x > z and spec.length > spec.width else "z"


def _facing(forward: str) -> Any:
    """The turn that takes that axis of the file to x. Up is y, as in glTF, unless the model lies along y."""
    ahead = np.eye(3)["xyz".index(forward[-1])] * (-1 if forward[0] == "-" else 1)
    up = np.eye(3)[2 if forward[-1] == "y" else 1]
    return p3d.Mat4(p3d.Mat3(*np.column_stack([ahead, np.cross(up, ahead), up]).ravel()))


def _centre(node: NodePath, frame: NodePath) -> Any:
    return sum(node.get_tight_bounds(frame), p3d.Vec3()) / 2


def _wheels(root: NodePath) -> list[NodePath]:
    named = [
        node
        for node in root.find_all_matches("**")
        if _WHEEL_NAME.match(node.name) and node.get_tight_bounds()
    ]
    return [
        node for node in named if not any(other != node and other.is_ancestor_of(node) for other in named)
    ]


def _take_wheels(model: VehicleModel, spec: ChassisSpec) -> None:
    """If the model names as many wheels as the spec has, they steer, spin and ride where they are."""
    root = model.shut
    found = _wheels(root)
    if len(found) != spec.wheel_count:
        return
    hubs = [(_centre(node, root), node) for node in found]
    hubs.sort(key=lambda each: -each[0].x)
    offsets = []
    for axle, (x, radius) in zip(spec.axles, wheel_radii(spec), strict=True):
        places = (axle.track / 2, -axle.track / 2) if axle.track else (0.0,)
        on_axle, hubs = sorted(hubs[: len(places)], key=lambda each: -each[0].y), hubs[len(places) :]
        for y, (hub, node) in zip(places, on_axle, strict=True):
            holder = root.attach_new_node("tyre")
            holder.set_pos(hub)
            node.wrt_reparent_to(holder)
            holder.detach_node()
            holder.clear_transform()
            holder.set_state(root.get_state())
            model.wheels.append(holder)
            offsets.append(np.subtract(tuple(hub), (x, y, radius)))
    model.hub_offsets = np.array(offsets)
