"""A client's connection: it checks who answers before it gives the secret, and dials again after silence."""

import hmac

from fishtail.common.errors import NetError
from fishtail.common.packing import encode
from fishtail.net import clock
from fishtail.net.protocol import messages
from fishtail.net.transport.connection import LEFT, REFUSED, REJOIN, Connection, arrivals
from fishtail.net.transport.join_codes import JoinCode, fingerprint_of

_SILENCE = 4.0  # s, after which it dials again
_REFUSALS = 2  # by the server's machine, after which a first call is given up


class Connector:
    def __init__(self, code: JoinCode, hello: messages.Hello, timeout: float) -> None:
        self._code, self._hello, self._timeout = code, hello, timeout
        self.calls = self._refusals = self._earlier_bytes = 0
        self._heard_at = clock.now()
        self._was_answered = False
        self.link = self._dial()

    @property
    def received_bytes(self) -> int:
        return self._earlier_bytes + self.link.received_bytes

    @property
    def silence(self) -> float:
        return clock.now() - self._heard_at

    def poll(self) -> tuple[list[bytes], list[bytes]]:
        """The messages and datagrams that have come. When `calls` rises, the server starts afresh."""
        link = self.link
        for packet, address in arrivals(link.udp):
            if address is None:
                self._refusals += 1
            elif not link.ending:
                link.receive(packet, address)
        if link.is_ready and not self._has_greeted:
            self._greet()
        arrived = link.read()
        if any(arrived) or link.heard_at > self._dialled_at:
            self._heard_at, self._was_answered = max(link.heard_at, self._heard_at), True
        self._check()
        return arrived if link is self.link else ([], [])

    def excuse_silence(self) -> None:
        """After long work here, during which the server had nothing to say."""
        self._heard_at = clock.now()

    def hang_up(self, has_left: bool) -> None:
        self.link.close(LEFT if has_left else REJOIN, "it hung up")
        self.link.udp.close()

    def _dial(self) -> Connection:
        link = Connection.to(self._code.host, self._code.port, messages.MAX_LEVEL_BYTES)
        self.calls, self._has_greeted, self._dialled_at = self.calls + 1, False, link.heard_at
        return link

    def _greet(self) -> None:
        certificate = self.link.certificate
        if not certificate or not hmac.compare_digest(fingerprint_of(certificate), self._code.fingerprint):
            raise NetError(
                f"the server at {self._code.address} is not the one in the join code: "
                "its fingerprint differs; ask for the code again"
            )
        self._has_greeted = True
        self.link.send(encode(self._hello))

    def _check(self) -> None:
        link, address = self.link, self._code.address
        if link.ending and link.ending[0] == REFUSED:
            reason = messages.plain(link.ending[1], 400)
            culprit = "the server" if link.closed_here else "this client"
            raise NetError(f"{address}: {culprit + reason[2:] if reason.startswith('it ') else reason}")
        if self.silence > self._timeout or (self._refusals >= _REFUSALS and not self._was_answered):
            how = f"has been silent for {self._timeout:g} s" if self._was_answered else "does not answer"
            raise NetError(f"the server at {address} {how}; is it running, and its UDP port open?")
        waited = clock.now() - max(self._heard_at, self._dialled_at)
        if waited > _SILENCE or (link.ending and clock.now() - self._dialled_at > 1.0):
            self._earlier_bytes, self.link = self.received_bytes, self._dial()
            link.udp.close()
