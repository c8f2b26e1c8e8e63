"""A dynamic tree of axis-aligned boxes, one leaf for each body.

A box has a fourth axis, for the collision group, so bodies of unlike groups are simply far apart. Leaves are
inserted where they add least to the boxes' perimeters, and rotations on the way up keep the tree shallow.
Row r's leaf is node 2r, and it brings node 2r + 1 for a parent. Row 0 needs none, so node 1 holds the root.
"""

import math
from typing import NamedTuple

import numpy as np

from fishtail.compute.kernels import kernel, outlined_kernel
from fishtail.compute.records import Ints, Record, Table, Wide
from fishtail.compute.simd import any_of, greatest, is_not, lane_numbers, least, load, store, total, where
from fishtail.compute.vectors import Vec3

EVERY_GROUP = -1
ROOT_HOLDER = 1

_GROUP_SPACING = 1e3  # m
_ALL_GROUPS = 2.0**32 * _GROUP_SPACING


class TreeNode(Record):
    low: Wide
    high: Wide
    parent: int
    left: int
    right: int


class Tree(NamedTuple):
    nodes: Table[TreeNode]
    stack: Ints
    found: Ints


class Bounds(NamedTuple):
    """Each is lanes: x, y, z and the group."""

    low: float
    high: float


def new_tree(capacity: int) -> Tree:
    tree = Tree._make((TreeNode.table(2 * capacity + 2), *np.zeros((2, capacity + 1), np.int64)))
    tree.nodes[ROOT_HOLDER]["left"] = -1  # type: ignore[index]
    return tree


@kernel
def bounds_round(centre: Vec3, half: Vec3, group: int) -> Bounds:
    is_every = group == EVERY_GROUP
    middle, reach = (
        _lanes_of(centre, group * _GROUP_SPACING),
        _lanes_of(half, _ALL_GROUPS if is_every else 1.0),
    )
    return Bounds(middle - reach, middle + reach)


@kernel
def _lanes_of(vector: Vec3, last: float) -> float:
    number = lane_numbers()
    return where(number < 2, where(number < 1, vector.x, vector.y), where(number < 3, vector.z, last))


@kernel
def leaf_bounds(tree: Tree, row: int) -> Bounds:
    return Bounds(load(tree.nodes[2 * row].low), load(tree.nodes[2 * row].high))


@kernel
def holds(node: TreeNode, bounds: Bounds) -> bool:
    return not any_of((bounds.low < load(node.low)) | (bounds.high > load(node.high)))


@kernel
def meets(node: TreeNode, bounds: Bounds) -> bool:
    return not any_of(is_not((bounds.low <= load(node.high)) & (bounds.high >= load(node.low))))


@kernel
def root_of(tree: Tree) -> int:
    """Or -1."""
    return tree.nodes[ROOT_HOLDER].left


@outlined_kernel
def find_rows(tree: Tree, bounds: Bounds) -> int:
    """List in `tree.found` the rows whose boxes meet `bounds`, in no set order, and count them."""
    count, depth, at = 0, 0, root_of(tree)
    while at >= 0:
        node = tree.nodes[at]
        is_met = meets(node, bounds)
        if is_met and at & 1:
            tree.stack[depth], at = node.right, node.left
            depth += 1
            continue
        if is_met:
            tree.found[count] = at >> 1
            count += 1
        depth -= 1
        at = tree.stack[depth] if depth >= 0 else -1
    return count


@outlined_kernel
def place_leaf(tree: Tree, row: int, bounds: Bounds, is_new: bool) -> None:
    """Insert a row, or move its leaf. New rows must come in rising order."""
    nodes, leaf, spare = tree.nodes, 2 * row, 2 * row + 1
    store(nodes[leaf].low, bounds.low)
    store(nodes[leaf].high, bounds.high)
    if row == 0 and (is_new or nodes[leaf].parent == ROOT_HOLDER):
        nodes[ROOT_HOLDER].left, nodes[leaf].parent = leaf, ROOT_HOLDER
        return
    if not is_new:
        spare = nodes[leaf].parent
        above = nodes[spare].parent
        _adopt(nodes, above, spare, nodes[spare].left + nodes[spare].right - leaf)
        _refit(nodes, above)
    sibling = _best_sibling(nodes, nodes[leaf])
    _adopt(nodes, nodes[sibling].parent, sibling, spare)
    nodes[spare].left, nodes[spare].right = sibling, leaf
    nodes[sibling].parent = nodes[leaf].parent = spare
    _refit(nodes, spare)


