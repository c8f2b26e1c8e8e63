"""The view's name for an array. It has a module of its own so that a window can open before Numba loads."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

Array = NDArray[Any]

UPWARD = np.array([0.0, 0.0, 1.0])
