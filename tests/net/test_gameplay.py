"""Heat, items, missions, dents, horns, respawning and shots, over the network."""

import math

import numpy as np
import pytest
from city_helpers import flat_city, of_kind
from loopback import BAD

import fishtail as ft
from fishtail.city.state.store import RECORDS
from fishtail.net.client.replicas import Replicas
from fishtail.net.protocol.messages import Update


def test_a_client_is_shown_its_heat_money_and_goal_and_the_pickups_and_dents_near_it(lan):
    mission = ft.Mission((50, 50), "Job", [ft.MissionStep("go-to", (90, 0), time=60)], 70)
    city = lan.serve(flat_city(mission, wanted=True, police_per_star=0)).city
    client, other = lan.join("Ada", code=lan.relay(**BAD).code), lan.join("Bo")
    player, car = lan.server.players["Ada"], city.spawn("van", (20, 20))
    player.heat, player.money = 35, 12
    player.start_mission("Job")
    car.damage(30)
    for x in (30, 900):
        city.add_pickup((x, 0), "rifle")
    lan.run(1.5)
    seen = client.person
    assert (seen.heat, seen.stars, seen.money, seen.goal.at) == (35, 2, 12, (90, 0, 0))
    assert seen.goal.time_left == pytest.approx(player.goal.time_left, abs=0.3)
    assert other.city.get(player.id).stars == 2
    assert client.city.pickups == [ft.Pickup((30, 0), "rifle", 30)]
    assert np.array_equal(client.city.get(car.id).dents, car.dents)

    car.repair()
    player.vehicle.place((30, 0))
    client.abandon_mission()
    client.join_party(3)
    lan.run(1.5)
    assert (client.city.pickups, client.person.goal, len(client.city.get(car.id).dents)) == ([], None, 0)
    assert (client.person.weapons["rifle"], client.person.party) == (30, 3)
    assert of_kind(lan.events[client], ft.MissionEnded, reason="you gave up")


def test_a_client_sees_into_a_trunk_and_takes_from_it(lan):
    city = lan.serve(flat_city(), vehicle=None).city
    client, car = lan.join(), city.spawn("sedan", (3.3, 0))
    car.stow("shotgun")
    lan.run(1)
    assert client.city.get(car.id).trunk == [("shotgun", 8)]
    client.use_trunk()
    lan.run(1)
    assert (client.city.get(car.id).trunk, client.person.weapons["shotgun"]) == ([], 8)


def test_others_hear_the_horn_while_it_is_held(lan):
    lan.serve(flat_city())
    honker, listener = lan.join("Ada"), lan.join("Bo")
    for is_held in (True, False):
        honker.drive(siren=is_held)
        lan.run(1)
        assert listener.city._render_state().gameplay.horns["id"].tolist() == [honker.vehicle.id] * is_held


@pytest.mark.parametrize("fate", ["blown up", "car taken", "arrested"])
def test_a_player_is_soon_back_at_the_wheel_of_a_sound_car_on_the_same_connection(fate, lan):
    city = lan.serve(flat_city(death_time=1, wanted=True, police_per_star=0), vehicle="taxi").city
    client = lan.join("Ada", code=lan.relay(**BAD).code)
    player = lan.server.players["Ada"]
    car = player.vehicle
    car.place((60, 0))
    if fate == "blown up":
        city.explode(car.position, damage=500)
    elif fate == "car taken":
        player.get_out()
        player.damage(100)
        city.spawn_person((70, 0), "dummy").get_in(car)
    else:
        player.heat = 10
        city.spawn_person((60, 3), "police")
    lan.until(lambda: of_kind(lan.events[client], ft.Respawned | ft.Arrested, id=player.id))
    lan.run(0.5)
    client.drive(throttle=1)
    lan.run(1.5)
    assert (client.vehicle.spec.name, client.vehicle.health, client.person.health) == ("taxi", 100, 100)
    assert client.vehicle.speed > 4
    assert (player.vehicle is car, lan.errors) == (fate != "car taken", {})


@pytest.mark.parametrize(
    ("round_trip", "rewind", "hits"),
    [(0.0, 0.4, True), (0.12, 0.4, True), (0.12, 0.0, False), (0.6, 0.4, False)],
)
def test_a_shot_at_a_runner_hits_what_the_shooter_saw_if_that_is_recent_enough(round_trip, rewind, hits, lan):
    city = flat_city(shot_rewind_time=rewind)
    lan.serve(city, vehicle=None, on_join=lambda _, person: person.give("pistol"))
    client = lan.join(code=lan.relay(round_trip=round_trip).code)
    runner = city.spawn_person((15, -30))
    runner.control(move=(0, 1), sprint=True)
    lan.run(3)
    x, y, _ = client.city.get(runner.id).render_pose.position - client.person.position
    client.control(aim=math.atan2(y, x), fire=True)
    client.control(aim=math.atan2(y, x))
    lan.run(1)
    assert len(of_kind(lan.server_events, ft.Shot)) == 1
    assert (runner.health < 100) == hits
    assert runner.position[0] == 15


@pytest.mark.parametrize(
    ("table", "field", "value"),
    [
        ("pickups", "item", 9),
        ("cargo", "weapon", 24),
        ("dents", "depth", math.nan),
        ("runs", "mission", 0),
        ("people", "id", 1),
    ],
)
def test_a_client_refuses_rows_that_are_out_of_range(table, field, value):
    city, rows = flat_city(), RECORDS[table].table(1)
    rows[field] = value
    with pytest.raises(ft.NetError, match="not valid"):
        Replicas(city.level, city.hz, city._store).receive_update(
            Update(1, rows=[(table, 1, rows.tobytes())])
        )
