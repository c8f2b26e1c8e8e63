"""Differentials. An open one only shares out torque; the others also hold their two sides together."""

from fishtail.compute.kernels import kernel
from fishtail.compute.records import Table
from fishtail.compute.simd import LANES, total, where
from fishtail.compute.simd_records import packed, packed_row
from fishtail.compute.vectors import clamp
from fishtail.vehicle.sim.tables import Coupling, SimParams, WheelScratch
from fishtail.vehicle.tables import WheelContact, WheelParams


@kernel
def is_limited(coupling: Coupling) -> bool:
    return coupling.preload + coupling.locking > 0.0


@kernel
def hold_axles(
    setup: SimParams, mounts: Table[WheelParams], corners: Table[WheelScratch], drive: float, dt: float
) -> None:
    """`drive` is the angular impulse that all the driven wheels have just shared."""
    for i in range(len(mounts) - 1):
        coupling = setup.front_coupling if mounts[i].front else setup.rear_coupling
        if mounts[i].position[1] > 0.0 and is_limited(coupling):
            left, right = packed_row(corners, i), packed_row(corners, i + 1)
            most = _capacity(coupling, 2.0 * left.drive_share * drive, dt)
            across = clamp((left.spin - right.spin) / (left.mobility + right.mobility), -most, most)
            left.spin -= across * left.mobility
            right.spin += across * right.mobility


@kernel
def hold_centre(
    setup: SimParams, patches: Table[WheelContact], corners: Table[WheelScratch], drive: float, dt: float
) -> None:
    lead = mobility = 0.0
    for first in range(0, len(corners), LANES):
        corner = packed(corners, first)
        share = _centre_share(packed(patches, first), corner)
        lead += total(share * corner.spin)
        mobility += total(share * share * corner.mobility)
    most = _capacity(setup.centre_coupling, drive, dt)
    across = clamp(lead / mobility, -most, most)
    for first in range(0, len(corners), LANES):
        corner = packed(corners, first)
        corner.spin -= across * _centre_share(packed(patches, first), corner) * corner.mobility


@kernel
def _centre_share(patch: WheelContact, corner: WheelScratch) -> float:
    return where(patch.front, corner.axle_share, -corner.axle_share)


@kernel
def _capacity(coupling: Coupling, drive: float, dt: float) -> float:
    """What moves from one side to the other, which is half of the difference between them."""
    return 0.5 * (coupling.preload * dt + coupling.locking * abs(drive))
