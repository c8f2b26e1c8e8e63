"""A client's own car and person, through 100 ms of round trip, 20 ms of jitter and 5 % loss."""

import math

import msgspec
import numpy as np
import pytest
from loopback import BAD

import fishtail as ft


def joined(lan, level="flat", **options):
    lan.serve(ft.City(level), **options)
    client = lan.join(code=lan.relay(**BAD).code)
    lan.run(1)
    return client, lan.server.players["player"]


def of_kind(events, kind):
    return [event for event in events if isinstance(event, kind)]


@pytest.mark.parametrize("vehicle", ["muscle", "gt", "semi", "motorbike", "electric"])
def test_hard_driving_is_predicted_to_five_centimetres(lan, vehicle):
    client, player = joined(lan, vehicle=vehicle)
    rng, predicted, true = np.random.default_rng(1), {}, {}

    def frame():
        if rng.random() < 0.2:
            client.drive(1, rng.choice([-1, 0, 0, 1]), handbrake=rng.random() < 0.1, boost=rng.random() < 0.3)
        predicted[client.city.tick], true[lan.server.city.tick] = (
            client.vehicle.position,
            player.vehicle.position,
        )

    lan.run(7, frame)
    assert player.vehicle.ground_speed > 5
    assert len(client.corrections) > 120
    assert np.quantile(client.corrections, 0.99) < 0.05
    # What was shown for a tick is where the server put the car when it came to that tick.
    misses = [math.dist(predicted[tick], true[tick]) for tick in predicted.keys() & true.keys()]
    assert len(misses) > 300
    assert np.quantile(misses, 0.99) < 0.05
    assert lan.relays[0].lost > 20
    assert client.round_trip == pytest.approx(0.11, abs=0.03)


def test_the_car_responds_before_the_server_receives_the_input(lan):
    client, player = joined(lan)
    client.drive(throttle=1)
    lan.run(3 / 60)
    assert client.vehicle.speed > 0.1
    assert abs(player.vehicle.speed) < 0.01
    lan.until(lambda: player.vehicle.speed > 0.1, 0.3)


def test_walking_and_jumping_are_predicted(lan):
    client, player = joined(lan, "town", vehicle=None)
    heights = []
    for turn in range(8):
        client.control((math.cos(turn), math.sin(turn)), sprint=turn % 2, jump=True)
        client.control((math.cos(turn), math.sin(turn)), sprint=turn % 2)  # A tap within one tick counts.
        lan.run(0.7, lambda: heights.append(player.position[2]))
    assert max(heights) > 2
    assert np.quantile(client.corrections, 0.99) < 0.05
    client.control()
    lan.run(2)
    assert client.person.position == pytest.approx(player.position, abs=0.01)


def test_a_correction_is_smoothed_away(lan):
    client, player = joined(lan)
    client.drive(throttle=0.4)
    lan.run(2)
    car, sideways = player.vehicle, []
    car.place((car.position[0], 1.0), speed=car.speed)
    lan.run(1, lambda: sideways.append(client.vehicle.render_pose.position[1]))
    assert client.corrections.max() == pytest.approx(1.0, abs=0.1)
    assert np.diff(sideways).min() > -1e-3
    assert np.diff(sideways).max() < 0.2
    assert sideways[-1] == pytest.approx(1.0, abs=0.01)
    assert not of_kind(lan.events[client], ft.Collision)


def test_a_reset_is_a_jump_and_no_crash(lan):
    client, _ = joined(lan)
    client.drive(throttle=1)
    lan.run(3)
    client.drive()
    client.reset()
    along = []
    lan.run(1, lambda: along.append(client.vehicle.render_pose.position[0]))
    assert not [x for x in along if 1 < x < along[0] - 1]
    assert abs(along[-1]) < 0.5
    assert [type(event) for event in lan.events[client]] == [ft.GotIn, ft.VehicleReset]


def test_a_crash_is_predicted_and_its_damage_comes_from_the_server(lan):
    client, player = joined(lan, ft.Level([ft.Plane(), ft.Box((25, 0), (1, 40, 5))]))
    client.drive(throttle=1)
    lan.until(lambda: of_kind(lan.events[client], ft.Collision))
    assert not of_kind(lan.server_events, ft.Collision)
    assert client.vehicle.health == 100
    client.drive(brake=1)
    lan.run(1.5)
    felt, true = (of_kind(events, ft.Collision)[0] for events in (lan.events[client], lan.server_events))
    assert felt.tick == true.tick
    assert len([event for event in of_kind(lan.events[client], ft.Collision) if event.closing_speed > 5]) == 1
    assert player.vehicle.health < 90
    assert client.vehicle.health == pytest.approx(player.vehicle.health, abs=0.1)
    assert len(of_kind(lan.events[client], ft.Crashed)) == 1


@pytest.mark.parametrize("thing", ["cone", "compact"])
def test_what_it_hits_gives_way_in_the_prediction_too(lan, thing):
    client, _ = joined(lan)
    city, speeds = lan.server.city, []
    other = (
        city.add_prop((25, 0), (0.4, 0.4, 0.7), 4, shape=thing)
        if thing == "cone"
        else city.spawn(thing, (25, 0))
    )
    client.drive(throttle=1)
    lan.until(
        lambda: any(client.vehicle.id in event.ids for event in of_kind(lan.events[client], ft.Collision))
    )
    lan.run(0.5, lambda: speeds.append(client.vehicle.speed))
    assert min(speeds) > 4
    assert client.corrections.max() < 0.25
    assert client.city.get(other.id).position[0] > 26


