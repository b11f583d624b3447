"""Waits for a file that antivirus software or an indexer holds for a moment."""

from __future__ import annotations

import os
import time
from collections.abc import Callable
from typing import TypeVar

Outcome = TypeVar("Outcome")

# Seconds between tries. Only Windows lets one program bar others from a file.
PAUSES = (0.01, 0.03, 0.1, 0.3, 0.6, 1.0) if os.name == "nt" else ()


def retry(action: Callable[[], Outcome]) -> Outcome:
    """Calls `action`, which must be safe to repeat, until it is allowed or has waited too long."""
    for pause in PAUSES:
        try:
            return action()
        except PermissionError:
            time.sleep(pause)
    return action()
