"""The arcade layer and its dial, and a `sim` car's state."""

import math
import subprocess
import sys

import numpy as np
import pytest
from proving_ground import FULL_SIZE_SIM_CLASSES, KMH, G, collisions, hashes, run, start, time_until, watch
from sim_ground import GT, held_yaw_rate, slip_angle, stopping_distance

import fishtail as ft


def random_drive(world, car, seed, seconds=12):
    random, path = np.random.default_rng(seed), []
    for _ in range(2 * seconds):
        buttons = {name: random.random() < 0.25 for name in ("handbrake", "boost", "drift")}
        car.drive(random.uniform(-0.6, 1.5), random.uniform(-1, 1), **buttons)
        run(world, 0.5)
        path.append([*car.position, *car.orientation, *car.velocity, car.engine_speed])
    return path


def test_at_0_the_arcade_layer_does_nothing_at_all():
    numbers = {name: getattr(GT.arcade, name) for name in GT.arcade.__struct_fields__}
    other = GT.replace(arcade={name: value / 2 for name, value in numbers.items()} | {"turn_response": 0})
    assert random_drive(*start(GT, 25), 1) == random_drive(*start(other, 25), 1)
    assert random_drive(*start(GT, 25, assist=0.01), 1) != random_drive(*start(other, 25, assist=0.01), 1)


@pytest.mark.parametrize("steer", [1, -0.5])
@pytest.mark.parametrize("kmh", [15, 60, 120, 150, 200, 280])
def test_the_turn_assist_reaches_its_target_yaw_rate(kmh, steer):
    rate, speed = held_yaw_rate(GT, kmh * KMH, 1, steer)
    assert rate == pytest.approx(steer * min(speed * math.tan(0.6) / 2.7, 2.3 * G / speed), rel=0.08)


@pytest.mark.parametrize("name", FULL_SIZE_SIM_CLASSES)
@pytest.mark.parametrize("hz", [30, 240])
def test_with_it_the_car_goes_where_it_points(name, hz):
    world, car = start(name, 150 * KMH, assist=1, hz=hz)
    car.drive(throttle=1, steer=1)
    assert np.abs(watch(world, 3.4, lambda: (slip_angle(car), car.roll))).max() < 0.12
    assert car.heading > 0.8 * math.pi / 2
    car.drive(throttle=1)
    run(world, 1)
    assert abs(car.yaw_rate) < 0.01


def test_the_dial_blends():
    dial = [0, 0.25, 0.5, 0.75, 1]
    rates = [held_yaw_rate(GT, 150 * KMH, assist)[0] for assist in dial]
    assert np.diff(rates) == pytest.approx((rates[-1] - rates[0]) / 4, rel=0.5)
    assert (np.diff([stopping_distance(GT, 30, assist=assist) for assist in dial]) < -2).all()


def test_the_assists_need_the_ground():
    world, car = start("gt", 30, at=(0, 0, 100), assist=1)
    car.drive(steer=1, brake=1, drift=True)
    run(world, 1)
    assert (car.yaw_rate, car.velocity[1]) == (0, 0)
    assert car.speed > 29.5


@pytest.mark.parametrize(
    ("kmh", "steer", "assist", "drifts"),
    [(48, 1, 1, True), (40, 1, 1, False), (80, 0, 1, False), (80, 1, 0, False)],
)
def test_a_drift_needs_43_kmh_and_some_steering(kmh, steer, assist, drifts):
    world, car = start("gt", kmh * KMH, assist=assist)
    car.drive(steer=steer, drift=True)
    assert watch(world, 0.3, lambda: car.drifting).any() == drifts


@pytest.mark.parametrize("hz", [30, 240])
@pytest.mark.parametrize("steer", [1, -0.5])
@pytest.mark.parametrize("name", FULL_SIZE_SIM_CLASSES)
def test_a_drift_holds_its_angle_on_an_arc_and_full_throttle_keeps_the_speed(name, steer, hz):
    world, car = start(name, 100 * KMH, assist=1, hz=hz)
    car.drive(throttle=1, steer=steer, drift=True)
    run(world, 2)
    arcade = car.spec.arcade
    assert watch(world, 4, lambda: slip_angle(car)) == pytest.approx(steer * arcade.drift_angle, abs=0.04)
    assert car.yaw_rate * car.ground_speed == pytest.approx(steer * arcade.drift_acceleration, rel=0.1)
    assert car.ground_speed == pytest.approx(100 * KMH, rel=0.05)
    assert car.steer_angle * steer < 0
    car.drive(throttle=1)
    run(world, 1.5)
    assert not car.drifting
    assert abs(slip_angle(car)) < 0.02


def test_lifting_in_a_drift_sheds_20_kmh_a_second():
    world, car = start("gt", 140 * KMH, assist=1)
    car.drive(steer=1, drift=True)
    run(world, 1)
    before = car.ground_speed
    run(world, 2)
    assert (before - car.ground_speed) / 2 == pytest.approx(20 * KMH, rel=0.05)


