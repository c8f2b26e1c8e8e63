"""Each of many worlds must be the ordinary world that it stands for, which is the reference throughout."""

import copy
import math
import pickle

import numpy as np
import pytest

import fishtail as ft

HILLS = ft.Level.from_heights(np.random.default_rng(1).uniform(0, 0.3, (40, 40)), 4.0)
YARD = ft.Level([ft.Plane(), ft.Box((14, 0, 0), (1, 60, 3)), ft.Wedge((-8, 9, 0), (6, 4, 1))])


def pile_up(classes=("compact", "gt", "semi", "motorbike"), level=YARD, hz=60):
    """Vehicles head for a stack of props, through two zones and beside a moving platform."""
    world = ft.World(level, hz, seed=3)
    for number, name in enumerate(classes):
        angle = 2.0 + 0.8 * number
        world.spawn(name, (12 * math.cos(angle), 12 * math.sin(angle)), angle + math.pi, 9)
    for number, shape in enumerate(("box", "box", "barrel", "cone", "ball")):
        world.add_prop((0.1 * number, 0, 1 + 1.1 * number), shape=shape)
    world.add_platform((5, -12), (4, 4, 0.1), velocity=(0, 2, 0))
    world.add_zone("middle", (0, 0), (6, 6))
    world.add_zone("line", (-5, 0), (0.01, 40))
    return world


def twin_of(world):
    twin = ft.World(world.level, world.hz, world.seed)
    twin.restore(bytes(world.snapshot()))
    return twin


def events_of(worlds, number):
    def own(table):
        return table[table["world"] == number]

    return (
        [
            ft.Collision(
                tick, tuple(ids), tuple(point), tuple(normal), impulse, tuple(map(tuple, velocities))
            )
            for _, tick, ids, point, normal, impulse, velocities in own(worlds.collisions).tolist()
        ],
        [
            (ft.ZoneEntered if entered else ft.ZoneLeft)(tick, body, zone)
            for _, tick, body, zone, entered in own(worlds.crossings).tolist()
        ],
        [ft.Landed(*row[1:]) for row in own(worlds.landings).tolist()],
    )


def by_kind(events):
    kinds = (ft.Collision, ft.ZoneEntered | ft.ZoneLeft, ft.Landed)
    return tuple([event for event in events if isinstance(event, kind)] for kind in kinds)


def drive_alike(worlds, twins, seed, steps=8, ticks=20):
    """Random controls for every world, and the same for its twin. Return how many events there were."""
    random, counts = np.random.default_rng(seed), np.zeros(3, int)
    for _ in range(steps):
        throttle, steer = random.uniform((0, -0.4), (1, 0.4), (*worlds.controls.steer.shape, 2)).transpose(
            2, 0, 1
        )
        worlds.controls.throttle, worlds.controls.steer = throttle, steer
        worlds.step(ticks)
        for number, twin in twins.items():
            twin.controls.throttle, twin.controls.steer = throttle[number], steer[number]
            expected = by_kind(twin.step(ticks))
            assert events_of(worlds, number) == expected
            counts += [len(each) for each in expected]
    assert [worlds.world(number).state_hash() for number in twins] == [t.state_hash() for t in twins.values()]
    return counts


def hashes(worlds):
    return [worlds.world(number).state_hash() for number in range(len(worlds))]


