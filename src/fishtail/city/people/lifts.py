"""Lifts: platforms whose height is a function of the tick."""

import itertools
import math

from fishtail.city.context import CityContext
from fishtail.city.rules import Rules
from fishtail.city.state.row_view import row_at
from fishtail.level.fixtures import Lift
from fishtail.vehicle.tables import BodyState
from fishtail.world.commands import AddPlatform
from fishtail.world.storage.entries import PlatformSpec

_DECK_THICKNESS = 0.2  # m


def add_lifts(context: CityContext) -> None:
    for lift in context.fixtures.lifts:
        row = context.store.add_rows("lifts")
        context.store.tables["lifts"].rows["platform"][row] = context.simulation.next_id
        spec = PlatformSpec(
            (lift.size[0], lift.size[1], _DECK_THICKNESS), context.level.surface_id("concrete")
        )
        context.submit(AddPlatform(spec, (*lift.at[:2], _height(lift, context.rules, 0.0)), lift.heading))


def update_lifts(context: CityContext) -> None:
    platforms = context.store.tables["lifts"].rows["platform"].tolist()
    for lift, platform in zip(context.fixtures.lifts, platforms, strict=True):
        if platform in context.body_store.entries:
            body = row_at(BodyState, context.body_store.bodies, context.body_store.row_of(platform))
            start, end = (
                _height(lift, context.rules, tick * context.dt) for tick in (context.tick - 1, context.tick)
            )
            body.position[2], body.velocity[2] = start, (end - start) * context.hz


def _height(lift: Lift, rules: Rules, time: float) -> float:
    """The height of the deck's centre. The lift waits at each stop, going up and coming down."""
    stops = (*lift.stops, *lift.stops[-2::-1])
    time %= (len(stops) - 1) * rules.lift_wait + 2 * (lift.stops[-1] - lift.stops[0]) / rules.lift_speed
    top = stops[0]
    for here, there in itertools.pairwise(stops):
        travel = min(max(time - rules.lift_wait, 0.0) * rules.lift_speed, abs(there - here))
        top = here + math.copysign(travel, there - here)
        time -= rules.lift_wait + abs(there - here) / rules.lift_speed
        if time < 0.0:
            break
    return lift.at[2] + top - _DECK_THICKNESS / 2
