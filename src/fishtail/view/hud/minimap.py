"""The minimap that users put in their own program."""

import math
from typing import Any

from fishtail.city.person import Person
from fishtail.common import checks
from fishtail.level.fixtures import Mission, Street
from fishtail.view import palette
from fishtail.view.arguments import check_node, check_world, render_state_of, subject_id
from fishtail.view.beacons import MissionView
from fishtail.view.hud.map_disc import RADIUS, RANGE, Blip, MapDisc, yaw_of
from fishtail.view.hud.widgets import half_size, show
from fishtail.view.subject import vehicle_row
from fishtail.world.drawing import Drawing, WorldReader, rotation_matrices
from fishtail.world.vehicle import Vehicle
from fishtail.world.world import World

_INSET = RADIUS + 0.06


class Minimap:
    """A round map about `subject`, a vehicle or a person, in the window's top left corner.

    `parent` is ShowBase's `aspect2d`. `radius` is the metres from the map's middle to its rim. Up is where
    `camera` looks, or without one where the subject faces. Other vehicles are marked in their paint, but
    among streets only those with a `colour`. A `City` adds its players, police, garages and missions. Move or
    scale the map by its `node`.
    """

    def __init__(
        self,
        world: World,
        parent: Any,
        subject: Vehicle | Person | None = None,
        *,
        camera: Any = None,
        radius: float = RANGE,
    ) -> None:
        check_world(world)
        check_node("parent", parent)
        check_node("camera", parent if camera is None else camera)
        reach = checks.number("radius", radius, 0.1, 1e5)
        self._world, self._camera, self._reader = world, camera, WorldReader(world)
        self.follow(subject)
        self._missions = [each for each in world.level.fixtures if isinstance(each, Mission)]
        self._has_traffic = any(isinstance(each, Street) for each in world.level.fixtures)
        self._parent, self._corner = parent, parent.attach_new_node("minimap's corner")
        self._disc = MapDisc(self._corner, world.level, reach)
        self.node = self._disc.node
        """The `NodePath` at the map's middle, which is placed from the corner."""
        self.node.set_pos(_INSET, 0, -_INSET)
        self.update()

    def follow(self, subject: Vehicle | Person | None) -> None:
        """Centre it on another vehicle or person. With None, or once the subject is gone, it is hidden."""
        self._followed = subject_id(self._world, subject)

    def update(self) -> None:
        """Call it on each frame."""
        width, height = half_size(self._parent)
        self._corner.set_pos(-width, 0, height)
        drawing, render_state = self._reader.read(), render_state_of(self._world)
        row = drawing.layout.row_of(self._followed)
        pose: Any = (
            drawing.poses[row] if row is not None else render_state and render_state.person(self._followed)
        )
        show(self._corner, pose is not None)
        if pose is None:
            return
        blips = _vehicle_blips(drawing, vehicle_row(drawing, render_state, self._followed), self._has_traffic)
        if render_state:
            view = MissionView(self._missions, render_state, drawing, self._followed)
            blips += self._disc.city_blips(render_state, view, drawing.time)
        x, y, _ = rotation_matrices(pose["orientation"][None])[0, :, 0].tolist()
        heading = math.atan2(y, x)
        self._disc.show(
            pose["position"], heading if self._camera is None else yaw_of(self._camera), heading, blips
        )

    def close(self) -> None:
        """Take it out of the scene."""
        self._corner.detach_node()


def _vehicle_blips(drawing: Drawing, own: int | None, only_painted: bool) -> list[Blip]:
    layout, places = drawing.layout, drawing.poses["position"][:, :2].tolist()
    return [
        (*places[row], *palette.named(layout.colours.get(layout.owners[row]) or "orange"), 0.014, False)
        for row in layout.vehicle_rows.tolist()
        if row != own and (layout.colours.get(layout.owners[row]) or not only_painted)
    ]
