"""Whose controls a vehicle answers: its player's, or nobody's if it is wrecked or its driver is dead."""

import numpy as np

from fishtail.city.context import CityContext
from fishtail.city.state.tables import SIT
from fishtail.vehicle.tables import AUTOMATIC_GEAR, Controls

_HANDBRAKE_ONLY = Controls.table(1)
_HANDBRAKE_ONLY["handbrake"], _HANDBRAKE_ONLY["gear"] = 1.0, AUTOMATIC_GEAR


def take_the_wheel(core: CityContext) -> None:
    people, controls = core.people, core.body_store.controls.rows
    at_wheel = (people["act"] == SIT) & (people["seat"] == 0)
    dead = core.cars["health"] <= 0.0
    for person in core.people_where(at_wheel & (people["manual"] | (people["health"] <= 0.0))):
        index, is_moving = core.body_store.entries[person.vehicle].index, bool(person.move_x or person.move_y)
        dead[index] |= person.health <= 0.0
        # A `move` of zero is sent once, so that a program may use the vehicle's own controls instead.
        if is_moving or person.forwarding:
            controls["throttle"][index], controls["steer"][index] = person.move_x, person.move_y
        person.forwarding = is_moving
    if len(indices := np.flatnonzero(dead & (core.cars["id"] > 0))):
        core.held_controls = (indices, controls[indices])
        controls[indices] = _HANDBRAKE_ONLY
        core.body_store.vehicles.rows["parked"][indices] = True


def hand_back(core: CityContext) -> None:
    """Controls hold until they are set again, so a repaired vehicle finds them as they were."""
    if core.held_controls:
        indices, held = core.held_controls
        core.body_store.controls.rows[indices] = core.body_store.accepted_controls.rows[indices] = held
        core.held_controls = None
