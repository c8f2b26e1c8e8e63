"""How functions are compiled, and how the compiled code is cached.

An entry kernel's cache is keyed on its module and on all of this package that the module imports, since any
function or constant among those may be compiled in.
"""

import contextlib
import functools
import hashlib
import re
import sys
from collections.abc import Callable
from pathlib import Path
from typing import Any, TypeVar, cast

import numba
import numpy as np
from numba.core import cgutils
from numba.core.caching import FunctionCache
from numba.core.ccallback import CFunc
from numba.extending import intrinsic, register_jitable

from fishtail.compute.compiler import EntryCompiler, InnerCompiler
from fishtail.compute.spans import address_in, with_spans

F = TypeVar("F", bound=Callable[..., Any])

PACKAGE_ROOT = Path(__file__).parent.parent
_IMPORT = re.compile(rb"^from fishtail([\w.]*) import (\([^)]*\)|.*)", re.MULTILINE)

# Kernels never allocate. Without Numba's runtime they count no references, which is most of the cost
# of passing an array. NumPy's error model drops the test before each division.
_OPTIONS = {"_nrt": False, "error_model": "numpy", "no_cfunc_wrapper": True}

_signatures: dict[Any, tuple[Any, ...]] = {}


@functools.cache
def _read_module(path: Path) -> tuple[bytes, tuple[Path, ...]]:
    """Its digest, and the modules of this package that it imports."""
    source, imported = path.read_bytes(), []
    for module, names in _IMPORT.findall(source):
        stem = PACKAGE_ROOT.joinpath(*module.decode().split("."))
        if stem.is_dir():
            imported += [stem / f"{name.decode()}.py" for name in re.findall(rb"\w+", names)]
        else:
            imported.append(stem.with_suffix(".py"))
    return hashlib.sha256(source).digest(), tuple(each for each in imported if each.is_file())


@functools.cache
def _sources_digest(module: Path) -> str:
    reached, waiting = {module}, [module]
    while waiting:
        new = set(_read_module(waiting.pop())[1]) - reached
        reached |= new
        waiting += new
    return hashlib.sha256(b"".join(sorted(_read_module(path)[0] for path in reached))).hexdigest()


@functools.cache
def _announce_compiling() -> None:
    print("Fishtail is compiling. Each part does so on its first use, in under a minute.", file=sys.stderr)


class _KernelCache(FunctionCache):  # type: ignore[misc]
    """Numba's own cache watches one file, and so runs stale code after an edit to a callee."""

    def __init__(self, function: Callable[..., Any]) -> None:
        super().__init__(function)
        stamp = (_sources_digest(Path(function.__code__.co_filename)), bool(numba.config.BOUNDSCHECK))
        # Numba compares versions before it unpickles an index, which may name classes that are gone.
        self._cache_file._source_stamp, self._cache_file._version = stamp, (numba.__version__, stamp)
        self.locks = contextlib.ExitStack()

    def load_overload(self, signature: Any, context: Any) -> Any:
        """After a miss it holds a lock, so that processes which start together compile each kernel once.

        Numba's own first sets up the whole compiler, which is a third of a start that needs none of it.
        """
        if (compiled := self._load_overload(signature, context)) is None:
            from filelock import FileLock  # It takes a while to import.

            _announce_compiling()
            self._impl.locator.ensure_cache_path()
            self.locks.enter_context(FileLock(f"{self._cache_file._index_path}.lock"))
            compiled = super().load_overload(signature, context)
        return compiled


def entry_kernel(function: F) -> F:
    """Compile a function that Python calls, and keep the result on disk."""
    return _cached(function, nogil=False)


def threaded_kernel(function: F) -> F:
    """As `entry_kernel`, but it lets go of the interpreter's lock, so several threads can be in it."""
    return _cached(function, nogil=True)


def _cached(function: F, nogil: bool) -> F:
    dispatcher = numba.njit(nogil=nogil, pipeline_class=EntryCompiler, **_OPTIONS)(function)
    cache = dispatcher._cache = _KernelCache(function)
    unlocked = dispatcher.compile

    def compile_once(signature: Any) -> Any:
        with cache.locks:
            return unlocked(signature)

    dispatcher.compile = compile_once
    return cast(F, dispatcher)


