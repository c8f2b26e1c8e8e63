"""The racing pilot alone: its lap times, and its way back from trouble."""

import math

import numpy as np
import pytest
from lap_reference import least_curvature, quasi_steady_lap, raced
from level_probes import sample
from proving_ground import CLASSES, collisions, hashes, is_upright, run, start, time_until, turn_over

import fishtail as ft

REAL_CIRCUITS = [
    *(f"tumftm/tracks/{name}.csv" for name in ("Monza", "Norisring", "Shanghai", "Suzuka")),
    *(f"tumftm-trajopt/{name}.csv" for name in ("berlin_2018", "handling_track")),
    *(f"f1-circuits/{name}.geojson" for name in ("gb-1948", "it-1922", "jp-1962")),
    "tumftm-osm/Shanghai.geojson",
    "tumrt/LVMS_2d_centerline_banking.csv",
]


def assert_near_the_limit(level, line, names):
    for name in names:
        laps, excess, hits = raced(level, name)
        assert laps[1] < 1.05 * quasi_steady_lap(name, line), name
        assert (excess < 0, hits) == (True, 0), name


def test_a_flying_lap_of_the_circuit_is_near_the_limit():
    level = ft.load_level("circuit")
    assert_near_the_limit(
        level, least_curvature(level.routes[0], 1.0, 5), ["sports", "muscle", "gt", "hatchback"]
    )
    assert raced(level, "sports")[0][1] < 25


@pytest.mark.parametrize("name", REAL_CIRCUITS)
def test_a_flying_lap_of_a_real_circuit_is_near_the_limit(name):
    path = sample(f"tracks/{name}")
    level, published = ft.load_level(path), path.parent.parent / "racelines" / path.name
    line = (
        np.loadtxt(published, delimiter=",")
        if published.exists()
        else least_curvature(level.routes[0], 1.0, 5)
    )
    assert_near_the_limit(level, line, ["sports", "gt"])


@pytest.mark.parametrize("name", CLASSES)
def test_every_class_races_on_the_road_and_beats_the_plain_pilot(name):
    laps, excess, hits = raced("circuit", name, laps=1)
    assert (excess < 0, hits) == (True, 0)
    world = ft.World("circuit")
    pilot = world.add_system(ft.Pilot(world.spawn(name), laps=1))
    run(world, laps[0])
    assert not pilot.finished


@pytest.mark.parametrize("hz", [30, 240])
@pytest.mark.parametrize("name", ["sports", "gt"])
def test_the_tick_rate_changes_little(name, hz):
    laps, excess, _ = raced("circuit", name, hz=hz)
    assert excess < 0
    assert laps[1] == pytest.approx(raced("circuit", name)[0][1], rel=0.04)


@pytest.mark.parametrize("name", ["gt", "hatchback"])
def test_it_uses_the_grip_that_the_assists_add(name):
    (free, _, _), (half, *_), (full, excess, _) = (
        raced("circuit", name, assist=each) for each in (0, 0.5, 1)
    )
    assert full[1] < half[1] < free[1]
    assert excess < 0


@pytest.mark.parametrize("assist", [0, 1])
@pytest.mark.parametrize("name", ["gt", "hatchback", "formula-student"])
def test_it_holds_the_banked_oval(name, assist):
    assert raced("oval", name, assist=assist)[1] < 0


@pytest.mark.parametrize("assist", [0, 1])
def test_a_model_car_races_a_model_circuit(assist):
    assert raced(ft.random_circuit(1, width=2.2), "f1tenth", assist=assist)[1] < 0


@pytest.mark.parametrize("seed", range(6))
def test_it_laps_a_random_circuit_on_the_road(seed):
    _, excess, hits = raced(f"random-{seed}", ("sports", "gt")[seed % 2], laps=1)
    assert (excess < 0, hits) == (True, 0)


