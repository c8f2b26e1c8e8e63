"""Moves a body at its velocity."""

from fishtail.compute.kernels import kernel
from fishtail.compute.vectors import compose, normalised, put, put_quat, quat, rotation_by, vec
from fishtail.vehicle.tables import BodyState


@kernel
def remember_pose(body: BodyState) -> None:
    put(body.previous_position, vec(body.position))
    put_quat(body.previous_orientation, quat(body.orientation))
    put(body.previous_velocity, vec(body.velocity))


@kernel
def integrate_position(body: BodyState, dt: float) -> None:
    put(body.position, vec(body.position) + vec(body.velocity) * dt)
    turned = compose(rotation_by(vec(body.angular_velocity) * dt), quat(body.orientation))
    put_quat(body.orientation, normalised(turned))
