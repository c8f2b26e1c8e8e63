"""The switches and tuning values of a city."""

from collections.abc import Mapping
from typing import Annotated, Any

import msgspec
import numpy as np

from fishtail.common.errors import InputError, brief, unknown_name
from fishtail.compute.records import Rows
from fishtail.spec.fields import build, quantity

KMH = 1 / 3.6
MAX_STARS = 5
FALLEN_RADIUS_SCALE = 0.6  # of the capsule that queries find a fallen person by, relative to a standing one

Metres = Annotated[float, quantity("m", 0, 1e4, "A distance")]
Seconds = Annotated[float, quantity("s", 0, 1e6, "A time")]
Speed = Annotated[float, quantity("m/s", 0, 200, "A speed")]
Rate = Annotated[float, quantity("", 0, 1e4, "A rate")]
Points = Annotated[float, quantity("hit points", 0, 1e9, "Health or damage")]
FullHealth = Annotated[float, quantity("hit points", 1e-3, 1e9, "Health when whole")]
Share = Annotated[float, quantity("", 0, 1, "A share")]
Heat = Annotated[float, quantity("", 0, 1e6, "Heat")]
Stars = Annotated[int, quantity("stars", 1, MAX_STARS + 1, "From this many; one past the most is never")]
Money = Annotated[int, quantity("", 0, 10**6, "Money")]