@pytest.mark.parametrize("name", ["epfl/fsds_competition_1_cones.csv", "eufs/small_track.csv"])
def test_the_formula_student_laps_a_cone_map_with_no_cone_down(name):
    assert raced(ft.load_level(sample(f"tracks/{name}")), "formula-student")[2] == 0


@pytest.mark.parametrize("racing", [False, True])
@pytest.mark.parametrize("name", ["Spielberg_centerline.csv", "Spielberg_map.yaml"])
def test_the_f1tenth_laps_between_its_walls(name, racing):
    _, excess, hits = raced(ft.load_level(sample(f"tracks/f1tenth/{name}")), "f1tenth", laps=1, racing=racing)
    assert (excess < 0, hits) == (True, 0)


def test_its_pace_can_change():
    world = ft.World("circuit")
    car = world.spawn("sports")
    pilot, race = world.add_system(ft.Pilot(car, racing=True)), world.add_system(ft.Race([car], laps=4))
    time_until(world, lambda: len(race.lap_times(car)) == 2, 60)
    pilot.pace = 0.8
    time_until(world, lambda: race.finished, 80)
    assert race.lap_times(car)[3] == pytest.approx(race.lap_times(car)[1] / 0.8, rel=0.03)


@pytest.mark.parametrize("name", ["sports", "gt", "van"])
@pytest.mark.parametrize("trouble", ["spin", "roof", "side", "backwards"])
def test_it_recovers(name, trouble):
    world = ft.World("circuit")
    car = world.spawn(name)
    pilot = world.add_system(ft.Pilot(car, racing=True))
    run(world, 9)
    if trouble == "spin":
        car.set_velocity(car.velocity, (0, 0, 9))
    elif trouble == "backwards":
        car.place(car.position[:2], car.heading + math.pi)
    elif trouble == "roof":
        car.place((*car.position[:2], 3), car.heading, orientation=(1, 0, 0, 0))
    else:
        car.set_velocity((0, 0, 5), (9 * math.cos(car.heading), 9 * math.sin(car.heading), 0))
    goal = pilot.progress + 250
    assert time_until(world, lambda: pilot.progress > goal, 45) < 45
    assert is_upright(car)
    assert abs(pilot.lane_error) < 6.5


@pytest.mark.parametrize("name", ["sports", "gt", "pickup"])
@pytest.mark.parametrize("degrees", [45, 90, 135])
def test_it_backs_away_from_a_wall(name, degrees):
    walls = [ft.Box((150, y, 1), (400, 1, 2)) for y in (-6.5, 6.5)]
    level = ft.Level([ft.Plane(), *walls])
    world, car = start(name, 6, level=level, at=(20, 2.5), heading=math.radians(degrees))
    assert collisions(run(world, 1))
    pilot = world.add_system(ft.Pilot(car, ft.Route([(0, 0), (300, 0)], 6, 6), racing=True))
    assert time_until(world, lambda: pilot.progress > 100, 30) < 25


def test_righting_rewinds_and_is_in_a_recording(tmp_path):
    world = ft.World("circuit")
    car = world.spawn("sports")
    world.add_system(ft.Pilot(car, racing=True))
    turn_over(car)
    run(world, 0.5)
    snapshot = world.snapshot()
    with world.recording(tmp_path / "roof.rec"):
        expected = hashes(world, 400)
    assert is_upright(car)
    world.restore(snapshot)
    assert hashes(world, 400) == expected
    assert ft.Recording(tmp_path / "roof.rec").verify() == 400


@pytest.mark.parametrize("speed", [20, 40])
def test_full_lock_switches_the_steering_limit_off(speed):
    radii = []
    for full_lock in (False, True):
        world, car = start("gt", speed)
        car.drive(steer=0.1, throttle=0.1, full_lock=full_lock)
        run(world, 0.3)
        radii.append(car.speed / car.yaw_rate)
    assert 0 < radii[1] < 0.5 * radii[0]
