"""Random numbers as a hash of the seed, the tick and an id."""

from fishtail.compute.kernels import outlined_kernel

_MASK_32 = 0xFFFFFFFF


@outlined_kernel
def random_unit(seed: int, tick: int, entity_id: int, draw: int) -> float:
    """A number in [0, 1), hashed from the arguments, so that snapshots need no generator state."""
    mixed = seed & _MASK_32
    for part in (tick, entity_id, draw, 0):
        mixed = (mixed + (part & _MASK_32) + 0x3C6EF372) & _MASK_32
        mixed = ((mixed ^ (mixed >> 16)) * 0x45D9F3B) & _MASK_32
        mixed = ((mixed ^ (mixed >> 15)) * 0x2C1B3C6D) & _MASK_32
    return (mixed ^ (mixed >> 16)) / (_MASK_32 + 1.0)
