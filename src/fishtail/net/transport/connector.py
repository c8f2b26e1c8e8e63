"""A client's connection: checks the server's certificate before sending the secret, and reconnects."""

import hmac

from fishtail.common.errors import NetError
from fishtail.common.packing import encode
from fishtail.net import clock
from fishtail.net.protocol import messages
from fishtail.net.transport.connection import LEFT, REFUSED, REJOIN, Connection, received_packets
from fishtail.net.transport.join_codes import JoinCode, fingerprint_of

_RECONNECT_AFTER = 4.0  # s of silence
_MAX_REFUSALS = 2  # "port unreachable" replies, after which a first attempt fails


class Connector:
    def __init__(self, code: JoinCode, hello: messages.Hello, timeout: float) -> None:
        self._code, self._hello, self._timeout = code, hello, timeout
        self.attempts = self._refusals = self._earlier_bytes = 0
        self._last_received_at = clock.now()
        self._was_answered = False
        self.connection = self._connect()

    @property
    def received_bytes(self) -> int:
        return self._earlier_bytes + self.connection.received_bytes

    @property
    def silence(self) -> float:
        return clock.now() - self._last_received_at

    def poll(self) -> tuple[list[bytes], list[bytes]]:
        """The messages and datagrams received. When `attempts` rises, a new session has begun."""
        connection = self.connection
        for packet, address in received_packets(connection.udp):
            if address is None:
                self._refusals += 1
            elif not connection.close_reason:
                connection.receive(packet, address)
        if connection.is_ready and not self._sent_hello:
            self._send_hello()
        arrived = connection.read()
        if any(arrived) or connection.last_received_at > self._attempted_at:
            self._last_received_at, self._was_answered = (
                max(connection.last_received_at, self._last_received_at),
                True,
            )
        self._check()
        return arrived if connection is self.connection else ([], [])

    def reset_timeout(self) -> None:
        """Restart the silence timer after slow local work, such as building the level."""
        self._last_received_at = clock.now()

    def disconnect(self, has_left: bool) -> None:
        self.connection.close(LEFT if has_left else REJOIN, "it hung up")
        self.connection.udp.close()

    def _connect(self) -> Connection:
        connection = Connection.to(self._code.host, self._code.port, messages.MAX_LEVEL_BYTES)
        self.attempts, self._sent_hello, self._attempted_at = (
            self.attempts + 1,
            False,
            connection.last_received_at,
        )
        return connection

    def _send_hello(self) -> None:
        certificate = self.connection.certificate
        if not certificate or not hmac.compare_digest(fingerprint_of(certificate), self._code.fingerprint):
            raise NetError(
                f"the server at {self._code.address} is not the one in the join code: "
                "its fingerprint differs; ask for the code again"
            )
        self._sent_hello = True
        self.connection.send(encode(self._hello))

    def _check(self) -> None:
        connection, address = self.connection, self._code.address
        if connection.close_reason and connection.close_reason[0] == REFUSED:
            reason = messages.printable_text(connection.close_reason[1], 400)
            sender = "the server" if connection.closed_locally else "this client"
            raise NetError(f"{address}: {sender + reason[2:] if reason.startswith('it ') else reason}")
        if self.silence > self._timeout or (self._refusals >= _MAX_REFUSALS and not self._was_answered):
            how = f"has been silent for {self._timeout:g} s" if self._was_answered else "does not answer"
            raise NetError(f"the server at {address} {how}; is it running, and its UDP port open?")
        waited = clock.now() - max(self._last_received_at, self._attempted_at)
        if waited > _RECONNECT_AFTER or (connection.close_reason and clock.now() - self._attempted_at > 1.0):
            self._earlier_bytes, self.connection = self.received_bytes, self._connect()
            connection.udp.close()
