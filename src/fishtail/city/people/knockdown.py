"""Motion of a knocked-down person: flight, rotation, sliding and coming to rest."""

import math

from fishtail.city.people.collide_and_slide import slide
from fishtail.city.spatial.geometry import ground_ray, horizontal
from fishtail.city.state.tables import CityShapes, CityTables, PersonState
from fishtail.collision.terrain import NO_SURFACE, Terrain
from fishtail.compute.kernels import kernel
from fishtail.compute.vectors import UP, clamp, length, put, vec

_SETTLE_RATE = 8.0  # 1/s at which a grounded body rotates toward lying flat
_MAX_TOPPLE_RATE = 3.5  # rad/s


@kernel
def tumble(person: PersonState, tables: CityTables, shapes: CityShapes, terrain: Terrain) -> None:
    rules, dt, gravity = tables.rules[0], tables.options[0].dt, tables.options[0].gravity
    person.tilt += person.tilt_rate * dt
    step = vec(person.velocity) * dt - UP * (gravity * dt * dt / 2)
    person.velocity[2] -= gravity * dt
    person.grounded = slide(person, rules, terrain, shapes.corners, step).on_floor
    if person.grounded:
        come_to_rest(person, rules.body_friction * gravity * dt, dt)
    is_low = ground_ray(terrain, vec(person.position), rules.lying_height).surface != NO_SURFACE
    person.lying = is_low and (person.grounded or abs(person.velocity[2]) < rules.leaving_speed)


@kernel
def come_to_rest(person: PersonState, braking: float, dt: float) -> None:
    speed = length(horizontal(vec(person.velocity)))
    put(person.velocity, vec(person.velocity) * (max(speed - braking, 0.0) / max(speed, 1e-12)))
    lying = (math.floor(person.tilt / math.pi) + 0.5) * math.pi
    person.tilt_rate = clamp(
        (lying - person.tilt) * min(_SETTLE_RATE, 1.0 / dt), -_MAX_TOPPLE_RATE, _MAX_TOPPLE_RATE
    )
