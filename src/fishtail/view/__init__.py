"""Draws and sounds a world with Panda3D, and converts poses for other engines. It only ever reads a world.

The conversions need no extra. The classes need `view`, and load when they are first used.
"""

import importlib
from typing import TYPE_CHECKING, Any

from fishtail.common.extras import require_extra
from fishtail.view.poses import to_panda, to_screen, to_ursina

if TYPE_CHECKING:
    from fishtail.view.hud.minimap import Minimap
    from fishtail.view.hud.race import RaceHud
    from fishtail.view.sound.sound import Sound
    from fishtail.view.world_view import WorldView

__all__ = ["Minimap", "RaceHud", "Sound", "WorldView", "to_panda", "to_screen", "to_ursina"]

_MODULES = {
    "Minimap": "hud.minimap",
    "RaceHud": "hud.race",
    "Sound": "sound.sound",
    "WorldView": "world_view",
}


def __getattr__(name: str) -> Any:
    if name not in _MODULES:
        raise AttributeError(f"module 'fishtail.view' has no attribute {name!r}")
    require_extra("view", "panda3d")
    return getattr(importlib.import_module(f"{__name__}.{_MODULES[name]}"), name)
