"""`prepare`, which compiles on all cores. Run as a module, this compiles the parts that it is given."""

import importlib.util
import sys
from collections.abc import Callable, Sequence

from fishtail.common.errors import InputError, unknown_name
from fishtail.common.extras import require_extra
from fishtail.compute.background import compile_in_background
from fishtail.compute.kernels import is_cached
from fishtail.compute.threads import usable_cores
from fishtail.preparing.parts import PARTS


def prepare(*parts: str, progress: Callable[[float], object] | None = None) -> None:
    """Compile or load these parts now, on all cores, so that nothing stalls later. With none, it does all.

    The parts are "world", "sim", "pilot", "city", "sensors", "batch", "worlds", "envs" and "bench".
    `progress` is called with the share that is done, up to 1. Raises `InputError` for an unknown part.
    """
    chosen = checked_parts(parts)
    missing = [name for name in chosen if not is_cached(_kernel_of(name))]
    # Helpers work from the far end. A kernel that two processes want is compiled by the first alone.
    count = min(usable_cores(), len(missing)) - 1
    waits = [
        compile_in_background(__name__, _kernel_of(missing[-1 - first]), *missing[:0:-1][first::count])
        for first in range(count)
    ]
    for done, name in enumerate(chosen, 1):
        PARTS[name].run()
        if progress:
            progress(done / len(chosen))
    for wait in waits:
        wait()


def checked_parts(parts: Sequence[str]) -> list[str]:
    """With those that they need. None means all."""
    for name in parts:
        if not isinstance(name, str) or name not in PARTS:
            raise InputError(unknown_name("part", name, PARTS))
    if "envs" in parts:
        require_extra("gym", "gymnasium")
    if not parts:
        return [name for name in PARTS if name != "envs" or importlib.util.find_spec("gymnasium")]
    wanted = {each for name in parts for each in (name, *PARTS[name].needs)}
    return [name for name in PARTS if name in wanted]


def _kernel_of(name: str) -> Callable[..., object]:
    part = PARTS[name]
    kernel: Callable[..., object] = getattr(importlib.import_module(f"fishtail.{part.module}"), part.kernel)
    return kernel


if __name__ == "__main__":
    for each in sys.argv[1:]:
        PARTS[each].run()
