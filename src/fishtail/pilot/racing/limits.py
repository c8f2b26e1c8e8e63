"""A car's limits at each speed, found by driving it on an empty plane."""

import functools
import math
from typing import Any, NamedTuple

import numpy as np

from fishtail.compute import array_math, elementary
from fishtail.compute.complex_plane import as_complex, rotated
from fishtail.compute.elementary import square
from fishtail.compute.records import Floats
from fishtail.spec.scale import scale_of
from fishtail.spec.vehicle import VehicleSpec
from fishtail.vehicle.parameters import blueprint_of
from fishtail.vehicle.steering import steer_for
from fishtail.world.world import World

SAMPLES = 48  # of each table, at even speeds from rest

SLIP_POWER = 7  # of the grip that is used, in the slip angle that is not linear

_SPEED_SHARES = (0.12, 0.2, 0.3, 0.45, 0.6, 0.8)  # of its top speed, at which it corners and brakes
_TICKS = 4  # between two looks
_RAMP_SECONDS, _RAMP_END = (
    9.0,
    2.4,
)  # over which the steering grows to this many times what the tyres can give
_MEAN_OVER = 8  # looks
_SLIDE, _LEAN = 0.35, 0.3  # rad, at which a car has lost control
_LONGEST_RUN = 60.0  # s


class Limits(NamedTuple):
    """Accelerations in m/s^2, by speed."""

    step: float  # m/s from one sample to the next
    lateral: Floats
    driving: Floats
    braking: Floats
    # At the lateral limit: the front's slip angle if it were linear, what more it is, and the rear's.
    slips: Floats
    front_transfer: float  # the share of its load that the front axle loses for each m/s^2 of driving
    rear_transfer: float  # and the rear for braking

    @property
    def speeds(self) -> Floats:
        return np.linspace(0, (SAMPLES - 1) * self.step, SAMPLES, dtype=np.float64)


@functools.lru_cache(maxsize=256)
def limits_of(spec: VehicleSpec, gravity: float, assist: float) -> Limits:
    speeds, gains = _accelerate(spec, gravity, assist)
    grid = np.linspace(0, max(speeds[-1], 0.1), SAMPLES)
    starts = np.multiply(_SPEED_SHARES, grid[-1])
    at, lateral, slips = _corner(spec, gravity, assist, starts)
    tables = (
        array_math.interp(grid, at, lateral),
        array_math.interp(grid, speeds, gains),
        array_math.interp(grid, *_brake(spec, gravity, assist, starts)),
    )
    lateral, driving, braking = (np.maximum(each, 0.01) for each in tables)
    by_speed = np.array([array_math.interp(grid, at, each) for each in slips.T])
    return Limits(float(grid[1]), lateral, driving, braking, by_speed, *_transfers(spec, gravity))


def _transfers(spec: VehicleSpec, gravity: float) -> tuple[float, float]:
    wheels, is_street = (
        blueprint_of(spec).wheel_params["position"][: spec.wheel_count, 0],
        spec.model == "street",
    )
    lever = spec.centre_of_mass_height * (spec.pitch_influence if is_street else 1.0) / max(gravity, 0.1)
    return float(lever / -wheels.min()), float(lever * (1 - spec.anti_dive * is_street) / wheels.max())


def _proving_ground(spec: VehicleSpec, gravity: float, assist: float, speeds: Any) -> World:
    world = World(gravity=gravity)
    for group, speed in enumerate(speeds):
        world.spawn(spec, (0, 0), speed=speed, group=group, assist=assist)
    return world


def _accelerate(spec: VehicleSpec, gravity: float, assist: float) -> tuple[Floats, Floats]:
    """With three throttles, since less than full may spin the wheels less."""
    world = _proving_ground(spec, gravity, assist, np.zeros(3))
    world.controls.throttle[:3], runs = (1.0, 0.7, 0.45), [np.zeros(3)]
    seconds = 3 * _TICKS / world.hz
    while world.time < _LONGEST_RUN and (
        world.time < 3 or (runs[-1] - runs[-6]).max() > 0.004 * runs[-1].max()
    ):
        world.step(3 * _TICKS)
        runs.append(np.maximum(world.state.speed[:3], runs[-1]))
    speeds = np.linspace(0, runs[-1].max(), SAMPLES)
    gains = [
        array_math.interp(speeds, run, np.gradient(run, seconds)) * (speeds <= run[-1])
        for run in np.transpose(runs)
    ]
    return speeds, np.max(gains, axis=0)


