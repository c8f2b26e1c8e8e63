"""Ranges are checked against geometry, and against `World.raycast`, which works in another way."""

import copy
import math

import numpy as np
import pytest

import fishtail as ft

ROOM = ft.Level(
    [
        ft.Plane(),
        *(
            ft.Box((x, y, 0), (1 + 20 * (not x), 1 + 20 * (not y), 4))
            for x, y in ((10.5, 0), (-10.5, 0), (0, 10.5), (0, -10.5))
        ),
    ]
)
HILLS = ft.Level.from_heights(np.random.default_rng(1).uniform(0, 1.5, (40, 40)), 3.0)


def axes_of(body):
    x, y, z, w = body.orientation
    skew = np.array([[0, -z, y], [z, 0, -x], [-y, x, 0]])
    return np.eye(3) + 2 * w * skew + 2 * skew @ skew


def cluttered(level, seed):
    """Vehicles at every attitude, among props, a platform and a ghost."""
    world, random = ft.World(level), np.random.default_rng(seed)
    middle = np.array(world.level.spawns[0].at[:2])
    for number, name in enumerate(("compact", "semi", "gt", "motorbike", "van")):
        at = (*(middle + random.uniform(-9, 9, 2)), 1 + number)
        car = world.spawn(name, at, random.uniform(-3, 3), group=(number == 4 and 1) or 0)
        car.set_velocity((0, 0, 2), random.normal(size=3) * number * 2)
    for shape in ("box", "barrel", "cone", "ball") * 2:
        world.add_prop(middle + random.uniform(-8, 8, 2), (1.5, 1.5, 1.5), shape=shape)
    world.add_platform((*middle, 7), (3, 3, 1))
    world.step(15)
    return world


def cast_from(world, car, at, directions, reach):
    axes = axes_of(car)
    return world.raycast(
        car.position + axes @ at, directions.reshape(-1, 3) @ axes.T, reach, group=car.group, ignore=car
    )


def test_a_scan_of_a_square_room_is_its_geometry():
    world = ft.World(ROOM)
    world.spawn(at=(2, -3), heading=0.4)
    lidar = ft.Lidar()
    ranges, angles = lidar.scan(world), 0.4 + np.linspace(-2.35, 2.35, 1080)
    cos, sin = np.cos(angles), np.sin(angles)
    assert (ranges.shape, ranges.dtype) == ((1, 1080), np.float32)
    np.testing.assert_allclose(
        ranges[0], np.minimum((10 * np.sign(cos) - 2) / cos, (10 * np.sign(sin) + 3) / sin), rtol=1e-6
    )
    short = ft.Lidar(max_distance=9).scan(world)
    np.testing.assert_array_equal(short, np.minimum(ranges, 9))


@pytest.mark.parametrize("level", [ROOM, HILLS, "town", "circuit"], ids=["room", "hills", "town", "circuit"])
@pytest.mark.parametrize("seed", range(3))
def test_a_lidar_reads_what_rays_do(level, seed):
    world = cluttered(level, seed)
    lidar = (
        ft.Lidar(),
        ft.Lidar(361, math.tau, 80, (1, 0.2, 0.6), layers=(-0.5, -0.05, 0, 0.3)),
        ft.Lidar(7, 1.0, 200, (-2, 0, 0), layers=[1.4, -1.4, 0.01]),
    )[seed]
    azimuths, elevations = np.meshgrid(lidar.angles, lidar.layers or [0])
    directions = np.stack([np.cos(azimuths), np.sin(azimuths), np.tan(elevations)], axis=-1)
    for car, ranges in zip(world.vehicles, lidar.scan(world), strict=True):
        hits = cast_from(world, car, lidar.at, directions, lidar.max_distance)
        np.testing.assert_allclose(ranges.ravel(), np.minimum(hits.distance, lidar.max_distance), atol=2e-3)
        np.testing.assert_array_equal(lidar.scan(car), ranges)


