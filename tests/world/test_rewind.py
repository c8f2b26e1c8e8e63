"""Snapshots, saves and recordings: exact, and safe against damage."""

import copy
import dataclasses
import math
import subprocess
import sys

import numpy as np
import pytest
from numpy.lib.recfunctions import repack_fields
from proving_ground import CLASSES, collisions, hashes, hills, hull_points, in_solver, run, start

import fishtail as ft
from fishtail.common import container
from fishtail.common.packing import encode
from fishtail.world.files.migrations import FORMAT_VERSION
from fishtail.world.files.saves import read_save, write_save


def mayhem():
    """Mid-crash and mid-drift, with a flat, a trailer, props, a platform, a zone and a kept request."""
    world = ft.World("town", seed=7)
    semi, taxi = world.spawn("semi", (-20, 0), speed=15), world.spawn("taxi", (-2, 0), math.pi / 2)
    drifter = world.spawn("muscle", (0, -30), speed=12)
    world.add_prop((3, 0))
    world.add_prop((5, 1), shape="ball")
    world.add_platform((14, -3), (4, 4, 1), velocity=(-1, 0, 0))
    world.add_zone("plaza", (0, 0), (10, 10))
    semi.drive(throttle=1, steer=0.05)
    drifter.set_flat(2)
    drifter.drive(throttle=1, steer=1, boost=True)
    while not any(taxi.id in event.ids for event in collisions(world.step())):
        pass
    bystander = world.spawn(at=(-100, 12))
    bystander.reset()
    bystander.change_class("bus")
    assert in_solver(world) >= 3
    return world


def continued_elsewhere(opening, path):
    code = (
        f"import sys, fishtail as ft\n{opening}\nfor _ in range(600): world.step(); print(world.state_hash())"
    )
    return subprocess.check_output([sys.executable, "-c", code, path], text=True).split()


def test_a_snapshot_replays_hash_for_hash_as_often_as_wanted():
    world = mayhem()
    snapshot, expected = world.snapshot(), hashes(world, 600)
    assert len(set(expected)) == 600
    for source in (snapshot, bytes(snapshot), snapshot):
        world.restore(source)
        assert hashes(world, 600) == expected


def test_events_repeat_and_taking_snapshots_changes_nothing():
    plain, rewound, events = mayhem(), mayhem(), []
    for _ in range(150):
        rewound.restore(rewound.snapshot())
        events += rewound.step()
    assert events == plain.step(150)
    assert rewound.state_hash() == plain.state_hash()


def test_bytes_and_saves_go_on_exactly_in_a_new_process(tmp_path):
    world = mayhem()
    (tmp_path / "moment").write_bytes(bytes(world.snapshot()))
    world.save(tmp_path / "game.save")
    expected = hashes(world, 600)
    from_bytes = "world = ft.World('town'); world.restore(open(sys.argv[1], 'rb').read())"
    assert continued_elsewhere(from_bytes, tmp_path / "moment") == expected
    assert continued_elsewhere("world = ft.World.load(sys.argv[1])", tmp_path / "game.save") == expected


def test_a_restore_revives_removed_handles_and_voids_newer_ones():
    world, old = start("semi")
    old.drive(throttle=0.5)
    trailer, snapshot, lucky = old.trailer, world.snapshot(), world.random.random()
    world.remove(old)
    newer = world.spawn("bus")
    world.restore(snapshot)
    assert (old.controls.throttle, trailer.exists, world.random.random()) == (0.5, True, lucky)
    namesake = world.spawn("taxi", (0, 20))
    assert namesake.id == newer.id
    with pytest.raises(ft.HandleError, match="restored"):
        newer.drive(throttle=1)


def test_the_hash_sees_everything_that_the_future_depends_on():
    changes = [
        lambda world, car: None,
        lambda world, car: car.drive(steer=1e-9),
        lambda world, car: car.set_flat(0),
        lambda world, car: car.set_pursuit(),
        lambda world, car: car.set_spec(car.spec.replace(friction=3.9)),
        lambda world, car: car.reset(),
        lambda world, car: world.random.random(),
        lambda world, car: world.add_zone("z", (9, 9), (1, 1)),
    ]
    seen = set()
    for change in changes + changes:
        world, car = start()
        change(world, car)
        seen.add(world.state_hash())
    assert len(seen) == len(changes)


@pytest.mark.parametrize("other", [{"level": "town"}, {"hz": 30}, {"gravity": 5}])
def test_a_snapshot_of_another_kind_of_world_is_refused(other):
    world = ft.World(**other)
    assert world.compatibility_id != ft.World().compatibility_id == ft.World(seed=3).compatibility_id
    with pytest.raises(ft.InputError, match="another level, hz, gravity or build"):
        world.restore(bytes(ft.World().snapshot()))


