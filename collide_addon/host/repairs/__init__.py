"""Blender's operators work from the poses shown. This keeps those out of the user's data."""
