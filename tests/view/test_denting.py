"""What dents do to a model that is drawn."""

from pathlib import Path

import numpy as np
import pytest
from city_helpers import coasting, flat_city
from panda3d import core as p3d

import fishtail as ft
from fishtail.view import WorldView, palette
from fishtail.view.geometry.nodes import arrays_of


def vertices(view, car):
    """The points that triangles use, in the frame of the model, and their colours."""
    root, points, colours = view.node_of(car).find("**/shut"), [], []
    for holder in root.find_all_matches("**/+GeomNode"):
        for geom in holder.node().get_geoms():
            own, _, tints, _, triangles = arrays_of(geom)
            matrix = np.array(holder.get_mat(root))
            points.append(own[triangles.ravel()] @ matrix[:3, :3] + matrix[3, :3])
            colours.append(tints[triangles.ravel()])
    return np.concatenate(points), np.concatenate(colours)


def crash(vehicle, heading=0.0):
    city = flat_city(ft.Box((8, 0), (2, 60, 5)))
    car, twin = coasting(city, vehicle, 15, heading=heading), city.spawn(vehicle, (-20, 0))
    view, before = WorldView(city, p3d.NodePath("root"), scenery=False), city.snapshot()
    view.update(0.0)
    new = vertices(view, car)
    view.update(0.6, city.step(36))
    return city, view, car, twin, before, new


def test_a_crash_crumples_the_nose_and_takes_its_bumper_and_a_rewind_brings_them_back():
    city, view, car, twin, before, (new, _) = crash("sedan")
    points, colours = vertices(view, car)
    middle = np.abs(points[:, 1]) < 0.2
    assert points[middle, 0].max() < car.spec.length / 2 - 0.2
    assert points[:, 0].min() == new[:, 0].min()
    is_trim = np.abs(colours - palette.TRIM).max(axis=1) < 0.003
    assert not (is_trim & (points[:, 0] > 1.5) & (points[:, 2] < 0.45)).any()
    assert np.array_equal(vertices(view, twin)[0], new)
    city.restore(before)
    view.update(0.0)
    assert np.array_equal(vertices(view, car)[0], new)


def test_a_blow_to_one_corner_breaks_that_headlamp_only():
    _, view, car, *_ = crash("sedan", heading=-0.5)
    points, colours = vertices(view, car)
    lit = points[np.abs(colours - palette.HEADLAMP).max(axis=1) < 0.01]
    assert len(lit)
    assert lit[:, 1].max() < 0


def test_a_users_model_dents_too(tmp_path):
    model = Path(__file__).parent.parent / "level/fixtures/cart-quantised.glb"
    (tmp_path / "cart.toml").write_text(f'base = "sedan"\ngltf = "{model.as_posix()}"\n')
    _, view, car, twin, _, (new, _) = crash(tmp_path / "cart.toml")
    points = vertices(view, car)[0]
    low = (np.abs(points[:, 1]) < 0.3) & (np.abs(points[:, 2] - car.spec.ride_height) < 0.3)
    assert points[low, 0].max() < new[:, 0].max() - 0.15
    assert points[:, 0].min() == pytest.approx(new[:, 0].min(), abs=1e-4)
    assert np.array_equal(vertices(view, twin)[0], new)
