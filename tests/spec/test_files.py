"""Vehicle specs and their TOML files."""

import math
import re

import numpy as np
import pytest

import fishtail as ft
from fishtail.spec.templates import write_template

DELTA = 'base = "sedan"\nmass = 1650.5\ndrivetrain = "all"\n[cabin]\nheight = 0.7\n'


def load(tmp_path, text, encoding="utf-8"):
    (tmp_path / "car.toml").write_bytes(text.encode(encoding))
    return ft.load_vehicle(tmp_path / "car.toml")


def test_a_delta_changes_only_what_it_names(tmp_path):
    spec, sedan = load(tmp_path, DELTA), ft.load_vehicle("sedan")
    assert (spec.name, spec.mass, spec.drivetrain, spec.model) == ("car", 1650.5, "all", "street")
    assert (spec.cabin.height, spec.cabin.front, spec.top_speed) == (0.7, sedan.cabin.front, sedan.top_speed)


@pytest.mark.parametrize("name", ft.vehicle_names())
def test_a_saved_spec_reads_back_equal(tmp_path, name):
    spec = ft.load_vehicle(name).replace(name='say "hi" \\ [é]', mass=1000 / 3, inertia=(1e3, 2e3, 3e3))
    spec.save(tmp_path / "car.toml")
    assert ft.load_vehicle(tmp_path / "car.toml") == spec


@pytest.mark.parametrize("name", ["compact", "semi", "bicycle"])
def test_a_new_file_is_its_base_with_or_without_its_comment_marks(tmp_path, name):
    path, base = tmp_path / "car.toml", ft.load_vehicle(name).replace(name="car")
    write_template(path, name, replace=False)
    assert ft.load_vehicle(path) == base
    assert re.search(r"# mass = \d+.*\[kg\]", path.read_text())
    assert load(tmp_path, re.sub(r"(?m)^# (?=[\w.]+ = |    |\])", "", path.read_text())) == base


@pytest.mark.parametrize(
    ("text", "encoding"),
    [
        (DELTA, "utf-8-sig"),
        (DELTA, "utf-16"),
        ("# Café\n" + DELTA, "cp1252"),
        (DELTA.replace("\n", "\r\n"), "utf-8"),
        (DELTA.upper(), "utf-8"),
        ("version = 1\n" + DELTA, "utf-8"),
    ],
)
def test_files_as_editors_save_them_read_like_a_clean_one(tmp_path, text, encoding):
    assert load(tmp_path, text, encoding) == load(tmp_path, DELTA)


def test_names_are_found_in_any_spelling():
    assert ft.load_vehicle("Ice Cream_Van").name == "ice-cream-van"


def test_a_base_is_found_from_its_files_folder(tmp_path):
    (tmp_path / "parts").mkdir()
    (tmp_path / "parts" / "heavy.toml").write_text('base = "semi"\n[trailer]\nmass = 20000')
    (tmp_path / "parts" / "quick.toml").write_text('base = "heavy.toml"\ntop_speed = 40')
    spec = load(tmp_path, 'base = "parts/quick.toml"')
    assert (spec.trailer.mass, spec.trailer.length, spec.top_speed) == (20000, 11.5, 40)
    assert load(tmp_path, 'base = "semi"\ntrailer = false').trailer is None


def test_given_springs_dampers_and_inertia_follow_the_mass_unless_given_again():
    spec = ft.load_vehicle("compact").replace(spring_rate=3e4, damper_rate=3e3, inertia=(400, 1500, 1700))
    heavy = spec.replace(mass=np.int64(2200))
    assert (heavy.spring_rate, heavy.damper_rate, heavy.inertia) == (6e4, 6e3, (800, 3000, 3400))
    assert spec.replace(mass=2200, spring_rate=4e4).spring_rate == 4e4
    assert spec.replace(spring_frequency=3).spring_rate is None


