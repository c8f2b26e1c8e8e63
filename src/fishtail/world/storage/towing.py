"""Hitching loose trailers, and setting them down behind what tows them.

A hitch is a ball joint whose twist is the trailer's angle. A vehicle's own trailer needs none, since the two
are stepped as one, which also lets them run in a `Batch`. Unhitching makes it a loose one.
"""

import itertools
import math
from typing import Any, NamedTuple

import msgspec
import numpy as np

from fishtail.collision.box_overlap import box_meets_faces
from fishtail.collision.rays import OrientedBox
from fishtail.collision.terrain import Terrain
from fishtail.common.errors import InputError
from fishtail.compute import array_math, elementary
from fishtail.compute.kernels import bound_on_first_call, entry_kernel
from fishtail.compute.records import Floats, Rows
from fishtail.compute.vectors import (
    ZERO,
    Quat,
    Vec3,
    axes_of,
    compose,
    cross,
    dot,
    length,
    quat,
    rotation_by,
    to_local,
    to_world,
    vec,
)
from fishtail.engine.tables import BALL_JOINT, NO_LIMIT, JointState
from fishtail.engine.trailers import MAX_TRAILERS
from fishtail.spec.chassis import ChassisSpec, TowPoint, TrailerSpec
from fishtail.spec.trailers import coupling_of
from fishtail.spec.vehicle import VehicleSpec
from fishtail.vehicle.parameters import axles_middle, nose_weight
from fishtail.vehicle.tables import PLATFORM
from fishtail.world.storage.body_store import BodyStore
from fishtail.world.storage.entries import Entry
from fishtail.world.storage.joint_rows import id_of, key_of
from fishtail.world.storage.placement import centre_of, set_body
from fishtail.world.storage.simulation_state import SimulationState

_UPRIGHT = (0.0, -math.sqrt(0.5), 0.0, math.sqrt(0.5))  # a joint's frame with its axis up
_MOST_SWING = 0.7  # rad of pitch or roll against its tractor
_IN_PLACE = 0.6  # m from the coupling, within which a trailer keeps its angle
_LEEWAY = 2.0  # m above and below, in which its axles find their ground
_SLACK = 0.08  # m by which it may graze things
_CARGO_HEIGHT = 3.0  # m over its top


class _Placing(NamedTuple):
    centre: Vec3
    orientation: Quat


def chassis_of(store: BodyStore, body_id: int) -> ChassisSpec:
    spec: Any = store.entries[store.trailer_owners.get(body_id, body_id)].spec
    chassis: ChassisSpec = spec.trailer if body_id in store.trailer_owners else spec
    return chassis


def trailer_behind(store: BodyStore, body_id: int) -> int:
    """Its id, or 0."""
    own = store.entries[body_id].trailer_id if body_id in store.entries else 0
    return own or _across_hitch(store, body_id, "base_key", "body_key")


def tractor_ahead(store: BodyStore, trailer_id: int) -> int:
    return store.trailer_owners.get(trailer_id) or _across_hitch(store, trailer_id, "body_key", "base_key")


def _across_hitch(store: BodyStore, body_id: int, near: str, far: str) -> int:
    found = store.joints.rows[far][_hitches(store, body_id, near)]
    return id_of(store, int(found[0])) if len(found) else 0


def _hitches(store: BodyStore, body_id: int, end: str) -> Rows:
    joints = store.joints.rows
    found: Rows = joints["is_hitch"] & (joints[end] == key_of(store, body_id))
    return found


def train_from(store: BodyStore, body_id: int) -> list[int]:
    """A body and all that it tows, from the front."""
    train = [body_id]
    while len(train) <= MAX_TRAILERS and (behind := trailer_behind(store, train[-1])):
        train.append(behind)
    return train


def hitch(simulation: SimulationState, tractor_id: int, trailer_id: int) -> None:
    store, head = simulation.body_store, tractor_id
    if not isinstance(chassis_of(store, tractor_id), ChassisSpec):
        raise InputError("only a vehicle or a trailer can tow")
    for _ in range(MAX_TRAILERS):
        head = tractor_ahead(store, head) or head
    ahead, behind = train_from(store, head), train_from(store, trailer_id)
    if ahead[-1] != tractor_id:
        raise InputError("it already tows a trailer; unhitch that, or hitch this one to that trailer")
    if coupling_of(chassis_of(store, tractor_id)) is None:
        raise InputError("it has no coupling; a two-wheeler or a trailer needs one in its spec")
    if tractor_ahead(store, trailer_id) or trailer_id in ahead:
        raise InputError("that trailer is hitched already; unhitch it first")
    if len(ahead) + len(behind) - 1 > MAX_TRAILERS:
        raise InputError(f"a train has at most {MAX_TRAILERS} trailers")
    if len({int(store.body_params.rows["group"][store.row_of(each)]) for each in (head, trailer_id)}) > 1:
        raise InputError("the trailer is in another group")
    _line_up(simulation, [tractor_id, *behind], ahead)
    joint = JointState.table(1)
    joint["id"], joint["kind"], joint["is_hitch"] = simulation.new_id(), BALL_JOINT, True
    joint["body_key"], joint["base_key"] = key_of(store, trailer_id), key_of(store, tractor_id)
    joint["body_anchor"], joint["base_anchor"] = _kingpin(store, trailer_id), _coupling(store, tractor_id)
    joint["body_frame"] = joint["base_frame"] = _UPRIGHT
    angle = _trailer_spec(store, trailer_id).max_angle
    joint["low"], joint["high"], joint["twist_low"], joint["twist_high"] = (
        -NO_LIMIT,
        _MOST_SWING,
        -angle,
        angle,
    )
    store.add_joint(joint)


