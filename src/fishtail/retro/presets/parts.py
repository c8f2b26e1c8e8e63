"""What the presets have in common. Their speeds are written in km/h, as the cabinets showed them."""

from typing import Any, Literal

from fishtail.retro.spec import (
    AirSpec,
    BrakeSpec,
    GearboxSpec,
    GearSpec,
    GripSpec,
    ImpactSpec,
    LandingSpec,
    ResistSpec,
    RoadSpec,
    SpinSpec,
    SteerSpec,
    VehicleSpec,
)
from fishtail.retro.surfaces import SURFACES
from fishtail.retro.tuning import REFERENCE_CURVATURE, calibrate_curve_push

KMH_PER_MPH = 1.609344
OFF_ROAD = tuple(name for name, surface in SURFACES.items() if surface.offroad)


def kmh(speed: float) -> float:
    return speed / 3.6


def by_kmh(*points: tuple[float, float]) -> tuple[tuple[float, float], ...]:
    return tuple((kmh(speed), value) for speed, value in points)


def one_gear(top: float, launch: float, at_top: float, over_speed_decel: float = 9.0) -> GearboxSpec:
    gear = GearSpec(top=kmh(top), accel=by_kmh((0, launch), (top, at_top)))
    return GearboxSpec(mode="auto", gears=[gear], over_speed_decel=over_speed_decel)


def low_and_high(
    change: float,
    top: float,
    pull: float,
    mode: Literal["auto", "manual"] = "manual",
    offroad_tops: tuple[float | None, float | None] = (None, None),
) -> GearboxSpec:
    """The two-position lever. High bogs down from rest, and first outpulls low at the speed of the change."""
    low_top = change * 1.15
    low = GearSpec(
        name="LOW",
        top=kmh(low_top),
        accel=by_kmh((0, pull), (change * 0.7, pull * 0.9), (change, pull * 0.62), (low_top, pull * 0.35)),
        up=kmh(change),
        offroad_top=offroad_tops[0],
    )
    high = GearSpec(
        name="HIGH",
        top=kmh(top),
        accel=by_kmh((0, pull * 0.38), (change, pull * 0.62), (top, pull * 0.4)),
        down=kmh(change * 0.85),
        offroad_top=offroad_tops[1],
    )
    return GearboxSpec(mode=mode, gears=[low, high], shift_time=0.12, over_speed_decel=10.0)


def steering(response: float, lateral: float, full_from: float, rate: float = 2.2) -> SteerSpec:
    """Steering that fades to nothing at rest: below `full_from` on the road, and at a crawl on the plane."""
    return SteerSpec(
        response=response, lateral=by_kmh((0, 0), (full_from, lateral)), rate=by_kmh((0, 0), (25, rate))
    )


def car(name: str, **changes: Any) -> VehicleSpec:
    """A plain sports car with `changes`."""
    plain = VehicleSpec(
        name=name,
        kind="car",
        length=4.4,
        width=1.9,
        mass=1.0,
        brake=BrakeSpec(decel=22.0),
        gearbox=one_gear(250, 13.0, 5.0),
        resist=ResistSpec(rolling=0.3, aero=0.00015, coast=2.0),
        steer=steering(10, 15, 110),
        grip=GripSpec(lateral=30.0, understeer=0.85, oversteer=0.15, skid_slip=0.15, skid_drag=2.0),
        road=RoadSpec(damping=7.0, slide=1.5),
        spin=SpinSpec(slip=1.0, min_speed=kmh(50), time=1.1, rate=8.46, grip=0.45),
        air=AirSpec(
            gravity=20.0, steer=0.3, landing=LandingSpec(bounce=0.2, bounce_min=6.0, speed_loss=0.03)
        ),
        impact=ImpactSpec(scrape=2.5, crash=28.0, sideswipe_angle=0.45, restitution=0.3, friction=0.12),
    )
    return plain.replace(**changes)


def for_road(spec: VehicleSpec, lock: float, grip: float = 1.0, skid_at: float = 0.85) -> VehicleSpec:
    """Fit the spec so that the reference bend takes `lock` at top speed."""
    return calibrate_curve_push(spec, curvature=REFERENCE_CURVATURE, lock=lock, grip=grip, skid_at=skid_at)
