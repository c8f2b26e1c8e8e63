"""A server's socket: routes packets to connections, and limits unauthenticated peers."""

from typing import Any

from aioquic.buffer import Buffer  # type: ignore[attr-defined, unused-ignore]
from aioquic.quic.configuration import SMALLEST_MAX_DATAGRAM_SIZE
from aioquic.quic.connection import QuicConnection
from aioquic.quic.packet import QuicPacketType, pull_quic_header

from fishtail.net import clock
from fishtail.net.transport.connection import REJOIN, Connection, configuration, open_socket, received_packets
from fishtail.net.transport.join_codes import Identity

MAX_MESSAGE = 1024  # bytes, from a client

_MAX_UNAUTHENTICATED = 64
_HELLO_TIMEOUT = 10.0  # s in which a connection must show the secret
_LINGER_TIME = 3.0  # s for which a closed connection repeats its close reason
_HANDSHAKE_LIMIT = (20.0, 64.0)  # rate per second, and burst
_PACKET_LIMIT = (500.0, 2000.0)  # for each connection, plus one for each packet sent to it
_CLOSE_RESEND_LIMIT = (10.0, 2.0)
_MAX_IDS = 64
_WINDOW = 2**14  # bytes of a stream that a client may have in flight


class _ConnectionSlot:
    def __init__(self, connection: Connection, ids: list[bytes]) -> None:
        self.connection, self.ids, self.opened_at = connection, ids, clock.now()
        self.packets, self.credited = clock.TokenBucket(*_PACKET_LIMIT), 0
        self.close_resends = clock.TokenBucket(*_CLOSE_RESEND_LIMIT)
        self.is_authenticated, self.ended_at = False, 0.0


class Listener:
    def __init__(self, host: str, port: int, identity: Identity) -> None:
        certificate, key = identity.credentials()
        self._configuration = configuration(
            False, certificate=certificate, private_key=key, max_data=_WINDOW, max_stream_data=_WINDOW
        )
        self.udp = open_socket(host, port, listens=True)
        self._slots: dict[Connection, _ConnectionSlot] = {}
        self._by_id: dict[bytes, _ConnectionSlot] = {}
        self._handshakes = clock.TokenBucket(*_HANDSHAKE_LIMIT)

    def receive(self) -> list[Connection]:
        """Read the waiting packets, and return the connections that received any."""
        active: dict[Connection, None] = {}
        for packet, address in received_packets(self.udp):
            slot = self._slot_for(packet)
            if slot is None:
                continue
            connection = slot.connection
            slot.packets.give(connection.sent_packets - slot.credited)
            slot.credited = connection.sent_packets
            if connection.close_reason:
                if slot.close_resends.take():
                    connection.resend_close()
            elif slot.packets.take():
                connection.receive(packet, address)
                self._register_ids(slot)
                active[connection] = None
        return [connection for connection in active if connection in self._slots]

    def admit(self, connection: Connection) -> None:
        """Mark a connection as authenticated. From now on the server flushes it."""
        self._slots[connection].is_authenticated = True

    def expire_connections(self) -> None:
        now = clock.now()
        for connection, slot in list(self._slots.items()):
            if not slot.is_authenticated:
                connection.flush()
                if now - slot.opened_at > _HELLO_TIMEOUT:
                    connection.close(REJOIN, "it gave no join code in time")
            if connection.close_reason:
                slot.ended_at = slot.ended_at or now
                if now - slot.ended_at > _LINGER_TIME:
                    self._forget(slot)

    def _slot_for(self, packet: bytes) -> _ConnectionSlot | None:
        settings = self._configuration
        try:
            header = pull_quic_header(Buffer(data=packet), settings.connection_id_length)
        except ValueError:
            return None
        if slot := self._by_id.get(header.destination_cid):
            return slot
        opens = header.packet_type == QuicPacketType.INITIAL and len(packet) >= SMALLEST_MAX_DATAGRAM_SIZE
        if not opens or header.version not in settings.supported_versions or not self._handshakes.take():
            return None
        unauthenticated = [slot for slot in self._slots.values() if not slot.is_authenticated]
        if len(unauthenticated) >= _MAX_UNAUTHENTICATED:
            self._forget(unauthenticated[0])
        first: Any = header.destination_cid
        quic = QuicConnection(configuration=settings, original_destination_connection_id=first)
        slot = _ConnectionSlot(Connection(quic, self.udp, MAX_MESSAGE), [])
        self._slots[slot.connection] = slot
        slot.connection.new_ids += [first, quic.host_cid]
        self._register_ids(slot)
        return slot

    def _register_ids(self, slot: _ConnectionSlot) -> None:
        while slot.connection.new_ids:
            slot.ids.append(slot.connection.new_ids.pop(0))
            self._by_id[slot.ids[-1]] = slot
            if len(slot.ids) > _MAX_IDS:
                self._by_id.pop(slot.ids.pop(0), None)

    def _forget(self, slot: _ConnectionSlot) -> None:
        del self._slots[slot.connection]
        for connection_id in slot.ids:
            self._by_id.pop(connection_id, None)
