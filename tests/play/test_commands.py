"""`drive`, `replay` and `gallery` on a machine with no display."""

import json
import os
import subprocess
import sys

import av
import numpy as np
import pytest

import fishtail as ft
from fishtail.cli.main import main

SMALL = ("--size", "256x144")


@pytest.fixture
def fishtail(tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    monkeypatch.delenv("DISPLAY", raising=False)
    monkeypatch.setenv("FISHTAIL_NO_GL", "1")

    def run(*arguments):
        monkeypatch.setattr(sys, "argv", ["fishtail", *arguments])
        with pytest.raises(SystemExit) as ended:
            main()
        return ended.value.code, *capsys.readouterr()

    return run


def decoded(path):
    with av.open(str(path)) as movie:
        frames = [
            (frame.time, frame.to_ndarray(format="rgb24").astype(int)) for frame in movie.decode(video=0)
        ]
    return [time for time, _ in frames], [picture for _, picture in frames]


@pytest.mark.skipif(sys.platform in ("win32", "darwin"), reason="always has a display")
def test_with_no_display_drive_says_so_and_films_without_overwriting(tmp_path):
    (tmp_path / "fishtail-drive.mp4").write_text("mine")
    environment = {name: value for name, value in os.environ.items() if name != "DISPLAY"}
    command = [sys.executable, "-m", "fishtail", "drive", "--seconds", "1", *SMALL]
    done = subprocess.run(command, cwd=tmp_path, env=environment, capture_output=True, text=True, check=True)
    assert "no display" in done.stderr
    assert "100%" in done.stderr
    assert done.stdout == "Wrote fishtail-drive-2.mp4\n"
    assert (tmp_path / "fishtail-drive.mp4").read_text() == "mine"
    assert len(decoded(tmp_path / "fishtail-drive-2.mp4")[0]) == 30


def test_a_video_keeps_simulated_time_has_sound_and_matches_its_replay(fishtail, tmp_path):
    assert (
        fishtail("drive", "--video", "a.mp4", "--seconds", "2", "--hz", "100", "--record", "a.rec", *SMALL)[0]
        == 0
    )
    code, out, _ = fishtail("replay", "a.rec", "--verify", "--video", "b.mp4", "--json", *SMALL)
    assert (code, json.loads(out)) == (0, {"ticks": 200, "time_s": 2.0, "verified": True, "video": "b.mp4"})
    (times, driven), (_, replayed) = decoded(tmp_path / "a.mp4"), decoded(tmp_path / "b.mp4")
    assert times == pytest.approx(np.arange(60) / 30)
    assert driven[0].shape == (144, 256, 3)
    assert np.abs(driven[-1] - replayed[-1]).mean() < np.abs(driven[-1] - driven[0]).mean() / 3
    with av.open(str(tmp_path / "a.mp4")) as movie:
        sound = np.hstack([frame.to_ndarray()[0] for frame in movie.decode(audio=0)])
    assert len(sound) / 44_100 == pytest.approx(2, abs=0.06)
    assert 0.03 < sound.std() < 0.5


def test_the_sheet_has_a_different_picture_for_each_class(fishtail, tmp_path):
    assert fishtail("gallery", "--out", "sheet.png")[:2] == (0, "Wrote sheet.png\n")
    sheet = decoded(tmp_path / "sheet.png")[1][0]
    cells = [sheet[y : y + 200, x : x + 320] for y in range(0, 960, 240) for x in range(0, 1920, 320)][
        : len(ft.vehicle_names())
    ]
    assert min(np.abs(a - b).mean() for i, a in enumerate(cells) for b in cells[:i]) > 2


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        ("drive musle", "did you mean 'muscle'"),
        ("drive --level twon", "did you mean 'town'"),
        ("drive --traffic -1", "--traffic"),
        ("drive --armed", "--police"),
        ("drive --level flat --traffic 5 --video a.mp4", "no streets"),
        ("drive --level trail --director scripted --police 1", "--police"),
        ("drive --rivals 3 --video a.mp4", "no route"),
        ("drive --size 12", "--size"),
        ("drive --camera side", "camera"),
        ("drive --video a.mp4 --seconds nan", "--seconds"),
        ("drive --level flat --video a.txt", ".mp4"),
        ("drive --level flat --video nowhere/a.mp4", "cannot write"),
        ("drive --video a.mp4 --record a.mp4", "overwrite"),
        ("replay lost.rec", "lost.rec"),
        ("replay damaged.rec --verify", "damaged.rec"),
        ("replay run.rec", "--video"),
        ("replay empty.rec --video a.mp4", "no ticks"),
        ("gallery", "--out"),
        ("gallery bus --out sheet.doc", ".png"),
    ],
)
def test_bad_input_is_one_line_and_leaves_no_file(fishtail, tmp_path, arguments, cause):
    world = ft.World()
    for name, ticks in (("empty.rec", 0), ("run.rec", 5)):
        with world.recording(name):
            world.step(ticks)
    (tmp_path / "damaged.rec").write_bytes((tmp_path / "run.rec").read_bytes()[:-9])
    code, out, error = fishtail(*arguments.split())
    assert (code, out) == (2, "")
    assert cause in error.splitlines()[-1]
    assert len(list(tmp_path.iterdir())) == 3
