"""`Vehicle.drive`. A handle's first call runs in Python and later ones in native code, so both are tried."""

import inspect
import math
import sys
from fractions import Fraction

import numpy as np
import pytest
from proving_ground import run, start

import fishtail as ft

NAMES = ("throttle", "steer", "brake", "handbrake", "boost", "drift", "siren", "gear")
IDLE = (0, 0, 0, False, False, False, False, None)
EVERY = (0.25, -0.5, 0.75, True, True, True, True, 3)


@pytest.fixture(params=["first call", "later call"])
def driven(request):
    world, car = start("gt")
    if request.param == "later call":
        car.drive()
    return world, car


@pytest.mark.parametrize("positional", range(9))
def test_arguments_go_by_place_or_by_name_in_any_order(driven, positional):
    _, car = driven
    car.drive(*EVERY[:positional], **dict(reversed(list(zip(NAMES, EVERY, strict=True))[positional:])))
    assert car.controls == EVERY


def test_each_name_sets_its_own_control_and_clears_the_rest(driven):
    _, car = driven
    for place, name in enumerate(NAMES):
        for key in (name, "".join(list(name))):  # The second is equal, but not the same object.
            car.drive(**{key: EVERY[place]})
            assert car.controls == (*IDLE[:place], EVERY[place], *IDLE[place + 1 :])


@pytest.mark.parametrize("kind", [int, float, np.float32, np.float64, np.int8, np.int64, np.array, Fraction])
def test_any_kind_of_number_will_do(driven, kind):
    _, car = driven
    car.drive(kind(1), kind(-1), kind(0), kind(1), np.True_, np.False_, gear=np.int64(-1))
    assert car.controls == (1, -1, 0, True, True, False, False, -1)


@pytest.mark.parametrize("gear", [None, -1, 0, 1, 2.0, np.int32(3)])
def test_gears(driven, gear):
    _, car = driven
    car.drive(gear=gear)
    assert car.controls.gear == gear


@pytest.mark.parametrize("name", ["sedan", "gt"])
@pytest.mark.parametrize(
    ("wild", "end"), [((7, -1e300, -2), (1, -1, 0)), ((-7, 3, 0), (-1, 1, 0)), ((0, 0, 9), (0, 0, 1))]
)
def test_an_axis_stops_at_the_end_of_its_range(name, wild, end):
    places = []
    for controls in (wild, end):
        world, car = start(name, 10)
        for _ in range(2):
            car.drive(*controls)
            run(world, 0.5)
        places.append(car.position.tolist())
    assert places[0] == places[1]


@pytest.mark.parametrize("name", NAMES)
@pytest.mark.parametrize("value", [math.nan, math.inf, np.float32("-inf"), 10**400, "1", [1], 1j], ids=type)
def test_what_is_no_finite_number_is_named_and_changes_nothing(driven, name, value):
    _, car = driven
    with pytest.raises(ft.InputError, match=name):
        car.drive(**{"throttle": 1, "steer": 1, name: value})
    assert car.controls == IDLE


@pytest.mark.parametrize(("name", "value"), [("gear", -2), ("gear", 33), ("gear", 1.5), ("steer", None)])
def test_a_gear_that_cannot_be_and_an_axis_of_none_are_refused(driven, name, value):
    _, car = driven
    with pytest.raises(ft.InputError, match=name):
        car.drive(1, **{name: value})
    assert car.controls == IDLE


@pytest.mark.parametrize(
    ("arguments", "keywords", "message"),
    [((1,), {"stear": 1}, "stear"), ((1,), {"throttle": 1}, "multiple values"), ((1,) * 9, {}, "positional")],
)
def test_a_wrong_call_fails_as_any_python_method_s_does(driven, arguments, keywords, message):
    _, car = driven
    with pytest.raises(TypeError, match=message):
        car.drive(*arguments, **keywords)
    assert car.controls == IDLE


def test_a_removed_vehicle_raises_and_does_not_drive_the_heir_of_its_row(driven):
    world, car = driven
    index = car.index
    world.remove(car)
    with pytest.raises(ft.HandleError):
        car.drive(1)
    heir = world.spawn()
    with pytest.raises(ft.HandleError):
        car.drive(1)
    assert (heir.index, heir.controls) == (index, IDLE)


def test_it_reaches_its_own_row_after_the_tables_have_moved(driven):
    world, car = driven
    for number in range(1, 70):
        world.spawn(at=(0, 5 * number))
        car.drive(number / 100)
        assert world.controls.throttle.tolist() == [number / 100] + [0] * number


@pytest.mark.parametrize("form", [lambda snapshot: snapshot, bytes], ids=["snapshot", "bytes"])
def test_a_restore_revives_one_handle_and_voids_a_newer_one_of_the_same_row(driven, form):
    world, car = driven
    moment = form(world.snapshot())
    world.remove(car)
    newer = world.spawn()
    newer.drive(1)
    world.restore(moment)
    with pytest.raises(ft.HandleError):
        newer.drive(1)
    assert car.controls == IDLE
    car.drive(*EVERY)
    assert world.vehicles[0].controls == EVERY


def test_it_keeps_no_reference_and_drops_none(driven):
    _, car = driven
    good, bad = float("0.3"), float("nan")
    before = [sys.getrefcount(each) for each in (car, good, bad)]
    for _ in range(100):
        assert car.drive(good, steer=good) is None
        with pytest.raises(ft.InputError):
            car.drive(bad)
    assert [sys.getrefcount(each) for each in (car, good, bad)] == before


def test_help_shows_its_parameters(driven):
    _, car = driven
    assert tuple(inspect.signature(car.drive).parameters) == (*NAMES, "wheel_torque", "wheel_brake")
    assert inspect.getdoc(car.drive).startswith("Set every control")
