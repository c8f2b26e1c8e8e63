"""What a client is shown of everybody else."""

import math

import numpy as np
import pytest
from loopback import BAD

import fishtail as ft
from fishtail.net.protocol import state_packets
from fishtail.net.protocol.state_packets import BODY, WHEEL
from fishtail.vehicle.tables import BodyParams, BodyState, WheelState
from fishtail.world.drawing import WorldReader


def test_others_move_smoothly_along_the_path_that_they_took(lan):
    city = lan.serve(ft.City("flat")).city
    cars = [city.spawn("semi", (0, 40)), city.spawn("sports", (0, 170))]
    for car in cars:
        car.drive(throttle=0.4, steer=0.3)
    client = lan.join(code=lan.relay(**BAD).code)
    bodies, true, shown = [*cars, cars[0].trailer], [], []
    lan.run(3, lambda: true.append([body.position for body in bodies]))

    def frame():
        true.append([body.position for body in bodies])
        shown.append([client.city.get(body.id).render_pose.position for body in bodies])

    lan.run(4, frame)
    for path, seen in zip(np.swapaxes(true, 0, 1), np.swapaxes(shown, 0, 1), strict=True):
        steps, pace = (np.linalg.norm(np.diff(each, axis=0), axis=1) for each in (seen, path[-len(seen) :]))
        assert np.quantile(np.abs(steps / pace - 1), 0.98) < 0.35
        assert np.linalg.norm(seen[:, None] - path, axis=2).min(axis=1).max() < pace.max() + 0.15
    hitch_gaps = np.linalg.norm(np.array(shown)[:, 0] - np.array(shown)[:, 2], axis=1)
    assert np.ptp(hitch_gaps) < 0.3


@pytest.mark.parametrize("whose", ["own", "another's"])
def test_a_ragdoll_is_seen_to_fly_and_then_to_lie_as_it_does(lan, whose):
    city = lan.serve(ft.City("flat")).city
    client = lan.join(code=lan.relay(**BAD).code)
    lan.run(2)
    person = city.get(client.person.id) if whose == "own" else city.spawn_person((9, 9), "dummy")
    person.place((30, 30))
    lan.run(2)
    person.damage(1000)
    city.explode(person.position - (1, 0, 0), damage=0)
    path = []
    lan.run(7, lambda: path.append(client.city.get(person.id).render_pose.position))
    assert math.dist(path[0], path[-1]) > 3
    assert np.linalg.norm(np.diff(path, axis=0), axis=1)[30:].max() < 0.5
    assert client.city.get(person.id).limbs == pytest.approx(person.limbs, abs=0.03)


def test_wheels_are_as_the_server_measured_them(lan):
    city = lan.serve(ft.City(ft.Level([ft.Plane(), ft.Box((21.3, 0.9), (1, 1, 0.08), surface="grass")]))).city
    parked, coasting = city.spawn("offroader", (20, 0, 0)), city.spawn("sedan", (0, 30))
    parked.set_flat(3)
    coasting.drive(throttle=0.2, steer=0.6)
    client = lan.join()
    lan.run(8)
    for car in (parked, coasting):
        for seen, true in zip(client.city.get(car.id).wheels, car.wheels, strict=True):
            assert (seen.contact, seen.flat, seen.surface) == (true.contact, true.flat, true.surface)
            assert seen.suspension_length == pytest.approx(true.suspension_length, abs=0.003)
            assert seen.load == pytest.approx(true.load, rel=0.05)
            assert seen.steer == pytest.approx(true.steer, abs=0.01)
            assert seen.spin_rate == pytest.approx(true.spin_rate, rel=0.05, abs=0.01)
    assert np.ptp([wheel.suspension_length for wheel in parked.wheels]) > 0.01
    wheel = client.city.get(coasting.id).wheels[0]
    start = wheel.spin_angle
    lan.run(1)
    assert wheel.spin_angle - start == pytest.approx(coasting.wheels[0].spin_rate, rel=0.1)


