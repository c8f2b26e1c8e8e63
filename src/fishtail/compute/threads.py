"""The threads that share the rows of a batch, or many worlds.

They are Python's own, running kernels that let go of its lock. Numba's pool would cost a second compile,
and with OpenMP it ends a process that has forked.
"""

import atexit
import os
import threading
from collections.abc import Callable
from queue import SimpleQueue

import numba
import numpy as np

from fishtail.common import checks
from fishtail.compute.kernels import atomic_add, bound_on_first_call, kernel, threaded_kernel
from fishtail.compute.records import CACHE_LINE, Ints

MAX_THREADS = 1024

_PATIENCE = 40_000  # looks at a bell, in about a quarter of a millisecond


@bound_on_first_call
@threaded_kernel
def _ring_and_listen(rung: Ints, awaited: Ints) -> None:
    """Spin for a moment before sleeping, since to wake a core takes a tenth of a large batch's tick.

    Bells are only hints; locks keep the order. Ringing from here leaves the interpreter free for who hears.
    """
    atomic_add(rung, 1)
    for _ in range(_PATIENCE):
        if atomic_add(awaited, 0):
            return


class _Job:
    def __init__(self, work: Callable[[int], object]) -> None:
        self.work, self.taken = work, threading.Lock()
        self.error: BaseException | None = None


class _Helper(threading.Thread):
    def __init__(self, number: int) -> None:
        super().__init__(name=f"fishtail-{number}", daemon=True)
        self._number = number
        self._jobs: SimpleQueue[_Job | None] = SimpleQueue()
        self._called, self._finished, self._unheard = np.ones((3, 2 * CACHE_LINE), np.int64)
        _ring_and_listen(self._unheard, self._called)  # so that the caller's thread compiles it
        self.start()

    def give(self, job: _Job | None) -> None:
        self._jobs.put(job)
        self._called[0], self._finished[0] = 1, 0

    def take_back(self, job: _Job) -> None:
        """Wait for a job that it has begun, and keep it from beginning one that it has not."""
        if not job.taken.acquire(blocking=False):
            _ring_and_listen(self._unheard, self._finished)
            job.taken.acquire()

    def run(self) -> None:
        while job := self._jobs.get():
            if job.taken.acquire(blocking=False):
                try:
                    job.work(self._number)
                except BaseException as error:
                    job.error = error
                job.taken.release()
            del job  # It holds a whole batch.
            self._called[0] = not self._jobs.empty()
            _ring_and_listen(self._finished, self._called)


_lock = threading.Lock()
_helpers: list[_Helper] = []


def usable_cores() -> int:
    """Those that this process may run on, or fewer if `NUMBA_NUM_THREADS` says so."""
    allowed = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else MAX_THREADS
    return int(min(allowed, numba.config.NUMBA_NUM_THREADS))


def even_spans(rows: int, threads: int) -> Ints:
    """The start and the end of each thread's rows, padded so that no two threads write to one cache line."""
    bounds = np.linspace(0, rows, min(threads, rows) + 1).astype(np.int64)
    spans = np.zeros((len(bounds) - 1, 2 * CACHE_LINE // bounds.itemsize), np.int64)
    spans[:, 0], spans[:, 1] = bounds[:-1], bounds[1:]
    return spans


@kernel
def take_rows(spans: Ints, thread: int, chunk: int) -> tuple[int, int]:
    """The start and the end of some rows that are now this thread's. They are equal when none is left.

    It takes from its own span first, so that a row stays in one core's cache from tick to tick.
    """
    for turn in range(len(spans)):
        span = spans[(thread + turn) % len(spans)]
        first = atomic_add(span, chunk) if span[0] < span[1] else span[1]
        if first < span[1]:
            return first, min(first + chunk, span[1])
    return 0, 0


def checked_threads(threads: object) -> int:
    """A user's count of threads, where None means one for each core."""
    return checks.whole_number("threads", usable_cores() if threads is None else threads, 1, MAX_THREADS)


def run_together(work: Callable[[int], object], threads: int) -> None:
    """Call `work(0)` here, and `work(1)` and so on beside it. Any one of them must be able to do it all."""
    with _lock:
        while len(_helpers) < threads - 1:
            _helpers.append(_Helper(len(_helpers) + 1))
        given = [(helper, _Job(work)) for helper in _helpers[: threads - 1]]
        for helper, job in given:
            helper.give(job)
    try:
        work(0)
    finally:
        for helper, job in given:
            helper.take_back(job)
    for _, job in given:
        if job.error:
            raise job.error


def _end_helpers() -> None:
    while _helpers:
        helper = _helpers.pop()
        helper.give(None)
        helper.join()


def _prepare_to_fork() -> None:
    """A forked child has none of its parent's threads, so both start new ones when they need them."""
    _lock.acquire()
    _end_helpers()


atexit.register(_end_helpers)  # so that none is in compiled code when that is freed
if hasattr(os, "register_at_fork"):
    os.register_at_fork(before=_prepare_to_fork, after_in_parent=_lock.release, after_in_child=_lock.release)