@pytest.mark.parametrize("level", [HILLS, "town"], ids=["hills", "town"])
@pytest.mark.parametrize(("heading", "pitch"), [(0, 0), (2.5, 0.5)])
def test_a_camera_sees_what_rays_do(level, heading, pitch):
    world, camera = cluttered(level, 5), ft.Camera(30, 20, 2.0, 60, heading=heading, pitch=pitch)
    pixel = 2 * math.tan(1.0) / 30
    left, up = np.meshgrid((14.5 - np.arange(30)) * pixel, (9.5 - np.arange(20)) * pixel)
    ahead, up = math.cos(pitch) + up * math.sin(pitch), up * math.cos(pitch) - math.sin(pitch)
    level_part = (ahead + 1j * left) * np.exp(1j * heading)
    directions = np.stack([level_part.real, level_part.imag, up], axis=-1)
    names, seen = np.array(camera.labels(world.level)), set()
    for car, depth, label, ids in zip(world.vehicles, *camera.render(world), strict=True):
        hits = cast_from(world, car, camera.at, directions, 1000)
        expected = hits.distance / np.linalg.norm(directions, axis=-1).ravel()
        np.testing.assert_allclose(depth.ravel(), np.minimum(expected, 60), atol=2e-3)
        np.testing.assert_array_equal(ids.ravel(), np.where(expected < 60, hits.id, -1))
        for body, name, surface in zip(ids.ravel(), names[label.ravel()], hits.surface, strict=True):
            kind = (
                "nothing"
                if body < 0
                else world.level.surfaces[surface].name
                if not body
                else type(world.get(body)).__name__
            )
            assert name == kind.lower().replace("trailer", "vehicle")
            seen.add(name)
    assert {"nothing", "vehicle", "prop"} < seen


def test_a_grid_shows_walls_bodies_and_the_road_under_a_bridge():
    fence = ft.Mesh(
        [(-20, 4.1, 0), (20, 4.1, 0), (20, 4.1, 1), (-20, 4.1, 1)], [(0, 1, 2), (0, 2, 3)], "concrete"
    )
    tower, bridge = (
        ft.Box((6, -5, 0), (4, 4, 30), surface="dirt"),
        ft.Box((0, 0, 6), (3, 40, 1), surface="dirt"),
    )
    world = ft.World(ft.Level([ft.Plane(), fence, tower, bridge]))
    car, other = world.spawn(at=(0, 0), heading=math.pi / 2), world.spawn("van", (-6, 0))
    world.add_prop((3.1, 2.1), (0.1, 0.1, 0.3), shape="cone")
    grid = ft.Grid(41, 0.5)
    height, label = grid.render(car)
    names = np.array(grid.labels(world.level))[label]

    def at(x, y):
        """The car faces +y, so that is up the picture, and +x is to its right."""
        cell = (20 - round(2 * y), 20 + round(2 * x))
        return names[cell], pytest.approx(height[cell] + car.position[2], abs=0.05)

    assert at(0, -3) == at(0, 0) == ("tarmac", 0)
    assert at(6, -5) == ("dirt", car.position[2] + 2.5)
    assert at(3, 2)[0] == "prop"
    assert at(-6.5, 0) == ("vehicle", 5 - world.raycast((-6.5, 0, 5), (0, 0, -1)).distance)
    assert set(names[12]) == {"concrete"}
    assert np.count_nonzero(names == "concrete") == 41
    assert np.count_nonzero(names == "vehicle") / 4 == pytest.approx(
        other.spec.length * other.spec.width, rel=0.3
    )


@pytest.mark.parametrize("heading", [0, 1, -2.6])
def test_a_grid_of_hills_has_their_heights(heading):
    world = ft.World(HILLS)
    car = world.spawn(at=(50, 3), heading=heading)
    height, label = ft.Grid(18, 1.3, (4, 1)).render(world)
    ahead, left = np.meshgrid(4 + (8.5 - np.arange(18)) * 1.3, 1 + (8.5 - np.arange(18)) * 1.3, indexing="ij")
    places = (complex(*car.position[:2]) + (ahead + 1j * left) * np.exp(1j * car.heading)).ravel()
    hits = world.raycast(
        np.column_stack([places.real, places.imag, np.full(18**2, 9)]), (0, 0, -1), against="level"
    )
    assert 0 < hits.hit.sum() < 18**2
    np.testing.assert_array_equal(label.ravel() > 0, hits.hit)
    np.testing.assert_allclose(
        height.ravel()[hits.hit], 9 - hits.distance[hits.hit] - car.position[2], atol=1e-4
    )


def test_people_are_seen():
    city = ft.City("flat")
    car, person = city.spawn(at=(0, 0)), city.spawn_person((6, 1))
    lidar = ft.Lidar(200, 1.0, layers=(0, 0.15))
    azimuths, elevations = np.meshgrid(lidar.angles, lidar.layers)
    hits = cast_from(
        city, car, lidar.at, np.stack([np.cos(azimuths), np.sin(azimuths), np.tan(elevations)], -1), 30
    )
    assert np.count_nonzero(hits.id == person.id) > 20
    np.testing.assert_allclose(lidar.scan(car).ravel(), np.minimum(hits.distance, 30), atol=5e-3)
    assert person.id in ft.Camera().render(car).id
    assert ft.Grid.labels(city.level).index("person") in ft.Grid().render(car).label


READERS = {
    "lidar": lambda x: (ft.Lidar().scan(x),),
    "camera": ft.Camera().render,
    "grid": ft.Grid().render,
    "imu": ft.Imu().read,
    "gps": ft.Gps(at=(1, 0, 1)).read,
    "wheels": lambda x: (ft.WheelSpeeds().read(x),),
}


