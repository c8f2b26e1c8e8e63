"""The client: sends a player's controls, predicts what they do, and keeps a city to read and to draw."""

import math
import secrets
from collections import deque
from typing import Any, Self

import numpy as np

from fishtail.city.city import City
from fishtail.city.person import Person
from fishtail.city.replica import CityReplica
from fishtail.city.vehicle import CityVehicle
from fishtail.city.weapon_definitions import weapon_index
from fishtail.city.weapons.aiming import targets_of
from fishtail.common import checks
from fishtail.common.errors import FishtailError, InputError, NetError
from fishtail.common.packing import encode
from fishtail.compute.records import Floats
from fishtail.compute.vectors import clamp
from fishtail.level.stored_level import StoredLevel, restore_level, without_paths
from fishtail.net import clock
from fishtail.net.client.session import ClientSession
from fishtail.net.precompile import warm_up_net
from fishtail.net.protocol import messages
from fishtail.net.protocol.player_input import (
    MAX_INPUT_GEAR,
    MAX_TARGET,
    MAX_THROW_DISTANCE,
    PlayerInput,
    quantise_input,
)
from fishtail.net.transport.connector import Connector
from fishtail.net.transport.join_codes import read_code
from fishtail.vehicle.tables import AUTOMATIC_GEAR
from fishtail.world.events import AnyEvent
from fishtail.world.handles import Coordinates

_CORRECTIONS_KEPT = 2**17  # nearly two hours' worth
_LATCHED_BUTTONS = ("fire", "interact", "jump", "cover")
_REQUEST_LIMIT = (15.0, 60.0)  # rate per second and burst, below the server's limit
_DISCONNECTED_AFTER = 1.0  # s of silence


