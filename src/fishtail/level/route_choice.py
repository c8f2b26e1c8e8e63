"""Which of a level's routes a system follows, and how a save holds that choice."""

from typing import Any

from fishtail.common.errors import InputError, LevelError, brief
from fishtail.level.level import Level
from fishtail.level.routes import Route, route_fields


def route_of(level: Level, name: str | None = None) -> Route:
    """The level's route called `name`, or its first route. Raises `LevelError` if there is none."""
    if name is None and not level.routes:
        raise LevelError(f"the level {level.name!r} has no route to follow; try the level circuit or trail")
    return level.routes[0 if name is None else name]


def route_or_name(level: Level, route: object, owner: str) -> Route:
    if not isinstance(route, Route | str | None):
        raise InputError(f"{owner}'s route is a Route or the name of one, got {brief(route)}")
    return route if isinstance(route, Route) else route_of(level, route)


def stored_route(level: Level, route: Route) -> str | dict[str, Any]:
    """Its name if it is the level's, and otherwise its fields."""
    return next((name for name, own in level.routes.items() if own is route), None) or route_fields(route)


def restored_route(level: Level, stored: str | dict[str, Any]) -> Route:
    return route_of(level, stored) if isinstance(stored, str) else Route(**stored)
