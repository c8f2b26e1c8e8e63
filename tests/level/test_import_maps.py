"""ROS occupancy maps."""

import math

import numpy as np
import pytest
from level_probes import FIXTURES, ground, sample
from PIL import Image

import fishtail as ft
from fishtail.level.loading import load_with_source

ROOM = (FIXTURES / "room.yaml").read_text()
GREYS = np.asarray(Image.open(FIXTURES / "room.pgm"))


@pytest.fixture
def load(tmp_path):
    def load(pixels=GREYS, text=ROOM, encoding="utf-8", image="room.png", **options):
        Image.fromarray(np.asarray(pixels)).save(tmp_path / image)
        (tmp_path / "room.yaml").write_bytes(text.replace("room.pgm", image).encode(encoding))
        return ft.load_level(tmp_path / "room.yaml", **options)

    return load


def ranges(level, places, headings):
    directions = np.column_stack([np.cos(headings), np.sin(headings), np.zeros(len(headings))])
    return ft.World(level).raycast(np.array(places, float), directions, against="level")


def walls_seen(level, shape):
    """At the middle of each pixel of an image that is laid as the room's is."""
    rows, columns = np.indices(shape).reshape(2, -1)
    places = np.column_stack([columns + 0.5 - 5, shape[0] - rows - 0.5 - 3])
    return ground(level, places)[0].reshape(shape) > 0.5


@pytest.mark.parametrize("name", ["room.yaml", "room.pgm"])
def test_a_room_has_its_walls_where_the_map_says_and_a_car_stops_at_them(name):
    level, piece = load_with_source(FIXTURES / name, {})
    assert sorted(path.name for path in piece.files) == ["room.pgm", "room.yaml"]
    assert ranges(level, (0, 0, 0.5), np.arange(4) * math.pi / 2).distance == pytest.approx([10, 4, 4, 2])
    heights, surfaces = ground(level, [(0, 0), (6.5, 3), (6.5, -1.5), (90, 0)])
    assert heights == pytest.approx([0, 1, 0, 0]) and list(surfaces[:2]) == ["tarmac", "concrete"]
    world = ft.World(level)
    car = world.spawn("compact")
    assert car.position[:2] == pytest.approx((0, 0)) and abs(car.heading) < 0.2
    car.drive(throttle=0.3)
    assert any(isinstance(event, ft.Collision) for event in world.step(300))
    assert 6 < car.position[0] < 10


def test_yaw_turns_the_map_about_its_corner_and_the_options_apply(load):
    text = ROOM.replace("[-5.0, -3.0, 0.0]", f"[3, -5, {math.pi / 2}]")
    level = load(text=text, scale=10, wall_height=3, surface="ice")
    assert ranges(level, (0, 0, 2.9), np.arange(4) * math.pi / 2).distance == pytest.approx([20, 100, 40, 40])
    assert ground(level, (0, 0))[1] == "ice" and level.spawns[0].heading == pytest.approx(
        math.pi / 2, abs=0.2
    )


def test_an_origin_that_is_not_free_gives_way_to_a_place_that_is(load):
    x, y = load(text=ROOM.replace("[-5.0, -3.0, 0.0]", "[0, 0, 0]")).spawns[0].at
    assert 2 < x < 5 and 2 < y < 6


WALLS = GREYS == 0
SAVED = {
    "negated": (255 - GREYS, ROOM.replace("negate: 0", "negate: true")),
    "16 bits": (GREYS.astype(np.uint16) * 257, ROOM),
    "colours": (np.dstack([GREYS] * 3), ROOM),
    "one bit": (~WALLS, ROOM),
    "unknown as transparent": (
        np.dstack([GREYS * (GREYS != 205)] * 3 + [np.uint8(255) * (GREYS != 205)]),
        ROOM,
    ),
    "raw": (np.select([WALLS, GREYS == 205], [100, 255], 0).astype(np.uint8), ROOM + "mode: raw\n"),
    "at the threshold": (
        np.where(WALLS, 101, np.where(GREYS == 205, 102, 255)).astype(np.uint8),
        ROOM.replace("0.65", "0.6"),
    ),
    "exponents and CRLF": (GREYS, ROOM.replace("1.0", "10e-1").replace("\n", "\r\n")),
    "the robot's own path": (GREYS, ROOM.replace("room.pgm", "/nonexistent/maps/room.pgm")),
    "pasted from a page": (GREYS, ROOM.replace(": ", ":\N{NO-BREAK SPACE}")),
    "a list in lines": (GREYS, ROOM.replace("[-5.0, -3.0, 0.0]", "\n- -5\n- -3\n- 0")),
}


@pytest.mark.parametrize("how", SAVED)
@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
def test_a_map_as_people_save_it_reads_like_a_clean_one(load, how, encoding):
    assert (walls_seen(load(*SAVED[how], encoding), GREYS.shape) == WALLS).all()


