"""Steering: the slew that gives the wheel weight, and a lock that shrinks with speed."""

from fishtail.common.kernels import kernel
from fishtail.common.vectors import clamp
from fishtail.dynamics.tables import Controls, Tune, Vehicle


@kernel
def steer(
    controls: Controls, vehicle: Vehicle, tune: Tune, speed: float, authority: float, dt: float
) -> None:
    most = tune.steer_rate * dt
    vehicle.steering += clamp(clamp(controls.steer, -1.0, 1.0) - vehicle.steering, -most, most)
    pace = min(abs(speed) / tune.top_speed, 1.0)
    lock = tune.steer_lock + (tune.steer_lock_high_speed - tune.steer_lock) * pace
    angle = vehicle.steering * lock * authority
    # tan(angle) by its Pade approximant, good to 1e-7 within the greatest lock.
    squared = angle * angle
    rise, run = angle * (945.0 + squared * (squared - 105.0)), 945.0 + squared * (15.0 * squared - 420.0)
    vehicle.previous_curvature = vehicle.curvature
    vehicle.curvature = rise / (run * tune.steer_base)
