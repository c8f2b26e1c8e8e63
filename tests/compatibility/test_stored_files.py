"""One small file of each stored format, as its first version wrote it. They are never written again."""

import json
import math
from pathlib import Path

import pytest
from pytest import approx

import fishtail as ft
from fishtail import retro
from fishtail.bench import check, measure_all
from fishtail.city.render_state import CityRenderState
from fishtail.world.files.control_scripts import read_script

FILES = Path(__file__).with_name("files")

pytestmark = pytest.mark.filterwarnings("ignore:.*another build saved it")


def test_vehicles():
    typed, saved = (ft.load_vehicle(FILES / name) for name in ("vehicle-1.toml", "complete-vehicle-1.toml"))
    assert (typed.name, typed.mass, typed.drivetrain, typed.cabin.height) == ("courier", 1250, "all", 0.45)
    assert (saved.name, saved.mass, saved.model, saved.drivetrain) == ("works", 1111, "sim", "all")


def test_a_vehicle_s_exported_state():
    """It was just spawned, at 10 m/s."""
    car = ft.World().spawn(FILES / "complete-vehicle-1.toml")
    car.import_state((FILES / "body-state-1.bin").read_bytes())
    assert (*car.position[:2], car.velocity[0]) == approx((30, 40, 10))


def test_the_exported_state_of_a_vehicle_on_measured_tyres():
    """Only the pure slip of the tyre's file was read then."""
    spec = ft.load_vehicle(FILES / "complete-vehicle-1.toml").replace(tyre=FILES / "tyre-1.tir")
    car = ft.World().spawn(spec)
    car.import_state((FILES / "measured-body-state-1.bin").read_bytes())
    assert (*car.position[:2], car.velocity[0]) == approx((30, 40, 10))


def test_a_level():
    level = ft.load_level(FILES / "level-1.toml")
    assert (level.name, level.gravity, level.routes["main"].length) == ("Depot", 9.5, approx(200))
    assert (level.markers["gate"].at[:2], len(level.props), len(level.fixtures)) == ((10, 15), 1, 2)
    assert level.is_solid_at((30, 9, 2))


def test_an_envelope():
    results = measure_all([FILES / "vehicle-1.toml"], ["brake_100_0_m", "top_speed_kmh"])
    (miss,) = check(results, FILES / "envelope-1.toml")
    assert "brake_100_0_m" in miss


def test_weapons():
    revolver = ft.City("flat", weapons=FILES / "weapons-1.toml").weapons["revolver"]
    assert (revolver.damage, revolver.rounds, revolver.kind) == (60, 6, "gun")


def test_controls():
    assert len(read_script(FILES / "controls-1.csv").times) == 2


def test_a_worlds_save():
    class Odometer:
        def __init__(self):
            self.state = {}

    world = ft.World.load(FILES / "world-1.save", systems=[Odometer()])
    courier, semi, gt = world.vehicles
    assert (world.tick, world.hz, world.seed, world.level.name, len(world.props)) == (12, 120, 7, "Depot", 1)
    assert (courier.spec.mass, courier.controls.throttle, courier.wheels[3].flat) == (1250, 0.5, True)
    assert (courier.position[0], semi.trailer.spec.mass, gt.assist) == (approx(1, abs=0.1), 9000, 0.5)
    assert world.systems["Odometer"].state == {"metres": 12.5}
    assert ("finish", courier.id) in [
        (e.zone, e.id) for e in world.step(240) if isinstance(e, ft.ZoneEntered)
    ]
    assert gt.speed > 3  # Its pilot came too.


def test_a_citys_save():
    city = ft.City.load(FILES / "city-1.save")
    (taxi, van, _), (player, *others) = city.vehicles, city.people
    assert (player.vehicle, player.seat, player.health, player.weapons["revolver"]) == (taxi, 1, 70, 5)
    assert (van.health, van.burning, city.rules.walk_speed, "nails" in city.systems) == (40, True, 3, False)
    assert [person.kind for person in others] == ["driver", "pedestrian"]
    taxi.park()
    assert [(e.id, e.by) for e in city.step(600) if isinstance(e, ft.Exploded)] == [(van.id, player.id)]


def test_a_recording():
    frames = list(ft.Recording(FILES / "recording-1.rec"))
    assert [frame.tick for frame in frames] == [1, 2, 3, 4, 5]
    assert [event.weapon for event in frames[0].events if isinstance(event, ft.Shot)] == ["revolver"]
    assert {"taxi", "van"} <= {getattr(spec, "name", None) for spec in frames[-1].specs.values()}
    assert frames[-1].driving["throttle"][0] == approx(0.2)
    assert CityRenderState.from_tables(frames[-1].game, "").people["health"].tolist() == [70, 25, 25]


def test_a_retro_spec():
    spec = retro.load_spec(FILES / "retro-spec-1.toml")
    assert (spec.name, spec.kind, len(spec.gearbox.gears)) == ("red", "car", 2)


def test_a_retro_snapshot():
    """It was taken at the top of a jump of 4.9 m, at 40 m/s."""
    vehicle = retro.create_vehicle("road", retro.PRESETS["chase_hq_car"]())
    vehicle.restore(json.loads((FILES / "retro-snapshot-1.json").read_text()))
    assert [event.type for event in vehicle.drain()] == ["airborne"]
    landing = next(event for _ in range(60) for event in vehicle.step())
    assert (landing.type, landing.impact) == ("landed", approx(math.sqrt(2 * 20 * 4.9)))
