"""The parts that compile, each with a scene that runs all of its kernels."""

import importlib
from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np

from fishtail.city.precompile import warm_up_city
from fishtail.level.drivable_area import clear_runs, floor_at
from fishtail.level.fixtures import Pool
from fishtail.level.level import Level
from fishtail.level.parts import Box, Plane
from fishtail.level.routes import Route
from fishtail.level.top_view import tops
from fishtail.pilot.pilot import Pilot
from fishtail.pilot.racing.plan import warm_up_racing
from fishtail.race.race import Race
from fishtail.world.world import World


def _world() -> None:
    world = World("drift-pad")
    semi = world.spawn("semi", (0, 0), speed=10)
    world.spawn("compact", (6, 0)).reset()
    world.spawn("compact", (5.5, 0))
    world.add_zone("zone", (0, 0), (5, 5))
    world.step(12)
    world.raycast((0, 0, 1), (0, 0, -1))
    world.sweep((0, 0, 1), (0, 0, -1), radius=0.1)
    world.overlap((0, 0, 1), 1)
    semi.unhitch()
    semi.set_spec("semi")
    world.spawn("suv", (0, 40)).hitch(world.spawn_trailer("caravan", (20, 40)))
    Route([(0, 0), (1, 0)]).locate((0, 0))
    world.step()

    lake = World(Level([Plane()], fixtures=[Pool((0, 0), (20, 20, 2))]))
    lake.spawn()
    lake.add_prop((5, 5))
    lake.step()

    # What an imported level needs to find its start, and a minimap.
    void, origin = Level([]), np.zeros(3)
    tops(void, origin[None, :2], 1.0)
    floor_at(void, origin)
    clear_runs(void, origin, origin)


def _sim() -> None:
    world = World()
    world.spawn("gt")
    # Measured tyres, or any other number of wheels, take a more general kernel.
    gt = world.vehicles[0].spec
    world.spawn(gt.replace(axles=[*gt.axles, {"x": gt.axles[-1].x - 0.5, "track": 1.5}]), (0, 9))
    world.step()


def _pilot() -> None:
    route = Route([(0, 0), (60, 0), (60, 60), (0, 60)], 6, 6, closed=True)
    world = World(Level([Plane(), Box((30, 7), (9, 1, 1))], routes={"main": route}))
    car = world.spawn()
    world.add_system(Race([car], grid=True))
    world.add_system(Pilot(car))
    world.step()
    warm_up_racing()


def _sensors() -> None:
    from fishtail.world.sensors.motion import Imu
    from fishtail.world.sensors.ranging import Camera, Grid, Lidar

    car = World("drift-pad").spawn()
    Lidar().scan(car)
    Camera(4, 4).render(car)
    Grid(4).render(car)
    Imu().read(car)


def _worlds() -> None:
    from fishtail.world.worlds.worlds import Worlds

    scene = World()
    scene.spawn()
    worlds = Worlds(scene, 64)
    worlds.step()
    worlds.place(None, 0, (1, 0))
    worlds.reset(None)


def _batch() -> None:
    from fishtail.world.batch.batch import Batch

    batch = Batch(["compact", "gt"] * 256, level="town", threads=2)
    batch.step(60)
    batch.reset(0)
    Batch("compact", 1, level=Level.from_heights(np.zeros((2, 2)), 20.0)).reset(0, at=(0, 0))


def _bench() -> None:
    from fishtail.bench import measure

    measure("compact", ["accel_0_100_s"])


def _envs() -> None:
    import gymnasium

    importlib.import_module("fishtail.envs")
    for options in ({"action": "speed"}, {"cars": 2, "random_start": True}):
        rows: Any = gymnasium.make_vec("fishtail/Race-v1", 2, **options)
        rows.reset(seed=0)
        rows.step(rows.action_space.sample())
        rows.reset(options={"reset_mask": np.array([True, False])})


class CompiledPart(NamedTuple):
    run: Callable[[], None]
    module: str  # and the name there of its largest kernel
    kernel: str
    needs: tuple[str, ...] = ()


PARTS = {
    "world": CompiledPart(_world, "engine.tick", "run_ticks"),
    "sim": CompiledPart(_sim, "vehicle.sim.car", "drive_sim_vehicle", ("world",)),
    "pilot": CompiledPart(_pilot, "pilot.controller", "drive_pilots", ("world",)),
    "sensors": CompiledPart(_sensors, "world.sensors.ray_fan", "cast_fans", ("world",)),
    "worlds": CompiledPart(_worlds, "world.worlds.stepping", "step_worlds", ("world",)),
    "envs": CompiledPart(_envs, "envs.evaluation", "evaluate_batch", ("world", "worlds", "batch")),
    "city": CompiledPart(warm_up_city, "city.people.movement", "move_people", ("world",)),
    "bench": CompiledPart(_bench, "bench.manoeuvres.drivers", "drive_runs", ("batch",)),
    "batch": CompiledPart(_batch, "world.batch.stepping", "step_rows"),
}
