"""The cache of compiled code."""

import gc
import os
import shutil
import subprocess
import sys

import numba
import numpy as np
import pytest

from fishtail.compute.cache import PORTABLE, PORTABLE_CPU, targets
from fishtail.compute.kernels import address_of, bind_types, call_at, entry_kernel
from fishtail.compute.sources import MANIFEST, PACKAGE_ROOT

CALLEE = "from fishtail.compute.kernels import kernel\n@kernel\ndef answer():\n    return {}\n"
CALLER = (
    "from fishtail.callee import answer\nfrom fishtail.compute.kernels import bind_types, entry_kernel\n"
    "@entry_kernel\ndef ask():\n    return answer()\n"
)
ASK = "from fishtail.caller import ask, bind_types; print(ask(), bind_types(ask)())"


@pytest.fixture
def package(tmp_path):
    """A small one with the real cache, whose kernel answers 5."""
    package = tmp_path / "fishtail"
    for folder in ("common", "compute"):
        shutil.copytree(PACKAGE_ROOT / folder, package / folder, ignore=shutil.ignore_patterns("__pycache__"))
    (package / "__init__.py").touch()
    (package / "caller.py").write_text(CALLER)
    (package / "callee.py").write_text(CALLEE.format(5))
    return package


def start(package, code=ASK, **settings):
    own = {name: value for name, value in os.environ.items() if not name.startswith("NUMBA_")}
    settings = {"PYTHONPATH": str(package.parent), "XDG_CACHE_HOME": str(package.parent / "user")} | settings
    pipes = dict.fromkeys(("stdout", "stderr"), subprocess.PIPE)
    return subprocess.Popen([sys.executable, "-B", "-c", code], env=own | settings, text=True, **pipes)


def run(package, code=ASK, **settings):
    """What it printed, and whether it compiled."""
    printed, errors = start(package, code, **settings).communicate()
    return printed.strip() or errors, "compiling" in errors


def test_it_compiles_once_says_so_and_notices_an_edit_to_a_callee(package):
    assert [run(package), run(package)] == [("5 5", True), ("5 5", False)]
    (package / "callee.py").write_text(CALLEE.format(22))
    assert run(package) == ("22 22", True)
    assert len(list(package.rglob("*.nbc"))) == 2  # The old ones are gone.


def test_a_damaged_file_is_compiled_again(package):
    run(package)
    for path in package.rglob("*.nbc"):
        path.write_bytes(path.read_bytes()[:-900] + bytes(900))
    assert [run(package), run(package)] == [("5 5", True), ("5 5", False)]


def test_it_runs_with_nowhere_to_write(package):
    assert run(package, NUMBA_CACHE_DIR=str(package / "caller.py" / "cache")) == ("5 5", True)


@pytest.mark.skipif(PORTABLE not in targets() or PORTABLE_CPU == "generic", reason="it needs x86-64-v3")
def test_portable_code_serves_only_a_processor_that_can_run_it(package):
    assert run(package, NUMBA_CPU_NAME=PORTABLE_CPU, NUMBA_CPU_FEATURES="") == ("5 5", True)
    assert run(package) == ("5 5", False)
    assert run(package, NUMBA_CPU_NAME="generic") == ("5 5", True)


def test_without_source_the_manifest_keys_the_cache(package):
    run(package)
    listing = run(package, "from fishtail.compute.sources import manifest; print(manifest().decode())")[0]
    subprocess.run([sys.executable, "-m", "compileall", "-q", "-b", package], check=True)
    for path in package.rglob("*.py"):
        path.unlink()
    assert "neither its source" in run(package)[0]
    (package / MANIFEST).write_text(listing)
    assert run(package) == ("5 5", False)
    (package / MANIFEST).write_text(listing.replace('"fishtail.callee":["', '"fishtail.callee":["0'))
    assert run(package) == ("5 5", True)


def test_a_compile_that_fails_leaves_the_garbage_collector_on():
    @entry_kernel
    def untypeable():
        return object()

    with pytest.raises(numba.TypingError):
        untypeable()
    assert gc.isenabled()


def test_a_cache_that_names_a_class_which_is_gone_is_only_out_of_date(package):
    """As after an upgrade, which leaves the old cache where it was."""
    for name in ("Old", "New"):
        (package / "caller.py").write_text(
            "from collections import namedtuple\nfrom fishtail.compute.kernels import entry_kernel\n"
            f"{name} = namedtuple('{name}', 'x')\n@entry_kernel\ndef ask(given):\n    return given.x\n"
        )
        assert run(package, f"from fishtail.caller import *; print(ask({name}(7)))")[0] == "7"


def test_processes_that_start_together_compile_a_kernel_once(package):
    code = "from fishtail.caller import ask; print(ask(), len(ask.stats.cache_misses))"
    processes = [start(package, code) for _ in range(2)]
    assert sorted(process.communicate()[0] for process in processes) == ["5 0\n", "5 1\n"]


def test_a_narrow_integer_reaches_a_kernel_whole_when_it_is_called_by_address():
    @entry_kernel
    def note(out, number):
        out[0] = number

    @entry_kernel
    def call(address, out, numbers):
        call_at(address, (out, numbers[0]))

    arguments = np.zeros(1, np.int64), np.array([-7], np.int32)
    address = address_of(note, arguments[0], 0)
    bind_types(call, address, *arguments)(address, *arguments)
    assert arguments[0][0] == -7
