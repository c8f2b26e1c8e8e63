"""What a person is doing, and the changes from one act to another."""

from fishtail.city.context import CityContext
from fishtail.city.people.movement import pose_of
from fishtail.city.state.tables import CHASER, DOWN, NOBODY, PLAYER, POLICE, STAND, PersonState
from fishtail.compute.vectors import UP, ZERO, Vec3, put, put_quat, quat, vec
from fishtail.world.city_events import KnockedDown

_TOPPLE_RATE = 2.0  # rad/s


def is_bystander(person: PersonState) -> bool:
    return person.kind not in (PLAYER, CHASER, POLICE)


def full_health(core: CityContext, person: PersonState) -> float:
    if is_bystander(person):
        return core.rules.pedestrian_health
    return core.rules.player_health if person.kind == PLAYER else core.rules.pursuer_health


def down_time(core: CityContext, person: PersonState) -> float:
    return core.rules.pedestrian_down_time if is_bystander(person) else core.rules.player_down_time


def feet_of(core: CityContext, person: PersonState) -> Vec3:
    return vec(person.position) - UP * (core.rules.person_height / 2)


def begin(core: CityContext, person: PersonState, act: int, seconds: float = 0.0) -> None:
    person.act, person.since, person.until = act, core.tick, core.after(seconds)
    person.covered = person.peeking = person.lying = False


def stand_at(
    core: CityContext, person: PersonState, feet: Vec3, heading: float, velocity: Vec3 = ZERO
) -> None:
    """On its feet and out of any seat, with no motion drawn from where it was."""
    begin(core, person, STAND)
    person.vehicle, person.heading, person.tilt, person.tilt_rate = NOBODY, heading, 0.0, 0.0
    person.grounded, person.steered = velocity == ZERO, False
    put(person.position, feet + UP * (core.rules.person_height / 2))
    put(person.velocity, velocity)
    put(person.ground_velocity, ZERO)
    put(person.aside, ZERO)
    put_quat(person.orientation, pose_of(person))
    forget_motion(person)


def forget_motion(person: PersonState) -> None:
    put(person.previous_position, vec(person.position))
    put_quat(person.previous_orientation, quat(person.orientation))


def knock_down(core: CityContext, person: PersonState, seconds: float, topple: float) -> None:
    """Fell somebody who is in no seat, toward the heading `topple`. One who is down stays so for longer."""
    if person.act == DOWN:
        person.until = max(person.until, core.after(seconds))
        return
    begin(core, person, DOWN, seconds)
    person.vehicle, person.topple, person.tilt, person.tilt_rate = NOBODY, topple, 0.0, _TOPPLE_RATE
    core.report(KnockedDown(core.tick, person.id))


def shove(person: PersonState, change: Vec3) -> None:
    put(person.velocity, vec(person.velocity) + change)
    person.grounded = person.lying = False
