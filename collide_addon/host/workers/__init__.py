"""The worker processes and their files."""
