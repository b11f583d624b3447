"""Sixteen discs against one at a time: which face it, and are or will be in reach of it."""

from __future__ import annotations

import math
from typing import Any, NamedTuple

from ..jit import inline, routine
from ..maths.lanes import (
    Lanes,
    bits_of,
    greater,
    lanes,
    lesser,
    put_lanes,
    put_vectors,
    root,
    spread,
    vectors,
)
from ..maths.transforms import Transform, mat, put_mat, times
from ..maths.vector import Mat, Vec, cross, dot, length, put, vec
from ..shapes.tables import FACET, RIDGE
from ..world.tolerances import DEFLECTION, OVERLAP, TOUCH

_ROUNDING = 1e-6  # share of a coordinate that 32 bits may lose
_PARALLEL = 1e-7  # squared sine


class Discs(NamedTuple):
    centre: Vec
    axis: Vec
    radius: Lanes
    rise: Lanes
    spread: Lanes


@inline
def all_discs(cluster: Any) -> Discs:
    sizes = lanes(cluster.radius), lanes(cluster.rise), lanes(cluster.spread)
    return Discs(vectors(cluster.centre), vectors(cluster.axis), *sizes)


@inline
def one_disc(cluster: Any, i: int) -> Discs:
    """In every lane."""
    centre, axis = cluster.centre, cluster.axis
    return Discs(
        Vec(spread(centre[0, i]), spread(centre[1, i]), spread(centre[2, i])),
        Vec(spread(axis[0, i]), spread(axis[1, i]), spread(axis[2, i])),
        spread(cluster.radius[i]),
        spread(cluster.rise[i]),
        spread(cluster.spread[i]),
    )


@routine
def set_approach(
    query: Any, now: Transform, clear: Transform, shift: Vec, turn: Vec, size: float
) -> None:
    """Notes how a guest moves in a host's frame, whose unit is `size` in the query's."""
    put_mat(query.basis, now.basis)
    put(query.origin, now.origin)
    x, y, z = now.basis.x - clear.basis.x, now.basis.y - clear.basis.y, now.basis.z - clear.basis.z
    put_mat(query.past_basis, Mat(x * now.scale, y * now.scale, z * now.scale))
    put(query.past_shift, now.origin - clear.origin)
    put(query.next_shift, shift - cross(turn, now.origin))
    put(query.next_turn, turn)
    query.past_chord = math.sqrt(0.5 * (dot(x, x) + dot(y, y) + dot(z, z)))
    query.scale, query.next_chord = now.scale, length(turn)
    query.least_ahead = (query.slack + query.padding) / size
    query.most_ahead = (query.margin + query.padding) / size
    query.spill = OVERLAP * query.depth_unit / size
    query.tiny = TOUCH * query.depth_unit / size + _ROUNDING * length(now.origin)
    query.least_behind = query.deepest / size


@inline
def _advance(move: Vec, axis: Vec, width: Lanes) -> Lanes:
    """The farthest that a move can go along any normal of a cone."""
    whole = root(dot(move, move))
    return lesser(whole, greater(dot(move, axis) + whole * width, 0.0) + whole * DEFLECTION)


@inline
def move_discs(query: Any, cluster: Any, moved: Any) -> None:
    """Copies a guest's discs into the host's frame, with how far each must look."""
    own, basis = all_discs(cluster), mat(query.basis)
    centre = times(basis, own.centre) * query.scale + vec(query.origin)
    axis, radius = times(basis, own.axis), own.radius * query.scale + query.tiny
    coming = cross(vec(query.next_turn), centre) + vec(query.next_shift)
    ahead = _advance(coming, axis, own.spread) + radius * query.next_chord + query.least_ahead
    past = times(mat(query.past_basis), own.centre) + vec(query.past_shift)
    behind = _advance(past, axis, own.spread) + radius * query.past_chord + query.least_behind
    put_vectors(moved.centre, centre)
    put_vectors(moved.axis, axis)
    put_lanes(moved.radius, radius)
    put_lanes(moved.rise, own.rise * query.scale + query.tiny)
    put_lanes(moved.spread, own.spread + query.lean)
    put_lanes(moved.ahead, lesser(ahead, query.most_ahead))
    put_lanes(moved.behind, behind)


@inline
def could_meet(guest: Discs, host: Discs, ahead: Lanes, behind: Lanes) -> int:
    """A bit for each lane. The guest's spread includes the lean that is allowed."""
    offset, both = guest.centre - host.centre, guest.axis + host.axis
    askew, squared = root(dot(both, both)), dot(offset, offset)
    over, under = dot(offset, host.axis), dot(offset, guest.axis)
    over_room = host.rise + lesser(askew * guest.radius + guest.rise, guest.radius)
    under_room = guest.rise + lesser(askew * host.radius + host.rise, host.radius)
    reach, radii = greater(ahead, behind), guest.radius + host.radius
    farthest, widest = radii + reach, radii + guest.spread * reach
    return bits_of(
        (squared <= farthest * farthest)
        & (askew <= guest.spread + host.spread)
        & (greater(over - over_room, -under - under_room) <= ahead)
        & (greater(under - under_room, -over - over_room) <= behind)
        & (squared - under * under <= widest * widest)
    )


@inline
def could_touch(query: Any, moved: Any, i: int, guest: Any, host: Any) -> int:
    """A closer look at features that could meet: whether the line between them suits both."""
    own, other = one_disc(moved, i), all_discs(host)
    mine = times(mat(query.basis), Vec(guest.way[0, i], guest.way[1, i], guest.way[2, i]))
    offset, theirs, tiny = own.centre - other.centre, vectors(host.way), query.tiny
    both, own_along, other_along = dot(mine, theirs), dot(mine, offset), dot(theirs, offset)
    own_part = (both * other_along - own_along) / greater(1.0 - both * both, _PARALLEL)
    other_part = other_along + both * own_part
    line = offset + mine * own_part - theirs * other_part
    distance, other_spread = root(dot(line, line)), other.spread + query.lean
    beside = greater(abs(own_part) - own.radius, abs(other_part) - other.radius)
    over, under = dot(line, other.axis), dot(line, own.axis)
    crossing = bits_of(
        (beside <= query.spill)
        & (distance * (1.0 - 0.5 * own.spread * own.spread) <= abs(under) + 2.0 * tiny)
        & (distance * (1.0 - 0.5 * other_spread * other_spread) <= abs(over) + 2.0 * tiny)
        & (distance <= max(moved.ahead[i], moved.behind[i]) + tiny)
    )
    squared, widest = dot(offset, offset), own.radius + other.radius + query.spill
    over, under = dot(offset, other.axis), dot(offset, own.axis)
    over_theirs = bits_of(squared - over * over <= widest * widest)
    over_mine = bits_of(squared - under * under <= widest * widest)
    facets = ~host.meets[RIDGE]
    return over_mine if guest.kind[i] == FACET else (crossing & ~facets) | (over_theirs & facets)


@inline
def near_sphere(cluster: Any, centre: Vec, radius: float) -> int:
    discs = all_discs(cluster)
    offset, farthest, highest = discs.centre - centre, discs.radius + radius, discs.rise + radius
    over = dot(offset, discs.axis)
    return bits_of(
        (dot(offset, offset) <= farthest * farthest) & (over * over <= highest * highest)
    )
