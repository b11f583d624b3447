"""Turns simulated frames into poses at any time, and into keys. Plain NumPy."""
