"""The sensors of a vehicle's own motion: an IMU, a GPS receiver and wheel speeds."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np

from fishtail.common import checks
from fishtail.compute.kernels import bound_on_first_call, entry_kernel
from fishtail.compute.records import Floats, Table
from fishtail.compute.vectors import UP, Vec3, axes_of, cross, quat, to_local, to_world, vec
from fishtail.vehicle.tables import NO_BODY, BodyParams, BodyState, WheelState
from fishtail.world.sensors.memory import Sample
from fishtail.world.sensors.ranging import settle_fields
from fishtail.world.sensors.subjects import Sensing, Subject
from fishtail.world.sensors.tables import Viewpoint

MAX_LATENCY = 10.0  # s

_IMU, _GPS, _WHEELS = range(3)
_FOR_GOOD = 2**62  # in place of a tick, for noise that never changes


class ImuReading(NamedTuple):
    """Each ends in forward, left and up."""

    acceleration: Floats  # m/s^2, as an accelerometer feels it: at rest, gravity's worth upward
    angular_velocity: Floats  # rad/s


class GpsReading(NamedTuple):
    """Each ends in the world's x, y and z."""

    position: Floats
    velocity: Floats


@bound_on_first_call
@entry_kernel
def _measure(
    viewpoints: Table[Viewpoint],
    bodies: Table[BodyState],
    body_params: Table[BodyParams],
    wheels: Table[WheelState],
    kind: int,
    at: Vec3,
    hz: float,
    gravity: float,
    values: Floats,
) -> None:
    for number in range(len(viewpoints)):
        viewpoint, own = viewpoints[number], values[number]
        if viewpoint.body == NO_BODY:
            continue
        body, params = bodies[viewpoint.body], body_params[viewpoint.params]
        if kind == _WHEELS:
            for wheel in range(params.wheel_count):
                own[wheel] = wheels[viewpoint.first_wheel + wheel].spin_rate
            continue
        axes, velocity, spin = axes_of(quat(body.orientation)), vec(body.velocity), vec(body.angular_velocity)
        if kind == _IMU:
            force = (velocity - vec(body.previous_velocity)) * hz + UP * gravity
            first, second = to_local(axes_of(quat(body.previous_orientation)), force), to_local(axes, spin)
        else:
            arm = to_world(axes, vec(params.centre) + at)
            first, second = vec(body.position) + arm, velocity + cross(spin, arm)
        for axis in range(3):
            own[axis], own[3 + axis] = first[axis], second[axis]


def _read(
    sensor: Any,
    subject: Subject,
    kind: int,
    noise: Any,
    bias: Any = 0.0,
    at: Any = (0.0, 0.0, 0.0),
    rate: float | None = None,
) -> Floats:
    """All vehicles are sampled, even for a reading of one, so that they share one history."""
    sensing = Sensing(subject)
    sensed, owner, index, sensing.index = sensing.sensed, sensing.owner, sensing.index, None
    viewpoints, is_real = sensed.viewpoints, (sensed.viewpoints["body"] != NO_BODY)[:, None]
    if kind == _WHEELS:
        counts = np.zeros(len(viewpoints), np.int64)
        counts[is_real[:, 0]] = sensed.body_params["wheel_count"][viewpoints["params"][is_real[:, 0]]]
        is_real = np.arange(counts.max(initial=0)) < counts[:, None]
    size = is_real.shape[1] if kind == _WHEELS else 6
    values, tables = (
        np.zeros((len(viewpoints), size)),
        (viewpoints, sensed.bodies, sensed.body_params, sensed.wheels),
    )
    _measure(*tables, kind, Vec3(*at), float(owner.hz), owner.gravity, values)
    for scale, tick in ((noise, None), (bias, _FOR_GOOD)):
        if np.any(scale):
            values += sensing.noise(sensor, size, at=tick) * scale * is_real
    values = values.reshape(*sensed.shape, size)
    if sensor.latency or rate:
        values = _delayed(sensor, sensing, values, rate)
    return values if index is None else values[index, : counts[index] if kind == _WHEELS else None]