@pytest.mark.parametrize("name", CLASSES)
def test_random_controls_never_break_a_vehicle(name):
    seed = CLASSES.index(name)
    random = np.random.default_rng(seed)
    walls = [
        ft.Box((x, y), (100 if y else 2, 100 if x else 2, 30))
        for x, y in ((50, 0), (-50, 0), (0, 50), (0, -50))
    ]
    level = ft.Level([ft.Heights(hills(161, relief=1.5), 2.0), ft.Wedge((20, 20, -1), (12, 9, 4)), *walls])
    world, _ = start(name, level=level, hz=[30, 60, 120][seed % 3])
    world.spawn(CLASSES[random.integers(len(CLASSES))], (0, -20))
    world.add_prop((12, 0))
    plan = random.uniform(-1, 1, (40, 2, 6))

    def drive(moves):
        for move in moves:
            for car, (throttle, steer, *rest) in zip(world.vehicles, move, strict=True):
                car.drive(
                    np.sign(throttle + 0.5), steer, rest[0] > 0.8, rest[1] > 0.6, rest[2] > 0, rest[3] > 0.7
                )
            run(world, 0.5)
            for car in world.vehicles:
                assert np.isfinite(np.hstack([car.position, car.velocity, car.angular_velocity])).all()
                corners = hull_points(car)
                assert (
                    corners[:, 2] > 1.5 * np.sin(corners[:, 0] / 11) * np.cos(corners[:, 1] / 13) - 0.1
                ).all()
            yield world.state_hash()

    list(drive(plan[:20]))
    snapshot, expected = world.snapshot(), list(drive(plan[20:]))
    world.restore(snapshot)
    assert list(drive(plan[20:])) == expected


@dataclasses.dataclass
class Tally:
    crashes: int = 0
    trail: tuple[float, ...] = ()
    gusts: np.ndarray = dataclasses.field(default_factory=lambda: np.zeros(2))


class Wind:
    def __init__(self):
        self.state = Tally()

    def before(self, world):
        self.state.gusts += world.random.normal(0, 5, 2)
        world.vehicles[0].apply_impulse(self.state.gusts)

    def after(self, world, events):
        self.state.crashes += len(collisions(events))
        self.state.trail = (*self.state.trail[-3:], world.vehicles[0].speed)


def test_a_systems_state_rewinds_and_is_saved_with_its_types(tmp_path):
    world = mayhem()
    wind = world.add_system(Wind(), name="wind")
    run(world, 0.2)
    snapshot, before = world.snapshot(), wind.state.trail
    world.save(tmp_path / "game.save")
    expected = hashes(world, 60)
    world.remove_system("wind")
    world.restore(snapshot)
    assert (world.systems, wind.state.trail) == ({"wind": wind}, before)
    assert hashes(world, 60) == expected
    for systems in ({"wind": Wind()}, [Wind()]):
        assert hashes(ft.World.load(tmp_path / "game.save", systems=systems), 60) == expected
    with pytest.raises(ft.FileError, match="needs the system 'wind'"):
        ft.World.load(tmp_path / "game.save")
    wind.state.crashes += 1
    assert world.state_hash() != expected[-1]


def test_older_system_state_is_upgraded_or_refused(tmp_path):
    class Old:
        def __init__(self):
            self.state = {"score": 3}

    class New:
        state_version = 2

        def __init__(self):
            self.state = {"points": 0}

    world = ft.World()
    world.add_system(Old(), name="score")
    world.save(tmp_path / "game.save")
    with pytest.raises(ft.FileError, match="upgrade_state"):
        ft.World.load(tmp_path / "game.save", {"score": New()})
    New.upgrade_state = lambda self, state, version: {"points": state["score"] * 10}
    assert ft.World.load(tmp_path / "game.save", {"score": New()}).systems["score"].state == {"points": 30}


def test_systems_run_in_order_and_the_servers_only_where_it_is_authoritative():
    calls = []

    class Note:
        def __init__(self, name):
            self.name = name

        def before(self, world):
            calls.append((self.name, world.tick))

        def after(self, world, events):
            calls.append((self.name.upper(), world.tick))

    world = ft.World()
    world.add_system(Note("a"), server_only=True)
    world.add_system(Note("b"))
    world.step()
    world.authoritative = False
    world.step()
    assert calls == [("a", 0), ("b", 0), ("A", 1), ("B", 1), ("b", 1), ("B", 2)]
    with pytest.raises(ft.InputError, match="already a system named 'b'"):
        world.add_system(Note("b"))


