"""Users' own colours, textures and models, as the pixels of a picture show them."""

import json

import numpy as np
import pytest
from gltf_builder import Gltf, cart, yard
from panda3d import core as p3d

import fishtail as ft
from fishtail.play.replay import Replay
from fishtail.view import WorldView, palette
from fishtail.view.stage import Stage

SIDE = 100  # pixels
RED, GREEN, BLUE, MAGENTA = (1, 0, 0), (0, 1, 0), (0, 0, 1), (1, 0, 1)


def from_above(world, *places, span=60):
    """The colour that is drawn at each (x, y), as red, green and blue."""
    with Stage.offscreen((SIDE, SIDE)) as stage:
        lens = p3d.OrthographicLens()
        lens.set_film_size(span, span)
        stage.camera.node().set_lens(lens)
        stage.camera.set_pos_hpr(0, 0, 30, 0, -90, 0)
        WorldView(world, stage.scene)
        picture = stage.picture()[..., 2::-1] / 255
    return [picture[int((0.5 - y / span) * SIDE), int((0.5 + x / span) * SIDE)] for x, y in places]


def looks(seen, *wanted):
    """Light changes a colour's brightness, and hardly its direction."""
    turns = [
        np.dot(a, b[:3]) / np.linalg.norm(a) / np.linalg.norm(b[:3])
        for a, b in zip(seen, wanted, strict=True)
    ]
    return min(turns) > 0.985


PLACES = [(0, 0), (10, 0), (-10, 0), (0, 10)]
YARD = (RED, MAGENTA, palette.SURFACES["grass"], BLUE)


def test_a_level_keeps_its_textures_and_colours_and_a_plain_material_has_its_surfaces(tmp_path):
    assert looks(from_above(ft.World(yard(tmp_path)), *PLACES), *YARD)


def test_a_save_and_a_recording_carry_the_art_without_its_files(tmp_path):
    world = ft.World(yard(tmp_path))
    world.save(tmp_path / "a.save")
    with world.recording(tmp_path / "a.rec"):
        world.step()
    for name in ("yard.gltf", "yard.bin", "floor.png"):
        (tmp_path / name).unlink()
    for again in (ft.World.load(tmp_path / "a.save"), ft.World(ft.Recording(tmp_path / "a.rec").level)):
        assert looks(from_above(again, *PLACES), *YARD)


@pytest.mark.parametrize("copies", [1, 90])
def test_art_moves_with_its_import_and_is_stored_once(tmp_path, copies):
    yard(tmp_path)
    entry = '[[imports]]\nfile = "yard.gltf"\nscale = 0.5\nheading = 1.5708\nat = [{}, 0]\n'
    (tmp_path / "level.toml").write_text("".join(entry.format(10 + 100 * i) for i in range(copies)))
    world = ft.World(tmp_path / "level.toml")
    assert looks(from_above(world, (10, 0), (10, 5), (10, -5), (5, 0)), *YARD)
    assert world.raycast((10, 5, 9), (0, 0, -1)).distance == pytest.approx(8)
    assert len(world._to_save().level.models) == 1


def test_decor_is_only_drawn_and_what_is_excluded_is_not_even_that(tmp_path):
    for option, colour in (("decor", BLUE), ("exclude", RED)):
        world = ft.World(ft.load_level(yard(tmp_path), **{option: "tree*"}))
        assert world.raycast((0, 10, 9), (0, 0, -1)).distance == pytest.approx(9)
        assert looks(from_above(world, (0, 10)), colour)
    with pytest.raises(ft.LevelError, match="Tree"):
        ft.load_level(yard(tmp_path), decor="Tre")


@pytest.mark.parametrize("texture", [None, b"\xabKTX 20\xbb"])
def test_a_level_whose_texture_is_missing_or_unreadable_loads_and_plays_the_same(tmp_path, texture):
    whole = ft.World(yard(tmp_path))
    (tmp_path / "floor.png").write_bytes(texture) if texture else (tmp_path / "floor.png").unlink()
    world = ft.World(tmp_path / "yard.gltf")
    assert world.compatibility_id == whole.compatibility_id
    assert looks(from_above(world, (0, 0), (10, 0)), palette.SURFACES["tarmac"], MAGENTA)


def test_a_damaged_texture_is_reported_and_the_ground_is_still_drawn(tmp_path):
    path = yard(tmp_path)
    (tmp_path / "floor.png").write_bytes(b"\x89PNG and no more")
    with pytest.warns(UserWarning, match="surfaces' colours"):
        assert looks(from_above(ft.World(path), (10, 0)), palette.SURFACES["tarmac"])


