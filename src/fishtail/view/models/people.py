"""The people who are built into a model, where a world has none of its own."""

import numpy as np

from fishtail.city.state.tables import PEDESTRIAN
from fishtail.spec.vehicle import VehicleSpec
from fishtail.view.geometry.box_batch import FACES, box_corners
from fishtail.view.geometry.mesh import MeshBuilder
from fishtail.view.people.postures import seated
from fishtail.view.people.skeleton import SIZES, limbs, outfit


def occupant(spec: VehicleSpec, seat: int, ceiling: float) -> MeshBuilder:
    mesh, place = MeshBuilder(), seated(spec, seat, ceiling)
    (starts,), (ends,) = limbs(place.alive[None])
    corners = box_corners(starts, ends, np.array([0.0, 1.0, 0.0]), SIZES)[0] * place.scale + place.cushion
    for box, colour in zip(corners.transpose(1, 0, 2), outfit(PEDESTRIAN, seat).tolist(), strict=True):
        for face in box[FACES].tolist():
            mesh.face([tuple(point) for point in face], tuple(colour))
    return mesh
