"""Orders jointed bodies so that their linear system has a low skyline. Plain Python."""

from __future__ import annotations

import numpy as np

Neighbours = dict[int, list[int]]


def order_bodies(bodies: np.ndarray, links: np.ndarray) -> tuple[list[list[int]], int]:
    """Each assembly's bodies in order, and how many blocks their skylines hold in all."""
    neighbours: Neighbours = {body: [] for body in bodies.tolist()}
    for one, other in np.unique(np.sort(links, axis=1), axis=0).tolist():
        neighbours[one].append(other)
        neighbours[other].append(one)
    assemblies, blocks, seen = [], 0, set[int]()
    for body in neighbours:
        if body not in seen:
            edge = _breadth_first(neighbours, body)[-1]
            # Levels from one edge suit a net or a wall, and branch after branch suits a tree.
            orders = _breadth_first(neighbours, edge)[::-1], _children_first(neighbours, edge)
            best = min(orders, key=lambda order: _products(_starts(neighbours, order)))
            blocks += int((np.arange(len(best)) + 1 - _starts(neighbours, best)).sum())
            assemblies.append(best)
            seen.update(best)
    return assemblies, blocks


def _breadth_first(neighbours: Neighbours, start: int) -> list[int]:
    order, seen = [start], {start}
    for body in order:
        found = [other for other in neighbours[body] if other not in seen]
        order += sorted(found, key=lambda other: len(neighbours[other]))
        seen.update(found)
    return order


def _children_first(neighbours: Neighbours, start: int) -> list[int]:
    order, seen, stack = [], {start}, [start]
    while stack:
        order.append(body := stack.pop())
        found = [other for other in neighbours[body] if other not in seen]
        stack += found
        seen.update(found)
    return order[::-1]


def _starts(neighbours: Neighbours, order: list[int]) -> np.ndarray:
    """The first column of each row."""
    place = {body: index for index, body in enumerate(order)}
    return np.array([min(place[each] for each in (body, *neighbours[body])) for body in order])


def _products(starts: np.ndarray) -> int:
    """Of blocks, in factoring."""
    total = 0
    for row, start in enumerate(starts.tolist()):
        total += int(
            (np.arange(start, row + 1) + 1 - np.maximum(starts[start : row + 1], start)).sum()
        )
    return total
