"""Files of format 1 from the middle of a pile-up, when another solver held the contacts.

`pile-up-1.json` has what the release that wrote them read from its world: each body's position, orientation,
velocity and angular velocity, and the tick and ids of each recorded collision.
"""

import itertools
import json
from pathlib import Path

import numpy as np
import pytest
from proving_ground import collisions, hashes, hull_points, overlap, rotate, run, watch
from pytest import approx

import fishtail as ft
from fishtail.common import container
from fishtail.common.packing import decode, encode
from fishtail.world.files.migrations import FORMAT_VERSION

FILES = Path(__file__).with_name("files")
SAVE, SNAPSHOT, RECORDING = (FILES / f"pile-up-1.{suffix}" for suffix in ("save", "snapshot", "rec"))
THEN = json.loads((FILES / "pile-up-1.json").read_text())
BODIES = {int(body_id): numbers for body_id, numbers in THEN["bodies"].items()}

pytestmark = pytest.mark.filterwarnings("ignore:.*another build saved it")


def motions(world):
    bodies = map(world.get, BODIES)
    return {b.id: [*b.position, *b.orientation, *b.velocity, *b.angular_velocity] for b in bodies}


def plain_save(path):
    with path.open("rb") as file:
        content, version = container.unpack(file, "save", FORMAT_VERSION, str(path))
    return decode(content, dict, str(path)), version


def test_the_save_opens_whole():
    with pytest.warns(UserWarning, match="bit for bit"):
        world = ft.World.load(SAVE)
    assert (plain_save(SAVE)[1], world.tick, world.seed) == (1, THEN["tick"], 3)
    assert [car.spec.name for car in world.vehicles] == ["sedan", "taxi", "van", "semi"]
    assert [car.controls.throttle for car in world.vehicles] == [0.3] * 4
    assert [prop.spec.shape for prop in world.props] == ["box"] * 6 + ["barrel"]
    assert motions(world) == {body_id: approx(numbers, abs=1e-12) for body_id, numbers in BODIES.items()}


def test_the_crash_goes_on_without_a_jump_and_comes_to_rest():
    world = ft.World.load(SAVE)
    for car in world.vehicles:
        car.drive(brake=1)
    paths = np.array([list(BODIES.values()), *watch(world, 6, lambda: list(motions(world).values()))])
    closing = 6.2 + 6.9  # m/s, of the van and the semi, which are yet to meet
    assert np.linalg.norm(np.diff(paths[..., :3], axis=0), axis=2).max() * world.hz < closing
    assert np.abs(paths[-1, :, 7:]).max() < 0.05
    cube = np.array(list(itertools.product((-0.5, 0.5), repeat=3)))
    crates = [rotate(crate.orientation, cube) + crate.position for crate in world.props[:-1]]
    for a, b in itertools.combinations([*map(hull_points, world.vehicles), *crates], 2):
        assert overlap(a, b) < 0.05


def test_the_stack_that_stood_apart_stands_on_in_silence():
    world = ft.World.load(SAVE)
    stack = [prop for prop in world.props if prop.position[0] > 20]
    reported = {body_id for event in collisions(run(world, 2)) for body_id in event.ids}
    assert (len(stack), bool(reported)) == (2, True)
    for crate in stack:
        assert crate.id not in reported
        assert crate.position == approx(BODIES[crate.id][:3], abs=0.005)


def test_saved_again_it_goes_on_bit_for_bit(tmp_path):
    world = ft.World.load(SAVE)
    world.save(tmp_path / "again.save")
    assert plain_save(tmp_path / "again.save")[1] == FORMAT_VERSION
    assert hashes(ft.World.load(tmp_path / "again.save"), 30) == hashes(world, 30)


def test_the_snapshot_s_bytes_are_known_for_another_build_s_and_not_taken_for_damage():
    world = ft.World.load(SAVE)
    before = world.state_hash()
    with pytest.raises(ft.InputError, match="build; use save and load"):
        world.restore(SNAPSHOT.read_bytes())
    assert world.state_hash() == before


def test_the_recording_plays_to_the_moment_of_the_save():
    recording = ft.Recording(RECORDING)
    frames = list(recording)
    assert [frame.tick for frame in frames] == list(range(THEN["tick"] - 11, THEN["tick"] + 1))
    hits = [[event.tick, *event.ids] for frame in frames for event in collisions(frame.events)]
    assert hits == THEN["recorded_collisions"]
    poses = {pose["id"]: [*pose["position"], *pose["orientation"]] for pose in frames[-1].poses}
    assert poses == {body_id: approx(numbers[:7], abs=1e-5) for body_id, numbers in BODIES.items()}
    with pytest.raises(ft.FileError, match="played back but not verified"):
        recording.verify()


def add_field(physics):
    bodies = physics["tables"]["bodies"]
    physics["tables"]["bodies"] = np.ones(len(bodies), [("rust", "<f8")])


CHANGES = {
    "field.*rust": add_field,
    "table.*ropes": lambda physics: physics["tables"].update(ropes=physics["tables"]["wheels"]),
    "weather": lambda physics: physics.update(weather=1),
    "wheels: the table is missing": lambda physics: physics["tables"].pop("wheels"),
}


@pytest.mark.parametrize("message", CHANGES)
@pytest.mark.parametrize("is_migrated", [False, True])
def test_what_cannot_be_opened_whole_is_refused_by_name(is_migrated, message, tmp_path):
    path = tmp_path / "changed.save"
    ft.World.load(SAVE).save(path)
    plain, version = plain_save(SAVE if is_migrated else path)
    CHANGES[message](plain["snapshot"]["physics"])
    path.write_bytes(container.pack(encode(plain), "save", version))
    with pytest.raises(ft.FileError, match=rf"changed\.save.*{message}"):
        ft.World.load(path)


def test_content_of_another_version_than_its_header_s_is_refused(tmp_path):
    path = tmp_path / "changed.save"
    ft.World.load(SAVE).save(path)
    path.write_bytes(container.pack(encode(plain_save(path)[0]), "save", 1))
    with pytest.raises(ft.FileError, match="not valid for format version 1"):
        ft.World.load(path)


@pytest.mark.parametrize(
    ("kind", "opener"),
    [("snapshot", lambda path: ft.World().restore(path.read_bytes())), ("record", ft.Recording)],
)
def test_a_newer_version_asks_for_a_newer_release(kind, opener, tmp_path):
    (tmp_path / "newer").write_bytes(container.pack(b"", kind, 99))
    with pytest.raises(ft.FileError, match="version 99, which needs a newer Fishtail"):
        opener(tmp_path / "newer")
