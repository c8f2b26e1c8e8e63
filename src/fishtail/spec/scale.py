"""How large a vehicle is beside a road car, for the lengths that must follow it."""

from fishtail.compute.elementary import square
from fishtail.spec.chassis import ChassisSpec

_ROAD_CAR, _SMALLEST_RIDDEN = 4.4, 1.6  # m long


def scale_of(spec: ChassisSpec) -> float:
    """1 for all that a person could ride, and about 0.13 for a 1:10 car. Speeds go with its square root."""
    return min(max(spec.length / _ROAD_CAR, square(spec.length / _SMALLEST_RIDDEN)), 1.0)
