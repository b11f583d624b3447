"""What the set-up operators do to a scene."""
