"""Torques with no tyre behind them: cars' roll steadier, two-wheelers' self-righting, and air control."""

import math

from fishtail.compute.elementary import atan2, cos, hypot, tan
from fishtail.compute.kernels import kernel
from fishtail.compute.vectors import Vec3, clamp, vec
from fishtail.vehicle.pedals import is_down
from fishtail.vehicle.tables import BodyParams, Controls, Motion, VehicleParams

_TIPPED = tan(math.radians(60))
_CRUMPLING = 15.0  # 1/s
_UPSIDE_DOWN = cos(math.radians(160))


@kernel
def balance(params: BodyParams, motion: Motion, near_contact: bool, dt: float) -> None:
    sky = Vec3(motion.forward[2], motion.left[2], motion.up[2])
    spin, frequency = vec(motion.spin), params.steadier_frequency
    if params.single_track:
        # Turning on a slope changes the roll angle even with no spin about the forward axis.
        rate = spin.x - spin.z * sky.x * sky.z
        # On its nose or its tail it has no roll, and righting it would spin it for ever.
        angle = atan2(sky.y, sky.z) * clamp(4.0 * hypot(sky.y, sky.z) - 1.0, 0.0, 1.0)
        motion.spin[0] += _spring(angle, rate, frequency, dt) * dt
        return
    up = vec(motion.ground_normal) if motion.contacts else sky
    if abs(up.y) <= _TIPPED * up.z:
        righting = _spring(up.y, spin.x, frequency, dt) if motion.contacts else 0.0
    else:
        # It lets go, so that a car that goes over mostly stays on its side. The wheels are no part of the
        # hull, so a pull toward lying flat stands for their sidewalls, which would keep it from rocking back.
        short_of_flat = -math.copysign(max(up.z, 0.0), up.y) if near_contact else 0.0
        righting = _spring(short_of_flat, spin.x, frequency, dt)
        if up.z <= _UPSIDE_DOWN:
            # A roof on the ground crumples, which ends a barrel roll that two rigid faces would carry on.
            motion.spin[0] /= 1.0 + _CRUMPLING * near_contact * (frequency > 0.0) * dt
            return
    motion.spin[0] += clamp(righting, -params.steadier_limit, params.steadier_limit) * dt


@kernel
def _spring(angle: float, rate: float, frequency: float, dt: float) -> float:
    """The acceleration of a critically damped spring, implicit in its damping."""
    return -(frequency**2 * angle + 2.0 * frequency * rate) / (1.0 + 2.0 * frequency * dt)


@kernel
def control_in_air(controls: Controls, tuning: VehicleParams, motion: Motion, dt: float) -> bool:
    """Steering yaws it. With the handbrake, it rolls and the throttle pitches. Return whether it can."""
    if motion.contacts or not tuning.air_control:
        return False
    gain, steer = tuning.air_control * dt, clamp(controls.steer, -1.0, 1.0)
    if is_down(controls.handbrake):
        motion.spin[0] -= steer * gain
        motion.spin[1] += clamp(controls.throttle, -1.0, 1.0) * gain
    else:
        motion.spin[2] += steer * gain
    return True
