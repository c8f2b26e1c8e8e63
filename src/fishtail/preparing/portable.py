"""Compiling for other people's processors. Run as a module, this is the process that does it."""

import subprocess
import sys
from collections.abc import Callable, Sequence

from fishtail.common.errors import FishtailError
from fishtail.compute.background import module_command
from fishtail.compute.cache import PORTABLE_CPU
from fishtail.preparing.prepare import checked_parts, prepare


def compile_portable(parts: Sequence[str], progress: Callable[[float], object]) -> None:
    """It takes a new process, since Numba chooses its processor as it is imported."""
    command, environment = module_command(__name__, *checked_parts(parts))
    environment |= {"NUMBA_CPU_NAME": PORTABLE_CPU, "NUMBA_CPU_FEATURES": ""}
    with subprocess.Popen(command, env=environment, stdout=subprocess.PIPE, text=True) as process:
        for line in process.stdout or ():
            progress(float(line))
    if process.returncode:
        raise FishtailError(
            f"compiling for {PORTABLE_CPU} failed; this processor must be able to run that code"
        )


if __name__ == "__main__":
    prepare(*sys.argv[1:], progress=lambda share: print(share, flush=True))
