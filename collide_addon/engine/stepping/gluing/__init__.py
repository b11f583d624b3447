"""Glued pieces move as one body, until blows, loads or cutters break their bonds."""
