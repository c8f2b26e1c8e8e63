"""Logs are read back by pandas and by MCAP's own reader, and checked against geometry and mechanics."""

import collections
import json
import math
import sys

import numpy as np
import pandas as pd
import pytest
from mcap.reader import make_reader
from mcap_protobuf.decoder import DecoderFactory
from scipy.spatial.transform import Rotation

import fishtail as ft

FIRST_COLUMNS = (
    "time,x,y,z,heading,pitch,roll,speed,ground_speed,yaw_rate,rear_slip,wheelspin,boost_meter,"
    "throttle,steer,brake,handbrake,boost"
)
WALL = ft.Level([ft.Plane(), ft.Box((20.5, 0, 0), (1, 200, 40))])  # its face is at x = 20


def logged(vehicle="gt", level="flat", heading=0.0, **options):
    world = ft.World(level)
    car = world.spawn(vehicle, (0, 0), heading)
    return world, car, world.add_system(ft.Telemetry(car, **options))


def read_back(log, folder):
    """Messages by topic, decoded by the schemas in the file alone, and those schemas."""
    log.save(folder / "log.mcap")
    messages, schemas, factory = collections.defaultdict(list), {}, DecoderFactory()
    with (folder / "log.mcap").open("rb") as file:
        for schema, channel, message in make_reader(file, validate_crcs=True).iter_messages():
            decode = factory.decoder_for(channel.message_encoding, schema) or json.loads
            messages[channel.topic].append(decoded := decode(message.data))
            schemas[channel.topic] = schema
            if hasattr(decoded, "timestamp"):
                assert decoded.timestamp.ToNanoseconds() == message.log_time
    return messages, schemas


def xyz(vector):
    return np.array([vector.x, vector.y, vector.z])


def in_parent(points, position, orientation):
    return Rotation.from_quat([*xyz(orientation), orientation.w]).apply(points) + xyz(position)


@pytest.mark.parametrize("name", ["gt", "sedan"])
def test_a_steady_left_turn_is_logged_as_mechanics_has_it(name, tmp_path):
    world, car, log = logged(name)
    car.drive(throttle=0.15, steer=0.3)
    world.step(300)
    frame = log.to_dataframe()
    chassis = [*(f"acceleration_{axis}" for axis in "xyz"), "steer_angle", "engine_speed", "gear"]
    wheels = [f"{kind}_{wheel}" for wheel in range(4) for kind in ("load", "slip_angle", "slip_ratio")]
    assert list(frame) == [*FIRST_COLUMNS.split(","), *chassis, *wheels]
    assert frame.time.tolist() == pytest.approx(np.arange(1, 301) / 60)
    last = frame.iloc[-1]
    assert last.acceleration_y == pytest.approx(last.speed * last.yaw_rate, rel=0.15) and last.yaw_rate > 0.1
    assert last[wheels].tolist() == [
        each for w in car.wheels for each in (w.load, w.slip_angle, w.slip_ratio)
    ]
    assert last.filter(like="load").sum() == pytest.approx(car.spec.mass * 9.81, rel=0.05)
    assert last.steer_angle == pytest.approx(car.spec.wheelbase * last.yaw_rate / last.speed, rel=0.3)
    log.save(tmp_path / "log.csv")
    pd.testing.assert_frame_equal(pd.read_csv(tmp_path / "log.csv"), frame, atol=1e-6, rtol=0)


def test_a_rewound_log_is_that_of_the_run_that_was_kept():
    frames = []
    for detour in (0, 50):
        world, car, log = logged()
        car.drive(throttle=1)
        world.step(30)
        moment = world.snapshot()
        car.drive(steer=1)
        world.step(detour)
        world.restore(moment)
        world.step(20)
        frames.append(log.to_dataframe())
    assert len(frames[0]) == 50 and frames[0].equals(frames[1])


def test_logging_changes_no_run_and_two_vehicles_can_each_have_a_log():
    hashes = []
    for count in (0, 2):
        world = ft.World()
        cars = [world.spawn("sedan", (0, y), speed=5) for y in (0, 9)]
        logs = [world.add_system(ft.Telemetry(car, imu=ft.Imu(noise=1, latency=0.1))) for car in cars[:count]]
        world.step(10)
        world.remove(cars[1])
        world.step(10)
        hashes.append(world.state_hash())
    assert hashes[0] == hashes[1] and [len(log.to_dataframe()) for log in logs] == [20, 10]


def test_a_change_of_class_adds_the_new_wheels_and_a_trailer_s(tmp_path):
    world, car, log = logged("sedan")
    world.step()
    car.set_spec("semi")
    world.step()
    last = f"slip_ratio_{len(car.wheels) + len(car.trailer.wheels) - 1}"
    log.save(tmp_path / "log.csv")
    for frame in (log.to_dataframe(), pd.read_csv(tmp_path / "log.csv")):
        assert frame.columns[-1] == last and frame[last].isna().tolist() == [True, False]
    messages, _ = read_back(log, tmp_path)
    assert [last in row for row in messages["/telemetry"]] == [False, True]
    lengths = [update.entities[0].cubes[0].size.x for update in messages["/vehicle"]]
    assert lengths == [ft.load_vehicle(name).length for name in ("sedan", "semi")]


