"""A user's glTF model in place of a built one."""

import functools
import math
import re
from pathlib import Path
from typing import Any

import numpy as np
from panda3d import core as p3d

from fishtail.common.errors import FileError
from fishtail.spec.vehicle import VehicleSpec
from fishtail.view.geometry.nodes import NodePath
from fishtail.view.models.gltf_nodes import scene_of
from fishtail.view.models.paints import LIVERIES
from fishtail.view.models.parts import wheel_radii
from fishtail.view.models.vehicle_model import VehicleModel, built_model

_WHEEL_NAME = re.compile(r"(?!.*(steering|spare)).*(wheel|tyre|tire)", re.IGNORECASE)
_FRONT = re.compile(r"front|(?<![a-z])(f[lr]?|[lr]f)(?![a-z])", re.IGNORECASE)
_REAR = re.compile(r"rear|back|(?<![a-z])([rb][lr]|l[rb]|rb)(?![a-z])", re.IGNORECASE)
_ON_END = 1.5  # A model this much taller than it is long and wide was exported with z up.


def imported_model(spec: VehicleSpec) -> VehicleModel:
    """Scaled to the spec's length, with its lowest point on the ground."""
    path = Path(spec.gltf or "")
    try:
        status = path.stat()
    except (OSError, ValueError) as error:
        raise FileError(f"{path}: cannot read the model: {getattr(error, 'strerror', error)}") from None
    root = p3d.NodePath("model")
    fitted = root.attach_new_node("fitted")
    scene = _loaded(path, status.st_mtime_ns).copy_to(fitted)
    scene.set_mat(_facing(spec.gltf_forward or _forward_axis(scene, spec)))
    low, high = fitted.get_tight_bounds(root) or (p3d.Point3(), p3d.Point3())
    if not 1e-6 < high.x - low.x < math.inf:
        raise FileError(f"{path}: there is nothing to draw in its scene")
    scale = spec.length / (high.x - low.x)
    fitted.set_scale(scale)
    fitted.set_pos(-(low.x + high.x) / 2 * scale, -(low.y + high.y) / 2 * scale, -low.z * scale)
    root.set_attrib(p3d.RescaleNormalAttrib.make(p3d.RescaleNormalAttrib.M_normalize))
    x, _, z = built_model(spec, LIVERIES["limo"], 0).eye
    model = VehicleModel(root, [], (x, 0.0, max(z, (high.z - low.z) * scale + 0.15)))
    _take_wheels(model, spec)
    return model


@functools.lru_cache(maxsize=32)
def _loaded(path: Path, _modified: int) -> NodePath:
    return scene_of(path)


def _forward_axis(scene: NodePath, spec: VehicleSpec) -> str:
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


def _take_wheels(model: VehicleModel, spec: VehicleSpec) -> None:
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
