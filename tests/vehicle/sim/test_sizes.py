"""Small cars: the catalogue's two against their published figures, and any car against its scale model."""

import math

import msgspec
import numpy as np
import pytest
from proving_ground import G, hills, run, start, time_until, watch
from sim_ground import PLAIN_SIM, Cruise, slip_angle

import fishtail as ft
from fishtail.city.crowds import population
from fishtail.common.schema import fields_of
from fishtail.spec.fields import notes_on
from fishtail.spec.models import foreign_keys

RATES = [30, 60, 240]
F1TENTH = ft.load_vehicle("f1tenth")


@pytest.mark.parametrize("hz", RATES)
def test_the_f1tenth_pulls_stops_and_steers_as_its_simulator_does(hz):
    world, car = start("f1tenth", hz=hz)
    assert [wheel.load for wheel in car.wheels[1:3]] == pytest.approx(
        np.array([0.17145, 0.15875]) / 0.3302 * 3.74 * G / 2
    )
    car.drive(throttle=1)
    run(world, 1)
    assert car.speed == pytest.approx(9.51, rel=0.05)
    run(world, 4)
    assert car.speed == pytest.approx(20, rel=0.01)
    car.drive(brake=1)
    run(world, 1)
    assert car.speed == pytest.approx(20 - 9.51, rel=0.05)
    car.drive(steer=1)
    run(world, 0.1)
    assert car.steer_angle == pytest.approx(0.32, rel=0.01)
    run(world, 0.1)
    assert car.steer_angle == pytest.approx(0.4189)


@pytest.mark.parametrize("hz", [30, 240])
@pytest.mark.parametrize("speed", [1.5, 5, 10, 15])
def test_the_f1tenth_turns_as_its_single_track_model_does(speed, hz):
    understeer = (1 / 4.718 - 1 / 5.4562) / 1.0489 / G
    angle = min(2 * (0.3302 / speed**2 + understeer), 0.15)
    expected = angle * speed**2 / (0.3302 + understeer * speed**2)
    assert Cruise(F1TENTH, speed, hz).cornering_at(angle) == pytest.approx(expected, rel=0.1)


@pytest.mark.parametrize(
    ("name", "speed", "low", "high"), [("f1tenth", 5, 0.95, 1.1), ("formula-student", 11.5, 1.4, 1.6)]
)
def test_it_corners_as_hard_as_quoted(name, speed, low, high):
    cruise = Cruise(ft.load_vehicle(name), speed)
    car = cruise.car
    across = lambda: car.acceleration[:2] @ (math.sin(slip_angle(car)), math.cos(slip_angle(car)))  # noqa: E731
    assert low < cruise.steer(12, lambda time: 0.03 * time, across).max() / G < high


@pytest.mark.parametrize("hz", RATES)
def test_the_formula_student_car_covers_75_metres_in_time_on_80_kilowatts(hz):
    world, car = start("formula-student", hz=hz)
    car.drive(throttle=1)
    seen = watch(world, 4, lambda: (car.position[0], world.time, car.energy_used))
    assert 3.3 < np.interp(75, seen[:, 0], seen[:, 1]) < 3.8
    assert np.diff(seen[:, 2]).max() * hz == pytest.approx(80e3, rel=0.01)


def test_they_stay_out_of_city_traffic():
    listed = [value for value in vars(population).values() if isinstance(value, tuple) and "taxi" in value]
    assert listed and not {"electric", "formula-student", "f1tenth"} & set(listed[0])


# Under the same gravity, a model's times shrink with the square root of its size, and its mass with the cube.
POWERS = {
    **{"m": 1, "kg": 3, "kg m^2": 5, "N": 3, "N m": 4, "W": 3.5, "m^2": 2, "m/s": 0.5, "s": 0.5},
    **{"1/s": -0.5, "Hz": -0.5, "rad/s": -0.5, "rad/m": -1, "rad/s^2": -1},
}


