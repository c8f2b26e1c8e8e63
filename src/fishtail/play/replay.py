"""Plays a recording back, with pause and scrubbing."""

import itertools
import math
from collections import deque
from collections.abc import Iterator

from fishtail.city.render_state import CityRenderState
from fishtail.play import bindings
from fishtail.play.devices import Input
from fishtail.play.screen import Screen, next_subject
from fishtail.view import palette
from fishtail.view.hud.widgets import Bar
from fishtail.view.options import ViewOptions
from fishtail.view.sound.soundscape import AudioFrame
from fishtail.view.stage import Stage
from fishtail.world.drawing import Drawing, FrameReader
from fishtail.world.events import AnyEvent
from fishtail.world.files.recording import Frame, Recording

SCRUB_SPEED = 4.0
SPEEDS = (0.125, 0.25, 0.5, 1.0, 2.0, 4.0)

_KEPT_BYTES = 256 * 2**20
_FRAME_OVERHEAD = 1000  # bytes
_TIMELINE = 0.9  # half its width, on the overlay
_HELP = (
    ("", "Keyboard", "Gamepad"),
    ("Pause", "Space or P", "A or Start"),
    ("Scrub", "Left and right, or the mouse", "Left stick"),
    ("One tick", "Comma and full stop", ""),
    ("Slower, faster", "Down and up", ""),
    ("Start, end", "Home and End", ""),
    ("Next player or vehicle", "V", "Right bumper"),
    *bindings.SCREEN_HELP,
)


class Playback:
    """Any frame of a recording, in bounded memory. Going back past what is kept reads the file again."""

    def __init__(self, recording: Recording, kept_bytes: int = _KEPT_BYTES) -> None:
        self._recording, self._limit = recording, kept_bytes
        self._restart()

    def __getitem__(self, number: int) -> Frame:
        if number < self._first:
            self._restart()
        for frame in itertools.islice(self._unread, max(number + 1 - self._first - len(self._kept), 0)):
            self._kept.append(frame)
            self._bytes += _frame_bytes(frame)
            while self._bytes > self._limit and len(self._kept) > 2:
                self._bytes -= _frame_bytes(self._kept.popleft())
                self._first += 1
        return self._kept[number - self._first]

    def _restart(self) -> None:
        self._unread: Iterator[Frame] = iter(self._recording)
        self._kept: deque[Frame] = deque()
        self._first = self._bytes = 0


def _frame_bytes(frame: Frame) -> int:
    tables = frame.poses.nbytes + frame.wheels.nbytes + frame.driving.nbytes
    return _FRAME_OVERHEAD + tables + sum(map(len, frame.game.values()))


class Replay:
    """Its time counts recorded ticks, so it runs on through a rewind that the driver made."""

    def __init__(self, stage: Stage, recording: Recording, view_options: ViewOptions | None = None) -> None:
        self.screen = Screen(stage, recording.level, recording.gravity, view_options)
        self._source = recording._source
        self._playback, self._reader, self._hz = Playback(recording), FrameReader(recording.hz), recording.hz
        self.length = len(recording) / recording.hz
        self.time, self.speed, self.paused, self.followed = 0.0, 1.0, False, 0
        self._reached = -1  # the last frame whose events were given out
        self._timeline: Bar | None = None

    @property
    def title(self) -> str:
        return f"replay{f', paused at {self.time:.2f} s' * self.paused}"

    def frame(self, inputs: Input, seconds: float) -> AudioFrame:
        self.screen.handle_keys(inputs, _HELP)
        if inputs.pressed(*bindings.PAUSE, *bindings.HANDBRAKE):
            self.paused = not self.paused
            if not self.paused and self.time >= self.length:
                self.time = 0.0
        notch = SPEEDS.index(self.speed) + inputs.pressed(*bindings.FORWARD) - inputs.pressed(*bindings.BACK)
        self.speed = SPEEDS[min(max(notch, 0), len(SPEEDS) - 1)]
        seek_target = self._seek_target(inputs, seconds)
        playing = seek_target is None and not self.paused
        if playing:
            self.time += seconds * self.speed
            self.paused = self.time >= self.length
        self.time = min(max(self.time if seek_target is None else seek_target, 0.0), self.length)
        self._timeline = self._timeline or Bar(
            self.screen.hud.node, (-_TIMELINE, _TIMELINE), (-0.85, -0.825), palette.YELLOW
        )
        self._timeline.set(self.time / self.length)
        self.screen.hud.hint.set(
            f"{self.time:.2f} of {self.length:.2f} s at {self.speed:g}x     "
            "Space  pause     Left, Right  scrub     H  help"
        )
        audio = self._present(seconds, playing, inputs.pressed(*bindings.NEXT_CLASS))
        if self.screen.city_hud:  # Clear of the timeline.
            self.screen.city_hud.panel.set_z(0.06)
        return audio if playing else AudioFrame()

    def watch(self, seconds: float) -> AudioFrame:
        self.time = min(self.time + seconds, self.length)
        return self._present(seconds, playing=True, switch=False)

    def _seek_target(self, inputs: Input, seconds: float) -> float | None:
        if inputs.pressed("home", "end"):
            return self.length * inputs.pressed("end")
        if step := inputs.pressed(".") - inputs.pressed(","):
            self.paused = True
            return (round(self.time * self._hz) + step) / self._hz
        if inputs.holds("mouse1") and inputs.pointer and inputs.pointer[1] > 0.85:
            x = (2 * inputs.pointer[0] - 1) * self.screen.stage.aspect
            return self.length * (x + _TIMELINE) / (2 * _TIMELINE)
        scrub = inputs.holds(*bindings.RIGHT) - inputs.holds(*bindings.LEFT) - inputs.stick
        return self.time + scrub * SCRUB_SPEED * seconds if scrub else None

    def _present(self, seconds: float, playing: bool, switch: bool) -> AudioFrame:
        drawing, render_state, events = self._read(playing)
        self.followed = next_subject(drawing, render_state, self.followed, switch)
        return self.screen.present(
            drawing, self.followed, events, seconds, "PAUSED" * self.paused, render_state=render_state
        )

    def _read(self, playing: bool) -> tuple[Drawing, CityRenderState | None, list[AnyEvent]]:
        place = max(self.time * self._hz - 1, 0.0)  # Frame 0 is the state after one tick.
        number = math.ceil(place - 1e-6)
        passed = range(self._reached + 1, number + 1) if playing else ()
        events = [event for each in passed for event in self._playback[each].events]
        before, after, self._reached = self._playback[max(number - 1, 0)], self._playback[number], number
        share, render_state = (
            place - number + 1,
            CityRenderState.from_tables(after.game, self._source) if after.game else None,
        )
        if render_state and before.game and after.tick == before.tick + 1:
            render_state = render_state.blended_from(
                CityRenderState.from_tables(before.game, self._source), share, 1 / self._hz
            )
        return self._reader.read(self.time, before, after, share), render_state, events
