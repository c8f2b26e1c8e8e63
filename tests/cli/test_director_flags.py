"""`--director` on `run` and `drive`."""

import json
import sys
import time

import av
import numpy as np
import pytest
from decision_server import choose, serving

import fishtail as ft
from fishtail.cli.main import main
from fishtail.play.replay import Replay
from fishtail.view.stage import Stage

TRAIL = "offroader --level trail"


@pytest.fixture
def fishtail(monkeypatch, capsys, tmp_path):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("FISHTAIL_NO_GL", "1")
    monkeypatch.setattr(sys, "path", [*sys.path])

    def call(command):
        monkeypatch.setattr(sys, "argv", ["fishtail", *command.split()])
        with pytest.raises(SystemExit) as stop:
            main()
        return stop.value.code, *capsys.readouterr()

    return call


def test_a_scripted_run_is_labelled_and_replays(fishtail):
    code, text, _ = fishtail(f"run {TRAIL} --pilot --director scripted --record trail.rec")
    assert (code, "scripted, not a model" in text) == (0, True)
    report = json.loads(fishtail(f"run {TRAIL} --pilot --director scripted --json")[1])
    assert report["finished"] and report["director"]["scripted"] and len(report["lap_times_s"]) == 1
    assert report["state_hash"] in text
    assert fishtail("replay trail.rec --verify")[0] == 0


def test_a_remote_run_keeps_to_real_time(fishtail):
    with serving(choose("cruise", delay=0.1)) as server:
        began = time.monotonic()
        text = fishtail(
            f"run {TRAIL} --pilot --director chat --director-url {server.url} --seconds 3 --json"
        )[1]
    assert time.monotonic() - began > 2.9
    report = json.loads(text)
    assert report["distance_m"] > 1 and report["director"]["median_latency_ms"] >= 100
    assert not report["director"]["scripted"]


def test_a_function_that_fails_the_run_exits_with_1_and_keeps_its_files(fishtail, tmp_path, monkeypatch):
    monkeypatch.setattr("fishtail.pilot.directing.director.STILL_SECONDS", 1.0)
    (tmp_path / "mine.py").write_text("def decide(observation):\n    return 1 / 0\n")
    code, text, _ = fishtail(f"run {TRAIL} --pilot --director mine.py:decide --record failed.rec")
    assert (code, "failure: stood still" in text, "ZeroDivisionError at mine.py:2" in text) == (1, True, True)
    assert len(ft.Recording("failed.rec")) >= 60


@pytest.mark.parametrize("command", [f"run {TRAIL} --pilot", f"drive {TRAIL}"])
def test_its_video_decodes_whole_with_no_gap(fishtail, command):
    assert fishtail(f"{command} --director scripted --seconds 1 --video out.mp4 --size 160x90")[0] == 0
    with av.open("out.mp4") as movie:
        assert np.allclose([frame.time for frame in movie.decode(video=0)], np.arange(30) / 30)


def test_a_replay_shows_each_intent_and_its_expiry(tmp_path, monkeypatch):
    monkeypatch.setenv("FISHTAIL_NO_GL", "1")
    world, answers = ft.World("trail"), iter(["cautious"])
    pilot = world.add_system(ft.Pilot(world.spawn("offroader")))
    world.add_system(ft.Director(pilot, lambda _: next(answers, "?"), wait=True))
    with world.recording(tmp_path / "a.rec"):
        world.step(120)
    with Stage.offscreen((160, 90)) as stage:
        replay, shown = Replay(stage, ft.Recording(tmp_path / "a.rec")), []
        panel = replay.screen.directing
        for _ in range(10):
            replay.watch(0.19)
            shown.append(panel.intent.text)
        assert (shown[:7], shown[-1]) == (["CAUTIOUS"] * 7, "NO INTENT: BRAKING")
        assert "1 accepted, 0 stale, 3 failed" in panel.last.text and "wheels down" in panel.telemetry.text


@pytest.mark.parametrize(
    ("command", "words"),
    [
        (f"run {TRAIL} --director scripted", "goes with --pilot"),
        (f"run {TRAIL} --pilot --director-model m", "go with --director"),
        (f"run {TRAIL} --pilot --director scripted --video out.txt", "must end in"),
        (f"run {TRAIL} --pilot --director scripted --video nowhere/out.mp4", "cannot write"),
        ("drive --level circuit --director scripted --rivals 2", "--rivals"),
        ("run --level circuit --racing", "goes with --pilot"),
        ("drive --level circuit --difficulty hard", "goes with --rivals"),
        ("drive --level circuit --rivals 2 --difficulty brutal", "unknown difficulty"),
    ],
)
def test_flags_that_do_not_go_together(fishtail, tmp_path, command, words):
    code, _, errors = fishtail(command)
    assert (code, words in errors, list(tmp_path.iterdir())) == (2, True, [])
