import pytest

from tests.engine.generated.scenes import check


@pytest.mark.parametrize("seed", range(40))
def test_what_must_always_hold_does(seed):
    check(seed)
