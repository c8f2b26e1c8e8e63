"""Chooses what a task's episodes run on, and shows that to wrappers."""

import abc

from fishtail.envs.batch_episodes import BatchEpisodes
from fishtail.envs.episodes import Episodes
from fishtail.envs.tasks import Task
from fishtail.envs.worlds_episodes import WorldsEpisodes
from fishtail.level.routes import Route
from fishtail.world.batch.batch import Batch
from fishtail.world.worlds.worlds import Worlds


def episodes_for(task: Task, count: int, threads: int | None) -> Episodes:
    has_props = task.version > 0 and task.level.props
    return (WorldsEpisodes if task.cars or has_props else BatchEpisodes)(task, count, threads)


class SimulationAttributes(abc.ABC):
    """What the manual promises wrappers."""

    @abc.abstractmethod
    def _running(self) -> list[Episodes]:
        """The episodes of each level that is being driven."""

    @property
    def simulations(self) -> list[Batch | Worlds]:
        """The `batch` or the `worlds` of each level that is being driven, in the order of the rows."""
        return [each.simulation for each in self._running()]

    @property
    def routes(self) -> list[Route]:
        """The route of each of `simulations`."""
        return [each.task.route for each in self._running()]

    @property
    def route(self) -> Route:
        """The route that the cars follow."""
        return self._only("route", "routes").task.route

    @property
    def batch(self) -> Batch:
        """The cars, a row for each, unless they race or meet props."""
        if isinstance(simulation := self._only("batch", "simulations").simulation, Batch):
            return simulation
        raise AttributeError("these cars race or meet props, so they are in `worlds` and have no `batch`")

    @property
    def worlds(self) -> Worlds:
        """A world for each race, or for each car on a level with props."""
        if isinstance(simulation := self._only("worlds", "simulations").simulation, Worlds):
            return simulation
        raise AttributeError("these cars meet nothing, so they are in `batch` and have no `worlds`")

    def _only(self, name: str, plural: str) -> Episodes:
        if len(running := self._running()) > 1:
            raise AttributeError(f"there are several levels, and so no one `{name}`; read `{plural}`")
        return running[0]
