"""The engine's tables, beside those of the bodies themselves.

Only `Contacts` is state. The rest is rebuilt within a tick, or is a cache that changes no result. A pair is
in the order of its rows, with the level always second, and lists of pairs are sorted.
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
MARGIN = 2.0  # tolerances, within which a pair has contact points

COLLISION, LANDING, CROSSING = range(3)


class Manifold(Record):
    """Up to four points of contact with one normal. Spare lanes repeat the last point."""

    key_a: int
    key_b: int
    count: int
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


class Contacts(NamedTuple):
    """Each table is in use up to its count."""

    manifold_count: Ints
    manifolds: Table[Manifold]
    touch_count: Ints
    touches: Table[Touch]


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
    events: int
    has_props: bool  # or platforms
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
    next_body: int  # in its island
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
    axis: Vector  # that last parted them
    carried: float  # the last tick's impulse
    impulse: float
    strongest: float  # the greatest impulse of one manifold in one substep, with its place and normal
    point: Vector
    normal: Vector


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
    spare: Annotated[Floats, 2]  # so that no lanes straddle a cache line
    linear: WideVector
    angular_a: WideVector
    angular_b: WideVector
    target: Wide
    impulse: Wide
    active: Wide  # 1 for the rows that have been pivoted
    columns: Annotated[Floats, 4, 4]
    change: Wide  # in the last sweep
    trend: Wide


class Blocks(NamedTuple):
    """Each manifold has a row in the first two."""

    normals: Table[ConstraintBlock]
    frictions: Table[ConstraintBlock]
    joints: Table[ConstraintBlock]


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
    clipping: Clipping
    level: LevelScratch


class ZoneBox(Record):
    centre: Vector
    half: Vector
    cos: float
    sin: float


class EventRow(Record):
    """For a landing, `amount` is the speed. For a crossing, `second` is the zone."""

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
