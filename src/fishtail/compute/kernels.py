"""The decorators that compile functions, and the ways to call what they compile."""

import functools
import hashlib
from collections.abc import Callable
from typing import Any, TypeVar, cast

import numba
import numpy as np
from numba.core import cgutils
from numba.core.ccallback import CFunc
from numba.core.compiler_lock import global_compiler_lock
from numba.extending import intrinsic, register_jitable

from fishtail.compute.cache import KernelCache
from fishtail.compute.compiler import EntryCompiler, InnerCompiler
from fishtail.compute.machine_code import BoundKernel, MachineCode
from fishtail.compute.spans import address_in, with_spans

F = TypeVar("F", bound=Callable[..., Any])

# Kernels never allocate. Without Numba's runtime they count no references, which is most of the cost
# of passing an array. NumPy's error model drops the test before each division.
_OPTIONS = {"_nrt": False, "error_model": "numpy", "no_cfunc_wrapper": True}


def entry_kernel(function: F) -> F:
    """Compile a function that Python calls, and keep the result on disk."""
    return _cached(function, nogil=False)


def threaded_kernel(function: F) -> F:
    """As `entry_kernel`, but it lets go of the interpreter's lock, so several threads can be in it."""
    return _cached(function, nogil=True)


def _cached(function: F, nogil: bool) -> F:
    dispatcher = numba.njit(nogil=nogil, pipeline_class=EntryCompiler, **_OPTIONS)(function)
    cache = dispatcher._cache = KernelCache(function)
    unlocked = dispatcher.compile

    def compile_once(signature: Any) -> Any:
        with global_compiler_lock, cache.locks:
            return unlocked(signature)

    dispatcher.compile, dispatcher.bound = compile_once, {}
    return cast(F, dispatcher)


def c_function(result: Any, *arguments: Any) -> Callable[[Callable[..., Any]], Any]:
    """Compile a function now, for C to call at its `address`, and keep the result on disk."""

    def compiled(function: Callable[..., Any]) -> Any:
        callback: Any = CFunc(function, (arguments, result), {}, {"_nrt": False})
        callback._cache = KernelCache(function)
        with callback._cache.locks:
            callback.compile()
        return callback

    return compiled


def is_cached(entry: Callable[..., Any]) -> bool:
    """Whether an entry kernel would be loaded from disk, and not compiled."""
    return bool(cast(Any, entry)._cache.has_any())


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


@functools.cache
def _fields_of(dtype: np.dtype[Any]) -> str:
    return hashlib.sha256(str(dtype.descr).encode()).hexdigest()[:16]


def _layout_of(argument: Any) -> str:
    """It tells apart what Numba's types do, which take a tenth of a start to work out."""
    if isinstance(argument, np.ndarray):
        flags = argument.flags
        order = "C" if flags.c_contiguous else "F" if flags.f_contiguous else "A"
        is_read_only = not flags.writeable and (argument.ndim, order) != (1, "C")
        return f"{_fields_of(argument.dtype)}{argument.ndim}{order}{'!' * is_read_only}"
    if isinstance(argument, tuple):
        return f"{type(argument).__name__}({','.join(map(_layout_of, argument))})"
    return str(numba.typeof(argument))


def _bind(entry: Any, arguments: tuple[Any, ...]) -> BoundKernel:
    bound: dict[str, BoundKernel] = entry.bound
    if (layout := _layout_of(arguments)) not in bound:
        with global_compiler_lock, entry._cache.locks:
            if code := entry._cache.load(layout):
                bound[layout] = code.as_bound(entry.targetctx)
            else:
                compiled = entry._compiler.compile(tuple(map(with_spans, map(numba.typeof, arguments))), None)
                entry._cache.save(layout, MachineCode.of(compiled, with_types=False))
                address = compiled.library.get_pointer_to_function(compiled.fndesc.llvm_func_name)
                bound[layout] = BoundKernel(compiled.entry_point, address)
    return bound[layout]


def bind_types(entry: F, *example_arguments: Any) -> F:
    """`entry` compiled for arguments like these, without the few microseconds of dispatch on each call."""
    return cast(F, _bind(entry, example_arguments).call)


def address_of(entry: Callable[..., None], *example_arguments: Any) -> int:
    """Where `entry` is, compiled for arguments like these. It is good for as long as this process lasts."""
    return _bind(entry, example_arguments).address


@intrinsic  # type: ignore[untyped-decorator]
def _call_at(context: Any, address: Any, packed: Any) -> Any:
    # The callee was compiled for Python's integers. Left narrow, one would bring stray high bits on Arm.
    wanted = [numba.int64 if isinstance(each, numba.types.Integer) else each for each in packed.types]

    def lower(context: Any, builder: Any, signature: Any, arguments: Any) -> None:
        kind = context.call_conv.get_function_type(numba.none, wanted)
        function = builder.inttoptr(arguments[0], kind.as_pointer())
        given = zip(cgutils.unpack_tuple(builder, arguments[1]), packed.types, wanted, strict=True)
        values = [context.cast(builder, *each) for each in given]
        context.call_conv.call_function(builder, function, numba.none, wanted, values)

    return numba.void(numba.int64, packed), lower


call_at: Callable[[int, tuple[Any, ...]], None] = _call_at
"""In a kernel, call what `address_of` found, with the types that it was given, or narrower integers."""
