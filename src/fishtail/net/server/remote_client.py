"""One client as the server sees it: its connection, and the orders that it has sent ahead."""

import hmac
from collections import deque

from fishtail.city.person import Person
from fishtail.common.errors import NetError
from fishtail.net import clock
from fishtail.net.protocol import messages
from fishtail.net.protocol.player_input import BRAKED, Change, PlayerInput, obey, read_input
from fishtail.net.server.players import Player
from fishtail.net.server.replication import Replicator
from fishtail.net.transport.connection import Connection

SILENCE = 0.5  # s without input, after which a driver is braked

_FURTHEST_AHEAD = 5.0  # s
_INPUTS = (240.0, 1200.0)  # a second, and at once, as after a stall
_REQUESTS = (20.0, 100.0)


def read_hello(content: bytes, secret: str) -> messages.Hello:
    theirs, ours = messages.read_request(content, messages.Version), messages.version()
    if theirs.protocol != ours.protocol:
        raise NetError(
            f"version mismatch: the server has Fishtail {ours.release} with protocol {ours.protocol}, "
            f"and the client has {messages.plain(theirs.release)} with protocol "
            f"{messages.plain(theirs.protocol)}; install the same release on both"
        )
    hello: messages.Hello = messages.read_request(content, messages.Hello)
    if not hmac.compare_digest(hello.secret.encode(), secret.encode()):
        raise NetError("the join code's secret is wrong")
    return hello


class RemoteClient:
    def __init__(self, link: Connection, hello: messages.Hello, phase: int) -> None:
        self.link, self.hello, self.phase = link, hello, phase
        self.feed: Replicator | None = None  # once it has built the level
        self.player: Player | None = None
        self.followed = 0  # by a spectator
        self.echo = (0.0, 0.0)
        self._inputs, self._requests = clock.TokenBucket(*_INPUTS), clock.TokenBucket(*_REQUESTS)
        self._changes: deque[Change] = deque()
        self._held, self._newest = PlayerInput(), 0

    @property
    def name(self) -> str:
        return self.player.name if self.player else messages.plain(self.hello.name) or "a guest"

    def read_request(self, content: bytes) -> messages.Request:
        if not self._requests.take():
            raise NetError("it flooded the server with requests")
        request: messages.Request = messages.read_request(content)
        return request

    def take_input(self, datagram: bytes, ticks: float, hz: float) -> None:
        """`ticks` is the server's clock."""
        if not self._inputs.take():
            raise NetError("it flooded the server with inputs")
        moment, changes = read_input(datagram)
        if moment > self.echo[0]:
            self.echo = (moment, ticks)
        if self.player is None:
            return
        self.player.heard_tick = int(ticks)
        for change in changes:
            if change[0] > ticks + _FURTHEST_AHEAD * hz:
                raise NetError("it sent input for the far future")
            if change[0] > self._newest:
                self._changes.append(change)
                self._newest = change[0]

    def steer(self, person: Person, tick: int, hz: float) -> None:
        """Orders that came late act now, and each in turn, so that no press is lost."""
        assert self.player
        while self._changes and self._changes[0][0] <= tick:
            self._held = self._changes.popleft()[1]
            if self._changes and self._changes[0][0] <= tick:
                obey(person, self._held)
        obey(person, BRAKED if tick - self.player.heard_tick > SILENCE * hz else self._held)
