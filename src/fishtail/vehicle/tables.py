"""The arrays that hold a simulation.

Each state table has a parameter table with the same rows, as `BodyState` has `BodyParams`. State is all that
outlives a tick. Parameters come from specs, and no tick writes them. Saves store state by field name, so a
change to a state's fields needs a migration.
"""

from typing import Annotated, NamedTuple

from fishtail.compute.kernels import kernel
from fishtail.compute.records import Ints, Quaternion, Record, SmallInt, Table, Vector, Wide
from fishtail.compute.vectors import Vec3
from fishtail.vehicle.sim.tables import SimParams, WheelScratch

VEHICLE, TRAILER, PROP, PLATFORM = range(4)
LEVEL_ID = 0  # bodies' ids start at 1
NO_BODY = -1
AUTOMATIC_GEAR = -2
MOST_WHEELS = 64  # on one body
MAX_SPEED = 400.0  # m/s

PackedVector = Annotated[Vec3, 3]


class StepOptions(Record):
    dt: float
    gravity: float
    # The addresses of kernels that are compiled apart:
    sim_step: int  # 0 until a `sim` vehicle needs it
    sim_car_step: int
    vehicles_step: int
    contacts_step: int
    trailers_step: int  # 0 until there is a loose trailer
    wading_step: int  # 0 on a level with no water
    floating_step: int


class BodyState(Record):
    position: Vector  # of the centre of mass
    orientation: Quaternion
    velocity: Vector
    angular_velocity: Vector
    previous_position: Vector  # as the last tick began
    previous_orientation: Quaternion
    previous_velocity: Vector
    tyre_force: Vector  # of the last tick, in the body's frame; the solver's first guess
    tyre_torque: Vector
    hitch_force: Vector  # on a trailer, in the world's frame
    contact_velocity: Vector  # what steady contacts added to its velocities in the last tick
    contact_spin: Vector
    force: Vector  # in the world's frame: users' for the next tick, or within a tick its riders'
    torque: Vector
    still_time: float  # how long a prop has lain still
    contact_time: float  # for how much longer it counts as touching something
    submerged: float  # the share of it that is under water
    flood: float  # the share of a wheeled body's air that water has driven out
    is_pushed: bool  # by `force` and `torque`
    is_ridden: bool  # `contact_velocity` begins with what the wheels on its deck added in this tick
    proxy: bool  # moves at its velocity, whatever it meets


class BodyParams(Record):
    """Vectors are in the body's frame, from its centre of mass."""

    id: int
    owner: int  # the tractor of a vehicle's own trailer; otherwise the body's own id
    key: int  # it rises with the row, and lasts when rows move: twice the owner, plus one for its own trailer
    kind: int
    group: int
    vehicle: SmallInt  # a vehicle's index
    shape: SmallInt  # its row of the world's shapes
    parts: SmallInt  # of that shape
    first_wheel: SmallInt
    wheel_count: int
    mass: float
    inertia: Vector
    inverse_mass: float
    inverse_inertia: Vector
    principal_axes: Quaternion  # of that inertia, if it `is_skewed`
    centre: Vector  # of the chassis, which is the position that users see
    box_centre: Vector  # of the box round the hull
    box_half: Vector
    radius: float  # of the ball round that box
    reach: float  # of the ball round that box and the wheels
    tolerance: float  # the unevenness that it slides over, which is the scale of its contacts
    linear_damping: float  # a vehicle's
    air_drag: float  # 1/m: a prop's deceleration over its speed squared
    angular_damping: float
    roll_influence: float
    pitch_influence: float
    steadier_frequency: float
    steadier_limit: float
    hitch: Vector
    friction: float  # of its hull; a pair has the lesser
    restitution: float  # a pair has the greater
    surface: int  # what a wheel finds when it stands on this body, if it can
    single_track: bool
    is_skewed: bool
    has_deck: bool
    deck: Vector  # the middle of its deck
    deck_half: Vector
    ramp: Vector  # from the rear of that to its toe
    legs: Vector  # where a loose trailer's touch the ground
    leg_load: float  # the mass on them


class WheelState(Record):
    suspension_length: float
    previous_length: float
    load: float
    force_limit: float  # the radius of its friction circle
    forward_force: float
    side_force: float
    spin_angle: float
    spin_rate: float
    slip: float
    held_forward: float  # by the spring of a `sim` tyre's carcass
    held_side: float
    roll_speed: float  # of its contact patch over the ground, along the wheel
    side_speed: float  # and to its left
    steer_offset: float  # of a `sim` wheel, by its toe and roll steer
    camber: float
    aligning_torque: float
    surface: int
    contact: bool
    flat: bool


class WheelParams(Record):
    position: Vector
    steer_arm: float  # how far a steered wheel is ahead of the unsteered axles; otherwise 0
    ackermann_arm: float  # how far to the left it steers as if it were
    radius: float
    length: float
    travel: float
    spring_rate: float
    bump_rate: float
    rebound_rate: float
    bar_rate: float  # of the anti-roll bar, for each metre that it is shorter than the wheel opposite
    rest_load: float  # under standard gravity
    front: bool
    dual: bool


