"""The pilot on circuits, in lanes, among traffic and on the trail."""

import math
import os
from pathlib import Path

import numpy as np
import pytest
from proving_ground import CLASSES, collisions, hashes, is_upright, run, start, time_until, watch

import fishtail as ft
from fishtail.pilot.measured_run import PilotRun

SAMPLES = Path(os.environ.get("FISHTAIL_SAMPLE_DATA", "/nonexistent")) / "tracks"
CIRCUITS = sorted(
    [
        *SAMPLES.glob("tumftm/*/*.csv"),
        *SAMPLES.glob("tumftm-osm/*.geojson"),
        *SAMPLES.glob("tumftm-trajopt/*.csv"),
        *SAMPLES.glob("f1-circuits/*.geojson"),
    ]
)
STRAIGHT = ft.Route([(0, 0), (300, 0)])


def piloted(vehicle="compact", route=STRAIGHT, level="flat", at=(0, 0), heading=0.0, **options):
    world, car = start(vehicle, level=level, at=at, heading=heading)
    return world, car, world.add_system(ft.Pilot(car, route, **options))


def lap(name, level, assist=0):
    """The seconds of a lap, and the most that any wheel went past an edge."""
    world = ft.World(level)
    car = world.spawn(name, assist=assist)
    pilot, wheels = world.add_system(ft.Pilot(car, laps=1)), []
    every_wheel = [*car.wheels, *(car.trailer.wheels if car.trailer else ())]
    while not pilot.finished and world.time < 600:
        assert not collisions(world.step(6))
        wheels += [wheel.position for wheel in every_wheel]
    assert pilot.finished
    distance, offset = pilot.route.locate(wheels)
    left, right = pilot.route.widths(distance)
    return world.time, np.maximum(offset - left, -offset - right).max()


@pytest.mark.parametrize("name", CLASSES)
def test_every_class_laps_the_circuit_on_the_road(name):
    level, spec = ft.load_level("circuit"), ft.load_vehicle(name)
    seconds, excess = lap(name, level)
    assert excess < 0
    assert level.routes[0].length / seconds > 0.5 * min(spec.top_speed, 40)


@pytest.mark.parametrize("assist", [0.5, 1])
@pytest.mark.parametrize("name", ["gt", "hatchback", "rally"])
def test_a_sim_car_laps_with_its_assists_too(name, assist):
    assert lap(name, "circuit", assist)[1] < 0


@pytest.mark.parametrize("path", CIRCUITS, ids=lambda path: f"{path.parent.name}-{path.stem}")
def test_real_circuits_are_lapped_with_no_wheel_past_the_edge(path):
    level = ft.load_level(path)
    for name in ("compact", "sports", "bus", "motorbike", "gt"):
        assert lap(name, level)[1] < 0, name


def test_a_racing_line_uses_the_road_and_beats_the_middle():
    circuit = ft.load_level("circuit")
    main = circuit.routes[0]
    thread = ft.Route(main.points, 0.5, 0.5, closed=True)
    times = []
    for route in (main, thread):
        world = ft.World(circuit)
        pilot = world.add_system(ft.Pilot(world.spawn("sports"), route, laps=1))
        times.append(time_until(world, lambda pilot=pilot: pilot.finished, 100))
    assert times[0] < 0.95 * times[1] < 100


def test_it_slows_for_slippery_ground():
    angles = np.linspace(0, math.tau, 400)
    ring = ft.Route(np.column_stack([60 * np.sin(angles), 60 - 60 * np.cos(angles)]), 3, 3, closed=True)
    for surface, grip in (("tarmac", 1.0), ("ice", 0.1)):
        world, car, pilot = piloted(route=ring, level=ft.Level([ft.Plane(surface=surface)]))
        assert watch(world, 25, lambda pilot=pilot: abs(pilot.lane_error)).max() < 2.25
        assert 0.6 < car.speed / math.sqrt(4 * grip * 9.81 * 60) < 1


@pytest.mark.parametrize("hz", [30, 120])
@pytest.mark.parametrize("name", ["compact", "muscle", "bus", "scooter"])
def test_on_a_lane_it_keeps_to_the_middle_and_stops_at_the_end(name, hz):
    x = np.arange(0, 200.0)
    lane = ft.Route(np.column_stack([x, 12 * (1 - np.cos(x / 20))]))
    world, car = start(name, hz=hz)
    pilot = world.add_system(ft.Pilot(car, lane))
    errors = watch(world, 40, lambda: lane.locate(car.position[:2]).offset)
    assert np.abs(errors).max() < 0.3
    assert pilot.finished
    assert math.dist(car.position[:2], lane.points[-1, :2]) < 0.5
    assert car.ground_speed < 0.01


