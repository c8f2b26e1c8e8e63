"""Meshes in glTF, GLB, OBJ and STL."""

import base64
import json
import math
import struct

import numpy as np
import pytest
import trimesh
from level_probes import FIXTURES, ground, sample

import fishtail as ft
from fishtail.level.loading import load_with_source

SQUARE = np.array([(-1, 0, 1), (1, 0, 1), (1, 0, -1), (-1, 0, -1)], "<f4").tobytes() + bytes(
    [0, 1, 2, 0, 2, 3, 0, 0]
)
FACET = "facet normal 0 0 1\nouter loop\nvertex 0 0 0\nvertex 9 0 0\nvertex 0 9 0\nendloop\nendfacet\n"
QUARTER_TURN = [0, math.sqrt(0.5), 0, math.sqrt(0.5)]


def blender_scene():
    """As Blender exports it, with y up: a road, a lawn to its north, a tree on that, and empties."""
    return {
        "asset": {"version": "2.0"},
        "scenes": [{"nodes": [0, 1, 2, 4, 5, 6, 7]}],
        "nodes": [
            {"name": "Road", "mesh": 0, "scale": [50, 1, 5]},
            {"name": "Lawn", "mesh": 1, "scale": [-50, 1, 10], "translation": [0, 0, -15]},
            {"name": "Decoration", "children": [3], "translation": [20, 0, -15]},
            {"name": "Tree.001", "mesh": 2, "translation": [0, 6, 0]},
            {"name": "Spawn.010", "translation": [-20, 0, 0]},
            {"name": "Spawn.002", "translation": [10, 0, -2], "rotation": QUARTER_TURN},
            {"name": "Finish", "translation": [40, 1, 0]},
            {"name": "Camera", "camera": 0},
        ],
        "materials": [
            {"name": "Asphalt", "pbrMetallicRoughness": {"baseColorTexture": {"index": 0}}},
            {"name": "Grass.001"},
            {"name": "Leaves"},
        ],
        "textures": [{"source": 0}],
        "images": [{"uri": "missing.png"}],
        "meshes": [
            {"primitives": [{"attributes": {"POSITION": 0}, "indices": 1, "material": i}]} for i in range(3)
        ],
        "accessors": [
            {"bufferView": 0, "componentType": 5126, "count": 4, "type": "VEC3"},
            {"bufferView": 1, "componentType": 5121, "count": 6, "type": "SCALAR"},
        ],
        "bufferViews": [{"buffer": 0, "byteLength": 48}, {"buffer": 0, "byteOffset": 48, "byteLength": 6}],
        "buffers": [{"byteLength": len(SQUARE)}],
    }


def glb(folder, scene=None):
    text = json.dumps(scene or blender_scene()).encode()
    text += b" " * (-len(text) % 4)
    chunks = (
        struct.pack("<I4s", len(text), b"JSON") + text + struct.pack("<I4s", len(SQUARE), b"BIN") + SQUARE
    )
    (folder / "track.glb").write_bytes(struct.pack("<4sII", b"glTF", 2, 12 + len(chunks)) + chunks)
    return folder / "track.glb"


def gltf(folder, uri):
    (folder / "my track.bin").write_bytes(SQUARE)
    scene = blender_scene() | {"buffers": [{"byteLength": len(SQUARE), "uri": uri}]}
    (folder / "track.gltf").write_text(json.dumps(scene), "utf-8-sig")
    return folder / "track.gltf"


@pytest.mark.parametrize("uri", [None, "my%20track.bin", f"data:;base64,{base64.b64encode(SQUARE).decode()}"])
def test_a_blender_scene_comes_back_in_blenders_axes(tmp_path, uri):
    level = ft.load_level(gltf(tmp_path, uri) if uri else glb(tmp_path))
    heights, surfaces = ground(level, [(45, 0), (0, 20), (20, 15), (0, -6)])
    assert heights == pytest.approx([0, 0, 6, -np.inf]) and list(surfaces[:2]) == ["tarmac", "grass"]
    assert set(level.markers) == {"Decoration", "Spawn.010", "Spawn.002", "Finish"}
    assert level.markers["Finish"].at == pytest.approx((40, 0, 1))


