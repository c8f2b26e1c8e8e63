"""Puts questions to a provider, one at a time, on a thread of its own."""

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
from fishtail.pilot.directing.replies import DEADLINE, PATIENCE, TIMED_OUT, Decider, NoAnswerError, Reply

_Questions = SimpleQueue[tuple[Observation, Future[Reply]] | None]


class RequestThread:
    """A function that never returns holds up only its own thread, which ends with the program."""

    def __init__(self, decide: Decider) -> None:
        self._questions: _Questions = SimpleQueue()
        self._free = Event()
        self._free.set()
        Thread(
            target=_serve, args=(decide, self._questions, self._free), name="director", daemon=True
        ).start()
        self.close = weakref.finalize(self, self._questions.put, None)
        self.close.atexit = False

    @property
    def is_free(self) -> bool:
        """Whether a question would be put at once, and not wait behind a late one."""
        return self._free.is_set()

    def ask(self, observation: Observation) -> Future[Reply]:
        reply: Future[Reply] = Future()
        self._free.clear()
        self._questions.put((observation, reply))
        return reply


def _serve(decide: Decider, questions: _Questions, free: Event) -> None:
    with asyncio.Runner() as runner:
        while question := questions.get():
            late: list[asyncio.Task[Any]] = []
            question[1].set_result(_reply(decide, question[0], runner, late))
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
            request = runner.get_loop().create_task(asyncio.wait_for(choice, PATIENCE))
            late += runner.run(asyncio.wait([request], timeout=DEADLINE))[1]
            choice, failure = (None, TIMED_OUT) if late else (request.result(), "")
    except NoAnswerError as error:
        failure, retry_after = error.reason, error.retry_after
    except TimeoutError:
        failure = TIMED_OUT
    except BaseException as error:
        # Its message could hold a key, so it is told by its kind and its place.
        place = traceback.extract_tb(error.__traceback__)[-1]
        failure = f"{type(error).__name__} at {Path(place.filename).name}:{place.lineno}"
    return Reply(choice, failure, time.monotonic() - began, retry_after)
