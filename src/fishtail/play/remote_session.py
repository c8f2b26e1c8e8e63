"""The game on a server: a player's or a spectator's window, and a spectator's video."""

import time
from collections import deque
from collections.abc import Callable, Sequence
from typing import NamedTuple

from fishtail.city.city import City
from fishtail.city.intent import Intent
from fishtail.city.person import Person
from fishtail.city.render_state import CityRenderState
from fishtail.common.errors import NetError
from fishtail.net.client.client import Client
from fishtail.play import bindings
from fishtail.play.player_window import PlayerWindow
from fishtail.play.screen import Screen
from fishtail.view.options import ViewOptions
from fishtail.view.sound.soundscape import AudioFrame
from fishtail.view.stage import Stage
from fishtail.view.video import FPS
from fishtail.world.drawing import Drawing, WorldReader
from fishtail.world.events import AnyEvent

_WATCHING_HELP = (
    ("", "Keyboard", "Gamepad"),
    ("Follow the next player", "V", "Right bumper"),
    *bindings.SCREEN_HELP,
)


class RemoteSession:
    def __init__(self, client: Client) -> None:
        self._client = client
        self._assist: tuple[int, float] | None = None  # as last sent, and for which vehicle

    @property
    def city(self) -> City:
        return self._client.city

    @property
    def player(self) -> Person | None:
        return self._client.person

    def advance(self, intent: Intent, seconds: float) -> list[AnyEvent]:
        if player := self.player:
            self._send(player, intent)
        return self._client.advance()

    def _send(self, player: Person, intent: Intent) -> None:
        client, car, carried = self._client, player.vehicle, list(player.weapons)
        pedals = (intent.throttle, intent.steer, intent.brake, intent.handbrake)
        client.drive(*pedals, intent.boost, intent.drift, intent.siren, intent.gear)
        named = ("jump", "sprint", "cover", "pop_up", "target", "throw_distance")
        buttons = {name: getattr(intent, name) for name in named}
        client.control(intent.move, intent.aim, intent.fire, intent.interact, **buttons)
        if intent.slot is not None and 0 <= intent.slot < len(carried):
            client.select(carried[intent.slot])
        if intent.reset:
            client.reset()
        if intent.use_trunk:
            client.use_trunk()
        if intent.abandon_mission:
            client.abandon_mission()
        if intent.change_class:
            client.change_class(intent.change_class)
        if car and self._assist != (car.id, intent.assist):
            self._assist = (car.id, intent.assist)
            client.set_assist(intent.assist)


class RemotePlayer(PlayerWindow):
    def __init__(self, stage: Stage, client: Client, view_options: ViewOptions) -> None:
        super().__init__(stage, RemoteSession(client), view_options)
        self._client, self._names = client, client.players

    @property
    def title(self) -> str:
        return f"{self._client.name}, {super().title}"

    def help_rows(self) -> Sequence[Sequence[str]]:
        return super().help_rows() if self.session.player else _WATCHING_HELP

    def present(
        self,
        events: Sequence[AnyEvent],
        seconds: float,
        intent: Intent | None = None,
        banner: str = "",
        switch: bool = False,
    ) -> AudioFrame:
        client, hud, player = self._client, self.screen.hud, self.session.player
        own = player.id if player else None
        if not player:
            self._spectate(switch)
        names = client.players
        for name in sorted(names.keys() ^ self._names.keys()):
            hud.log(f"{name} {'joined' if name in names else 'left'}")
        self._names = names
        self.screen.names = {each: name for name, each in names.items() if each != own}
        return super().present(events, seconds, intent, banner if client.connected else "RECONNECTING")

    def _spectate(self, switch: bool) -> None:
        """The server moves its view to whoever is chosen, even one who is out of range now."""
        client, self.followed = self._client, self._client.followed or 0
        self.screen.hud.hint.set("V  next player     C  camera     H  help")
        if switch:
            turns = [*client.players.values(), 0]  # 0 leaves it to the server
            after = (
                turns[(turns.index(self.followed) + 1) % len(turns)] if self.followed in turns else turns[0]
            )
            client.follow(after)


class _CapturedFrame(NamedTuple):
    drawing: Drawing
    render_state: CityRenderState
    events: list[AnyEvent]
    followed: int
    names: dict[str, int]


class SpectatorCapture:
    """Frames captured in real time and drawn afterward, so that slow drawing leaves no gaps."""

    def __init__(
        self,
        client: Client,
        seconds: float,
        progress: Callable[[float], object],
        is_over: Callable[[], bool] = lambda: False,
    ) -> None:
        self._city, self._frames = client.city, deque[_CapturedFrame]()
        self.interruption: NetError | None = None
        reader, frames = WorldReader(client.city), max(round(seconds * FPS), 1)
        start = time.monotonic()
        try:
            for frame in range(frames):
                time.sleep(max(start + frame / FPS - time.monotonic(), 0.0))
                events = client.advance()
                captured = _CapturedFrame(
                    reader.read(), client.city._render_state(), events, client.followed or 0, client.players
                )
                self._frames.append(captured)
                progress(len(self._frames) / frames)
                if is_over():
                    break
        except NetError as error:
            if not self._frames:
                raise
            self.interruption = error
        self.seconds = len(self._frames) / FPS

    def frame_source(self, stage: Stage, view_options: ViewOptions) -> Callable[[float], AudioFrame]:
        """Return a function that draws the next captured frame on each call."""
        screen = Screen(stage, self._city.level, self._city.gravity, view_options)

        def watch(seconds: float) -> AudioFrame:
            drawing, render_state, events, followed, names = self._frames.popleft()
            screen.names = {each: name for name, each in names.items()}
            return screen.present(drawing, followed, events, seconds, render_state=render_state)

        return watch
