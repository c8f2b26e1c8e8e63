import pytest

from fishtail.common.errors import FishtailError
from fishtail.retro import PRESETS, load_spec, scale_spec, with_assist


@pytest.mark.parametrize("name", PRESETS)
def test_a_saved_spec_loads_equal(name, tmp_path):
    odd = PRESETS[name]().replace(
        name='"a"\n\\ é', surfaces={"My Strip.2": {"grip": 0.5}, "oil": {"spin_on_entry": None}}
    )
    for spec in (load_spec(name), scale_spec(with_assist(odd, "easy"), 7.3)):
        spec.save(tmp_path / "car.toml")
        assert load_spec(tmp_path / "car.toml") == spec


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_a_file_as_people_type_it_changes_a_preset(encoding, tmp_path):
    text = (
        'Base = "Spy Hunter Boat"\r\nMass = 2\r\nreverse = false\r\n'
        '[Gearbox]\r\nshiftTime = 0.5\r\nMode = "Manual"\r\n[surfaces.water]\r\ntop-speed = 0.9\r\n'
    )
    (tmp_path / "boat.toml").write_bytes(text.encode(encoding))
    boat = PRESETS["spy_hunter_boat"]()
    surfaces = {**boat.surfaces, "water": {**boat.surfaces["water"], "top_speed": 0.9}}
    expected = boat.replace(
        mass=2, reverse=None, gearbox={"shift_time": 0.5, "mode": "manual"}, surfaces=surfaces
    )
    assert load_spec(tmp_path / "boat.toml") == expected


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("", "missing name, kind"),
        ("version = 2", "newer Fishtail"),
        ('base = "outrun"', "did you mean 'out_run_car'"),
        ('base = "sci_car"\nmass = nan', "mass must be a finite"),
        ('base = "sci_car"\nmass = 1\nMass = 2', "given twice"),
        ('base = "sci_car"\nmass = 1,5', "decimal point"),
        ('base = "sci_car"\nbrake = false', "brake must be a BrakeSpec"),
        ('base = "sci_car"\n[tip]\nangle = 1', "missing tip.time, tip.steer"),
        ('base = "sci_car"\n[steer]\nrate = [' + "[0, 1]," * 2000 + "]", "limit of 1024"),
    ],
    ids=lambda value: value[-20:],
)
def test_a_bad_file_is_named_with_its_fault(text, message, tmp_path):
    (tmp_path / "bad.toml").write_text(text)
    with pytest.raises(FishtailError, match=rf"bad\.toml: .*{message}"):
        load_spec(tmp_path / "bad.toml")
