"""Episodes of cars that meet nothing but the level, on the rows of a `Batch`."""

from typing import TYPE_CHECKING, Any

from fishtail.compute.records import Floats, Ints
from fishtail.envs.episodes import Episodes, Generators
from fishtail.envs.evaluation import evaluate_batch
from fishtail.envs.observations import SIZE
from fishtail.envs.tasks import Task
from fishtail.world.batch.batch import Batch

if TYPE_CHECKING:
    from fishtail.envs.renderer import Renderer

_EVALUATION_COST = 3  # what it costs to score and observe a row, in ticks


class BatchEpisodes(Episodes):
    simulation: Batch

    def __init__(self, task: Task, count: int, threads: int | None) -> None:
        super().__init__(task, count, SIZE)
        options: Any = {"gravity": task.gravity, "assist": task.assist, "threads": threads}
        self.simulation = Batch(task.randomiser.specs[0], count, task.level, task.hz, **options)

    def begin(self, rows: Ints, generators: Generators) -> None:
        task, (places, vehicles) = self.task, self._draw(rows, generators)
        starts = self._lone_starts(places)
        specs = task.randomiser.choose(vehicles)
        self.simulation.reset(rows, at=starts.at, heading=starts.heading, specs=specs)
        self.table[rows], self._is_stale[rows] = task.new_episodes(starts.distance, starts.origin), True
        self._evaluate(only_fresh=True, work=_EVALUATION_COST * len(rows) / len(self.table))

    def step(self, actions: Floats) -> None:
        self.task.actions.apply(actions, self.simulation, self.table)
        self.simulation.step(self.task.ticks)
        self._is_stale[:] = True
        self._evaluate(only_fresh=False, work=_EVALUATION_COST)

    def picture(self, renderer: "Renderer", row: int) -> Any:
        return renderer.render_row(self.simulation, row)

    def _evaluate(self, only_fresh: bool, work: float) -> None:
        self.simulation._share(
            evaluate_batch, self.task.task_tables, self.table, self._columns, only_fresh, work=work
        )
