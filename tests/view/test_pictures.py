"""What reaches the pixels, on GL and with none."""

import numpy as np
import pytest

import fishtail as ft
from fishtail.view import WorldView
from fishtail.view.palette import TO_SUN
from fishtail.view.stage import Stage


@pytest.fixture(params=["", "1"], ids=["best", "no-gl"])
def stage(request, monkeypatch):
    monkeypatch.setenv("FISHTAIL_NO_GL", request.param)
    with Stage.offscreen((200, 200)) as stage:
        yield stage


def colour_sampler(stage, world):
    view = WorldView(world, stage.scene, stage.camera)

    def colour_at(target, eye=None):
        stage.camera.node().get_lens().set_near_far(0.3, 4000)
        stage.camera.set_pos(*(np.add(target, (0.01, 0, 1.2)) if eye is None else eye))
        stage.camera.look_at(*target)
        view.update(0)
        return stage.picture()[100, 100, 2::-1].astype(int)

    return colour_at


def test_blocks_and_cars_throw_shadows_away_from_the_sun(stage):
    world = ft.World(ft.Level([ft.Plane(), ft.Box((0, 0), (2, 2, 10))]))
    world.spawn("box-truck", (40, 0))
    colour_at, reach = colour_sampler(stage, world), -TO_SUN * (1, 1, 0) / TO_SUN[2]
    assert colour_at(reach * 9).sum() < 0.8 * colour_at(reach * 13).sum()
    assert colour_at(reach * 3 + (40, 0, 0)).sum() < 0.8 * colour_at((40, 0, 0) - reach * 3).sum()


def test_a_livery_keeps_its_colour_and_the_sky_is_blue(stage):
    world = ft.World()
    world.spawn("taxi")
    colour_at = colour_sampler(stage, world)
    red, green, blue = colour_at((1.7, 0, 0.9))
    assert (red > 230, 180 < green < 235, blue < 60) == (True, True, True)
    red, _, blue = colour_at((10, 0, 60), eye=(0, 0, 3))
    assert blue > red + 60


def test_the_driver_shows_through_the_windscreen(stage):
    world = ft.World()
    world.spawn("bus")
    colour_at = colour_sampler(stage, world)
    shirt, aisle = (colour_at((5.0, y, 1.4), eye=(9, y + 0.001, 2.2)) for y in (0.7, 0.0))
    assert shirt.sum() > aisle.sum() + 60


def test_terrain_is_drawn_in_the_colour_of_its_surface(stage):
    hills = np.random.default_rng(0).uniform(0, 0.3, (9, 9))
    red, green, blue = colour_sampler(stage, ft.World(ft.Level.from_heights(hills, 5, surface="grass")))(
        (1, 2, 0.2)
    )
    assert green > red > blue


def test_a_track_has_a_chequered_start_line(stage):
    colour_at = colour_sampler(stage, ft.World("circuit"))
    light, dark = sorted((colour_at((0, y, 0)).sum() for y in (0.4, -0.4)), reverse=True)
    assert dark < colour_at((10, 0, 0)).sum() < light - 150
