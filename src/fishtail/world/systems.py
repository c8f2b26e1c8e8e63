"""Systems, the one way to extend a world, and their state.

A system is any object with `before(world)`, `after(world, events)` or both. If it has a `state`, that is
snapshotted, hashed and saved with the world.
"""

import functools
import importlib
import typing
from collections.abc import Callable, Iterable, Mapping, Sequence
from typing import Any, NamedTuple

import msgspec

from fishtail.common import checks
from fishtail.common.errors import FileError, InputError, brief
from fishtail.common.packing import decode, encode

_BUILT_IN = ("Pilot", "Race")


class Attached(NamedTuple):
    name: str
    system: Any
    server_only: bool
    before: Callable[..., object] | None
    after: Callable[..., object] | None


class StoredSystem(msgspec.Struct, frozen=True):
    name: str
    class_name: str
    server_only: bool
    version: int
    state: bytes | None
    recipe: bytes | None = None  # a built-in system's, by which a save makes it again


def attach(system: Any, name: str | None, server_only: bool) -> Attached:
    hooks = [getattr(system, hook, None) for hook in ("before", "after")]
    if isinstance(system, type) or not (any(map(callable, hooks)) or hasattr(system, "state")):
        raise InputError(
            f"a system is an object with before(world), after(world, events) or a state; got {brief(system)}"
        )
    attached = Attached(
        checks.text("a system's name", name or name_of(system)), system, bool(server_only), *hooks
    )
    # State that could not be read back must be refused now, and not when a player loads a game.
    try:
        decode_state(system, store_system(attached), "its state")
    except FileError as error:
        raise InputError(f"system {attached.name!r}: {error}") from None
    return attached


def hooks_of(attached: Iterable[Attached], authoritative: bool) -> tuple[list[Any], list[Any]]:
    """The calls to make before and after a tick.

    Systems of a class with `_gather` share one `before`, at the place of the first of them. That is how
    hundreds of pilots cost one call. A race is innermost, so that every other system sees its events.
    """
    active = [each for each in attached if authoritative or not each.server_only]
    crews: dict[Any, list[Any]] = {}
    for each in active:
        if is_pilot(each.system):
            crews.setdefault(type(each.system), []).append(each.system)
    befores = []
    for each in sorted(active, key=lambda each: hasattr(each.system, "_runs_last")):
        crew = crews.get(type(each.system))
        if crew is None and each.before:
            befores.append(each.before)
        elif crew and crew[0] is each.system:
            befores.append(each.system._gather(crew))
    afters = sorted(active, key=lambda each: not hasattr(each.system, "_runs_last"))
    return befores, [each.after for each in afters if each.after]


def is_built_in(system: Any) -> bool:
    return type(system).__name__ in _BUILT_IN and type(system).__module__.startswith("fishtail.")


def is_pilot(system: Any) -> bool:
    return is_built_in(system) and hasattr(system, "_gather")


def with_recipe(stored: StoredSystem, attached: Attached) -> StoredSystem:
    recipe = encode(attached.system._recipe()) if is_built_in(attached.system) else None
    return msgspec.structs.replace(stored, recipe=recipe)


def _revive(stored: StoredSystem, world: Any, source: str) -> Any:
    """The built-in system that was saved, or None. Its class is looked up, as it lives in a higher layer."""
    if stored.recipe is None or stored.class_name not in _BUILT_IN:
        return None
    kind = getattr(importlib.import_module("fishtail"), stored.class_name)
    try:
        return kind._from_recipe(world, decode(stored.recipe, kind._recipe_type, source))
    except (InputError, TypeError) as error:
        raise FileError(f"{source}: system {stored.name!r} is not valid: {error}") from None


