"""A `.tir` file's combined slip, camber and aligning torque: against MFeval, and then in the car."""

import math
import os
import random
import re
from pathlib import Path

import numpy as np
import pytest
from proving_ground import G, run, slope, start
from sim_ground import GT, PLAIN_SIM, Cruise

import fishtail as ft

SPORT = Path(__file__).parents[2] / "examples" / "cars" / "sport.tir"
SAMPLES = Path(os.environ.get("FISHTAIL_SAMPLE_DATA", "/nonexistent")) / "tyres"
SIX = SPORT.read_text()
FIVE = re.sub(r"(?m)^(PKY[4-7]|PEY5|PP..|RBX3|RBY4|QDZ1[01]|LK[YZ]C|...?.PRES) .*\n", "", SIX)
FIVE = FIVE.replace("= 61", "= 6") + "PHY3 = 0.03\n"
TEXTS = {
    "6.1": SIX,
    "5.2": FIVE,
    **{path.stem: path.read_text("latin-1") for path in sorted(SAMPLES.glob("*/*.tir"))},
}

# Slip ratio, slip angle, load and camber. Fx, Fy and Mz are MFeval.jl's for these two tyres, in mode 211.
POINTS = [
    (-0.1, 0.05, 3800, 0),
    (0.06, -0.1, 5500, 0.05),
    (0, 0.02, 2000, -0.06),
    (-0.4, 0.25, 4500, 0.03),
    (0, 0, 6000, 0.08),
]
MFEVAL = {
    "6.1": [
        (-3843.66, -2024.03, 5.65),
        (3407.46, 4158.77, 31.15),
        (7.7, -659.67, 19.77),
        (-3500.99, -1873.02, -37.75),
        (83.33, -648.46, -10.94),
    ],
    "5.2": [
        (-3874.77, -2028.77, 5.23),
        (3467.34, 4195.16, 34.41),
        (7.94, -684.32, 19.57),
        (-3512.9, -1894.39, -38.97),
        (85.34, -537.07, 6.89),
    ],
}
# What MFeval.jl gives for its own two samples, as github.com/robertscholz22/autonomousim publishes it, in the
# mode that takes the tangent of the slip angle: the same four inputs and the pressure, then Fx, Fy and Mz.
PUBLISHED = [
    ("61", (-0.1292049, -0.1294988, 6618.911, 0.0916306), 231912.7, (-4076.10, 3277.79, 20.94)),
    ("61", (-0.3240602, -0.0442061, 10028.661, 0.0139334), 268719.1, (-8932.68, 1915.11, 21.05)),
    ("61", (0, 0, 7454.286, 0.0556099), 236675.4, (50.06, -528.99, -24.58)),
    ("61", (0, -0.0529542, 7387.141, 0), 258649.1, (56.66, 6047.35, -150.69)),
    ("52", (0.0211052, -0.1645231, 9577.109, -0.0491399), 0, (1284.54, 7606.38, -87.34)),
    ("52", (-0.1426267, 0, 10119.761, -0.0619627), 0, (-8953.67, 263.87, 118.97)),
    ("52", (0.0378942, 0.0914543, 11774.436, 0), 0, (4230.24, -6468.98, 106.94)),
]
GRID = np.meshgrid([-0.5, -0.05, 0, 0.1], [-0.2, -0.02, 0, 0.06], [50, 3000, 6000], [-0.05, 0, 0.08])


def load(tmp_path, text):
    (tmp_path / "tyre.tir").write_text(text)
    return ft.load_tyre(tmp_path / "tyre.tir")


def outputs(tyre, *inputs):
    return np.array([*tyre.forces(*inputs), tyre.aligning_torque(*inputs)])


def times(text, factor, keys):
    pattern = rf"(?m)^({keys.replace(' ', '|')}) += (\S+)"
    return re.sub(pattern, lambda found: f"{found[1]} = {float(found[2]) * factor!r}", text)


@pytest.mark.parametrize("version", MFEVAL)
def test_forces_and_aligning_torque_are_mfevals(tmp_path, version):
    tyre = load(tmp_path, TEXTS[version])
    assert pytest.approx(np.array(MFEVAL[version]), abs=0.006) == outputs(tyre, *np.transpose(POINTS)).T
    assert isinstance(tyre.aligning_torque(*POINTS[0]), float)


@pytest.mark.skipif(not SAMPLES.exists(), reason="needs FISHTAIL_SAMPLE_DATA")
@pytest.mark.parametrize(("version", "inputs", "pressure", "expected"), PUBLISHED)
def test_the_samples_give_the_published_values(tmp_path, version, inputs, pressure, expected):
    tyre = load(
        tmp_path,
        re.sub(r"(?m)^INFLPRES .*", f"INFLPRES = {pressure}", TEXTS[f"MagicFormula{version}_Parameters"]),
    )
    ratio, angle, pressed, camber = inputs
    assert outputs(tyre, ratio, math.tan(angle), pressed, camber) == pytest.approx(
        expected, rel=0.002, abs=0.2
    )


