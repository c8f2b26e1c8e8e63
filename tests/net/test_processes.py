"""The commands as real processes, in real time. They are judged by states, and never by their speed."""

import contextlib
import json
import os
import signal
import sys
import time

import pytest
from loopback import BAD, BAD_INPUTS, PROCESS_TIMEOUT, Relay, fishtail_process, served

import fishtail as ft

pytestmark = pytest.mark.skipif(os.name == "nt", reason="uses POSIX signals")


def report_of(process):
    output, errors = process.communicate(timeout=PROCESS_TIMEOUT)
    assert process.returncode == 0, errors
    return json.loads(output)


def until(client, condition):
    deadline = time.monotonic() + PROCESS_TIMEOUT
    while not condition():
        assert time.monotonic() < deadline
        client.step(3)


def test_bots_drive_through_a_bad_network_while_others_misbehave(tmp_path):
    with served(tmp_path, "--level", "flat") as (server, code), Relay(code, **BAD).running() as relay:
        assert code.startswith("127.0.0.1:")
        name = "[bold]\x1b[2Jbot"
        command = ("join", relay.code, "--bot", "--seconds", "15", "--json", "--seed", "1", "--name", name)
        with (
            fishtail_process(tmp_path, *command) as bot,
            ft.Client(code, watch=True, timeout=60) as spectator,
        ):
            until(spectator, lambda: spectator.players)
            spectator.close()
            for bad_input in (
                "an oversized message",
                "a cut input",
                "a throttle of NaN",
                "a flood of inputs",
            ):
                send_bad_input, reason = BAD_INPUTS[bad_input]
                with (
                    ft.Client(code, watch=True, timeout=60) as bad,
                    pytest.raises(ft.NetError, match=reason),
                ):
                    until(
                        bad,
                        lambda bad=bad, send_bad_input=send_bad_input: send_bad_input(
                            bad._connector.connection, bad.city.tick
                        ),
                    )
            report = report_of(bot)
        server.send_signal(signal.SIGINT)
        output, log = server.communicate(timeout=PROCESS_TIMEOUT)
    assert report["distance_m"] > 60
    assert report["corrections"] > 100
    assert report["correction_p99_m"] < 0.05
    assert report["round_trip_ms"] > 85
    assert relay.lost > 20
    assert (server.returncode, output) == (0, "")
    assert "[bold] [2Jbot joined" in log
    assert "\x1b" not in log
    assert code[-32:] not in log


def test_a_killed_driver_is_braked_and_a_killed_server_resumes(tmp_path):
    options = ("--level", "flat", "--save", "game.save", "--save-every", "0.2")
    with contextlib.ExitStack() as stack:
        server, code = stack.enter_context(served(tmp_path, *options))
        spectator = stack.enter_context(ft.Client(code, "eye", watch=True, timeout=60))
        drive = ("join", code, "--bot", "--name", "ann", "--json", "--seconds")
        bot = stack.enter_context(fishtail_process(tmp_path, *drive, "1000"))
        until(spectator, lambda: spectator.city.vehicles and spectator.city.vehicles[0].speed > 8)
        bot.kill()
        (car,) = spectator.city.vehicles
        until(spectator, lambda: car.ground_speed < 0.01)
        stopped_at, stopped_tick = car.position, spectator.city.tick
        until(spectator, lambda: ft.City.load(tmp_path / "game.save").tick > stopped_tick)

        server.kill()
        server.wait()
        until(spectator, lambda: not spectator.connected)
        _, resumed_code = stack.enter_context(served(tmp_path, *options))
        assert resumed_code == code
        until(spectator, lambda: spectator.connected and spectator.city.vehicles)
        assert spectator.city.tick > stopped_tick
        assert spectator.city.get(car.id).position == pytest.approx(stopped_at, abs=0.1)

        bot = stack.enter_context(fishtail_process(tmp_path, *drive, "1000"))
        until(spectator, lambda: spectator.city.get(car.id).speed > 3)
        assert (list(spectator.players), len(spectator.city.vehicles)) == (["ann"], 1)


def test_a_spectator_films_a_directed_drive(tmp_path):
    av = pytest.importorskip("av")
    pytest.importorskip("panda3d")
    with served(tmp_path, "--level", "trail", "--director", "scripted") as (server, code):
        with ft.Client(code, watch=True, timeout=60) as spectator:
            assert spectator.city.get(spectator.followed).spec.name == "offroader"
        watch = ("join", code, "--watch", "--video", "out.mp4", "--seconds", "1", "--size", "160x90")
        with fishtail_process(tmp_path, *watch) as watcher:
            assert watcher.wait(PROCESS_TIMEOUT) == 0, watcher.stderr.read()
        server.terminate()
        _, log = server.communicate(timeout=PROCESS_TIMEOUT)
    with av.open(tmp_path / "out.mp4") as video:
        frames = [frame.to_ndarray(format="rgb24") for frame in video.decode(video=0)]
    assert len(frames) == 30
    assert frames[-1].std() > 10
    assert "scripted, not a model" in log


@pytest.mark.parametrize(
    ("arguments", "complaint"),
    [
        (["nonsense", "--bot"], "no join code"),
        (["x", "--bot", "--watch"], "give one of them"),
        (["x", "--video", "a.mp4"], "goes with --watch"),
    ],
)
def test_a_usage_error_is_one_line(arguments, complaint, monkeypatch, capsys):
    from fishtail.cli.main import main

    monkeypatch.setattr(sys, "argv", ["fishtail", "join", *arguments])
    with pytest.raises(SystemExit, match="2"):
        main()
    (line,) = capsys.readouterr().err.splitlines()
    assert complaint in line
