"""Level files, and the `level` command."""

import json
import math
import shutil

import numpy as np
import pytest
from level_probes import FIXTURES, ground
from PIL import Image
from typer.testing import CliRunner

import fishtail as ft
from fishtail.cli.main import app


@pytest.fixture
def load(tmp_path):
    shutil.copytree(FIXTURES, tmp_path, dirs_exist_ok=True)

    def load(text):
        (tmp_path / "mine.toml").write_text(text, "utf-8")
        return ft.load_level(tmp_path / "mine.toml")

    return load


def command(*words):
    return CliRunner().invoke(app, ["level", *map(str, words)], catch_exceptions=False).stdout


def test_everything_is_where_the_file_puts_it():
    level = ft.load_level(FIXTURES / "paddock.toml")
    places = [(0, 0), (0, 40), (32.5, 40), (-30.5, 40), (0, 220), (-15, 200), (500, 500)]
    heights, surfaces = ground(level, places)
    assert heights == pytest.approx([0, 3, 1.5, 0.5, 1, 1, -0.1])
    assert list(surfaces) == ["tarmac", "concrete", "dirt", "concrete", "tarmac", "mud", "sand"]
    assert (level.name, level.gravity, len(level.props)) == ("Paddock", 9.5, 1)
    assert list(level.routes) == ["main", "pit-lane"] and level.routes["pit-lane"].widths(0) == (2.5, 2.5)
    assert level.markers["pit-box"].at == (10, 15) and len(level.spawns) >= 16


def test_a_world_on_it_resumes_from_a_save(tmp_path):
    world = ft.World(FIXTURES / "paddock.toml")
    world.spawn().drive(throttle=1, steer=0.2)
    world.save(tmp_path / "game.save")
    copy = ft.World.load(tmp_path / "game.save")
    world.step(120), copy.step(120)
    assert copy.state_hash() == world.state_hash()


def test_a_surface_of_ones_own_drags_as_it_says(load):
    def speed_lost(drag):
        world = ft.World(load(f"[surfaces.Bog]\ndrag = {drag}\n[ground]\nsurface = 'bog'"))
        car = world.spawn(speed=15)
        world.step(30)
        return 15 - car.speed

    assert speed_lost(0.3) - speed_lost(0) == pytest.approx(0.3 * 9.81 * 0.5, rel=0.15)


def test_a_moved_track_takes_its_route_and_grid_along(load):
    level = load(f"[[imports]]\nfile = 'oval.csv'\nat = [100, 50, 7]\nheading = {math.pi / 2}")
    assert level.routes["main"].sample(20) == pytest.approx((100, 70, 7), abs=0.05)
    world = ft.World(level)
    car = world.spawn()
    world.step(10)
    assert car.heading == pytest.approx(math.pi / 2, abs=0.01)
    assert {wheel.surface for wheel in car.wheels} == {"tarmac"}


def test_blocks_alone_stand_on_a_plane_and_the_start_is_not_on_a_roof(load):
    level = load("\ufeff[[Boxes]]\r\nAt = [0, 0]\r\nSize = [20, 20, 5]\r\nSurface = 'Wet Tarmac'")
    assert ground(level, level.spawns[0].at[:2])[0] == pytest.approx(0)
    assert ground(load("ground = false\n[[boxes]]\nat = [0, 0]\nsize = [9, 9, 1]"), (20, 0))[0] == -np.inf


def test_typed_roads_and_built_in_levels_compose(load):
    level = load("[[imports]]\nfile = 'town'\n[[roads]]\nname = 'out'\npoints = [[200, 0, 1], [400, 0, 1]]")
    assert "garage" in level.markers and level.routes["out"].length == pytest.approx(200)
    assert ground(level, (300, 0))[0] == pytest.approx(1)


