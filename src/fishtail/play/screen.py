"""What driving and replaying share: the picture, HUD and sound of one vehicle or person."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np

from fishtail.city.render_state import CityRenderState
from fishtail.city.state.tables import PLAYER, SIT
from fishtail.common.errors import FishtailError
from fishtail.common.files import unused_path
from fishtail.level.level import Level
from fishtail.play import bindings
from fishtail.play.devices import Input
from fishtail.play.event_log import EventLog
from fishtail.spec.vehicle import VehicleSpec
from fishtail.view.beacons import Beacons, MissionView
from fishtail.view.cameras import CAMERAS
from fishtail.view.hud.city import CityHud, PlayerCues
from fishtail.view.hud.director import DirectorHud
from fishtail.view.hud.hud import Hud
from fishtail.view.hud.name_tags import NameTags
from fishtail.view.hud.status import StatusHud
from fishtail.view.hud.widgets import show
from fishtail.view.options import ViewOptions
from fishtail.view.scene import SceneGraph
from fishtail.view.sound.soundscape import AudioFrame, Soundscape
from fishtail.view.stage import Stage
from fishtail.view.subject import vehicle_row
from fishtail.world.drawing import Drawing
from fishtail.world.events import AnyEvent

_NO_CUES = PlayerCues()


class Screen:
    def __init__(
        self, stage: Stage, level: Level, gravity: float, view_options: ViewOptions | None = None
    ) -> None:
        self.stage, self.scene, self.hud = stage, SceneGraph(stage.scene, level, gravity), Hud(stage.overlay)
        self.scene.rig.mode, self.scene.shows_blood, self.scene.shake.enabled = view_options or ViewOptions()
        # A save, a recording or a server may name a model that this machine cannot read.
        self.scene.actor_set.replaces_bad_models = True
        self.city_hud: CityHud | None = None  # It is made with the first render state.
        self.status_hud: StatusHud | None = None
        self.shows_status, self.scene.culls_bodies = True, True
        self._level, self._beacons = level, Beacons(self.scene.node, level)
        self.directing = DirectorHud(self.hud.right)
        self._soundscape = Soundscape(level)
        self.muted = False
        self.tags = NameTags(stage.overlay)
        self.names: dict[int, str] = {}  # of a server's players

    def handle_keys(self, inputs: Input, help_rows: Sequence[Sequence[str]]) -> None:
        if inputs.pressed(*bindings.CAMERA):
            self.scene.rig.mode = CAMERAS[(CAMERAS.index(self.scene.rig.mode) + 1) % len(CAMERAS)]
            self.hud.log(f"{self.scene.rig.mode} camera")
        if inputs.pressed(*bindings.HELP):
            self.hud.toggle_help(help_rows)
        if inputs.pressed(*bindings.MUTE):
            self.muted = not self.muted
            self.hud.log("sound off" if self.muted else "sound on")
        if inputs.pressed(*bindings.SCREENSHOT):
            self._save_screenshot()

    def present(
        self,
        drawing: Drawing,
        followed: int,
        events: Sequence[AnyEvent],
        seconds: float,
        banner: str = "",
        render_state: CityRenderState | None = None,
        cues: PlayerCues = _NO_CUES,
    ) -> AudioFrame:
        """`followed` is the id of a vehicle, or of a person in `render_state`."""
        self.scene.show(drawing, seconds, events, render_state)
        self.scene.follow(self.stage.camera, followed, seconds)
        figure = render_state.person(followed) if render_state else None
        audio = self._soundscape.hear(drawing, followed, events, seconds, render_state)
        row = vehicle_row(drawing, render_state, followed)
        if row is not None and isinstance(spec := drawing.layout.specs[row], VehicleSpec):
            driving, speed = drawing.driving[row], float(np.hypot(*drawing.poses["velocity"][row][:2]))
            self.hud.show_vehicle(spec, speed, driving)
            banner = banner or ("LANDING" if driving["stun_time"] > 0 else "")
        else:
            self.hud.show_no_vehicle()
        for line in (
            EventLog(drawing.layout, render_state, followed, self.names).lines(events) if events else ()
        ):
            self.hud.log(line)
        if render_state:
            self.tags.update(self.names, drawing, render_state, self.stage.camera, self.stage.aspect)
            self.city_hud = self.city_hud or CityHud(self.hud)
            self.city_hud.update(render_state, followed, events, cues, self.stage.camera, seconds)
            view = MissionView(self._beacons.missions, render_state, drawing, followed)
            self._beacons.show(view, drawing.time)
            self.status_hud = self.status_hud or StatusHud(self.hud, self._level)
            show(self.status_hud.corner, self.shows_status)
            self.status_hud.update(
                render_state, view, figure, events, self.stage.camera, drawing.time, seconds
            )
        self.directing.update(drawing, followed if row is None else drawing.layout.owners[row], events)
        self.hud.banner.set(banner)
        self.hud.update(seconds, self.stage.aspect)
        return AudioFrame() if self.muted else audio

    def _save_screenshot(self) -> None:
        from fishtail.view.pictures import write_picture

        try:
            write_picture(path := unused_path(Path("fishtail.png")), self.stage.picture())
            self.hud.log(f"saved {path}")
        except FishtailError as error:
            self.hud.log(str(error))


def next_subject(drawing: Drawing, render_state: CityRenderState | None, followed: int, switch: bool) -> int:
    """The id that a spectator follows. `switch` cycles through the players, then the other vehicles."""
    layout, ids = drawing.layout, []
    taken: set[int] = set()
    if render_state:
        players = render_state.people[render_state.people["kind"] == PLAYER]
        ids, taken = players["id"].tolist(), set(players["vehicle"][players["act"] == SIT].tolist())
    ids += [each for row in layout.vehicle_rows.tolist() if (each := layout.owners[row]) not in taken]
    if followed in ids:
        return int(ids[(ids.index(followed) + switch) % len(ids)])
    return int(ids[0]) if ids else followed
