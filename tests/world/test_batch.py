"""Many independent vehicles: each row is the car that a world would have, until its body touches."""

import math
import multiprocessing
import threading
import tracemalloc
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
from proving_ground import CLASSES, hills, in_solver, rotate

import fishtail as ft
from fishtail.compute.threads import run_together
from fishtail.spec.shapes import hull_of

READINGS = ("position", "orientation", "velocity", "angular_velocity", "steering", "boost_meter", "grip_rear")
HILLS = ft.Level.from_heights(hills(161), 2.0)


def readings(state, row=slice(None)):
    wheels = state.wheels
    columns = [getattr(state, name) for name in READINGS] + [wheels.load.sum(axis=1), wheels.spin_angle[:, 0]]
    return b"".join(np.ascontiguousarray(column[row]).tobytes() for column in columns)


def shake(controls, random, rows):
    """Random controls. Returned, for a world to be given the same."""
    values = {
        "throttle": random.uniform(-0.3, 1, rows),
        "steer": random.uniform(-0.7, 0.7, rows),
        "handbrake": random.random(rows) < 0.1,
        "boost": random.random(rows) < 0.2,
    }
    for name, value in values.items():
        setattr(controls, name, value)
    return values


def driven(threads, rows=300, seed=3):
    random, batch = np.random.default_rng(seed), ft.Batch("muscle", rows, HILLS, threads=threads)
    for _ in range(8):
        chosen = random.random(rows) < 0.3
        count = chosen.sum()
        specs = random.choice(["semi", "scooter", "buggy"], count).tolist()
        batch.reset(chosen, at=random.uniform(-60, 60, (count, 2)), speed=10, specs=specs)
        shake(batch.controls, random, rows)
        batch.step(20)
    return readings(batch.state) + batch.stopped.tobytes()


def wall_level(gap=20.0, thickness=1.0):
    return ft.Level([ft.Plane(), ft.Box((gap + thickness / 2, 0), (thickness, 40, 3))])


@pytest.mark.parametrize(("level", "hz"), [("flat", 60), (HILLS, 120)], ids=["flat", "hills"])
def test_every_class_matches_a_world_bit_for_bit_until_it_touches(level, hz):
    random, count = np.random.default_rng(1), len(CLASSES)
    places, headings = random.uniform(-40, 40, (count, 2)), random.uniform(-3, 3, count)
    batch, worlds = ft.Batch(CLASSES, level=level, hz=hz), [ft.World(level, hz) for _ in CLASSES]
    shake(batch.controls, random, count)
    batch.step(50)  # A reset must leave nothing of this.
    dials = random.choice([0, 0.5, 1], count)
    batch.reset(at=places, heading=headings, speed=4, assist=dials)
    for world, name, at, heading, dial in zip(worlds, CLASSES, places, headings, dials, strict=True):
        world.spawn(name, at, heading, 4, assist=dial)
    compared = np.zeros(count, int)
    for turn in range(12):
        controls = shake(batch.controls, random, count)
        batch.step(20)
        for row in np.flatnonzero(compared == turn):
            world, touched = worlds[row], False
            world.vehicles[0].drive(**{name: value[row].item() for name, value in controls.items()})
            for _ in range(20):
                world.step()
                touched |= in_solver(world) > 0
            if not touched:
                assert readings(world.state, 0)[:-16] == readings(batch.state, row)[:-16], CLASSES[row]
                loads = world.state.wheels.load[0]
                assert (batch.state.wheels.load[row, : len(loads)] == loads).all()
                assert not batch.stopped[row]
                compared[row] += 1
    assert (compared == 12).mean() > 0.6
    assert compared[CLASSES.index("semi")] > 2


def test_the_thread_count_changes_nothing():
    assert driven(1) == driven(2) == driven(7)


def test_batches_in_several_threads_share_the_helpers():
    with ThreadPoolExecutor(3) as pool:
        assert list(pool.map(driven, (2, 3, 2))) == [driven(1)] * 3


def test_a_helper_s_error_reaches_the_caller_and_the_helper_lives_on():
    begun = threading.Event()

    def work(thread):
        if not thread:
            assert begun.wait(60)
        else:
            begun.set()
            raise OverflowError

    for _ in range(2):
        begun.clear()
        with pytest.raises(OverflowError):
            run_together(work, 2)


