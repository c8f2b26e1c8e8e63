"""Runs whose hashes must be the same on every machine.

Run this to print them. After a change that is meant to alter the physics, send that to `golden.json`.
"""

import hashlib
import json

import fishtail as ft
from fishtail.compute.elementary import cos, sin
from fishtail.level.built_in.catalogue import BUILT_IN_LEVELS
from fishtail.level.stored_level import level_digest
from fishtail.spec.loading import vehicle_names
from fishtail.vehicle.parameters import blueprint_of


def pile_up():
    world, names = (
        ft.World("flat"),
        [name for name in vehicle_names() if ft.load_vehicle(name).model == "street"],
    )
    for number, name in enumerate(names):
        angle = number * 6.283 / len(names)
        world.spawn(name, (-45 * cos(angle), -45 * sin(angle)), angle, speed=18).drive(throttle=1)
    for number, shape in enumerate(("box", "barrel", "ball", "cone", "capsule") * 3):
        world.add_prop((number % 5 * 1.5 - 3, number // 5 * 1.5), shape=shape)
    assert sum(isinstance(event, ft.Collision) for event in world.step(420)) > 30
    return world.state_hash()


def stunts():
    world = ft.World("stunt-park")
    for name in ("pickup", "buggy", "semi"):
        world.spawn(name).drive(throttle=1, steer=0.02)
    tow = world.spawn("suv", (-150, -150))
    tow.hitch(world.spawn_trailer("caravan", (tow.position[0] - 30, tow.position[1])))
    for _ in range(60):
        tow.drive(throttle=0.7, steer=0.2 - tow.heading)  # A program's own steering reads the same angles.
        world.step(10)
    return world.state_hash()


def sim_race():
    world = ft.World("oval")
    cars = [world.spawn(name) for name in ("gt", "rally", "electric", "formula-student")]
    world.add_system(ft.Race(cars, grid=True))
    for number, car in enumerate(cars):
        world.add_system(ft.Pilot(car, racing=number > 0))
    world.step(1200)
    assert min(car.speed for car in cars) > 15
    return world.state_hash()


def city():
    town = ft.City("town", rules={"wanted": True})
    town.populate(traffic=24, pedestrians=80)
    player = town.spawn_person((45, 20))
    player.give("grenade")
    player.give("rifle")
    player.heat = 100
    town.spawn("taxi", (45, 32)).ignite(by=player)
    kinds = set()
    for second in range(20):
        player.select("grenade" if second % 4 == 3 else "rifle")
        player.control((0, 1 - second % 2 * 2), aim=0.7 * second, fire=second % 4 != 0)
        kinds |= {type(event) for event in town.step(60)}
    assert {ft.Shot, ft.Exploded} <= kinds
    return town.state_hash()


def specs():
    blueprints = (blueprint_of(ft.load_vehicle(name)) for name in vehicle_names())
    tables = (part for blueprint in blueprints for part in blueprint if hasattr(part, "tobytes"))
    return hashlib.sha256(b"".join(table.tobytes() for table in tables)).hexdigest()[:32]


def hashes():
    levels = {
        f"level {name}": level_digest(ft.load_level(name)).hex()[:32]
        for name in (*BUILT_IN_LEVELS, "random-7")
    }
    return levels | {scene.__name__: scene() for scene in (specs, pile_up, stunts, sim_race, city)}


if __name__ == "__main__":
    print(json.dumps(hashes(), indent=1))
