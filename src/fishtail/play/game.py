"""One driver's game: input in, and a frame out."""

import math
from pathlib import Path

from fishtail.common.errors import FishtailError
from fishtail.level.level import Level
from fishtail.level.parts import Plane
from fishtail.pilot.race import Race
from fishtail.play import bindings
from fishtail.play.devices import Input
from fishtail.play.loop import load_behind_splash, warm_up_sim
from fishtail.play.racing import RaceDisplay
from fishtail.play.rewinding import History
from fishtail.play.screen import Screen
from fishtail.play.watching import Watcher
from fishtail.spec.loading import catalogue_name, load_vehicle, vehicle_names
from fishtail.spec.vehicle import VehicleSpec
from fishtail.view.models.imported import imported_model
from fishtail.view.sound.soundscape import Heard
from fishtail.view.stage import Stage
from fishtail.view.tuning import TuningOverlay
from fishtail.view.widgets import show
from fishtail.world.drawing import WorldReader
from fishtail.world.events import AnyEvent
from fishtail.world.world import World

_FIRST_HINT = (
    "W A S D  drive     Space  handbrake     W W  boost     V  next class     Backspace  rewind     H  help"
)
_SIM_HINT = "W A S D  drive     X  drift     W W  nitro     + -  assist     H  help"
_ASSIST_STEP = 0.25
_UNNOTICED_WAIT = 1.0  # s
_HINT_SECONDS = 12.0  # of driving
_FALL = 30.0  # m under the level's lowest point, where a car is given up for lost


