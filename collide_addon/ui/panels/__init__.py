"""The Collide tab of the 3D Viewport's sidebar."""
