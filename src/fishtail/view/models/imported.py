"""A user's glTF model in place of a built one."""

import functools
import math
import re
from pathlib import Path

import numpy as np
from panda3d import core as p3d

from fishtail.common.errors import FileError
from fishtail.spec.vehicle import VehicleSpec
from fishtail.view.models.building import Model, built_model
from fishtail.view.models.kit import wheel_radii
from fishtail.view.models.paints import LIVERIES
from fishtail.view.nodes import NodePath

MAX_MODEL_BYTES = 256 * 2**20

_WHEEL_NAME = re.compile(r"(?!.*(steering|spare)).*(wheel|tyre|tire)", re.IGNORECASE)


def imported_model(spec: VehicleSpec) -> Model:
    """Scaled to the spec's length, with its lowest point on the ground. glTF's front, +z, is the nose."""
    path = Path(spec.gltf or "")
    try:
        status = path.stat()
    except (OSError, ValueError) as error:
        raise FileError(f"{path}: cannot read the model: {getattr(error, 'strerror', error)}") from None
    if status.st_size > MAX_MODEL_BYTES:
        raise FileError(f"{path}: larger than the limit of {MAX_MODEL_BYTES // 2**20} MiB")
    root = p3d.NodePath("model")
    fitted = root.attach_new_node("fitted")
    _loaded(path, status.st_mtime_ns).copy_to(fitted).wrt_reparent_to(fitted)
    fitted.set_h(90)
    low, high = fitted.get_tight_bounds(root) or (p3d.Point3(), p3d.Point3())
    if not 1e-6 < high.x - low.x < math.inf:
        raise FileError(f"{path}: there is nothing to draw in its scene")
    scale = spec.length / (high.x - low.x)
    fitted.set_scale(scale)
    fitted.set_pos(-(low.x + high.x) / 2 * scale, -(low.y + high.y) / 2 * scale, -low.z * scale)
    root.set_attrib(p3d.RescaleNormalAttrib.make(p3d.RescaleNormalAttrib.M_normalize))
    x, _, z = built_model(spec, LIVERIES["limo"], 0).eye
    model = Model(root, [], (x, 0.0, max(z, (high.z - low.z) * scale + 0.15)))
    _take_wheels(model, spec)
    return model


@functools.lru_cache(maxsize=32)
def _loaded(path: Path, _modified: int) -> NodePath:
    import gltf

    settings = gltf.GltfSettings(no_srgb=True, legacy_materials=True, skip_animations=True)
    try:
        scene = p3d.NodePath(gltf.load_model(p3d.Filename.from_os_specific(str(path)), settings))
    except Exception as error:  # The loader checks nothing, and fails in whatever way the damage leads to.
        raise FileError(
            f"{path}: not a usable glTF model: {str(error)[:200] or type(error).__name__}"
        ) from None
    for material in scene.find_all_materials():
        material.ambient = material.diffuse
    for intruder in (*scene.find_all_matches("**/+Light"), *scene.find_all_matches("**/+LensNode")):
        intruder.remove_node()
    scene.clear_light()
    return scene


def _take_wheels(model: Model, spec: VehicleSpec) -> None:
    """If the model names as many wheels as the spec has, they steer, spin and ride where they are."""
    root = model.shut
    named = [
        node
        for node in root.find_all_matches("**")
        if _WHEEL_NAME.match(node.name) and node.get_tight_bounds()
    ]
    found = [
        node for node in named if not any(other != node and other.is_ancestor_of(node) for other in named)
    ]
    if len(found) != spec.wheel_count:
        return
    hubs = [(sum(node.get_tight_bounds(root), p3d.Vec3()) / 2, node) for node in found]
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
