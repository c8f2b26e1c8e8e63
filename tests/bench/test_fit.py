"""Tuning by targets. Each fit is confirmed by the ordinary bench, on the file that it wrote."""

import math
import tomllib

import pytest

import fishtail as ft

FOUR = ("accel_0_100_s", "top_speed_kmh", "brake_100_0_m", "skidpad_g")


def confirmed(fitted, targets, path, **conditions):
    fitted.save(path)
    result = ft.measure(path, targets, **conditions)
    assert fitted.missed == {}
    assert dict(result) == pytest.approx(targets, rel=0.02)
    assert result.spec == fitted.spec.replace(name=result.spec.name)
    return tomllib.loads(path.read_text())


@pytest.mark.parametrize(
    ("base", "targets"),
    [
        ("sedan", dict(zip(FOUR, (4.2, 250, 20, 2.2), strict=True))),
        ("gt", {"understeer_deg_g": 2.5, "step_rise_ms": 140, "turning_circle_m": 12, "brake_100_0_m": 45}),
        ("bus", {"accel_0_100_s": 25}),  # which it starts too slow to have at all
    ],
)
def test_targets_are_met_by_a_short_delta(base, targets, tmp_path):
    shares = []
    fitted = ft.fit(base, targets, keep=["mass"], progress=shares.append)
    delta = confirmed(fitted, targets, tmp_path / "car.toml")
    assert (delta.pop("version"), delta.pop("base")) == (1, base)
    assert "mass" not in delta
    assert 0 < len(delta) <= len(targets) + 2
    assert shares == sorted(shares)
    assert 0 < shares[-1] <= 1


def test_it_fits_under_the_conditions_given(tmp_path):
    targets, conditions = (
        {"key_yaw_150_deg_s": 18, "brake_100_0_m": 30},
        {"assist": 1, "surface": "wet-tarmac"},
    )
    delta = confirmed(ft.fit("gt", targets, **conditions), targets, tmp_path / "car.toml", **conditions)
    assert set(delta["arcade"]) == {"turn_acceleration", "brake_assist"}


def test_a_verdict_can_be_a_target():
    loose = ft.load_vehicle("gt").replace(rear_tyre={"grip": 0.9}, aids={"stability_control": False})
    fitted = ft.fit(loose, {"sine_dwell_pass": True})
    assert (fitted.before["sine_dwell_pass"], ft.measure(fitted.spec)["sine_dwell_pass"]) == (False, True)


def test_what_is_kept_stays_and_another_key_does_the_work():
    base = ft.load_vehicle("sedan")
    fitted = ft.fit(base, {"brake_100_0_m": 16}, keep=["Brake Force", "mass"])
    assert (fitted.missed, list(fitted.changes)) == ({}, ["friction"])
    assert fitted.spec == base.replace(friction=fitted.changes["friction"][1])


def test_a_vehicle_that_meets_its_targets_is_left_alone():
    assert ft.fit("van", ft.measure("van", FOUR)).changes == {}


def test_one_target_out_of_reach_is_named_and_does_not_spoil_the_others():
    fitted = ft.fit("compact", {"brake_100_0_m": 2, "top_speed_kmh": 170, "turning_circle_m": 11})
    stop = ft.measure(fitted.spec, "brake_100_0_m")["brake_100_0_m"]
    miss = f"brake_100_0_m is {stop:.4g}, {(stop / 2 - 1) * 100:.1f} % over its target of 2"
    assert fitted.missed == {"brake_100_0_m": miss}
    assert stop < fitted.before["brake_100_0_m"]
    assert fitted.spec.friction <= 6


def test_a_delta_finds_its_base_from_another_folder_and_never_replaces_it(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "root.toml").write_text('base = "van"\nmass = 3000')
    (tmp_path / "mine.toml").write_text('base = "root.toml"')
    (tmp_path / "out").mkdir()
    fitted, targets = ft.fit("mine.toml", {"turning_circle_m": 12}), {"turning_circle_m": 12}
    assert confirmed(fitted, targets, tmp_path / "out/car.toml")["base"] == "../mine.toml"
    with pytest.raises(ft.FileError, match="its own base"):
        fitted.save("root.toml")
    unnamed = ft.fit(ft.load_vehicle("van").replace(mass=3000), targets)
    assert confirmed(unnamed, targets, tmp_path / "whole.toml")["mass"] == 3000


@pytest.mark.parametrize(
    ("targets", "keep", "named"),
    [
        ({"top_speed": 200}, [], "unknown target 'top_speed'; did you mean 'top_speed_kmh'"),
        ({}, [], "at least one"),
        ({"skidpad_g": math.nan}, [], "skidpad_g must be a finite number"),
        ({"skidpad_g": True}, [], "skidpad_g must be a finite number"),
        ({"accel_0_100_s": -1}, [], "accel_0_100_s must be more than 0"),
        ({"sine_dwell_pass": 3}, [], "true or false"),
        ({"skidpad_g": 1}, ["mas"], "did you mean 'mass'"),
        ({"skidpad_g": 1}, ["engine.torque_scale"], "not of the street model"),
    ],
)
def test_a_refusal_names_its_cause(targets, keep, named):
    with pytest.raises(ft.InputError, match=named):
        ft.fit("sedan", targets, keep=keep)
