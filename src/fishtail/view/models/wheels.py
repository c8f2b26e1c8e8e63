"""Wheels, about the y axis. Their spokes show the spin."""

from fishtail.spec.chassis import Axle, ChassisSpec
from fishtail.spec.scale import scale_of
from fishtail.view import palette as p
from fishtail.view.geometry.mesh import MeshBuilder, Point, circle
from fishtail.view.models.parts import wheel_radii
from fishtail.view.palette import Colour

_SIDES = 12


def wheel(chassis: ChassisSpec, axle: Axle, rims: Colour) -> MeshBuilder:
    radius, mesh, scale = axle.wheel_radius or chassis.wheel_radius, MeshBuilder(), scale_of(chassis)
    if "pedals" in getattr(chassis, "features", ()):
        _spoked(mesh, radius)
    elif axle.dual:
        for side in (1, -1):
            _tyre(mesh, radius, side * radius * 0.3, radius * 0.27, rims, scale)
    else:
        _tyre(mesh, radius, 0.0, 0.07 if chassis.single_track else 0.02 * scale + radius * 0.35, rims, scale)
    return mesh


def plain_wheels(chassis: ChassisSpec, rims: Colour) -> MeshBuilder:
    """All of them where they rest, for a model that is seen from afar."""
    mesh = MeshBuilder()
    for axle, (x, radius) in zip(chassis.axles, wheel_radii(chassis), strict=True):
        half = 0.04 if chassis.single_track else radius * (0.57 if axle.dual else 0.4)
        for side in (1, -1) if axle.track else (0,):
            y = side * axle.track / 2
            mesh.rod((x, y - half, radius), (x, y + half, radius), radius * 1.06, p.RUBBER, 8)
            cap = [
                (x + a, y + side * (half + 0.02 * scale_of(chassis)), radius + b)
                for a, b in circle(radius * 0.62, 6)
            ]
            mesh.face(cap, p.shade(rims, 0.8), (0, side or 1, 0))
    return mesh


def _ring(radius: float, y: float) -> list[Point]:
    return [(x, y, z) for x, z in circle(radius, _SIDES)]


def _tyre(mesh: MeshBuilder, radius: float, middle: float, half: float, rims: Colour, scale: float) -> None:
    # The corners stand a little proud, so that the flats do not hover.
    left, right = (_ring(radius * 1.015, middle + side * half) for side in (1, -1))
    for i in range(_SIDES):
        mesh.face((left[i - 1], left[i], right[i], right[i - 1]), p.RUBBER, (left[i][0], 0, left[i][2]))
    for side, outer in ((1, left), (-1, right)):
        inner, hub = (
            _ring(radius * 0.64, middle + side * (half + 0.012 * scale)),
            (0.0, middle + side * (half + 0.02 * scale), 0.0),
        )
        for i in range(_SIDES):
            mesh.face((outer[i - 1], outer[i], inner[i], inner[i - 1]), p.RUBBER, (0, side, 0))
            mesh.face(
                (inner[i - 1], inner[i], hub), p.shade(rims, 0.45) if i % 3 == 0 else rims, (0, side, 0)
            )


def _spoked(mesh: MeshBuilder, radius: float) -> None:
    rim = _ring(radius - 0.015, 0.0)
    for i in range(_SIDES):
        mesh.rod(rim[i - 1], rim[i], 0.03, p.RUBBER)
    for i in range(0, _SIDES // 2, 2):
        mesh.rod(rim[i], rim[i + _SIDES // 2], 0.009, p.CHROME, 3)
