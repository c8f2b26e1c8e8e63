"""The game on foot and under arms, frame by frame."""

import math
import random

import msgspec
import numpy as np
import pytest
from panda3d import core as p3d
from play.keys import FRAME, play

import fishtail as ft
from fishtail.city.intent import Intent, apply_intent
from fishtail.play.game import Game
from fishtail.play.player_window import PlayerWindow
from fishtail.play.replay import Replay
from fishtail.play.session import LocalSession


def on_foot(stage, level="flat", at=(0, 30), heading=0.0):
    game = Game(stage, ft.City(level), "sedan")
    game.city.populate()
    game.player.place(at, heading)
    play(game, 0.2)
    return game


def pointer_over(stage, point):
    place = p3d.Point2()
    assert (
        stage.camera.node()
        .get_lens()
        .project(stage.camera.get_relative_point(stage.scene, p3d.Point3(*point)), place)
    )
    return (place.x + 1) / 2, (1 - place.y) / 2


def test_e_gets_out_and_back_in_as_prompted_with_no_jump_of_the_camera(stage):
    game, eyes = Game(stage, ft.City("flat"), "sedan"), []
    play(game, 0.5)
    for prompt, vehicle in (("E  Get out", None), ("E  Get in", game.car)):
        assert game.screen.city_hud.prompt.text == prompt
        for frame in range(45):
            play(game, FRAME, press=["raw-e"] * (frame == 0))
            eyes.append(tuple(stage.camera.get_pos()))
        assert game.player.vehicle is vehicle
    assert np.linalg.norm(np.diff(eyes, axis=0), axis=1).max() < 0.5
    play(game, 1, "raw-w")
    assert game.car.speed > 5


def test_the_keys_walk_by_the_camera_and_sprint_and_jump(stage):
    game = on_foot(stage, heading=math.pi / 2)
    play(game, 0.5, "raw-w")
    assert game.player.velocity == pytest.approx((0, 4, 0), abs=0.05)
    play(game, 0.5, "raw-w", "lshift")
    assert game.player.ground_speed == pytest.approx(9.7, abs=0.05)
    play(game, 0.5)
    play(game, 0.2, "raw-d")
    assert game.player.velocity[0] > 3.5
    play(game, 0.2, "space")
    assert not game.player.grounded


def test_w_climbs_a_ladder_wherever_the_camera_looks(stage):
    ladder = ft.load_level("town").markers["ladder"]
    game = on_foot(stage, "town", ladder.at, ladder.heading + math.pi)
    assert game.screen.city_hud.prompt.text == "E  Climb"
    play(game, 2, "raw-w", press=["raw-e"])
    assert game.player.position[2] == pytest.approx(0.9 + 4, abs=0.2)


def test_the_mouse_aims_and_the_wheel_picks_the_target(stage):
    game = on_foot(stage)
    near, far = (game.city.spawn_person((x, 30 + x / 4), "dummy") for x in (8, 14))
    pointer = pointer_over(stage, near.position)
    play(game, FRAME, press=["raw-2"], pointer=pointer)
    play(game, FRAME, press=["wheel_up"], pointer=pointer)
    rounds = game.player.ammo
    marked = game.screen.city_hud.target.get_pos()
    assert (1 - marked.z) / 2 == pytest.approx(pointer_over(stage, far.position)[1], abs=0.005)
    play(game, FRAME, press=["wheel_down", "mouse1"], pointer=pointer)
    assert (near.health, far.health) == (0, 25)
    assert game.screen.city_hud.weapon.text == f"pistol  {rounds - 1}"
    assert game.screen.hud.logged == ["you hit a dummy: 25", "you killed a dummy"]


def test_a_grenade_shows_its_fuse_and_lands_at_the_pointer(stage):
    game = on_foot(stage)
    pointer = pointer_over(stage, (15, 27, 0))
    play(game, 0.1, press=["raw-7"], pointer=pointer)
    play(game, 1, "mouse1", pointer=pointer)
    assert game.screen.city_hud.warning.text == "FUSE  2.0"
    play(game, 2.2, pointer=pointer)
    assert math.dist(game.screen.scene.city.fires.scorches.ring.table["at"][0], (15, 27, 0)) < 2


def test_q_takes_cover_and_the_right_button_pops_up(stage):
    game = on_foot(stage, ft.Level([ft.Plane(), ft.Box((0.9, 30), (0.4, 6, 1.1))]))
    play(game, 0.2, press=["raw-q", "raw-2"])
    rounds = game.player.ammo
    play(game, 0.2, "mouse1")
    assert (game.player.cover, game.player.ammo) == ("low", rounds)
    play(game, 0.2, "mouse1", "mouse3")
    assert game.player.ammo == rounds - 1


def test_the_hud_follows_a_car_to_its_end_and_r_brings_it_back(stage):
    game, warnings = Game(stage, ft.City("flat"), "sedan"), []
    for damage, seconds in ((0, 0.1), (70, 0.1), (20, 0.1), (0, 8)):
        game.car.damage(damage)
        play(game, seconds)
        warnings.append(game.screen.city_hud.warning.text)
    assert warnings == ["", "SMOKING", "FIRE: get out", "DEAD"]
    game.city.step(10 * 60)
    play(game, 0.5)
    assert game.screen.city_hud.health.text == "health  100"
    play(game, 1.5, "raw-w", press=["r"])
    assert (game.player.vehicle, game.car.health) == (game.car, 100)
    assert game.car.speed > 5


