"""Drives cars through a log's windows, all as rows of one batch.

Each is steered as the log was. It is held to the log's speed through its tyres, so that braking and driving
move its load and use its grip, by a motor and brakes that are never short of force. What they miss is made up
at the centre of mass, as a slope or a wind would.
"""

from typing import NamedTuple

import numpy as np
from scipy.ndimage import shift
from scipy.signal import savgol_filter

from fishtail.bench.logs.windows import HZ, LEAD_IN, OUTPUTS, Windows
from fishtail.compute.records import Floats
from fishtail.compute.vectors import Quat, Vec3, axes_of, dot
from fishtail.level.level import STANDARD_GRAVITY
from fishtail.spec.vehicle import VehicleSpec
from fishtail.vehicle.parameters import blueprint_of
from fishtail.world.batch.batch import Batch

MOST_LOCK = 1.2  # rad

_MOST_FORCE = 5 * STANDARD_GRAVITY  # for each kg
_SMOOTHING = HZ // 2 + 1  # ticks over which the speed's slope is taken
_TRIM_TIME, _MOST_TRIM = 0.3, 3.0  # s and m/s^2, of the force that drag and cornering take


class Candidate(NamedTuple):
    """A car, and how its log's steering sensor reads."""

    spec: VehicleSpec
    ratio: float
    offset: float  # rad at the road wheels, when the sensor reads 0
    delay: float  # s by which the road wheels follow the sensor


def replay(candidates: list[Candidate], windows: Windows) -> dict[str, Floats]:
    """Each of `OUTPUTS` that the log has, by candidate, window and tick, from the end of the lead-in."""
    count, logged = len(windows.time), windows.channels
    batch = Batch([rig for each in candidates for rig in [_rig(each.spec)] * count], hz=HZ)
    smooth, slope = (savgol_filter(logged["speed"], _SMOOTHING, 2, deriv=order) for order in (0, 1))
    speeds, gains, yaw_rates = (
        np.tile(each, (len(candidates), 1)).T for each in (smooth, slope * HZ, logged["yaw_rate"])
    )
    angles = np.concatenate([_road_wheel_angles(each, logged["steering"]) for each in candidates]).T
    batch.reset(speed=speeds[0])
    bodies, controls, trim = batch._store.bodies.rows, batch.controls, np.zeros(len(batch))
    seen = np.zeros((len(OUTPUTS), *speeds.shape))
    for tick in range(1, len(speeds)):
        force = (gains[tick] + trim) / _MOST_FORCE
        controls.throttle[:], controls.brake[:] = np.maximum(force, 1e-9), -force
        controls.steer[:] = angles[tick - 1] / MOST_LOCK
        batch.step()
        axes, velocity = axes_of(Quat(*bodies["orientation"].T)), Vec3(*bodies["velocity"].T)
        yaw_rate, side_speed = bodies["angular_velocity"][:, 2], dot(axes.left, velocity)
        sideways = dot(axes.left, velocity - Vec3(*bodies["previous_velocity"].T)) * HZ
        seen[:, tick] = yaw_rate, side_speed, sideways
        lack = np.where(batch.stopped, 0.0, speeds[tick] - dot(axes.forward, velocity))
        trim = np.clip(trim + lack / _TRIM_TIME, -_MOST_TRIM, _MOST_TRIM)
        bodies["velocity"] += np.transpose(axes.forward * lack)
        if tick <= LEAD_IN // 2:  # It is turned as the log's car was, while its tyres take up their slip.
            bodies["angular_velocity"][:, 2] = yaw_rates[tick]
    # A velocity is its last step's mean, half a step's turn behind the body. An acceleration is its tick's.
    seen[1] += speeds * seen[0] / (2 * blueprint_of(candidates[0].spec).setup["step_rate"][0])
    seen[2] += np.gradient(seen[2], axis=0) / 2
    scored = seen[:, LEAD_IN:].transpose(0, 2, 1).reshape(len(OUTPUTS), len(candidates), count, -1)
    return {name: values for name, values in zip(OUTPUTS, scored, strict=True) if name in logged}


def _road_wheel_angles(candidate: Candidate, steering: Floats) -> Floats:
    """Halfway through each tick, since a control holds for all of it."""
    angles: Floats = (
        shift(steering, (0, candidate.delay * HZ - 0.5), order=1, mode="nearest") / candidate.ratio
    )
    return angles + candidate.offset


def _rig(spec: VehicleSpec) -> VehicleSpec:
    force = _MOST_FORCE * spec.mass
    motors = {"count": 1, "ratio": 10, "inertia": 0, "braking": 0, "limiter_speed": 1e4}
    motors |= {"torque": min(force * spec.wheel_radius / 10, 1e6), "power": 1e8, "battery_power": 1e9}
    return spec.replace(
        motors=motors,
        aids={"abs": True, "traction_control": True, "stability_control": False, "steering_limit": False},
        **{"brake_force": force, "top_speed": 200, "steer_lock": MOST_LOCK, "steer_rate": 1000},
    )
