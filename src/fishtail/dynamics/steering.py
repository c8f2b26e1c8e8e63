"""Steering: the slew that gives the wheel weight, and a lock that shrinks with speed."""

from fishtail.common.kernels import kernel
from fishtail.common.vectors import Vec3, clamp
from fishtail.dynamics.tables import Controls, Mount, Tune, Vehicle


@kernel
def steer(
    controls: Controls, vehicle: Vehicle, tune: Tune, speed: float, authority: float, dt: float
) -> None:
    most = tune.steer_rate * dt
    vehicle.steering += clamp(clamp(controls.steer, -1.0, 1.0) - vehicle.steering, -most, most)
    angle = vehicle.steering * lock_at(tune, speed) * authority
    # tan(angle) by its Pade approximant, good to 1e-7 within the greatest lock.
    squared = angle * angle
    rise, run = angle * (945.0 + squared * (squared - 105.0)), 945.0 + squared * (15.0 * squared - 420.0)
    vehicle.previous_curvature = vehicle.curvature
    vehicle.curvature = rise / (run * tune.steer_base)


@kernel
def lock_at(tune: Tune, speed: float) -> float:
    pace = min(abs(speed) / tune.top_speed, 1.0)
    return tune.steer_lock + (tune.steer_lock_high_speed - tune.steer_lock) * pace


@kernel
def pointing_of(mount: Mount, curvature: float) -> Vec3:
    """Ackermann steering: every wheel's axis points at the centre of the turn. Not of unit length."""
    if not mount.front:
        return Vec3(1.0, 0.0, 0.0)
    return Vec3(1.0 - curvature * mount.position[1], curvature * mount.steer_arm, 0.0)
