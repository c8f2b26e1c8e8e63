"""`.tir` files, the cars that wear them, and `sim` specs that cannot be."""

import math
import os
import random
import re
import shutil
from collections import defaultdict
from pathlib import Path

import numpy as np
import pytest
from proving_ground import run, slope, start
from sim_ground import GT, PLAIN_SIM

import fishtail as ft

OWN = Path(__file__).parent / "fixtures" / "touring.tir"
FILES = [OWN, *sorted(Path(os.environ.get("FISHTAIL_SAMPLE_DATA", "/nonexistent")).glob("tyres/*/*.tir"))]
TEXT = OWN.read_text()
each_file = pytest.mark.parametrize("path", FILES, ids=lambda path: path.stem)


def load(tmp_path, text, encoding="utf-8"):
    (tmp_path / OWN.name).write_bytes(text.encode(encoding))
    return ft.load_tyre(tmp_path / OWN.name)


def textbook_force(path, axis, slip, load):
    """Pacejka's pure-slip equations at zero camber, from Tire and Vehicle Dynamics, chapter 4."""
    pairs = re.findall(r"(?m)^\s*(\w+)\s*=\s*([-+.\d][-+.\deE]*)", path.read_text(errors="replace"))
    p = defaultdict(float, {key: float(value) for key, value in pairs})
    own = lambda key: p[key.replace("?", axis)]  # noqa: E731
    scale = lambda key: p.get(f"L{key}{axis}", 1.0)  # noqa: E731
    nominal = p["FNOMIN"] * p["LFZO"]
    dfz, dpi = load / nominal - 1, p["INFLPRES"] / p["NOMPRES"] - 1 if p["NOMPRES"] else 0.0
    x = slip + (own("PH?1") + own("PH?2") * dfz) * scale("H")
    c = own("PC?1") * scale("C")
    d = (
        (own("PD?1") + own("PD?2") * dfz)
        * (1 + own("PP?3") * dpi + own("PP?4") * dpi**2)
        * scale("MU")
        * load
    )
    if axis == "X":
        e = (p["PEX1"] + p["PEX2"] * dfz + p["PEX3"] * dfz**2) * (1 - p["PEX4"] * np.sign(x))
        k = load * (p["PKX1"] + p["PKX2"] * dfz) * math.exp(p["PKX3"] * dfz)
        k *= 1 + p["PPX1"] * dpi + p["PPX2"] * dpi**2
    else:
        e = (p["PEY1"] + p["PEY2"] * dfz) * (1 - p["PEY3"] * np.sign(x))
        knee = p["PKY2"] * (1 + p["PPY2"] * dpi) * nominal
        k = p["PKY1"] * nominal * (1 + p["PPY1"] * dpi) * math.sin((p["PKY4"] or 2) * math.atan(load / knee))
    bx, e = k * scale("K") / (c * d) * x, np.minimum(e * scale("E"), 1)
    friction = 10 * scale("MU") / (1 + 9 * scale("MU")) if p["FITTYP"] >= 61 else scale("MU")
    shift = load * (own("PV?1") + own("PV?2") * dfz) * scale("V") * friction
    return d * np.sin(c * np.arctan(bx - e * (bx - np.arctan(bx)))) + shift


@each_file
@pytest.mark.parametrize("share", [0.6, 1.0, 1.35])
def test_pure_slip_is_the_files_whole_formula(path, share):
    tyre, slips = ft.load_tyre(path), np.linspace(-0.6, 0.6, 61)
    load = share * tyre.nominal_load
    assert tyre.forces(slips, 0, load)[0] == pytest.approx(textbook_force(path, "X", slips, load), abs=1e-3)
    assert tyre.forces(0, slips, load)[1] == pytest.approx(textbook_force(path, "Y", slips, load), abs=1e-3)


def test_past_its_loads_it_is_not_extrapolated_and_braking_costs_side_force():
    tyre = ft.load_tyre(OWN)
    assert tyre.forces(0.1, 0.1, 50_000) == tyre.forces(0.1, 0.1, 9_000)
    assert tyre.forces(0.1, 0.1, 100) == pytest.approx(np.divide(tyre.forces(0.1, 0.1, 400), 4))
    assert tyre.forces(0.1, 0.1, -5) == (0, 0)
    assert tyre.forces(-0.3, 0.05, 4000)[1] / tyre.forces(0, 0.05, 4000)[1] < 0.4


