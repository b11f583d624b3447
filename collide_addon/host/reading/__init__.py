"""From a scene to the engine's snapshot, and noticing when that must be done again."""
