"""Every distance that collision detection allows itself.

None is in metres, so a scene behaves alike at any size. Distances along a surface are shares of a
pair's `scale_length`: the bounding radius of its smaller dynamic body. Depths are shares of its
`depth_scale`, which is less than that for a card, a wire or a thin wall.
"""

# A body's depth scale is its radius, or this many times its thickness if that is less.
THICKNESSES_PER_RADIUS = 6.0

# Shares of the scale length.

# Contacts are kept this far out even at rest, so that a nudge finds them waiting.
LOOK_AHEAD = 0.02
# Contacts are never sought farther out than this; faster pairs take shorter steps instead.
FARTHEST_LOOK = 0.6
# A single ball has few contacts however far it looks.
FARTHEST_LOOK_OF_BALL = 2.0
# Leaf spheres stand proud of the mesh, so they may start this deep and count as touching.
OVERLAP_OF_SPHERES = 0.08
# Leaf contacts closer together than this add stiffness and no support.
LEAF_SPACING = 0.08
# Points of true surfaces closer together than this are one point.
POINT_SPACING = 2e-3

# Shares of the depth scale.

# Surfaces this close are touching: an impact happens here, and an overlap is left alone.
TOUCH = 1e-4
# A precise step that leaves a pair this much deeper than it was is taken again, shorter.
SINKING = 5e-4
# A pair in persistent contact keeps its contact points until it has shifted this far.
REUSE = 0.01
# The same in a precise step, and for a round surface, whose contact points do not turn with it.
PRECISE_REUSE = 2e-4
# Two sheets of polygons rest this far apart: once they cross, nothing tells up from down.
SKIN = 1e-3
# Overlapping convex pieces are drawn this far apart to measure the direction between them.
PROBE_LIFT = 2e-3
# Bodies that start deeper than this in each other are named to the user.
OVERLAP = 0.01
# A piece that rises no more than this above the floor that a body is on is more of that floor.
FLUSH = 3e-3

# Growth pushes less from this depth on, and not at all from twice it. What it grows in JAM_TIME
# seconds does not count, up to JAM_GRACE: a pile takes that long to pass a push on.
JAMMED, JAM_GRACE, JAM_TIME = 0.04, 0.16, 0.005

# A body sunk by this share of its thickness is about to pass through, and is named to the user.
PASSING = 0.75

# A true surface is simplified until it strays by a share of its box's diagonal or of its thickness.
SIMPLIFY = 2e-3
SIMPLIFY_OF_THICKNESS = 0.05
# The same for a plump body, and the share by which it is then thickened, for its lost corners.
SIMPLIFY_OF_PLUMP, MARGIN_OF_PLUMP = 1.4e-3, 4e-4

# Share of a motion that other contacts may turn any way within a step.
DEFLECTION = 0.25
# Cosine between two normals that belong to one patch of contact.
SAME_PATCH = 0.7
# Radians by which two features may miss facing each other, and be kept as the next to touch.
NEARLY_FACING = 0.05
# Radians that a pair in reach of each other may turn before their contacts are found again.
TURN = 0.25
# The same under the AABB response, where turning changes the boxes.
TURN_OF_BOXES = 0.05
# Sine of the angle by which a normal may lean past a polygon's neighbour and still be its own.
LEAN = 1e-4
# Radians by which Blender's 32-bit transforms can miss a world axis that was meant.
ROUNDING = 2e-6
