"""Providers of intents: a remote model, a Python function, or the built-in script."""

import importlib
import runpy
import sys
from pathlib import Path
from typing import Any, NamedTuple

from fishtail.common import checks
from fishtail.common.errors import InputError, brief, unknown_name
from fishtail.common.extras import require_extra
from fishtail.common.input_files import note_input
from fishtail.pilot.directing.observation import Observation
from fishtail.pilot.directing.protocols import CHAT, ROUTED_CHAT, SYSTEM_ONE, Protocol
from fishtail.pilot.directing.replies import Decider

SCRIPTED = "scripted"

_STEEP, _TILTED, _ROUGH = 0.4, 0.3, 0.35  # where the script turns cautious


class Provider(NamedTuple):
    label: str  # what outputs call it
    decide: Decider


class _Service(NamedTuple):
    protocol: Protocol
    server: str | None
    base_path: str
    model: str | None


_OPENROUTER = ("https://openrouter.ai", "/api/v1")
_SERVICES = {
    "typesafe": _Service(SYSTEM_ONE, "https://api.typesafe.ai", "/v1", "jev-latest"),
    "system-one": _Service(SYSTEM_ONE, None, "/v1", "jev-latest"),
    "openrouter": _Service(SYSTEM_ONE, *_OPENROUTER, "jev-latest"),
    "chat": _Service(CHAT, None, "/v1", "default"),
    "openrouter-chat": _Service(ROUTED_CHAT, *_OPENROUTER, None),
}
_PROTOCOL_NAMES = {"systemone": "system-one", "chat-completions": "chat"}


def find_provider(given: Any, url: str | None = None, model: str | None = None) -> Provider:
    if isinstance(given, Provider):
        return given
    name = given.strip().lower().replace("_", "-") if isinstance(given, str) else ""
    name = _PROTOCOL_NAMES.get(name, name)
    if name in _SERVICES:
        return _remote(name, url, model)
    if name == SCRIPTED:
        provider = Provider(SCRIPTED, scripted)
    elif ":" in name and "//" not in name:
        provider = Provider(f"python {given.rpartition(':')[2]}", _import_decider(given))
    elif callable(given):
        provider = Provider(f"python {getattr(given, '__name__', type(given).__name__)}", given)
    else:
        refusal = unknown_name("director", "(a URL)" if "//" in name else given, [SCRIPTED, *_SERVICES])
        raise InputError(f"{refusal}; a function is given as file.py:name")
    if url is not None or model is not None:
        raise InputError(f"the director {provider.label!r} takes no URL or model")
    return provider


def scripted(observation: Observation) -> str:
    """A few thresholds that stand in for a model."""
    terrain = observation["terrain"]
    if observation["route"]["at_end"] or observation["traffic"]["crossing_occupied"]:
        return "stop"
    is_hard = abs(terrain["grade"]) > _STEEP or terrain["cross_slope"] > _TILTED
    return "cautious" if is_hard or terrain["roughness_m"] > _ROUGH or not terrain["stable"] else "cruise"


def _remote(name: str, url: str | None, model: str | None) -> Provider:
    require_extra("net", "httpx")
    from fishtail.pilot.directing.remote import RemoteModel, endpoint

    service = _SERVICES[name]
    if url is None and service.server is None:
        raise InputError(f"the director {name!r} needs its server's URL, such as http://127.0.0.1:8080")
    if not isinstance(server := service.server if url is None else url, str):
        raise InputError("the director's URL must be text")
    address = endpoint(server, service.protocol, service.base_path)
    if name == "chat" and address.host == "openrouter.ai":
        return _remote("openrouter-chat", url, model)
    if model is None and service.model is None:
        raise InputError(f"the director {name!r} needs the name of a model")
    chosen = checks.text("the director's model", service.model if model is None else model)
    return Provider(f"{name} {chosen}", RemoteModel(service.protocol, address, chosen))


def _import_decider(reference: str) -> Decider:
    """From `file.py:name`, or `module:name` with the current folder on the path."""
    place, _, name = reference.rpartition(":")
    is_file = place.endswith(".py")
    if (folder := str(Path(place).parent.resolve() if is_file else Path.cwd())) not in sys.path:
        sys.path.append(folder)
    loaded = set(sys.modules)
    try:
        members = runpy.run_path(place) if is_file else vars(importlib.import_module(place))
    except Exception as error:
        raise InputError(
            f"cannot load the director {brief(place)}: {type(error).__name__}: {error}"
        ) from None
    imported = [getattr(sys.modules[each], "__file__", None) for each in sys.modules.keys() - loaded]
    for source in filter(None, [members.get("__file__"), *imported]):
        note_input(source)
    if not callable(function := members.get(name)):
        raise InputError(f"{brief(place)} has no function named {brief(name)}")
    decide: Decider = function
    return decide
