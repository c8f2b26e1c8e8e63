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
from fishtail.view.sound.soundscape import Heard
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
        self._start_over()

    def __getitem__(self, number: int) -> Frame:
        if number < self._first:
            self._start_over()
        for frame in itertools.islice(self._unread, max(number + 1 - self._first - len(self._kept), 0)):
            self._kept.append(frame)
            self._bytes += _weight(frame)
            while self._bytes > self._limit and len(self._kept) > 2:
                self._bytes -= _weight(self._kept.popleft())
                self._first += 1
        return self._kept[number - self._first]

    def _start_over(self) -> None:
        self._unread: Iterator[Frame] = iter(self._recording)
        self._kept: deque[Frame] = deque()
        self._first = self._bytes = 0


def _weight(frame: Frame) -> int:
    tables = frame.poses.nbytes + frame.wheels.nbytes + frame.driving.nbytes
    return _FRAME_OVERHEAD + tables + sum(map(len, frame.game.values()))


class Replay:
    """Its time counts recorded ticks, so it runs on through a rewind that the driver made."""

    def __init__(self, stage: Stage, recording: Recording, looks: ViewOptions | None = None) -> None:
        self.screen = Screen(stage, recording.level, recording.gravity, looks)
        self._source = recording._source
        self._reel, self._reader, self._hz = Playback(recording), FrameReader(recording.hz), recording.hz
        self.length = len(recording) / recording.hz
        self.time, self.speed, self.paused, self.followed = 0.0, 1.0, False, 0
        self._reached = -1  # the last frame whose events were given out
        self._timeline: Bar | None = None

    @property
    def title(self) -> str:
        return f"replay{f', paused at {self.time:.2f} s' * self.paused}"

    def frame(self, now: Input, seconds: float) -> Heard:
        self.screen.answer_keys(now, _HELP)
        if now.pressed(*bindings.PAUSE, *bindings.HANDBRAKE):
            self.paused = not self.paused
            if not self.paused and self.time >= self.length:
                self.time = 0.0
        notch = SPEEDS.index(self.speed) + now.pressed(*bindings.FORWARD) - now.pressed(*bindings.BACK)
        self.speed = SPEEDS[min(max(notch, 0), len(SPEEDS) - 1)]
        sought = self._sought(now, seconds)
        playing = sought is None and not self.paused
        if playing:
            self.time += seconds * self.speed
            self.paused = self.time >= self.length
        self.time = min(max(self.time if sought is None else sought, 0.0), self.length)
        self._timeline = self._timeline or Bar(
            self.screen.hud.node, (-_TIMELINE, _TIMELINE), (-0.85, -0.825), palette.YELLOW
        )
        self._timeline.set(self.time / self.length)
        self.screen.hud.hint.set(
            f"{self.time:.2f} of {self.length:.2f} s at {self.speed:g}x     "
            "Space  pause     Left, Right  scrub     H  help"
        )
        heard = self._present(seconds, playing, now.pressed(*bindings.NEXT_CLASS))
        if self.screen.city_hud:  # Clear of the timeline.
            self.screen.city_hud.panel.set_z(0.06)
        return heard if playing else Heard()

    def watch(self, seconds: float) -> Heard:
        self.time = min(self.time + seconds, self.length)
        return self._present(seconds, playing=True, switch=False)

    def _sought(self, now: Input, seconds: float) -> float | None:
        if now.pressed("home", "end"):
            return self.length * now.pressed("end")
        if step := now.pressed(".") - now.pressed(","):
            self.paused = True
            return (round(self.time * self._hz) + step) / self._hz
        if now.holds("mouse1") and now.pointer and now.pointer[1] > 0.85:
            x = (2 * now.pointer[0] - 1) * self.screen.stage.aspect
            return self.length * (x + _TIMELINE) / (2 * _TIMELINE)
        scrub = now.holds(*bindings.RIGHT) - now.holds(*bindings.LEFT) - now.stick
        return self.time + scrub * SCRUB_SPEED * seconds if scrub else None

    def _present(self, seconds: float, playing: bool, switch: bool) -> Heard:
        drawing, picture, events = self._read(playing)
        self.followed = next_subject(drawing, picture, self.followed, switch)
        return self.screen.present(
            drawing, self.followed, events, seconds, "PAUSED" * self.paused, picture=picture
        )

    def _read(self, playing: bool) -> tuple[Drawing, CityRenderState | None, list[AnyEvent]]:
        place = max(self.time * self._hz - 1, 0.0)  # Frame 0 is the state after one tick.
        number = math.ceil(place - 1e-6)
        passed = range(self._reached + 1, number + 1) if playing else ()
        events = [event for each in passed for event in self._reel[each].events]
        before, after, self._reached = self._reel[max(number - 1, 0)], self._reel[number], number
        share, picture = (
            place - number + 1,
            CityRenderState.from_tables(after.game, self._source) if after.game else None,
        )
        if picture and before.game and after.tick == before.tick + 1:
            picture = picture.blended_from(
                CityRenderState.from_tables(before.game, self._source), share, 1 / self._hz
            )
        return self._reader.read(self.time, before, after, share), picture, events
