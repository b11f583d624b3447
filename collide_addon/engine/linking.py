"""Has Numba translate each routine once, and optimise and assemble each kernel once, as a whole.

Left alone, it translates a routine again for each kind of caller. It also optimises and assembles
every routine, together with all that the routine calls, and uses none of that machine code.
"""

from __future__ import annotations

from collections.abc import Callable
from types import SimpleNamespace
from typing import Any

from numba.core import types
from numba.core.codegen import JITCodeLibrary
from numba.core.compiler import Compiler
from numba.core.typing.templates import infer, infer_global, make_overload_template


class _RoutineLibrary(JITCodeLibrary):
    """Intermediate code that is only ever linked into a kernel."""

    def _optimize_final_module(self) -> None:
        pass

    def _finalize_final_module(self) -> None:
        self._finalized = True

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
