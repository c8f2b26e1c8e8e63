"""Pickups, trunks, garages and parties."""

import pytest
from city_helpers import EAST, beside, flat_city, of_kind, press, seated, until
from proving_ground import run

import fishtail as ft

BAY = (12, 8, 4)


def lying(city):
    return sorted((pickup.item, pickup.amount) for pickup in city.pickups)


def test_a_player_collects_what_it_has_a_use_for_and_the_levels_pickups_come_back():
    items = ("ammo", "health", "Shotgun", "ammo", "money")
    city = flat_city(*(ft.Pickup((4 + 4 * i, 0), item) for i, item in enumerate(items)), pickup_return_time=8)
    assert not city.pickups
    city.populate()
    player = city.spawn_person((0, 0))
    player.control(move=(1, 0))
    taken = [(event.item, event.amount) for event in of_kind(run(city, 6), ft.PickedUp)]
    assert taken == [("shotgun", 8), ("ammo", 8), ("money", 20)]
    assert (player.weapon, player.weapons["shotgun"], player.money) == ("fists", 16, 20)
    assert len(city.pickups) == 2
    player.damage(30)
    player.place((8, 0))
    player.control()
    run(city, 7.5)
    assert player.health == 100
    assert [item for item, _ in lying(city)] == ["ammo", "ammo", "money", "shotgun"]


@pytest.mark.parametrize("hz", [30, 240])
def test_a_fast_car_collects_and_puts_what_is_of_no_use_in_its_trunk_until_that_is_full(hz):
    city = flat_city(hz=hz)
    car = city.spawn(ft.load_vehicle("sports").replace(trunk_slots=2), speed=55)
    car.drive(1)
    seated(city, car)
    for x in (20, 31, 42):
        city.add_pickup((x, 0), "health")
    run(city, 1)
    assert (car.trunk, lying(city)) == ([("health", 50)] * 2, [("health", 50)])


def test_the_dead_drop_things_which_do_not_last():
    city = flat_city(death_time=100, drop_time=5, drop_chance=1)
    officer, player = city.spawn_person((10, 0), "police"), city.spawn_person((20, 0))
    officer.give("rifle", 7)
    player.money = 500
    for person in (officer, player, city.spawn_person((30, 0), "dummy")):
        person.damage(100)
    run(city, 1)
    assert (lying(city), player.money) == ([("money", 50), ("rifle", 7)], 450)
    run(city, 5)
    assert not city.pickups


@pytest.mark.parametrize(("name", "slots"), [("pickup", 10), ("tractor", 0)])
def test_a_trunk_holds_its_slots_and_a_wreck_spills_them(name, slots):
    city = flat_city()
    car = city.spawn(name)
    for _ in range(slots):
        car.stow("grenade")
    with pytest.raises(ft.InputError, match="full"):
        car.stow("health")
    car.damage(100)
    city.step()
    assert (car.trunk, lying(city)) == ([], [("grenade", 3)] * slots)


def test_a_weapon_goes_into_a_trunk_and_comes_out_again_only_at_the_tail():
    city = flat_city()
    car = city.spawn("sedan", heading=2)
    player = city.spawn_person(beside(car, 3.2, 0))
    player.give("rifle", 17)
    assert not player.use_trunk()
    player.place(beside(car, -3.2, 0))
    assert player.use_trunk()
    assert (car.trunk, player.weapons) == ([("rifle", 17)], {"fists": 0})
    car.stow("health")
    assert player.use_trunk()
    assert (car.trunk, player.weapons["rifle"]) == ([("health", 50)], 17)


def test_an_unknown_item_is_named():
    with pytest.raises(ft.InputError, match="did you mean 'pistol'"):
        flat_city().add_pickup((0, 0), "pistl")
    with pytest.raises(ft.LevelError, match="pickup of an unknown item 'sword'"):
        flat_city(ft.Pickup((0, 0), "sword")).populate()


@pytest.mark.parametrize(("money", "left"), [(250, 150), (30, 0)])
def test_a_respray_repairs_puts_out_the_fire_and_clears_heat_once(money, left):
    city = flat_city(ft.Garage((0, 0), BAY, "respray"), wanted=True, police_per_star=0)
    car = city.spawn("sedan")
    player = seated(city, car)
    player.heat, player.money = 120, money
    car.damage(60)
    car.ignite()
    car.set_flat(0, True)
    assert len(of_kind(run(city, 6), ft.Resprayed)) == 1
    assert (car.health, car.burning, car.wheels[0].flat, len(car.dents)) == (100, False, False, 0)
    assert (player.heat, player.stars, player.money) == (0, 0, left)


def test_driving_through_a_respray_does_nothing():
    city = flat_city(ft.Garage((0, 0), BAY, "respray"))
    car = city.spawn("sedan", (-8, 0), speed=5)
    car.drive(0.2)
    seated(city, car)
    car.damage(10)
    assert not of_kind(run(city, 4), ft.Resprayed)


@pytest.mark.parametrize("is_inside", [True, False])
def test_a_garage_keeps_a_stolen_car_and_its_cargo_from_the_city_thieves_and_blasts(is_inside):
    city = flat_city(
        ft.Garage((0, 0 if is_inside else 30), BAY), ft.Spawner((20, 0), "sports"), spawner_time=1e3
    )
    city.populate()
    (car,) = city.vehicles
    car.stow("rifle")
    player = seated(city, car)
    car.place((0, 0))
    press(city, player, "interact", 1)
    player.place((500, 0))
    run(city, 15)
    assert car.exists == is_inside
    if is_inside:
        city.explode((0, 3, 0.5))
        thief = city.spawn_person((0, -2))
        city.step(30)
        assert (car.kept_by, car.health, car.trunk, thief.interaction) == (player, 100, [("rifle", 30)], None)
        player.place((0, 2), EAST)
        press(city, player, "interact")
        until(city, lambda: player.vehicle is car, 4)
        assert car.kept_by is None


def test_members_of_the_carjackers_party_stay_aboard():
    city = flat_city()
    car = city.spawn("sedan")
    driver, friend, stranger = (seated(city, car, seat) for seat in range(3))
    carjacker = city.spawn_person((0.5, 2))
    carjacker.party = friend.party = 7
    stranger.party = 8
    press(city, carjacker, "interact", 1.5)
    assert car.occupants == {0: carjacker, 1: friend}
    assert driver.act == "down"
