"""Shortest routes over the lane graph, by Bellman-Ford sweeps in alternate directions."""

from fishtail.city.spatial.geometry import horizontal
from fishtail.city.spatial.lanes import JUNCTION_RADIUS, Lane
from fishtail.compute.kernels import outlined_kernel
from fishtail.compute.records import Floats, Table
from fishtail.compute.vectors import Vec3, clamp, dot, length, vec

_OFF_ROAD_COST = 8.0  # m of street that are worth each metre from the end of a route to its goal
_MAX_SWEEPS = 16  # Lanes are sorted by position, so one sweep settles a whole leg of a route.


@outlined_kernel
def find_route_costs(lanes: Table[Lane], goal: Vec3, costs: Floats) -> None:
    """Write to `costs` the metres from the start of each lane to `goal`."""
    for number in range(len(lanes)):
        lane = lanes[number]
        offset, direction = horizontal(goal - vec(lane.start)), vec(lane.direction)
        along = clamp(dot(offset, direction), 0.0, lane.length + JUNCTION_RADIUS)
        costs[number] = along + _OFF_ROAD_COST * length(offset - direction * along)
    for sweep in range(_MAX_SWEEPS):
        has_changed = False
        for step in range(len(lanes)):
            number = len(lanes) - 1 - step if sweep % 2 else step
            lane = lanes[number]
            for following in range(lane.first_next, lane.first_next + lane.next_count):
                cost = lane.length + 2 * JUNCTION_RADIUS + costs[following]
                if cost < costs[number] and (following != lane.opposite or lane.next_count == 1):
                    costs[number], has_changed = cost, True
        if not has_changed:
            break
