"""Code that feeds a world's state uses nothing whose last bit depends on the machine."""

import ast
import re

import pytest

from fishtail.compute.sources import PACKAGE_ROOT

PACKAGES = ("spec", "collision", "level", "vehicle", "engine", "world", "race", "pilot", "city", "envs")
# These draw or describe, and nothing reads that back.
DRAWING = ("map_image.py", "summary.py", "plots.py", "drawing.py", "render_state.py", "telemetry_mcap.py")
# These check a rank or a sign, or light a model.
ALLOWED = {
    "spec/chassis.py": {"np.linalg.matrix_rank"},
    "spec/compounds.py": {"np.linalg.svd"},
    "level/importers/gltf/scene_graph.py": {"np.linalg.det", "np.einsum"},
}
INEXACT = re.compile(
    r"(math|np)\.((a|arc)?(sin|cos|tan)[h2]?|exp(2|m1)?|log(2|10|1p)?|pow(er)?|cbrt)|cmath\.\w+|np\.linalg\.\w+"
    r"|np\.(hypot|angle|interp|(v|tensor)?dot|inner|einsum|matmul|convolve|correlate|polyfit|(geom|log)space)"
)


def inexact_in(node, in_kernel=False):
    if isinstance(node, ast.FunctionDef):
        in_kernel |= any("kernel" in ast.unparse(each) for each in node.decorator_list)
    children = ast.iter_child_nodes(node)
    if isinstance(node, ast.Call):
        name, keywords = ast.unparse(node.func), {each.arg for each in node.keywords}
        if name == "np.linalg.norm" and "axis" in keywords:  # Without an axis it calls BLAS.
            children = node.args
        if name.endswith("argsort") and "kind" not in keywords and "lexsort" not in name:
            yield "an unstable argsort"
    elif isinstance(node, ast.Attribute):
        # Python has a hypot of its own, where Numba calls the C library's.
        if INEXACT.fullmatch(name := ast.unparse(node)) or (in_kernel and name == "math.hypot"):
            yield name
    elif isinstance(node, ast.BinOp | ast.AugAssign) and isinstance(node.op, ast.MatMult):
        yield "@"
    elif isinstance(node, ast.BinOp) and isinstance(node.op, ast.Pow):
        # Numba multiplies out a whole power.
        is_whole = in_kernel and re.fullmatch(r"\d|[A-Z_]+", ast.unparse(node.right))
        if not is_whole and not isinstance(node.left, ast.Constant):
            yield "**"
    for child in children:
        yield from inexact_in(child, in_kernel)


@pytest.mark.parametrize("package", [*PACKAGES, "bench/manoeuvres"])
def test_a_package_keeps_to_the_same_arithmetic_everywhere(package):
    paths = [path for path in (PACKAGE_ROOT / package).rglob("*.py") if path.name not in DRAWING]
    assert paths
    for path in paths:
        allowed = ALLOWED.get(path.relative_to(PACKAGE_ROOT).as_posix(), set())
        assert set(inexact_in(ast.parse(path.read_bytes()))) == allowed, path


@pytest.mark.parametrize("code", ["a @ b", "x**2", "np.arctan2(y, x)", "np.linalg.norm(v)", "v.argsort()"])
def test_the_search_finds_each_kind(code):
    assert list(inexact_in(ast.parse(code)))
