"""The records that the environments' kernels work on."""

from typing import NamedTuple

from fishtail.compute.records import Record, Table
from fishtail.race.cones import PropHome
from fishtail.race.course import Course

RACE, DRIFT, TRAIL = range(3)
RUNNING, CRASHED, OFF_COURSE, FINISHED = range(4)


class TaskParams(Record):
    task: int
    version: int
    seconds: float  # of a step
    speed_unit: float
    reach: float  # of the look ahead and of the rays
    scale: float  # of its vehicles
    laps: float  # of a closed route, or infinity
    max_height: float  # the height of the level's highest point
    sees_route: bool  # whether the observation has that part
    ends_when_stuck: bool


class TaskTables(NamedTuple):
    task_params: Table[TaskParams]  # one
    course: Course
    props: Table[PropHome]


class Episode(Record):
    """Distances are along the route, and run on through every lap."""

    distance: float
    origin: float  # where laps are counted from
    goal: float
    x: float  # where the car was last seen, and how fast
    y: float
    speed: float
    steps: int
    laps: int
    lap_began: float
    lap_time: float
    off_road_time: float
    stuck_time: float  # at a standstill against something
    cones: int
    new_cones: int  # not yet scored
    lap_penalty: float  # s, in the lap that is under way
    collisions: int  # of the last step
    speed_integral: float  # m/s^2, of the controller that follows a wanted speed
    reward: float  # of the last step
    ending: int
    hit_level: bool
    fresh: bool  # reset, and not yet evaluated
