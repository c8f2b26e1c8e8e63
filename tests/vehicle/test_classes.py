"""Each class has the figures and the character of its row in the catalogue."""

import math

import numpy as np
import pytest
from proving_ground import (
    KMH,
    STREET_CLASSES,
    TWO_WHEELERS,
    G,
    hitch_gap,
    run,
    start,
    time_until,
    turned,
    watch,
)

import fishtail as ft

# Engine placement, drive, kg, kN, friction, and the limiter in km/h and the seats where they are quoted.
TABLE = {
    "compact": ("front", "front", 1100, 11, 4.0, 151, None),
    "sedan": ("front", "rear", 1400, 18, 3.6, None, None),
    "sports": ("mid", "rear", 1250, 32, 4.2, 223, None),
    "muscle": ("front", "rear", 1650, 36, 3.2, None, None),
    "suv": ("front", "all", 2100, 22, 3.5, None, None),
    "buggy": ("rear", "rear", 850, 12, 3.8, None, 2),
    "van": ("front", "rear", 2400, 20, 3.4, None, 3),
    "box-truck": ("front", "rear", 6000, 45, 3.2, None, None),
    "semi": ("front", "rear", 7500, 70, 3.2, None, None),
    "scooter": ("rear", "rear", 170, 1.5, 3.0, 50, None),
    "bicycle": ("mid", "rear", 95, 0.45, 2.8, 36, 1),
    "motorbike": ("mid", "rear", 260, None, 3.4, None, None),
    "police-car": ("front", "rear", 1500, 21, 3.9, 187, None),
    "taxi": ("front", "rear", 1450, 17, 3.7, 166, 5),
    "bus": ("rear", "rear", 11000, 60, 3.2, 80, 17),
    "ambulance": ("front", "rear", 3200, 30, 3.5, 150, 4),
    "fire-truck": ("front", "rear", 9500, 72, 3.2, None, 4),
    "garbage-truck": ("front", "rear", 12000, 64, 3.2, 86, 3),
    "pickup": ("front", "all", 2200, 22, 3.5, None, 4),
    "limo": ("front", "rear", 2600, 26, 3.6, None, 6),
    "delivery-scooter": ("rear", "rear", 185, 1.5, 3.0, 47, 1),
    "ice-cream-van": ("front", "rear", 2900, 19, 3.4, None, None),
    "tractor": ("front", "rear", 2600, 13, 3.6, 40, 1),
}


def time_to(name, speed=10):
    world, car = start(name)
    car.drive(throttle=1)
    return time_until(world, lambda: car.speed > speed, 20)


def top_speed(name, flats=(), **options):
    world, car = start(name, **options)
    for wheel in flats:
        car.set_flat(wheel)
    car.drive(throttle=1)
    run(world, 40)
    return car.speed


def creep(world, car, speed, steer, seconds):
    for _ in range(seconds * 10):
        car.drive(throttle=min(max(0.2 * (speed - car.speed), 0.001), 1), steer=steer)
        run(world, 0.1)


def turning_radius(name):
    world, car = start(name)
    creep(world, car, 2, 1, 6)
    return car.ground_speed / car.yaw_rate


def test_the_catalogue_is_in_the_order_of_its_table():
    assert ft.vehicle_names()[:23] == list(TABLE)


@pytest.mark.parametrize("name", TABLE)
def test_its_figures(name):
    spec = ft.load_vehicle(name)
    actual = (spec.engine_placement, spec.drivetrain, spec.mass, spec.engine_force / 1000, spec.friction)
    actual += (round(spec.top_speed * 3.6), len(spec.seats))
    assert [a for a, quoted in zip(actual, TABLE[name], strict=True) if quoted] == [
        q for q in TABLE[name] if q
    ]


@pytest.mark.parametrize("name", STREET_CLASSES)
def test_its_seats_are_within_its_body(name):
    spec = ft.load_vehicle(name)
    for x, y, z in (seat.at for seat in spec.seats):
        assert abs(x) < spec.length / 2
        assert abs(y) < spec.width / 2
        assert spec.clearance < spec.ride_height + z <= spec.roof_height


@pytest.mark.parametrize(
    ("name", "wheels", "tyres"), [("box-truck", 6, 10), ("bus", 4, 6), ("semi", 10, 18), ("scooter", 2, 2)]
)
def test_wheels_and_tyres(name, wheels, tyres):
    _, car = start(name)
    every = car.wheels + (car.trailer.wheels if car.trailer else ())
    assert (len(every), sum(wheel.tyres for wheel in every)) == (wheels, tyres)


