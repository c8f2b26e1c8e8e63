"""All that it takes to draw a world, in bulk: from its tables, or from two frames of a recording."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from fishtail.compute.vectors import Quat, axes_of
from fishtail.spec.vehicle import VehicleSpec
from fishtail.world.files.recorder import DRIVING, POSE, WHEEL, ropes_in
from fishtail.world.files.recording import Frame
from fishtail.world.readings import wheel_steer
from fishtail.world.storage.entries import AnySpec, blueprint_for
from fishtail.world.world import World

Array = NDArray[Any]

_CONTROLS = ("throttle", "steer", "brake", "handbrake")
_STATES = [name for name in DRIVING.names or () if name not in ("id", *_CONTROLS)]
_TELEPORT = 5.0  # m between two frames, past what its speed explains


class BodyLayout:
    """Which body is in which row and where its wheels hang. It lasts until a body comes, goes or changes."""

    def __init__(self, specs: Mapping[int, AnySpec], colours: Mapping[int, str | None] | None = None) -> None:
        self.colours = colours or {}  # by owner
        self.specs: list[AnySpec] = []
        self.owners: list[int] = []  # a trailer's is its tractor's id
        wheel_params, radii, counts = [np.zeros((0, 3))], [np.zeros(0)], []
        for body_id, spec in sorted(specs.items()):
            trailer = spec.trailer if isinstance(spec, VehicleSpec) else None
            members: list[AnySpec] = [spec, trailer] if trailer else [spec]
            self.specs += members
            self.owners += [body_id] * len(members)
            blueprint = blueprint_for(spec)
            centres = np.repeat(blueprint.body_params["centre"], blueprint.body_params["wheel_count"], axis=0)
            wheel_params.append(blueprint.wheel_params["position"] - centres)
            radii.append(blueprint.wheel_params["radius"])
            counts += blueprint.body_params["wheel_count"].tolist()
        self.wheel_params, self.radii = np.concatenate(wheel_params), np.concatenate(radii)
        self.first_wheels = np.cumsum([0, *counts])
        self.wheel_bodies = np.repeat(np.arange(len(counts)), counts)
        self.vehicle_rows = np.flatnonzero([isinstance(spec, VehicleSpec) for spec in self.specs])
        self._rows = {self.owners[row]: row for row in reversed(range(len(self.owners)))}

    def row_of(self, body_id: int) -> int | None:
        return self._rows.get(body_id)

    def wheels_of(self, row: int) -> slice:
        return slice(self.first_wheels[row], self.first_wheels[row + 1])


@dataclass(frozen=True)
class Drawing:
    """One instant. The tables are a recording's, except that `driving` has a row for every body."""

    time: float
    layout: BodyLayout
    poses: Array
    wheels: Array
    driving: Array
    ropes: Array


