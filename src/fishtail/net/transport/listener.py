"""A server's socket: sorts packets to their connections, and bounds what strangers can cost."""

from typing import Any

from aioquic.buffer import Buffer  # type: ignore[attr-defined, unused-ignore]
from aioquic.quic.configuration import SMALLEST_MAX_DATAGRAM_SIZE
from aioquic.quic.connection import QuicConnection
from aioquic.quic.packet import QuicPacketType, pull_quic_header

from fishtail.net import clock
from fishtail.net.transport.connection import REJOIN, Connection, arrivals, configuration, open_socket
from fishtail.net.transport.join_codes import Identity

MAX_MESSAGE = 1024  # bytes, from a client

_MOST_STRANGERS = 64
_GREETING_TIME = 10.0  # s in which a connection must show the secret
_MOURNING = 3.0  # s for which a closed connection answers with why
_HANDSHAKES = (20.0, 64.0)  # a second, and at once
_PACKETS = (500.0, 2000.0)  # of one connection, beside one for each that it is sent
_FAREWELLS = (10.0, 2.0)
_MOST_IDS = 64
_WINDOW = 2**14  # bytes of a stream that a client may have in flight


class _ConnectionSlot:
    def __init__(self, link: Connection, ids: list[bytes]) -> None:
        self.link, self.ids, self.opened_at = link, ids, clock.now()
        self.packets, self.credited = clock.TokenBucket(*_PACKETS), 0
        self.farewells = clock.TokenBucket(*_FAREWELLS)
        self.is_known, self.ended_at = False, 0.0


class Listener:
    def __init__(self, host: str, port: int, identity: Identity) -> None:
        certificate, key = identity.credentials()
        self._configuration = configuration(
            False, certificate=certificate, private_key=key, max_data=_WINDOW, max_stream_data=_WINDOW
        )
        self.udp = open_socket(host, port, listens=True)
        self._lines: dict[Connection, _ConnectionSlot] = {}
        self._by_id: dict[bytes, _ConnectionSlot] = {}
        self._handshakes = clock.TokenBucket(*_HANDSHAKES)

    def receive(self) -> list[Connection]:
        """Read what has come, and return the links that it was for."""
        heard: dict[Connection, None] = {}
        for packet, address in arrivals(self.udp):
            line = self._line_for(packet)
            if line is None:
                continue
            link = line.link
            line.packets.give(link.sent_packets - line.credited)
            line.credited = link.sent_packets
            if link.ending:
                if line.farewells.take():
                    link.repeat_farewell()
            elif line.packets.take():
                link.receive(packet, address)
                self._file(line)
                heard[link] = None
        return [link for link in heard if link in self._lines]

    def admit(self, link: Connection) -> None:
        """From now on its owner flushes it."""
        self._lines[link].is_known = True

    def tend(self) -> None:
        moment = clock.now()
        for link, line in list(self._lines.items()):
            if not line.is_known:
                link.flush()
                if moment - line.opened_at > _GREETING_TIME:
                    link.close(REJOIN, "it gave no join code in time")
            if link.ending:
                line.ended_at = line.ended_at or moment
                if moment - line.ended_at > _MOURNING:
                    self._forget(line)

    def _line_for(self, packet: bytes) -> _ConnectionSlot | None:
        settings = self._configuration
        try:
            header = pull_quic_header(Buffer(data=packet), settings.connection_id_length)
        except ValueError:
            return None
        if line := self._by_id.get(header.destination_cid):
            return line
        opens = header.packet_type == QuicPacketType.INITIAL and len(packet) >= SMALLEST_MAX_DATAGRAM_SIZE
        if not opens or header.version not in settings.supported_versions or not self._handshakes.take():
            return None
        strangers = [line for line in self._lines.values() if not line.is_known]
        if len(strangers) >= _MOST_STRANGERS:
            self._forget(strangers[0])
        first: Any = header.destination_cid
        quic = QuicConnection(configuration=settings, original_destination_connection_id=first)
        line = _ConnectionSlot(Connection(quic, self.udp, MAX_MESSAGE), [])
        self._lines[line.link] = line
        line.link.new_ids += [first, quic.host_cid]
        self._file(line)
        return line

    def _file(self, line: _ConnectionSlot) -> None:
        while line.link.new_ids:
            line.ids.append(line.link.new_ids.pop(0))
            self._by_id[line.ids[-1]] = line
            if len(line.ids) > _MOST_IDS:
                self._by_id.pop(line.ids.pop(0), None)

    def _forget(self, line: _ConnectionSlot) -> None:
        del self._lines[line.link]
        for connection_id in line.ids:
            self._by_id.pop(connection_id, None)
