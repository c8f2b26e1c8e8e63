"""Wheels, about the y axis. Their spokes show the spin."""

from fishtail.spec.chassis import Axle, ChassisSpec
from fishtail.view import palette as p
from fishtail.view.mesh import Mesh, Point, circle
from fishtail.view.palette import Colour

_SIDES = 12


def wheel(chassis: ChassisSpec, axle: Axle, rims: Colour) -> Mesh:
    radius, mesh = axle.wheel_radius or chassis.wheel_radius, Mesh()
    if "pedals" in getattr(chassis, "features", ()):
        _spoked(mesh, radius)
    elif axle.dual:
        for side in (1, -1):
            _tyre(mesh, radius, side * radius * 0.3, radius * 0.27, rims)
    else:
        _tyre(mesh, radius, 0.0, 0.07 if chassis.single_track else 0.02 + radius * 0.31, rims)
    return mesh


def _ring(radius: float, y: float) -> list[Point]:
    return [(x, y, z) for x, z in circle(radius, _SIDES)]


def _tyre(mesh: Mesh, radius: float, middle: float, half: float, rims: Colour) -> None:
    # The corners stand a little proud, so that the flats do not hover.
    left, right = (_ring(radius * 1.015, middle + side * half) for side in (1, -1))
    for i in range(_SIDES):
        mesh.face((left[i - 1], left[i], right[i], right[i - 1]), p.RUBBER, (left[i][0], 0, left[i][2]))
    for side, outer in ((1, left), (-1, right)):
        inner, hub = _ring(radius * 0.64, middle + side * (half + 0.012)), (0.0, middle + side * (half + 0.02), 0.0)
        for i in range(_SIDES):
            mesh.face((outer[i - 1], outer[i], inner[i], inner[i - 1]), p.RUBBER, (0, side, 0))
            mesh.face((inner[i - 1], inner[i], hub), p.shade(rims, 0.45) if i % 3 == 0 else rims, (0, side, 0))


def _spoked(mesh: Mesh, radius: float) -> None:
    rim = _ring(radius - 0.015, 0.0)
    for i in range(_SIDES):
        mesh.rod(rim[i - 1], rim[i], 0.03, p.RUBBER)
    for i in range(0, _SIDES // 2, 2):
        mesh.rod(rim[i], rim[i + _SIDES // 2], 0.009, p.CHROME, 3)