class Rules(msgspec.Struct, frozen=True, kw_only=True):
    """A city's switches and tuning values, in SI units and hit points. It is immutable.

    Pass one as `City(rules=...)` or assign it to `city.rules`. Both also take a dict of the fields to change,
    and check the values. `print(Rules())` lists the defaults.
    """

    # Switches
    damage: bool = True  # if off, nothing loses hit points or burns
    player_damage: bool = True  # players hurt and carjack each other
    fall_damage: bool = True
    vehicle_fire: bool = True
    safe_zones: bool = True
    infinite_health: bool = False  # for players
    wanted: bool = False  # crimes bring heat, and the police pursue only players who have stars
    drops: bool = True  # the dead and wrecks leave pickups

    # Health
    player_health: FullHealth = 100.0
    pedestrian_health: FullHealth = 25.0
    pursuer_health: FullHealth = 100.0
    vehicle_health: FullHealth = 100.0
    death_time: Seconds = 10.0
    ghost_time: Seconds = 3.0  # of invulnerability after a player respawns
    player_down_time: Seconds = 3.0  # also for pursuers
    pedestrian_down_time: Seconds = 10.0

    # On foot
    person_radius: Annotated[float, quantity("m", 0.1, 0.6, "Of a person's capsule")] = 0.35
    person_height: Annotated[float, quantity("m", 1.3, 4, "Of a person's capsule")] = 1.8
    person_mass: Annotated[float, quantity("kg", 1, 1e4, "Of a person")] = 75.0
    walk_speed: Speed = 4.0
    sprint_speed: Speed = 9.7
    acceleration: Rate = 30.0
    deceleration: Rate = 45.0
    jump_speed: Speed = 5.5
    step_height: Annotated[float, quantity("m", 0.02, 0.5, "The highest step taken in stride")] = 0.35
    standing_gap: Metres = 0.15  # the largest gap under the feet that counts as grounded
    leaving_speed: Speed = 1.0  # away from the ground, above which a person is airborne
    steepest_floor: Share = 0.5  # the smallest normal z of walkable ground
    step_aside_speed: Speed = 2.0
    body_friction: Rate = 0.9  # the friction coefficient of a fallen person
    safe_fall: Metres = 4.0
    fatal_fall: Metres = 12.0
    climb_speed: Speed = 2.0
    fast_climb_speed: Speed = 3.0
    ladder_reach: Metres = 1.2
    ladder_push: Speed = 2.0  # off the wall, on letting go
    lift_speed: Annotated[float, quantity("m/s", 0.01, 20, "Of a lift")] = 1.5
    lift_wait: Seconds = 4.0
    escalator_speed: Speed = 0.7

    # Seats
    vehicle_reach: Metres = 3.0  # added to half the vehicle's length
    boarding_speed: Speed = 8 * KMH  # the fastest vehicle to get into, or to step out of
    bail_speed: Speed = 35 * KMH
    bail_push: Speed = 1.5
    door_gap: Metres = 0.2
    door_run_speed: Speed = 7.0
    door_patience: Seconds = 3.0
    enter_time: Seconds = 0.5
    exit_time: Seconds = 1 / 3
    carjack_time: Seconds = 0.5

    # Cars against people
    knockdown_speed: Speed = 20 * KMH
    hit_damage: Rate = 6.0  # hit points for each m/s over knockdown_speed
    hit_restitution: Share = 0.1
    hit_lift: Share = 0.3
    hit_spin: Rate = 0.4  # rad/s for each m/s
    vault_speed: Speed = 2.0  # of a car, above which a fallen person is thrown over it
    vault_share: Share = 0.4
    lying_height: Metres = 0.5

    # Crashes and fire
    crash_impact: Speed = 3.0
    crash_damage: Rate = 5.0  # hit points for each m/s over crash_impact
    smoke_health: Points = 35.0
    fire_health: Points = 12.0
    bullet_fire_health: Points = 25.0
    blast_fire_health: Points = 50.0
    fire_vehicle_damage: Points = 1.0  # each second
    fire_occupant_damage: Points = 3.0
    fuse_time: Seconds = 5.0
    fuse_per_metre: Seconds = 1.0  # of half the vehicle's length
    wreck_fuse: Seconds = 1.5
    blast_radius: Metres = 3.0
    blast_radius_per_metre: Rate = 1.75
    largest_blast: Metres = 11.5
    blast_damage: Points = 100.0
    blast_person_shove: Speed = 9.0  # at the blast's centre
    blast_vehicle_shove: Speed = 5.0  # for a car of 1,400 kg or less
    blast_throw: Speed = 6.0  # of the wreck, upward
    blaze_time: Seconds = 20.0
    chain_share: Share = 2 / 3
    chain_fuse_near: Seconds = 0.3
    chain_fuse_far: Seconds = 1.2

    # Nail strips
    strip_width: Metres = 0.5
    strip_height: Metres = 1.5  # the largest height difference at which a tyre bursts
    strip_unroll_time: Seconds = 1.0

    # Weapons and cover
    muzzle_height: Metres = 1.4
    punch_shove: Speed = 3.0
    grenade_angle: Annotated[float, quantity("rad", 0.05, 1.5, "Of the lob")] = np.pi / 6
    cover_reach: Metres = 0.6
    cover_speed: Speed = 3.0
    peek_speed: Speed = 6.0
    peek_reach: Annotated[float, quantity("m", 0, 10, "How far along cover its end is sought")] = 1.0
    peek_clearance: Metres = 0.4

    # Crowds
    wander_speed: Speed = 1.4
    wander_radius: Metres = 15.0
    scare_radius: Metres = 15.0
    flee_speed: Speed = 30 * KMH
    flee_time: Seconds = 3.0
    traffic_speed: Speed = 11.0
    pursuit_speed: Speed = 24.0
    pursuer_fire_range: Metres = 25.0
    pursuer_fire_time: Annotated[float, quantity("s", 0.05, 1e3, "Between a pursuer's shots")] = 1.2
    pursuer_aim_error: Share = 0.08  # rad, either way
    sight_range: Metres = 90.0  # traffic spawns and despawns only this far from players
    abandon_time: Seconds = 10.0
    spawner_time: Seconds = 10.0
    view_range: Metres = 400.0  # a player sees this far along a clear line
    untangle_time: Seconds = 12.0  # without progress, after which a driver turns round
    tow_time: Seconds = 60.0  # without progress, after which a car that nobody sees is moved

    # Heat
    star_heat: Annotated[float, quantity("", 1e-3, 1e4, "n stars take n (n + 1) / 2 times this")] = 10.0
    max_heat: Heat = 200.0
    gunfire_heat: Heat = 4.0  # at most once a second
    assault_heat: Heat = 10.0
    killing_heat: Heat = 15.0
    carjack_heat: Heat = 10.0
    ramming_heat: Heat = 10.0  # for driving into the police
    explosion_heat: Heat = 15.0  # of a vehicle
    police_victim_factor: Rate = 2.0
    witness_range: Metres = 40.0  # the police see as far as sight_range
    gunfire_earshot: Metres = 60.0
    explosion_earshot: Metres = 120.0
    heat_fade_delay: Seconds = 15.0  # out of the police's sight
    heat_fade_rate: Rate = 1.5  # each second

    # Police
    police_per_star: Annotated[float, quantity("", 0, 20, "Cars, rounded up")] = 1.5
    dispatch_interval: Seconds = 2.0
    tracking_time: Seconds = 8.0  # after a sighting, for which the police still know where a suspect is
    violence_time: Seconds = 10.0  # after a violent crime, for which the police shoot
    ram_stars: Stars = 2
    pursuit_stars: Stars = 3  # the pursuit tune and nail strips
    shoot_stars: Stars = 4
    strip_interval: Seconds = 12.0
    strip_lead_time: Seconds = 3.0  # of the suspect's driving, from it to the strip
    strip_time: Seconds = 12.0
    arrest_speed: Speed = 1.5
    arrest_reach: Metres = 2.0
    arrest_time: Seconds = 2.0
    arrest_fine: Money = 100  # for each star
    npc_damage_share: Share = 0.4  # of a gun's damage, for dispatched police and a mission's enemies

    # Pickups and garages
    pickup_reach: Metres = 1.2  # from a vehicle, plus half its length
    pickup_return_time: Seconds = 60.0
    drop_time: Seconds = 45.0
    drop_chance: Share = 0.5  # that a bystander leaves money or health
    drop_money: Money = 20
    death_money_share: Share = 0.1  # that a player drops
    health_pickup: Points = 50.0
    trunk_reach: Metres = 2.0  # from the middle of the tail
    respray_time: Seconds = 1.5
    respray_price: Money = 100

    # Missions
    mission_reach: Metres = 4.0  # from its marker
    stopping_speed: Speed = 3.0  # below which a player has stopped, at a marker or in a garage
    guard_health: FullHealth = 50.0
    guard_range: Metres = 25.0
    getaway_range: Metres = 50.0  # at which a chased driver sets off
    getaway_speed: Speed = 18.0
    escape_range: Metres = 300.0
    caught_health_share: Share = 0.5  # of its vehicle's health, at which a chased driver gives up
    rival_speed: Speed = 28.0

    # Dents
    dent_speed: Speed = 1.5  # the change of speed that leaves no dent
    dent_depth: Annotated[float, quantity("s", 0, 1, "Metres for each m/s above dent_speed")] = 0.025
    deepest_dent: Annotated[float, quantity("m", 0, 2, "Of one dent")] = 0.45
    scuff_speed: Speed = 3.0  # of sliding

    # On a server
    shot_rewind_time: Annotated[float, quantity("s", 0, 1, "The most that targets are rewound")] = 0.4

    def replace(self, /, **changes: Any) -> "Rules":
        """Return a copy with these fields changed. Raises `InputError` for a bad name or value."""
        return checked_rules(msgspec.structs.asdict(self) | changes)


RulesLike = Rules | Mapping[str, Any] | None

_DTYPE = np.dtype(
    [(f.name, "?" if f.type is bool else "<f8") for f in msgspec.structs.fields(Rules)], align=True
)


def checked_rules(given: RulesLike) -> Rules:
    fields = msgspec.structs.asdict(given) if isinstance(given, Rules) else {} if given is None else given
    if not isinstance(fields, Mapping):
        raise InputError(f"rules must be a Rules or a dict of its fields, got {brief(given)}")
    for name in fields:
        if name not in Rules.__struct_fields__:
            raise InputError(unknown_name("rule", name, Rules.__struct_fields__))
    rules = build(Rules, fields)
    if rules.fatal_fall <= rules.safe_fall:
        raise InputError("the rule fatal_fall must be more than safe_fall")
    if rules.person_height < 2 * rules.person_radius + rules.step_height:
        raise InputError("the rule person_height must be at least step_height and twice person_radius")
    return rules


def rules_table(rules: Rules) -> Rows:
    """The rules as a one-row table, for kernels."""
    return np.array([msgspec.structs.astuple(rules)], _DTYPE)
