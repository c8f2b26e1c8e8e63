"""The pedals that give a wanted force."""

import math

from fishtail.compute.kernels import kernel
from fishtail.compute.records import Table
from fishtail.compute.vectors import clamp
from fishtail.vehicle.pedals import PURSUIT_ENGINE, top_speed_of
from fishtail.vehicle.tables import BodyParams, Controls, Model, State, VehicleParams, WheelState


@kernel
def safe_deceleration(
    vehicle_params: VehicleParams, params: BodyParams, wheels: Table[WheelState], gravity: float
) -> float:
    """A deceleration that the car can reach even while it corners."""
    grip = 0.0
    for i in range(len(wheels)):
        grip += wheels[i].force_limit
    return max(
        0.35
        * min(vehicle_params.brake_force, grip)
        * params.inverse_mass
        * (0.6 if vehicle_params.towing else 1.0),
        0.1 * gravity,
        0.1,
    )


@kernel
def set_pedals(
    model: Model,
    state: State,
    index: int,
    controls: Controls,
    force: float,
    speed: float,
    reversing: bool,
    traction: float,
) -> None:
    """Set the pedals for `force`. The throttle is never exactly 0, which would apply engine braking."""
    vehicle_params, vehicle = model.vehicles[index], state.vehicles[index]
    direction = -1.0 if reversing else 1.0
    controls.throttle, controls.brake = direction * 1e-6, 0.0
    if force * direction <= 0.0 or speed * direction < -0.5:
        controls.brake = min(abs(force) / max(vehicle_params.brake_force, 1e-6), 1.0)
        return
    engine = vehicle_params.engine_force * (PURSUIT_ENGINE if vehicle.pursuit else 1.0)
    engine *= max(1.0 - (speed / top_speed_of(vehicle, vehicle_params, 0)) ** 2, 0.01)
    engine = vehicle.pull if vehicle_params.sim else vehicle_params.reverse_force if reversing else engine
    usable = min(abs(force), traction * _traction_limit(model, state, vehicle_params))
    controls.throttle = direction * clamp(usable / max(engine, 1e-6), 1e-6, 1.0)


@kernel
def _traction_limit(model: Model, state: State, vehicle_params: VehicleParams) -> float:
    """The largest engine force that spins neither axle."""
    params, limit = model.bodies[vehicle_params.body], math.inf
    for front in (True, False):
        share = vehicle_params.front_drive_share if front else 1.0 - vehicle_params.front_drive_share
        circle = cornering = 0.0
        for i in range(params.first_wheel, params.first_wheel + params.wheel_count if share else 0):
            if model.wheels[i].front == front:
                circle, cornering = (
                    circle + state.wheels[i].force_limit,
                    cornering + state.wheels[i].side_force,
                )
        if circle:
            limit = min(limit, math.sqrt(max(circle**2 - cornering**2, (circle / 4) ** 2)) / share)
    return limit
