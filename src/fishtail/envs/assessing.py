"""Scores and observes every vehicle of a batch, or of a world, in one compiled call."""

from fishtail.common.kernels import entry_kernel, outlined_kernel, threaded_kernel
from fishtail.common.records import Table
from fishtail.dynamics.tables import NO_BODY, Fleet
from fishtail.envs.car import car_at
from fishtail.envs.scoring import score
from fishtail.envs.sensing import Numbers, observe, observe_rivals
from fishtail.envs.tables import Course, Episode
from fishtail.level.terrain import Terrain
from fishtail.world.batch.stepping import STOPPED, Share, next_rows


@threaded_kernel
def assess_batch(
    share: Share, course: Course, episodes: Table[Episode], observations: Numbers, only_fresh: bool
) -> None:
    while True:
        first, end = next_rows(share)
        if first == end:
            return
        for row in range(first, end):
            if episodes[row].fresh or not only_fresh:
                is_stopped = bool(share.status[row] >= STOPPED)
                _assess(share.fleet, share.terrain, course, episodes[row], row, is_stopped, observations[row])


@entry_kernel
def assess_world(
    fleet: Fleet, terrain: Terrain, course: Course, episodes: Table[Episode], observations: Numbers
) -> None:
    for row in range(min(len(episodes), len(fleet.tunes))):
        if fleet.tunes[row].body != NO_BODY:
            _assess(fleet, terrain, course, episodes[row], row, False, observations[row])
            observe_rivals(fleet, course, row, car_at(fleet, row), observations[row])


@outlined_kernel
def _assess(
    fleet: Fleet, terrain: Terrain, course: Course, episode: Episode, row: int, is_stopped: bool, out: Numbers
) -> None:
    car = car_at(fleet, row)
    score(course, episode, car, is_stopped)
    observe(fleet, terrain, course, episode, row, car, out)
