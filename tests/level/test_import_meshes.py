"""Meshes in glTF, GLB, OBJ and STL."""

import base64
import json
import math
import struct

import numpy as np
import pytest
import trimesh
from surveying import FIXTURES, ground, sample

import fishtail as ft

SQUARE = np.array([(-1, 0, 1), (1, 0, 1), (1, 0, -1), (-1, 0, -1)], "<f4").tobytes() + bytes(
    [0, 1, 2, 0, 2, 3, 0, 0]
)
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
        ({"extensionsRequired": ["KHR_draco_mesh_compression"]}, {}, "without compression"),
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
