"""Fitting a car to a log: a single-track model's with known figures, a `sim` car's, and a real one's."""

import functools
import os
from pathlib import Path

import numpy as np
import pytest
from proving_ground import G
from scipy.integrate import odeint

import fishtail as ft
from fishtail.bench.logs.windows import read_windows

REVS = Path(os.environ.get("FISHTAIL_SAMPLE_DATA", "/nonexistent")) / "logs" / "revs" / "ferrari-250lm.csv"
GT = ft.load_vehicle("gt")
HEADER = "time,speed,steer_angle,yaw_rate,vy,ay"
# Not the gt's, but for its mass and its axles, 1.32 m ahead and 1.38 m behind.
FRONT, REAR, INERTIA = 16.0, 25.0, 2900.0


@functools.cache
def single_track_log(seconds=31, hz=50):
    """Gentle weaving from 12 to 28 m/s, with the columns of `HEADER`."""

    def speed(time):
        return 12 + 16 * time / seconds

    def steering(time):
        return 0.008 * np.sin(1.3 * time) + 0.006 * np.sin(4.1 * time) + 0.004 * np.sin(9 * time)

    def forces(side_speed, yaw_rate, time):
        front = (
            FRONT * 1480 * G * 1.38 / 2.7 * (steering(time) - (side_speed + 1.32 * yaw_rate) / speed(time))
        )
        return front, REAR * 1480 * G * 1.32 / 2.7 * (1.38 * yaw_rate - side_speed) / speed(time)

    def rates(state, time):
        front, rear = forces(*state, time)
        return (front + rear) / 1480 - speed(time) * state[1], (1.32 * front - 1.38 * rear) / INERTIA

    time = np.arange(seconds * hz) / hz
    side_speed, yaw_rate = odeint(rates, (0, 0), time).T
    sideways = sum(forces(side_speed, yaw_rate, time)) / 1480
    noise = np.random.default_rng(0).normal(size=(len(time), 6)) * (0, 0.01, 0, 0.001, 0.003, 0.05)
    return np.column_stack([time, speed(time), steering(time), yaw_rate, side_speed, sideways]) + noise


def written(tmp_path, table, header=HEADER, delimiter=","):
    np.savetxt(tmp_path / "log.csv", table, "%.8g", delimiter, header=header, comments="", encoding="utf-8")
    return tmp_path / "log.csv"


KNOWN = ["axles", "centre_of_mass_x", "tyre.relaxation_length", "drivetrain", "centre_of_mass_height"]
# Like that model, it does not roll, and its tyres answer at once.
SHARP_GT = GT.replace(
    centre_of_mass_height=0.01,
    tyre={"relaxation_length": 0.1},
    differentials={"rear": "open"},
    downforce_area=0,
)


def test_it_finds_the_stiffnesses_and_inertia_of_a_single_track_model_and_not_its_grip(tmp_path):
    fitted = ft.fit_log(SHARP_GT, written(tmp_path, single_track_log()), keep=KNOWN)
    spec = fitted.spec
    found = (spec.front_tyre.cornering_stiffness, spec.rear_tyre.cornering_stiffness, spec.inertia[2])
    assert found[:2] == pytest.approx((FRONT, REAR), rel=0.05)
    assert found[2] == pytest.approx(INERTIA, rel=0.1)
    assert fitted.r_squared["yaw_rate"] > 0.999 > 0.995 > fitted.base_r_squared["yaw_rate"]
    assert {"front_tyre.grip", "rear_tyre.grip", "brake_balance", "mass"} <= set(fitted.undetermined)
    assert (spec.rear_tyre.grip, spec.brake_balance, spec.axles) == (1.04, 0.68, GT.axles)
    assert not fitted.notes


def test_a_steering_wheels_ratio_and_offset_are_fitted_and_signs_are_put_right(tmp_path):
    table = single_track_log() * (1000, 3.6, -15.5 * 180 / np.pi, 180 / np.pi, -1, -1 / G)
    table[:, 2] += 0.002 * 15.5 * 180 / np.pi
    header = "Time (ms),Speed [km/h],Steering Wheel Angle (°),Yaw rate (deg/s),Lateral speed,ay (g)"
    fitted = ft.fit_log(SHARP_GT, written(tmp_path, table, header), keep=KNOWN)
    assert fitted.estimates["steering ratio"][0] == pytest.approx(15.5, rel=0.06)
    assert fitted.estimates["steering offset"][0] == pytest.approx(0.002, rel=0.1)
    assert min(fitted.r_squared.values()) > 0.97
    assert sum("other sign" in note for note in fitted.notes) == 3


