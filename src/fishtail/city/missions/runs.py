"""The rows that hold players' missions, and how a mission ends."""

from fishtail.city.context import CityContext
from fishtail.city.economy.items import earn
from fishtail.city.state.row_view import row_at
from fishtail.city.state.tables import NO_ERRAND, NOBODY, PLAYER, MissionRun
from fishtail.world.city_events import MissionEnded


def run_of(context: CityContext, player_id: int) -> MissionRun | None:
    """The player's mission in progress. The view is valid until any mission starts or ends."""
    runs = context.store.runs
    rows = ((runs.rows["player"] == player_id) & ~runs.rows["passed"]).nonzero()[0]
    return row_at(MissionRun, runs, int(rows[0])) if len(rows) else None


def passed_missions(context: CityContext, player_id: int) -> list[int]:
    runs = context.store.runs.rows
    return sorted(runs["mission"][(runs["player"] == player_id) & runs["passed"]].tolist())


def is_running(context: CityContext, mission: int) -> bool:
    runs = context.store.runs.rows
    return bool(((runs["mission"] == mission) & ~runs["passed"]).any())


def pass_mission(context: CityContext, player_id: int) -> None:
    """Pay the player and each player of its party."""
    run, player, people = run_of(context, player_id), context.person(player_id), context.people
    assert run
    assert player
    mission = context.fixtures.missions[run.mission]
    in_party = (people["party"] == player.party) & (people["kind"] == PLAYER) & bool(player.party)
    for member in context.people_where(in_party | (people["id"] == player_id)):
        earn(member, mission.reward)
        context.report(MissionEnded(context.tick, member.id, mission.name, True, "", mission.reward))
    run.passed = run.mission not in passed_missions(context, player_id)
    _end(context, player_id)


def fail_mission(context: CityContext, player_id: int, reason: str) -> None:
    if run := run_of(context, player_id):
        name = context.fixtures.missions[run.mission].name
        context.report(MissionEnded(context.tick, player_id, name, False, reason, 0))
        _end(context, player_id)


def _end(context: CityContext, player_id: int) -> None:
    """The cast is left to the city, which removes it once it is out of sight."""
    runs, people, cars = context.store.runs, context.people, context.cars
    runs.keep((runs.rows["player"] != player_id) | runs.rows["passed"])
    for person in context.people_where(people["cast_for"] == player_id):
        person.cast_for, person.quarry, person.errand = NOBODY, NOBODY, NO_ERRAND
    cars["cast_for"][cars["cast_for"] == player_id] = NOBODY
    if player := context.person(player_id):
        player.at_marker = True
