"""Scenes built by code, shared by the Add menu, the tests and the benchmarks."""
