"""Makes `copy.copy` of an environment a deep copy."""

import copy
from typing import Self


class DeepCopyMixin:
    """A shallow copy would share some of an episode with its original, so `copy.copy` is deep too."""

    def __copy__(self) -> Self:
        return copy.deepcopy(self)
