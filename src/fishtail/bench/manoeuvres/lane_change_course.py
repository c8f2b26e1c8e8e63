"""The cones of the ISO 3888-2 lane change, and a family of lines through them."""

from fishtail.bench.manoeuvres.tables import DriverState
from fishtail.collision.rays import OrientedBox
from fishtail.compute.elementary import cos
from fishtail.compute.kernels import kernel
from fishtail.compute.records import Floats
from fishtail.compute.vectors import Vec3

ENTRY = 15.0  # m from where a run starts to the first cones
THROTTLE_OFF = ENTRY + 2.0
EXIT = ENTRY + 61.0

# The numbers of a line. Each of its two swerves is a pair of arcs.
OUT_START, OUT_END, BACK_START, BACK_END, SIDE_Y, EXIT_Y, PREVIEW_TIME = range(7)


@kernel
def lane(number: int, width: float) -> tuple[float, float, float, float]:
    """Where it starts and ends, and its right and left edges, for a vehicle of this width."""
    half = (1.1 * width + 0.25) / 2
    if number == 0:
        return ENTRY, ENTRY + 12.0, -half, half
    if number == 1:
        return ENTRY + 25.5, ENTRY + 36.5, half + 1.0, half + 2.0 + width
    return ENTRY + 49.0, EXIT, -half, max(3.0, 1.3 * width + 0.25) - half


@kernel
def line_at(line: Floats, x: float) -> Vec3:
    """Its y, its slope and its curvature."""
    out: Vec3 = _swerve(x, line[OUT_START], line[OUT_END]) * line[SIDE_Y]
    back: Vec3 = _swerve(x, line[BACK_START], line[BACK_END]) * (line[EXIT_Y] - line[SIDE_Y])
    return out + back


@kernel
def _swerve(x: float, start: float, end: float) -> Vec3:
    span = max(end - start, 1.0)
    share = min(max((x - start) / span, 0.0), 1.0)
    if share < 0.5:
        return Vec3(2 * share**2, 4 * share / span, 4 / span**2 if share > 0.0 else 0.0)
    return Vec3(1 - 2 * (1 - share) ** 2, 4 * (1 - share) / span, -4 / span**2 if share < 1.0 else 0.0)


@kernel
def update_clearances(run: DriverState, box: OrientedBox, width: float) -> None:
    """Of each side of a body from its line of cones, in each half of each lane."""
    forward, left, _ = box.axes
    slope = forward.y / max(forward.x, 0.1)
    for gate in range(len(run.clearances)):
        start, end, right_edge, left_edge = lane(gate // 4, width)
        middle, side = (start + end) / 2, 1.0 if gate % 2 else -1.0
        flank, reach = box.centre + left * (side * box.half.y), abs(forward.x) * box.half.x
        low = max(middle if gate % 4 >= 2 else start, flank.x - reach)
        high = min(end if gate % 4 >= 2 else middle, flank.x + reach)
        if low <= high:
            edge = left_edge if side > 0.0 else right_edge
            for x in (low, high):
                clearance = side * (edge - flank.y - slope * (x - flank.x))
                run.clearances[gate] = min(run.clearances[gate], clearance)


@kernel
def has_left_course(box: OrientedBox) -> bool:
    """Past the last cones, or too far round to get there."""
    return box.centre.x - box.half.x > EXIT or box.axes.forward.x < cos(1.2)
