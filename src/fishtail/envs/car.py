"""What both the reward and the observation need to know of a vehicle."""

import math
from typing import NamedTuple

from fishtail.common.kernels import kernel
from fishtail.common.vectors import Axes, Vec3, axes_of, quat, to_local, to_world, vec
from fishtail.dynamics.tables import Fleet

_CREEPING = 1.0  # m/s, below which the direction of travel means little


class Car(NamedTuple):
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
def car_at(fleet: Fleet, row: int) -> Car:
    body, build = fleet.bodies[fleet.tunes[row].body], fleet.builds[fleet.tunes[row].body]
    axes = axes_of(quat(body.orientation))
    velocity, spin = to_local(axes, vec(body.velocity)), to_local(axes, vec(body.angular_velocity))
    level = math.hypot(axes.forward.x, axes.forward.y)
    cos, sin = (axes.forward.x / level, axes.forward.y / level) if level > 1e-9 else (1.0, 0.0)
    is_moving = velocity.x**2 + velocity.y**2 > _CREEPING**2
    contacts, slip = 0, 0.0
    for wheel in range(build.first_wheel, build.first_wheel + build.wheel_count):
        contacts += fleet.wheels[wheel].contact
        slip = max(slip, fleet.wheels[wheel].slip)
    return Car(
        vec(body.position) + to_world(axes, vec(build.centre)),
        axes,
        cos,
        sin,
        velocity,
        spin,
        math.atan2(velocity.y, velocity.x) if is_moving else 0.0,
        build.box_half[1],
        contacts / build.wheel_count,
        slip,
    )


@kernel
def ahead_and_left(car: Car, x: float, y: float) -> tuple[float, float]:
    """A level vector of the world, as the car's heading sees it."""
    return x * car.cos + y * car.sin, y * car.cos - x * car.sin
