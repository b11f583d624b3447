"""The scene library that tests, examples and benchmarks share.

A builder takes a `stage.Stage` and adds real objects to it; `recording.record` plays the result.
"""
