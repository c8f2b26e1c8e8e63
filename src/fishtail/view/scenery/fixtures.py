"""A level's fixtures that stand still: ladders, the frames of lifts, garages' signs and safe zones' edges."""

import numpy as np

from fishtail.level.fixtures import Fixture, Garage, Ladder, Lift, SafeZone
from fishtail.view import palette as p
from fishtail.view.geometry.lettering import write
from fishtail.view.geometry.mesh import UP, MeshBuilder, about, placed, rectangle
from fishtail.view.scenery.batches import SceneryBatches

_RUNG = 0.3  # m
_HEADROOM = 2.6


def add_fixture(batches: SceneryBatches, fixture: Fixture) -> None:
    mesh = MeshBuilder()
    if isinstance(fixture, Ladder):
        mesh.pair((-0.12, -0.05), about(0.27, 0.025), (0, fixture.height + 0.9), p.YELLOW)
        for z in np.arange(_RUNG, fixture.height, max(_RUNG, fixture.height / 200)).tolist():
            mesh.box((-0.11, -0.06), about(0, 0.25), about(z, 0.02), p.TRIM)
    elif isinstance(fixture, Lift):
        x, y, top = fixture.size[0] / 2 + 0.09, fixture.size[1] / 2 + 0.09, fixture.stops[-1] + _HEADROOM
        for end in (x, -x):
            mesh.pair(about(end, 0.07), about(y, 0.07), (0, top), p.RED)
            mesh.box(about(end, 0.07), about(0, y), (top - 0.2, top), p.RED)
        mesh.pair(about(0, x), about(y, 0.07), (top - 0.2, top), p.RED)
    elif isinstance(fixture, SafeZone):
        x, y = fixture.size[0] / 2, fixture.size[1] / 2
        for side in (1, -1):
            mesh.face(rectangle(about(0, x), about(side * y, 0.12), 0.03), p.MINT, UP)
            mesh.face(rectangle(about(side * x, 0.12), about(0, y), 0.03), p.MINT, UP)
    elif isinstance(fixture, Garage):
        _garage(mesh, fixture)
    if mesh:
        batches.solids(fixture.at).add(mesh, placed(fixture.at, fixture.heading))


def _garage(mesh: MeshBuilder, garage: Garage) -> None:
    """A painted bay, and a sign over the end that a car drives in by."""
    x, y, top = garage.size[0] / 2, garage.size[1] / 2, garage.size[2]
    colour, text = (p.GREEN, "RESPRAY") if garage.kind == "respray" else (p.BLUE, "PARKING")
    for side in (1, -1):
        mesh.box(about(0, x), about(side * (y - 0.5), 0.2), (0, 0.13), colour)
    mesh.box((-x - 0.7, -x - 0.5), about(0, 4.2), (top, top + 1.7), colour)
    write(mesh, text, (-x - 0.76, 0, top + 0.85), (-1, 0, 0), 1.2, p.WHITE)
