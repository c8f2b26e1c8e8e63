"""A person's action state (`act`), and the transitions between states."""

from fishtail.city.context import CityContext
from fishtail.city.people.movement import pose_of
from fishtail.city.people.ragdolls import add_ragdoll, remove_ragdoll
from fishtail.city.state.tables import CHASER, DOWN, NOBODY, PLAYER, POLICE, STAND, PersonState
from fishtail.compute.vectors import UP, ZERO, Vec3, put, put_quat, quat, vec
from fishtail.world.city_events import KnockedDown

_TOPPLE_RATE = 2.0  # rad/s


def is_bystander(person: PersonState) -> bool:
    return person.kind not in (PLAYER, CHASER, POLICE)


def full_health(context: CityContext, person: PersonState) -> float:
    if is_bystander(person):
        return context.rules.pedestrian_health
    return context.rules.player_health if person.kind == PLAYER else context.rules.pursuer_health


def knockdown_time(context: CityContext, person: PersonState) -> float:
    return context.rules.pedestrian_down_time if is_bystander(person) else context.rules.player_down_time


def feet_of(context: CityContext, person: PersonState) -> Vec3:
    return vec(person.position) - UP * (context.rules.person_height / 2)


def start_act(context: CityContext, person: PersonState, act: int, seconds: float = 0.0) -> None:
    if person.act == DOWN:
        remove_ragdoll(context, person.id)
    if act == DOWN:
        add_ragdoll(context, person.id)
    person.act, person.since, person.until = act, context.tick, context.after(seconds)
    person.covered = person.peeking = person.lying = False


def stand_at(
    context: CityContext, person: PersonState, feet: Vec3, heading: float, velocity: Vec3 = ZERO
) -> None:
    """Teleport a person to a standing position, out of any seat."""
    start_act(context, person, STAND)
    person.vehicle, person.heading, person.tilt_rate = NOBODY, heading, 0.0
    person.grounded, person.steered = velocity == ZERO, False
    put(person.position, feet + UP * (context.rules.person_height / 2))
    put(person.velocity, velocity)
    put(person.ground_velocity, ZERO)
    put(person.aside, ZERO)
    put_quat(person.orientation, pose_of(person))
    reset_interpolation(person)


def reset_interpolation(person: PersonState) -> None:
    put(person.previous_position, vec(person.position))
    put_quat(person.previous_orientation, quat(person.orientation))


def knock_down(context: CityContext, person: PersonState, seconds: float, topple: float) -> None:
    """Knock an unseated person down toward the heading `topple`, or extend the time that it stays down."""
    if person.act == DOWN:
        person.until = max(person.until, context.after(seconds))
        return
    start_act(context, person, DOWN, seconds)
    person.vehicle, person.topple, person.tilt_rate = NOBODY, topple, _TOPPLE_RATE
    context.report(KnockedDown(context.tick, person.id))


def shove(person: PersonState, change: Vec3) -> None:
    put(person.velocity, vec(person.velocity) + change)
    person.grounded = person.lying = False
