"""Runs the manoeuvres on vehicles, and collects their figures."""

import functools
from collections.abc import Callable, Iterable, Iterator, Mapping

from fishtail.bench.figures import FIGURES, KEY_SPEEDS, figure_key
from fishtail.bench.manoeuvres import geometry, steady_turns, straight_line, transients
from fishtail.bench.manoeuvres.lane_change import lane_change
from fishtail.bench.manoeuvres.trials import Manoeuvre, proving_ground, run_manoeuvres
from fishtail.bench.measurements import Measurements, NotMeasurableError
from fishtail.common import checks
from fishtail.common.errors import InputError, unknown_name
from fishtail.common.toml_files import plain_key
from fishtail.level.surfaces import BUILT_IN_SURFACES, Surface
from fishtail.spec.loading import VehicleLike
from fishtail.spec.vehicle import VehicleSpec
from fishtail.world.batch.arguments import SpecSorter, listed_vehicles

_VEHICLES_PER_BATCH = 32  # vehicles; the logs of each take some megabytes

_MANOEUVRES: dict[str, Callable[[Measurements], Manoeuvre]] = {
    "acceleration": straight_line.acceleration,
    "turning_circle": steady_turns.turning_circle,
    "skidpad": steady_turns.skidpad,
    "understeer": steady_turns.understeer,
    "steady_corner": geometry.steady_corner,
    "step_steer": transients.step_steer,
    "handbrake_turn": transients.handbrake_turn,
    "lane_change": lane_change,
    "sine_with_dwell": transients.sine_with_dwell,
    **{
        key: functools.partial(manoeuvre, key=key, kmh=kmh, assisted=bool(mark))
        for manoeuvre, pattern, speeds in (
            (straight_line.braking, "brake_{}_0{}_m", (50, 100)),
            (transients.held_key, "key_yaw_{}{}_deg_s", KEY_SPEEDS),
        )
        for kmh in speeds
        for mark in ("", "_assisted")
        if (key := pattern.format(kmh, mark)) in FIGURES
    },
}


class Result(Mapping[str, float | None]):
    """One vehicle's figures, as a read-only mapping such as `result["top_speed_kmh"]`.

    A name ends in its unit. A figure that could not be measured is None, and `reasons[name]` says why.
    `spec`, `assist` and `surface` are what was measured. `measure` makes it.
    """

    def __init__(self, card: Measurements, surface: str, keys: list[str]) -> None:
        self.spec: VehicleSpec = card.spec
        self.assist, self.surface = card.assist, surface
        self.reasons = {key: card.reasons[key] for key in keys if key not in card.figures}
        self._figures, self._curves = {key: card.figures.get(key) for key in keys}, card.curves

    def __getitem__(self, figure: str) -> float | None:
        return self._figures[figure]

    def __iter__(self) -> Iterator[str]:
        return iter(self._figures)

    def __len__(self) -> int:
        return len(self._figures)

    def __repr__(self) -> str:
        return f"<Result of {self.spec.name!r}: {self._figures}>"


def measure(
    vehicle: VehicleLike,
    figures: Iterable[str] | None = None,
    *,
    assist: float = 0.0,
    surface: str = "tarmac",
) -> Result:
    """Drive `vehicle` through the bench's manoeuvres, and return its figures.

    `vehicle` is a class name, a vehicle file or a spec. `figures` names those wanted, which is faster than
    the default of all. `assist`, from 0 to 1, is a `sim` car's arcade layer, and `surface` is a built-in
    surface. Raises `InputError` for an unknown name or a value out of range.
    """
    return measure_all([vehicle], figures, assist=assist, surface=surface)[0]


def measure_all(
    vehicles: Iterable[VehicleLike],
    figures: Iterable[str] | None = None,
    *,
    assist: float = 0.0,
    surface: str = "tarmac",
    threads: int | None = None,
) -> list[Result]:
    """As `measure`, for many vehicles in one batch. Return their results in order.

    It uses `threads` threads, or every core. Each vehicle gets the figures that it would get alone.
    """
    return Bench(figures, assist, surface, threads).measure(vehicles)


class Bench:
    """Some figures, and the conditions that they are measured in."""

    def __init__(
        self, figures: Iterable[str] | None, assist: float, surface: str, threads: int | None = None
    ) -> None:
        self.figures, self.assist = chosen_figures(figures), checks.number("assist", assist, 0, 1)
        self.surface = surface_named(surface)
        self.ticks = 0  # simulated so far
        self._threads = threads

    def measure(self, vehicles: Iterable[VehicleLike]) -> list[Result]:
        listed, level = listed_vehicles(vehicles), proving_ground(self.surface.name)
        specs, kinds = SpecSorter().sort(listed, len(listed))
        all_measurements = [Measurements(spec, self.assist, self.surface.grip) for spec in specs]
        # The top speed says which of the other manoeuvres a vehicle can try.
        first, *later = dict.fromkeys(["acceleration", *(FIGURES[key].manoeuvre for key in self.figures)])
        for start in range(0, len(all_measurements), _VEHICLES_PER_BATCH):
            for names in ([first], later):
                attempts = [
                    _attempt(name, measurements)
                    for name in names
                    for measurements in all_measurements[start : start + _VEHICLES_PER_BATCH]
                ]
                self.ticks += run_manoeuvres(attempts, level, self._threads)
        return [Result(all_measurements[kind], self.surface.name, self.figures) for kind in kinds]


def surface_named(name: str) -> Surface:
    known = {surface.name: surface for surface in BUILT_IN_SURFACES}
    if (plain := plain_key(checks.text("surface", name)).replace("_", "-")) not in known:
        raise InputError(unknown_name("surface", name, known))
    return known[plain]


def chosen_figures(figures: Iterable[str] | None) -> list[str]:
    names = FIGURES if figures is None else figures if isinstance(figures, Iterable) else [figures]
    keys = list(dict.fromkeys(map(figure_key, [names] if isinstance(names, str) else names)))
    if not keys:
        raise InputError("figures is empty; name at least one, or leave it out for all")
    return keys


def rounded(result: Result) -> dict[str, float | None]:
    """To six digits, for files and JSON."""
    return {
        key: float(f"{value:.6g}") if isinstance(value, float) else value for key, value in result.items()
    }


def by_name(results: Iterable[Result]) -> dict[str, Result]:
    """Vehicles of one name are told apart by a number."""
    named: dict[str, Result] = {}
    for result in results:
        name, count = result.spec.name, 1
        while name in named:
            count += 1
            name = f"{result.spec.name} ({count})"
        named[name] = result
    return named


def _attempt(name: str, measurements: Measurements) -> Manoeuvre:
    try:
        yield from _MANOEUVRES[name](measurements)
    except NotMeasurableError as error:
        for key, figure in FIGURES.items():
            if figure.manoeuvre == name:
                measurements.reasons.setdefault(key, str(error))
