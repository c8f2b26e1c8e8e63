"""No command loses its work, an earlier file or an input, and a resumed server ignores no flag."""

import csv
import json
import os
import shutil
import signal
import struct
import sys
import time
from pathlib import Path

import av
import pytest
from loopback import PROCESS_TIMEOUT, fishtail_process, served
from mcap.exceptions import EndOfFile
from mcap.reader import NonSeekingReader, SeekingReader

import fishtail as ft

TESTS = Path(__file__).parents[1]
POSIX = pytest.mark.skipif(os.name == "nt", reason="uses POSIX signals")
SERVE = "serve --seconds 0.1 --save game.save"


def contents(folder):
    return {path.name: path.read_bytes() for path in folder.iterdir() if path.is_file()}


def wait_for(process, path, size):
    deadline = time.monotonic() + PROCESS_TIMEOUT
    while not (path.exists() and path.stat().st_size > size):
        assert time.monotonic() < deadline and process.poll() is None
        time.sleep(0.02)


@POSIX
@pytest.mark.parametrize("name", ["SIGINT", "SIGTERM", "SIGHUP", "SIGKILL"])
def test_a_signal_keeps_a_run_s_outputs_and_the_earlier_ones(tmp_path, name):
    (tmp_path / "out.csv").write_text("precious")
    command = "run --level circuit --pilot --laps 9999 --out out.csv --record run.rec --plot run.png"
    with fishtail_process(tmp_path, *command.split()) as process:
        wait_for(process, tmp_path / "out.partial.csv", 80_000)
        process.send_signal(number := getattr(signal, name))
        errors = process.communicate(timeout=PROCESS_TIMEOUT)[1]
    files, ticks = contents(tmp_path), ft.Recording(tmp_path / "run.rec").verify()
    rows = list(csv.DictReader(files.pop("out.partial.csv").decode().splitlines()))
    assert files.pop("out.csv") == b"precious" and rows[-1]["boost"] and len(rows) > 200
    if name == "SIGKILL":
        assert set(files) == {"run.rec"} and abs(len(rows) - ticks) <= 60
    else:
        assert (set(files), ticks, process.returncode) == ({"run.rec", "run.png"}, len(rows), 128 + number)
        assert name in errors and "out.partial.csv" in errors and "Traceback" not in errors


@POSIX
@pytest.mark.parametrize("name", ["SIGTERM", "SIGKILL"])
def test_a_signal_keeps_mcap_telemetry(tmp_path, name):
    (tmp_path / "out.mcap").write_text("precious")
    command = "run --level circuit --pilot --laps 9999 --out out.mcap --record run.rec"
    with fishtail_process(tmp_path, *command.split()) as process:
        wait_for(process, tmp_path / "out.partial.mcap", 150_000)
        process.send_signal(getattr(signal, name))
        process.communicate(timeout=PROCESS_TIMEOUT)
    ticks, times = ft.Recording(tmp_path / "run.rec").verify(), []
    assert (tmp_path / "out.mcap").read_text() == "precious"
    with (tmp_path / "out.partial.mcap").open("rb") as file:
        if name == "SIGKILL":
            with pytest.raises((EndOfFile, struct.error)):
                for _, _, message in NonSeekingReader(file).iter_messages("/pose", log_time_order=False):
                    times.append(message.log_time)
            assert len(times) > 100 and abs(len(times) - ticks) <= 61
        else:
            assert len(list(SeekingReader(file).iter_messages("/pose"))) == ticks


@POSIX
def test_a_signal_keeps_the_frames_of_a_video_and_the_recording_behind_it(tmp_path, monkeypatch):
    monkeypatch.setenv("FISHTAIL_NO_GL", "1")
    with fishtail_process(
        tmp_path, *["run", "--seconds", "20", "--video", "a.mp4", "--size", "64x64"]
    ) as process:
        assert any("Filming: 10%" in line for line in process.stderr)
        process.terminate()
        assert process.wait(PROCESS_TIMEOUT) == 128 + signal.SIGTERM
    with av.open(tmp_path / "a.partial.mp4") as movie:
        assert 60 <= len(list(movie.decode(video=0))) < 600
    assert len(ft.Recording(tmp_path / "a.rec")) == 1200


@POSIX
def test_a_server_keeps_each_part_of_its_game_however_it_is_stopped(tmp_path):
    parts = {"game.rec": signal.SIGHUP, "game-2.rec": signal.SIGTERM, "game-3.rec": signal.SIGKILL}
    saved = [0]
    for name, number in parts.items():
        options = ("--level", "flat", "--save", "game.save", "--save-every", "999", "--record", "game.rec")
        with served(tmp_path, *options) as (server, _):
            wait_for(server, tmp_path / name, (tmp_path / name).stat().st_size)
            server.send_signal(number)
            assert server.wait(PROCESS_TIMEOUT) == (-number if number == signal.SIGKILL else 0)
        saved.append(ft.City.load(tmp_path / "game.save").tick)
    first, second, third = ([frame.tick for frame in ft.Recording(tmp_path / name)] for name in parts)
    assert first + second == list(range(1, saved[2] + 1)) and first[-1] == saved[1]
    assert third[:60] == list(range(saved[2] + 1, saved[2] + 61))
    assert set(contents(tmp_path)) == {*parts, "game.save", "game.save.key"}


