"""A constant is compiled into the kernels that use it, so an edit to it must void their cache."""

import ast
import os
import re
import shutil
import subprocess
import sys

from fishtail.compute.sources import PACKAGE_ROOT, source_of

PRINT_KEYS = """
from fishtail.compute.kernels import entry_kernel
from fishtail.engine.islands import step_contacts
from fishtail.world.storage.spawn_pose import sag_of
for entry in (entry_kernel(sag_of), step_contacts):
    print(entry._cache.version)
"""


def test_an_edit_changes_the_key_of_the_kernels_that_import_it(tmp_path):
    package = tmp_path / "fishtail"
    shutil.copytree(PACKAGE_ROOT, package, ignore=shutil.ignore_patterns("__pycache__"))

    def keys_after(module, line):
        with (package / module).open("a") as file:
            file.write(f"{line}\n")
        environment = {**os.environ, "PYTHONPATH": str(tmp_path)}
        return subprocess.check_output([sys.executable, "-c", PRINT_KEYS], env=environment, text=True).split()

    placing, contacts = keys_after("cli/main.py", "")
    assert keys_after("cli/main.py", "UNSEEN = 1") == [placing, contacts]
    assert keys_after("level/level.py", "STANDARD_GRAVITY = 1.62")[0] != placing
    assert keys_after("spec/chassis.py", "MAX_HULL_POINTS = 32")[1] != contacts  # by way of the manifolds


def imported_by(path):
    """The package's modules that one imports at its top level, as Python's own parser sees them."""
    for node in ast.parse(path.read_bytes()).body:
        if isinstance(node, ast.Import | ast.ImportFrom):
            assert not getattr(node, "level", 0), f"{path} has a relative import"
            module = getattr(node, "module", "")
            for name in (module, *(f"{module}.{each.name}".lstrip(".") for each in node.names)):
                file = PACKAGE_ROOT.parent.joinpath(*name.split(".")).with_suffix(".py")
                if name.startswith("fishtail.") and file.is_file():
                    yield name


def test_the_key_follows_every_import():
    """Retro has no kernels."""
    modules = [path for path in PACKAGE_ROOT.rglob("*.py") if not path.is_relative_to(PACKAGE_ROOT / "retro")]
    assert len(modules) > 100
    for path in modules:
        name = ".".join(path.relative_to(PACKAGE_ROOT.parent).with_suffix("").parts)
        assert set(imported_by(path)) <= set(source_of(name).imports), path


def test_no_kernel_calls_an_entry_kernel_by_name():
    """The cache keeps no bitcode for it to link. `address_of` is the way."""
    trees = {path: ast.parse(path.read_bytes()) for path in PACKAGE_ROOT.rglob("*.py")}

    def decorated(tree, pattern):
        functions = [node for node in tree.body if isinstance(node, ast.FunctionDef)]
        return [f for f in functions if any(re.fullmatch(pattern, ast.unparse(d)) for d in f.decorator_list)]

    entries = {
        path: {f.name for f in decorated(tree, "(entry|threaded)_kernel")} for path, tree in trees.items()
    }
    public = {name for names in entries.values() for name in names if not name.startswith("_")}
    assert len(public) > 20
    for path, tree in trees.items():
        calls = [
            node for f in decorated(tree, ".*kernel") for node in ast.walk(f) if isinstance(node, ast.Call)
        ]
        assert not {ast.unparse(call.func) for call in calls} & (public | entries[path]), path
