"""What is kept of a compiled kernel, and how it is brought back.

Numba also keeps the LLVM bitcode, for other kernels to link, and every type. To read those back takes a third
of a start. No kernel calls an entry kernel by name, and only Numba's dispatch needs the types.
"""

import sys
from collections.abc import Callable
from typing import Any, NamedTuple

import llvmlite.binding
from llvmlite import ir
from numba import _dynfunc
from numba.core.compiler import compile_result


class BoundKernel(NamedTuple):
    call: Callable[..., Any]
    address: int  # for other kernels to call


class MachineCode(NamedTuple):
    module: str
    name: str
    object_code: bytes
    symbols: tuple[str, str, str]  # for kernels to call, for Python and for C
    environments: tuple[Any, ...]  # the kernel's own, and then its callees'
    types: tuple[Any, Any] | None  # Numba's description of the function, and its signature

    @classmethod
    def of(cls, compiled: Any, *, with_types: bool) -> "MachineCode":
        about = compiled.fndesc
        if compiled.library.has_dynamic_globals:
            raise TypeError(f"the kernel {about.qualname} holds an address, which no other process could use")
        about.typemap = about.calltypes = None
        return cls(
            about.modname,
            about.qualname,
            compiled.library._get_compiled_object(),
            (about.llvm_func_name, about.llvm_cpython_wrapper_name, about.llvm_cfunc_wrapper_name),
            (compiled.environment, *compiled._find_referenced_environments()),
            (about, compiled.signature) if with_types else None,
        )

    def as_bound(self, context: Any) -> BoundKernel:
        library = self._library(context)
        address, wrapper = map(library.get_pointer_to_function, self.symbols[:2])
        module, own = sys.modules[self.module], self.environments[0]
        return BoundKernel(
            _dynfunc.make_function(module, self.name, "", wrapper, own, (library, self)), address
        )

    def as_overload(self, context: Any) -> Any:
        assert self.types
        library, own, (about, signature) = self._library(context), self.environments[0], self.types
        return compile_result(
            target_context=context,
            typing_context=context.typing_context,
            library=library,
            environment=own,
            entry_point=context.get_executable(library, about, own),
            fndesc=about,
            signature=signature,
            objectmode=False,
            lifted=(),
            referenced_envs=self.environments,
        )

    def _library(self, context: Any) -> Any:
        # Numba learns which symbols there are from the bitcode, so it is given some that only names them.
        names = ir.Module()
        for symbol in self.symbols:
            function = ir.Function(names, ir.FunctionType(ir.VoidType(), []), symbol)
            ir.IRBuilder(function.append_basic_block()).unreachable()
        bitcode = llvmlite.binding.parse_assembly(str(names)).as_bitcode()
        library = context.codegen().unserialize_library((self.name, "object", (self.object_code, bitcode)))
        for environment in self.environments:
            library.codegen.set_env(environment.env_name, environment)
        return library