@pytest.mark.parametrize(("threads", "hz", "level"), [(1, 60, YARD), (2, 30, HILLS), (5, 144, YARD)])
def test_a_copy_is_its_world_bit_for_bit_through_crashes(threads, hz, level):
    scene = pile_up(level=level, hz=hz)
    scene.step(hz // 2)
    worlds = ft.Worlds(scene, 9, threads=threads)
    assert set(hashes(worlds)) == {scene.state_hash()}
    collisions, crossings, _ = drive_alike(worlds, {number: twin_of(scene) for number in (0, 4, 8)}, threads)
    assert collisions > 10
    assert crossings > 5
    assert len(set(hashes(worlds))) == 9


def test_a_heap_that_outgrows_every_table_in_the_middle_of_a_step_is_still_exact():
    scene = ft.World(YARD)
    scene.spawn("bus", (-9, 0), speed=20)
    for i, j, k in np.ndindex(4, 4, 3):
        scene.add_prop((11 + 0.52 * i, 0.52 * j, 0.25 + 0.6 * k), (0.5, 0.5, 0.5))
    scene.add_zone("all", (12, 1), (2, 2))
    worlds = ft.Worlds(scene, 12, threads=2)
    collisions, *_ = drive_alike(worlds, {0: twin_of(scene), 11: twin_of(scene)}, 0, steps=1, ticks=100)
    assert collisions > 200


def test_landings_are_reported():
    scene = ft.World()
    scene.spawn(at=(0, 0, 4))
    assert drive_alike(ft.Worlds(scene, 2), {1: scene}, 0)[2] == 1


def test_every_reading_is_that_of_the_world():
    scene = pile_up()
    scene.remove(scene.vehicles[0])
    scene.controls.throttle = 0.7
    worlds = ft.Worlds(scene, 3)
    worlds.step(50)
    scene.step(50)
    for many, one in ((worlds.state, scene.state), (worlds.state.wheels, scene.state.wheels)):
        names = [name for name in dir(one) if not name.startswith("_") and name != "wheels"]
        assert len(names) > 15
        for name in names:
            np.testing.assert_array_equal(getattr(many, name)[2], getattr(one, name), name, strict=True)
            assert not getattr(many, name).flags.writeable


def race(pace=0.9, racing=False):
    scene = ft.World("circuit")
    cars = [
        scene.spawn(name, s.at, s.heading)
        for name, s in zip(("gt", "sports", "van"), scene.level.spawns, strict=False)
    ]
    for car in cars[1:]:
        scene.add_system(ft.Pilot(car, pace=pace, overtake=True, racing=racing))
    return scene


def test_pilots_come_along_and_follow_a_reset():
    scene = race()
    scene.step(100)
    worlds = ft.Worlds(scene, 4, threads=2)
    scene.systems["pilot-2"].pace = 0.5
    scene.systems["pilot-3"].set_intent("cautious", 4)
    scene.step(7)
    worlds.reset([3], scene)
    drive_alike(worlds, {3: scene}, 0, ticks=45)
    assert (worlds.state.speed[0, 1:] > 5).all()
    copied = worlds.world(3)
    copied.step(60)
    scene.step(60)
    assert copied.state_hash() == scene.state_hash()


def test_racing_pilots_come_along_and_right_their_cars():
    scene = race(racing=True)
    scene.vehicles[2].place((20, 0, 2), orientation=(1, 0, 0, 0))
    drive_alike(ft.Worlds(scene, 2), {1: scene}, 0, ticks=90)
    assert abs(scene.vehicles[2].roll) < 0.3


def test_a_pilot_plans_anew_for_a_changed_spec_and_in_a_pickled_copy():
    scene = race()
    worlds = ft.Worlds(scene, 3)
    worlds.set_spec(0, 1, "bus")
    worlds.set_spec(2, 1, "muscle")
    scene.vehicles[1].set_spec("muscle")
    drive_alike(pickle.loads(pickle.dumps(worlds.take([2]))), {0: scene}, 0, ticks=45)


def test_a_reset_from_a_live_world_is_exact_and_leaves_the_others():
    scene = pile_up()
    first, worlds = scene.state_hash(), ft.Worlds(scene, 4)
    drive_alike(worlds, {}, 1, steps=3)
    scene.controls.throttle = 1
    assert any(isinstance(event, ft.Collision) for event in scene.step(75))
    before = hashes(worlds)
    worlds.reset([1, 3], source=scene)
    assert hashes(worlds) == [before[0], scene.state_hash(), before[2], scene.state_hash()]
    assert worlds.tick.tolist() == [60, 75, 60, 75]
    drive_alike(worlds, {3: scene}, 2)
    worlds.reset(np.arange(4) == 3)
    assert hashes(worlds)[3] == first
    drive_alike(worlds, {3: pile_up()}, 3)


def test_a_kept_reset_and_change_of_class_act_in_the_copies_too():
    scene = pile_up()
    car = scene.vehicles[0]
    car.reset()
    scene.step(3)
    car.change_class("semi")
    worlds = ft.Worlds(scene, 3)
    drive_alike(worlds, {1: scene}, 0, steps=3, ticks=23)
    assert worlds.spec(2, car).name == "semi"


@pytest.mark.parametrize("copier", [copy.deepcopy, lambda worlds: pickle.loads(pickle.dumps(worlds))])
def test_snapshots_and_copies_go_on_alike(copier):
    worlds = ft.Worlds(pile_up(), 5)
    drive_alike(worlds, {}, 0, steps=3)
    worlds.set_spec([1], 0, "semi")
    moment, other = worlds.snapshot(), copier(worlds)
    drive_alike(worlds, {}, 1)
    expected = hashes(worlds)
    worlds.set_spec(None, 1, "tractor")
    worlds.reset(1)
    for each in (worlds, other):
        if each is worlds:
            worlds.restore(moment)
        drive_alike(each, {}, 1)
        assert hashes(each) == expected
    other.restore(moment)
    worlds.restore(moment)
    assert hashes(other) == hashes(worlds)
    assert hashes(worlds.take(slice(1, 3))) == hashes(worlds)[1:3]


@pytest.mark.parametrize("vehicle", range(4))
def test_placing_and_changing_a_spec_are_those_of_the_world(vehicle):
    scene = pile_up()
    scene.step(70)
    worlds, placed, changed = ft.Worlds(scene, 3), twin_of(scene), twin_of(scene)
    worlds.place([0], vehicle, (5, -9.7), 0.4, 3)
    placed.vehicles[vehicle].place((5, -9.7), 0.4, 3)
    spec = ("semi", "bicycle", "gt", ft.load_vehicle("motorbike").replace(mass=300))[vehicle]
    worlds.set_spec(2, scene.vehicles[vehicle], spec)
    changed.vehicles[vehicle].set_spec(spec)
    drive_alike(worlds, {0: placed, 1: scene, 2: changed}, 0)
    worlds.reset(2, changed)
    drive_alike(worlds, {2: changed}, 1, steps=2)


def test_what_lay_on_a_vehicle_falls_when_that_is_moved_away():
    scene = ft.World()
    scene.spawn("van")
    crate = scene.add_prop((0, 0, 3), (0.5, 0.5, 0.5))
    scene.step(240)
    worlds = ft.Worlds(scene, 3)
    worlds.step()
    worlds.place(0, 0, (20, 0))
    worlds.set_state(1, position=(20, 0, 1))
    worlds.step(90)
    heights = [worlds.world(number).get(crate.id).position[2] for number in range(3)]
    assert heights == pytest.approx([0.25, 0.25, crate.position[2]], abs=0.02)
    assert crate.position[2] > 1.5


@pytest.mark.parametrize("spec", [None, "muscle", "gt", "semi", "motorbike"])
def test_a_respawned_vehicle_drives_as_a_new_one(spec):
    scene, fresh = ft.World(HILLS), ft.World(HILLS)
    scene.spawn(at=(-30, -30))
    scene.spawn("sports", (0, 0)).drive(1, 0.5, boost=True)
    scene.vehicles[1].set_flat(0)
    worlds = ft.Worlds(scene, 3)
    worlds.step(40)
    worlds.respawn([0, 2], 1, [(9, 9), (20, 5)], 1.0, 4.0, spec=spec)
    car = fresh.spawn(spec or "sports", (20, 5), 1.0, 4.0)
    assert worlds.controls.throttle[:, 1].tolist() == [0, 1, 0]
    assert [worlds.spec(number, 1).name for number in (1, 2)] == ["sports", car.spec.name]
    worlds.controls.throttle[:, 1] = 1
    car.drive(1)
    twin = worlds.world(2)
    for each in (worlds, fresh, twin):
        each.step(60)
    np.testing.assert_array_equal(worlds.state.position[2, 1], car.position)
    assert worlds.world(2).state_hash() == twin.state_hash()


def test_state_that_is_set_reads_back_and_changes_nothing_else():
    scene = pile_up()
    worlds, random = ft.Worlds(scene, 5), np.random.default_rng(0)
    turns = random.normal(size=(2, 4, 4))
    given = {
        "position": random.uniform(5, 50, (2, 4, 3)),
        "orientation": turns / np.linalg.norm(turns, axis=2, keepdims=True),
        "velocity": random.normal(size=(2, 4, 3)),
        "yaw_rate": random.normal(size=(2, 4)),
        "steering": random.uniform(-1, 1, (2, 4)),
        "parked": np.zeros((2, 4), bool),
    }
    worlds.set_state([4, 1], **given)
    for name, value in given.items():
        np.testing.assert_allclose(getattr(worlds.state, name)[[4, 1]], value, atol=1e-12)
    assert [each == scene.state_hash() for each in hashes(worlds)] == [True, False, True, True, False]
    semi = worlds.world(4).vehicles[2]
    assert math.dist(semi.position, semi.trailer.position) == pytest.approx(
        math.dist(scene.vehicles[2].position, scene.vehicles[2].trailer.position)
    )
    worlds.set_state(0, heading=0.5, speed=np.arange(4.0), spin_rate=3)
    np.testing.assert_allclose(worlds.state.heading[0], 0.5)
    np.testing.assert_allclose(worlds.state.speed[0], range(4), atol=1e-12)
    assert worlds.state.wheels.spin_rate[0, 3, :3].tolist() == [3, 3, 0]


def test_a_velocity_that_is_set_acts_as_in_the_world():
    scene = pile_up()
    worlds = ft.Worlds(scene, 2)
    worlds.set_state([1], velocity=(3, 1, 0), angular_velocity=(0, 0, 0.5))
    for car in scene.vehicles:
        car.set_velocity((3, 1, 0), (0, 0, 0.5))
    drive_alike(worlds, {1: scene}, 0)


def changed(change):
    world = pile_up()
    change(world)
    return world


REFUSALS = {
    r"velocity takes .* \(3, 4, 3\), got the shape \(3, 3\)": lambda w: w.set_state(
        None, velocity=np.ones((3, 3))
    ),
    "angular_velocity": lambda w: w.set_state(0, velocity=(1, 0, 0), angular_velocity=(0, 0, math.nan)),
    "steering must be from -1 to 1": lambda w: w.set_state(0, position=(0, 0, 9), steering=2),
    "unknown state to set 'velocty'": lambda w: w.set_state(0, velocty=1),
    "not both": lambda w: w.set_state(0, velocity=(1, 0, 0), speed=1),
    "all zeros": lambda w: w.set_state(0, orientation=(0, 0, 0, 0)),
    "which must be from 0 to 2": lambda w: w.reset([0, 3]),
    "vehicle must be from 0 to 3": lambda w: w.place(0, 4, (0, 0)),
    "vehicle takes one index or 3": lambda w: w.place(None, [0, 1], (0, 0)),
    "heading": lambda w: w.respawn(None, 0, (0, 0), [0, 0, math.inf]),
    r"specs\[1\]": lambda w: w.set_spec(None, 0, ["gt", "hovercraft", "gt"]),
    "also has prop 12": lambda w: w.reset(source=changed(lambda s: s.add_prop((30, 30)))),
    r"lacks vehicle 2 \(gt\)": lambda w: w.reset(source=changed(lambda s: s.remove(s.get(2)))),
    r"vehicle 1 \(van\) with another spec": lambda w: w.reset(
        source=changed(lambda s: s.get(1).set_spec("van"))
    ),
    "other zones": lambda w: w.reset(source=changed(lambda s: s.remove_zone("line"))),
    "another level": lambda w: w.reset(source=pile_up(level=HILLS)),
    "another hz": lambda w: w.reset(source=pile_up(hz=30)),
    "must be a World": lambda w: w.reset(source=w),
    "of 2 worlds": lambda w: w.restore(ft.Worlds(pile_up(), 2).snapshot()),
    "worlds with another": lambda w: w.restore(ft.Worlds(pile_up(hz=30), 3).snapshot()),
    "state vector takes": lambda w: w.set_state_vector(None, 0, np.zeros(5)),
    "3 by 4": lambda w: setattr(w.controls, "steer", np.zeros(3)),
    "number must be": lambda w: w.world(3),
    "ticks": lambda w: w.step(-1),
}


@pytest.mark.parametrize("message", REFUSALS)
def test_bad_input_is_named_and_changes_nothing(message):
    worlds = ft.Worlds(pile_up(), 3)
    worlds.step(2)
    before = hashes(worlds)
    with pytest.raises(ft.FishtailError, match=message):
        REFUSALS[message](worlds)
    assert hashes(worlds) == before


def test_a_nan_control_is_refused_and_taken_back():
    worlds = ft.Worlds(pile_up(), 3)
    worlds.controls.steer[2, 1] = math.nan
    with pytest.raises(ft.InputError, match=r"controls.steer\[2, 1\]"):
        worlds.step()
    assert not worlds.tick.any()
    worlds.step()


def test_a_place_off_the_level_is_refused_before_any_is_moved():
    scene = ft.World(HILLS)
    scene.spawn()
    worlds = ft.Worlds(scene, 2)
    with pytest.raises(ft.InputError, match="no ground at"):
        worlds.respawn(None, 0, [(5, 5), (500, 5)], spec="gt")
    assert set(hashes(worlds)) == {scene.state_hash()}


def test_other_systems_and_too_many_bodies_are_refused_by_name():
    class Referee:
        def before(self, world):
            pass

    with pytest.raises(ft.InputError, match="'Referee'"):
        ft.Worlds(changed(lambda world: world.add_system(Referee())), 2)
    with pytest.raises(ft.InputError, match="is a City"):
        ft.Worlds(ft.City("flat"), 2)
    with pytest.raises(ft.InputError, match="limit of 2,000,000"):
        ft.Worlds(pile_up(), 10**9)
    without = race()
    without.remove_system("pilot-3")
    with pytest.raises(ft.InputError, match=r"pilots \(pilot-2\)"):
        ft.Worlds(race(), 2).reset(source=without)


def test_a_world_that_is_not_finite_is_flagged_and_stops_alone():
    scene = pile_up()
    worlds = ft.Worlds(scene, 3)
    bodies = worlds._store.tables["bodies"].rows
    bodies["position"][1, 0] = bodies["velocity"][1, 0] = math.nan
    drive_alike(worlds, {0: twin_of(scene), 2: twin_of(scene)}, 0, steps=3)
    assert worlds.failed.tolist() == [False, True, False]
    assert (ft.Lidar(16).scan(worlds)[1, 0] == 30).all()
    with pytest.raises(ft.SimulationError, match="world 1"):
        worlds.place(1, 0, (0, 0))
    worlds.reset(worlds.failed)
    drive_alike(worlds, {1: scene}, 0)
    assert not worlds.failed.any()


def test_a_world_with_no_bodies_steps():
    worlds = ft.Worlds(ft.World(), 2)
    worlds.step(3)
    assert worlds.state.position.shape == (2, 0, 3)
    assert ft.Lidar(8).scan(worlds).shape == (2, 0, 8)
    assert worlds.world(1).tick == 3


def test_a_dask_cluster_steps_shares_as_this_process_does():
    from distributed import Client, LocalCluster

    def run(share):
        share.step(120)
        return share

    worlds = ft.Worlds(race(), 6, threads=1)
    worlds.controls.throttle[:, 0] = np.linspace(0.2, 1, 6)
    options = {
        "n_workers": 2,
        "threads_per_worker": 1,
        "host": "127.0.0.1",
        "dashboard_address": "127.0.0.1:0",
    }
    with LocalCluster(**options) as cluster, Client(cluster) as client:
        shares = client.gather(
            client.map(run, [worlds.take(slice(0, 2)), worlds.take(slice(2, 6))], pure=False)
        )
    assert [each for share in shares for each in hashes(share)] == hashes(run(worlds))
