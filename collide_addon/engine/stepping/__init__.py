"""Takes a world through time: set-up, islands, the stages of a step, animation."""
