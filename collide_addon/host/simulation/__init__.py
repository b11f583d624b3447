"""A snapshot's run in a worker, and the motion that comes of it."""
