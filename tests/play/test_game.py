"""The game, frame by frame, with input given as values."""

import math
import random
import time
from types import SimpleNamespace

import pytest
from panda3d import core as p3d
from play.keys import FRAME, play

import fishtail as ft
from fishtail.play import bindings
from fishtail.play.demonstration import demonstrate
from fishtail.play.devices import Input, read_devices
from fishtail.play.game import Game
from fishtail.play.loop import load_behind_splash
from fishtail.play.replay import Playback, Replay


@pytest.mark.parametrize(("gap", "boosts"), [(0.2, True), (0.6, False)])
def test_only_a_quick_second_tap_boosts_and_letting_go_ends_it(gap, boosts):
    pedals, car = bindings.DrivingInput(), ft.World().spawn()
    assert not pedals.read(Input({"raw-w"}, [("raw-w", 5.0)]), car, FRAME)["boost"]
    pedals.read(Input(), car, FRAME)
    pedals.read(Input({"raw-w"}, [("raw-w", 5.0 + gap)]), car, FRAME)
    assert pedals.read(Input({"raw-w"}), car, FRAME)["boost"] == boosts
    assert not pedals.read(Input(), car, FRAME)["boost"]


def test_a_tap_of_steering_at_speed_changes_lane_without_sliding(stage):
    game = Game(stage, ft.City("flat"), "sedan")
    game.car.place((0, 0), speed=40)
    play(game, 0.1, "raw-a")
    assert max(wheel.slip for wheel in game.car.wheels) < 0.25
    play(game, 0.5)
    assert 0.005 < game.car.heading < 0.1


def test_a_gamepad_steers_and_drives_past_its_dead_zones():
    axis, quiet = p3d.InputDevice.Axis, {"has_button_event": lambda: False}

    def controls(x, left, right):
        values = {axis.left_x: x, axis.left_trigger: left, axis.right_trigger: right}
        values |= {axis.left_y: 0.0, axis.right_x: 0.0}
        pad = SimpleNamespace(
            poll=lambda: None, find_axis=lambda name: SimpleNamespace(value=values[name]), **quiet
        )
        read = bindings.DrivingInput().read(
            read_devices(SimpleNamespace(**quiet), [pad], set()), ft.World().spawn(), FRAME
        )
        return read["steer"], read["throttle"]

    assert controls(0.1, 0.02, 0.03) == (0, 0)
    assert controls(1.0, 0.0, 1.0) == (-1, 1)
    assert controls(-1.0, 1.0, 0.0) == (1, -1)
    assert all(0 < value < 0.6 for value in controls(-0.5, 0.0, 0.5))


def test_every_gamepad_button_that_is_bound_exists():
    bound = {name for names in vars(bindings).values() if isinstance(names, tuple) for name in names}
    for name in filter(lambda name: isinstance(name, str), bound):
        assert p3d.ButtonRegistry.ptr().find_button(name.removeprefix("raw-")) != p3d.ButtonHandle.none(), (
            name
        )


def test_rewinding_goes_back_ten_seconds_to_the_very_state(stage):
    game, hashes = Game(stage, ft.City("flat"), "muscle"), {}
    for _ in range(13 * 30):
        play(game, FRAME, "raw-w", "raw-a")
        hashes[game.city.tick] = game.city.state_hash()
    play(game, 6, "backspace")
    assert game.city.time == pytest.approx(3, abs=FRAME + 1e-6)
    assert game.city.state_hash() == hashes[game.city.tick]
    assert game.screen.scene.emitters.marks.born.max() <= game.city.time


def test_a_rewind_keeps_the_tuning_and_a_saved_base_applies(stage, tmp_path):
    base, mine = tmp_path / "base.toml", tmp_path / "mine.toml"
    base.write_text("mass = 1000")
    mine.write_text('base = "base.toml"')
    game = Game(stage, ft.City("flat"), str(mine))
    base.write_text("mass = 1300.5")
    play(game, 1)
    play(game, 1, "backspace")
    play(game, FRAME)
    assert game.car.spec.mass == 1300.5


