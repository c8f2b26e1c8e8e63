"""Forwards a driver's input to its vehicle, and brakes wrecks and vehicles with dead drivers."""

import numpy as np

from fishtail.city.context import CityContext
from fishtail.city.state.tables import SIT
from fishtail.vehicle.tables import AUTOMATIC_GEAR, Controls

_HANDBRAKE_ONLY = Controls.table(1)
_HANDBRAKE_ONLY["handbrake"], _HANDBRAKE_ONLY["gear"] = 1.0, AUTOMATIC_GEAR


def apply_driver_controls(context: CityContext) -> None:
    people, controls = context.people, context.body_store.controls.rows
    at_wheel = (people["act"] == SIT) & (people["seat"] == 0)
    dead = context.cars["health"] <= 0.0
    for person in context.people_where(at_wheel & (people["manual"] | (people["health"] <= 0.0))):
        index, is_moving = (
            context.body_store.entries[person.vehicle].index,
            bool(person.move_x or person.move_y),
        )
        dead[index] |= person.health <= 0.0
        # A `move` of zero is sent once, so that a program may use the vehicle's own controls instead.
        if is_moving or person.forwarding:
            controls["throttle"][index], controls["steer"][index] = person.move_x, person.move_y
        person.forwarding = is_moving
    if len(indices := np.flatnonzero(dead & (context.cars["id"] > 0))):
        context.overridden_controls = (indices, controls[indices])
        controls[indices] = _HANDBRAKE_ONLY
        context.body_store.vehicles.rows["parked"][indices] = True


def restore_controls(context: CityContext) -> None:
    """Undo the braking override, so that a repaired vehicle has the controls that were last set."""
    if context.overridden_controls:
        indices, held = context.overridden_controls
        context.body_store.controls.rows[indices] = context.body_store.accepted_controls.rows[indices] = held
        context.overridden_controls = None