class WorldReader:
    """Reads a world as `render_pose` does, between its last two ticks."""

    def __init__(self, world: World) -> None:
        self._world, self._body_store = world, world._simulation.body_store
        self._revision, self._layout = -1, BodyLayout({})
        self._indices: Array = np.zeros(0, int)

    def read(self) -> Drawing:
        body_store, share = self._body_store, self._world._blend
        if self._revision != body_store.revision:
            entries = sorted(body_store.entries.items())
            self._layout = BodyLayout(
                {key: entry.spec for key, entry in entries}, {key: entry.colour for key, entry in entries}
            )
            self._indices = np.array([entry.index for _, entry in entries if entry.index >= 0], int)
            self._revision = body_store.revision
        time = (self._world.tick - 1 + share) / self._world.hz
        return Drawing(
            time, self._layout, self._poses(share), self._wheels(share), self._driving(), ropes_in(body_store)
        )

    def _poses(self, share: float) -> Array:
        bodies, body_params = self._body_store.bodies.rows, self._body_store.body_params.rows
        poses = np.zeros(len(bodies), POSE)
        turns = blend_turns(bodies["previous_orientation"], bodies["orientation"], share)
        centres = np.einsum("nij,nj->ni", rotation_matrices(turns), body_params["centre"])
        poses["position"] = blend(bodies["previous_position"], bodies["position"], share) + centres
        poses["velocity"] = blend(bodies["previous_velocity"], bodies["velocity"], share)
        poses["id"], poses["orientation"] = body_params["id"], turns
        poses["angular_velocity"] = bodies["angular_velocity"]
        return poses

    def _wheels(self, share: float) -> Array:
        state, wheel_params, layout = (
            self._body_store.wheels.rows,
            self._body_store.wheel_params.rows,
            self._layout,
        )
        vehicles = self._body_store.vehicles.rows
        wheels = np.zeros(len(state), WHEEL)
        for name in ("spin_rate", "load", "slip", "surface", "contact", "flat"):
            wheels[name] = state[name]
        wheels["id"] = self._body_store.body_params.rows["id"][layout.wheel_bodies]
        wheels["suspension_length"] = blend(state["previous_length"], state["suspension_length"], share)
        wheels["spin_angle"] = state["spin_angle"] - state["spin_rate"] * ((1 - share) / self._world.hz)
        curvatures = np.zeros(len(layout.specs))
        blended = blend(vehicles["previous_curvature"], vehicles["curvature"], share)
        curvatures[layout.vehicle_rows] = blended[self._indices]
        wheels["steer"] = wheel_steer(
            curvatures[layout.wheel_bodies],
            wheel_params["steer_arm"],
            wheel_params["ackermann_arm"],
            self._body_store.wheels.rows["steer_offset"],
        )
        return wheels

    def _driving(self) -> Array:
        driving, rows = np.zeros(len(self._layout.specs), DRIVING), self._layout.vehicle_rows
        for name in _CONTROLS:
            driving[name][rows] = self._body_store.controls.rows[name][self._indices]
        for name in _STATES:
            driving[name][rows] = self._body_store.vehicles.rows[name][self._indices]
        driving["id"] = self._body_store.body_params.rows["id"]
        return driving


class FrameReader:
    """Reads a recording between two of its frames."""

    def __init__(self, hz: float) -> None:
        self._hz = hz
        self._specs: Mapping[int, AnySpec] = {}
        self._layout = BodyLayout({})

    def read(self, time: float, before: Frame, after: Frame, share: float) -> Drawing:
        if after.specs is not self._specs:
            self._specs, self._layout = after.specs, BodyLayout(after.specs, after.colours)
        poses, wheels = after.poses.copy(), after.wheels.copy()
        if before.specs is after.specs and after.tick == before.tick + 1:
            step = after.poses["position"] - before.poses["position"]
            placed = np.linalg.norm(step - after.poses["velocity"] / self._hz, axis=1) > _TELEPORT
            shares = np.where(placed, 1.0, share)[:, None]
            poses["orientation"] = blend_turns(before.poses["orientation"], poses["orientation"], shares)
            for name in ("position", "velocity"):
                poses[name] = blend(before.poses[name], poses[name], shares)
            for name in ("spin_angle", "steer", "suspension_length"):
                wheels[name] = blend(before.wheels[name], wheels[name], share)
        driving = np.zeros(len(poses), DRIVING)
        driving[self._layout.vehicle_rows] = after.driving[np.argsort(after.driving["id"])]
        return Drawing(time, self._layout, poses, wheels, driving, after.ropes)


def rotation_matrices(orientations: Array) -> Array:
    """Their columns are each body's forward, left and up."""
    return np.array(axes_of(Quat(*orientations.astype(float).T))).T


def blend(before: Array, after: Array, share: Any) -> Array:
    blended: Array = after + (before - after) * (1.0 - share)
    return blended


def blend_turns(before: Array, after: Array, share: Any) -> Array:
    same_way = np.where((before * after).sum(axis=1, keepdims=True) < 0, -before, before)
    turns = blend(same_way, after, share)
    unit: Array = turns / np.linalg.norm(turns, axis=1, keepdims=True)
    return unit
