"""Everything that is seen of a level and its bodies, as nodes under one parent."""

import math
from collections.abc import Iterable

import numpy as np
from panda3d import core as p3d

from fishtail.city.render_state import CityRenderState
from fishtail.city.state.tables import CLIMB, DOWN
from fishtail.level.fixtures import Lift
from fishtail.level.level import Level
from fishtail.spec.vehicle import VehicleSpec
from fishtail.view import palette
from fishtail.view.actor_set import ActorSet
from fishtail.view.cameras import CameraPose, CameraRig, CameraShake, Subject, Walker
from fishtail.view.city_scene import CityScene
from fishtail.view.culling import Frustum, are_visible
from fishtail.view.effects.emitters import Emitters
from fishtail.view.effects.ropes import Ropes
from fishtail.view.effects.shadows import REACH, Shadows
from fishtail.view.geometry.arrays import Array
from fishtail.view.geometry.nodes import NodePath
from fishtail.view.scenery.scenery import Scenery
from fishtail.view.subject import followed_body
from fishtail.world.city_events import Crashed, Exploded
from fishtail.world.drawing import Drawing, rotation_matrices
from fishtail.world.events import AnyEvent
from fishtail.world.world import World

FAR = 4000.0

_DOWN = np.array([0.0, 0.0, -1.0])
_SUN_REACH = 120.0  # m
_FELT_WITHIN = 7.0  # of a blast's own reach
_CULLED_FROM = 100  # bodies, past which those out of the picture are skipped
_DRAW_RANGE, _ALWAYS_DRAWN = 380.0, 30.0  # m
_SUN_INTERVAL = 0.07  # s between ray casts for which bodies are in the shade


class SceneGraph:
    """Draws `Drawing`s, which come from a live world or from a recording alike."""

    def __init__(
        self, parent: NodePath, level: Level, gravity: float, *, scenery: bool = True, occupants: int = 1
    ) -> None:
        self.node = parent.attach_new_node("fishtail")
        self.node.set_shader_off(1)
        self.scenery = Scenery(self.node, level) if scenery else None
        self.actor_set = ActorSet(self.node, gravity, occupants)
        self.emitters = Emitters(self.node, level)
        self._shadows, self._ropes = Shadows(self.node), Ropes(self.node)
        self._ground = World(level)  # It is used only for queries against the level.
        self.rig, self.shake = CameraRig(self._ground), CameraShake()
        self.city: CityScene | None = None  # It is made with the first render state.
        self.shows_blood, self.culls_bodies = True, False
        self._level, self._followed = level, 0
        self._shown: tuple[Drawing, Array, CityRenderState | None] | None = None
        self._frustum: Frustum | None = None
        self._sunlit: Array = np.zeros(0, bool)
        self._sunlit_age = 0.0

    def show(
        self,
        drawing: Drawing,
        seconds: float,
        events: Iterable[AnyEvent] = (),
        render_state: CityRenderState | None = None,
    ) -> None:
        """`seconds` is the time since the last frame, for doors and for all else that eases."""
        events, eye = list(events), self._frustum.eye if self._frustum else None
        if render_state and not self.city:
            self.actor_set.occupants = 0
            self.actor_set.first_id += sum(isinstance(each, Lift) for each in self._level.fixtures)
            self.city = CityScene(
                self.node, self._level if self.scenery else None, self.actor_set, self.emitters, self._ground
            )
        axes = rotation_matrices(drawing.poses["orientation"])
        positions = drawing.poses["position"]
        shown = np.ones(len(positions), bool)
        if self.culls_bodies and self._frustum and len(positions) > _CULLED_FROM:
            shown = are_visible(self._frustum, positions, _DRAW_RANGE, _ALWAYS_DRAWN)[0]
        if render_state:
            self.actor_set.set_paints(render_state.gameplay.paints)
        rows = np.flatnonzero(shown)
        below = self._ground.raycast(positions[rows], _DOWN, REACH, against="level")
        self._sunlit_age += seconds
        if self._sunlit_age > _SUN_INTERVAL or not self._shown or self._shown[0].layout is not drawing.layout:
            self._sunlit = np.ones(len(positions), bool)
            shade = self._ground.raycast(positions[rows], palette.TO_SUN, _SUN_REACH, against="level")
            self._sunlit[rows] = ~shade.hit
            self._sunlit_age = 0.0
        sunlit = self._sunlit
        self.actor_set.pose(drawing, axes, sunlit, eye, seconds, shown)
        self._shadows.update(drawing, axes, below, sunlit[rows], rows)
        self._ropes.show(drawing, axes)
        self.emitters.update(drawing, axes, events)
        if render_state and self.city:
            self.city.shows_blood = self.shows_blood
            self.city.show(drawing, axes, render_state, events, self._frustum)
        self.emitters.draw(drawing.time, eye)
        if self.scenery:
            self.scenery.liquids.show(drawing.time, self._frustum)
        for event in events:
            if isinstance(event, Exploded) and eye is not None:
                self.shake.add_impulse(
                    1.15 - math.dist(eye, event.point) / (_FELT_WITHIN * max(event.radius, 0.01))
                )
            elif isinstance(event, Crashed) and event.id == self._followed:
                self.shake.add_impulse(0.25 + event.impact / 35)
        self._shown = drawing, axes, render_state

    def follow(self, camera: NodePath, body_id: int, seconds: float) -> None:
        """Put the camera on a vehicle or a person that was last shown. If there is none, it stays."""
        if not self._shown:
            return
        drawing, axes, render_state = self._shown
        figure = render_state.person(body_id) if render_state else None
        self._followed = followed_body(render_state, body_id)
        if (row := drawing.layout.row_of(self._followed)) is None:
            if figure is not None:
                forward = rotation_matrices(figure["orientation"][None])[0, :, 0]
                stance = (
                    figure["act"] != DOWN,
                    figure["aiming"] or figure["covered"] or figure["act"] == CLIMB,
                )
                walker = Walker(
                    figure["position"], figure["velocity"], math.atan2(forward[1], forward[0]), *stance
                )
                self.aim(camera, self.shake.applied(self.rig.update_on_foot(walker, seconds), seconds))
            return
        actor = self.actor_set.actors[row]
        if isinstance(actor.spec, VehicleSpec):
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
            self.aim(camera, self.shake.applied(self.rig.update(subject, seconds), seconds))

    def aim(self, camera: NodePath, camera_pose: CameraPose) -> None:
        camera.set_pos(self.node, *camera_pose.eye)
        camera.look_at(self.node, p3d.Point3(*camera_pose.target), p3d.Vec3(*camera_pose.up))
        holder = camera if isinstance(camera.node(), p3d.LensNode) else camera.find("**/+LensNode")
        if holder:
            lens = holder.node().get_lens()
            lens.set_min_fov(camera_pose.fov)
            lens.set_near_far(camera_pose.near, FAR)
        self.look_from(camera)

    def look_from(self, camera: NodePath) -> None:
        self._frustum = Frustum(
            np.array(camera.get_pos(self.node)), np.array(camera.get_quat(self.node).get_forward())
        )
        if self.scenery:
            self.scenery.centre_on(self._frustum.eye)
