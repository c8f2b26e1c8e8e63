"""Which key or button does what."""

import math
from typing import TYPE_CHECKING, Any

from fishtail.level.level import STANDARD_GRAVITY
from fishtail.play.devices import Input

if TYPE_CHECKING:
    from fishtail.world.vehicle import Vehicle

DOUBLE_TAP = 0.35  # s between the two presses, at most

_SECONDS_TO_GRIP_LIMIT = 0.2
_SLOWEST_STEERING = 0.8  # of the lock, a second
_SLIDE = 2.0  # m/s

FORWARD, BACK = ("raw-w", "arrow_up"), ("raw-s", "arrow_down")
LEFT, RIGHT = ("raw-a", "arrow_left", "dpad_left"), ("raw-d", "arrow_right", "dpad_right")
HANDBRAKE, BOOST = ("space", "face_a"), ("lshift", "rshift", "face_b")
REWIND, HORN = ("backspace", "raw-z", "lshoulder"), ("g", "lstick")
DRIFT = ("lcontrol", "rcontrol", "raw-x", "face_x")
SHIFT_UP, SHIFT_DOWN, AUTOMATIC = (".", "page_up"), (",", "page_down"), ("n",)
MORE_ASSIST, LESS_ASSIST = ("=", "+"), ("-",)
NEXT_CLASS, PREVIOUS_CLASS, RESET = ("v", "rshoulder"), ("b",), ("r", "back")
CAMERA, PAUSE, HELP, TUNING = ("c", "rstick"), ("p", "start"), ("h", "f1", "dpad_up"), ("t", "dpad_down")
RESTART = ("enter",)
MUTE, SCREENSHOT, QUIT = ("m",), ("f12",), ("escape",)
INTERACT, COVER, FIRE, POP_UP = ("raw-e", "face_y"), ("raw-q", "face_x"), ("mouse1",), ("mouse3",)
TRUNK, ABANDON, SAVE = ("f", "dpad_right"), ("j",), ("f5",)
STEP_LEFT, STEP_RIGHT, TURN_LEFT, TURN_RIGHT = ("raw-a",), ("raw-d",), ("arrow_left",), ("arrow_right",)
NEXT_WEAPON, NEXT_WEAPON_ON_FOOT, SLOTS = ("tab",), ("rshoulder",), tuple(f"raw-{n}" for n in range(1, 10))

SCREEN_HELP = (
    ("Camera", "C", "Press right stick"),
    ("Mute, screenshot", "M, F12", ""),
    ("Help, quit", "H, Esc", "Pad up"),
)
DRIVING_HELP = (
    ("", "Keyboard", "Gamepad"),
    ("Drive, brake and reverse", "W S, or up and down", "Triggers"),
    ("Steer", "A D, or left and right", "Left stick"),
    ("Handbrake", "Space", "A"),
    ("Drift", "Hold X or Ctrl", "X"),
    ("Boost", "Double-tap W, or Shift", "B"),
    ("Get out", "E", "Y"),
    ("Weapon, fire", "1 to 7 or Tab, left button", ""),
    ("Next or previous class", "V or B", "Right bumper"),
    ("Reset", "R", "Back"),
    ("Horn or siren", "G", "Press left stick"),
    ("Give up the mission", "J", ""),
    ("Gear up or down", "Full stop or comma", ""),
    ("Automatic gears", "N", ""),
    ("More or less assist", "Plus or minus", ""),
    *SCREEN_HELP,
)
WALKING_HELP = (
    ("", "Keyboard and mouse", "Gamepad"),
    ("Walk, climb", "W A S D", "Left stick"),
    ("Turn the camera", "Left and right", "Right stick"),
    ("Sprint, jump", "Shift, Space", "B, A"),
    ("Get in, carjack, climb", "E", "Y"),
    ("Weapon", "1 to 7, or Tab", "Right bumper"),
    ("Aim, fire", "Mouse, left button", "Right stick, trigger"),
    ("Next target", "Wheel", ""),
    ("Use a trunk", "F", "Pad right"),
    ("Give up the mission", "J", ""),
    ("Take or leave cover", "Q", "X"),
    ("Pop up from cover", "Right button", "Left trigger"),
    *SCREEN_HELP,
)
LOCAL_HELP = (
    ("Back to your car", "R, on foot", "Back"),
    ("Rewind", "Hold Backspace or Z", "Hold left bumper"),
    ("Restart a race", "Enter", ""),
    ("Tuning overlay, pause, save", "T, P, F5", "Pad down, Start"),
)


class DrivingInput:
    """Turns input into the arguments of `drive`."""

    def __init__(self) -> None:
        self._last_tap = -math.inf
        self._double_tapped = False
        self._keys_steer = 0.0
        self.gear: int | None = None  # None for automatic

    def read(self, inputs: Input, car: "Vehicle", seconds: float) -> dict[str, Any]:
        for name, time in inputs.presses:
            if name in FORWARD:
                self._double_tapped, self._last_tap = time - self._last_tap <= DOUBLE_TAP, time
        self._double_tapped &= inputs.holds(*FORWARD)
        # With both keys down the brake wins, as a driver in a hurry means it to.
        keys = -1.0 if inputs.holds(*BACK) else float(inputs.holds(*FORWARD))
        axis = min(max(keys + inputs.triggers, -1.0), 1.0)
        self._shift(inputs, car)
        return {
            # By hand, the same pedal drives in every gear, and the other only brakes.
            "throttle": axis if self.gear is None else max(axis, 0.0),
            "brake": 0.0 if self.gear is None else max(-axis, 0.0),
            "gear": self.gear,
            "drift": inputs.holds(*DRIFT),
            "steer": min(max(self._steer(inputs, car, seconds) + inputs.stick, -1.0), 1.0),
            "handbrake": inputs.holds(*HANDBRAKE),
            "boost": self._double_tapped or inputs.holds(*BOOST),
        }

    def _shift(self, inputs: Input, car: "Vehicle") -> None:
        step = sum((name in SHIFT_UP) - (name in SHIFT_DOWN) for name, _ in inputs.presses)
        if car.spec.model != "sim" or inputs.pressed(*AUTOMATIC):
            self.gear = None
        elif step:
            held = car.gear if self.gear is None else self.gear
            self.gear = min(max(held + step, -1), 1 if car.spec.motors else len(car.spec.gearbox.ratios))

    def _steer(self, inputs: Input, car: "Vehicle", seconds: float) -> float:
        """At speed a sliver of the lock uses all the grip, so a key winds it on slowly enough to be tapped.

        Letting go acts at once, and so does catching a slide.
        """
        key, spec = inputs.holds(*LEFT) - inputs.holds(*RIGHT), car.spec
        if spec.model == "sim" and (spec.aids.steering_limit or car.assist > 0):
            return float(key)  # The car itself keeps the steering to what is useful.
        useful_angle = spec.wheelbase * spec.friction * STANDARD_GRAVITY / max(car.ground_speed, 1.0) ** 2
        lock = spec.steer_lock if spec.model == "sim" else spec.steer_lock_high_speed
        rate = max(useful_angle / max(lock, 0.01) / _SECONDS_TO_GRIP_LIMIT, _SLOWEST_STEERING)
        at_once = inputs.holds(*HANDBRAKE) or abs(car.rear_slip) > _SLIDE
        self._keys_steer = key * min(
            max(self._keys_steer * key, 0.0) + (1.0 if at_once else rate * seconds), 1.0
        )
        return self._keys_steer