@pytest.mark.parametrize(("at", "heading"), [((20, 25), 1.5), ((50, -1), math.pi)])
def test_it_finds_its_route_from_elsewhere(at, heading):
    world, car, pilot = piloted(at=at, heading=heading)
    run(world, 40)
    assert pilot.finished
    assert car.position[:2] == pytest.approx((300, 0), abs=0.5)


def test_it_keeps_its_distance_behind_a_slower_vehicle_that_then_stops_dead():
    world, car, _ = piloted("sports", ft.Route([(0, 0), (2000, 0)]))
    bus = world.spawn("bus", (120, 0))
    bus.drive(throttle=0.3)

    def gap():
        return bus.position[0] - car.position[0] - 6 - 2.15

    assert 2 < watch(world, 30, gap).min() < 15
    assert car.speed == pytest.approx(bus.speed, abs=0.5)
    bus.drive(brake=1)
    assert watch(world, 6, gap).min() > 0.5
    assert car.ground_speed < 0.01


def test_it_waits_at_an_occupied_crossing_and_goes_on_when_it_clears():
    world, car, pilot = piloted()
    truck = world.spawn("box-truck", (100, 3), math.pi / 2)
    assert not run(world, 20)
    assert 90 < car.position[0] < 96.9
    assert car.ground_speed < 0.01
    truck.drive(throttle=1)
    assert not collisions(run(world, 25))
    assert pilot.finished


@pytest.mark.parametrize("head_start", range(-12, 13, 4))
def test_two_pilots_share_a_crossing(head_start):
    world, _, first = piloted(route=ft.Route([(0, 0), (160, 0)]), pace=0.3)
    other = world.spawn(at=(80, head_start - 80), heading=math.pi / 2)
    second = world.add_system(ft.Pilot(other, ft.Route([(80, -100), (80, 80)]), pace=0.3))
    assert not collisions(run(world, 45))
    assert first.finished
    assert second.finished


def test_it_takes_no_notice_of_other_groups_or_of_the_next_lane():
    arrivals = []
    for others in ([], [((100, 0), 1), ((150, 3.2), 0)]):
        world, _, pilot = piloted()
        for at, group in others:
            world.spawn(at=at, group=group)
        arrivals.append(time_until(world, lambda pilot=pilot: pilot.finished, 60))
    assert arrivals[0] == arrivals[1] < 60


def test_it_backs_out_when_it_is_stuck():
    level = ft.Level([ft.Plane(), ft.Box((10, 7), (12, 2, 3))])
    world, _, pilot = piloted(level=level, at=(10, 4), heading=math.pi / 2)
    run(world, 40)
    assert pilot.finished


def among_blocks(name, *blocks, width=7, seconds=60, lane=True):
    route = ft.Route([(0, 0), (300, 0)], width, width, lane=lane)
    world, car, pilot = piloted(name, route, ft.Level([ft.Plane(), *blocks]))
    assert not collisions(run(world, seconds))
    return car, pilot


@pytest.mark.parametrize("lane", [True, False])
@pytest.mark.parametrize("name", ["compact", "sports", "bus", "semi", "motorbike", "gt"])
def test_it_steers_through_a_chicane_of_blocks(name, lane):
    blocks = ft.Box((100, 2.5), (20, 9, 1)), ft.Box((200, -2.5), (2, 9, 5))
    assert among_blocks(name, *blocks, lane=lane)[1].finished


@pytest.mark.parametrize("name", ["compact", "sports", "bus", "gt"])
def test_it_stops_before_a_wall_across_the_road(name):
    car, pilot = among_blocks(name, ft.Box((201, 0), (2, 30, 1.2)), seconds=40)
    assert not pilot.finished
    assert car.ground_speed < 0.01
    assert 0.5 < 200 - car.position[0] - car.spec.length / 2 < 6


@pytest.mark.parametrize(("name", "fits"), [("compact", True), ("bus", False)])
def test_it_goes_under_a_beam_only_if_it_fits(name, fits):
    assert among_blocks(name, ft.Box((150, 0, 2.2), (4, 30, 1)))[1].finished == fits


def test_a_ramp_and_a_kerb_are_no_walls():
    parts = ft.Wedge((100, 0), (8, 20, 0.8)), ft.Box((200, 0), (10, 20, 0.15))
    world, _, pilot = piloted("offroader", level=ft.Level([ft.Plane(), *parts]))
    run(world, 60)
    assert pilot.finished


def test_a_racer_goes_round_a_block_at_the_start_of_the_lap():
    circuit = ft.load_level("circuit")
    blocks = ft.Box((25, -3), (3, 8, 2)), ft.Box((100, 3), (3, 8, 2))
    level = ft.Level([*circuit.parts, *blocks], spawns=circuit.spawns[10:], routes=circuit.routes)
    assert lap("sports", level)[1] < 0


