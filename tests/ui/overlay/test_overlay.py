"""What the overlay really draws, checked on pixels."""

import ctypes.util
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest

HALF_WIDTH, PIXELS = 4.0, 160
PIXEL = 2 * HALF_WIDTH / PIXELS
X, Z = np.meshgrid(*[(np.arange(PIXELS) + 0.5) * PIXEL - HALF_WIDTH] * 2)

pytestmark = pytest.mark.skipif(
    sys.platform != "linux" or not ctypes.util.find_library("EGL"),
    reason="drawing without a window needs EGL",
)


@pytest.fixture(scope="module")
def drawn(tmp_path_factory):
    path = tmp_path_factory.mktemp("overlay") / "pictures.npz"
    command = [
        sys.executable,
        "-m",
        "tests.ui.overlay.overlay_pictures",
        path,
        str(HALF_WIDTH),
        str(PIXELS),
    ]
    subprocess.run(command, cwd=Path(__file__).parents[3], check=True, timeout=600)
    return dict(np.load(path))


def colour_at(picture, x, z):
    return picture[int((z + HALF_WIDTH) / PIXEL), int((x + HALF_WIDTH) / PIXEL)].astype(int)


@pytest.mark.parametrize("name", ["leaves", "level"])
def test_the_drawn_outline_is_that_of_the_spheres(drawn, name):
    x, _, z, radii = drawn[f"{name}_spheres"].T[..., None, None]
    distance = (np.hypot(X - x, Z - z) - radii).min(axis=0)
    lit = drawn[name].any(axis=2)
    assert lit[distance < -PIXEL / 2].all() and not lit[distance > PIXEL / 2].any()


def test_overshoot_runs_from_blue_to_red(drawn):
    red, _, blue = drawn["overshoot"].astype(int).transpose(2, 0, 1)
    assert (red > blue + 30).any() and not (drawn["leaves"][..., 0] > drawn["leaves"][..., 2]).any()


def test_nothing_is_drawn_for_an_unselected_body(drawn):
    assert not drawn["unselected"].any()


def test_a_fitted_cube_is_drawn_as_the_mesh_that_touches_until_it_is_inspected(drawn):
    inside = (np.abs(X - 1) < 1) & (np.abs(Z - 1) < 1)
    assert (drawn["cube"].any(axis=2) == inside).all()
    assert drawn["inspected_cube"].any(axis=2)[~inside].any()


def test_aabb_draws_the_box(drawn):
    lit = drawn["box"].any(axis=2)
    edges = [X[lit].min(), X[lit].max(), Z[lit].min(), Z[lit].max()]
    assert edges == pytest.approx([-2.5, -1.5, 2, 3], abs=PIXEL)
    assert colour_at(drawn["box"], -2.48, 2.02).max() > 100


def test_the_path_goes_down_and_up_with_a_mark_at_the_impact(drawn):
    for x in (-1.5, -0.5, 0.5, 1.5):
        assert colour_at(drawn["path"], x, 0.5 + abs(x))[2] > 100
    assert not colour_at(drawn["path"], 0, 2).any()
    red, _, blue = colour_at(drawn["path"], 0, 0)
    assert red > 2 * blue


def test_the_frame_handler_runs_the_probe_and_its_arrows_are_drawn(drawn):
    assert drawn["probed_by_handler"] == pytest.approx(np.array([(4, 0, 4)]), abs=0.01)
    incoming, normal, reflected = (colour_at(drawn["contact"], x, 1.1) for x in (-1.1, 0, 1.1))
    assert normal.min() > 100
    assert min(incoming[:2]) > 2 * incoming[2]
    assert reflected[1] > 2 * reflected[0]


def test_joints_run_from_blue_to_red_with_their_load_and_a_broken_one_is_pink(drawn):
    light, strained = (colour_at(drawn["joints"], x, 1) for x in (-2, 0))
    assert light[2] > 2 * light[0] and strained[0] > 2 * strained[2]
    assert not colour_at(drawn["joints"], 2, 1).any()
    red, green, blue = colour_at(drawn["joints"], 2, 2)
    assert min(red, blue) > 2 * green
    assert not drawn["unselected_joints"].any()


def test_a_bond_is_a_yellow_line_and_a_broken_one_a_pink_cross(drawn):
    red, green, blue = colour_at(drawn["bonds"], -0.5, 0)[:3]
    assert min(red, green) > blue + 30
    red, green, blue = colour_at(drawn["bonds"], 1, 0.15)[:3]
    assert min(red, blue) > green + 30
    assert not colour_at(drawn["bonds"], 1.7, 0).any()
