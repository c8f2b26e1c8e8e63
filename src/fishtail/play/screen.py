"""What driving and replaying share: one vehicle's picture, HUD and sound, from a drawing."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np

from fishtail.common.errors import FishtailError
from fishtail.level.level import Level
from fishtail.play import bindings
from fishtail.play.devices import Input
from fishtail.spec.vehicle import VehicleSpec
from fishtail.view.cameras import CAMERAS
from fishtail.view.director_hud import DirectorHud
from fishtail.view.hud import Hud
from fishtail.view.scene import Scene
from fishtail.view.sound.soundscape import Heard, Soundscape
from fishtail.view.stage import Stage
from fishtail.world.drawing import Drawing
from fishtail.world.events import AnyEvent, Collision, Landed, VehicleReset

_CRASH_SPEED, _HARD_LANDING = 3.0, 4.0  # m/s, from which the log tells of it


class Screen:
    def __init__(self, stage: Stage, level: Level, gravity: float, camera: str = "chase") -> None:
        self.stage, self.scene, self.hud = stage, Scene(stage.scene, level, gravity), Hud(stage.overlay)
        self.scene.rig.mode = camera
        self.directing = DirectorHud(self.hud.right)
        self._soundscape = Soundscape(level)
        self.muted = False

    def answer_keys(self, now: Input, help_rows: Sequence[Sequence[str]]) -> None:
        if now.pressed(*bindings.CAMERA):
            self.scene.rig.mode = CAMERAS[(CAMERAS.index(self.scene.rig.mode) + 1) % len(CAMERAS)]
            self.hud.log(f"{self.scene.rig.mode} camera")
        if now.pressed(*bindings.HELP):
            self.hud.toggle_help(help_rows)
        if now.pressed(*bindings.MUTE):
            self.muted = not self.muted
            self.hud.log("sound off" if self.muted else "sound on")
        if now.pressed(*bindings.SCREENSHOT):
            self._save_screenshot()

    def present(
        self,
        drawing: Drawing,
        body_id: int,
        events: Sequence[AnyEvent],
        seconds: float,
        banner: str = "",
        horn: bool = False,
    ) -> Heard:
        self.scene.show(drawing, seconds, events)
        self.scene.follow(self.stage.camera, body_id, seconds)
        heard, row = Heard(), drawing.layout.row_of(body_id)
        if row is not None and isinstance(spec := drawing.layout.specs[row], VehicleSpec):
            driving, speed = drawing.driving[row], float(np.hypot(*drawing.poses["velocity"][row][:2]))
            self.hud.show_vehicle(spec, speed, driving)
            banner = banner or ("LANDING" if driving["stun_time"] > 0 else "")
            for line in filter(None, (_told(event, body_id) for event in events)):
                self.hud.log(line)
            heard = self._soundscape.listen(drawing, row, events, seconds, horn)
        self.directing.update(drawing, body_id, events)
        self.hud.banner.set(banner)
        self.hud.update(seconds, self.stage.aspect)
        return Heard() if self.muted else heard

    def _save_screenshot(self) -> None:
        from fishtail.view.media import write_picture

        try:
            write_picture(path := unused_name("fishtail", ".png"), self.stage.picture())
            self.hud.log(f"saved {path}")
        except FishtailError as error:
            self.hud.log(str(error))


def unused_name(stem: str, suffix: str) -> Path:
    path, number = Path(stem + suffix), 1
    while path.exists():
        number += 1
        path = Path(f"{stem}-{number}{suffix}")
    return path


def _told(event: AnyEvent, body_id: int) -> str:
    match event:
        case Collision() if body_id in event.ids and event.closing_speed >= _CRASH_SPEED:
            return f"crash at {event.closing_speed * 3.6:.0f} km/h"
        case Landed() if event.id == body_id and event.speed >= _HARD_LANDING:
            return f"landed at {event.speed:.1f} m/s"
        case VehicleReset() if event.id == body_id:
            return "reset"
    return ""
