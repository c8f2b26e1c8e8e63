"""The director: a system that asks a provider for a pilot's intent, checks replies and limits the run."""

import math
import statistics
import time
from collections import Counter
from concurrent.futures import Future
from typing import Literal, NamedTuple, Self

import msgspec

from fishtail.common.errors import InputError, brief
from fishtail.pilot.directing.observation import END_ZONE, observe
from fishtail.pilot.directing.providers import Provider, find_provider, scripted
from fishtail.pilot.directing.replies import DEADLINE, TIMED_OUT, Decider, Reply
from fishtail.pilot.directing.request_thread import RequestThread
from fishtail.pilot.pilot import Pilot
from fishtail.world.events import AnyEvent, Decision
from fishtail.world.telemetry import Pacer
from fishtail.world.vehicle import Vehicle
from fishtail.world.world import World

Ending = Literal["finished", "stood still", "out of time", "out of requests"]

INTERVAL = 0.5  # s between requests
MAX_REPLY_AGE = 1.0  # s from an observation, after which its reply is stale
LEASE = 1.5  # s from an observation, for which its intent holds: two requests at their slowest
MAX_REQUESTS, MAX_SECONDS = 160, 90.0
STILL_SECONDS = 15.0

_STILL_SPEED, _REST_SPEED = 0.2, 0.01  # m/s


class Schedule(msgspec.Struct):
    """A director's saved state. Times are in ticks."""

    began: int | None = None
    next_request: int = 0
    last_moved: int = 0
    requests: int = 0
    ending: Ending | None = None


class DirectorSummary(msgspec.Struct):
    """The counts of a director's requests by outcome, by intent and by reason for failure."""

    provider: str
    scripted: bool
    ending: Ending | None
    requests: int
    accepted: int
    stale: int
    failed: int
    median_latency_ms: float | None
    intents: dict[str, int]
    failures: dict[str, int]


class _PendingRequest(NamedTuple):
    tick: int
    asked_at: float
    menu: tuple[str, ...]
    reply: Future[Reply]