def test_a_typed_route_gets_a_grid_on_the_terrain(load, tmp_path):
    np.save(tmp_path / "plateau.npy", np.full((99, 99), 40.0))
    level = load("[[imports]]\nfile = 'plateau.npy'\n[routes.main]\npoints = [[0, -40], [0, 40]]")
    car = ft.World(level).spawn()
    assert car.position == pytest.approx((0, -40, 40.5), abs=0.5) and car.heading == pytest.approx(
        math.pi / 2
    )


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("version = 2\nhovercraft = true", "needs a newer Fishtail"),
        ("", "it is empty"),
        ("[[box]]", "did you mean 'boxes'"),
        ("[[boxes]]\nat = [0, 0]", "boxes, entry 1: size is missing"),
        ("[[ramps]]\nat = [0, 0]\nsize = [1, 1, 1]\nheading = 90", "for 90 degrees, write 1.5708"),
        ("[[boxes]]\nat = [0, 0]\nsize = [1, 1, 1]\nsurface = 'gras'", "entry 1: .*did you mean 'grass'"),
        ("[[boxes]]\nat = [0, 0]\nsize = [1, 1, 1]\ncollides = 'no'", "true or false"),
        ("[[markers]]\nat = [0, 0]", r"\[markers.my-name\]"),
        ("[surfaces.mud]\ngrip = -1", "surfaces.mud: .*grip must be from 0"),
        ("[[imports]]\nfile = 'lost.csv'", "lost.csv: cannot read it"),
        ("[[imports]]\nfile = 'mine.toml'", "cannot import another level file"),
        ("[[imports]]\nfile = 'oval.csv'\nup = 'y'", "oval.csv: the option up does not apply"),
        ("[[spawns]]\nat = {x = 1, y = 2}", "at must be"),
        ("gravity = 9,81", "decimal point"),
    ],
)
def test_a_mistake_is_named_with_its_place(load, text, message):
    with pytest.raises(ft.FishtailError, match=f"mine.toml: .*{message}"):
        load(text)


def test_the_command_reports_a_length_only_with_a_route():
    oval = json.loads(command(FIXTURES / "oval.csv", "--scale", 2, "--width", 9, "--json"))
    assert oval["length_m"] == pytest.approx(2 * (300 + math.tau * 40), rel=0.002)
    assert oval["routes"]["main"]["max_width_m"] == 9
    assert "length_m" not in json.loads(command("flat", "--json"))
    text = command(FIXTURES / "yard.obj", "--material", "Turf=sand", "--exclude", "Tree*")
    assert "tarmac, sand" in text and "y is taken to be up" in text


def test_the_command_warns_of_what_is_off_the_ground(load, tmp_path):
    load(
        "ground = false\n[[boxes]]\nat = [0, 0]\nsize = [20, 20, 5]\n"
        "[[spawns]]\nat = [50, 0]\n[[spawns]]\nat = [0, 0, 1]\n[routes.a]\npoints = [[0, 0], [30, 0]]"
    )
    missing, enclosed, leaves = json.loads(command(tmp_path / "mine.toml", "--json"))["warnings"]
    assert (
        "no ground under spawn 1" in missing
        and "encloses spawn 2" in enclosed
        and "leaves the ground" in leaves
    )


def test_the_map_has_north_at_the_top(tmp_path):
    command(FIXTURES / "yard.obj", "--material", "Turf=grass", "--map", tmp_path / "map.png")
    pixels = np.asarray(Image.open(tmp_path / "map.png")).astype(int)
    greenness = pixels[:, 200, 1] - pixels[:, 200, 0]
    assert greenness[len(pixels) // 3] > 30 > greenness[4 * len(pixels) // 5]


def test_the_map_never_replaces_the_heightmap(load, tmp_path):
    Image.new("L", (4, 4)).save(tmp_path / "hills.png")
    load("[[imports]]\nfile = 'hills.png'")
    for level in ("hills.png", "mine.toml"):
        with pytest.raises(ft.InputError, match="would overwrite it"):
            command(tmp_path / level, "--map", tmp_path / "hills.png")
