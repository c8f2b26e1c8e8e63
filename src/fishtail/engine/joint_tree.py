"""Solves all the joints of an island that form a tree exactly, in linear time.

Sweeps would need thousands of passes to hang a wrecking ball on a light chain. Here each joint is eliminated
in turn, from the leaves inward. A body's mobility W begins as its inverse mass and inertia. A joint with rows
J on a child and a parent has

    K = Jc Wc Jc^T + Jp Wp Jp^T,    H = K^-1 Jp Wp,    and leaves    Wp -= (Jp Wp)^T H,

so the parent then moves as it does with that branch on it. A solve passes the speeds inward, and the impulses
back out. The level is a child that cannot move. Ropes, and joints that close a loop, are left to the sweeps.
"""

from fishtail.compute.kernels import kernel, outlined_kernel
from fishtail.compute.records import Floats, Table
from fishtail.compute.spans import window
from fishtail.engine.tables import NO_ROW, Islands, JointLink, SolverBody, TreeBody, TreeJoint

_DAMPING = 1e-5  # added to K, since two hinges of one door, or a taut bridge, make it singular


@outlined_kernel
def factor_tree(islands: Islands, first: int) -> Table[TreeJoint]:
    """For the island whose joints are linked from `first`, once their blocks are made."""
    tree = window(islands.blocks.tree, 0, _put_in_order(islands, first))
    for joint in tree:
        _eliminate(islands, joint)
    return tree


@kernel
def _put_in_order(islands: Islands, first: int) -> int:
    nodes, count = islands.blocks.tree_bodies, 0
    for stage in range(4):
        number = first
        while number != NO_ROW:
            link = islands.links[number]
            is_free = islands.bodies[link.body].inverse_mass * islands.bodies[link.base].inverse_mass > 0.0
            if stage == 0:
                link.is_pending = is_free and link.blocks > 0
                for row in (link.body, link.base):
                    _begin(nodes[row], islands.bodies[row])
            elif stage == 1 and link.is_pending:
                _count(nodes, link, number, 1)
            elif stage == 1 and link.blocks:
                _append(
                    islands, count, link, link.base if islands.bodies[link.body].inverse_mass else link.body
                )
                count += 1
            elif link.is_pending:
                if stage == 3:  # What has no leaf left is a loop.
                    _count(nodes, link, number, -1)
                for row in (link.body, link.base):
                    count = _strip(islands, row, count)
            number = link.next
    return count


@kernel
def _begin(node: TreeBody, body: SolverBody) -> None:
    node.degree = node.links = 0
    for i in range(6):
        for j in range(6):
            node.mobility[i, j] = 0.0
    for i in range(3):
        node.mobility[i, i] = body.inverse_mass
        node.mobility[3, 3 + i] = body.inverse_inertia_x[i]
        node.mobility[4, 3 + i] = body.inverse_inertia_y[i]
        node.mobility[5, 3 + i] = body.inverse_inertia_z[i]


@kernel
def _count(nodes: Table[TreeBody], link: JointLink, number: int, change: int) -> None:
    link.is_pending = change > 0
    for row in (link.body, link.base):
        nodes[row].degree += change
        nodes[row].links ^= number


@kernel
def _strip(islands: Islands, row: int, count: int) -> int:
    """Take a leaf off, and then each leaf that this bares."""
    nodes = islands.blocks.tree_bodies
    while nodes[row].degree == 1:
        number = nodes[row].links
        _count(nodes, islands.links[number], number, -1)
        _append(islands, count, islands.links[number], row)
        row, count = islands.blocks.tree[count].parent, count + 1
    return count


@kernel
def _append(islands: Islands, slot: int, link: JointLink, child: int) -> None:
    joint = islands.blocks.tree[slot]
    joint.child, joint.parent = child, link.body + link.base - child
    joint.first_block, joint.rows = link.first_block, 3 * link.blocks