class Director:
    """A system that lets `provider` choose the intent of `pilot` twice a second.

    Give it to `world.add_system`, or call `drive`. `pilot` is a `Pilot` or the name of its system;
    `World.load` needs the name. `provider` is "scripted", a service such as "chat" (with its `url` and
    `model`), "file.py:name", or a function from an observation to an intent.

    Ticks do not wait for replies, so the world must run in real time. With `wait`, the world blocks on each
    reply instead. The pilot brakes whenever it has no valid intent. Raises `InputError` for an unknown
    provider, a bad URL or a missing key.
    """

    __slots__ = (
        *("__weakref__", "_failures", "_intents", "_is_scripted", "_last_tick", "_latencies"),
        *("_outcomes", "_pending", "_pilot", "_provider", "_request_thread", "_retry_at", "_waits"),
        *("name", "state"),
    )

    state: Schedule

    def __init__(
        self,
        pilot: Pilot | str,
        provider: str | Decider | Provider,
        *,
        url: str | None = None,
        model: str | None = None,
        wait: bool = False,
    ) -> None:
        if not isinstance(pilot, Pilot | str):
            raise InputError(f"a director needs a Pilot or its system's name, got {brief(pilot)}")
        self._provider, self._pilot = find_provider(provider, url, model), pilot
        self._is_scripted = self._provider.decide is scripted
        self._waits, self._request_thread = (
            bool(wait) or self._is_scripted,
            RequestThread(self._provider.decide),
        )
        self._pending: _PendingRequest | None = None
        self._last_tick, self._retry_at = -1, -math.inf
        # These count real requests, so a rewind does not restore them.
        self._outcomes, self._intents, self._failures = Counter[str](), Counter[str](), Counter[str]()
        self._latencies: list[float] = []
        self.state = Schedule()
        self.name = f"director-{pilot if isinstance(pilot, str) else pilot.name}"
        if isinstance(pilot, Pilot):
            pilot.set_intent("stop", seconds=0)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    @property
    def ending(self) -> Ending | None:
        """Why the run ended: "finished", "stood still", "out of time" or "out of requests". Else None."""
        return self.state.ending

    @property
    def needs_real_time(self) -> bool:
        """Whether the world must run in real time, since replies would otherwise be stale."""
        return not self._waits

    def drive(self, world: World) -> DirectorSummary:
        """Step `world` until the run ends, and return the summary.

        The director is added to the world if it is not there yet. Steps keep to real time if
        `needs_real_time`.
        """
        if self not in world.systems.values():
            world.add_system(self)
        pacer = Pacer(world.hz)
        while not self.ending:
            if self.needs_real_time:
                pacer.wait()
            world.step()
        return self.summary()

    def summary(self) -> DirectorSummary:
        """The run so far: requests accepted, stale and failed, the intents, and the median latency in ms.

        A pending request counts as failed once it is past its deadline.
        """
        overdue = int(self._pending is not None and time.monotonic() - self._pending.asked_at > DEADLINE)
        outcomes, failures = self._outcomes, self._failures + Counter({TIMED_OUT: overdue})
        return DirectorSummary(
            self._provider.label,
            self._is_scripted,
            self.ending,
            outcomes.total() + overdue,
            outcomes["accepted"],
            outcomes["stale"],
            failures.total(),
            round(statistics.median(self._latencies) * 1000, 1) if self._latencies else None,
            dict(self._intents),
            dict(failures),
        )

    def close(self) -> None:
        """Release the thread and the connection. Leaving a `with` block or dropping it does the same."""
        self._request_thread.close()

    def after(self, world: World, events: list[AnyEvent]) -> None:
        """Apply a reply that has arrived, and send the next request if due. The world calls it each tick."""
        pilot, state = self._pilot_in(world), self.state
        if self._pending and world.tick != self._last_tick + 1:
            self._pending = self._pending._replace(asked_at=-math.inf)  # A rewind makes it stale.
        self._last_tick = world.tick
        if state.ending or (car := pilot._vehicle()) is None:
            return
        if state.began is None:
            state.began = state.last_moved = world.tick - 1
            pilot.set_intent("stop", seconds=0)
        if car.ground_speed > _STILL_SPEED:
            state.last_moved = world.tick
        self._collect(world, pilot, car)
        state.ending = self._ending(world, pilot, car)
        if state.ending:
            pilot.set_intent("stop", seconds=0)
        elif self._may_ask(world):
            self._ask(world, pilot, car)

    def _pilot_in(self, world: World) -> Pilot:
        if isinstance(self._pilot, Pilot) and self._pilot._world is world:
            return self._pilot
        if not isinstance(self._pilot, str) or not isinstance(found := world.systems.get(self._pilot), Pilot):
            raise InputError(f"{self.name} finds no such pilot in this world")
        self._pilot = found
        return found

    def _requests_left(self) -> int:
        spent = 0 if self._is_scripted else self._outcomes.total()
        return MAX_REQUESTS - max(self.state.requests, spent)

    def _ending(self, world: World, pilot: Pilot, car: Vehicle) -> Ending | None:
        has_arrived = pilot.finished or (pilot.remaining < END_ZONE and pilot.intent == "stop")
        if has_arrived and car.ground_speed < _REST_SPEED:
            return "finished"
        if world.tick - self.state.last_moved >= STILL_SECONDS * world.hz:
            return "stood still"
        if world.tick - (self.state.began or 0) >= MAX_SECONDS * world.hz:
            return "out of time"
        is_spent = self._requests_left() <= 0 and not self._pending and pilot.intent is None
        return "out of requests" if is_spent and car.ground_speed < _REST_SPEED else None

    def _may_ask(self, world: World) -> bool:
        is_due = world.tick >= self.state.next_request and time.monotonic() >= self._retry_at
        is_free = not self._pending and (self._waits or self._request_thread.is_free)
        return is_due and is_free and self._requests_left() > 0 and self._request_thread.close.alive

    def _ask(self, world: World, pilot: Pilot, car: Vehicle) -> None:
        observation = observe(world, car, pilot)
        menu = tuple(observation["menu"])
        self._pending = _PendingRequest(
            world.tick, time.monotonic(), menu, self._request_thread.ask(observation)
        )
        self.state.requests += 1
        self.state.next_request = world.tick + round(INTERVAL * world.hz)
        if self._waits:
            self._collect(world, pilot, car)

    def _collect(self, world: World, pilot: Pilot, car: Vehicle) -> None:
        request = self._pending
        if request is None or not (self._waits or request.reply.done()):
            return
        reply, self._pending = request.reply.result(), None
        age = (world.tick - request.tick) / world.hz
        outcome, reason = self._classify_reply(request, reply, max(age, time.monotonic() - request.asked_at))
        self._outcomes[outcome] += 1
        self._retry_at = time.monotonic() + reply.retry_after
        if not reply.failure:
            self._latencies.append(reply.latency)
        intent, lease = None, 0.0
        if outcome == "accepted":
            intent, lease = str(reply.choice), LEASE - age
            self._intents[intent] += 1
            pilot.set_intent(intent, lease)  # type: ignore[arg-type]
        elif outcome == "failed":
            self._failures[reason] += 1
        latency = 0.0 if self._is_scripted else reply.latency
        facts = (self._provider.label, outcome, intent, reason, request.tick, latency, lease)
        world._report(Decision(world.tick + 1, car.id, *facts))

    def _classify_reply(
        self, request: _PendingRequest, reply: Reply, age: float
    ) -> tuple[Literal["accepted", "stale", "failed"], str]:
        if reply.failure:
            return "failed", reply.failure
        if not isinstance(reply.choice, str) or reply.choice not in request.menu:
            return "failed", "the choice is not on the menu"
        if self._waits:
            return "accepted", ""
        if age > MAX_REPLY_AGE:
            return "stale", f"older than {MAX_REPLY_AGE:g} s"
        return ("failed", TIMED_OUT) if reply.latency > DEADLINE else ("accepted", "")
