"""The records that the environments' kernels work on."""

from typing import NamedTuple

from fishtail.compute.records import Record, Table

RACE, DRIFT, TRAIL = range(3)
RUNNING, CRASHED, OFF_COURSE, FINISHED = range(4)
NOBODY = -1


class Gate(Record):
    """A cut across the route. They are evenly spaced, and a closed route's last is its first again."""

    x: float
    y: float
    cos: float  # of the route's heading
    sin: float
    left: float  # to that edge
    right: float


class TaskParams(Record):
    task: int
    version: int
    seconds: float  # of a step
    speed_unit: float
    reach: float  # of the look ahead and of the rays
    length: float  # of the route
    spacing: float  # of its gates
    laps: float  # of a closed route, or infinity
    max_height: float  # the height of the level's highest point
    closed: bool
    sees_route: bool  # whether the observation has that part


class PropHome(Record):
    """Where one of the level's props stands."""

    x: float
    y: float
    radius: float  # of its base
    is_counted: bool  # as a cone


class PropRecord(Record):
    """What has become of that prop in one race."""

    mover: int  # the last car that was near it as it moved, or NOBODY
    is_settled: bool  # It is not counted again until it is put back.


class TaskTables(NamedTuple):
    task_params: Table[TaskParams]  # one
    gates: Table[Gate]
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
    cones: int
    new_cones: int  # not yet scored
    lap_penalty: float  # s, in the lap that is under way
    collisions: int  # of the last step
    speed_integral: float  # m/s^2, of the controller that follows a wanted speed
    reward: float  # of the last step
    ending: int
    hit_level: bool
    fresh: bool  # reset, and not yet evaluated