@pytest.mark.parametrize(
    ("quicker", "slower"),
    [
        *(("sedan", "taxi"), ("police-car", "sedan"), ("sports", "police-car"), ("sedan", "limo")),
        *(
            ("box-truck", "bus"),
            ("ambulance", "van"),
            ("van", "ice-cream-van"),
            ("fire-truck", "garbage-truck"),
        ),
        ("scooter", "delivery-scooter"),
    ],
)
def test_who_is_quicker_off_the_line_and_faster_at_the_top(quicker, slower):
    assert time_to(quicker) < time_to(slower)
    assert top_speed(quicker) > top_speed(slower)


def test_the_bus_is_slow_and_wide():
    assert time_to("bus") == pytest.approx(2, abs=0.2)
    assert turning_radius("bus") > 2 * turning_radius("sedan")


def test_the_garbage_truck_is_the_heaviest_and_slowest_rigid_truck():
    trucks = ["van", "box-truck", "fire-truck", "garbage-truck"]
    assert (
        max(trucks, key=lambda name: ft.load_vehicle(name).mass)
        == min(trucks, key=top_speed)
        == "garbage-truck"
    )


def test_who_turns_in_quickest():
    def turn_in(name):
        world, car = start(name, speed=20)
        car.drive(throttle=0.2, steer=1)
        return turned(world, car, 0.3)

    cars = sorted(["compact", "sedan", "sports", "muscle", "suv", "buggy", "limo"], key=turn_in)
    assert cars[-1] == "sports"
    assert cars[0] == "limo"
    assert cars.index("suv") < cars.index("sedan") < cars.index("compact")


def test_the_buggy_swings_its_tail_widest_on_the_handbrake():
    def swing(name):
        world, car = start(name, speed=50 * KMH)
        car.drive(steer=1, handbrake=True)
        return watch(world, 0.75, lambda: abs(car.rear_slip)).max()

    assert max(["compact", "sedan", "sports", "muscle", "suv", "buggy"], key=swing) == "buggy"


@pytest.mark.parametrize("name", STREET_CLASSES)
def test_a_siren_runs_only_where_there_is_one_and_it_is_asked_for(name):
    world, car = start(name)
    world.step()
    assert not car.siren
    car.drive(siren=True)
    world.step()
    assert car.siren == (name in ("police-car", "ambulance", "fire-truck"))


def test_a_pursuit_police_car_keeps_up_with_the_sports_car_and_keeps_its_tyres():
    assert top_speed("police-car", pursuit=True) == pytest.approx(top_speed("sports"), rel=0.04)
    assert top_speed("police-car", pursuit=True) / top_speed("police-car") == pytest.approx(1.2, rel=0.01)
    world, car = start("police-car")
    car.set_pursuit()
    car.drive(throttle=1)
    assert watch(world, 3, lambda: car.grip_rear).min() > 0.9


@pytest.mark.parametrize(("wheel", "side"), [(0, 1), (1, -1), (2, 1), (3, -1)])
def test_a_flat_tyre_sags_and_pulls_the_car_toward_it(wheel, side):
    world, car = start(speed=15)
    car.set_flat(wheel)
    car.drive(throttle=0.2)
    run(world, 3)
    assert car.wheels[wheel].flat
    assert car.wheels[wheel].radius == pytest.approx(0.7 * 0.33)
    assert side * car.heading > 0
    assert side * car.roll < -0.01


def test_each_flat_takes_15_per_cent_off_the_top_speed():
    assert 0.8 * 0.85 < top_speed("sports", [0]) / top_speed("sports") <= 0.85
    assert 0.8 * 0.4 < top_speed("sports", range(4)) / top_speed("sports") <= 0.4


@pytest.mark.parametrize("trailer_mass", [9_000, 30_000])
@pytest.mark.parametrize("hz", [30, 60])
def test_the_semi_stands_still_and_its_trailer_cuts_inside(trailer_mass, hz):
    world, semi = start(ft.load_vehicle("semi").replace(trailer={"mass": trailer_mass}), hz=hz)
    run(world, 5)
    still = watch(world, 25, lambda: (*semi.velocity, *semi.trailer.velocity))
    assert np.abs(still).max() < 1e-4
    assert sum(w.load for w in semi.wheels + semi.trailer.wheels) == pytest.approx(
        (7500 + trailer_mass) * G, rel=1e-3
    )
    creep(world, semi, 2, 0.4, 70)
    assert watch(world, 2, lambda: hitch_gap(semi)).max() < 0.01
    # The tandem's middle is 0.25 m behind the ball, and the trailer's is 8.45 m.
    tractor_radius, trailer_radius = semi.speed / semi.yaw_rate, semi.trailer.speed / semi.trailer.yaw_rate
    assert trailer_radius == pytest.approx(math.sqrt(tractor_radius**2 + 0.25**2 - 8.45**2), rel=0.01)


