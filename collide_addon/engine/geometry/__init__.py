"""Measures and clean-ups of triangle meshes."""
