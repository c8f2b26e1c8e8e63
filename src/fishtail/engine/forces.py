"""What acts on a prop between its contacts. A vehicle's own step does the same for it."""

from fishtail.compute.kernels import outlined_kernel
from fishtail.compute.vectors import Vec3, put, vec
from fishtail.vehicle.tables import BodyParams, BodyState, StepOptions


@outlined_kernel
def fall(body: BodyState, params: BodyParams, options: StepOptions) -> None:
    """A whole tick of gravity and damping at once, so that substeps do not change a flight."""
    velocity = vec(body.velocity) * (1.0 / (1.0 + params.linear_damping * options.dt))
    put(body.velocity, velocity - Vec3(0.0, 0.0, options.gravity * options.dt))
    put(
        body.angular_velocity,
        vec(body.angular_velocity) * (1.0 / (1.0 + params.angular_damping * options.dt)),
    )
