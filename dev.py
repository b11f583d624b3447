#!/usr/bin/env python3
"""Sets up what Collide needs, then runs its demo, tests, benchmarks or build. Try --help."""

import sys

if __name__ == "__main__":
    if sys.version_info < (3, 11):  # noqa: UP036 - this file must run on any Python to say so
        sys.exit(
            "Blender needs Python 3.11 or 3.13, and this is Python " + sys.version.split()[0] + ". "
            "Install one of them (https://www.python.org/downloads/) and run dev.py with it."
        )
    from devtools.commands import main

    sys.exit(main())
