"""Draws a world with Panda3D, and converts poses for other engines. It only ever reads a world.

The conversions need no extra. `WorldView` needs `view`, and loads when it is first used.
"""

from typing import TYPE_CHECKING, Any

from fishtail.common.extras import require_extra
from fishtail.view.poses import to_panda, to_screen, to_ursina

if TYPE_CHECKING:
    from fishtail.view.world_view import WorldView

__all__ = ["WorldView", "to_panda", "to_screen", "to_ursina"]


def __getattr__(name: str) -> Any:
    if name != "WorldView":
        raise AttributeError(f"module 'fishtail.view' has no attribute {name!r}")
    require_extra("view", "panda3d")
    from fishtail.view.world_view import WorldView

    return WorldView
