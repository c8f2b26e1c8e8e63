"""Puts questions to a provider, one at a time, on a thread of its own."""

import asyncio
import inspect
import time
import traceback
import weakref
from concurrent.futures import Future
from pathlib import Path
from queue import SimpleQueue
from threading import Thread
from typing import Any

from fishtail.pilot.directing.observation import Observation
from fishtail.pilot.directing.replies import DEADLINE, TIMED_OUT, Decider, NoAnswerError, Reply

_Questions = SimpleQueue[tuple[Observation, Future[Reply]] | None]


class Asker:
    """A function that never returns holds up only its own thread, which ends with the program."""

    def __init__(self, decide: Decider) -> None:
        self._questions: _Questions = SimpleQueue()
        Thread(target=_serve, args=(decide, self._questions), name="director", daemon=True).start()
        self.close = weakref.finalize(self, self._questions.put, None)
        self.close.atexit = False

    def ask(self, observation: Observation) -> Future[Reply]:
        reply: Future[Reply] = Future()
        self._questions.put((observation, reply))
        return reply


def _serve(decide: Decider, questions: _Questions) -> None:
    with asyncio.Runner() as runner:
        while question := questions.get():
            question[1].set_result(_reply(decide, question[0], runner))
        if close := getattr(decide, "aclose", None):
            runner.run(close())


def _reply(decide: Decider, observation: Observation, runner: asyncio.Runner) -> Reply:
    began, failure, retry_after = time.monotonic(), "", 0.0
    choice: Any = None
    try:
        choice = decide(observation)
        if inspect.isawaitable(choice):
            choice = runner.run(asyncio.wait_for(choice, DEADLINE))
    except NoAnswerError as error:
        failure, retry_after = error.reason, error.retry_after
    except TimeoutError:
        failure = TIMED_OUT
    except BaseException as error:
        # Its message could hold a key, so it is told by its kind and its place.
        place = traceback.extract_tb(error.__traceback__)[-1]
        failure = f"{type(error).__name__} at {Path(place.filename).name}:{place.lineno}"
    return Reply(choice, failure, time.monotonic() - began, retry_after)
