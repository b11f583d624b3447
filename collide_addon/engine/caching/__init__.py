"""Finds, checks and keeps compiled kernels. An edit here compiles nothing again."""