class Client:
    """A connection to a `Server`. The constructor returns once the player is in the server's city.

    `code` is the server's join code. `vehicle` names a catalogue class to start in. With `watch`, the client
    is a spectator, and its controls raise `InputError`. Pass an earlier client's `key` to be that player
    again.

    Call `advance` or `step` regularly, from one thread. They and the constructor raise `NetError` if the
    server refuses the client, or is silent for `timeout` seconds. A `with` block closes the client.
    """

    def __init__(
        self,
        code: str,
        name: str = "player",
        *,
        vehicle: str | None = None,
        watch: bool = False,
        key: str | None = None,
        timeout: float = 30.0,
    ) -> None:
        address, self._timeout = read_code(code), checks.number("timeout", timeout, 0.1, 1e6)
        self._key = secrets.token_hex(16) if key is None or watch else checks.text("key", key, 64)
        identity = (
            messages.printable_text(checks.text("name", name, 1000)),
            self._key,
            bool(watch),
            None if vehicle is None else checks.text("vehicle", vehicle, 64),
        )
        hello = messages.Hello(
            messages.version().release, messages.version().protocol, address.secret, *identity
        )
        self._watches, self._followed = bool(watch), 0
        self._input, self._pressed = PlayerInput(), dict[str, bool]()
        self._corrections: deque[float] = deque(maxlen=_CORRECTIONS_KEPT)
        self._requests: deque[messages.Request] = deque()
        self._request_bucket = clock.TokenBucket(*_REQUEST_LIMIT)
        self._welcome: bytes | None = None
        self._attempt, self._is_closed = 0, False
        warm_up_net()
        self._connector = Connector(address, hello, self._timeout)
        self._events: list[AnyEvent] = []
        try:
            self._join()
        except BaseException:
            self._disconnect(has_left=False)
            raise

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    @property
    def city(self) -> City:
        """A copy of what is near the player, with the server's ids, to read, query and draw.

        `advance` and `step` overwrite it. Changes to it never reach the server.
        """
        return self._displayed.city

    @property
    def person(self) -> Person | None:
        """The player's person in `city`, or None for a spectator."""
        person_id = self._last_session.prediction.person_id
        person: Person | None = (
            self.city.get(person_id) if self._displayed.context.person(person_id) else None
        )
        return person

    @property
    def vehicle(self) -> CityVehicle | None:
        """The vehicle that the player sits in, or None."""
        return person.vehicle if (person := self.person) else None

    @property
    def name(self) -> str:
        """The player's name on the server, which appends a number if the name was taken."""
        return self._last_session.name

    @property
    def key(self) -> str:
        """The secret that identifies this player. Pass it to a new `Client` to rejoin after a crash."""
        return self._key

    @property
    def players(self) -> dict[str, int]:
        """The id of each player's person, by name. Only those in range are in `city`."""
        return dict(self._last_session.players)

    @property
    def followed(self) -> int | None:
        """The id of the person or the vehicle that `city` is centred on, or None."""
        return self._last_session.focus or None

    @property
    def connected(self) -> bool:
        """False once closed, or while the server is silent and the client is trying to rejoin."""
        return not self._is_closed and self._is_playing and self._connector.silence < _DISCONNECTED_AFTER

    @property
    def round_trip(self) -> float:
        """The smoothed round-trip time to the server, in seconds."""
        return self._last_session.round_trip

    @property
    def corrections(self) -> Floats:
        """How far each server update moved the prediction, in metres, oldest first."""
        return np.array(self._corrections)

    def drive(
        self,
        throttle: float = 0.0,
        steer: float = 0.0,
        brake: float = 0.0,
        handbrake: bool = False,
        boost: bool = False,
        drift: bool = False,
        siren: bool = False,
        gear: int | None = None,
    ) -> None:
        """Set the driving controls, as for `Vehicle.drive`. They apply while the player is a driver."""
        self._set_input(
            throttle=clamp(checks.number("throttle", throttle), -1.0, 1.0),
            steer=clamp(checks.number("steer", steer), -1.0, 1.0),
            brake=clamp(checks.number("brake", brake), 0.0, 1.0),
            gear=AUTOMATIC_GEAR if gear is None else checks.whole_number("gear", gear, -1, MAX_INPUT_GEAR),
            **_buttons(handbrake=handbrake, boost=boost, drift=drift, siren=siren),
        )

    def control(
        self,
        move: Coordinates = (0.0, 0.0),
        aim: float | None = None,
        fire: bool = False,
        interact: bool = False,
        *,
        jump: bool = False,
        sprint: bool = False,
        cover: bool = False,
        pop_up: bool = False,
        target: int = 0,
        throw_distance: float | None = None,
    ) -> None:
        """Set the person's controls, as for `Person.control`. In a driver's seat `move` is ignored."""
        x, y = checks.numbers("move", move, (2,))
        longest = max(abs(x), abs(y), 1.0)
        reach = (
            0.0 if throw_distance is None else max(checks.number("throw_distance", throw_distance, 0), 1e-3)
        )
        self._set_input(
            move_x=x / longest,
            move_y=y / longest,
            aim=0.0 if aim is None else math.remainder(checks.number("aim", aim, -1e6, 1e6), math.tau),
            aiming=aim is not None,
            target=checks.whole_number("target", target, -MAX_TARGET, MAX_TARGET),
            throw_distance=min(reach, MAX_THROW_DISTANCE),
            **_buttons(fire=fire, interact=interact, jump=jump, sprint=sprint, cover=cover, pop_up=pop_up),
        )

    def select(self, weapon: str) -> None:
        """Ask the server to select a weapon by name. It is ignored if the player does not carry it.

        Raises `InputError` if the city has no such weapon.
        """
        self._queue_request(
            messages.Select(
                self._displayed.context.weapons[weapon_index(self._displayed.context.weapons, weapon)].name
            )
        )

    def reset(self) -> None:
        """Ask the server to reset the player's vehicle, as `Vehicle.reset`. Ignored unless it is driving."""
        self._queue_request(messages.Reset())

    def change_class(self, name: str | None = None) -> None:
        """Ask the server to change the driven vehicle to a catalogue class, or with None to the next.

        The server ignores an unknown class.
        """
        self._queue_request(messages.ChangeClass(None if name is None else checks.text("name", name, 64)))

    def set_assist(self, assist: float) -> None:
        """Ask the server to set the driven vehicle's assist, from 0 to 1, as `Vehicle.set_assist`."""
        self._queue_request(messages.ChangeAssist(checks.number("assist", assist, 0, 1)))

    def use_trunk(self) -> None:
        """Ask the server to use the trunk that the player stands at, as `Person.use_trunk`."""
        self._queue_request(messages.UseTrunk())

    def abandon_mission(self) -> None:
        """Ask the server to end the player's mission, as `Person.abandon_mission`."""
        self._queue_request(messages.AbandonMission())

    def join_party(self, party: int) -> None:
        """Ask the server to set the player's `Person.party`. 0 is none."""
        self._queue_request(messages.JoinParty(checks.whole_number("party", party, 0, 2**31 - 1)))

    def follow(self, id: int) -> None:
        """Centre a spectator's `city` on this person or vehicle. Raises `InputError` for a player."""
        if not self._watches:
            raise InputError("only a spectator can follow somebody; join with watch=True")
        self._followed = checks.whole_number("id", id, 0, 2**31 - 1)
        self._requests = deque([messages.Follow(self._followed)])

    def advance(self) -> list[AnyEvent]:
        """For a game loop: catch up with real time without waiting, and return the new events."""
        self._poll()
        return self._publish()

    def step(self, ticks: int = 1) -> list[AnyEvent]:
        """Wait for `ticks` ticks of real time, and return the new events. A busy machine may run more."""
        left = checks.whole_number("ticks", ticks, 0)
        due = clock.now() + left / self.city.hz
        while True:
            session, before = self._session, int(self._session.predicted_tick)
            self._poll()
            left -= int(session.predicted_tick) - before if before else 0
            if left <= 0 or (not self.connected and clock.now() >= due):  # No ticks pass while it rejoins.
                return self._publish()
            until_due = (1.0 - session.predicted_tick % 1.0) / self.city.hz
            clock.wait(self._connector.connection.udp, max(until_due, 0.001), wake=not self._is_playing)

    def close(self) -> None:
        """Leave the game. The server removes the player and its car. Closing twice is harmless."""
        self._disconnect(has_left=True)

    def _disconnect(self, has_left: bool) -> None:
        if not self._is_closed:
            self._is_closed = True
            self._connector.disconnect(has_left)

    def _set_input(self, **changes: Any) -> None:
        self._check_player()
        self._pressed |= {name: True for name in _LATCHED_BUTTONS if changes.get(name)}
        self._input = quantise_input(self._input._replace(**changes))

    def _queue_request(self, request: messages.Request) -> None:
        """Keep only the newest request of each type, so that a program cannot flood the server by mistake."""
        self._check_player()
        self._requests = deque(
            [*(each for each in self._requests if type(each) is not type(request)), request]
        )

    def _check_player(self) -> None:
        if self._watches:
            raise InputError("a spectator has no person and no vehicle to control")

    @property
    def _is_playing(self) -> bool:
        is_current = self._attempt == self._connector.attempts and self._session.has_clock
        return (
            is_current
            and bool(self._session.name)
            and (self._watches or self._session.prediction.own_state is not None)
        )

    def _join(self) -> None:
        welcomed_at = math.inf
        while not self._is_playing:
            self._poll()
            welcomed_at = min(welcomed_at, clock.now()) if self._attempt else math.inf
            if clock.now() - welcomed_at > self._timeout:
                raise NetError("the server answers, but has not let the player in")
            clock.wait(self._connector.connection.udp, 0.01)
        self._events = self._publish()

    def _publish(self) -> list[AnyEvent]:
        if self._is_playing:
            self._last_session = self._session
            self._session.show(clock.now())
        events, self._events = self._events, []
        return events

    def _poll(self) -> None:
        if self._is_closed:
            raise NetError("this client is closed")
        try:
            update, states = self._connector.poll()
            try:
                self._exchange(update, states)
            except NetError as error:
                raise NetError(f"the server {str(error).removeprefix('it ')}") from None
        except NetError:
            self._disconnect(has_left=False)
            raise
        self._connector.connection.flush()

    def _exchange(self, update: list[bytes], states: list[bytes]) -> None:
        connection = self._connector.connection
        if self._attempt != self._connector.attempts:
            if not update:
                return
            self._start_session(update.pop(0))
        session, now = self._session, clock.now()
        for content in update:
            session.receive_update(content)
        for datagram in states:
            session.receive_state(datagram, now)
        # A press that came and went between two ticks still counts.
        player_input = self._input._replace(**self._pressed)
        if player_input.fire and self._is_playing and self._last_session is session:
            player_input = player_input._replace(lag=session.lag_of(self._target_id(player_input)))
        input_used, events = session.run(now, player_input)
        self._events += events
        if input_used:
            self._pressed = {}
        while self._requests and self._request_bucket.take():
            connection.send(encode(self._requests.popleft()))
        if datagram_due := session.input_due(clock.now()):
            connection.send_datagrams([datagram_due])

    def _target_id(self, player_input: PlayerInput) -> int:
        context = self._displayed.context
        if person := context.person(self._session.prediction.person_id):
            person.aim, person.aiming = player_input.aim, player_input.aiming
            if targets := targets_of(context, person):
                return targets[player_input.target % len(targets)].id
        return 0

    def _start_session(self, content: bytes) -> None:
        if self._welcome is None:
            self._displayed, self._predicted = _build_replicas(messages.read(content, messages.Welcome))
        elif content != self._welcome:
            raise NetError("it now runs another level; join again")
        self._welcome, self._attempt = content, self._connector.attempts
        self._session: ClientSession = ClientSession(
            self._displayed, self._predicted, self._corrections.append
        )
        self._connector.reset_timeout()
        self._connector.connection.send(encode(messages.Ready()))
        if self._followed:
            self._requests.append(messages.Follow(self._followed))


def _build_replicas(welcome: messages.Welcome) -> tuple[CityReplica, CityReplica]:
    stored = without_paths(
        messages.read(messages.inflated(welcome.level, "level", messages.MAX_LEVEL_BYTES), StoredLevel)
    )
    stored.name = messages.printable_text(stored.name, 200)
    try:
        level = restore_level(stored, "the server")
        return CityReplica(level, welcome.hz, welcome.gravity), CityReplica(
            level, welcome.hz, welcome.gravity
        )
    except FishtailError as error:
        raise NetError(
            f"it sent a level that is not valid: {messages.printable_text(str(error), 300)}"
        ) from None


def _buttons(**given: Any) -> dict[str, bool]:
    return {name: checks.number(name, value) >= 0.5 for name, value in given.items()}