@pytest.mark.parametrize("overtake", [False, True])
def test_a_mixed_field_races_without_a_crash(overtake):
    world = ft.World("circuit")
    names = ["van", "taxi", "compact", "suv", "sedan", "muscle", "buggy", "sports"]
    pilots = [
        world.add_system(ft.Pilot(world.spawn(name, spawn.at, spawn.heading), overtake=overtake))
        for name, spawn in zip(names, world.level.spawns, strict=False)
    ]
    assert not collisions(run(world, 120))
    assert min(pilot.progress for pilot in pilots) > 2 * pilots[0].route.length
    assert any(pilot.progress > pilots[0].progress for pilot in pilots) == overtake


@pytest.mark.parametrize("names", [("van", "sports"), ("bus", "compact"), ("semi", "motorbike")])
def test_a_faster_vehicle_passes_within_a_lap(names):
    world = ft.World("circuit")
    slow, fast = (
        world.add_system(ft.Pilot(world.spawn(name, spawn.at, spawn.heading), overtake=True))
        for name, spawn in zip(names, world.level.spawns[::6], strict=False)
    )
    assert not collisions(run(world, 30))
    assert fast.progress > slow.progress + 50


def test_a_racer_goes_round_a_stopped_car():
    world = ft.World("circuit")
    route = world.level.routes[0]
    for distance in (200, 420, 700, 950):
        world.spawn("van", route.sample(distance)[:2], float(route.headings(distance)))
    pilot = world.add_system(ft.Pilot(world.spawn("sports"), laps=1, overtake=True))
    assert not collisions(run(world, 70))
    assert pilot.finished


def test_intents_set_the_pace_and_an_expired_one_brakes_in_full():
    angles = np.linspace(0, math.tau, 400)
    world, car, pilot = piloted(
        route=ft.Route(
            np.column_stack([50 * np.sin(angles), 50 - 50 * np.cos(angles)]), closed=True, lane=True
        )
    )
    speeds = []
    for intent in ("cruise", "cautious", "stop", "cruise"):
        pilot.set_intent(intent, seconds=8)
        run(world, 7.9)
        speeds.append(car.ground_speed)
    assert speeds[0] > 10
    assert speeds == pytest.approx([speeds[0], speeds[0] / 2, 0, speeds[0]], abs=0.2)
    run(world, 0.2)
    assert (pilot.intent, car.controls.brake, car.controls.throttle) == (None, 1, 0)
    with pytest.raises(ft.InputError, match="did you mean 'cruise'"):
        pilot.set_intent("cruse")


def test_a_plan_for_an_open_road_is_slower_when_cautious():
    speeds = []
    for intent in ("cruise", "cautious"):
        world, car, pilot = piloted(route=ft.Route([(0, 0), (3000, 0)]))
        pilot.set_intent(intent)
        run(world, 15)
        speeds.append(car.speed)
    assert speeds[1] < 0.6 * speeds[0]


def test_pilots_rewind_save_and_record_with_their_world(tmp_path):
    world = ft.World("circuit")
    for name, spawn in zip(["bus", "sports", "taxi"], world.level.spawns, strict=False):
        world.add_system(ft.Pilot(world.spawn(name, spawn.at, spawn.heading), overtake=True))
    world.add_system(ft.Pilot(world.spawn(group=1), ft.Route([(0, 0), (50, 0)]))).set_intent("cautious", 6)
    run(world, 4)
    snapshot = world.snapshot()
    world.save(tmp_path / "race.save")
    with world.recording(tmp_path / "race.rec"):
        expected = hashes(world, 300)
    world.remove(world.vehicles[0])
    world.step(10)
    world.restore(snapshot)
    assert hashes(world, 300) == expected
    assert hashes(ft.World.load(tmp_path / "race.save"), 300) == expected
    assert ft.Recording(tmp_path / "race.rec").verify() == 300


def test_a_pilot_without_a_route_is_refused():
    with pytest.raises(ft.LevelError, match="no route"):
        ft.Pilot(start()[1])


def on_the_trail(gravity):
    world = ft.World("trail", gravity=gravity)
    car = world.spawn("offroader")
    return world, car, PilotRun(world, car)


def drive_until(world, pilot_run, condition):
    while not (condition() or pilot_run.is_over):
        assert not collisions(world.step())
        pilot_run.record_tick()


def assert_arrived(car, pilot_run):
    outcome = pilot_run.result()
    assert outcome.finished
    assert math.dist(car.position[:2], pilot_run.route.points[-1, :2]) < 0.5
    assert car.ground_speed < 0.3
    assert abs(car.roll) < 0.3
    assert np.abs(pilot_run.route.locate(np.array(pilot_run.trace)[:, :2]).offset).max() < 0.8
    assert outcome.off_road_s == 0


