"""The player's best lap, driven again by a see-through car."""

import bisect

import numpy as np
from panda3d import core as p3d

from fishtail.race.race import Race
from fishtail.spec.vehicle import VehicleSpec
from fishtail.view.actors import Actor, model_of
from fishtail.view.geometry.nodes import NodePath
from fishtail.view.hud.widgets import show
from fishtail.view.models.paints import paint_of
from fishtail.view.palette import WHITE
from fishtail.world.drawing import blend, blend_turns
from fishtail.world.vehicle import Vehicle

_TINT = (0.55, 0.85, 1.0, 0.4)
_LONGEST_LAP = 100_000  # poses

Pose = tuple[float, ...]  # the time into the lap, a position and an orientation


class Ghost:
    """It outlasts a restart. A lap with a penalty does not count."""

    def __init__(self, parent: NodePath, race: Race, car: Vehicle) -> None:
        self._parent, self._race, self._car = parent, race, car
        self._laps: dict[int, list[Pose]] = {}
        self._best, self.best_time = np.zeros((0, 8)), float("inf")
        self.node = parent.attach_new_node("ghost")

    def update(self) -> None:
        status, (position, orientation) = self._race.status(self._car), self._car.render_pose
        sectors = self._race.sector_times(self._car)
        seconds = self._race.time - sum(map(sum, sectors[: status.lap - 1]))
        poses = self._laps.setdefault(status.lap, [])
        del poses[bisect.bisect_left(poses, (seconds,)) :]  # what a rewind has taken back
        if len(poses) < _LONGEST_LAP:
            poses.append((seconds, *position, *orientation))
        for lap, (time, own) in enumerate(zip(self._race.lap_times(self._car), sectors, strict=False), 1):
            if time < self.best_time and abs(time - sum(own)) < 1e-6 and self._laps.get(lap):
                self._best, self.best_time = np.array(self._laps[lap]), time
                self._dress(self._car.spec)
        self._laps = {lap: each for lap, each in self._laps.items() if lap >= status.lap - 1}
        is_running = len(self._best) > 1 and status.finish_time is None and 0 < seconds < self._best[-1, 0]
        show(self.node, is_running)
        if is_running:
            self._move_to(seconds)

    def _move_to(self, seconds: float) -> None:
        after = max(int(np.searchsorted(self._best[:, 0], seconds)), 1)
        first, second = self._best[after - 1 : after + 1]
        share = max(seconds - first[0], 0.0) / (second[0] - first[0])
        x, y, z, w = blend_turns(first[None, 4:], second[None, 4:], share)[0].tolist()
        self.node.set_pos_quat(tuple(blend(first[1:4], second[1:4], share).tolist()), p3d.Quat(w, x, y, z))

    def _dress(self, spec: VehicleSpec) -> None:
        self.node.remove_node()
        actor = Actor(self._parent, 0, spec, model_of(spec, paint_of(spec, WHITE), 0))
        hubs = [
            (axle.x, side * axle.track / 2) for axle in spec.axles for side in (1, -1)[: 1 + bool(axle.track)]
        ]
        for wheel, (x, y) in zip(actor.wheels, hubs, strict=True):
            wheel.set_pos(x, y, spec.wheel_radius)
        self.node = actor.node
        self.node.set_transparency(True, 1)
        self.node.set_color_scale(_TINT, 1)
