"""A provider's reply, and the time limits on a request."""

from collections.abc import Awaitable, Callable
from typing import NamedTuple

from fishtail.pilot.directing.observation import Observation

Decider = Callable[[Observation], str | Awaitable[str]]

DEADLINE = 0.7  # s, at which a request has failed
CANCEL_AFTER = 3.0  # s, at which it is cancelled
TIMED_OUT = f"no reply in {DEADLINE * 1000:.0f} ms"
MALFORMED_REPLY = "the reply does not follow the protocol"


class NoAnswerError(Exception):
    """A request failed. `reason` is never the provider's text, which could contain the key."""

    def __init__(self, reason: str, retry_after: float = 0.0) -> None:
        super().__init__(reason)
        self.reason, self.retry_after = reason, retry_after


class Reply(NamedTuple):
    choice: object
    failure: str  # empty if there is a choice
    latency: float
    retry_after: float = 0.0
