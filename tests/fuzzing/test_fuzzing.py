"""A short run of the fuzzer. See `fuzz.py` for longer ones."""

import os
import re
import subprocess
import sys
from pathlib import Path

import pytest

HERE = Path(__file__).parent
TARGETS = (
    *("tyre", "world-save", "city-save", "world-snapshot", "city-snapshot"),
    *("world-recording", "city-recording", "body-state", "retro-snapshot"),
)
CASES = 60


@pytest.mark.skipif(sys.platform != "linux", reason="it forks, and caps memory")
def test_damage_beneath_the_checksum_gives_only_our_own_errors():
    done = subprocess.run(
        [sys.executable, HERE / "fuzz.py", str(CASES), *TARGETS],
        env=os.environ | {"PYTHONPATH": str(HERE.parent)},
        capture_output=True,
        text=True,
        timeout=900,
    )
    assert done.returncode == 0, done.stdout + done.stderr[-2000:]
    accepted = [int(count) for count in re.findall(r"(\d+) accepted, 0 faults", done.stdout)]
    assert len(accepted) == len(TARGETS)
    # Some damage must get past each reader, or nothing would be stepped, and some must not.
    assert all(0 < count < CASES for count in accepted)
