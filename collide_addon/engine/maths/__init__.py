"""Vectors, rotations and transforms."""
