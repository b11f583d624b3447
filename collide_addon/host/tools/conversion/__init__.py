"""Turns a scene's built-in rigid bodies into Collide's, so that it behaves as it did."""
