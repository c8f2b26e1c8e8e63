"""Which key or button does what at the wheel."""

import math
from typing import Any

from fishtail.play.devices import Input

DOUBLE_TAP = 0.35  # s between the two presses, at most

FORWARD, BACK = ("raw-w", "arrow_up"), ("raw-s", "arrow_down")
LEFT, RIGHT = ("raw-a", "arrow_left", "dpad_left"), ("raw-d", "arrow_right", "dpad_right")
HANDBRAKE, BOOST = ("space", "face_a"), ("lshift", "rshift", "face_b")
REWIND, HORN = ("backspace", "raw-q", "lshoulder"), ("g", "face_x")
NEXT_CLASS, PREVIOUS_CLASS, RESET = ("v", "rshoulder"), ("b",), ("r", "back")
CAMERA, PAUSE, HELP, TUNING = ("c", "face_y"), ("p", "start"), ("h", "f1", "dpad_up"), ("t", "dpad_down")
MUTE, SCREENSHOT, QUIT = ("m",), ("f12",), ("escape",)

DRIVING_HELP = (
    ("", "Keyboard", "Gamepad"),
    ("Drive, brake and reverse", "W S, or up and down", "Triggers"),
    ("Steer", "A D, or left and right", "Left stick"),
    ("Handbrake", "Space", "A"),
    ("Boost", "Double-tap W, or Shift", "B"),
    ("Rewind", "Hold Backspace or Q", "Hold left bumper"),
    ("Next or previous class", "V or B", "Right bumper"),
    ("Reset", "R", "Back"),
    ("Horn or siren", "G", "X"),
    ("Camera", "C", "Y"),
    ("Tuning overlay", "T", "Pad down"),
    ("Pause", "P", "Start"),
    ("Mute, screenshot", "M, F12", ""),
    ("Help, quit", "H, Esc", "Pad up"),
)


class Pedals:
    """Turns input into the arguments of `drive`."""

    def __init__(self) -> None:
        self._last_tap = -math.inf
        self._double_tapped = False

    def read(self, now: Input) -> dict[str, Any]:
        for name, time in now.presses:
            if name in FORWARD:
                self._double_tapped, self._last_tap = time - self._last_tap <= DOUBLE_TAP, time
        self._double_tapped &= now.holds(*FORWARD)
        # With both keys down the brake wins, as a driver in a hurry means it to.
        keys = -1.0 if now.holds(*BACK) else float(now.holds(*FORWARD))
        return {
            "throttle": min(max(keys + now.triggers, -1.0), 1.0),
            "steer": min(max(now.holds(*LEFT) - now.holds(*RIGHT) + now.stick, -1.0), 1.0),
            "handbrake": now.holds(*HANDBRAKE),
            "boost": self._double_tapped or now.holds(*BOOST),
        }
