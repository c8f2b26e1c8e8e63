"""The client: sends a player's controls, predicts what they do, and keeps a city to read and to draw."""

import math
import secrets
from collections import deque
from typing import Any, Self

import numpy as np

from fishtail.city.city import City
from fishtail.city.person import Person
from fishtail.city.state.replica import CityReplica
from fishtail.city.vehicle import CityVehicle
from fishtail.city.weapons.definitions import place_in
from fishtail.common import checks
from fishtail.common.errors import FishtailError, InputError, NetError
from fishtail.common.packing import encode
from fishtail.compute.records import Floats
from fishtail.compute.vectors import clamp
from fishtail.level.stored_level import StoredLevel, restore_level
from fishtail.net import clock
from fishtail.net.client.session import ClientSession
from fishtail.net.precompile import rehearse
from fishtail.net.protocol import messages
from fishtail.net.protocol.player_input import FURTHEST_THROW, MOST_GEARS, MOST_TARGETS, PlayerInput, as_sent
from fishtail.net.transport.connector import Connector
from fishtail.net.transport.join_codes import read_code
from fishtail.vehicle.tables import AUTOMATIC_GEAR
from fishtail.world.events import AnyEvent
from fishtail.world.handles import Coordinates

_CORRECTIONS_KEPT = 2**17  # nearly two hours' worth
_PRESSES = ("fire", "interact", "jump", "cover")
_REQUESTS = (15.0, 60.0)  # a second and at once, which is within what a server allows
_INTERRUPTION = 1.0  # s of silence


