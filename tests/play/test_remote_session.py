"""The game's window on a server, worked by its keys."""

import pytest
from loopback import BAD, Lan

import fishtail as ft
from fishtail.city.intent import arm
from fishtail.play.devices import Input
from fishtail.play.remote_session import RemotePlayer
from fishtail.view.options import ViewOptions
from fishtail.view.stage import Stage


@pytest.fixture
def lan(monkeypatch):
    lan = Lan(monkeypatch)
    lan.serve(ft.City("flat"), on_join=lambda _, person: arm(person))
    yield lan
    lan.close()


@pytest.fixture
def stage():
    with Stage.offscreen((160, 90)) as stage:
        yield stage


def window(lan, stage, client):
    """A function that holds some keys for a while, having pressed them, and the window that it works."""
    show = RemotePlayer(stage, client, ViewOptions())
    lan.asleep.add(client)

    def play(seconds, *keys):
        for frame in range(round(seconds * 20)):
            show.frame(Input(set(keys), [(key, lan.time) for key in keys if not frame]), 0.05)
            lan.run(0.05)

    return play, show


def test_a_player_drives_gets_out_and_shoots(lan, stage):
    relay = lan.relay(**BAD)
    play, show = window(lan, stage, lan.join("ann", relay.code))
    player = lan.server.players["ann"]
    lan.join("\x01red\x01[b]bob")
    lan.server.players["red [b]bob"].vehicle.place((30, 4))
    play(1, "raw-w")
    assert player.vehicle.speed > 3
    assert "red [b]bob joined" in show.screen.hud.logged
    assert show.screen.tags.shown == ["red [b]bob"]
    play(0.7, "r")
    play(0.7, "v")
    assert player.vehicle.spec.name != "muscle"
    assert show.title == f"ann, {player.vehicle.spec.name} on flat"
    play(1, "raw-e")
    play(0.5, "raw-2")
    ammo = player.ammo
    play(0.5, "mouse1")
    assert (player.vehicle, player.weapon, player.ammo < ammo) == (None, "pistol", True)
    relay.loss = 1.0
    play(1.5)
    assert show.screen.hud.banner.text == "RECONNECTING"


def test_a_spectator_goes_from_player_to_player_however_far(lan, stage):
    ann, bob = lan.join("ann"), lan.join("bob")
    lan.server.players["bob"].vehicle.place((2000, 0))
    play, show = window(lan, stage, lan.join(watch=True))
    for client in (bob, ann):
        play(0.6, "v")
        assert show.followed == client.person.id
        assert show.screen.tags.shown == [client.name]
