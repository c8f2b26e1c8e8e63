"""Nothing is compiled, or even loaded, after `prepare`."""

import re
import subprocess
import sys
import textwrap
from pathlib import Path

import pytest

import fishtail as ft

WATCH = """
import fishtail as ft
from fishtail.compute.cache import KernelCache

ft.prepare({part!r})
late, load = [], KernelCache.load
KernelCache.load = lambda self, key: late.append(self.name) or load(self, key)
{play}
print(late)
"""

PLAYS = {
    "world": """
        for level in ("town", "stunt-park", "trail", "oval"):
            world = ft.World(level)
            cars = [world.spawn(name) for name in ("pickup", "semi", "motorbike")]
            if level == "oval":
                world.spawn("suv", (0, 90)).hitch(world.spawn_trailer("caravan", (30, 90)))
            world.controls.throttle = 1
            world.step(200)
            world.restore(world.snapshot())
            cars[1].reset()
            world.overlap((0, 0, 0), radius=5)
            world.level.routes and world.level.routes[0].locate((0, 0))
            world.step()
        """,
    "sim": """
        world = ft.World("circuit")
        for name in ("rally", "f1tenth", "electric"):
            world.spawn(name).drive(throttle=1)
        world.step(200)
        """,
    "pilot": """
        for level in ("oval", "trail"):
            world = ft.World(level)
            cars = [world.spawn("sports") for _ in range(3)]
            world.add_system(ft.Race(cars))
            for number, car in enumerate(cars):
                world.add_system(ft.Pilot(car, racing=number > 0))
            world.step(200)
        """,
    "city": """
        city = ft.City("town", rules={"wanted": True})
        city.populate(traffic=10, pedestrians=30)
        player = city.spawn_person((45, 20))
        city.spawn("taxi", (45, 26)).ignite(by=player)
        player.control((1, 0), aim=0.0, fire=True)
        city.step(700)
        """,
    "sensors": """
        world = ft.World("town")
        world.spawn()
        world.step()
        ft.Lidar(beams=90, noise=0.01).scan(world), ft.Camera().render(world), ft.Gps().read(world)
        """,
    "batch": """
        batch = ft.Batch("gt", 500, level="town")
        batch.controls.throttle = 1
        batch.reset(batch.step(200))
        """,
}


@pytest.mark.parametrize("part", PLAYS)
def test_nothing_compiles_afterwards(part):
    script = WATCH.format(part=part, play=textwrap.dedent(PLAYS[part]))
    done = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True)
    assert done.stdout == "[]\n", done.stderr


def test_progress_rises_to_one_over_all_the_parts():
    shares = []
    ft.prepare(progress=shares.append)
    assert shares == pytest.approx([done / 9 for done in range(1, 10)])


def test_an_unknown_part_is_refused():
    with pytest.raises(ft.InputError, match="did you mean 'world"):
        ft.prepare("wrld")


def test_the_parts_leave_out_no_kernel():
    script = """
import fishtail as ft
from fishtail.compute.cache import KernelCache

load = KernelCache.load
KernelCache.load = lambda self, key: print(self.name) or load(self, key)
ft.prepare()
"""
    loaded = subprocess.check_output([sys.executable, "-c", script], text=True).split()
    root = Path(ft.__file__).parent
    defined = {
        ".".join((*path.relative_to(root).with_suffix("").parts, name))
        for path in root.rglob("*.py")
        for name in re.findall(r"^@(?:entry|threaded)_kernel\ndef (\w+)", path.read_text(), re.MULTILINE)
    }
    assert len(defined) > 50
    assert defined - set(loaded) == set()
