"""Spheres that follow a skin on average, where an object's cover it."""

from __future__ import annotations

from functools import lru_cache

from ...engine.fitting.hierarchy import Fit
from ...engine.geometry.clean import diagonal
from ..fitting.forms import Form

# Flesh gives, so skin may sink in as far as spheres stick out. That takes far fewer of them.
SLACK = 2.0  # times the tolerance, to which they are fitted before they shrink


@lru_cache(maxsize=1024)
def snug(fit: Fit, form: Form) -> Fit:
    leaves, overshoots = fit.leaves.copy(), fit.overshoots / SLACK
    insets = (fit.overshoots - overshoots) * diagonal(form.surface[0])
    leaves[:, 3] -= insets.clip(0.0, leaves[:, 3] / 2.0)
    return Fit(leaves, overshoots, fit.mean_overshoot / SLACK, fit.is_ball, fit.suits_spheres)