def c_function(result: Any, *arguments: Any) -> Callable[[Callable[..., Any]], Any]:
    """Compile a function now, for C to call at its `address`, and keep the result on disk."""

    def compiled(function: Callable[..., Any]) -> Any:
        callback: Any = CFunc(function, (arguments, result), {}, {"_nrt": False})
        callback._cache = _KernelCache(function)
        with callback._cache.locks:
            callback.compile()
        return callback

    return compiled


def is_cached(entry: Callable[..., Any]) -> bool:
    """Whether an entry kernel would be loaded from disk, and not compiled."""
    return bool(cast(Any, entry)._cache._cache_file._load_index())


def kernel(function: F) -> F:
    """Let kernels call `function`, which is inlined into them. From Python it runs uncompiled."""
    return cast(F, register_jitable(forceinline=True, pipeline_class=InnerCompiler, **_OPTIONS)(function))


def outlined_kernel(function: F) -> F:
    """As `kernel`, for long functions with several callers, where copies would slow the compile."""
    return cast(F, register_jitable(forceinline=False, pipeline_class=InnerCompiler, **_OPTIONS)(function))


def inline_kernel(function: F) -> F:
    """As `kernel`, but inlined before typing. Only so can a function return records inside a tuple."""
    return cast(F, numba.njit(inline="always", **_OPTIONS)(function))


@intrinsic  # type: ignore[untyped-decorator]
def _atomic_add(context: Any, counter: Any, count: Any) -> Any:
    def lower(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        cell = address_in(context, builder, counter, arguments[0])[0]
        return builder.atomic_rmw("add", cell, arguments[1], "monotonic")

    return numba.int64(counter, numba.int64), lower


atomic_add: Callable[[Any, int], int] = _atomic_add
"""In a kernel, add `count` to `counter[0]` in one step that no thread can split, and return what it was."""


def bound_on_first_call(entry: F) -> F:
    """As `bind_types`, with the types of the first call's arguments."""
    bound: list[F] = []

    def call(*arguments: Any) -> Any:
        if not bound:
            bound.append(bind_types(entry, *arguments))
        return bound[0](*arguments)

    return cast(F, call)


def _layout_of(argument: Any) -> Any:
    if isinstance(argument, np.ndarray):
        return type(argument), argument.dtype, argument.ndim, argument.flags.num
    if isinstance(argument, tuple):
        return type(argument), *map(_layout_of, argument)
    return numba.typeof(argument)


def _signature_of(arguments: tuple[Any, ...]) -> tuple[Any, ...]:
    """Numba takes some milliseconds to type a tuple of tables, which a new batch or world would feel."""
    if (layout := _layout_of(arguments)) not in _signatures:
        _signatures[layout] = tuple(with_spans(numba.typeof(argument)) for argument in arguments)
    return _signatures[layout]


def bind_types(entry: F, *example_arguments: Any) -> F:
    """`entry` compiled for arguments like these, without the few microseconds of dispatch on each call."""
    return cast(F, cast(Any, entry).compile(_signature_of(example_arguments)))


def address_of(entry: Callable[..., None], *example_arguments: Any) -> int:
    """Where `entry` is, compiled for arguments like these. It is good for as long as this process lasts."""
    signature = _signature_of(example_arguments)
    cast(Any, entry).compile(signature)
    compiled = cast(Any, entry).overloads[signature]
    return int(compiled.library.get_pointer_to_function(compiled.fndesc.llvm_func_name))


@intrinsic  # type: ignore[untyped-decorator]
def _call_at(context: Any, address: Any, packed: Any) -> Any:
    def lower(context: Any, builder: Any, signature: Any, arguments: Any) -> None:
        kind = context.call_conv.get_function_type(numba.none, packed.types)
        function = builder.inttoptr(arguments[0], kind.as_pointer())
        values = cgutils.unpack_tuple(builder, arguments[1])
        context.call_conv.call_function(builder, function, numba.none, packed.types, values)

    return numba.void(numba.int64, packed), lower


call_at: Callable[[int, tuple[Any, ...]], None] = _call_at
"""In a kernel, call what `address_of` found, with arguments of exactly the types that it was given."""
