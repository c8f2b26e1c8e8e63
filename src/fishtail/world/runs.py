"""Drives one vehicle by a script, and keeps count of what happened."""

import math
from collections.abc import Callable
from typing import BinaryIO

import msgspec

from fishtail.world.events import Collision
from fishtail.world.scripts import Script
from fishtail.world.vehicle import Vehicle
from fishtail.world.world import World

_READINGS = (
    *("heading", "pitch", "roll", "speed", "ground_speed", "yaw_rate"),
    *("rear_slip", "wheelspin", "boost_meter"),
)
_CONTROLS = ("throttle", "steer", "brake", "handbrake", "boost")


class Summary(msgspec.Struct):
    vehicle: str
    level: str
    time_s: float
    distance_m: float
    max_speed_kmh: float
    collisions: int
    state_hash: str


def run_script(
    world: World,
    car: Vehicle,
    script: Script,
    ticks: int,
    telemetry: BinaryIO | None,
    progress: Callable[[], object],
) -> Summary:
    """`telemetry` gets a CSV row after each tick: the state then, and the controls that led to it."""
    if telemetry:
        telemetry.write(",".join(("time", "x", "y", "z", *_READINGS, *_CONTROLS)).encode() + b"\n")
    distance, fastest, collisions = 0.0, car.ground_speed, 0
    position = car.position.tolist()
    for _ in range(ticks):
        controls = script.at(world.time)
        car.drive(**controls)
        collisions += sum(isinstance(event, Collision) for event in world.step())
        before, position = position, car.position.tolist()
        distance += math.dist(before[:2], position[:2])
        fastest = max(fastest, car.ground_speed)
        if telemetry:
            row = (
                world.time,
                *position,
                *(getattr(car, name) for name in _READINGS),
                *(controls.get(name, 0) for name in _CONTROLS),
            )
            telemetry.write(",".join(f"{round(value, 6) + 0.0:.6f}" for value in row).encode() + b"\n")
        progress()
    return Summary(
        car.spec.name, world.level.name, world.time, distance, fastest * 3.6, collisions, world.state_hash()
    )
