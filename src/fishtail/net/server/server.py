"""The server: runs a city in real time, takes its players' orders, and tells each what is near."""

import ipaddress
import logging
import math
import socket
import zlib
from collections.abc import Callable, Iterable, Mapping
from pathlib import Path
from typing import Any, Self

import msgspec

from fishtail.city.city import City
from fishtail.city.person import Person
from fishtail.common import checks
from fishtail.common.errors import InputError, NetError, brief
from fishtail.common.files import PathLike, as_path
from fishtail.common.packing import encode
from fishtail.level.stored_level import store_level
from fishtail.net import clock
from fishtail.net.precompile import rehearse, rehearse_pilots
from fishtail.net.protocol import messages
from fishtail.net.protocol.authoritative_state import write_word
from fishtail.net.protocol.state_packets import PacketHeader
from fishtail.net.server import saves
from fishtail.net.server.players import Player, Players
from fishtail.net.server.remote_client import RemoteClient, read_hello
from fishtail.net.server.replication import Replicator, period_of
from fishtail.net.server.server_snapshot import ServerSnapshot
from fishtail.net.transport.connection import LEFT, REFUSED, REJOIN, Connection
from fishtail.net.transport.join_codes import Identity, JoinCode, fingerprint_of
from fishtail.net.transport.listener import Listener
from fishtail.pilot.pilot import Pilot
from fishtail.spec.loading import VehicleLike, load_vehicle
from fishtail.world.events import AnyEvent

_MOST_CATCH_UP = 0.25  # s; a longer stall is not made up for
_MOST_SPECTATORS = 16
_MOST_BACKLOG = 2**21  # bytes of news that a client may leave unread
_LOOKS = 0.004  # s between two looks at the socket, while it waits for a tick
_DEAF = 2.0  # s of silence, after which a client is sent no state

_log = logging.getLogger("fishtail.net")


