"""A recording outlives whatever ends it, and so does the file that was there before."""

import errno
import subprocess
import sys

import numpy as np
import pytest

import fishtail as ft
from fishtail.common import container


def recorded(path, ticks, ending=None):
    world = ft.World()
    world.spawn().drive(throttle=1)
    with world.recording(path):
        world.step(ticks)
        if ending:
            raise ending


def lengths(folder):
    return {path.name: ft.Recording(path).verify() for path in folder.iterdir()}


def test_an_error_keeps_every_tick_and_every_earlier_file(tmp_path):
    for ticks, name in ((70, "run.rec"), (5, "run.partial.rec"), (130, "run.partial-2.rec")):
        with pytest.raises(ZeroDivisionError) as failure:
            recorded(tmp_path / "run.rec", ticks, ZeroDivisionError)
        assert failure.value.__notes__[0].endswith(name)
    assert lengths(tmp_path) == {"run.rec": 70, "run.partial.rec": 5, "run.partial-2.rec": 130}


def test_a_system_s_error_keeps_the_ticks_up_to_it(tmp_path):
    class Failing:
        def before(self, world):
            assert world.tick < 75

    world = ft.World()
    world.spawn()
    world.add_system(Failing())
    with pytest.raises(AssertionError), world.recording(tmp_path / "run.rec"):
        world.step(100)
    assert lengths(tmp_path) == {"run.rec": 75}


@pytest.mark.parametrize("ending", [KeyboardInterrupt, SystemExit])
def test_quitting_ends_a_recording_as_the_end_of_its_block_does(tmp_path, ending):
    recorded(tmp_path / "run.rec", 3)
    with pytest.raises(ending):
        recorded(tmp_path / "run.rec", 7, ending)
    assert lengths(tmp_path) == {"run.rec": 7}


def test_an_error_before_the_first_tick_leaves_nothing(tmp_path):
    with pytest.raises(ZeroDivisionError):
        recorded(tmp_path / "run.rec", 0, ZeroDivisionError)
    assert lengths(tmp_path) == {}


def test_a_kill_loses_less_than_a_second(tmp_path):
    program = """
import os
import fishtail as ft
world = ft.World()
world.spawn().drive(throttle=1)
with world.recording("new.rec"):
    world.step(1)
    other = ft.World()
    with other.recording("old.rec"):
        world.step(199), other.step(200)
        os._exit(9)
"""
    recorded(tmp_path / "old.rec", 3)
    assert subprocess.run([sys.executable, "-c", program], cwd=tmp_path, check=False).returncode == 9
    assert lengths(tmp_path) == {"new.rec": 180, "old.rec": 3, "old.partial.rec": 180}


def test_a_growing_file_may_end_anywhere_but_not_be_changed(tmp_path):
    world, copy = ft.World(), tmp_path / "copy.rec"
    world.spawn()
    with world.recording(tmp_path / "run.rec"):
        start = (tmp_path / "run.rec").stat().st_size
        world.step(180)
        early, content = ft.Recording(tmp_path / "run.rec"), (tmp_path / "run.rec").read_bytes()
        world.step(60)
    assert len(early) == len(list(early)) == 180
    counts = []
    for cut in sorted([start, start + 5, *np.random.default_rng(0).integers(start, len(content), 30)]):
        copy.write_bytes(content[:cut])
        counts.append(len(list(ft.Recording(copy))))
    assert counts == sorted(counts) and set(counts) == {0, 60, 120}
    copy.write_bytes(content[:-1] + bytes([content[-1] ^ 1]))
    with pytest.raises(ft.FileError, match="damaged"):
        ft.Recording(copy)


@pytest.mark.parametrize("fault", [KeyboardInterrupt(), OSError(errno.ENOSPC, "No space left")])
def test_a_block_that_is_cut_off_as_it_is_written_is_written_again(tmp_path, monkeypatch, fault):
    append, calls = container.BlockWriter._append, []

    def failing_once(writer, packed):
        calls.append(packed)
        if len(calls) == 3:
            writer._file.write(packed * 3)
            raise fault
        append(writer, packed)

    monkeypatch.setattr(container.BlockWriter, "_append", failing_once)
    with pytest.raises((KeyboardInterrupt, ft.FileError)):
        recorded(tmp_path / "run.rec", 200)
    assert lengths(tmp_path) == {"run.rec": 120}