def test_r_on_foot_resets_the_car_once(stage):
    game = on_foot(stage)
    play(game, 0.4, "raw-w", press=["r"])
    speed = game.car.speed
    play(game, 0.2, "raw-w")
    assert game.car.speed > speed > 1
    assert game.screen.hud.logged == ["reset"]


def test_r_on_foot_leaves_a_car_that_somebody_else_has_taken(stage):
    game = on_foot(stage)
    game.city.spawn_person((9, 9), "dummy").get_in(game.car)
    play(game, 0.1, press=["r"])
    assert (game.player.vehicle, game.screen.hud.logged) == (None, ["somebody else has your car"])


def test_a_carjack_is_told_and_the_keys_then_work_that_car(stage):
    game = on_foot(stage)
    taxi = game.city.spawn("taxi", (0, 28))
    game.city.spawn_person((9, 9), "dummy").get_in(taxi)
    play(game, 1.3, press=["raw-e"])
    assert "you carjacked the taxi" in game.screen.hud.logged
    play(game, 1, "raw-w", press=["v"])
    assert (taxi.spec.name, game.car.spec.name) == ("bus", "sedan")
    assert taxi.speed > 2 > game.car.ground_speed


def test_nobody_gets_out_in_a_race_and_every_rival_has_a_driver(stage):
    game = Game(stage, ft.City("circuit"), "sports", race=(2, 1))
    play(game, 0.5, press=["raw-e"])
    assert all(car.driver for car in game.city.vehicles)


def test_an_intent_is_plain_data_and_names_no_file(tmp_path):
    (tmp_path / "mine.toml").write_text("mass = 999")
    city = ft.City("flat")
    (player := city.spawn_person((9, 9))).get_in(car := city.spawn("sedan"))
    intent = Intent(throttle=1.0, slot=8, change_class=str(tmp_path / "mine.toml"))
    apply_intent(player, msgspec.json.decode(msgspec.json.encode(intent), type=Intent))
    city.step(60)
    assert (car.spec.name, player.weapon) == ("sedan", "fists")
    assert car.speed > 5


def test_a_spectator_goes_from_the_player_to_the_other_vehicles(stage):
    city = ft.City("flat")
    (player := city.spawn_person((9, 9))).get_in(city.spawn("sedan"))
    other, session = city.spawn("bus"), LocalSession(city, player)
    session.player, session.advance = None, lambda _, seconds: city.advance(seconds)
    watcher, followed = PlayerWindow(stage, session), []
    for keys in ([], ["v"], ["v"]):
        play(watcher, 0.1, press=keys)
        followed.append(watcher.followed)
    assert followed == [player.id, other.id, player.id]


def test_a_replay_of_a_firefight_verifies_and_shows_what_the_player_saw(stage, tmp_path):
    game = on_foot(stage)
    game.city.spawn_person((6, 30), "dummy")
    game.city.spawn("van", (16, 30))
    with game.city.recording(tmp_path / "run.rec"):
        play(game, 1, "mouse1", press=["raw-4"])
        play(game, 1.5, "mouse1", "raw-a", press=["raw-6"])
    live = game.screen
    seen = stage.picture().astype(int)
    for node in (live.scene.node, live.hud.node):
        node.remove_node()
    assert ft.Recording(tmp_path / "run.rec").verify() == 150
    replay = Replay(stage, ft.Recording(tmp_path / "run.rec"))
    for _ in range(75):
        replay.watch(FRAME)
    shown = replay.screen
    assert (shown.hud.logged, shown.city_hud.weapon.text) == (live.hud.logged, live.city_hud.weapon.text)
    assert (
        shown.scene.city.blood.stains.decals.pool.count == live.scene.city.blood.stains.decals.pool.count > 0
    )
    assert np.abs(stage.picture() - seen).mean() < 6


def test_any_mashing_of_keys_and_mouse_in_a_hostile_town_leaves_a_game_that_draws(stage):
    rng, game = random.Random(3), Game(stage, ft.City("town"), "muscle")
    game.city.populate(traffic=8, pedestrians=20, chasers=2, police=2, armed=True)
    keys = [
        "mouse1",
        "mouse1",
        "mouse3",
        "wheel_up",
        "space",
        "lshift",
        "tab",
        "arrow_left",
        "backspace",
        *"vrch",
    ]
    keys += [f"raw-{key}" for key in "wwasdeeeq1679"]
    acts = set()
    for _ in range(70):
        pressed = rng.sample(keys, 3)
        play(game, 0.2, *pressed, press=pressed, pointer=(rng.random(), rng.random()))
        assert all(map(math.isfinite, stage.camera.get_pos()))
        acts.add(game.player.act)
    assert {"sit", "stand"} <= acts
    assert stage.picture().std() > 10