def test_the_brake_still_brakes_in_a_drift():
    world, car = start("gt", 140 * KMH, assist=1)
    car.drive(steer=1, drift=True, brake=1)
    run(world, 2)
    assert car.ground_speed < (140 - 2 * 35) * KMH


def test_nitro_pushes_for_4_5_seconds():
    gains = []
    for boost in (False, True):
        world, car = start("gt", 30, assist=1)
        car.drive(gear=0, boost=boost)
        run(world, 0.5)
        gains.append(car.speed)
    assert (gains[1] - gains[0]) / 0.5 == pytest.approx(8, rel=0.06)
    assert 0.5 + time_until(world, lambda: not car.boosting, 10) == pytest.approx(4.5, abs=0.05)


def test_nitro_fades_near_340_kmh():
    world, car = start(GT.replace(boost_seconds=100), 300 * KMH, assist=1)
    car.drive(throttle=1, boost=True)
    run(world, 30)
    assert 325 * KMH < car.speed < 340 * KMH


def test_the_brake_assist_and_drag_add_no_yaw():
    """With no friction nothing else acts on it, so it slows along its path while it spins on."""
    spec = GT.replace(friction=0, arcade={"turn_response": 0}, downforce_area=0, drag_area=3)
    world, car = start(spec, assist=1)
    car.set_velocity((30, 20, 0), (0, 0, 0.5))
    car.drive(brake=1)
    run(world, 2)
    assert car.ground_speed < math.hypot(30, 20) - 2 * 5.3 - 1
    assert car.velocity[1] / car.velocity[0] == pytest.approx(2 / 3, rel=1e-3)
    assert car.yaw_rate == pytest.approx(0.5, rel=1e-3)


@pytest.mark.parametrize("assist", [-0.1, 1.1, math.nan, "full"])
def test_a_dial_out_of_range_is_refused(assist):
    with pytest.raises(ft.FishtailError, match="assist"):
        ft.World().spawn("gt", assist=assist)


@pytest.mark.parametrize("seed", range(12))
def test_any_street_class_made_sim_survives_any_driving(seed):
    random, names = np.random.default_rng(seed), [name for name in ft.vehicle_names() if name != "semi"]
    spec = ft.load_vehicle(random.choice(names)).replace(model="sim")
    world = ft.World("town", hz=random.choice([30, 60, 144]))
    path = np.array(random_drive(world, world.spawn(spec, assist=random.choice([0, 0.4, 1])), seed, 20))
    assert np.linalg.norm(path[:, 7:10], axis=1).max() < 100


def mid_crash_drift_and_shift():
    world = ft.World("town")
    rammer, target = world.spawn("rally", (-20, 0), speed=15), world.spawn("taxi", (-2, 0), math.pi / 2)
    drifter = world.spawn("gt", (0, -40), math.pi / 2, 14, assist=1)
    rammer.set_flat(3)
    rammer.drive(throttle=1, gear=2)
    drifter.drive(throttle=1, steer=0.3, drift=True)
    while not any(target.id in event.ids for event in collisions(world.step())):
        pass
    rammer.drive(throttle=1, gear=3)
    world.step()
    assert rammer.shifting
    assert drifter.drifting
    return world


def test_a_snapshot_and_a_save_go_on_exactly_here_and_in_a_new_process(tmp_path):
    world = mid_crash_drift_and_shift()
    snapshot = world.snapshot()
    world.save(tmp_path / "game.save")
    expected = hashes(world, 600)
    world.restore(snapshot)
    assert hashes(world, 600) == expected
    code = "import sys, fishtail as ft\nworld = ft.World.load(sys.argv[1])\n"
    code += "for _ in range(600): world.step(); print(world.state_hash())"
    printed = subprocess.check_output([sys.executable, "-c", code, tmp_path / "game.save"], text=True)
    assert printed.split() == expected


def test_a_recording_repeats_the_dial_the_gears_and_a_change_of_model(tmp_path):
    world, car = start("sedan", 20)
    with world.recording(tmp_path / "run.rec"):
        run(world, 0.2)
        car.set_spec("gt")
        car.set_assist(0.7)
        car.drive(throttle=1, steer=0.5, gear=2, drift=True)
        run(world, 1)
        assert (car.gear, car.drifting) == (2, True)
    ft.Recording(tmp_path / "run.rec").verify()


def test_a_world_of_street_vehicles_never_loads_the_sim_kernel():
    code = (
        "import fishtail as ft\nworld = ft.World(); world.spawn(); world.step(); ft.Batch('bus', 2).step()\n"
    )
    code += "from fishtail.vehicle.sim.car import drive_sim_car as kernel\nprint(len(kernel.bound))\n"
    code += "world.spawn('gt'); world.step(); print(len(kernel.bound))"
    assert subprocess.check_output([sys.executable, "-c", code], text=True).split() == ["0", "1"]
