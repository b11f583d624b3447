"""The stresses in bonds, by the method of sections.

Pieces have levels: the number of bonds between them and a support. Whatever lies beyond a level
hangs on the bonds that cross it, and they share its load as a beam's section does. That is in
equilibrium at every cut, finds necks and overhangs, and costs one pass over the bonds.
"""

from __future__ import annotations

import math
from typing import Any

from ..jit import inline, kernel, routine
from ..maths.structs import INDEX, MATRIX, REAL, VECTOR, as_int, record
from ..maths.transforms import inverse_of, mat, put_mat, scaled, times
from ..maths.vector import ZERO, Mat, Vec, cross, dot, length, put, unit, vec
from .compounds import inertia_of_point, summed
from .tables import Graph

SUPPORT, UNREACHED = 0, -1
_CRUSHING = 4.0  # times the stress that glue can take in tension, it can in compression
_FRICTION = 0.8  # of its compression, that a bond takes in shear besides
_THINNEST = 1e-9  # share of a section's inertia; rounding leaves less

# Scratch for each body. All that hangs together beyond a level is summed up in one of them.
SECTION = record(
    level=INDEX,
    parent=INDEX,
    force=VECTOR,
    torque=VECTOR,  # about the body's own start
    area=REAL,
    moment=VECTOR,  # of that area, likewise
    inertia=MATRIX,
    facing=VECTOR,  # the sum of its areas as vectors, towards what hangs on them
    height=REAL,  # the sum of those times their arms
)
STRESS = record(harm=REAL, size=REAL)  # Pa: as a tension that does as much harm, and in all


@inline
def _other(bond: Any, row: int) -> int:
    return as_int(bond.second if bond.first == row else bond.first)


@routine
def _root(sections: Any, row: int) -> int:
    while sections[row].parent != row:
        sections[row].parent = sections[sections[row].parent].parent
        row = as_int(sections[row].parent)
    return row


@routine
def _number_levels(graph: Graph, rows: Any, sections: Any, order: Any) -> int:
    """Lists the rows by level, and returns how many it has reached."""
    count = done = 0
    for row in rows:
        for index in graph.listed[graph.starts[row] : graph.starts[row + 1]]:
            holds = sections[_other(graph.bonds[index], row)].level == SUPPORT
            if holds and sections[row].level == UNREACHED and not graph.states[index].broken:
                sections[row].level, order[count], count = 1, row, count + 1
    while done < count:
        row, done = order[done], done + 1
        for index in graph.listed[graph.starts[row] : graph.starts[row + 1]]:
            other = _other(graph.bonds[index], row)
            if sections[other].level == UNREACHED and not graph.states[index].broken:
                sections[other].level, order[count] = sections[row].level + 1, other
                count += 1
    return count


@routine
def _gather(graph: Graph, members: Any, sections: Any, row: int) -> None:
    """Takes over the loads of all that hangs on a piece, or beside it."""
    for index in graph.listed[graph.starts[row] : graph.starts[row + 1]]:
        other = _other(graph.bonds[index], row)
        if graph.states[index].broken or sections[other].level < sections[row].level:
            continue
        one, other = _root(sections, row), _root(sections, other)
        if one != other:
            kept, joined = sections[one], sections[other]
            arm = vec(members[other].position) - vec(members[one].position)
            put(kept.force, vec(kept.force) + vec(joined.force))
            put(kept.torque, vec(kept.torque) + vec(joined.torque) + cross(arm, vec(joined.force)))
            joined.parent = one


@routine
def _add_to_section(section: Any, bond: Any, arm: Vec, outward: Vec) -> None:
    """The bond's own inertia is that of a square."""
    section.area += bond.area
    section.height += dot(outward, arm) * bond.area
    put(section.facing, vec(section.facing) + outward * bond.area)
    put(section.moment, vec(section.moment) + arm * bond.area)
    whole = Mat(Vec(2.0, 0.0, 0.0), Vec(0.0, 2.0, 0.0), Vec(0.0, 0.0, 2.0))
    own = scaled(summed(whole, scaled(inertia_of_point(vec(bond.normal)), -1.0)), bond.area / 12.0)
    added = scaled(summed(own, inertia_of_point(arm)), bond.area)
    put_mat(section.inertia, summed(mat(section.inertia), added))


@routine
def _slenderness(section: Any, middle: Vec, inertia: Mat) -> float:
    """Span over depth, where a section has sides that face each other, as a bridge's ends do."""
    span = 2.0 * (dot(vec(section.facing), middle) - section.height) / section.area
    way, trace = unit(vec(section.force)), inertia.x.x + inertia.y.y + inertia.z.z
    spread = max(0.5 * trace - dot(way, times(inertia, way)), _THINNEST * trace)
    return float(max(span, 0.0) / math.sqrt(12.0 * spread / section.area))


@routine
def _note_stress(stress: Any, section: Any, bond: Any, arm: Vec, outward: Vec) -> None:
    middle, force = vec(section.moment) * (1.0 / section.area), vec(section.force)
    inertia = summed(mat(section.inertia), scaled(inertia_of_point(middle), -section.area))
    turn = times(inverse_of(inertia), vec(section.torque) - cross(middle, force))
    pull, half = force * (1.0 / section.area) + cross(turn, arm - middle), math.sqrt(bond.area) / 2
    tension, twist = dot(pull, outward), dot(turn, outward)
    across = length(force - outward * dot(force, outward)) / section.area
    bending = length(turn - outward * twist) * half + across * _slenderness(
        section, middle, inertia
    )
    shear = length(pull - outward * tension) + abs(twist) * half
    sliding = shear + _FRICTION * min(tension, 0.0)
    stress.harm = max(max(tension + bending, sliding), (bending - tension) / _CRUSHING)
    stress.size = max(abs(tension) + bending, shear)


@kernel
def find_stresses(
    graph: Graph, members: Any, rows: Any, sections: Any, order: Any, stresses: Any
) -> None:
    """`sections` has the loads of those rows, which are UNREACHED; all others are a SUPPORT."""
    last = _number_levels(graph, rows, sections, order)
    for row in order[:last]:
        section = sections[row]
        section.parent, section.area, section.height = row, 0.0, 0.0
        put(section.facing, ZERO)
        put(section.moment, ZERO)
        put_mat(section.inertia, Mat(ZERO, ZERO, ZERO))
    while last > 0:
        first, level = last, sections[order[last - 1]].level
        while first > 0 and sections[order[first - 1]].level == level:
            first -= 1
            _gather(graph, members, sections, as_int(order[first]))
        for is_summed in range(2):  # each sum is in a piece of this level, so it starts empty
            for row in order[first:last]:
                root = _root(sections, as_int(row))
                for index in graph.listed[graph.starts[row] : graph.starts[row + 1]]:
                    bond = graph.bonds[index]
                    if graph.states[index].broken or sections[_other(bond, row)].level >= level:
                        continue
                    arm = vec(bond.point) - vec(members[root].position)
                    outward = vec(bond.normal) * (1.0 if bond.first == row else -1.0)
                    if is_summed:
                        _note_stress(stresses[index], sections[root], bond, arm, outward)
                    else:
                        _add_to_section(sections[root], bond, arm, outward)
        last = first
