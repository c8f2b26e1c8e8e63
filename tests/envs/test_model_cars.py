"""An environment's lengths follow the size of its car."""

import pytest
from env_drivers import make

import fishtail as ft


def test_a_model_car_sees_a_model_track_as_a_road_car_sees_the_full_size():
    scale = ft.load_vehicle("f1tenth").length / 4.4
    seen = []
    for vehicle, width in (("sports", 12), ("f1tenth", 12 * scale)):
        env = make(vehicle=vehicle, level=ft.random_circuit(1, width=width), random_start=False)
        seen.append(env.reset(seed=0)[0])
    # The road's width, and the route's points ahead.
    assert seen[1][15] == pytest.approx(seen[0][15], rel=0.02)
    assert seen[1][23:33] == pytest.approx(seen[0][23:33], abs=0.15)
