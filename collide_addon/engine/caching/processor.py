"""Chooses the instructions for kernels: a level that most processors have, if this one does.

Kernels for that level can be shipped, and round alike on every machine that runs them.
"""

from __future__ import annotations

import os
import sys
from collections.abc import Mapping

NATIVE_VARIABLE = "COLLIDE_NATIVE_KERNELS"  # 1 compiles for this very processor instead

# By LLVM's names. It reports no AVX where the system does not save those registers.
_X86_64_V3 = (
    *("cx16", "sahf", "popcnt", "sse3", "ssse3", "sse4.1", "sse4.2"),
    *("avx", "avx2", "bmi", "bmi2", "f16c", "fma", "lzcnt", "movbe", "xsave"),
)


def common_level(architecture: str, system: str, features: Mapping[str, bool]) -> str | None:
    """LLVM's name for it, or None if a processor with those features falls short of it."""
    if architecture == "x86_64":
        return "x86-64-v3" if all(features.get(name) for name in _X86_64_V3) else None
    if architecture in ("arm64", "aarch64"):
        return "apple-m1" if system == "darwin" else "generic"
    return None


def own_level() -> str | None:
    """The level that this process compiles for, or None for its own processor."""
    import llvmlite.binding as llvm

    if os.environ.get(NATIVE_VARIABLE) == "1":
        return None
    architecture = llvm.get_process_triple().partition("-")[0]
    features = llvm.get_host_cpu_features() if architecture == "x86_64" else {}
    return common_level(architecture, sys.platform, features)


def choose() -> None:
    """Must come before Numba compiles or loads anything."""
    if level := own_level():
        os.environ.update(NUMBA_CPU_NAME=level, NUMBA_CPU_FEATURES="", NUMBA_DISABLE_INTEL_SVML="1")
    else:  # another process of ours may have set them
        for name in ("NUMBA_CPU_NAME", "NUMBA_CPU_FEATURES"):
            os.environ.pop(name, None)
    if numba := sys.modules.get("numba"):  # otherwise it reads them as it is imported
        numba.config.reload_config()
