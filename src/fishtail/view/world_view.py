"""The view that users put in their own Panda3D program."""

from collections.abc import Iterable
from typing import Any

from fishtail.city.city import City
from fishtail.city.person import Person
from fishtail.common import checks
from fishtail.common.errors import HandleError, InputError, brief, unknown_name
from fishtail.view.actors import Actor
from fishtail.view.arguments import check_node, check_world, render_state_of
from fishtail.view.cameras import CAMERAS
from fishtail.view.scene import SceneGraph
from fishtail.world.drawing import WorldReader
from fishtail.world.events import AnyEvent
from fishtail.world.handles import Body
from fishtail.world.vehicle import Vehicle
from fishtail.world.world import World


class WorldView:
    """Draws `world` under the Panda3D `NodePath` `parent`, in world coordinates: metres, with z up.

    `camera` is a `NodePath`: the sky stays centred on it, and `follow` moves it. With `scenery=False` the
    level and the sky are left out, and only bodies, shadows and smoke are drawn. `blood` and camera `shake`
    apply to a `City`. The view never changes the world. It needs the `view` extra.
    """

    def __init__(
        self,
        world: World,
        parent: Any,
        camera: Any = None,
        *,
        scenery: bool = True,
        blood: bool = True,
        shake: bool = True,
    ) -> None:
        check_world(world)
        check_node("parent", parent)
        check_node("camera", parent if camera is None else camera)
        self._world, self._camera, self._reader = world, camera, WorldReader(world)
        self._scene = SceneGraph(parent, world.level, world.gravity, scenery=scenery)
        self._scene.shows_blood, self._scene.shake.enabled = bool(blood), bool(shake)
        self._followed: int | None = None
        self.update(0.0)

    def update(self, seconds: float, events: Iterable[AnyEvent] = ()) -> None:
        """Draw the world's current state. Call it on each frame, after `world.advance(seconds)`.

        `seconds` is the frame's duration. Pass the `events` that `advance` returned, for sparks, shots and
        blasts.
        """
        elapsed = checks.number("seconds", seconds, 0)
        self._show(elapsed, events)
        if self._followed is not None:
            self._scene.follow(self._camera, self._followed, elapsed)
        elif self._camera is not None:
            self._scene.look_from(self._camera)

    def follow(self, subject: Vehicle | Person | None, mode: str = "chase") -> None:
        """Keep the camera on a vehicle or a person, in the `mode` "chase", "top-down" or "bonnet".

        None stops following. Raises `InputError` for an unknown mode, or if the view was given no camera.
        """
        if mode not in CAMERAS:
            raise InputError(unknown_name("camera", mode, CAMERAS))
        if isinstance(subject, Person) and isinstance(self._world, City):
            self._world._checked_handle(subject, Person)
        elif subject is not None:
            self._actor(subject)
        if subject is not None and (self._camera is None or not isinstance(subject, Vehicle | Person)):
            raise InputError("follow takes a vehicle or a person, and needs a view that was given a camera")
        self._followed, self._scene.rig.mode = subject.id if subject else None, mode

    def node_of(self, body: Body) -> Any:
        """The `NodePath` at a body's centre, with x forward, to attach nodes to.

        The node is replaced when the body's spec changes. Raises `HandleError` if the body is not in this
        world.
        """
        return self._actor(body).node

    def set_door(self, vehicle: Vehicle, name: str, is_open: bool = True) -> None:
        """Swing the door `name` of `vehicle.spec.doors` open or shut. It changes only what is drawn."""
        actor = self._actor(vehicle)
        if name not in actor.doors:
            raise InputError(unknown_name("door", name, actor.doors))
        self._scene.actor_set.set_doors(
            actor, actor.open_doors | {name} if is_open else actor.open_doors - {name}
        )

    def close(self) -> None:
        """Remove all of the view's nodes from the scene."""
        self._scene.node.detach_node()

    def _show(self, seconds: float, events: Iterable[AnyEvent] = ()) -> None:
        self._scene.show(self._reader.read(), seconds, events, render_state_of(self._world))

    def _actor(self, body: Body | Person) -> Actor:
        if not isinstance(body, Body) or not body.exists or self._world.get(body.id) is not body:
            raise HandleError(f"{brief(body)} is not a body of this view's world")
        self._show(0.0)
        actor = self._scene.actor_set.actor(body.id)
        assert actor
        return actor
