"""A car with round figures, so that expected values can be worked out by hand, and ways to drive it."""

from fishtail.retro import DriveInput, VehicleSpec, create_vehicle

G = 9.81
FRAMES = ("road", "planar")
SPIN = {"slip": 0.6, "min_speed": 10, "time": 1.0, "rate": 10.0, "grip": 0.5}
TWO_GEARS = [{"name": "LOW", "top": 20, "accel": 10}, {"top": 50, "accel": 5}]


def plain(**changes):
    return VehicleSpec(
        name="plain",
        kind="car",
        length=4,
        width=2,
        mass=1,
        brake={"decel": 20},
        gearbox={"mode": "auto", "gears": [{"top": 50, "accel": 10}], "over_speed_decel": 5},
        resist={"rolling": 0, "aero": 0},
        steer={"response": 1e4, "rate": 2, "lateral": 10},
        grip={"lateral": 20, "understeer": 1, "oversteer": 0, "skid_slip": 0.5},
        road={"centrifugal": 1, "damping": 5},
        impact={"scrape": 2, "crash": 25, "sideswipe_angle": 0.5, "restitution": 0.5, "friction": 0},
    ).replace(**changes)


def car(frame="road", speed=0.0, at=None, gear=None, **changes):
    return create_vehicle(frame, plain(**changes), speed=speed, at=at, gear=gear)


def bike(frame="road", speed=30.0, **lean):
    return car(frame, speed, kind="bike", bike={"max_lean": 0.8, "rate": 2, "counter_steer": 0, **lean})


def drive(vehicle, seconds, env=None, **controls):
    """Hold the controls, and return the events."""
    events = []
    for _ in range(round(seconds / vehicle.fixed_step)):
        events += vehicle.step(DriveInput(**controls), env)
    return events


def drive_until(vehicle, kind, env=None, **controls):
    """Hold the controls up to an event of `kind`. Returns it and the seconds that it took."""
    for step in range(1, 3600):
        for event in vehicle.step(DriveInput(**controls), env):
            if event.type == kind:
                return event, step * vehicle.fixed_step
    raise AssertionError(f"no {kind} event in a minute")


def types(events, *only):
    return [event.type for event in events if not only or event.type in only]
