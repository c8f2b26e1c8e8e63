"""Fills the kernels' cache from another process, so that a first start uses a second core."""

import atexit
import os
import subprocess
import sys
from collections.abc import Callable
from typing import Any

from fishtail.compute.cache import writable_folder
from fishtail.compute.kernels import is_cached
from fishtail.compute.threads import usable_cores


def compile_in_background(module: str, entry: Callable[..., Any], *arguments: str) -> Callable[[], object]:
    """Run `module`, which compiles `entry`, unless that is cached. Return a function that waits for it.

    If it fails, this process compiles what is missing, and so shows the error.
    """
    if is_cached(entry) or usable_cores() < 2 or getattr(sys, "frozen", False):
        return lambda: None
    if not sys.executable or writable_folder() is None:
        return lambda: None
    nowhere = subprocess.DEVNULL
    command, environment = module_command(module, *arguments)
    try:
        helper = subprocess.Popen(command, env=environment, stdin=nowhere, stdout=nowhere, stderr=nowhere)
    except OSError:  # as in a sandbox, or under an emulator
        return lambda: None
    atexit.register(_stop, helper)
    return helper.wait


def module_command(module: str, *arguments: str) -> tuple[list[str], dict[str, str]]:
    """A command, and an environment in which it finds this same copy of the package."""
    environment = os.environ | {"PYTHONPATH": os.pathsep.join(map(str, sys.path))}
    return [sys.executable, "-P", "-m", module, *arguments], environment


def _stop(helper: "subprocess.Popen[bytes]") -> None:
    helper.kill()
    helper.wait()