def systems_for(
    world: Any, stored: Sequence[StoredSystem], given: Any, source: str
) -> list[tuple[str, Any, bool]]:
    """A save's systems in their order, given or built in, and then any given that are new."""
    if not isinstance(given, Iterable):
        raise InputError(f"systems must be a dict or a list of systems, got {brief(given)}")
    named = dict(given) if isinstance(given, Mapping) else _name_by_class(list(given), stored)
    found = []
    for item in stored:
        system = named.pop(item.name) if item.name in named else _revive(item, world, source)
        if system is not None:
            found.append((item.name, system, item.server_only))
    return found + [(name, system, False) for name, system in named.items()]


def name_of(system: Any) -> str:
    name = getattr(system, "name", None)
    return name if isinstance(name, str) else type(system).__name__


def _name_by_class(given: list[Any], stored: Iterable[StoredSystem]) -> dict[str, Any]:
    """Give listed systems their saved names: by their own name, or else in order among those of a class."""
    unclaimed, named = {item.name: item.class_name for item in stored}, {}
    for system in given:
        alike = (name for name, class_name in unclaimed.items() if class_name == type(system).__name__)
        name = name_of(system) if name_of(system) in unclaimed else next(alike, name_of(system))
        if name in named:
            raise InputError(f"two of the systems would be named {name!r}; give them in a dict by name")
        named[name] = system
        unclaimed.pop(name, None)
    return named


def store_system(attached: Attached) -> StoredSystem:
    system = attached.system
    try:
        state = encode(system.state) if hasattr(system, "state") else None
    except (TypeError, ValueError, OverflowError, RecursionError) as error:
        raise InputError(
            f"system {attached.name!r}: its state cannot be stored ({error}); "
            "use a dataclass or a msgspec Struct of numbers, text, lists, dicts and arrays"
        ) from None
    return StoredSystem(
        attached.name, type(system).__name__, attached.server_only, getattr(system, "state_version", 1), state
    )


def hashed_state(attached: Attached) -> bytes | None:
    digest: Callable[[], bytes] | None = getattr(attached.system, "_state_digest", None)
    return digest() if digest else store_system(attached).state


def decode_state(system: Any, stored: StoredSystem, source: str) -> Any:
    """A fresh copy of the stored state, brought up to the system's `state_version`."""
    if stored.state is None:
        return None
    content, version = stored.state, getattr(system, "state_version", 1)
    if stored.version != version:
        if stored.version > version or not hasattr(system, "upgrade_state"):
            raise FileError(
                f"{source}: system {stored.name!r} has state of version {stored.version}, not {version}; "
                "older state needs the system to have upgrade_state(state, version)"
            )
        content = encode(system.upgrade_state(decode(content, Any, source), stored.version))
    owner: Any = type(system)
    kind = _declared_state_type(owner) or type(getattr(system, "state", None))
    return decode(content, Any if kind is type(None) else kind, f"{source}: system {stored.name!r}")


def match_systems(
    stored: Sequence[StoredSystem], given: Mapping[str, Any], source: str, physics: Any
) -> list[tuple[Any, Any]]:
    """Pair each system with its decoded state, so that nothing is set until all of it is known to be good.

    `physics` is the state that it must fit, if that came from elsewhere.
    """
    pairs, names = [], {item.name for item in stored}
    if len(names) < len(stored) or any(
        getattr(each, "_is_vital", False) and name not in names for name, each in given.items()
    ):
        raise FileError(f"{source}: its systems are not those of this kind of world")
    for item in stored:
        if item.name not in given:
            raise FileError(f"{source}: it needs the system {item.name!r}, which was not given")
        system = given[item.name]
        if item.state is None and hasattr(system, "_check_state"):
            raise FileError(f"{source}: the state of {item.name!r} is missing")
        if item.state is not None:
            pairs.append((system, decode_state(system, item, source)))
            if hasattr(system, "_check_state"):
                system._check_state(pairs[-1][1], source, physics)
    return pairs


@functools.lru_cache(maxsize=128)
def _declared_state_type(kind: Any) -> Any:
    try:
        return typing.get_type_hints(kind).get("state")
    except NameError:  # The annotation names a class that is local to some function.
        return None
