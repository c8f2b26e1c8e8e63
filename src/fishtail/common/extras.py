"""Checks for optional dependencies."""

import importlib.util

from fishtail.common.errors import MissingExtraError


def require_extra(extra: str, module: str) -> None:
    """Raise, with the install command, unless `module` of the extra `extra` can be imported."""
    if importlib.util.find_spec(module) is None:
        raise MissingExtraError(
            f'this needs the {extra!r} extra; in Fishtail\'s folder, run: pip install ".[{extra}]"'
        )
