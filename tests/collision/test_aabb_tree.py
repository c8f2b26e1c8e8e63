"""The dynamic tree, against a test of every box."""

import math

import numba
import numpy as np
import pytest

from fishtail.collision.tree import (
    EVERY_GROUP,
    ROOT_HOLDER,
    bounds_round,
    cast_of,
    find_rows,
    new_tree,
    next_row,
    place_leaf,
    root_of,
)
from fishtail.compute.vectors import Vec3, vec


@numba.njit
def place(tree, row, centre, half, group, is_new):
    place_leaf(tree, row, bounds_round(vec(centre), vec(half), group), is_new)


@numba.njit
def find(tree, centre, half, group):
    return find_rows(tree, bounds_round(vec(centre), vec(half), group))


@numba.njit
def cast(tree, centre, half, group, direction, reach):
    ray = cast_of(bounds_round(vec(centre), vec(half), group), direction)
    tree.stack[0], count = root_of(tree), 0
    row, depth = next_row(tree, 1, ray, reach)
    while row >= 0:
        tree.found[count] = row
        count += 1
        row, depth = next_row(tree, depth, ray, reach)
    return count


def random_box(random):
    group = int(random.choice([0, 0, 0, 1, 2**31 - 1, EVERY_GROUP]))
    return random.uniform(-20, 20, 3), 10 ** random.uniform(-1, 1.2, 3), group


def may_meet(group, other):
    return group == other or EVERY_GROUP in (group, other)


def leaves_under(nodes, at, depth=0):
    """Each row and its depth. On the way, check that each branch is the least box round its children."""
    if not at & 1:
        return [(at >> 1, depth)]
    children = [nodes[at]["left"], nodes[at]["right"]]
    assert (nodes["parent"][children] == at).all()
    assert (nodes["low"][at] == nodes["low"][children].min(axis=0)).all()
    assert (nodes["high"][at] == nodes["high"][children].max(axis=0)).all()
    return [leaf for child in children for leaf in leaves_under(nodes, child, depth + 1)]


def churn(random, capacity):
    """The tree and its boxes, after each of a run of insertions, nudges and jumps."""
    tree, boxes = new_tree(capacity), []
    for _ in range(4 * capacity + 20):
        box = random_box(random)
        if is_new := not boxes or (len(boxes) < capacity and random.random() < 0.4):
            row = len(boxes)
        else:
            row = int(random.integers(len(boxes)))
            if random.random() < 0.5:
                box = (boxes[row][0] + random.normal(size=3), *boxes[row][1:])
        boxes[row : row + 1] = [box]
        place(tree, row, *box, is_new)
        yield tree, boxes


def test_an_empty_tree_finds_nothing():
    assert find(new_tree(4), np.zeros(3), np.full(3, 1e6), EVERY_GROUP) == 0


@pytest.mark.parametrize("capacity", [1, 2, 3, 10, 60])
def test_it_stays_whole_and_finds_every_box_that_meets_another(capacity):
    random, total = np.random.default_rng(capacity), 0
    for tree, boxes in churn(random, capacity):
        leaves = leaves_under(tree.nodes, tree.nodes[ROOT_HOLDER]["left"])
        assert sorted(row for row, _ in leaves) == list(range(len(boxes)))
        for centre, half, group in (random_box(random), boxes[-1]):
            expected = [
                row
                for row, (at, size, other) in enumerate(boxes)
                if may_meet(group, other) and (np.abs(at - centre) <= size + half).all()
            ]
            assert sorted(tree.found[: find(tree, centre, half, group)]) == expected
            total += len(expected)
    assert total > capacity


@pytest.mark.parametrize("capacity", [20, 60])
def test_a_cast_finds_every_box_on_its_way(capacity):
    random, total = np.random.default_rng(capacity), 0
    for tree, boxes in churn(random, capacity):
        (centre, half, group), reach, expected = random_box(random), random.uniform(0, 60), []
        direction = random.normal(size=3) if random.random() < 0.7 else -np.eye(3)[random.integers(3)]
        for row, (at, size, other) in enumerate(boxes):
            with np.errstate(divide="ignore"):
                ends = (at - centre + np.outer([-1, 1], size + half)) / direction
            if may_meet(group, other) and max(*ends.min(axis=0), 0) <= min(*ends.max(axis=0), reach):
                expected.append(row)
        assert sorted(tree.found[: cast(tree, centre, half, group, Vec3(*direction), reach)]) == expected
        total += len(expected)
    assert total > 0


@pytest.mark.parametrize("layout", ["queue", "grid", "one place"])
def test_boxes_that_come_in_order_leave_it_shallow(layout):
    tree = new_tree(count := 1024)
    for row in range(count):
        x, y = {"queue": (row, 0), "grid": divmod(row, 32), "one place": (0, 0)}[layout]
        place(tree, row, np.array([6.0 * x, 3.0 * y, 0.0]), np.array([2.0, 1.0, 1.0]), 0, True)
    assert find(tree, np.zeros(3), np.full(3, 1e5), 0) == count
    if layout != "one place":  # There every query meets every box, whatever the depth.
        depths = [depth for _, depth in leaves_under(tree.nodes, tree.nodes[ROOT_HOLDER]["left"])]
        assert max(depths) <= 3 * math.log2(count)
