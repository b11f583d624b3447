"""Properties, operators, panels and overlays: thin, with no maths."""