@pytest.mark.parametrize("version", MFEVAL)
def test_a_negative_use_mode_mirrors_all_of_it(tmp_path, version):
    ratio, angle, pressed, camber = GRID
    expected = outputs(load(tmp_path, TEXTS[version]), ratio, -angle, pressed, -camber).T * [1, -1, -1]
    assert pytest.approx(expected) == outputs(load(tmp_path, TEXTS[version] + "USE_MODE = -4"), *GRID).T


def test_other_units_and_a_negative_friction_give_the_same_tyre(tmp_path):
    expected = outputs(load(tmp_path, FIVE), *GRID)
    millimetres = times(FIVE.replace("'meter'", "'mm'"), 1000, "UNLOADED_RADIUS")
    negative = times(FIVE, -1, "PDY1 PDY2 RVY1 RVY2 RVY3 QBZ10")
    degrees = times(FIVE.replace("radians", "degrees"), 180 / math.pi, "PHY1 PHY2 RHX1 RBY3 QHZ1 QHZ2")
    degrees = times(
        degrees,
        math.pi / 180,
        "PKY1 PKY3 PEY4 PVY3 PVY4 RBX1 RBY2 RVY3 RVY4 QBZ[1-59] QDZ[389] QEZ5 SSZ3 SSZ4",
    )
    for text in (millimetres, negative, times(degrees, (math.pi / 180) ** 2, "PDX3 PDY3 QDZ4")):
        assert outputs(load(tmp_path, text), *GRID) == pytest.approx(expected)


@pytest.mark.parametrize(
    ("unit", "factor"), [("m", 1000), ("m", 100), ("m", 1 / 0.0254), ("m", -1), ("mm", 1)]
)
def test_a_radius_that_is_not_in_the_files_unit_is_refused(tmp_path, unit, factor):
    with pytest.raises(ft.SpecError, match=r"UNLOADED_RADIUS .* LENGTH"):
        load(tmp_path, times(FIVE.replace("'meter'", unit), factor, "UNLOADED_RADIUS"))


def test_before_version_6_scaling_factors_multiply_the_camber(tmp_path):
    plain = times(FIVE, 0, "RVY3 SSZ3 SSZ4")
    scaled = load(tmp_path, plain + "LGAX = 0.5\nLGAY = 0.5\nLGAZ = 0.5")
    assert outputs(scaled, *GRID) == pytest.approx(outputs(load(tmp_path, plain), *GRID[:3], GRID[3] / 2))


@pytest.mark.parametrize("missing", ["RBX1", "RBY1 RCY1", "R[BCEHV][XY]."])
def test_without_both_halves_of_the_combined_terms_it_has_the_ellipse(tmp_path, missing):
    tyre = load(tmp_path, times(times(SIX, 0, missing), 0, "PV[XY]."))
    fx, fy = tyre.forces(*np.meshgrid(np.linspace(-1, 1, 41), np.linspace(-0.5, 0.5, 41)), 3800)
    assert np.hypot(fx / np.abs(fx).max(), fy / np.abs(fy).max()).max() == pytest.approx(1, abs=0.02)


def on_the_rig(tyre, angle, camber, brake, hz):
    """A car that cannot turn or tilt is towed at 20 m/s."""
    geometry, mass = {"camber": camber}, 4 * 1.1 * tyre.nominal_load / G
    spec = PLAIN_SIM.replace(mass=mass).replace(
        tyre=tyre,
        inertia=(1e9,) * 3,
        front_geometry=geometry,
        rear_geometry=geometry,
        brake_force=10 * mass * G,
    )
    world, car = start(spec, 20, hz=hz)
    car.drive(gear=0, wheel_brake=np.multiply([0, 0.45, 0.3, 1.7], brake * mass * G / 4 * 0.33))
    for _ in range(hz):
        car.set_velocity((20, 20 * angle, 0))
        world.step()
    return car


