"""The server: runs a city in real time, applies players' input, and replicates the state to them."""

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
from fishtail.level.stored_level import store_level, without_paths
from fishtail.net import clock
from fishtail.net.precompile import warm_up_net, warm_up_pilots
from fishtail.net.protocol import messages
from fishtail.net.protocol.authoritative_state import write_own_state
from fishtail.net.protocol.state_packets import PacketHeader, snapshot_period
from fishtail.net.server import saves
from fishtail.net.server.models import PART_BYTES, ModelLibrary
from fishtail.net.server.players import Player, Players
from fishtail.net.server.remote_client import RemoteClient, read_hello
from fishtail.net.server.replication import Replicator
from fishtail.net.server.server_snapshot import ServerSnapshot
from fishtail.net.transport.connection import LEFT, REFUSED, REJOIN, Connection
from fishtail.net.transport.join_codes import Identity, JoinCode, fingerprint_of
from fishtail.net.transport.listener import Listener
from fishtail.pilot.pilot import Pilot
from fishtail.spec.loading import VehicleLike, load_vehicle
from fishtail.world.events import AnyEvent
from fishtail.world.storage.entries import model_paths

_MAX_CATCH_UP = 0.25  # s; a longer stall is not made up for
_MAX_SPECTATORS = 16
_MAX_BACKLOG = 2**21  # bytes of updates that a client may leave unacknowledged
_POLL_INTERVAL = 0.004  # s between socket polls while waiting for a tick
_SEND_TIMEOUT = 2.0  # s of silence, after which a client is sent no state

_log = logging.getLogger("fishtail.net")