class Client:
    """Joins the server that gave out `code`, and returns once the player is in its city.

    `vehicle` names a class of the catalogue to start in. With `watch` it is a spectator. Give an earlier
    client's `key` to be that player again. After `timeout` seconds without the server, it raises.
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
        wishes = (
            messages.plain(checks.text("name", name, 1000)),
            self._key,
            bool(watch),
            None if vehicle is None else checks.text("vehicle", vehicle, 64),
        )
        hello = messages.Hello(
            messages.version().release, messages.version().protocol, address.secret, *wishes
        )
        self._watches, self._followed = bool(watch), 0
        self._orders, self._pressed = PlayerInput(), dict[str, bool]()
        self._corrections: deque[float] = deque(maxlen=_CORRECTIONS_KEPT)
        self._requests: deque[messages.Request] = deque()
        self._allowance = clock.TokenBucket(*_REQUESTS)
        self._welcome: bytes | None = None
        self._call, self._is_closed = 0, False
        rehearse()
        self._dialler = Connector(address, hello, self._timeout)
        self._events: list[AnyEvent] = []
        try:
            self._join()
        except BaseException:
            self._hang_up(has_left=False)
            raise

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    @property
    def city(self) -> City:
        """What is near the player, under the server's ids, to read and draw. `advance` overwrites it."""
        return self._shown.city

    @property
    def person(self) -> Person | None:
        """None for a spectator."""
        person_id = self._told.twin.person_id
        person: Person | None = self.city.get(person_id) if self._shown.core.person(person_id) else None
        return person

    @property
    def vehicle(self) -> CityVehicle | None:
        """The one that its person sits in."""
        return person.vehicle if (person := self.person) else None

    @property
    def name(self) -> str:
        """As the server has it, which numbers a name that is taken."""
        return self._told.name

    @property
    def key(self) -> str:
        return self._key

    @property
    def players(self) -> dict[str, int]:
        """The id of each player's person, by name. Only those in range are in `city`."""
        return dict(self._told.players)

    @property
    def followed(self) -> int | None:
        """The id of the person or the vehicle round which the server sends the city."""
        return self._told.focus or None

    @property
    def connected(self) -> bool:
        """False while the server is silent, and the client is trying to rejoin."""
        return not self._is_closed and self._is_playing and self._dialler.silence < _INTERRUPTION

    @property
    def round_trip(self) -> float:
        """In seconds."""
        return self._told.round_trip

    @property
    def corrections(self) -> Floats:
        """How many metres each of the server's words has moved the prediction, oldest first."""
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
        """As `Vehicle.drive`, for whichever vehicle the player has the wheel of."""
        self._order(
            throttle=clamp(checks.number("throttle", throttle), -1.0, 1.0),
            steer=clamp(checks.number("steer", steer), -1.0, 1.0),
            brake=clamp(checks.number("brake", brake), 0.0, 1.0),
            gear=AUTOMATIC_GEAR if gear is None else checks.whole_number("gear", gear, -1, MOST_GEARS),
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
        """As `Person.control`, except that `move` does nothing at a wheel."""
        x, y = checks.numbers("move", move, (2,))
        longest = max(abs(x), abs(y), 1.0)
        reach = (
            0.0 if throw_distance is None else max(checks.number("throw_distance", throw_distance, 0), 1e-3)
        )
        self._order(
            move_x=x / longest,
            move_y=y / longest,
            aim=0.0 if aim is None else math.remainder(checks.number("aim", aim, -1e6, 1e6), math.tau),
            aiming=aim is not None,
            target=checks.whole_number("target", target, -MOST_TARGETS, MOST_TARGETS),
            throw_distance=min(reach, FURTHEST_THROW),
            **_buttons(fire=fire, interact=interact, jump=jump, sprint=sprint, cover=cover, pop_up=pop_up),
        )

    def select(self, weapon: str) -> None:
        self._ask(messages.Select(self._shown.core.weapons[place_in(self._shown.core.weapons, weapon)].name))

    def reset(self) -> None:
        self._ask(messages.Reset())

    def change_class(self, name: str | None = None) -> None:
        """To a class of the server's catalogue, or to its next. The server passes over an unknown one."""
        self._ask(messages.ChangeClass(None if name is None else checks.text("name", name, 64)))

    def set_assist(self, assist: float) -> None:
        self._ask(messages.ChangeAssist(checks.number("assist", assist, 0, 1)))

    def follow(self, id: int) -> None:
        """Have a spectator watch this person or vehicle."""
        if not self._watches:
            raise InputError("only a spectator can follow somebody; join with watch=True")
        self._followed = checks.whole_number("id", id, 0, 2**31 - 1)
        self._requests = deque([messages.Follow(self._followed)])

    def advance(self) -> list[AnyEvent]:
        """For a game loop: catch up with real time, without waiting, and give the events since."""
        self._poll()
        return self._finish()

    def step(self, ticks: int = 1) -> list[AnyEvent]:
        """Wait until that many more ticks have passed, or a few more on a busy machine."""
        left = checks.whole_number("ticks", ticks, 0)
        while True:
            visit, before = self._visit, int(self._visit.present)
            self._poll()
            left -= int(visit.present) - before if before else 0
            if left <= 0:
                return self._finish()
            until_due = (1.0 - visit.present % 1.0) / self.city.hz
            clock.wait(self._dialler.link.udp, max(until_due, 0.001), wake=not self._is_playing)

    def close(self) -> None:
        """Leave for good: the server removes the player and its car."""
        self._hang_up(has_left=True)

    def _hang_up(self, has_left: bool) -> None:
        if not self._is_closed:
            self._is_closed = True
            self._dialler.hang_up(has_left)

    def _order(self, **changes: Any) -> None:
        self._check_player()
        self._pressed |= {name: True for name in _PRESSES if changes.get(name)}
        self._orders = as_sent(self._orders._replace(**changes))

    def _ask(self, request: messages.Request) -> None:
        """Only the last of a kind waits, so that no program floods the server by mistake."""
        self._check_player()
        self._requests = deque(
            [*(each for each in self._requests if type(each) is not type(request)), request]
        )

    def _check_player(self) -> None:
        if self._watches:
            raise InputError("a spectator has no person and no vehicle to control")

    @property
    def _is_playing(self) -> bool:
        is_current = self._call == self._dialler.calls and self._visit.has_clock
        return is_current and bool(self._visit.name) and (self._watches or self._visit.twin.word is not None)

    def _join(self) -> None:
        welcomed_at = math.inf
        while not self._is_playing:
            self._poll()
            welcomed_at = min(welcomed_at, clock.now()) if self._call else math.inf
            if clock.now() - welcomed_at > self._timeout:
                raise NetError("the server answers, but has not let the player in")
            clock.wait(self._dialler.link.udp, 0.01)
        self._events = self._finish()

    def _finish(self) -> list[AnyEvent]:
        if self._is_playing:
            self._told = self._visit
            self._visit.show(clock.now())
        events, self._events = self._events, []
        return events

    def _poll(self) -> None:
        if self._is_closed:
            raise NetError("this client is closed")
        try:
            news, states = self._dialler.poll()
            try:
                self._exchange(news, states)
            except NetError as error:
                raise NetError(f"the server {str(error).removeprefix('it ')}") from None
        except NetError:
            self._hang_up(has_left=False)
            raise
        self._dialler.link.flush()

    def _exchange(self, news: list[bytes], states: list[bytes]) -> None:
        link = self._dialler.link
        if self._call != self._dialler.calls:
            if not news:
                return
            self._begin(news.pop(0))
        visit, moment = self._visit, clock.now()
        for content in news:
            visit.take_news(content)
        for datagram in states:
            visit.take_state(datagram, moment)
        # A press that came and went between two ticks still counts.
        were_taken, events = visit.run(moment, self._orders._replace(**self._pressed))
        self._events += events
        if were_taken:
            self._pressed = {}
        while self._requests and self._allowance.take():
            link.send(encode(self._requests.popleft()))
        if datagram_due := visit.input_due(clock.now()):
            link.send_datagrams([datagram_due])

    def _begin(self, content: bytes) -> None:
        if self._welcome is None:
            self._shown, self._predicted = _cities_for(messages.read(content, messages.Welcome))
        elif content != self._welcome:
            raise NetError("it now runs another level; join again")
        self._welcome, self._call = content, self._dialler.calls
        self._visit: ClientSession = ClientSession(self._shown, self._predicted, self._corrections.append)
        self._dialler.excuse_silence()
        self._dialler.link.send(encode(messages.Ready()))
        if self._followed:
            self._requests.append(messages.Follow(self._followed))


def _cities_for(welcome: messages.Welcome) -> tuple[CityReplica, CityReplica]:
    stored = messages.read(messages.inflated(welcome.level), StoredLevel)
    stored.name = messages.plain(stored.name, 200)
    try:
        level = restore_level(stored, "the server")
        return CityReplica(level, welcome.hz, welcome.gravity), CityReplica(
            level, welcome.hz, welcome.gravity
        )
    except FishtailError as error:
        raise NetError(f"it sent a level that is not valid: {messages.plain(str(error), 300)}") from None


def _buttons(**given: Any) -> dict[str, bool]:
    return {name: checks.number(name, value) >= 0.5 for name, value in given.items()}
