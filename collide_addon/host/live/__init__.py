"""Keeps each scene's simulation up to date as the user works, and shows it."""