def test_a_forked_child_steps_on_threads_of_its_own():
    expected = driven(2)
    with multiprocessing.get_context("fork").Pool(1) as pool:
        assert pool.apply_async(driven, (2,)).get(timeout=120) == expected
    assert driven(2) == expected


def test_a_row_stops_where_its_nose_meets_a_wall_and_the_others_drive_on():
    batch = ft.Batch("compact", 2, wall_level())
    batch.reset(at=(0, 0), heading=[0, math.pi], speed=10)
    batch.controls.throttle = 0.3
    assert batch.step(200).tolist() == [0]
    assert batch.stopped.tolist() == [True, False]
    nose = batch.state.position[0, 0] + batch.specs[0].length / 2
    assert 20 - 0.01 < nose < 20.3
    frozen = readings(batch.state, 0)
    assert batch.step(30).tolist() == []
    assert readings(batch.state, 0) == frozen
    assert batch.state.speed[0] == 0 < batch.state.speed[1]
    batch.reset(batch.stopped)
    assert not batch.stopped.any()


def test_nearness_alone_stops_none():
    spec = ft.load_vehicle("sports")
    batch = ft.Batch(spec, 2, wall_level())
    beside = 20 - spec.width / 2
    batch.reset(at=[(beside - 0.002, -19), (beside + 0.002, -19)], heading=math.pi / 2, speed=30)
    batch.step(60)
    assert batch.stopped.tolist() == [False, True]
    assert batch.state.position[0, 1] > 5


def test_a_bonnet_fits_under_a_beam_that_the_box_round_the_hull_would_meet():
    spec = ft.load_vehicle("compact")
    bonnet = spec.clearance + spec.height
    beam = ft.Box((spec.length / 2 + 4.9, 0, bonnet + 0.3), (10, 10, 1))
    batch = ft.Batch(spec, 1, ft.Level([ft.Plane(), beam]))
    batch.step(30)
    assert not batch.stopped[0]
    batch.controls.throttle = 0.2
    batch.step(120)
    assert batch.stopped[0]


def test_no_speed_passes_a_thin_wall():
    batch = ft.Batch("scooter", 50, wall_level(gap=60, thickness=0.01), hz=10)
    batch.reset(at=(0, 0), speed=np.linspace(50, 300, 50))
    batch.step(30)
    assert batch.stopped.all()
    assert np.abs(batch.state.position[:, 0] - 60).max() < 1.5


def test_a_trailer_that_touches_stops_its_row():
    semi = ft.load_vehicle("semi")
    post = ft.Box((-8, semi.trailer.width / 2 + 0.45), (1, 1, 3))
    batch = ft.Batch(semi, 2, ft.Level([ft.Plane(), post]))
    batch.reset(at=[(0, 0), (0, -0.1)])
    assert batch.step().tolist() == [0]


def test_a_dropped_car_stops_only_if_its_hull_reaches_the_ground():
    spec, count = ft.load_vehicle("sports"), 8
    batch = ft.Batch(spec, count, hz=240)
    batch.reset(at=np.column_stack([np.zeros((count, 2)), np.geomspace(0.6, 30, count)]))
    lowest = np.full(count, np.inf)
    for _ in range(700):
        batch.step()
        poses = zip(batch.state.orientation, batch.state.position, strict=True)
        heights = [(rotate(turn, np.array(hull_of(spec))) + at)[:, 2].min() for turn, at in poses]
        lowest = np.minimum(lowest, heights)
    assert (batch.stopped == (lowest <= 0)).all()
    assert not batch.stopped[0]


def test_a_larger_vehicle_makes_room_without_disturbing_the_rest():
    plain, grown = ft.Batch("sedan", 3), ft.Batch("sedan", 3)
    throttle = grown.controls.throttle
    for batch in (plain, grown):
        batch.controls.throttle, batch.controls.steer = 1, 0.3
        batch.step(30)
    grown.reset([1], specs="semi", at=(5, 5))
    assert throttle.tolist() == [1, 0, 1]
    throttle[1] = 1
    for batch in (plain, grown):
        batch.step(60)
    assert (plain.state.position[[0, 2]] == grown.state.position[[0, 2]]).all()
    assert [spec.name for spec in grown.specs] == ["sedan", "semi", "sedan"]
    assert grown.state.speed[1] > 0.5