def _delayed(sensor: Any, sensing: Sensing, values: Floats, rate: float | None) -> Floats:
    """Keep this sample, and return the newest that is `latency` old. Until one is, it is the first."""
    memory, name, now, hz, runs = (
        sensing.memory,
        repr(sensor),
        sensing.clock,
        sensing.owner.hz,
        sensing.sensed.runs,
    )
    samples = tuple(sample for sample in memory.samples.get(name, ()) if sample[0] <= now)
    fresh: Sample = (now, runs.copy(), values.copy())
    if not samples or int(samples[-1][0] * (rate or hz) / hz + 1e-9) < int(now * (rate or hz) / hz + 1e-9):
        samples += (fresh,)
    elif not np.array_equal(samples[-1][1], runs):
        # A vehicle that has started afresh since then has its first sample now.
        samples = (*samples[:-1], (samples[-1][0], fresh[1], _overlaid(values.copy(), runs, samples[-1])))
    arrived = sum(sample[0] <= now - round(sensor.latency * hz) for sample in samples)
    samples = samples[max(arrived - 1, 0) :]
    memory.samples = memory.samples | {name: samples}
    for sample in samples[:1] if np.array_equal(samples[0][1], runs) else reversed(samples):
        values = _overlaid(values, runs, sample)
    return values


def _overlaid(values: Floats, runs: Any, sample: Sample) -> Floats:
    """With the sample's values, for the vehicles that are still on the run that it was taken in."""
    _, old_runs, old = sample
    rows, columns = min(len(runs), len(old_runs)), min(values.shape[-1], old.shape[-1])
    is_same = (runs[:rows] == old_runs[:rows])[..., None]
    np.copyto(values[:rows, ..., :columns], old[:rows, ..., :columns], where=is_same)
    return values


def _check(sensor: Any, *deviations: str) -> None:
    settle_fields(
        sensor,
        **{name: checks.number(name, getattr(sensor, name), 0, 1e4) for name in deviations},
        latency=checks.number("latency", sensor.latency, 0, MAX_LATENCY),
        seed=checks.whole_number("seed", sensor.seed, 0),
    )


@dataclass(frozen=True, kw_only=True)
class Imu:
    """An accelerometer and a gyroscope at every vehicle's centre of mass.

    `noise` and `gyro_noise` are the standard deviations of a sample, in m/s^2 and rad/s. `bias` and
    `gyro_bias` are those of an error that each vehicle keeps. With a `latency` in s, a reading is the newest
    of the earlier readings' samples that is that old, so read it after every step.
    """

    noise: float = 0.0
    gyro_noise: float = 0.0
    bias: float = 0.0
    gyro_bias: float = 0.0
    latency: float = 0.0
    seed: int = 0

    def __post_init__(self) -> None:
        _check(self, "noise", "gyro_noise", "bias", "gyro_bias")

    def read(self, subject: Subject) -> ImuReading:
        """For each vehicle of a `World`, a `Batch` or `Worlds`, or for one `Vehicle`."""
        noise, bias = np.repeat([(self.noise, self.gyro_noise), (self.bias, self.gyro_bias)], 3, axis=1)
        values = _read(self, subject, _IMU, noise, bias)
        return ImuReading(values[..., :3], values[..., 3:])


@dataclass(frozen=True, kw_only=True)
class Gps:
    """The position and the velocity of an antenna, which is `at` from every vehicle's chassis centre.

    `noise` and `velocity_noise` are standard deviations in m and m/s. With a `rate` in Hz, a fix is held
    until the next is due. `latency` is as for an `Imu`.
    """

    noise: float = 0.0
    velocity_noise: float = 0.0
    at: Sequence[float] = (0, 0, 0)
    rate: float | None = None
    latency: float = 0.0
    seed: int = 0

    def __post_init__(self) -> None:
        _check(self, "noise", "velocity_noise")
        rate = None if self.rate is None else checks.number("rate", self.rate, 1e-3, 1e4)
        settle_fields(self, at=checks.numbers("at", self.at, (3,), -1e3, 1e3), rate=rate)

    def read(self, subject: Subject) -> GpsReading:
        """For each vehicle of a `World`, a `Batch` or `Worlds`, or for one `Vehicle`."""
        values = _read(
            self, subject, _GPS, np.repeat((self.noise, self.velocity_noise), 3), 0.0, self.at, self.rate
        )
        return GpsReading(values[..., :3], values[..., 3:])


@dataclass(frozen=True, kw_only=True)
class WheelSpeeds:
    """How fast each wheel turns. `noise` is a standard deviation in rad/s. `latency` is as for an `Imu`."""

    noise: float = 0.0
    latency: float = 0.0
    seed: int = 0

    def __post_init__(self) -> None:
        _check(self, "noise")

    def read(self, subject: Subject) -> Floats:
        """In rad/s, shaped as `state.wheels.spin_rate`, for a `World`, `Batch`, `Worlds` or `Vehicle`."""
        return _read(self, subject, _WHEELS, self.noise)
