"""Moves bodies through time: free flight, impacts and lasting contact."""
