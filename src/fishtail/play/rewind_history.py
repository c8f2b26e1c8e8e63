"""The last ten seconds of a world, to wind back through."""

from collections import deque

from fishtail.world.files.snapshot import Snapshot
from fishtail.world.world import World

SECONDS = 10.0
SPEED = 2.0  # times as fast as it was driven


class History:
    def __init__(self, world: World) -> None:
        self._world = world
        self._moments: deque[tuple[float, Snapshot]] = deque()
        self._cursor = 0.0
        self.note()

    @property
    def seconds_left(self) -> float:
        return self._moments[-1][0] - self._moments[0][0]

    def note(self) -> None:
        self._cursor = self._world.time
        if len(self._moments) == 1 and self._cursor == self._moments[0][0]:
            self._moments.clear()  # Systems that were added before the first tick belong to the start.
        if not self._moments or self._cursor > self._moments[-1][0]:
            self._moments.append((self._cursor, self._world.snapshot()))
        while len(self._moments) > 1 and self._moments[1][0] <= self._cursor - SECONDS:
            self._moments.popleft()

    def rewind(self, seconds: float) -> None:
        self._cursor -= seconds * SPEED
        while len(self._moments) > 1 and self._moments[-2][0] >= self._cursor - 1e-9:
            self._moments.pop()
        self._world.restore(self._moments[-1][1])
