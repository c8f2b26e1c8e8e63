"""Feeds damaged files to Fishtail's readers, and then uses whatever they accept.

    PYTHONPATH=tests python tests/fuzzing/fuzz.py COUNT [--first SEED] [TARGET ...]

It prints a line for each fault: an error that is not Fishtail's, a crash, or a case that passes its cap on
time or memory. Each case follows from its target and seed alone. POSIX only, as it forks.
"""

import argparse
import contextlib
import faulthandler
import mmap
import os
import random
import resource
import signal
import struct
import sys
import tempfile
import traceback
import warnings
from pathlib import Path

from mutations import mutated, mutated_bytes, mutated_file, mutated_text

import fishtail as ft
from fishtail import retro
from fishtail.city.render_state import CityRenderState
from fishtail.world.drawing import FrameReader, WorldReader

CPU_SECONDS = 5
MEMORY_BYTES = 4 * 2**30

_TESTS = Path(__file__).parents[1]
_TALLY = struct.Struct("3q")  # the seed in hand, and the cases accepted and at fault


def yard():
    return ft.Level(
        [
            ft.Plane(),
            ft.Box((30, 0), (2, 20, 3)),
            ft.Wedge((0, 30), (8, 6, 1)),
            ft.Mesh([(0, -30, 0.1), (9, -30, 0.1), (0, -21, 0.5)], [(0, 1, 2)]),
        ],
        routes={"main": ft.Route([(-60, -10), (-20, -10), (20, -12)], left=4, right=4)},
        props=[ft.LevelProp((10, 4))],
    )


def busy_world():
    """It is mid-crash, with a trailer, a pilot, a deck, a zone and a request that waits."""
    world = ft.World(yard())
    world.spawn("compact", at=(26, 0), speed=12).drive(throttle=1)
    world.spawn("semi", at=(0, 60), speed=5).drive(throttle=1, steer=0.3)
    world.spawn("gt", at=(-40, 40), speed=20).drive(throttle=1, steer=0.1)
    world.add_system(ft.Pilot(world.spawn("motorbike", at=(-55, -10))))
    world.add_platform((60, 60), (6, 6, 0.3), velocity=(1, 0, 0))
    world.add_zone("gate", (26, 0), (10, 10))
    waiting = world.spawn("buggy", at=(-20, 20))
    waiting.change_class("sedan")
    waiting.change_class("van")
    world.step(20)
    return world


def busy_city():
    city = ft.City(ft.load_level(_TESTS / "level/fixtures/precinct.toml"))
    city.populate(traffic=2, pedestrians=2)
    city.spawn("taxi", at=(0, -20)).drive()
    city.spawn_person(at=(0, -17)).control(interact=True)
    for place, weapon in enumerate(("rifle", "launcher", "grenade")):
        player = city.spawn_person(at=(-10, 5 + 3 * place))
        player.give(weapon)
        player.control(fire=True, move=(0.3, 0))
    city.spawn_person(at=(20, 20), kind="police")
    city.throw_nail_strip((5, 0), 0)
    city.step(40)
    return city


def use(world):
    for _ in range(4):
        world.step(8)
        WorldReader(world).read()
    for car in world.vehicles:
        assert all(wheel.surface != "" for wheel in car.wheels)
    for person in getattr(world, "people", ()):
        assert all((person.kind, person.act, person.weapon))
    world.raycast([(0, 0, 5)], [(1, 0, -0.1)])
    world.state_hash()
    bytes(world.snapshot())


def saves(make):
    def target(path):
        make().save(path)
        sample = path.read_bytes()

        def case(chance):
            path.write_bytes(mutated_file(sample, "save", chance))
            use(ft.World.load(path))

        return case

    return target


def snapshots(make):
    def target(_):
        world = make()
        start = world.snapshot()
        sample = bytes(start)

        def case(chance):
            world.restore(start)
            before = world.state_hash()
            try:
                world.restore(mutated_file(sample, "snapshot", chance))
            except ft.FishtailError:
                assert world.state_hash() == before, "a refused snapshot changed the world"
                raise
            use(world)

        return case

    return target


def read_and_verify(recording):
    frames, reader = list(recording), FrameReader(recording.hz)
    for before, after in zip(frames[:1] + frames, frames, strict=False):
        reader.read(0.0, before, after, 0.5)
        if after.game:
            CityRenderState.from_tables(after.game, "the recording")
    recording.verify()


def show(recording):
    from fishtail.play.replay import Replay
    from fishtail.view.stage import Stage

    if len(recording):
        os.environ["FISHTAIL_NO_GL"] = "1"
        with Stage.offscreen((64, 48)) as stage:
            replay = Replay(stage, recording)
            for _ in range(5):
                replay.watch(0.7 / recording.hz)
            stage.picture()


def recordings(make, play):
    def target(path):
        world = make()
        with world.recording(path):
            world.step()
            car = world.spawn("sedan", at=(-30, -40))
            car.drive(throttle=1)
            car.apply_impulse((100, 0, 0))
            car.set_flat(1)
            world.add_prop((-30, -50)).place((-30, -52))
            world.step()
            world.add_zone("pit", (0, 0), (5, 5))
            car.import_state(car.export_state())
            car.reset()
            world.step()
        sample = path.read_bytes()

        def case(chance):
            path.write_bytes(mutated_file(sample, "record", chance))
            play(ft.Recording(path))

        return case

    return target


