"""Shots, punches, rockets and grenades, mostly on the town's range."""

import math

import numpy as np
import pytest
from city_helpers import EAST, NORTH, TOWN, WEST, flat_city, of_kind, press, seated, until
from proving_ground import KMH, run
from pytest import approx

import fishtail as ft


def on_the_range(weapon="pistol", marker="range"):
    city = ft.City(TOWN)
    city.populate()
    dummies = city.people
    player = city.spawn_person(at=TOWN.markers[marker].at)
    player.give(weapon, ammo=10)
    return city, player, dummies


def duel(weapon, distance=10.0, *things, kind="player", **rules):
    city = flat_city(*things, **rules)
    shooter, victim = city.spawn_person(at=(0, 0)), city.spawn_person(at=(distance, 0), kind=kind)
    shooter.give(weapon, ammo=10)
    return city, shooter, victim


@pytest.mark.parametrize(("target", "dummy"), [(0, 0), (1, 1), (2, 2), (3, 0), (-1, 2)])
def test_the_target_control_picks_among_dummies_at_three_heights_and_wraps(target, dummy):
    city, player, dummies = on_the_range()
    player.control(aim=WEST)
    assert player.targets == dummies[:3]
    events = press(city, player, "fire", aim=WEST, target=target)
    (hurt,) = of_kind(events, ft.Hurt)
    assert (hurt.id, hurt.damage, hurt.cause, hurt.by) == (dummies[dummy].id, 25, "shot", player.id)
    assert [event.id for event in of_kind(events, ft.Died)] == [hurt.id]
    assert player.ammo == 9


def test_the_walkway_looks_down_on_two_more():
    city, player, dummies = on_the_range(marker="range-walkway")
    for dummy in dummies[3:]:
        x, y, _ = dummy.position - player.position
        press(city, player, "fire", 0.4, aim=math.atan2(y, x))
        assert dummy.health == 0


def test_a_wall_hides_a_target_and_stops_the_shot_which_then_flies_level():
    city, shooter, victim = duel("pistol", 10, ft.Box((5, 0), (1, 4, 3)))
    shooter.control(aim=0)
    assert shooter.targets == []
    (shot,) = of_kind(press(city, shooter, "fire", aim=0), ft.Shot)
    assert (shot.hit, shot.surface, shot.end) == (ft.LEVEL_ID, "concrete", approx((4.5, 0, 1.4)))
    assert victim.health == 100


@pytest.mark.parametrize(("beside", "is_hit"), [(0.65, True), (0.75, False)])
def test_a_target_is_within_its_own_width_of_the_line(beside, is_hit):
    city, shooter, victim = duel("pistol", 20)
    press(city, shooter, "fire", aim=math.asin(beside / 20))
    assert (victim.health < 100) == is_hit


def test_whatever_is_first_on_the_ray_takes_the_shot_and_a_wreck_is_no_target():
    city, shooter, victim = duel("pistol", 20)
    van = city.spawn("van", at=(10, 0), heading=NORTH)
    shooter.control(aim=0)
    assert shooter.targets == [van, victim]
    press(city, shooter, "fire", aim=0, target=1)
    assert (van.health, victim.health) == (75, 100)
    van.damage(100)
    assert shooter.targets == [victim]


@pytest.mark.parametrize(
    ("weapon", "damage", "shots"), [("pistol", 25, 4), ("rifle", 20, 9), ("tranquiliser", 0, 1)]
)
def test_a_held_trigger_fires_at_the_weapons_rate(weapon, damage, shots):
    city, shooter, _ = duel(weapon, player_health=1000)
    shooter.control(aim=0, fire=True)
    assert [hurt.damage for hurt in of_kind(run(city, 1), ft.Hurt)] == [damage] * shots
    assert shooter.ammo == 10 - shots


def test_a_gun_does_not_fire_without_ammunition_and_a_tap_between_ticks_counts():
    city, shooter, victim = duel("fists")
    shooter.give("pistol", ammo=1)
    shooter.control(aim=0, fire=True)
    shooter.control(aim=0)
    run(city, 1)
    shooter.control(aim=0, fire=True)
    run(city, 1)
    assert (victim.health, shooter.ammo, shooter.weapon) == (75, 0, "pistol")


def test_weapon_slots_can_be_selected_by_index():
    person = flat_city().spawn_person()
    person.give("Rifle", ammo=5)
    person.give("pistol")
    person.give("rifle", ammo=5)
    assert (person.weapon, person.weapons) == ("rifle", {"fists": 0, "pistol": 12, "rifle": 10})
    person.select(1)
    assert person.weapon == "pistol"
    with pytest.raises(ft.InputError, match="has no shotgun"):
        person.select("shotgun")


