"""Environments for driving agents. Importing this registers them with Gymnasium."""

import itertools
from typing import TYPE_CHECKING, Any

from fishtail.common.extras import require_extra

if TYPE_CHECKING:
    from fishtail.envs.parallel import ParallelRace

__all__ = ["parallel_env"]

_EPISODE_STEPS = {"Race": 900, "Drift": 450, "Trail": 900}


def parallel_env(cars: int = 4, **options: Any) -> "ParallelRace":
    """A PettingZoo parallel environment in which `cars` (1 to 64) race and can collide.

    The agents are "car_0", "car_1" and so on. `options` are those of `fishtail/Race-v0`, such as `vehicle`,
    `level`, `laps` and `render_mode`; `max_cycles`, the step limit; and `version`, which is 1 to count cones.
    It needs the `gym` extra. Raises `InputError` for a bad value.
    """
    require_extra("gym", "pettingzoo")
    from fishtail.envs.parallel import ParallelRace

    return ParallelRace(cars, **options)


def _register() -> None:
    require_extra("gym", "gymnasium")
    import gymnasium

    for (name, steps), version in itertools.product(_EPISODE_STEPS.items(), (0, 1)):
        gymnasium.register(
            f"fishtail/{name}-v{version}",
            entry_point="fishtail.envs.single:DrivingEnv",
            vector_entry_point="fishtail.envs.vector:DrivingVectorEnv",
            max_episode_steps=steps,
            kwargs={"task": name.lower(), "version": version},
        )


_register()
