"""Compiles the kernels that the tick calls by their addresses, and notes those in a model's options."""

from typing import Any

from fishtail.collision.terrain import Terrain
from fishtail.compute.kernels import address_of
from fishtail.engine.islands import step_contacts
from fishtail.engine.tables import Awake, Scene
from fishtail.engine.trailers import roll_trailers
from fishtail.engine.vehicles import drive_vehicles
from fishtail.engine.water import float_props, float_vehicles
from fishtail.vehicle.sim.car import drive_sim_car, drive_sim_vehicle
from fishtail.vehicle.tables import TRAILER, Model, Scratch, State


def link_vehicles(model: Model, terrain: Terrain, state: State, scratch: Scratch, awake: Awake) -> None:
    """Call before a tick, and again whenever a `sim` vehicle may have been added."""
    tables: Any = model
    options = tables.options[0]
    if not options["vehicles_step"]:
        options["vehicles_step"] = address_of(drive_vehicles, model, terrain, state, scratch, awake)
    for name, step, is_car in (("sim_step", drive_sim_vehicle, False), ("sim_car_step", drive_sim_car, True)):
        if not options[name] and (tables.vehicles["sim"] & (tables.vehicles["is_car"] == is_car)).any():
            options[name] = address_of(step, model, state, scratch, terrain, awake.decks, 0)
    if len(terrain.pools) and not options["wading_step"]:
        options["wading_step"] = address_of(float_vehicles, model, terrain, state, awake)


def link_scene(model: Model, terrain: Terrain, state: State, scratch: Scratch, scene: Scene) -> None:
    """Call before a world's tick, and again whenever a loose trailer may have been added."""
    tables: Any = model
    options = tables.options[0]
    if len(terrain.pools) and not options["floating_step"]:
        options["floating_step"] = address_of(float_props, model, terrain, state, scene)
    if (
        not options["trailers_step"]
        and ((tables.bodies["kind"] == TRAILER) & (tables.bodies["key"] % 2 == 0)).any()
    ):
        options["trailers_step"] = address_of(roll_trailers, model, terrain, state, scratch, scene)


def link_contacts(model: Model, terrain: Terrain, state: State, scene: Scene) -> None:
    tables: Any = model
    tables.options["contacts_step"] = address_of(step_contacts, model, terrain, state, scene, False)
