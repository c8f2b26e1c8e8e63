"""The arrays that hold a city.

People have a table of their own and never reach the contact solver, so a crowd costs the vehicles nothing.
Rows refer to each other by id. Saves store state by field name, so a field's name and meaning are part of
that format, and a new field must mean "nothing" at zero.
"""

from collections.abc import Sequence
from typing import Annotated, NamedTuple

from fishtail.city.rules import Rules
from fishtail.city.weapon_definitions import MAX_WEAPONS
from fishtail.collision.shapes import HullRange
from fishtail.compute.records import Floats, Ints, Quaternion, Record, Table, Vector
from fishtail.vehicle.tables import BodyParams, BodyState, StepOptions

NOBODY = 0
NEAREST_PLAYER = -1

KINDS = ("player", "pedestrian", "dummy", "driver", "chaser", "police")
PLAYER, PEDESTRIAN, DUMMY, DRIVER, CHASER, POLICE = range(6)

ACTS = ("stand", "exit", "board", "carjack", "enter", "climb", "down", "sit")
STAND, EXIT, BOARD, CARJACK, ENTER, CLIMB, DOWN, SIT = range(8)

NO_ERRAND, WAIT, RACE, FLEE = range(4)

ITEMS = ("weapon", "ammo", "health", "money")
WEAPON, AMMO, HEALTH, MONEY = range(4)
MAX_MONEY = 10**9


class PersonState(Record):
    id: int
    kind: int
    group: int
    health: float
    act: int
    since: int  # the ticks at which the act began, and ends
    until: int
    ghost_until: int
    proxy: bool

    position: Vector  # the middle of the capsule
    previous_position: Vector
    orientation: Quaternion
    previous_orientation: Quaternion
    velocity: Vector
    heading: float
    ground_velocity: Vector
    aside: Vector  # the velocity of its sidestep out of a car's way
    surface: int
    grounded: bool
    blocked: bool  # by a wall or a car, on the last tick
    lying: bool
    topple: float  # the heading toward which it falls
    tilt_rate: float  # the spin that its ragdoll is still to be given, toward that heading
    wish: Vector  # a velocity set by a system, which overrides its controls while `steered`
    steered: bool

    move_x: float
    move_y: float
    aim: float
    throw_distance: float
    target: int
    aiming: bool
    sprint: bool
    jump: bool
    fire: bool
    interact: bool
    cover: bool
    pop_up: bool
    jump_pressed: bool  # since the last tick
    fire_pressed: bool
    interact_pressed: bool
    cover_pressed: bool

    vehicle: int  # the id of the vehicle that it sits in or is boarding
    seat: int
    way: int  # an index into the seat's `door_accesses`
    seat_at: Vector  # from the vehicle's centre of mass
    open_seat: bool
    forwarding: bool  # its `move` is being forwarded to the vehicle's controls

    covered: bool
    cover_low: bool
    peeking: bool
    cover_heading: float  # into the cover
    weapon: int
    stock: Annotated[Floats, MAX_WEAPONS]  # by weapon: 0 if not carried, else 1 + ammunition
    ready_tick: int
    shot_tick: int
    fuse_tick: int  # at which the grenade in its hand goes off; 0 with the pin in

    manual: bool  # the program controls it, whatever its kind
    post: Vector  # its home, where it wanders and respawns
    post_heading: float
    post_surface: int
    course: float  # the heading that an NPC walks along
    course_until: int
    flee_until: int
    halted: bool
    is_distant: bool  # a pedestrian far from every player, whose footing is found with one ray
    ambient: bool  # despawned when unused and out of sight
    quarry: int  # the id of a pursuer's target, or NEAREST_PLAYER
    quarry_at: Vector
    quarry_velocity: Vector
    quarry_vehicle: int
    hunting: bool  # it has a living target
    sees_quarry: bool
    motorised: bool  # it is given a new car when it has lost its own
    own_car: int
    returning: bool  # to that car
    boarding_tries: int  # since it last sat in it
    quarry_id: int  # whom it is hunting now
    on_duty: bool  # an officer who pursues only the wanted, to arrest them
    holds_fire: bool
    keeps_clear: bool  # it follows its target, and does not ram
    temporary: bool  # sent by the police or a mission, and removed once idle and out of sight
    cast_for: int  # the player whose mission it is part of
    errand: int  # a driver's: RACE to `quarry_at`, or FLEE from it
    checkpoint: int  # a rival's next

    heat: float
    stars: int
    seen_tick: int  # when the police last saw it, or heard of it
    last_seen: Vector
    violent_until: int
    offence_tick: int  # of its last gunfire or ramming that added heat
    dispatch_tick: int  # from which the next police car may be sent, and the next strip thrown
    strip_tick: int
    arrest_progress: float  # s
    respray_progress: float  # s
    money: int
    party: int
    at_marker: bool  # it must leave a mission's marker before that starts again

    remote: bool  # it plays over the network
    lag: int  # ticks by which what it sees is behind


