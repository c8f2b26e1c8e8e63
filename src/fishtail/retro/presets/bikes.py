"""Motorbikes."""

from typing import Any

from fishtail.retro.presets.parts import by_kmh, car, for_road, kmh, one_gear, steering
from fishtail.retro.spec import AirSpec, BikeSpec, BoostSpec, FallSpec, LandingSpec, VehicleSpec


def _bike(name: str, **changes: Any) -> VehicleSpec:
    impact = {"scrape": 1.5, "crash": 16.0}
    return car(name, kind="bike", length=2.1, width=0.8, mass=0.3, impact=impact).replace(**changes)


def arcade_bike() -> VehicleSpec:
    """A racing bike that throws its rider if held at full lean near top speed."""
    bike = BikeSpec(
        max_lean=by_kmh((0, 0.9), (170, 0.9), (280, 0.72)),
        rate=3.2,
        return_rate=4.0,
        counter_steer=0.2,
        fall=FallSpec(lean=0.25, time=0.9),
    )
    spec = _bike("Arcade bike", gearbox=one_gear(280, 15.0, 5.0), steer=steering(22, 17, 100, 2.4), bike=bike)
    return for_road(spec, lock=0.7)


def super_hang_on_bike() -> VehicleSpec:
    """Its turbo lights only at top speed. It never falls by leaning."""
    spec = _bike(
        "Super Hang-On",
        gearbox=one_gear(280, 16.5, 6.0),
        brake={"decel": 25.0},
        boost=BoostSpec(mode="hold", accel=7.0, top=kmh(324) - kmh(280), min_speed=kmh(280), steer=0.9),
        steer=steering(24, 18, 100, 2.5),
        road={"damping": 8.0},
        bike=BikeSpec(max_lean=0.95, rate=3.8, return_rate=4.5, counter_steer=0.12),
    )
    return for_road(spec, lock=0.65, grip=1.15)


def enduro_racer_bike() -> VehicleSpec:
    """A dirt bike for jumps, which has to land straight."""
    landing = LandingSpec(bounce=0.25, bounce_min=5.0, crash_above=22.0, yaw_limit=0.35, speed_loss=0.06)
    spec = _bike(
        "Enduro Racer",
        mass=0.25,
        gearbox=one_gear(199, 14.0, 5.5),
        brake={"decel": 19.0},
        hill=1.0,
        steer=steering(20, 13, 60, 2.7),
        road={"damping": 6.0},
        bike=BikeSpec(max_lean=0.7, rate=3.6, counter_steer=0.08),
        air=AirSpec(gravity=15.0, steer=0.45, landing=landing),
        surfaces={"dirt": {"grip": 1.0, "top_speed": 1.0}, "grass": {"top_speed": 0.75, "drag": 0.7}},
    )
    return for_road(spec, lock=0.5, grip=1.3)
