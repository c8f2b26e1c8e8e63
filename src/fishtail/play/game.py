"""The single-player game: a local city with pause, rewind, races and live tuning."""

import math
from collections.abc import Sequence
from pathlib import Path

from fishtail.city.city import City
from fishtail.city.intent import Intent, arm
from fishtail.city.person import Person
from fishtail.common.errors import FishtailError, InputError
from fishtail.level.level import Level
from fishtail.level.parts import Plane
from fishtail.play import bindings
from fishtail.play.devices import Input
from fishtail.play.file_watcher import FileWatcher
from fishtail.play.loop import load_behind_splash
from fishtail.play.player_window import PlayerWindow
from fishtail.play.race_display import RaceDisplay, RaceOptions
from fishtail.play.rewind_history import History
from fishtail.play.saved_game import GameSaver, saved_player, start_player
from fishtail.play.session import LocalSession
from fishtail.preparing.prepare import prepare
from fishtail.spec.loading import catalogue_name, load_vehicle
from fishtail.spec.vehicle import VehicleSpec
from fishtail.view.hud.tuning import TuningOverlay
from fishtail.view.hud.widgets import show
from fishtail.view.models.imported import imported_model
from fishtail.view.options import ViewOptions
from fishtail.view.sound.soundscape import AudioFrame
from fishtail.view.stage import Stage
from fishtail.world.city_events import Arrested, Respawned
from fishtail.world.events import AnyEvent
from fishtail.world.files.snapshot import Snapshot

_SPLASH_DELAY = 1.0  # s
_KILL_DEPTH = 30.0  # m below the level's lowest point, where a falling car is reset


