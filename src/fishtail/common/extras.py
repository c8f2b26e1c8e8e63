"""Checks for optional dependencies."""

import importlib.util
import json
from contextlib import suppress

from fishtail.common.errors import MissingExtraError


def require_extra(extra: str, module: str) -> None:
    """Raise, with the install command, unless `module` of the extra `extra` can be imported."""
    if importlib.util.find_spec(module) is None:
        raise MissingExtraError(f"this needs the {extra!r} extra; {_advice(extra)}")


def _advice(extra: str) -> str:
    """pip notes where a package came from, as PEP 610 says."""
    from importlib import metadata  # It takes a while to import.

    with suppress(metadata.PackageNotFoundError):
        origin = json.loads(metadata.distribution("fishtail").read_text("direct_url.json") or "{}")
        if "url" in origin and "dir_info" not in origin:
            system = f"{origin['vcs_info']['vcs']}+" if "vcs_info" in origin else ""
            return f'run: pip install "fishtail[{extra}] @ {system}{origin["url"]}"'
    return f'in Fishtail\'s folder, run: pip install ".[{extra}]"'
