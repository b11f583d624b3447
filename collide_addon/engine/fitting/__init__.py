"""Fits a hierarchy of spheres to a mesh."""
