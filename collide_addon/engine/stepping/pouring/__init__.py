"""Brings poured bodies into the simulation, and takes them out again."""
