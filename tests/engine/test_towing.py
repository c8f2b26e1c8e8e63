"""Loose trailers and decks, by driving them."""

import math

import numpy as np
import pytest
from proving_ground import G, collisions, hashes, rotate, run, slope, watch

import fishtail as ft
from fishtail.spec.trailers import coupling_of

TRAILERS = ["caravan", "flatbed", "box-trailer"]
RATES = [30, 60, 240]


def rig(vehicle="suv", trailer="caravan", hz=60, speed=0.0, level="flat"):
    world = ft.World(level, hz=hz)
    car, towed = world.spawn(vehicle, (0, 0), speed=speed), world.spawn_trailer(trailer, (0, 30), 1.0)
    car.hitch(towed)
    return world, car, towed


def seen_from(body, point):
    return rotate(body.orientation * (-1, -1, -1, 1), point - body.position)


def gap(trailer):
    tractor, spec = trailer.tractor, trailer.spec
    ball = coupling_of(tractor.spec)
    ahead = rotate(tractor.orientation, np.array([ball.x, 0, ball.height - tractor.spec.ride_height]))
    pin = np.array([spec.kingpin_x, 0, (spec.kingpin_height or 0.45) - spec.ride_height])
    return math.dist(tractor.position + ahead, trailer.position + rotate(trailer.orientation, pin))


def angle(trailer):
    return math.remainder(trailer.heading - trailer.tractor.heading, math.tau)


def cruise(world, car, speed, seconds, steer=0.0, reading=lambda: 0):
    def tick():
        car.drive(np.clip(0.5 * (speed - car.speed), -0.1 if car.speed > 0.5 else -1, 1) or 1e-6, steer)
        return reading()

    return watch(world, seconds, tick)


def hitched_semi(hz, mass=9000):
    world = ft.World(hz=hz)
    truck = world.spawn(ft.load_vehicle("semi").replace(trailer={"mass": mass}), (0, 0))
    truck.hitch(truck.unhitch())
    return world, truck, truck.trailer


@pytest.mark.parametrize("hz", RATES)
@pytest.mark.parametrize("name", TRAILERS)
@pytest.mark.parametrize("degrees", [0, 10])
def test_a_trailer_stands_alone_on_its_legs(name, degrees, hz):
    world = ft.World(slope(-degrees) if degrees else "flat", hz=hz)
    trailer = world.spawn_trailer(name, (0, 0))
    run(world, 4)
    start = trailer.position
    run(world, 10)
    assert math.dist(trailer.position, start) < 2e-3
    assert abs(trailer.pitch) == pytest.approx(math.radians(degrees), abs=0.02)
    assert (trailer.tractor, world.trailers, world.vehicles) == (None, [trailer], [])


@pytest.mark.parametrize("hz", RATES)
@pytest.mark.parametrize(
    ("vehicle", "name"),
    [("suv", "caravan"), ("hatchback", "box-trailer"), ("box-truck", "flatbed"), ("gt", "caravan")],
)
def test_a_rig_stands_still_shares_its_weight_and_cuts_inside_by_its_geometry(vehicle, name, hz):
    world, car, trailer = rig(vehicle, name, hz)
    run(world, 4)
    start, spec = car.position, trailer.spec
    assert watch(world, 6, lambda: np.linalg.norm(trailer.velocity)).max() < 2e-3
    assert math.dist(car.position, start) < 2e-3
    loads = [sum(wheel.load for wheel in body.wheels) for body in (car, trailer)]
    axles = np.mean([axle.x for axle in spec.axles])
    nose = spec.mass * (spec.centre_of_mass_x - axles) / (spec.kingpin_x - axles)
    assert sum(loads) == pytest.approx((car.spec.mass + spec.mass) * G, rel=0.01)
    assert loads[1] == pytest.approx((spec.mass - nose) * G, rel=0.06)

    assert cruise(world, car, 2, 25, 0.35, lambda: gap(trailer)).max() < 0.01
    arm = rotate(car.orientation, np.array([coupling_of(car.spec).x, 0, 0]))
    radius = np.linalg.norm(car.velocity + np.cross(car.angular_velocity, arm)) / car.yaw_rate
    assert trailer.speed / trailer.yaw_rate == pytest.approx(
        math.sqrt(radius**2 - (spec.kingpin_x - axles) ** 2), rel=0.04
    )


