"""The ragdolls of people who are thrown or killed."""

import itertools
import math

import numpy as np
import pytest
from city_helpers import coasting, flat_city, until
from proving_ground import KMH, run
from pytest import approx

import fishtail as ft

RATES = [30, 60, 240]
UPPER_ARMS, FOREARMS, THIGHS, SHINS = ([2 + part, 6 + part] for part in range(4))
STAIRS = [ft.Box((0.26 * i - 1, 0), (2, 40, 0.18 * (20 - i))) for i in range(20)]


def killed(city, at, heading=0.0):
    person = city.spawn_person(at=at, kind="dummy", heading=heading)
    person.damage(100)
    return person


def balls(person, count=5):
    """Centres and radii along every limb."""
    limbs, shares = person.limbs, np.linspace(0, 1, count)[:, None, None]
    centres = limbs[:, :3] * shares + limbs[:, 3:6] * (1 - shares)
    return centres.reshape(-1, 3), np.tile(limbs[:, 6], count)


def is_sunk(city, person, against, depth=0.02):
    return any(
        city.overlap(centre, radius - depth, against=against) or city.level.is_solid_at(centre)
        for centre, radius in zip(*balls(person, 3), strict=True)
    )


def joint_gap(person):
    limbs = person.limbs
    return np.linalg.norm(limbs[UPPER_ARMS + THIGHS, 3:6] - limbs[FOREARMS + SHINS, :3], axis=1).max()


def ways(person):
    """Of each limb, away from its joint, in the torso's frame."""
    x, y, z, w = person.orientation
    steps = person.limbs[:, 3:6] - person.limbs[:, :3]
    steps = steps + 2 * np.cross((-x, -y, -z), np.cross((-x, -y, -z), steps) + w * steps)
    return steps / np.linalg.norm(steps, axis=1, keepdims=True)


def test_only_one_who_is_down_has_limbs():
    city = flat_city()
    person = city.spawn_person(at=(3, 4), kind="pedestrian")
    assert person.limbs is None
    person.damage(1)
    centres, radii = balls(person)
    assert ((centres[:, 2] - radii).min(), (centres[:, 2] + radii).max()) == approx((0, 1.8), abs=0.03)
    until(city, lambda: person.act == "stand", 11)
    assert person.limbs is None


@pytest.mark.parametrize("hz", RATES)
@pytest.mark.parametrize("height", [1.3, 1.8, 3.0])
def test_the_dead_crumple_lie_on_the_ground_and_sleep(hz, height):
    city = flat_city(hz=hz, person_height=height)
    person = killed(city, (0, 0), 1.0)
    run(city, 6)
    limbs, (centres, radii) = person.limbs, balls(person)
    assert (centres[:, 2] - radii).min() == approx(0, abs=0.005)
    assert centres[:, 2].max() < 0.3 * height
    assert joint_gap(person) < 0.01
    run(city, 1)
    assert (person.limbs == limbs).all()
    assert not person.velocity.any()


@pytest.mark.parametrize("hz", RATES)
def test_in_flight_the_centre_of_mass_falls_freely(hz):
    city = flat_city(hz=hz)
    person = killed(city, (0, 0, 50))
    city.explode(person.position - (1, 0, 0), damage=0)
    start = person.velocity
    run(city, 1.5)
    assert start[0] > 3
    assert person.velocity == approx(start - (0, 0, 1.5 * city.gravity), abs=1e-6)


