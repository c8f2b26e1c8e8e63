"""Sends requests to a provider, one at a time, on a background thread."""

import asyncio
import inspect
import time
import traceback
import weakref
from concurrent.futures import Future
from contextlib import suppress
from pathlib import Path
from queue import SimpleQueue
from threading import Event, Thread
from typing import Any

from fishtail.pilot.directing.observation import Observation
from fishtail.pilot.directing.replies import CANCEL_AFTER, DEADLINE, TIMED_OUT, Decider, NoAnswerError, Reply

_RequestQueue = SimpleQueue[tuple[Observation, Future[Reply]] | None]


class RequestThread:
    """A function that never returns holds up only its own thread, which ends with the program."""

    def __init__(self, decide: Decider) -> None:
        self._requests: _RequestQueue = SimpleQueue()
        self._free = Event()
        self._free.set()
        Thread(target=_serve, args=(decide, self._requests, self._free), name="director", daemon=True).start()
        self.close = weakref.finalize(self, self._requests.put, None)
        self.close.atexit = False

    @property
    def is_free(self) -> bool:
        """Whether a request would start at once, and not queue behind a late one."""
        return self._free.is_set()

    def ask(self, observation: Observation) -> Future[Reply]:
        reply: Future[Reply] = Future()
        self._free.clear()
        self._requests.put((observation, reply))
        return reply


def _serve(decide: Decider, requests: _RequestQueue, free: Event) -> None:
    with asyncio.Runner() as runner:
        while queued := requests.get():
            late: list[asyncio.Task[Any]] = []
            queued[1].set_result(_reply(decide, queued[0], runner, late))
            # To cancel a late request would close its connection. The next would spend its own time on
            # connecting and be late too, and so would every one after it.
            for request in late:
                with suppress(BaseException):
                    runner.get_loop().run_until_complete(request)
            free.set()
        if close := getattr(decide, "aclose", None):
            runner.run(close())


def _reply(
    decide: Decider, observation: Observation, runner: asyncio.Runner, late: list[asyncio.Task[Any]]
) -> Reply:
    """A request that is still running at the deadline goes into `late`."""
    began, failure, retry_after = time.monotonic(), "", 0.0
    choice: Any = None
    try:
        choice = decide(observation)
        if inspect.isawaitable(choice):
            request = runner.get_loop().create_task(asyncio.wait_for(choice, CANCEL_AFTER))
            late += runner.run(asyncio.wait([request], timeout=DEADLINE))[1]
            choice, failure = (None, TIMED_OUT) if late else (request.result(), "")
    except NoAnswerError as error:
        failure, retry_after = error.reason, error.retry_after
    except TimeoutError:
        failure = TIMED_OUT
    except BaseException as error:
        # Its message could hold a key, so report only its type and location.
        place = traceback.extract_tb(error.__traceback__)[-1]
        failure = f"{type(error).__name__} at {Path(place.filename).name}:{place.lineno}"
    return Reply(choice, failure, time.monotonic() - began, retry_after)