def test_a_car_starts_at_the_first_spawn_and_feels_the_mapped_surfaces(tmp_path):
    level = ft.load_level(glb(tmp_path), scale=2, materials={"asphalt": "ice", "Gra*": "sand"})
    world = ft.World(level)
    car = world.spawn(speed=10)
    assert (*car.position[:2], car.heading) == pytest.approx((20, 4, math.pi / 2))
    world.step()
    assert {wheel.surface for wheel in car.wheels} == {"ice"}
    world.step(75)
    assert {wheel.surface for wheel in car.wheels} == {"sand"}


@pytest.mark.parametrize("name", ["Decoration", "tree", "Tr*", "Leaves"])
def test_decoration_is_left_out_by_parent_name_pattern_or_material(tmp_path, name):
    assert ground(ft.load_level(glb(tmp_path), exclude=name), (20, 15))[0] == pytest.approx(0)


def test_without_a_spawn_a_car_faces_along_the_road_and_not_its_barriers(tmp_path):
    road = trimesh.creation.box((12, 12, 0.2))
    barriers = [trimesh.creation.box((0.3, 12, 2)).apply_translation((x, 0, 0)) for x in (-5.25, 5.25)]
    trimesh.util.concatenate([road, *barriers]).export(tmp_path / "road.stl")
    assert abs(ft.load_level(tmp_path / "road.stl").spawns[0].heading) == pytest.approx(math.pi / 2)


def test_an_obj_needs_no_material_file():
    level = ft.load_level(FIXTURES / "yard.obj", materials={"Turf": "grass"}, exclude=["Tree"])
    heights, surfaces = ground(level, [(0, 0), (0, 15)])
    assert heights == pytest.approx(0) and list(surfaces) == ["tarmac", "grass"]
    assert ground(ft.load_level(FIXTURES / "yard.obj"), (0, 15))[0] == pytest.approx(3)


@pytest.mark.parametrize("first", range(6))
def test_a_concave_face_keeps_its_notch(tmp_path, first):
    corners = np.roll([(0, 0), (20, 0), (20, 5), (5, 5), (5, 20), (0, 20)], first, axis=0)
    (tmp_path / "l.obj").write_text("".join(f"v {x} {y} 0\n" for x, y in corners) + "f 1 2 3 4 5 6")
    heights, _ = ground(ft.load_level(tmp_path / "l.obj"), [(18, 4), (4, 18), (1, 2), (7, 7)])
    assert heights == pytest.approx([0, 0, 0, -np.inf])


def areas(level):
    a, b, c = level.parts[0].vertices[level.parts[0].triangles].transpose(1, 0, 2)
    return np.cross(b - a, c - a) / 2


def obj(folder, points, faces):
    (folder / "a.obj").write_text("".join(f"v {x} {y} {z}\n" for x, y, z in points) + faces)
    return folder / "a.obj"


@pytest.mark.parametrize("first", range(4))
def test_a_concave_quad_has_its_own_area(tmp_path, first):
    dart = np.roll([(0, 0, 0), (10, 5, 0), (0, 10, 0), (4, 5, 0)], first, axis=0)
    assert np.abs(areas(ft.load_level(obj(tmp_path, dart, "f 1 2 3 4")))).sum() == pytest.approx(30)


@pytest.mark.parametrize("count", [4, 5, 7, 12, 60, 1500])
def test_any_star_in_any_plane_is_covered_once_and_keeps_its_winding(tmp_path, count):
    rng = np.random.default_rng(count)
    radii, angles = rng.uniform(1, 20, (10, count)), np.arange(count) * math.tau / count
    planes = [np.linalg.qr(rng.normal(size=(3, 3)))[0][:2] for _ in radii]
    points = [
        np.column_stack([np.cos(angles), np.sin(angles)]) * r[:, None] @ p
        for r, p in zip(radii, planes, strict=True)
    ]
    faces = "".join(
        f"f {' '.join(map(str, face))}\n" for face in np.arange(1, 10 * count + 1).reshape(10, -1)
    )
    found = areas(ft.load_level(obj(tmp_path, np.vstack(points), faces), up="z"))
    expected = (radii * np.roll(radii, 1, axis=1)).sum(axis=1) * math.sin(math.tau / count) / 2
    assert np.linalg.norm(found, axis=1).sum() == pytest.approx(expected.sum())
    assert found.sum(axis=0) == pytest.approx(expected @ [np.cross(*plane) for plane in planes])