class Server:
    """Serves `city` to those who have `code`. It listens on loopback unless `host` says otherwise.

    Each new player sits in a `vehicle`, or with None stands, and then `on_join(name, person)` is called.
    With `save`, the city is written there every `save_every` seconds, for `Server.resume`.
    """

    __slots__ = (
        *("__weakref__", "_census", "_city", "_code", "_due", "_guests", "_is_closed", "_is_mid_tick"),
        *("_is_stopping", "_listener", "_most_guests", "_players", "_save_ticks", "_saver", "_tick"),
        *("_timed_at", "_welcome"),
    )

    def __init__(
        self,
        city: City,
        host: str = "127.0.0.1",
        port: int = 0,
        *,
        vehicle: VehicleLike | None = "muscle",
        max_players: int = 32,
        on_join: Callable[[str, Person], object] | None = None,
        save: PathLike | None = None,
        save_every: float = 5.0,
        _resumed: tuple[Identity | None, list[Player]] = (None, []),
    ) -> None:
        if not isinstance(city, City):
            raise InputError(f"a server needs a City, got {brief(city)}")
        if on_join is not None and not callable(on_join):
            raise InputError(f"on_join must be a function of a name and a person, got {brief(on_join)}")
        host, port = checks.text("host", host, 253), checks.whole_number("port", port, 0, 2**16 - 1)
        limit = checks.whole_number("max_players", max_players, 1, messages.MOST_PLAYERS)
        self._players = Players(city, None if vehicle is None else load_vehicle(vehicle), limit, on_join)
        self._players.all += _resumed[1]
        self._most_guests = limit + _MOST_SPECTATORS
        self._save_ticks = math.ceil(checks.number("save_every", save_every, 0.1, 1e6) * city.hz)
        self._saver = None if save is None else saves.Saver(as_path(save))
        self._city, self._census, self._welcome = city, ServerSnapshot(city._core), _welcome_to(city)
        self._guests: dict[Connection, RemoteClient] = {}
        self._tick, self._due, self._timed_at = city.tick, 0.0, math.inf
        self._is_stopping = self._is_closed = self._is_mid_tick = False
        identity = _resumed[0] or Identity.new()
        self._listener = Listener(host, port or identity.port, identity)
        try:
            self._code = _code_for(self._listener.udp, identity)
            if self._saver:
                self._saver.save(city, self._players.all)
                kept = msgspec.structs.replace(identity, port=self._code.port)
                saves.write_private(saves.key_file(self._saver.path), msgspec.json.encode(kept))
            rehearse()
            if any(isinstance(system, Pilot) for system in city.systems.values()):
                rehearse_pilots()
        except BaseException:
            self._listener.udp.close()
            raise

    @classmethod
    def resume(cls, save: PathLike, systems: Mapping[str, Any] | Iterable[Any] = (), **options: Any) -> Self:
        """Go on from a save, with the same join code and players. `systems` is as for `City.load`."""
        return cls._resuming(City.load(save, systems), as_path(save), **options)

    @classmethod
    def _resuming(cls, city: City, path: Path, **options: Any) -> Self:
        return cls(city, save=path, _resumed=(saves.read_identity(path), saves.read_players(path)), **options)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    @property
    def city(self) -> City:
        return self._city

    @property
    def code(self) -> str:
        """HOST:PORT/FINGERPRINT/SECRET. Whoever has it can join."""
        return self._code.text

    @property
    def players(self) -> dict[str, Person]:
        """By name, with those who are away and may rejoin."""
        found = ((player.name, self._players.person_of(player)) for player in self._players.all)
        return {name: person for name, person in found if person}

    def advance(self) -> list[AnyEvent]:
        """For a loop of your own: run the ticks that real time has made due, without waiting."""
        return self._advance(math.inf)

    def step(self, ticks: int = 1) -> list[AnyEvent]:
        """Run some ticks, each at its time."""
        last, events = self._city.tick + checks.whole_number("ticks", ticks, 0), []
        while self._city.tick < last:
            if self._timed_at < math.inf:
                until_due = self._timed_at + (1.0 - self._due) / self._city.hz - clock.now()
                clock.wait(self._listener.udp, min(until_due, _LOOKS), wake=False)
            events += self._advance(last - self._city.tick)
        return events

    def run(self, seconds: float = math.inf) -> None:
        """Serve for that much of the city's time, or until `stop`."""
        ticks = (
            math.inf if seconds == math.inf else round(checks.number("seconds", seconds, 0) * self._city.hz)
        )
        while ticks > 0 and not self._is_stopping:
            self.step()
            ticks -= 1
        self._is_stopping = False

    def stop(self) -> None:
        """End `run` after its tick. Unlike the rest, it may be called from another thread or a signal."""
        self._is_stopping = True

    def kick(self, name: str) -> None:
        """Remove a player and its car. It can join again while it has the code."""
        player = next((each for each in self._players.all if each.name == name), None)
        if player is None:
            raise InputError(f"there is no player named {brief(name)}")
        for guest in [each for each in self._guests.values() if each.player is player]:
            self._drop(guest, REFUSED, "the server removed this player")
        self._players.remove(player)

    def close(self) -> None:
        """Tell the clients, and save for the last time."""
        if self._is_closed:
            return
        self._is_closed = True
        for link in self._guests:
            link.close(REFUSED, "the server has stopped")
        self._guests.clear()
        self._listener.udp.close()
        if self._saver and not self._is_mid_tick:  # An error there must not cost the last good save.
            self._saver.save(self._city, self._players.all)

    def _advance(self, most: float) -> list[AnyEvent]:
        if self._is_closed:
            raise NetError("this server is closed")
        moment, hz, events = clock.now(), self._city.hz, []
        self._due = min(self._due + max(moment - self._timed_at, 0.0) * hz, 1.0 + _MOST_CATCH_UP * hz)
        self._timed_at = moment
        if self._city.tick != self._tick:
            self._start_over()
        for link in self._listener.receive():
            self._hear(link)
        while self._due >= 1.0 - 1e-6 and most > 0:
            self._due, most = self._due - 1.0, most - 1
            events += self._run_tick()
        return events

    def _start_over(self) -> None:
        """The program has rewound or stepped the city itself, so every client's clock is wrong."""
        self._tick, self._census = self._city.tick, ServerSnapshot(self._city._core)
        for guest in list(self._guests.values()):
            self._drop(guest, REJOIN, "the city's time has jumped")
        for player in self._players.all:
            player.heard_tick = min(player.heard_tick, self._tick)

    def _hear(self, link: Connection) -> None:
        requests, inputs = link.read()
        try:
            if link not in self._guests and requests:
                self._greet(link, read_hello(requests.pop(0), self._code.secret))
            if guest := self._guests.get(link):
                for content in requests:
                    self._grant(guest, guest.read_request(content))
                for datagram in inputs:
                    guest.take_input(datagram, self._tick + min(max(self._due, 0.0), 1.0), self._city.hz)
            elif inputs:
                raise NetError("it sent input before the join code")
        except NetError as error:
            if link in self._guests:
                self._drop(self._guests[link], REFUSED, str(error))
            else:
                link.close(REFUSED, str(error))
                _log.info("refused a connection: %s", error)
        if not (guest := self._guests.get(link)) or not guest.feed:
            link.flush()

    def _greet(self, link: Connection, hello: messages.Hello) -> None:
        if hello.vehicle:
            self._players.class_named(hello.vehicle)
        for twin in [each for each in self._guests.values() if each.hello.key == hello.key]:
            self._drop(twin, REFUSED, "this player has joined from somewhere else")
        if not hello.watches and not self._players.find(hello.key):
            self._players.check_room(self._present())
        watching = sum(each.hello.watches for each in self._guests.values())
        if len(self._guests) >= self._most_guests or (hello.watches and watching >= _MOST_SPECTATORS):
            raise NetError("the server is full")
        phases = [each.phase for each in self._guests.values()]
        self._guests[link] = RemoteClient(link, hello, min(range(period_of(self._city.hz)), key=phases.count))
        self._listener.admit(link)
        link.send(self._welcome)

    def _grant(self, guest: RemoteClient, request: messages.Request) -> None:
        if isinstance(request, messages.Ready) == bool(guest.feed):
            raise NetError("it sent a message out of turn")
        if isinstance(request, messages.Ready):
            returning = None if guest.hello.watches else self._players.find(guest.hello.key)
            if not guest.hello.watches:
                guest.player = returning or self._players.add(guest.hello, self._present())
            guest.feed = Replicator(self._census)
            _log.info(
                "%s %s", guest.name, "is back" if returning else "joined" if guest.player else "watches"
            )
        elif isinstance(request, messages.Follow):
            guest.followed = request.id
        elif guest.player and (person := self._players.person_of(guest.player)):
            self._players.grant(person, request)

    def _drop(self, guest: RemoteClient, code: int, reason: str) -> None:
        guest.link.close(code, reason)
        del self._guests[guest.link]
        if code != LEFT:
            _log.info("dropped %s: %s", guest.name, messages.plain(reason, 200))
            return
        _log.info("%s left", guest.name)
        if guest.player:
            self._players.remove(guest.player)

    def _present(self) -> list[Player]:
        return [guest.player for guest in self._guests.values() if guest.player]

    def _run_tick(self) -> list[AnyEvent]:
        city = self._city
        self._listener.tend()
        for guest in list(self._guests.values()):
            if guest.link.ending:
                self._drop(guest, *guest.link.ending)
            elif guest.player and (person := self._players.person_of(guest.player)):
                guest.steer(person, city.tick + 1, city.hz)
        self._players.hold_absent(self._present())
        self._is_mid_tick = True
        events = city.step()
        self._is_mid_tick = False
        self._tick, period = city.tick, period_of(city.hz)
        for guest in list(self._guests.values()):
            if guest.feed:
                guest.feed.events += events
            if not guest.feed or city.tick % period == guest.phase:
                self._tell(guest)
        if self._saver and city.tick % self._save_ticks == 0:
            self._saver.save_behind(city, self._players.all)
        return events

    def _tell(self, guest: RemoteClient) -> None:
        link, feed, player, core = guest.link, guest.feed, guest.player, self._city._core
        if player and core.person_row(player.person) is None:
            self._drop(guest, REFUSED, "the server removed this player")
        elif feed and link.backlog > _MOST_BACKLOG:
            self._drop(guest, REJOIN, "it fell too far behind")
        elif feed and clock.now() - link.heard_at > _DEAF:
            feed.events.clear()
        elif feed:
            if self._census.tick != core.tick:
                self._census.take()
            focus = player.person if player else self._watched(guest.followed)
            names = {each.name: each.person for each in self._players.all}
            if news := feed.news(focus, name=guest.name, players=names, setup=core.store._setup_bytes):
                link.send(news)
                link.flush()  # ahead of the samples, which a client drops until it has the news
            word = write_word(core, player.person) if player else b""
            link.send_datagrams(feed.states(PacketHeader(core.tick, *guest.echo, focus, 0, 0), word))
        link.flush()

    def _watched(self, wish: int) -> int:
        """Failing the spectator's choice: a piloted car, a player, or any vehicle."""
        census, systems = self._census, self._city.systems.values()
        piloted = (each._vehicle_id for each in systems if isinstance(each, Pilot))
        players = (player.person for player in (*self._present(), *self._players.all))
        choices = (wish, *piloted, *players, *census.ids[census.vehicle_rows[:1]].tolist())
        return next((each for each in choices if each in census.row_of), 0)


def _welcome_to(city: City) -> bytes:
    level = encode(store_level(city.level))
    if len(level) > messages.MAX_LEVEL_BYTES:
        raise InputError(f"the level is too large to send: the limit is {messages.MAX_LEVEL_BYTES >> 20} MiB")
    return encode(messages.Welcome(zlib.compress(level, 3), float(city.hz), city.gravity))


def _code_for(udp: socket.socket, identity: Identity) -> JoinCode:
    host, port, *_ = udp.getsockname()
    name = socket.gethostname() if ipaddress.ip_address(host).is_unspecified else host
    return JoinCode(name, port, fingerprint_of(identity.credentials()[0]), identity.secret)
