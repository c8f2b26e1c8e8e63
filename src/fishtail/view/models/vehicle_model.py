"""From a spec to nodes. The kind of body follows from the spec's figures, so users' vehicles get one too."""

import functools
import math
from collections.abc import Callable
from dataclasses import dataclass, field

from panda3d import core as p3d

from fishtail.spec.chassis import ChassisSpec, TrailerSpec
from fishtail.spec.scale import scale_of
from fishtail.spec.vehicle import VehicleSpec
from fishtail.view import palette
from fishtail.view.geometry import nodes
from fishtail.view.geometry.arrays import Array
from fishtail.view.geometry.mesh import MeshBuilder, Point, area_vector, placed, scaled
from fishtail.view.geometry.nodes import NodePath
from fishtail.view.models import bikes, cars, open_frames, racers, trailers, trucks
from fishtail.view.models.denting import remove_named_bumpers
from fishtail.view.models.parts import Leaf, ModelParts, Paint, Panel
from fishtail.view.models.people import occupant
from fishtail.view.models.wheels import plain_wheels, wheel

_DISTANT_GLASS = palette.rgb(0x4A6076)
_MIN_AREA = 0.012  # m^2 of a polygon that can be made out from afar
_BUS_SEATS = 9
_VAN_CABIN = 0.9  # m of height
_TRUCK_WIDTH = 2.3


@dataclass
class VehicleModel:
    """Nodes for any number of vehicles to share, with z from the ground."""

    shut: NodePath
    wheels: list[NodePath]
    eye: Point
    switched: dict[str, NodePath] = field(default_factory=dict)  # shown only while they are on
    parts: ModelParts | None = None
    distant: Callable[[], NodePath] | None = None
    hub_offsets: Array | float = 0.0  # from where the spec has its wheels
    ceilings: tuple[float, ...] = ()  # over each seat of an imported one

    def headroom(self, seat: int) -> float:
        return self.parts.headroom if self.parts else self.ceilings[seat]

    def stripped(self, lost: frozenset[int]) -> NodePath:
        """A copy of `shut` without the bumpers at those ends."""
        if lost and self.parts:
            return _assemble(self.parts.without_bumpers(lost), self.parts.leaves)
        copy = self.shut.copy_to(p3d.NodePath("copy"))
        remove_named_bumpers(copy, lost)
        return copy

    def opened(self, lost: frozenset[int] = frozenset()) -> tuple[NodePath, list[tuple[Leaf, NodePath]]]:
        """The body without its doors, and a node at the hinge of each."""
        assert self.parts
        body, hinges = _assemble(self.parts.without_bumpers(lost), []), []
        for leaf in self.parts.leaves:
            hinge, moved = body.attach_new_node(f"door {leaf.door}"), Panel()
            hinge.set_pos(*leaf.hinge)
            moved.body.add(leaf.body, placed(scaled(leaf.hinge, -1)))
            moved.glass.add(leaf.glass, placed(scaled(leaf.hinge, -1)))
            nodes.solid(moved.body).reparent_to(hinge)
            nodes.glazing(moved.glass).reparent_to(hinge)
            hinges.append((leaf, hinge))
        return body, hinges


@functools.lru_cache(maxsize=256)
def built_model(spec: VehicleSpec | TrailerSpec, paint: Paint, occupants: int) -> VehicleModel:
    parts = _filled(ModelParts(), spec, paint, occupants)
    switched = {
        "brake": parts.brake_lamps,
        "boost": parts.flames,
        "left": parts.beacons[0],
        "right": parts.beacons[1],
    }
    lamps = {name: nodes.glowing(mesh, f"{name} light") for name, mesh in switched.items() if mesh}
    for name in ("left", "right"):
        if name in lamps:
            nodes.see_through(lamps[name])
    distant = functools.cache(lambda: _distant(spec, paint, occupants))
    return VehicleModel(
        _assemble(parts, parts.leaves), built_wheels(spec, paint), parts.eye, lamps, parts, distant
    )


def _filled(parts: ModelParts, spec: VehicleSpec | TrailerSpec, paint: Paint, occupants: int) -> ModelParts:
    if isinstance(spec, TrailerSpec):
        has_drawbar = spec.kingpin_x > spec.length / 2 or spec.deck
        (trailers.build_drawbar_trailer if has_drawbar else trucks.build_trailer)(parts, spec, paint)
        return parts
    _builder_for(spec)(parts, spec, paint)
    if spec.deck:
        trailers.build_deck(parts, spec, paint)
    for seat in range(min(occupants, len(spec.seats)) if scale_of(spec) == 1 else 0):
        (parts.detail if spec.doors else parts.body).add(occupant(spec, seat, parts.headroom))
    return parts


def _distant(spec: VehicleSpec | TrailerSpec, paint: Paint, occupants: int) -> NodePath:
    """One draw call: no underside, nothing behind its dark glass, and wheels that do not turn."""
    parts, mesh = _filled(ModelParts(coarse=True), spec, paint, occupants), plain_wheels(spec, paint.rims)
    parts.body.add(parts.lamps)
    for panel in (parts, *parts.leaves):
        for polygon, colour in zip(panel.body.polygons, panel.body.colours, strict=True):
            area = area_vector(polygon)
            if colour != palette.INTERIOR and math.hypot(*area) > max(
                _MIN_AREA * scale_of(spec) ** 2, -1.2 * area[2]
            ):
                mesh.face(polygon, colour)
        for polygon in panel.glass.polygons:
            mesh.face(polygon, _DISTANT_GLASS)
    return nodes.solid(mesh, "distant")


def built_wheels(spec: ChassisSpec, paint: Paint) -> list[NodePath]:
    axles = [(nodes.solid(wheel(spec, axle, paint.rims), "tyre"), axle) for axle in spec.axles]
    return [node for node, axle in axles for _ in range(2 if axle.track else 1)]


def _builder_for(spec: VehicleSpec) -> Callable[[ModelParts, VehicleSpec, Paint], None]:
    if spec.single_track:
        return bikes.build_bike
    if scale_of(spec) < 1:
        return racers.build_model_car
    if not spec.doors and len(spec.seats) == 1 and spec.downforce_area > 0:
        return racers.build_single_seater
    if not spec.doors or not spec.cabin:
        radii = [axle.wheel_radius or spec.wheel_radius for axle in spec.axles]
        return open_frames.build_tractor if radii[-1] > 1.3 * radii[0] else open_frames.build_buggy
    if spec.cabin.height < _VAN_CABIN:
        return cars.build_car
    if len(spec.seats) >= _BUS_SEATS:
        return cars.build_bus
    return trucks.build_truck if spec.trailer or spec.width >= _TRUCK_WIDTH else cars.build_van


def _assemble(parts: ModelParts, leaves: list[Leaf]) -> NodePath:
    root = p3d.NodePath("model")
    nodes.solid(MeshBuilder(parts.body, parts.detail, *(leaf.body for leaf in leaves)), "body").reparent_to(
        root
    )
    nodes.glazing(MeshBuilder(parts.glass, *(leaf.glass for leaf in leaves))).reparent_to(root)
    nodes.glowing(parts.lamps, "lamps").reparent_to(root)
    return root
