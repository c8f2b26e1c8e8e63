"""The kernels' own elementary functions, against the C library's."""

import itertools
import math

import numba
import numpy as np
import pytest

from fishtail.compute import elementary

COUNT = 3000
SPECIAL = [0.0, -0.0, 1.0, -1.0, 5e-324, -5e-324, 1e308, -1e308, math.inf, -math.inf, math.nan]
RANDOM = np.random.default_rng(0)


def of_every_size(least, most):
    return RANDOM.choice([-1, 1], COUNT) * np.exp(RANDOM.uniform(math.log(least), math.log(most), COUNT))


def with_neighbours(values):
    return np.concatenate([np.nextafter(values, -np.inf), values, np.nextafter(values, np.inf)])


ANGLES = np.concatenate(
    [
        RANDOM.uniform(-7, 7, COUNT),
        of_every_size(1e-300, 1),
        of_every_size(1, 1e8),
        with_neighbours(np.arange(-400, 400) * math.pi / 4),
    ]
)
RATIOS = np.concatenate(
    [RANDOM.uniform(-3, 3, COUNT), of_every_size(1e-300, 1e300), with_neighbours(np.arange(-8, 9) / 8)]
)
POWERS = np.concatenate(
    [
        RANDOM.uniform(-2, 2, COUNT),
        RANDOM.uniform(-750, 709.7, COUNT),
        of_every_size(1e-300, 1),
        with_neighbours(np.arange(-40, 40) * math.log(2) / 2),
    ]
)
POINTS = np.hstack([RANDOM.normal(size=(2, COUNT)), [of_every_size(1e-150, 1e150) for _ in range(2)]])
ARGUMENTS = {
    **dict.fromkeys(["sin", "cos", "tan"], (ANGLES,)),
    **dict.fromkeys(["exp", "expm1"], (POWERS,)),
    **dict.fromkeys(["atan2", "hypot"], tuple(POINTS)),
    "atan": (RATIOS,),
}


def calls_of(name):
    return np.transpose(ARGUMENTS[name]).tolist()


@pytest.mark.parametrize("name", ARGUMENTS)
def test_it_is_within_four_units_in_the_last_place(name):
    for arguments in calls_of(name):
        expected = getattr(math, name)(*arguments)
        assert abs(getattr(elementary, name)(*arguments) - expected) <= 4 * math.ulp(expected), arguments


@pytest.mark.parametrize("name", ARGUMENTS)
def test_it_gives_the_same_bits_compiled_or_not(name):
    function, count = getattr(elementary, name), len(ARGUMENTS[name])
    compiled = numba.njit(lambda *arguments: function(*arguments))
    for arguments in (*calls_of(name), *itertools.product(SPECIAL, repeat=count)):
        assert compiled(*arguments).hex() == function(*arguments).hex(), arguments


def test_the_arctangent_keeps_the_standard_s_zeros_and_infinities():
    for y, x in itertools.product(SPECIAL, repeat=2):
        assert elementary.atan2(y, x).hex() == math.atan2(y, x).hex(), (y, x)


@pytest.mark.parametrize("name", ["exp", "expm1"])
def test_an_exponential_overflows_to_infinity_and_underflows_quietly(name):
    for x in (*SPECIAL, 709.79, 749.9, 750.0, -745.2, -749.9, -750.0):
        with np.errstate(all="ignore"):
            expected = getattr(np, name)(x)
        assert getattr(elementary, name)(x) == pytest.approx(expected, rel=1e-15, abs=0, nan_ok=True), x


def test_a_vast_angle_is_as_good_as_its_own_spacing():
    for angle in np.geomspace(1e8, 1e15, 500).tolist():
        assert abs(elementary.sin(angle) - math.sin(angle)) <= math.ulp(angle)
        assert abs(elementary.cos(angle) - math.cos(angle)) <= math.ulp(angle)


@pytest.mark.parametrize("angle", [math.inf, -math.inf, math.nan, 1e300])
def test_an_angle_that_means_nothing_gives_nan(angle):
    assert all(math.isnan(function(angle)) for function in (elementary.sin, elementary.cos, elementary.tan))


def test_no_angle_gives_exact_values():
    assert (elementary.sin(0.0), elementary.cos(0.0), elementary.tan(0.0)) == (0, 1, 0)
