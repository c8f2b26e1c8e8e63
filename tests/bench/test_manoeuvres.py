"""The bench against mechanics, linear theory and a world that is driven by hand."""

import math

import numpy as np
import pytest
from proving_ground import CLASSES, KMH, PLAIN_CAR, G, run, start, time_until, watch
from scipy import signal

import fishtail as ft
from fishtail.bench import measure_all

FRONT, REAR, YAW_INERTIA = 12.0, 20.0, 2200.0  # the stiffnesses are over the load
# Tyres with so much grip that they are linear at 0.4 g, and that answer at once.
LINEAR_CAR = PLAIN_CAR.replace(model="sim").replace(
    friction=3.0,
    inertia=(500, 2000, YAW_INERTIA),
    centre_of_mass_height=0.05,
    drag_area=0,
    rolling_resistance=0,
    top_speed=60,
    tyre={"load_sensitivity": 0, "relaxation_length": 0.01, "grip": 1},
    front_tyre={"cornering_stiffness": FRONT},
    rear_tyre={"cornering_stiffness": REAR},
)


def test_straight_lines_follow_from_the_forces():
    pull, top, brake = 4.0, 50.0, 5.0  # The pull tapers with the speed squared, so speed is a tanh of time.
    result = ft.measure(PLAIN_CAR.replace(engine_force=1200 * pull, top_speed=top, brake_force=1200 * brake))

    def time_to(speed):
        return top / pull * math.atanh(speed / top)

    quarter = top / pull * math.acosh(math.exp(402.336 * pull / top**2))
    expected = {
        "accel_0_50_s": time_to(50 * KMH),
        "accel_0_100_s": time_to(100 * KMH),
        "accel_0_60_mph_s": time_to(26.8224) - math.sqrt(2 * 0.3048 / pull),
        "quarter_mile_s": quarter,
        "quarter_mile_kmh": top * math.tanh(pull * quarter / top) / KMH,
        "top_speed_kmh": top / KMH,
        "brake_50_0_m": (50 * KMH) ** 2 / (2 * brake),
        "brake_100_0_m": (100 * KMH) ** 2 / (2 * brake),
    }
    assert {key: result[key] for key in expected} == pytest.approx(expected, rel=0.01)


def test_the_turning_circle_is_that_of_the_outer_front_wheel():
    car = PLAIN_CAR.replace(steer_lock=0.5, steer_lock_high_speed=0.5)
    radius = math.hypot(2.6 / math.tan(0.5) + 0.8, 2.6)
    assert ft.measure(car, "turning_circle_m")["turning_circle_m"] == pytest.approx(2 * radius, rel=0.01)


@pytest.mark.parametrize(("surface", "grip"), [("tarmac", 1.0), ("Wet Tarmac", 0.7)])
def test_friction_sets_the_skidpad_and_a_locked_stop(surface, grip):
    car = PLAIN_CAR.replace(engine_force=5000, friction=0.8, drivetrain="all")
    result = ft.measure(car, ["skidpad_g", "brake_100_0_m"], surface=surface)
    assert 0.88 < result["skidpad_g"] / (0.8 * grip) <= 1.0
    assert result["brake_100_0_m"] == pytest.approx((100 * KMH) ** 2 / (2 * 0.8 * grip * G), rel=0.02)


def test_understeer_and_the_step_are_those_of_the_single_track_model():
    speed, arm, mass = 120 * KMH, 1.3, 1200
    front, rear = (stiffness * mass * G / 2 for stiffness in (FRONT, REAR))
    coupling = (rear - front) * arm / speed
    motion = [
        [-(front + rear) / (mass * speed), coupling / mass - speed],
        [coupling / YAW_INERTIA, -(front + rear) * arm**2 / (YAW_INERTIA * speed)],
    ]
    time = np.arange(0, 4, 0.001)
    model = (motion, [[front / mass], [front * arm / YAW_INERTIA]], [[0, 1]], [[0]])
    _, yaw_rate, _ = signal.lsim(model, np.minimum(time / 0.1, 1), time)

    result = ft.measure(
        LINEAR_CAR, ["understeer_deg_g", "step_overshoot_pct", "step_rise_ms", "step_yaw_gain_per_s"]
    )
    assert result["understeer_deg_g"] == pytest.approx(math.degrees(1 / FRONT - 1 / REAR), rel=0.05)
    assert result["step_yaw_gain_per_s"] == pytest.approx(yaw_rate[-1], rel=0.03)
    assert result["step_overshoot_pct"] == pytest.approx(100 * (yaw_rate.max() / yaw_rate[-1] - 1), abs=2)
    assert result["step_rise_ms"] == pytest.approx(np.argmax(yaw_rate > 0.9 * yaw_rate[-1]) - 50, rel=0.08)


