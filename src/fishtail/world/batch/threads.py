"""The threads that share a batch's rows.

They are Python's own, running kernels that let go of its lock. Numba's pool would cost a second compile,
and with OpenMP it ends a process that has forked.
"""

import os
import threading
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor

import numba
import numpy as np

from fishtail.common.kernels import CACHE_LINE
from fishtail.common.records import Ints

MAX_THREADS = 1024

_lock = threading.Lock()
_pool: ThreadPoolExecutor | None = None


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


def run_together(work: Callable[[int], object], threads: int) -> None:
    """Call `work(0)` here, and `work(1)` and so on beside it. Any one of them must be able to do it all."""
    global _pool
    with _lock:
        _pool = _pool or ThreadPoolExecutor(MAX_THREADS, "fishtail")
        helpers = [_pool.submit(work, thread) for thread in range(1, threads)]
    try:
        work(0)
    finally:
        for helper in helpers:
            if not helper.cancel():
                helper.result()


def _end_threads() -> None:
    """A forked child has none of its parent's threads, so both start new ones when they need them."""
    global _pool
    _lock.acquire()
    if _pool:
        _pool.shutdown()
    _pool = None


if hasattr(os, "register_at_fork"):
    os.register_at_fork(before=_end_threads, after_in_parent=_lock.release, after_in_child=_lock.release)
