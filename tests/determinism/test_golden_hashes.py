"""The same bits, whatever the processor, NumPy's vector paths and the C library."""

import json
import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest
from numpy._core._multiarray_umath import __cpu_dispatch__

HERE = Path(__file__).parent
GOLDEN = json.loads((HERE / "golden.json").read_text())

ONE_ARGUMENT = "sin cos tan asin acos atan sinh cosh tanh exp exp2 expm1 log log2 log10 log1p cbrt"
# Every C library gets a power of two, and a whole power of ten up to 22, exactly right.
SKEWED_LIBRARY = f"""
#define _GNU_SOURCE
#include <dlfcn.h>
#define SKEWED(name, parameters, arguments, is_exact) double name parameters {{ \\
    static double (*real) parameters; \\
    if (!real) real = dlsym(dlopen("libm.so.6", RTLD_NOW), #name); \\
    return real arguments * (is_exact ? 1 : 1 + 1e-15); }}
{"".join(f"SKEWED({name}, (double x), (x), 0) " for name in ONE_ARGUMENT.split())}
SKEWED(atan2, (double x, double y), (x, y), 0)
SKEWED(hypot, (double x, double y), (x, y), 0)
SKEWED(pow, (double x, double y), (x, y), (x == 2 || x == 10) && y == (long)y)
void sincos(double x, double *sine, double *cosine) {{ *sine = sin(x); *cosine = cos(x); }}
// Without this, NumPy reuses no temporary array, as on Windows. That can change the order of a sum.
int backtrace(void **frames, int count) {{ return 0; }}
"""
WITHOUT_VECTORS = {"NPY_DISABLE_CPU_FEATURES": " ".join(__cpu_dispatch__)}


def output_of(*arguments, **settings):
    return subprocess.check_output([sys.executable, *arguments], env=os.environ | settings, text=True)


def test_this_machine_agrees():
    assert json.loads(output_of(HERE / "golden.py")) == GOLDEN


def test_the_plainest_processor_agrees():
    assert json.loads(output_of(HERE / "golden.py", NUMBA_CPU_NAME="generic", **WITHOUT_VECTORS)) == GOLDEN


@pytest.mark.skipif(
    sys.platform != "linux" or not shutil.which("cc"), reason="it needs Linux and a C compiler"
)
def test_a_c_library_that_rounds_otherwise_agrees(tmp_path):
    library = tmp_path / "skewed.so"
    command = ["cc", "-shared", "-fPIC", "-fno-builtin", "-xc", "-", "-o", library, "-ldl"]
    subprocess.run(command, input=SKEWED_LIBRARY, text=True, check=True)
    settings = {"LD_PRELOAD": str(library), **WITHOUT_VECTORS}
    probe = ("-c", "import math, numpy as np; print(math.sin(1), 1.1 ** 2, np.exp([1.0, 2.0])[1])")
    assert not set(output_of(*probe).split()) & set(output_of(*probe, **settings).split())
    assert json.loads(output_of(HERE / "golden.py", **settings)) == GOLDEN
