"""What the tests of the city share: small levels, and ways to watch people."""

import math

import numpy as np
from proving_ground import run

import fishtail as ft

EAST, NORTH, WEST, SOUTH = 0.0, math.pi / 2, math.pi, -math.pi / 2
TOWN = ft.load_level("town")
HALF_HEIGHT, RADIUS = 0.9, 0.35


def flat_city(*things, hz=60, spawns=(), **rules):
    """A city on a plane with some parts and fixtures."""
    parts = [thing for thing in things if isinstance(thing, ft.Box | ft.Wedge)]
    fixtures = [thing for thing in things if not isinstance(thing, ft.Box | ft.Wedge)]
    markers = [ft.Marker(at) for at in spawns]
    return ft.City(ft.Level([ft.Plane(), *parts], fixtures=fixtures, spawns=markers), hz=hz, rules=rules)


def feet(person):
    return person.position[2] - HALF_HEIGHT


def of_kind(events, kind, **fields):
    return [e for e in events if isinstance(e, kind) and all(getattr(e, k) == v for k, v in fields.items())]


def press(city, person, button, seconds=0.0, **held):
    """Hold a button for one tick, and then wait."""
    person.control(**held, **{button: True})
    events = city.step()
    person.control(**held)
    return events + run(city, seconds)


def seated(city, car, seat=0, kind="player"):
    person = city.spawn_person(at=car.position[:2] + np.array([0.0, 40.0 + seat]), kind=kind)
    person.get_in(car, seat)
    return person


def beside(car, x, y):
    """A place on the ground, given in the car's frame."""
    cos, sin = math.cos(car.heading), math.sin(car.heading)
    return car.position[0] + x * cos - y * sin, car.position[1] + x * sin + y * cos


def in_frame(car, person):
    x, y, _ = person.position - car.position
    cos, sin = math.cos(car.heading), math.sin(car.heading)
    return x * cos + y * sin, y * cos - x * sin


def until(city, condition, seconds=20.0):
    """Step until it holds, and return the seconds that took."""
    start = city.time
    while not condition():
        assert city.time - start < seconds, "it never happened"
        city.step()
    return city.time - start


def angle_between(a, b):
    return abs(math.remainder(a - b, math.tau))


def coasting(city, name, speed, at=(0, 0), heading=0.0):
    """A vehicle that keeps its speed, having neither drag nor engine braking."""
    spec = ft.load_vehicle(name).replace(coast_deceleration=0, linear_damping=0)
    car = city.spawn(spec, at=at, heading=heading, speed=speed)
    car.drive(throttle=1e-6)
    return car
