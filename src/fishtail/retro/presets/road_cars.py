"""Cars for pseudo-3D roads."""

from fishtail.retro.presets.parts import (
    KMH_PER_MPH,
    OFF_ROAD,
    by_kmh,
    car,
    for_road,
    kmh,
    low_and_high,
    steering,
)
from fishtail.retro.spec import AirSpec, BoostSpec, GearboxSpec, GearSpec, LandingSpec, TipSpec, VehicleSpec


def out_run_car() -> VehicleSpec:
    """The pedal picks a speed; low gear is the faster one off the road."""
    spec = car(
        "Out Run",
        throttle={"mode": "target"},
        gearbox=low_and_high(160, 294, 14.0, offroad_tops=(0.6, 0.3)).replace(over_speed_decel=8.0),
        brake={"decel": 26.0},
        resist={"coast": 0.0},
        steer=steering(9, 16, full_from=128),
        road={"exponent": 1, "bounds": 14.0},
    )
    return for_road(spec, lock=0.8)


def turbo_out_run_car() -> VehicleSpec:
    """A turbo that never runs out, but overheats; loose in bad weather."""
    spec = car(
        "Turbo OutRun",
        throttle={"mode": "target"},
        gearbox=low_and_high(170, 310, 15.0, "auto", offroad_tops=(0.6, 0.35)).replace(over_speed_decel=8.0),
        brake={"decel": 25.0},
        resist={"coast": 0.0},
        boost=BoostSpec(mode="timed", accel=11.0, top=kmh(60), time=2.5, cooldown=6.0, steer=0.85),
        steer=steering(9, 17, full_from=128),
        road={"exponent": 1, "bounds": 14.0, "damping": 5.5},
        surfaces={"wet": {"grip": 0.7, "damping": 0.6}, "snow": {"top_speed": 0.9, "damping": 0.45}},
    )
    return for_road(spec, lock=0.75, grip=1.1)


def chase_hq_car() -> VehicleSpec:
    """Built for ramming, with three turbos."""
    spec = car(
        "Chase H.Q.",
        mass=1.3,
        gearbox=low_and_high(200, 300, 15.0),
        boost=BoostSpec(mode="timed", accel=12.0, top=kmh(100), time=5.0, charges=3, steer=0.75),
        steer=steering(11, 17, full_from=100),
        road={"bounds": 10.0},
        impact={"crash": 45.0, "restitution": 0.45},
    )
    return for_road(spec, lock=0.65, grip=1.2)


def sci_car() -> VehicleSpec:
    """The sequel's car: quicker off the line and looser at the back."""
    spec = car(
        "S.C.I.",
        mass=1.15,
        gearbox=low_and_high(200, 300, 17.0),
        brake={"decel": 24.0},
        boost=BoostSpec(mode="timed", accel=15.0, top=kmh(100), time=5.0, charges=3, steer=0.7),
        steer=steering(13, 19, full_from=100, rate=2.5),
        grip={"slide_grip": 0.85},
        road={"damping": 5.0, "bounds": 10.0},
        impact={"crash": 42.0, "restitution": 0.5},
    )
    return for_road(spec, lock=0.7, grip=1.1, skid_at=0.8)


def pole_position_car() -> VehicleSpec:
    """Sharp, slowed by every squeal, and wrecked by any touch."""
    spec = car(
        "Pole Position",
        length=4.3,
        width=2.0,
        mass=0.6,
        gearbox=low_and_high(100 * KMH_PER_MPH, 195 * KMH_PER_MPH, 17.0),
        brake={"decel": 30.0},
        steer=steering(16, 19, full_from=90, rate=2.6),
        grip={"skid_drag": 6.0},
        road={"damping": 10.0, "slide": 2.5},
        gravity=20.0,
        air=None,
        impact={"scrape": 0.0, "crash": 0.0, "crash_decel": 45.0},
    )
    return for_road(spec, lock=0.85, skid_at=0.8)


def night_driver_car() -> VehicleSpec:
    """Four gears and no brake: lift off to slow down. The verge stops it almost dead."""
    gears = [
        GearSpec(top=kmh(top), accel=by_kmh((0, launch), (top * 0.6, pull), (top, pull * 0.7)))
        for top, launch, pull in ((70, 11.0, 11.0), (125, 6.5, 8.5), (185, 5.0, 6.5), (250, 4.5, 5.5))
    ]
    spec = car(
        "Night Driver",
        throttle={"mode": "target"},
        gearbox=GearboxSpec(mode="manual", gears=gears, shift_time=0.2, over_speed_decel=12.0),
        brake={"decel": 0.0},
        resist={"coast": 0.0},
        steer=steering(14, 13, full_from=70, rate=2.0),
        grip={"skid_drag": 1.0},
        road={"damping": 12.0, "bounds": 2.0},
        gravity=20.0,
        air=None,
        impact={"crash": 8.0},
        surfaces={name: {"top_speed": 0.12} for name in OFF_ROAD},
    )
    return for_road(spec, lock=0.9, skid_at=0.92)


def wec_le_mans_car() -> VehicleSpec:
    """The fastest car without a turbo. Running wide at speed spins it."""
    spec = car(
        "WEC Le Mans",
        length=4.8,
        width=2.0,
        mass=0.85,
        gearbox=low_and_high(190, 224 * KMH_PER_MPH, 16.0),
        brake={"decel": 32.0},
        hill=0.6,
        steer=steering(12, 18, full_from=120, rate=2.3),
        road={"damping": 8.0, "slide": 3.0},
        spin={"time": 1.5, "rate": 12.4, "brake": 0.6},
        impact={"crash": 22.0},
        surfaces={name: {"spin_on_entry": kmh(200)} for name in OFF_ROAD},
    )
    return for_road(spec, lock=0.9, skid_at=0.88)


def power_drift_car() -> VehicleSpec:
    """A light, sideways buggy for raised decks, with nothing to keep it on them."""
    spec = car(
        "Power Drift",
        length=3.2,
        width=1.8,
        mass=0.7,
        gearbox=low_and_high(130, 244, 18.0),
        hill=0.8,
        steer=steering(12, 20, full_from=80, rate=2.8),
        grip={"slide_grip": 0.75, "skid_floor": 0.5},
        road={"damping": 3.8, "slide": 1.0, "bank_scale": 1.5},
        air=AirSpec(
            gravity=24.0, steer=0.5, landing=LandingSpec(bounce=0.3, bounce_min=4.0, crash_above=26.0)
        ),
        impact={"restitution": 0.55},
    )
    return for_road(spec, lock=0.6, grip=1.15, skid_at=0.65)


def buggy_boy_car() -> VehicleSpec:
    """Leaps off logs, tips over rocks and rides the banks, with no control in the air."""
    landing = LandingSpec(bounce=0.35, bounce_min=4.0, crash_above=28.0, roll_limit=1.1, speed_loss=0.04)
    spec = car(
        "Buggy Boy",
        length=3.4,
        width=2.0,
        mass=0.8,
        gearbox=low_and_high(120, 225, 14.0),
        brake={"decel": 20.0},
        hill=0.5,
        steer=steering(10, 14, full_from=60, rate=2.4),
        road={"damping": 6.0, "bank_scale": 2.5},
        air=AirSpec(gravity=17.0, steer=0.0, landing=landing),
        tip=TipSpec(angle=0.7, time=1.6, steer=0.5),
        surfaces={"dirt": {"grip": 1.0, "top_speed": 1.0}, "grass": {"top_speed": 0.7, "drag": 0.8}},
    )
    return for_road(spec, lock=0.55, grip=1.25)
