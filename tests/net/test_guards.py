"""Who gets in, and that a client which misbehaves is dropped alone."""

import math
import random
import socket

import pytest
from loopback import BAD, BAD_INPUTS

import fishtail as ft
from fishtail.common.packing import encode
from fishtail.net.protocol import messages
from fishtail.net.protocol.player_input import PlayerInput, write_input
from fishtail.net.transport.connection import Connection
from fishtail.net.transport.join_codes import read_code


@pytest.mark.parametrize("bad_input", BAD_INPUTS)
def test_bad_input_drops_that_client_alone(lan, bad_input):
    send_bad_input, reason = BAD_INPUTS[bad_input]
    lan.serve(ft.City("flat"))
    good, bad = lan.join("good"), lan.join("bad")
    good.drive(throttle=0.5)
    lan.until(lambda: bad in lan.errors or send_bad_input(bad._connector.connection, bad.city.tick), 20)
    assert reason in lan.errors[bad]
    lan.run(1)
    assert good.connected
    assert list(lan.errors) == [bad]
    assert good.vehicle.speed > 1
    assert good.corrections.max() < 0.05


def test_a_client_that_sets_controls_very_often_is_not_dropped(lan):
    lan.serve(ft.City("flat"))
    client = lan.join()
    for frame in range(3000):
        client.drive(steer=frame % 2)
        client.set_assist(frame % 2)
        client.reset()
        client._poll()
        lan.run(1 / 60 * (frame % 10 == 0))
    assert client.connected


def test_without_the_secret_nobody_gets_in(lan):
    code = lan.serve(ft.City("flat")).code
    for wrong in (code[:-1] + "01"[code[-1] == "0"], code[:-1], code + "0"):
        with pytest.raises(ft.NetError, match="secret is wrong") as refusal:
            ft.Client(wrong.replace(code.split("/")[0], lan.relay(loss=0.2).code.split("/")[0]))
        assert code[-32:-1] not in str(refusal.value)
    assert not lan.server.city.people


def test_an_unauthenticated_peer_receives_no_game_data(lan):
    code = read_code(lan.serve(ft.City("flat")).code)
    connections = [Connection.to(code.host, code.port, 2**20) for _ in range(3)]

    def pump():
        for connection in connections:
            connection.flush()
            while packet := lan.waiting_on(connection.udp):
                connection.receive(*packet)
                assert connection.read() == ([], [])

    lan.run(0.5, pump)
    connections[0].send(encode(messages.Ready()))
    connections[1].send_datagrams([write_input(1.0, [(1, PlayerInput(throttle=1))])])
    lan.run(11, pump)
    assert [connection.close_reason[1] for connection in connections] == [
        "it sent a malformed message",
        "it sent input before the join code",
        "it gave no join code in time",
    ]
    lan.run(4)
    assert not lan.server._listener._by_id
    for connection in connections:
        connection.udp.close()


def test_an_impostor_is_not_told_the_secret(lan, caplog):
    address, fingerprint, secret = lan.serve(ft.City("flat")).code.split("/")
    with pytest.raises(ft.NetError, match="fingerprint differs"):
        ft.Client(f"{address}/{fingerprint[::-1]}/{secret}")
    lan.run(0.5)
    assert not lan.server._remotes


def test_a_version_mismatch_is_named(lan, monkeypatch):
    lan.serve(ft.City("flat"))
    ours = messages.version()
    monkeypatch.setattr(messages, "version", iter([messages.Version("9.9", "7.abc")] * 2 + [ours]).__next__)
    with pytest.raises(ft.NetError, match="version mismatch") as refusal:
        lan.join()
    assert all(part in str(refusal.value) for part in ("9.9", "7.abc", ours.release, ours.protocol))


