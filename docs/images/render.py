"""Makes the pictures in this folder. Run it with `make pictures`."""

import math
from pathlib import Path

import numpy as np

import fishtail as ft
from fishtail.play.devices import Input
from fishtail.play.gallery import sheet
from fishtail.play.game import Game
from fishtail.view.cameras import Shot
from fishtail.view.media import resized, write_picture
from fishtail.view.scene import Scene
from fishtail.view.stage import Stage
from fishtail.world.drawing import WorldReader

FOLDER = Path(__file__).parent
SIZE = (1280, 640)


def drift(stage: Stage) -> np.ndarray:
    """A muscle car in a power slide, with the police behind it."""
    world = ft.World("town")
    car = world.spawn("muscle", (4, 13), 2.6, speed=15)
    scene, reader = Scene(stage.scene, world.level, world.gravity), WorldReader(world)
    for tick in range(78):
        car.drive(throttle=0.8, steer=1.0 if tick < 56 else -0.7, handbrake=8 < tick < 22, drift=True)
        scene.show(reader.read(), 1 / 60, world.step())

    # The camera looks north-east with the sun behind it, and the extras are set down in its view.
    ahead, left = np.array([0.45, 0.89, 0.0]), np.array([-0.89, 0.45, 0.0])
    extras = [
        ("police-car", 9, 4.5, -1.5),
        ("taxi", 20, -1, -2.6),
        ("bus", 30, 13, -0.9),
        ("ice-cream-van", 15, -9.5, -0.6),
    ]
    for name, far, aside, heading in extras:
        world.spawn(name, (car.position + ahead * far + left * aside)[:2], heading)
    scene.show(reader.read(), 1.0)
    eye, target = car.position - ahead * 9.5 + (0, 0, 1.7), car.position + left * -0.3 + (0, 0, 1.25)
    scene.aim(stage.camera, Shot(eye, target, np.array([0.0, 0.0, 1.0]), 36, 0.3))
    picture = stage.picture()
    scene.node.remove_node()
    return picture


def tuning(stage: Stage) -> np.ndarray:
    game = Game(stage, ft.City("town"), "sports")
    game.car.place((-28, -22), math.pi / 8, speed=18)
    game.frame(Input(presses=[("t", 0.0)]), 0.0)
    for frame in range(50):
        game.frame(Input({"raw-w", "raw-a", *(["space"] if 20 < frame < 36 else [])}), 1 / 60)
    return stage.picture()


def main() -> None:
    with Stage.offscreen((2 * SIZE[0], 2 * SIZE[1])) as stage:
        write_picture(FOLDER / "drive.jpg", resized(drift(stage), SIZE))
        write_picture(FOLDER / "tuning.jpg", resized(tuning(stage), SIZE))
    classes = sheet([ft.load_vehicle(name) for name in ft.vehicle_names()], lambda: None)
    write_picture(FOLDER / "gallery.jpg", resized(classes, (1440, 720)))
    vary = {
        "mass": range(900, 1501, 200),
        "front_tyre.cornering_stiffness": (12, 14, 16),
        "drivetrain": ("rear", "all"),
    }
    ft.sweep("gt", vary).plot(FOLDER / "sweep.png")


if __name__ == "__main__":
    main()
