"""Suspension geometry: how a wheel steers and leans as it rises and the body rolls, and what its links bear.

A roll centre at the height h, for a wheel at y to the left, makes its contact patch move left by h / y for
each metre that it rises. By virtual work its links then bear -Fy h / y of its load, and its spring the rest.
"""

from fishtail.compute.kernels import kernel
from fishtail.compute.simd import where
from fishtail.compute.vectors import Vec3, add_scaled, clamp, dot
from fishtail.vehicle.sim.curves import cosine_of_arctangent
from fishtail.vehicle.sim.tables import Linkage, WheelScratch
from fishtail.vehicle.tables import WheelContact, WheelParams, WheelState

_MOST_ANGLE = 0.35  # rad, of camber and of toe


@kernel
def align_wheel(
    linkage: Linkage,
    mount: WheelParams,
    velocity: Vec3,
    wheel: WheelState,
    patch: WheelContact,
    corner: WheelScratch,
) -> float:
    """Turn and lean a patch that has been steered. Return how fast its links move it to the left."""
    left = mount.position[1]
    side = where(left > 0.0, 1.0, where(left < 0.0, -1.0, 0.0))
    rise = min(patch.compression, mount.travel) - min(corner.rest_load / mount.spring_rate, mount.travel)
    roll = patch.normal.y  # of the body over this wheel's ground

    camber = linkage.roll_camber * roll - side * (linkage.camber + linkage.camber_gain * rise)
    corner.camber = clamp(camber - linkage.caster * patch.along.y, -_MOST_ANGLE, _MOST_ANGLE)
    wheel.camber = where(left > 0.0, -corner.camber, corner.camber)
    offset = linkage.roll_steer * roll - side * (linkage.toe + linkage.toe_gain * rise)
    wheel.steer_offset = offset = clamp(offset, -_MOST_ANGLE, _MOST_ANGLE)
    along, across, cosine = patch.along, patch.across, cosine_of_arctangent(offset)
    patch.along, patch.across = (
        add_scaled(along, across, offset) * cosine,
        add_scaled(across, along, -offset) * cosine,
    )

    scrub = where(patch.contact & (left != 0.0), linkage.roll_centre_height / left, 0.0)
    patch.jacking_force = -scrub * (wheel.side_force * patch.across.y + wheel.forward_force * patch.along.y)
    return -scrub * dot(velocity, patch.normal)
