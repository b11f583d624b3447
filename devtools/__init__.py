"""What `dev.py` runs. Only the standard library may be imported before an environment exists."""

from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent


class SetupError(Exception):
    """Something is missing on this machine. The message says what to do about it."""
