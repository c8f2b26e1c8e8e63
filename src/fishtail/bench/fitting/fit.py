"""Tunes a vehicle spec until the bench gives it target figures."""

from collections.abc import Callable, Iterable, Mapping

from fishtail.bench.figures import FIGURES, VERDICTS
from fishtail.bench.fitting.deltas import Delta, kept_keys
from fishtail.bench.fitting.parameters import parameters_of
from fishtail.bench.fitting.targets import Target, checked_targets
from fishtail.bench.runner import Bench, Result
from fishtail.common.extras import require_extra
from fishtail.common.files import PathLike
from fishtail.spec.loading import VehicleLike, load_vehicle
from fishtail.spec.vehicle import VehicleSpec


class Fit:
    """The result of `fit`: `spec` is the nearest vehicle that was found.

    `changes` maps each changed key to its old and new value. `before` and `after` are the `Result`s of the
    base and of `spec`. `missed` maps each target that is more than 2 % out to a sentence about it.
    """

    def __init__(
        self,
        base: VehicleLike,
        targets: list[Target],
        changes: dict[str, tuple[float, float]],
        before: Result,
        after: Result,
    ) -> None:
        self.spec: VehicleSpec = after.spec
        self.changes, self.before, self.after = changes, before, after
        self.missed = {target.figure: target.miss(after) for target in targets if not target.is_met(after)}
        self._targets, self._delta = targets, Delta(base, changes)

    def __repr__(self) -> str:
        return f"<Fit of {self.spec.name!r}: changed {list(self.changes)}, missed {list(self.missed)}>"

    def save(self, path: PathLike) -> None:
        """Write a vehicle file with only the changes from the base.

        If the base was a spec with no class or file of its own, the whole spec is written. Raises `FileError`
        if `path` is one of the base's files, or cannot be written.
        """
        after = self.after
        heading = [f"Fitted to these figures, on {after.surface} with assist {after.assist:g}:"]
        for figure, wanted in self._targets:
            show = FIGURES[figure].show
            goal = show(wanted) if figure in VERDICTS else f"{wanted:g}"
            mark = " (missed)" if figure in self.missed else ""
            heading.append(f"  {figure} {show(after[figure])}, for a target of {goal}{mark}")
        self._delta.save(path, heading)


def fit(
    base: VehicleLike,
    targets: Mapping[str, float],
    *,
    keep: Iterable[str] = (),
    assist: float = 0.0,
    surface: str = "tarmac",
    progress: Callable[[float], object] | None = None,
) -> Fit:
    """Change a few keys of `base` until the bench measures the `targets`, such as `{"top_speed_kmh": 250}`.

    `keep` names keys or parts to leave alone. `assist` and `surface` are as for `measure`. `progress` is
    called with the fraction of the search budget that is spent. The search is deterministic.

    A target that cannot be reached is listed in `Fit.missed`, and does not raise. An unknown target or key
    raises `InputError`. It needs the `bench` extra.
    """
    require_extra("bench", "scipy")
    from fishtail.bench.fitting.search import Search

    spec, wanted = load_vehicle(base), checked_targets(targets)
    parameters = parameters_of(spec, kept_keys(spec, keep))
    bench = Bench([key for target in wanted for key in target.needs], assist, surface)
    search = Search(spec, wanted, parameters, bench, progress or (lambda share: None))
    best, before = search.run(), search.start.result
    assert before is not None and best.result is not None
    olds = {key: old for parameter in parameters.values() for key, old in parameter.bases.items()}
    return Fit(base, wanted, {key: (olds[key], new) for key, new in best.values.items()}, before, best.result)
