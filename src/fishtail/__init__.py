"""Vehicle physics for Python games and driving agents.

Names load when first used, so that `fishtail.retro` and the command's help do not need Numba.
"""

import importlib
from typing import TYPE_CHECKING, Any

from fishtail.common.garbage import collector_paused

if TYPE_CHECKING:
    from fishtail.bench import fit, fit_log, measure, sweep
    from fishtail.city.city import City
    from fishtail.city.missions.goal import Goal
    from fishtail.city.person import Person
    from fishtail.city.rules import Rules
    from fishtail.city.seats.interaction import Interaction
    from fishtail.city.vehicle import CityVehicle
    from fishtail.city.weapon_definitions import Weapon
    from fishtail.common.errors import (
        FileError,
        FishtailError,
        HandleError,
        InputError,
        LevelError,
        NetError,
        SimulationError,
        SpecError,
    )
    from fishtail.level.built_in.random_circuit import random_circuit
    from fishtail.level.fixtures import (
        Dummy,
        Garage,
        Ladder,
        Lift,
        Mission,
        NailStrip,
        Pickup,
        Pool,
        SafeZone,
        Spawner,
        Street,
    )
    from fishtail.level.importers.mesh_shapes import load_shapes
    from fishtail.level.joints import LevelJoint
    from fishtail.level.level import Level, Marker
    from fishtail.level.loading import level_names, load_level
    from fishtail.level.mission_steps import MissionStep
    from fishtail.level.parts import Box, Escalator, Heights, Mesh, Plane, Wedge
    from fishtail.level.props import LevelProp
    from fishtail.level.routes import Route
    from fishtail.level.surfaces import Surface
    from fishtail.net.client.client import Client
    from fishtail.net.server.server import Server
    from fishtail.pilot.directing.director import Director
    from fishtail.pilot.pilot import Pilot
    from fishtail.preparing.prepare import prepare
    from fishtail.race.race import Race, RaceStatus
    from fishtail.spec.chassis import TrailerSpec
    from fishtail.spec.compounds import Shape
    from fishtail.spec.loading import load_vehicle, vehicle_names
    from fishtail.spec.trailers import load_trailer
    from fishtail.spec.tyre import Tyre
    from fishtail.spec.tyre_files import load_tyre
    from fishtail.spec.vehicle import VehicleSpec
    from fishtail.vehicle.tables import LEVEL_ID
    from fishtail.world.batch.batch import Batch
    from fishtail.world.city_events import (
        Arrested,
        Carjacked,
        CaughtFire,
        Crashed,
        CrimeReported,
        Died,
        Exploded,
        Garaged,
        GotIn,
        GotOut,
        Hurt,
        KnockedDown,
        MissionAdvanced,
        MissionEnded,
        PickedUp,
        Respawned,
        Resprayed,
        Shot,
        Stowed,
        TyreBurst,
        Wrecked,
    )
    from fishtail.world.events import (
        ClassChanged,
        Collision,
        Decision,
        JointBroke,
        Landed,
        VehicleReset,
        ZoneEntered,
        ZoneLeft,
    )
    from fishtail.world.files.recording import Recording
    from fishtail.world.files.snapshot import Snapshot
    from fishtail.world.handles import Platform, Prop, Trailer, Wheel
    from fishtail.world.joint import Joint
    from fishtail.world.race_events import (
        ConeDown,
        CornerCut,
        LapCompleted,
        RaceFinished,
        RaceStarted,
        SectorCompleted,
        WrongWay,
    )
    from fishtail.world.sensors.motion import Gps, Imu, WheelSpeeds
    from fishtail.world.sensors.ranging import Camera, Grid, Lidar
    from fishtail.world.telemetry_log import Telemetry
    from fishtail.world.vehicle import Vehicle
    from fishtail.world.world import World
    from fishtail.world.worlds.linearisation import linearise
    from fishtail.world.worlds.worlds import Worlds

__all__ = [
    "LEVEL_ID",
    "Arrested",
    "Batch",
    "Box",
    "Camera",
    "Carjacked",
    "CaughtFire",
    "City",
    "CityVehicle",
    "ClassChanged",
    "Client",
    "Collision",
    "ConeDown",
    "CornerCut",
    "Crashed",
    "CrimeReported",
    "Decision",
    "Died",
    "Director",
    "Dummy",
    "Escalator",
    "Exploded",
    "FileError",
    "FishtailError",
    "Garage",
    "Garaged",
    "Goal",
    "GotIn",
    "GotOut",
    "Gps",
    "Grid",
    "HandleError",
    "Heights",
    "Hurt",
    "Imu",
    "InputError",
    "Interaction",
    "Joint",
    "JointBroke",
    "KnockedDown",
    "Ladder",
    "Landed",
    "LapCompleted",
    "Level",
    "LevelError",
    "LevelJoint",
    "LevelProp",
    "Lidar",
    "Lift",
    "Marker",
    "Mesh",
    "Mission",
    "MissionAdvanced",
    "MissionEnded",
    "MissionStep",
    "NailStrip",
    "NetError",
    "Person",
    "PickedUp",
    "Pickup",
    "Pilot",
    "Plane",
    "Platform",
    "Pool",
    "Prop",
    "Race",
    "RaceFinished",
    "RaceStarted",
    "RaceStatus",
    "Recording",
    "Respawned",
    "Resprayed",
    "Route",
    "Rules",
    "SafeZone",
    "SectorCompleted",
    "Server",
    "Shape",
    "Shot",
    "SimulationError",
    "Snapshot",
    "Spawner",
    "SpecError",
    "Stowed",
    "Street",
    "Surface",
    "Telemetry",
    "Trailer",
    "TrailerSpec",
    "Tyre",
    "TyreBurst",
    "Vehicle",
    "VehicleReset",
    "VehicleSpec",
    "Weapon",
    "Wedge",
    "Wheel",
    "WheelSpeeds",
    "World",
    "Worlds",
    "Wrecked",
    "WrongWay",
    "ZoneEntered",
    "ZoneLeft",
    "fit",
    "fit_log",
    "level_names",
    "linearise",
    "load_level",
    "load_shapes",
    "load_trailer",
    "load_tyre",
    "load_vehicle",
    "measure",
    "prepare",
    "random_circuit",
    "sweep",
    "vehicle_names",
]

