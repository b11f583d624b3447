"""Sounds, markers, values and tables made from a simulation's impacts."""

MARK = "collide_impact"  # the ID property by which a later run knows what an earlier one made