@each_file
@pytest.mark.parametrize("angle", [-0.12, 0.0, 0.03])
def test_a_car_feels_the_file_on_one_side_and_its_mirror_image_on_the_other(path, angle):
    tyre = ft.load_tyre(path)
    mass = 4 * 1.1 * tyre.nominal_load / 9.81
    world, car = start(PLAIN_SIM.replace(mass=mass).replace(tyre=path, inertia=(1e9, 1e9, 1e9)), 20, hz=240)
    car.drive(gear=0)
    for _ in range(120):
        car.set_velocity((20, 20 * angle, 0))
        world.step()
    for wheel, side in zip(car.wheels[:2], ("left", "right"), strict=True):
        mirror = 1 if side == tyre.side else -1
        slip = wheel.spin_rate * wheel.radius / 20 - 1
        expected = mirror * tyre.forces(slip, mirror * angle, wheel.load)[1]
        assert wheel.side_force == pytest.approx(expected, abs=0.005 * wheel.load)


@each_file
def test_a_car_on_it_runs_straight_and_stands_still(path):
    mass = 4 * ft.load_tyre(path).nominal_load / 9.81
    world, car = start(GT.replace(mass=mass, tyre=path), level=slope(5))
    car.drive(throttle=1)
    run(world, 8)
    assert car.speed > 3
    assert abs(car.position[1]) < 0.01
    car.drive(brake=1)
    run(world, 15)
    assert car.ground_speed < 1e-4


def test_a_vehicle_file_names_one_beside_it_and_a_saved_spec_needs_it_no_more(tmp_path):
    shutil.copy(OWN, tmp_path)
    (tmp_path / "car.toml").write_text('base = "gt"\ntyre = "touring.tir"')
    spec = ft.load_vehicle(tmp_path / "car.toml")
    assert spec.front_tyre.measured == spec.rear_tyre.measured == ft.load_tyre(OWN)
    spec.save(tmp_path / "whole.toml")
    start(spec)[0].save(tmp_path / "game.save")
    (tmp_path / OWN.name).unlink()
    assert ft.load_vehicle(tmp_path / "whole.toml") == spec
    assert ft.World.load(tmp_path / "game.save").vehicles[0].spec == spec


@pytest.mark.parametrize(
    ("text", "encoding"),
    [
        (TEXT, "utf-8-sig"),
        (TEXT, "utf-16"),
        ("! 20 °C\n" + TEXT.replace("\n", "\r\n"), "cp1252"),
        (TEXT.lower().replace("   ", "\t").replace("'", '"'), "utf-8"),
        (TEXT.replace(".", ",").replace("e-00", "D-0"), "utf-8"),
    ],
    ids=["bom", "utf-16", "windows", "lower", "commas"],
)
def test_files_as_people_save_them_read_like_a_clean_one(tmp_path, text, encoding):
    assert load(tmp_path, text, encoding) == ft.load_tyre(OWN)


def with_values(text, **values):
    for key, value in values.items():
        text = re.sub(rf"(?m)^{key} .*", f"{key} = {value}", text)
    return text


DEGREE, POUND = math.pi / 180, 0.45359237 * 9.80665
RESTATED = {
    "PAC2002's pressures": TEXT.replace("INFLPRES", "IP").replace("NOMPRES", "IP_NOM"),
    "a scaled pressure": with_values(TEXT, NOMPRES=110_000) + "LIP = 2",
    "kilopounds": with_values(
        TEXT, FORCE="'kpound_force'", FNOMIN=4 / POUND, FZMIN=0.4 / POUND, FZMAX=9 / POUND
    ),
    "terms in degrees": with_values(
        TEXT, ANGLE="'deg'", PKY1=-19 * DEGREE, PHY1=0.003 / DEGREE, PHY2=0.001 / DEGREE
    ),
    "only ranges in degrees": with_values(TEXT, ANGLE="'degrees'", LENGTH="'mm'"),
}
SLIPS = np.meshgrid(np.linspace(-0.3, 0.3, 7), np.linspace(-0.3, 0.3, 13), (100, 3000, 5000, 20_000))


