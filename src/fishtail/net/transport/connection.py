"""One QUIC connection, polled from the game's own loop: messages on a stream, and datagrams."""

import contextlib
import logging
import socket
import ssl
import struct
from collections.abc import Iterable, Iterator
from typing import Any

from aioquic.quic import events
from aioquic.quic.configuration import QuicConfiguration
from aioquic.quic.congestion.base import register_congestion_control
from aioquic.quic.congestion.reno import RenoCongestionControl
from aioquic.quic.connection import QuicConnection
from aioquic.quic.exceptions import ConnectionStateError, DatagramFrameCapacityError, StreamStateError
from cryptography import x509

from fishtail.common.errors import NetError
from fishtail.net import clock
from fishtail.net.transport.join_codes import address_of

MAX_DATAGRAM = 1150  # bytes that fit QUIC's smallest packet
LEFT, REFUSED, REJOIN = 0x4600, 0x4601, 0x4602  # why a connection was closed

_IDLE_TIMEOUT = 30.0
_MIN_WINDOW = 16  # packets
_MAX_PACKETS_PER_POLL = 1024  # packets read before the game has its turn
_SOCKET_BUFFER = 2**21
_LENGTH = struct.Struct("<I")
_CLOSING_REPEATS = 3


class _FlooredReno(RenoCongestionControl):
    """Reno with a minimum window. Plain Reno would throttle the already capped traffic at 5 % loss."""

    def on_packets_lost(self, **arguments: Any) -> None:
        super().on_packets_lost(**arguments)
        self.congestion_window = max(self.congestion_window, _MIN_WINDOW * self._max_datagram_size)


register_congestion_control("fishtail", _FlooredReno)
logging.getLogger("quic").addHandler(logging.NullHandler())


def configuration(is_client: bool, **more: Any) -> QuicConfiguration:
    """Certificates are self-signed, so the client checks the fingerprint in the join code instead."""
    return QuicConfiguration(
        alpn_protocols=["fishtail"],
        congestion_control_algorithm="fishtail",
        idle_timeout=_IDLE_TIMEOUT,
        is_client=is_client,
        max_datagram_frame_size=65535,
        migrate_to_preferred_address=False,
        verify_mode=ssl.CERT_NONE,
        **more,
    )


def open_socket(host: str, port: int, listens: bool) -> socket.socket:
    udp = None
    try:
        family, kind, _, _, address = min(socket.getaddrinfo(host, port, type=socket.SOCK_DGRAM))
        udp = socket.socket(family, kind)
        udp.setblocking(False)
        udp.setsockopt(socket.SOL_SOCKET, socket.SO_RCVBUF, _SOCKET_BUFFER)
        (udp.bind if listens else udp.connect)(address)
    except (OSError, ValueError) as error:
        if udp:
            udp.close()
        verb, why = "listen on" if listens else "reach", getattr(error, "strerror", None) or "no such address"
        raise NetError(f"cannot {verb} {address_of(host, port)}: {why}") from None
    return udp


def received_packets(udp: socket.socket) -> Iterator[tuple[bytes, Any]]:
    """Yield (packet, address). An address of None means that an earlier packet was refused."""
    for _ in range(_MAX_PACKETS_PER_POLL):
        try:
            yield udp.recvfrom(65535)
        except BlockingIOError:
            return
        except OSError:
            yield b"", None


