"""One compiled scan that finds which systems have work, so that a tick can skip the others.

Most systems are idle on most ticks, and each would spend several NumPy calls to find that out. A flag may be
set needlessly, but must be set whenever its system would change anything.
"""

from typing import Any

from fishtail.city.context import CityContext
from fishtail.city.damage.crashes import IMPACT_ACCELERATION
from fishtail.city.people.lifecycle import KILL_DEPTH
from fishtail.city.state.tables import (
    CLIMB,
    DOWN,
    ENTER,
    EXIT,
    NOBODY,
    SIT,
    CarState,
    CityTables,
    MoveResult,
    PersonState,
)
from fishtail.compute.kernels import bound_on_first_call, entry_kernel, kernel
from fishtail.compute.records import Table
from fishtail.compute.vectors import length, vec

ALWAYS, EVENTS = 0, -1  # these need no scan
LIFTS, SEATS, LADDERS, COVER, WEAPONS, DRIVING = (1 << bit for bit in range(6))
CRASHES, NAILS, CAR_HITS, FALLS, PROJECTILES, FIRE, RECOVERY = (1 << bit for bit in range(6, 13))

_ROUNDING_MARGIN = 0.99


def pending_work(context: CityContext) -> int:
    """The flags of the systems that may have work now."""
    store, fixtures = context.store, context.fixtures
    work: int = _scan_tables(context.tables, store.cars.rows, context.move_results)
    return (
        work
        | (LIFTS if fixtures.lifts else 0)
        | (CRASHES if context.events else 0)
        | (NAILS if len(store.strips.rows) else 0)
        | (PROJECTILES if len(store.missiles.rows) else 0)
        | (FIRE if len(fixtures.pools) else 0)
    )


@entry_kernel
def scan_tables(tables: CityTables, cars: Table[CarState], results: Table[MoveResult]) -> int:
    rules, work = tables.rules[0], 0
    for person in tables.people:
        work |= _work_for(person)
    for result in results:
        work |= CAR_HITS * (result.closing_speed > rules.knockdown_speed)
        work |= FALLS * (result.fall_speed > 0.0 or result.in_lava)
    for car in cars:
        if car.id != NOBODY:
            work |= DRIVING * (car.health <= 0.0)
            work |= CRASHES * (car.jolt_ticks > 0)
            work |= FIRE * (car.burning or car.in_water or car.health <= rules.fire_health)
    impact = _ROUNDING_MARGIN * IMPACT_ACCELERATION * tables.options[0].dt
    for body in tables.bodies:
        work |= CRASHES * (length(vec(body.velocity) - vec(body.previous_velocity)) > impact)
    return work


@kernel
def _work_for(person: PersonState) -> int:
    is_dead, is_seated = person.health <= 0.0, person.act == SIT
    has_input = person.manual and (person.forwarding or person.move_x != 0.0 or person.move_y != 0.0)
    return (
        SEATS * (person.interact_pressed or EXIT <= person.act <= ENTER or (is_seated and is_dead))
        | LADDERS * (person.act == CLIMB)
        | COVER * (person.cover_pressed or person.covered)
        | WEAPONS * (person.fire or person.fire_pressed or person.fuse_tick > 0)
        | DRIVING * (is_seated and (is_dead or has_input))
        | RECOVERY * (is_dead or person.act == DOWN or person.position[2] < person.post[2] - KILL_DEPTH)
    )


_scan_tables: Any = bound_on_first_call(scan_tables)
