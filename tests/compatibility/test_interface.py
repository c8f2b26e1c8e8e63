"""The public names, arguments and flags are a promise, so none comes, goes or changes by accident."""

import importlib
import inspect
from pathlib import Path

from public_interface import LIST, MODULES, interface

import fishtail as ft


def test_the_interface_is_as_listed():
    """A line may gain an optional argument at its end, and lines may be added. Nothing else is allowed."""
    listed, live = LIST.read_text().splitlines(), interface()
    assert [line for line in listed if line not in live] == [], "this would break programs"
    assert [line for line in live if line not in listed] == [], (
        "run tests/public_interface.py to promise these"
    )


def test_the_reference_has_every_name_and_command():
    page = (Path(__file__).parents[2] / "docs" / "reference.md").read_text()
    commands = {line.split()[2] for line in interface() if line.startswith("$")}
    assert [name for name in (*ft.__all__, *commands) if f"`{name}`" not in page] == []


def test_every_public_class_function_and_member_has_a_docstring():
    bare = []
    for module in map(importlib.import_module, MODULES):
        for word in module.__all__:
            thing = getattr(module, word)
            if inspect.isfunction(thing) or inspect.isclass(thing):
                bare += [word] * (not thing.__doc__ or thing.__doc__.startswith(f"{word}("))
            for base in getattr(thing, "__mro__", ()):
                for name, member in vars(base).items() if base.__module__.startswith("fishtail") else ():
                    is_code = inspect.isroutine(member) or isinstance(member, property)
                    if is_code and not name.startswith("_") and not inspect.getdoc(getattr(thing, name)):
                        bare.append(f"{word}.{name}")
    assert bare == []
