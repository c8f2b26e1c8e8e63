"""Runs a game, a replay or the gallery: in a window in real time, or into a video in simulated time."""

import math
import time
from collections.abc import Callable
from concurrent.futures import Future
from contextlib import closing
from pathlib import Path
from threading import Thread
from typing import TYPE_CHECKING, Protocol, TypeVar

from fishtail.play import bindings
from fishtail.play.devices import Devices, Input
from fishtail.view.hud.widgets import FAINT, Label
from fishtail.view.stage import Size, Stage

if TYPE_CHECKING:
    from fishtail.view.sound.soundscape import AudioFrame

T = TypeVar("T")

_SHORTEST_FRAME = 1 / 250  # s, where nothing waits for the display
_LONGEST_FRAME = 0.25
_SUPERSAMPLING = 1.5
_SLOW_START = 5.0


class FrameHandler(Protocol):
    @property
    def title(self) -> str: ...

    def frame(self, inputs: Input, seconds: float) -> "AudioFrame": ...


def load_behind_splash(stage: Stage, load: Callable[[], T], shown_after: float = 0.0) -> T:
    """Keep the window answering while `load` runs. Closing the window ends the program."""
    outcome: Future[T] = Future()

    def work() -> None:
        try:
            outcome.set_result(load())
        except BaseException as error:
            outcome.set_exception(error)

    splash, colour = stage.overlay.attach_new_node("splash"), tuple(stage.output.get_clear_color())
    Label(splash, (0.0, 0.0), 0.22, "Fishtail", align="centre")
    note = Label(splash, (0.0, -0.16), 0.05, "", FAINT, "centre")
    stage.output.set_clear_color((0.1, 0.13, 0.19, 1))
    worker, start = Thread(target=work, daemon=True), time.monotonic()
    if not shown_after:
        stage.draw()
    worker.start()
    worker.join(shown_after)
    while worker.is_alive():
        if (waited := time.monotonic() - start) > _SLOW_START:
            note.set(f"Compiling the physics, which happens once: {waited:.0f} s")
        stage.draw()
        if stage.closed:
            raise SystemExit
        worker.join(0.25)
    splash.remove_node()
    stage.output.set_clear_color(colour)
    return outcome.result()


def run_window(
    stage: Stage,
    handler: FrameHandler,
    *,
    sound: bool,
    seconds: float = math.inf,
    is_over: Callable[[], bool] = lambda: False,
) -> None:
    from fishtail.view.sound.speakers import Speakers

    devices, title = Devices(stage.output), ""
    # The first frame uploads the scenery, and would otherwise be the first that the driver feels.
    handler.frame(Input(), 0.0)
    stage.draw()
    with closing(Speakers(enabled=sound)) as speakers:
        last = start = time.perf_counter()
        while not stage.closed and not is_over() and last - start < seconds:
            time.sleep(max(last + _SHORTEST_FRAME - time.perf_counter(), 0))
            inputs, moment = devices.poll(), time.perf_counter()
            if inputs.pressed(*bindings.QUIT):
                return
            speakers.play(handler.frame(inputs, min(moment - last, _LONGEST_FRAME)))
            last = moment
            if handler.title != title:
                stage.set_title(f"Fishtail: {(title := handler.title)}")
            stage.draw()


def video_stage(size: Size) -> Stage:
    """Larger than the video, which smooths its edges."""
    return Stage.offscreen((round(size[0] * _SUPERSAMPLING), round(size[1] * _SUPERSAMPLING)))


def render_video(
    stage: Stage,
    watch: Callable[[float], "AudioFrame"],
    path: Path,
    size: Size,
    frames: int,
    sound: bool,
    progress: Callable[[], object],
) -> None:
    from fishtail.view.sound.mixer import Mixer
    from fishtail.view.sound.synthesis import RATE
    from fishtail.view.video import FPS, video_writer

    mixer = Mixer()
    with video_writer(path, size, sound) as add:
        for _ in range(frames):
            samples = mixer.mix(watch(1 / FPS), RATE // FPS)
            add(stage.picture(), samples)
            progress()