def test_state_that_cannot_be_stored_is_refused_when_the_system_is_added():
    wind = Wind()
    wind.state = object()
    with pytest.raises(ft.InputError, match="cannot be stored"):
        ft.World().add_system(wind)


def test_a_save_holds_its_level_and_specs(tmp_path):
    (tmp_path / "car.toml").write_text('base = "sedan"\nmass = 1234')
    level = ft.Level(
        [ft.Heights(hills(), 2.0, "mud"), ft.Wedge((9, 9), (4, 4, 1))],
        surfaces=[ft.Surface("mud", 0.3)],
        markers={"m": ft.Marker((1, 2))},
    )
    world = ft.World(level, hz=120, gravity=12)
    world.spawn(tmp_path / "car.toml").drive(throttle=1, steer=0.3)
    run(world, 1)
    world.save(tmp_path / "game.save")
    (tmp_path / "car.toml").unlink()
    loaded = ft.World.load(tmp_path / "game.save")
    assert (loaded.compatibility_id, loaded.level.markers, loaded.vehicles[0].spec.mass) == (
        world.compatibility_id,
        level.markers,
        1234,
    )
    assert hashes(loaded, 120) == hashes(world, 120)


def test_another_build_opens_a_save_that_lacks_some_fields(tmp_path):
    world, path = mayhem(), tmp_path / "game.save"
    world.save(path)
    save = read_save(path)
    physics = save.snapshot.physics
    physics.build = "older"
    physics.tables["wheels"] = repack_fields(
        physics.tables["wheels"][["spin_angle", "suspension_length", "flat"]]
    )
    write_save(path, save)
    with pytest.warns(UserWarning, match="bit for bit"):
        loaded = ft.World.load(path)
    assert np.array_equal(loaded.state.position, world.state.position)
    run(loaded, 0.2)
    run(world, 0.2)
    assert loaded.state.position == pytest.approx(world.state.position, abs=0.2)