class VehicleState(Record):
    steering: float  # the control, after its slew
    curvature: float  # of the path that the wheels point along
    previous_curvature: float
    grip_front: float
    grip_rear: float
    wheelspin_front: float
    wheelspin_rear: float
    boost_meter: float
    fall_speed: float
    stun_time: float
    landing_speed: float  # of a touchdown that no event has reported yet
    assist: float  # the dial; it and the numbers after it matter only to the `sim` model
    engine_speed: float  # 0 until it is started
    gear: int
    shift_time: float  # left of a shift; it runs on below 0
    eagerness: float  # the gearbox's memory of the pedals
    pull: float  # N that full throttle would give now
    road_load: float  # N that holding its speed has lately taken
    energy_used: float
    steering_torque: float
    drift: float  # from 0 to 1, as the drift mode comes and goes
    drifting: bool
    abs_active: bool
    traction_control_active: bool
    stability_control_active: bool
    boosting: bool
    boost_spent: bool
    parked: bool
    pursuit: bool
    siren: bool
    stalled: bool  # by water
    is_towing: bool  # a loose trailer, which tells it so before each step


class VehicleParams(Record):
    """The fields that a `VehicleSpec` also has mean the same here."""

    body: int  # its row, or NO_BODY for an unused index; a trailer's row is the next
    setup: int  # a `sim` vehicle's row of `sims`: its index, but in a batch one that others share
    steer_base: float  # the longest steer arm
    rear_x: float  # of the unsteered axles, from the centre of mass
    front_drive_share: float
    engine_force: float
    top_speed: float
    reverse_force: float
    reverse_speed: float
    brake_force: float
    handbrake_force: float
    coast_deceleration: float
    boost_factor: float
    boost_seconds: float
    boost_recharge: float
    steer_lock: float
    steer_lock_high_speed: float
    steer_rate: float
    friction: float
    side_stiffness: float
    grip_front: float
    grip_rear: float
    handbrake_grip: float
    drift_grip: float
    drift_threshold: float
    wheelspin_grip: float
    grip_recovery: float
    plough: float
    anti_dive: float
    ram_lift: float
    air_control: float
    scrub_friction: float
    landing_stun: float
    landing_control: float
    max_trailer_angle: float
    town_speed: float
    town_lock: float
    fast_speed: float
    understeer: float  # rad more steering for each m/s^2 of cornering
    turn_acceleration: float
    sim: bool
    is_car: bool  # it has four wheels, no trailer and no measured tyre
    steering_limit: bool
    turn_assisted: bool
    towing: bool
    has_siren: bool


class Controls(Record):
    """All floats, so that a NaN written in bulk is noticed. A button is down from 0.5."""

    throttle: float
    steer: float
    brake: float
    handbrake: float
    boost: float
    drift: float
    siren: float
    gear: float
    wheel_torque: Wide  # N m, for its first four wheels
    wheel_brake: Wide
    full_lock: float  # switches a `sim` car's steering limit off


class Motion(Record):
    """Scratch: one wheeled body during its step, in its own frame."""

    forward: Vector
    left: Vector
    up: Vector
    velocity: Vector
    spin: Vector
    ground_velocity: Vector  # the mean under its wheels
    ground_normal: Vector
    spring_force: Vector
    spring_torque: Vector
    roll_influence: float
    pitch_influence: float
    ground_mobility: float  # the inverse mass of a crate under it
    front_load: float
    rear_load: float
    contacts: int


class WheelContact(Record):
    """Scratch, and packed: where one wheel meets the ground, in its body's frame.

    One with no wheel, or whose wheel is in the air, has no load and finite numbers.
    """

    drop: float  # of the hub from its mount; it may be past the bump stop
    surface: int
    deck: int
    radius: float
    arm: PackedVector
    normal: PackedVector
    along: PackedVector
    across: PackedVector
    ground_velocity: PackedVector
    grip: float
    drag: float
    present: bool  # whether there is a wheel in this lane
    front: bool
    flat: bool
    contact: bool

    compression: float
    rebounding: bool
    spring_torque: PackedVector  # for each newton of load
    closing_speed: float
    spring_force: float
    jacking_force: float  # that a `sim` wheel's links bear, in place of its spring
    damper_rate: float
    stop_speed: float  # the closing speed that would just reach the bump stop
    bearing: bool
    on_stop: bool
    load: float

    along_yaw: float  # the yaw torque for each newton along the wheel
    across_yaw: float
    roll_speed: float
    side_speed: float
    limit: float
    drive: float
    brake: float
    stiffness: float
    side_memory: float
    forward_force: float
    side_force: float
    forward_slope: float
    side_slope: float
    locked: bool


class Model(NamedTuple):
    """What follows from the specs. No tick writes it."""

    options: Table[StepOptions]
    bodies: Table[BodyParams]
    wheels: Table[WheelParams]
    vehicles: Table[VehicleParams]
    sims: Table[SimParams]


class State(NamedTuple):
    """What outlives a tick."""

    bodies: Table[BodyState]
    wheels: Table[WheelState]
    vehicles: Table[VehicleState]
    controls: Table[Controls]


class Scratch(NamedTuple):
    """Working memory and caches, which change no result."""

    face_hints: Ints  # the face that each wheel last found
    motions: Table[Motion]  # two: a vehicle's and its trailer's
    patches: Table[WheelContact]
    corners: Table[WheelScratch]


@kernel
def is_own_trailer(params: BodyParams) -> bool:
    """Whether it is part of the vehicle in the row before, and not a loose trailer."""
    return params.key % 2 == 1
