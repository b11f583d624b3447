"""The records of a world: settings, state and scratch, and the tolerances that apply."""
