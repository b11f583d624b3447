"""`python -m tests.engine.generated [--joints] FIRST COUNT [STRIDE]` lists the seeds that fail."""

import os
import sys
import time

import bpy  # noqa: F401  (brings mathutils)

from tests.engine.generated import jointed, scenes

check = jointed.check if "--joints" in sys.argv else scenes.check
numbers = [int(each) for each in sys.argv[1:] if each != "--joints"]
first, count, stride = (*numbers, 1)[:3]
failures = 0
for seed in range(first, first + count * stride, stride):
    began = time.process_time()
    try:
        check(seed)
    except AssertionError as error:
        failures += 1
        print(f"Seed {seed}: {error}", flush=True)
    if (seconds := time.process_time() - began) > 5:
        print(f"Seed {seed} took {seconds:.0f} s", flush=True)
print(f"{failures} of {count} failed", flush=True)
os._exit(failures > 0)
