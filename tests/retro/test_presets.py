"""The presets against what is known of the originals."""

from itertools import combinations
from typing import get_args

import pytest
from pytest import approx
from retro.rig import drive, drive_until, types

from fishtail.retro import (
    PRESETS,
    REFERENCE_CURVATURE,
    SURFACES,
    Assist,
    Contact,
    PlanarEnv,
    PresetName,
    RoadEnv,
    corner_speed,
    create_vehicle,
    upgrade_spec,
    with_assist,
)
from fishtail.retro.presets import parts

MPH = 1.609344


def automatic(name, frame="road", **options):
    return create_vehicle(frame, with_assist(PRESETS[name](), Assist(auto_gears=True)), **options)


def flat_out(name):
    vehicle = automatic(name)
    drive(vehicle, 20, throttle=1)
    return vehicle


def test_there_are_seventeen():
    assert list(PRESETS) == list(get_args(PresetName))
    assert len(PRESETS) == 17


@pytest.mark.parametrize(
    ("name", "top", "change"),
    [
        ("out_run_car", 294, 160),
        ("chase_hq_car", 300, 200),
        ("sci_car", 300, 200),
        ("pole_position_car", 195 * MPH, 100 * MPH),
        ("wec_le_mans_car", 224 * MPH, None),
        ("power_drift_car", 244, None),
        ("buggy_boy_car", 225, None),
        ("arcade_bike", 280, None),
        ("super_hang_on_bike", 280, None),
        ("enduro_racer_bike", 199, None),
    ],
)
def test_top_speeds_and_gear_changes(name, top, change):
    assert flat_out(name).display() == approx(top)
    if change:
        vehicle = automatic(name)
        drive_until(vehicle, "gear", throttle=1)
        assert vehicle.display() == approx(change, abs=1)


@pytest.mark.parametrize("name", PRESETS)
def test_every_preset_pulls_away_on_any_ground_and_reaches_an_upgraded_top_speed(name):
    for surface in SURFACES:
        vehicle = automatic(name)
        drive(vehicle, 1, RoadEnv(surface=surface), throttle=1)
        assert vehicle.state.speed > 1, surface
    vehicle = automatic(name)
    vehicle.set_spec(upgrade_spec(vehicle.params, {"top": 5}))
    drive(vehicle, 40, RoadEnv(road="water" if "boat" in name else "tarmac"), throttle=1)
    assert vehicle.state.speed == approx(1.3 * PRESETS[name]().top_speed)


@pytest.mark.parametrize("name", list(PRESETS)[:12])
def test_road_presets_take_the_reference_bend_flat_out(name):
    vehicle = flat_out(name)
    assert corner_speed(vehicle.params, REFERENCE_CURVATURE) >= vehicle.params.top_speed * (1 - 1e-9)
    drive(vehicle, 2, RoadEnv(curvature=REFERENCE_CURVATURE, surface="tarmac"), throttle=1, steer=0.5)
    assert vehicle.state.skid > 0


def test_no_two_drive_alike():
    def measure(name):
        road, plane = automatic(name), automatic(name, "planar", speed=25)
        drive(road, 6, throttle=1)
        distance = road.state.s
        drive(road, 0.5, RoadEnv(curvature=0.003), steer=1)
        drive(plane, 1, steer=1)
        return distance, road.state.x, plane.state.heading

    for a, b in combinations(map(measure, PRESETS), 2):
        assert a != approx(b, rel=0.05)


def test_out_run_is_faster_in_low_on_the_grass():
    for gear, share in ((0, 0.6), (1, 0.3)):
        vehicle = create_vehicle("road", PRESETS["out_run_car"](), gear=gear)
        drive(vehicle, 20, RoadEnv(surface="grass"), throttle=1)
        assert vehicle.state.revs == approx(share)
        assert (vehicle.display() > 100) == (gear == 0)


