"""Whatever a program does to a city, in whatever order, it stays sound and repeats."""

import contextlib

import numpy as np
import pytest
from city_helpers import TOWN
from proving_ground import STREET_CLASSES

import fishtail as ft
from fishtail.city import pending_work

KINDS = ["player", "player", "pedestrian", "dummy", "driver", "chaser", "police"]


def random_action(city, random):
    def any_of(things):
        return things[random.integers(len(things))]

    person, car = any_of(city.people), any_of(city.vehicles)
    at = (*(person.position[:2] + random.uniform(-8, 8, 2)), *random.uniform(0, 4, random.integers(2)))
    heading, buttons = random.uniform(-4, 4), random.random(6) < 0.4
    keys = dict(zip(("fire", "interact", "jump", "sprint", "cover", "pop_up"), buttons, strict=True))
    actions = [
        lambda: city.spawn(any_of(STREET_CLASSES), at, heading, random.uniform(0, 20)),
        lambda: city.spawn_person(at, any_of(KINDS), heading),
        lambda: city.add_prop(at, mass=random.uniform(1, 200)),
        lambda: city.remove(car) if len(city.vehicles) > 4 else None,
        lambda: city.remove(person) if len(city.people) > 8 and person.kind != "player" else None,
        *[lambda: person.control(random.uniform(-1, 1, 2), heading, **keys)] * 5,
        *[lambda: person.get_in(car, random.integers(2))] * 3,
        lambda: person.give(any_of(list(city.weapons))),
        lambda: person.place(at),
        lambda: person.damage(random.uniform(0, 120)),
        lambda: person.pursue(any_of(city.people)),
        person.get_out,
        person.release,
        lambda: car.drive(*random.uniform(-1, 1, 2)),
        lambda: car.place(at, heading, random.uniform(0, 30)),
        lambda: car.change_class(any_of(STREET_CLASSES)),
        lambda: car.set_spec(any_of(["semi", "bicycle", "bus"])),
        lambda: car.damage(random.uniform(0, 100), by=person),
        lambda: car.set_proxy(random.random() < 0.3),
        car.reset,
        car.repair,
        lambda: city.explode(at, by=person),
        lambda: city.throw_nail_strip(at, heading),
    ]
    with contextlib.suppress(ft.InputError):
        any_of(actions)()


def check_seats(city):
    taken = [(person.vehicle.id, person.seat) for person in city.people if person.vehicle]
    assert len(set(taken)) == len(taken)
    assert all(seat < len(city.get(car).spec.seats) for car, seat in taken)


@pytest.mark.parametrize(("seed", "hz"), [(0, 60), (1, 30), (2, 120)])
def test_a_city_stays_valid_and_repeats_after_random_actions(seed, hz, tmp_path):
    city, random = ft.City(TOWN, hz, seed), np.random.default_rng(seed)
    city.spawn_person(at=(30, 45))
    city.populate(traffic=3, pedestrians=3, police=1, armed=True)
    with city.recording(tmp_path / "run.rec"):
        for _ in range(300):
            random_action(city, random)
            city.step(random.integers(5))
            check_seats(city)
            assert not any(TOWN.is_solid_at(person.position) for person in city.people if not person.vehicle)
    ft.Recording(tmp_path / "run.rec").verify()
    city.save(tmp_path / "city.save")
    again = ft.City.load(tmp_path / "city.save")
    assert (again.step(60), again.state_hash()) == (city.step(60), city.state_hash())


@pytest.mark.parametrize(("level", "seed"), [(TOWN, 3), ("flat", 4)], ids=["town", "flat"])
def test_skipping_idle_systems_changes_nothing(level, seed, monkeypatch):
    def trace():
        city, random, steps = ft.City(level, seed=seed), np.random.default_rng(seed), []
        city.spawn_person(at=(30, 45))
        city.spawn("sedan", at=(30, 40))
        for _ in range(300):
            random_action(city, random)
            steps.append((city.step(random.integers(5)), city.state_hash()))
        return steps

    skipping = trace()
    monkeypatch.setattr(pending_work, "pending_work", lambda context: ~0)
    assert trace() == skipping
