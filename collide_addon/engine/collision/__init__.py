"""Finds where bodies touch, or soon will."""
