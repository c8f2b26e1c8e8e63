"""Everything that is seen of a level and its bodies, as nodes under one parent."""

from collections.abc import Iterable

import numpy as np
from panda3d import core as p3d

from fishtail.level.level import Level
from fishtail.spec.vehicle import VehicleSpec
from fishtail.view import palette
from fishtail.view.arrays import Array
from fishtail.view.cameras import Rig, Shot, Subject
from fishtail.view.cast import Cast
from fishtail.view.effects.shadows import REACH, Shadows
from fishtail.view.effects.traces import Traces
from fishtail.view.nodes import NodePath
from fishtail.view.scenery.scenery import Scenery
from fishtail.world.drawing import Drawing, rotation_matrices
from fishtail.world.events import AnyEvent
from fishtail.world.world import World

FAR = 4000.0

_DOWN = np.array([0.0, 0.0, -1.0])
_SUN_REACH = 120.0  # m
_SUN_INTERVAL = 0.07  # s between looks at which bodies are in the shade


class Scene:
    """Draws `Drawing`s, which come from a live world or from a recording alike."""

    def __init__(
        self, parent: NodePath, level: Level, gravity: float, *, scenery: bool = True, occupants: int = 1
    ) -> None:
        self.node = parent.attach_new_node("fishtail")
        self.node.set_shader_off(1)
        self.scenery = Scenery(self.node, level) if scenery else None
        self.cast = Cast(self.node, gravity, occupants)
        self.traces = Traces(self.node, level)
        self._shadows = Shadows(self.node)
        self._ground = World(level)  # It is only ever asked where the level is.
        self.rig = Rig(self._ground)
        self._shown: tuple[Drawing, Array] | None = None
        self._eye: Array | None = None
        self._sunlit: Array = np.zeros(0, bool)
        self._sunlit_age = 0.0

    def show(self, drawing: Drawing, seconds: float, events: Iterable[AnyEvent] = ()) -> None:
        """`seconds` is the time since the last frame, for doors and for all else that eases."""
        axes = rotation_matrices(drawing.poses["orientation"])
        positions = drawing.poses["position"]
        below = self._ground.raycast(positions, _DOWN, REACH, against="level")
        self._sunlit_age += seconds
        if self._sunlit_age > _SUN_INTERVAL or not self._shown or self._shown[0].layout is not drawing.layout:
            self._sunlit = ~self._ground.raycast(positions, palette.TO_SUN, _SUN_REACH, against="level").hit
            self._sunlit_age = 0.0
        sunlit = self._sunlit
        self.cast.pose(drawing, axes, sunlit, self._eye, seconds)
        self._shadows.cast(drawing, axes, below, sunlit)
        self.traces.update(drawing, axes, events, self._eye)
        self._shown = drawing, axes

    def follow(self, camera: NodePath, body_id: int, seconds: float) -> None:
        """Put the camera on a vehicle of the last drawing shown. If it is not there, the camera stays."""
        if not self._shown or (row := self._shown[0].layout.row_of(body_id)) is None:
            return
        (drawing, axes), actor = self._shown, self.cast.actors[row]
        if isinstance(actor.spec, VehicleSpec) and actor.model:
            pose, boosting = drawing.poses[row], bool(drawing.driving["boosting"][row])
            subject = Subject(
                actor.spec,
                pose["position"],
                axes[row],
                pose["velocity"],
                boosting,
                actor.model.eye,
                actor.lean,
            )
            self.aim(camera, self.rig.shoot(subject, seconds))

    def aim(self, camera: NodePath, shot: Shot) -> None:
        camera.set_pos(self.node, *shot.eye)
        camera.look_at(self.node, p3d.Point3(*shot.target), p3d.Vec3(*shot.up))
        holder = camera if isinstance(camera.node(), p3d.LensNode) else camera.find("**/+LensNode")
        if holder:
            lens = holder.node().get_lens()
            lens.set_min_fov(shot.fov)
            lens.set_near_far(shot.near, FAR)
        self.look_from(camera)

    def look_from(self, camera: NodePath) -> None:
        self._eye = eye = np.array(camera.get_pos(self.node))
        if self.scenery:
            self.scenery.centre_on(eye)
