"""Paint and glTF models reach clients, and paths do not."""

import zlib
from pathlib import Path

import numpy as np
import pytest
from gltf_builder import cart, yard
from loopback import BAD
from panda3d import core as p3d

import fishtail as ft
from fishtail.net.client.models import ReceivedModels
from fishtail.net.protocol import messages
from fishtail.net.transport.connection import Connection
from fishtail.view import WorldView


def heavy(path, kilobytes, seed=0):
    """A cart with a part whose vertices do not compress."""
    gltf, points = cart(), np.random.default_rng(seed).random((kilobytes * 28 * 3, 3))
    gltf.node({"attributes": {"POSITION": gltf.accessor(points)}}, name="load")
    return str(gltf.save(path))


@pytest.mark.parametrize("link", [{}, BAD])
def test_models_and_art_arrive_while_the_player_drives(lan, tmp_path, monkeypatch, link):
    sent, send = [], Connection.send
    monkeypatch.setattr(Connection, "send", lambda self, message: sent.append(message) or send(self, message))
    yard(tmp_path), cart().save(tmp_path / "secret-crate.glb")
    level = '[[imports]]\nfile = "yard.gltf"\nscale = 9\n[[props]]\nat = [9, 9]\ngltf = "secret-crate.glb"'
    (tmp_path / "level.toml").write_text(level)
    city = ft.City(tmp_path / "level.toml")
    lan.serve(city, vehicle=ft.load_vehicle("pickup").replace(gltf=heavy(tmp_path / "secret-car.glb", 150)))
    client = lan.join(code=lan.relay(**link).code)
    assert client.vehicle is None or client.vehicle.spec.gltf is None
    model = heavy(tmp_path / "secret-trailer.glb", 1, seed=1)
    city.spawn_trailer(ft.load_trailer("caravan").replace(gltf=model), (0, -20))
    client.drive(throttle=0.3, steer=0.7)
    lan.run(12 if link else 2)
    assert client.vehicle.speed > 2
    bodies = [client.vehicle, *client.city.props, *client.city.trailers]
    assert len({body.spec.gltf for body in bodies} - {None}) == 3
    view = WorldView(client.city, root := p3d.NodePath("root"))
    assert all(view.node_of(body).find("**/cabin") for body in bodies)
    assert root.find("**/art/**/Tree")
    assert client.city.compatibility_id == city.compatibility_id
    assert not any(b"secret-" in message for message in sent)
    assert b"secret-" not in zlib.decompress(messages.read(lan.server._welcome, messages.Welcome).level)


def test_paint_reaches_clients_and_follows_changes(lan):
    city = ft.City("flat")
    car = city.spawn("taxi", (0, 9), colour="pink")
    lan.serve(city)
    client = lan.join()
    lan.run(0.5)
    assert client.city.get(car.id).colour == "pink"
    car.colour, lan.server.players[client.name].vehicle.colour = None, "#102030"
    lan.run(0.5)
    assert (client.city.get(car.id).colour, client.vehicle.colour) == (None, "#102030")


def test_what_passes_the_limit_is_left_out_and_the_server_says_so(lan, tmp_path, monkeypatch, caplog):
    monkeypatch.setattr(messages, "MAX_MODEL_BYTES", 30_000)
    path = yard(tmp_path)
    with (tmp_path / "floor.png").open("ab") as image:
        image.write(bytes(40_000))
    city = ft.City(path)
    for seed in range(2):
        city.add_prop((5, 5 + 3 * seed), gltf=heavy(tmp_path / f"{seed}.glb", 15, seed))
    lan.serve(city)
    client = lan.join()
    lan.run(1)
    assert [bool(prop.spec.gltf) for prop in client.city.props] == [True, False]
    assert client.city.level.parts[0].art is None
    assert "1.glb" in caplog.text and "without its art" in caplog.text


def test_a_client_refuses_models_that_are_too_large_damaged_or_name_files(tmp_path, monkeypatch):
    monkeypatch.setattr(messages, "MAX_MODEL_BYTES", 2**20)
    named = Path(cart().save(tmp_path / "cart.glb")).read_bytes()
    for part, is_last, cause in [
        (zlib.compress(bytes(2**21)), True, "limit"),
        (bytes(2**21), False, "limit"),
        (b"not deflated", True, "damaged"),
        (zlib.compress(b"{}"), True, "not a binary glTF"),
        (zlib.compress(named), True, "other files"),
    ]:
        with pytest.raises(ft.FishtailError, match=cause):
            ReceivedModels().receive(part, is_last)
