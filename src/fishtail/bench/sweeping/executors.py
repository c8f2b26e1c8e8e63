"""Where a sweep's points are measured: on this machine's cores, or on a Dask cluster."""

import itertools
import sys
from collections.abc import Generator, Iterator, Sequence
from concurrent.futures import CancelledError
from contextlib import contextmanager
from typing import Any

from fishtail.bench.sweeping.grid import Point, Row, SweepGrid, SweepJob, measure_jobs
from fishtail.common import checks
from fishtail.common.errors import FishtailError, InputError, brief
from fishtail.common.extras import require_extra
from fishtail.compute.threads import usable_cores
from fishtail.world.files.stored_state import build_id

Measured = Generator[dict[Point, Row], None, None]

_POINTS_PER_CORE = 2  # between two writes of the file
_POINTS_PER_TASK = 2
_TASKS_AHEAD = 1024
_CONNECT_SECONDS = 10


class ClusterError(FishtailError):
    """A cluster could not do its part."""


def run_locally(grid: SweepGrid, points: Sequence[Point]) -> Measured:
    for chunk in _chunks(points, _POINTS_PER_CORE * max(usable_cores(), 2)):
        yield dict(zip(chunk, measure_jobs([*map(grid.job, chunk)], grid.figures), strict=True))


@contextmanager
def connected(address: str) -> Iterator[Any]:
    require_extra("cluster", "distributed")
    from distributed import Client

    # Given no address, Dask would start a cluster of its own.
    address = checks.text("scheduler", address.strip() if isinstance(address, str) else address)
    try:
        client = Client(address, timeout=_CONNECT_SECONDS, set_as_default=False)
    except (OSError, ValueError, RuntimeError) as error:
        raise InputError(f"cannot reach a Dask scheduler at {brief(address)}: {error}") from None
    with client:
        yield client


def run_on_cluster(client: Any, grid: SweepGrid, points: Sequence[Point]) -> Measured:
    """The scheduler gives a dead worker's tasks to the others."""
    from distributed import as_completed

    chunks, build = _chunks(points, _POINTS_PER_TASK), build_id()
    pending, asked = as_completed(loop=client.loop), {}

    def submit(count: int) -> None:
        for chunk in itertools.islice(chunks, count):
            future = client.submit(
                _measure_on_worker, [*map(grid.job, chunk)], grid.figures, build, pure=False
            )
            asked[future] = chunk
            pending.add(future)

    try:
        if points and not client.nthreads():
            print("The scheduler has no workers yet. Waiting for one.", file=sys.stderr)
        submit(_TASKS_AHEAD)
        for future in pending:
            yield dict(zip(asked.pop(future), future.result(), strict=True))
            submit(1)
    except (Exception, CancelledError) as error:  # Whatever a worker raises comes back as itself.
        cause = str(error).strip() or type(error).__name__
        raise ClusterError(
            f"the cluster failed; run it again, without --force, to resume: {cause}"
        ) from error


def _measure_on_worker(jobs: list[SweepJob], figures: list[str], build: str) -> list[Row]:
    if build != build_id():
        raise ClusterError("a worker has another build of Fishtail; all need the same code, Numba and NumPy")
    return measure_jobs(jobs, figures, threads=1)


def _chunks(points: Sequence[Point], size: int) -> Iterator[Sequence[Point]]:
    return (points[start : start + size] for start in range(0, len(points), size))
