"""What comes of asking a provider, and the limits on asking."""

from collections.abc import Awaitable, Callable
from typing import NamedTuple

from fishtail.pilot.directing.observation import Observation

Decider = Callable[[Observation], str | Awaitable[str]]

DEADLINE = 0.7  # s, at which a request has failed
PATIENCE = 3.0  # s, at which it is cancelled
TIMED_OUT = f"no reply in {DEADLINE * 1000:.0f} ms"
NONSENSE = "the reply does not follow the protocol"


class NoAnswerError(Exception):
    """`reason` is always our own wording. A provider's could repeat the key."""

    def __init__(self, reason: str, retry_after: float = 0.0) -> None:
        super().__init__(reason)
        self.reason, self.retry_after = reason, retry_after


class Reply(NamedTuple):
    choice: object
    failure: str  # empty if there is a choice
    latency: float
    retry_after: float = 0.0