@pytest.mark.parametrize(
    ("name", "left"), [("trees", 3), ("decor", 2), ("trees decor", 3), ("Hut", 3), ("sheds", 3)]
)
def test_an_obj_face_is_in_each_of_its_groups_until_the_next_object(tmp_path, name, left):
    faces = "o Park\ng trees decor\nF\ng decor # benches\nF\no Road\nF\ng sheds\no Hut\nF".replace(
        "F", "f 1 2 3"
    )
    assert len(areas(ft.load_level(obj(tmp_path, np.eye(3), faces), exclude=name))) == left


@pytest.mark.parametrize("padding", [b"", b"\0\0", b"\r\nendsolid\n", bytes(512)])
def test_a_binary_stl_may_look_like_text_and_be_padded(tmp_path, padding):
    content = trimesh.creation.box((4, 5, 6)).export(file_type="stl")
    (tmp_path / "a.stl").write_bytes(b"solid of 12 facets".ljust(80) + content[80:] + padding)
    assert np.abs(areas(ft.load_level(tmp_path / "a.stl"))).sum() == pytest.approx(2 * (20 + 24 + 30))


def test_a_text_stl_has_named_solids_whatever_they_are_called(tmp_path):
    text = f"solid Solid1\n{FACET}endsolid Solid1\nSOLID Tree\n{FACET.upper() * 2}END SOLID Tree\n"
    (tmp_path / "a.stl").write_text(text)
    kept = [len(areas(ft.load_level(tmp_path / "a.stl", exclude=name))) for name in (None, "Tree", "Solid1")]
    assert kept == [3, 1, 2]


def test_a_buffer_counts_among_the_files_of_a_level(tmp_path):
    assert tmp_path / "my track.bin" in load_with_source(gltf(tmp_path, "my%20track.bin"), {})[1].files


ROAD, TILE, FIELD = (ft.Box((0, 0, -0.5), (*size, 0.5)) for size in ((400, 12), (10, 10), (300, 300)))
COVERS = {
    "a gantry": [TILE, ft.Box((0, 0, 6), (14, 3.6, 1)), *(ft.Box((x, 0), (2, 3.6, 6)) for x in (-6, 6))],
    "a footbridge": [ROAD, ft.Box((0, 0, 5), (8, 60, 1))],
    "a canopy": [FIELD, ft.Box((0, 0, 5), (60, 60, 1))],
    "a tunnel": [ROAD, ft.Box((0, 0, 5), (400, 14, 4)), *(ft.Box((0, y), (400, 1, 5)) for y in (-6.5, 6.5))],
    "two decks": [FIELD, ft.Box((0, 0, 4), (40, 40, 3)), ft.Box((0, 0, 11), (20, 20, 1))],
    "a building": [FIELD, ft.Box((0, 0), (30, 30, 12))],
    "a thick slab": [ft.Box((0, 0, -30), (50, 50, 30))],
}


def mesh_of(folder, blocks):
    meshes = [trimesh.Trimesh(*block.geometry()) for block in blocks]
    trimesh.util.concatenate(meshes).export(folder / "a.obj")
    return ft.load_level(folder / "a.obj", up="z")


@pytest.mark.parametrize("cover", COVERS)
def test_the_spawn_is_on_the_road_and_not_on_what_stands_over_it(tmp_path, cover):
    world = ft.World(mesh_of(tmp_path, COVERS[cover]))
    car = world.spawn("compact")
    assert not [event for event in world.step(30) if isinstance(event, ft.Collision)]
    assert 0 < car.position[2] < 1 and all(wheel.contact for wheel in car.wheels)
    assert not any(ft.Level([block]).is_solid_at(car.position) for block in COVERS[cover])
    if ROAD in COVERS[cover]:
        assert math.sin(car.heading) == pytest.approx(0, abs=0.01)


