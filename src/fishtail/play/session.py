"""The interface between a player's window and a city, local or remote."""

from typing import Protocol

from fishtail.city.city import City
from fishtail.city.intent import Intent, apply_intent
from fishtail.city.person import Person
from fishtail.world.events import AnyEvent


class Session(Protocol):
    @property
    def city(self) -> City:
        """It is only read."""

    @property
    def player(self) -> Person | None:
        """None for a spectator."""

    def advance(self, intent: Intent, seconds: float) -> list[AnyEvent]: ...


class LocalSession:
    def __init__(self, city: City, player: Person) -> None:
        self.city, self.player = city, player

    def advance(self, intent: Intent, seconds: float) -> list[AnyEvent]:
        apply_intent(self.player, intent)
        return self.city.advance(seconds)