@pytest.mark.parametrize("text", [None, "mass = ", 'gltf = "lost.glb"', "mas\x01s = 3"])
def test_a_bad_save_is_shown_and_the_car_drives_on(stage, tmp_path, text):
    mine = tmp_path / "mine.toml"
    mine.write_text("mass = 999")
    game = Game(stage, ft.City("flat"), str(mine))
    mine.unlink() if text is None else mine.write_text(text)
    play(game, 1, "raw-w")
    stage.draw()
    assert str(tmp_path) in game.screen.hud.error.text
    assert game.car.spec.mass == 999
    assert game.car.speed > 3


def test_quick_presses_of_v_all_count(stage):
    game = Game(stage, ft.City("flat"), "compact")
    for _ in range(3):
        play(game, 0.1, press=["v"])
    play(game, 1)
    assert game.car.spec.name == "muscle"


def test_the_hud_tells_of_speed_a_landing_and_a_crash(stage):
    game, hud_said = (
        Game(
            stage,
            ft.City(ft.Level([ft.Plane(), ft.Box((50, 0), (2, 40, 5))]), rules={"damage": False}),
            "sedan",
        ),
        set(),
    )
    game.car.place((0, 0, 4), speed=20)
    play(game, FRAME)
    assert game.screen.hud.speed.text == "72"
    for _ in range(100):
        play(game, FRAME, "raw-w")
        hud_said |= {game.screen.hud.banner.text, *(line.split()[0] for line in game.screen.hud.logged)}
    assert hud_said == {"", "LANDING", "landed", "crash"}


def test_the_tuning_overlay_shows_loads_that_add_up_to_the_weight(stage):
    game = Game(stage, ft.City("flat"), "box-truck")
    play(game, 0.5, press=["t"])
    loads = [float(label.text.split()[0]) for label in game.tuning.wheel_labels]
    assert len(loads) == 6
    assert sum(loads) == pytest.approx(game.car.spec.mass * 9.81 / 1000, abs=0.4)


def test_a_sim_car_shows_its_gear_revs_and_lamps(stage):
    game = Game(stage, ft.City("flat"), "gt")
    shown = game.screen.hud.instruments
    play(game, 1, "raw-w")
    assert (shown.gear.text, shown.lit) == ("1", ["TC"])
    play(game, 5, "raw-w")
    assert int(shown.gear.text) == game.car.gear > 1
    assert int(shown.revs.text.split()[0].replace(",", "")) == pytest.approx(game.car.rpm, abs=100)
    play(game, 1, "raw-a", "raw-x")
    assert "DRIFT" in shown.lit
    play(game, 0.7, "raw-s")
    assert "ABS" in shown.lit
    assert "DRIFT" not in shown.lit
    assert Game(stage, ft.City("flat"), "sedan").screen.hud.instruments.node.is_hidden()


def test_keys_turn_the_assist_dial_and_a_rewind_leaves_it(stage):
    game = Game(stage, ft.City("flat"), "gt")
    for key in "=---=":
        play(game, 0.2, press=[key])
    play(game, 1, "backspace")
    play(game, FRAME)
    assert (game.car.assist, game.screen.hud.instruments.assist.text) == (0.5, "assist 50%")


def test_keys_change_gear_by_hand_and_hand_back_to_the_automatic(stage):
    game = Game(stage, ft.City("flat"), "hatchback")
    play(game, FRAME)
    play(game, 1.5, "raw-w", press=[",", ","])
    assert game.car.gear == -1
    assert game.car.speed < -2
    play(game, 2, "raw-s")
    play(game, 8, "raw-w", press=[".", "."])
    assert game.car.gear == 1
    play(game, 1, "raw-w", press=["n"])
    assert game.car.gear == 2


def test_a_car_that_falls_off_the_level_comes_back(stage):
    game = Game(stage, ft.City(ft.Level([ft.Box((0, 0), (12, 12, 1))])), "sedan")
    play(game, 2, "raw-w")
    play(game, 4)
    assert game.car.position[2] > 1


def test_a_slow_load_off_screen_gives_its_result_and_takes_its_splash_away(stage):
    assert load_behind_splash(stage, lambda: time.sleep(0.5) or "loaded") == "loaded"
    assert stage.overlay.find("splash").is_empty()


