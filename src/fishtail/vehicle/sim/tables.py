"""The `sim` model's parameters and scratch. Its state is in the tables that all vehicles share."""

from typing import Annotated

from fishtail.compute.records import Floats, Record, Vector

CURVE_NODES = 33
GEAR_SLOTS = 16
REVERSE, NEUTRAL = -1, 0

Pair = Annotated[Floats, 2]


class Direction(Record):
    """A tyre along its wheel or across it. The pairs are as a `Formula`'s, and a built-in's have no slope."""

    shape: float
    peak: Pair
    stiffness: Vector
    curvature: Vector
    skew: float
    slip_shift: Pair
    force_shift: Pair
    best_demand: float  # where the force levels off
    spring: float  # 1/m: the carcass's rate over the load at rest
    damper: float  # s/m


class Tread(Record):
    """The tyres of the front or of the rear."""

    along: Direction
    across: Direction
    nominal_load: float  # 0 for a built-in tyre, whose figures hold at its wheel's load at rest
    least_load: float
    greatest_load: float
    load_sensitivity: float
    side: float  # 1 if it was measured on the left, and -1 on the right
    wheel_share: float  # one over the number of these wheels


class Coupling(Record):
    """A differential carries this much across: a preload, and a share of what goes through it."""

    preload: float
    locking: float


class SimParams(Record):
    """The fields that a `VehicleSpec` or one of its parts also has mean the same here."""

    front: Tread
    rear: Tread
    wheel_inertia: float
    rolling_resistance: float
    brake_balance: float

    torque: Annotated[Floats, CURVE_NODES]  # evenly from idle to the limiter
    peak_torque: float
    idle_speed: float
    limiter_speed: float
    engine_inertia: float
    engine_braking: float

    ratios: Annotated[Floats, GEAR_SLOTS]  # with the final drive
    upshift_speeds: Annotated[Floats, GEAR_SLOTS]  # of the engine, for the most pull
    gear_count: int
    substeps: int  # not a constant, or LLVM would unroll them past the processor's instruction cache
    reverse_ratio: float
    efficiency: float
    shift_time: float
    shift_torque: float
    launch_speed: float  # of the engine
    front_coupling: Coupling
    rear_coupling: Coupling
    centre_coupling: Coupling

    drag_factor: float  # N over speed squared
    downforce_factor: float
    downforce_x: float  # from the centre of mass

    turn_response: float
    side_response: float
    drift_speed: float
    drift_steering: float
    drift_slip: float
    drift_angle: float
    drift_acceleration: float
    drift_response: float
    drift_slowing: float
    brake_assist: float
    nitro_acceleration: float
    nitro_speed: float

    abs: bool
    traction_control: bool
    stability_control: bool


class SlipCurve(Record):
    """Scratch: a tyre along its wheel or across it, at this step's load and speed."""

    shape: float
    inverse_shape: float
    curvature: float
    skew: float  # the curvature is less by this for a positive slip, and more for a negative one
    peak: float  # N
    stiffness: float  # N for each unit of slip
    demand_rate: float  # demand for each m/s of sliding
    sliding_shift: float  # m/s
    force_shift: float
    impedance: float  # N s/m, of the carcass over one substep
    uptake: float  # the share of a change of force that its spring takes over in that time
    leak: float  # the impedance over the slip damping of a tyre that is far from its peak
    held: float  # the force in the carcass's spring
    total: float  # of the force, over the substeps


class WheelScratch(Record):
    """Scratch, and packed: one wheel during a step."""

    along: SlipCurve
    across: SlipCurve
    radius: float
    loaded: bool
    axle_share: float  # of its end of the car; 0 in a lane with no wheel
    roll_speed: float  # of its hub over the ground
    side_speed: float
    sliding_across: float
    best_sliding: float  # m/s along the wheel, for the most force
    side_use: float  # its slip angle over that of the most force
    first_length: float  # of its suspension, as the tick began

    spin_rate: float  # rad/s, as the substep began
    spin: float  # as it goes on
    turned: float  # rad, over the substeps
    inertia: float  # with that of the road's pull
    mobility: float  # its inverse
    forward_force: float  # at the spin that the substep began with
    forward_slope: float  # N for each rad/s more
    drive_share: float
    drag_torque: float  # of the handbrake and of rolling
    brake_torque: float
    brake_floor: float  # the spin that the brake may slow it to
    brake_impulse: float
