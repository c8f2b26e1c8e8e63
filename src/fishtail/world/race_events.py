"""What a `Race` reports."""

from fishtail.world.event import Event


class RaceStarted(Event, frozen=True):
    """The countdown has ended."""


class SectorCompleted(Event, frozen=True):
    """The vehicle `id` took `time` seconds over a `sector` of a `lap`. Both count from 1."""

    id: int
    lap: int
    sector: int
    time: float


class LapCompleted(Event, frozen=True):
    """The vehicle `id` took `time` seconds over a `lap`, with that lap's penalties."""

    id: int
    lap: int
    time: float


class RaceFinished(Event, frozen=True):
    """The vehicle `id` drove all its laps in `time` seconds, with its penalties."""

    id: int
    time: float


class WrongWay(Event, frozen=True):
    """The vehicle `id` began to drive against the route."""

    id: int


class CornerCut(Event, frozen=True):
    """The vehicle `id` `gained` these metres off the road, for a `penalty` in seconds."""

    id: int
    gained: float
    penalty: float


class ConeDown(Event, frozen=True):
    """The vehicle `id` put the prop `cone` down or out, for a `penalty` in seconds."""

    id: int
    cone: int
    penalty: float


RaceEvent = RaceStarted | SectorCompleted | LapCompleted | RaceFinished | WrongWay | CornerCut | ConeDown