@pytest.mark.parametrize("faces", ["f 1 2 3 4\nf 5 6 7 8", "f 4 3 2 1\nf 8 7 6 5"])
def test_a_gantry_of_one_sheet_is_no_road_however_it_is_wound(tmp_path, faces):
    square = np.array([(-1, -1, 1), (1, -1, 1), (1, 1, 1), (-1, 1, 1)])
    level = ft.load_level(obj(tmp_path, [*square * (60, 6, 0), *square * (4, 8, 6)], faces), up="z")
    assert level.spawns[0].at == pytest.approx((0, 0, 0))


def test_a_long_raised_road_keeps_its_spawn(tmp_path):
    assert mesh_of(tmp_path, [FIELD, ft.Box((0, 0, 7), (280, 12, 1))]).spawns[0].at == pytest.approx(
        (0, 0, 8)
    )


@pytest.mark.parametrize("kind", ["stl", "stl_ascii", "obj", "glb"])
@pytest.mark.parametrize(("up", "top"), [("x", 21), ("-x", 19), ("y", 17), ("-y", 13), ("z", 4), ("-z", -2)])
def test_any_axis_can_be_up(tmp_path, kind, up, top):
    path = tmp_path / f"slab.{kind[:3]}"
    trimesh.creation.box((40, 30, 2)).apply_translation((1, 2, 3)).export(path, kind)
    level = ft.load_level(path, up=up)
    assert level.spawns[0].at[2] == pytest.approx(top)


@pytest.mark.parametrize(
    ("change", "options", "message"),
    [
        ({}, {"materials": {"Asfalt": "ice"}}, "did you mean 'Asphalt'"),
        ({}, {"exclude": "Bush"}, "unknown object or material 'Bush'"),
        ({}, {"exclude": "*"}, "no triangles are left"),
        ({}, {"up": "w"}, "up must be one of"),
        ({"scenes": [{"nodes": [0]}], "nodes": [{"children": [0]}]}, {}, "form a loop"),
        ({"scenes": [{"nodes": []}]}, {}, "holds no triangles"),
        ({"accessors": [{"count": 4}, {"count": 6_000_000}]}, {}, "limit of 5,000,000 triangles"),
        ({"buffers": [{"uri": "lost.bin"}]}, {}, "lost.bin: cannot read it"),
        ({"bufferViews": []}, {}, "not valid glTF"),
    ],
)
def test_bad_scenes(tmp_path, change, options, message):
    with pytest.raises(ft.FishtailError, match=message):
        ft.load_level(glb(tmp_path, blender_scene() | change), **options)


@pytest.mark.parametrize(
    ("name", "text", "message"),
    [
        ("a.obj", "v 0 0 0\nv 1 0\n", "line 2: expected three numbers"),
        ("a.obj", "v 0 0 0\nf 1 2 3\n", "names vertex 3, but there are only 1"),
        ("a.obj", "v 0 0 nan\nv 1 0 0\nv 0 1 0\nf 1 2 3\n", "finite"),
        ("a.obj", "hello", "no triangles"),
        ("a.obj", "v 0 0 0\ncstype bezier\nsurf 0 1 0 1 1 1 1 1", "free-form surfaces"),
        ("a.stl", f"solid a\n{FACET}endsolid\nsolid b\n{FACET}", "does not end with endsolid"),
        ("a.stl", "\0" * 80 + "\2\0\0\0" + "\0" * 99, "cut short"),
        ("a.stl", "hello", "not valid STL"),
        ("a.glb", "glTF", "cut short"),
    ],
)
def test_bad_meshes(tmp_path, name, text, message):
    (tmp_path / name).write_text(text)
    with pytest.raises(ft.FishtailError, match=message):
        ft.load_level(tmp_path / name)


@pytest.mark.parametrize(
    ("name", "scale", "size"),
    [
        ("kenney/track-straight.glb", 1, (10, 10, 0.75)),
        ("khronos/BoxInterleaved.glb", 20, (20, 20, 20)),
        ("chrono/test_terrain_irregular.obj", 50, (99, 288, 24.5)),
    ],
)
def test_a_car_stands_on_real_meshes(name, scale, size):
    world = ft.World(ft.load_level(sample(f"levels/{name}"), scale=scale))
    assert np.ptp(world.level.parts[0].vertices, axis=0) == pytest.approx(size, rel=0.02)
    car = world.spawn()
    world.step(90)
    assert all(wheel.contact for wheel in car.wheels) and car.ground_speed < 0.05
