"""What the physics needs to know of a kind of world that keeps state of its own, as a city does."""

from typing import Protocol

from fishtail.compute.records import Floats
from fishtail.world.query_kernels import Targets


class GameExtension(Protocol):
    def settle(self) -> None:
        """Note the state, for `changes` to compare with."""

    def changes(self, whole: bool) -> bytes:
        """What has changed since `settle`, which is empty if nothing has, or the whole state."""

    def apply_changes(self, changes: bytes) -> None: ...

    def digest(self) -> bytes: ...

    def render_tables(self) -> dict[str, bytes]:
        """The tables that playback draws."""

    def people_targets(self, group: int | None) -> Targets:
        """Its people, as queries meet them."""

    def bystanders(self, group: int) -> tuple[Floats, float]:
        """Where people are on foot, and the room that each needs."""
