"""The pieces that a model is made of, before they become nodes. Here z is from the ground, at rest."""

import math
from dataclasses import dataclass, field, replace

from fishtail.spec.chassis import ChassisSpec
from fishtail.view import palette
from fishtail.view.geometry.mesh import MeshBuilder, Point, Polygon, Span, inset
from fishtail.view.palette import Colour

DOOR_SWING = math.radians(65)


@dataclass(frozen=True)
class Paint:
    body: Colour
    roof: Colour
    doors: Colour | None = None
    band: Colour | None = None
    chequered: bool = False
    stripes: Colour | None = None
    bumpers: Colour = palette.TRIM
    rims: Colour = palette.CHROME


@dataclass
class Panel:
    """Bodywork, and the glass in it."""

    body: MeshBuilder = field(default_factory=MeshBuilder)
    glass: MeshBuilder = field(default_factory=MeshBuilder)

    def window(
        self, outline: Polygon, facing: Point, frame: Colour, glass: Colour | None, border: float
    ) -> None:
        """A framed pane, or a blank panel if there is no glass or no room for it."""
        inner = inset(outline, border) if glass else None
        if inner is None or glass is None:
            self.body.sheet(outline, frame, facing, palette.INTERIOR)
            return
        self.glass.face(inner, glass, facing)
        for i in range(len(outline)):
            self.body.sheet(
                (outline[i - 1], outline[i], inner[i], inner[i - 1]), frame, facing, palette.INTERIOR
            )


@dataclass
class Leaf(Panel):
    """A door, or half of a double one. It opens by turning `swing` about `axis` through `hinge`."""

    door: str = ""
    hinge: Point = (0.0, 0.0, 0.0)
    swing: float = 0.0
    axis: Point = (0.0, 0.0, 1.0)


@dataclass
class ModelParts(Panel):
    detail: MeshBuilder = field(default_factory=MeshBuilder)  # left out from afar
    lamps: MeshBuilder = field(default_factory=MeshBuilder)
    brake_lamps: MeshBuilder = field(default_factory=MeshBuilder)
    beacons: tuple[MeshBuilder, MeshBuilder] = field(
        default_factory=lambda: (MeshBuilder(), MeshBuilder())
    )  # left and right, when lit
    flames: MeshBuilder = field(default_factory=MeshBuilder)
    leaves: list[Leaf] = field(default_factory=list)
    eye: Point = (0.0, 0.0, 1.0)  # of the bonnet camera
    coarse: bool = False  # for a model that is only seen from afar
    headroom: float = math.inf  # the height of the ceiling
    bumpers: dict[int, range] = field(default_factory=dict)  # polygons of `body`, by end: 1 or -1

    def bumper(self, x: Span, y: Span, z: Span, colour: Colour) -> None:
        first = len(self.body)
        self.body.box(x, y, z, colour)
        self.bumpers[1 if x[0] > 0 else -1] = range(first, len(self.body))

    def without_bumpers(self, ends: frozenset[int]) -> "ModelParts":
        lost, body = {row for end in ends for row in self.bumpers.get(end, ())}, MeshBuilder()
        for row, face in enumerate(zip(self.body.polygons, self.body.colours, strict=True)):
            if row not in lost:
                body.face(*face)
        return replace(self, body=body)

    def tail_lamps(self, x: float, y: tuple[float, float], z: tuple[float, float]) -> None:
        self.lamps.pair((x - 0.02, x + 0.05), y, z, palette.TAIL_LAMP)
        grown = (y[0] - 0.012, y[1] + 0.012), (z[0] - 0.012, z[1] + 0.012)
        self.brake_lamps.pair((x - 0.035, x + 0.05), *grown, palette.BRAKE_LAMP)

    def exhaust(self, at: Point, size: float = 1.0) -> None:
        x, y, z = at
        self.detail.rod((x + 0.25, y, z), (x - 0.06, y, z), 0.055 * size, palette.CHROME, 6)
        for start, end, radius, colour in (
            (0.06, 0.3, 0.05, palette.rgb(0xBFE4FF)),
            (0.3, 1.1, 0.115, palette.rgb(0xFFA028)),
        ):
            tip = 2.3 if radius < 0.1 else 0.05
            self.flames.rod((x - start * size, y, z), (x - end * size, y, z), radius * size, colour, 6, tip)


def wheel_radii(chassis: ChassisSpec) -> list[tuple[float, float]]:
    """Each axle's x and radius."""
    return [(axle.x, axle.wheel_radius or chassis.wheel_radius) for axle in chassis.axles]


def cushions(chassis: ChassisSpec) -> list[Point]:
    seats = getattr(chassis, "seats", ())
    return [(x, y, z + chassis.ride_height) for x, y, z in (seat.at for seat in seats)]