@pytest.mark.parametrize("gravity", [18, 9.81])
def test_the_offroader_drives_a_hard_trail(gravity):
    world, car, pilot_run = on_the_trail(gravity)
    samples = []
    drive_until(world, pilot_run, lambda: samples.append((car.position[2], car.wheels[0].suspension_length)))
    assert_arrived(car, pilot_run)
    elevation, suspension = np.ptp(samples, axis=0)
    assert elevation > 2
    assert suspension > 0.17
    assert pilot_run.result().max_pitch_deg > 25
    assert pilot_run.result().max_roll_deg > 15


def test_the_trail_has_no_hidden_plane_and_its_posts_do_not_collide():
    world = ft.World("trail")
    post = next(part for part in world.level.parts if getattr(part, "name", "") == "post")
    assert world.level.plane is None
    assert world.overlap(np.add(post.at, (0, 0, 0.9)), 0.2) == []


@pytest.mark.parametrize("gravity", [18, 9.81])
@pytest.mark.parametrize("before_ridge", [0, 3, -3, 26])
def test_it_holds_on_a_slope_for_a_minute_and_then_finishes(gravity, before_ridge):
    world, car, pilot_run = on_the_trail(gravity)
    place = pilot_run.route.locate(world.level.markers["ridge"].at).distance - before_ridge
    drive_until(world, pilot_run, lambda: pilot_run.pilot.progress > place)
    pilot_run.pilot.set_intent("cruise", seconds=0)
    run(world, 1)
    stop = car.position
    assert before_ridge == 0 or not is_upright(car)
    assert watch(world, 59, lambda: car.ground_speed).max() < 0.2
    assert math.dist(stop, car.position) < 0.5

    world.remove_system(pilot_run.pilot.name)
    heading = car.heading
    car.drive(brake=1, steer=1)
    run(world, 10)
    assert car.heading == pytest.approx(heading, abs=1e-3)
    resumed = PilotRun(world, car)
    drive_until(world, resumed, lambda: False)
    assert_arrived(car, resumed)


def test_rough_ground_slows_it_and_smooth_ground_does_not():
    x, y = np.meshgrid(np.arange(-150, 151) / 2, np.arange(-20, 21) / 2, indexing="ij")
    speeds = []
    for relief in (0.0, 0.25):
        level = ft.Level.from_heights(relief * np.sin(x) * np.cos(y) * (np.abs(x) < 20), 0.5)
        world, car, _ = piloted("offroader", ft.Route([(-70, 0), (70, 0)]), level, at=(-70, 0))
        time_until(world, lambda car=car: car.position[0] > -18, 30)
        speeds.append(car.speed)
    assert speeds[0] > max(15, 3 * speeds[1])


def on_a_straight(pace=1.0):
    world = ft.World()
    car = world.spawn("compact")
    return world, car, world.add_system(ft.Pilot(car, ft.Route([(0, 0), (5000, 0)]), pace=pace))


def test_a_new_pace_acts_from_the_next_tick():
    world, car, pilot = on_a_straight()
    run(world, 1)
    pilot.pace = 0.5
    run(world, 30)
    assert (pilot.pace, car.speed) == (0.5, pytest.approx(car.spec.top_speed / 2, rel=0.05))


def test_a_pace_rewinds_and_is_saved(tmp_path):
    world, _, pilot = on_a_straight(0.2)
    run(world, 2)
    pilot.pace = 0.3
    moment = world.snapshot()
    world.save(tmp_path / "a.save")
    run(world, 5)
    expected, pilot.pace = world.state_hash(), 1
    assert world.state_hash() != expected
    run(world, 1)
    world.restore(moment)
    for again in (world, ft.World.load(tmp_path / "a.save")):
        run(again, 5)
        assert (again.systems[pilot.name].pace, again.state_hash()) == (0.3, expected)


def test_a_pilot_s_state_without_a_pace_keeps_the_one_it_was_made_with():
    pilot = on_a_straight(0.7)[2]
    pilot.state = {name: value for name, value in pilot.state.items() if name != "pace"}
    assert pilot.pace == 0.7


def test_a_setting_that_would_do_nothing_is_refused():
    pilot = on_a_straight()[2]
    for pace in (0, 3, math.nan, "fast"):
        with pytest.raises(ft.InputError, match="pace"):
            pilot.pace = pace
    for name in ("laps", "overtake", "route", "intent", "pase"):
        with pytest.raises(AttributeError, match=name):
            setattr(pilot, name, 1)
    assert pilot.pace == 1
