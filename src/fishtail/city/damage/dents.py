"""Where a vehicle has been hit, for drawing. Dents never change its hull or its handling."""

import math

import numpy as np

from fishtail.city.context import CityContext, VehicleRows
from fishtail.city.spatial.geometry import heading_vector, horizontal
from fishtail.city.state.row_view import row_at
from fishtail.city.state.tables import DentState
from fishtail.compute.vectors import UP, Vec3, axes_of, clamp, dot, length, put, quat, to_local, unit, vec
from fishtail.world.city_events import Hurt
from fishtail.world.events import Collision

MAX_DENTS = 8  # of one vehicle
_MERGE_DISTANCE = 0.6  # m
_UNDERSIDE_Z = 0.7  # of a blow's direction, above which it is to the floor
_BULLET_DEPTH, _BULLET_SCUFF = 0.025, 0.3
_FULL_SCUFF_SPEED, _FULL_SCUFF_DEPTH = 15.0, 0.3  # m/s of sliding, or m of dent
_BLOW_DAMAGE = 20.0  # hit points for each dent, of damage that has no place


def add_dents(context: CityContext) -> None:
    for event in context.events if context.rules.damage else ():
        if isinstance(event, Collision):
            _dent_by_collision(context, event, 0)
            _dent_by_collision(context, event, 1)
        elif isinstance(event, Hurt) and event.damage and (car := context.car(event.id)):
            _dent_by_attack(context, event, car)


def _dent_by_collision(context: CityContext, event: Collision, side: int) -> None:
    """The depth follows the change of speed in a plastic impact, m_other / (m + m_other) x closing speed."""
    rules, (own_id, other_id) = context.rules, (event.ids[side], event.ids[1 - side])
    car, store = context.car(own_id), context.body_store
    if car is None or car.id != own_id or car.state.kept_by:
        return
    is_body = other_id in store.entries or other_id in store.trailer_owners
    inverse_mass = (
        float(np.max(store.body_params.rows["inverse_mass"][store.row_of(other_id)])) if is_body else 0.0
    )
    share, normal = 1.0 / (1.0 + car.params.mass * inverse_mass), Vec3(*event.normal) * (1 - 2 * side)
    relative = Vec3(*event.velocities[0]) - Vec3(*event.velocities[1])
    sliding = share * length(relative - normal * dot(relative, normal))
    depth = rules.dent_depth * max(share * event.closing_speed - rules.dent_speed, 0.0)
    scuff = (sliding > rules.scuff_speed) * sliding / _FULL_SCUFF_SPEED + depth / _FULL_SCUFF_DEPTH
    axes = axes_of(quat(car.body.orientation))
    if scuff and to_local(axes, normal).z < _UNDERSIDE_Z:
        _add(
            context,
            car,
            to_local(axes, Vec3(*event.point) - car.centre),
            to_local(axes, normal),
            depth,
            scuff,
        )


def _dent_by_attack(context: CityContext, event: Hurt, car: VehicleRows) -> None:
    axes, rules = axes_of(quat(car.body.orientation)), context.rules
    way = to_local(axes, Vec3(*event.direction))
    # As deep as a crash that did this damage would leave.
    depth = rules.dent_depth * event.damage / max(rules.crash_damage, 1e-9)
    if event.cause == "shot":
        _add(context, car, to_local(axes, Vec3(*event.point) - car.centre), way, _BULLET_DEPTH, _BULLET_SCUFF)
    elif event.cause == "blast":
        way = unit(horizontal(way)) if length(horizontal(way)) > 1e-6 else UP * -1.0
        _add(context, car, _side_facing(car, way), way, depth, 1.0)
    elif event.cause == "other":
        count = min(math.ceil(event.damage / _BLOW_DAMAGE), MAX_DENTS)
        for blow in range(count):
            way = heading_vector(math.tau * (context.random_unit(car.id) + blow / count))
            _add(context, car, _side_facing(car, way), way, depth / math.sqrt(count), 0.7)


def _side_facing(car: VehicleRows, way: Vec3) -> Vec3:
    """Where a blow along `way`, aimed at the middle, meets the body."""
    halves = (car.spec.length / 2, car.spec.width / 2, car.spec.roof_height - car.spec.ride_height)
    return way * -min(half / max(abs(part), 1e-9) for half, part in zip(halves, way, strict=True))


def _add(context: CityContext, car: VehicleRows, at: Vec3, way: Vec3, depth: float, scuff: float) -> None:
    """Deepen a dent that is near. With no room for another, the slightest makes way for a worse one."""
    table, spec = context.store.dents, car.spec
    x, y = clamp(at.x, -spec.length / 2, spec.length / 2), clamp(at.y, -spec.width / 2, spec.width / 2)
    at = Vec3(x, y, clamp(at.z, -spec.height / 4, spec.roof_height - spec.ride_height))
    own = [row_at(DentState, table, row) for row in (table.rows["vehicle"] == car.id).nonzero()[0].tolist()]
    dent = min(own, key=lambda each: math.dist(each.point, at), default=None)
    if dent and math.dist(dent.point, at) < _MERGE_DISTANCE:
        at, way = (vec(dent.point), vec(dent.direction)) if dent.depth >= depth else (at, way)
        depth, scuff = math.hypot(dent.depth, depth), dent.scuff + scuff  # The work of crushing adds up.
    elif len(own) < MAX_DENTS:
        dent = row_at(DentState, table, context.store.add_rows("dents"))
    elif (dent := min(own, key=lambda each: each.depth)).depth > depth:
        return
    deepest = min(context.rules.deepest_dent, spec.width / 4)
    dent.vehicle, dent.depth, dent.scuff = car.id, min(depth, deepest), min(scuff, 1.0)
    put(dent.point, at)
    put(dent.direction, way)