@pytest.mark.parametrize("name", ["compact", "taxi", "van", "gt", "pickup"])
@pytest.mark.parametrize("colour", ["#f0f", (1, 0, 1), (255, 0, 255), " #FF00FF"])
def test_a_spawn_is_drawn_in_its_paint(name, colour):
    world = ft.World()
    car = world.spawn(name, colour=colour)
    assert car.colour == "#ff00ff"
    assert looks(from_above(world, (car.spec.length / 2 - 0.35, 0.4), span=8), MAGENTA)


def test_paint_rewinds_saves_and_records_and_leaves_the_physics_alone(tmp_path):
    plain, world = ft.World(), ft.World()
    for each, colour in ((plain, None), (world, "red")):
        semi = each.spawn("semi", colour=colour)
        crate = each.add_prop((0, 9), colour=colour)
    before = world.snapshot()
    with world.recording(tmp_path / "a.rec"):
        world.step()
        crate.colour = "Gray"
        world.step()
    plain.step(2)
    assert world.state_hash() == plain.state_hash()
    recording = ft.Recording(tmp_path / "a.rec")
    assert [frame.colours[crate.id] for frame in recording] == ["red", "grey"]
    assert recording.verify() == 2
    assert semi.unhitch().colour == "red"
    world.save(tmp_path / "a.save")
    assert ft.World.load(tmp_path / "a.save").props[0].colour == "grey"
    for moment in (before, bytes(before)):
        crate.colour = None
        world.restore(moment)
        assert crate.colour == "red"


def test_a_view_follows_a_change_of_paint(viewed_world):
    viewed = viewed_world()
    viewed.car.colour = "lime"
    viewed.frame()
    assert palette.LIME in viewed.scene.actor_set.actors[0].model.parts.body.colours


@pytest.mark.parametrize("colour", ["redd", "#12", (1, 2), (0, 0, 256), 7, (0, 0, float("nan"))])
def test_a_bad_colour_is_refused_before_anything_is_added(colour):
    world = ft.World()
    with pytest.raises(ft.InputError, match="colour"):
        world.spawn(colour=colour)
    assert not world.vehicles


def two_tone(first, second):
    gltf = Gltf()
    for name, size, z in ((first, 3, 0.5), (second, 1, -1.5)):
        material = gltf.add("materials", name=name, pbrMetallicRoughness={"baseColorFactor": [0, 1, 0, 1]})
        gltf.block(name, (0, 0.5, z), (1.6, 1, size), material=material)
    return gltf


@pytest.mark.parametrize(
    ("names", "wanted"), [(("a", "b"), (BLUE, GREEN)), (("Body", "CarPaint"), (GREEN, BLUE))]
)
def test_paint_goes_on_a_models_named_material_or_else_its_largest(tmp_path, names, wanted):
    spec = ft.load_vehicle("compact").replace(gltf=str(two_tone(*names).save(tmp_path / "car.glb")))
    world = ft.World()
    world.spawn(spec, (0, 2), colour=BLUE)
    world.spawn(spec, (0, -2))
    assert looks(from_above(world, (1.4, 2), (-1.6, 2), (1.4, -2), (-1.6, -2), span=8), *wanted, GREEN, GREEN)


def test_paint_replaces_a_textures_commonest_hue_alone(tmp_path):
    spec = ft.load_vehicle("compact").replace(gltf=str(cart().save(tmp_path / "car.glb")))
    world = ft.World()
    world.spawn(spec, (0, 2), colour=BLUE)
    world.spawn(spec, (0, -2))
    assert looks(from_above(world, (1.4, 2), (-1.2, 2), (1.4, -2), span=8), BLUE, GREEN, RED)


def test_a_trailers_model_reaches_from_its_tail_to_its_hitch_and_its_wheels_turn(tmp_path):
    cart().save(tmp_path / "cart.glb")
    (tmp_path / "cart.toml").write_text('base = "box-trailer"\ngltf = "cart.glb"')
    world = ft.World()
    trailer = world.spawn_trailer(tmp_path / "cart.toml", (0, 0))
    view = WorldView(world, p3d.NodePath("root"), scenery=False)
    node = view.node_of(trailer)
    low, high = node.get_tight_bounds(node)
    assert (low.x, high.x) == pytest.approx((-trailer.spec.length / 2, trailer.spec.kingpin_x), abs=1e-3)
    assert len(view._scene.actor_set.actors[0].model.wheels) == 4


def test_a_semis_own_trailer_takes_a_model_from_beside_its_file(tmp_path):
    cart().save(tmp_path / "cart.glb")
    (tmp_path / "rig.toml").write_text('base = "semi"\ntrailer.gltf = "cart.glb"')
    world = ft.World()
    trailer = world.spawn(tmp_path / "rig.toml").trailer
    assert looks(from_above(world, (trailer.position[0] + 2, 0)), RED)