def test_mcap_has_the_pose_the_imu_and_a_fix_on_the_globe(tmp_path):
    world, car, log = logged(heading=math.pi / 2, origin=(45, 7))
    car.drive(throttle=0.5)
    world.step(200)
    messages, schemas = read_back(log, tmp_path)
    assert {topic: (schema.name, len(messages[topic])) for topic, schema in schemas.items()} == {
        "/tf": ("foxglove.FrameTransform", 200),
        "/pose": ("foxglove.PoseInFrame", 200),
        "/gps": ("foxglove.LocationFix", 200),
        "/vehicle": ("foxglove.SceneUpdate", 1),
        "/imu": ("fishtail.Imu", 200),
        "/telemetry": ("fishtail.Telemetry", 200),
    }
    tf, pose, fix, imu = (messages[topic][-1] for topic in ("/tf", "/pose", "/gps", "/imu"))
    assert (tf.parent_frame_id, tf.child_frame_id) == (pose.frame_id, fix.frame_id) == ("map", "base_link")
    nose = in_parent((1, 0, 0), tf.translation, tf.rotation)
    assert nose == pytest.approx(np.add(car.position, (0, 1, 0)), abs=0.03)
    assert in_parent((1, 0, 0), pose.pose.position, pose.pose.orientation).tolist() == nose.tolist()
    # A degree of latitude is 111,132 m long at 45 degrees, on WGS 84.
    assert (fix.latitude - 45) * 111_132 == pytest.approx(car.position[1], rel=1e-4) and car.position[1] > 5
    assert (fix.longitude, fix.velocity.y) == (pytest.approx(7), pytest.approx(car.speed, rel=0.01))
    assert imu["linear_acceleration"]["z"] == pytest.approx(9.81, abs=0.2)
    assert messages["/telemetry"] == log.to_dataframe().to_dict("records")
    for topic in ("/imu", "/telemetry"):
        assert list(json.loads(schemas[topic].data)["properties"]) == list(messages[topic][0])


@pytest.mark.parametrize("layers", [None, (0.0, 0.1, 0.3)])
def test_a_lidar_s_points_lie_on_the_wall_by_the_file_s_own_frames(layers, tmp_path):
    world, _, log = logged("sedan", WALL, 0.7, lidar=ft.Lidar(91, 3.0, 30.1, (1, 0.5, 1), layers=layers))
    world.step(2)
    messages, schemas = read_back(log, tmp_path)
    scan, tf = messages["/lidar"][-1], messages["/tf"][-1]
    assert schemas["/lidar"].name == ("foxglove.PointCloud" if layers else "foxglove.LaserScan")
    if layers:
        assert [(field.name, field.offset, field.type) for field in scan.fields] == [
            (name, offset, scan.fields[0].FLOAT32) for name, offset in zip("xyz", (0, 4, 8), strict=True)
        ]
        points = np.frombuffer(scan.data, "<f4").reshape(-1, scan.point_stride // 4).astype(float)
    else:
        ranges, angles = np.array(scan.ranges), np.linspace(scan.start_angle, scan.end_angle, 91)
        ranges, angles = ranges[ranges < np.inf], angles[ranges < np.inf]
        points = np.column_stack([np.cos(angles), np.sin(angles), 0 * angles]) * ranges[:, None]
    points = in_parent(points, scan.pose.position, scan.pose.orientation)
    assert scan.frame_id == tf.child_frame_id and len(points) > 40
    assert in_parent(points, tf.translation, tf.rotation)[:, 0] == pytest.approx(20, abs=1e-3)


def test_an_empty_log_is_an_empty_table_and_a_sound_file(tmp_path):
    log = logged()[2]
    assert log.to_dataframe().shape == (0, 24) and read_back(log, tmp_path)[0] == {}


def test_bad_input_is_named_and_no_file_is_touched(tmp_path, monkeypatch):
    world, car, log = logged()
    for options, message in (
        ({"car": world}, "takes a vehicle"),
        ({"car": car, "lidar": ft.Camera()}, "lidar must be an ft.Lidar"),
        ({"car": car, "origin": (91, 0)}, "latitude"),
    ):
        with pytest.raises(ft.InputError, match=message):
            ft.Telemetry(**options)
    with pytest.raises(ft.FileError, match=r"\.csv or \.mcap"):
        log.save(tmp_path / "log.parquet")
    for module, use in (("pandas", log.to_dataframe), ("mcap", lambda: log.save(tmp_path / "log.mcap"))):
        monkeypatch.setitem(sys.modules, module, None)
        with pytest.raises(ft.FishtailError, match=r"\[telemetry\]"):
            use()
    assert not list(tmp_path.iterdir())
