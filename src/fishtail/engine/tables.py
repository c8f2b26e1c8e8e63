"""The engine's tables, beside those of the bodies themselves.

Only `Contacts`, which holds the joints too, is state. The rest is rebuilt within a tick, or is a cache that
changes no result. A pair is in the order of its rows, with the level always second, and lists of pairs are
sorted.
"""

from typing import Annotated, NamedTuple

from fishtail.collision.level_contacts import LevelScratch
from fishtail.collision.manifolds import Clipping
from fishtail.collision.shapes import Shapes
from fishtail.collision.tree import Tree
from fishtail.compute.records import Floats, Ints, Quaternion, Record, Table, Vector, Wide, WideVector

LEVEL_KEY = 0
NO_ROW = -1
SLEEP_TIME = 0.5  # s of lying still, after which a prop costs nothing until it is disturbed
CONTACT_MEMORY = 0.2  # s for which a body that has been pushed counts as touching something
MOST_MANIFOLDS = 24  # of one pair, which only large compounds could pass
MARGIN = 2.0  # tolerances, within which a pair has contact points

COLLISION, LANDING, BREAK, CROSSING = range(4)
BALL_JOINT, HINGE, SLIDER, WELD, ROPE = range(5)
NO_LIMIT = 1e9


class Manifold(Record):
    """Up to four points of contact with one normal. Spare lanes repeat the last point."""

    key_a: int
    key_b: int
    count: int
    parts: int  # which part of each compound it is between
    normal: Vector  # from a to b, in the frame of the body whose face it is
    anchor_a: WideVector  # each in its own body's frame
    anchor_b: WideVector
    impulse: Wide  # of the last tick, which is the next one's first guess
    friction: Vector
    twist: float
    offset: Vector  # the pose of the smaller body in the other's frame, when the points were found
    turn: Quaternion
    normal_is_on_a: bool


class Touch(Record):
    """When a pair last pushed each other."""

    key_a: int
    key_b: int
    tick: int


class JointState(Record):
    """A whole joint, so that whatever copies state copies joints. It holds `body` to `base`.

    Anchors are from each body's chassis centre. A frame's x is the joint's axis, and the two frames were
    the same when it was made. For the level, both are in the world.
    """

    id: int
    kind: int
    body_key: int
    base_key: int
    body_anchor: Vector
    base_anchor: Vector
    body_frame: Quaternion
    base_frame: Quaternion
    low: float  # of a hinge's angle, a slider's travel, a ball's swing or a rope's length
    high: float
    twist_low: float  # a ball's
    twist_high: float
    motor_speed: float
    motor_force: float
    spring_frequency: float
    spring_damping: float
    break_force: float
    angle: float  # about its axis, through every turn
    force: float  # in the last tick
    steady_force: float  # the part of that which has lasted
    impulses: Annotated[Floats, 3, 4]  # of its blocks in the last tick, which is the next one's first guess
    broken: bool
    is_hitch: bool  # a ball, between a loose trailer and what tows it


class Contacts(NamedTuple):
    """Each table is in use up to its count."""

    manifold_count: Ints
    manifolds: Table[Manifold]
    touch_count: Ints
    touches: Table[Touch]
    joint_count: Ints
    joints: Table[JointState]  # by id


class Counts(Record):
    """How much of each list is in use."""

    awake: int
    deck_links: int
    leaves: int  # the rows before it are in the tree
    dirty_first: int  # the rows that have been changed from outside
    dirty_end: int
    moved: int
    candidates: int
    pairs: int
    islands: int
    joints: int  # that are in islands
    events: int
    has_props: bool  # or platforms, or decks
    has_decks: bool  # on wheels, that other wheels are near
    has_sleepers: bool  # among the candidates
    is_surveying: bool  # the next tick reports all that is in a zone, and not only what crosses


class Awake(NamedTuple):
    """The bodies that a tick moves."""

    counts: Table[Counts]
    rows: Ints  # rising
    deck_links: Ints  # a vehicle's row and that of a body that its wheels may stand on, as a pair's code
    decks: Ints  # the second of each


class Proxy(Record):
    """A body in the broad phase."""

    reach: float  # of the ball round all that it may touch in this tick, unless it is struck
    leaf_speed: float  # that its leaf was made for
    jolt: float  # how much further a blow may carry it
    parent: int  # toward its island's root, which is its lowest row
    first_pair: int  # a root's
    pair_count: int
    first_joint: int  # a root's
    last_link: int  # the last joint that has this as its lower row, if that joint agrees
    next_body: int  # in its island
    tractor: int  # the row that a loose trailer is hitched to
    still_time: float  # a root's: the least of its island
    centre: Vector  # of the box round its hull
    axes: WideVector  # an axis of that box in each lane
    has_box: bool  # those are worked out when they are first needed
    awake: bool
    moved: bool  # its leaf has, or it has woken, since the candidates were listed
    woken: bool  # in this tick
    disturbs: bool  # it wakes what it comes near
    near_level: bool
    in_island: bool


class BroadPhase(NamedTuple):
    awake: Awake
    tree: Tree
    proxies: Table[Proxy]
    moved: Ints
    candidates: Ints  # the codes of the pairs whose leaves meet
    new_candidates: Ints


class Closeness(Record):
    """Of a candidate, by the boxes round the two hulls."""

    clearance: float  # the least gap during the tick; infinite until it is worked out
    axis: Vector
    is_near: bool


