"""The base of all events."""

import msgspec


class Event(msgspec.Struct, frozen=True, tag=True):
    """A plain value. `tick` is `world.tick` after the step that caused it."""

    tick: int