class Game(PlayerWindow):
    overturned_hint, dead_hint = "R  reset     Backspace  rewind", "Backspace  rewind"

    def __init__(
        self,
        stage: Stage,
        city: City,
        vehicle: str,
        view_options: ViewOptions | None = None,
        race: RaceOptions | None = None,
        assist: float = 1.0,
    ) -> None:
        self._watcher = None if catalogue_name(vehicle) else FileWatcher(Path(vehicle))
        spec = _load_drawable_spec(vehicle)
        self.city, self.saver, resumed = city, GameSaver(), saved_player(city)
        self.player, self.car = resumed or start_player(city, spec, assist)
        if not resumed:
            arm(self.player)
        super().__init__(stage, LocalSession(city, self.player), view_options, assist)
        self.racing = RaceDisplay(self.screen, city, self.car, RaceOptions(*race)) if race else None
        for rival in self.racing.rivals if self.racing else ():
            self._driver_for(rival.id, "pedestrian").control()  # It only sits there; a pilot drives.
        self._grid: Snapshot | None = None
        self.tuning = TuningOverlay(self.screen.hud.right)
        self.tuning.node.hide()
        self.paused, self.locked_in_vehicle = False, bool(race)
        self._history, self._floor = History(city), _lowest_point(city.level) - _KILL_DEPTH
        self._is_sim_ready, self._was_rewinding = spec.model == "sim", False
        if self._watcher:
            self.classes.insert(0, spec)

    @property
    def title(self) -> str:
        return super().title + ", paused" * self.paused

    def frame(self, inputs: Input, seconds: float) -> AudioFrame:
        self._handle_keys(inputs)
        if self._watcher and self._watcher.saved(seconds):
            self._reload(self._watcher.path)
        intent, rewinding = self.intent(inputs, seconds), inputs.holds(*bindings.REWIND)
        intent.interact &= not self.locked_in_vehicle
        # After the intent is read, or that would take the same press for a second reset at the wheel.
        if inputs.pressed(*bindings.RESET) and self.player.vehicle is None:
            self._back_to_the_car()
        events: list[AnyEvent] = []
        if rewinding:
            self._history.rewind(seconds)
        elif not self.paused:
            events = self._advance(intent, seconds)
        self._was_rewinding = rewinding or (self._was_rewinding and self.paused)
        if not self.tuning.node.is_hidden():
            self.tuning.update(self.player.vehicle or self.car)
        banner = f"REWIND  {self._history.seconds_left:.1f}" if rewinding else "PAUSED" * self.paused
        audio = self.present(events, seconds, intent, banner or self._race_banner())
        return AudioFrame() if self.paused else audio

    def watch(self, seconds: float) -> AudioFrame:
        """A frame in which something else, such as a system, does the driving."""
        return self.present(self.city.advance(seconds), seconds, banner=self._race_banner())

    def help_rows(self) -> Sequence[Sequence[str]]:
        *rows, last = super().help_rows()
        return (*rows, *bindings.LOCAL_HELP, last)

    def prompt(self, player: Person) -> str:
        return "" if self.locked_in_vehicle else super().prompt(player)

    def _advance(self, intent: Intent, seconds: float) -> list[AnyEvent]:
        if not self.city.tick:  # Whatever was added before the first tick belongs to the start.
            self._history.record()
            self._grid = self.city.snapshot() if self.racing else None
        # A rewind takes back the driving, and leaves the choice of car and the tuning as they are.
        if self._was_rewinding and self.chosen:
            for car in self.city.vehicles:
                if car.id == self.chosen[0] and car.spec != self.chosen[1]:
                    car.set_spec(self.chosen[1])
        events = self.session.advance(intent, seconds)
        if self.racing:
            self.racing.handle(events)
        if self.player.position[2] < self._floor:
            self.player.vehicle.reset() if self.player.vehicle else self._back_to_the_car()
        if any(isinstance(event, Respawned | Arrested) and event.id == self.player.id for event in events):
            self.screen.hud.log("R  back to your car")
        self._history.record()
        return events

    def _race_banner(self) -> str:
        if not self.racing:
            return ""
        if self.screen.city_hud:  # The minimap has its corner.
            self.screen.city_hud.panel.hide()
        return self.racing.update()

    def _handle_keys(self, inputs: Input) -> None:
        self.screen.handle_keys(inputs, self.help_rows())
        self.paused ^= inputs.pressed(*bindings.PAUSE)
        if self._grid and inputs.pressed(*bindings.RESTART):
            self.city.restore(self._grid)
            self._history, self._was_rewinding = History(self.city), True
        if inputs.pressed(*bindings.TUNING):
            show(self.tuning.node, self.tuning.node.is_hidden())
            if self.racing:  # They share a corner.
                show(self.racing.hud.corner, self.tuning.node.is_hidden())
        self.screen.shows_status = not self.racing and self.tuning.node.is_hidden()
        if inputs.pressed(*bindings.SAVE):
            is_free_play = not self.locked_in_vehicle
            self.screen.hud.log(self.saver.save(self.city) if is_free_play else "only free play can be saved")
        if (spec := self.next_class(inputs)) and (car := self.player.vehicle):
            self._prepare_for(spec)
            car.change_class(spec)

    def _driver_for(self, vehicle_id: int, kind: str) -> Person:
        person = self.city.spawn_person(kind=kind)
        person.get_in(self.city.get(vehicle_id))
        return person

    def _back_to_the_car(self) -> None:
        """Put the player in its own car, repaired and at a spawn point, so that nobody is stranded."""
        if self.player.act != "stand":
            return
        self.car.repair()
        try:
            self.player.get_in(self.car)
        except InputError:
            self.screen.hud.log("somebody else has your car")
            return
        self.car.reset()

    def _prepare_for(self, spec: VehicleSpec) -> None:
        """The first `sim` car may have to be compiled, and the window must go on answering meanwhile."""
        if spec.model == "sim" and not self._is_sim_ready:
            load_behind_splash(self.screen.stage, lambda: prepare("sim"), shown_after=_SPLASH_DELAY)
            self._is_sim_ready = True

    def _reload(self, path: Path) -> None:
        try:
            spec = _load_drawable_spec(path)
            self._prepare_for(spec)
            self.car.set_spec(spec)
        except FishtailError as error:
            self.screen.hud.error.set(f"{str(error)[:400]}\nThe car keeps its last good spec.")
            return
        self.classes[0], self.chosen = spec, (self.car.id, spec)
        self.screen.hud.error.set("")
        self.screen.hud.log(f"applied {path.name}")


def _load_drawable_spec(vehicle: str | Path) -> VehicleSpec:
    """A spec whose model, if it names one, is known to load."""
    spec = load_vehicle(vehicle)
    for chassis in (spec, spec.trailer):
        if chassis and chassis.gltf:
            imported_model(chassis)
    return spec


def _lowest_point(level: Level) -> float:
    lows = (
        part.height if isinstance(part, Plane) else part.geometry()[0][:, 2].min() for part in level.parts
    )
    return float(min(lows, default=-math.inf))
