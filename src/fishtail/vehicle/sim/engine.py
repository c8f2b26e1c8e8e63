"""The engine: a torque curve, and braking with the throttle shut."""

from fishtail.compute.kernels import kernel
from fishtail.compute.vectors import clamp
from fishtail.vehicle.sim.tables import CURVE_NODES, SimParams


@kernel
def rev_share(setup: SimParams, speed: float) -> float:
    """From 0 at idle to 1 at the limiter."""
    return clamp((speed - setup.idle_speed) * setup.inverse_rev_range, 0.0, 1.0)


@kernel
def full_torque(setup: SimParams, speed: float) -> float:
    place = rev_share(setup, speed) * (CURVE_NODES - 1)
    node = min(max(int(place), 0), CURVE_NODES - 2)
    return float(setup.torque[node] + (setup.torque[node + 1] - setup.torque[node]) * (place - node))


@kernel
def engine_drag(setup: SimParams, speed: float) -> float:
    return setup.engine_braking * rev_share(setup, speed)
