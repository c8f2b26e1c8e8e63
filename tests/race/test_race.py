"""The start, laps, places, penalties and resets of a race."""

import math

import numpy as np
import pytest
from proving_ground import collisions, hashes, run

import fishtail as ft

RADIUS = 100.0
RING = ft.Route(
    [(RADIUS * math.sin(a), RADIUS * (1 - math.cos(a))) for a in np.radians(range(360))], 6, 6, closed=True
)


def field(level="circuit", vehicle="sports", paces=(1, 0.9, 0.8), laps=2, hz=60, **options):
    world = ft.World(level, hz)
    cars = [world.spawn(vehicle) for _ in paces]
    race = world.add_system(ft.Race(cars, laps=laps, grid=True, **options))
    for car, pace in zip(cars, paces, strict=True):
        if pace:
            world.add_system(ft.Pilot(car, racing=True, pace=pace))
    return world, cars, race


def carried(world, moves, seconds):
    """Carry each car round the ring at its steady speed, so that every time is known."""
    events = []
    for _ in range(round(seconds * world.hz)):
        for car, speed in moves.items():
            angle = math.atan2(car.position[0], RADIUS - car.position[1]) + speed / RADIUS / world.hz
            car.place((RADIUS * math.sin(angle), RADIUS * (1 - math.cos(angle))), angle)
        events += world.step()
    return events


def on_the_ring(count=1, hz=60, **options):
    world = ft.World(hz=hz)
    cars = [world.spawn("sports", at=(0, 0), group=number + 1) for number in range(count)]
    return world, cars, world.add_system(ft.Race(cars, RING, **options))


def of(events, kind):
    return [event for event in events if isinstance(event, kind)]


@pytest.mark.parametrize("vehicle", ["sports", "gt", "bus"])
def test_nobody_moves_before_the_start(vehicle):
    world, cars, race = field(vehicle=vehicle, paces=(1, 1, 1, 0), countdown=3)
    cars[-1].drive(throttle=1)
    assert not of(run(world, 3), ft.RaceStarted)
    assert world.state.ground_speed.max() < 0.05
    assert (race.time, race.standings) == (0, cars)
    assert len(of(run(world, 1.5), ft.RaceStarted)) == 1
    assert min(car.speed for car in cars) > 0.5


@pytest.mark.parametrize("hz", [30, 60, 240])
def test_laps_and_sectors_are_timed_between_ticks(hz):
    world, (car,), race = on_the_ring(hz=hz, laps=2, sectors=4)
    lap = math.tau * RADIUS / 97
    events = carried(world, {car: 97}, 2 * lap + 1)
    assert race.lap_times(car) == pytest.approx([lap, lap], abs=2e-3)
    assert np.ravel(race.sector_times(car)) == pytest.approx([lap / 4] * 8, abs=2e-3)
    assert [(each.lap, each.sector) for each in of(events, ft.SectorCompleted)] == [
        (lap, sector) for lap in (1, 2) for sector in (1, 2, 3, 4)
    ]
    assert [each.time for each in of(events, ft.LapCompleted)] == race.lap_times(car)
    assert [each.time for each in of(events, ft.RaceFinished)] == [race.status(car).finish_time]
    assert race.finished


def test_a_gap_is_the_time_since_the_leader_was_there():
    world, (slow, fast), race = on_the_ring(2, laps=2)
    carried(world, {slow: 60, fast: 80}, 10)
    assert race.standings == [fast, slow]
    assert race.status(slow)[:5] == pytest.approx((2, 1, 3, 600, 10 - 600 / 80), abs=0.05)
    carried(world, {slow: 60, fast: 80}, 12)
    assert race.status(slow).gap == pytest.approx(2 * RING.length * (1 / 60 - 1 / 80), abs=0.01)


def test_the_wrong_way_is_reported_and_crossing_the_line_back_and_forth_is_no_lap():
    world, (car,), race = on_the_ring()
    assert [each.id for each in of(carried(world, {car: -20}, 3), ft.WrongWay)] == [car.id]
    assert race.status(car).wrong_way
    assert not of(carried(world, {car: 20}, 6), (ft.LapCompleted, ft.SectorCompleted))
    assert not race.status(car).wrong_way