def test_a_shotguns_first_pellet_goes_straight_and_the_rest_spread_round_it():
    city, shooter, victim = duel("shotgun", 12)
    events = press(city, shooter, "fire", aim=0)
    ways = np.array([np.subtract(shot.end, shot.origin) for shot in of_kind(events, ft.Shot)])
    ways /= np.linalg.norm(ways, axis=1, keepdims=True)
    assert ways[0] == approx(np.array([12, 0, -0.5]) / math.hypot(12, 0.5))
    angles = np.arccos(np.minimum(ways[1:] @ ways[0], 1))
    assert len(angles) == 7
    assert 0.02 < angles.max() <= 0.07
    assert 100 - victim.health == 10 * len(of_kind(events, ft.Shot, hit=victim.id)) < 80


def test_a_dart_knocks_down_without_damage_and_a_shot_pedestrian_falls_forward():
    city, shooter, victim = duel("tranquiliser", kind="pedestrian")
    victim.place((10, 0), heading=NORTH)
    press(city, shooter, "fire", 2, aim=0)
    assert (victim.health, victim.act) == (25, "down")
    assert victim.limbs[1, 1] > victim.position[1] > 0.5  # Its head is furthest north.


def test_a_shot_from_a_seat_passes_its_own_car():
    city, shooter, victim = duel("pistol")
    car = city.spawn("sedan", at=(0, 5))
    shooter.get_in(car, 1)
    x, y, _ = victim.position - shooter.position
    press(city, shooter, "fire", aim=math.atan2(y, x))
    assert (victim.health, car.health) == (75, 100)


def test_a_closed_car_shields_its_driver_and_a_motorbike_does_not():
    for name, is_hit in (("van", False), ("motorbike", True)):
        city = flat_city()
        rider = seated(city, city.spawn(name, at=(10, 0)))
        hits = city.raycast(rider.position + np.array([0, -5, 0.2]), (0, 1, 0))
        assert (hits.id == rider.id) == is_hit


@pytest.mark.parametrize(
    ("at", "is_hit"), [((1.55, 0), True), ((0.1, 1.2), True), ((1.65, 0), False), ((-0.3, 1), False)]
)
def test_fists_knock_down_a_pedestrian_within_1_6_m_in_the_front_half_circle(at, is_hit):
    city = flat_city()
    boxer, victim = city.spawn_person(at=(0, 0)), city.spawn_person(at=at, kind="pedestrian")
    bystander = city.spawn_person(at=(-5, 0), kind="pedestrian")
    press(city, boxer, "fire", 0.5, aim=0)
    assert (victim.health, victim.act) == ((15, "down") if is_hit else (25, "stand"))
    assert bystander.ground_speed == 0  # A punch is no gunfire.


def test_fists_shove_a_player():
    city, boxer, victim = duel("fists", 1.2)
    press(city, boxer, "fire", 1, aim=0)
    assert (victim.health, victim.act) == (90, "stand")
    assert victim.position[0] > 1.7


def test_pedestrians_run_from_a_muzzle_from_where_a_shot_ends_and_from_a_blast():
    city = flat_city(ft.Box((50, 0), (1, 4, 3)))
    shooter = city.spawn_person(at=(0, 0))
    places = [(0, 14), (49, -14), (25, 5), (0, -16), (200, 14)]
    people = [city.spawn_person(at=at, kind="pedestrian") for at in places]
    dummy = city.spawn_person(at=(-3, 3), kind="dummy")
    shooter.give("pistol")
    city.explode((200, 0, 1))
    press(city, shooter, "fire", 1, aim=0)
    assert [person.velocity[1] / KMH for person in people] == approx([30, -30, 0, 0, 30], abs=0.1)
    assert dummy.position[:2] == approx((-3, 3))
    assert until(city, lambda: people[0].ground_speed < 8) == approx(2, abs=0.05)


def test_one_who_flees_into_a_wall_turns_a_quarter_aside():
    city = flat_city(ft.Box((0, 13), (200, 2, 3)))
    person = city.spawn_person(at=(0, 10), kind="pedestrian")
    city.explode((0, 0, 1))
    run(city, 2)
    assert np.abs(person.velocity) == approx((30 * KMH, 0, 0), abs=0.01)


def test_a_rocket_flies_level_and_its_blast_fades_over_7_m_and_hurts_the_shooter():
    city, shooter, victim = duel("launcher", -3, ft.Box((4.5, 0), (1, 4, 3)))
    events = press(city, shooter, "fire", 0.2, aim=0)
    (blast,) = of_kind(events, ft.Exploded)
    assert (blast.point, blast.radius, blast.by) == (approx((4, 0, 1.4), abs=0.06), 7, shooter.id)
    assert 100 - shooter.health == approx(80 * (1 - math.hypot(3.95, 0.5) / 7))
    assert victim.health == approx(100, abs=0.5)


