"""Reads the keyboard, the mouse and gamepads into plain values."""

from collections.abc import Iterable
from dataclasses import dataclass, field
from typing import Any

from panda3d import core as p3d

from fishtail.view.stage import quietly

_PRESSES = {p3d.ButtonEvent.T_down: "", p3d.ButtonEvent.T_resume_down: "", p3d.ButtonEvent.T_raw_down: "raw-"}
_RELEASES = {p3d.ButtonEvent.T_up: "", p3d.ButtonEvent.T_raw_up: "raw-"}
_STICK_DEAD_ZONE, _TRIGGER_DEAD_ZONE = 0.15, 0.05


@dataclass
class Input:
    """One frame's input. A name that starts with `raw-` is a key by its place on a US keyboard."""

    held: set[str] = field(default_factory=set)
    presses: list[tuple[str, float]] = field(default_factory=list)  # with their times, in s
    stick: float = 0.0  # positive to the left
    stick_ahead: float = 0.0
    look: float = 0.0  # the right stick, positive to the left
    triggers: float = 0.0  # the right one less the left
    pointer: tuple[float, float] | None = None  # as shares of the window, from its top left

    def holds(self, *names: str) -> bool:
        """A tap that came and went between two frames counts for one."""
        return any(name in self.held for name in names) or self.pressed(*names)

    def pressed(self, *names: str) -> bool:
        return any(name in names for name, _ in self.presses)


class Devices:
    def __init__(self, window: Any) -> None:
        with quietly():
            self._window, self._manager = window, p3d.InputDeviceManager.get_global_ptr()
            self._manager.get_devices()
        self._held: set[str] = set()
        self._pads: list[Any] = []
        self._had_focus = False

    def poll(self) -> Input:
        self._manager.update()
        pads = list(self._manager.get_devices(p3d.InputDevice.DeviceClass.gamepad))
        properties = self._window.get_properties()
        # Neither an unplugged pad nor a window in the background reports its releases.
        if len(pads) < len(self._pads) or (self._had_focus and not properties.foreground):
            self._held.clear()
        self._pads, self._had_focus = pads, properties.foreground
        inputs = read_devices(self._window.get_input_device(0), pads, self._held)
        if (pointer := self._window.get_pointer(0)).in_window and min(properties.size) > 0:
            inputs.pointer = pointer.x / properties.size[0], pointer.y / properties.size[1]
        return inputs


def read_devices(keyboard: Any, pads: Iterable[Any], held: set[str]) -> Input:
    """`held` carries over from frame to frame, and is brought up to date."""
    inputs, axis = Input(held), p3d.InputDevice.Axis
    _read_buttons(keyboard, inputs)
    for pad in pads:
        pad.poll()
        _read_buttons(pad, inputs)
        stick = _past_dead_zone(pad.find_axis(axis.left_x).value, _STICK_DEAD_ZONE)
        inputs.stick -= stick * abs(stick) ** 0.5  # Finer near the middle.
        inputs.stick_ahead += _past_dead_zone(pad.find_axis(axis.left_y).value, _STICK_DEAD_ZONE)
        inputs.look -= _past_dead_zone(pad.find_axis(axis.right_x).value, _STICK_DEAD_ZONE)
        for trigger, sign in ((axis.right_trigger, 1), (axis.left_trigger, -1)):
            inputs.triggers += sign * max(
                _past_dead_zone(pad.find_axis(trigger).value, _TRIGGER_DEAD_ZONE), 0.0
            )
    return inputs


def _read_buttons(device: Any, inputs: Input) -> None:
    for event in device.get_button_events().events if device.has_button_event() else ():
        if event.type in _RELEASES:
            inputs.held.discard(_RELEASES[event.type] + event.button.name)
        elif event.type in _PRESSES and (name := _PRESSES[event.type] + event.button.name) not in inputs.held:
            inputs.held.add(name)
            inputs.presses.append((name, event.time))


def _past_dead_zone(value: float, zone: float) -> float:
    return max(abs(value) - zone, 0.0) / (1 - zone) * (1 if value > 0 else -1)
