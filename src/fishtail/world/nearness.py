"""Whether a body may touch the level or another body before the tick after this one ends."""

import math

from fishtail.collision.box_overlap import box_meets_level, fastest_approach, reach_along
from fishtail.collision.rays import OrientedBox
from fishtail.collision.terrain import Terrain
from fishtail.compute.kernels import kernel, outlined_kernel
from fishtail.compute.vectors import Vec3, absolute, cross, dot, length, to_local, vec
from fishtail.vehicle.dynamic_ground import box_of
from fishtail.vehicle.tables import BodyParams, BodyState

# The solver needs one tick with a body before the blow, to have the whole contact ready.
TICKS_AHEAD = 2
PREDICTION_DISTANCE = 0.1  # m: the solver finds contacts this far before the touch
GROUND_MARGIN = 0.03  # m; any more, and a car that dives under braking would be handed over
_GLANCING = 0.4  # of its speed, the least that counts for a body that skims a face, and may catch an edge


@kernel
def closing_on_level(terrain: Terrain, body: BodyState, params: BodyParams, horizon: float) -> float:
    """How fast a body may close on the level, or -1 if it stays clear of it."""
    box = box_of(body, params)
    halfway = vec(body.velocity) * (horizon / 2)
    turn = absolute(to_local(box.axes, vec(body.angular_velocity))) * horizon
    x, y, z = absolute(vec(params.box_centre)) + box.half
    swing = Vec3(turn.y * z + turn.z * y, turn.x * z + turn.z * x, turn.x * y + turn.y * x)
    margin = Vec3(GROUND_MARGIN, GROUND_MARGIN, GROUND_MARGIN)
    swept = box.half + absolute(to_local(box.axes, halfway)) + swing + margin
    path, velocity = OrientedBox(box.centre + halfway, box.axes, swept), vec(body.velocity)
    if not box_meets_level(terrain, path):
        return -1.0
    head_on = max(fastest_approach(terrain, path, velocity), _GLANCING * length(velocity))
    return head_on + length(vec(body.angular_velocity)) * params.radius


@outlined_kernel
def approach(
    a: BodyState, a_build: BodyParams, b: BodyState, b_build: BodyParams, margin: float, horizon: float
) -> tuple[float, float]:
    """The gap between two bodies' boxes, and how fast it may shrink. Infinite if they stay `margin` apart."""
    a_box, b_box = box_of(a, a_build), box_of(b, b_build)
    offset, velocity = b_box.centre - a_box.centre, vec(b.velocity) - vec(a.velocity)
    widest, closing_there = -math.inf, 0.0
    for i in range(6):
        axis = a_box.axes[i] if i < 3 else b_box.axes[i - 3]
        apart = dot(offset, axis)
        gap = abs(apart) - reach_along(a_box, axis) - reach_along(b_box, axis)
        closing = -math.copysign(1.0, apart) * dot(velocity, axis)
        # A body that tips or spins brings its other corners round.
        closing += length(cross(vec(a.angular_velocity), axis)) * a_build.radius
        closing += length(cross(vec(b.angular_velocity), axis)) * b_build.radius
        if gap > margin + max(closing, 0.0) * horizon:
            return math.inf, 0.0
        if gap > widest:
            widest, closing_there = gap, closing
    return widest, closing_there
