"""A city's whole state is in its snapshots, saves and recordings, and bad input leaves it as it was."""

import math

import msgspec
import numpy as np
import pytest
from city_helpers import NORTH, TOWN, WEST, flat_city, of_kind, seated

import fishtail as ft
from fishtail.city.render_state import CityRenderState
from fishtail.common.packing import decode, encode
from fishtail.world.files.saves import read_save, write_save


def carjack():
    city = ft.City(TOWN, seed=1)
    car = city.spawn("taxi", at=(0, 0))
    for seat in range(3):
        city.spawn_person(at=(0, 8 + seat), kind="pedestrian").get_in(car, seat)
    city.populate(traffic=10, pedestrians=10)
    city.spawn_person(at=(0.5, 2)).control(interact=True, move=(1, 0.2))
    return city, 200, ft.GotIn


def chain_of_fires():
    city = ft.City(TOWN, seed=2)
    cars = [city.spawn(name, at=(0, 3.4 * i)) for i, name in enumerate(["sedan", "motorbike", "van", "suv"])]
    city.spawn_person(at=(-9, 0)).get_in(cars[1])
    city.explode((0, -2, 0.5))
    city.throw_nail_strip((10, -5), NORTH)
    return city, 240, ft.Exploded


def firefight():
    city = ft.City(TOWN, seed=3)
    city.populate(pedestrians=20)
    city.add_zone("range", (-46, -44), (4, 4))
    for y, weapon in ((-44, "shotgun"), (-42, "launcher"), (-46, "grenade"), (-49.8, "rifle")):
        player = city.spawn_person(at=(-45.4, y))
        player.give(weapon)
        player.control(aim=WEST, fire=True, cover=True, pop_up=True)
        city.spawn_person(at=(-25, y), kind="police").give("pistol", ammo=99)
    return city, 240, ft.Died


def crime_spree():
    city = ft.City("city", seed=4, rules={"wanted": True})
    city.populate(traffic=10, pedestrians=30)
    player, car = city.spawn_person((60, 30)), city.spawn("taxi", (60, 22))
    car.stow("health")
    city.spawn_person((64, 30), "pedestrian")
    city.add_pickup((60, 30), "money")
    player.start_mission("Fireworks")
    player.give("rifle")
    player.control(aim=-NORTH, fire=True)
    player.heat = 60
    return city, 180, ft.CrimeReported


def trace(city, ticks):
    return [(city.step(), city.state_hash()) for _ in range(ticks)]


@pytest.mark.parametrize("scene", [carjack, chain_of_fires, firefight, crime_spree])
@pytest.mark.parametrize("start", [0, 25])
def test_it_replays_hash_for_hash_across_a_snapshot_its_bytes_and_a_save(scene, start, tmp_path):
    city, ticks, expected_event = scene()
    city.step(start)
    snapshot = city.snapshot()
    city.save(tmp_path / "city.save")
    first = trace(city, ticks)
    assert of_kind([event for events, _ in first for event in events], expected_event)
    city.restore(snapshot)
    assert trace(city, ticks) == first
    other = ft.City(city.level)
    other.restore(bytes(snapshot))
    assert trace(other, ticks) == first
    assert trace(ft.World.load(tmp_path / "city.save"), ticks) == first


@pytest.mark.parametrize("scene", [carjack, chain_of_fires, firefight])
def test_a_recording_holds_all_that_is_done_from_outside(scene, tmp_path):
    city, _, _ = scene()
    with city.recording(tmp_path / "run.rec"):
        car = city.spawn("limo", at=(0, -10))
        city.spawn_person(at=(-24, -10))
        car.reset()
        events = city.step(30)
        snapshot = city.snapshot()
        person = seated(city, car)
        person.control(move=(1, 0))
        city.populate(traffic=3, police=1)
        events += city.step(30)
        city.explode(car.position, 5, 20, by=person)
        city.rules = {"walk_speed": 2}
        city.remove(car)
        events += city.step(30)
        city.restore(snapshot)
        events += city.step(30)
    recording = ft.Recording(tmp_path / "run.rec")
    assert recording.verify() == 120
    frames = list(recording)
    assert encode([event for frame in frames for event in frame.events]) == encode(events)
    figures = CityRenderState.from_tables(frames[-1].game, "").people
    assert figures["position"].tolist() == [person.position.tolist() for person in city.people]


def test_a_recording_verifies_and_draws_heat_missions_dents_and_pickups(tmp_path):
    city, ticks, _ = crime_spree()
    with city.recording(tmp_path / "run.rec"):
        city.step(ticks)
        city.people[-1].money = 5
        city.add_pickup((0, 0), "rifle")
        city.step()
    recording = ft.Recording(tmp_path / "run.rec")
    assert recording.verify() == ticks + 1
    shown = CityRenderState.from_tables(list(recording)[-1].game, "").gameplay
    assert shown.to_tables() == city._render_state().gameplay.to_tables()
    assert (shown.statuses["stars"][0], shown.statuses["money"][0], len(shown.dents)) == (3, 20, 1)


def test_a_restore_brings_back_a_removed_person_and_invalidates_a_newer_one():
    city = flat_city()
    old, snapshot = city.spawn_person(), city.snapshot()
    city.remove(old)
    new = city.spawn_person(at=(5, 5))
    with pytest.raises(ft.HandleError, match="no longer in its city"):
        old.control()
    city.restore(snapshot)
    newer = city.spawn_person(at=(9, 9))
    assert (old.exists, new.exists, newer.id) == (True, False, new.id)
    assert city.people == [old, newer]