def articulation(semi):
    return abs(math.remainder(semi.heading - semi.trailer.heading, math.tau))


def test_the_semi_jackknifes_when_shoved_but_not_through_its_own_cab():
    world, semi = start("semi", speed=15)
    semi.drive(handbrake=True)
    semi.apply_impulse((0, 60_000, 0), at=semi.position + np.array([-2.5, 0, -0.1]))
    states = watch(world, 5, lambda: (articulation(semi), abs(semi.roll), abs(semi.trailer.roll)))
    assert 0.8 < states[:, 0].max() < 2.0
    assert states[:, 1:].max() < 0.5


def test_reversing_on_full_lock_ends_against_the_cab():
    world, semi = start("semi")
    semi.drive(throttle=-0.3, steer=1)
    assert 1.5 < watch(world, 15, lambda: articulation(semi)).max() < 2.0


@pytest.mark.parametrize("name", TWO_WHEELERS)
def test_a_two_wheeler_stands_and_nothing_tips_it(name):
    world, bike = start(name)
    run(world, 30)
    assert abs(bike.roll) < 1e-6
    bike.apply_impulse((0, 3 * bike.spec.mass, 0), at=bike.position + np.array([0, 0, 0.3]))
    assert watch(world, 2, lambda: abs(bike.roll)).max() < math.pi / 3
    assert abs(bike.roll) < 0.001


def test_a_bike_reports_the_lean_that_would_balance_it():
    world, bike = start("motorbike", speed=15)
    steer = 0.05
    for _ in range(900):
        steer += 0.02 * (15 / 40 - bike.yaw_rate)
        bike.drive(throttle=0.05 + 0.5 * (15 - bike.speed), steer=steer)
        world.step()
    assert math.degrees(bike.lean) == pytest.approx(29.8, abs=0.3)
    assert abs(bike.roll) < 0.01


@pytest.mark.parametrize("hz", [30, 60])
@pytest.mark.parametrize("name", TWO_WHEELERS)
def test_a_wobble_at_top_speed_dies(name, hz):
    world, bike = start(name, speed=0.94 * ft.load_vehicle(name).top_speed, hz=hz)
    bike.drive(throttle=1, steer=0.1)
    assert abs(turned(world, bike, 0.2)) > 0.01
    bike.drive(throttle=1)
    run(world, 2)
    assert watch(world, 1, lambda: abs(bike.yaw_rate) + abs(bike.roll)).max() < 0.001


def test_the_motorbike_spins_its_tyre_off_the_line_and_spins_out_on_full_lock():
    world, bike = start("motorbike")
    bike.drive(throttle=1)
    assert watch(world, 1, lambda: bike.wheelspin).max() > 0.5
    world, bike = start("motorbike", speed=25)
    bike.drive(throttle=1, steer=1)
    assert watch(world, 2, lambda: abs(bike.rear_slip)).max() > 8


def landing(name, speed):
    """Drop it to land at `speed`, and return as its wheels touch."""
    spec = ft.load_vehicle(name).replace(linear_damping=0)
    world, car = start(spec, at=(0, 0, spec.ride_height + 0.08 + speed**2 / (2 * G)))
    car.drive(throttle=1, steer=1)
    events = []
    while not any(isinstance(event, ft.Landed) for event in events):
        events = world.step()
    return world, car, next(event for event in events if isinstance(event, ft.Landed))


def test_a_hard_landing_dulls_steering_and_engine_for_a_moment():
    world, car, event = landing("compact", 10.5)
    assert (event.id, event.speed) == (car.id, pytest.approx(10.5, abs=0.3))
    assert car.stun_time == pytest.approx(0.6)
    assert car.steer_angle == pytest.approx(0.3 * 0.62, rel=0.01)
    run(world, 0.55)
    assert car.speed < 0.3 * 10 * 0.57
    run(world, 0.1)
    assert car.steer_angle > 0.55


def test_a_softer_landing_stuns_in_proportion_and_a_hop_not_at_all():
    assert landing("compact", 6)[1].stun_time == pytest.approx(0.36, abs=0.02)
    assert landing("compact", 3)[1].stun_time == 0
    assert landing("buggy", 10)[1].stun_time < 0.2 < 0.9 < landing("box-truck", 10)[1].stun_time