@pytest.mark.parametrize("hz", RATES)
@pytest.mark.parametrize("mass", [9000, 30_000])
def test_a_semi_on_a_joint_stands_and_creeps_round_a_circle(mass, hz):
    world, truck, trailer = hitched_semi(hz, mass)
    run(world, 6)
    start = truck.position
    assert watch(world, 24, lambda: np.linalg.norm(trailer.velocity)).max() < 5e-3
    assert math.dist(truck.position, start) < 0.01
    assert cruise(world, truck, 2, 40, 0.4, lambda: gap(trailer)).max() < 0.01
    assert math.sin(-angle(trailer)) == pytest.approx(8.45 * truck.yaw_rate / truck.speed, rel=0.1)


@pytest.mark.parametrize("hz", RATES)
def test_a_semi_drops_its_trailer_drives_off_and_backs_under_it_again(hz):
    world = ft.World(hz=hz)
    truck = world.spawn("semi", (0, 0))
    trailer, moment = truck.trailer, world.snapshot()
    start = trailer.position
    assert (truck.unhitch(), truck.trailer, trailer.tractor) == (trailer, None, None)
    run(world, 1)
    truck.drive(0.3)
    assert not collisions(run(world, 3))
    assert math.dist(trailer.position, start) < 0.1
    while truck.position[0] > 0.2 and world.time < 40:
        cruise(world, truck, -1.5, 1 / hz)
    assert math.dist(trailer.position, start) < 0.1
    truck.hitch(trailer)
    cruise(world, truck, 15, 15)
    assert trailer.speed == pytest.approx(15, abs=0.7)
    world.restore(moment)
    assert (truck.trailer, truck.spec, world.trailers) == (trailer, ft.load_vehicle("semi"), [])


@pytest.mark.parametrize("hz", RATES)
def test_a_truck_pulls_two_and_brakes_in_line(hz):
    world, truck, first = rig("box-truck", "box-trailer", hz)
    second = world.spawn_trailer("box-trailer", (40, 40))
    first.hitch(second)
    cruise(world, truck, 20, 14)
    cruise(world, truck, 20, 0.6, 0.1)
    rows = cruise(world, truck, 20, 6, 0, lambda: (gap(first), gap(second), angle(second)))
    assert rows[:, :2].max() < 0.01
    assert (second.speed, rows[-1, 2]) == (pytest.approx(truck.speed, abs=0.1), pytest.approx(0, abs=0.02))
    truck.drive(brake=1)
    assert np.abs(watch(world, 5, lambda: (angle(first), angle(second)))).max() < 0.15
    assert abs(second.speed) < 0.01
    truck.place((100, 50), 2.0, speed=5)
    assert (gap(first), gap(second), angle(second), second.speed) == pytest.approx((0, 0, 0, 5), abs=0.01)


def sway(vehicle, balance, speed, hz):
    """The trailer's greatest angle long after a gust, over that just after."""
    caravan = ft.load_trailer("caravan").replace(centre_of_mass_x=balance)
    world, car, trailer = rig(vehicle, caravan, hz, speed)
    cruise(world, car, speed, 2)
    trailer.apply_impulse((0, 200, 0), trailer.position - (2, 0, 0))
    angles = np.abs(cruise(world, car, speed, 7, 0, lambda: angle(trailer)))
    return angles[-2 * hz :].max() / angles[:hz].max()


@pytest.mark.parametrize("hz", RATES)
@pytest.mark.parametrize("vehicle", ["hatchback", "sedan"])
def test_a_caravan_loaded_behind_its_axle_sways_at_speed_and_one_loaded_ahead_does_not(vehicle, hz):
    assert sway(vehicle, -0.7, 30, hz) > 1
    assert max(sway(vehicle, 0.3, 30, hz), sway(vehicle, -0.7, 10, hz)) < 0.2


