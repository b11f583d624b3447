"""The soft step for large islands: sixteen pairs at a time, on any number of threads."""
