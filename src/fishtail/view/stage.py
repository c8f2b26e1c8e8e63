"""A render target: a window or an offscreen buffer, on the best renderer that is available."""

import functools
import os
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any, Self

import numpy as np
from panda3d import core as p3d

from fishtail.common.errors import FishtailError
from fishtail.view import palette
from fishtail.view.geometry.arrays import Array

Size = tuple[int, int]

_SOFTWARE_GL = ("llvmpipe", "softpipe", "swrast", "software", "gdi generic", "swiftshader")


class NoDisplayError(FishtailError):
    """No window can be opened."""


class Stage:
    """A 3D scene under `scene`, and over it `overlay`, where the picture is 2 high and centred."""

    def __init__(self, engine: Any, output: Any) -> None:
        self._engine, self.output = engine, output
        output.set_clear_color_active(True)
        output.set_clear_color(palette.HAZE)
        self.scene, self.overlay = p3d.NodePath("scene"), p3d.NodePath("overlay")
        self.scene.set_attrib(p3d.RescaleNormalAttrib.make(p3d.RescaleNormalAttrib.M_none))
        if output.get_fb_properties().multisamples:
            for root in (self.scene, self.overlay):
                root.set_antialias(p3d.AntialiasAttrib.M_multisample)
        if not self.has_gl:  # Without a white material, the rasteriser multiplies by a vertex's colour twice.
            white = p3d.Material()
            white.ambient = white.diffuse = (1, 1, 1, 1)
            self.scene.set_material(white)
        self.camera = self.scene.attach_new_node(p3d.Camera("camera", p3d.PerspectiveLens()))
        output.make_display_region().set_camera(self.camera)
        self._flat_lens = p3d.OrthographicLens()
        self._flat_lens.set_near_far(-10, 10)
        region = output.make_display_region()
        region.set_sort(1)
        region.set_camera(self.overlay.attach_new_node(p3d.Camera("overlay camera", self._flat_lens)))
        self.overlay.set_depth_test(False)
        self.overlay.set_depth_write(False)
        self.overlay.set_two_sided(True)
        self.overlay.set_bin("unsorted", 0)
        self._texture: Any = None
        self.aspect = 0.0
        self._fit()

    @classmethod
    def window(cls, size: Size, title: str) -> Self:
        if sys.platform not in ("win32", "darwin") and not os.environ.get("DISPLAY"):
            raise NoDisplayError("there is no display to open a window on")
        wanted = p3d.WindowProperties(size=size, title=title)
        for module in ("pandagl", "p3tinydisplay"):
            with quietly():
                pipe = p3d.GraphicsPipeSelection.get_global_ptr().make_module_pipe(module)
                if opened := _open(pipe, wanted, p3d.GraphicsPipe.BF_require_window):
                    return cls(*opened)
        raise NoDisplayError(f"no window opens on the display {os.environ.get('DISPLAY', '')}".strip())

    @classmethod
    def offscreen(cls, size: Size) -> Self:
        """On GL if there is any. Otherwise, or with `FISHTAIL_NO_GL=1`, on Panda3D's own rasteriser."""
        wanted = p3d.WindowProperties(size=size)
        modules = ("pandagl",) if sys.platform in ("win32", "darwin") else ("p3headlessgl",)
        for module in (*(() if os.environ.get("FISHTAIL_NO_GL") else modules), None):
            with quietly():
                if opened := _open(_offscreen_pipe(module), wanted, p3d.GraphicsPipe.BF_refuse_window):
                    return cls(*opened)
        raise FishtailError(f"Panda3D cannot make a picture of {size[0]} by {size[1]}")

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self._engine.remove_all_windows()

    @property
    def renderer(self) -> str:
        return str(self.output.get_gsg().get_driver_renderer() or "Panda3D's rasteriser")

    @property
    def has_gl(self) -> bool:
        return "Tiny" not in self.output.get_gsg().get_type().name

    @property
    def closed(self) -> bool:
        return isinstance(self.output, p3d.GraphicsWindow) and bool(self.output.is_closed())

    def set_title(self, title: str) -> None:
        self.output.request_properties(p3d.WindowProperties(title=title))

    def draw(self) -> None:
        self._fit()
        self._engine.render_frame()
        p3d.TransformState.garbage_collect()
        p3d.RenderState.garbage_collect()

    def picture(self) -> Array:
        """Draw, and return rows of blue, green, red and an unused byte, from the top."""
        if self._texture is None:
            self._texture = p3d.Texture()
            self.output.add_render_texture(self._texture, p3d.GraphicsOutput.RTM_triggered_copy_ram)
        self.output.trigger_copy()
        self.draw()
        texture, (width, height) = self._texture, self.output.get_size()
        pixels = np.frombuffer(texture.get_ram_image(), np.uint8).reshape(
            texture.get_y_size(), texture.get_x_size(), -1
        )
        shown = pixels[:height, :width][::-1]
        return np.ascontiguousarray(shown) if shown.shape[2] == 4 else np.pad(shown, ((0, 0), (0, 0), (0, 1)))

    def _fit(self) -> None:
        width, height = self.output.get_size()
        if height and (aspect := width / height) != self.aspect:
            self.aspect = aspect
            self.camera.node().get_lens().set_aspect_ratio(aspect)
            self._flat_lens.set_film_size(2 * aspect, 2)


@functools.cache
def _offscreen_pipe(module: str | None) -> Any:
    """All stages share one, since the end of any pipe shuts EGL down for the whole process."""
    selection = p3d.GraphicsPipeSelection.get_global_ptr()
    if module:
        return selection.make_module_pipe(module)
    return selection.make_pipe("TinyOffscreenGraphicsPipe", "p3tinydisplay")


def _open(pipe: Any, window: Any, flags: int) -> tuple[Any, Any] | None:
    if not pipe or not pipe.is_valid():
        return None
    p3d.load_prc_file_data("", "textures-power-2 none\ntransform-cache false")
    engine = p3d.GraphicsEngine(pipe)

    def output(wanted: Any, kind: int, samples: int) -> Any:
        buffer = p3d.FrameBufferProperties()
        buffer.rgb_color, buffer.depth_bits, buffer.multisamples = True, 24, samples
        buffer.set_rgba_bits(8, 8, 8, 0 if kind == p3d.GraphicsPipe.BF_require_window else 8)
        buffer.back_buffers = int(kind == p3d.GraphicsPipe.BF_require_window)
        made = engine.make_output(pipe, "fishtail", 0, buffer, wanted, kind)
        engine.open_windows()
        return made if made and made.is_valid() else None

    # Smooth edges are nearly free on a graphics card, and halve the frame rate without one.
    samples = 0
    if probe := output(p3d.WindowProperties(size=(16, 16)), p3d.GraphicsPipe.BF_refuse_window, 0):
        renderer = probe.get_gsg().get_driver_renderer().lower()
        samples = 4 if renderer and not any(name in renderer for name in _SOFTWARE_GL) else 0
        engine.remove_window(probe)
    made = output(window, flags, samples)
    return (engine, made) if made else None


@contextmanager
def quietly() -> Iterator[None]:
    """Drivers that are tried and fail complain straight to the process's standard error."""
    if sys.stderr is None:  # as in a program that was frozen without a console
        yield
        return
    sys.stderr.flush()
    kept = os.dup(2)
    try:
        with open(os.devnull, "wb") as nowhere:  # noqa: PTH123
            os.dup2(nowhere.fileno(), 2)
        yield
    finally:
        os.dup2(kept, 2)
        os.close(kept)
