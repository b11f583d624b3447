"""Shatter: `solids` closes a mesh, `patterns` lays cells over it, `cutting` makes shards."""
