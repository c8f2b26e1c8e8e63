import ast
import math
import runpy
from pathlib import Path

import pytest
from play.real_window import needs_x, window_of

import fishtail as ft
import fishtail.view

EXAMPLES = Path(__file__).parents[2] / "examples"
SHORT = ["panda3d_scene.py", "ursina_scene.py", "pygame_top_down.py"]
GAMES = ["car_football.py", "haulage.py", "derby.py"]


@needs_x
@pytest.mark.parametrize("name", [*SHORT, *GAMES, "kart_game.py"])
def test_the_arrow_keys_drive_it(tmp_path, name):
    with window_of(tmp_path, EXAMPLES / name) as example:
        heading = example.status["heading"]
        example.send("click 1 keydown Up keydown Left")
        example.until(lambda s: s["speed"] > 2 and s["heading"] > heading + 0.2)
        example.quit()


@pytest.mark.parametrize("name", [*SHORT, *GAMES, "kart_game.py", "mppi.py"])
def test_it_is_short_and_keeps_to_the_public_interface(name):
    source = (EXAMPLES / name).read_text()
    assert name not in SHORT or len(source.splitlines()) < 60
    assert name not in GAMES or len(source.splitlines()) < 100
    for node in ast.walk(ast.parse(source)):
        if isinstance(node, ast.ImportFrom) and node.module.startswith("fishtail"):
            assert node.module == "fishtail.view"
            assert {alias.name for alias in node.names} <= set(fishtail.view.__all__)
        if isinstance(node, ast.Attribute):
            assert not node.attr.startswith("_")
            assert getattr(node.value, "id", "") != "ft" or node.attr in ft.__all__


@pytest.fixture
def karts():
    game = runpy.run_path(str(EXAMPLES / "kart_game.py"))
    return game, *game["set_up"]()


def test_the_rivals_finish_the_kart_race_and_a_snapshot_restarts_it(karts):
    _, world, race, player = karts
    grid = world.snapshot()
    world.step(115 * 60)
    assert all(race.status(kart).finish_time for kart in race.standings[:3])
    assert race.status(player)[:3] == (4, 1, 1)
    world.restore(grid)
    assert race.time == -3


def test_a_pad_boosts_and_a_leap_ahead_does_not_count(karts):
    game, world, race, player = karts
    world.step(3 * 60)
    player.place(*game["place"](87), speed=10)
    world.step(30)
    assert player.speed > 10 + game["PAD_KICK"] / 2
    assert race.status(player).sector == 1


def test_mppi_brakes_for_the_first_corner_and_keeps_to_the_road():
    """The corner is about 160 m from the start."""
    metres, seconds, off_road = runpy.run_path(str(EXAMPLES / "mppi.py"))["drive"](rollouts=64, seconds=12)
    assert metres > 200 and (seconds, off_road) == (12, 0)


def test_the_derby_brings_back_a_car_that_went_over_the_wall():
    city, derby = runpy.run_path(str(EXAMPLES / "derby.py"))["set_up"]()
    derby.cars[0].place((40, 5))
    city.step(2)
    assert math.hypot(*derby.cars[0].position[:2]) < 30


def test_the_derbys_rivals_wreck_each_other_but_not_at_once():
    city, derby = runpy.run_path(str(EXAMPLES / "derby.py"))["set_up"]()
    city.step(10 * 60)
    assert len(derby.running()) >= 5
    city.step(170 * 60)
    assert len(derby.running()) <= 2