class Generation(Record):
    """By person. Distinguishes two people with one id, before and after a rewind. It is not hashed."""

    birth: int


class CarState(Record):
    """By vehicle index. An unused row is all zeros."""

    id: int
    health: float
    harmed_by: int
    in_water: bool
    jolt: Vector  # the velocity change so far in the current impact
    jolt_ticks: int
    jolt_is_blow: bool  # that change came from a collision, or was sudden enough to count as one
    closing_speed: float  # the highest among that impact's collisions
    struck_by: int
    burning: bool
    exploded: bool
    lit_tick: int
    fuse_tick: int  # the tick of the explosion; after that, the tick when the fire ends
    fire_owner: int
    wrecked_tick: int

    ambient: bool
    used_tick: int
    thought_tick: int  # the tick of its NPC driver's last decision
    on_lane: bool
    lane: int
    next_lane: int
    along: float  # m along its lane
    has_way: bool  # right of way at the next junction
    waited: float  # s spent giving way
    stood: float  # s at rest
    strained: float  # s at rest while trying to move
    milestone: Vector  # its position when it last made progress
    stuck: float  # s since then
    swerve: float  # m to the left of its lane
    swerve_until: float  # the value of `along` at which the swerve ends
    reverse_until: int
    reverse_steer: float
    is_obstructed: bool  # by something other than a queue
    turn_until: int  # of a three-point turn
    turn_heading: float
    turn_side: float  # 1 for left, and -1 for right
    turn_gear: float  # 1 for forward, and -1 for reverse
    turn_leg_tick: int  # when it last changed gear
    turned_at: float  # the value of `stuck` when its last turn ended

    cast_for: int  # the player whose mission it is part of
    kept_by: int  # the player who left it in a garage
    coats: int  # of paint, from resprays


class DentState(Record):
    """In the vehicle's frame, from the centre of its chassis."""

    vehicle: int
    point: Vector
    direction: Vector  # inward
    depth: float
    scuff: float  # from 0 to 1


class PickupState(Record):
    item: int
    weapon: int
    amount: int
    group: int
    position: Vector  # on the ground
    returns: bool  # one of the level's
    ready_tick: int
    until_tick: int  # 0 if it stays


class CargoState(Record):
    """One slot of a trunk."""

    vehicle: int
    item: int
    weapon: int
    amount: int


class MissionRun(Record):
    """A player's mission in progress, or one that it has passed."""

    player: int
    mission: int  # an index into the level's
    passed: bool
    step: int
    until_tick: int  # 0 with no timer
    checkpoint: int
    vehicle: int  # to steal, chase or destroy
    stolen: int  # the vehicle to deliver
    goal: Vector
    has_goal: bool


class PastPose(Record):
    """Where a person or a vehicle was, for the shots of remote players."""

    tick: int
    id: int
    position: Vector
    orientation: Quaternion


class StripState(Record):
    id: int  # NOBODY for one of the level's
    start: Vector
    heading: float
    length: float
    thrown_tick: int
    reeled_tick: int
    until_tick: int  # when the police reel in one of theirs
    spares_npcs: bool  # the police let traffic and each other past


class ProjectileState(Record):
    id: int
    weapon: int
    owner: int
    group: int
    ignored: int  # the vehicle that it was fired from
    position: Vector
    previous_position: Vector
    velocity: Vector
    fuse_tick: int
    resting: bool


class SpawnerState(Record):
    """One of the level's spawners."""

    vehicle: int
    ready_tick: int


class LiftState(Record):
    platform: int


class CityState(Record):
    seed: int
    traffic: int  # how many cars to keep on the streets
    populated: bool
    towed: int  # cars that were moved for being stuck


class MoveResult(Record):
    """Scratch: the contacts and the landing that a person's move produced."""

    fall_speed: float
    closing_speed: float  # of the vehicle at `body`
    body: int
    normal: Vector
    point: Vector
    surface_velocity: Vector
    squeezed: bool  # trapped by that body
    in_lava: bool
    afloat: bool  # its ragdoll


class Region(Record):
    """A box on the level: a pool, a safe zone or an escalator."""

    base: Vector
    size: Vector
    cos: float
    sin: float
    way: float  # of an escalator: 1 for up, and -1 for down
    lava: bool


class GridEntry(Record):
    x: float
    y: float
    radius: float  # negative if it is left out of the hash
    column: int
    row: int
    next: int


class SpatialHash(NamedTuple):
    entries: Table[GridEntry]
    buckets: Ints
    found: Ints


class CityTables(NamedTuple):
    """What most of a city's kernels take."""

    options: Table[StepOptions]
    rules: Sequence[Rules]
    people: Table[PersonState]
    bodies: Table[BodyState]
    body_params: Table[BodyParams]
    people_hash: SpatialHash
    body_hash: SpatialHash


class CityShapes(NamedTuple):
    hulls: Table[HullRange]
    points: Floats
    corners: Floats  # scratch for one triangle
    escalators: Table[Region]
    pools: Table[Region]