def damaged_copies(content):
    random = np.random.default_rng(0)
    yield from (
        content[:size] for size in (0, 7, 20, 39, len(content) // 2, len(content) - 20, len(content) - 1)
    )
    yield content + b"\0"
    for place in (*range(40), *random.integers(len(content), size=30), len(content) - 1):
        yield content[:place] + bytes([content[place] ^ 0x10]) + content[place + 1 :]


def test_any_cut_or_changed_byte_is_refused(tmp_path):
    world, path = mayhem(), tmp_path / "file"
    world.save(path)
    save = path.read_bytes()
    with world.recording(path):
        world.step(5)
    for opener, content in ((ft.World.load, save), (ft.Recording, path.read_bytes())):
        for damaged in damaged_copies(content):
            path.write_bytes(damaged)
            with pytest.raises(ft.FileError, match=r"damaged|cut short"):
                opener(path)
    before = world.state_hash()
    for damaged in damaged_copies(bytes(ft.World("town").snapshot())):
        with pytest.raises(ft.FileError):
            world.restore(damaged)
    assert world.state_hash() == before


def test_a_well_sealed_save_of_nonsense_is_refused(tmp_path):
    path = tmp_path / "game.save"
    mayhem().save(path)
    save = read_save(path)
    save.snapshot.physics.tables["wheels"] = save.snapshot.physics.tables["wheels"][:-1]
    for content in (encode(save), encode({"level": 3}), b"\xc1"):
        path.write_bytes(container.pack(content, "save", FORMAT_VERSION))
        with pytest.raises(ft.FileError, match=r"not valid|does not match"):
            ft.World.load(path)
    path.write_bytes(container.pack(b"", "save", FORMAT_VERSION + 1))
    with pytest.raises(ft.FileError, match="newer Fishtail"):
        ft.World.load(path)


def test_a_failed_save_keeps_the_last_one(tmp_path):
    world, path = mayhem(), tmp_path / "game.save"
    wind = world.add_system(Wind())
    world.save(path)
    before = path.read_bytes()
    wind.state = object()
    with pytest.raises(ft.InputError):
        world.save(path)
    with pytest.raises(ft.FileError, match="cannot write"):
        ft.World().save(tmp_path / "no" / "such.save")
    assert (path.read_bytes(), list(tmp_path.iterdir())) == (before, [path])


def test_a_recording_plays_back_and_verifies_through_every_kind_of_command(tmp_path):
    world, path = mayhem(), tmp_path / "run.rec"
    world.add_system(Wind())
    semi, taxi, drifter, _ = world.vehicles
    acts = [
        lambda: world.spawn("scooter", (-30, 20)).drive(throttle=1),
        lambda: world.controls.steer.fill(0.3),
        lambda: drifter.place((0, -20), 1.0, 5.0),
        lambda: taxi.set_spec(taxi.spec.replace(mass=900)),
        lambda: world.restore(early),
        lambda: world.remove(world.props[0]),
        lambda: world.add_prop((-20, 20, 3), shape="barrel"),
        lambda: world.add_platform((-20, -20), (3, 3, 1), velocity=(1, 0, 0)),
        lambda: drifter.import_state(state),
        lambda: world.remove_zone("plaza"),
        lambda: semi.trailer.set_flat(0),
        *(taxi.reset, semi.change_class, drifter.park, drifter.set_proxy, taxi.set_pursuit),
    ]
    early, state, seen = world.snapshot(), drifter.export_state(), []
    with world.recording(path):
        for act in acts:
            act()
            for _ in range(10):
                events = world.step()
                seen.append(
                    (world.tick, events, drifter.position, [w.steer for w in drifter.wheels], semi.spec)
                )
    recording = ft.Recording(path)
    assert (len(recording), recording.hz, recording.level.name) == (160, 60, "town")
    for frame, (tick, events, position, steers, spec) in zip(recording, seen, strict=True):
        assert (frame.tick, frame.events, frame.specs[semi.id]) == (tick, events, spec)
        assert frame.poses["position"][frame.poses["id"] == drifter.id][0] == pytest.approx(position)
        assert frame.wheels["steer"][frame.wheels["id"] == drifter.id] == pytest.approx(steers, abs=1e-6)
    assert recording.verify() == 160


def test_verifying_finds_a_change_that_was_no_command(tmp_path):
    world, _ = start()
    with world.recording(tmp_path / "run.rec"):
        world.step(5)
        world._simulation.body_store.bodies.rows["velocity"][0, 0] = 1e-9
        world.step(5)
    with pytest.raises(ft.FileError, match="different state at tick 6"):
        ft.Recording(tmp_path / "run.rec").verify()


def test_another_build_plays_a_recording_but_does_not_verify_it(tmp_path, monkeypatch):
    world, _ = start()
    with world.recording(tmp_path / "run.rec"):
        world.step(5)
    monkeypatch.setattr("fishtail.world.files.recording.build_id", lambda: "later")
    recording = ft.Recording(tmp_path / "run.rec")
    assert [frame.tick for frame in recording] == [1, 2, 3, 4, 5]
    with pytest.raises(ft.FileError, match="another build"):
        recording.verify()


def random_act(world, random):
    """One change from outside, chosen by the seed and the state alone."""
    at, kind = (*random.uniform(-14, 14, 2), random.uniform(0, 3)), random.integers(11)
    bodies = [*world.vehicles, *world.props, *world.platforms]
    body = bodies[random.integers(len(bodies))] if bodies else None
    if kind < 2 or body is None:
        world.spawn(
            random.choice(CLASSES), at, random.uniform(0, 6), random.uniform(0, 25), group=random.integers(2)
        )
    elif kind == 2:
        world.add_prop(
            at, (0.8, 0.8, 0.8), random.uniform(2, 900), shape=random.choice(["box", "ball", "cone"])
        )
    elif kind == 3:
        world.add_platform(at[:2], (5, 5, 0.2), velocity=random.uniform(-1, 1, 2))
    elif kind == 4:
        world.remove(body)
    elif kind == 5:
        body.place(at, random.uniform(0, 6), 5)
    elif kind == 6:
        body.set_proxy(not body.proxy)
    elif isinstance(body, ft.Vehicle):
        [
            body.reset,
            body.change_class,
            lambda: body.drive(1, random.uniform(-1, 1)),
            lambda: body.set_flat(0),
        ][kind - 7]()


@pytest.mark.parametrize("seed", range(8))
def test_a_world_rebuilt_from_bytes_at_any_moment_keeps_in_step(seed):
    level = ft.Level([ft.Heights(hills(101, relief=0.5), 2.0), ft.Box((6, 6, -1), (5, 5, 1.6))])
    steady, rebuilt = ft.World(level), ft.World(level)
    randoms = np.random.default_rng(seed), np.random.default_rng(seed)
    for _ in range(60):
        for world, random in zip((steady, rebuilt), randoms, strict=True):
            random_act(world, random)
        content, rebuilt = bytes(rebuilt.snapshot()), ft.World(level)
        rebuilt.restore(content)
        assert rebuilt.step(7) == steady.step(7)
        assert rebuilt.state_hash() == steady.state_hash()


@pytest.mark.parametrize("copier", [copy.copy, copy.deepcopy])
def test_copying_a_world_points_to_snapshots(copier):
    with pytest.raises(TypeError, match="use snapshot"):
        copier(ft.World())
