"""One player's window on a session: input in, and a frame out."""

from collections.abc import Sequence

from fishtail.city.economy.trunks import cargo_of, trunk_action, trunk_in_reach
from fishtail.city.intent import Intent
from fishtail.city.person import Person
from fishtail.play import bindings
from fishtail.play.devices import Input
from fishtail.play.input_mapper import InputMapper
from fishtail.play.screen import Screen, next_subject
from fishtail.play.session import Session
from fishtail.spec.loading import load_vehicle, vehicle_names
from fishtail.spec.vehicle import VehicleSpec
from fishtail.view.hud.city import PlayerCues
from fishtail.view.options import ViewOptions
from fishtail.view.sound.soundscape import AudioFrame
from fishtail.view.stage import Stage
from fishtail.world.drawing import WorldReader
from fishtail.world.events import AnyEvent

_STREET_HINT = "W A S D  drive     Space  handbrake     W W  boost     V  next class     H  help"
_SIM_HINT = "W A S D  drive     X  drift     W W  nitro     + -  assist     H  help"
_WALKING_HINT = (
    "W A S D  walk     Shift  sprint     1 to 7  weapons     Mouse  aim and fire     Q  cover     H  help"
)
_HINT_SECONDS = 12.0  # of moving, at a wheel and then again on foot


class PlayerWindow:
    overturned_hint, dead_hint = "R  reset", ""

    def __init__(
        self, stage: Stage, session: Session, view_options: ViewOptions | None = None, assist: float = 1.0
    ) -> None:
        self.session = session
        self.screen = Screen(stage, session.city.level, session.city.gravity, view_options)
        self.controls = InputMapper(self.screen, assist)
        self.followed = 0  # the id of the player, or of whatever a spectator looks at
        self.classes: list[VehicleSpec] = [load_vehicle(name) for name in vehicle_names()]  # for V
        self.chosen: tuple[int, VehicleSpec] | None = None  # the vehicle that V last changed, and to what
        self._reader = WorldReader(session.city)
        self._moved = {True: 0.0, False: 0.0}  # s, by whether it was on foot

    @property
    def title(self) -> str:
        player = self.session.player
        what = "watching" if player is None else player.vehicle.spec.name if player.vehicle else "on foot"
        return f"{what} on {self.session.city.level.name}"

    def frame(self, inputs: Input, seconds: float) -> AudioFrame:
        self.screen.handle_keys(inputs, self.help_rows())
        intent, spec = self.intent(inputs, seconds), self.next_class(inputs)
        intent.change_class = spec.name if spec else None
        events = self.session.advance(intent, seconds)
        return self.present(events, seconds, intent, switch=inputs.pressed(*bindings.NEXT_CLASS))

    def help_rows(self) -> Sequence[Sequence[str]]:
        player = self.session.player
        return bindings.WALKING_HELP if player and not player.vehicle else bindings.DRIVING_HELP

    def intent(self, inputs: Input, seconds: float) -> Intent:
        player = self.session.player
        if player is None:
            return Intent()
        intent = self.controls.read(inputs, self.session.city, player, seconds)
        on_foot = player.vehicle is None
        self._moved[on_foot] += seconds * bool(self._moved[on_foot] or intent.throttle or any(intent.move))
        self.screen.hud.hint.set(self._hint(player))
        return intent

    def next_class(self, inputs: Input) -> VehicleSpec | None:
        """What V and B ask for. It counts on from the last choice, which may not have been made yet."""
        player = self.session.player
        step = sum(
            (name in bindings.NEXT_CLASS) - (name in bindings.PREVIOUS_CLASS) for name, _ in inputs.presses
        )
        if not (step and player and (car := player.vehicle) and player.seat == 0):
            return None
        last = self.chosen[1] if self.chosen and self.chosen[0] == car.id else car.spec
        place = self.classes.index(last) if last in self.classes else 0
        self.chosen = car.id, self.classes[(place + step) % len(self.classes)]
        return self.chosen[1]

    def present(
        self,
        events: Sequence[AnyEvent],
        seconds: float,
        intent: Intent | None = None,
        banner: str = "",
        switch: bool = False,
    ) -> AudioFrame:
        """Draw a frame. Without an `intent` there is no live player, so no prompt is shown."""
        player, drawing, render_state = (
            self.session.player,
            self._reader.read(),
            self.session.city._render_state(),
        )
        self.followed = player.id if player else next_subject(drawing, render_state, self.followed, switch)
        cues = self._cues(player, intent) if player and intent else PlayerCues()
        return self.screen.present(drawing, self.followed, events, seconds, banner, render_state, cues)

    def prompt(self, player: Person) -> str:
        """The interaction prompt. In a vehicle it shows only at rest, on fire or wrecked."""
        car = player.vehicle
        if car and car.ground_speed > 0.5 and not (car.burning or car.wrecked):
            return ""
        offer = player.interaction
        text = "" if offer is None else offer.prompt if offer.action == "blocked" else f"E  {offer.prompt}"
        return "\n".join(filter(None, (text, _trunk_prompt(player))))

    def _cues(self, player: Person, intent: Intent) -> PlayerCues:
        aims = intent.aim is not None and self.session.city.weapons[player.weapon].kind == "gun"
        targets = player.targets if aims and player.health > 0 else []
        target = targets[intent.target % len(targets)].render_pose.position if targets else None
        return PlayerCues(self.prompt(player), list(player.weapons), self.controls.cursor, target)

    def _hint(self, player: Person) -> str:
        car = player.vehicle
        if player.health <= 0:
            return self.dead_hint
        if car and (car.wrecked or (car.ground_speed < 2 and max(abs(car.roll), abs(car.pitch)) > 1.1)):
            return self.overturned_hint
        if player.cover:
            return "Right button  pop up     Q  leave cover"
        hint = _WALKING_HINT if car is None else _SIM_HINT if car.spec.model == "sim" else _STREET_HINT
        return hint if self._moved[car is None] < _HINT_SECONDS else "H  help"


def _trunk_prompt(player: Person) -> str:
    context, state = player._context, player._state
    car = trunk_in_reach(context, state)
    if not (car and (action := trunk_action(context, state, car))):
        return ""
    names = [item.name_in(context.weapons) for item in cargo_of(context, car.id)]
    if action == "stow":
        return f"F  Stow the {player.weapon}  ({len(names)} of {car.spec.trunk_slots} slots used)"
    return f"F  Take {', '.join(list(dict.fromkeys(names))[:4])}"