def _brake(spec: VehicleSpec, gravity: float, assist: float, starts: Floats) -> tuple[Floats, Floats]:
    world = _proving_ground(spec, gravity, assist, starts)
    world.controls.brake[: len(starts)] = 1.0
    seconds = min(0.4, 0.3 * starts[1] / (spec.friction * max(gravity, 0.1)))
    world.step(ticks := max(round(seconds * world.hz), 1))
    before = world.state.speed[: len(starts)].copy()
    world.step(ticks)
    after = world.state.speed[: len(starts)]
    return (before + after)[1:] / 2, (before - after)[1:] * world.hz / ticks


def _corner(
    spec: VehicleSpec, gravity: float, assist: float, starts: Floats
) -> tuple[Floats, Floats, Floats]:
    """Steer ever more at each speed. Return the speeds reached, the lateral limits, and `slips`."""
    world, count = _proving_ground(spec, gravity, assist, starts), len(starts)
    store = world._simulation.body_store
    tuning, vehicle = (table.rows.view(np.recarray)[0] for table in (store.vehicle_params, store.vehicles))
    most = max(spec.friction * gravity, tuning.turn_acceleration * tuning.turn_assisted * assist)
    full_lock = spec.model == "sim" and not assist
    looks = round(_RAMP_SECONDS * world.hz / _TICKS)
    # Steering is the inverse of the pilot's own formula, which is linear but for the arc tangent.
    grid = array_math.geomspace(0.05 * starts[0], 2 * starts[-1], 40)
    per_curvature = [steer_for(tuning, vehicle, 1e-6, speed, full_lock) * 1e6 for speed in grid]
    log, is_sound, state = np.zeros((4, looks, count)), np.ones(count, bool), world.state
    for look in range(looks):
        speeds = np.maximum(state.speed[:count], 0.05 * starts[0])
        asked = _RAMP_END * most * (look + 1) / looks
        steer = asked / square(speeds) * array_math.interp(speeds, grid, per_curvature)
        world.controls.steer[:count], world.controls.full_lock[:count] = np.minimum(steer, 1.0), full_lock
        world.controls.throttle[:count] = np.clip(
            0.1 + 0.5 * (starts - speeds) / math.sqrt(scale_of(spec)), 1e-6, 0.5
        )
        world.step(_TICKS)
        yawing, sliding = (
            state.yaw_rate[:count],
            rotated(as_complex(state.velocity[:count]), -state.heading[:count]).imag,
        )
        slide = array_math.arctan2(np.abs(sliding), state.speed[:count])
        is_sound &= slide < _SLIDE + np.abs(yawing) * spec.length / 2 / speeds
        is_sound &= np.abs(state.roll[:count]) < _LEAN
        front = np.minimum(steer, 1.0) * spec.steer_lock - array_math.arctan(
            (sliding + yawing * (tuning.rear_x + tuning.steer_base)) / speeds
        )
        rear = -array_math.arctan((sliding + yawing * tuning.rear_x) / speeds)
        log[:, look] = speeds, np.abs(yawing * state.ground_speed[:count]) * is_sound, front, rear
        log[1, look] = np.minimum(log[1, look], array_math.hypot(*state.acceleration[:count, :2].T))
    means = np.lib.stride_tricks.sliding_window_view(log, _MEAN_OVER, axis=1).mean(axis=-1)
    best = means[1].argmax(axis=0)
    speeds, lateral = (each[best, np.arange(count)] for each in means[:2])
    slips = np.zeros((count, 3))
    for car in range(count):
        used, front, rear = means[1:, : best[car] + 1, car]
        used = used / max(lateral[car], 1e-9)
        near = used < 0.985
        columns = np.array([used[near], math.prod([used[near]] * SLIP_POWER)])
        fitted = array_math.least_squares(columns, front[near])
        slips[car] = *np.maximum(fitted, 0.0), max(rear[-1], 0.01)
    # A slow car runs out of lock before it runs out of grip, which is no limit on a wider bend.
    is_locked = lateral > 0.8 * square(speeds) * elementary.tan(spec.steer_lock) / tuning.steer_base
    is_locked[-1] = False
    order = np.flatnonzero(~is_locked)[np.argsort(speeds[~is_locked], kind="stable")]
    return speeds[order], lateral[order], slips[order]
