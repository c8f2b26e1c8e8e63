"""Arcade handling for pseudo-3D and top-down racers, in plain Python.

>>> car = create_vehicle(frame="road", spec=PRESETS["out_run_car"]())
>>> events = car.step(DriveInput(throttle=1), RoadEnv(curvature=0))
"""

import sys
from types import ModuleType

from fishtail.retro.checks import Vec2
from fishtail.retro.contacts import Contact, ContactBody
from fishtail.retro.curves import Curve, curve_max, eval_curve, scale_curve
from fishtail.retro.events import ContactResult, VehicleEvent
from fishtail.retro.inputs import (
    DriveInput,
    PlanarEnv,
    PlanarPose,
    PlanarRamp,
    RoadDrop,
    RoadEnv,
    RoadPose,
    RoadRamp,
    RoadWall,
    RoadWalls,
    SurfaceBand,
)
from fishtail.retro.planning import corner_speed, route_curvature, steer_toward, stopping_distance
from fishtail.retro.presets import PRESETS, PresetName
from fishtail.retro.snapshots import VehicleSnapshot
from fishtail.retro.spec import (
    AirSpec,
    Assist,
    BikeSpec,
    BoostSpec,
    BrakeSpec,
    FallSpec,
    GearboxSpec,
    GearSpec,
    GripSpec,
    ImpactSpec,
    LandingSpec,
    ResistSpec,
    ReverseSpec,
    RoadSpec,
    SpinSpec,
    SteerSpec,
    ThrottleSpec,
    TipSpec,
    VehicleSpec,
)
from fishtail.retro.spec_reader import load_spec
from fishtail.retro.state import VehicleState
from fishtail.retro.surfaces import SURFACES, SurfaceRef, SurfaceSpec
from fishtail.retro.tuning import (
    ASSISTS,
    REFERENCE_CURVATURE,
    calibrate_curve_push,
    scale_spec,
    upgrade_spec,
    with_assist,
)
from fishtail.retro.vehicle import Vehicle, VehicleOptions, create_vehicle, resolve_vehicles

__all__ = [
    "ASSISTS",
    "PRESETS",
    "REFERENCE_CURVATURE",
    "SURFACES",
    "AirSpec",
    "Assist",
    "BikeSpec",
    "BoostSpec",
    "BrakeSpec",
    "Contact",
    "ContactBody",
    "ContactResult",
    "Curve",
    "DriveInput",
    "FallSpec",
    "GearSpec",
    "GearboxSpec",
    "GripSpec",
    "ImpactSpec",
    "LandingSpec",
    "PlanarEnv",
    "PlanarPose",
    "PlanarRamp",
    "PresetName",
    "ResistSpec",
    "ReverseSpec",
    "RoadDrop",
    "RoadEnv",
    "RoadPose",
    "RoadRamp",
    "RoadSpec",
    "RoadWall",
    "RoadWalls",
    "SpinSpec",
    "SteerSpec",
    "SurfaceBand",
    "SurfaceRef",
    "SurfaceSpec",
    "ThrottleSpec",
    "TipSpec",
    "Vec2",
    "Vehicle",
    "VehicleEvent",
    "VehicleOptions",
    "VehicleSnapshot",
    "VehicleSpec",
    "VehicleState",
    "calibrate_curve_push",
    "corner_speed",
    "create_vehicle",
    "curve_max",
    "eval_curve",
    "load_spec",
    "resolve_vehicles",
    "route_curvature",
    "scale_curve",
    "scale_spec",
    "steer_toward",
    "stopping_distance",
    "upgrade_spec",
    "vehicle_handling",
    "with_assist",
]


def vehicle_handling() -> ModuleType:
    """This whole interface as one object, for an engine that installs its parts by calling them."""
    return sys.modules[__name__]