@pytest.mark.parametrize("name", READERS)
def test_worlds_and_batches_read_as_a_world_does(name):
    read, scene = READERS[name], cluttered("town", 0)
    scene.remove(scene.vehicles[2])
    worlds = ft.Worlds(scene, 12, threads=2)
    worlds.set_spec(3, 0, "bus")
    worlds.controls.throttle = np.random.default_rng(0).uniform(0, 1, (12, 5))
    worlds.step(70)
    for number in (3, 11):
        for many, one in zip(read(worlds), read(worlds.world(number)), strict=True):
            np.testing.assert_array_equal(many[number][..., : one.shape[-1]], one)

    batch, alone = ft.Batch("gt", 40, ROOM, threads=2), ft.World(ROOM)
    batch.reset([39], at=(3, 2), heading=1, speed=4)
    alone.spawn("gt", (3, 2), 1, 4)
    batch.step(9)
    alone.step(9)
    for many, one in zip(read(batch), read(alone), strict=True):
        np.testing.assert_array_equal(many[39], one[0])


@pytest.mark.parametrize("name", ["compact", "gt", "motorbike"])
@pytest.mark.parametrize("hz", [30, 120])
def test_acceleration_and_slips_follow_mechanics_and_iso_8855(name, hz):
    world = ft.World(hz=hz)
    car = world.spawn(name, heading=2)
    world.step(hz)
    np.testing.assert_allclose(car.acceleration, 0, atol=1e-3)
    np.testing.assert_allclose(ft.Imu().read(car).acceleration, (0, 0, 9.81), atol=0.05)
    assert [wheel.slip_angle for wheel in car.wheels] == pytest.approx([0] * len(car.wheels), abs=1e-4)

    car.drive(0.5)
    world.step(hz)
    before = car.speed
    world.step()
    assert car.acceleration[0] == pytest.approx((car.speed - before) * hz, rel=0.02)
    if name == "gt":
        assert car.wheels[-1].slip_ratio > 0.005 > abs(car.wheels[0].slip_ratio)

    car.place((0, 0), speed=12)
    car.drive(0.15, 0.15)
    world.step(2 * hz)
    assert car.acceleration[1] == pytest.approx(car.speed * car.yaw_rate, rel=0.07)
    assert car.acceleration[1] > 0.5
    assert all(wheel.slip_angle < 0 < wheel.side_force for wheel in car.wheels)
    # Its velocity is the chord of its last step, which is half a step's turn behind its heading.
    behind = car.yaw_rate / (2 * (120 if name == "gt" else hz))
    assert car.wheels[-1].slip_angle == pytest.approx(car.rear_slip / car.speed + behind, abs=0.003)
    reading = ft.Imu().read(car)
    assert reading.angular_velocity[2] == pytest.approx(car.yaw_rate)
    np.testing.assert_allclose(reading.acceleration, car.acceleration + 9.81 * axes_of(car)[2], atol=0.02)

    turning = car.acceleration
    car.apply_impulse((500, 0, 0))
    car.set_velocity(car.velocity)
    np.testing.assert_allclose(car.acceleration, turning, atol=1e-9)
    car.drive(handbrake=True)
    world.step(hz // 4)
    assert car.wheels[-1].slip_ratio == pytest.approx(-1)


def test_in_free_fall_an_imu_feels_nothing_and_wheels_do_not_slip():
    world = ft.World()
    car = world.spawn("gt", (0, 0, 50))
    car.drive(1)
    world.step(3)
    assert car.acceleration[2] == pytest.approx(-9.81, abs=0.05)
    np.testing.assert_allclose(ft.Imu().read(car).acceleration, 0, atol=0.05)
    assert not world.state.wheels.slip_ratio.any()


def test_a_wheel_on_a_moving_platform_does_not_slip():
    world = ft.World()
    world.add_platform((0, 0), (20, 20, 0.2), velocity=(2, 3, 0))
    world.spawn("gt", (0, 0))
    world.step(60)
    assert np.abs([world.state.wheels.slip_angle, world.state.wheels.slip_ratio]).max() < 0.01


def test_an_antenna_moves_with_the_body():
    world = ft.World()
    car = world.spawn(at=(3, 4), heading=math.pi / 2)
    car.set_velocity((0, 0, 0), (0, 0, 1))
    position, velocity = ft.Gps(at=(2, 0, 1)).read(car)
    assert position == pytest.approx(np.add(car.position, (0, 2, 1)))
    assert velocity == pytest.approx((-2, 0, 0), abs=0.3)


def test_noise_has_its_deviation_follows_its_seed_and_rewinds():
    batch = ft.Batch("compact", 2000, ROOM)
    exact, imu = ft.Imu().read(batch), ft.Imu(noise=0.3, gyro_bias=0.02)
    first = imu.read(batch)
    assert np.std(first.acceleration - exact.acceleration) == pytest.approx(0.3, rel=0.05)
    assert np.std(first.angular_velocity) == pytest.approx(0.02, rel=0.05)
    assert np.std(ft.Gps(noise=2).read(batch).position - batch.state.position) == pytest.approx(2, rel=0.05)
    assert np.std(ft.WheelSpeeds(noise=0.1).read(batch)) == pytest.approx(0.1, rel=0.05)
    batch.step()
    second = imu.read(batch)
    assert abs(np.corrcoef(first.acceleration[:, 0], second.acceleration[:, 0])[0, 1]) < 0.1
    np.testing.assert_allclose(second.angular_velocity, first.angular_velocity, atol=1e-3)

    world = ft.World(ROOM)
    car = world.spawn()
    lidar, clean, moment = (
        ft.Lidar(max_distance=12, noise=0.05),
        ft.Lidar(max_distance=12).scan(car),
        world.snapshot(),
    )
    noisy = lidar.scan(car)
    assert np.std((noisy - clean)[clean < 11.8]) == pytest.approx(0.05, rel=0.1)
    assert (noisy[clean == 12] == 12).all()
    assert (ft.Lidar(max_distance=12, noise=0.05, seed=1).scan(car) != noisy).any()
    world.step()
    assert (lidar.scan(car) != noisy).mean() > 0.5
    world.restore(moment)
    np.testing.assert_array_equal(lidar.scan(world)[0], noisy)


def test_latency_delays_readings_and_survives_a_rewind_and_a_save(tmp_path):
    world, late, slow = ft.World(), ft.Gps(latency=0.1), ft.Gps(rate=10)
    car, xs = world.spawn(speed=10), []
    for tick in range(20):
        xs.append(car.position[0])
        assert late.read(car).position[0] == xs[max(tick - 6, 0)]
        assert slow.read(world).position[0, 0] == xs[tick // 6 * 6]
        world.step()
    moment = world.snapshot()
    world.save(tmp_path / "late.save")
    newcomer = world.spawn(at=(0, 9))
    for _ in range(9):
        assert late.read(newcomer).position[1] == pytest.approx(9)
        world.step()
    for stored in (moment, bytes(moment)):
        world.restore(stored)
        assert late.read(car).position[0] == xs[14]
    assert late.read(ft.World.load(tmp_path / "late.save")).position[0, 0] == xs[14]


@pytest.mark.parametrize("kind", ["batch", "worlds"])
def test_a_row_that_is_reset_gets_no_reading_from_its_last_run(kind):
    scene, late = ft.World(), ft.Gps(latency=0.1)
    scene.spawn()
    rows = ft.Batch(n=2) if kind == "batch" else ft.Worlds(scene, 2)
    rows.controls.throttle = 1
    for _ in range(30):
        rows.step(2)
        before = late.read(rows).position[..., 0].ravel()
    rows.reset([1])
    for each in (rows, copy.deepcopy(rows)):
        after = late.read(each).position[..., 0].ravel()
        assert after[1] == 0 < before[0] == after[0] < each.state.position.ravel()[0]


@pytest.mark.parametrize(
    ("make", "message"),
    [
        (lambda: ft.Lidar(0), "beams"),
        (lambda: ft.Lidar(fov=270), "fov"),
        (lambda: ft.Lidar(at=(1, 2)), "at"),
        (lambda: ft.Lidar(layers=[]), "layers"),
        (lambda: ft.Lidar(layers=[15]), "layers"),
        (lambda: ft.Lidar(noise=math.nan), "noise"),
        (lambda: ft.Lidar().scan("car"), "a sensor reads"),
        (lambda: ft.Camera(1024, 1024).render(ft.Batch(n=2000)), "limit"),
        (lambda: ft.Camera(fov=math.pi), "fov"),
        (lambda: ft.Camera.labels("town"), "takes a Level"),
        (lambda: ft.Grid(cell=0), "cell"),
        (lambda: ft.Imu(latency=-1), "latency"),
        (lambda: ft.Gps(rate=0), "rate"),
    ],
)
def test_bad_settings_are_named(make, message):
    with pytest.raises(ft.InputError, match=message):
        make()


def test_the_noise_of_worlds_follows_the_scene_s_seed():
    imu, readings = ft.Imu(noise=1), []
    for seed in (1, 2):
        scene = ft.World(seed=seed)
        scene.spawn()
        readings.append(imu.read(ft.Worlds(scene, 2)).acceleration)
        assert np.array_equal(readings[-1][0], imu.read(scene).acceleration)
    assert len(np.unique(readings)) == np.size(readings)
