"""The rows of the pair and contact tables, which a pair has while its bodies could meet."""

from __future__ import annotations

import math
from typing import Any, NamedTuple

import numpy as np

from ..jit import inline, routine
from ..maths.structs import INDEX, raw, record
from ..world.bodies import BALL, CONVEX, MESH, PLUMP, SPHERES, depth_scale_of
from ..world.pairs import CONTACT, MOST_CONTACTS, PAIR, World

NO_ROW = -1
_BOX_FACES = 6
_PAIRS_PER_BODY, _CONTACTS_PER_PAIR = 5, 4  # in most piles
_MOST_FORESEEN = 2**17  # pairs; Windows counts memory that is never used

# Contacts kept for a pair, by the kinds of its bodies.
_CAPACITY = np.full((MESH + 1, MESH + 1), MOST_CONTACTS)
_CAPACITY[BALL] = _CAPACITY[SPHERES] = _CAPACITY[PLUMP] = 6
_CAPACITY[BALL, BALL] = 1
_CAPACITY[SPHERES, MESH] = _CAPACITY[PLUMP, MESH] = 8
_CAPACITY[CONVEX, CONVEX] = 4

_LEDGER = record(
    pairs=INDEX,  # rows that have ever been given out
    contacts=INDEX,
    last_freed=(INDEX, MOST_CONTACTS + 1),  # for each capacity; each names the one before
)


class PairStore(NamedTuple):
    """A freed row keeps its contacts' rows, for the next pair that needs as many."""

    ledger: np.ndarray
    freed_before: np.ndarray  # for each row
    blank_pair: np.ndarray
    blank_contact: np.ndarray
    use_boxes: bool


class _Terms(NamedTuple):
    first: int
    second: int
    scale_length: float
    depth_scale: float
    capacity: int


@inline
def _rank(model: Any) -> int:
    """Of equal kinds, a collider is second."""
    return int(2 * model.kind + (not model.simulated))


@routine
def scales_of(first: Any, second: Any) -> tuple[float, float]:
    """The scale length and the depth scale of two models' pair."""
    size = depth = math.inf
    for model in (first, second):
        if model.simulated:
            size = min(size, model.radius)
            depth = min(depth, depth_scale_of(model))
    return size, depth


@routine
def terms_of(models: Any, low: int, high: int, use_boxes: bool) -> _Terms:
    first, second = (low, high) if _rank(models[low]) <= _rank(models[high]) else (high, low)
    a, b = models[first], models[second]
    size, depth = scales_of(a, b)
    capacity = _CAPACITY[a.kind, b.kind]
    # Between the corners that are kept, a thin or round face can sink too far.
    if a.kind == b.kind == CONVEX and (2.0 * depth < size or a.is_round or b.is_round):
        capacity *= 2
    if use_boxes:
        capacity = 1 if a.simulated and b.simulated else _BOX_FACES
    return _Terms(first, second, size, depth, capacity)


@routine
def open_pair(world: World, store: PairStore, low: int, high: int) -> int:
    """A row for two bodies, as new whoever had it before. The tables must have room."""
    ledger, terms = store.ledger[0], terms_of(world.bodies.models, low, high, store.use_boxes)
    row = ledger.last_freed[terms.capacity]
    if row == NO_ROW:
        row, first_contact = ledger.pairs, ledger.contacts
        ledger.pairs, ledger.contacts = row + 1, first_contact + terms.capacity
    else:
        first_contact = world.pairs[row].first_contact
        ledger.last_freed[terms.capacity] = store.freed_before[row]
    world.pairs[row] = store.blank_pair[0]
    pair = world.pairs[row]
    pair.first, pair.second, pair.scale_length, pair.depth_scale, pair.capacity = terms
    pair.first_contact = first_contact
    for index in range(first_contact, first_contact + terms.capacity):
        world.contacts[index] = store.blank_contact[0]
    return int(row)


@inline
def close_pair(pairs: Any, store: PairStore, row: int) -> None:
    last_freed, capacity = store.ledger[0].last_freed, pairs[row].capacity
    store.freed_before[row], last_freed[capacity] = last_freed[capacity], row


def packed(world: World, rows: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Copies of those pairs and their contacts, with no room between."""
    pairs = raw(world.pairs)[rows].view(PAIR)
    contacts = raw(world.contacts)[_contact_rows(pairs)].view(CONTACT)
    pairs["first_contact"] = np.cumsum(pairs["contact_count"]) - pairs["contact_count"]
    return pairs, contacts


def unpacked(
    world: World, pairs: np.ndarray, contacts: np.ndarray, use_boxes: bool
) -> tuple[World, PairStore]:
    """New tables that begin with what `packed` gave."""
    capacity, ledger = pairs["capacity"], np.zeros(1, _LEDGER)
    ledger["pairs"], ledger["contacts"], ledger["last_freed"] = len(pairs), capacity.sum(), NO_ROW
    world = world._replace(
        pairs=_grown(pairs, len(pairs)), contacts=np.zeros(capacity.sum(), CONTACT)
    )
    world.pairs["first_contact"] = np.cumsum(capacity) - capacity
    raw(world.contacts)[_contact_rows(world.pairs)] = raw(contacts)
    blanks = np.zeros(1, PAIR), np.zeros(1, CONTACT)
    return world, PairStore(ledger, np.zeros(len(pairs), np.int32), *blanks, use_boxes)


def with_room(world: World, store: PairStore, pairs: int, contacts: int) -> tuple[World, PairStore]:
    """For that many more. Memory costs nothing until it is used, and moving a table does."""
    usual = min(_PAIRS_PER_BODY * len(world.bodies.models), _MOST_FORESEEN)
    used_pairs, used_contacts = int(store.ledger["pairs"][0]), int(store.ledger["contacts"][0])
    if used_pairs + pairs > len(world.pairs):
        size = max(2 * (used_pairs + pairs), usual)
        world = world._replace(pairs=_grown(world.pairs[:used_pairs], size))
        store = store._replace(freed_before=_grown(store.freed_before[:used_pairs], size))
    if used_contacts + contacts > len(world.contacts):
        size = max(2 * (used_contacts + contacts), usual * _CONTACTS_PER_PAIR)
        world = world._replace(contacts=_grown(world.contacts[:used_contacts], size))
    return world, store


def _grown(table: np.ndarray, size: int) -> np.ndarray:
    larger = np.zeros(size, table.dtype)
    raw(larger)[: len(table)] = raw(table)
    return larger


def _contact_rows(pairs: np.ndarray) -> np.ndarray:
    counts = pairs["contact_count"]
    shifts = pairs["first_contact"] - (np.cumsum(counts) - counts)
    return np.repeat(shifts, counts) + np.arange(counts.sum())
