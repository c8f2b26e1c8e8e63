"""What the sensors of a world keep between readings."""

from typing import Any

import numpy as np

from fishtail.common.errors import FileError

Sample = tuple[int, np.ndarray, np.ndarray]
"""Its tick, a number for each vehicle that changes when that starts afresh, and each vehicle's values."""
Samples = dict[str, tuple[Sample, ...]]


class SensorMemory:
    def __init__(self) -> None:
        self.samples: Samples = {}
        """Those still on their way, by sensor. It is replaced and never changed, so snapshots share it."""
        self.cache: tuple[Any, Any] = (None, None)  # the kernels' view, and what it was made for

    def of_worlds(self, which: Any) -> Samples:
        return {
            name: tuple((tick, runs[which], values[which]) for tick, runs, values in samples)
            for name, samples in self.samples.items()
        }


def check_samples(samples: Samples, source: str) -> None:
    for _, runs, values in (sample for each in samples.values() for sample in each):
        is_sound = runs.ndim == 1 and runs.dtype.kind == "i" and values.dtype.kind == "f"
        if not (is_sound and values.shape[:-1] == runs.shape):
            raise FileError(f"{source}: its sensors' samples are not valid")
