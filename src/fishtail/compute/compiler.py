"""Spares Numba the work that our kernels do not need, which is a fifth of the wait at a first start.

Should Numba rename a method that is overridden here, it does that work again, and nothing breaks.
"""

from collections.abc import Callable
from typing import Any

from numba import types
from numba.core.codegen import JITCodeLibrary
from numba.core.compiler import Compiler
from numba.core.typing.templates import AbstractTemplate, infer_global
from numba.extending import lower_builtin

from fishtail.common.garbage import collector_paused


class _LinkedOnly(JITCodeLibrary):  # type: ignore[misc]
    """Numba optimises each function and makes its machine code, then does both again in every caller."""

    def add_ir_module(self, module: Any) -> None:
        # LLVM would copy even a long function into each caller, and take minutes over the result.
        for function in module.functions:
            if not function.is_declaration and "alwaysinline" not in function.attributes:
                function.attributes.add("noinline")
        super().add_ir_module(module)

    def _optimize_final_module(self) -> None:
        pass

    def _finalize_final_module(self) -> None:
        self._finalized = True
        self._get_module_for_linking()  # keeps the copy that callers are given
        for function in self.get_defined_functions():
            function.linkage = "available_externally"  # for which LLVM makes no machine code
        super()._finalize_final_module()


class InnerCompiler(Compiler):  # type: ignore[misc]
    """For a function that only kernels call. It is optimised as a part of each entry that reaches it."""

    def compile_extra(self, function: Any) -> Any:
        self.state.library = _LinkedOnly(self.state.targetctx.codegen(), function.__qualname__)
        return super().compile_extra(function)


class EntryCompiler(Compiler):  # type: ignore[misc]
    """For a function that Python calls."""

    def compile_extra(self, function: Any) -> Any:
        with collector_paused():
            return super().compile_extra(function)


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

    infer_global(function, types.Function(Typing))
    lower_builtin(function, *takes)(lower)
