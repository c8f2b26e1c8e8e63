"""A program in a window on an X server of its own, worked by real key presses."""

import json
import os
import shutil
import subprocess
import sys
import time
from contextlib import contextmanager
from pathlib import Path

import pytest

PROCESS_TIMEOUT = 240  # s: a first start compiles the kernels, perhaps on a busy machine

needs_x = pytest.mark.skipif(
    not (shutil.which("Xvfb") and shutil.which("xdotool")) and not os.environ.get("CI"),
    reason="needs Xvfb and xdotool",
)


class Window:
    def __init__(self, process, environment, folder):
        self.process, self._environment, self._folder = process, environment, folder

    @property
    def output(self):
        return (self._folder / "output.txt").read_text()

    @property
    def status(self):
        path = self._folder / "status.json"
        return json.loads(path.read_text()) if path.exists() else None

    def send(self, actions):
        subprocess.run(
            ["xdotool", *actions.split()], env=self._environment, check=True, timeout=PROCESS_TIMEOUT
        )

    def until(self, condition=lambda status: True):
        deadline = time.monotonic() + PROCESS_TIMEOUT
        while not ((status := self.status) and condition(status)):
            assert self.process.poll() is None, self.output
            assert time.monotonic() < deadline, status
            time.sleep(0.01)
        return status

    def frames_later(self, count=4):
        start = self.until()["frames"]
        return self.until(lambda status: status["frames"] >= start + count)

    def quit(self):
        self.send("keydown Escape")
        assert self.process.wait(PROCESS_TIMEOUT) == 0, self.output


@contextmanager
def _running(command, **options):
    with subprocess.Popen(command, **options) as process:
        try:
            yield process
        finally:
            process.terminate()


@contextmanager
def window_of(folder, *command, **variables):
    """The pointer starts in the middle of the screen, over the window, which gives it the keys."""
    server = ["Xvfb", "-displayfd", "1", "-nolisten", "tcp", "-noreset", "-screen", "0", "640x480x24"]
    with _running(server, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL, text=True) as xvfb:
        environment = os.environ | {"DISPLAY": f":{int(xvfb.stdout.readline())}", **variables}
        environment.pop("WAYLAND_DISPLAY", None)
        probed = [sys.executable, Path(__file__).with_name("probe.py"), folder / "status.json", *command]
        with (
            (folder / "output.txt").open("w") as output,
            _running(probed, env=environment, cwd=folder, stdout=output, stderr=output) as process,
        ):
            window = Window(process, environment, folder)
            window.frames_later()
            yield window
