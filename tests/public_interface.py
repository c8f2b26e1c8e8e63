"""Lists every public name, argument and flag. Run it to write the list again after an addition."""

import dataclasses
import importlib
import inspect
import re
from pathlib import Path

import typer.main

from fishtail.cli.main import app

LIST = Path(__file__).parent / "compatibility" / "interface.txt"
MODULES = ("fishtail", "fishtail.bench", "fishtail.envs", "fishtail.retro", "fishtail.view")


def _arguments(function):
    """Without annotations, and with only those defaults that print the same everywhere."""

    def plain(parameter):
        is_simple = parameter.default is parameter.empty or re.fullmatch(
            r"[^<{]{0,40}", repr(parameter.default)
        )
        return parameter.replace(annotation=parameter.empty, default=parameter.default if is_simple else ...)

    parameters = inspect.signature(function).parameters.values()
    kept = [plain(each) for each in parameters if each.name != "self" and not each.name.startswith("_")]
    return str(inspect.Signature(kept)).replace("Ellipsis", "...")


def _is_ours(thing):
    return getattr(thing, "__module__", "").startswith("fishtail")


def _members(name, kind, is_handle):
    fields = getattr(kind, "__struct_fields__", None) or getattr(kind, "_fields", ())
    fields = [field.name for field in dataclasses.fields(kind)] if dataclasses.is_dataclass(kind) else fields
    own = {member for base in kind.__mro__ if _is_ours(base) for member in vars(base)}
    if issubclass(kind, Exception):
        yield f"{name} < {', '.join(base.__name__ for base in kind.__bases__)}"
    elif not is_handle and (fields or "__init__" in own):
        yield f"{name}{_arguments(kind)}"
    else:
        yield name
    for member in sorted(each for each in own - set(fields) if not each.startswith("_")):
        value = getattr(kind, member, None)
        yield f"{name}.{member}{_arguments(value) if inspect.isroutine(value) and callable(value) else ''}"


def _commands(name, command):
    for parameter in command.params:
        yield f"{name} {' '.join([*parameter.opts, *parameter.secondary_opts])}"
    for word, subcommand in sorted(getattr(command, "commands", {}).items()):
        yield f"{name} {word}"
        yield from _commands(f"{name} {word}", subcommand)


def interface():
    lines = []
    for module in map(importlib.import_module, MODULES):
        for word in sorted(module.__all__):
            name, thing = f"{module.__name__}.{word}", getattr(module, word)
            if inspect.isclass(thing):
                # Only a world makes these.
                lines += _members(name, thing, hasattr(thing, "render_pose") or word == "Snapshot")
            else:
                lines.append(name + (_arguments(thing) if inspect.isfunction(thing) else ""))
    return [*lines, *_commands("$ fishtail", typer.main.get_command(app))]


if __name__ == "__main__":
    LIST.write_text("\n".join(interface()) + "\n")
