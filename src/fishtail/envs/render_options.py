"""The rendering arguments. Panda3D is not imported until the first picture."""

from collections.abc import Iterable
from typing import TYPE_CHECKING, Any

from fishtail.common import checks
from fishtail.common.errors import InputError, unknown_name
from fishtail.common.extras import require_extra
from fishtail.envs.tasks import Task
from fishtail.view.cameras import CAMERAS

if TYPE_CHECKING:
    from fishtail.envs.renderer import Renderer

DEFAULT_SIZE = (640, 360)

_MODES = ("rgb_array",)


def metadata_for(step_seconds: float = 1 / 15) -> dict[str, Any]:
    return {"render_modes": list(_MODES), "render_fps": round(1 / step_seconds)}


class LazyRenderer:
    """Trainers ask for a `render_mode` that they may never use, so only drawing needs the `view` extra."""

    def __init__(self, task: Task, camera: str, size: Any) -> None:
        if camera not in CAMERAS:
            raise InputError(unknown_name("camera", camera, CAMERAS))
        width, height = (
            checks.whole_number("render_size", side)
            for side in checks.numbers("render_size", size, (2,), 16, 4096)
        )
        self._arguments = task, camera, (width, height)
        self._renderer: Renderer | None = None

    def __getstate__(self) -> dict[str, Any]:
        """A copy opens a stage of its own."""
        return vars(self) | {"_renderer": None}

    def opened(self) -> "Renderer":
        if self._renderer is None:
            require_extra("view", "panda3d")
            from fishtail.envs.renderer import Renderer

            self._renderer = Renderer(*self._arguments)
        return self._renderer

    def forget_episodes(self, rows: Iterable[int]) -> None:
        if self._renderer:
            self._renderer.forget_episodes(rows)

    def close(self) -> None:
        if self._renderer:
            self._renderer.close()


def renderer_for(task: Task, mode: str | None, camera: str, size: Any) -> LazyRenderer | None:
    if mode not in (None, *_MODES):
        raise InputError(unknown_name("render_mode", mode, _MODES))
    renderer = LazyRenderer(task, camera, size)
    return None if mode is None else renderer