@kernel
def _adopt(nodes: Table[TreeNode], parent: int, old: int, new: int) -> None:
    node, nodes[new].parent = nodes[parent], parent
    if node.left == old:
        node.left = new
    else:
        node.right = new


@kernel
def _perimeter(a: TreeNode, b: TreeNode) -> float:
    """Of the box round both."""
    return total(max(load(a.high), load(b.high)) - min(load(a.low), load(b.low)))


@kernel
def _best_sibling(nodes: Table[TreeNode], leaf: TreeNode) -> int:
    at = nodes[ROOT_HOLDER].left
    while at & 1:
        node = nodes[at]
        left, right = nodes[node.left], nodes[node.right]
        with_left, with_right = _perimeter(left, leaf), _perimeter(right, leaf)
        # Below a branch, the new parent is at least as large as the leaf.
        own = _perimeter(leaf, leaf)
        left_cost = with_left - (_perimeter(left, left) - own) * (node.left & 1)
        right_cost = with_right - (_perimeter(right, right) - own) * (node.right & 1)
        if _perimeter(node, node) < min(left_cost, right_cost):
            break
        goes_left = left_cost < right_cost or (left_cost == right_cost and with_left < with_right)
        at = node.left if goes_left else node.right
    return at


@kernel
def _enclose(nodes: Table[TreeNode], node: TreeNode) -> None:
    left, right = nodes[node.left], nodes[node.right]
    store(node.low, min(load(left.low), load(right.low)))
    store(node.high, max(load(left.high), load(right.high)))


@outlined_kernel
def _refit(nodes: Table[TreeNode], at: int) -> None:
    """From a branch up to the root. At each, a child swaps with a grandchild if that shrinks a box."""
    while at != ROOT_HOLDER:
        node, gain, lowered, raised = nodes[at], 0.0, -1, -1
        for child in (node.left, node.right):
            branch, other = nodes[child], node.left + node.right - child
            if child & 1:
                for kept in (branch.left, branch.right):
                    saved = _perimeter(branch, branch) - _perimeter(nodes[other], nodes[kept])
                    if saved > gain:
                        gain, lowered, raised = saved, other, branch.left + branch.right - kept
        if lowered >= 0:
            middle = nodes[raised].parent
            _adopt(nodes, at, lowered, raised)
            _adopt(nodes, middle, raised, lowered)
            _enclose(nodes, nodes[middle])
        _enclose(nodes, node)
        at = node.parent


class BoxCast(NamedTuple):
    """A box that moves along a ray."""

    start: Bounds
    slowness: float  # lanes: the inverse of its direction


@kernel
def cast_of(start: Bounds, direction: Vec3) -> BoxCast:
    way = _lanes_of(direction, 0.0)
    return BoxCast(start, 1.0 / where(abs(way) < 1e-200, 1e-200, way))


@kernel
def _entry(node: TreeNode, cast: BoxCast) -> float:
    """How far the cast goes before it meets the node's box, or infinity."""
    first = (load(node.low) - cast.start.high) * cast.slowness
    second = (load(node.high) - cast.start.low) * cast.slowness
    enters = max(greatest(min(first, second)), 0.0)
    return enters if enters <= least(max(first, second)) else math.inf


@kernel
def next_row(tree: Tree, depth: int, cast: BoxCast, reach: float) -> tuple[int, int]:
    """The next row whose box the cast meets within `reach`, or -1, and the new depth of the stack.

    Begin with the root on the stack. Nearer boxes come first, so a hit soon rules the rest out.
    """
    while depth:
        depth -= 1
        at = tree.stack[depth]
        node = tree.nodes[at]
        if _entry(node, cast) > reach:
            continue
        if not at & 1:
            return at >> 1, depth
        near = (
            node.left
            if _entry(tree.nodes[node.left], cast) < _entry(tree.nodes[node.right], cast)
            else node.right
        )
        tree.stack[depth], tree.stack[depth + 1] = node.left + node.right - near, near
        depth += 2
    return -1, 0