def test_noise_on_the_port_disturbs_nobody(lan):
    port = read_code(lan.serve(ft.City("flat")).code).port
    client, rng = lan.join(), random.Random(0)
    client.drive(throttle=1)
    opening = b"\xc0\0\0\0\1\x08"  # of a first packet, in QUIC version 1
    with socket.socket(type=socket.SOCK_DGRAM) as udp:
        for _ in range(120):
            for start in (b"", opening, opening + rng.randbytes(8) + b"\0\0\x44\x00"):
                udp.sendto(start + rng.randbytes(rng.choice((0, 9, 1300))), ("127.0.0.1", port))
            lan.run(1 / 60)
    assert client.corrections.max() < 0.05
    assert lan.join("late").vehicle


@pytest.mark.parametrize(
    ("name", "shown"),
    [
        ("[bold red]<b>=1+1 {0} %s", "[bold red]<b>=1+1 {0} %s"),
        ("\x1b[2J\x1b]0;x\x07a\r\nb\x01c\x02", "[2J ]0;x a b c"),
        ("Zoë 運転手\u202e\udc80", "Zoë 運転手"),
        ("x" * 500, "x" * 32),
        ("\0", "player"),
    ],
)
def test_a_name_stays_text(lan, name, shown):
    lan.serve(ft.City("flat"))
    client, other = lan.join(name), lan.join(name)
    lan.run(0.2)
    assert client.name == shown
    assert other.name == f"{shown[:28]} 2"
    assert list(client.players) == list(lan.server.players) == [client.name, other.name]


def test_the_server_cleans_a_name_that_the_client_did_not(lan, monkeypatch, caplog):
    caplog.set_level("INFO", "fishtail.net")
    lan.serve(ft.City("flat"))
    hello = messages.Hello
    monkeypatch.setattr(
        "fishtail.net.transport.connector.encode",
        lambda h: encode(hello(h.release, h.protocol, h.secret, "a\x1b[31m\nb", "k", False, None)),
    )
    lan.join()
    assert list(lan.server.players) == ["a [31m b"]
    assert caplog.messages == ["a [31m b joined"]


def test_a_vehicle_is_never_read_from_the_servers_disk(lan, tmp_path):
    ft.load_vehicle("bus").save(path := tmp_path / "b.toml")
    lan.serve(ft.City("flat"))
    with pytest.raises(ft.NetError, match="unknown vehicle"), pytest.MonkeyPatch.context() as patch:
        patch.chdir(tmp_path)
        lan.join(vehicle=path.name)
    assert lan.join(vehicle="taxi", code=lan.relay(**BAD).code).vehicle.spec.name == "taxi"


def test_codes_are_read_as_people_paste_them():
    code = f"127.0.0.1:4433/{'a1' * 16}/{'b2' * 16}"
    for pasted in (f' "{code}"\n', code.upper(), f"{code[:30]}\n{code[30:]}.", f"<{code}>"):
        assert read_code(pasted).text == code
    assert read_code(code.replace("127.0.0.1", "[::1]")).host == "::1"
    for broken in (
        "",
        None,
        code.rpartition("/")[0],
        code.replace("4433", "99999"),
        code.replace("a1", "", 1),
    ):
        with pytest.raises(ft.InputError, match="no join code"):
            read_code(broken)


def test_bad_arguments_are_refused_where_they_are_made(lan):
    city = ft.City("flat")
    for options in (
        {"port": 70000},
        {"max_players": 0},
        {"vehicle": "tank"},
        {"on_join": 3},
        {"save_every": 0},
    ):
        with pytest.raises(ft.InputError):
            ft.Server(city, **options)
    with pytest.raises(ft.InputError, match="needs a City"):
        ft.Server(ft.World())
    lan.serve(city)
    with pytest.raises(ft.NetError, match=r"cannot listen on 127\.0\.0\.1"):
        ft.Server(city, port=read_code(lan.server.code).port)
    client = lan.join()
    for call in (
        lambda: client.drive(math.nan),
        lambda: client.control(aim=math.inf),
        lambda: client.select("sword"),
    ):
        with pytest.raises(ft.InputError):
            call()
    client.drive(throttle=1e30)
    client.control((1e6, -1e6), aim=1e5, throw_distance=1e30)
    lan.run(1)
    assert client.vehicle.speed > 1
