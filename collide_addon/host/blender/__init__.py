"""Blender's own data and its differences between versions. Nothing here knows of bodies."""
