"""A city's fixtures, in level files."""

import math

import pytest
from pytest import approx

import fishtail as ft

TEXT = """
[[streets]]
at = [0, 0]
to = [100, 0]

[[spawners]]
at = [10, 20]
vehicle = "taxi"

[[dummies]]
at = [10, 30]

[[ladders]]
at = [20, 20]
height = 4

[[lifts]]
at = [30, 20]
size = [3, 3]
stops = [0.2, 5]

[[pools]]
at = [40, 20]
size = [5, 5, 1]
liquid = "Lava"

[[nail_strips]]
at = [50, 20]
length = 8

[[safe_zones]]
at = [60, 20]
size = [5, 5, 3]

[[stairs]]
at = [70, 20]
size = [8, 2, 4]
escalator = "down"
"""


def test_a_level_file_holds_every_fixture_and_a_save_keeps_them(tmp_path):
    (tmp_path / "yard.toml").write_text(TEXT)
    ft.City(tmp_path / "yard.toml").save(tmp_path / "yard.save")
    city = ft.City.load(tmp_path / "yard.save")
    assert set(city.level.fixtures) == {
        ft.Street((0, 0), (100, 0)),
        ft.Spawner((10, 20), "taxi"),
        ft.Dummy((10, 30)),
        ft.Ladder((20, 20), 4),
        ft.Lift((30, 20), (3, 3), (0.2, 5)),
        ft.Pool((40, 20), (5, 5, 1), "lava"),
        ft.NailStrip((50, 20), 8),
        ft.SafeZone((60, 20), (5, 5, 3)),
    }
    rider = city.spawn_person(at=(70, 20))
    city.step(60)
    assert rider.velocity[0] == approx(-0.7)


def test_an_imported_level_brings_its_fixtures_along(tmp_path):
    (tmp_path / "moved.toml").write_text(f'[[imports]]\nfile = "town"\nat = [1000, 0]\nheading = {math.pi}')
    town, moved = ft.load_level("town"), ft.load_level(tmp_path / "moved.toml")
    assert len(moved.fixtures) == len(town.fixtures) > 50
    for before, after in zip(town.fixtures, moved.fixtures, strict=True):
        assert after.at == approx((1000 - before.at[0], -before.at[1], before.at[2]), abs=1e-6)


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("to = [100, 0]", "to = [10, 0]", "at least 24 m"),
        ('"taxi"', '"taxy"', "did you mean 'taxi'"),
        ("[0.2, 5]", "[5, 0.2]", "stops"),
        ('"Lava"', '"milk"', "liquid"),
        ("height = 4", "", "height"),
        ('"down"', '"sideways"', "direction"),
    ],
)
def test_a_bad_fixture_is_refused_by_name(old, new, message, tmp_path):
    (tmp_path / "yard.toml").write_text(TEXT.replace(old, new))
    with pytest.raises(ft.FishtailError, match=message):
        ft.load_level(tmp_path / "yard.toml")
