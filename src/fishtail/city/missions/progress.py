"""Starts missions at their markers, and judges each step."""

import math
from collections.abc import Callable

from fishtail.city.context import CityContext
from fishtail.city.law.heat import heat_for, set_heat, tip_off_police
from fishtail.city.missions.casting import cast_step
from fishtail.city.missions.runs import fail_mission, is_running, pass_mission, run_of
from fishtail.city.spatial.geometry import horizontal
from fishtail.city.spatial.lanes import JUNCTION_RADIUS
from fishtail.city.state.row_view import row_at
from fishtail.city.state.tables import FLEE, NO_ERRAND, NOBODY, RACE, WAIT, MissionRun, PersonState
from fishtail.city.weapon_definitions import weapon_index
from fishtail.common.errors import InputError, LevelError
from fishtail.compute.vectors import Vec3, clamp, dot, length, put, vec
from fishtail.level.mission_steps import MissionStep
from fishtail.world.city_events import MissionAdvanced

MISSION_INTERVAL = 0.1  # s
_REACH_HEIGHT = 4.0  # m above or below a goal
_RIVAL_REACH = 1.5  # times a checkpoint's radius, since rivals keep to their lanes

Verdict = bool | str  # whether the step is done, or why the mission has failed


def check_missions(context: CityContext) -> None:
    for mission in context.fixtures.missions:
        try:
            for step in mission.steps:
                weapon_index(context.weapons, step.weapon)
        except InputError as error:
            raise LevelError(f"the mission {mission.name!r} has an {error}") from None


def update_missions(context: CityContext) -> None:
    if not context.fixtures.missions:
        return
    runs = context.store.runs
    for player_id in runs.rows["player"][~runs.rows["passed"]].tolist():
        _judge(context, player_id)
    for player_id in [each.id for each in context.living_players()] if context.globals.populated else ():
        _watch_markers(context, player_id)


def start_mission(context: CityContext, player_id: int, mission: int) -> None:
    run = row_at(MissionRun, context.store.runs, context.store.add_rows("runs"))
    run.player, run.mission = player_id, mission
    _begin_step(context, run)


def _watch_markers(context: CityContext, player_id: int) -> None:
    player, rules = context.person(player_id), context.rules
    assert player
    at = vec(player.position)
    near = [i for i, each in enumerate(context.fixtures.missions) if _is_at(at, each.at, rules.mission_reach)]
    player.at_marker &= bool(near)
    if not near or player.at_marker or player.stars or math.hypot(*player.velocity) > rules.stopping_speed:
        return
    if not (run_of(context, player_id) or is_running(context, near[0])):
        start_mission(context, player_id, near[0])


def _begin_step(context: CityContext, run: MissionRun) -> None:
    mission, player = context.fixtures.missions[run.mission], context.person(run.player)
    assert player
    step = mission.steps[run.step]
    run.until_tick, run.checkpoint = context.after(step.time) if step.time else 0, 0
    goal = step.points[0] if step.points else step.at
    run.has_goal = goal is not None
    put(run.goal, Vec3(*goal or (0.0, 0.0, 0.0)))
    if step.stars and context.rules.wanted:
        # Halfway to the next star, so that the first moment out of sight does not lose one.
        heat = (heat_for(context, step.stars) + heat_for(context, step.stars + 1)) / 2
        set_heat(context, player, max(player.heat, heat))
        tip_off_police(context, player)
    run.vehicle = cast_step(context, player, step)
    run.stolen = run.vehicle if step.kind == "steal" else run.stolen
    context.report(MissionAdvanced(context.tick, run.player, mission.name, run.step, 0))


def _judge(context: CityContext, player_id: int) -> None:
    run, player = run_of(context, player_id), context.person(player_id)
    if run is None or player is None or player.health <= 0.0:
        fail_mission(context, player_id, "you died")
        return
    steps = context.fixtures.missions[run.mission].steps
    _alert_guards(context, player)
    if car := context.car(run.vehicle):
        put(run.goal, car.centre)
    verdict = _JUDGES[steps[run.step].kind](context, run, player, steps[run.step])
    if isinstance(verdict, str):
        fail_mission(context, player_id, verdict)
    elif verdict and run.step + 1 == len(steps):
        pass_mission(context, player_id)
    elif verdict:
        run.step += 1
        _begin_step(context, run)
    elif 0 < run.until_tick <= context.tick:
        fail_mission(context, player_id, "time ran out")


def _cast_of(context: CityContext, player: PersonState) -> list[PersonState]:
    return context.people_where((context.people["cast_for"] == player.id) & (context.people["health"] > 0.0))