def test_a_props_model_fills_its_box_from_a_call_and_from_a_level_file(tmp_path):
    path = cart().save(tmp_path / "cart.glb")
    (tmp_path / "level.toml").write_text('[[props]]\nat = [0, 0]\nfile = "cart.glb"')
    world = ft.World(tmp_path / "level.toml")
    crate = world.add_prop((9, 0), (1, 2, 3), gltf=path)
    view = WorldView(world, p3d.NodePath("root"), scenery=False)
    for prop, box in (
        (world.props[0], [(-1, -2, 0), (1, 2, 1.5)]),
        (crate, [(-0.5, -1, -1.5), (0.5, 1, 1.5)]),
    ):
        node = view.node_of(prop)
        assert np.array(node.get_tight_bounds(node)) == pytest.approx(np.array(box), abs=1e-3)
    assert looks(from_above(world, (0, -1.5), (0, 1), span=8), RED, GREEN)
    (tmp_path / "level.toml").write_text('[[props]]\nat = [0, 0]\ngltf = "crat.glb"')
    with pytest.raises(ft.FileError, match=r"crat\.glb"):
        ft.load_level(tmp_path / "level.toml")


@pytest.mark.parametrize("roof", [None, 1.25, 1.6])
def test_a_driver_sits_in_a_model_and_under_its_roof(tmp_path, roof):
    gltf, length = Gltf(), ft.load_vehicle("sedan").length
    gltf.block("floor", (0, 0.1, 0), (1.8, 0.2, length))
    if roof:
        gltf.block("roof", (0, roof, 0), (1.8, 0.02, length))
    spec = ft.load_vehicle("sedan").replace(gltf=str(gltf.save(tmp_path / "car.glb")))
    world, city = ft.World(), ft.City("flat")
    car = world.spawn(spec)
    driver = WorldView(world, p3d.NodePath("root"), scenery=False).node_of(car).find("**/occupant")
    head = driver.get_tight_bounds(driver.get_top())[1].z
    assert 1.0 < head < (roof or 2)
    city.spawn_person((0, 5)).get_in(city.spawn(spec))
    city.step(120)
    view = WorldView(city, p3d.NodePath("root"), scenery=False)
    assert not view.node_of(city.vehicles[0]).find("**/occupant")
    assert view._scene.city.crowd.boxes.pool.count > 5


def test_a_save_and_a_recording_carry_their_bodies_models(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    cart().save(tmp_path / "cart.glb")
    world = ft.World()
    with world.recording("a.rec"):
        world.step()
        world.add_prop((0, 0), (2, 4, 1), gltf="cart.glb")
        world.step()
    world.save("a.save")
    assert ft.World.load("a.save").props[0].spec.gltf == "cart.glb"
    (tmp_path / "cart.glb").unlink()
    ft.World.load("a.save").save("b.save")
    again, (_, last) = ft.World.load("b.save"), ft.Recording("a.rec")
    assert again.state_hash() == world.state_hash()
    assert looks(from_above(again, (0, -1.5), (0, 1), span=8), RED, GREEN)
    assert list(last.specs.values()) == [again.props[0].spec]
    for name in ("cart", "long" * 100):
        with pytest.raises(ft.FileError, match="no such file"):
            world.add_prop((0, 0), gltf=f"{name}.glb")


def test_a_model_that_is_much_wider_than_its_hull_is_reported(tmp_path, viewed_world):
    spec = ft.load_vehicle("pickup").replace(gltf=str(cart().save(tmp_path / "cart.glb")))
    with pytest.warns(UserWarning, match=f"{spec.length / 2:.2f} m wide"):
        viewed_world(spec)


def test_a_models_path_changes_no_hash_and_a_replay_does_without_the_file(tmp_path, monkeypatch):
    monkeypatch.setattr("fishtail.world.files.models.MAX_CARRIED_BYTES", 100)
    hashes = set()
    for name in ("here.glb", "there.glb"):
        world = ft.World()
        path = cart().save(tmp_path / name)
        world.spawn(ft.load_vehicle("pickup").replace(gltf=str(path)))
        world.add_prop((9, 0), gltf=path)
        with world.recording(tmp_path / "a.rec"):
            world.step(5)
        hashes.add(world.state_hash())
        path.unlink()
    assert len(hashes) == 1
    with Stage.offscreen((64, 64)) as stage, pytest.warns(UserWarning, match="there.glb"):
        Replay(stage, ft.Recording(tmp_path / "a.rec"), None).watch(1 / 30)


def test_art_that_names_a_file_is_not_followed(tmp_path):
    gltf = cart()
    gltf.header["images"][0]["uri"] = str(tmp_path / "private.png")
    (mesh,) = ft.load_level(yard(tmp_path)).parts
    art = type(mesh.art)(gltf.save(tmp_path / "a.glb").read_bytes(), mesh.art.matrix, (0,), ())
    with pytest.warns(UserWarning, match="refers to other files"):
        from_above(ft.World(ft.Level([ft.Mesh(mesh.vertices, mesh.triangles, art=art)])))
    assert "uri" not in json.dumps(mesh.art.model.decode("latin-1"))
