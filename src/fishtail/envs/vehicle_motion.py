"""What both the reward and the observation need to know of a vehicle."""

from typing import NamedTuple

from fishtail.compute.elementary import atan2, hypot
from fishtail.compute.kernels import kernel
from fishtail.compute.vectors import Axes, Vec3, axes_of, quat, to_local, to_world, vec
from fishtail.vehicle.tables import Model, State

_MIN_SLIP_SPEED = 1.0  # m/s, below which the direction of travel means little


class VehicleMotion(NamedTuple):
    centre: Vec3  # of the chassis
    axes: Axes
    cos: float  # of its heading
    sin: float
    velocity: Vec3  # in its own frame
    spin: Vec3
    slip_angle: float  # of its travel, to the left of its nose
    half_width: float
    grounded: float  # the share of its wheels
    wheel_slip: float  # the greatest


@kernel
def vehicle_motion_at(model: Model, state: State, row: int) -> VehicleMotion:
    body, params = state.bodies[model.vehicles[row].body], model.bodies[model.vehicles[row].body]
    axes = axes_of(quat(body.orientation))
    velocity, spin = to_local(axes, vec(body.velocity)), to_local(axes, vec(body.angular_velocity))
    level = hypot(axes.forward.x, axes.forward.y)
    cosine, sine = (axes.forward.x / level, axes.forward.y / level) if level > 1e-9 else (1.0, 0.0)
    is_moving = velocity.x**2 + velocity.y**2 > _MIN_SLIP_SPEED**2
    contacts, slip = 0, 0.0
    for wheel in range(params.first_wheel, params.first_wheel + params.wheel_count):
        contacts += state.wheels[wheel].contact
        slip = max(slip, state.wheels[wheel].slip)
    return VehicleMotion(
        vec(body.position) + to_world(axes, vec(params.centre)),
        axes,
        cosine,
        sine,
        velocity,
        spin,
        atan2(velocity.y, velocity.x) if is_moving else 0.0,
        params.box_half[1],
        contacts / params.wheel_count,
        slip,
    )


@kernel
def ahead_and_left(car: VehicleMotion, x: float, y: float) -> tuple[float, float]:
    """Rotate a horizontal world vector into the frame of the car's heading."""
    return x * car.cos + y * car.sin, y * car.cos - x * car.sin