def scale_model(part, scale):
    changes = {}
    for name, field in fields_of(type(part)).items():
        value, unit = getattr(part, name), notes_on(field.hint)[1]
        if name in foreign_keys("sim"):
            continue
        if isinstance(value, msgspec.Struct):
            changes[name] = scale_model(value, scale)
        elif name in ("axles", "doors", "seats"):
            changes[name] = [scale_model(item, scale) for item in value]
        elif isinstance(value, tuple) and name in ("inertia", "at", "torque"):
            changes[name] = np.multiply(
                value, scale ** np.array({"inertia": 5, "at": 1, "torque": [-0.5, 4]}[name])
            )
        else:
            changes[name] = value * scale ** POWERS[unit] if value and unit in POWERS else value
    return changes


@pytest.mark.parametrize("hz", [30, 240])
@pytest.mark.parametrize("scale", [1 / 5, 1 / 10, 1 / 25])
@pytest.mark.parametrize("name", ["gt", "rally", "electric"])
def test_a_scale_model_drives_as_its_car_does(name, scale, hz):
    def drive(spec, size):
        world, car = start(spec, hz=hz)
        ends = []
        for seconds, controls in zip(
            phases, ({"throttle": 0.7}, {"throttle": 0.3, "steer": 0.5}, {"brake": 0.5}), strict=True
        ):
            car.drive(**controls)
            run(world, seconds * math.sqrt(size / scale))
            ends.append([car.position[0] / size, car.speed / math.sqrt(size)])
        return np.array([*np.ravel(ends), car.heading])

    full = ft.load_vehicle(name)
    phases = [round(seconds * math.sqrt(scale) * 30) / 30 for seconds in (5, 3, 1)]
    assert drive(full.replace(**scale_model(full, scale)), scale) == pytest.approx(drive(full, 1), rel=0.06)


@pytest.mark.parametrize("hz", [30, 240])
@pytest.mark.parametrize("speed", [2, 20])
def test_the_f1tenth_stops_at_a_thin_wall_and_backs_away(speed, hz):
    level = ft.Level([ft.Plane(), ft.Box((4, 0, 0), (0.05, 20, 0.3))])
    world, car = start("f1tenth", speed, level=level, hz=hz)
    car.drive(throttle=0.3)
    assert watch(world, 3, lambda: car.position[0]).max() == pytest.approx(3.975 - 0.29, abs=0.02)
    car.drive(throttle=-1)
    assert time_until(world, lambda: car.position[0] < 2, 3) < 3


@pytest.mark.parametrize("hz", [30, 240])
def test_the_f1tenth_crosses_small_hills_and_parks_on_one(hz):
    level = ft.Level.from_heights(hills(161, 1.0, 0.1), 0.1)
    world, car = start("f1tenth", level=level, at=(-7, 0), hz=hz)
    car.drive(throttle=0.25)
    assert time_until(world, lambda: car.position[0] > 2, 8) < 8
    car.drive(brake=1)
    run(world, 3)
    assert np.linalg.norm(car.velocity) < 1e-4


@pytest.mark.parametrize("hz", [30, 240])
@pytest.mark.parametrize("inertia", [1e-9, 1e-5, 1e-3])
def test_an_engine_with_next_to_no_inertia_pulls_with_all_its_torque(inertia, hz):
    engine = {"torque": [[0, 100], [700, 100]], "inertia": inertia}
    world, car = start(PLAIN_SIM.replace(engine=engine, aids={"traction_control": True}), hz=hz)
    car.drive(throttle=1)
    expected = 100 * 0.9 * 3.5 * 4 / 0.33 / (1200 + 4 * 1.2 / 0.33**2)
    assert watch(world, 4, lambda: car.speed)[hz - 1 :: hz] == pytest.approx(
        expected * np.arange(1, 5), rel=0.02
    )


def test_a_small_car_with_its_bases_wheels_and_engine_gets_a_warning(tmp_path):
    (tmp_path / "small.toml").write_text('base = "hatchback"\nmass = 3.7\nwheel_radius = 0.055')
    with pytest.warns(UserWarning, match="times the car's mass") as caught:
        ft.load_vehicle(tmp_path / "small.toml")
    assert [str(each.message).split()[1] for each in caught] == ["wheel_inertia", "engine.inertia"]
