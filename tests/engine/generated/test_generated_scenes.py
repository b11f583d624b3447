import pytest

from tests.engine.generated import jointed, scenes


# In seed 746, easing the overlaps of a loaded chain used to lift the load for nothing.
@pytest.mark.parametrize("seed", [*range(40), 746])
def test_what_must_always_hold_does(seed):
    scenes.check(seed)


@pytest.mark.parametrize("seed", range(20))
def test_it_holds_with_joints_too(seed):
    jointed.check(seed)