def _alert_guards(context: CityContext, player: PersonState) -> None:
    """All attack once the player comes near one, or hurts one."""
    rules = context.rules
    guards = [each for each in _cast_of(context, player) if each.quarry == NOBODY and not each.own_car]
    if any(
        math.dist(guard.position, player.position) < rules.guard_range or guard.health < rules.guard_health
        for guard in guards
    ):
        for guard in guards:
            guard.quarry = player.id


def _is_at(position: Vec3, goal: tuple[float, ...], radius: float) -> bool:
    is_level = abs(position.z - goal[2]) < max(_REACH_HEIGHT, radius / 2)
    return is_level and math.hypot(position.x - goal[0], position.y - goal[1]) <= radius


def _go_to(context: CityContext, run: MissionRun, player: PersonState, step: MissionStep) -> Verdict:
    return _is_at(vec(player.position), vec(run.goal), step.reach)


def _steal(context: CityContext, run: MissionRun, player: PersonState, step: MissionStep) -> Verdict:
    car, driver = context.car(run.stolen), context.driver(run.stolen)
    if car is None or car.state.health <= 0.0:
        return "the vehicle is wrecked"
    is_ally = driver is not None and player.party != 0 and driver.party == player.party
    return driver is not None and (driver.id == player.id or is_ally)


def _deliver(context: CityContext, run: MissionRun, player: PersonState, step: MissionStep) -> Verdict:
    is_driven, car = _steal(context, run, player, step), context.car(run.stolen)
    if car is None or isinstance(is_driven, str):
        return is_driven
    assert step.at
    put(run.goal, Vec3(*step.at) if is_driven else car.centre)
    is_stopped = car.ground_speed < context.rules.stopping_speed
    return is_stopped and not player.stars and _is_at(car.centre, step.at, step.reach)


def _chase(context: CityContext, run: MissionRun, player: PersonState, step: MissionStep) -> Verdict:
    car, driver, rules = context.car(run.vehicle), context.driver(run.vehicle), context.rules
    if not (car and driver and driver.cast_for == player.id and driver.health > 0.0):
        return True
    if car.state.health <= rules.caught_health_share * rules.vehicle_health:
        driver.errand = WAIT
        return True
    distance = math.dist(car.centre, player.position)
    put(driver.quarry_at, vec(player.position))
    if distance < rules.getaway_range:
        driver.errand = FLEE
    return "it got away" if driver.errand == FLEE and distance > rules.escape_range else False


def _destroy(context: CityContext, run: MissionRun, player: PersonState, step: MissionStep) -> Verdict:
    car = context.car(run.vehicle)
    return car is None or car.state.health <= 0.0


def _race(context: CityContext, run: MissionRun, player: PersonState, step: MissionStep) -> Verdict:
    rivals = [each for each in _cast_of(context, player) if each.errand == RACE]
    if _is_at(vec(player.position), step.points[run.checkpoint], step.reach):
        if run.checkpoint + 1 == len(step.points):
            for rival in rivals:
                rival.errand = NO_ERRAND
            return True
        run.checkpoint += 1
        put(run.goal, Vec3(*step.points[run.checkpoint]))
        name = context.fixtures.missions[run.mission].name
        context.report(MissionAdvanced(context.tick, player.id, name, run.step, run.checkpoint))
    return "a rival won" if any(_guide_rival(context, rival, step) for rival in rivals) else False


def _guide_rival(context: CityContext, rival: PersonState, step: MissionStep) -> bool:
    """Return whether it has finished. On the lane to one checkpoint, it picks its turn for the next."""
    last, reach = len(step.points) - 1, _RIVAL_REACH * step.reach
    if _is_at(vec(rival.position), step.points[min(rival.checkpoint, last)], reach):
        rival.checkpoint += 1
    aim, car = min(rival.checkpoint, last), context.vehicle_of(rival)
    if car and car.state.on_lane:
        start, way, span = context.fixtures.lanes[["start", "direction", "length"]][car.state.lane].tolist()
        offset, direction = horizontal(Vec3(*step.points[aim]) - vec(start)), vec(way)
        along = clamp(dot(offset, direction), car.state.along, max(span + JUNCTION_RADIUS, car.state.along))
        aim += bool(aim < last and length(offset - direction * along) < step.reach)
    put(rival.quarry_at, Vec3(*step.points[aim]))
    return rival.checkpoint > last


def _survive(context: CityContext, run: MissionRun, player: PersonState, step: MissionStep) -> Verdict:
    if step.stars and player.stars:
        tip_off_police(context, player)
    if step.at and not _is_at(vec(player.position), step.at, step.reach):
        return "you left the area"
    return context.tick >= run.until_tick


_JUDGES: dict[str, Callable[[CityContext, MissionRun, PersonState, MissionStep], Verdict]] = {
    "go-to": _go_to,
    "steal": _steal,
    "deliver": _deliver,
    "chase": _chase,
    "destroy": _destroy,
    "race": _race,
    "survive": _survive,
}
