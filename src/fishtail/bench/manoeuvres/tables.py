"""The test drivers' inputs, state and logged samples."""

from typing import Annotated

from fishtail.compute.records import Floats, Record

HZ = 120

ACCELERATE, BRAKE, STEP, CIRCLE, SPIRAL, SINE, LANE_CHANGE = range(7)

QUARTER_MILE = 402.336  # m
SINE_FREQUENCY, DWELL = 0.7, 0.5  # Hz and s
LINE_NUMBERS = 7
GATES = 12  # each side of each half of the three lanes


class DriverState(Record):
    """One row's trial parameters, followed by its driver's state."""

    driver: int
    speed: float  # to start at, and to hold
    amount: float  # the steer control of a step, a circle's m/s^2, or a sine's angle
    lead_in: float  # s of driving straight first
    ramp: float  # s that a step takes
    line: Annotated[Floats, LINE_NUMBERS]  # through the lane change
    handbrake: bool
    first_sample: int
    most_samples: int

    samples: int
    throttle: float  # the integral part
    steer: float
    best: float
    best_time: float
    clearances: Annotated[Floats, GATES]  # the least so far
    settled: bool


class Sample(Record):
    """A vehicle as a tick begins."""

    x: float  # of its centre of mass
    y: float
    heading: float  # not wrapped
    speed: float
    side_speed: float
    yaw_rate: float
    lateral: float  # m/s^2, across its path
    steer_angle: float  # of the tick before
    steering_torque: float
