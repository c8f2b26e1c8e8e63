"""Symmetric systems of three equations, put together one force at a time."""

from typing import NamedTuple

from fishtail.compute.expressions import multiply_add
from fishtail.compute.kernels import kernel
from fishtail.compute.simd import total
from fishtail.compute.vectors import ZERO, Vec3, add_scaled, cross, dot


class Equations(NamedTuple):
    """The rows of a matrix, and the right-hand side."""

    first: Vec3
    second: Vec3
    third: Vec3
    load: Vec3


NO_FORCES = Equations(ZERO, ZERO, ZERO, ZERO)


@kernel
def diagonal(entries: Vec3, load: Vec3) -> Equations:
    return Equations(Vec3(entries.x, 0.0, 0.0), Vec3(0.0, entries.y, 0.0), Vec3(0.0, 0.0, entries.z), load)


@kernel
def with_force(system: Equations, row: Vec3, force: float, slope: float) -> Equations:
    """Add a force along `row` that falls by `slope` for each unit of speed gained along it."""
    first, second, third, load = system
    x, y, z = row * slope
    first = add_scaled(first, row, x)
    second = Vec3(first.y, multiply_add(y, row.y, second.y), multiply_add(y, row.z, second.z))
    third = Vec3(first.z, second.z, multiply_add(z, row.z, third.z))
    return Equations(first, second, third, add_scaled(load, row, force))


@kernel
def with_lanes(system: Equations, lanes: Equations) -> Equations:
    """Add what four wheels have put together, each in its lane."""
    first, second, third, load = total(lanes)
    return Equations(system.first + first, system.second + second, system.third + third, system.load + load)


@kernel
def solve(system: Equations) -> Vec3:
    first, second, third, load = system
    a, b, c = cross(second, third), cross(third, first), cross(first, second)
    return Vec3(dot(a, load), dot(b, load), dot(c, load)) * (1.0 / dot(first, a))
