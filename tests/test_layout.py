"""The source keeps to the layout that the architecture page describes."""

import ast
import collections
import graphlib

import grimp

from fishtail.compute.sources import PACKAGE_ROOT


def test_no_module_imports_itself_by_way_of_others():
    graph = grimp.build_graph("fishtail", cache_dir=None)
    order = graphlib.TopologicalSorter(
        {name: graph.find_modules_directly_imported_by(name) for name in graph.modules}
    )
    assert len(list(order.static_order())) > 100


def test_no_two_classes_share_a_name():
    """But for three public names of `fishtail.retro`, which is a library of its own."""
    homes = collections.defaultdict(list)
    for path in PACKAGE_ROOT.rglob("*.py"):
        for node in ast.walk(ast.parse(path.read_bytes())):
            if isinstance(node, ast.ClassDef):
                homes[node.name.lstrip("_")].append(path.relative_to(PACKAGE_ROOT).parts[0] == "retro")
    shared = {name: sorted(are_retro) for name, are_retro in homes.items() if len(are_retro) > 1}
    assert shared == {name: [False, True] for name in ("Vehicle", "VehicleSpec", "VehicleState")}
