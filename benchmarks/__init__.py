"""What `python3 dev.py bench` runs. Each name is a module here with a `run(options)`."""

BENCHMARKS = (
    "startup",
    "fit",
    "pit",
    "peers",
    "replay",
    "triangles",
    "joints",
    "glue",
    "shatter",
    "goals",
    "crowds",
    "pour",
    "characters",
    "ragdolls",
    "bake",
    "overlay",
    "editing",
    "late_edit",
    "dragging",
)  # fmt: skip