def unhitch(simulation: SimulationState, tractor_id: int) -> None:
    store = simulation.body_store
    if trailer_behind(store, tractor_id) in store.trailer_owners:
        _loosen(store, store.entries[tractor_id])
    else:
        store.drop_joints(_hitches(store, tractor_id, "base_key"))


def _loosen(store: BodyStore, entry: Entry) -> None:
    """The tractor keeps the springs that its trailer needs, and both keep their state."""
    spec, rows = entry.spec, store.rows_of(entry)
    assert isinstance(spec, VehicleSpec)
    assert spec.trailer
    bodies, wheels = store.bodies.rows[rows].copy(), store.wheels.rows[store.wheels_of(rows)].copy()
    height = max(spec.centre_of_mass_height, 0.01)
    coupling = TowPoint(x=spec.trailer.hitch_x, height=height, load=nose_weight(spec.trailer))
    for end in ("body_key", "base_key"):
        keys = store.joints.rows[end]
        keys[keys == 2 * entry.id + 1] = 2 * entry.trailer_id
    alone = msgspec.structs.replace(spec, trailer=None, coupling=coupling)
    store.replace(msgspec.structs.replace(entry, spec=alone, trailer_id=0))
    loose = msgspec.structs.replace(spec.trailer, hitch_x=0.0, kingpin_height=height)
    store.add(Entry(entry.trailer_id, entry.birth, loose, entry.group, colour=entry.colour))
    for body_id, body, own in zip(
        (entry.id, entry.trailer_id), bodies, np.split(wheels, [spec.wheel_count]), strict=True
    ):
        rows = store.rows_of(store.entries[body_id])
        store.bodies.rows[rows], store.wheels.rows[store.wheels_of(rows)] = body, own


def bring_trailers(simulation: SimulationState, body_id: int) -> None:
    """After a body has been set down, or has changed its spec. What it can no longer tow is left."""
    store = simulation.body_store
    if not store.joints.rows["is_hitch"].any():
        return
    for each in (body_id, store.entries[body_id].trailer_id or body_id):
        if coupling_of(chassis_of(store, each)) is None:
            store.drop_joints(_hitches(store, each, "base_key"))
        elif (found := _hitches(store, each, "base_key")).any():
            store.joints.rows["base_anchor"][found] = _coupling(store, each)
            _line_up(simulation, train_from(store, each), None)


def _trailer_spec(store: BodyStore, trailer_id: int) -> TrailerSpec:
    spec = chassis_of(store, trailer_id)
    assert isinstance(spec, TrailerSpec)
    return spec


def _coupling(store: BodyStore, body_id: int) -> Vec3:
    """From the chassis centre, as `_kingpin` is."""
    spec = chassis_of(store, body_id)
    coupling = coupling_of(spec)
    assert coupling
    return Vec3(coupling.x, 0.0, coupling.height - spec.ride_height)


def _kingpin(store: BodyStore, trailer_id: int) -> Vec3:
    params = store.body_params.rows[store.row_of(trailer_id)]
    return vec(params["hitch"]) - vec(params["centre"])


def _pose_of(store: BodyStore, row: int) -> _Placing:
    return _Placing(centre_of(store, row), quat(store.bodies.rows["orientation"][row]))


def _line_up(simulation: SimulationState, train: list[int], ahead: list[int] | None) -> None:
    """Set all but the first in place, with their cargo. If `ahead` is given, refuse a place that is taken."""
    store = simulation.body_store
    rows, poses = [store.row_of(each) for each in train], [_pose_of(store, store.row_of(train[0]))]
    for tractor_id, trailer_id in itertools.pairwise(train):
        poses.append(_pose_behind(simulation, poses[-1], tractor_id, trailer_id))
    members = {*rows, *(store.row_of(each) for each in ahead or ())}
    loads = [sorted({*_cargo_on(store, row)} - members) for row in rows[1:]]
    if ahead:
        for row, pose in zip(rows[1:], poses[1:], strict=True):
            _check_room(simulation, row, pose, members.union(*loads))
    velocity = vec(store.bodies.rows["velocity"][rows[0]])
    for row, load, (centre, turn) in zip(rows[1:], loads, poses[1:], strict=True):
        old = _pose_of(store, row)
        change = compose(
            turn, Quat(-old.orientation.x, -old.orientation.y, -old.orientation.z, old.orientation.w)
        )
        store.disturb(store.entries[int(store.body_params.rows["owner"][row])])
        for each in (row, *load):
            own = _pose_of(store, each)
            place = centre + to_world(axes_of(change), own.centre - old.centre)
            set_body(store, each, place, compose(change, own.orientation), velocity, ZERO)


