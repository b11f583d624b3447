import re
from pathlib import Path

import bpy

MANUAL = Path(__file__).parents[1] / "docs" / "scripting.md"


def test_the_examples_run_and_their_assertions_hold():
    text = MANUAL.read_text(encoding="utf-8")
    examples = list(re.finditer(r"^```python\n(.*?)^```", text, re.MULTILINE | re.DOTALL))
    assert len(examples) >= 5
    names = {}
    for example in examples:
        # The blank lines make a traceback point at the right line of the page.
        source = "\n" * text.count("\n", 0, example.start(1)) + example[1]
        exec(compile(source, MANUAL, "exec"), names)


def test_the_operators_that_it_lists_take_those_arguments():
    table = MANUAL.read_text(encoding="utf-8").split("| Operator |")[1].split("\n\n")[0]
    calls = re.findall(r"`(\w+)\(([^)]*)\)`", table)
    assert len(calls) >= 8
    for name, arguments in calls:
        known = getattr(bpy.ops.collide, name).get_rna_type().properties.keys()
        assert set(re.findall(r"(?:^|, )(\w+)", arguments)) <= set(known)
