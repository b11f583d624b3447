"""Every speed, time and budget that the dynamics allow themselves.

A body of radius r under acceleration g has a natural time √(r/g) and a natural speed √(g r).
Times and speeds here are shares of those, and lengths are shares of r.
"""

# Steps, in which pairs are found. Each region of bodies that could meet in a frame has its own.
STEP = 0.1  # natural times
LONGEST_STEP = 1 / 48  # s
STEP_MULTIPLES = (1, 1.5, 2, 3, 4, 6, 8, 12, 16)  # of the fewest steps in a frame
TRAVEL_PER_STEP = 0.8  # radii that nine bodies in ten stay under
FEW_BODIES = 32  # have few pairs however far they go, so their island can divide its own steps

# Precise steps, which solve all of an island's contacts exactly.
PRECISE_STEP = 0.06  # natural times
PRECISE_TURN = 0.06  # radians that a body in persistent contact may turn in one
LOADED_TURN = 0.7  # radians in one, of the fastest wobble that a load gives a body
SHORTEST_PRECISE_STEP = 1 / 2048  # of a usual step, however heavy the load
# One that leaves bodies in each other or adds energy is taken again, shorter by a share each time.
MOST_RETAKES, RETAKE = 5, 0.4
MOST_FAILURES = 4  # of all those in one step; each is got past by a short soft one
ENERGY_ERROR = 2e-3  # share of the energy in play
STEP_ENERGY_ERROR = 1e-4  # the same for all those of one step; more is taken out of the motion
# The error that one of the longest may leave, as a share of the island's least depth scale, over
# all its bodies. On a moving collider errors add up, since nothing there ever sleeps.
SOLVED, SOLVED_ON_COLLIDER = 8e-6, 2e-8
# An island is solved precisely if that takes no more products of matrix blocks than this,
PRECISE_WORK, PRECISE_WORK_PER_RESTING_BODY, MOST_RESTING_BODIES = 400.0, 16.0, 48
MOST_STRAIN = 50.0  # times up to this where iteration would give way: see `effort.strain_of`
COLLIDER_STRAIN = CONCAVE_STRAIN = 4.0  # on a moving collider, and among concave true surfaces
FEWEST_IN_PILE = 3  # plump bodies that take the soft step once their impacts are too many to time
FEW_TUMBLING_BODIES = 12  # times the strain; more of them in a hail of impacts take the soft step

# Joints. A small island takes spans in which nothing swings by more than FINE_TURN radians, for as
# long as it solves no more than JOINT_WORK bodies, joints and contacts in a usual step.
FINE_TURN, JOINT_WORK, FEWEST_JOINT_SPANS = 0.008, 160.0, 2.0
# A few joints can also follow the snap of a link that swings into line with its load.
SNAP_TURN, SNAP_WORK = (
    0.4,
    50.0,
)  # radians of its wobble; the spans are (that work / theirs)³ at most
JOINT_SWING, JOINT_SPIN = 0.3, 0.5  # radians in any span: of an arm or an axis, and of a body
SOFT_JOINT_TURN = 0.15  # radians in a soft span
LINK_WOBBLE = 1.2  # radians in a span, of the wobble that tension gives a link
MOST_SPRING_SPANS, MOST_ROD_SPANS = 16.0, 256.0  # in a usual step; what needs more is damped
JOINT_MISS = (
    1e-3  # sizes; a span that aims its joints better than this needs one more solve at most
)
RIGIDITY = 1e5  # times the island's mass: the stiffness of a lock
MOST_RIGIDITY = 3e11  # times its lighter body's, which rounding would otherwise lose
EASE_TOGETHER = 5.0  # share of a large error that is taken out in 1 s
CATCH_UP = 0.02  # s in which a keyed motor makes up a small lag
STRONGEST_MOTOR = 1e3  # times the force that lifts its island, or gets it to speed in that time
MOTOR_BLOW_TIME = 1e-3  # s of its force with which a motor meets an impact
JOINTED_STRAIN = 2.0  # the most that counts among many bodies: joints bear the loads of light links

# Substeps, in which the soft step solves all other islands.
SUBSTEP = 0.023  # natural times
FEWEST_SUBSTEPS = 4  # in a step

# A light body under a heavy load needs stiffer contacts, and stiffness goes with substeps squared.
STIFFENING = 1.6  # times the substeps, per √(island's mass / its lightest body's)
SUBSTEP_BUDGET = 250.0  # substeps × √bodies that one island may spend in a step
PILE_SUBSTEPS = 16.0  # or this many, if that is more

# Persistent contacts are well damped springs. To a tall stack's slow sway, a substep's two sweeps
# feel like a spring that turns √2 radians; the sway only dies down if the real spring is softer.
SPRING_TURN = 0.9  # radians of the spring's oscillation in one substep
DAMPING_RATIO = 10.0
# Where the solver only corrects positions (REFLECT motion, AABB response) it may be brisk.
BRISK_DAMPING_RATIO = 1.0
# Overlapping bodies part at the larger of these speeds, and keep none of it.
EASE_APART = 0.5  # natural speeds
EASE_APART_PER_SECOND = 2.0  # radii
SETTLED = 1e-3  # the overlap that is left when the springs take over

# An impact is an approach as fast as a fall from this height; slower ones just come to rest.
LOWEST_DROP = 1e-3
SIDEWAYS_WEIGHT = 0.01  # the share of gravity that counts across a vertical contact
SLOWEST_IMPACT_PER_STEP = 1e-5  # radii; all that remains where there is no gravity
# Where a pair already presses together, rolling from facet to facet is no impact.
ROLLING_SPEED = 0.25  # natural speeds
ROLLING_PER_STEP = 0.01  # radii, where there is no gravity
# What comes to rest loses energy, so between very bouncy bodies these speeds shrink to this share.
ELASTIC_THRESHOLD = 0.05

# Work is counted in sphere tests, not seconds, so that results don't depend on the machine.
EXACT_WORK_PER_BODY = 30_000  # an island may spend this in a step on timing its impacts exactly
EXACT_WORK = 150_000  # but no more than this
ELASTIC_BONUS = 30.0  # times as much again at bounce 1, falling off as bounce⁴
CONCAVE_BONUS = 4.0  # times as much for a few concave bodies, whose searches are dear
BREAKING_BONUS = 10.0  # times as much where joints can break, which timed blows do most exactly
CAREFUL_PAIRS = 64  # a smaller island also shortens its steps where turning bodies nearly touch
SAFE_WORK = 4_000_000  # past this and SAFE_SPLITS, even fast pairs finish the step in one go
SAFE_SPLITS = 16
SAFE_PRECISE_WORK = 60_000_000  # in a usual step; past it, an island gives up on precise steps
MOST_REFLECTIONS = 512  # rounds of one simultaneous impact
MOST_SWEEPS = 200  # over its contacts, in one round

# Rocking slower than this many radians in a natural time dies down at this rate in one.
ROCKING = 0.1
ROCKING_DAMPING = 6.0

# An island sleeps once all its bodies have stayed this close to one pose for this long.
REST_DISTANCE = 2e-3
HEAP_REST_DISTANCE = 0.01  # among figures, whose joints are swept and so creep
REST_TIME = 0.5  # s
REST_NATURAL_TIMES = 2.0  # if that is longer
JOINTED_REST = 4.0  # times as long, since a slow swing lingers where it turns

# A body this many radii from the origin is set aside: its size is lost in rounding.
EDGE_OF_WORLD = 1e10
