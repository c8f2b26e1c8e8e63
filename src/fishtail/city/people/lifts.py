"""Lifts: platforms whose height follows from the tick alone."""

import itertools
import math

from fishtail.city.context import CityContext
from fishtail.city.rules import Rules
from fishtail.city.state.row_view import row_at
from fishtail.level.fixtures import Lift
from fishtail.vehicle.tables import BodyState
from fishtail.world.commands import AddPlatform
from fishtail.world.storage.entries import PlatformSpec

_DECK = 0.2  # m thick


def add_lifts(core: CityContext) -> None:
    for lift in core.layout.lifts:
        row = core.store.add_rows("lifts")
        core.store.tables["lifts"].rows["platform"][row] = core.simulation.next_id
        spec = PlatformSpec((lift.size[0], lift.size[1], _DECK), core.level.surface_id("concrete"))
        core.submit(AddPlatform(spec, (*lift.at[:2], _height(lift, core.rules, 0.0)), lift.heading))


def run_lifts(core: CityContext) -> None:
    platforms = core.store.tables["lifts"].rows["platform"].tolist()
    for lift, platform in zip(core.layout.lifts, platforms, strict=True):
        if platform in core.body_store.entries:
            body = row_at(BodyState, core.body_store.bodies, core.body_store.row_of(platform))
            start, end = (_height(lift, core.rules, tick * core.dt) for tick in (core.tick - 1, core.tick))
            body.position[2], body.velocity[2] = start, (end - start) * core.hz


def _height(lift: Lift, rules: Rules, time: float) -> float:
    """Of the deck's middle. It waits at each stop, on the way up and on the way back."""
    calls = (*lift.stops, *lift.stops[-2::-1])
    time %= (len(calls) - 1) * rules.lift_wait + 2 * (lift.stops[-1] - lift.stops[0]) / rules.lift_speed
    top = calls[0]
    for here, there in itertools.pairwise(calls):
        travel = min(max(time - rules.lift_wait, 0.0) * rules.lift_speed, abs(there - here))
        top = here + math.copysign(travel, there - here)
        time -= rules.lift_wait + abs(there - here) / rules.lift_speed
        if time < 0.0:
            break
    return lift.at[2] + top - _DECK / 2