@pytest.mark.parametrize("how", RESTATED)
def test_the_same_tyre_in_other_names_or_units_gives_the_same_forces(tmp_path, how):
    assert np.array(load(tmp_path, RESTATED[how]).forces(*SLIPS)) == pytest.approx(
        np.array(ft.load_tyre(OWN).forces(*SLIPS))
    )


def test_a_negative_use_mode_gives_the_mirror_image(tmp_path):
    ratio, angle, pressed = SLIPS
    fx, fy = ft.load_tyre(OWN).forces(ratio, -angle, pressed)
    assert np.array(load(tmp_path, TEXT + "USE_MODE = -14").forces(*SLIPS)) == pytest.approx(
        np.array([fx, -fy])
    )
    assert load(tmp_path, TEXT + "USE_MODE = 14") == ft.load_tyre(OWN)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (TEXT.partition("[LATERAL")[0], "lateral terms.*PCY1, PDY1, PKY1"),
        (TEXT.replace("= 21\n", "= lots\n"), "PKX1 must be a number"),
        (TEXT.replace("= 21\n", "= nan\n"), "PKX1 must be a number"),
        (TEXT + "PDY1 = 2", "PDY1 is given twice"),
        (TEXT.replace("9000", "300"), "FZMAX"),
        (TEXT.replace("newton", "stone"), "FORCE"),
        (TEXT.replace("radians", "gon"), "ANGLE"),
        (TEXT.replace("= 61 ", "= 99 "), "unknown FITTYP 99"),
        (TEXT + "PROPERTY_FILE_FORMAT = 'PAC_MC'", "motorcycle formula"),
        ("", "FNOMIN"),
        (TEXT + " " * 2**20, "limit of 1 MiB"),
    ],
    ids=range(11),
)
def test_a_bad_file_is_refused_with_its_name_and_the_cause(tmp_path, text, message):
    with pytest.raises(ft.FishtailError, match=f"touring.tir.*{message}"):
        load(tmp_path, text)


def test_any_damage_is_refused_or_drives(tmp_path):
    chance, driven = random.Random(5), 0
    junk = ["0", "-1", "1e-300", "1e300", "-1e300", "9999", "-9999", "-0.5", "3", "1e-5", "''", "= =", "\0"]
    for _ in range(400):
        lines = TEXT.splitlines()
        for i in chance.sample(range(len(lines)), chance.randint(1, 4)):
            lines[i] = f"{lines[i].partition('=')[0]}= {chance.choice(junk)}"
        try:
            spec = GT.replace(tyre=load(tmp_path, "\n".join(lines)))
        except ft.FishtailError:
            continue
        assert np.isfinite(spec.front_tyre.measured.forces(0.1, -0.2, [0, 3000, 1e6])).all()
        world, car = start(spec, 20)
        car.drive(throttle=1, steer=1)
        run(world, 1)
        assert car.ground_speed < 100, lines
        driven += 1
    assert 100 < driven < 350


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        ({"gearbox": {"ratios": []}}, "gearbox.ratios"),
        ({"gearbox": {"ratios": [1, 2]}}, "gearbox.ratios"),
        ({"engine": {"torque": [[300, 200], [100, 200]]}}, "engine.torque"),
        ({"engine": {"torque": [[300, 200]]}}, "engine.torque"),
        ({"engine": {"limiter_speed": 100}}, "engine.limiter_speed"),
        ({"differentials": {"rear": "welded"}}, "differentials.rear"),
        ({"front_tyre": "lost.tir"}, "front_tyre.*lost.tir"),
        ({"aids": {"fast_speed": 5}}, "aids.fast_speed"),
        ({"engine_force": 5}, "engine_force.*engine.torque_scale"),
        ({"model": "street", "drag_area": 1}, 'drag_area.*model = "sim"'),
    ],
)
def test_an_impossible_spec_is_refused_by_field_name(changes, message):
    with pytest.raises(ft.FishtailError, match=message):
        GT.replace(**changes)
