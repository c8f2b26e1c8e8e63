"""Spawns the vehicles, guards, chasers and rivals that a mission's step asks for."""

import math

from fishtail.city.context import CityContext
from fishtail.city.crowds.population import add_car, add_driver, arm_npc
from fishtail.city.crowds.spawn_points import SpawnPoint, approach_point, is_clear
from fishtail.city.people.lifecycle import add_person
from fishtail.city.queries import LEVEL, cast, nearest_free_ground, ray_between
from fishtail.city.spatial.geometry import heading_vector
from fishtail.city.state.tables import CHASER, DRIVER, NOBODY, RACE, WAIT, PersonState
from fishtail.city.weapon_definitions import weapon_index
from fishtail.compute.vectors import UP, Vec3, length, put, vec
from fishtail.level.mission_steps import MissionStep
from fishtail.spec.loading import load_vehicle
from fishtail.world.query_kernels import NOTHING

_GUARD_RING = 6.0  # m from the goal
_PLACES_TRIED = 12  # on each side of one that is taken


def cast_step(context: CityContext, player: PersonState, step: MissionStep) -> int:
    """Return the id of the step's own vehicle, or NOBODY. This leaves `player` stale."""
    player_id, group, here, vehicle = player.id, player.group, vec(player.position), NOBODY
    name, weapon = step.vehicle or "sedan", weapon_index(context.weapons, step.weapon)
    if step.kind in ("steal", "destroy"):
        car = add_car(context, name, _free_place(context, step, name), group=group)
        car.state.cast_for, vehicle = player_id, car.id
    elif step.kind == "chase":
        driver = add_driver(context, _free_place(context, step, name), DRIVER, name, group, True)
        driver.cast_for, driver.errand, vehicle = player_id, WAIT, driver.vehicle
        context.cars["cast_for"][context.cars["id"] == vehicle] = player_id
    for _ in range(step.rivals):
        rival = add_driver(context, _free_place(context, step, name), DRIVER, name, group, True)
        rival.cast_for, rival.errand = player_id, RACE
        put(rival.quarry_at, Vec3(*step.points[0]))
    for number in range(step.guards):
        heading = step.heading + math.tau * (number + 0.5) / step.guards
        post = Vec3(*step.at or here) + heading_vector(heading) * _GUARD_RING
        if feet := nearest_free_ground(context, post, group, NOBODY):
            _hire(
                context, add_person(context, CHASER, feet, heading, group), player_id, weapon
            ).quarry = NOBODY
    way = Vec3(*step.at or here) - here  # Chasers wait along the way to the goal.
    for _ in range(step.chasers):
        if place := approach_point(
            context, here, way * min(context.rules.pursuit_speed / max(length(way), 1.0), 0.2)
        ):
            _hire(context, add_driver(context, place, CHASER, "", group, True), player_id, weapon)
    return vehicle


def _hire(context: CityContext, enemy: PersonState, player_id: int, weapon: int) -> PersonState:
    enemy.ambient, enemy.temporary, enemy.health = True, True, context.rules.guard_health
    enemy.cast_for = enemy.quarry = player_id
    arm_npc(enemy, weapon)
    return enemy


def _free_place(context: CityContext, step: MissionStep, name: str) -> SpawnPoint:
    """The step's place, or the nearest that is free in line with it and not through a wall."""
    assert step.at
    at, spec = Vec3(*step.at), load_vehicle(name)
    way = heading_vector(step.heading) * (spec.length + 3.0)
    for shift in sorted(range(-_PLACES_TRIED, _PLACES_TRIED + 1), key=lambda shift: (abs(shift), -shift)):
        ray = ray_between(at + UP, at + UP + way * (shift + math.copysign(0.5, shift)))
        is_open = not shift or cast(context, [ray], LEVEL)[0].id == NOTHING
        if is_open and is_clear(context, at + way * shift, spec.length / 2):
            return at + way * shift, step.heading
    return at, step.heading
