"""Holds bodies to their own animation, or draws them to it."""