@pytest.mark.parametrize("name", TEXTS)
@pytest.mark.parametrize(
    ("angle", "camber", "brake"), [(0.05, 0, 1), (-0.03, -0.05, 1), (0.12, 0.04, 0.5), (0, -0.06, 0)]
)
def test_a_car_feels_all_of_it_with_the_mirror_image_on_one_side(tmp_path, name, angle, camber, brake):
    tyre = load(tmp_path, TEXTS[name])
    for wheel, side in zip(on_the_rig(tyre, angle, camber, brake, 120).wheels, (1, -1, 1, -1), strict=True):
        mirror = side * (1 if tyre.side == "left" else -1)
        fx, fy, mz = outputs(tyre, wheel.slip_ratio, mirror * angle, wheel.load, -side * mirror * camber)
        if (
            wheel.slip_ratio > -0.99
        ):  # Locked, some files' weightings turn negative, which the car leaves out.
            assert (wheel.forward_force, wheel.side_force) == pytest.approx(
                (fx, mirror * fy), abs=0.005 * wheel.load
            )
            assert wheel.aligning_torque == pytest.approx(mirror * mz, abs=3e-4 * wheel.load)
        else:
            assert wheel.forward_force == pytest.approx(fx, rel=0.01)
            assert wheel.side_force == pytest.approx(mirror * fy, abs=0.05 * wheel.load)


def test_a_file_whose_slip_angle_is_positive_the_other_way_gives_the_same_car(tmp_path):
    turned = times(SIX, -1, "PKY1 PHY1 PHY2 PEY3 PEY4 RHX1 RBY3 QHZ. QEZ4 QEZ5 QBZ10")
    cars = [on_the_rig(load(tmp_path, text), 0.04, -0.03, 1, 60) for text in (SIX, turned)]
    first, second = ([(w.forward_force, w.side_force, w.aligning_torque) for w in car.wheels] for car in cars)
    assert np.array(first) == pytest.approx(np.array(second))


def test_the_aligning_torque_adds_the_understeer_of_its_trail_and_reaches_the_steering(tmp_path):
    plain = times(SIX, 0, "P[HV][XY][12] QHZ. QDZ[67] SSZ.")
    laterals = []
    for text in (times(plain, 0, "QDZ1"), plain):
        cruise = Cruise(PLAIN_SIM.replace(tyre=load(tmp_path, text), centre_of_mass_height=0.05), 30)
        laterals.append(cruise.cornering_at(0.002))
    tyre = cruise.car.spec.front_tyre.measured
    side_force, torque = tyre.forces(0, 1e-3, 300 * G)[1], tyre.aligning_torque(0, 1e-3, 300 * G)
    trail, stiffness = -torque / side_force, -2 * side_force / 1e-3
    extra = 0.002 * (1 / laterals[1] - 1 / laterals[0])
    assert extra == pytest.approx(2 * 1200 * trail / 2.6 / stiffness, rel=0.05)
    assert cruise.car.steering_torque == pytest.approx(-trail * 600 * laterals[1], rel=0.05)


@pytest.mark.parametrize("name", TEXTS)
@pytest.mark.parametrize("hz", [30, 240])
def test_a_spin_with_locked_wheels_only_loses_energy_and_ends_at_rest(tmp_path, name, hz):
    tyre = load(tmp_path, TEXTS[name])
    spec = GT.replace(mass=4 * tyre.nominal_load / G).replace(
        aids={"abs": False}, brake_force=20 * tyre.nominal_load
    )
    world, car = start(
        spec.replace(front_tyre=tyre, rear_tyre=tyre if hz > 30 else {}), level=slope(1), hz=hz
    )
    car.set_velocity((15, 15, 0), (0, 0, 3))
    car.drive(brake=1)
    energies = []
    for _ in range(40):
        run(world, 0.2)
        energies.append(car.ground_speed**2 + car.yaw_rate**2 * spec.inertia[2] / spec.mass)
    assert np.diff(energies).max() < 0.05
    assert energies[-1] < 1e-7


def test_a_saved_spec_keeps_every_term(tmp_path):
    spec = GT.replace(front_tyre=load(tmp_path, SIX), rear_tyre=load(tmp_path, FIVE))
    spec.save(tmp_path / "whole.toml")
    start(spec)[0].save(tmp_path / "game.save")
    assert (
        ft.load_vehicle(tmp_path / "whole.toml")
        == spec
        == ft.World.load(tmp_path / "game.save").vehicles[0].spec
    )


def test_any_damage_to_those_terms_is_refused_or_drives(tmp_path):
    chance, driven = random.Random(2), 0
    for _ in range(200):
        lines = SIX.splitlines()
        for i in chance.sample(range(len(lines)), 6):
            junk = chance.choice(["0", "0", "-1", "1e-300", "9999", "-9999", "3", "1e8", "-1e8"])
            lines[i] = f"{lines[i].partition('=')[0]}= {junk}"
        try:
            spec = ft.load_vehicle("electric").replace(tyre=load(tmp_path, "\n".join(lines)))
        except ft.FishtailError:
            continue
        assert np.isfinite(outputs(spec.front_tyre.measured, *GRID)).all(), lines
        world, car = start(spec, 20)
        car.drive(throttle=1, steer=1)
        run(world, 1)
        assert car.ground_speed < 100 and math.isfinite(car.steering_torque), lines
        driven += 1
    assert driven > 50