class Pair(Record):
    """Two bodies that may touch in this tick. For the level, `b` is the row after the last."""

    a: int
    b: int
    key_a: int
    key_b: int
    next: int  # in its island
    first: int  # its manifolds
    count: int
    room: int
    axis: Vector  # that last parted them
    carried: float  # the last tick's impulse
    impulse: float
    strongest: float  # the greatest impulse of one manifold in one substep, with its place and normal
    point: Vector
    normal: Vector


class JointLink(Record):
    """A joint during a tick. For the level, `base` is the row after the last."""

    body: int
    base: int
    lower: int  # of those two, or `NO_ROW` if it holds nothing
    earlier: int  # the last joint before it with the same lower row
    next: int  # in its island
    first_block: int
    blocks: int
    first_drive: int
    drives: int
    impulse: Vector  # so far in this tick
    has_broken: bool  # in this tick
    is_pending: bool  # while its island's tree is put in order


class SolverBody(Record):
    """A body during the substeps, in the world's frame. What cannot be pushed has no inverse mass."""

    velocity: Wide  # vectors that the solver takes whole, with a fourth number of zero
    spin: Wide
    inverse_inertia_x: Wide
    inverse_inertia_y: Wide
    inverse_inertia_z: Wide
    last_velocity: Wide  # as a sweep began
    last_spin: Wide
    velocity_trend: Wide  # the conjugate direction
    spin_trend: Wide
    inverse_mass: float
    position: Vector
    orientation: Quaternion
    forward: Vector
    left: Vector
    up: Vector
    path_velocity: Vector  # at which it moves through the substep
    path_spin: Vector
    first_velocity: Vector  # before any contact of this tick
    first_spin: Vector
    shape: int
    radius: float
    swing: float  # how far its surface moves for each radian that it turns
    tolerance: float
    friction: float
    restitution: float
    least_inertia: float  # that keeps it from shaking under the pull of its joints
    is_vehicle: bool
    is_round: bool
    is_parting: bool  # its velocities are for now those that undo overlaps


class ConstraintBlock(Record):
    """Up to four rows of constraint between two bodies, which are solved together. See `solver`."""

    a: int
    b: int
    friction: float  # a friction block's coefficient
    pressure: float  # and the sum of its normal block's impulses
    step: float  # the inverse of a bound on its matrix, or 0 until it first has to push
    bound: float
    in_tree: int  # a joint's block that `joint_tree` solves
    spare: float  # so that no lanes straddle a cache line
    linear: WideVector
    angular_a: WideVector
    angular_b: WideVector
    target: Wide
    impulse: Wide
    active: Wide  # 1 for the rows that have been pivoted
    columns: Annotated[Floats, 4, 4]
    change: Wide  # in the last sweep
    trend: Wide


class DriveBounds(Record):
    """Beside a block of a joint's motor, spring and limits, whose rows each have a range of impulse."""

    low: Wide
    high: Wide
    softness: Wide  # the speed that a unit of its own impulse gives way by
    mass: Wide


class TreeJoint(Record):
    """A joint's part of the factors of its tree. See `joint_tree`."""

    parent: int
    child: int
    first_block: int
    rows: int
    on_parent: Annotated[Floats, 6, 6]  # J
    on_child: Annotated[Floats, 6, 6]
    inverse: Annotated[Floats, 6, 6]  # of K
    gain: Annotated[Floats, 6, 6]  # H
    speeds: Annotated[Floats, 2, 4]  # of its blocks, which a solve is given
    change: Annotated[Floats, 2, 4]  # in their impulses, which it finds


class TreeBody(Record):
    """Six numbers are a velocity and a spin, or an impulse and an angular impulse."""

    mobility: Annotated[Floats, 6, 6]  # W
    motion: Annotated[Floats, 6]
    push: Annotated[Floats, 6]
    degree: int  # how many of its joints are not yet in order
    links: int  # the exclusive or of their numbers, which is the last one's own


class Blocks(NamedTuple):
    """Each manifold has a row in the first two. `drives` and `bounds` have the same rows."""

    normals: Table[ConstraintBlock]
    frictions: Table[ConstraintBlock]
    joints: Table[ConstraintBlock]
    drives: Table[ConstraintBlock]
    bounds: Table[DriveBounds]
    tree: Table[TreeJoint]  # leaves first
    tree_bodies: Table[TreeBody]  # with the rows of the bodies


class Constraint(Record):
    """What a manifold's two blocks were made from."""

    pair: int
    manifold: int
    separation: Wide
    speed: Wide  # of parting, before the solve
    tolerance: float
    restitution: float


class Islands(NamedTuple):
    closeness: Table[Closeness]  # with the rows of the candidates
    pairs: Table[Pair]
    roots: Ints
    bodies: Table[SolverBody]
    manifolds: Table[Manifold]
    earlier: Table[Manifold]  # of one pair, while they are replaced
    constraints: Table[Constraint]
    blocks: Blocks
    links: Table[JointLink]  # with the rows of the joints
    clipping: Clipping
    level: LevelScratch


class ZoneBox(Record):
    centre: Vector
    half: Vector
    cos: float
    sin: float


class EventRow(Record):
    """`amount` is a landing's speed, or a break's force. A crossing's `second` is its zone."""

    kind: int
    tick: int
    first: int
    second: int
    amount: float
    enters: float  # as shares of the tick; `leaves` is infinite if it stays
    leaves: float
    point: Vector
    normal: Vector
    first_velocity: Vector
    second_velocity: Vector


class Scene(NamedTuple):
    """What a tick needs where bodies can meet. The rows of a batch have none."""

    shapes: Shapes
    zones: Table[ZoneBox]
    contacts: Contacts
    broad_phase: BroadPhase
    islands: Islands
    new_touches: Table[Touch]
    events: Table[EventRow]