@pytest.mark.parametrize("seed", range(27))
def test_any_image_has_walls_on_just_its_dark_pixels_and_they_face_outward(load, seed):
    rng = np.random.default_rng(seed)
    is_wall = rng.random((30, 40)) < 0.1 + 0.1 * (seed % 9)
    level = load(np.where(is_wall, 0, 255).astype(np.uint8))
    assert (walls_seen(level, is_wall.shape) == is_wall).all()
    a, b, c = level.parts[1].vertices[level.parts[1].triangles].transpose(1, 0, 2)
    areas = np.cross(b - a, c - a) / 2
    # By the divergence theorem, the sides and the tops each give the volume.
    assert (areas[:, 0] * a[:, 0] + areas[:, 1] * a[:, 1]).sum() / 2 == pytest.approx(areas[:, 2].sum())
    assert areas[:, 2].min() >= 0


@pytest.mark.parametrize("degrees", [3, 15, 30, 45, 57, 80])
def test_a_thin_slanting_wall_has_no_gaps_and_no_stairs(load, degrees):
    along = np.exp(1j * math.radians(degrees))
    rows, columns = np.indices((200, 200))
    centres = columns + 0.5 - 5 + 1j * (200 - rows - 0.5 - 3)
    is_wall = np.abs((centres / along).imag) < max(along.real, along.imag) / 2
    starts = (np.linspace(20, 150, 999) + 4j) * along
    places = np.column_stack([starts.real, starts.imag, np.full(999, 0.5)])
    level = load(np.where(is_wall, 0, 255).astype(np.uint8))
    hits = ranges(level, places, np.full(999, np.angle(along) - math.pi / 2))
    assert hits.distance == pytest.approx(3.5, abs=0.5)
    assert np.degrees(np.abs(np.angle(hits.normal[:, :2] @ (1, 1j) / (1j * along)))).max() < 16


def test_an_image_is_still_a_heightmap_if_it_is_given_an_encoding_or_the_yaml_is_of_another(tmp_path):
    assert isinstance(ft.load_level(FIXTURES / "room.pgm", encoding="grey").parts[0], ft.Heights)
    Image.fromarray(GREYS).save(tmp_path / "room.png")
    (tmp_path / "room.yaml").write_text(ROOM)
    assert isinstance(ft.load_level(tmp_path / "room.png").parts[0], ft.Heights)


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"text": "- a\n- b"}, "is this a ROS map"),
        ({"text": ROOM.replace("resolution", "cell")}, "no resolution"),
        ({"text": ROOM.replace("1.0", "0,05")}, "resolution must be a number, got '0,05'"),
        ({"text": ROOM.replace(", 0.0]", "]")}, "origin must be 3 numbers"),
        ({"text": ROOM.replace("0.65", "65")}, "occupied_thresh must be from 0 to 1"),
        ({"text": ROOM.replace("negate: 0", "negate: 2")}, "negate must be 0 or 1"),
        ({"text": ROOM + "mode: trinery"}, "did you mean 'trinary'"),
        ({"text": ROOM + "resolution: 2"}, "'resolution' is given twice"),
        ({"text": ROOM + "a: &a [1]\nb: *a"}, "aliases"),
        ({"text": ROOM + "a: ["}, "not valid YAML"),
        ({"text": ROOM.replace("room.pgm", "lost.pgm")}, "lost.pgm: cannot read it"),
        ({"pixels": 0 * GREYS}, "no pixel of its image is free"),
        ({"pixels": np.tile(np.uint8([[0, 255], [255, 0]]), (400, 400))}, "limit of 1,000,000 pixels"),
        ({"pixels": np.tile(np.uint8([[0, 0], [255, 0]]), (80, 80))}, "limit of 5,000 holes"),
        ({"cell": 2}, "cell does not apply to an occupancy map"),
    ],
)
def test_a_bad_map_is_refused_with_the_cause(load, change, message):
    with pytest.raises(ft.FishtailError, match=message):
        load(**change)


def test_a_real_maps_walls_flank_its_centre_line():
    level = ft.load_level(sample("tracks/f1tenth/Spielberg_map.yaml"))
    line = np.loadtxt(sample("tracks/f1tenth/Spielberg_centerline.csv"), delimiter=",")
    headings = np.angle(np.gradient(line[:, 0] + 1j * line[:, 1]))
    for side, widths in ((-1, line[:, 2]), (1, line[:, 3])):
        hits = ranges(level, np.insert(line[:, :2], 2, 0.1, axis=1), headings + side * math.pi / 2)
        assert np.quantile(np.abs(hits.distance - widths), 0.95) < 2 * 0.058
    assert level.spawns[0].at == pytest.approx((0, 0))
    assert math.sin(level.spawns[0].heading - headings[0]) == pytest.approx(0, abs=0.05)
