"""What the handles on people and vehicles need of their city, so that they need not import it."""

from typing import Any, Protocol, TypeVar

from fishtail.city.context import CityContext
from fishtail.world.handles import HandleOwner

H = TypeVar("H")


class CityHandleOwner(HandleOwner, Protocol):
    _context: CityContext

    def _checked_handle(self, handle: Any, kind: type[H]) -> H: ...

    def _attacker_id(self, by: Any) -> int: ...