class Server:
    """Runs `city` in real time for clients that have its join `code`.

    It listens on UDP at `host` and `port`: by default on loopback, at any free port. It raises `NetError` if
    it cannot. Each new player starts in a `vehicle`, or on foot if that is None, and then `on_join(name,
    person)` is called. With `save`, the city is written to that file every `save_every` seconds for
    `Server.resume`, and the join code's secret to the same name plus ".key".

    Nothing is served until you call `run`, `step` or `advance`. A `with` block closes the server.
    """

    __slots__ = (
        *("__weakref__", "_snapshot", "_city", "_code", "_due", "_remotes", "_is_closed", "_is_mid_tick"),
        *("_is_stopping", "_listener", "_max_remotes", "_players", "_save_ticks", "_saver", "_tick"),
        *("_timed_at", "_welcome", "_models"),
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
        limit = checks.whole_number("max_players", max_players, 1, messages.MAX_PLAYERS)
        self._players = Players(city, None if vehicle is None else load_vehicle(vehicle), limit, on_join)
        self._players.all += _resumed[1]
        self._max_remotes = limit + _MAX_SPECTATORS
        self._save_ticks = math.ceil(checks.number("save_every", save_every, 0.1, 1e6) * city.hz)
        self._saver = None if save is None else saves.Saver(as_path(save))
        self._city, self._snapshot, self._welcome = city, ServerSnapshot(city._context), _encode_welcome(city)
        self._models = ModelLibrary()
        specs = [entry.spec for entry in city._context.body_store.entries.values()]
        for spec in (*([] if vehicle is None else [load_vehicle(vehicle)]), *specs):
            for path in model_paths(spec):
                self._models.name_of(path)  # Reading them later would stall a tick.
        self._remotes: dict[Connection, RemoteClient] = {}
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
            warm_up_net()
            if any(isinstance(system, Pilot) for system in city.systems.values()):
                warm_up_pilots()
        except BaseException:
            self._listener.udp.close()
            raise

    @classmethod
    def resume(cls, save: PathLike, systems: Mapping[str, Any] | Iterable[Any] = (), **options: Any) -> Self:
        """Start a server from its save, with the same players, and keep saving to that file.

        The join code stays the same if the ".key" file is still there. `systems` is as for `City.load`, and
        `options` are as for `Server`. Raises `FileError` if either file is damaged.
        """
        return cls._from_save(City.load(save, systems), as_path(save), **options)

    @classmethod
    def _from_save(cls, city: City, path: Path, **options: Any) -> Self:
        return cls(city, save=path, _resumed=(saves.read_identity(path), saves.read_players(path)), **options)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    @property
    def city(self) -> City:
        """The city being served. Change it between ticks; restoring or stepping it makes clients rejoin."""
        return self._city

    @property
    def code(self) -> str:
        """The join code, HOST:PORT/FINGERPRINT/SECRET. Anyone who has it can join."""
        return self._code.text

    @property
    def players(self) -> dict[str, Person]:
        """Each player's `Person` by name, including those who are disconnected and may rejoin."""
        found = ((player.name, self._players.person_of(player)) for player in self._players.all)
        return {name: person for name, person in found if person}

    def advance(self) -> list[AnyEvent]:
        """For your own loop: run the ticks that are due, without waiting, and return their events."""
        return self._advance(math.inf)

    def step(self, ticks: int = 1) -> list[AnyEvent]:
        """Run `ticks` ticks at the pace of real time, and return their events."""
        last, events = self._city.tick + checks.whole_number("ticks", ticks, 0), []
        while self._city.tick < last:
            if self._timed_at < math.inf:
                until_due = self._timed_at + (1.0 - self._due) / self._city.hz - clock.now()
                clock.wait(self._listener.udp, min(until_due, _POLL_INTERVAL), wake=False)
            events += self._advance(last - self._city.tick)
        return events

    def run(self, seconds: float = math.inf) -> None:
        """Serve for `seconds` of the city's time, or until `stop` is called. Events are discarded."""
        ticks = (
            math.inf if seconds == math.inf else round(checks.number("seconds", seconds, 0) * self._city.hz)
        )
        while ticks > 0 and not self._is_stopping:
            self.step()
            ticks -= 1
        self._is_stopping = False

    def stop(self) -> None:
        """End `run` after its current tick. Only this method is safe from another thread or a signal."""
        self._is_stopping = True

    def kick(self, name: str) -> None:
        """Disconnect a player, and remove its person and its car. It can join again with the code.

        Raises `InputError` if no player has that name.
        """
        player = next((each for each in self._players.all if each.name == name), None)
        if player is None:
            raise InputError(f"there is no player named {brief(name)}")
        for remote in [each for each in self._remotes.values() if each.player is player]:
            self._drop(remote, REFUSED, "the server removed this player")
        self._players.remove(player)

    def close(self) -> None:
        """Disconnect every client, release the port and write a last save. Closing twice is harmless."""
        if self._is_closed:
            return
        self._is_closed = True
        for connection in self._remotes:
            connection.close(REFUSED, "the server has stopped")
        self._remotes.clear()
        self._listener.udp.close()
        if self._saver and not self._is_mid_tick:  # An error there must not cost the last good save.
            self._saver.save(self._city, self._players.all)

    def _advance(self, max_ticks: float) -> list[AnyEvent]:
        if self._is_closed:
            raise NetError("this server is closed")
        now, hz, events = clock.now(), self._city.hz, []
        self._due = min(self._due + max(now - self._timed_at, 0.0) * hz, 1.0 + _MAX_CATCH_UP * hz)
        self._timed_at = now
        if self._city.tick != self._tick:
            self._resync_clients()
        for connection in self._listener.receive():
            self._receive(connection)
        while self._due >= 1.0 - 1e-6 and max_ticks > 0:
            self._due, max_ticks = self._due - 1.0, max_ticks - 1
            events += self._run_tick()
        return events

    def _resync_clients(self) -> None:
        """Make every client rejoin, after the program has restored or stepped the city itself."""
        self._tick, self._snapshot = self._city.tick, ServerSnapshot(self._city._context)
        for remote in list(self._remotes.values()):
            self._drop(remote, REJOIN, "the city's time has jumped")
        for player in self._players.all:
            player.heard_tick = min(player.heard_tick, self._tick)

    def _receive(self, connection: Connection) -> None:
        requests, inputs = connection.read()
        try:
            if connection not in self._remotes and requests:
                self._accept(connection, read_hello(requests.pop(0), self._code.secret))
            if remote := self._remotes.get(connection):
                for content in requests:
                    self._handle_request(remote, remote.read_request(content))
                for datagram in inputs:
                    remote.receive_input(datagram, self._tick + min(max(self._due, 0.0), 1.0), self._city.hz)
            elif inputs:
                raise NetError("it sent input before the join code")
        except NetError as error:
            if connection in self._remotes:
                self._drop(self._remotes[connection], REFUSED, str(error))
            else:
                connection.close(REFUSED, str(error))
                _log.info("refused a connection: %s", error)
        if not (remote := self._remotes.get(connection)) or not remote.replicator:
            connection.flush()

    def _accept(self, connection: Connection, hello: messages.Hello) -> None:
        if hello.vehicle:
            self._players.spec_named(hello.vehicle)
        for duplicate in [each for each in self._remotes.values() if each.hello.key == hello.key]:
            self._drop(duplicate, REFUSED, "this player has joined from somewhere else")
        if not hello.watches and not self._players.find(hello.key):
            self._players.check_room(self._present())
        watching = sum(each.hello.watches for each in self._remotes.values())
        if len(self._remotes) >= self._max_remotes or (hello.watches and watching >= _MAX_SPECTATORS):
            raise NetError("the server is full")
        phases = [each.phase for each in self._remotes.values()]
        self._remotes[connection] = RemoteClient(
            connection, hello, min(range(snapshot_period(self._city.hz)), key=phases.count)
        )
        self._listener.admit(connection)
        connection.send(self._welcome)

    def _handle_request(self, remote: RemoteClient, request: messages.Request) -> None:
        if isinstance(request, messages.Ready) == bool(remote.replicator):
            raise NetError("it sent a message out of turn")
        if isinstance(request, messages.Ready):
            returning = None if remote.hello.watches else self._players.find(remote.hello.key)
            if not remote.hello.watches:
                remote.player = returning or self._players.add(remote.hello, self._present())
            remote.replicator = Replicator(self._snapshot, self._models)
            _log.info(
                "%s %s", remote.name, "is back" if returning else "joined" if remote.player else "watches"
            )
        elif isinstance(request, messages.Follow):
            remote.followed = request.id
        elif remote.player and (person := self._players.person_of(remote.player)):
            self._players.apply_request(person, request)

    def _drop(self, remote: RemoteClient, code: int, reason: str) -> None:
        remote.connection.close(code, reason)
        del self._remotes[remote.connection]
        if code != LEFT:
            _log.info("dropped %s: %s", remote.name, messages.printable_text(reason, 200))
            return
        _log.info("%s left", remote.name)
        if remote.player:
            self._players.remove(remote.player)

    def _present(self) -> list[Player]:
        return [remote.player for remote in self._remotes.values() if remote.player]

    def _run_tick(self) -> list[AnyEvent]:
        city = self._city
        self._listener.expire_connections()
        for remote in list(self._remotes.values()):
            if remote.connection.close_reason:
                self._drop(remote, *remote.connection.close_reason)
            elif remote.player and (person := self._players.person_of(remote.player)):
                remote.apply_due_input(person, city.tick + 1, city.hz)
        self._players.brake_absent(self._present())
        self._is_mid_tick = True
        events = city.step()
        self._is_mid_tick = False
        self._players.return_to_cars(events)
        self._tick, period = city.tick, snapshot_period(city.hz)
        for remote in list(self._remotes.values()):
            if remote.replicator:
                remote.replicator.events += events
            if not remote.replicator or city.tick % period == remote.phase:
                self._send_state(remote)
        if self._saver and city.tick % self._save_ticks == 0:
            self._saver.save_in_background(city, self._players.all)
        return events

    def _send_state(self, remote: RemoteClient) -> None:
        connection, replicator, player, context = (
            remote.connection,
            remote.replicator,
            remote.player,
            self._city._context,
        )
        if player and context.person_row(player.person) is None:
            self._drop(remote, REFUSED, "the server removed this player")
        elif replicator and connection.backlog > _MAX_BACKLOG:
            self._drop(remote, REJOIN, "it fell too far behind")
        elif replicator and clock.now() - connection.last_received_at > _SEND_TIMEOUT:
            replicator.events.clear()
        elif replicator:
            if self._snapshot.tick != context.tick:
                self._snapshot.take()
            focus = player.person if player else self._spectator_focus(remote.followed)
            names = {each.name: each.person for each in self._players.all}
            if update := replicator.build_update(
                focus, name=remote.name, players=names, setup=context.store._config_bytes
            ):
                connection.send(update)
                connection.flush()  # A client drops samples until it has the update, so send that first.
            own_state = write_own_state(context, player.person) if player else b""
            connection.send_datagrams(
                replicator.build_packets(PacketHeader(context.tick, *remote.echo, focus, 0, 0), own_state)
            )
            # Updates queue behind a model's parts, so few are on their way at a time.
            if connection.backlog < PART_BYTES and (part := replicator.build_model_update()):
                connection.send(part)
        connection.flush()

    def _spectator_focus(self, requested: int) -> int:
        """The requested id if it exists, or else a piloted car, a player, or any vehicle."""
        snapshot, systems = self._snapshot, self._city.systems.values()
        piloted = (each._vehicle_id for each in systems if isinstance(each, Pilot))
        players = (player.person for player in (*self._present(), *self._players.all))
        choices = (requested, *piloted, *players, *snapshot.ids[snapshot.vehicle_rows[:1]].tolist())
        return next((each for each in choices if each in snapshot.row_of), 0)


def _encode_welcome(city: City) -> bytes:
    stored = store_level(city.level)
    if sum(map(len, stored.models)) > messages.MAX_MODEL_BYTES:
        limit = messages.MAX_MODEL_BYTES >> 20
        _log.warning("clients will draw the level without its art, which passes the limit of %d MiB", limit)
        stored = store_level(city.level, art=False)
    level = encode(without_paths(stored))
    if len(level) > messages.MAX_LEVEL_BYTES:
        raise InputError(f"the level is too large to send: the limit is {messages.MAX_LEVEL_BYTES >> 20} MiB")
    return encode(messages.Welcome(zlib.compress(level, 3), float(city.hz), city.gravity))


def _code_for(udp: socket.socket, identity: Identity) -> JoinCode:
    host, port, *_ = udp.getsockname()
    name = socket.gethostname() if ipaddress.ip_address(host).is_unspecified else host
    return JoinCode(name, port, fingerprint_of(identity.credentials()[0]), identity.secret)
