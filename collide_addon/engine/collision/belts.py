"""The velocity with which a belt's surface runs over its own body."""

from __future__ import annotations

import math
from typing import Any

from ..geometry.waypoints import LEG
from ..jit import inline, routine
from ..maths.transforms import inverse_of, mat, point_at, times, transposed_times
from ..maths.vector import Vec, cross, dot, length, unit, vec
from ..world.bodies import Body

# Sines of the angle between a belt's way and a normal. Under the first the surface lies across its
# way, and gets only the part along it. From the second on it is a slope, and gets the full speed.
_ACROSS, _SLOPE = 0.05, 0.1


@inline
def _distance_to(points: Any, model: Any, waypoint: int, place: Vec) -> float:
    return length(point_at(points, model.first_waypoint + 3 * waypoint) - place)


@routine
def _nearest_waypoint(points: Any, model: Any, place: Vec) -> int:
    """Returns its row. The middle of each leg rules most legs out."""
    nearest, least = 0, math.inf
    for middle in range(LEG // 2, model.waypoints, LEG):
        least = min(least, _distance_to(points, model, middle, place))
    for first in range(0, model.waypoints, LEG):
        if _distance_to(points, model, first + LEG // 2, place) <= least + model.leg_radius:
            for waypoint in range(first, first + LEG):
                distance = _distance_to(points, model, waypoint, place)
                if distance <= least:
                    nearest, least = waypoint, distance
    return int(model.first_waypoint + 3 * nearest)


@inline
def _along_surface(velocity: Vec, normal: Vec, full_speed: float) -> Vec:
    along = velocity - normal * dot(velocity, normal)
    speed = length(along)
    if speed <= _ACROSS * length(velocity):
        return along
    share = min((speed / length(velocity) - _ACROSS) / (_SLOPE - _ACROSS), 1.0)
    return along * max(share * full_speed / speed, 1.0)


@routine
def belt_velocity(points: Any, body: Body, arm: Vec, normal: Vec) -> tuple[Vec, float]:
    """Of the bit of belt at `arm`, and the rad/s by which that turns about the normal."""
    model, basis, stretch = body.model, mat(body.state.basis), mat(body.model.stretch)
    place = transposed_times(basis, arm) + times(stretch, vec(model.centre))  # from the origin
    up, spin = transposed_times(basis, normal), vec(model.surface_spin)
    velocity, speed, turn = vec(model.surface_velocity), model.belt_speed, 0.0
    if model.waypoints > 0:
        row = _nearest_waypoint(points, model, times(inverse_of(stretch), place))
        heading = times(stretch, point_at(points, row + 1))
        # A bend turns as one piece, so its outside is faster and boxes turn with it.
        turn = speed * dot(point_at(points, row + 2), up) / length(heading)
        aside = place - times(stretch, point_at(points, row))
        velocity = unit(heading) * speed + cross(up, aside) * turn
        speed = length(velocity)
    swirl = cross(spin, place)
    velocity = _along_surface(velocity, up, speed) + swirl - up * dot(swirl, up)
    return times(basis, velocity), turn + dot(spin, up)
