"""The stand-ins for NumPy's functions, against those functions."""

import math

import numpy as np
import pytest

from fishtail.compute import array_math, complex_plane, elementary

RANDOM = np.random.default_rng(0)


def assert_close(found, expected):
    assert np.shape(found) == np.shape(expected)
    np.testing.assert_allclose(found, expected, rtol=1e-12, atol=1e-13)


@pytest.mark.parametrize("shape", [(), (0,), (7,), (3, 4, 2)])
@pytest.mark.parametrize("name", ["sin", "cos", "tan", "exp", "arctan", "arctan2", "hypot"])
def test_it_takes_any_shape_and_layout(name, shape):
    given = [RANDOM.normal(size=(*shape, 2))[..., 0].T for _ in range(1 + (name in ("arctan2", "hypot")))]
    assert_close(getattr(array_math, name)(*given), getattr(np, name)(*given))


def test_one_angle_has_the_same_bits_alone_and_in_an_array():
    y, x = RANDOM.normal(size=(2, 500))
    assert array_math.arctan2(y, x).tolist() == list(map(array_math.arctan2, y, x))


@pytest.mark.parametrize("count", [1, 2, 9])
def test_interpolation_passes_through_its_points_and_is_level_beyond_them(count):
    known, values = np.sort(RANDOM.integers(0, 6, count)), RANDOM.normal(size=count)
    places = np.append(RANDOM.uniform(-1, 7, 200), known)
    assert_close(array_math.interp(places, known, values), np.interp(places, known, values))
    with pytest.raises(ValueError, match="as many values"):
        array_math.interp(places, known, values[1:])


@pytest.mark.parametrize(
    ("left", "right"), [((3,), (3,)), ((5, 3), (3,)), ((3,), (3, 2)), ((5, 3), (3, 2)), ((4, 4), (6, 4, 4))]
)
def test_matrix_products(left, right):
    a, b = RANDOM.normal(size=left), RANDOM.normal(size=right)
    assert_close(array_math.matmul(a, b), a @ b)


def test_a_weighted_run_is_a_correlation():
    values, weights = RANDOM.normal(size=30), RANDOM.normal(size=5)
    assert_close(array_math.weighted_runs(values, weights), np.correlate(values, weights))


def test_least_squares():
    columns, targets = RANDOM.normal(size=(3, 40)), RANDOM.normal(size=40)
    assert array_math.least_squares(columns, targets) == pytest.approx(np.linalg.lstsq(columns.T, targets)[0])
    assert array_math.least_squares(columns[:, :0], targets[:0]).tolist() == [0, 0, 0]


def test_logarithms():
    for x in (1.0, 5e-324, 1e308, *np.exp(RANDOM.normal(size=2000) * RANDOM.choice([1e-6, 1, 100], 2000))):
        assert abs(elementary.log(x) - math.log(x)) <= 2 * math.ulp(math.log(x))
    assert_close(array_math.geomspace(60, 2, 9), np.geomspace(60, 2, 9))


def test_complex_numbers():
    a, b = RANDOM.normal(size=(2, 50, 2)) @ (1, 1j)
    assert_close(complex_plane.product(a, b), a * b)
    assert_close(complex_plane.angle_between(a, b), np.angle(b / a))
    assert_close(complex_plane.rotated(complex_plane.modulus(a), complex_plane.phase(a)), a)


def test_a_product_over_nothing_is_zero():
    assert array_math.matmul(np.zeros((3, 0)), np.zeros((0, 2))).tolist() == [[0, 0]] * 3
