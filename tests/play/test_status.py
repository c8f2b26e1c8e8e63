"""What the game tells a player of stars, money, missions and shots, and its saves."""

import math
import tracemalloc

import numpy as np
import pytest
from city_helpers import NORTH, flat_city
from play.keys import FRAME, play

import fishtail as ft
from fishtail.cli.options.crowd_options import CrowdOptions
from fishtail.cli.options.resume_options import resumed_game
from fishtail.play.devices import Input
from fishtail.play.game import Game
from fishtail.play.replay import Replay
from fishtail.play.rewind_history import History
from fishtail.view.geometry.nodes import arrays_of

JOB = ft.Mission((15, 0), "Job", [ft.MissionStep("go-to", (15, 400), text="Go north", time=90)], 1200)


def test_the_hud_offers_a_mission_points_to_its_goal_and_pays(stage):
    game = Game(stage, flat_city(JOB), "sedan")
    game.city.populate()
    play(game, 0.2)
    hud = game.screen.status_hud
    assert hud.goal.text == "Job, $1,200\nStop on the marker to start"
    game.car.place(JOB.at)
    play(game, 1.2)
    assert hud.goal.text == "Go north\n400 m     1:29"
    # The car faces east, so a goal far to the north is on the map's left rim.
    x, _, z = np.mean(arrays_of(hud.minimap.blips.node.node().get_geom(0))[0], axis=0)
    assert (x, z) == pytest.approx((-0.26, 0), abs=0.02)
    game.car.place((15, 400))
    play(game, 0.2)
    assert (hud.news.text, hud.money.text) == ("MISSION PASSED\n$1,200", "$1,200")


def test_stars_light_up_and_a_shot_from_the_left_is_pointed_out_on_the_left(stage):
    game = Game(stage, flat_city(wanted=True, police_per_star=0), "sedan")
    game.player.heat, gunman = 35, game.city.spawn_person((0, 20))
    play(game, 0.5)
    hud = game.screen.status_hud
    assert [not star.is_hidden() for star in hud.stars] == [True, True, False, False, False]
    assert hud.cues[0].is_hidden()
    gunman.give("pistol", 1)
    gunman.control(aim=-NORTH, fire=True)
    play(game, 0.2)
    assert not hud.cues[0].is_hidden()
    assert hud.cues[0].get_quat().get_up().x == pytest.approx(-1, abs=0.05)
    play(game, 1.5)
    assert hud.cues[0].is_hidden()


def test_f_uses_a_trunk_as_prompted(stage):
    game = Game(stage, flat_city(), "sedan")
    game.player.place((-3.2, 0))
    game.player.select("rifle")
    play(game, 0.2)
    assert "F  Stow the rifle" in game.screen.city_hud.prompt.text
    play(game, 0.1, press=["f"])
    assert (game.car.trunk, game.screen.city_hud.prompt.text) == (
        [("rifle", 300)],
        "E  Get in\nF  Take rifle",
    )


def test_the_horn_is_heard_in_a_replay(stage, tmp_path):
    game = Game(stage, flat_city(), "sedan")
    with game.city.recording(tmp_path / "run.rec"):
        live = [game.frame(Input({"g"} if 5 <= frame < 15 else set()), FRAME) for frame in range(25)]
    replay = Replay(stage, ft.Recording(tmp_path / "run.rec"))
    for frames in (live, [replay.watch(FRAME) for _ in range(25)]):
        assert ["horn" in frames[frame].loops for frame in (2, 10, 22)] == [False, True, False]


def test_a_large_city_rewinds_in_bounded_memory():
    city = ft.City("city")
    city.populate(160, 500)
    city.step(30)
    history = History(city)
    tracemalloc.start()
    for _ in range(60):
        city.step()
        history.record()
    used = tracemalloc.get_traced_memory()[0]
    tracemalloc.stop()
    assert used < 25 * 2**20  # for one second of the ten
    history.rewind(0.25)
    assert city.time == pytest.approx(1.0, abs=0.1)


def test_f5_saves_a_game_that_resumes_with_its_player_car_money_and_mission(stage, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "fishtail.save").write_text("somebody's")
    game = Game(stage, flat_city(JOB), "van")
    game.player.money = 9
    game.player.start_mission("Job")
    play(game, 1, "raw-w")
    for _ in range(2):
        play(game, FRAME, press=["f5"])
    assert sorted(path.name for path in tmp_path.iterdir()) == ["fishtail-2.save", "fishtail.save"]
    no_flags = (None, {}, None, CrowdOptions(None, None, None, None, False), False)
    resumed = Game(stage, resumed_game(game.saver.path, *no_flags), "muscle")
    assert (resumed.car.spec.name, resumed.player.money, resumed.player.goal.mission) == ("van", 9, "Job")
    assert (resumed.player.weapons, len(resumed.city.vehicles)) == (game.player.weapons, 1)
    assert math.dist(resumed.car.position, game.car.position) < 0.5
    flat_city().save("other.save")
    with pytest.raises(ft.FileError, match="not a save of `fishtail drive`"):
        resumed_game(tmp_path / "other.save", *no_flags)
