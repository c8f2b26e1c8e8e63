"""The nearest points of two line segments."""

from fishtail.compute.kernels import kernel
from fishtail.compute.vectors import Vec3, add_scaled, clamp, dot


@kernel
def nearest_on_segments(start: Vec3, step: Vec3, other: Vec3, other_step: Vec3) -> tuple[float, Vec3]:
    """The share of `step` at the first's nearest point, and the way to there from the other's."""
    apart, along, across = start - other, dot(step, step), dot(step, other_step)
    other_along, own, theirs = dot(other_step, other_step), dot(step, apart), dot(other_step, apart)
    share = (across * theirs - own * other_along) / max(along * other_along - across * across, 1e-18)
    other_share = clamp((across * clamp(share, 0.0, 1.0) + theirs) / other_along, 0.0, 1.0)
    share = clamp((across * other_share - own) / along, 0.0, 1.0)
    return share, add_scaled(add_scaled(apart, step, share), other_step, -other_share)
