"""The arguments that ask for pictures. Panda3D is imported only if they do."""

from typing import TYPE_CHECKING, Any

from fishtail.common import checks
from fishtail.common.errors import InputError, unknown_name
from fishtail.common.extras import require_extra
from fishtail.envs.tasks import Task

if TYPE_CHECKING:
    from fishtail.envs.pictures import Renderer

DEFAULT_SIZE = (640, 360)

_MODES = ("rgb_array",)


def metadata_for(step_seconds: float = 1 / 15) -> dict[str, Any]:
    return {"render_modes": list(_MODES), "render_fps": round(1 / step_seconds)}


def renderer_for(task: Task, mode: str | None, camera: str, size: Any) -> "Renderer | None":
    if mode is None:
        return None
    if mode not in _MODES:
        raise InputError(unknown_name("render_mode", mode, _MODES))
    require_extra("view", "panda3d")
    from fishtail.envs.pictures import Renderer
    from fishtail.view.cameras import CAMERAS

    if camera not in CAMERAS:
        raise InputError(unknown_name("camera", camera, CAMERAS))
    width, height = (
        checks.whole_number("render_size", side)
        for side in checks.numbers("render_size", size, (2,), 16, 4096)
    )
    return Renderer(task, camera, (width, height))
