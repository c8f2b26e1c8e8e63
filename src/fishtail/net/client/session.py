"""A client's game over one connection: what it has heard, what it predicts, and its two clocks."""

from collections import deque
from collections.abc import Callable

from fishtail.city.state.replica import CityReplica
from fishtail.common.errors import NetError, SimulationError
from fishtail.net.client.prediction import Prediction
from fishtail.net.client.replicas import Replicas, is_plain
from fishtail.net.client.scene import ClientScene
from fishtail.net.clock import TickClock
from fishtail.net.protocol import messages
from fishtail.net.protocol.authoritative_state import AuthoritativeState, read_word
from fishtail.net.protocol.player_input import PlayerInput, write_input
from fishtail.net.protocol.state_packets import StatePacket, read_state
from fishtail.net.server.replication import ids_in
from fishtail.world.events import AnyEvent, Collision, Landed

_FURTHEST_AHEAD = 1.0  # s past the server's last word, at which the prediction waits
_SENDING = 1 / 60  # s between two inputs that say the same
_SPARE_COPIES = 2  # of an input that may be lost, and a third still come in time
_MOST_MARGIN = 0.2  # s
_SAME_BLOW = 0.3  # s, within which two reports of one pair are of one crash
_MOST_WAITING = 4096  # events


class ClientSession:
    def __init__(
        self, shown: CityReplica, predicted: CityReplica, on_correction: Callable[[float], None]
    ) -> None:
        self._hz, self._on_correction = shown.core.hz, on_correction
        self._surfaces = len(shown.core.level.surfaces)
        self.sightings = Replicas(shown.core.level, self._hz, shown.store)
        self.twin = Prediction(predicted, self.sightings)
        self._display = ClientScene(shown, self.sightings, self.twin)
        # An input sent now reaches the server at `_arrival`, and the states that come now are of `_heard`.
        self._arrival, self._heard = TickClock(self._hz, 0.9), TickClock(self._hz, 0.5)
        self.name, self.focus = "", 0
        self.players: dict[str, int] = {}
        self.present = self._heard_tick = 0.0
        self.round_trip = 0.0
        self._newest, self._echo = -1, 0.0
        self._parts: tuple[int, dict[int, bytes]] = (-1, {})
        self._word: tuple[int, bytes] | None = None
        self._events: deque[AnyEvent] = deque(maxlen=_MOST_WAITING)
        self._felt: deque[AnyEvent] = deque(maxlen=64)
        self._sent_at, self._interval, self._sent_change = 0.0, _SENDING, 0
        self._shown_at = 0.0

    @property
    def has_clock(self) -> bool:
        return self._arrival.is_set

    def take_news(self, content: bytes) -> None:
        news: messages.Update = messages.read(content, messages.Update)
        self.sightings.take_news(news)
        self.name = self.name if news.name is None else messages.plain(news.name)
        if news.players is not None:
            self.players = {messages.plain(name): each for name, each in news.players.items()}
        self._events += filter(is_plain, news.events)

    def take_state(self, datagram: bytes, moment: float) -> None:
        try:
            state = read_state(datagram)
        except NetError:
            self.sightings.dropped["malformed"] += 1
            return
        self.sightings.take_state(state)
        stamp = state.stamp
        if stamp.tick > self._newest:
            self._newest, self.focus = stamp.tick, stamp.focus
            self._heard.note(moment, stamp.tick)
        if self._echo < stamp.echo <= moment:
            self._echo, trip = (
                stamp.echo,
                moment - stamp.echo - max(stamp.tick - stamp.arrival, 0.0) / self._hz,
            )
            self.round_trip += (max(trip, 0.0) - self.round_trip) * (0.1 if self.has_clock else 1.0)
            self._arrival.note(stamp.echo, min(stamp.arrival, stamp.tick + 1))
        if stamp.part < stamp.parts and stamp.tick >= self._parts[0]:
            self._gather_word(state)

    def run(self, moment: float, orders: PlayerInput) -> tuple[bool, list[AnyEvent]]:
        """Correct the prediction, and bring it up to `moment`. Say whether a tick took the orders."""
        if not self.has_clock:
            return False, []
        twin, tick, felt = self.twin, int(self.present), []
        margin = min(1 / self._hz + _SPARE_COPIES * self._interval, _MOST_MARGIN)
        self._heard_tick = self._heard.read(moment, 0.0, self._newest + _FURTHEST_AHEAD * self._hz)
        try:
            if (word := self._usable_word()) and (moved := twin.correct(word)) is not None:
                self._on_correction(moved)
            if twin.word:
                latest = twin.word.tick + _FURTHEST_AHEAD * self._hz
                self.present = max(self._arrival.read(moment, margin, latest), twin.tick)
                felt = twin.run_to(int(self.present), orders) if int(self.present) > twin.tick else []
            else:
                self.present = self._heard_tick
        except SimulationError as error:
            raise NetError(f"it sent a state that cannot be simulated: {error}") from None
        return int(self.present) > tick, [*filter(self._is_news, felt), *self._due_events()]

    def input_due(self, moment: float) -> bytes | None:
        changes = self.twin.recent_changes
        waited = moment - self._sent_at
        if waited < _SENDING * (0.5 if changes[-1][0] != self._sent_change else 0.9):
            return None
        self._interval += (min(max(waited, _SENDING), _MOST_MARGIN) - self._interval) * 0.05
        self._sent_at, self._sent_change = moment, changes[-1][0]
        return write_input(moment, changes)

    def show(self, moment: float) -> None:
        if self.has_clock:
            seconds, self._shown_at = min(moment - self._shown_at, 1.0), moment
            self.twin.ease(seconds)
            self._display.show(self.present, self._heard_tick, seconds)

    def _gather_word(self, state: StatePacket) -> None:
        """A long vehicle's takes more than one datagram."""
        stamp = state.stamp
        if stamp.tick > self._parts[0]:
            self._parts = (stamp.tick, {})
        parts = self._parts[1]
        parts[stamp.part] = state.word
        if parts.keys() == set(range(stamp.parts)):
            self._word = (stamp.tick, b"".join(parts[part] for part in range(stamp.parts)))

    def _usable_word(self) -> AuthoritativeState | None:
        newest, self._word, last = self._word, None, self.twin.word
        if newest is None or (last and newest[0] <= last.tick):
            return None
        try:
            word = read_word(newest[1], newest[0], self._surfaces)
        except NetError:
            self.sightings.dropped["malformed"] += 1
            return None
        return word if self.twin.fits(word) else None

    def _due_events(self) -> list[AnyEvent]:
        """The player's own at once, and others' when they are shown."""
        if not self._events:
            return []
        word, shown = self.twin.word, self._heard_tick - self._display.least_lag
        own = {word.about("id"), word.about("vehicle")} if word else set()
        due, waiting = list[AnyEvent](), list[AnyEvent]()
        for event in self._events:
            (due if event.tick <= shown or own & ids_in(event) else waiting).append(event)
        self._events = deque(waiting, _MOST_WAITING)
        return [event for event in due if not (own & ids_in(event)) or self._is_news(event)]

    def _is_news(self, event: AnyEvent) -> bool:
        """A crash that was predicted is not felt again when the server reports it, or a replay moves it."""
        if not isinstance(event, Collision | Landed):
            return True
        for felt in self._felt:
            is_same = type(felt) is type(event) and ids_in(felt) == ids_in(event)
            if is_same and abs(felt.tick - event.tick) <= _SAME_BLOW * self._hz:
                return False
        self._felt.append(event)
        return True
