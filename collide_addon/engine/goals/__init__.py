"""Finds the starts from which plain simulation reaches given goals."""
