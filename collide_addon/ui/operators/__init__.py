"""Operators: each checks its input, calls the host and reports."""
