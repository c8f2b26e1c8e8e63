"""Everything about a vehicle that outlives a step."""

from dataclasses import dataclass

from fishtail.retro.inputs import Frame


class _WithUnits:
    """Lets `steer_toward` judge a distance from a state alone. It comes from the spec, so it is no field."""

    __slots__ = ("_metre",)


@dataclass(slots=True)
class VehicleState(_WithUnits):
    """What a game draws and reads. Fields of the other frame stay 0."""

    frame: Frame
    speed: float = 0.0  # along the nose; negative in reverse
    gear: int = 0
    gear_name: str = "1"
    shifting: bool = False
    revs: float = 0.0  # speed over the gear's top
    throttle: float = 0.0
    brake: float = 0.0
    steer: float = 0.0
    surface: str = "tarmac"
    offroad: bool = False
    rumble: float = 0.0
    shake: float = 0.0
    sliding: bool = False
    skid: float = 0.0
    spinning: bool = False
    spin_time: float = 0.0
    spin_angle: float = 0.0  # road
    boosting: bool = False
    boost_time: float = 0.0
    boost_charges: int = 0  # -1 is unlimited
    boost_cooldown: float = 0.0
    crashed: bool = False
    airborne: bool = False
    z: float = 0.0
    vz: float = 0.0
    pitch: float = 0.0  # positive is nose up
    roll: float = 0.0  # positive is right side up
    bank: float = 0.0  # road
    wall: int = 0  # road
    wall_height: float = 0.0  # road
    tunnel: bool = False
    tipped: int = 0
    tip_time: float = 0.0
    turn: float = 0.0  # -1 to 1, for choosing a sprite
    s: float = 0.0  # road
    x: float = 0.0
    y: float = 0.0  # planar
    heading: float = 0.0  # planar; not wrapped, so that it can be interpolated
    vx: float = 0.0
    vy: float = 0.0  # planar
    yaw: float = 0.0  # road
    ang_vel: float = 0.0  # planar
    slip: float = 0.0  # planar; positive when travelling to the right of the nose
    lean: float = 0.0  # positive is right
    lean_limit: float = 0.0
    fallen: bool = False
    tick: int = 0


@dataclass(slots=True)
class Internal:
    """Timers and memory that a game has no need to read."""

    shift_time: float = 0.0
    boost_pressed: bool = False
    boost_stocked: bool = False  # the charges were counted from a spec, so a new spec does not refill them
    residue_time: float = 0.0  # oil that is still on the tyres
    residue_grip: float = 1.0
    residue_damping: float = 1.0
    skidding: bool = False
    forced_skid: float = 0.0
    forced_skid_time: float = 0.0
    spin_dir: int = 1
    spin_length: float = 0.0
    spin_armed: bool = True  # one slide gives one spin
    over_lean_time: float = 0.0
    knock: float = 0.0  # the part of a road vehicle's vx that came from outside
    knock_time: float = 0.0
    takeoff_vx: float = 0.0
    ramp_used: bool = False  # one ramp gives one jump
    ground_roll: float = 0.0  # from a wall beneath
    off_deck: int = 0  # the side on which it left a raised road
    deck_height: float = 0.0
    stalled: bool = False