@pytest.mark.parametrize(("name", "assist"), [("muscle", 0), ("gt", 0), ("gt", 1)])
def test_a_world_driven_by_hand_gives_the_same(name, assist):
    result = ft.measure(name, ["accel_0_100_s", "brake_100_0_m", "handbrake_rotation_deg"], assist=assist)
    world, car = start(name, hz=120, assist=assist)
    car.drive(throttle=1)
    assert time_until(world, lambda: car.speed >= 100 * KMH, 20) == pytest.approx(
        result["accel_0_100_s"], abs=0.01
    )
    world, car = start(name, 100 * KMH, hz=120, assist=assist)
    car.drive(brake=1)
    run(world, 6)
    assert car.position[0] == pytest.approx(result["brake_100_0_m"], abs=0.1)
    world, car = start(name, 50 * KMH, hz=120, assist=assist)
    car.drive(steer=1, handbrake=True)
    run(world, 0.75)
    assert math.degrees(car.heading) == pytest.approx(result["handbrake_rotation_deg"], abs=0.1)


def test_a_held_key_is_given_bare_and_assisted():
    result = ft.measure("gt", ["key_yaw_150_deg_s", "key_yaw_150_assisted_deg_s"])
    for assist, figure in enumerate(result.values()):
        world, car = start("gt", 150 * KMH, hz=120, assist=assist)
        car.drive(steer=1)

        def cruise(world=world, car=car):
            world.controls.throttle[:] = np.clip(150 * KMH - car.speed, 0.01, 1)
            return math.degrees(car.yaw_rate)

        assert watch(world, 2, cruise)[120:].mean() == pytest.approx(figure, rel=0.05)


def test_the_lane_change_stays_between_the_cones_at_a_speed_that_grip_allows():
    dry, wet = (ft.measure("gt", "lane_change_kmh", surface=surface) for surface in ("tarmac", "wet-tarmac"))
    assert 60 < dry["lane_change_kmh"] < 85  # where real cars are
    assert wet["lane_change_kmh"] / dry["lane_change_kmh"] == pytest.approx(math.sqrt(0.7), rel=0.08)
    (x, y), width = dry._curves["lane_change"], dry.spec.width
    edge = (1.1 * width + 0.25) / 2
    for first, last, right, left in [
        (0, 12, -edge, edge),
        (25.5, 36.5, edge + 1, edge + 2 + width),
        (49, 61, -edge, 3 - edge),
    ]:
        inside = y[(first < x) & (x < last)]
        assert right + width / 2 - 0.03 < inside.min() <= inside.max() < left - width / 2 + 0.03


def test_stability_control_gets_a_loose_tail_through_the_sine_with_dwell():
    loose = ft.load_vehicle("gt").replace(rear_tyre={"grip": 0.97})
    cars = ["gt", loose, loose.replace(aids={"stability_control": False})]
    gt, caught, spun = measure_all(cars, ["sine_dwell_pass", "sine_dwell_early_pct"])
    assert (gt["sine_dwell_pass"], caught["sine_dwell_pass"], spun["sine_dwell_pass"]) == (True, True, False)
    assert spun["sine_dwell_early_pct"] > 35


def test_what_a_vehicle_cannot_do_is_none_with_a_reason():
    tall = LINEAR_CAR.replace(centre_of_mass_height=1.3, friction=1.3, aids={"stability_control": False})
    dead, rigid = PLAIN_CAR.replace(engine_force=0), PLAIN_CAR.replace(steer_lock=0, steer_lock_high_speed=0)
    bicycle, dead, rigid, tall = measure_all(["bicycle", dead, rigid, tall])
    assert (bicycle["accel_0_100_s"], bicycle.reasons["accel_0_100_s"]) == (
        None,
        "it does not reach 100 km/h",
    )
    assert 25 < bicycle["top_speed_kmh"] < 45
    assert [key for key, value in dead.items() if value is not None] == ["top_speed_kmh"]
    assert rigid.reasons["turning_circle_m"] == "it does not steer"
    assert (tall["sine_dwell_pass"], "tips over" in tall.reasons["sine_dwell_early_pct"]) == (False, True)


def test_odd_vehicles_get_a_number_or_a_reason_and_the_same_alone_as_together():
    random, specs = np.random.default_rng(0), []
    for name in random.choice(CLASSES, 7).tolist() + ["rally", "semi"]:  # noqa: RUF005
        base = ft.load_vehicle(name)
        keys = ("mass", "friction", "brake_force", "steer_rate", "centre_of_mass_height")
        specs.append(base.replace(**{key: getattr(base, key) * 3 ** random.uniform(-1, 1) for key in keys}))
    results = measure_all(specs, assist=0.5, surface="gravel", threads=3)
    for result in results:
        assert all(
            result.reasons[key] if value is None else math.isfinite(value) for key, value in result.items()
        )
    assert [
        measure_all([spec], assist=0.5, surface="gravel", threads=1)[0] for spec in specs[-2:]
    ] == results[-2:]


@pytest.mark.parametrize(
    ("options", "named"),
    [
        ({"figures": ["skidpad"]}, "did you mean 'skidpad_g'"),
        ({"figures": []}, "figures is empty"),
        ({"surface": "gravle"}, "did you mean 'gravel'"),
        ({"assist": 2}, "assist must be from 0 to 1"),
        ({"assist": math.nan}, "assist must be a finite"),
    ],
)
def test_a_refusal_names_its_cause(options, named):
    with pytest.raises(ft.InputError, match=named):
        ft.measure("sedan", **options)