@pytest.mark.parametrize("name", ["chase_hq_car", "sci_car"])
def test_three_turbos_of_five_seconds_to_400(name):
    vehicle = flat_out(name)
    drive(vehicle, 5, throttle=1, boost=True)
    assert (vehicle.display(), vehicle.state.boost_charges) == approx((400, 2))
    assert types(drive(vehicle, 1 / 60)) == ["boost_end"]


@pytest.mark.parametrize(("frame", "at"), [("road", (0, 0)), ("planar", (0, 0, 2.1))])
def test_super_hang_ons_turbo_works_only_at_top_speed(frame, at):
    vehicle = automatic("super_hang_on_bike", frame, at=at)
    drive_until(vehicle, "boost_start", throttle=1, boost=True)
    assert vehicle.display() == approx(280, abs=1)
    drive(vehicle, 4, throttle=1, boost=True)
    assert vehicle.display() == approx(324)


def test_signature_mishaps():
    assert automatic("pole_position_car", speed=1).contact(Contact((1, -0.1))).kind == "crash"
    assert "spin_start" in types(flat_out("wec_le_mans_car").step(None, RoadEnv(surface="grass")))
    assert "fall" in types(drive(flat_out("arcade_bike"), 2, RoadEnv(half_width=99), throttle=1, steer=1))
    braked, lifted = flat_out("night_driver_car"), flat_out("night_driver_car")
    drive(braked, 1, brake=1)
    drive(lifted, 1)
    assert braked.state.speed == lifted.state.speed


def test_the_boat_is_at_home_on_water_and_aground_on_land():
    for surface, aground in (("water", False), ("tarmac", True)):
        boat = automatic("spy_hunter_boat", "planar")
        drive(boat, 15, PlanarEnv(surface=surface), throttle=1)
        assert (boat.state.offroad, boat.display() < 50) == (aground, aground)


def test_no_preset_counts_on_a_field_that_its_frame_never_reads():
    def planar_only(spec):
        return spec.grip.understeer, spec.grip.oversteer, spec.grip.align, spec.spin.slip

    specs, plain = [preset() for preset in PRESETS.values()], parts.car("plain")
    assert {planar_only(spec) for spec in specs[:12]} == {planar_only(plain)}
    assert {spec.hill for spec in specs[12:]} == {plain.hill}


def drift_after_letting_go(name):
    """In seconds at the sideways speed that it had."""
    vehicle, wide = flat_out(name), RoadEnv(half_width=999)
    drive(vehicle, 2, wide, throttle=1, steer=1)
    x, sideways = vehicle.state.x, vehicle.state.vx
    drive(vehicle, 3, wide, throttle=1)
    return (vehicle.state.x - x) / sideways


def test_on_the_road_the_loose_cars_drift_on_and_the_sharp_one_does_not():
    names = ["pole_position_car", "chase_hq_car", "sci_car", "power_drift_car"]
    assert sorted(names, key=drift_after_letting_go) == names


@pytest.mark.parametrize(
    ("name", "stays_out"),
    [("sci_car", True), ("power_drift_car", True), ("chase_hq_car", False), ("pole_position_car", False)],
)
def test_on_the_road_a_loose_tail_stays_out_in_a_bend_that_the_tyres_could_have_held(name, stays_out):
    vehicle = flat_out(name)

    def bend(share_of_grip):
        curvature = share_of_grip * vehicle.params.grip.lateral / vehicle.state.speed**2
        drive(vehicle, 0.1, RoadEnv(curvature=curvature, half_width=999), throttle=1)
        return vehicle.state.sliding

    assert [bend(0.95), bend(1.2), bend(0.95), bend(0.5)] == [False, True, stays_out, False]


def test_a_slope_pulls_the_stadium_truck_in_full():
    def speed_after(slope):
        truck = automatic("super_off_road_truck", "planar", speed=15)
        drive(truck, 0.5, PlanarEnv(surface="dirt", slope=(slope, 0)))
        return truck.state.speed

    assert speed_after(0) - speed_after(-4) == approx(4 * 0.5, rel=0.01)
