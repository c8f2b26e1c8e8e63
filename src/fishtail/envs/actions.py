"""What an action means: pedals and steering, or a speed and a steering angle."""

from typing import Any

import numpy as np
from gymnasium.spaces import Box

from fishtail.common import checks
from fishtail.common.errors import InputError, unknown_name
from fishtail.compute.records import Floats, Ints, Rows
from fishtail.envs.races import races_of
from fishtail.envs.speed_control import follow_targets
from fishtail.spec.vehicle import VehicleSpec
from fishtail.world.batch.batch import Batch
from fishtail.world.world import World
from fishtail.world.worlds.worlds import Worlds

_KINDS = ("pedals", "speed")


class Actions:
    def __init__(self, kind: Any, has_handbrake: bool, specs: list[VehicleSpec], seconds: float) -> None:
        if not isinstance(kind, str) or kind not in _KINDS:
            raise InputError(unknown_name("action", kind, _KINDS))
        self._is_speed, self._seconds = kind == "speed", seconds
        limits = {"throttle": (-1.0, 1.0), "steer": (-1.0, 1.0)}
        if self._is_speed:
            back, ahead, lock = np.max([(s.reverse_speed, s.top_speed, s.steer_lock) for s in specs], axis=0)
            limits = {"speed": (-back, ahead), "steering angle": (-lock, lock)}
        if has_handbrake:
            limits["handbrake"] = (-1.0, 1.0)
        self._names = tuple(limits)
        self._low, self._high = np.transpose(list(limits.values()))

    def space(self) -> "Box[Any]":
        return Box(self._low.astype(np.float32), self._high.astype(np.float32))

    def checked(self, name: str, actions: Any, *rows: int) -> Floats:
        """Check the shape, and clip to the action space, as an unsquashed policy needs."""
        values = checks.finite_array(name, actions, np.finfo(float).max)
        if values.shape != (shape := (*rows, len(self._names))):
            raise InputError(
                f"{name} must have the shape {shape}, for {', '.join(self._names)}; got {values.shape}"
            )
        clipped: Floats = np.minimum(np.maximum(values, self._low), self._high)
        return clipped

    def apply(
        self, actions: Floats, simulation: World | Batch | Worlds, episodes: Rows, rows: Ints | None = None
    ) -> None:
        """Write the controls of all cars, or of some `rows` of a world."""
        controls, where = simulation.controls, slice(None) if rows is None else rows
        by_car = actions.reshape(*controls.throttle.shape, -1) if type(simulation) is Worlds else actions
        for column in range(2 * self._is_speed, len(self._names)):
            getattr(controls, self._names[column])[where] = by_car[..., column]
        if self._is_speed:
            table: Any = episodes
            cars = len(table) // (len(simulation) if isinstance(simulation, Worlds) else 1)
            driven = np.arange(len(table)) if rows is None else rows
            follow_targets(races_of(simulation, cars), table, driven, actions, self._seconds)
