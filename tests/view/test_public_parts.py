"""The sound, the minimap and the race HUD, as a user's game calls them."""

import subprocess
import sys

import numpy as np
import pytest
from panda3d import core as p3d

import fishtail as ft
from fishtail.view import Minimap, RaceHud, Sound
from fishtail.view.geometry.nodes import arrays_of
from fishtail.view.hud.map_disc import RADIUS
from fishtail.view.sound.speakers import Speakers
from fishtail.view.stage import Stage


@pytest.fixture
def aspect2d():
    node = p3d.NodePath("render2d").attach_new_node("aspect2d")
    node.set_sx(9 / 16)
    return node


def texts(root):
    shown = (each for each in root.find_all_matches("**/+TextNode") if not each.is_hidden())
    return "\n".join(each.node().get_wtext() for each in shown)


def test_sound_follows_its_subject_and_its_volume(monkeypatch):
    heard = []
    monkeypatch.setattr(Speakers, "play", lambda _, audio, gain: heard.append((audio, gain)))
    world = ft.World()
    car = world.spawn("gt")
    world.add_prop((25, 0), mass=200)
    sound = Sound(world, car, volume=0.5)
    car.drive(throttle=1)
    for _ in range(240):
        sound.update(1 / 60, world.advance(1 / 60))
    assert heard[-1][0].loops["engine"][1] > 2 * heard[0][0].loops["engine"][1]
    assert "impact" in {name for audio, _ in heard for name, _ in audio.shots}
    sound.volume = 0.25
    world.remove(car)
    sound.update(1 / 60)
    assert (heard[-1][0].loops, heard[0][1], heard[-1][1]) == ({}, 0.5, 0.25)
    sound.close()
    assert not sound.audible


@pytest.mark.parametrize(("kind", "heading"), [(ft.World, 0.0), (ft.City, 2.0)])
def test_the_minimap_has_what_is_ahead_at_the_top_and_stays_in_its_corner(aspect2d, kind, heading):
    world = kind("circuit")
    car = world.spawn(at=(0, 0), heading=heading)
    world.spawn(at=(30 * np.cos(heading), 30 * np.sin(heading)))
    minimap = Minimap(world, aspect2d, car, radius=60)
    blip = arrays_of(minimap._disc.blips.node.node().get_geom(0))[0].mean(axis=0)
    assert blip == pytest.approx((0, 0, RADIUS / 2), abs=1e-3)
    x, _, z = minimap.node.get_pos(aspect2d)
    assert -16 / 9 < x - RADIUS < -1.6 and 0.9 < z + RADIUS < 1
    world.remove(car)
    minimap.update()
    assert minimap.node.is_hidden()


@pytest.mark.parametrize(
    "level", [*ft.level_names(), ft.Level.from_heights(np.eye(9), 10.0, surface="grass")]
)
def test_every_level_has_a_minimap_with_the_road_under_the_car(level):
    world = ft.City(level)
    car = world.spawn()
    with Stage.offscreen((200, 200)) as stage:
        minimap = Minimap(world, stage.overlay, car, radius=20)
        minimap.node.set_pos(1, 0, -1)
        minimap.node.set_scale(3)
        behind = stage.picture()[116, 100, 2::-1].astype(int)
    if level in ("circuit", "oval"):
        assert behind.min() > 150
    else:
        assert 40 < behind.max() < 215


def test_the_race_hud_counts_down_times_the_laps_and_gives_the_results(aspect2d):
    world = ft.World("oval")
    cars = [world.spawn("sports") for _ in range(3)]
    race = world.add_system(ft.Race(cars, laps=1, countdown=3, grid=True))
    for car in cars:
        world.add_system(ft.Pilot(car, racing=True))
    hud = RaceHud(race, aspect2d, cars[1], names={cars[0]: "Hare"}, footer="Press Enter")
    assert {"3", "2 / 3", "lap 1 of 1", "0 km/h"} <= set(texts(aspect2d).splitlines())
    assert "Press Enter" not in texts(aspect2d)
    while not race.finished:
        world.step(60)
    hud.update()
    assert {"Hare", "You", "Rival 2", "Press Enter"} <= set(texts(aspect2d).splitlines())
    world.remove(cars[0])
    world.step()
    hud.update()
    hud.close()
    assert not texts(aspect2d)


def test_bad_arguments_are_named(aspect2d):
    world = ft.World("oval")
    car, spare, stranger = world.spawn(), world.spawn(), ft.World().spawn()
    race = world.add_system(ft.Race([car]))
    for make, word in [
        (lambda: Sound(car), "world"),
        (lambda: Sound(world, stranger), "this world"),
        (lambda: Sound(world, volume=2), "volume"),
        (lambda: Minimap(world, car), "parent"),
        (lambda: Minimap(world, aspect2d, "car"), "subject"),
        (lambda: RaceHud(world, aspect2d, car), "race"),
        (lambda: RaceHud(race, aspect2d, spare), "race"),
        (lambda: RaceHud(race, aspect2d, car, names=["Hare"]), "names"),
    ]:
        with pytest.raises(ft.FishtailError, match=word):
            make()
    assert not aspect2d.get_num_children()


def test_playing_and_screenshots_do_not_need_pyav(tmp_path):
    program = """
import sys
sys.modules["av"] = None
import fishtail.play.game, fishtail.play.remote_session, fishtail.play.replay
from fishtail.cli.main import main
sys.argv = ["fishtail", "gallery", "--out", sys.argv[1]]
main()
"""
    subprocess.run([sys.executable, "-c", program, tmp_path / "cars.png"], check=True)
    assert (tmp_path / "cars.png").read_bytes().startswith(b"\x89PNG")
