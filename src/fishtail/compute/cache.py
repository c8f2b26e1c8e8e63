"""The cache of compiled kernels: a file for each kernel, signature and kind of processor.

Numba's own watches one source file, and so runs stale code after an edit to a callee. It also needs that
file and a folder that it can write to, which a shipped game has not.
"""

import contextlib
import functools
import hashlib
import itertools
import os
import pickle
import secrets
import sys
from collections.abc import Callable
from pathlib import Path
from typing import Any

import llvmlite.binding
import numba
from numba.core import serialize
from numba.core.caching import NullCache
from numba.misc.appdirs import user_cache_dir

from fishtail.common.errors import FileError
from fishtail.common.files import write_bytes
from fishtail.compute.machine_code import MachineCode
from fishtail.compute.sources import PACKAGE_ROOT, digest_with_imports

PORTABLE = "portable"
SHIPPED_FOLDER = "compiled"  # in a frozen program's package

_ARCHITECTURE = llvmlite.binding.get_process_triple().partition("-")[0]
_IS_X86 = _ARCHITECTURE == "x86_64"
PORTABLE_CPU = "x86-64-v3" if _IS_X86 else "generic"
_PORTABLE_FEATURES = {"+avx2", "+bmi", "+bmi2", "+f16c", "+fma", "+lzcnt", "+movbe"} if _IS_X86 else set()


def _short_digest(*facts: object) -> str:
    return hashlib.sha256(repr(facts).encode()).hexdigest()[:12]


@functools.cache
def targets() -> tuple[str, ...]:
    """The name of the processor that kernels are compiled for, and of any other whose code runs here."""
    name, features = numba.config.CPU_NAME, numba.config.CPU_FEATURES
    if (name, features) == (PORTABLE_CPU, ""):
        return (PORTABLE,)
    if features is None:
        features = numba.core.codegen.get_host_cpu_features()
    own = _short_digest(name or llvmlite.binding.get_host_cpu_name(), features)
    return (own, PORTABLE) if set(features.split(",")) >= _PORTABLE_FEATURES else (own,)


@functools.cache
def folders() -> tuple[Path, ...]:
    """Where kernels are looked for. The first that can be written to keeps new ones."""
    system = f"{sys.implementation.cache_tag}-{sys.platform}-{_ARCHITECTURE}"
    if numba.config.CACHE_DIR:
        own = [Path(numba.config.CACHE_DIR, "fishtail")]
    else:
        # Each installation has its own, so that two releases do not turn out each other's kernels.
        user = Path(user_cache_dir("fishtail", False), _short_digest(os.fspath(PACKAGE_ROOT)))
        own = [user] if getattr(sys, "frozen", False) else [PACKAGE_ROOT / "__pycache__", user]
    return *(folder / system for folder in own), PACKAGE_ROOT / SHIPPED_FOLDER


@functools.cache
def writable_folder() -> Path | None:
    for folder in folders()[:-1]:
        with contextlib.suppress(OSError):
            folder.mkdir(parents=True, exist_ok=True)
            (probe := folder / f"{secrets.token_hex(8)}.tmp").touch()
            probe.unlink()
            return folder
    return None


@functools.cache
def _announce_compiling() -> None:
    print("Fishtail is compiling. Each part does so on its first use, in under a minute.", file=sys.stderr)


def _version(module: str) -> str | None:
    """Any function or constant that the module reaches may be compiled in."""
    sources = digest_with_imports(module)
    return sources and _short_digest(sources, numba.__version__, bool(numba.config.BOUNDSCHECK))


def portable_files() -> list[Path]:
    """Those that are up to date."""
    found = {path.name: path for folder in folders() for path in folder.glob(f"*-{PORTABLE}-*.nbc")}
    return [
        path
        for name, path in sorted(found.items())
        if name.split("-")[2] == _version(f"fishtail.{name.split('-')[0].rpartition('.')[0]}")
    ]


class KernelCache(NullCache):  # type: ignore[misc]
    """One kernel's files. A kernel from outside the package has none, and is compiled in each process."""

    def __init__(self, function: Callable[..., Any]) -> None:
        self.name = f"{function.__module__.removeprefix('fishtail.')}.{function.__name__}"
        self._module = function.__module__
        self.locks = contextlib.ExitStack()

    @property
    def version(self) -> str | None:
        return _version(self._module)

    def has_any(self) -> bool:
        patterns = [f"{self.name}-{target}-{self.version}-*.nbc" for target in targets()]
        return any(any(folder.glob(pattern)) for folder in folders() for pattern in patterns)

    def load(self, key: str) -> MachineCode | None:
        """After a miss it holds a lock, so that processes which start together compile each kernel once."""
        if self.version is None:
            return None
        if (code := self._read(key)) is None:
            from filelock import FileLock  # It takes a while to import.

            _announce_compiling()
            if folder := writable_folder():
                self.locks.enter_context(FileLock(folder / f"{self.name}-{targets()[0]}.lock"))
                code = self._read(key)
        return code

    def save(self, key: str, code: MachineCode) -> None:
        if self.version is None or (folder := writable_folder()) is None:
            return
        content = serialize.dumps(code)
        # A full disk costs only the next start its time.
        with contextlib.suppress(OSError, FileError):
            write_bytes(
                folder / self._file_name(targets()[0], key), hashlib.sha256(content).digest() + content
            )
            for path in folder.glob(f"{self.name}-{targets()[0]}-*.nbc"):
                if f"-{self.version}-" not in path.name:
                    path.unlink()

    def load_overload(self, signature: Any, context: Any) -> Any:
        code = self.load(str(signature))
        return code and code.as_overload(context)

    def save_overload(self, signature: Any, compiled: Any) -> None:
        self.save(str(signature), MachineCode.of(compiled, with_types=True))

    def _file_name(self, target: str, key: str) -> str:
        return f"{self.name}-{target}-{self.version}-{_short_digest(key)}.nbc"

    def _read(self, key: str) -> MachineCode | None:
        for target, folder in itertools.product(targets(), folders()):
            try:
                content = memoryview((folder / self._file_name(target, key)).read_bytes())
            except OSError:
                continue
            if hashlib.sha256(content[32:]).digest() == content[:32]:  # A damaged one is compiled again.
                code: MachineCode = pickle.loads(content[32:])
                return code
        return None