def test_a_reversed_trailer_jackknifes_to_its_stop_and_one_let_go_brakes():
    world, car, trailer = rig()
    assert np.abs(cruise(world, car, -2, 12, 0.5, lambda: angle(trailer))).max() == pytest.approx(
        1.2, abs=0.03
    )
    world, car, trailer = rig(speed=15)
    cruise(world, car, 15, 1)
    start, speed = car.unhitch().position[0], trailer.speed
    cruise(world, car, 15, 5)
    # Its legs bear some of its weight, and do not brake.
    assert 1 < (trailer.position[0] - start) / (speed**2 / (2 * 0.675 * G)) < 1.3
    assert abs(trailer.speed) < 0.01


@pytest.mark.parametrize("hz", RATES)
@pytest.mark.parametrize(
    ("vehicle", "cargo"), [("pickup", "compact"), ("box-truck", "suv"), ("pickup", "gt")]
)
def test_a_car_drives_onto_a_flatbed_rides_along_and_drives_off(vehicle, cargo, hz):
    world, truck, flatbed = rig(vehicle, "flatbed", hz)
    car = world.spawn(cargo, (flatbed.position[0] - 9, 0))
    while seen_from(flatbed, car.position)[0] < 1.2 and world.time < 15:
        cruise(world, car, 2, 1 / hz)
    car.drive(brake=1)
    run(world, 1)
    car.park()
    run(world, 3)
    place = seen_from(flatbed, car.position)
    assert place == pytest.approx((1.4, 0, 0.11 + car.spec.ride_height), abs=0.3)
    weight = sum(wheel.load for body in (truck, flatbed) for wheel in body.wheels)
    assert weight == pytest.approx(G * sum(body.spec.mass for body in (truck, flatbed, car)), rel=0.01)

    for speed, steer, seconds in ((6, 0, 3), (12, 0, 5), (12, 0.08, 5), (0.5, 0, 9)):
        places = cruise(world, truck, speed, seconds, steer, lambda: seen_from(flatbed, car.position))
        assert np.abs(places - place).max() < 0.15
    truck.drive(brake=0.3)
    run(world, 3)
    cruise(world, car, -2, 7)
    assert seen_from(flatbed, car.position)[0] < -8
    assert car.position[2] == pytest.approx(car.spec.ride_height, abs=0.03)


@pytest.mark.parametrize("is_rider_first", [True, False])
def test_a_truck_with_a_deck_carries_a_car_and_a_crate(is_rider_first):
    world = ft.World()
    spec = ft.load_vehicle("semi").replace(
        trailer=None, length=10, cabin={"front": 4.6, "rear": 2.8}, deck={"front": 2.6, "rear": -5}
    )
    car = world.spawn(at=(50, 50)) if is_rider_first else None
    truck = world.spawn(spec, (0, 0))
    car = car or world.spawn(at=(50, 50))
    car.place((0, 0))
    crate = world.add_prop((-3.5, 0))
    run(world, 2)
    places = np.array([seen_from(truck, body.position) for body in (car, crate)])
    assert places[:, 2] == pytest.approx([0.35 + car.spec.ride_height, 0.85], abs=0.03)
    truck.drive(0.3)
    run(world, 8)
    assert truck.speed > 10
    assert np.array([seen_from(truck, body.position) for body in (car, crate)]) == pytest.approx(
        places, abs=0.08
    )