def body_states(_):
    world = busy_world()
    start, bodies = world.snapshot(), [*world.vehicles, *world.props, *world.platforms]

    def case(chance):
        world.restore(start)
        body = chance.choice(bodies)
        body.import_state(mutated_bytes(body.export_state(), chance))
        use(world)

    return case


def tyres(path):
    sample, level = (_TESTS / "spec/fixtures/touring.tir").read_text(), ft.load_level("flat")

    def drive_on(text):
        path.write_text(text)
        tyre = ft.load_tyre(path)
        assert all(abs(force) < 1e30 for force in tyre.forces(0.1, 0.1, 4000))
        world = ft.World(level)
        world.spawn(ft.load_vehicle("gt").replace(tyre={"measured": tyre}), speed=20).drive(
            throttle=1, steer=1
        )
        use(world)

    drive_on(sample)  # which compiles, before any case is timed
    return lambda chance: drive_on(mutated_text(sample, chance))


def retro_snapshots(_):
    def case(chance):
        frame, preset = chance.choice(("road", "planar")), chance.choice(sorted(retro.PRESETS))
        car = retro.create_vehicle(frame, retro.PRESETS[preset](), speed=30)
        pedals = retro.DriveInput(throttle=1, steer=0.7, boost=True)
        chance.choice((car.spin, car.drain, lambda: car.launch(5), lambda: car.tip(1)))()
        car.step(pedals)
        snapshot = car.snapshot()
        for _ in range(chance.randint(1, 3)):
            snapshot = mutated(snapshot, chance)
        car.restore(snapshot)
        for _ in range(30):
            car.step(pedals)
        car.contact(retro.Contact(normal=(1, 0)))
        car.snapshot()

    return case


TARGETS = {
    "tyre": tyres,
    "world-save": saves(busy_world),
    "city-save": saves(busy_city),
    "world-snapshot": snapshots(busy_world),
    "city-snapshot": snapshots(busy_city),
    "world-recording": recordings(busy_world, read_and_verify),
    "city-recording": recordings(busy_city, read_and_verify),
    "world-replay": recordings(busy_world, show),
    "city-replay": recordings(busy_city, show),
    "body-state": body_states,
    "retro-snapshot": retro_snapshots,
}


def run_cases(name, seeds, tally, path):
    """In a process of its own, which a crash or a cap ends."""
    case = TARGETS[name](path)
    resource.setrlimit(resource.RLIMIT_DATA, (MEMORY_BYTES, MEMORY_BYTES))
    faulthandler.enable()
    faulthandler.register(signal.SIGPROF, chain=True)
    _, accepted, faults = _TALLY.unpack(tally)
    for seed in seeds:
        tally[:] = _TALLY.pack(seed, accepted, faults)
        signal.setitimer(signal.ITIMER_PROF, CPU_SECONDS)
        try:
            with contextlib.suppress(ft.FishtailError):
                case(random.Random(seed))
                accepted += 1
        except Exception as error:
            place = traceback.extract_tb(error.__traceback__)[-1]
            print(f"{name} {seed}: {Path(place.filename).name}:{place.lineno} {error!r:.150}", flush=True)
            faults += 1
    tally[:] = _TALLY.pack(seeds.stop, accepted, faults)


def fuzz(name, seeds, path):
    """Return how many cases were accepted, and how many were at fault."""
    tally, seed, deaths = mmap.mmap(-1, _TALLY.size), seeds.start, 0
    while seed < seeds.stop:
        tally[:8] = struct.pack("q", seeds.stop)
        if not (child := os.fork()):
            try:
                run_cases(name, range(seed, seeds.stop), tally, path)
            except BaseException:
                traceback.print_exc()
                os._exit(1)
            os._exit(0)
        status = os.waitstatus_to_exitcode(os.waitpid(child, 0)[1])
        seed = _TALLY.unpack(tally)[0] + 1
        if status:
            cause = "passed its time" if status == -signal.SIGPROF else f"ended with status {status}"
            print(f"{name} {seed - 1}: {cause}", flush=True)
            deaths += 1
    _, accepted, faults = _TALLY.unpack(tally)
    return accepted, faults + deaths


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("count", type=int)
    parser.add_argument("--first", type=int, default=0)
    parser.add_argument("targets", nargs="*")
    options = parser.parse_intermixed_args()
    warnings.simplefilter("ignore")
    for make in (busy_world, busy_city):  # So that no case pays for compiling.
        world = make()
        world.step(200)
        use(world)
    del world
    total = 0
    with tempfile.TemporaryDirectory() as folder:
        for name in options.targets or TARGETS:
            seeds = range(options.first, options.first + options.count)
            accepted, faults = fuzz(name, seeds, Path(folder) / "case")
            print(f"{name}: {len(seeds)} cases, {accepted} accepted, {faults} faults", flush=True)
            total += faults
    sys.exit(bool(total))


if __name__ == "__main__":
    main()
