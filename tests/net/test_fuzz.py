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
from fishtail.net import client as client_module
from fishtail.net.client.session import ClientSession
from fishtail.net.protocol import authoritative_state, messages, state_packets
from fishtail.net.protocol.player_input import PlayerInput, read_input, write_input
from fishtail.net.server import remote_client
from fishtail.net.transport.connection import Connection
from fishtail.world.drawing import WorldReader

_MOST_SECONDS = 5.0  # of processor time for one case, which takes milliseconds
_MOST_BYTES = 64 * 2**20
_ODD = (
    b"\0" * 4,
    b"\xff" * 4,
    b"\xff\xff\xff\x7f",
    b"\0\0\xc0\x7f",
    b"\0\x7c",
    b"\xdd\x7f\xff\xff\xff",
    b"\xc6\xff\xff\xff\xff",
)


def damaged(content, chance):
    data = bytearray(content)
    for _ in range(chance.choice((1, 1, 2, 6))):
        at, way = chance.randrange(len(data) + 1), chance.random()
        odd = chance.choice(_ODD) if way < 0.4 else chance.randbytes(1)
        data[at : at + (len(odd) if way < 0.9 else chance.choice((0, 3, 9999)))] = odd
    return bytes(data)


@contextlib.contextmanager
def capped(traced=False):
    start = time.process_time()
    if traced:
        tracemalloc.start()
    try:
        with contextlib.suppress(ft.NetError):
            yield
        assert tracemalloc.get_traced_memory()[1] < _MOST_BYTES
    finally:
        tracemalloc.stop()
    assert time.process_time() - start < _MOST_SECONDS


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

    def noted(link):
        arrived = read(link)
        if link.quic.configuration.is_client:
            sent.extend([("news", each) for each in arrived[0]] + [("state", each) for each in arrived[1]])
        return arrived

    with monkeypatch.context() as patch:
        patch.setattr(Connection, "read", noted)
        client = lan.join()
        client.drive(throttle=1)
        client.control(aim=2.0, fire=True)
        lan.run(0.7)
    lan.asleep.add(client)
    return client, sent


def replay(lan, client, sent):
    """Hand it all to a fresh game, and draw that."""
    visit = ClientSession(client._shown, client._predicted, lambda moved: None)
    for number, (kind, content) in enumerate(sent):
        moment = lan.time + number / 20
        visit.take_news(content) if kind == "news" else visit.take_state(content, moment)
        if number % 3 == 0 or number == len(sent) - 1:
            visit.run(moment, PlayerInput(throttle=1))
    visit.show(moment)
    drawing, picture = WorldReader(client.city).read(), client.city._picture()
    assert np.isfinite(drawing.poses["position"]).all()
    assert np.isfinite(picture.figures["position"]).all()
    return visit


def damaged_word(datagram, chance):
    """Under its compression, which would otherwise stop nearly all of it."""
    state = state_packets.read_state(datagram)
    inner = (
        damaged(zlib.decompress(state.word, authoritative_state._RAW_DEFLATE), chance) if state.word else b""
    )
    return state_packets.write_state(
        state.stamp, zlib.compress(inner, 1, authoritative_state._RAW_DEFLATE), [b""] * 4
    )


@pytest.mark.parametrize("target", ["news", "state", "word"])
def test_a_client_survives_what_a_server_sends(lan, traffic, target, cases=40, seed=0):
    client, sent = traffic
    sent, chance = sent[1:11], random.Random(f"{target}{seed}")
    assert replay(lan, client, sent).twin.subject
    for case in range(cases):
        spoil = damaged_word if target == "word" else damaged
        spoilt = [
            (
                kind,
                spoil(content, chance)
                if (kind == "news") == (target == "news") and chance.random() < 0.6
                else content,
            )
            for kind, content in sent
        ]
        with capped(traced=case % 10 == 0):
            replay(lan, client, spoilt)


def test_a_client_survives_any_level(traffic, cases=100, seed=0):
    content, chance = traffic[1][0][1], random.Random(seed)
    welcome = messages.read(content, messages.Welcome)
    level = zlib.decompress(welcome.level)
    for case in range(cases):
        inner = encode(messages.Welcome(zlib.compress(damaged(level, chance)), 60, 9.81))
        with capped(traced=case % 10 == 0):
            client_module._cities_for(
                messages.read(inner if case % 4 else damaged(content, chance), messages.Welcome)
            )


def test_bombs_are_refused_at_their_limits(monkeypatch):
    monkeypatch.setattr(messages, "MAX_LEVEL_BYTES", 2**20)
    packer = zlib.compressobj(9)
    bomb = b"".join(packer.compress(bytes(2**20)) for _ in range(100)) + packer.flush()
    with capped(traced=True):
        with pytest.raises(ft.NetError, match="limit"):
            messages.inflated(bomb)
        with pytest.raises(ft.NetError, match="malformed"):
            authoritative_state.read_word(
                zlib.compress(bytes(10**6), 9, authoritative_state._RAW_DEFLATE), 0, 1
            )


def test_a_server_survives_what_a_client_sends(lan, cases=2000, seed=0):
    server = lan.serve(ft.City("flat"), on_join=lambda _, person: person.give("grenade"))
    lan.asleep.add(lan.join())
    (guest,), chance, taken = server._guests.values(), random.Random(seed), 0
    requests = [
        messages.ChangeClass("van"),
        messages.Select("fists"),
        messages.ChangeAssist(0.5),
        messages.Follow(1),
    ]
    for case in range(cases):
        lan.time += 0.1
        orders = PlayerInput(0.5, -0.5, 0, 1, 0, 20, 1, 3, 2, fire=case % 2, aiming=True)
        with capped(traced=case % 100 == 0):
            remote_client.read_hello(damaged(encode(guest.hello), chance), guest.hello.secret)
        with capped():
            server._grant(guest, guest.read_request(damaged(encode(chance.choice(requests)), chance)))
        with capped():
            datagram = damaged(write_input(1.0, [(server.city.tick, orders)] * 2), chance)
            guest.take_input(datagram, server.city.tick, 60)
            guest._held = read_input(datagram)[1][0][1]
            guest.steer(server.players["player"], server.city.tick, 60)
            server.city.step()
            taken += 1
    assert 0.05 * cases < taken < 0.9 * cases
    assert np.isfinite(server.city.state.position).all()
