"""Snapshots of a world's last ten seconds, for rewinding."""

from collections import deque

from fishtail.world.files.snapshot import Snapshot
from fishtail.world.world import World

SECONDS = 10.0
SPEED = 2.0  # times as fast as it was driven
MAX_BYTES = 200 * 2**20  # A large city's snapshots are spaced out to stay within this.


class History:
    def __init__(self, world: World) -> None:
        self._world = world
        self._snapshots: deque[tuple[float, Snapshot]] = deque()
        self._cursor = 0.0
        self.record()

    @property
    def seconds_left(self) -> float:
        return self._snapshots[-1][0] - self._snapshots[0][0]

    def record(self) -> None:
        self._cursor = self._world.time
        if len(self._snapshots) == 1 and self._cursor == self._snapshots[0][0]:
            self._snapshots.clear()  # Systems that were added before the first tick belong to the start.
        if not self._snapshots or self._cursor > self._snapshots[-1][0] + self._spacing():
            self._snapshots.append((self._cursor, self._world.snapshot()))
        while len(self._snapshots) > 1 and self._snapshots[1][0] <= self._cursor - SECONDS:
            self._snapshots.popleft()

    def _spacing(self) -> float:
        newest = self._snapshots[-1][1]
        tables = (*newest._physics.tables.values(), *(each.state or b"" for each in newest._system_states))
        return SECONDS * sum(map(len, tables)) / MAX_BYTES

    def rewind(self, seconds: float) -> None:
        self._cursor -= seconds * SPEED
        while len(self._snapshots) > 1 and self._snapshots[-2][0] >= self._cursor - 1e-9:
            self._snapshots.pop()
        self._world.restore(self._snapshots[-1][1])
