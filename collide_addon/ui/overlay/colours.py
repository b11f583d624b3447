"""The overlay's colours. None is Blender's selection orange."""

DYNAMIC = (0.25, 0.65, 1.0, 1.0)
COLLIDER = (0.35, 0.85, 0.55, 1.0)
UNUSED = (0.7, 0.7, 0.75, 0.35)  # spheres that are inspected, though the true surface touches
# From no overshoot to the object's worst.
OVERSHOOT = ((0.15, 0.35, 1.0, 1.0), (0.95, 0.9, 0.55, 1.0), (1.0, 0.15, 0.1, 1.0))

PATH = (0.6, 0.85, 1.0, 0.9)
IMPACT = (1.0, 0.3, 0.3, 1.0)
VELOCITY = (1.0, 0.45, 0.9, 1.0)

TOUCHING = (1.0, 0.3, 0.3, 1.0)
NORMAL = (1.0, 1.0, 1.0, 1.0)
INCOMING = (1.0, 0.9, 0.2, 1.0)
REFLECTED = (0.3, 1.0, 0.4, 1.0)

# From a joint with no load to one with a full load.
LOAD = ((0.2, 0.6, 1.0, 1.0), (0.3, 1.0, 0.5, 1.0), (1.0, 0.95, 0.2, 1.0), (1.0, 0.15, 0.1, 1.0))
BOND = (1.0, 0.95, 0.5, 0.9)
BROKEN = (1.0, 0.2, 0.9, 1.0)
LIMIT = (1.0, 1.0, 1.0, 0.9)

# Along the timeline.
TO_SIMULATE = (0.25, 0.65, 1.0, 0.2)
SIMULATED = (0.25, 0.65, 1.0, 0.9)
BAKED = (0.35, 0.85, 0.55, 0.9)
OUT_OF_DATE = (1.0, 0.3, 0.25, 1.0)