def test_a_rocket_lights_the_car_that_it_hits_and_one_that_hits_nothing_goes_off_at_its_range():
    city, shooter, _ = duel("launcher", -30)
    van = city.spawn("van", at=(30, 0), heading=NORTH)
    blasts = of_kind(press(city, shooter, "fire", 2, aim=0), ft.Exploded)
    assert [(blast.id, blast.by) for blast in blasts] == [(None, shooter.id), (van.id, shooter.id)]
    (blast,) = of_kind(press(city, shooter, "fire", 5, aim=NORTH), ft.Exploded)
    assert blast.point[1] == approx(150, abs=1)


@pytest.mark.parametrize(("asked", "lands"), [(12, 12), (30, 30), (80, 50), (None, 50)])
def test_a_grenade_is_lobbed_to_the_cursor_with_what_is_left_of_its_fuse(asked, lands):
    city, thrower, _ = duel("grenade", -30)
    thrower.control(aim=0, fire=True)
    run(city, 0.25)
    assert thrower.fuse == approx(2.75, abs=0.02)
    thrower.control(aim=0, throw_distance=asked)
    city.step()
    missile = city._render_state().projectiles[0]
    assert math.atan2(missile["velocity"][2] + 9.81 / 60, missile["velocity"][0]) == approx(
        math.pi / 6, abs=1e-3
    )
    until(city, lambda: city._render_state().projectiles["position"][0, 2] < 0.06)
    assert city._render_state().projectiles["position"][0, 0] == approx(lands, abs=0.15)
    (blast,) = of_kind(run(city, 3), ft.Exploded)
    assert (blast.tick, blast.radius) == (181, 7)
    assert lands < blast.point[0] < lands + 2
    assert thrower.ammo == 9


def test_a_grenade_held_too_long_goes_off_in_the_hand_and_the_last_leaves_the_fists():
    city = flat_city()
    person = city.spawn_person()
    person.give("grenade", ammo=1)
    person.control(fire=True)
    assert until(city, lambda: person.health < 100) == approx(3, abs=0.02)
    assert (person.health, person.weapon, person.weapons) == (30, "fists", {"fists": 0})


def test_switching_weapons_drops_a_lit_grenade_silently():
    city, person, _ = duel("grenade")
    person.control(fire=True)
    run(city, 1)
    person.select("fists")
    person.control()
    assert (run(city, 5), person.fuse) == ([], None)


def test_a_grenade_bounces_off_a_wall():
    city, thrower, _ = duel("grenade", -30, ft.Box((12, 0), (1, 10, 20)))
    (blast,) = of_kind(press(city, thrower, "fire", 3.1, aim=EAST, throw_distance=30), ft.Exploded)
    assert 2 < blast.point[0] < 11.5


def test_a_game_can_leave_weapons_out_and_bring_them_back():
    city, shooter, victim = duel("pistol")
    weapons = city.systems["weapons"]
    city.remove_system("weapons")
    shooter.control(aim=0, fire=True)
    assert (run(city, 1), "weapons" in city.systems) == ([], False)
    city.add_system(weapons)
    city.step()
    assert victim.health == 75


@pytest.mark.parametrize("form", ["file", "dict", "list"])
def test_a_user_adds_a_weapon_and_a_save_keeps_it(form, tmp_path):
    (tmp_path / "guns.toml").write_text('\ufeff[Hand_Cannon]\r\nbase = "pistol"\r\nDamage = 60\r\n')
    given = {
        "file": tmp_path / "guns.toml",
        "dict": {"hand-cannon": {"base": "pistol", "damage": 60}},
        "list": [ft.Weapon(name="hand-cannon", damage=60)],
    }
    ft.City("flat", weapons=given[form]).save(tmp_path / "city.save")
    city = ft.City.load(tmp_path / "city.save")
    shooter, victim = city.spawn_person(at=(0, 0)), city.spawn_person(at=(9, 0))
    shooter.give("hand-cannon")
    press(city, shooter, "fire", aim=0)
    assert victim.health == 40


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("[gun]\ndamage = -1", "gun: damage"),
        ("[gun]\ndamge = 1", "did you mean 'damage'"),
        ("[gun]\npellets = 1000", "pellets"),
        ("[gun]\nbase = 'pistle'", "did you mean 'pistol'"),
        ("[gun]\nrange = nan", "range"),
        ("damage = 3", "square brackets"),
        ("[fists]\nkind = 'gun'", "must stay melee"),
        ("version = 2\n[gun]", "version"),
        ("", "no weapon"),
        ("\n".join(f"[gun{i}]" for i in range(30)), "at most 24"),
    ],
)
def test_a_bad_weapon_file_is_refused_by_name(text, message, tmp_path):
    (tmp_path / "guns.toml").write_text(text)
    with pytest.raises(ft.FileError, match=f"guns.toml.*{message}"):
        ft.City("flat", weapons=tmp_path / "guns.toml")
