"""A client's state for one connection: its replicas, its prediction and its two clocks."""

from collections import deque
from collections.abc import Callable

from fishtail.city.replica import CityReplica
from fishtail.common.errors import NetError, SimulationError
from fishtail.net.client.prediction import Prediction
from fishtail.net.client.replicas import Replicas, is_valid_event
from fishtail.net.client.scene import ClientScene
from fishtail.net.clock import TickClock
from fishtail.net.protocol import messages
from fishtail.net.protocol.authoritative_state import AuthoritativeState, read_own_state
from fishtail.net.protocol.messages import ids_in
from fishtail.net.protocol.player_input import MAX_LAG, PlayerInput, write_input
from fishtail.net.protocol.state_packets import StatePacket, read_state
from fishtail.world.events import AnyEvent, Collision, Landed

_MAX_LEAD_TIME = 1.0  # s that the prediction may run ahead of the last server state
_SEND_INTERVAL = 1 / 60  # s between repeats of an unchanged input
_REDUNDANT_COPIES = 2  # of an input that may be lost, with the next still in time
_MAX_MARGIN = 0.2  # s
_DUPLICATE_EVENT_TIME = 0.3  # s, within which two events for one pair are the same crash
_MAX_QUEUED_EVENTS = 4096  # events


class ClientSession:
    def __init__(
        self, shown: CityReplica, predicted: CityReplica, on_correction: Callable[[float], None]
    ) -> None:
        self._hz, self._on_correction = shown.context.hz, on_correction
        self._surfaces = len(shown.context.level.surfaces)
        self.replicas = Replicas(shown.context.level, self._hz, shown.store)
        self.prediction = Prediction(predicted, self.replicas)
        self._scene = ClientScene(shown, self.replicas, self.prediction)
        # These estimate the server tick that an input sent now arrives at, and the tick of arriving states.
        self._arrival_clock, self._received_clock = TickClock(self._hz, 0.9), TickClock(self._hz, 0.5)
        self.name, self.focus = "", 0
        self.players: dict[str, int] = {}
        self.predicted_tick = self._received_tick = 0.0
        self.round_trip = 0.0
        self._newest, self._echo = -1, 0.0
        self._parts: tuple[int, dict[int, bytes]] = (-1, {})
        self._own_state: tuple[int, bytes] | None = None
        self._events: deque[AnyEvent] = deque(maxlen=_MAX_QUEUED_EVENTS)
        self._reported: deque[AnyEvent] = deque(maxlen=64)
        self._sent_at, self._interval, self._sent_change = 0.0, _SEND_INTERVAL, 0
        self._shown_at = 0.0

    @property
    def has_clock(self) -> bool:
        return self._arrival_clock.is_set

    def receive_update(self, content: bytes) -> None:
        update: messages.Update = messages.read(content, messages.Update)
        self.replicas.receive_update(update)
        self.name = self.name if update.name is None else messages.printable_text(update.name)
        if update.players is not None:
            self.players = {messages.printable_text(name): each for name, each in update.players.items()}
        self._events += filter(is_valid_event, update.events)

    def receive_state(self, datagram: bytes, now: float) -> None:
        try:
            state = read_state(datagram)
        except NetError:
            self.replicas.dropped["malformed"] += 1
            return
        self.replicas.receive_state(state)
        header = state.header
        if header.tick > self._newest:
            self._newest, self.focus = header.tick, header.focus
            self._received_clock.add_reading(now, header.tick)
        if self._echo < header.echo <= now:
            self._echo, trip = (
                header.echo,
                now - header.echo - max(header.tick - header.arrival, 0.0) / self._hz,
            )
            self.round_trip += (max(trip, 0.0) - self.round_trip) * (0.1 if self.has_clock else 1.0)
            self._arrival_clock.add_reading(header.echo, min(header.arrival, header.tick + 1))
        if header.part < header.parts and header.tick >= self._parts[0]:
            self._reassemble_own_state(state)

    def run(self, now: float, player_input: PlayerInput) -> tuple[bool, list[AnyEvent]]:
        """Correct and run the prediction to `now`. Return whether a tick used the input, and events."""
        if not self.has_clock:
            return False, []
        prediction, tick, predicted_events = self.prediction, int(self.predicted_tick), []
        margin = min(1 / self._hz + _REDUNDANT_COPIES * self._interval, _MAX_MARGIN)
        self._received_tick = self._received_clock.read(now, 0.0, self._newest + _MAX_LEAD_TIME * self._hz)
        try:
            if (own_state := self._take_own_state()) and (moved := prediction.correct(own_state)) is not None:
                self._on_correction(moved)
            if prediction.own_state:
                latest = prediction.own_state.tick + _MAX_LEAD_TIME * self._hz
                self.predicted_tick = max(self._arrival_clock.read(now, margin, latest), prediction.tick)
                predicted_events = (
                    prediction.run_to(int(self.predicted_tick), player_input)
                    if int(self.predicted_tick) > prediction.tick
                    else []
                )
            else:
                self.predicted_tick = self._received_tick
        except SimulationError as error:
            raise NetError(f"it sent a state that cannot be simulated: {error}") from None
        return int(self.predicted_tick) > tick, [
            *filter(self._is_first_report, predicted_events),
            *self._due_events(),
        ]

    def lag_of(self, target: int) -> int:
        """The ticks from the last picture of a target to the next tick, for which an input is sent."""
        return min(
            max(round(self._scene.lag_of(target, self.predicted_tick + 1, self._received_tick)), 0), MAX_LAG
        )

    def input_due(self, now: float) -> bytes | None:
        changes = self.prediction.recent_changes
        waited = now - self._sent_at
        if waited < _SEND_INTERVAL * (0.5 if changes[-1][0] != self._sent_change else 0.9):
            return None
        self._interval += (min(max(waited, _SEND_INTERVAL), _MAX_MARGIN) - self._interval) * 0.05
        self._sent_at, self._sent_change = now, changes[-1][0]
        return write_input(now, changes)

    def show(self, now: float) -> None:
        if self.has_clock:
            seconds, self._shown_at = min(now - self._shown_at, 1.0), now
            self.prediction.decay_offsets(seconds)
            self._scene.show(self.predicted_tick, self._received_tick, seconds)

    def _reassemble_own_state(self, state: StatePacket) -> None:
        """Join the parts of an authoritative state. A long vehicle's needs more than one datagram."""
        header = state.header
        if header.tick > self._parts[0]:
            self._parts = (header.tick, {})
        parts = self._parts[1]
        parts[header.part] = state.own_state
        if parts.keys() == set(range(header.parts)):
            self._own_state = (header.tick, b"".join(parts[part] for part in range(header.parts)))

    def _take_own_state(self) -> AuthoritativeState | None:
        newest, self._own_state, last = self._own_state, None, self.prediction.own_state
        if newest is None or (last and newest[0] <= last.tick):
            return None
        try:
            own_state = read_own_state(newest[1], newest[0], self._surfaces)
        except NetError:
            self.replicas.dropped["malformed"] += 1
            return None
        return own_state if self.prediction.can_apply(own_state) else None

    def _due_events(self) -> list[AnyEvent]:
        """Release the player's own events at once, and others when the display reaches their tick."""
        if not self._events:
            return []
        own_state, shown = self.prediction.own_state, self._received_tick - self._scene.min_delay
        own = {own_state.person_field("id"), own_state.person_field("vehicle")} if own_state else set()
        due, waiting = list[AnyEvent](), list[AnyEvent]()
        for event in self._events:
            (due if event.tick <= shown or own & ids_in(event) else waiting).append(event)
        self._events = deque(waiting, _MAX_QUEUED_EVENTS)
        return [event for event in due if not (own & ids_in(event)) or self._is_first_report(event)]

    def _is_first_report(self, event: AnyEvent) -> bool:
        """False for a collision or a landing that was already reported by the prediction or the server."""
        if not isinstance(event, Collision | Landed):
            return True
        for predicted_events in self._reported:
            is_same = type(predicted_events) is type(event) and ids_in(predicted_events) == ids_in(event)
            if is_same and abs(predicted_events.tick - event.tick) <= _DUPLICATE_EVENT_TIME * self._hz:
                return False
        self._reported.append(event)
        return True
