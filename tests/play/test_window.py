"""The commands in a real window, with real key presses."""

import numpy as np
from play.real_window import needs_x, window_of

import fishtail as ft

pytestmark = needs_x

SMALL = ("--size", "320x240")


def test_a_first_minute_at_the_wheel(tmp_path):
    with window_of(
        tmp_path, "fishtail", "drive", "limo", "--level", "flat", "--record", "run.rec", *SMALL
    ) as game:
        game.send("keydown w")
        assert not game.until(lambda s: s["speed"] > 8)["boosting"]
        game.send("keydown a")
        game.until(lambda s: s["heading"] > 0.3)
        game.send("keyup a keyup w key w keydown w")
        game.until(lambda s: s["boosting"])
        game.send("keyup w keydown Down")
        game.until(lambda s: s["speed"] < -1 and not s["boosting"])

        game.send("keyup Down key p")
        paused = game.until(lambda s: s["banner"] == "PAUSED")
        assert game.frames_later()["tick"] == paused["tick"]
        game.send("keydown BackSpace")
        game.until(lambda s: s["banner"].startswith("REWIND") and s["tick"] < paused["tick"] - 30)
        game.send("keyup BackSpace key p keydown g")
        game.until(lambda s: s["horn"])
        game.send("keyup g key r")
        game.until(lambda s: "reset" in s["log"] and abs(s["x"]) < 0.1)
        game.send("key v")
        game.until(lambda s: s["name"] == "delivery-scooter")
        game.send("key c key h key t key F12")
        game.until(lambda s: s["camera"] == "top-down" and s["help"] and "saved fishtail.png" in s["log"])
        game.quit()
        assert game.output.splitlines()[-1] == "Wrote run.rec"
        assert "error" not in game.output.lower()
    assert ft.Recording(tmp_path / "run.rec").verify() > 60
    assert (tmp_path / "fishtail.png").read_bytes().startswith(b"\x89PNG")


def test_getting_out_shooting_at_the_pointer_and_getting_back_in(tmp_path):
    with window_of(tmp_path, "fishtail", "drive", "--level", "flat", "--record", "run.rec", *SMALL) as game:
        game.send("key e")
        game.until(lambda s: s["act"] == "stand" and s["prompt"] == "E  Get in")
        game.send("key 4 mousemove 220 200")
        rounds = game.until(lambda s: s["weapon"] == "rifle" and 0.3 < s["facing"] < 1.2)["ammo"]
        game.send("mousedown 1")
        game.until(lambda s: s["ammo"] < rounds - 2)
        game.send("mouseup 1 key e")
        game.until(lambda s: s["act"] == "sit")
        game.quit()
    assert ft.Recording(tmp_path / "run.rec").verify() > 60


def test_saving_the_file_tunes_the_car_and_the_engine_is_heard(tmp_path):
    car, settings, sound = tmp_path / "mine.toml", tmp_path / "alsoft.conf", tmp_path / "speakers.wav"
    car.write_text('base = "police-car"\nmass = 1500\n')
    settings.write_text(
        f"[general]\ndrivers = wave\nsample-type = int16\nchannels = mono\n[wave]\nfile = {sound}\n"
    )
    with window_of(tmp_path, "fishtail", "drive", "mine.toml", *SMALL, ALSOFT_CONF=str(settings)) as game:
        car.write_text('base = "police-car"\nmass = 1234\n')
        game.until(lambda s: s["mass"] == 1234)
        car.write_text('base = "police-car"\nmass = -1\n')
        assert game.until(lambda s: "mass" in s["error"])["mass"] == 1234
        car.write_text('base = "police-car"\nmass = 1600\n')
        game.until(lambda s: s["mass"] == 1600 and not s["error"])
        game.send("key g")
        game.until(lambda s: s["siren"])
        assert game.frames_later()["siren"]
        game.quit()
    assert sound.read_bytes().startswith(b"RIFF")
    played = np.frombuffer(sound.read_bytes()[100:], "<i2")
    assert np.abs(played).max() > 1000


def test_a_replay_pauses_and_scrubs(tmp_path):
    world = ft.World()
    world.spawn().drive(throttle=1, steer=0.2)
    with world.recording(tmp_path / "run.rec"):
        world.step(1200)
    with window_of(tmp_path, "fishtail", "replay", "run.rec", *SMALL) as replay:
        replay.send("key Home key space")
        start = replay.until(lambda s: s["banner"] == "PAUSED")["time"]
        replay.send("keydown Right")
        replay.until(lambda s: s["time"] > start + 1)
        replay.send("keyup Right keydown Left")
        replay.until(lambda s: s["time"] == 0)
        replay.send("keyup Left key period")
        replay.until(lambda s: s["time"] == 1 / 60)
        replay.send("mousemove 320 340 mousedown 1")
        replay.until(lambda s: abs(s["time"] - 10) < 0.3)
        replay.quit()


def test_the_gallery_goes_from_class_to_class(tmp_path):
    with window_of(tmp_path, "fishtail", "gallery") as gallery:
        gallery.send("key v")
        gallery.until(lambda s: s["title"] == "gallery, compact")
        gallery.send("key b")
        gallery.until(lambda s: s["title"] == f"gallery, {ft.vehicle_names()[-1]}")
        gallery.quit()


def test_a_director_drives_in_the_window_and_outlasts_a_rewind_to_the_start(tmp_path):
    command = ("drive", "offroader", "--level", "trail", "--director", "scripted", *SMALL)
    with window_of(tmp_path, "fishtail", *command) as game:
        game.until(lambda s: s["speed"] > 1)
        game.send("keydown BackSpace")
        game.until(lambda s: s["tick"] == 0)
        game.send("keyup BackSpace")
        game.until(lambda s: s["speed"] > 1)
        game.quit()
        assert "scripted, not a model" in game.output