@pytest.mark.parametrize(("name", "speed", "lock"), [("hatchback", 17, 0.09), ("f1tenth", 4, 0.33)])
def test_it_finds_the_grip_of_a_car_that_is_driven_to_its_limit_and_saves_it(tmp_path, name, speed, lock):
    base = ft.load_vehicle(name)
    aids = {"steering_limit": False, "stability_control": False}
    true = base.replace(aids=aids, front_tyre={"grip": 0.75}, rear_tyre={"grip": 0.95})
    world, rows = ft.World(hz=50), []
    car = world.spawn(true, speed=speed)
    while (time := world.time) < 21:
        angle = lock * (np.sin(1.1 * time) + 0.25 * np.sin(5 * time))
        car.drive(min(max(speed * (1 + 0.15 * np.sin(time / 2)) - car.speed, 0), 1), angle / true.steer_lock)
        world.step()
        rows.append((world.time, car.speed, car.steer_angle, car.yaw_rate))
    fitted = ft.fit_log(
        name, written(tmp_path, rows, "t,vx,delta,r"), keep=["drivetrain", "centre_of_mass_height"]
    )
    assert fitted.spec.front_tyre.grip == pytest.approx(0.75, rel=0.06)
    assert fitted.r_squared == {"yaw_rate": pytest.approx(1, abs=0.003)}
    fitted.save(tmp_path / "car.toml")
    assert ft.load_vehicle(tmp_path / "car.toml").replace(name=name) == fitted.spec


@pytest.mark.skipif(not REVS.exists(), reason="needs FISHTAIL_SAMPLE_DATA")
def test_a_ferraris_log_is_followed_and_gives_its_wheelbase():
    fitted = ft.fit_log("gt", REVS)
    assert fitted.r_squared["yaw_rate"] > 0.99
    assert (fitted.spec.wheelbase, fitted.spec.drivetrain) == (pytest.approx(2.4, rel=0.05), "rear")


@pytest.mark.parametrize(
    ("header", "factors", "delimiter"),
    [
        ("# t_s, vx_mps, delta_rad, yaw_rate_radps, vy_mps, ay_mps2", 1, ","),
        ("Run 7\n\nTime;Speed;Steering angle;Yaw rate;Vy;LatAcc\ns;mph;deg;°/sec;km/h;m/s²", None, ";"),
        (
            "timestamp_s\tSpeed_mph\tRoadWheelAngle_deg\tYawRate_deg_s\tv_y_km_h\tacceleration_y (m/s^2)",
            None,
            "\t",
        ),
    ],
)
def test_headings_and_units_as_loggers_write_them_give_the_same_windows(tmp_path, header, factors, delimiter):
    plain = read_windows(written(tmp_path, single_track_log()), GT)
    table = single_track_log() * (factors or (1, 1 / 0.44704, 180 / np.pi, 180 / np.pi, 3.6, 1))
    other = read_windows(written(tmp_path, table, header, delimiter), GT)
    assert (other.notes, other.steering_ratio, list(other.channels)) == ([], None, list(plain.channels))
    assert np.array(list(other.channels.values())) == pytest.approx(
        np.array(list(plain.channels.values())), abs=1e-5
    )


def test_windows_keep_clear_of_gaps_and_crawling_and_blanks_and_spikes_are_bridged(tmp_path):
    table = single_track_log(61).copy()
    table[1::2, 4], table[500:600, 3], table[2500:2600, 1], table[100, 2] = np.nan, np.nan, 0.5, 0.3
    windows = read_windows(written(tmp_path, np.delete(table, slice(1500, 1525), axis=0)), GT)
    assert ["spikes" in windows.notes[0], "2 gaps" in windows.notes[1]] == [True, True]
    for start, end in ((10, 12), (30, 30.5), (50, 52)):
        assert not ((windows.time > start + 0.02) & (windows.time < end - 0.02)).any()
    assert len(windows.time) >= 8
    assert np.abs(windows.channels["steering"]).max() < 0.019


