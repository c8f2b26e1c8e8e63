"""Saves and snapshots of version 3, and recordings of version 2. They are never written again.

The world was four seconds old. It had a glTF yard, a hinged gate, a crate of half water's density in a pool,
an `suv` pulling a caravan along y = 30, and an electric car in a race.
"""

from pathlib import Path

import pytest
from pytest import approx

import fishtail as ft
from fishtail.city.render_state import CityRenderState
from fishtail.world.files.snapshot import restore_snapshot, stored_from_bytes

FILES = Path(__file__).with_name("files")

pytestmark = pytest.mark.filterwarnings("ignore:.*another build saved it")


def test_a_trailer():
    trailer = ft.load_trailer(FILES / "trailer-1.toml")
    assert (trailer.mass, trailer.centre_of_mass_x, trailer.style) == (1100, 0.2, "caravan")


def test_a_worlds_save():
    world = ft.World.load(FILES / "world-3.save")
    (suv, racer), (gate, crate), (hinge,) = world.vehicles, world.props, world.joints
    assert (world.tick, world.seed, world.level.name, hinge.kind) == (240, 5, "Yard", "hinge")
    assert (suv.colour, suv.trailer.colour, gate.colour, racer.colour) == ("#204080", "cream", "blue", None)
    assert (suv.position[1], suv.controls.throttle, suv.trailer.spec.mass) == (approx(30), 0.4, 1100)
    assert [b"PNG" in part.art.model for part in world.level.parts if isinstance(part, ft.Mesh)] == [True]
    assert racer.energy_used > racer.spec.mass * racer.speed**2 / 2
    progress = world.systems["race"].status(racer).progress
    world.step(60)
    assert world.systems["race"].status(racer).progress > progress + 10
    assert suv.trailer.speed == approx(suv.speed, abs=0.1)
    assert (gate.position[2], crate.submerged) == (approx(1, abs=0.01), approx(0.5, abs=0.15))


def test_a_snapshot_and_an_exported_state_hold_what_the_save_does():
    world = ft.World.load(FILES / "world-3.save")
    stored = stored_from_bytes((FILES / "world-3.snapshot").read_bytes())
    assert restore_snapshot(stored, world.level, "it")._physics == world.snapshot()._physics
    car = ft.World(world.level).spawn(world.vehicles[1].spec)
    car.import_state((FILES / "electric-body-state-1.bin").read_bytes())
    assert (*car.position, car.energy_used) == (*world.vehicles[1].position, world.vehicles[1].energy_used)


def test_a_worlds_recording():
    world, recording = ft.World.load(FILES / "world-3.save"), ft.Recording(FILES / "world-2.rec")
    *_, last = recording
    assert (len(recording), last.tick, set(last.colours.values())) == (5, 240, {"#204080", "cream", "blue"})
    for pose in last.poses:
        assert pose["position"] == approx(world.get(int(pose["id"])).position)
    assert any(getattr(part, "art", None) for part in recording.level.parts)


def test_a_citys_save_and_recording():
    """A wanted player, a dead dummy, and a taxi that had just hit a wall."""
    city, (*_, last) = ft.City.load(FILES / "city-3.save"), ft.Recording(FILES / "city-2.rec")
    player, dummy, *_ = city.people
    assert (player.money, player.weapons["rifle"], player.stars > 0) == (250, 30, True)
    assert (dummy.health, len(dummy.limbs), city.rules.wanted) == (0, 10, True)
    shown = CityRenderState.from_tables(last.game, "")
    for dents in (shown.gameplay.dents, city._render_state().gameplay.dents):
        assert dents["vehicle"].tolist() == [city.vehicles[0].id]
    city.step(600)
    assert "police" in {person.kind for person in city.people}
