"""`Worlds` takes worlds and vehicles in the forms that a NumPy user has them in."""

import numpy as np
import pytest

import fishtail as ft


@pytest.fixture
def pair():
    scene = ft.World()
    cars = [scene.spawn("sedan", (0, y)) for y in (0, 9)]
    return ft.Worlds(scene, 3), cars


def test_worlds_are_chosen_by_what_nonzero_gives(pair):
    worlds, _ = pair
    worlds.step(5)
    worlds.reset(np.nonzero([1, 0, 1]))
    assert worlds.tick.tolist() == [0, 5, 0]


def test_each_world_can_name_its_vehicle_by_a_handle(pair):
    worlds, cars = pair
    worlds.place([0, 0, 2], [cars[1], cars[0], cars[1]], [(10, 0), (20, 0), (30, 0)])
    assert worlds.state.position[..., 0] == pytest.approx(np.array([[20, 10], [0, 0], [0, 30]]), abs=0.05)


@pytest.mark.parametrize("vehicle", [[[0], [1, 0]], "sedan", 1.0, True, [True], None, np.ones(1, bool)])
def test_anything_else_is_refused_as_a_vehicle(pair, vehicle):
    with pytest.raises(ft.InputError, match="an index or a handle"):
        pair[0].place(0, vehicle, (0, 0))


def test_worlds_with_no_vehicles_say_so():
    with pytest.raises(ft.InputError, match="no vehicles"):
        ft.Worlds(ft.World(), 2).state_vector()
