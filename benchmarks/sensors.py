"""The lidar beside one that marches through a distance transform, as the F1TENTH simulator's does.

Both scan the same ROS map from the same places, on one core. The map is a 1:10 circuit, or the one given.
"""

import argparse
import math
import tempfile
from pathlib import Path

import numba
import numpy as np
import yaml
from PIL import Image
from scenes import interleaved
from scipy import ndimage

import fishtail as ft

PLACES = 256
LIDAR = ft.Lidar()


def write_map(folder: Path) -> Path:
    """A lap of about 300 m, 2.2 m wide, between walls of three 5 cm pixels."""
    angles = np.linspace(0, math.tau, 40_000)
    line = (30 + 9 * np.cos(3 * angles) + 4 * np.sin(7 * angles)) * np.exp(1j * angles)
    is_off = np.ones((2000, 2000), bool)
    is_off[((50 - line.imag) / 0.05).astype(int), ((50 + line.real) / 0.05).astype(int)] = False
    away = ndimage.distance_transform_edt(is_off) * 0.05
    Image.fromarray(np.select([away < 1.1, away < 1.25], [255, 0], 205).astype(np.uint8)).save(
        folder / "map.png"
    )
    (folder / "map.yaml").write_text("image: map.png\nresolution: 0.05\norigin: [-50, -50, 0]\n")
    return folder / "map.yaml"


@numba.njit(fastmath=True, error_model="numpy")
def march(clearances, cell, places, cosines, sines, reach):
    """Each ray steps on by its distance from the nearest wall, until that is none."""
    ranges, (rows, columns) = np.empty((len(places), len(cosines)), np.float32), clearances.shape
    for number, (x, y, heading) in enumerate(places):
        cos, sin = math.cos(heading) / cell, math.sin(heading) / cell
        for beam in range(len(cosines)):
            along_x, along_y = (
                cosines[beam] * cos - sines[beam] * sin,
                sines[beam] * cos + cosines[beam] * sin,
            )
            travelled, step = 0.0, 1.0
            while step > 0.0 and travelled < reach:
                column, row = int(x / cell + along_x * travelled), int(y / cell + along_y * travelled)
                step = clearances[row, column] if 0 <= row < rows and 0 <= column < columns else reach
                travelled += step
            ranges[number, beam] = min(travelled, reach)
    return ranges


def compare(path: Path, rounds: int) -> None:
    about = yaml.safe_load(path.read_text())
    cell, origin = about["resolution"], np.array(about["origin"][:2])
    shades = np.array(Image.open(path.parent / about["image"]).convert("L"))[::-1]
    clearances = (
        ndimage.distance_transform_edt(shades > 255 * (1 - about.get("occupied_thresh", 0.65))) * cell
    )
    level = ft.load_level(path)
    regions = ndimage.label((clearances > 0.4) & (shades > 250))[0]
    start = ((np.array(level.spawns[0].at[:2]) - origin) / cell).astype(int)
    random, on_track = np.random.default_rng(0), np.argwhere(regions == regions[start[1], start[0]])
    places = np.column_stack(
        [(random.choice(on_track, PLACES)[:, ::-1] + 0.5) * cell, random.uniform(-3, 3, PLACES)]
    )

    # A bicycle is narrow enough to stand between the walls. Only its place and heading count.
    batch = ft.Batch("bicycle", PLACES, level, threads=1)
    batch.reset(at=np.column_stack([places[:, :2] + origin, np.zeros(PLACES)]), heading=places[:, 2])
    beams = (np.cos(LIDAR.angles), np.sin(LIDAR.angles), LIDAR.max_distance)
    camera, grid, world = ft.Camera(max_distance=30), ft.Grid(cell=0.1), ft.World(level)
    world.spawn("bicycle", (*(places[0, :2] + origin), 0), places[0, 2])
    calls = {
        "Fishtail": lambda: LIDAR.scan(batch),
        "marching": lambda: march(clearances, cell, places, *beams),
        "64 x 48 camera": lambda: camera.render(batch),
        "64 x 64 grid": lambda: grid.render(batch),
        "one car a call": lambda: [LIDAR.scan(world) for _ in range(PLACES)],
        "the same marching": lambda: [march(clearances, cell, places[:1], *beams) for _ in range(PLACES)],
    }
    results = {name: call() for name, call in calls.items()}
    times = interleaved(calls, 3, rounds)
    apart = np.median(np.abs(results["Fishtail"] - results["marching"]))
    print(
        f"{path.name}: {len(level.terrain.faces):,} triangles; the two lidars differ by {apart * 100:.1f} cm"
    )
    for name, seconds in times.items():
        print(f"  {name:18} {seconds / PLACES * 1e6:6.1f} us a vehicle")
    print(f"  the lidar takes {times['Fishtail'] / times['marching']:.2f} times as long as marching")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("map", nargs="?", type=Path, help="the YAML file of a ROS map")
    parser.add_argument("--rounds", type=int, default=9)
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        compare(options.map or write_map(Path(folder)), options.rounds)


if __name__ == "__main__":
    main()
