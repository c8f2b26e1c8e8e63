"""Seeded damage to real traffic. A reader may refuse it or pass it over, but never fail, stall or swell."""

import contextlib
import random
import time
import tracemalloc
import zlib

import numpy as np
import pytest

import fishtail as ft
from fishtail.common.packing import encode
from fishtail.net.client import client as client_module
from fishtail.net.client.session import ClientSession
from fishtail.net.protocol import authoritative_state, messages, state_packets
from fishtail.net.protocol.player_input import PlayerInput, read_input, write_input
from fishtail.net.server import remote_client
from fishtail.net.transport.connection import Connection
from fishtail.world.drawing import WorldReader

_MAX_SECONDS = 5.0  # of processor time for one case, which takes milliseconds
_MAX_BYTES = 64 * 2**20
_EDGE_VALUES = (
    b"\0" * 4,
    b"\xff" * 4,
    b"\xff\xff\xff\x7f",
    b"\0\0\xc0\x7f",
    b"\0\x7c",
    b"\xdd\x7f\xff\xff\xff",
    b"\xc6\xff\xff\xff\xff",
)


def damaged(content, rng):
    data = bytearray(content)
    for _ in range(rng.choice((1, 1, 2, 6))):
        at, way = rng.randrange(len(data) + 1), rng.random()
        odd = rng.choice(_EDGE_VALUES) if way < 0.4 else rng.randbytes(1)
        data[at : at + (len(odd) if way < 0.9 else rng.choice((0, 3, 9999)))] = odd
    return bytes(data)


@contextlib.contextmanager
def capped(traced=False):
    start = time.process_time()
    if traced:
        tracemalloc.start()
    try:
        with contextlib.suppress(ft.NetError):
            yield
        assert tracemalloc.get_traced_memory()[1] < _MAX_BYTES
    finally:
        tracemalloc.stop()
    assert time.process_time() - start < _MAX_SECONDS


@pytest.fixture
def traffic(lan, monkeypatch):
    """A client, and all that it was sent in a busy second."""
    level = ft.Level([ft.Plane(), ft.Box((40, 0), (1, 9, 2))], fixtures=[ft.Lift((9, 9), (3, 3), (0.2, 4))])
    city = lan.serve(ft.City(level), vehicle="gt", on_join=lambda _, person: person.give("launcher")).city
    city.spawn("semi", (3, 5)).drive(throttle=0.3)
    city.add_prop((4, 0))
    city.spawn_person((3, -4), "driver").get_in(city.spawn("scooter", (2, -3)))
    city.spawn_person((-5, 3), "pedestrian")
    city.throw_nail_strip((-9, 9), 0.0)
    sent, read = [], Connection.read

    def noted(connection):
        arrived = read(connection)
        if connection.quic.configuration.is_client:
            sent.extend([("update", each) for each in arrived[0]] + [("state", each) for each in arrived[1]])
        return arrived

    with monkeypatch.context() as patch:
        patch.setattr(Connection, "read", noted)
        client = lan.join()
        client.drive(throttle=1)
        client.control(aim=2.0, fire=True)
        lan.run(0.7)
    lan.asleep.add(client)
    return client, sent


def replay(lan, displayed, predicted, sent):
    """Give the messages to a new session, and draw the result."""
    session = ClientSession(displayed, predicted, lambda moved: None)
    for number, (kind, content) in enumerate(sent):
        now = lan.time + number / 20
        session.receive_update(content) if kind == "update" else session.receive_state(content, now)
        if number % 3 == 0 or number == len(sent) - 1:
            session.run(now, PlayerInput(throttle=1))
    session.show(now)
    drawing, render_state = WorldReader(displayed.city).read(), displayed.city._render_state()
    assert np.isfinite(drawing.poses["position"]).all()
    assert np.isfinite(render_state.people["position"]).all()
    return session


def damaged_own_state(datagram, rng):
    """Under its compression, which would otherwise stop nearly all of it."""
    state = state_packets.read_state(datagram)
    inner = (
        damaged(zlib.decompress(state.own_state, authoritative_state._RAW_DEFLATE), rng)
        if state.own_state
        else b""
    )
    return state_packets.write_state(
        state.header, zlib.compress(inner, 1, authoritative_state._RAW_DEFLATE), [b""] * 5
    )