@POSIX
def test_a_spectator_that_is_stopped_films_what_it_has_seen(tmp_path, monkeypatch):
    monkeypatch.setenv("FISHTAIL_NO_GL", "1")
    with served(tmp_path, "--level", "flat") as (_, code):
        watch = ("join", code, "--watch", "--video", "a.mp4", "--seconds", "20", "--size", "64x64")
        with fishtail_process(tmp_path, *watch) as watcher:
            assert any("Watching: 10%" in line for line in watcher.stderr)
            watcher.terminate()
            assert watcher.wait(PROCESS_TIMEOUT) == 0
    with av.open(tmp_path / "a.mp4") as movie:
        assert 60 <= len(list(movie.decode(video=0))) < 600


@pytest.fixture
def project(tmp_path, monkeypatch):
    """A level and a vehicle, each made of several files."""
    monkeypatch.setenv("FISHTAIL_NO_GL", "1")
    monkeypatch.setattr("sys.path", [*sys.path])
    shutil.copy(TESTS / "level/fixtures/oval.csv", tmp_path / "ring.csv")
    shutil.copy(TESTS / "spec/fixtures/touring.tir", tmp_path)
    model = {"images": [{"uri": "red%20paint.png"}, {"uri": "paint.png"}], "buffers": [{"uri": "car.bin"}]}
    for name, text in {
        "lv.toml": '[[imports]]\nfile = "ring.csv"\n',
        "base.toml": 'base = "gt"\ntyre = "touring.tir"\ngltf = "car.gltf"\n',
        "car.toml": 'base = "base.toml"\n',
        "car.gltf": json.dumps(model),
        "car.bin": "points",
        "paint.png": "pixels",
        "controls": "time,throttle\n0,1\n",
        "mine.py": "def decide(observation):\n    return 'cruise'\n",
    }.items():
        (tmp_path / name).write_text(text)
    (tmp_path / "link.csv").symlink_to("ring.csv")
    return contents(tmp_path)


@pytest.mark.parametrize(
    "command",
    [
        "run --level lv.toml --out ring.csv",
        "run --level lv.toml --record link.csv",
        "run --level lv.toml --pilot --plot lv.toml",
        "run car.toml --record base.toml",
        "run car.toml --out touring.tir",
        "run car.toml --out car.gltf",
        "run car.toml --out car.bin",
        "run --inputs controls --out controls",
        "run --level trail --pilot --director mine.py:decide --out mine.py",
        "drive car.toml --level flat --video a.mp4 --record base.toml",
        "drive --level lv.toml --video a.mp4 --record ring.csv",
        "serve --seconds 0 --level lv.toml --record ring.csv",
        "serve --seconds 0 --vehicle car.toml --record touring.tir",
        "serve --seconds 0 --save game.save --record game.save.key",
        "gallery car.toml --out paint.png",
        "bench car.toml --report touring.tir",
        "fit car.toml --target top_speed_kmh=200 --out touring.tir",
        "sweep car.toml --vary mass=900,1000 --force --out touring.tir",
        "sweep gt --vary tyre=touring.tir --force --out touring.tir",
        "new touring.tir --base car.toml --force",
    ],
)
def test_no_command_writes_over_what_it_read(fishtail, tmp_path, project, command):
    code, _, errors = fishtail(command)
    assert (code, "overwrite" in errors, contents(tmp_path)) == (2, True, project)


def test_a_program_may_save_over_the_file_that_it_loaded(fishtail, tmp_path):
    fishtail("new car.toml")
    fishtail("run car.toml --seconds 0")
    ft.load_vehicle("car.toml").replace(mass=1234).save("car.toml")
    assert ft.load_vehicle("car.toml").mass == 1234


@pytest.mark.parametrize(
    "flags",
    [
        *("--level flat", "--level town.toml", "--hz 60", "--peaceful", "--armed --police 1"),
        *("--traffic 3", "--pedestrians 0", "--chasers 1", "--police 0", "--scale 2"),
    ],
)
def test_a_resumed_server_refuses_a_flag_that_its_save_contradicts(fishtail, tmp_path, flags):
    (tmp_path / "town.toml").write_text("[[boxes]]\nat = [0, 40]\nsize = [1, 1, 1]\n")
    assert fishtail(f"{SERVE} --hz 30 --traffic 2 --pedestrians 4 --police 1")[0] == 0
    before = contents(tmp_path)
    code, _, errors = fishtail(f"{SERVE} {flags}")
    assert (code, flags.split()[0].strip("-") in errors, contents(tmp_path)) == (2, True, before)


@pytest.mark.parametrize(
    "flags",
    ["--level lv.toml --hz 30", "--level town --traffic 2 --pedestrians 4 --chasers 1 --armed --peaceful"],
)
def test_the_same_flags_or_none_resume_a_server(fishtail, project, flags):
    assert [fishtail(f"{SERVE} {each}")[0] for each in (flags, flags, "")] == [0, 0, 0]
    assert ft.City.load("game.save").time == pytest.approx(0.3)


def test_a_level_file_that_has_changed_is_refused_and_a_later_release_s_town_is_not(
    fishtail, tmp_path, project, monkeypatch
):
    assert fishtail(f"{SERVE} --level lv.toml")[0] == fishtail(f"{SERVE}2 --level town")[0] == 0
    (tmp_path / "lv.toml").write_text('gravity = 3\n[[imports]]\nfile = "ring.csv"\n')
    monkeypatch.setattr("fishtail.cli.options.resume_options.build_id", lambda: "later")
    assert "another version of the level" in fishtail(f"{SERVE} --level lv.toml")[2]
    later_town = ft.Level([ft.Plane()], name="town")
    monkeypatch.setattr("fishtail.cli.options.resume_options.load_level", lambda _: later_town)
    assert fishtail(f"{SERVE}2 --level town")[0] == 0
