"""Turns one frame of the keyboard, the mouse and the gamepad into an `Intent`."""

import math

import numpy as np
from panda3d import core as p3d

from fishtail.city.city import City
from fishtail.city.intent import Intent
from fishtail.city.person import Person
from fishtail.play import bindings
from fishtail.play.devices import Input
from fishtail.play.screen import Screen

_ASSIST_STEP = 0.25
_CAMERA_TURN_RATE = 2.4  # rad/s, of the camera on foot
_EDGE = 0.08  # of the window's width, in which an aiming pointer turns the camera
_AIM_RANGE = 120.0  # m
_TOO_NEAR = 0.5  # m from the player, where a pointer gives no heading
_TRIGGER = 0.4


class InputMapper:
    def __init__(self, screen: Screen, assist: float = 1.0) -> None:
        self._screen, self._driving_input, self.assist = screen, bindings.DrivingInput(), assist
        self._siren, self._target = False, 0
        self._uses_pad, screen.scene.rig.is_steered = False, True
        self.cursor: tuple[float, float] | None = None  # while it aims

    def read(self, inputs: Input, city: City, player: Person, seconds: float) -> Intent:
        intent = Intent(interact=inputs.holds(*bindings.INTERACT))
        intent.use_trunk = player.vehicle is None and inputs.pressed(*bindings.TRUNK)
        intent.abandon_mission = inputs.pressed(*bindings.ABANDON)
        if player.vehicle is None:
            self._walk(intent, inputs, player, seconds)
        elif player.seat == 0:
            self._drive(intent, inputs, player, seconds)
        self._choose_weapon(intent, inputs, player)
        self._aim(intent, inputs, city, player, seconds)
        intent.assist = self.assist
        return intent

    def _drive(self, intent: Intent, inputs: Input, player: Person, seconds: float) -> None:
        car, log, was_manual = player.vehicle, self._screen.hud.log, self._driving_input.gear is not None
        assert car
        for name, value in self._driving_input.read(inputs, car, seconds).items():
            setattr(intent, name, value)
        if was_manual != (self._driving_input.gear is not None):
            log("automatic gears" if was_manual else "manual gears; N for automatic")
        has_siren = "siren" in car.spec.features
        self._siren = has_siren and self._siren != inputs.pressed(*bindings.HORN)
        intent.siren = self._siren if has_siren else inputs.holds(*bindings.HORN)
        intent.reset = inputs.pressed(*bindings.RESET)
        if step := inputs.pressed(*bindings.MORE_ASSIST) - inputs.pressed(*bindings.LESS_ASSIST):
            self.assist = min(max(self.assist + step * _ASSIST_STEP, 0.0), 1.0)
            log(f"assist {self.assist:.0%}{'' if car.spec.model == 'sim' else ', for the sim cars'}")

    def _walk(self, intent: Intent, inputs: Input, player: Person, seconds: float) -> None:
        """Movement is relative to the camera, or to the wall on a ladder."""
        rig, self._siren, self._driving_input.gear = self._screen.scene.rig, False, None
        rig.yaw += (
            (inputs.holds(*bindings.TURN_LEFT) - inputs.holds(*bindings.TURN_RIGHT) + inputs.look)
            * _CAMERA_TURN_RATE
            * seconds
        )
        ahead = inputs.holds(*bindings.FORWARD) - inputs.holds(*bindings.BACK) + inputs.stick_ahead
        left = inputs.holds(*bindings.STEP_LEFT) - inputs.holds(*bindings.STEP_RIGHT) + inputs.stick
        yaw, size = player.heading if player.act == "climb" else rig.yaw, max(math.hypot(ahead, left), 1.0)
        cos, sin = math.cos(yaw) / size, math.sin(yaw) / size
        if not intent.interact or player.act == "climb":  # A step away would let go of a ladder at once.
            intent.move = (ahead * cos - left * sin, ahead * sin + left * cos)
        intent.jump, intent.sprint = inputs.holds(*bindings.HANDBRAKE), inputs.holds(*bindings.BOOST)
        intent.cover, intent.pop_up = inputs.holds(*bindings.COVER), inputs.holds(*bindings.POP_UP)

    def _choose_weapon(self, intent: Intent, inputs: Input, player: Person) -> None:
        on_foot = player.vehicle is None
        if inputs.pressed(*bindings.NEXT_WEAPON) or (
            on_foot and inputs.pressed(*bindings.NEXT_WEAPON_ON_FOOT)
        ):
            carried = list(player.weapons)
            intent.slot = (carried.index(player.weapon) + 1) % len(carried)
        intent.slot = next(
            (slot for slot, key in enumerate(bindings.SLOTS) if inputs.pressed(key)), intent.slot
        )
        self._target += sum((name == "wheel_up") - (name == "wheel_down") for name, _ in inputs.presses)
        intent.target = self._target = self._target * (intent.slot is None)

    def _aim(self, intent: Intent, inputs: Input, city: City, player: Person, seconds: float) -> None:
        rig, on_foot = self._screen.scene.rig, player.vehicle is None
        pulls = on_foot and inputs.triggers > _TRIGGER
        self._uses_pad = (self._uses_pad or pulls or bool(inputs.look or inputs.stick)) and not inputs.holds(
            *bindings.FIRE
        )
        intent.fire = inputs.holds(*bindings.FIRE) or pulls
        intent.pop_up |= on_foot and inputs.triggers < -_TRIGGER
        is_armed = city.weapons[player.weapon].kind != "melee"
        is_aiming = player.health > 0 and (
            is_armed or (on_foot and (intent.fire or intent.pop_up or intent.cover))
        )
        self.cursor = inputs.pointer if is_aiming and not self._uses_pad else None
        if not is_aiming:
            return
        intent.aim = rig.yaw
        if self.cursor:
            x, y, _ = self._pointed_at(self.cursor, city, player) - player.position
            intent.throw_distance = math.hypot(x, y)
            intent.aim = math.atan2(y, x) if intent.throw_distance > _TOO_NEAR else player.heading
            if on_foot:
                past_edge = max(_EDGE - self.cursor[0], 0.0) - max(self.cursor[0] - 1 + _EDGE, 0.0)
                rig.yaw += past_edge / _EDGE * _CAMERA_TURN_RATE * seconds
        else:
            intent.throw_distance = city.weapons[player.weapon].range / 3

    def _pointed_at(self, cursor: tuple[float, float], city: City, player: Person) -> np.ndarray:
        camera, near, far = self._screen.stage.camera, p3d.Point3(), p3d.Point3()
        camera.node().get_lens().extrude(p3d.Point2(2 * cursor[0] - 1, 1 - 2 * cursor[1]), near, far)
        direction = np.array(camera.get_quat().xform(far - near))
        own = player.vehicle or player
        return city.raycast(
            tuple(camera.get_pos()), direction, _AIM_RANGE, group=player.group, ignore=own.id
        ).point