def test_only_the_nearest_64_vehicles_are_sent_and_within_the_budget(lan):
    city = lan.serve(ft.City("flat", rules={"damage": False})).city
    for i in range(144):
        city.spawn("compact", (20 + 18 * (i // 12), 18 * (i % 12) - 100)).drive(throttle=0.1, steer=1)
    for i in range(200):
        city.spawn_person((-10 - i // 10, 2 * (i % 10)), "pedestrian")
    far = city.spawn("bus", (-300, 0))
    relay = lan.relay(**BAD)
    client = lan.join(code=relay.code)
    lan.run(2)
    start = relay.bytes_down
    lan.run(3)
    assert (relay.bytes_down - start) / 3 < 64_000
    shown = {car.id for car in client.city.vehicles}
    distances = {car.id: np.linalg.norm(car.position) for car in city.vehicles}
    assert 62 <= len(shown) <= 64
    assert max(distances[each] for each in shown) < 1.3 * min(
        distances[each] for each in distances.keys() - shown
    )
    assert len(client.city.people) == 128

    first = client.city.get(min(shown))
    lan.server.players["player"].vehicle.place((-320, 0))
    lan.run(1.5)
    assert {car.id for car in client.city.vehicles} == {far.id, client.vehicle.id}
    assert not first.exists


def test_the_server_decides_a_carjack_and_both_clients_see_it(lan):
    lan.serve(ft.City("flat"))
    ann, bob = (lan.join(name, lan.relay(**BAD).code) for name in ("ann", "bob"))
    car, thief = lan.server.players["ann"].vehicle, lan.server.players["bob"]
    thief.place(car.position[:2] + np.array((0, 2)))
    lan.run(1)
    assert bob.person.interaction.action == "carjack"
    bob.control(interact=True)
    lan.run(3 / 60)
    assert bob.person.act == "stand"
    lan.until(lambda: bob.vehicle is not None)
    lan.run(0.5)
    assert (bob.vehicle.id, ann.vehicle, ann.city.get(car.id).driver.id) == (car.id, None, thief.id)
    for client in (ann, bob):
        assert [(e.driver, e.by) for e in lan.events[client] if isinstance(e, ft.Carjacked)] == [
            (ann.person.id, thief.id)
        ]

    ann.drive(throttle=1)
    lan.run(1)
    assert car.ground_speed < 0.1
    bob.drive(throttle=1)
    lan.run(1)
    assert car.speed > 2


def test_a_passenger_rides_along_and_cannot_drive(lan):
    lan.serve(ft.City("flat"), vehicle="sedan")
    ann, bob = lan.join("ann"), lan.join("bob", lan.relay(**BAD).code)
    car, rider = lan.server.players["ann"].vehicle, lan.server.players["bob"]
    rider.get_out()
    rider.get_in(car, 1)
    ann.drive(throttle=1)
    bob.drive(brake=1, steer=1)
    bob.change_class("bus")
    bob.reset()
    gaps = []
    lan.run(1)
    lan.run(
        1, lambda: gaps.append(math.dist(bob.person.render_pose.position, bob.vehicle.render_pose.position))
    )
    assert (car.spec.name, round(car.heading, 2)) == ("sedan", 0)
    assert bob.vehicle.speed > 5
    assert np.ptp(gaps) < 0.01


def test_weapons_fire_and_strips_come_from_the_server(lan):
    def arm(name, person):
        person.give("launcher")
        person.give("pistol")

    city = lan.serve(ft.City("flat", weapons={"launcher": {"damage": 95}}), vehicle=None, on_join=arm).city
    target = city.spawn("sedan", (30, 0))
    city.throw_nail_strip((5, 20), 0.0, 9)
    client, rockets = lan.join(code=lan.relay(**BAD).code), []
    client.select("launcher")
    lan.until(lambda: client.person.weapon == "launcher")
    client.control(aim=0, fire=True)
    client.control(aim=0)
    lan.run(2, lambda: rockets.extend(client.city._render_state().projectiles["position"][:, 0]))
    assert len(rockets) > 20
    assert np.all(np.diff(rockets) >= 0)
    render_state, seen = client.city._render_state(), client.city.get(target.id)
    assert (len(render_state.projectiles), render_state.strips["length"].tolist()) == (0, [9])
    assert client.city.weapons["launcher"].damage == 95
    assert seen.burning
    assert seen.health == pytest.approx(target.health, abs=1)
    kinds = (ft.Shot, ft.Exploded, ft.CaughtFire)
    told, true = (
        [e for e in events if isinstance(e, kinds)] for events in (lan.events[client], lan.server_events)
    )
    assert told == true[: len(told)]
    assert tuple(map(type, told[:3])) == kinds

    city.rules = {"fall_damage": False}
    seen.repair()  # A client's copy is no more than that.
    lan.run(0.5)
    assert seen.burning
    assert not client.city.rules.fall_damage


def test_a_spectator_follows_and_controls_nothing(lan):
    city = lan.serve(ft.City("flat")).city
    ann, bob = lan.join("ann"), lan.join("bob")
    lan.server.players["bob"].vehicle.place((1000, 0))
    watcher = lan.join("eve", watch=True)
    lan.run(1)
    assert (watcher.person, watcher.followed, len(city.people)) == (None, ann.person.id, 2)
    watcher.follow(watcher.players["bob"])
    lan.run(1)
    assert [car.id for car in watcher.city.vehicles] == [bob.vehicle.id]
    assert len(WorldReader(watcher.city).read().wheels) == 4
    with pytest.raises(ft.InputError, match="spectator"):
        watcher.drive(throttle=1)


def test_the_level_and_the_specs_come_from_the_server_but_no_path_does(lan):
    heights = np.random.default_rng(0).random((120, 120)) / 10
    spec = ft.load_vehicle("pickup").replace(name="mine", mass=2345, gltf="private/model.glb")
    lan.serve(ft.City(ft.Level.from_heights(heights, 2.0), gravity=12), vehicle=spec)
    client = lan.join(code=lan.relay(**BAD).code)
    assert client.city.compatibility_id == lan.server.city.compatibility_id
    assert client.vehicle.spec == spec.replace(gltf=None)


@pytest.mark.parametrize(
    ("fault", "codec", "field", "value"),
    [
        ("stale", None, None, None),
        ("unknown", BODY, (BodyParams, "id"), 999),
        ("unknown", BODY, (None, "mark"), 7),
        ("malformed", BODY, (BodyState, "orientation"), 0),
        ("malformed", WHEEL, (WheelState, "surface"), 100),
        ("malformed", WHEEL, (WheelState, "suspension_length"), math.nan),
        (None, None, None, None),
    ],
)
@pytest.mark.filterwarnings("ignore:invalid value")
def test_bad_samples_are_dropped(lan, fault, codec, field, value):
    car = lan.serve(ft.City("flat")).city.spawn("van", (30, 0))
    client = lan.join()
    lan.run(1)
    snapshot, replicas = lan.server._snapshot, client._session.replicas
    tables = snapshot.samples([snapshot.row_of[car.id]])
    rows = {BODY: BODY.unpack(tables[0]), WHEEL: WHEEL.unpack(tables[1])}
    rows[BODY][:, BODY.column(BodyState, "position")] += 3
    if codec:
        rows[codec][0, codec.column(*field)] = value
    tick = int(replicas.bodies.newest_tick(car.id)) + (fault != "stale")
    packed = [BODY.pack(rows[BODY]), WHEEL.pack(rows[WHEEL]), b"", b"", b""]
    replicas.dropped.clear()
    client._session.receive_state(
        state_packets.write_state(state_packets.PacketHeader(tick, 0, 0, 0, 0, 0), b"", packed), lan.time
    )
    newest = replicas.bodies.newest(replicas.bodies.slots([car.id]))[1][0, BODY.column(BodyState, "position")]
    assert dict(replicas.dropped) == ({fault: 1} if fault else {})
    assert newest[1] == pytest.approx(0 if fault else 3, abs=0.01)