class Game:
    def __init__(
        self,
        stage: Stage,
        world: World,
        vehicle: str,
        camera: str = "chase",
        race: tuple[int, int] | None = None,
        assist: float = 1.0,
    ) -> None:
        """`race` is the number of rivals and of laps."""
        self._watcher = None if catalogue_name(vehicle) else Watcher(Path(vehicle))
        spec = _drawable(vehicle)
        self.world, self.car = world, world.spawn(spec, assist=assist)
        self._assist, self._is_sim_ready = assist, spec.model == "sim"
        self.screen = Screen(stage, world.level, world.gravity, camera)
        self.racing = (
            RaceDisplay(self.screen.hud, world, self.car, Race(world, self.car, *race)) if race else None
        )
        self.tuning = TuningOverlay(self.screen.hud.right)
        self.tuning.node.hide()
        self.paused = False
        self._reader, self._history, self._pedals = WorldReader(world), History(world), bindings.Pedals()
        # What V goes through. The user's own file comes first.
        self._classes = [*([spec] if self._watcher else []), *map(load_vehicle, vehicle_names())]
        self._chosen, self._floor = self._classes.index(spec), _lowest_point(world.level) - _FALL
        self._siren = self._was_rewinding = False
        self._driven = 0.0

    @property
    def title(self) -> str:
        return f"{self.car.spec.name} on {self.world.level.name}{', paused' * self.paused}"

    def frame(self, now: Input, seconds: float) -> Heard:
        self._answer_keys(now)
        if self._watcher and self._watcher.saved(seconds):
            self._reload(self._watcher.path)
        was_manual = self._pedals.gear is not None
        controls, rewinding = self._pedals.read(now, self.car, seconds), now.holds(*bindings.REWIND)
        if was_manual != (self._pedals.gear is not None):
            self.screen.hud.log("automatic gears" if was_manual else "manual gears; N for automatic")
        has_siren = "siren" in self.car.spec.features
        self._siren = has_siren and self._siren != now.pressed(*bindings.HORN)
        events: list[AnyEvent] = []
        if rewinding:
            self._history.rewind(seconds)
        elif not self.paused:
            # A rewind takes back the driving, and leaves the choice of car and the tuning as they are.
            if self._was_rewinding and self.car.spec != self._classes[self._chosen]:
                self.car.set_spec(self._classes[self._chosen])
            if self.car.assist != self._assist:
                self.car.set_assist(self._assist)
            self.car.drive(**controls, siren=self._siren)
            events = self.world.advance(seconds)
            if self.car.position[2] < self._floor:
                self.car.reset()
            self._history.note()
        self._was_rewinding = rewinding or (self._was_rewinding and self.paused)
        self._driven += seconds * bool(self._driven or controls["throttle"])
        self.screen.hud.hint.set(self._hint())
        if not self.tuning.node.is_hidden():
            self.tuning.update(self.car)
        banner = f"REWIND  {self._history.seconds_left:.1f}" if rewinding else "PAUSED" * self.paused
        standing = self.racing.update() if self.racing else ""
        horn = not has_siren and now.holds(*bindings.HORN)
        heard = self.screen.present(
            self._reader.read(), self.car.id, events, seconds, banner or standing, horn
        )
        return Heard() if self.paused else heard

    def watch(self, seconds: float) -> Heard:
        """A frame in which something else, such as a system, does the driving."""
        events = self.world.advance(seconds)
        banner = self.racing.update() if self.racing else ""
        return self.screen.present(self._reader.read(), self.car.id, events, seconds, banner)

    def _answer_keys(self, now: Input) -> None:
        self.screen.answer_keys(now, bindings.DRIVING_HELP)
        self.paused ^= now.pressed(*bindings.PAUSE)
        if now.pressed(*bindings.TUNING):
            show(self.tuning.node, self.tuning.node.is_hidden())
            if self.racing:  # They share a corner.
                show(self.racing.hud.corner, self.tuning.node.is_hidden())
        if now.pressed(*bindings.RESET):
            self.car.reset()
        if step := sum(
            (name in bindings.NEXT_CLASS) - (name in bindings.PREVIOUS_CLASS) for name, _ in now.presses
        ):
            self._chosen = (self._chosen + step) % len(self._classes)
            self._prepare_for(self._classes[self._chosen])
            self.car.change_class(self._classes[self._chosen])
        if step := now.pressed(*bindings.MORE_ASSIST) - now.pressed(*bindings.LESS_ASSIST):
            self._assist = min(max(self._assist + step * _ASSIST_STEP, 0.0), 1.0)
            note = "" if self.car.spec.model == "sim" else ", for the sim cars"
            self.screen.hud.log(f"assist {self._assist:.0%}{note}")

    def _prepare_for(self, spec: VehicleSpec) -> None:
        """The first `sim` car may have to be compiled, and the window must go on answering meanwhile."""
        if spec.model == "sim" and not self._is_sim_ready:
            load_behind_splash(self.screen.stage, warm_up_sim, shown_after=_UNNOTICED_WAIT)
            self._is_sim_ready = True

    def _reload(self, path: Path) -> None:
        try:
            spec = _drawable(path)
            self._prepare_for(spec)
            self.car.set_spec(spec)
        except FishtailError as error:
            self.screen.hud.error.set(f"{str(error)[:400]}\nThe car keeps its last good spec.")
            return
        self._classes[0], self._chosen = spec, 0
        self.screen.hud.error.set("")
        self.screen.hud.log(f"applied {path.name}")

    def _hint(self) -> str:
        if self.car.ground_speed < 2 and max(abs(self.car.roll), abs(self.car.pitch)) > 1.1:
            return "R  reset     Backspace  rewind"
        hint = _SIM_HINT if self.car.spec.model == "sim" else _FIRST_HINT
        return hint if self._driven < _HINT_SECONDS else "H  help"


def _drawable(vehicle: str | Path) -> VehicleSpec:
    """A spec whose model, if it names one, is known to load."""
    spec = load_vehicle(vehicle)
    if spec.gltf:
        imported_model(spec)
    return spec


def _lowest_point(level: Level) -> float:
    lows = (
        part.height if isinstance(part, Plane) else part.geometry()[0][:, 2].min() for part in level.parts
    )
    return float(min(lows, default=-math.inf))
