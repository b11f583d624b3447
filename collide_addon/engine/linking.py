"""Has Numba translate each routine once, and optimise and assemble each kernel once, as a whole.

Left alone, it translates a routine again for each kind of caller. It also optimises and assembles
every routine, together with all that the routine calls, and uses none of that machine code. It
gives a kernel its own copy of each kernel that it calls. And it spells out every argument's type in
each symbol, which takes tens of kilobytes.
"""

from __future__ import annotations

import ctypes
import functools
import hashlib
import operator
from collections.abc import Callable
from types import SimpleNamespace
from typing import Any

import llvmlite.binding
from numba.core import cgutils, itanium_mangler, types
from numba.core.codegen import JITCodeLibrary
from numba.core.compiler import Compiler
from numba.core.registry import cpu_target
from numba.core.typing.templates import infer, infer_global, make_overload_template
from numba.extending import intrinsic, lower_builtin

_LINKAGE = llvmlite.binding.Linkage


@lower_builtin(operator.setitem, types.Array, types.Integer, types.Record)
def _copy_record(context: Any, builder: Any, signature: Any, values: Any) -> Any:
    """Numba's own copies a byte at a time, which is slow to run and slower to compile."""
    (kind, index_kind, _), (table, index, source) = signature.args, values
    array = context.make_array(kind)(context, builder, table)
    row = context.cast(builder, index, index_kind, types.intp)
    checks = {"wraparound": True, "boundscheck": context.enable_boundscheck}
    target = cgutils.get_item_pointer(context, builder, kind, array, [row], **checks)
    cgutils.raw_memcpy(builder, target, source, cgutils.intp_t(kind.dtype.size), 1)
    return context.get_dummy_value()


def _short_symbol(name: str, arguments: Any, **tags: Any) -> str:
    digest = hashlib.sha256(repr(tuple(arguments)).encode()).hexdigest()[:16]
    return str(itanium_mangler.mangle(name, [digest], **tags))


cpu_target.target_context.mangler = _short_symbol


class _Library(JITCodeLibrary):
    def _optimize_functions(self, module: Any) -> None:
        """The kernel's passes do the same again."""
        module.data_layout = self._codegen._data_layout

    def link_callees(self, module: Any) -> None:
        """Each once, and after its callers, since LLVM takes only what is called already."""
        callees: dict[Any, None] = {}

        def visit(library: Any) -> None:
            for callee in library._linking_libraries:
                if callee not in callees:
                    if isinstance(callee, _RoutineLibrary):
                        visit(callee)
                    callees[callee] = None

        visit(self)
        for callee in reversed(callees):
            module.link_in(JITCodeLibrary._get_module_for_linking(callee), preserve=True)


class _RoutineLibrary(_Library):
    """Intermediate code that is only ever linked into a kernel."""

    def finalize(self) -> None:
        self._finalized = True

    def _get_module_for_linking(self) -> Any:
        """For Numba's own functions, which expect it to hold all that it calls."""
        module = self._final_module.clone()
        self.link_callees(module)
        for function in module.functions:
            if not function.is_declaration and function.linkage == _LINKAGE.external:
                function.linkage = "linkonce_odr"
        return module

    def get_pointer_to_function(self, _name: str) -> int:
        self._ensure_finalized()
        return 0

    @property
    def codegen(self) -> Any:
        """With no machine code, there is no address to store a routine's globals at."""
        if self._finalized:
            return SimpleNamespace(set_env=lambda *_: None)
        return self._codegen


class _RoutineCompiler(Compiler):
    def __init__(self, *arguments: Any, **options: Any) -> None:
        super().__init__(*arguments, **options)
        self.state.library = _RoutineLibrary(self.state.targetctx.codegen(), "routine")


class _KernelLibrary(_Library):
    """Its routines are its own, so LLVM may drop the many arguments that they do not use."""

    def finalize(self) -> None:
        self.link_callees(self._final_module)
        self._linking_libraries.clear()
        for function in self._final_module.functions:
            if function.linkage == _LINKAGE.linkonce_odr:
                function.linkage = "internal"
        super().finalize()

    def _optimize_final_module(self) -> None:
        """Without Numba's first round, which serves reference counts."""
        passes, builder = self._codegen._module_pass_manager()
        passes.run(self._final_module, builder)


class KernelCompiler(Compiler):
    def __init__(self, *arguments: Any, **options: Any) -> None:
        super().__init__(*arguments, **options)
        self.state.library = _KernelLibrary(self.state.targetctx.codegen(), "kernel")
        self.state.library.enable_object_caching()


def overload(
    target: Callable[..., Any], choose: Callable[..., Any], options: dict[str, Any], inline: str
) -> None:
    """As `numba.extending.overload`. The options must leave nothing to inherit from the caller."""
    options = {**options, "no_cpython_wrapper": True, "pipeline_class": _RoutineCompiler}
    template = make_overload_template(target, choose, options, False, inline, False)

    def get_implementation(self: Any, arguments: Any, keywords: dict[str, Any]) -> Any:
        key = self.context, tuple(arguments), tuple(keywords.items())
        return self._impl_cache.get(key) or self._build_impl(key, arguments, keywords)

    template._get_impl = get_implementation
    infer(template)
    infer_global(target, types.Function(template))


def call_by_address(kernel: Any, options: dict[str, Any]) -> Callable[..., Any]:
    """Makes other kernels jump to this one's machine code, of which there may be only one.

    They read its address from a named cell, so they can be compiled, cached and loaded apart from
    it, even by a process in which it is still a plain function.
    """
    source = getattr(kernel, "py_func", kernel)
    cell, name = ctypes.c_void_p(), f"{source.__module__}.{source.__name__}"
    llvmlite.binding.add_symbol(name, ctypes.addressof(cell))

    def load() -> None:
        (only,) = kernel.overloads.values()
        cell.value = cell.value or only.library.get_pointer_to_function(only.fndesc.llvm_func_name)

    @functools.wraps(source)
    def entry(*arguments: Any) -> None:
        kernel(*arguments)
        if not cell.value and kernel is not source:
            load()

    def emit(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        rules, kinds = context.call_conv, tuple(signature.args[0])
        kind = rules.get_function_type(types.none, kinds).as_pointer()
        known = builder.module.globals.get(name)
        address = builder.load(known or cgutils.add_global_variable(builder.module, kind, name))
        with cgutils.if_unlikely(builder, cgutils.is_null(builder, address)):
            rules.return_user_exc(builder, RuntimeError, (f"{name} has not been loaded",))
        arguments = cgutils.unpack_tuple(builder, values[0])
        status, result = rules.call_function(builder, address, types.none, kinds, arguments)
        with cgutils.if_unlikely(builder, status.is_error):
            rules.return_status_propagate(builder, status)
        return result

    @intrinsic
    def jump(_context: Any, arguments: Any) -> Any:
        if kernel is not source:  # holds its callers to its one signature
            kernel.compile(tuple(arguments))
            load()
        return types.none(arguments), emit

    overload(entry, lambda *_: lambda *arguments: jump(arguments), options, "never")
    return entry
