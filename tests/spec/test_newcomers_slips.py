import pytest

import fishtail as ft


@pytest.mark.parametrize(("vehicle", "hint"), [("caravan", "spawn_trailer"), ("truck.GLB", "gltf")])
def test_what_is_no_vehicle_gets_a_hint(vehicle, hint):
    with pytest.raises(ft.SpecError, match=hint):
        ft.World().spawn(vehicle)


def test_a_wheelbase_is_said_to_follow_from_the_axles():
    with pytest.raises(ft.SpecError, match="axles"):
        ft.load_vehicle("gt").replace(wheelbase=2.3)


def test_an_engine_in_rpm_is_doubted(tmp_path):
    (tmp_path / "car.toml").write_text('base = "gt"\nengine.limiter_speed = 7500')
    with pytest.warns(UserWarning, match="write 785"):
        ft.load_vehicle(tmp_path / "car.toml")
