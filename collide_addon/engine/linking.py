"""Has Numba optimise and assemble each kernel once, as a whole.

Left alone, it does both for every routine, together with all that the routine calls, and uses none
of that machine code. A routine six calls deep would be compiled seven times.
"""

from __future__ import annotations

from types import SimpleNamespace
from typing import Any

from numba.core.codegen import JITCodeLibrary
from numba.core.compiler import Compiler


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


class RoutineCompiler(Compiler):
    def __init__(self, *arguments: Any, **options: Any) -> None:
        super().__init__(*arguments, **options)
        self.state.library = _RoutineLibrary(self.state.targetctx.codegen(), "routine")
