"""Levels from heights, meshes and solids."""

import pickle

import numpy as np
import pytest
from proving_ground import hashes, hills, run, start

import fishtail as ft
from fishtail.collision.cached_rays import NO_FACE

SQUARE = np.array([(-9, -9, 0), (9, -9, 0), (9, 9, 0), (-9, 9, 0)], float)
HALVES = [(0, 1, 2), (0, 2, 3)]


def test_heights_run_along_x_and_are_centred_on_the_origin():
    heights = np.add.outer([0, 1, 2], [0, 10, 20, 30, 40])
    world = ft.World(ft.Level.from_heights(heights, 100))
    hits = world.raycast([(0, 0, 99), (100, -200, 99), (-100, 200, 99), (101, 0, 99)], (0, 0, -1))
    assert hits.point[:3, 2] == pytest.approx([21, 2, 40])
    assert not hits.hit[3]


def test_a_level_keeps_its_own_copy_of_the_arrays():
    vertices = SQUARE.copy()
    level = ft.Level.from_mesh(vertices, HALVES)
    vertices[:, 2] = 5
    assert start(level=level)[1].wheels[0].position[2] == pytest.approx(0.33)


def test_each_face_has_its_surface():
    world, car = start(level=ft.Level([ft.Mesh(SQUARE, HALVES, ("dirt", "ice"), [0, 1])]), heading=np.pi / 4)
    world.step()
    assert [wheel.surface for wheel in car.wheels] == ["ice", "dirt"] * 2


def test_off_the_edge_there_is_no_ground():
    world, car = start(level=ft.Level.from_mesh(SQUARE, HALVES), speed=20)
    run(world, 3)
    assert car.position[2] < -15
    assert car.wheels[0].surface is None


def test_flat_has_no_edge():
    world, car = start(at=(5e6, -5e6), speed=10)
    run(world, 1)
    assert car.position[2] == pytest.approx(car.spec.ride_height, abs=0.01)


def test_triangles_without_area_do_no_harm():
    world, car = start(level=ft.Level.from_mesh(SQUARE, [*HALVES, (0, 0, 1), (2, 2, 2)]))
    run(world, 1)
    assert car.position[2] == pytest.approx(car.spec.ride_height)


@pytest.mark.parametrize("seed", range(4))
def test_the_faces_that_wheels_remember_never_change_a_result(seed):
    random = np.random.default_rng(seed)
    clutter = [
        kind(
            (*random.uniform(-25, 25, 2), -0.6),
            (*random.uniform(1, 9, 2), random.uniform(0.2, 1.0)),
            heading=random.uniform(0, 6),
        )
        for kind in (ft.Box, ft.Wedge) * 15
    ]
    runs = []
    for forgetful in (False, True):
        ground = [ft.Heights(hills(121, 0.7, 0.4), 0.7), ft.Heights(hills(9, 3.0, 0.5), 3.0, "dirt")]
        world, car = start("buggy", level=ft.Level([*ground, *clutter]), at=(0, -15))
        car.drive(throttle=0.3, steer=0.3)
        runs.append([])
        for _ in range(500):
            if forgetful:
                world._simulation.tables()[3].face_hints[:] = NO_FACE
            runs[-1] += hashes(world, 1)
    assert runs[0] == runs[1]


@pytest.mark.parametrize(
    ("message", "make"),
    [
        (r"heights\[1, 0\] must be a finite", lambda: ft.Level.from_heights([[0, 0], [np.nan, 0]], 1)),
        ("at least 2 by 2", lambda: ft.Level.from_heights([0, 1, 2], 1)),
        ("cell must be", lambda: ft.Level.from_heights(np.zeros((2, 2)), 0)),
        ("limit of 5,000,000", lambda: ft.Level.from_heights(np.zeros((1700, 1700)), 1)),
        ("from 0 to 3, got 4", lambda: ft.Level.from_mesh(SQUARE, [(0, 1, 4)])),
        ("from 0 to 3, got -1", lambda: ft.Level.from_mesh(SQUARE, [(0, 1, -1)])),
        (r"shape \(n, 3\)", lambda: ft.Level.from_mesh(SQUARE[:, :2], HALVES)),
        ("did you mean 'gravel'", lambda: ft.Level([ft.Plane(surface="gravle")])),
        ("only one Plane", lambda: ft.Level([ft.Plane(), ft.Plane(1)])),
        ("each of parts", lambda: ft.Level(["flat"])),
        ("number of size", lambda: ft.Box((0, 0), (1, 0, 1))),
    ],
)
def test_a_bad_level_is_refused_by_name(message, make):
    with pytest.raises(ft.FishtailError, match=message):
        make()


@pytest.mark.parametrize("name", ["town", "circuit", "trail"])
def test_a_level_can_be_sent_to_a_worker_process(name):
    level = ft.load_level(name)
    worlds = [ft.World(each) for each in (level, pickle.loads(pickle.dumps(level)))]
    for world in worlds:
        world.spawn("buggy").drive(throttle=1, steer=0.1)
    assert worlds[0].compatibility_id == worlds[1].compatibility_id
    assert hashes(worlds[0], 60) == hashes(worlds[1], 60)
    assert dict(worlds[1].level.markers) == dict(level.markers)
