"""Spreads the NPCs' updates over several ticks."""

from fishtail.compute.kernels import kernel


@kernel
def is_update_due(entity_id: int, tick: int, period: float, dt: float) -> bool:
    """True once in every `period` seconds, on a tick that depends on the id."""
    return (tick + entity_id) % max(int(period / dt + 0.5), 1) == 0