def test_two_players_who_meet_head_on_both_feel_it_and_end_in_agreement(lan):
    lan.serve(ft.City("flat", rules={"damage": False}))
    clients = [lan.join(name, lan.relay(**BAD).code) for name in ("ann", "bob")]
    cars = [person.vehicle for person in lan.server.players.values()]
    cars[1].place((40, 0.3), math.pi)
    lan.run(1)
    settled, gaps = [len(client.corrections) for client in clients], []
    for client in clients:
        client.drive(throttle=1)
    lan.until(lambda: all(of_kind(lan.events[client], ft.Collision) for client in clients))
    assert not of_kind(lan.server_events, ft.Collision)
    for client in clients:
        gaps.append(math.dist(*(client.city.get(car.id).position for car in cars)))
        client.drive(brake=1)
    assert gaps == pytest.approx([cars[0].spec.length] * 2, abs=1.5)  # Each sees what it has hit.
    lan.run(2.5)
    for client, start in zip(clients, settled, strict=True):
        assert client.corrections[start:].max() < 0.5
        for car in cars:
            assert client.city.get(car.id).position == pytest.approx(car.position, abs=0.03)


def test_a_vehicle_too_long_for_one_datagram_is_predicted(lan):
    bus = ft.load_vehicle("bus")
    axles = [msgspec.structs.replace(bus.axles[-1], x=-0.2 * i) for i in range(1, 21)]
    client, player = joined(lan, vehicle=bus.replace(axles=(bus.axles[0], *axles)))
    client.drive(throttle=1, steer=0.3)
    lan.run(4)
    assert len(client._session._parts[1]) > 1
    assert len(client.vehicle.wheels) == 42
    assert player.vehicle.speed > 3
    assert np.quantile(client.corrections, 0.99) < 0.05


def test_a_change_of_class_keeps_the_handle_and_the_prediction(lan):
    client, player = joined(lan)
    car = client.vehicle
    client.drive(throttle=0.5)
    for name in ("semi", "../secret.toml", "rally"):
        client.change_class(name)
        lan.run(1.5)
        assert car.spec == player.vehicle.spec
        assert bool(car.trailer) == (name != "rally")
    client.set_assist(0.25)
    lan.run(1)
    assert (car.spec.name, car.assist) == ("rally", 0.25)
    assert client.corrections[-10:].max() < 0.05


def test_it_stands_on_a_moving_lift(lan):
    client, player = joined(lan, "town", vehicle=None)
    (lift,), gaps, heights = lan.server.city.platforms, [], []
    player.place(lift.position + np.array((0, 0, 0.5)))
    lan.run(1.5)

    def frame():
        heights.append(client.person.render_pose.position[2])
        gaps.append(heights[-1] - client.city.get(lift.id).render_pose.position[2])

    lan.run(5, frame)
    assert np.ptp(heights) > 2
    assert np.ptp(gaps) < 0.05


def test_slow_frames_and_stalls_cost_no_correction(lan):
    client, player = joined(lan)
    lan.asleep.add(client)
    for frame in range(120):
        client.drive(throttle=0.7, steer=math.sin(frame / 3))
        client.advance()
        lan.run(0.3 if frame % 30 == 29 else 0.05)
    assert player.vehicle.speed > 5
    assert np.quantile(client.corrections, 0.95) < 0.05


@pytest.mark.parametrize("hz", [20, 144])
def test_prediction_holds_at_other_tick_rates(lan, hz):
    lan.serve(ft.City("flat", hz))
    client = lan.join(code=lan.relay(**BAD).code)
    lan.run(1)
    lan.run(3, lambda: client.drive(0.8, math.sin(lan.time * 3)))
    assert client.city.hz == hz
    assert client.vehicle.speed > 5
    assert np.quantile(client.corrections, 0.99) < 0.05


@pytest.mark.parametrize("load", ["caravan", "rope"])
def test_what_it_tows_is_shown_and_predicted_with_it(lan, load):
    client, player = joined(lan, vehicle="pickup")
    city, car = lan.server.city, player.vehicle
    if load == "caravan":
        car.hitch(towed := city.spawn_trailer(load, (0, 50)))
    else:
        towed = city.add_prop(car.position - (15, 0, 0), mass=400)
        city.add_joint("rope", car, towed)
    client.drive(0.5, 0.1)
    lan.run(5)
    shown, distance = client.city.get(towed.id), math.dist(towed.position, car.position)
    assert car.speed > 5
    assert np.quantile(client.corrections[-40:], 0.9) < 0.05
    assert math.dist(shown.render_pose.position, client.vehicle.render_pose.position) == pytest.approx(
        distance, abs=0.15
    )
    assert (client.vehicle.trailer, len(client.city.joints)) == (
        (shown, 0) if load == "caravan" else (None, 1)
    )
    car.unhitch() if load == "caravan" else city.remove(city.joints[0])
    lan.run(0.5)
    assert (client.vehicle.trailer, client.city.joints) == (None, [])
