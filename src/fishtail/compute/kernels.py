"""How functions are compiled, and how the compiled code is cached.

A kernel's cache is keyed on every module that imports this one or declares a `Record`, but for those in
layers above its own. A constant that a kernel reads must live in such a module, since it is compiled in.
"""

import functools
import hashlib
import sys
from collections.abc import Callable
from pathlib import Path
from typing import Any, TypeVar, cast

import numba
import numpy as np
from llvmlite import ir
from numba.core import cgutils
from numba.core.caching import FunctionCache
from numba.core.typing.templates import AbstractTemplate, infer_global
from numba.extending import intrinsic, lower_builtin, register_jitable
from numba.np.numpy_support import as_dtype

from fishtail.compute.compiler import EntryCompiler, InnerCompiler

F = TypeVar("F", bound=Callable[..., Any])
T = TypeVar("T")

PACKAGE_ROOT = Path(__file__).parent.parent
CACHE_LINE = 64
_KERNEL_MARKS = (b"fishtail.compute.kernels import", b"(Record):", b"class Record:")
_UPPER_LAYERS = ("pilot", "city", "bench", "envs")

# Kernels never allocate. Without Numba's runtime they count no references, which is most of the cost
# of passing an array. NumPy's error model drops the test before each division.
_OPTIONS = {"_nrt": False, "error_model": "numpy", "no_cfunc_wrapper": True}

_signatures: dict[Any, tuple[Any, ...]] = {}


@functools.cache
def kernel_sources_digest(package: str) -> str:
    above = _UPPER_LAYERS[_UPPER_LAYERS.index(package) + 1 :] if package in _UPPER_LAYERS else _UPPER_LAYERS
    digest = hashlib.sha256()
    for path in sorted(PACKAGE_ROOT.rglob("*.py")):
        source = b"" if path.relative_to(PACKAGE_ROOT).parts[0] in above else path.read_bytes()
        if any(name in source for name in _KERNEL_MARKS):
            digest.update(source)
    return digest.hexdigest()


@functools.cache
def _announce_compiling() -> None:
    print("Fishtail is compiling. Each part does so on its first use, in under a minute.", file=sys.stderr)


class _KernelCache(FunctionCache):  # type: ignore[misc]
    """Numba's own cache watches one file, and so runs stale code after an edit to a callee."""

    def __init__(self, function: Callable[..., Any]) -> None:
        super().__init__(function)
        self._cache_file._source_stamp = kernel_sources_digest(f"{function.__module__}.".split(".")[1])

    def load_overload(self, signature: Any, context: Any) -> Any:
        compiled = super().load_overload(signature, context)
        if compiled is None:
            _announce_compiling()
        return compiled


def entry_kernel(function: F) -> F:
    """Compile a function that Python calls, and keep the result on disk."""
    return _cached(function, nogil=False)


def threaded_kernel(function: F) -> F:
    """As `entry_kernel`, but it lets go of the interpreter's lock, so several threads can be in it."""
    return _cached(function, nogil=True)


def _cached(function: F, nogil: bool) -> F:
    dispatcher = numba.njit(nogil=nogil, pipeline_class=EntryCompiler, **_OPTIONS)(function)
    dispatcher._cache = _KernelCache(function)
    return cast(F, dispatcher)


def is_cached(entry: Callable[..., Any]) -> bool:
    """Whether an entry kernel would be loaded from disk, and not compiled."""
    return bool(cast(Any, entry)._cache._cache_file._load_index())


def kernel(function: F) -> F:
    """Let kernels call `function`, which is inlined into them. From Python it runs uncompiled."""
    return cast(F, register_jitable(forceinline=True, pipeline_class=InnerCompiler, **_OPTIONS)(function))


def outlined_kernel(function: F) -> F:
    """As `kernel`, for long functions with several callers, where copies would slow the compile."""
    return cast(F, register_jitable(pipeline_class=InnerCompiler, **_OPTIONS)(function))


def inline_kernel(function: F) -> F:
    """As `kernel`, but inlined before typing. Only so can a function return records inside a tuple."""
    return cast(F, numba.njit(inline="always", **_OPTIONS)(function))


def instruction(
    function: Any, signature: Callable[..., Any], takes: list[Any], lower: Callable[..., Any]
) -> None:
    """Let kernels call `function` as machine code that `lower` writes in place, with nothing to compile.

    `signature` is given the arguments' types, and returns None for those that it leaves to others.
    """

    class Typing(AbstractTemplate):  # type: ignore[misc]
        key = function

        def generic(self, arguments: Any, keywords: Any) -> Any:
            return signature(*arguments)

    infer_global(function, numba.types.Function(Typing))
    lower_builtin(function, *takes)(lower)


@intrinsic  # type: ignore[untyped-decorator]
def _prefetch(context: Any, table: Any, row: Any) -> Any:
    def lower(context: Any, builder: Any, signature: Any, arguments: Any) -> None:
        rows = context.make_array(table)(context, builder, arguments[0]).data
        start = builder.bitcast(builder.gep(rows, [arguments[1]]), ir.IntType(8).as_pointer())
        word, size = ir.IntType(32), as_dtype(table.dtype).itemsize
        kind = ir.FunctionType(ir.VoidType(), [start.type, word, word, word])
        function = builder.module.declare_intrinsic("llvm.prefetch", [start.type], kind)
        for offset in sorted({*range(0, size, CACHE_LINE), size - 1}):
            builder.call(function, [builder.gep(start, [word(offset)]), word(0), word(3), word(1)])

    return numba.void(table, numba.int64), lower


prefetch: Callable[[Any, int], None] = _prefetch
"""In a kernel, start to load `table[row]`, which will be read soon. A row out of range does no harm."""


@intrinsic  # type: ignore[untyped-decorator]
def _window(context: Any, table: Any, first: Any, count: Any) -> Any:
    def lower(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        view = context.make_array(table)(context, builder, arguments[0])
        view.data, view.nitems = builder.gep(view.data, [arguments[1]]), arguments[2]
        view.shape = builder.insert_value(view.shape, arguments[2], 0)
        return view._getvalue()

    return table(table, numba.int64, numba.int64), lower


window: Callable[[T, int, int], T] = _window
"""In a kernel, `table[first : first + count]` with none of a slice's checks."""


@intrinsic  # type: ignore[untyped-decorator]
def _atomic_add(context: Any, counter: Any, count: Any) -> Any:
    def lower(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        cell = context.make_array(counter)(context, builder, arguments[0]).data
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
        _signatures[layout] = tuple(numba.typeof(argument) for argument in arguments)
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
