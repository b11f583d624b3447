"""Reads goals, has a worker search for starts that reach them, and writes those."""