def test_a_steering_column_that_is_far_too_large_is_taken_for_the_wheels(tmp_path):
    windows = read_windows(written(tmp_path, single_track_log() * (1, 1, 16, 1, 1, 1)), GT)
    assert windows.steering_ratio == pytest.approx(16, rel=0.3)
    assert "steering wheel" in windows.notes[0]


def test_fishtails_own_telemetry_gives_the_wheels_angle(tmp_path):
    world, angles = ft.World(), []
    car = world.spawn("gt", speed=20)
    telemetry = world.add_system(ft.Telemetry(car))
    while world.time < 21:
        car.drive(0.2, 0.4 * np.sin(world.time))
        world.step()
        angles.append(car.steer_angle)
    telemetry.save(tmp_path / "run.csv")
    steering = read_windows(tmp_path / "run.csv", GT).channels["steering"]
    assert steering[1] == pytest.approx(angles[300:601], abs=2e-4)


LOG = single_track_log()
FAULTS = {
    "missing: yaw_rate. It has time, speed, steer_angle": (LOG[:, :3], "time,speed,steer_angle"),
    "missing: speed; steer_angle or steering_wheel_angle": (LOG[:, :3], "time,x,yaw_rate"),
    "no header row": (LOG, "a,b,c,d,e,f"),
    "two columns named 'speed'": (LOG, HEADER.replace("vy", "speed")),
    "no rows": (LOG[:0], HEADER),
    "yaw rate column has no values": (LOG * (1, 1, 1, np.nan, 1, 1), HEADER),
    "gaps of over 0.3 s.*too little": (LOG[np.arange(len(LOG)) % 100 < 70], HEADER),
    "too short": (LOG[:300], HEADER),
    "too slow": (LOG * (1, 0.05, 1, 1, 1, 1), HEADER),
    "no cornering.*under 0.5": (LOG * (1, 1, 0.02, 0.02, 1, 1), HEADER),
    "no cornering.*never moves": (LOG * (1, 1, 0, 1, 1, 1), HEADER),
    "does not follow its steering": (
        np.column_stack([LOG[:, :2], np.sin(7 * LOG[:, 0]), LOG[:, 3:]]),
        HEADER,
    ),
    "line 102: the time goes back": (np.vstack([LOG[:100], LOG]), HEADER),
    "which no car does.*units": (LOG * (1, 1, 1, 57.3, 1, 1), HEADER),
    "acceleration is 0.2. times.*units": (LOG * (1, 3.6, 1, 1, 1, 1), HEADER),
    "speed is in 'knots'": (LOG, HEADER.replace("speed", "speed (knots)")),
}


@pytest.mark.parametrize("message", FAULTS)
def test_a_log_that_cannot_be_used_says_why(tmp_path, message):
    with pytest.raises(ft.FileError, match=f"log.csv.*{message}"):
        ft.fit_log("gt", written(tmp_path, *FAULTS[message]))


def test_a_street_base_is_refused(tmp_path):
    with pytest.raises(ft.InputError, match='model = "sim"'):
        ft.fit_log("sedan", written(tmp_path, LOG))


def test_a_known_steering_ratio_and_a_loggers_own_headings(tmp_path):
    table = single_track_log() * (1, 1, 15, 1, 1, 1)
    path = written(tmp_path, table, "Time,GPS Speed,Steering Wheel Angle,Chassis Yaw Rate,INS vy,IMU Lat Acc")
    windows = read_windows(path, GT, 15)
    plain = read_windows(written(tmp_path, single_track_log()), GT)
    assert windows.steering_ratio is None
    assert {name: pytest.approx(each, abs=1e-7) for name, each in plain.channels.items()} == windows.channels
    with pytest.raises(ft.FileError, match="ratio of 15 does not explain"):
        ft.fit_log("gt", written(tmp_path, single_track_log()), steering_ratio=15)


def test_a_racing_pilots_telemetry_gives_back_its_own_car(tmp_path):
    world = ft.World("circuit")
    car = world.spawn("gt")
    world.add_system(ft.Pilot(car, racing=True))
    log = world.add_system(ft.Telemetry(car))
    world.step(45 * 60)
    log.save(tmp_path / "lap.csv")
    fitted = ft.fit_log("gt", tmp_path / "lap.csv")
    assert fitted.r_squared["yaw_rate"] > 0.99
    assert (fitted.spec.drivetrain, fitted.spec.wheelbase) == ("rear", pytest.approx(GT.wheelbase, rel=0.03))
