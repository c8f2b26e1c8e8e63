"""Vehicles for top-down tracks."""

from fishtail.retro.presets.parts import by_kmh, car, kmh, low_and_high, one_gear, steering
from fishtail.retro.spec import AirSpec, BoostSpec, GripSpec, LandingSpec, ReverseSpec, VehicleSpec
from fishtail.retro.surfaces import SURFACES

_REVERSE = ReverseSpec(accel=11.0, top=kmh(35))
_AT_HOME = {"grip": 1.0, "traction": 1.0, "drag": 0.0, "top_speed": 1.0, "damping": 1.0}


def super_sprint_car() -> VehicleSpec:
    """Turns on the spot and slides through every corner. A hard hit wrecks it."""
    return car(
        "Super Sprint",
        length=3.8,
        width=2.0,
        mass=0.7,
        gearbox=one_gear(140, 19.0, 8.0),
        reverse=_REVERSE,
        resist={"coast": 2.5},
        steer=steering(16, 12, 50).replace(rate=by_kmh((0, 2.2), (30, 3.3), (140, 2.9))),
        grip=GripSpec(
            lateral=34.0,
            understeer=0.55,
            oversteer=0.35,
            align=1.0,
            slide_grip=0.92,
            skid_slip=0.2,
            skid_drag=2.0,
        ),
        spin={"slip": 1.15},
        impact={"crash": 27.0, "restitution": 0.45},
    )


def badlands_car() -> VehicleSpec:
    """Armoured and heavy, for shoving rivals about on dirt."""
    return car(
        "Badlands",
        length=4.2,
        width=2.2,
        mass=1.5,
        gearbox=one_gear(128, 16.0, 7.0),
        brake={"decel": 20.0},
        reverse=_REVERSE,
        steer=steering(12, 11, 50).replace(rate=by_kmh((0, 1.8), (30, 2.9), (128, 2.5))),
        grip=GripSpec(
            lateral=30.0, understeer=0.75, oversteer=0.25, slide_grip=0.9, skid_slip=0.22, skid_drag=2.5
        ),
        spin={"slip": 1.2},
        impact={"crash": 31.0, "restitution": 0.55},
        surfaces={"dirt": _AT_HOME, "sand": {"top_speed": 0.65, "drag": 1.5}},
    )


def super_off_road_truck() -> VehicleSpec:
    """A bouncing stadium truck with a stock of nitros. Nothing wrecks it."""
    return car(
        "Super Off Road",
        length=4.0,
        width=2.3,
        mass=1.3,
        gearbox=one_gear(115, 17.0, 8.0),
        brake={"decel": 16.0},
        reverse=_REVERSE,
        resist={"coast": 2.5},
        boost=BoostSpec(mode="timed", accel=30.0, top=kmh(50), time=0.9, charges=10, cooldown=0.2),
        steer=steering(14, 11, 40).replace(rate=by_kmh((0, 2.0), (25, 3.2), (115, 2.9))),
        grip=GripSpec(
            lateral=27.0, understeer=0.45, oversteer=0.4, align=0.9, slide_grip=0.95, skid_slip=0.25
        ),
        spin={"slip": 1.4},
        air=AirSpec(
            gravity=22.0, steer=0.25, landing=LandingSpec(bounce=0.45, bounce_min=2.5, speed_loss=0.08)
        ),
        impact={"crash": 100.0, "restitution": 0.4},
        surfaces={"dirt": _AT_HOME, "mud": {"top_speed": 0.75}, "grass": {"top_speed": 0.75}},
    )


def spy_hunter_car() -> VehicleSpec:
    """Two gears and planted tyres, for side-swiping at speed. Ice is its weakness."""
    return car(
        "Spy Hunter",
        mass=1.2,
        gearbox=low_and_high(95, 190, 17.0),
        reverse=_REVERSE,
        steer=steering(14, 14, 60, rate=2.4),
        grip=GripSpec(lateral=36.0, understeer=1.0, oversteer=0.08, skid_slip=0.12, skid_drag=1.5),
        road={"damping": 10.0},
        impact={"crash": 30.0, "restitution": 0.6},
        surfaces={"ice": {"grip": 0.15, "damping": 0.18}},
    )


def spy_hunter_boat() -> VehicleSpec:
    """At home on water and aground on everything else. It carves wide, sliding turns."""
    aground = {"offroad": True, "top_speed": 0.25, "drag": 3.0, "rumble": 0.9}
    afloat = {**_AT_HOME, "rumble": 0.1}
    return car(
        "Spy Hunter boat",
        length=5.2,
        width=2.1,
        mass=1.1,
        gearbox=one_gear(150, 15.0, 8.0, over_speed_decel=4.0),
        brake={"decel": 12.0},
        reverse=ReverseSpec(accel=10.0, top=kmh(20)),
        resist={"rolling": 0.5, "aero": 0.002, "coast": 1.5},
        steer=steering(6, 12, 70).replace(rate=by_kmh((0, 0.5), (35, 2.2), (150, 1.9))),
        grip=GripSpec(
            lateral=20.0, understeer=0.35, oversteer=0.5, align=0.95, slide_grip=0.9, skid_slip=0.3
        ),
        road={"damping": 3.0},
        spin={"slip": 1.4},
        air=AirSpec(
            gravity=16.0, steer=0.0, landing=LandingSpec(bounce=0.15, bounce_min=5.0, speed_loss=0.12)
        ),
        surfaces={
            name: afloat if name in ("water", "puddle") else aground for name in SURFACES if name != "oil"
        },
    )
