"""Puts the engine's force through the driven axles, which spin when asked for more than they can bear."""

import math
from typing import NamedTuple

from fishtail.compute.elementary import exp
from fishtail.compute.kernels import kernel
from fishtail.compute.vectors import clamp
from fishtail.vehicle.chassis import Chassis
from fishtail.vehicle.pedals import Pedals
from fishtail.vehicle.tables import VehicleParams, VehicleState

_RESERVED_FOR_DRIVE = 0.25  # of the friction circle, however hard the axle corners
_FULL_SPIN_EXCESS = 0.4  # demand over the budget at which the spin is complete
_SPINNING_TRACTION = 0.5  # so that feathering the throttle beats flooring it
_SPIN_TIME = 0.05  # s, for the wheels' inertia; without it the spin flickers from tick to tick


class Traction(NamedTuple):
    """An axle's friction circle on the last tick, and what cornering took of it."""

    circle: float
    cornering: float


@kernel
def drive_axles(
    chassis: Chassis, vehicle: VehicleState, tuning: VehicleParams, pedals: Pedals, dt: float
) -> tuple[float, float]:
    """Update the wheelspin, and return the force that reaches the road at the front and at the rear."""
    front, rear = _traction(chassis)
    front_demand = pedals.engine * tuning.front_drive_share
    rear_demand = 0.0 if pedals.handbrake else pedals.engine - front_demand
    vehicle.wheelspin_front, front_force = _drive_axle(
        front_demand, front, vehicle.wheelspin_front, vehicle.boosting, dt
    )
    vehicle.wheelspin_rear, rear_force = _drive_axle(
        rear_demand, rear, vehicle.wheelspin_rear, vehicle.boosting, dt
    )
    return front_force, rear_force


@kernel
def _traction(chassis: Chassis) -> tuple[Traction, Traction]:
    front, rear = Traction(0.0, 0.0), Traction(0.0, 0.0)
    for i in range(len(chassis.wheels)):
        wheel = chassis.wheels[i]
        if chassis.mounts[i].front:
            front = Traction(front.circle + wheel.force_limit, front.cornering + wheel.side_force)
        else:
            rear = Traction(rear.circle + wheel.force_limit, rear.cornering + wheel.side_force)
    return front, rear


@kernel
def _drive_axle(
    demand: float, traction: Traction, wheelspin: float, boosting: bool, dt: float
) -> tuple[float, float]:
    if demand == 0.0 or traction.circle == 0.0:
        return 0.0, demand
    circle, cornering = traction
    squared_budget = max(circle**2 - cornering**2, (_RESERVED_FOR_DRIVE * circle) ** 2)
    if demand**2 <= squared_budget and wheelspin < 0.01:
        return 0.0, demand
    budget = math.sqrt(squared_budget)
    target = clamp((abs(demand) / budget - 1.0) / _FULL_SPIN_EXCESS, 0.0, 1.0)
    wheelspin += (target - wheelspin) * (1.0 - exp(-dt / _SPIN_TIME))
    # Boost costs side grip but never pace.
    usable = budget if boosting else budget * (1.0 - (1.0 - _SPINNING_TRACTION) * wheelspin)
    return wheelspin, clamp(demand, -usable, usable)