@kernel
def _times(rows: Floats, row: int, six: Floats) -> float:
    total = 0.0
    for i in range(6):
        total += rows[row, i] * six[i]
    return total


@kernel
def _eliminate(islands: Islands, joint: TreeJoint) -> None:
    parent, child = islands.blocks.tree_bodies[joint.parent], islands.blocks.tree_bodies[joint.child]
    for row in range(joint.rows):
        block, own = islands.blocks.joints[joint.first_block + row // 3], row % 3
        block.in_tree = 1
        on_a, on_b = (
            (joint.on_parent, joint.on_child)
            if block.a == joint.parent
            else (joint.on_child, joint.on_parent)
        )
        for i in range(3):
            on_a[row, i], on_a[row, 3 + i] = -block.linear[i, own], -block.angular_a[i, own]
            on_b[row, i], on_b[row, 3 + i] = block.linear[i, own], block.angular_b[i, own]
    damping = _DAMPING * (
        islands.bodies[joint.parent].inverse_mass + islands.bodies[joint.child].inverse_mass
    )
    for row in range(joint.rows):
        for i in range(6):
            joint.gain[row, i] = _times(joint.on_parent, row, parent.mobility[i])
            child.motion[i] = _times(joint.on_child, row, child.mobility[i])
        for other in range(row + 1):
            coupling = _times(joint.on_parent, other, joint.gain[row]) + _times(
                joint.on_child, other, child.motion
            )
            joint.inverse[row, other] = joint.inverse[other, row] = coupling
        joint.inverse[row, row] += damping
    _invert(joint, parent)


@kernel
def _invert(joint: TreeJoint, parent: TreeBody) -> None:
    """By Gauss and Jordan, which also turns Jp Wp into H. K is positive definite, so any pivot will do."""
    matrix, gain = joint.inverse, joint.gain
    for row in range(joint.rows):
        scale, matrix[row, row] = 1.0 / matrix[row, row], 1.0
        for i in range(6):
            for j in range(6):
                parent.mobility[i, j] -= gain[row, i] * scale * gain[row, j]
        for i in range(6):
            matrix[row, i] = matrix[row, i] * scale if i < joint.rows else 0.0
            gain[row, i] *= scale
        for other in range(joint.rows):
            if other != row:
                share, matrix[other, row] = matrix[other, row], 0.0
                for i in range(6):
                    matrix[other, i] -= share * matrix[row, i]
                    gain[other, i] -= share * gain[row, i]


@kernel
def solve_tree(tree: Table[TreeJoint], nodes: Table[TreeBody]) -> None:
    """Find the `change` that brings every joint's `speeds` to zero."""
    for joint in tree:
        for node in (nodes[joint.parent], nodes[joint.child]):
            for i in range(6):
                node.motion[i] = node.push[i] = 0.0
        for i in range(8):
            joint.change[i // 4, i % 4] = 0.0
    for joint in tree:
        parent, child = nodes[joint.parent], nodes[joint.child]
        for row in range(joint.rows):
            speed = joint.speeds[row // 3, row % 3] + _times(joint.on_parent, row, parent.motion)
            speed += _times(joint.on_child, row, child.motion)
            for other in range(joint.rows):
                joint.change[other // 3, other % 3] -= joint.inverse[row, other] * speed
            for i in range(6):
                parent.push[i] -= joint.gain[row, i] * speed
        for i in range(6):
            parent.motion[i], parent.push[i] = parent.motion[i] + parent.push[i], 0.0
    for number in range(len(tree) - 1, -1, -1):
        joint = tree[number]
        parent, child = nodes[joint.parent], nodes[joint.child]
        for row in range(joint.rows):
            joint.change[row // 3, row % 3] -= _times(joint.gain, row, parent.push)
        for row in range(joint.rows):
            for i in range(6):
                parent.push[i] += joint.on_parent[row, i] * joint.change[row // 3, row % 3]
                child.push[i] += joint.on_child[row, i] * joint.change[row // 3, row % 3]