def _pose_behind(
    simulation: SimulationState, tractor: _Placing, tractor_id: int, trailer_id: int
) -> _Placing:
    store, axes = simulation.body_store, axes_of(tractor.orientation)
    spec, kingpin = _trailer_spec(store, trailer_id), _kingpin(store, trailer_id)
    ball, (centre, turn) = (
        tractor.centre + to_world(axes, _coupling(store, tractor_id)),
        _pose_of(store, store.row_of(trailer_id)),
    )
    own = axes_of(turn)
    is_in_line = dot(own.forward, axes.forward) > elementary.cos(spec.max_angle) and dot(
        own.up, axes.up
    ) > elementary.cos(_MOST_SWING)
    if not (is_in_line and length(centre + to_world(own, kingpin) - ball) < _IN_PLACE):
        turn = tractor.orientation
    ball_to_tread = Vec3(axles_middle(spec), 0.0, -spec.ride_height) - kingpin
    tread = ball + to_world(axes_of(turn), ball_to_tread)
    floor = simulation.ground(store.entries[trailer_id].group, trailer_id).floor_at(tread, 0.0)
    if floor and abs(floor.height - tread.z) < min(_LEEWAY, -0.5 * ball_to_tread.x):
        turn = compose(
            turn, rotation_by(Vec3(0.0, elementary.atan2(floor.height - tread.z, -ball_to_tread.x), 0.0))
        )
    return _Placing(ball - to_world(axes_of(turn), kingpin), turn)


def _box_at(params: np.void, pose: _Placing) -> OrientedBox:
    axes = axes_of(pose.orientation)
    middle = pose.centre + to_world(axes, vec(params["box_centre"]) - vec(params["centre"]))
    return OrientedBox(middle, axes, vec(params["box_half"]))


def _near(store: BodyStore, row: int, point: Vec3) -> list[int]:
    params, reach = store.body_params.rows, store.body_params.rows["radius"][row] + _CARGO_HEIGHT
    meets = (params["group"] == params["group"][row]) | (params["kind"] == PLATFORM)
    distances = np.linalg.norm(store.bodies.rows["position"] - point, axis=1)
    rows: list[int] = np.flatnonzero(meets & (distances < reach + params["radius"])).tolist()
    return rows


def _cargo_on(store: BodyStore, row: int) -> list[int]:
    centre, axes, half = _box_at(store.body_params.rows[row], _pose_of(store, row))
    places = {each: to_local(axes, centre_of(store, each) - centre) for each in _near(store, row, centre)}
    return [
        each
        for each, (x, y, z) in places.items()
        if abs(x) < half.x
        and abs(y) < half.y
        and -half.z < z < half.z + _CARGO_HEIGHT
        and store.body_params.rows["kind"][each] != PLATFORM
        and (store.body_params.rows["has_deck"][row] or _is_jointed(store, row, each))
    ]


def _is_jointed(store: BodyStore, a: int, b: int) -> bool:
    keys, joints = store.body_params.rows["key"][[a, b]], store.joints.rows
    return bool(
        (np.isin(joints["body_key"], keys) & np.isin(joints["base_key"], keys) & ~joints["broken"]).any()
    )


def _check_room(simulation: SimulationState, row: int, pose: _Placing, moving: set[int]) -> None:
    store, params = simulation.body_store, simulation.body_store.body_params.rows
    centre, axes, half = _box_at(params[row], pose)
    box = OrientedBox(
        centre + axes.up * (_SLACK / 2), axes, Vec3(*(max(side - _SLACK, 0.01) for side in half))
    )
    if _meets_level(simulation.level.terrain, box):
        raise InputError("the place behind is blocked by the level; drive on a little")
    for other in sorted({*_near(store, row, centre)} - moving):
        if _boxes_meet(box, _box_at(params[other], _pose_of(store, other))):
            raise InputError(f"the place behind is blocked by body {params['id'][other]}; drive on a little")


@bound_on_first_call
@entry_kernel
def _meets_level(terrain: Terrain, box: OrientedBox) -> bool:
    return box_meets_faces(terrain, box, math.inf)


def _boxes_meet(a: OrientedBox, b: OrientedBox) -> bool:
    """By the separating axis theorem."""
    tried: Floats = np.array([*a.axes, *b.axes, *(cross(u, v) for u in a.axes for v in b.axes)])
    reach = sum(
        array_math.matmul(np.abs(array_math.matmul(tried, np.transpose(box.axes))), box.half)
        for box in (a, b)
    )
    return bool((np.abs(array_math.matmul(tried, a.centre - b.centre)) <= reach + 1e-9).all())
