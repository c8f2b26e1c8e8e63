"""The demonstration drive: by waypoints with handbrake turns, along the level's route, or by a script."""

import math
from dataclasses import dataclass
from typing import NamedTuple

from fishtail.pilot.pilot import Pilot
from fishtail.world.files.control_scripts import DEMONSTRATION
from fishtail.world.vehicle import Vehicle
from fishtail.world.world import World


class Waypoint(NamedTuple):
    x: float
    y: float
    speed: float  # m/s, on the way there
    boost: bool = False


_WAYPOINTS = {
    "town": (
        *(
            Waypoint(26, 0, 24),
            Waypoint(24, -12, 18),
            Waypoint(-16, -10, 24),
            Waypoint(-18, 8, 20),
            Waypoint(0, 24, 22),
        ),
        *(Waypoint(0, 40, 24), Waypoint(0, 60, 27, boost=True), Waypoint(0, 110, 28)),
        *(
            Waypoint(0, 150, 24),
            Waypoint(-20, 152, 20),
            Waypoint(-88, 151, 34, boost=True),
            Waypoint(-90, 130, 15),
        ),
        *(
            Waypoint(-90, 60, 28),
            Waypoint(-90, 0, 15),
            Waypoint(-90, -88, 20),
            Waypoint(-72, -90, 14),
            Waypoint(6, -90, 28),
        ),
        *(Waypoint(10, -70, 14), Waypoint(10, -12, 26)),
    ),
    "city": (
        *(Waypoint(8, 4, 22), Waypoint(-70, 0, 30, boost=True), Waypoint(-90, 0, 15), Waypoint(-90, -70, 26)),
        *(Waypoint(-90, -90, 15), Waypoint(-20, -90, 28), Waypoint(70, -90, 30), Waypoint(90, -90, 15)),
        *(Waypoint(90, -20, 26), Waypoint(90, 0, 15), Waypoint(180, 0, 26), Waypoint(270, 0, 15)),
        *(Waypoint(270, 250, 32), Waypoint(270, 270, 15), Waypoint(180, 270, 26), Waypoint(90, 270, 15)),
        *(Waypoint(90, 20, 32), Waypoint(90, 0, 15)),
    ),
    "drift-pad": (
        *(
            Waypoint(20 * math.sin(i * math.pi / 4), 20 - 20 * math.cos(i * math.pi / 4), 19)
            for i in range(1, 7)
        ),
        *(
            Waypoint(-22, -18, 20),
            Waypoint(-8, -30, 16),
            Waypoint(45, -30, 24, boost=True),
            Waypoint(78, -30, 20),
            Waypoint(80, 10, 14),
        ),
        *(Waypoint(55, 25, 13), Waypoint(30, -8, 14), Waypoint(-10, -12, 16), Waypoint(0, 0, 10)),
    ),
}
_HANDBRAKE_ANGLE, _HANDBRAKE_SPEED = 0.55, 10.0  # a turn sharper and faster than this takes the handbrake
_STUCK_SECONDS = 1.5


def demonstrate(world: World, car: Vehicle) -> None:
    has_route = world.level.routes and world.level.name not in _WAYPOINTS
    world.add_system(Pilot(car, overtake=True) if has_route else Demonstration(car))


@dataclass
class Progress:
    leg: int = 0  # the index of the next waypoint
    stuck_for: float = 0.0


class Demonstration:
    def __init__(self, car: Vehicle) -> None:
        self._car, self.state = car, Progress()

    def before(self, world: World) -> None:
        car, state, waypoints = self._car, self.state, _WAYPOINTS.get(world.level.name)
        if waypoints is None:
            car.drive(**DEMONSTRATION.at(world.time))
            return
        waypoint, (x, y, _), speed = waypoints[state.leg], car.position, car.ground_speed
        off_course = math.remainder(math.atan2(waypoint.y - y, waypoint.x - x) - car.heading, math.tau)
        distance = math.hypot(waypoint.x - x, waypoint.y - y)
        if distance < 4 + 0.25 * speed or (distance < 14 and abs(off_course) > 1.6):
            state.leg = (state.leg + 1) % len(waypoints)
        following = waypoints[(state.leg + 1) % len(waypoints)]
        wanted = min(waypoint.speed, math.sqrt(following.speed**2 + 16 * max(distance - 10, 0)))
        is_car = car.spec.wheel_count == 4 and car.spec.length < 6
        wanted *= 1.0 if is_car else 0.7
        sliding = abs(car.rear_slip) > 4
        car.drive(
            throttle=min(max((wanted - speed) / 3, -0.3), 0.7 if sliding else 1.0),
            steer=2.2 * off_course - 0.25 * car.yaw_rate,
            handbrake=is_car
            and not sliding
            and abs(off_course) > _HANDBRAKE_ANGLE
            and speed > _HANDBRAKE_SPEED,
            boost=waypoint.boost and abs(off_course) < 0.1 and speed < wanted,
            siren="siren" in car.spec.features,
        )
        state.stuck_for = state.stuck_for + 1 / world.hz if speed < 1 else 0.0
        if state.stuck_for > _STUCK_SECONDS:
            car.place(world.level.spawns[0].at, world.level.spawns[0].heading)
            self.state = Progress()
