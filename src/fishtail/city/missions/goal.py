"""A mission in progress, as a program sees it."""

from typing import NamedTuple

from fishtail.city.context import CityContext
from fishtail.city.missions.runs import run_of


class Goal(NamedTuple):
    """What a player must do now, from `Person.goal`.

    `step` and a race's `checkpoint` count from 0. `at` is where to go, `vehicle` is the id of what to steal,
    deliver, chase or destroy, and `time_left` is in seconds. Each is None where the step has none.
    """

    mission: str
    step: int
    kind: str
    text: str
    at: tuple[float, ...] | None
    vehicle: int | None
    time_left: float | None
    checkpoint: int


def goal_of(context: CityContext, player_id: int) -> Goal | None:
    if (run := run_of(context, player_id)) is None:
        return None
    mission = context.fixtures.missions[run.mission]
    step = mission.steps[run.step]
    return Goal(
        mission.name,
        run.step,
        step.kind,
        step.caption,
        tuple(run.goal) if run.has_goal else None,
        (run.stolen if step.kind == "deliver" else run.vehicle) or None,
        max(run.until_tick - context.tick, 0) * context.dt if run.until_tick else None,
        run.checkpoint,
    )
