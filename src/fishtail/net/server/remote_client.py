"""The server's state for one client: its connection, rate limits and input queue."""

import hmac
from collections import deque

from fishtail.city.person import Person
from fishtail.common.errors import NetError
from fishtail.net import clock
from fishtail.net.protocol import messages
from fishtail.net.protocol.player_input import BRAKED, InputChange, PlayerInput, apply_input, read_input
from fishtail.net.server.players import Player
from fishtail.net.server.replication import Replicator
from fishtail.net.transport.connection import Connection

INPUT_TIMEOUT = 0.5  # s without input, after which a driver is braked

_MAX_LEAD_TIME = 5.0  # s
_INPUT_LIMIT = (240.0, 1200.0)  # rate per second, and burst after a stall
_REQUEST_LIMIT = (20.0, 100.0)


def read_hello(content: bytes, secret: str) -> messages.Hello:
    theirs, ours = messages.read_request(content, messages.Version), messages.version()
    if theirs.protocol != ours.protocol:
        raise NetError(
            f"version mismatch: the server has Fishtail {ours.release} with protocol {ours.protocol}, "
            f"and the client has {messages.printable_text(theirs.release)} with protocol "
            f"{messages.printable_text(theirs.protocol)}; install the same release on both"
        )
    hello: messages.Hello = messages.read_request(content, messages.Hello)
    if not hmac.compare_digest(hello.secret.encode(), secret.encode()):
        raise NetError("the join code's secret is wrong")
    return hello


class RemoteClient:
    def __init__(self, connection: Connection, hello: messages.Hello, phase: int) -> None:
        self.connection, self.hello, self.phase = connection, hello, phase
        self.replicator: Replicator | None = None  # once it has built the level
        self.player: Player | None = None
        self.followed = 0  # by a spectator
        self.echo = (0.0, 0.0)
        self._inputs, self._requests = clock.TokenBucket(*_INPUT_LIMIT), clock.TokenBucket(*_REQUEST_LIMIT)
        self._changes: deque[InputChange] = deque()
        self._held, self._newest = PlayerInput(), 0

    @property
    def name(self) -> str:
        return self.player.name if self.player else messages.printable_text(self.hello.name) or "a guest"

    def read_request(self, content: bytes) -> messages.Request:
        if not self._requests.take():
            raise NetError("it flooded the server with requests")
        request: messages.Request = messages.read_request(content)
        return request

    def receive_input(self, datagram: bytes, ticks: float, hz: float) -> None:
        """`ticks` is the server's clock."""
        if not self._inputs.take():
            raise NetError("it flooded the server with inputs")
        now, changes = read_input(datagram)
        if now > self.echo[0]:
            self.echo = (now, ticks)
        if self.player is None:
            return
        self.player.heard_tick = int(ticks)
        for change in changes:
            if change[0] > ticks + _MAX_LEAD_TIME * hz:
                raise NetError("it sent input for the far future")
            if change[0] > self._newest:
                self._changes.append(change)
                self._newest = change[0]

    def apply_due_input(self, person: Person, tick: int, hz: float) -> None:
        """Apply the inputs due by `tick`. Late ones are applied in order, so that no press is lost."""
        assert self.player
        while self._changes and self._changes[0][0] <= tick:
            self._held = self._changes.popleft()[1]
            if self._changes and self._changes[0][0] <= tick:
                apply_input(person, self._held)
        apply_input(person, BRAKED if tick - self.player.heard_tick > INPUT_TIMEOUT * hz else self._held)