def test_a_cut_corner_costs_more_than_it_gained():
    world = ft.World()
    route = ft.Route(
        [
            (0, 0),
            *((100 + 5 * math.sin(a), 5 - 5 * math.cos(a)) for a in np.linspace(0, math.pi / 2, 9)),
            (105, 150),
        ],
        3,
        3,
    )
    car = world.spawn("compact", at=(0, 0))
    race = world.add_system(ft.Race([car], route))
    way, events = ft.Route([(0, 0), (85, 0), (105, 20), (105, 150)]), []
    for along in np.arange(0, way.length, 15 / 60):
        car.place(way.sample(along)[:2], float(way.headings(along)))
        events += world.step()
    (cut,) = of(events, ft.CornerCut)
    # It is off the road once its whole width is, and until then its slant is lost distance.
    slant = 2 * (3 + car.spec.width / 2) * (math.sqrt(2) - 1)
    assert cut.gained == pytest.approx(route.length - way.length + slant, abs=0.5)
    assert race.lap_times(car)[0] > route.length / 15


def test_a_leap_does_not_count_and_a_reset_returns_to_the_road():
    world, (car,), race = field(paces=(1,))
    run(world, 10)
    world.remove_system(f"pilot-{car.id}")
    left_at = race.status(car).progress
    car.place(race.route.sample(left_at + 500)[:2])
    run(world, 1)
    assert (race.status(car).off_course, race.status(car).progress) == (True, left_at)
    car.reset()
    world.step()
    assert race.route.locate(car.position) == pytest.approx((left_at, 0), abs=0.1)
    assert not race.status(car).off_course


def test_a_cone_that_is_hit_costs_two_seconds_once():
    cones = [ft.LevelProp((30, y), (0.3, 0.3, 0.5), 1, shape="cone") for y in (0, 3)]
    world = ft.World(ft.Level([ft.Plane()], props=cones))
    car = world.spawn("sports", at=(0, 0))
    race = world.add_system(ft.Race([car], ft.Route([(0, 0), (200, 0)])))
    car.drive(throttle=1)
    events = run(world, 10)
    assert [(each.id, each.penalty) for each in of(events, ft.ConeDown)] == [(car.id, 2)]
    assert race.lap_times(car)[0] == pytest.approx(sum(race.sector_times(car)[0]) + 2)


def test_a_race_rewinds_and_saves(tmp_path):
    world, cars, race = field(laps=1)
    run(world, 12)
    snapshot = world.snapshot()
    world.save(tmp_path / "race.save")
    expected, times = hashes(world, 1500), [race.lap_times(car) for car in cars]
    assert race.finished
    world.restore(snapshot)
    assert not race.finished
    for each in (world, ft.World.load(tmp_path / "race.save")):
        assert hashes(each, 1500) == expected
        assert [each.systems["race"].lap_times(car) for car in each.vehicles] == times


def test_a_car_that_is_removed_leaves_the_standings():
    world, cars, race = field(laps=1)
    world.remove(cars[0])
    run(world, 40)
    assert (race.finished, race.standings) == (True, cars[1:])


def test_long_vehicles_get_room_on_the_grid():
    world, cars, _ = field(vehicle="semi", paces=(0,) * 4)
    for car in cars:
        world.add_system(ft.Pilot(car))
    assert not collisions(run(world, 20))


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"level": "flat"}, "no route"),
        ({"paces": (0,) * 500}, "has room for"),
        ({"paces": ()}, "a list of vehicles"),
        ({"laps": 0}, "laps"),
        ({"sectors": 1.5}, "sectors"),
        ({"countdown": math.nan}, "countdown"),
        ({"level": "trail", "laps": 2}, "is open"),
    ],
)
def test_a_race_that_cannot_be_held_is_refused(options, message):
    with pytest.raises(ft.InputError, match=message):
        field(**options)
