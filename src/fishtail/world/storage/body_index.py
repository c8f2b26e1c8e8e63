"""The arrays of a world's broad phase, which queries and spawning use too."""

from typing import Any

import numpy as np

from fishtail.collision.tree import Tree, new_tree
from fishtail.compute.records import Ints, Rows
from fishtail.engine.proxies import update_tree
from fishtail.engine.tables import Awake, BroadPhase, Counts, Proxy

_NO_ROWS = np.zeros(0, np.int64)
_CANDIDATES_EACH = 16  # to begin with, for each body
_FIRST, _END = ((Counts.dtype.names or ()).index(name) for name in ("dirty_first", "dirty_end"))


class BodyIndex:
    def __init__(self, dt: float) -> None:
        self._dt = dt
        self.counts = Counts.table(1)
        self._words, self._is_surveying = self.counts.view(np.int64).data, self.counts["is_surveying"]
        self._capacity = 0  # none until it is next needed
        self._broad_phase: Any = None

    def reset(self) -> None:
        """Rows have moved."""
        self._capacity = 0

    def mark(self, first: int, end: int) -> None:
        """These rows are new, or have been written to, or will be before the next tick or query."""
        words, self._is_surveying[0] = self._words, True
        words[_FIRST], words[_END] = (
            min(words[_FIRST], first) if words[_END] else first,
            max(words[_END], end),
        )

    def broad_phase(self, rows: int) -> BroadPhase:
        if rows > self._capacity or not self._capacity:
            self._capacity = capacity = 2 * rows + 16
            self.counts[:] = 0
            self.mark(0, rows)
            awake, moved = np.zeros((2, capacity), np.int64)
            self._broad_phase = BroadPhase._make(
                (
                    Awake._make((self.counts, awake, _NO_ROWS, _NO_ROWS)),
                    new_tree(capacity),
                    Proxy.table(capacity),
                    moved,
                    _NO_ROWS,
                    _NO_ROWS,
                )
            )
            self.reserve_candidates(_CANDIDATES_EACH * min(capacity, 4096))
        broad_phase: BroadPhase = self._broad_phase
        return broad_phase

    def reserve_candidates(self, count: int) -> None:
        old, (candidates, new, links, decks) = self._broad_phase, np.zeros((4, count), np.int64)
        for kept, earlier in (
            (candidates, old.candidates),
            (links, old.awake.deck_links),
            (decks, old.awake.decks),
        ):
            kept[: len(earlier)] = earlier
        awake = old.awake._replace(deck_links=links, decks=decks)
        self._broad_phase = old._replace(awake=awake, candidates=candidates, new_candidates=new)

    def tree(self, bodies: Rows, body_params: Rows, disturbed: Ints = _NO_ROWS) -> Tree:
        """With every body in its leaf. The props that may lean on the `disturbed` rows are woken."""
        broad_phase = self.broad_phase(len(bodies))
        if self._words[_END] or len(disturbed):
            tables: Any = (bodies, body_params)
            update_tree(broad_phase, tables[0], tables[1], self._dt, disturbed)
        return broad_phase.tree
