"""The `sim` model's parameters and scratch. Its state is in the tables that all vehicles share."""

from typing import Annotated, Any, cast

from fishtail.compute.records import Floats, Record, Vector

CURVE_NODES = 33
GEAR_SLOTS = 16
REVERSE, NEUTRAL = -1, 0
ENGINE, ONE_MOTOR, MOTOR_AN_END, MOTOR_A_WHEEL = range(4)

Pair = Annotated[Floats, 2]


class Direction(Record):
    """A tyre along its wheel or across it. The pairs are as a `Formula`'s, and a built-in's have no slope."""

    shape: float
    inverse_shape: float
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
    """The wheels and tyres of the front or of the rear."""

    along: Direction
    across: Direction
    load_sensitivity: float
    camber_stiffness: float
    pneumatic_trail: float
    wheel_share: float  # one over the number of these wheels
    wheel_inertia: float  # with its share of the motors'
    pedal_torque: float  # that full throttle asks of their motors, each, at the wheels
    pedal_power: float


class Linkage(Record):
    """The front's or the rear's `Geometry`, and the caster."""

    camber: float
    camber_gain: float
    roll_camber: float
    toe: float
    toe_gain: float
    roll_steer: float
    roll_centre_height: float
    caster: float  # its sine


class CamberParams(Record):
    """This and the next two are a `Tyre`'s terms, signed so that a positive slip gives a positive force."""

    peak: Pair
    stiffness: Pair
    curvature: Pair
    force_shift: Pair
    slip_shift: float
    thrust: Pair
    has_thrust: bool


class WeightingParams(Record):
    stiffness: Pair
    fade: Pair
    shape: float
    curvature: Pair
    slip_shift: Pair


class AligningParams(Record):
    trail: Pair
    trail_camber: Pair
    stiffness: Vector
    stiffness_camber: Pair
    shape: float  # 0 if the file has none of these
    curvature: Vector
    skew: Pair
    slip_shift: Pair
    slip_shift_camber: Pair
    residual: Pair
    residual_camber: Pair
    residual_camber_squared: Pair
    residual_stiffness: Pair
    arm: Pair
    arm_camber: Pair


class MeasuredParams(Record):
    """What a measured tyre has beyond its `Tread`."""

    nominal_load: float  # 0 for a built-in tyre, whose figures hold at its wheel's load at rest
    least_load: float
    greatest_load: float
    side: float  # 1 if it was measured on the left, and -1 on the right
    camber_sign: float  # 1 if the file's camber is positive with the top to the right
    camber: CamberParams
    along: WeightingParams  # its shape is 0 if the file has no combined-slip terms
    across: WeightingParams
    side_force: Vector
    side_force_shape: Vector
    aligning: AligningParams


class Coupling(Record):
    """A differential carries this much across: a preload, and a share of what goes through it."""

    preload: float
    locking: float


class SimParams(Record):
    """The fields that a `VehicleSpec` or one of its parts also has mean the same here."""

    front: Tread
    rear: Tread
    step_rate: float  # Hz, at the least
    speed_scale: float  # under 1 for a small car, whose aids act at lower speeds
    drift_slip: float
    drift_speed: float
    nitro_acceleration: float
    rolling_resistance: float
    brake_balance: float

    layout: int  # ENGINE, or how its motors are shared
    peak_torque: float
    idle_speed: float
    limiter_speed: float
    inverse_rev_range: float
    engine_inertia: float
    engine_braking: float

    moving_mass: float  # with the wheels' turning
    drive_radius: float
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

    torque: Annotated[Floats, CURVE_NODES]  # evenly from idle to the limiter
    ratios: Annotated[Floats, GEAR_SLOTS]  # with the final drive
    upshift_speeds: Annotated[Floats, GEAR_SLOTS]  # of the engine, for the most pull

    motor_torque: float  # of each; these four are at the wheels
    motor_power: float
    motor_braking: float
    motor_limit: float  # rad/s
    battery_power: float
    regeneration_power: float

    turn_response: float
    side_response: float
    drift_steering: float
    drift_angle: float
    drift_acceleration: float
    drift_response: float
    drift_slowing: float
    brake_assist: float
    nitro_speed: float

    front_linkage: Linkage
    rear_linkage: Linkage
    front_measured: MeasuredParams
    rear_measured: MeasuredParams

    has_geometry: bool
    abs: bool
    traction_control: bool
    stability_control: bool


BUSY_BYTES: int = cast(Any, SimParams.dtype.fields)["motor_torque"][1]  # at its start, which every step reads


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
    pure_shift: float  # a measured tyre's, before slip in the other direction
    weight: float  # the share of its force that that slip leaves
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
    rest_load: float
    pace: float  # the speed that slip is a share of
    camber: float  # with the top to the right, as in ISO 8855
    roll_speed: float  # of its hub over the ground
    side_speed: float
    sliding_across: float
    best_sliding: float  # m/s along the wheel, for the most force
    side_use: float  # its slip angle over that of the most force
    first_length: float  # of its suspension, as the tick began

    measured: bool
    weighted: bool  # by its file's combined-slip terms, in place of the ellipse
    mirror: float  # -1 if it is its file's mirror image, or else 1
    lean: float  # its camber, as the file has it
    borne: float  # the load that its forces are in proportion to
    excess: float  # the share by which it is over its nominal load
    grip: float  # of the ground
    induced_force: float  # across, by slip along
    aligning_torque: float
    slack: float  # how far outside the ellipse its steady forces are; at least 1

    first_spin: float  # rad/s, as the step began
    spin_rate: float  # as the substep began
    spin: float  # as it goes on
    turned: float  # rad, over the substeps
    wheel_inertia: float
    inertia: float  # with that of the road's pull
    mobility: float  # its inverse
    forward_force: float  # at the spin that the substep began with
    forward_slope: float  # N for each rad/s more
    drive_share: float
    motor_torque: float
    motor_impulse: float  # over the substeps
    regeneration_room: float  # N m of braking that its motor could take over
    least_spin: float  # that its motor may bring it to
    most_spin: float
    drag_torque: float  # of the handbrake and of rolling
    brake_torque: float
    pedal_brake: float  # the pedal's part of that
    brake_floor: float  # the spin that the brake may slow it to
    brake_impulse: float
