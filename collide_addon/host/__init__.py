"""Turns Blender data into arrays for the engine, and its results into Blender data."""
