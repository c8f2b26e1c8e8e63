"""Heightmaps in images and arrays."""

import struct
import zlib

import numpy as np
import pytest
from level_probes import ground, sample
from PIL import Image

import fishtail as ft

# As seen on screen: it rises by 1 to the east and by 10 to the north.
SLOPE = np.arange(5) + 10 * np.arange(3)[::-1, None]
CORNERS = [(-1.999, -0.999), (1.999, -0.999), (-1.999, 0.999)]


@pytest.fixture
def load(tmp_path):
    def load(pixels, name="hills.png", **options):
        if name.endswith(".npy"):
            np.save(tmp_path / name, pixels)
        else:
            (pixels if isinstance(pixels, Image.Image) else Image.fromarray(pixels)).save(tmp_path / name)
        return ft.load_level(tmp_path / name, **options)

    return load


def colours(packed):
    return np.stack([packed >> 16, packed >> 8, packed], axis=-1).astype(np.uint8)


@pytest.mark.parametrize(
    ("name", "mode"),
    [
        ("a.png", "L"),
        ("a.png", "RGB"),
        ("a.png", "RGBA"),
        ("a.png", "LA"),
        ("a.png", "P"),
        ("a.BMP", "L"),
        ("a.pgm", "L"),
    ],
)
def test_the_top_of_an_image_is_north_and_its_greys_span_the_height_range(load, name, mode):
    level = load(Image.fromarray((SLOPE + 171).astype(np.uint8)).convert(mode), name, height_range=(100, 124))
    assert ground(level, CORNERS)[0] == pytest.approx([100, 104, 120], abs=0.02)


@pytest.mark.parametrize("name", ["a.png", "a.tif", "a.pgm"])
def test_sixteen_bits_keep_their_fine_steps(load, name):
    level = load((SLOPE + 40_000).astype(np.uint16), name, height_range=(0, 24))
    assert ground(level, CORNERS)[0] == pytest.approx([0, 4, 20], abs=0.02)


def test_formats_that_hold_metres(load):
    metres = SLOPE + 1234.5
    levels = [
        load(colours(np.round((metres + 10_000) * 10).astype(int))),
        load(colours(np.round((metres + 32_768) * 256).astype(int)), encoding="terrarium"),
        load(metres.astype(np.float32), "a.tif"),
        load(metres[::-1].T, "a.npy"),
    ]
    for level in levels:
        assert ground(level, CORNERS)[0] == pytest.approx([1234.5, 1238.5, 1254.5], abs=0.02)


@pytest.mark.parametrize("size", [{"cell": 25}, {"scale": 25}, {"width": 100}])
def test_three_ways_to_give_the_size(load, size):
    heights, _ = ground(load(SLOPE.T, "a.npy", **size), [(25, 0), (51, 0)])
    assert heights == pytest.approx([13, -np.inf])


def test_a_large_map_is_resampled_over_the_same_ground(load, monkeypatch):
    monkeypatch.setattr("fishtail.level.importers.heightmap.MAX_SAMPLES_KEPT", 33**2)
    level = load(np.add.outer(0.1 * np.arange(129), 0.2 * np.arange(129)), "a.npy")
    assert level.parts[0].heights.shape == (33, 33)
    assert ground(level, [(63.9, 10), (-30, -63.9)])[0] == pytest.approx([27.59, 3.42])


def test_a_car_starts_on_the_shelf_and_not_on_the_cliff(load):
    x = np.arange(-100, 101)
    world = ft.World(load(np.tile(np.minimum(x, 40.0)[:, None], 60), "a.npy"))
    car = world.spawn()
    world.step(120)
    assert car.position[0] > 40 and car.ground_speed < 0.01


@pytest.mark.parametrize(
    ("pixels", "name", "options", "message"),
    [
        (np.array([[0, 1], [np.nan, 2]]), "a.npy", {}, "1 of its samples have no height"),
        (np.array([[0, 1], [-32768, 2]]), "a.npy", {}, "no height .such as -32768"),
        (np.zeros(9), "a.npy", {}, "2D array of numbers"),
        (np.full((2, 2), None), "a.npy", {}, "2D array of numbers"),
        (SLOPE, "a.npy", {"cell": 2, "width": 9}, "only one"),
        (SLOPE, "a.npy", {"height_range": (9, 2)}, "lowest height and then the highest"),
        (np.zeros((1, 9), np.uint8), "a.png", {}, "at least 2 by 2"),
        (colours(SLOPE * 500_000), "a.png", {}, "in colour, but not Terrain-RGB"),
    ],
)
def test_bad_heightmaps(load, pixels, name, options, message):
    with pytest.raises(ft.LevelError, match=message):
        load(pixels, name, **options)


@pytest.mark.parametrize("name", ["a.png", "a.npy"])
@pytest.mark.parametrize("kept", [5, 30, 200])
def test_a_file_cut_short(load, tmp_path, name, kept):
    load(np.random.default_rng(0).integers(0, 255, (30, 30), np.uint8), name)
    (tmp_path / name).write_bytes((tmp_path / name).read_bytes()[:kept])
    with pytest.raises(ft.FileError, match=name):
        ft.load_level(tmp_path / name)


@pytest.mark.parametrize("side", [5_000, 12_000, 60_000])
def test_too_many_samples_are_refused_from_the_header_alone(load, tmp_path, side):
    load(np.zeros((2, 2), np.uint8))
    png = bytearray((tmp_path / "hills.png").read_bytes())
    png[16:24] = struct.pack(">II", side, side)
    png[29:33] = struct.pack(">I", zlib.crc32(png[12:29]))
    (tmp_path / "a.png").write_bytes(png)
    with (tmp_path / "a.npy").open("wb") as file:
        np.lib.format.write_array_header_1_0(
            file, {"shape": (side, side), "fortran_order": False, "descr": "<f8"}
        )
    for name in ("a.png", "a.npy"):
        with pytest.raises(ft.LevelError, match="limit of 20,000,000"):
            ft.load_level(tmp_path / name)


def test_a_real_bitmap_that_uses_few_greys():
    level = ft.load_level(sample("levels/chrono/terrain3.bmp"), width=64, height_range=(0, 3))
    heights = level.parts[0].heights
    assert (heights.min(), heights.max()) == pytest.approx((0, 3)) and len(np.unique(heights)) <= 30


def test_an_image_lies_as_a_viewer_shows_it(tmp_path):
    stored, turn = np.zeros((4, 6), np.uint8), Image.Exif()
    stored[0, 0], turn[0x0112] = 255, 6  # The first row is the right-hand edge, from the top down.
    Image.fromarray(stored).save(tmp_path / "a.png", exif=turn)
    heights = ft.load_level(tmp_path / "a.png").parts[0].heights
    assert heights.shape == (4, 6) and heights[-1, -1] == heights.max() > 0
