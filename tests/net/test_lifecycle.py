"""Silence, rejoining, leaving, and saves."""

import os

import pytest
from loopback import BAD

import fishtail as ft
from fishtail.net.server import players


def test_a_silent_driver_is_braked_to_a_stop_and_drives_on_when_it_is_back(lan):
    lan.serve(ft.City("flat"))
    relay = lan.relay(**BAD)
    client = lan.join(code=relay.code)
    client.drive(throttle=1)
    lan.run(3)
    car, relay.loss = lan.server.players["player"].vehicle, 1.0
    assert car.speed > 15
    lan.until(lambda: car.ground_speed < 0.01, 4)
    stopped_at = car.position
    lan.run(6)
    assert car.position == pytest.approx(stopped_at, abs=0.01)
    assert not client.connected

    relay.loss, handle = 0.05, client.vehicle
    lan.until(lambda: car.speed > 5)
    assert client.connected
    assert (handle.id, len(lan.server.city.vehicles)) == (car.id, 1)
    lan.run(1)
    assert client.corrections[-10:].max() < 0.05


def test_only_its_key_gets_a_player_back(lan):
    lan.serve(ft.City("flat"))
    first = lan.join("ann")
    ids = first.person.id, first.vehicle.id
    lan.asleep.add(first)
    lan.run(2)
    stranger = lan.join("ann")
    assert (stranger.name, stranger.person.id != ids[0]) == ("ann 2", True)
    again = lan.join("whatever", key=first.key)
    assert (again.name, again.person.id, again.vehicle.id) == ("ann", *ids)
    lan.asleep.clear()
    lan.until(lambda: first in lan.errors)
    assert "somewhere else" in lan.errors[first]
    assert again.connected


def test_players_are_removed_on_leaving_or_after_the_absence_timeout(lan, monkeypatch):
    monkeypatch.setattr(players, "ABSENCE_TIMEOUT", 3.0)
    city = lan.serve(ft.City("flat")).city
    stays, leaves, kicked, vanishes = map(lan.join, "abcd")
    leaves.close()
    lan.server.kick("c")
    vanishes._disconnect(has_left=False)
    lan.run(1.5)
    assert list(stays.players) == ["a", "d"]
    assert "removed" in lan.errors[kicked]
    lan.run(3)
    assert (list(stays.players), len(city.people), len(city.vehicles), len(stays.city.vehicles)) == (
        ["a"],
        1,
        1,
        1,
    )


def test_players_get_room_of_their_own_until_the_server_is_full(lan):
    lan.serve(ft.City("flat"), max_players=3, vehicle="bus")
    clients = [lan.join(name) for name in "abc"]
    lan.run(1)
    assert not [event for event in lan.server_events if isinstance(event, ft.Collision | ft.VehicleReset)]
    with pytest.raises(ft.NetError, match="full"):
        lan.join("d")
    assert lan.join("eye", watch=True).players.keys() == set("abc")
    clients[0]._disconnect(has_left=False)
    lan.run(1)
    assert lan.join("d").players.keys() == set("bcd")


def test_a_client_gives_up_on_a_server_that_stays_silent(lan):
    lan.serve(ft.City("flat"))
    relay = lan.relay()
    client = lan.join(code=relay.code, timeout=5)
    relay.loss = 1.0
    lan.until(lambda: client in lan.errors, 6)
    assert "silent for 5 s" in lan.errors[client]
    with pytest.raises(ft.NetError, match="does not answer"):
        lan.join(code=relay.code, timeout=2)


def test_clients_follow_a_server_that_rewinds(lan):
    city = lan.serve(ft.City("flat")).city
    client = lan.join()
    snapshot = city.snapshot()
    client.drive(throttle=1)
    lan.run(4)
    client.drive()
    assert client.vehicle.position[0] > 30
    city.restore(snapshot)
    lan.run(3)
    assert client.connected
    assert abs(client.vehicle.position[0]) < 1


def test_a_resumed_server_has_the_same_code_and_players(lan, tmp_path):
    save = tmp_path / "game.save"
    first = lan.serve(ft.City("flat"), save=save, save_every=1)
    client = lan.join("ann")
    client.drive(throttle=0.5)
    lan.run(2.5)
    first._saver._writer.join()
    first._listener.udp.close()  # as if killed
    first._is_closed, saved = True, ft.City.load(save)
    assert saved.vehicles[0].speed > 1

    lan.server = ft.Server.resume(save)
    assert (lan.server.code, lan.server.city.state_hash()) == (first.code, saved.state_hash())
    car = lan.server.players["ann"].vehicle
    lan.until(lambda: car.ground_speed < 0.01, 3.5)
    lan.until(lambda: car.speed > 3)
    assert client.vehicle.id == car.id
    assert first.code[-32:].encode() not in save.read_bytes()
    assert os.name == "nt" or (tmp_path / "game.save.key").stat().st_mode & 0o077 == 0


@pytest.mark.parametrize("level", ft.level_names())
def test_a_resumed_level_is_the_one_that_clients_have(lan, tmp_path, level):
    with ft.Server(ft.City(level), save=tmp_path / "game.save") as first:
        pass
    with ft.Server.resume(tmp_path / "game.save") as second:
        assert second._welcome == first._welcome


def test_a_failed_save_keeps_the_last_and_the_game_goes_on(lan, tmp_path, monkeypatch, caplog):
    def full(_):
        raise OSError(28, "No space left on device")

    server = lan.serve(ft.City("flat"), save=tmp_path / "game.save", save_every=0.5)
    with monkeypatch.context() as patch:
        patch.setattr(os, "fsync", full)
        lan.run(1.2)
        server._saver._writer.join()
    assert "No space left" in caplog.text
    assert (ft.City.load(tmp_path / "game.save").tick, server.city.tick > 60) == (0, True)
    assert sorted(path.name for path in tmp_path.iterdir()) == ["game.save", "game.save.key"]


def test_a_tick_that_fails_is_not_saved(lan, tmp_path):
    class Faulty:
        def after(self, city, events):
            if city.tick == 40:
                raise ZeroDivisionError

    city = ft.City("flat")
    city.add_system(Faulty())
    with (
        pytest.raises(ZeroDivisionError),
        ft.Server(city, save=tmp_path / "game.save", save_every=0.5) as server,
    ):
        server.run(2)
    server._saver._writer.join()
    assert ft.City.load(tmp_path / "game.save", [Faulty()]).tick == 30


def test_a_damaged_key_is_named_and_a_missing_one_is_made_anew(lan, tmp_path):
    save, key = tmp_path / "game.save", tmp_path / "game.save.key"
    with ft.Server(ft.City("flat"), save=save) as first:
        pass
    key.write_text(key.read_text()[:-40])
    with pytest.raises(ft.FileError, match=r"game\.save\.key: damaged"):
        ft.Server.resume(save)
    key.unlink()
    with ft.Server.resume(save) as second:
        assert second.code != first.code


def test_a_served_game_records_and_verifies(lan, tmp_path):
    city = lan.serve(ft.City("flat")).city
    with city.recording(tmp_path / "game.rec"):
        client = lan.join(code=lan.relay(**BAD).code)
        client.drive(throttle=1)
        client.change_class("van")
        lan.run(1)
        client.close()
        lan.run(0.5)
    recording = ft.Recording(tmp_path / "game.rec")
    recording.verify()
    assert max(frame.poses["position"][:, 0].max(initial=0) for frame in recording) > 1