@pytest.mark.parametrize("target", ["update", "state", "own state"])
def test_a_client_survives_what_a_server_sends(lan, traffic, target, cases=40, seed=0):
    client, sent = traffic
    sent, rng = sent[1:11], random.Random(f"{target}{seed}")
    assert replay(lan, client._displayed, client._predicted, sent).prediction.predicted_id
    for case in range(cases):
        corrupt = damaged_own_state if target == "own state" else damaged
        corrupted = [
            (
                kind,
                corrupt(content, rng)
                if (kind == "update") == (target == "update") and rng.random() < 0.6
                else content,
            )
            for kind, content in sent
        ]
        with capped(traced=case % 10 == 0):
            replay(lan, client._displayed, client._predicted, corrupted)


def test_a_client_survives_any_level(lan, traffic, cases=100, seed=0):
    """A damaged level is refused, or else it is played: the player's car is predicted on it and drawn."""
    (_, content), *sent = traffic[1][:11]
    rng, level = random.Random(seed), zlib.decompress(messages.read(content, messages.Welcome).level)

    def play(welcome):
        displayed, predicted = client_module._build_replicas(messages.read(welcome, messages.Welcome))
        prediction = replay(lan, displayed, predicted, sent).prediction
        assert prediction.tick > prediction.own_state.tick
        return displayed.city, displayed.city.get(prediction.predicted_id)

    city, car = play(content)
    assert city.compatibility_id == lan.server.city.compatibility_id
    assert car.speed > 0.1 and all(wheel.contact for wheel in car.wheels)

    played = 0
    for case in range(cases):
        inner = encode(messages.Welcome(zlib.compress(damaged(level, rng)), 60, 9.81))
        with capped(traced=case % 10 == 0):
            _, car = play(inner if case % 4 else damaged(content, rng))
            assert car.spec.name == "gt"
            played += 1
    assert 0.05 * cases < played < 0.9 * cases


def test_bombs_are_refused_at_their_limits(monkeypatch):
    packer = zlib.compressobj(9)
    bomb = b"".join(packer.compress(bytes(2**20)) for _ in range(100)) + packer.flush()
    with capped(traced=True):
        with pytest.raises(ft.NetError, match="limit"):
            messages.inflated(bomb, "level", 2**20)
        with pytest.raises(ft.NetError, match="malformed"):
            authoritative_state.read_own_state(
                zlib.compress(bytes(10**6), 9, authoritative_state._RAW_DEFLATE), 0, 1
            )


def test_a_server_survives_what_a_client_sends(lan, cases=2000, seed=0):
    server = lan.serve(ft.City("flat"), on_join=lambda _, person: person.give("grenade"))
    lan.asleep.add(lan.join())
    (remote,), rng, taken = server._remotes.values(), random.Random(seed), 0
    requests = [
        messages.ChangeClass("van"),
        messages.Select("fists"),
        messages.ChangeAssist(0.5),
        messages.Follow(1),
    ]
    for case in range(cases):
        lan.time += 0.1
        player_input = PlayerInput(0.5, -0.5, 0, 1, 0, 20, 1, 3, 2, fire=case % 2, aiming=True)
        with capped(traced=case % 100 == 0):
            remote_client.read_hello(damaged(encode(remote.hello), rng), remote.hello.secret)
        with capped():
            server._handle_request(remote, remote.read_request(damaged(encode(rng.choice(requests)), rng)))
        with capped():
            datagram = damaged(write_input(1.0, [(server.city.tick, player_input)] * 2), rng)
            remote.receive_input(datagram, server.city.tick, 60)
            remote._held = read_input(datagram)[1][0][1]
            remote.apply_due_input(server.players["player"], server.city.tick, 60)
            server.city.step()
            taken += 1
    assert 0.05 * cases < taken < 0.9 * cases
    assert np.isfinite(server.city.state.position).all()
