"""The cache of compiled code."""

import gc
import os
import shutil
import subprocess
import sys

import numba
import pytest

from fishtail.compute.kernels import PACKAGE_ROOT, entry_kernel

CALLEE = "from fishtail.compute.kernels import kernel\n@kernel\ndef answer():\n    return {}\n"
CALLER = (
    "from fishtail.callee import answer\nfrom fishtail.compute.kernels import entry_kernel\n"
    "@entry_kernel\ndef ask():\n    return answer()\n"
)


def test_it_compiles_once_says_so_and_notices_an_edit_to_a_callee(tmp_path):
    package = tmp_path / "fishtail"
    shutil.copytree(PACKAGE_ROOT / "compute", package / "compute")
    (package / "__init__.py").touch()
    (package / "caller.py").write_text(CALLER)
    results = []
    for value in (1, 1, 22):
        (package / "callee.py").write_text(CALLEE.format(value))
        command = [sys.executable, "-c", "from fishtail.caller import ask; print(ask())"]
        done = subprocess.run(
            command, env={**os.environ, "PYTHONPATH": str(tmp_path)}, capture_output=True, text=True
        )
        results.append((done.stdout.strip(), "compiling" in done.stderr))
    assert results == [("1", True), ("1", False), ("22", True)]


def test_a_compile_that_fails_leaves_the_garbage_collector_on():
    @entry_kernel
    def untypeable():
        return object()

    with pytest.raises(numba.TypingError):
        untypeable()
    assert gc.isenabled()


def test_a_cache_that_names_a_class_which_is_gone_is_only_out_of_date(tmp_path):
    """As after an upgrade, which leaves the old cache where it was."""
    package = tmp_path / "fishtail"
    shutil.copytree(PACKAGE_ROOT / "compute", package / "compute")
    (package / "__init__.py").touch()
    for name in ("Old", "New"):
        (package / "caller.py").write_text(
            "from collections import namedtuple\nfrom fishtail.compute.kernels import entry_kernel\n"
            f"{name} = namedtuple('{name}', 'x')\n@entry_kernel\ndef ask(given):\n    return given.x\n"
        )
        command = [sys.executable, "-B", "-c", f"from fishtail.caller import *; print(ask({name}(7)))"]
        assert subprocess.check_output(command, env={**os.environ, "PYTHONPATH": str(tmp_path)}) == b"7\n"


def test_processes_that_start_together_compile_a_kernel_once(tmp_path):
    package = tmp_path / "fishtail"
    shutil.copytree(PACKAGE_ROOT / "compute", package / "compute")
    (package / "__init__.py").touch()
    (package / "callee.py").write_text(CALLEE.format(5))
    (package / "caller.py").write_text(CALLER)
    code = "from fishtail.caller import ask; print(ask(), len(ask.stats.cache_misses))"
    options = {"env": {**os.environ, "PYTHONPATH": str(tmp_path)}, "stdout": subprocess.PIPE, "text": True}
    processes = [subprocess.Popen([sys.executable, "-c", code], **options) for _ in range(2)]
    assert sorted(process.communicate()[0] for process in processes) == ["5 0\n", "5 1\n"]