_MODULES = {
    "city.city": ["City"],
    "city.missions.goal": ["Goal"],
    "level.mission_steps": ["MissionStep"],
    "city.person": ["Person"],
    "city.rules": ["Rules"],
    "city.vehicle": ["CityVehicle"],
    "city.weapon_definitions": ["Weapon"],
    "city.seats.interaction": ["Interaction"],
    "level.fixtures": [
        "Dummy",
        "Ladder",
        "Lift",
        "NailStrip",
        "Pool",
        "SafeZone",
        "Spawner",
        "Street",
        "Garage",
        "Mission",
        "Pickup",
    ],
    "world.city_events": [
        "Arrested",
        "CrimeReported",
        "Garaged",
        "MissionAdvanced",
        "MissionEnded",
        "PickedUp",
        "Resprayed",
        "Stowed",
        "Carjacked",
        "CaughtFire",
        "Crashed",
        "Died",
        "Exploded",
        "GotIn",
        "GotOut",
        "Hurt",
        "KnockedDown",
        "Respawned",
        "Shot",
        "TyreBurst",
        "Wrecked",
    ],
    "bench": ["fit", "fit_log", "measure", "sweep"],
    "common.errors": [
        "FishtailError",
        "FileError",
        "HandleError",
        "InputError",
        "LevelError",
        "NetError",
        "SimulationError",
        "SpecError",
    ],
    "spec.loading": ["load_vehicle", "vehicle_names"],
    "spec.chassis": ["TrailerSpec"],
    "spec.trailers": ["load_trailer"],
    "spec.tyre": ["Tyre"],
    "spec.tyre_files": ["load_tyre"],
    "spec.vehicle": ["VehicleSpec"],
    "level.level": ["Level", "Marker"],
    "level.loading": ["level_names", "load_level"],
    "level.parts": ["Box", "Escalator", "Heights", "Mesh", "Plane", "Wedge"],
    "level.props": ["LevelProp"],
    "level.routes": ["Route"],
    "level.surfaces": ["Surface"],
    "net.client.client": ["Client"],
    "net.server.server": ["Server"],
    "pilot.directing.director": ["Director"],
    "pilot.pilot": ["Pilot"],
    "preparing.prepare": ["prepare"],
    "race.race": ["Race", "RaceStatus"],
    "level.built_in.random_circuit": ["random_circuit"],
    "world.race_events": [
        "ConeDown",
        "CornerCut",
        "LapCompleted",
        "RaceFinished",
        "RaceStarted",
        "SectorCompleted",
        "WrongWay",
    ],
    "vehicle.tables": ["LEVEL_ID"],
    "world.batch.batch": ["Batch"],
    "world.events": [
        "ClassChanged",
        "Collision",
        "Decision",
        "JointBroke",
        "Landed",
        "VehicleReset",
        "ZoneEntered",
        "ZoneLeft",
    ],
    "world.handles": ["Platform", "Prop", "Trailer", "Wheel"],
    "world.files.recording": ["Recording"],
    "world.files.snapshot": ["Snapshot"],
    "world.telemetry_log": ["Telemetry"],
    "world.vehicle": ["Vehicle"],
    "world.world": ["World"],
    "spec.compounds": ["Shape"],
    "level.importers.mesh_shapes": ["load_shapes"],
    "world.joint": ["Joint"],
    "level.joints": ["LevelJoint"],
    "world.worlds.worlds": ["Worlds"],
    "world.worlds.linearisation": ["linearise"],
    "world.sensors.ranging": ["Camera", "Grid", "Lidar"],
    "world.sensors.motion": ["Gps", "Imu", "WheelSpeeds"],
}


def __getattr__(name: str) -> Any:
    if name == "__version__":
        from fishtail.common.release import release

        return release()
    for module, names in _MODULES.items():
        if name in names:
            with collector_paused():
                globals()[name] = getattr(importlib.import_module(f"fishtail.{module}"), name)
            return globals()[name]
    raise AttributeError(f"module 'fishtail' has no attribute {name!r}")


def __dir__() -> list[str]:
    return sorted(__all__)
