"""Copies the bodies' states into the form in which frames show them."""

from __future__ import annotations

from typing import Any

from ..jit import kernel
from ..maths.transforms import put_quat, quat
from ..maths.vector import put, vec


@kernel
def copy_states(states: Any, rows: Any, shown: Any) -> None:
    for index in range(len(rows)):
        state, copy = states[rows[index]], shown[index]
        put(copy["position"], vec(state.position))
        put_quat(copy["rotation"], quat(state.rotation))
        put(copy["velocity"], vec(state.velocity))
        put(copy["spin"], vec(state.spin))