@pytest.mark.parametrize("hz", RATES)
@pytest.mark.parametrize("seed", range(4))
def test_thrown_down_stairs_it_keeps_its_joints_and_limits_and_stays_out_of_the_steps(hz, seed):
    city, random = flat_city(*STAIRS, hz=hz), np.random.default_rng(seed)
    person = killed(city, (-0.4, 0, 3.6), random.uniform(0, math.tau))
    city.explode(person.position - (2, random.uniform(-1, 1), 0), radius=4, damage=0)
    for _ in range(80):
        city.step(hz // 10)
        limbs = ways(person)
        assert joint_gap(person) < 0.05
        assert not is_sunk(city, person, ())
        assert limbs[1] @ limbs[0] > math.cos(0.9)  # the neck
        assert (limbs[THIGHS, 0] > -0.5).all()  # A hip bends forward, and hardly back.
        assert (np.sum(limbs[THIGHS] * limbs[SHINS], axis=1) > math.cos(2.5)).all()
    assert person.position[2] < 3
    assert not person.velocity.any()


@pytest.mark.parametrize("name", ["sedan", "sports", "bus", "pickup", "motorbike"])
@pytest.mark.parametrize(("speed", "hz"), [(25, 60), (50, 30), (80, 240), (150, 60)])
def test_no_limb_of_a_thrown_body_sinks_into_a_car(name, speed, hz):
    for offset, heading in ((0.0, 0.0), (0.8, 2.0)):
        city = flat_city(hz=hz, infinite_health=True)
        car = coasting(city, name, speed * KMH)
        car.drive(throttle=0.5)
        person = city.spawn_person(at=(car.spec.length / 2 + 2, offset * car.spec.width / 2), heading=heading)
        until(city, lambda person=person: person.act == "down", 1)
        for _ in range(60):
            city.step(hz // 30)
            if max(person.position[2], person.limbs[1, 2]) < 0.55:
                break  # It lies, and is driven over.
            assert not is_sunk(city, person, "vehicles")
            assert joint_gap(person) < 0.08


@pytest.mark.parametrize("hz", RATES)
@pytest.mark.parametrize("speed", [60, 200])
def test_no_limb_passes_through_a_thin_wall(hz, speed):
    corners = [(12, y, z) for y, z in itertools.product((-30, 30), (0, 40))]
    city = ft.City(ft.Level([ft.Plane(), ft.Mesh(corners, [(0, 1, 2), (1, 3, 2)])]), hz)
    car, person = coasting(city, "sedan", speed * KMH), city.spawn_person(at=(5, 0))
    until(city, lambda: person.act == "down", 1)
    city.remove(car)
    furthest = 0.0
    for _ in range(2 * hz):
        city.step()
        furthest = max(furthest, balls(person, 2)[0][:, 0].max())
    assert 11 < furthest < 12


@pytest.mark.parametrize("hz", RATES)
def test_it_slides_to_rest_by_its_friction(hz):
    tiles = [ft.Box((2 * i, 0), (2, 20, 0.2)) for i in range(-2, 20)]
    city = flat_city(*tiles, hz=hz, blast_person_shove=14)
    person = killed(city, (0, 0))
    run(city, 3)
    city.explode(person.position - (0.1, 0, 0), damage=0)
    speed = person.ground_speed
    assert speed > 8
    # Friction takes at most mu g of speed a second, unless a seam catches it. Rolling takes less.
    assert 1 < until(city, lambda: person.ground_speed < 0.3, 6) / (speed / (0.9 * 9.81)) < 2


def test_a_body_on_a_parked_car_stays_there_and_falls_when_the_car_goes():
    city = flat_city()
    bus, person = city.spawn("bus"), killed(city, (0, 0, 5))
    run(city, 4)
    assert person.position[2] == approx(bus.spec.roof_height + 0.15, abs=0.15)
    city.remove(bus)
    run(city, 2)
    assert person.position[2] < 0.3


def test_a_body_floats_with_the_current_and_a_survivor_swims():
    city = flat_city(ft.Pool((0, 0), (100, 100, 5), current=(1, 0)))
    person = city.spawn_person(at=(0, 0, 6), kind="pedestrian")
    person.damage(1)
    run(city, 9)
    assert (person.position[2], person.velocity[0]) == approx((4.9, 1), abs=0.25)
    run(city, 1.1)
    assert person.act == "stand"


def test_ragdolls_rewind_and_save_exactly(tmp_path):
    city = flat_city(*STAIRS)
    people = [killed(city, (-0.5, 2 * i, 3.6), i) for i in range(4)]
    city.step(20)
    moment = city.snapshot()
    city.save(tmp_path / "stairs.save")
    city.remove(people[1])
    city.step(60)
    expected = people[2].limbs
    city.restore(moment)
    for each in (city, ft.City.load(tmp_path / "stairs.save")):
        each.step(60)
        assert (each.get(people[2].id).limbs == expected).all()