def test_any_mashing_of_keys_leaves_a_game_that_draws(stage):
    rng, game = random.Random(1), Game(stage, ft.City("town"), "semi")
    keys = ["raw-w", "raw-w", "raw-s", "raw-a", "raw-d", "space", "lshift", "backspace", *"vvbrgcpthm"]
    seen = set()
    for _ in range(120):
        pressed = rng.sample(keys, 3)
        play(game, 0.13, *pressed, press=pressed)
        assert all(map(math.isfinite, stage.camera.get_pos()))
        seen.add(game.car.spec.name)
    assert len(seen) > 3
    assert stage.picture().std() > 10


@pytest.mark.parametrize("level", ["town", "drift-pad"])
@pytest.mark.parametrize("vehicle", ["muscle", "compact", "bus"])
def test_the_demonstration_makes_its_jump(level, vehicle):
    world = ft.World(level)
    demonstrate(world, world.spawn(vehicle))
    assert any(isinstance(event, ft.Landed) for event in world.step(25 * 60))


def test_on_a_circuit_the_demonstration_keeps_to_the_road():
    world = ft.World("circuit")
    demonstrate(world, car := world.spawn("sports"))
    world.step(14 * 60)
    assert car.speed > 10
    assert "grass" not in {wheel.surface for wheel in car.wheels}


def test_a_replay_draws_each_tick_where_it_was_driven_in_any_order(stage, tmp_path):
    world, places = ft.World(), []
    car = world.spawn("sports")
    car.drive(throttle=1, steer=0.1)
    with world.recording(tmp_path / "run.rec"):
        for tick in range(120):
            if tick == 60:
                car.change_class("semi")
            world.step()
            places.append(car.position)
    recording = ft.Recording(tmp_path / "run.rec")
    replay, small = Replay(stage, recording), Playback(recording, kept_bytes=10_000)
    replay.paused = True
    for tick in random.Random(2).sample(range(120), 20):
        replay.time = (tick + 1) / 60
        replay.frame(Input(), FRAME)
        assert tuple(replay.screen.scene.actor_set.actor(car.id).node.get_pos()) == pytest.approx(
            places[tick], abs=1e-3
        )
        assert small[tick].tick == tick + 1
    replay.time = 30.5 / 60
    replay.frame(Input(), FRAME)
    assert replay.screen.scene.actor_set.actor(car.id).node.get_x() == pytest.approx(
        (places[29][0] + places[30][0]) / 2, abs=1e-3
    )


def test_a_race_counts_down_shows_the_standings_and_ends(stage):
    game = Game(stage, ft.City("circuit"), "sports", race=(3, 1))
    banner, shown = game.screen.hud.banner, game.racing.hud
    play(game, 1.5, "raw-w")
    assert (banner.text, shown.place.text) == ("2", "4 / 4")
    assert game.car.ground_speed < 0.01
    dot = shown.dots[-1].get_pos()
    play(game, 2, "raw-w")
    assert banner.text == "GO"
    assert shown.dots[-1].get_pos() != dot
    game.car.place(game.car.position[:2], game.car.heading + math.pi, 10)
    play(game, 1, "raw-w")
    assert banner.text == "WRONG WAY"

    game.city.add_system(ft.Pilot(game.car))
    while shown.results.is_hidden() and game.city.time < 60:
        game.watch(0.25)
    places, names, times = (column.text.split("\n")[1:] for column in shown.columns[:3])
    assert (places, names) == (["1", "2", "3", "4"], ["Rival 1", "Rival 2", "Rival 3", "You"])
    assert times[-1].startswith("0:3") and "best 0:3" in shown.times.text

    game.city.remove_system(f"pilot-{game.car.id}")
    play(game, 0.5, press=["enter"])
    assert (banner.text, shown.results.is_hidden()) == ("3", True)


def test_the_ghost_drives_the_best_lap_again(stage):
    game = Game(stage, ft.City("circuit"), "sports", race=(0, 3))
    pilot, ghost, race = game.city.add_system(ft.Pilot(game.car)), game.racing.ghost, game.racing.race
    while race.status(game.car).lap < 3:
        assert race.status(game.car).lap > 1 or not ghost.node.get_num_children()
        game.watch(0.2)
    # A pilot's flying laps are all alike, so the two run together until it stops.
    for intent, gaps in (("cruise", (0, 1)), ("stop", (20, 200))):
        pilot.set_intent(intent)
        for _ in range(30):
            game.watch(0.2)
        assert not ghost.node.is_hidden()
        assert gaps[0] <= math.dist(ghost.node.get_pos(), game.car.render_pose[0]) < gaps[1]