def test_hitching_brings_the_cargo_and_a_blocked_place_changes_nothing():
    world = ft.World(ft.Level([ft.Plane(), ft.Box((-6, 20), (1, 4, 2))]))
    car, flatbed = world.spawn("pickup", (0, 0)), world.spawn_trailer("flatbed", (30, 30), 2.0)
    crate, other = world.add_prop((30, 30)), world.spawn(at=(-8, 0.5))
    for blocker, next_place in ((f"body {other.id}", (0, 20)), ("the level", (0, -20))):
        before = world.state_hash()
        with pytest.raises(ft.InputError, match=f"blocked by {blocker}"):
            car.hitch(flatbed)
        assert world.state_hash() == before
        car.place(next_place)
    car.hitch(flatbed)
    run(world, 1)
    assert seen_from(flatbed, crate.position) == pytest.approx((0, 0, 0.61), abs=0.02)
    assert (car.trailer, flatbed.tractor, world.joints) == (flatbed, car, [])


def test_what_cannot_be_hitched_is_named():
    world, car, caravan = rig()
    spare, bike = world.spawn_trailer("box-trailer", (50, 0)), world.spawn("scooter", (0, 50))
    for act, message in (
        (lambda: car.hitch(spare), "already tows"),
        (lambda: caravan.hitch(spare), "no coupling"),
        (lambda: bike.hitch(spare), "no coupling"),
        (lambda: spare.hitch(caravan), "hitched already"),
        (lambda: spare.hitch(spare), "hitched already"),
        (lambda: spare.hitch(car), "not a trailer"),
        (lambda: spare.hitch(ft.World().spawn_trailer("caravan", (0, 0))), "not a trailer of this world"),
        (lambda: spare.hitch(world.spawn_trailer("caravan", (0, 0), group=1)), "another group"),
        (bike.unhitch, "tows nothing"),
        (lambda: caravan.place((9, 9)), "goes with its tractor"),
        (lambda: world.spawn_trailer("carvan", (0, 0)), "unknown trailer"),
    ):
        with pytest.raises(ft.FishtailError, match=message):
            act()


def test_a_hitch_follows_a_new_spec_and_goes_with_either_body():
    world, car, trailer = rig("compact")
    car.set_spec("limo")
    assert gap(trailer) < 1e-6
    car.place((40, 0))
    car.reset()
    assert gap(trailer) < 1e-6
    moment = world.snapshot()
    for part in (lambda: car.set_spec("scooter"), lambda: car.set_spec("semi"), lambda: world.remove(car)):
        part()
        assert trailer.tractor is None
        world.restore(moment)
    world.remove(trailer)
    assert car.trailer is None


def test_a_trailer_file_is_a_change_to_a_base(tmp_path):
    path = tmp_path / "horses.toml"
    path.write_text('Base = "Box Trailer"\nMass = 2000\ncoupling = false\n')
    assert ft.load_trailer(path) == ft.load_trailer("box-trailer").replace(mass=2000, coupling=None)
    for line, message in (
        ("kingpin_x = -1", "kingpin_x must be ahead"),
        ("hitch_x = 2", "own trailer"),
        ("mas = 1", "mass"),
    ):
        path.write_text(line)
        with pytest.raises(ft.SpecError, match=f"horses.toml: .*{message}"):
            ft.load_trailer(path)


def test_towing_rewinds_saves_records_and_runs_in_worlds(tmp_path):
    world, truck, flatbed = rig("rally", "flatbed", speed=5)
    world.spawn(at=np.add(flatbed.position[:2], (1.4, 0)))
    semi = world.spawn("semi", (0, 30))
    truck.drive(0.5, 0.2)
    world.step(20)
    moment, worlds = world.snapshot(), ft.Worlds(world, 2)
    world.save(tmp_path / "rig.save")
    expected = hashes(world, 120)
    world.restore(bytes(moment))
    assert hashes(world, 120) == hashes(ft.World.load(tmp_path / "rig.save"), 120) == expected
    worlds.step(120)
    assert worlds.world(1).state_hash() == expected[-1]
    with world.recording(tmp_path / "rig.rec"):
        for act in (semi.unhitch, truck.unhitch, lambda: semi.hitch(world.trailers[1])):
            act()
            world.step(10)
    recording = ft.Recording(tmp_path / "rig.rec")
    assert recording.verify() == len(list(recording)) == 30
