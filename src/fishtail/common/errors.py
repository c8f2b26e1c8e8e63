"""The errors that bad input raises. Each names its cause and leaves everything as it was."""

import difflib
from collections.abc import Iterable


class FishtailError(Exception):
    """The base of every error that Fishtail raises on purpose."""


class InputError(FishtailError, ValueError):
    """An argument or a control is not usable."""


class SpecError(InputError):
    """A vehicle's description is not usable. Its message has a line for each fault."""


class LevelError(InputError):
    """A level is not usable."""


class FileError(FishtailError):
    """A file cannot be read or written, or is damaged."""


class HandleError(FishtailError):
    """A handle or an array refers to something that its world no longer holds."""


class SimulationError(FishtailError):
    """The simulation produced a number that is not finite."""


class NetError(FishtailError):
    """A connection cannot be made, was refused or has ended."""


class MissingExtraError(FishtailError):
    """An optional dependency is not installed."""


_MOST_NAMES_LISTED = 12


def refuse(faults: Iterable[str]) -> None:
    """Raise one `SpecError` for all of them, if there are any."""
    if message := "\n".join(faults):
        raise SpecError(message)


def prefixed(prefix: str, error: Exception) -> SpecError:
    """With `prefix` before each of its faults."""
    return SpecError("\n".join(prefix + line for line in str(error).split("\n")))


def unknown_name(what: str, name: object, known: Iterable[str]) -> str:
    """Word the refusal of `name`, with the nearest known name or else the choices."""
    choices = list(known)
    nearest = difflib.get_close_matches(str(name)[:80].lower(), choices, n=1, cutoff=0.5)
    message = f"unknown {what} {brief(name)}"
    if nearest:
        return f"{message}; did you mean {nearest[0]!r}?"
    if not choices:
        return message
    more = ", ..." if len(choices) > _MOST_NAMES_LISTED else ""
    return f"{message}; choose from {', '.join(choices[:_MOST_NAMES_LISTED])}{more}"


def brief(value: object, limit: int = 60) -> str:
    """A value's repr, short enough for a one-line message."""
    text = " ".join(repr(value).split())
    return text if len(text) <= limit else text[: limit - 3] + "..."
