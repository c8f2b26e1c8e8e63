"""A vehicle's dynamics to first order, by differences between copies of its world."""

import math
from collections.abc import Iterable, Mapping, Sequence
from typing import Any, NamedTuple, cast

import numpy as np
from numpy.typing import ArrayLike

from fishtail.common import checks
from fishtail.common.errors import InputError, SimulationError, brief, unknown_name
from fishtail.compute.records import Floats
from fishtail.world.vehicle import HeldControls, Vehicle
from fishtail.world.world import World
from fishtail.world.worlds.copies import copy_scene
from fishtail.world.worlds.worlds import Worlds

_CONTROLS = {"throttle": (-1.0, 1.0), "steer": (-1.0, 1.0), "brake": (0.0, 1.0)}
_STEP = 1e-5  # in SI units, and for a force or a torque, times the mass


class Linearisation(NamedTuple):
    """x' = next_state + A (x - state) + B (u - controls), where x' is the state `seconds` later."""

    A: Floats
    B: Floats
    state: Floats
    controls: Floats
    next_state: Floats
    state_names: tuple[str, ...]
    control_names: tuple[str, ...]
    seconds: float


def linearise(
    car: Vehicle,
    state: ArrayLike | Mapping[str, float] | None = None,
    controls: ArrayLike | Mapping[str, float] | HeldControls | None = None,
    *,
    ticks: int = 1,
    names: Sequence[str] | None = None,
) -> Linearisation:
    """The discrete A and B of `car` over `ticks`, about its present state and controls.

    `state` is another `state_vector`, or a dict of the entries that differ. `controls` is the same for
    throttle, steer and brake. `names` keeps only some of the state: the rest then starts each step as it is.
    At a limit of a control, and at a throttle of 0, the slope is that of one side. Systems do not run, and
    the car's world is not changed.
    """
    if not isinstance(car, Vehicle):
        raise InputError(f"linearise takes a vehicle from world.spawn, got {brief(car)}")
    known, ticks = car.state_names, checks.whole_number("ticks", ticks, 1, 10_000)
    if names is not None and (isinstance(names, str) or not isinstance(names, Iterable)):
        raise InputError(f"names must be a list of entries of the state, got {brief(names)}")
    if isinstance(controls, HeldControls):
        controls = controls[:3]
    kept = list(range(len(known))) if names is None else [_place_of(name, known, "state") for name in names]
    if not kept or len(set(kept)) < len(kept):
        raise InputError(f"names must list some of the state, each once, got {brief(names)}")
    about = _merged("state", state, known, car.state_vector)
    low, high = np.transpose(list(_CONTROLS.values()))
    held = np.clip(
        _merged("controls", controls, tuple(_CONTROLS), np.array(car.controls[:3], float)), low, high
    )

    # One world is the point itself, and then two for each entry lie to either side of it.
    inputs, start = [*kept, *range(len(known), len(known) + len(held))], np.append(about, held)
    sides = np.array(
        [_sides(name, value, car.spec.mass) for name, value in zip((*known, *_CONTROLS), start, strict=True)]
    )
    points = np.tile(start, (1 + 2 * len(inputs), 1))
    points[1 + np.arange(2 * len(inputs)), np.repeat(inputs, 2)] = sides[inputs].reshape(-1)
    worlds = Worlds.__new__(Worlds)
    worlds._set_up(copy_scene(cast(World, car._world), "its world", with_systems=False), len(points), None)
    worlds.set_state_vector(None, car.index, points[:, : len(known)])
    for name, column in zip(_CONTROLS, points[:, len(known) :].T, strict=True):
        getattr(worlds.controls, name)[:, car.index] = column
    worlds.step(ticks)
    if worlds.failed.any():
        raise SimulationError(f"{car!r} does not stay finite from that state")
    ends = worlds.state_vector(car.index)
    for column, name in enumerate(known):
        if name.endswith(("heading", "roll")):
            ends[:, column] = about[column] + (ends[:, column] - about[column] + math.pi) % math.tau - math.pi
    slopes = ((ends[2::2] - ends[1::2]) / np.diff(sides[inputs]))[:, kept].T
    a, b = slopes[:, : len(kept)].copy(), slopes[:, len(kept) :].copy()
    state_names = tuple(known[place] for place in kept)
    return Linearisation(
        a, b, about[kept], held, ends[0, kept], state_names, tuple(_CONTROLS), ticks / worlds.hz
    )


def _sides(name: str, value: float, mass: float) -> tuple[float, float]:
    step = _STEP * (mass if any(word in name for word in ("force", "torque", "held")) else 1.0)
    low, high = _CONTROLS.get(name, (-math.inf, math.inf))
    if name == "throttle":  # At exactly 0 it coasts, with a brake of its own.
        low, high = (step, high) if value >= 0 else (low, -step)
    middle = min(max(value, low + step), high - step)
    return middle - step, middle + step


def _place_of(name: Any, names: tuple[str, ...], what: str) -> int:
    if name not in names:
        raise InputError(unknown_name(f"entry of the {what}", name, names))
    return names.index(name)


def _merged(what: str, given: Any, names: tuple[str, ...], present: Floats) -> Floats:
    if isinstance(given, Mapping):
        for name, value in given.items():
            present[_place_of(name, names, what)] = checks.number(name, value)
    elif given is not None and (present := checks.finite_array(what, given, 1e9)).shape != (len(names),):
        raise InputError(f"{what} must have the shape ({len(names)},), got {present.shape}")
    return present
