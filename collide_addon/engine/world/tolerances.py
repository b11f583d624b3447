"""Every distance that collision detection allows itself.

Each is a share of a pair's `scale_length`: the bounding radius of its smaller dynamic body.
None is in metres, so a scene behaves alike at any size.
"""

# Surfaces this close are touching: an impact happens here.
TOUCH = 1e-4
# Contacts are kept this far out even at rest, so that a nudge finds them waiting.
LOOK_AHEAD = 0.02
# Contacts are never sought farther out than this; faster pairs take shorter steps instead.
FARTHEST_LOOK = 0.6
# A single ball has few contacts however far it looks.
FARTHEST_LOOK_OF_BALL = 2.0
# A pair in persistent contact keeps its contact points until it has shifted this far.
REUSE = 0.01
# Two sheets of triangles rest this far apart: once they cross, nothing tells up from down.
SKIN = 1e-3
# Overlapping convex pieces are drawn this far apart to measure the direction between them.
PROBE_LIFT = 2e-3
# Bodies that start deeper than this in each other are named to the user.
OVERLAP = 0.01
# Leaf spheres stand proud of the mesh, so they may start this deep and count as touching.
OVERLAP_OF_SPHERES = 0.08
# A piece that rises no more than this above the floor that a body is on is more of that floor.
FLUSH = 3e-3
# Leaf contacts closer together than this add stiffness and no support.
LEAF_SPACING = 0.08
# Points of true surfaces closer together than this are one point.
POINT_SPACING = 2e-3

# The true surface is simplified until it strays this far, as a share of its box's diagonal.
SIMPLIFY = 2e-3

# Radians that a pair in reach of each other may turn before their contacts are found again.
TURN = 0.25
# The same under the AABB response, where turning changes the boxes.
TURN_OF_BOXES = 0.05
# Sine of the angle by which a normal may lean past a triangle's neighbour and still be its own.
LEAN = 1e-4
# Cosine between two normals that belong to one patch of contact.
SAME_PATCH = 0.7
# Radians by which Blender's 32-bit transforms can miss a world axis that was meant.
ROUNDING = 2e-6