class Connection:
    def __init__(self, quic: QuicConnection, udp: socket.socket, max_message: int) -> None:
        self.quic, self.udp, self._max_message = quic, udp, max_message
        self.certificate: x509.Certificate | None = None
        self.is_ready = False  # the handshake is done
        self.closed_locally = False
        self.close_reason: tuple[int, str] | None = None
        self.last_received_at = clock.now()
        self.sent_bytes = self.sent_packets = self.received_bytes = self.received_packets = 0
        self.new_ids: list[bytes] = []  # by which the peer may address it
        self._messages: list[bytes] = []
        self._datagrams: list[bytes] = []
        self._stream = bytearray()
        self._close_packets: list[tuple[bytes, Any]] = []

    @classmethod
    def to(cls, host: str, port: int, max_message: int) -> "Connection":
        udp = open_socket(host, port, listens=False)
        connection = cls(QuicConnection(configuration=configuration(True)), udp, max_message)
        connection.quic.connect(udp.getpeername(), clock.now())
        return connection

    @property
    def backlog(self) -> int:
        """Bytes of messages that the peer has yet to acknowledge."""
        stream = self.quic._streams.get(0)
        return len(stream.sender._buffer) if stream else 0

    def receive(self, packet: bytes, address: Any) -> None:
        self.received_bytes, self.received_packets = (
            self.received_bytes + len(packet),
            self.received_packets + 1,
        )
        try:
            self.quic.receive_datagram(packet, address, clock.now())
        except Exception:
            self._fail()
        self._take_events()
        # The event for this would come three round trips later.
        if not self.close_reason and (closing := self.quic._close_event):
            self.flush()
            self.close_reason = (closing.error_code, closing.reason_phrase)

    def read(self) -> tuple[list[bytes], list[bytes]]:
        """The messages and the datagrams since the last call."""
        arrived, self._messages, self._datagrams = (self._messages, self._datagrams), [], []
        return arrived

    def send(self, message: bytes) -> None:
        try:
            self.quic.send_stream_data(0, _LENGTH.pack(len(message)) + message)
        except StreamStateError:
            self.close(REFUSED, "it shut its stream")

    def send_datagrams(self, datagrams: Iterable[bytes]) -> None:
        """Queue datagrams, dropping any older ones that are still unsent."""
        self.quic._datagrams_pending.clear()
        try:
            for datagram in datagrams:
                self.quic.send_datagram_frame(datagram)
        except (ConnectionStateError, DatagramFrameCapacityError):
            self.close(REFUSED, "it takes no datagrams")

    def flush(self) -> None:
        if self.close_reason:
            return
        now, timer = clock.now(), self.quic.get_timer()
        try:
            if timer is not None and timer <= now:
                self.quic.handle_timer(now)
            self._transmit(self.quic.datagrams_to_send(now))
        except Exception:
            self._fail()
        self._take_events()

    def close(self, code: int, reason: str) -> None:
        if not self.close_reason:
            self.close_reason, self._messages, self._datagrams = (code, reason), [], []
            self.closed_locally = True
            self.quic.close(code, reason_phrase=reason[:400])
            self._close_packets = self.quic.datagrams_to_send(clock.now())
            self._transmit(self._close_packets * _CLOSING_REPEATS)

    def resend_close(self) -> None:
        self._transmit(self._close_packets)

    def _fail(self) -> None:
        """Close only this connection when a peer's bytes make the QUIC library raise."""
        logging.getLogger("fishtail.net").debug("a connection failed", exc_info=True)
        self.close_reason, self.closed_locally = (REFUSED, "it sent packets that could not be followed"), True

    def _transmit(self, packets: list[tuple[bytes, Any]]) -> None:
        for packet, address in packets:
            self.sent_bytes, self.sent_packets = self.sent_bytes + len(packet), self.sent_packets + 1
            with contextlib.suppress(OSError):  # It is lost, as any packet may be.
                if self.quic.configuration.is_client:
                    self.udp.send(packet)
                else:
                    self.udp.sendto(packet, address)

    def _take_events(self) -> None:
        while not self.close_reason and (event := self.quic.next_event()):
            match event:
                case events.DatagramFrameReceived():
                    self._datagrams.append(event.data)
                    self.last_received_at = clock.now()
                case events.StreamDataReceived(stream_id=0):
                    self._take_stream(event.data)
                    self.last_received_at = clock.now()
                case events.StreamDataReceived() | events.StreamReset() | events.StopSendingReceived():
                    self.close(REFUSED, "it used a stream that is no part of the protocol")
                case events.HandshakeCompleted():
                    self.is_ready, self.certificate = True, next(iter(event.peer_certificates), None)
                case events.ConnectionIdIssued():
                    self.new_ids.append(event.connection_id)
                case events.ConnectionTerminated():
                    self.close_reason = (event.error_code, event.reason_phrase)

    def _take_stream(self, data: bytes) -> None:
        stream = self._stream
        stream += data
        while len(stream) >= _LENGTH.size:
            end = _LENGTH.size + (length := _LENGTH.unpack_from(stream)[0])
            if length > self._max_message:
                self.close(
                    REFUSED, f"it sent a message of {length:,} bytes, and the limit is {self._max_message:,}"
                )
            if self.close_reason or len(stream) < end:
                return
            self._messages.append(bytes(stream[_LENGTH.size : end]))
            del stream[:end]