def test_the_first_sim_vehicle_can_join_a_running_batch():
    late, early = ft.Batch("van", 2), ft.Batch(["van", "gt"])
    for batch in (late, early):
        batch.controls.throttle = 1
        batch.step(10)
        batch.reset(1, speed=5, specs="gt")
        batch.controls.throttle = 1
        batch.step(60)
    assert readings(late.state) == readings(early.state)
    assert late.state.speed[1] > 8


def test_rays_meet_the_level_and_no_vehicle():
    batch = ft.Batch("bus", 2, wall_level())
    hits = batch.raycast((-30, 0, 1), [(1, 0, 0), (-1, 0, 0)], 100)
    assert hits.distance.tolist() == [50, math.inf]


@pytest.mark.parametrize(
    ("change", "named"),
    [
        (lambda b: b.reset([0, 4]), "rows must be from 0 to 3"),
        (lambda b: b.reset([0.5]), "rows must be whole"),
        (lambda b: b.reset([True, False]), "mask"),
        (lambda b: b.reset([0, 1], at=np.zeros((3, 2))), "at takes one point or 2"),
        (lambda b: b.reset([0, 1], at=[(0, 0), (900, 0)], specs="bus"), r"no ground at \(900, 0\)"),
        (lambda b: b.reset(heading=[0, 0, math.nan, 0]), r"heading\[2\]"),
        (lambda b: b.reset(speed=[1, 2]), "speed takes one number or 4"),
        (lambda b: b.reset([0, 1], specs=["bus", "buss"]), r"specs\[1\]: unknown vehicle"),
        (lambda b: b.reset(specs=["bus", "van"]), "specs takes one vehicle or 4"),
        (lambda b: setattr(b.controls, "steer", [1, 2]), "controls.steer takes"),
        (lambda b: (b.controls.brake.__setitem__(2, math.nan), b.step()), r"controls.brake\[2\]"),
        (lambda b: b.reset(assist=[0, 0, 2, 0]), "assist must be from 0 to 1"),
        (lambda b: b.step(-1), "ticks"),
    ],
)
def test_a_refusal_names_its_cause_and_changes_nothing(change, named):
    batch, twin = (ft.Batch("compact", 4, HILLS) for _ in range(2))
    for each in (batch, twin):
        each.controls.throttle, each.controls.brake = 1, 0.1
        each.step(10)
    with pytest.raises(ft.InputError, match=named):
        change(batch)
    batch.step(10)
    twin.step(10)
    assert (readings(batch.state), batch.specs, batch.tick) == (readings(twin.state), twin.specs, 20)


@pytest.mark.parametrize("arguments", [("compact", 0), ("compact", 10**9), ([], None), (["van", "bus"], 3)])
def test_a_count_that_cannot_be_is_refused(arguments):
    with pytest.raises(ft.InputError, match=r"^(n must|specs takes)"):
        ft.Batch(*arguments)


@pytest.mark.parametrize("name", ["sedan", "gt"])
def test_a_row_takes_under_4_kb(name):
    ft.Batch(name, 600).step()
    tracemalloc.start()
    ft.Batch(name, 20_000).step()
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak / 20_000 < 4000


def test_rows_keep_their_own_sim_specs_while_others_come_and_go():
    random, gt = np.random.default_rng(4), ft.load_vehicle("gt")
    specs = ["sedan", "electric", *(gt.replace(mass=mass) for mass in range(1000, 2000, 25))]
    batch = ft.Batch("sedan", 6)
    for _ in range(40):
        rows = np.flatnonzero(random.random(6) < 0.4)
        if len(rows):
            batch.reset(rows, specs=[specs[i] for i in random.integers(len(specs), size=len(rows))])
        fresh = ft.Batch(batch.specs)
        for each in (batch, fresh):
            each.reset(speed=10)
            each.controls.throttle, each.controls.steer = 1, 0.5
            each.step(5)
        assert readings(batch.state) == readings(fresh.state)
    assert len(batch._store.sim_params.rows) <= 18
