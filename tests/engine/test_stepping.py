"""However a crash is stepped, copied or timed, it comes out the same."""

import copy
import itertools
import math
import multiprocessing
import pickle

import numpy as np
import pytest
from proving_ground import G, collisions, hashes, hills, in_solver, run, start
from pytest import approx

import fishtail as ft
from fishtail.world.scene_memory import SceneMemory


def pile_up():
    world = ft.World()
    for number, name in enumerate(["sedan", "gt", "van", "taxi", "semi"]):
        angle = number * math.tau / 5
        world.spawn(name, (-12 * math.cos(angle), -12 * math.sin(angle)), angle, 12).drive(throttle=0.5)
    for height, shape in enumerate(["box", "barrel", "box", "cone"]):
        world.add_prop((0, 0, 0.5 + height), shape=shape)
    return world


def downpour():
    """Poles that fall crosswise, and lie side by side, have more pairs than a world has room for at first."""
    world = ft.World()
    for layer, place in itertools.product(range(4), range(50)):
        aside, is_across = 0.21 * place - 5, layer % 2
        at = (aside * is_across, aside * (not is_across), 0.1 + 0.6 * layer)
        world.add_prop(at, (11, 0.2, 0.2), heading=is_across * math.pi / 2)
    return world


@pytest.fixture
def growths(monkeypatch):
    """The stage at which the tick ran out of room, each time that it did."""
    stages, grow = [], SceneMemory.grow
    monkeypatch.setattr(
        SceneMemory, "grow", lambda memory, index, stage: (stages.append(stage), grow(memory, index, stage))
    )
    return stages


def test_ten_seconds_of_a_crash_are_one_call_of_the_kernel():
    world, calls = pile_up(), []
    world.step()
    run_ticks = world._simulation._run_ticks
    world._simulation._run_ticks = lambda *arguments: calls.append(1) or run_ticks(*arguments)
    hits = collisions(world.step(600))
    assert any(0 < max(hit.ids) <= 5 and min(hit.ids) for hit in hits)
    assert (len(calls), world.tick) == (1, 601)


def test_a_profile_names_the_stages_and_ends_where_a_step_does():
    timed, plain = pile_up(), pile_up()
    times = timed.profile(120)
    assert collisions(plain.step(120))
    assert list(times) == [
        "controls",
        "vehicles",
        "broad phase",
        "narrow phase",
        "solve",
        "integrate",
        "events",
    ]
    assert min(times.values()) >= 0 < sum(times.values())
    assert timed.state_hash() == plain.state_hash()
    assert timed.step(60) == plain.step(60)


@pytest.mark.parametrize("tick", [50, 60, 150])
def test_a_world_that_is_copied_while_cars_touch_goes_on_bit_for_bit(tick, tmp_path):
    world, used = pile_up(), downpour()
    world.step(tick)
    used.step(5)
    assert in_solver(world) >= 4
    moment = world.snapshot()
    world.save(tmp_path / "crash.save")
    expected = hashes(world, 90)
    world.restore(moment)
    used.restore(bytes(moment))
    for each in (world, used, ft.World.load(tmp_path / "crash.save")):
        assert hashes(each, 90) == expected


@pytest.mark.skipif("fork" not in multiprocessing.get_all_start_methods(), reason="needs fork")
@pytest.mark.filterwarnings("ignore:.*use of fork")
def test_a_process_that_is_forked_while_cars_touch_gets_its_parent_s_result():
    world, context = pile_up(), multiprocessing.get_context("fork")
    world.step(60)
    assert in_solver(world) >= 4
    receiver, sender = context.Pipe(duplex=False)
    child = context.Process(target=lambda: sender.send(hashes(world, 90)), daemon=True)
    child.start()
    assert receiver.poll(60)
    assert receiver.recv() == hashes(world, 90)
    child.join()


def test_tables_that_grow_within_a_step_change_nothing(growths):
    at_once, by_ticks, timed = downpour(), downpour(), downpour()
    moment, events = at_once.snapshot(), at_once.step()
    growths.clear()
    events += at_once.step(59)
    assert growths
    assert [event for _ in range(60) for event in by_ticks.step()] == events
    timed.profile(60)
    assert at_once.state_hash() == by_ticks.state_hash() == timed.state_hash()
    at_once.restore(moment)
    growths.clear()
    assert (at_once.step(60), at_once.state_hash(), growths) == (events, by_ticks.state_hash(), [])


@pytest.mark.parametrize("copier", [copy.deepcopy, lambda batch: pickle.loads(pickle.dumps(batch))])
def test_a_copy_of_a_batch_goes_on_bit_for_bit_and_on_its_own(copier):
    def drive_on(batch):
        batch.step(30)
        batch.reset([1], at=(5, 5), speed=8, specs="van")
        batch.controls.steer = -0.2
        batch.step(30)
        state = batch.state
        columns = (state.position, state.orientation, state.velocity, state.wheels.load, batch.stopped)
        return batch.tick, [spec.name for spec in batch.specs], [column.tobytes() for column in columns]

    batch = ft.Batch("muscle", 4, ft.Level.from_heights(hills(), 2.0))
    batch.reset([0, 1, 2], at=[(0, 0), (9, 0), (0, 9)], speed=10, specs=["semi", "gt", "scooter"])
    batch.controls.throttle, batch.controls.steer = 0.6, np.linspace(-0.3, 0.3, 4)
    batch.step(40)
    twin, places = copier(batch), batch.state.position.copy()
    expected = drive_on(batch)
    assert np.array_equal(twin.state.position, places)
    assert drive_on(twin) == expected


@pytest.mark.parametrize("hz", [30, 60, 240])
@pytest.mark.parametrize("name", ["sedan", "van", "gt"])
def test_a_car_with_crates_on_its_roof_settles_and_bears_their_weight(name, hz):
    world, car = start(name, hz=hz)
    car.drive(brake=1)
    run(world, 2)
    unladen, middle = (
        sum(wheel.load for wheel in car.wheels),
        (car.spec.cabin.front + car.spec.cabin.rear) / 2,
    )
    roof = world.raycast((middle, 0, 9), (0, 0, -1)).point[2]
    starts = [(middle, 0, roof + 0.3 + 0.52 * level) for level in range(3)]
    crates = [world.add_prop(at, (0.5, 0.5, 0.5), 30) for at in starts]
    run(world, 6)
    assert not run(world, 4)
    assert max(np.linalg.norm(body.velocity) for body in (car, *crates)) < 0.005
    assert np.abs(np.array([crate.position for crate in crates]) - starts).max() < 0.15
    assert sum(wheel.load for wheel in car.wheels) - unladen == approx(3 * 30 * G, rel=0.02)