def test_a_spec_cannot_be_changed():
    with pytest.raises(AttributeError):
        ft.load_vehicle("compact").mass = 1


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("mas = 900", "unknown key 'mas'; did you mean 'mass'"),
        ("weight = 900", "did you mean 'mass'"),
        ("[cabin]\nheigth = 1", "did you mean 'cabin.height'"),
        ("mass = -5", "mass must be from 0.01 to 1000000 kg, got -5"),
        ("mass = nan", "mass must be a finite number"),
        ('livery = "polcie"', "unknown livery 'polcie'; did you mean 'police'"),
        ('gltf_forward = "x"', "there is none; set gltf"),
        ('gltf = "a.glb"\ngltf_forward = "north"', "unknown gltf_forward"),
        ("trunk_slots = 1.5", "trunk_slots must be a whole number"),
        ("mass = true", "mass must be a number"),
        ('mass = "900 kg"', "leave out the quotes"),
        ("mass = 900,5", "decimal point"),
        ("mass = 1\nMass = 2", "given twice"),
        ("base = sedan", "double quotes"),
        ('base = "sedna"', "did you mean 'sedan'"),
        ('base = "gone.toml"', "gone.toml: cannot read"),
        ('base = "car.toml"', "cycle: car.toml -> car.toml"),
        ('drivetrain = "reer"', "did you mean 'rear'"),
        ("axles = [{x = 1, track = 1}]", "at least two"),
        ("axles = [{x = -1, track = 1}, {x = 1, track = 1}]", "front to rear"),
        ("axles = [{x = 1}]", r"missing axles\[0\].track"),
        ("centre_of_mass_x = 3", "between the first axle and the last"),
        ("suspension_travel = 1", "at most suspension_length"),
        ("hull = [[0,0,0],[1,0,0],[0,1,0],[1,1,0]]", "hull is flat"),
        ("doors = []", r"seats\[0\].door"),
        ("# emptied by a failed save", "sets nothing"),
        ("version = 2", "newer Fishtail"),
        pytest.param("hull = " + "[" * 5000, "nested more than", id="deep"),
        pytest.param("#" * 2**21, "limit of 1 MiB", id="large"),
    ],
)
def test_a_bad_file_is_refused_with_its_name_and_the_cause(tmp_path, text, message):
    with pytest.raises(ft.FishtailError, match=message) as refusal:
        load(tmp_path, text)
    assert "car.toml" in str(refusal.value)


def test_a_longer_cycle_is_shown_whole(tmp_path):
    (tmp_path / "a.toml").write_text('base = "b.toml"')
    (tmp_path / "b.toml").write_text('base = "a.toml"')
    with pytest.raises(ft.SpecError, match=r"a.toml -> b.toml -> a.toml"):
        ft.load_vehicle(tmp_path / "a.toml")


@pytest.mark.parametrize(
    "junk", [None, -1, 0, 1e300, math.inf, "x", [], [1], {}, {"a": 1}, True, b"x", 10**400]
)
def test_junk_in_any_field_is_refused_or_drives(junk):
    compact = ft.load_vehicle("compact")
    for field in compact.__struct_fields__:
        try:
            spec = compact.replace(**{field: junk})
        except ft.SpecError:
            continue
        world = ft.World()
        car = world.spawn(spec, speed=5)
        car.drive(throttle=1, steer=1, boost=True)
        world.step(30)
        assert np.isfinite(car.position).all(), field


def test_a_livery_is_checked_however_it_is_given_and_read_in_any_spelling():
    van = ft.load_vehicle("van")
    assert van.replace(livery="Ice Cream").livery == "ice-cream"
    with pytest.raises(ft.SpecError, match="did you mean 'police'"):
        van.replace(livery="polcie")
    with pytest.raises(ft.SpecError, match="did you mean 'police'"):
        ft.World().spawn(ft.VehicleSpec(livery="polcie"))


def test_a_world_that_was_saved_with_an_unknown_livery_still_opens(tmp_path, monkeypatch):
    with monkeypatch.context() as earlier_release:
        earlier_release.setattr("fishtail.spec.vehicle.LIVERY_NAMES", ("works",))
        world = ft.World()
        world.spawn(ft.load_vehicle("van").replace(livery="works"))
        world.save(tmp_path / "old.save")
    assert ft.World.load(tmp_path / "old.save").vehicles[0].spec.livery == "works"


def test_a_new_model_does_not_inherit_the_turn_of_the_old_one():
    turned = ft.load_vehicle("van").replace(gltf="a.glb", gltf_forward="+X")
    assert (turned.gltf_forward, turned.replace(gltf="b.glb").gltf_forward) == ("x", None)


def test_all_of_a_files_faults_are_reported_together(tmp_path):
    lines = [
        *(
            'base = "gt"',
            "mass = -1",
            "wheel_radius = 9",
            "colour = 3",
            'livery = "plaid"',
            'tyre = "lost.tir"',
        ),
        *(
            "engine.inertia = 0",
            'engine.braking = "much"',
            "gearbox.ratios = [1, 2]",
            "suspension_travel = 0.5",
        ),
        "axles = [{ x = 99, track = 1 }, { x = -1, track = -1 }]",
    ]
    (tmp_path / "car.toml").write_text("\n".join(lines))
    with pytest.raises(ft.SpecError) as caught:
        ft.load_vehicle(tmp_path / "car.toml")
    faults = str(caught.value).splitlines()
    named = ["mass", "wheel_radius", "colour", "plaid", "lost.tir", "engine.inertia", "engine.braking"]
    named += ["gearbox.ratios", "suspension_travel", "axles[0].x", "axles[1].track"]
    assert [sum(name in fault for fault in faults) for name in named] == [1] * len(faults)
    assert all(fault.startswith(f"{tmp_path / 'car.toml'}: ") for fault in faults)
