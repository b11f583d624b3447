import numpy as np
import pytest

from collide_addon.engine.stepping.fields import FIELD, NO_FADE, Kind, field_accelerations

STEP = 1 / 48


def field(kind, frames=1, **values):
    fields = np.zeros((frames, 1), FIELD)
    defaults = {"kind": kind, "axis": (0, 0, 1), "fade": NO_FADE, "side_fade": NO_FADE}
    for name, value in (defaults | values).items():
        fields[name] = value
    return fields


def fly(fields, seconds, position=(0, 0, 0), velocity=(0, 0, 0), mass=1.0, gravity=(0, 0, 0)):
    """Positions and velocities after each step, with the acceleration held for the step."""
    position, velocity = np.array([position], float), np.array([velocity], float)
    history = []
    for _ in range(round(seconds / STEP)):
        push = field_accelerations(fields, 0, position, velocity, np.array([mass]), STEP, gravity)
        change = STEP * (push + gravity)
        position, velocity = position + STEP * (velocity + change / 2), velocity + change
        history.append((position[0], velocity[0]))
    return np.array(history).transpose(1, 0, 2)


@pytest.mark.parametrize("mass", [10.0, 1e-6])
def test_drag_of_any_stiffness_slows_a_body_as_the_formula_says(mass):
    times = STEP * np.arange(1, 49)
    _, linear = fly(field(Kind.DRAG, drag=2.0), 1, velocity=(30, 0, 0), mass=mass)
    assert linear[:, 0] == pytest.approx(30 * np.exp(-2 * times / mass), abs=1e-9)
    _, quadratic = fly(field(Kind.DRAG, strength=24.0), 1, velocity=(30, 0, 0), mass=mass)
    assert quadratic[:, 0] == pytest.approx(30 / (1 + 24 * 30 * times / mass), rel=1e-6)


def test_a_feather_falls_at_its_terminal_speed():
    _, velocities = fly(field(Kind.DRAG, drag=1.0), 1, mass=0.001, gravity=(0, 0, -10))
    assert velocities[-1] == pytest.approx((0, 0, -0.01))


@pytest.mark.parametrize("stiffness", [10.0, 1e8])
def test_a_spring_of_any_stiffness_keeps_its_energy(stiffness):
    positions, velocities = fly(field(Kind.HARMONIC, strength=stiffness), 10, position=(1, 0, 0))
    energies = stiffness * (positions**2).sum(axis=1) + (velocities**2).sum(axis=1)
    assert energies == pytest.approx(stiffness, rel=1e-6)


@pytest.mark.parametrize("kind", list(Kind))
def test_a_body_on_the_source_gets_a_finite_push(kind):
    assert np.isfinite(fly(field(kind, strength=5.0, size=1.0), 0.1)).all()


def test_fields_blend_between_frames_and_hold_the_last():
    fields = field(Kind.WIND, frames=2, strength=[[2.0], [6.0]])
    still = np.zeros((1, 3))
    pushes = [field_accelerations(fields, t, still, still, np.ones(1), STEP) for t in (0.25, 9)]
    assert [push[0, 2] for push in pushes] == pytest.approx([3.0, 6.0])