def test_a_save_keeps_rules_left_out_systems_and_a_programs_own(tmp_path):
    class Score:
        state = 0

        def after(self, world, events):
            self.state += len(of_kind(events, ft.Died))

    city = flat_city(walk_speed=2)
    city.add_system(Score())
    city.remove_system("fire")
    city.spawn_person().damage(100)
    city.step()
    city.save(tmp_path / "city.save")
    loaded = ft.City.load(tmp_path / "city.save", systems=[Score()])
    assert (loaded.rules, list(loaded.systems)) == (city.rules, list(city.systems))
    assert loaded.systems["Score"].state == 1
    ft.World().save(tmp_path / "world.save")
    with pytest.raises(ft.FileError, match="it holds a World"):
        ft.City.load(tmp_path / "world.save")


@pytest.mark.parametrize(
    ("table", "field", "value"),
    [
        ("people", "vehicle", 999),
        ("people", "seat", 40),
        ("people", "weapon", 20),
        ("people", "position", math.nan),
        ("people", "kind", 9),
        ("cars", "lane", 5000),
        ("cars", "id", 0),
        ("people", "stars", 6),
        ("pickups", "weapon", 20),
        ("cargo", "item", 4),
        ("runs", "mission", 6),
        ("runs", "step", 2),
    ],
)
def test_a_save_whose_tables_do_not_fit_is_refused(table, field, value, tmp_path):
    path = tmp_path / "city.save"
    (carjack if table in ("people", "cars") else crime_spree)()[0].save(path)
    save = read_save(path)
    (system,) = save.snapshot.systems
    state = decode(system.state, dict, "")
    rows = np.frombuffer(state["tables"][table], decode(state["layouts"], dict, "")[table].dtype).copy()
    rows[field][0] = value
    state["tables"][table] = rows.tobytes()
    save.snapshot.systems = (msgspec.structs.replace(system, state=encode(state)),)
    write_save(path, save)
    with pytest.raises(ft.FileError, match=r"city\.save"):
        ft.City.load(path)


def test_a_programs_system_may_share_a_name_with_a_built_in_one(tmp_path):
    class Missions:
        name, state = "missions", 3

    city = flat_city()
    city.add_system(Missions())
    city.save(tmp_path / "city.save")
    loaded = ft.City.load(tmp_path / "city.save", systems=[Missions()])
    assert loaded.systems["missions"].state == 3
    loaded.remove_system("missions")
    assert list(loaded.systems) == list(flat_city().systems)


def test_a_client_leaves_damage_and_seats_to_the_server():
    city = flat_city(ft.Box((11, 0), (2, 40, 5)))
    car, person = city.spawn("sedan", speed=20), city.spawn_person(at=(7, 3))
    city.authoritative = False
    city.step(120)
    person.control(interact=True, move=(0, 1))
    city.step(30)
    assert (car.health, person.act) == (100, "stand")
    assert person.ground_speed > 3


@pytest.mark.parametrize(
    ("act", "message"),
    [
        (lambda city, person: city.spawn_person(at=(48, 48)), "inside a wall"),
        (lambda city, person: city.spawn_person(at=(48, 48, 1)), "inside a wall"),
        (lambda city, person: city.spawn_person(at=(37.8, 48)), "inside a wall"),
        (lambda city, person: city.spawn("sedan", at=(48, 48)), "inside a wall"),
        (lambda city, person: city.spawn("bus", at=(34, 48)), "inside a wall"),
        (lambda city, person: city.vehicles[0].place((48, 48)), "inside a wall"),
        (lambda city, person: person.place((48, 48)), "inside a wall"),
        (lambda city, person: city.spawn_person(kind="pedestrain"), "did you mean 'pedestrian'"),
        (lambda city, person: city.spawn_person(at=(math.nan, 0)), "finite"),
        (lambda city, person: setattr(city, "rules", {"fall_damge": False}), "did you mean 'fall_damage'"),
        (lambda city, person: setattr(city, "rules", {"walk_speed": -1}), "walk_speed"),
        (lambda city, person: setattr(city, "rules", "easy"), "rules must be"),
        (lambda city, person: ft.City("flat", rules={"gravity": 1}), "unknown rule"),
        (lambda city, person: person.give("bazooka"), "unknown weapon"),
        (lambda city, person: person.give("pistol", ammo=-1), "ammo"),
        (lambda city, person: person.control(move=(1, 0), aim=math.nan), "aim must be a finite number"),
        (lambda city, person: person.control(move=(1, 0, 0)), "move must be 2 numbers"),
        (lambda city, person: person.control(move=(1, 0), fire="yes"), "fire"),
        (lambda city, person: person.get_in(city.vehicles[0], 9), "seat"),
        (lambda city, person: person.get_out(), "in no vehicle"),
        (lambda city, person: person.pursue(), "only a chaser"),
        (lambda city, person: person.damage(5, by=flat_city().spawn_person()), "not a person of this city"),
        (lambda city, person: city.populate(traffic=5000), "room for about"),
        (lambda city, person: city.populate(police=1, armed="sword"), "unknown weapon"),
        (lambda city, person: city.explode((0, 0), radius=0), "radius"),
        (lambda city, person: city.remove_system("weather"), "unknown system"),
    ],
)
def test_an_invalid_call_is_refused_and_changes_nothing(act, message):
    city = ft.City(TOWN)
    city.spawn("sedan")
    person = city.spawn_person()
    before = city.state_hash()
    with pytest.raises(ft.FishtailError, match=message):
        act(city, person)
    assert city.state_hash() == before
